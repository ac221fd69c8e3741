"""A trained model's angles for every face of whole frames."""

from copy import copy
from functools import partial
from itertools import groupby
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import Bunch, gen_batches

from skpose._finding import Face, check_detector, find_faces, landmarks_of, read_boxes
from skpose._intake import check_boxes_per_image, check_images, clip_frames, map_images
from skpose._utils._sklearn import Interval, validate_params
from skpose._utils._typing import Array
from skpose.head._estimator import HeadPoseEstimator
from skpose.head._face_model import face_model

# Bounds the memory that the crops take.
_FACES_AT_ONCE = 1024


@validate_params(
    {"crop_scale": [Interval(Real, 0, None, closed="neither"), None]},
    prefer_skip_nested_validation=False,
)
def predict_faces(
    model: Any,
    X: Any,
    boxes: Any = None,
    *,
    box_format: str = "xywh",
    crop_scale: float | None = None,
    detector: Any = None,
    n_jobs: int | None = None,
) -> Bunch:
    """Return a trained model's angles for every face of whole frames.

    Each face is cropped as the model's training images were, which a
    :class:`~skpose.pipelines.PoseRegressor` records. Any other model needs
    ``crop_scale``.

    Parameters
    ----------
    model : fitted regressor
        Such as a model from :func:`~skpose.pipelines.make_pose_pipeline`, trained on
        frames or on crops, or a search over one.
    X : array-like or list of images
        Whole frames, as a stack or a list.
    boxes : sequence of array-likes of shape (n_boxes, 4), default=None
        For each frame, any number of boxes ``(x, y, width, height)`` to use instead of
        a search. They may be loose or tight, unless the model was trained with a
        detector of your own: then they must be drawn as that draws them.
    box_format : {"xywh", "xyxy"}, default="xywh"
        "xyxy" takes ``boxes`` as corners, ``(left, top, right, bottom)``.
    crop_scale : float, default=None
        The side of the crops, in heights of the face's box. It is needed for a model
        that has not recorded its framing, and overrides that of one that has.
    detector : object, default=None
        What searches the frames. None is the detector that ``model`` was trained with.
    n_jobs : int, default=None
        Number of joblib workers that find the faces.

    Returns
    -------
    faces : :class:`~sklearn.utils.Bunch`
        The columns of :meth:`HeadPoseEstimator.predict_faces`. ``angles``, of shape
        (n_faces, n_angles), has the columns that the model was trained on, and each
        row of ``angle_names`` names them. ``bounds`` is NaN if the model gives no
        intervals. ``landmarks`` are the pose network's, and NaN for the faces of a
        detector that gives only boxes.

    Examples
    --------
    >>> import numpy as np
    >>> from skpose import make_pose_pipeline
    >>> from skpose.datasets import make_heads
    >>> from skpose.head import predict_faces
    >>> heads = make_heads(4, poses=20, crop=False, random_state=0)
    >>> model = make_pose_pipeline(locate=True).fit(heads.images, heads.angles)
    >>> faces = predict_faces(model, [np.hstack(heads.images[:2])])
    >>> faces.image_index, faces.angles.shape
    (array([0, 0]), (2, 2))
    """
    if isinstance(model, HeadPoseEstimator):
        if detector is not None:
            model = copy(model).set_params(detector=detector)
        return model.predict_faces(X, boxes, box_format=box_format)
    own, images = face_model(model, crop_scale), check_images(X)
    if boxes is None:
        detector = own.detector if detector is None else detector
        detector = check_detector(detector, own.networks, n_jobs)
        table, faces = find_faces(detector, images)
        table.landmarks = landmarks_of(faces)
    else:
        boxes = check_boxes_per_image(boxes, images, box_format)
        map_frames = partial(map_images, n_jobs=n_jobs, clip=clip_frames)
        table, faces = read_boxes(own.networks, None, images, boxes, map_frames)
        table.landmarks = landmarks_of(faces)
        faces = list(map(own.as_detected, faces, table.boxes, strict=True))
    owners = table.image_index
    if not faces:  # one crop of anything tells how many columns there are
        owners, faces = [0], [Face.from_box((0, 0, 8, 8))]
    answers = []
    for rows in gen_batches(len(faces), _FACES_AT_ONCE):
        crops: list[Array] = []
        pairs = zip(owners[rows], faces[rows], strict=True)
        for index, group in groupby(pairs, key=lambda pair: pair[0]):
            (frame,) = clip_frames([images[index]])
            crops += [own.crop(frame, face) for _, face in group]
        answers.append(own.answer(crops))
    columns = np.concatenate(answers)[: len(table.boxes)]
    table.angles, table.bounds = columns[..., 0], columns[..., 1:]
    names = (*own.columns, *[""] * columns.shape[1])[: columns.shape[1]]
    table.angle_names = np.tile(names, (len(columns), 1))
    return table
