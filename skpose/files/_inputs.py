"""Find the photos and videos among the inputs."""

import os
import stat
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from skpose._io._formats import is_annotated_copy
from skpose._io._paths import (
    IMAGE_SUFFIXES,
    MEDIA_SUFFIXES,
    OnError,
    StrPath,
    expand_user,
    file_mode,
    find_files,
    natural_key,
)

Inputs = StrPath | Iterable[StrPath]


class Source(NamedTuple):
    """A photo, a video, or a folder whose ``pictures`` are a video."""

    path: Path
    # The input folder in which it was found, or else its own folder.
    root: Path
    pictures: tuple[Path, ...] = ()
    # Given boxes, of which the first has the number ``first_track`` in its photo.
    boxes: tuple[tuple[float, ...], ...] = ()
    first_track: int = 0
    # Why the given boxes cannot be read.
    problem: str = ""


def find_sources(
    inputs: Inputs, copies: Path | None, on_error: OnError
) -> tuple[list[Source], list[Path]]:
    """Return what is to be read, and the files in folders that are skipped."""
    sources, skipped = [], []
    for entry in [inputs] if isinstance(inputs, str | os.PathLike) else inputs:
        path = expand_user(entry)
        try:
            if not (mode := file_mode(path)):
                raise FileNotFoundError(f"There is no file or folder '{entry}'.")
        except (OSError, ValueError) as error:
            on_error(error)
            continue
        if not stat.S_ISDIR(mode):
            sources.append(Source(path, path.parent))
            continue
        n_before, inner = len(sources), _as_subfolder(copies, path)
        for file in find_files(path, on_error):
            if (
                file.suffix.lower() not in MEDIA_SUFFIXES
                or (inner and file.is_relative_to(inner))
                or is_annotated_copy(file)
            ):
                skipped.append(file)
            else:
                sources.append(Source(file, path))
        if len(sources) == n_before:
            on_error(
                ValueError(
                    f"There are no photos or videos in '{entry}', apart from any "
                    "annotated copies."
                )
            )
    return sources, skipped


def as_sequences(sources: list[Source]) -> list[Source]:
    """Join the pictures of each folder, where the first of them stands."""
    folders: dict[Path, set[Path]] = {}
    joined = []
    for source in sources:
        folder = source.path.parent
        if source.path.suffix.lower() not in IMAGE_SUFFIXES:
            joined.append(source)
            continue
        if folder not in folders:
            root = absolute(folder).parent if folder == source.root else source.root
            joined.append(Source(folder, root))
        folders.setdefault(folder, set()).add(source.path)
    return [
        own._replace(pictures=tuple(sorted(folders.get(own.path, ()), key=natural_key)))
        for own in joined
    ]


def copies_in(folder: Path, sources: list[Source]) -> Iterator[Path]:
    """Give each source a path in ``folder``, as it lies below all the inputs."""
    roots = {source.root for source in sources} or {Path()}
    shared = os.path.commonpath([_from_root(root) for root in roots])
    # Numbering here, and not as the files are made, keeps it free of the threads.
    n_alike: Counter[str] = Counter()
    for source in sources:
        copy = folder / _from_root(source.path).relative_to(shared)
        copy = Path(f"{copy}.mp4") if source.pictures else copy
        n_alike[key := str(copy.parent / copy.stem).casefold()] += 1
        yield (
            copy if n_alike[key] == 1 else copy.with_stem(f"{copy.stem}-{n_alike[key]}")
        )


def absolute(path: StrPath) -> Path:
    """Return a path from the root, without ``..``. Links are not followed."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _as_subfolder(inner: Path | None, folder: Path) -> Path | None:
    if inner is None or folder.resolve() not in inner.resolve().parents:
        return None
    return folder / inner.resolve().relative_to(folder.resolve())


def _from_root(path: Path) -> Path:
    """Leave out the drive, so that inputs on several drives have a common folder."""
    return Path(*absolute(path).parts[1:])
