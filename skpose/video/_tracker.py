"""Follow every face through a video."""

import math
from collections.abc import Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skpose._finding import (
    Face,
    angles_and_bounds,
    check_detector,
    face_table,
    is_inside,
    landmarks_of,
    overlaps,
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
from skpose.video._lookout import Lookout
from skpose.video._tracks import Track, match, thumbnail_of

# A missing face is back, without a search, only this much above the least logit.
_RETURN_MARGIN = 1.5
# Seconds between searches while a face is missing or doubtful.
_INTERVAL_WHILE_MISSING = 0.1
# A face of this height in pixels has all the detail that the pose network takes in.
_FULL_DETAIL = 45


class PoseTracker:
    """Follow every face through a video, with a number and smoothed angles for each.

    The whole frame is searched about twice a second. In between, each face is followed
    by the pose network alone, which costs a fraction of a search. A face keeps its
    number by its motion, size and look; it is not recognised after a long absence, and
    gets a new number after a cut. A sure face is reported at once, and a doubtful one
    when later searches confirm it. No row scores less than the detector's threshold.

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
    search_interval : float, default=0.45
        The most seconds between searches for newcomers. Faces of less than half the
        size of those in view, and under a fifth of the frame, are sought in every
        fourth search. 0 searches every frame for all sizes.
    max_gap : float, default=2.0
        Seconds for which a hidden face keeps its number.
    frame_rate : float, default=30.0
        Frames a second, used only where ``update`` is given no time.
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
        self._n_columns = None if columns is None else len(columns)
        self._detector = check_detector(detector, self._networks)
        self.model, self.detector, self.camera = model, self._detector, camera
        self.crop_scale, self.columns = crop_scale, columns
        if camera is not None:  # networks that give no positions say so at once
            self._networks.positions([])
        self._min_logit = 0.0
        if isinstance(self._detector, FaceDetector):
            check_params(self._detector)
            self._min_logit = self._detector._min_logit
        self.smooth, self.search_interval = smooth, search_interval
        self.max_gap, self.frame_rate = max_gap, frame_rate
        self.reset()

    def reset(self) -> None:
        """Forget every face and the time, to start on another video."""
        self._tracks: list[Track] = []
        self._lookout = Lookout(self._detector, self._networks, self._min_logit)
        self._n_tracks = 0
        self._time = -math.inf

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
        return self._update(frame, time)

    def _update(
        self, frame: Any, time: float | None, zoom: float = 1.0, is_photo: bool = False
    ) -> Bunch:
        """Take a frame that was shrunk by ``zoom``. Nothing will confirm a photo."""
        image, time = _check_frame(frame), self._check_time(time)
        self._lens = Lens.of(self.camera, image, zoom)
        self._advance(image, time, is_photo)
        seen = [track for track in self._tracks if track.is_seen]
        seen.sort(key=lambda track: -track.face.window.side)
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
        table.track = np.array([track.number for track in seen], np.intp)
        return table

    @property
    def _is_plain(self) -> bool:
        """Tell whether only skpose's own networks see the frames."""
        return self._model is None and type(self._detector) is FaceDetector

    def _enough_pixels(self) -> float | None:
        """Return the shorter side beyond which a photo adds nothing, if it is known."""
        return _FULL_DETAIL / self._detector.min_size if self._is_plain else None

    def _check_time(self, time: float | None) -> float:
        if time is None:
            return self._time + 1 / self.frame_rate if self._time > -math.inf else 0.0
        if not self._time <= float(time) < math.inf:
            raise ValueError(
                f"time is {time}, but it must be finite and not before the last "
                f"frame's ({self._time}). For another video, call reset() first."
            )
        return float(time)

    def _advance(self, image: Array, time: float, is_photo: bool) -> None:
        """Bring the tracks up to a frame."""
        self._tracks = tracks = [
            track
            for track in self._tracks
            if track.is_seen or time - track.time <= self.max_gap
        ]
        faces = self._follow(image, time)
        was_lost = len(faces) < sum(track.is_seen for track in tracks)
        new: list[Face] = []
        interval = self.search_interval
        if len(faces) < len(tracks) or not faces or self._lookout.doubtful:
            interval = min(interval, _INTERVAL_WHILE_MISSING)
        search = partial(self._newcomers, image, time, is_photo)
        # Search now if the next frame would be too late.
        if was_lost or (time - self._lookout.time) + (time - self._time) >= interval:
            returning, new = search(faces, is_routine=interval > 0 and not was_lost)
            faces += returning
        if not self._assign(tracks.copy(), faces, new, image, time):
            # Something else is where a face was. Only a search can tell what.
            found = search([t.face for t in tracks if t.is_seen], is_routine=False)
            self._assign([t for t in tracks if not t.is_seen], *found, image, time)
        self._time = time

    def _follow(self, image: Array, time: float) -> list[Face]:
        """Read the place where each face is expected. A face is listed only once."""
        readings, strictness = [], self._networks.quick_strictness
        reader = self._networks.reader._replace(is_sparse=True)
        for track in self._tracks:
            if not is_inside(window := track.expected(time), image):
                continue
            face = reader.read(image, window, (), strictness, self._lens)
            least = self._min_logit + (0 if track.is_seen else _RETURN_MARGIN)
            if (
                face.logit > least
                and is_inside(face.window, image)
                and track.could_turn_to(face, time)
            ):
                readings.append(face)
        return _distinct(sorted(readings, key=lambda face: -face.logit))

    def _newcomers(
        self,
        image: Array,
        time: float,
        is_photo: bool,
        known: list[Face],
        is_routine: bool,
    ) -> tuple[list[Face], list[Face]]:
        places = [track.expected(time) for track in self._tracks]
        return self._lookout.newcomers(
            image,
            self._lens,
            time,
            known,
            places,
            is_routine=is_routine,
            is_photo=is_photo,
        )

    def _assign(
        self,
        tracks: list[Track],
        followed: list[Face],
        new: list[Face],
        image: Array,
        time: float,
    ) -> bool:
        """Bring each of these tracks up to its face. Only ``new`` faces start others.

        Tell whether all the ``followed`` ones had a track.
        """
        faces = followed + new
        thumbnails: Sequence[Any] = [None]
        matches: dict[int, Track | None]
        is_alone = len(faces) == len(followed) == len(tracks) == 1 and tracks[0].is_seen
        if is_alone and self._lookout.time < time:
            matches = {0: tracks[0]}
        else:
            thumbnails = [thumbnail_of(image, face) for face in faces]
            matches = match(tracks, faces, thumbnails, image, time)
        places = {track: track.expected(time) for track in self._tracks}
        is_settled = True
        for index, track in matches.items():
            face, others = (
                faces[index],
                [p for t, p in places.items() if t is not track],
            )
            if track and not track.is_taken_over(face, image, time, others):
                track.update(face, thumbnails[index], time, others)
                continue
            if track:
                self._tracks.remove(track)
            if index < len(followed):
                is_settled = False
            else:
                self._tracks.append(Track(self._n_tracks, face, image, time))
                self._n_tracks += 1
        for track in set(tracks) - set(matches.values()):
            track.is_seen = False
        return is_settled

    def _ask_model(self, image: Array, seen: list[Track]) -> Array:
        """Return each angle with its low and high bound; NaN for what is not given."""
        answers, model = np.full((len(seen), 3, 3), np.nan), self._model
        if not (seen and model):
            return answers
        faces = (
            Face.from_box(t.face.box) if t.face.is_unseen else t.face for t in seen
        )
        columns = model.answer([model.crop(image, face) for face in faces])
        if self._n_columns:
            check_columns(model.columns, columns.shape[1])
        if self.smooth:
            for track, answer in zip(seen, columns, strict=True):
                track.smooth_answer(answer, model.circles)
        for name, column in zip(model.columns, columns.swapaxes(0, 1), strict=False):
            if name in ANGLE_NAMES:
                answers[:, ANGLE_NAMES.index(name)] = column
        return answers


def _distinct(faces: list[Face]) -> list[Face]:
    """Leave out each face that repeats an earlier one."""
    kept: list[Face] = []
    for face in faces:
        if not overlaps(face.window, [other.window for other in kept]):
            kept.append(face)
    return kept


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
