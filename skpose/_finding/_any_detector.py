"""Faces from skpose's detector, from any other, or from boxes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skpose._finding._detector import FaceDetector
from skpose._finding._tables import face_table
from skpose._intake import are_in_frames, check_boxes_per_image
from skpose._networks import Face, Networks
from skpose._utils._typing import Array, Images
from skpose._windows import Lens
from skpose.camera import Camera


def check_detector(detector: Any, networks: Networks) -> Any:
    """Return the detector that a parameter stands for, on its owner's networks."""
    if detector is None:
        detector = FaceDetector(min_size=networks.min_size)
    elif isinstance(detector, FaceDetector):
        detector._validate_params()
    if isinstance(detector, FaceDetector) and detector._networks is not networks:
        return detector._shallow_copy(_kept_networks=networks)
    return detector


def is_own_detector(detector: Any) -> bool:
    """Tell whether a detector's search is skpose's, which reads poses as it goes."""
    return getattr(detector.detect, "__func__", None) is FaceDetector.detect


def read_faces_in(
    boxes: list[Array],
    images: Images,
    map_images: Callable[..., Any],
    networks: Networks,
    camera: Camera | None = None,
) -> tuple[Bunch, list[Face]]:
    """Return the columns of ``detect`` for given boxes, and the face read in each."""
    read = partial(_read_boxes, networks, camera)
    table, faces = face_table(map_images(read, images, boxes))
    table.boxes = np.concatenate(boxes)
    return table, faces


def _read_boxes(
    networks: Networks, camera: Camera | None, images: Images, boxes: Sequence[Array]
) -> list[list[Face]]:
    lenses = [Lens.of(camera, image) for image in images]
    return [
        [networks.reader.read_box(image, box, lens) for box in own_boxes.tolist()]
        for image, own_boxes, lens in zip(images, boxes, lenses, strict=True)
    ]


def detect_boxes(
    detector: Any, images: Images, limit: int | None = None
) -> tuple[list[Array], Array]:
    """Return any detector's boxes for each image, largest first, and all the scores."""
    found = detector.detect(images)
    try:
        index = np.asarray(found["image_index"], np.intp)
        boxes = np.asarray(found["boxes"], np.float64).reshape(len(index), 4)
        scores = np.asarray(found["scores"], np.float64).reshape(len(index))
        if ((index < 0) | (index >= len(images))).any():
            raise ValueError(f"image_index must be in range({len(images)})")
    except (IndexError, KeyError, TypeError, ValueError) as error:
        raise ValueError(
            f"{type(detector).__name__}.detect must return a Bunch or dict with one "
            f"row for each face in image_index, boxes and scores ({error!r})."
        ) from error
    order = np.lexsort((-boxes[:, 2] * boxes[:, 3], index))
    order = order[are_in_frames(boxes, index, images)[order]]
    starts = np.searchsorted(index[order], range(1, len(images)))
    rows = [own_rows[:limit] for own_rows in np.split(order, starts)]
    boxes_per_image = check_boxes_per_image([boxes[own] for own in rows], images)
    return boxes_per_image, scores[np.concatenate(rows)]


def find_faces(
    detector: Any,
    images: Images,
    map_images: Callable[..., Any],
    limit: int | None = None,
    camera: Camera | None = None,
) -> tuple[Bunch, list[Face]]:
    """Return the columns of ``detect``, and the faces, with poses if they are ours.

    ``detector`` has been through ``check_detector``.
    """
    if is_own_detector(detector):
        find = partial(detector._find, limit=limit, camera=camera)
        return face_table(map_images(find, images))
    boxes, scores = detect_boxes(detector, images, limit)
    table, faces = face_table([list(map(Face.from_box, own)) for own in boxes])
    table.boxes, table.scores = np.concatenate(boxes), scores
    return table, faces
