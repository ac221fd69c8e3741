"""Follow every face through a video."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skpose._finding import (
    Face,
    angles_and_bounds,
    check_detector,
    face_table,
    landmarks_of,
    shipped_networks,
)
from skpose._intake import check_images, clip_frames
from skpose._labels import ANGLE_NAMES, check_columns
from skpose._utils._sklearn import HasMethods, Interval, check_params, validate_params
from skpose._utils._typing import Array
from skpose._windows import Lens
from skpose.camera import Camera
from skpose.head import FaceDetector, HeadPoseEstimator
from skpose.head._face_model import face_model
from skpose.video._clock import Clock
from skpose.video._following import Follower
from skpose.video._people import Visits, one_person, select
from skpose.video._tracks import Track


class PoseTracker:
    """Follow every face through a video, with a number and smoothed angles for each.

    The whole frame is searched about twice a second. In between, each face is followed
    by the pose network alone, which costs a fraction of a search. A face keeps its
    number by its motion and size, and by the look of its hair, skin and clothes. A sure
    face is reported at once, and a doubtful one when four searches in a row have seen
    it. No row scores less than the detector's threshold.

    Parameters
    ----------
    model : fitted estimator, default=None
        Gives the angles from a crop of each face, such as a model from
        :func:`~skpose.pipelines.make_pose_pipeline`. The angles that it lacks are NaN.
        Unless it is a :class:`~skpose.pipelines.PoseRegressor`, as that is, it needs
        ``crop_scale`` and ``columns``. None gives the angles of
        :class:`~skpose.head.HeadPoseEstimator`.
    detector : object, default=None
        What searches a frame: any object with a ``detect`` like that of
        :class:`~skpose.head.FaceDetector`. None is the detector that ``model`` was
        trained with, or else ``FaceDetector()``. Where the pose network cannot see
        another detector's face, every frame is searched, and the face gets a low score
        and the widest intervals.
    camera : :class:`~skpose.camera.Camera`, default=None
        With one, each face also gets a position, and its angles are about the camera's
        axes. Those of your own ``model`` keep the meaning of its labels.
    smooth : bool, default=True
        Smooth the angles and positions with a one-euro filter.
    n_people : int, default=None
        How many people the video shows, for :meth:`people`. The tracker then keeps
        20 kB for each track. With None it keeps nothing of a track that has ended.
    search_interval : float, default=0.45
        The most seconds between searches for newcomers. It is a quarter of that while a
        face is doubtful, or there is none. 0 searches every frame.
    max_gap : float, default=2.0
        Seconds for which a hidden face keeps its number.
    frame_rate : float, default=30.0
        Frames a second, used only where ``update`` is given no time, or the last
        frame's again.
    crop_scale : float, default=None
        The side of the crops for ``model``, in heights of the face's box. None frames
        each face as its training images were framed.
    columns : sequence of str, default=None
        What each column of ``model`` is: "yaw", "pitch", "roll", or any other word for
        one to leave out. None takes the names that it has recorded.

    References
    ----------
    G. Casiez, N. Roussel and D. Vogel, "1 € filter: a simple speed-based low-pass
    filter for noisy input in interactive systems", CHI 2012.

    Examples
    --------
    >>> from skpose.datasets import make_heads
    >>> from skpose.video import PoseTracker
    >>> frame = make_heads(1, poses=[(30, 0)], crop=False, random_state=0).images[0]
    >>> tracker = PoseTracker()
    >>> [tracker.update(shown).track.tolist() for shown in (frame, 0 * frame, frame)]
    [[0], [], [0]]
    """

    @validate_params(
        {
            "detector": [HasMethods("detect"), None],
            "camera": [Camera, None],
            "smooth": ["boolean"],
            "n_people": [Interval(Integral, 1, None, closed="left"), None],
            "search_interval": [Interval(Real, 0, None, closed="left")],
            "max_gap": [Interval(Real, 0, None, closed="left")],
            "frame_rate": [Interval(Real, 0, None, closed="neither")],
            "crop_scale": [Interval(Real, 0, None, closed="neither"), None],
            "columns": ["array-like", None],
        },
        prefer_skip_nested_validation=False,
    )
    def __init__(
        self,
        model: Any = None,
        *,
        detector: Any = None,
        camera: Camera | None = None,
        smooth: bool = True,
        n_people: int | None = None,
        search_interval: float = 0.45,
        max_gap: float = 2.0,
        frame_rate: float = 30.0,
        crop_scale: float | None = None,
        columns: Sequence[str] | None = None,
    ) -> None:
        self._networks, self._model = shipped_networks(), None
        if isinstance(model, HeadPoseEstimator):
            self._networks, camera = model._networks, camera or model.camera
            detector = model._detector() if detector is None else detector
        elif model is not None:
            self._model = face_model(model, crop_scale, columns, needs_columns=True)
            self._networks = self._model.networks
            detector = self._model.detector if detector is None else detector
        self.detector = check_detector(detector, self._networks)
        self.model, self.camera = model, camera
        self.crop_scale, self.columns = crop_scale, columns
        if camera is not None:  # networks that give no positions say so at once
            self._networks.positions([])
        if isinstance(self.detector, FaceDetector):
            check_params(self.detector)
        self.smooth, self.search_interval = smooth, search_interval
        self.max_gap, self.frame_rate, self.n_people = max_gap, frame_rate, n_people
        self.reset()

    def reset(self) -> None:
        """Forget every face and the time, to start on another video."""
        self._follower = Follower(
            self.detector, self._networks, self.search_interval, self.max_gap
        )
        self._clock = Clock(self.frame_rate)
        self._visits = Visits() if self.n_people else None

    def update(self, frame: Any, time: float | None = None) -> Bunch:
        """Take the next frame, and return its faces.

        Parameters
        ----------
        frame : array-like of shape (height, width) or (height, width, channels)
            One image, of any dtype.
        time : float, default=None
            Seconds from any fixed moment. None is one frame after the last time.

        Returns
        -------
        faces : :class:`~sklearn.utils.Bunch`
            One row for each face that can be seen, largest first: ``track``, which
            counts from 0 in order of appearance, and the columns of
            :meth:`~skpose.head.HeadPoseEstimator.predict_faces`.
        """
        return _numbered(*self._advance(frame, time))

    def follow(
        self, frames: Iterable[tuple[Any, float | None]], *, largest: bool = False
    ) -> Iterator[Bunch]:
        """Yield the faces of each frame of a recording, with every track's first rows.

        ``update`` cannot report a doubtful face before it is confirmed. This waits for
        that, so it may read a few frames ahead. It holds none of their pixels.

        Parameters
        ----------
        frames : iterable of (frame, time)
            The arguments of :meth:`update`, as :func:`read_frames` yields them.
        largest : bool, default=False
            Keep only the person whose face is the largest at first. Someone who was
            seen beside them does not take their place while they are away, but a face
            that arrives more than twice as high does.

        Yields
        ------
        faces : :class:`~sklearn.utils.Bunch`
            The columns of :meth:`update`, once for each frame.
        """
        results = self._follow(frames)
        return one_person(results) if largest else results

    def people(self) -> Array:
        """Join the tracks so far into ``n_people`` people, by how they look.

        Tracks that share a frame are different people. This is not face recognition:
        :ref:`people` says where it fails.

        Returns
        -------
        person : ndarray of shape (n_tracks,)
            Each track's person, so ``person[faces.track]`` has one for each row. They
            count from 0 in order of appearance. A track that fits nobody has -1.
        """
        if not (self._visits and self.n_people):
            raise ValueError(
                "This tracker has kept no looks of people. Say how many there are "
                "before the first frame, as in PoseTracker(n_people=2)."
            )
        return self._visits.people(self.n_people)

    def _follow(self, frames: Iterable[tuple[Any, float | None]]) -> Iterator[Bunch]:
        held: deque[tuple[Bunch, list[Track]]] = deque()
        try:
            for item in frames:
                held.append(self._advance(*_check_pair(item)))
                del item  # so that the next frame can have its memory
                while held and not any(track.is_waiting for track in held[0][1]):
                    yield _numbered(*held.popleft())
        except Exception:  # a damaged file still gives the frames before the damage
            yield from starmap(_numbered, held)
            raise
        yield from starmap(_numbered, held)

    def _advance(self, frame: Any, given: float | None) -> tuple[Bunch, list[Track]]:
        """Return the columns of a frame's faces, confirmed or not, and their tracks."""
        image = _check_frame(frame)
        lens = Lens.of(self.camera, image)
        self._clock.advance(given)
        time, step = self._clock.time, self._clock.step
        seen = self._follower.advance(image, lens, self._clock)
        if self._visits:
            self._visits.add([track for track in seen if track.number >= 0], step)
        faces = [track.face for track in seen]
        table = face_table(faces, [0] * len(faces))
        if self._model is not None:
            answers = self._ask_model(image, seen)
            table.angles, table.bounds = answers[..., 0], answers[..., 1:]
        else:
            if self.smooth:
                faces = [track.smoothed_face() for track in seen]
            table.angles, table.bounds = angles_and_bounds(self._networks, faces)
        table.landmarks = landmarks_of(faces)
        if self.camera is not None:
            table.positions = self._networks.positions([track.face for track in seen])
            if self.smooth:
                for track, position in zip(seen, table.positions, strict=True):
                    if np.isfinite(position[0]):
                        position[:] = track.position_filter.update(position, time)
        return table, seen

    def _ask_model(self, image: Array, seen: list[Track]) -> Array:
        """Return each angle with its low and high bound; NaN for what is not given."""
        answers, model = np.full((len(seen), 3, 3), np.nan), self._model
        if not (seen and model):
            return answers
        faces = (
            Face.from_box(t.face.box) if t.face.is_unseen else t.face for t in seen
        )
        columns = model.answer([model.crop(image, face) for face in faces])
        if self.columns is not None:
            check_columns(model.columns, columns.shape[1])
        if self.smooth:
            for track, answer in zip(seen, columns, strict=True):
                track.smooth_answer(answer, model.circles)
        for name, column in zip(model.columns, columns.swapaxes(0, 1), strict=False):
            if name in ANGLE_NAMES:
                answers[:, ANGLE_NAMES.index(name)] = column
        return answers


def _numbered(table: Bunch, tracks: list[Track]) -> Bunch:
    """Add the tracks' numbers, and leave out the faces that have none."""
    table.track = np.array([track.number for track in tracks], np.intp)
    rows = [row for row, track in enumerate(tracks) if track.number >= 0]
    return table if len(rows) == len(tracks) else select(table, rows)


def _check_pair(item: Any) -> tuple[Any, float | None]:
    if not (isinstance(item, tuple | list) and len(item) == 2):
        raise ValueError(
            "follow takes pairs of a frame and its time, as in "
            "follow(read_frames(path)) or follow((frame, None) for frame in frames)."
        )
    return item[0], item[1]


def _check_frame(frame: Any) -> Array:
    if isinstance(frame, tuple):
        raise ValueError(
            "frame is a tuple. Unpack what read_frames yields: update(frame, time)."
        )
    if isinstance(frame, list) or getattr(frame, "ndim", 2) not in (2, 3):
        raise ValueError(
            "update takes one frame as an array (height, width[, channels]), not a "
            "batch. Call it once for each frame."
        )
    return clip_frames(check_images([frame]))[0]
