"""The Color FERET database, from the user's own licensed copy."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
from sklearn.utils import Bunch, gen_batches

from skpose._intake import map_chunks
from skpose._io._paths import StrPath
from skpose._utils._sklearn import validate_params
from skpose._utils._typing import Array, Size
from skpose.datasets._files import FILES_PER_CHUNK, read_images
from skpose.datasets._layout import (
    CROP_CONSTRAINTS,
    data_folder,
    match_files,
    read_faces,
)
from skpose.head import HeadCropper

_YAW = {
    **{"fa": 0, "rb": 15, "ql": 22.5, "ra": 45, "hl": 67.5, "pl": 90},
    **{"rc": -15, "qr": -22.5, "rd": -45, "hr": -67.5, "re": -75, "pr": -90},
}
_FILENAME = re.compile(
    rf"(?P<stem>(?P<subject>\d+)_\d{{6}}_(?P<pose>fb|{'|'.join(_YAW)})(_[abc])?)"
    r"\.ppm(\.bz2)?"
)
_POINT = re.compile(r"(left_eye|right_eye|nose|mouth)_coordinates=(\d+) (\d+)")
# A face's side, in distances from the eyes to the mouth and in heights of the head.
_SIDE_PER_EYE_TO_MOUTH = 2.2
_SIDE_PER_HEAD = 0.65

_DESCR = """\
Color FERET (NIST)

Portraits of 512 x 768 pixels in up to 13 poses. Its licence forbids passing the images
on. Cite P. J. Phillips, H. Moon, S. A. Rizvi and P. J. Rauss, The FERET Evaluation
Methodology for Face-Recognition Algorithms, IEEE PAMI 22(10), 2000.
"""


@validate_params(CROP_CONSTRAINTS, prefer_skip_nested_validation=True)
def load_feret(
    folder: StrPath | None = None,
    *,
    poses: Collection[str] | None = None,
    crop: bool = True,
    size: Size = (128, 128),
    scale: float = 1.8,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Bunch:
    """Load your licensed copy of Color FERET.

    Faces are framed by their annotated eyes and mouth. Images without those are
    framed by :class:`~skpose.head.HeadCropper`.

    Parameters
    ----------
    folder : path, default=None
        Searched recursively for ``data/images/<id>/<id>_<date>_<pose>.ppm[.bz2]``.
        Defaults to ``colorferet`` in ``$SKPOSE_DATA`` or ``~/skpose_data``.
    poses : collection of str, default=None
        Pose codes to load, such as ``("pl", "fa", "pr")``. None loads all. "fa"
        includes "fb".
    crop : bool, default=True
        Return grey face crops, or else whole RGB portraits (1.2 MB each).
    size : (height, width), default=(128, 128)
        Size of the crops.
    scale : float, default=1.8
        Side of a square crop, in multiples of the side of the face.
    n_jobs : int, default=None
        Number of joblib workers.
    verbose : int, default=0
        Show a progress bar if positive.

    Returns
    -------
    data : :class:`~sklearn.utils.Bunch`
        ``images``, ``angles`` of shape (n, 2) with pitch 0, ``target`` (the pose code,
        with "fb" as "fa"), ``subjects``, ``boxes`` (the face in the whole portrait),
        ``filenames`` and ``DESCR``.

    Notes
    -----
    That "pl" faces the image's left, and so has positive yaw, rests on one source.

    Examples
    --------
    >>> from skpose.datasets import load_feret
    >>> data = load_feret("colorferet", poses=("pl", "fa", "pr"))  # doctest: +SKIP
    """
    codes = {_merge(code) for code in (_YAW if poses is None else poses)}
    if not codes <= set(_YAW):
        raise ValueError(f"poses must list codes among {list(_YAW)}; got {poses!r}.")
    folder = data_folder("colorferet", folder)
    # The folders "smaller", "thumbnails" and that of grey FERET repeat the images.
    found = {
        match["stem"]: (path, match)
        for path, match in match_files(folder, _FILENAME, "00001_930831_fa.ppm")
        if path.parent.parent.name == "images" and _merge(match["pose"]) in codes
    }
    if not found:
        raise FileNotFoundError(
            f"'{folder}' holds no images of the poses {sorted(codes)} in a folder "
            "data/images/<id>. Keep the layout of the Color FERET DVDs."
        )
    paths, matches = zip(*(found[stem] for stem in sorted(found)), strict=True)
    target = np.array([_merge(match["pose"]) for match in matches])
    slices = gen_batches(len(paths), FILES_PER_CHUNK)
    boxes = map_chunks(
        _find_faces, paths, slices=slices, n_jobs=n_jobs, verbose=verbose
    )
    return Bunch(
        images=read_faces(paths, boxes, crop, size, scale, n_jobs, verbose),
        angles=np.array([(_YAW[code], 0) for code in target], dtype=np.float64),
        target=target,
        subjects=np.array([int(match["subject"]) for match in matches]),
        boxes=boxes,
        filenames=np.array(paths, dtype=str),
        DESCR=_DESCR,
    )


def _merge(code: str) -> str:
    return "fa" if code == "fb" else code


def _find_faces(paths: Sequence[Path]) -> Array:
    boxes = []
    for path in paths:
        center, side = _annotated_face(path) or _detected_face(path)
        boxes.append([*(center - side / 2), side, side])
    return np.array(boxes)


def _annotated_face(image: Path) -> tuple[Array, float] | None:
    folder = image.parents[2] / "ground_truths" / "name_value" / image.parent.name
    path = folder / f"{image.name.partition('.')[0]}.txt"
    text = path.read_text("latin-1") if path.exists() else ""
    points = {name: np.array(xy, float) for name, *xy in _POINT.findall(text)}
    eyes = [point for name, point in points.items() if name.endswith("eye")]
    if not eyes or "mouth" not in points:
        return None
    between_eyes = np.mean(eyes, axis=0)
    side = _SIDE_PER_EYE_TO_MOUTH * float(
        np.linalg.norm(between_eyes - points["mouth"])
    )
    return ((between_eyes + points["mouth"]) / 2, side) if side else None


def _detected_face(path: Path) -> tuple[Array, float]:
    image = read_images([path])
    (box,) = HeadCropper().fit(image).find_heads(image).boxes
    return box[:2] + box[2:] * (0.5, 0.62), _SIDE_PER_HEAD * box[3]
