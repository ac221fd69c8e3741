"""The public images, and the split that each belongs to."""

import hashlib
from pathlib import Path

import cv2
import numpy as np

from skpose._utils._typing import Array
from skpose._windows._pixels import resize

_LONGEST_SIDE = 1024


def read_bgr(path: Path) -> Array:
    """Read an image at the size to which its labels refer."""
    image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    zoom = min(_LONGEST_SIDE / max(image.shape), 1)
    return resize(image, (round(zoom * image.shape[0]), round(zoom * image.shape[1])))


def list_images(data: Path) -> dict[str, str]:
    """Map each distinct image to its split. Of two equal files, training keeps one."""
    splits = {
        path: split
        for folder, split in [
            ("fairface/train", "train"),
            ("fairface540", "train"),
            ("fairface/val", "val"),
            ("more_scenes", "train"),
        ]
        for path in sorted((data / folder).glob("*.jpg"))
    }
    # Open Images names are random hexadecimal numbers: the last digit is a fair die.
    for path in sorted((data / "scenes").rglob("*.jpg")):
        digit = int(path.stem[-1], 16)
        splits[path] = "train" if digit < 12 else "val" if digit < 14 else "test"
    distinct: dict[bytes, Path] = {}
    for path in splits:
        distinct.setdefault(hashlib.sha256(path.read_bytes()).digest(), path)
    return {p.relative_to(data).as_posix(): splits[p] for p in distinct.values()}
