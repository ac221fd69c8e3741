"""Read a table of boxes, as programs and spreadsheets save it."""

import csv
import io
import math
import re
from collections.abc import Iterator
from pathlib import Path

_NAMES = ("file", "x", "y", "width", "height")
_DELIMITERS = ",;\t|"
# A title or notes may stand above the header.
_MAX_TITLE_LINES = 50
_MISSING = ("", "-", "na", "n/a", "#n/a", "nan", "none", "null")
# In 1,234 or 1.234 the mark may be a decimal one, or may set off the thousands.
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d?[.,]\d{3}")


def read_box_file(path: Path) -> list[tuple[str, tuple[float, ...]]]:
    """Return each row's file and box. What is missing from a box is NaN."""
    text = path.read_text("utf-8-sig", "surrogateescape")
    try:
        delimiter, rows = _rows(text, path)
    except csv.Error as error:
        raise ValueError(f"Cannot read '{path}' as CSV: {error}.") from error
    if not rows:
        raise ValueError(f"'{path}' has no rows below its header.")
    # Any number that is not ambiguous shows which mark is the decimal one.
    decimal_marks = {"."} if delimiter == "," else set()
    for _, _, cells in rows:
        for cell in cells:
            if not _AMBIGUOUS.fullmatch(cell):
                decimal_marks.update(re.findall(r"([.,])\d+$", cell))
    boxes = []
    for line, name, cells in rows:
        try:
            if not name:
                raise ValueError("the column file is empty. Name a photo in each row")
            boxes.append((name, tuple(_number(cell, decimal_marks) for cell in cells)))
        except ValueError as error:
            raise ValueError(f"In line {line} of '{path}', {error}.") from None
    return boxes


def _rows(text: str, path: Path) -> tuple[str, list[tuple[int, str, list[str]]]]:
    """Find the header. Return the delimiter, and each row's line, file and numbers."""
    lines = io.StringIO(text)
    for first, line in zip(range(1, _MAX_TITLE_LINES), lines, strict=False):
        for delimiter in _DELIMITERS:
            header = [cell.lower() for cell in next(_cells([line], delimiter))[1]]
            if all(header.count(name) == 1 for name in _NAMES):
                return delimiter, list(_below(header, _cells(lines, delimiter), first))
    raise ValueError(
        f"'{path}' needs a header with the columns {', '.join(_NAMES)}, each once. "
        "Name them so, and save it as CSV in UTF-8."
    )


def _cells(
    lines: list[str] | io.StringIO, delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return ((reader.line_num, [cell.strip() for cell in row]) for row in reader)


def _below(
    header: list[str], rows: Iterator[tuple[int, list[str]]], first: int
) -> Iterator[tuple[int, str, list[str]]]:
    for line, row in rows:
        if any(row[len(header) :]):
            raise csv.Error(
                f"line {first + line} has more cells than the header. Put quotes round "
                "names and numbers that hold a comma"
            )
        named = dict(zip(header, row, strict=False))
        name, *cells = own = [named.get(name, "") for name in _NAMES]
        # Joined files repeat their header.
        if any(own) and tuple(map(str.lower, own)) != _NAMES:
            yield first + line, name, cells


def _number(cell: str, decimal_marks: set[str]) -> float:
    if cell.lower() in _MISSING:
        return math.nan
    text = re.sub(r"[\s']", "", cell.replace("\N{MINUS SIGN}", "-"))
    *grouping, mark = re.findall("[.,]", text) or ["."]
    if _AMBIGUOUS.fullmatch(text) and mark not in decimal_marks:
        raise ValueError(
            f"{cell!r} may be a fraction or thousands. Save the numbers without a "
            "mark for thousands, or with fewer decimals"
        )
    for other in set(grouping) - {mark}:
        text = text.replace(other, "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise ValueError(f"{cell!r} is not a number. Give pixels, or nothing") from None
