"""Faces from the table of any detector, or from boxes."""

import inspect
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import groupby
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skpose._finding._faces import Face
from skpose._finding._networks import Networks
from skpose._finding._pose import tilt_of
from skpose._finding._tables import face_table
from skpose._intake import are_in_frames, as_batch, check_boxes_per_image
from skpose._utils._typing import Array, Images
from skpose._windows import Lens
from skpose.angles import to_rotation
from skpose.camera import Camera


def find_faces(
    detector: Any, images: Images, max_faces: int | None = None
) -> tuple[Bunch, list[Face]]:
    """Return a detector's three columns, largest first, and all that it told of each.

    That is a reading, or a box with or without a pose.
    """
    can_stop = max_faces and _takes_max_faces(getattr(type(detector), "detect", None))
    found = detector.detect(
        as_batch(images), **{"max_faces": max_faces} if can_stop else {}
    )
    try:
        index = np.asarray(found["image_index"], np.intp)
        boxes = np.asarray(found["boxes"], np.float64).reshape(len(index), 4)
        scores = np.asarray(found["scores"], np.float64).reshape(len(index))
        owners, faces = index.tolist(), _faces_in(found, boxes.tolist())
        if not all(0 <= owner < len(images) for owner in owners):
            raise ValueError(f"image_index must be in range({len(images)})")
    except (IndexError, KeyError, TypeError, ValueError) as error:
        raise ValueError(
            f"{type(detector).__name__}.detect must return a Bunch or dict with one "
            f"row for each face in image_index, boxes and scores ({error!r})."
        ) from error
    rows = list(range(len(faces)))
    if not all(face.is_read for face in faces):
        rows = np.flatnonzero(are_in_frames(boxes, index, images)).tolist()
        check_boxes_per_image(per_image(boxes[rows], index[rows], len(images)), images)
    rows.sort(key=lambda row: (owners[row], -faces[row].window.side))
    by_image = groupby(rows, owners.__getitem__)
    rows = [row for _, own in by_image for row in list(own)[:max_faces]]
    table = Bunch(image_index=index[rows], boxes=boxes[rows], scores=scores[rows])
    return table, [faces[row] for row in rows]


@lru_cache(32)
def _takes_max_faces(detect: Any) -> bool:
    return callable(detect) and "max_faces" in inspect.signature(detect).parameters


def _faces_in(found: Any, boxes: list[list[float]]) -> list[Face]:
    if (readings := _column(found, "readings", boxes)) is not None:
        # A box that was changed since is no longer what its reading describes.
        return [
            face if list(face.box) == box else Face.from_box(box)
            for face, box in zip(map(Face.from_row, readings), boxes, strict=True)
        ]
    faces = list(map(Face.from_box, boxes))
    if (angles := _column(found, "angles", boxes)) is not None:
        for row, matrix in enumerate(to_rotation(angles)):
            if np.isfinite(matrix).all():
                window = faces[row].window._replace(tilt=tilt_of(matrix.ravel()))
                faces[row] = faces[row]._replace(window=window, matrix=matrix)
    return faces


def _column(found: Any, name: str, boxes: Sequence[Any]) -> Any:
    """Return an optional column, unless only the others were filtered or extended."""
    has_it = boxes and name in found and len(found[name]) == len(boxes)
    return found[name] if has_it else None


def per_image(rows: Any, image_index: Array, n_images: int) -> list[Any]:
    """Gather the rows of each image."""
    gathered: list[Any] = [[] for _ in range(n_images)]
    for row, owner in zip(rows, image_index.tolist(), strict=True):
        gathered[owner].append(row)
    return gathered


def read_found(
    networks: Networks,
    image: Array,
    face: Face,
    box: Sequence[float],
    lens: Lens | None,
) -> Face:
    """Return the pose network's reading of a face that a detector has found."""
    if not face.is_read:
        return networks.reader.read_boxes([image], [box], [lens])[0]
    if lens is None:
        return face
    seen = networks.reader.read(image, face.window, lens=lens)
    return seen._replace(logit=face.logit)


def read_boxes(
    networks: Networks,
    camera: Camera | None,
    images: Images,
    boxes: list[Array],
    map_images: Callable[..., Any],
) -> tuple[Bunch, list[Face]]:
    """Return a detector's three columns for given boxes, and the face read in each."""
    by_image = map_images(partial(_read_boxes, networks, camera), images, boxes)
    faces = [face for own in by_image for face in own]
    table = face_table(faces, _owners(boxes))
    table.boxes = np.concatenate(boxes)
    return table, faces


def _read_boxes(
    networks: Networks, camera: Camera | None, images: Images, boxes: list[Array]
) -> list[list[Face]]:
    owners, lenses = _owners(boxes), [Lens.of(camera, image) for image in images]
    faces = networks.reader.read_boxes(
        [images[owner] for owner in owners],
        np.concatenate(boxes).tolist(),
        [lenses[owner] for owner in owners],
    )
    return per_image(faces, owners, len(images))


def _owners(boxes: list[Array]) -> Array:
    return np.repeat(np.arange(len(boxes)), [len(own) for own in boxes])
