"""Draw faces and their poses on a frame, with OpenCV alone."""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np

from skpose._intake import check_images
from skpose._labels import ANGLE_NAMES
from skpose._labels._faces import in_pose_columns
from skpose._utils._typing import Array
from skpose.angles import to_rotation

type Color = tuple[int, int, int]

# Along the head's x, y and z: to the side, up and along the nose, in face heights.
_AXIS_LENGTHS = (0.4, -0.4, -0.7)
_AXIS_COLORS = ((230, 50, 50), (50, 200, 50), (0, 190, 255))
# Landmarks are drawn until a head is turned about this many radians past profile.
_PAST_PROFILE = 0.2
# Okabe and Ito's colours, which colour-blind people can tell apart.
_TRACK_COLORS = (
    (240, 228, 66),
    (204, 121, 167),
    (86, 180, 233),
    (230, 159, 0),
    (0, 158, 115),
    (213, 94, 0),
)
_NOBODY = (180, 180, 180)


def draw_poses(
    frame: Any,
    faces: Mapping[str, Any],
    *,
    image_index: int | None = None,
    numbers: bool = False,
    caption: str = "",
) -> Array:
    """Draw boxes, axes, landmarks and track numbers on a copy of a frame.

    The axes are red sideways, green up and blue along the nose. Landmarks are white
    dots, left out where the head faces away. This needs no matplotlib.

    Parameters
    ----------
    frame : array-like of shape (height, width) or (height, width, channels)
        One RGB or grey image. Unless it is uint8, its range is stretched to 0..255.
    faces : :class:`~sklearn.utils.Bunch` or dict
        What ``predict_faces``, ``detect`` or ``PoseTracker.update`` returned:
        ``boxes``, and optionally ``angles``, ``landmarks``, ``track`` and ``person``.
    image_index : int, default=None
        Which image ``frame`` is, if ``faces`` covers several.
    numbers : bool, default=False
        Write yaw, pitch and roll under each box.
    caption : str, default=""
        ASCII text for the top-left corner.

    Returns
    -------
    picture : ndarray of shape (height, width, 3)
        uint8 RGB.

    Examples
    --------
    >>> from skpose import HeadPoseEstimator
    >>> from skpose.datasets import make_heads
    >>> from skpose.plot import draw_poses
    >>> frames = make_heads(1, poses=[(30, 0)], crop=False, random_state=0).images
    >>> draw_poses(frames[0], HeadPoseEstimator().predict_faces(frames)).shape
    (240, 320, 3)
    """
    picture = _to_rgb(check_images([frame])[0])
    boxes = np.reshape(faces["boxes"], (-1, 4))
    owners = np.asarray(faces.get("image_index", np.zeros(len(boxes))))
    if image_index is None and owners.any():
        raise ValueError(
            "faces is of several images. Say which this is with image_index."
        )
    poses = faces.get("angles")
    if np.isin(faces.get("angle_names", ""), ANGLE_NAMES).any():
        poses = in_pose_columns(faces)[0]
    for row, box in enumerate(boxes):
        if image_index not in (None, owners[row]) or np.isnan(box).any():
            continue
        thickness = max(round(box[3] / 70), 1)
        label, color = _label(faces, row)
        _draw_box(picture, box, label, color, thickness)
        if "landmarks" in faces:
            _draw_landmarks(picture, np.asarray(faces["landmarks"][row]), thickness)
        if poses is not None:
            angles = np.ravel(poses[row])
            _draw_axes(picture, box, angles, thickness)
            if numbers:
                text = " ".join(f"{a:+z.0f}" for a in angles[np.isfinite(angles)])
                below = box[0], box[1] + box[3] + thickness
                _write(picture, text, below, color, thickness, is_below=True)
    if caption:
        _write(
            picture, caption, (0, 0), (255, 255, 255), max(round(len(picture) / 500), 1)
        )
    return picture


def _to_rgb(image: Array) -> Array:
    image = np.atleast_3d(image)[..., :3]
    if image.dtype != np.uint8:
        image = image.astype(np.float32) - np.float32(image.min())
        image = np.rint(image * (255 / (image.max() or 1))).astype(np.uint8)
    return np.array(np.broadcast_to(image, (*image.shape[:2], 3)), order="C")


def _label(faces: Mapping[str, Any], row: int) -> tuple[str, Color]:
    """Return a face's number and colour, which are its person's if it has one."""
    if "person" in faces and (person := int(faces["person"][row])) >= 0:
        return f"person {person}", _TRACK_COLORS[person % len(_TRACK_COLORS)]
    if "track" not in faces:
        return "", _TRACK_COLORS[0]
    track = int(faces["track"][row])
    color = _NOBODY if "person" in faces else _TRACK_COLORS[track % len(_TRACK_COLORS)]
    return str(track), color


def _draw_box(
    picture: Array, box: Array, label: str, color: Color, thickness: int
) -> None:
    corners = _point(box[:2]), _point(box[:2] + box[2:])
    cv2.rectangle(picture, *corners, color, thickness)
    if label:
        _write(picture, label, box[:2], color, thickness)


def _write(
    picture: Array,
    text: str,
    place: Any,
    color: Color,
    thickness: int,
    is_below: bool = False,
) -> None:
    """Write on a label above or below a place, moved so that it is in the picture."""
    font = cv2.FONT_HERSHEY_SIMPLEX, 0.45 * thickness
    width, height = (side + 4 for side in cv2.getTextSize(text, *font, thickness)[0])
    left, bottom = _point(place)
    left = max(min(left, picture.shape[1] - width), 0)
    bottom = max(min(bottom + height * is_below, len(picture) - 1), height)
    cv2.rectangle(picture, (left, bottom), (left + width, bottom - height), color, -1)
    cv2.putText(picture, text, (left + 2, bottom - 2), *font, 0, thickness, cv2.LINE_AA)


def _draw_landmarks(picture: Array, landmarks: Array, thickness: int) -> None:
    right_eye, left_eye, _, right_mouth, left_mouth = landmarks
    across, down = left_eye - right_eye, (right_mouth + left_mouth) / 2 - right_eye
    # From behind, the eyes have changed sides. NaN fails the comparison too.
    if across[0] * down[1] - across[1] * down[0] > -_PAST_PROFILE * (down @ down):
        for point in landmarks:
            cv2.circle(picture, _point(point), thickness, (255,) * 3, -1, cv2.LINE_AA)


def _draw_axes(picture: Array, box: Array, angles: Array, thickness: int) -> None:
    if np.isnan(angles[0]):
        return
    pose = np.pad(np.nan_to_num(angles), (0, 3 - len(angles)))
    center = box[:2] + box[2:] / 2
    tips = center + box[3] * (to_rotation(pose) * _AXIS_LENGTHS)[:2].T
    for tip, color, extra in zip(tips, _AXIS_COLORS, (0, 0, 1), strict=True):
        ends = _point(center), _point(tip)
        cv2.line(picture, *ends, color, thickness + extra, cv2.LINE_AA)


def _point(place: Array) -> tuple[int, int]:
    return round(float(place[0])), round(float(place[1]))
