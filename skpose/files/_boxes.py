"""Give each row of a table of boxes to its photo."""

import os
import unicodedata
from collections import Counter, defaultdict
from itertools import groupby
from pathlib import Path

from skpose.files._box_file import read_box_file
from skpose.files._inputs import Source, absolute


def with_boxes(sources: list[Source], table: Path) -> list[Source]:
    """Return a source for each run of rows with one name, in the table's order.

    A name may start from the working folder, the table's, or an input folder.
    """
    known: defaultdict[tuple[str, bool], dict[Path, Source]] = defaultdict(dict)
    for source in sources:
        whole = absolute(source.path)
        for key in _keys(whole, source.path.relative_to(source.root)):
            known[key][whole] = source
    boxed: list[Source] = []
    n_boxes: Counter[Path] = Counter()
    for name, rows in groupby(read_box_file(table), key=lambda row: row[0]):
        path = Path(name.replace("\\", "/"))
        keys = _keys(path, absolute(path), absolute(table.parent / path))
        exact, loose = (
            {p: own for key in keys if key[1] is kind for p, own in known[key].items()}
            for kind in (True, False)
        )
        found = list((exact or loose).values())
        source = found[0] if len(found) == 1 else _unknown(name, found, table)
        boxes = tuple(box for _, box in rows)
        boxed.append(source._replace(boxes=boxes, first_track=n_boxes[source.path]))
        n_boxes[source.path] += len(boxes)
    return boxed


def _keys(*paths: Path) -> list[tuple[str, bool]]:
    """Spell paths exactly, and as Windows and macOS compare them."""
    names = [os.path.normpath(path) for path in paths]
    return [(name, True) for name in names] + [
        (unicodedata.normalize("NFC", name).casefold(), False) for name in names
    ]


def _unknown(name: str, found: list[Source], table: Path) -> Source:
    problem = (
        f"may be '{found[0].path}' or '{found[1].path}'. Give more of its path"
        if found
        else "is not among the inputs. Give its path from an input folder"
    )
    path = Path(name)
    return Source(path, path.parent, problem=f"'{path}', in '{table}', {problem}.")
