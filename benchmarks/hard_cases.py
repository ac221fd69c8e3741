"""Pointing'04 heads made harder: moved, scaled, rolled, relit and pasted on clutter."""

import cv2
import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_sample_images

SIDE = 360


def cut_out(frame: NDArray, face: NDArray) -> NDArray:
    """Return the person's opacity, from GrabCut seeded by the annotated face."""
    small = cv2.resize(frame, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    x, y = (face[:2] + face[2:] / 2) / 2
    side = face[2:].max() / 2
    rows, columns = np.indices(small.shape[:2])
    radius = np.hypot(columns - x, (rows - y) / 1.25) / side
    below = (rows > y + 0.8 * side) & (abs(columns - x) < 1.6 * side)
    labels = np.where(radius < 1.35, cv2.GC_PR_BGD, cv2.GC_BGD).astype(np.uint8)
    labels[(radius < 0.62) | below] = cv2.GC_PR_FGD
    labels[radius < 0.28] = cv2.GC_FGD
    cv2.setRNGSeed(0)
    cv2.grabCut(small, labels, None, None, None, 3, cv2.GC_INIT_WITH_MASK)
    person = np.zeros_like(labels)
    outlines, _ = cv2.findContours(labels & 1, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    cv2.fillPoly(person, [max(outlines, key=cv2.contourArea)], 1)
    opacity = cv2.resize(person.astype(np.float32), frame.shape[1::-1])
    return cv2.erode(opacity, np.ones((3, 3)))[..., None]


def clutter(photos: list[NDArray], rng: np.random.Generator) -> NDArray:
    """Return a piece of a photograph with random shapes over it."""
    photo = photos[rng.integers(len(photos))]
    side = rng.integers(120, 400)
    top, left = (rng.integers(length - side) for length in photo.shape[:2])
    scene = cv2.resize(photo[top : top + side, left : left + side], (SIDE, SIDE))
    for _ in range(rng.integers(12)):
        corners = rng.integers(SIDE, size=2) + rng.integers(-90, 90, (4, 2))
        color = rng.uniform(20, 230) * rng.uniform(0.7, 1.1, 3)
        cv2.fillPoly(scene, [corners.astype(np.int32)], color.tolist())
    return cv2.GaussianBlur(scene, (0, 0), rng.uniform(0.5, 3))


def make_hard_cases(
    frames: NDArray, faces: NDArray, seed: int = 0
) -> tuple[NDArray, NDArray]:
    """Return the composites, and the centre and height of each face in them."""
    rng = np.random.default_rng(seed)
    photos = load_sample_images().images
    images, places = [], []
    for frame, face in zip(frames, faces, strict=True):
        center, scale = face[:2] + face[2:] / 2, rng.uniform(0.5, 1.2)
        target = SIDE * rng.uniform(0.3, 0.7, 2)
        move = cv2.getRotationMatrix2D(center.tolist(), rng.uniform(-30, 30), scale)
        move[:, 2] += target - center
        offsets = (np.indices(frame.shape[:2]).T - center[::-1]).swapaxes(0, 1) / face[
            3
        ]
        light = np.exp(np.tanh(2 * offsets @ rng.normal(0, 0.6, 2)) / 2)[..., None]
        lit = (frame / 255) ** rng.uniform(0.7, 1.5) * light * rng.uniform(0.8, 1.1, 3)
        opacity = cut_out(frame, face)
        layer = cv2.warpAffine(
            np.dstack([255 * lit * opacity, opacity]), move, (SIDE, SIDE)
        )
        image = layer[..., :3] + (1 - layer[..., 3:]) * clutter(photos, rng)
        images.append(
            (image + rng.normal(0, 3, image.shape)).clip(0, 255).astype(np.uint8)
        )
        places.append([*target, scale * face[3]])
    return np.stack(images), np.array(places)
