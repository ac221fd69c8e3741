"""Work through the inputs in threads, and report what goes wrong."""

import shutil
from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext
from copy import copy
from numbers import Integral
from pathlib import Path
from threading import Event

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils import Bunch
from tqdm import tqdm

from skpose._io._movies import frame_area, movie_frames
from skpose._io._paths import OnError, StrPath, expand_user
from skpose._io._pictures import is_photo
from skpose._io._selection import Frame, Selection
from skpose.files._boxes import with_boxes
from skpose.files._copies import CopyError, with_copy
from skpose.files._inputs import Inputs, Source, as_sequences, copies_in, find_sources
from skpose.files._photos import PhotoReader
from skpose.files._streams import in_order, read_ahead
from skpose.files._videos import video_results
from skpose.video import PoseTracker

# Results, of about 5 kB each, that a video may hold while an earlier one is not done.
_MAX_WAITING = 20_000
# Decoding may run this many frames ahead.
_FRAMES_AHEAD = 4
# Videos run together while a frame of each adds up to this: two of 4K, eight of 1080p.
_MAX_PIXELS = 2 * 4096 * 2160


class Run:
    """The inputs and options of ``predict_files``, checked, and the errors so far."""

    def __init__(
        self,
        inputs: Inputs,
        selection: Selection,
        tracker: PoseTracker | None,
        largest: bool,
        people: int | None,
        sequence: bool,
        boxes: StrPath | None,
        annotate: StrPath | None,
        on_error: OnError,
        n_jobs: int | None,
        verbose: int,
    ) -> None:
        if sequence and selection.rate is None:
            raise ValueError("sequence needs rate, its frames a second: --rate 30.")
        if boxes is not None and (sequence or largest):
            raise ValueError(
                "boxes gives a row for each box in photos, so it goes with neither "
                "sequence nor largest."
            )
        self.tracker = PoseTracker() if tracker is None else copy(tracker)
        if people is not None:
            if not (isinstance(people, Integral) and people > 0):
                raise ValueError(f"people must be a number from 1; got {people!r}.")
            self.tracker.n_people = people
        self.selection, self.largest = selection, largest
        self.n_errors = self.n_failed_copies = self._n_frames = 0
        self._photos, self._stopped = PhotoReader(self.tracker), Event()
        self._on_error, self._verbose = on_error, verbose
        self._n_threads = effective_n_jobs(n_jobs)
        self._bar: tqdm | None = None
        self._postponed: Exception | None = None
        folder = None if annotate is None else expand_user(annotate)
        found, self.skipped = find_sources(inputs, folder, self._report)
        self.read = [source.path for source in found]
        self.sources = as_sequences(found) if sequence else found
        if boxes is not None:
            self.sources = with_boxes(found, expand_user(boxes))
            named = {source.path for source in self.sources}
            self.skipped += [path for path in self.read if path not in named]
            self.read.append(expand_user(boxes))
        self.copies: list[Path | None] = [None] * len(self.sources)
        if folder is not None:
            self.copies = list(copies_in(folder, self.sources))

    def files(self, indices: list[int]) -> Generator[Iterator[Bunch]]:
        """Yield an iterator over the results of each of these sources."""
        jobs = ((self._job(i), self._share(self.sources[i])) for i in indices)
        self._bar = _new_bar(len(indices)) if self._verbose else None
        streams = in_order(jobs, self._n_threads, _MAX_WAITING, self._stopped)
        with closing(streams), nullcontext() if self._bar is None else self._bar:
            for stream, index in zip(streams, indices, strict=True):
                yield self._reporting(stream, self.sources[index].path)

    def raise_postponed(self) -> None:
        """Raise what ``on_error`` raised for a copy, now that all rows are out."""
        if self._postponed:
            raise self._postponed

    def _report(self, error: Exception) -> None:
        self.n_errors += 1
        self._tell(error)

    def _tell(self, error: Exception) -> None:
        with tqdm.external_write_mode(nolock=self._bar is None):
            self._on_error(error)

    def _reporting(
        self, stream: Iterator[Bunch | CopyError], path: Path
    ) -> Iterator[Bunch]:
        try:
            for item in stream:
                if isinstance(item, CopyError):
                    self._report_copy(item)
                else:
                    yield item
        except Exception as error:  # a decoder or a user's model can raise anything
            self._report(_naming(error, path))
        if self._bar is not None:
            self._bar.update()

    def _report_copy(self, error: CopyError) -> None:
        self.n_failed_copies += 1
        try:
            self._tell(error)
        except Exception as raised:
            self._postponed = self._postponed or raised

    def _share(self, source: Source) -> float:
        if self._n_threads == 1 or len(self.sources) == 1:
            return 0
        return frame_area(source.path, source.pictures) / _MAX_PIXELS

    def _job(self, index: int) -> Generator[Bunch | CopyError]:
        source, path = self.sources[index], self.copies[index]
        with closing(self._results(source)) as results:
            if path is None or source.problem:
                yield from results
            else:
                yield from with_copy(results, self._frames(source), path)

    def _results(self, source: Source) -> Generator[Bunch]:
        if source.boxes:
            try:
                faces = self._boxed(source)
            except Exception:
                yield self._as_photo(source, self._photos.no_answers(source))
                raise
            yield self._as_photo(source, faces)
        elif not source.pictures and is_photo(source.path):
            yield self._as_photo(source, self._photos.search(source, self.largest))
        else:
            with closing(self._frames(source)) as frames:
                counted = map(self._count, frames)
                yield from video_results(
                    source.path, counted, self.tracker, self.largest
                )

    def _as_photo(self, source: Source, faces: Bunch) -> Bunch:
        if self.tracker.n_people:
            faces.person = np.full(len(faces.track), -1)
        place = {"file": source.path, "frame": 0, "time": 0.0}
        return Bunch(**place, is_photo=True, n_streams=1, **faces)

    def _count(self, frame: Frame) -> Frame:
        """Show progress as frames are read, since their rows may come much later."""
        if self._bar is not None:
            self._n_frames += 1
            self._bar.set_postfix_str(f"{self._n_frames} frames", refresh=False)
            self._bar.update(0)
        return frame

    def _boxed(self, source: Source) -> Bunch:
        if source.problem:
            raise ValueError(source.problem)
        if not is_photo(source.path):
            raise ValueError(f"'{source.path}' is a video, and boxes are for photos.")
        return self._photos.read_boxes(source)

    def _frames(self, source: Source) -> Generator[Frame]:
        path, pictures = source.path, source.pictures
        frames = movie_frames(path, self.selection, pictures, self._stopped)
        return read_ahead(frames, _FRAMES_AHEAD) if self._n_threads > 1 else frames


def _new_bar(n_files: int) -> tqdm:
    # tqdm would show nothing on a terminal that reports no size.
    columns, rows = shutil.get_terminal_size()
    return tqdm(
        total=n_files, unit="file", miniters=0, ncols=min(columns, 80), nrows=rows
    )


def _naming(error: Exception, path: Path) -> Exception:
    if f"'{path}'" in str(error):
        return error
    named = ValueError(f"In '{path}': {str(error) or type(error).__name__}")
    named.__cause__ = error
    return named
