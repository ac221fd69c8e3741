"""The FacePix(30) database, from the user's own copy."""

import re

import numpy as np
from sklearn.utils import Bunch

from skpose._io._paths import StrPath
from skpose._labels import encode_labels
from skpose._utils._sklearn import StrOptions, validate_params
from skpose.datasets._files import read_images
from skpose.datasets._layout import data_folder, match_files

_DESCR = """\
FacePix(30) (CUbiC, Arizona State University)

30 people at each degree of yaw from -90 to 90, and frontal under a moving light;
128 x 128 pixels. Cite J. Black, M. Gargesha, K. Kahol, P. Kuchi and S. Panchanathan,
A Framework for Performance Evaluation of Face Recognition Algorithms, ITCOM 2002.
"""


@validate_params(
    {
        "subset": [StrOptions({"pose", "light", "darklight"})],
    },
    prefer_skip_nested_validation=True,
)
def load_facepix(
    folder: StrPath | None = None,
    *,
    subset: str = "pose",
    yaw_sign: int = 1,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Bunch:
    """Load your copy of FacePix(30).

    Parameters
    ----------
    folder : path, default=None
        Searched recursively for files like ``Clip20_pose_-45.png``. Defaults to
        ``facepix`` in ``$SKPOSE_DATA`` or ``~/skpose_data``.
    subset : {"pose", "light", "darklight"}, default="pose"
        The turning heads, or one of the two frontal sets with a moving light.
    yaw_sign : {1, -1}, default=1
        FacePix calls +90 the left profile. Which way that faces in the image is
        unverified: if the nose points to the right, pass -1.
    n_jobs : int, default=None
        Number of joblib workers.
    verbose : int, default=0
        Show a progress bar if positive.

    Returns
    -------
    data : :class:`~sklearn.utils.Bunch`
        RGB ``images``, ``angles`` of shape (n, 2) with pitch 0, ``target`` (the pose
        class), ``subjects``, ``light_angles`` (NaN in the pose set), ``filenames``
        and ``DESCR``.

    Examples
    --------
    >>> from skpose.datasets import load_facepix
    >>> load_facepix("FacePix").images.shape  # doctest: +SKIP
    (5430, 128, 128, 3)
    """
    if yaw_sign not in (1, -1):
        raise ValueError(f"yaw_sign must be 1 or -1; got {yaw_sign!r}.")
    pattern = re.compile(rf"clip(\d+)_{subset}_([+-]?\d+)\.png", re.IGNORECASE)
    files = match_files(
        data_folder("facepix", folder), pattern, f"Clip01_{subset}_0.png"
    )
    by_label = {tuple(map(int, match.groups())): path for path, match in files}
    labels = sorted(by_label)
    paths = [by_label[label] for label in labels]
    subjects, degrees = np.transpose(labels)
    angles, light_angles = np.zeros((len(paths), 2)), np.full(len(paths), np.nan)
    if subset == "pose":
        angles[:, 0] = yaw_sign * degrees
    else:
        light_angles[:] = degrees
    return Bunch(
        images=read_images(paths, n_jobs=n_jobs, verbose=verbose),
        angles=angles,
        target=encode_labels(angles),
        subjects=subjects,
        light_angles=light_angles,
        filenames=np.array(paths, dtype=str),
        DESCR=_DESCR,
    )
