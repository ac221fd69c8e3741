"""The AFLW2000 database, from the user's own copy."""

import re
from pathlib import Path

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError
from sklearn.utils import Bunch

from skpose._io._paths import StrPath
from skpose._utils._sklearn import StrOptions, validate_params
from skpose._utils._typing import Array, Size
from skpose.angles import convert
from skpose.datasets._layout import (
    CROP_CONSTRAINTS,
    data_folder,
    match_files,
    read_faces,
)

_FILENAME = re.compile(r"image\d+\.jpg", re.IGNORECASE)
_DESCR = """\
AFLW2000-3D

The first 2000 everyday photos of AFLW (Koestinger, Wohlhart, Roth and Bischof, 2011),
with angles from a fitted 3-D model (Zhu, Lei, Liu, Shi and Li, 2016). For research
only; it may not be passed on. It does not say who is who.
"""


@validate_params(
    {**CROP_CONSTRAINTS, "convention": [StrOptions({"skpose", "300w-lp"})]},
    prefer_skip_nested_validation=True,
)
def load_aflw2000(
    folder: StrPath | None = None,
    *,
    convention: str = "skpose",
    max_angle: float | None = 99,
    crop: bool = True,
    size: Size = (128, 128),
    scale: float = 1.8,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Bunch:
    """Load your copy of AFLW2000: everyday photos with yaw, pitch and roll.

    Parameters
    ----------
    folder : path, default=None
        Searched recursively for pairs like ``image00002.jpg`` and ``.mat``. Defaults
        to ``aflw2000`` in ``$SKPOSE_DATA`` or ``~/skpose_data``.
    convention : {"skpose", "300w-lp"}, default="skpose"
        The order of the turns; see :ref:`conventions`. "300w-lp" gives the files' own
        numbers, on which published errors are measured.
    max_angle : float or None, default=99
        Leave out images whose file has a larger angle, as the published protocol does.
    crop : bool, default=True
        Return grey crops around the landmarks, or else whole RGB photos.
    size : (height, width), default=(128, 128)
        Size of the crops.
    scale : float, default=1.8
        Side of a square crop, in multiples of the longer side of the face box.
    n_jobs : int, default=None
        Number of joblib workers.
    verbose : int, default=0
        Show a progress bar if positive.

    Returns
    -------
    data : :class:`~sklearn.utils.Bunch`
        ``images``, ``angles`` of shape (n, 2), ``roll``, ``boxes`` (the extent of the
        landmarks in the whole photo), ``filenames`` and ``DESCR``.

    Examples
    --------
    >>> from skpose.datasets import load_aflw2000
    >>> load_aflw2000("AFLW2000").images.shape  # doctest: +SKIP
    (1969, 128, 128)
    """
    files = match_files(data_folder("aflw2000", folder), _FILENAME, "image00002.jpg")
    # The archive's folder of sample code repeats some photos.
    by_name = {p.name: p for p, _ in sorted(files, key=lambda f: -len(f[0].parts))}
    paths = [by_name[name] for name in sorted(by_name)]
    labels = np.array([_read_label(path.with_suffix(".mat")) for path in paths])
    if max_angle is not None:
        kept = np.flatnonzero((np.abs(labels[:, :3]) <= max_angle).all(axis=1))
        if not len(kept):
            raise ValueError(f"No image has all its angles within {max_angle=}.")
        paths, labels = [paths[index] for index in kept], labels[kept]
    angles, boxes = labels[:, [1, 0, 2]], labels[:, 3:]
    if convention == "skpose":
        angles = convert(angles, "300w-lp", "skpose")
    return Bunch(
        images=read_faces(paths, boxes, crop, size, scale, n_jobs, verbose),
        angles=angles[:, :2],
        roll=angles[:, 2],
        boxes=boxes,
        filenames=np.array(paths, dtype=str),
        DESCR=_DESCR,
    )


def _read_label(path: Path) -> Array:
    """Return pitch, yaw and roll in degrees, then the box."""
    try:
        content = loadmat(str(path), variable_names=("Pose_Para", "pt3d_68"))
        pose, points = content["Pose_Para"][0, :3], content["pt3d_68"][:2]
    except (KeyError, MatReadError, OSError, ValueError) as error:
        raise ValueError(
            f"Cannot read Pose_Para and pt3d_68 from '{path}' ({error!r}). Restore it "
            "from the AFLW2000 archive."
        ) from error
    return np.r_[
        np.degrees(pose, dtype=float), points.min(axis=1), np.ptp(points, axis=1)
    ]
