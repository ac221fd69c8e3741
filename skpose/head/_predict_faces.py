"""A trained model's angles for every face of whole frames."""

from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from sklearn.utils import Bunch, gen_batches

from skpose._finding import find_faces, is_own_detector, landmarks_of, read_faces_in
from skpose._intake import check_boxes_per_image, check_images, clip_frames, map_images
from skpose._networks import Face
from skpose._utils._typing import Array
from skpose.head._own_model import OwnModel

# Bounds the memory that the crops take.
_FACES_AT_ONCE = 1024


def predict_faces(
    model: Any,
    X: Any,
    boxes: Any = None,
    *,
    box_format: str = "xywh",
    n_jobs: int | None = None,
) -> Bunch:
    """Return a trained model's angles for every face of whole frames.

    Each face is cropped as the model's training images were: by its own
    :class:`HeadCropper`, or else as its :class:`~skpose.features.NetworkFeatures` found
    them framed. Any other model gets a centred square of 1.4 times the face's height.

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
    n_jobs : int, default=None
        Number of joblib workers that find the faces.

    Returns
    -------
    faces : :class:`~sklearn.utils.Bunch`
        The columns of :meth:`HeadPoseEstimator.predict_faces`. ``angles``, of shape
        (n_faces, n_angles), has the columns that the model was trained on. ``bounds``
        is NaN if the model gives no intervals. ``landmarks`` are the pose network's,
        and NaN for the faces that a detector of your own finds.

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
    own, images = OwnModel(model), check_images(X)
    map_frames = partial(map_images, n_jobs=n_jobs, clip=clip_frames)
    if boxes is None:
        table, faces = find_faces(own.detector, images, map_frames)
    else:
        boxes = check_boxes_per_image(boxes, images, box_format)
        table, faces = read_faces_in(boxes, images, map_frames, own.networks)
    table.landmarks = landmarks_of(faces)
    if boxes is not None:
        is_read = is_own_detector(own.detector)
        faces = [
            face if is_read and face.logit > 0 else Face.from_box(box)
            for face, box in zip(faces, table.boxes, strict=True)
        ]
    owners = table.image_index
    if not faces:  # one crop of anything tells how many columns there are
        owners, faces = [0], [Face.from_box((0, 0, 8, 8))]
    answers = []
    for rows in gen_batches(len(faces), _FACES_AT_ONCE):
        crops: list[Array] = []
        pairs = zip(owners[rows], faces[rows], strict=True)
        for index, group in groupby(pairs, key=lambda pair: pair[0]):
            (frame,) = clip_frames([images[index]])
            crops += own.crop(frame, [face for _, face in group])
        answers.append(own.predict(crops))
    table.angles, table.bounds = (
        np.concatenate(column)[: len(table.boxes)]
        for column in zip(*answers, strict=True)
    )
    return table
