"""The Pointing'04 head pose image database."""

import hashlib
import io
import re
import tarfile
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

import numpy as np
from sklearn.utils import Bunch

from skpose._io._paths import StrPath
from skpose._labels import encode_labels
from skpose._utils._sklearn import validate_params
from skpose._utils._typing import Size
from skpose.datasets._layout import (
    CROP_CONSTRAINTS,
    data_folder,
    match_files,
    read_faces,
)

_URL = "http://crowley-coutaz.fr/HeadPoseDataSet/HeadPoseImageDatabase.tar.gz"
_SHA256 = "5629cb428f38c65ba0220f480ea53ba859f56fbfc5a34e7396a981f0485ed209"
_TIMEOUT = 30  # seconds without any data
_FILENAME = re.compile(
    r"person(?:ne)?(?P<subject>\d\d)(?P<series>\d)\d\d"
    r"(?P<pitch>[+-]\d+)(?P<yaw>[+-]\d+)\.jpg",
    re.IGNORECASE,
)

_DESCR = """\
Pointing'04 Head Pose Image Database (INRIA Rhone-Alpes)

15 people in 2 series of 93 poses: 2790 colour frames of 384 x 288 pixels. Yaw runs
from -90 to 90 degrees in steps of 15; pitch is 0, +-15, +-30, +-60, or +-90 (at yaw
0 only). People turned towards markers on the wall, so the angles are approximate.

Free for any purpose, provided that this article is cited:

N. Gourier, D. Hall and J. L. Crowley. Estimating Face Orientation from Robust
Detection of Salient Facial Features. Proceedings of Pointing 2004, ICPR
International Workshop on Visual Observation of Deictic Gestures, Cambridge, UK.
"""


@validate_params(CROP_CONSTRAINTS, prefer_skip_nested_validation=True)
def fetch_pointing04(
    *,
    data_home: StrPath | None = None,
    download_if_missing: bool = True,
    crop: bool = True,
    size: Size = (128, 128),
    scale: float = 1.8,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Bunch:
    """Load Pointing'04: 15 people, 2 series, 93 poses. Downloads 29 MB once.

    Cite Gourier, Hall and Crowley (2004) when you use it; see ``DESCR``.

    Parameters
    ----------
    data_home : path, default=None
        Folder that holds, or will hold, the folder ``pointing04``. Defaults to
        ``$SKPOSE_DATA``, or else ``~/skpose_data``. It may be read-only.
    download_if_missing : bool, default=True
        If False, raise ``FileNotFoundError`` instead of downloading.
    crop : bool, default=True
        Return grey crops around the annotated faces, or else whole RGB frames.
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
        images : uint8 ndarray of shape (2790, 128, 128) or (2790, 288, 384, 3)
            The crops or the frames.
        angles : ndarray of shape (2790, 2)
            Yaw and pitch in degrees.
        target : ndarray of shape (2790,)
            Pose class, 0 to 92, ordered by yaw and then pitch.
        subjects, series : ndarray of shape (2790,)
            Person (1 to 15) and recording (1 or 2).
        boxes : ndarray of shape (2790, 4)
            The face as ``(x, y, width, height)`` in the whole frame.
        filenames : ndarray of shape (2790,)
            Paths of the frames.
        DESCR : str
            Description and terms of use.

    Examples
    --------
    >>> from skpose.datasets import fetch_pointing04
    >>> fetch_pointing04().images.shape  # doctest: +SKIP
    (2790, 128, 128)
    """
    folder = data_folder("pointing04", home=data_home)
    if not folder.is_dir() or not any(folder.iterdir()):
        if not download_if_missing:
            raise FileNotFoundError(
                f"Pointing'04 is not in '{folder}'. Pass download_if_missing=True, or "
                "point data_home or $SKPOSE_DATA at the folder that holds 'pointing04'."
            )
        _download(folder)

    paths, labels = _find_frames(folder)
    subjects, series, pitch, yaw = np.array(labels).T
    angles = np.column_stack([yaw, pitch]).astype(np.float64)
    boxes = np.array([_read_box(path.with_suffix(".txt")) for path in paths])
    return Bunch(
        images=read_faces(paths, boxes, crop, size, scale, n_jobs, verbose),
        angles=angles,
        target=encode_labels(angles),
        subjects=subjects,
        series=series,
        boxes=boxes,
        filenames=np.array(paths, dtype=str),
        DESCR=_DESCR,
    )


def _download(folder: Path) -> None:
    """Unpack beside ``folder`` and rename, so that it is either whole or absent."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".pointing04-", dir=folder.parent) as scratch:
        # scikit-learn's fetch_file would wait for ever on a server that stalls.
        try:
            with urlopen(_URL, timeout=_TIMEOUT) as response:
                archive = response.read()
            if hashlib.sha256(archive).hexdigest() != _SHA256:
                raise OSError("its SHA-256 checksum is wrong")
        except (OSError, HTTPException) as error:
            raise OSError(
                f"Cannot download Pointing'04 from {_URL}: {error}. Try again, or "
                f"unpack a copy of that archive into '{folder}'."
            ) from error
        unpacked = Path(scratch, "unpacked")
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            tar.extractall(unpacked)
        if folder.is_dir():
            if any(folder.iterdir()):  # another process finished first
                return
            folder.rmdir()
        unpacked.rename(folder)


def _find_frames(folder: Path) -> tuple[list[Path], list[list[int]]]:
    files = match_files(folder, _FILENAME, "person01100-90+0.jpg")
    # The folder Front repeats some file names, and is not part of the 2790.
    frames = {
        tuple(map(int, match.groups())): path
        for path, match in files
        if path.parent.name.lower() != "front"
    }
    labels = sorted(frames)
    return [frames[label] for label in labels], [list(label) for label in labels]


def _read_box(path: Path) -> tuple[float, float, float, float]:
    try:
        center_x, center_y, width, height = map(float, path.read_bytes().split()[-4:])
    except ValueError as error:
        raise ValueError(
            f"'{path}' should end in four numbers: the face's centre x and y, width "
            "and height. Restore it from the Pointing'04 archive."
        ) from error
    return center_x - width / 2, center_y - height / 2, width, height
