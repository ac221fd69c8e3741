"""Where a table's lines go. A file has its final name only once the run is over."""

import codecs
import os
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from skpose._io._outputs import create
from skpose._io._paths import MEDIA_SUFFIXES, file_mode

# How a table of any version starts.
_START = b"file,frame,time,track,"
# Names such as /dev/stdout may lead to a file, but mean the stream.
_STREAM_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


class Output:
    """Standard output, a device or a pipe; or a file beside the table's ``target``."""

    def __init__(self, path: Path | None) -> None:
        self.target = final_path(path)
        self.length = 0
        self._file: BinaryIO | None = None
        if self.target:
            try:
                self._file = create(self.target.with_suffix(".partial.csv"))
            except OSError as error:
                raise type(error)(
                    f"Cannot write '{path}': {error.strerror}. Its folder must exist, "
                    "and allow new files."
                ) from error
        elif path:
            self._file = path.open("ab")
        self.path = Path(self._file.name) if self._file else None

    def write(self, lines: bytes) -> None:
        """Add lines at once, and never a part of them."""
        if self._file is None:
            sys.stdout.write(lines.decode())
            sys.stdout.flush()
            return
        try:
            rest = memoryview(lines)
            while rest:
                rest = rest[os.write(self._file.fileno(), rest) :]
        except BrokenPipeError:
            raise
        except OSError as error:
            if self.target:
                with suppress(OSError):
                    self._file.truncate(self.length)
            raise OSError(f"Cannot write '{self.path}': {error}.") from error
        self.length += len(lines)

    def close(self) -> None:
        """Close the file, under the name that it has."""
        if self._file:
            self._file.close()

    def has_earlier_table(self) -> bool:
        """Tell whether ``publish`` would replace anything."""
        target = self.target
        return bool(target and target.exists() and target.stat().st_size)

    def publish(self) -> None:
        """Give the file its final name."""
        if self.target and self.path and self._file:
            os.fsync(self._file.fileno())
            self.close()
            if self.target.exists():
                shutil.copymode(self.target, self.path)
            self.path = self.path.replace(self.target)


def final_path(path: Path | None) -> Path | None:
    """Return the ordinary file that an output names, if it does."""
    if path is None or path.parent in _STREAM_FOLDERS:
        return None
    if (mode := file_mode(path)) and not stat.S_ISREG(mode):
        return None
    return path.resolve() if path.is_symlink() else path


def check_output(path: Path, inputs: list[Path]) -> None:
    """Refuse a name that "-o *.jpg" would give, and a file that is not to be lost."""
    is_table = path.suffix.lower() not in MEDIA_SUFFIXES
    if final_path(path) and (mode := file_mode(path)):
        # The administrator may write anything, but the protection is still meant.
        if not (mode & 0o222 and os.access(path, os.W_OK)):
            raise PermissionError(
                f"The output '{path}' is write-protected. Choose another name."
            )
        with path.open("rb") as file:
            start = file.read(len(_START) + 3).removeprefix(codecs.BOM_UTF8)
        is_table &= (
            path.suffix.lower() == ".csv" or not start or start.startswith(_START)
        )
        is_table &= not any(own.exists() and path.samefile(own) for own in inputs)
    if not is_table:
        raise ValueError(
            f"The output '{path}' is an input, another file that is not a table, or "
            "is named like a photo or video. Choose a name such as poses.csv."
        )
