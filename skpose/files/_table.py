"""Write the poses in files as CSV."""

import codecs
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
from sklearn.utils import Bunch

from skpose._io._paths import OnError, StrPath, expand_user, raise_error
from skpose._io._selection import Selection
from skpose.files._columns import csv_header, csv_rows
from skpose.files._inputs import Inputs
from skpose.files._output import Output, check_output, final_path
from skpose.files._resume import (
    Finished,
    Resumed,
    add_to_log,
    key_of,
    log_of,
    rows_of,
    settings_of,
)
from skpose.files._run import Run
from skpose.video import PoseTracker


def save_poses(
    inputs: Inputs,
    output: StrPath | None = None,
    *,
    resume: bool = False,
    tracker: PoseTracker | None = None,
    largest: bool = False,
    people: int | None = None,
    start: float = 0.0,
    end: float | None = None,
    every: float | None = None,
    rate: float | None = None,
    stream: int | None = None,
    sequence: bool = False,
    boxes: StrPath | None = None,
    annotate: StrPath | None = None,
    on_error: OnError = raise_error,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Bunch:
    """Write a CSV row for each face in photos and videos, as soon as it is known.

    :ref:`command` describes the columns.

    Parameters
    ----------
    inputs : path or iterable of paths
        Photos, videos and folders.
    output : path, default=None
        The file to write. None is standard output. The rows go to a file beside it,
        such as ``poses.partial.csv``, which gets this name when the run has finished.
        A run in which an input failed replaces no earlier table, and tells
        ``on_error`` where its own rows are.
    resume : bool, default=False
        Take the rows of the files that a stopped or failed run for this ``output``
        has finished, unless those files have changed.
    tracker, largest, people, start, end, every, rate, stream, sequence, boxes
        As for :func:`predict_files`.
    annotate, on_error, n_jobs, verbose
        As for :func:`predict_files`.

    Returns
    -------
    counts : :class:`~sklearn.utils.Bunch`
        ``n_files`` that gave rows, ``n_faces`` in all their frames, ``n_errors``,
        ``n_unread_streams`` of videos that have several, and ``skipped``: the files
        in folders that are of another type, are annotated copies, or have no row in
        ``boxes``. ``output`` is the file that holds the rows, or None.

    Examples
    --------
    >>> from skpose.files import save_poses
    >>> save_poses("photos", "poses.csv", n_jobs=-1)  # doctest: +SKIP
    """
    path = None if output is None else expand_user(output)
    if resume and not final_path(path):
        raise ValueError(
            "resume needs the output file of the stopped run: -o poses.csv."
        )
    run = Run(
        inputs,
        Selection(start, end, every, rate, stream),
        *(tracker, largest, people, sequence, boxes),
        *(annotate, on_error, n_jobs, verbose),
    )
    counts = Bunch(
        n_files=0, n_faces=0, n_unread_streams=0, skipped=run.skipped, output=None
    )
    if run.sources:
        if path:
            check_output(path, run.read)
        if kept_note := _Writer(run, path, resume, counts).write():
            on_error(FileExistsError(kept_note))
    counts.n_errors = run.n_errors + run.n_failed_copies
    run.raise_postponed()
    return counts


class _Writer:
    """Writes a run's rows, and keeps its counts."""

    def __init__(
        self, run: Run, path: Path | None, resume: bool, counts: Bunch
    ) -> None:
        self._run, self._counts = run, counts
        self._keys, self._resumed = [""] * len(run.sources), None
        if target := final_path(path):
            self._settings = settings_of(run, target)
            self._keys = list(map(key_of, run.sources, run.copies, strict=True))
            self._resumed = Resumed(target, self._settings) if resume else None
        self._output = Output(path)
        self._partial = self._output.path if target else None
        self._files: set[Path] = set()

    def write(self) -> str:
        """Write the table. If an earlier one had to be kept, return a note of that."""
        counts, output, note = self._counts, self._output, ""
        try:
            with closing(output):
                self._write_rows()
                if self._run.n_errors and output.has_earlier_table():
                    note = "An input failed, so nothing was replaced." + self._leave()
                else:
                    output.publish()
                    if self._partial:
                        log_of(self._partial).unlink(missing_ok=True)
        except BaseException as error:
            stop = f"Stopped at file {counts.n_files}, face {counts.n_faces}."
            error.add_note(stop + self._leave())
            raise
        if self._resumed:
            self._resumed.remove_taken(set(self._keys))
        counts.output = output.path if counts.n_files or not note else None
        return note

    def _leave(self) -> str:
        """Say where the rows of a partial table are, or remove one that has none."""
        output, partial = self._output, self._partial
        if partial is None or output.path != partial:
            return ""
        output.close()
        note = f" '{output.target}' is as it was." * output.has_earlier_table()
        if self._counts.n_files:
            return (
                f"{note} The new rows are in '{partial}'; --resume goes on from them."
            )
        partial.unlink(missing_ok=True)
        log_of(partial).unlink(missing_ok=True)
        return note

    def _write_rows(self) -> None:
        run, output = self._run, self._output
        # Without a byte order mark, Excel misreads every letter beyond ASCII.
        if output.path and not all(str(own.path).isascii() for own in run.sources):
            output.write(codecs.BOM_UTF8)
        output.write(csv_header(bool(run.tracker.n_people)).encode())
        if self._partial:
            add_to_log(self._partial, self._settings)
        finished = self._resumed.finished if self._resumed else {}
        left = [index for index, key in enumerate(self._keys) if key not in finished]
        with closing(run.files(left)) as files:
            for source, key in zip(run.sources, self._keys, strict=True):
                n_failures = run.n_errors + run.n_failed_copies
                if key in finished:
                    entry = self._take(*finished[key], source.path)
                else:
                    entry = self._add(next(files), key)
                self._counts.n_unread_streams += entry.n_unread_streams
                if self._partial and n_failures == run.n_errors + run.n_failed_copies:
                    add_to_log(self._partial, entry)

    def _add(self, results: Iterator[Bunch], key: str) -> Finished:
        output, counts = self._output, self._counts
        start, n_before, checksum, n_streams = output.length, counts.n_faces, 0, 1
        for index, faces in enumerate(results):
            output.write(lines := csv_rows(faces).encode())
            checksum, n_streams = zlib.crc32(lines, checksum), faces.n_streams
            counts.n_faces += int(np.isfinite(faces.boxes[:, 0]).sum())
            if not index:
                self._count(faces.file)
        n_faces = counts.n_faces - n_before
        return Finished(key, start, output.length, checksum, n_faces, n_streams - 1)

    def _take(self, partial: Path, entry: Finished, path: Path) -> Finished:
        start = self._output.length
        for lines in rows_of(partial, entry):
            self._output.write(lines)
        self._counts.n_faces += entry.n_faces
        self._count(path)
        return entry._replace(start=start, end=self._output.length)

    def _count(self, path: Path) -> None:
        # The boxes of one photo may come in several runs of rows.
        if not (self._run.sources[0].boxes and path in self._files):
            self._counts.n_files += 1
        self._files.add(path)
