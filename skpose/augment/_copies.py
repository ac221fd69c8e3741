"""Labelled copies of images: shifted, scaled, turned and mirrored."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from skpose._utils._typing import Array, Images
from skpose.augment._moves import move, random_changes
from skpose.augment._relabel import roll_labels


def with_copies(
    images: Images,
    labels: Array,
    columns: Sequence[str],
    n_copies: int,
    *,
    shift: float,
    scale: float,
    roll: float,
    mirror: tuple[Array, Array] | None,
    rng: np.random.RandomState,
    map_images: Callable[..., Any],
) -> tuple[Images, Array, Array]:
    """Append ``n_copies`` in all to the images and labels. Give each row's original."""
    n_images = len(images)
    sources = np.resize(rng.permutation(n_images), n_copies)
    copied, flips = labels[sources].reshape(n_copies, -1), np.ones(n_copies, int)
    if mirror:
        # The first copy of each image is mirrored, the second is not, and so on.
        flips[mirrored := np.arange(n_copies) // n_images % 2 == 0] = -1
        signs, offsets = mirror
        copied[mirrored] = signs * copied[mirrored] + offsets
    windows = random_changes(n_copies, shift, scale, rng)
    rolls = rng.uniform(-roll, roll, n_copies)
    if roll:
        copied = roll_labels(copied, columns, rolls)
    originals = [images[i][:, ::flip] for i, flip in zip(sources, flips, strict=True)]
    copies = map_images(_move_all, originals, windows, rolls)
    is_list = isinstance(images, list)
    return (
        images + copies if is_list else np.concatenate([images, copies]),
        np.concatenate([labels, copied.reshape(-1, *labels.shape[1:])]),
        np.r_[:n_images, sources],
    )


def _move_all(images: Images, windows: Array, rolls: Array) -> list[Array]:
    return list(map(move, images, windows, rolls, strict=True))
