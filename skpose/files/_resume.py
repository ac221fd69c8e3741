"""Log which files' rows a partial table holds whole, so that a later run takes them.

The log is a hidden file beside the partial table, with one line of JSON for the run's
settings and one for each finished file.
"""

import hashlib
import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from inspect import signature
from pathlib import Path
from typing import Any, NamedTuple

import joblib

from skpose import __version__
from skpose.files._inputs import Source
from skpose.files._run import Run

_BLOCK_BYTES = 2**20


class Finished(NamedTuple):
    """Where a file's rows are in a partial table, and what they count."""

    key: str
    start: int
    end: int
    checksum: int
    n_faces: int
    n_unread_streams: int


class Resumed:
    """What the stopped runs for one table have finished, under the same settings."""

    def __init__(self, target: Path, settings: dict[str, str]) -> None:
        self.finished: dict[str, tuple[Path, Finished]] = {}
        self._keys: dict[Path, set[str]] = {}
        conflict = None
        for log in sorted(target.parent.glob(".*.csv.log")):
            partial = log.with_name(log.stem[1:])
            theirs, *entries = _read_log(log) or [{}]
            if theirs.get("output") != settings["output"] or not partial.exists():
                continue
            if other := [own for own in settings if theirs.get(own) != settings[own]]:
                conflict = ValueError(
                    f"Cannot resume '{partial}': that run had another "
                    f"{' and '.join(other)}. Give the same options, or do not resume."
                )
                continue
            self._keys[partial] = {entry[0] for entry in entries}
            for entry in map(Finished._make, entries):
                if _is_intact(partial, entry):
                    self.finished[entry.key] = partial, entry
        if conflict and not self._keys:
            raise conflict

    def remove_taken(self, keys: set[str]) -> None:
        """Remove each partial table that has finished no other files than these."""
        for partial, own in self._keys.items():
            if own <= keys:
                partial.unlink(missing_ok=True)
                log_of(partial).unlink(missing_ok=True)


def log_of(partial: Path) -> Path:
    """Return the path of a partial table's log."""
    return partial.with_name(f".{partial.name}.log")


def add_to_log(partial: Path, entry: dict[str, str] | Finished) -> None:
    """Start the log with the settings, or add a finished file."""
    with log_of(partial).open("w" if isinstance(entry, dict) else "a") as log:
        print(json.dumps(entry), file=log)


def settings_of(run: Run, target: Path) -> dict[str, str]:
    """Describe, by name, all that a file's rows depend on apart from that file."""
    names = signature(type(run.tracker)).parameters
    return {
        "output": target.name,
        "version of skpose": __version__,
        "largest": str(run.largest),
        **{
            name: str(value if value is None else float(value))
            for name, value in vars(run.selection).items()
        },
        **{name: _digest(getattr(run.tracker, name, None)) for name in names},
    }


def key_of(source: Source, copy: Path | None) -> str:
    """Return what changes when a file, its boxes or the place of its copy do."""
    facts: list[Any] = [source.path, source.boxes, source.first_track, copy]
    for path in source.pictures or [source.path]:
        with suppress(OSError, ValueError):  # reading it will tell
            status = path.stat()
            facts += path.name, status.st_size, status.st_mtime_ns
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]


def rows_of(partial: Path, entry: Finished) -> Iterator[bytes]:
    """Yield a finished file's lines, some at a time."""
    with partial.open("rb") as file:
        file.seek(entry.start)
        while (n_left := entry.end - file.tell()) > 0:
            lines = file.read(min(n_left, _BLOCK_BYTES))
            if not lines:
                return
            yield lines + file.readline(entry.end - file.tell())


def _is_intact(partial: Path, entry: Finished) -> bool:
    """Tell whether the rows are as written. A power cut or an editor may spoil them."""
    checksum = 0
    for lines in rows_of(partial, entry):
        checksum = zlib.crc32(lines, checksum)
    return checksum == entry.checksum


def _read_log(log: Path) -> list[Any]:
    entries = []
    with suppress(OSError, ValueError), log.open() as lines:  # the last may be cut
        for line in lines:
            entries.append(json.loads(line))
    return entries


def _digest(setting: Any) -> str:
    try:
        return str(joblib.hash(setting))
    except Exception:  # a user's detector may hold a network that cannot be pickled
        return type(setting).__qualname__
