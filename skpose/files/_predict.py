"""Stream the poses in files."""

from collections.abc import Generator
from contextlib import closing

from sklearn.utils import Bunch

from skpose._io._paths import OnError, StrPath, raise_error
from skpose._io._selection import Selection
from skpose.files._inputs import Inputs
from skpose.files._run import Run
from skpose.video import PoseTracker


def predict_files(
    inputs: Inputs,
    *,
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
) -> Generator[Bunch]:
    """Yield the faces of each photo and of each frame of each video, in order.

    Files are read as they are needed, so memory does not grow with their number or
    length. A large JPEG is decoded at the smallest size that keeps the detail of the
    smallest face, which is much faster. Boxes and landmarks refer to the full size.

    Parameters
    ----------
    inputs : path or iterable of paths
        Photos, videos and folders. A folder is searched recursively, without hidden
        files, annotated copies and files of other types.
    tracker : PoseTracker, default=None
        Holds the model, the detector, the camera and the smoothing. Each video gets a
        fresh copy.
    largest : bool, default=False
        Keep only the largest face of a photo, and one person in a video, as
        :meth:`~skpose.video.PoseTracker.follow` does.
    people : int, default=None
        Join each video's tracks into so many :ref:`people <people>`. This adds the
        column ``person``, which is -1 in photos and for a track that fits nobody. A
        video's results then wait in a temporary file until its end.
    start, end, every, rate, stream
        Which frames of each video to read, as for :func:`~skpose.video.read_frames`.
        ``frame`` and ``time`` stay those of the whole file.
    sequence : bool, default=False
        Take the pictures of each folder, in natural order, for one video. It needs
        ``rate``, and its ``file`` is the folder.
    boxes : path, default=None
        A CSV with the columns ``file``, ``x``, ``y``, ``width`` and ``height``, to use
        instead of a search in photos. Each of its rows gives one row, in its order.
        That row is NaN if the box is empty or outside its photo.
    annotate : path, default=None
        A folder for a copy of each file with the poses drawn on it, in subfolders like
        the inputs'. No file is replaced: a name that is taken gets ``-2``, ``-3`` and
        so on.
    on_error : callable, default raises
        Called with the error for each input that cannot be read, such as ``print``.
        If it returns, the other inputs are done. It is also called for each copy that
        fails, but what it raises for one comes only after the last result.
    n_jobs : int, default=None
        Number of files to work on at once, in threads. -1 uses every core. At most two
        4K videos, or eight of 1080p, are read at once.
    verbose : int, default=0
        Show a progress bar if positive.

    Yields
    ------
    faces : :class:`~sklearn.utils.Bunch`
        The columns of :meth:`~skpose.video.PoseTracker.update`, with ``file``,
        ``frame`` (counted from 0), ``time``, ``is_photo``, and ``n_streams``: how many
        video streams the file has. :func:`to_columns` makes a table of them.

    Examples
    --------
    >>> from skpose.files import predict_files
    >>> for faces in predict_files(["photos", "clip.mp4"]):  # doctest: +SKIP
    ...     print(faces.file, faces.frame, faces.angles)
    """
    return _results(
        Run(
            inputs,
            Selection(start, end, every, rate, stream),
            *(tracker, largest, people, sequence, boxes),
            *(annotate, on_error, n_jobs, verbose),
        )
    )


def _results(run: Run) -> Generator[Bunch]:
    with closing(run.files(list(range(len(run.sources))))) as files:
        for results in files:
            yield from results
    run.raise_postponed()
