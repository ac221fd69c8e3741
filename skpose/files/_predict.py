"""Stream the poses in files."""

__lazy_modules__ = ["skpose.plot"]

import copy
import shutil
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import cv2
from joblib import effective_n_jobs
from sklearn.utils import Bunch
from tqdm import tqdm

from skpose._io._movies import movie_frames
from skpose._io._outputs import new_picture_file, write_photo
from skpose._io._paths import OnError, StrPath, expand_user, raise_error
from skpose._io._pictures import decode, is_photo
from skpose._io._selection import Selection
from skpose._utils._typing import Array
from skpose.files._inputs import Inputs, Media, find_media
from skpose.files._streams import in_order
from skpose.plot import draw_poses
from skpose.video import PoseTracker

# Results, of about 2 kB each, that a video may hold while an earlier one is not done.
_MAX_WAITING = 20_000
# Decoding may run this many frames ahead, which lasts through a search.
_FRAMES_AHEAD = 12

Results = Generator[Bunch]


def predict_files(
    inputs: Inputs,
    *,
    tracker: PoseTracker | None = None,
    largest: bool = False,
    annotate: StrPath | None = None,
    on_error: OnError = raise_error,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Results:
    """Yield the faces of each photo and of each frame of each video, in order.

    Files are read as they are needed, so memory does not grow with their number or
    length. A large JPEG is decoded at the smallest size that keeps the detail of the
    smallest face, which is much faster. Boxes and landmarks refer to the full size.

    Parameters
    ----------
    inputs : path or iterable of paths
        Photos, videos and folders. A folder is searched recursively, without hidden
        files and files of other types.
    tracker : PoseTracker, default=None
        Holds the model, the detector, the camera and the smoothing. Each file gets a
        fresh copy.
    largest : bool, default=False
        Keep only the largest face of each photo or frame.
    annotate : path, default=None
        A folder for a copy of each file with the poses drawn on it, in subfolders like
        the inputs'. No file is replaced: a name that is taken gets ``-2``, ``-3`` and
        so on.
    on_error : callable, default raises
        Called with the error for each input that cannot be read, such as ``print``.
        If it returns, the other inputs are done.
    n_jobs : int, default=None
        Number of files to work on at once, in threads. -1 uses every core.
    verbose : int, default=0
        Show a progress bar if positive.

    Yields
    ------
    faces : :class:`~sklearn.utils.Bunch`
        The columns of :meth:`~skpose.video.PoseTracker.update`, with ``file``,
        ``frame`` (counted from 0), ``time`` and ``is_photo``.

    Examples
    --------
    >>> from skpose.files import predict_files
    >>> for faces in predict_files(["photos", "clip.mp4"]):  # doctest: +SKIP
    ...     print(faces.file, faces.frame, faces.angles)
    """
    media = find_media(inputs, annotate, on_error)
    return predict_media(media, tracker, largest, annotate, on_error, n_jobs, verbose)


def predict_media(
    media: Media,
    tracker: PoseTracker | None,
    largest: bool,
    annotate: StrPath | None,
    on_error: OnError,
    n_jobs: int | None,
    verbose: int,
) -> Results:
    """Check the options at once, and return the lazy results of existing files."""
    template = PoseTracker() if tracker is None else tracker
    paths, n_threads = media.paths, effective_n_jobs(n_jobs)
    copies: Iterable[Path | None] = [None] * len(paths)
    if annotate is not None:
        folder = expand_user(annotate)
        folder.mkdir(parents=True, exist_ok=True)
        copies = media.copies_in(folder)
    tasks = (
        _predict_file(path, template, largest, drawn, read_ahead=n_threads > 1)
        for path, drawn in zip(paths, copies, strict=True)
    )
    return _report(in_order(tasks, n_threads, _MAX_WAITING), paths, on_error, verbose)


def _report(
    streams: Generator[Iterator[Bunch]],
    paths: list[Path],
    on_error: OnError,
    verbose: int,
) -> Results:
    """Pass the results on, with the progress and each file's error."""
    # tqdm would show nothing on a terminal that reports no size.
    columns, rows = shutil.get_terminal_size()
    bar = tqdm(
        total=len(paths),
        unit="file",
        disable=not verbose,
        miniters=0,
        ncols=min(columns, 80),
        nrows=rows,
    )
    with closing(streams), bar:
        for stream, path in zip(streams, paths, strict=True):
            try:
                for faces in stream:
                    yield faces
                    if verbose and not faces.is_photo:
                        bar.set_postfix(frame=faces.frame, refresh=False)
                        bar.update(0)
            except (MemoryError, OSError, ValueError, cv2.error) as error:
                bar.clear()
                is_named = f"'{path}'" in str(error)
                on_error(error if is_named else ValueError(f"In '{path}': {error}"))
            bar.update()


def _predict_file(
    path: Path,
    template: PoseTracker,
    largest: bool,
    drawn: Path | None,
    read_ahead: bool,
) -> Results:
    tracker = copy.copy(template)
    tracker.reset()
    if is_photo(path):
        yield from _predict_photo(path, tracker, largest, drawn)
        return
    frames, write = movie_frames(path, Selection()), None
    with ExitStack() as stack:
        if read_ahead:
            frames = next(
                stack.enter_context(closing(in_order([frames], 1, _FRAMES_AHEAD)))
            )
        for index, time, frame, _ in frames:
            faces = _keep(tracker.update(frame, time), largest)
            if drawn:
                write = write or _open_video(drawn, stack)
                write(
                    draw_poses(frame, faces, numbers=True, caption=f"frame {index}"),
                    time,
                )
            yield Bunch(file=path, frame=index, time=time, is_photo=False, **faces)


def _open_video(path: Path, stack: ExitStack) -> Callable[[Array, float], None]:
    from skpose._io._video_writer import video_writer

    file = stack.enter_context(new_picture_file(path.with_suffix(".mp4")))
    return stack.enter_context(video_writer(Path(file.name)))


def _predict_photo(
    path: Path, tracker: PoseTracker, largest: bool, drawn: Path | None
) -> Results:
    photo, factor = decode(path, tracker._enough_pixels())
    faces = _keep(tracker._update(photo, None, zoom=1 / factor, is_photo=True), largest)
    faces.boxes *= factor
    faces.landmarks *= factor
    yield Bunch(file=path, frame=0, time=0.0, is_photo=True, **faces)
    if drawn:
        photo = photo if factor == 1 else decode(path)[0]
        write_photo(drawn, draw_poses(photo, faces, numbers=True))


def _keep(faces: Bunch, largest: bool) -> Bunch:
    return (
        Bunch(**{name: rows[:1] for name, rows in faces.items()}) if largest else faces
    )
