"""Keep hot pixels, lamps and empty borders from flattening a picture.

With more than 8 bits, such values can lie so far from the rest that standardising or
rescaling would leave the face no contrast. In a whole frame, a small patch of far-off
values may be a warm head, so there only specks and flat borders are clipped.
"""

import cv2
import numpy as np

from skpose._utils._typing import Array, Images

# A value is an outlier this many spans of the ordinary values away from them.
_OUTLIER_SPANS = 3
# On each side, up to this share of the values may be outliers, besides a border.
_SHARE = 0.02
# A border's values differ by less than this share of their distance from the median.
_FLAT = 0.01
_MIN_VALUES = 64


def clip_crops(images: Images) -> Images:
    """Return crops with all outliers moved to the ends of the ordinary values."""
    return _clip_all(images, keep_patches=False)


def clip_frames(images: Images) -> Images:
    """Return whole frames with only their specks and flat borders clipped."""
    return _clip_all(images, keep_patches=True)


def _clip_all(images: Images, keep_patches: bool) -> Images:
    if not isinstance(images, list) and images.dtype.itemsize == 1:
        return images
    originals = list(images)
    clipped = [_clip(image, keep_patches) for image in originals]
    if all(new is old for new, old in zip(clipped, originals, strict=True)):
        return images
    return clipped if isinstance(images, list) else np.stack(clipped)


def _clip(image: Array, keep_patches: bool) -> Array:
    if image.dtype.itemsize == 1 or image.size < _MIN_VALUES:
        return image
    colors = image[..., :3] if image.ndim == 3 else image
    low, high = float(colors.min()), float(colors.max())
    # A coarse grid clears nearly every image, and only the others need a fine one.
    if _is_plainly_ordinary(_sorted_sample(colors, 16), low, high):
        return image
    values = _sorted_sample(colors, 100)
    floor, ceiling = _inside_borders(values)
    first, last = trimmed_range(values[(values > floor) & (values < ceiling)])
    tolerance = _OUTLIER_SPANS * (last - first)
    if not tolerance or (first - tolerance <= low and high <= last + tolerance):
        return image
    wide = image.astype(np.float64)
    is_far = (wide < first - tolerance) | (wide > last + tolerance)
    ordinary = image[~is_far]
    if keep_patches:
        square = np.ones((3, 3), np.uint8)
        patches = cv2.morphologyEx(
            is_far.astype(np.uint8, order="C"), cv2.MORPH_OPEN, square
        )
        # Only a border that is itself far off counts as one.
        is_border = (wide <= floor) & (floor < first - tolerance)
        is_border |= (wide >= ceiling) & (ceiling > last + tolerance)
        is_far &= (patches.reshape(image.shape) == 0) | is_border
    return np.where(is_far, image.clip(ordinary.min(), ordinary.max()), image)


def _sorted_sample(image: Array, per_side: int) -> Array:
    rows, columns = (side // per_side + 1 for side in image.shape[:2])
    return np.sort(image[::rows, ::columns].astype(np.float64), axis=None)


def _is_plainly_ordinary(values: Array, low: float, high: float) -> bool:
    """Tell from a few values that no border or outlier stretches the range."""
    margin = _FLAT * (high - low)
    start, stop = values.searchsorted((low + margin, high - margin))
    first, last = trimmed_range(values[start:stop])
    is_spread = bool(stop - start > len(values) / 4)
    return is_spread and high - low <= _OUTLIER_SPANS * (last - first)


def trimmed_range(values: Array, share: float = _SHARE) -> tuple[float, float]:
    """Return the ends of sorted values, without this share on either side."""
    cut = int(share * len(values))
    return (values[cut], values[-1 - cut]) if len(values) else (0.0, 0.0)


def _inside_borders(values: Array) -> tuple[float, float]:
    """Return limits that leave out a flat group of values at either end."""
    middle, cut = values[len(values) // 2], int(_SHARE * len(values))
    limits = []
    for ordered, beyond_all in ((values, -np.inf), (values[::-1], np.inf)):
        tolerance = _FLAT * (middle - ordered[cut])
        # In a border, the values at 0.5 % and at 2 % from the end are nearly the same.
        is_flat = abs(ordered[cut] - ordered[cut // 4]) < abs(tolerance)
        limits.append(ordered[cut] + tolerance if is_flat else beyond_all)
    return limits[0], limits[1]
