"""The methods written plainly, as the papers state them, for tests and benchmarks."""

import math

import cv2
import numpy as np
from scipy.linalg import eigh
from scipy.ndimage import binary_opening


def squared_distances(X):
    norms = (X**2).sum(axis=1)
    return np.maximum(norms[:, None] + norms - 2 * X @ X.T, 0)


def laplacian_scatter(X, W):
    return X.T @ (np.diag(W.sum(axis=1)) - W) @ X


def adaptive_lde_graphs(X, y, similarity="heat", heat_width=1):
    """Equations 1 to 3, and the weights W_b and W_w."""
    X = X - X.mean(axis=0)
    if similarity == "heat":
        distances = squared_distances(X)
        sim = np.exp(-distances / (heat_width * distances.mean()))
    else:
        units = X / np.linalg.norm(X, axis=1, keepdims=True)
        sim = (1 + units @ units.T) / 2
    neighbor = sim > sim.mean(axis=1, keepdims=True)
    neighbor = neighbor | neighbor.T
    same = y[:, None] == y
    W_w = np.where(neighbor & same, sim, 0.0)
    W_b = np.where(neighbor & ~same, 1.0, 0.0)
    return W_b, W_w


def adaptive_lde_scatters(X, y, similarity="heat", heat_width=1):
    """Equations 4 to 11."""
    graphs = adaptive_lde_graphs(X, y, similarity, heat_width)
    return tuple(laplacian_scatter(X - X.mean(axis=0), W) for W in graphs)


def solve(between, within):
    """Equation 13: eigenvalues and components, largest first."""
    values, vectors = eigh(between, within)
    return values[::-1], vectors[:, ::-1].T


def nearest_mask(distances, candidates, k):
    """Mark each row's k nearest candidates, never the sample itself."""
    masked = np.where(
        candidates & ~np.eye(len(distances), dtype=bool), distances, np.inf
    )
    mask = np.zeros(masked.shape, bool)
    np.put_along_axis(mask, masked.argsort(axis=1)[:, :k], True, axis=1)
    return mask & np.isfinite(masked)


def lde_scatters(X, y, k1, k2, heat_width=1):
    X = X - X.mean(axis=0)
    distances = squared_distances(X)
    heat = np.exp(-distances / (heat_width * distances.mean()))
    same = y[:, None] == y
    masks = nearest_mask(distances, ~same, k2), nearest_mask(distances, same, k1)
    return [laplacian_scatter(X, heat * (mask | mask.T)) for mask in masks]


def detections(views, cascade, min_neighbors, **sizes):
    """Section 3.3: the number of faces in each view, searched by itself."""
    return np.array(
        [len(cascade.detectMultiScale(v, 1.1, min_neighbors, **sizes)) for v in views]
    )


def ellipsoid_yaw(frame, cascade):
    """The ellipsoid paper's procedure at full size: HYE2 over 181 views."""
    height, width = frame.shape[:2]
    labels = np.zeros((height, width), np.uint8)
    rectangle = (width // 4, height // 4, width // 2, height // 2)
    cv2.setRNGSeed(0)
    cv2.grabCut(frame, labels, rectangle, None, None, 5, cv2.GC_INIT_WITH_RECT)
    left, top, box_width, box_height = cv2.boundingRect(labels & 1)
    if not box_width:
        left, top, box_width, box_height = rectangle
    head = frame[top : top + box_height, left : left + box_width]
    texture = cv2.resize(head.mean(axis=2).astype(np.uint8), (160, 240))
    y, x = np.mgrid[-119.5:120, -79.5:80].astype(np.float32)
    z = np.sqrt(np.maximum(80**2 - x**2 - (y / 1.5) ** 2, 0))
    angles, detected = np.arange(-90, 91), []
    for yaw in np.radians(angles).tolist():
        columns = x * math.cos(yaw) - z * math.sin(yaw) + 79.5
        view = cv2.remap(texture, columns, y + 119.5, cv2.INTER_LINEAR)
        view[(z == 0) | (x * math.sin(yaw) + z * math.cos(yaw) <= 0)] = 0
        detected.append(len(cascade.detectMultiScale(view, 1.1, 1)) > 0)
    detected = binary_opening(detected, np.ones(3))
    return angles[detected].mean() if detected.any() else np.nan
