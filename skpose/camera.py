"""The camera that took a picture, for positions and for angles about its axes."""

import math
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = ["Camera"]

# The lengths that OpenCV's distortion models have.
_N_COEFFICIENTS = (4, 5, 8, 12, 14)
# A lens's axis meets the frame within this share of each side from its middle. Real
# calibrations stay within about 0.04. A matrix made for 1920 x 1080 would be off by
# 0.12 on frames of 2560 x 1440, and by 0.1 on 1600 x 900.
_MAX_OFF_CENTER = 0.06
# Degrees across the longer side that a matrix may imply. The widest lenses that keep
# lines straight reach about 130, and the matrix of a fisheye implies less.
_MAX_CALIBRATED_FOV = 140
# Frames have the calibrated shape within this share, as sides are rounded.
_SHAPE_TOLERANCE = 0.01
# The length, from a frame's height and width, that a field of view may be measured on.
_SPANS: dict[str, Any] = {
    "width": lambda height, width: width,
    "longer": max,
    "diagonal": math.hypot,
}
# A narrower field of view, in degrees, is taken for one given in radians.
_MIN_FOV = math.pi


class Camera:
    """A camera, from its field of view or from OpenCV's calibration.

    Given one, :class:`~skpose.head.HeadPoseEstimator` and
    :class:`~skpose.video.PoseTracker` add each head's position, and give angles about
    the camera's axes. See :ref:`camera`.

    Parameters
    ----------
    fov : float, default=None
        Degrees across the frame, above 3.14 and below 180. It suits frames of any size.
        For a longer lens, give ``matrix``.
    across : {"width", "longer", "diagonal"}, default="width"
        What ``fov`` spans. With the longer side or the diagonal, one camera serves a
        phone's upright and landscape shots.
    matrix : array-like of shape (3, 3), default=None
        Instead of ``fov``: the camera matrix from ``cv2.calibrateCamera``, in pixels.
    distortion : array-like, default=None
        With ``matrix``: the 4, 5, 8, 12 or 14 distortion coefficients of the same
        calibration. Those of ``cv2.fisheye`` mean something else, and do not fit here.
    size : (height, width), default=None
        With ``matrix``: the size of the frames that were calibrated. The matrix is then
        scaled to any frame of that shape. Without it, frames must have that very size.

    Examples
    --------
    >>> from skpose import Camera
    >>> Camera(90).matrix_for((480, 640)).round(1)
    array([[320. ,   0. , 319.5],
           [  0. , 320. , 239.5],
           [  0. ,   0. ,   1. ]])
    """

    def __init__(
        self,
        fov: float | None = None,
        *,
        across: Literal["width", "longer", "diagonal"] = "width",
        matrix: ArrayLike | None = None,
        distortion: ArrayLike | None = None,
        size: tuple[int, ...] | None = None,
    ) -> None:
        if (fov is None) == (matrix is None):
            raise ValueError(
                "Give either fov, as in Camera(70), or a calibration, as in "
                "Camera(matrix=matrix, distortion=distortion, size=(height, width))."
            )
        if fov is not None and not (isinstance(fov, Real) and _MIN_FOV < fov < 180):
            raise ValueError(
                "fov must be the degrees, not radians, across the frame: above "
                f"3.14 and below 180, such as 70; got {fov!r}. A calibration is passed "
                "as matrix=."
            )
        if across not in _SPANS or (across != "width" and fov is None):
            raise ValueError(
                f"across goes with fov, and is one of {list(_SPANS)}; got {across!r}."
            )
        for name, value in (("distortion", distortion), ("size", size)):
            if value is not None and matrix is None:
                raise ValueError(f"{name} needs the matrix of the same calibration.")
        self.fov, self.across = fov, across
        self.matrix = None if matrix is None else _check_matrix(matrix)
        self.distortion = None if distortion is None else _check_distortion(distortion)
        self.size = None if size is None else _check_size(size)

    def matrix_for(self, size: tuple[int, ...]) -> NDArray[np.float64]:
        """Return the camera matrix for frames of a size, if the camera fits them.

        Parameters
        ----------
        size : (height, width)
            The size of a frame. Its channels may follow.

        Returns
        -------
        matrix : ndarray of shape (3, 3)
            As in OpenCV, where the middle of the first pixel is (0, 0).
        """
        height, width = size[:2]
        x, y = (width - 1) / 2, (height - 1) / 2
        if self.matrix is None:
            assert self.fov is not None
            span = _SPANS[self.across](height, width)
            focal = span / 2 / math.tan(math.radians(self.fov) / 2)
            return np.array([[focal, 0, x], [0, focal, y], [0, 0, 1]])
        if self.size is None:
            _check_centered(self.matrix, height, width)
            matrix = self.matrix
        else:
            matrix = _scaled(self.matrix, self.size, height, width)
        focal = min(matrix[0, 0], matrix[1, 1])
        fov = 2 * math.degrees(math.atan(max(height, width) / 2 / focal))
        if fov > _MAX_CALIBRATED_FOV:
            raise ValueError(
                f"The camera matrix gives a field of view of {fov:.0f} degrees, which "
                "no such lens has. Its fx and fy must be in pixels: multiply "
                "millimetres by the frame's width in pixels over the sensor's in "
                "millimetres. Or give Camera(fov)."
            )
        return matrix

    def __repr__(self) -> str:
        given = (f"{name}={value}" for name, value in self._given().items())
        return f"Camera({', '.join(given)})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Camera) and self._given() == other._given()

    def __hash__(self) -> int:
        return hash(self.fov)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The state holds the parameters. One that is newer than a file has its default.
        for name, default in (Camera.__init__.__kwdefaults__ or {}).items():
            state.setdefault(name, default)
        vars(self).update(state)

    def _given(self) -> dict[str, Any]:
        return {
            name: np.asarray(value).tolist()
            for name, value in vars(self).items()
            if value is not None and not (name == "across" and value == "width")
        }


def _check_centered(matrix: NDArray[np.float64], height: int, width: int) -> None:
    x, y = (matrix[:2, 2] + 0.5).tolist()
    if max(abs(x / width - 0.5), abs(y / height - 0.5)) > _MAX_OFF_CENTER:
        raise ValueError(
            f"The camera matrix is for frames about {2 * x - 1:.0f} pixels wide and "
            f"{2 * y - 1:.0f} high, but this one is {width} by {height}. Say what size "
            "was calibrated, as in Camera(matrix=matrix, size=(height, width))."
        )


def _scaled(
    matrix: NDArray[np.float64], size: tuple[int, int], height: int, width: int
) -> NDArray[np.float64]:
    zoom_x, zoom_y = width / size[1], height / size[0]
    if abs(zoom_x / zoom_y - 1) > _SHAPE_TOLERANCE:
        raise ValueError(
            f"The camera was calibrated on frames {size[1]} pixels wide and {size[0]} "
            f"high, but this one, {width} by {height}, has another shape. Check that "
            "size is (height, width), or calibrate on frames of this shape."
        )
    # Frames scale about their corner, which OpenCV puts at (-0.5, -0.5).
    shift_x, shift_y = (zoom_x - 1) / 2, (zoom_y - 1) / 2
    return np.array([[zoom_x, 0, shift_x], [0, zoom_y, shift_y], [0, 0, 1]]) @ matrix


def _check_size(size: Any) -> tuple[int, int]:
    sides = list(size)[:2] if np.shape(size) in ((2,), (3,)) else [None]
    if not all(isinstance(side, Integral) and int(side) > 0 for side in sides):
        raise ValueError(
            f"size must be (height, width), such as (1080, 1920); got {size!r}."
        )
    return int(size[0]), int(size[1])


def _check_matrix(matrix: ArrayLike) -> NDArray[np.float64]:
    array = np.array(matrix, np.float64)
    if (
        array.shape != (3, 3)
        or not np.isfinite(array).all()
        or min(array[0, 0], array[1, 1]) <= 0
        or [array[0, 1], array[1, 0], *array[2]] != [0, 0, 0, 0, 1]
    ):
        raise ValueError(
            "matrix must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]] in pixels, with "
            f"positive fx and fy, as from cv2.calibrateCamera; got {array.tolist()}."
        )
    return array


def _check_distortion(distortion: ArrayLike) -> NDArray[np.float64]:
    array = np.array(distortion, np.float64).ravel()
    if len(array) not in _N_COEFFICIENTS or not np.isfinite(array).all():
        raise ValueError(
            "distortion must be 4, 5, 8, 12 or 14 finite coefficients, as "
            f"cv2.calibrateCamera gives them; got {array.tolist()}."
        )
    return array
