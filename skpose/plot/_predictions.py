"""Pictures of predictions and their errors."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Bunch, check_consistent_length, check_scalar

from skpose._intake import check_images
from skpose._labels import (
    ANGLE_NAMES,
    by_name,
    column_names,
    floats,
    matched,
    named_angles,
    with_names,
)
from skpose._utils._typing import Array
from skpose.angles import to_rotation
from skpose.metrics import angle_errors
from skpose.plot._canvas import draw_sheet, start

_AXIS_COLORS = ("tab:red", "tab:green", "deepskyblue")
# Along x, y and z: to the side, up and along the nose.
_AXIS_LENGTHS = (0.25, -0.25, -0.42)
_MAX_IMAGES = 400
_MAX_DISTINCT_ANGLES = 25


def plot_poses(
    images: Any,
    angles: ArrayLike,
    *,
    captions: Sequence[Any] | None = None,
    n_columns: int | None = None,
    image_shape: Sequence[int] | None = None,
    ax: Any = None,
) -> Bunch:
    """Draw each head's axes on its image: red sideways, green up, blue along the nose.

    Parameters
    ----------
    images : array-like or list of images
        Up to 400 images, with the head in the middle.
    angles : array-like of shape (n_images, 3), (n_images, 2) or (n_images,)
        Yaw, pitch and roll, or the first of them, in degrees. NaN draws no axes.
    captions : sequence of str, default=None
        Text below each image. None shows the angles.
    n_columns : int, default=None
        Images per row.
    image_shape : tuple of int, default=None
        Shape of one image, needed only when ``images`` holds flattened rows.
    ax : matplotlib Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    artists : :class:`~sklearn.utils.Bunch`
        ``images``, ``captions``, ``lines`` (three per image), ``ax`` and ``figure``.
    """
    images, poses = check_images(images, image_shape), _poses(angles)
    check_consistent_length(range(len(images)), poses, captions)
    if len(images) > _MAX_IMAGES:
        raise ValueError(
            f"{len(images)} images are too many to show; the limit is {_MAX_IMAGES}. "
            "Pass a slice, such as images[:24]."
        )
    texts = map(_format, poses) if captions is None else map(str, captions)
    artists = draw_sheet(images, list(texts), n_columns, ax)
    artists.lines = []
    for (x, y), pose in zip(artists.pop("centers"), poses, strict=True):
        known = pose if np.isnan(pose).all() else np.nan_to_num(pose)
        tips = to_rotation(np.pad(known, (0, 3 - len(pose)))) * _AXIS_LENGTHS
        for (dx, dy, _), color, width in zip(
            tips.T, _AXIS_COLORS, (1.2, 1.2, 2.5), strict=True
        ):
            artists.lines += artists.ax.plot(
                [x, x + dx], [y, y + dy], color=color, lw=width
            )
    return artists


def plot_worst_predictions(
    images: Any,
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    n_images: int = 12,
    names: Sequence[Any] | None = None,
    image_shape: Sequence[int] | None = None,
    ax: Any = None,
) -> Bunch:
    """Show the images with the largest errors, with the predicted axes.

    Parameters
    ----------
    images : array-like or list of images
        The images that were predicted.
    y_true, y_pred : array-like of shape (n_images, n_angles) or (n_images,)
        True and predicted angles. NaN counts as an error of 90 degrees.
    n_images : int, default=12
        How many to show.
    names : sequence of str, default=None
        A name per image, such as its file's, to add to the caption.
    image_shape : tuple of int, default=None
        Shape of one image, needed only when ``images`` holds flattened rows.
    ax : matplotlib Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    artists : :class:`~sklearn.utils.Bunch`
        As for :func:`plot_poses`, and ``indices``: the images shown, worst first.
    """
    images = check_images(images, image_shape)
    # All the predicted angles are drawn, also those that have no true value.
    if np.asarray(y_true).size == np.asarray(y_pred).size:
        y_pred = with_names(y_pred, column_names(y_true))
    truth, predicted = _poses(y_true), _poses(y_pred)
    check_consistent_length(range(len(images)), truth, names)
    errors = angle_errors(_only_angles(y_true), y_pred).reshape(len(truth), -1).sum(1)
    worst = np.argsort(-errors, kind="stable")[
        : check_scalar(n_images, "n_images", Integral, min_val=1)
    ]
    captions = [
        f"true {_format(truth[i])}\npredicted {_format(predicted[i])}" for i in worst
    ]
    if names is not None:
        shown = map(str, np.asarray(names)[worst])
        short = [name if len(name) <= 20 else f"…{name[-19:]}" for name in shown]
        captions = [
            f"{name}\n{text}" for name, text in zip(short, captions, strict=True)
        ]
    artists = plot_poses(
        [images[i] for i in worst], predicted[worst], captions=captions, ax=ax
    )
    artists.indices = worst
    return artists


def plot_error_by_angle(
    y_true: ArrayLike, y_pred: ArrayLike, *, label: str | None = None, ax: Any = None
) -> Bunch:
    """Plot the mean absolute error against the true angle, for each angle.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples, n_angles) or (n_samples,)
        True and predicted angles. More than 25 distinct values go into 12 bins. NaN
        counts as an error of 90 degrees.
    label : str, default=None
        Name of the model, for the legend.
    ax : matplotlib Axes, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    artists : :class:`~sklearn.utils.Bunch`
        ``lines`` (one per angle), ``ax`` and ``figure``.
    """
    y_true, y_pred = matched(y_true, y_pred)
    truth = _columns(y_true)
    errors = angle_errors(y_true, y_pred).reshape(truth.shape)
    names = column_names(y_true) if named_angles(y_true) else ANGLE_NAMES
    artists = start(ax)
    artists.lines = []
    for name, angle, error in zip(names, truth.T, errors.T, strict=False):
        keys = angle
        if len(np.unique(angle)) > _MAX_DISTINCT_ANGLES:
            keys = np.digitize(angle, np.histogram_bin_edges(angle, 12)[1:-1])
        _, bins, counts = np.unique(keys, return_inverse=True, return_counts=True)
        means = (np.bincount(bins, values) / counts for values in (angle, error))
        text = name if label is None else f"{label}, {name}"
        artists.lines += artists.ax.plot(*means, "o-", label=text)
    artists.ax.set(
        xlabel="true angle (degrees)", ylabel="mean absolute error (degrees)"
    )
    top = max(np.max(line.get_ydata(), initial=0) for line in artists.ax.lines)
    artists.ax.set_ylim(0, 1.1 * top or 1)
    artists.ax.legend()
    return artists


def _only_angles(y: ArrayLike) -> Any:
    return by_name(y, named_angles(y))


def _poses(angles: ArrayLike) -> Array:
    """Return columns in the order yaw, pitch, roll, with NaN for a gap among them."""
    values = _columns(_only_angles(angles))
    if not (places := [ANGLE_NAMES.index(name) for name in named_angles(angles)]):
        return values
    poses = np.full((len(values), max(places) + 1), np.nan)
    poses[:, places] = values
    return poses


def _columns(angles: ArrayLike) -> Array:
    values = floats(angles)
    if values.ndim == 0 or values.shape[1:] not in ((), (1,), (2,), (3,)):
        raise ValueError(
            "Angles must have shape (n, 3) for yaw, pitch and roll, (n, 2) for yaw and "
            f"pitch, or (n,) for yaw; got {values.shape}."
        )
    return values.reshape(len(values), -1)


def _format(pose: Array) -> str:
    if np.isnan(pose).all():
        return "no face"
    return ", ".join("?" if np.isnan(angle) else f"{round(angle)}°" for angle in pose)
