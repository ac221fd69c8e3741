"""Find the photos and videos among the inputs."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from skpose._io._paths import MEDIA_SUFFIXES, OnError, StrPath, expand_user, find_files

Inputs = StrPath | Iterable[StrPath]


class Media(NamedTuple):
    """What the inputs hold."""

    paths: list[Path]
    # The files of folders that are of another type, or among the annotated copies.
    skipped: list[Path]
    # The folder of each input, which for a folder is itself.
    folders: list[Path]

    def copies_in(self, folder: Path) -> Iterator[Path]:
        """Give each file a path in ``folder``, as it lies below all the inputs."""
        shared = os.path.commonpath(
            [_from_root(own) for own in self.folders] or [Path()]
        )
        # Numbering here, and not as the files are made, keeps it free of the threads.
        n_alike: Counter[str] = Counter()
        for path in self.paths:
            copy = folder / _from_root(path).relative_to(shared)
            n_alike[key := str(copy.with_suffix("")).casefold()] += 1
            yield (
                copy
                if n_alike[key] == 1
                else copy.with_stem(f"{copy.stem}-{n_alike[key]}")
            )


def find_media(inputs: Inputs, pictures: StrPath | None, on_error: OnError) -> Media:
    """List the files, with folders searched except for their folder of ``pictures``."""
    drawn = None if pictures is None else expand_user(pictures).resolve()
    media = Media([], [], [])
    for entry in [inputs] if isinstance(inputs, str | os.PathLike) else inputs:
        path = expand_user(entry)
        if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on some names
            is_inside = drawn and path.resolve() in drawn.parents
            inner = (
                path / drawn.relative_to(path.resolve())
                if drawn and is_inside
                else None
            )
            n_before = len(media.paths)
            for file in find_files(path, on_error):
                is_copy = inner and file.is_relative_to(inner)
                is_input = file.suffix.lower() in MEDIA_SUFFIXES and not is_copy
                (media.paths if is_input else media.skipped).append(file)
            if len(media.paths) == n_before:
                on_error(ValueError(f"There are no photos or videos in '{entry}'."))
            media.folders.append(path)
        elif os.path.exists(path):  # noqa: PTH110
            media.paths.append(path)
            media.folders.append(path.parent)
        else:
            on_error(FileNotFoundError(f"There is no file or folder '{entry}'."))
    return media


def _from_root(path: Path) -> Path:
    """Leave out the drive, so that inputs on several drives have a common folder."""
    return Path(*Path(os.path.abspath(path)).parts[1:])  # noqa: PTH100 - keeps links
