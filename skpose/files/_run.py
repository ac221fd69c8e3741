"""Work through the inputs in threads, and report what goes wrong."""

import shutil
from collections.abc import Generator, Iterator
from contextlib import closing
from copy import copy
from pathlib import Path
from threading import Event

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
from skpose.video import PoseTracker

# Results, of about 2 kB each, that a video may hold while an earlier one is not done.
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
        self.tracker = PoseTracker() if tracker is None else tracker
        self.selection, self.largest = selection, largest
        self.n_errors = self.n_failed_copies = 0
        self._photos, self._stopped = PhotoReader(self.tracker), Event()
        self._on_error, self._verbose = on_error, verbose
        self._n_threads = effective_n_jobs(n_jobs)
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
        # tqdm would show nothing on a terminal that reports no size.
        columns, rows = shutil.get_terminal_size()
        bar = tqdm(
            total=len(indices),
            unit="file",
            disable=not self._verbose,
            miniters=0,
            ncols=min(columns, 80),
            nrows=rows,
        )
        streams = in_order(jobs, self._n_threads, _MAX_WAITING, self._stopped)
        with closing(streams), bar:
            for stream, index in zip(streams, indices, strict=True):
                yield self._reporting(stream, self.sources[index].path, bar)

    def raise_postponed(self) -> None:
        """Raise what ``on_error`` raised for a copy, now that all rows are out."""
        if self._postponed:
            raise self._postponed

    def _report(self, error: Exception) -> None:
        self.n_errors += 1
        self._on_error(error)

    def _reporting(
        self, stream: Iterator[Bunch | CopyError], path: Path, bar: tqdm
    ) -> Iterator[Bunch]:
        try:
            for item in stream:
                if isinstance(item, CopyError):
                    bar.clear()
                    self._report_copy(item)
                    continue
                yield item
                if self._verbose and not item.is_photo:
                    bar.set_postfix(frame=item.frame, refresh=False)
                    bar.update(0)
        except Exception as error:  # a decoder or a user's model can raise anything
            bar.clear()
            self._report(_naming(error, path))
        bar.update()

    def _report_copy(self, error: CopyError) -> None:
        self.n_failed_copies += 1
        try:
            self._on_error(error)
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
        photo = {"file": source.path, "frame": 0, "time": 0.0, "is_photo": True}
        if source.boxes:
            try:
                faces = self._boxed(source)
            except Exception:
                yield Bunch(**photo, n_streams=1, **self._photos.no_answers(source))
                raise
            yield Bunch(**photo, n_streams=1, **faces)
        elif not source.pictures and is_photo(source.path):
            yield Bunch(**photo, n_streams=1, **self._keep(self._photos.search(source)))
        else:
            yield from self._video(source)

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

    def _video(self, source: Source) -> Generator[Bunch]:
        tracker = copy(self.tracker)
        tracker.reset()
        with closing(self._frames(source)) as frames:
            for number, time, pixels, n_streams in frames:
                yield Bunch(
                    file=source.path,
                    frame=number,
                    time=time,
                    is_photo=False,
                    n_streams=n_streams,
                    **self._keep(tracker.update(pixels, time)),
                )

    def _keep(self, faces: Bunch) -> Bunch:
        if self.largest:
            return Bunch(**{name: rows[:1] for name, rows in faces.items()})
        return faces


def _naming(error: Exception, path: Path) -> Exception:
    if f"'{path}'" in str(error):
        return error
    named = ValueError(f"In '{path}': {str(error) or type(error).__name__}")
    named.__cause__ = error
    return named
