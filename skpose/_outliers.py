"""Keep hot pixels, saturated lamps and empty borders from flattening a picture.

With more than 8 bits, such values can lie so far from the rest that standardising or
rescaling would leave the face no contrast.
"""

import numpy as np

from skpose._typing import Array, Images

# A value is an outlier this many spans of the ordinary values away from them.
_REACH = 2
# Apart from the lowest and the highest value, at most this share on each side.
_SHARE = 0.001
_SAMPLES_PER_SIDE = 16
_MIN_VALUES = 64


def without_outliers(images: Images) -> Images:
    """Return the images with outliers moved to the ends of the ordinary values."""
    if not isinstance(images, list) and images.dtype.itemsize == 1:
        return images
    originals = list(images)
    cleaned = [_clip(image) for image in originals]
    if all(new is old for new, old in zip(cleaned, originals, strict=True)):
        return images
    return cleaned if isinstance(images, list) else np.stack(cleaned)


def _clip(image: Array) -> Array:
    if image.dtype.itemsize == 1 or image.size < _MIN_VALUES:
        return image
    colours = image[..., :3] if image.ndim == 3 else image
    low, high = colours.min(), colours.max()
    rows, columns = (side // _SAMPLES_PER_SIDE + 1 for side in image.shape[:2])
    sample = np.sort(colours[::rows, ::columns], axis=None)
    sample = sample[sample.searchsorted(low, "right") : sample.searchsorted(high)]
    # A few values already show most pictures to be ordinary.
    if not len(sample) or _is_within_reach(low, high, sample[0], sample[-1]):
        return image
    values = colours[(colours > low) & (colours < high)].astype(np.float64)
    first, last = np.quantile(values, (_SHARE, 1 - _SHARE))
    if first == last or _is_within_reach(low, high, first, last):
        return image
    reach = _REACH * (last - first)
    ordinary = colours[(colours >= first - reach) & (colours <= last + reach)]
    return image.clip(ordinary.min(), ordinary.max())


def _is_within_reach(low: float, high: float, first: float, last: float) -> bool:
    reach = _REACH * (float(last) - float(first))
    return float(first) - reach <= low and high <= float(last) + reach
