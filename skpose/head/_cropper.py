"""Whole frames in, head crops out."""

import os
from collections.abc import Sequence
from functools import partial
from numbers import Real
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Bunch, Tags
from sklearn.utils.validation import check_is_fitted

from skpose._intake import check_size, is_rows
from skpose._pixels import crop_box
from skpose._sklearn import Interval, StrOptions, check_feature_names_in, fit_context
from skpose._typing import Array, Images, Size
from skpose.head._base import HeadSearch
from skpose.head._boxes import fit_boxes
from skpose.head._cascades import FRONTAL
from skpose.head._frame import Frame, rotation
from skpose.head._grabcut import segment_around, segment_central
from skpose.head._outline import find_outline
from skpose.head._placement import place_head

# A head's box, and how far its centre lies below that of the skull, in skull radii.
_HEAD_SIDES = np.array([2.0, 2.7])
_HEAD_DROP = 0.35
# The skull's radius, and its centre's height above the face's, in sides of the face.
_SKULL_RADIUS = 0.56
_SKULL_RISE = 0.2
# A face smaller than this cannot overrule an outline, so it is not looked for.
_MIN_RIVAL_SIZE = 0.16


class HeadCropper(HeadSearch):
    """Find the largest head in each frame and crop it.

    Against a plain backdrop a head is found in any pose, by its outline. Elsewhere
    frontal and profile cascades find it. A frame without a head gives its central
    part, and :meth:`find_heads` tells which those are. See :ref:`ellipsoid`.

    Parameters
    ----------
    size : (height, width), default=(128, 128)
        Size of the crops.
    scale : float, default=1.4
        Side of a square crop, in multiples of the height of the head.
    locate : {"auto", "grabcut"}, default="auto"
        "grabcut" is the ellipsoid paper's method, for heads near the middle: GrabCut
        from the central rectangle, again from a box round the skin, and the convex
        hull.
    min_size : float, default=0.08
        Smallest face to look for, as a share of the shorter side of the frame. Each
        halving makes a frame without a face about three times slower.
    max_roll : float, default=30
        Largest roll to look for, in degrees.
    cascade : str or path, default="haarcascade_frontalface_alt.xml"
        A frontal face cascade: one that ships with OpenCV, or a file.
    grabcut_size : int or None, default=48
        Shorter side of the image that GrabCut sees. None keeps the full size.
    image_shape : tuple of int, default=None
        Shape of one image, needed only when ``X`` holds flattened rows.
    n_jobs : int, default=None
        Number of joblib workers. None means 1, outside a joblib context.
    verbose : int, default=0
        Show a progress bar if positive.

    Attributes
    ----------
    cascade_ : str
        The cascade's name, or its absolute path.

    See Also
    --------
    crop_boxes : Crop boxes that you already have.

    Examples
    --------
    >>> from skpose import HeadCropper
    >>> from skpose.datasets import make_heads
    >>> frames = make_heads(3, poses=1, crop=False, color=True, random_state=0).images
    >>> cropper = HeadCropper(size=(64, 64)).fit(frames)
    >>> cropper.transform(frames).shape
    (3, 64, 64, 3)
    >>> cropper.find_heads(frames).found
    array([ True,  True,  True])
    """

    _parameter_constraints = {
        **HeadSearch._parameter_constraints,
        "size": ["array-like"],
        "scale": [Interval(Real, 0, None, closed="neither")],
        "locate": [StrOptions({"auto", "grabcut"})],
    }

    def __init__(
        self,
        *,
        size: Size = (128, 128),
        scale: float = 1.4,
        locate: str = "auto",
        min_size: float = 0.08,
        max_roll: float = 30,
        cascade: str | os.PathLike[str] = FRONTAL,
        grabcut_size: int | None = 48,
        image_shape: Sequence[int] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.size = size
        self.scale = scale
        self.locate = locate
        self.min_size = min_size
        self.max_roll = max_roll
        self.cascade = cascade
        self.grabcut_size = grabcut_size
        self.image_shape = image_shape
        self.n_jobs = n_jobs
        self.verbose = verbose

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Check the images, the parameters and the cascade.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted cropper.
        """
        self._crop_shape = (*check_size(self.size), *self._fit(X)[0].shape[2:])
        return self

    def transform(self, X: Any) -> Images:
        """Crop the head out of each frame.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.

        Returns
        -------
        crops : ndarray or list
            A stack, a list or rows, as ``X`` was, with its dtype and channels.
        """
        crops = self._search(self._crop, X)
        return crops.reshape(len(crops), -1) if is_rows(X) else crops

    def find_heads(self, X: Any, *, masks: bool = False) -> Bunch:
        """Tell where the heads are.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.
        masks : bool, default=False
            Also segment each head with GrabCut, which takes a few milliseconds.

        Returns
        -------
        heads : :class:`~sklearn.utils.Bunch`
            ``found``, of shape (n,). ``boxes``, of shape (n, 4): each head, hair
            included, as ``(x, y, width, height)``, or the central crop if none was
            found. If asked for, ``masks``: a list with each head's convex hull as a
            boolean image of its frame's size.
        """
        heads = self._search(partial(self._find_all, masks=masks), X)
        boxes, found, head_masks = zip(*heads, strict=True)
        result = Bunch(boxes=np.array(boxes), found=np.array(found))
        if masks:
            result.masks = list(head_masks)
        return result

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Name the pixels of a flattened crop.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Only checked against the names seen in ``fit``.

        Returns
        -------
        names : ndarray of str objects
            One name per column of the output for rows.
        """
        check_is_fitted(self, "cascade_")
        check_feature_names_in(self, input_features, generate_names=False)
        pattern = "head_r{}_c{}" + "_channel{}" * (len(self._crop_shape) == 3)
        return np.array(
            [pattern.format(*i) for i in np.ndindex(self._crop_shape)], object
        )

    def _crop(self, images: Images) -> Images:
        size = self._crop_shape[0], self._crop_shape[1]
        crops = [
            crop_box(image, fit_boxes(box, size, self.scale), size)
            for image, (box, _, _) in zip(images, self._find_all(images), strict=True)
        ]
        return crops if isinstance(images, list) else np.stack(crops)

    def _find_all(self, images: Images, masks: bool = False) -> list[Any]:
        return [self._find(Frame(image), masks) for image in images]

    def _find(self, frame: Frame, with_mask: bool) -> tuple[Array, bool, Array | None]:
        hull = box = None
        if self.locate == "grabcut":
            if (hull := segment_central(frame, self.grabcut_size)) is not None:
                box = np.r_[hull.min(axis=0), np.ptp(hull, axis=0) + 1]
        elif skull := self._find_skull(frame):
            center, radius = skull[0] + (0, _HEAD_DROP * skull[1]), skull[1]
            box = np.r_[center - radius * _HEAD_SIDES / 2, radius * _HEAD_SIDES]
            if with_mask:
                side = self.grabcut_size or max(round(1.5 * box[3]), 16)
                hull = segment_around(frame, center, box[3], side)
        mask = _fill(hull, frame.size) if with_mask else None
        if box is None:
            sides = np.array(self._crop_shape[1::-1], float)
            sides *= min(frame.size[::-1] / sides) / self.scale
            return np.r_[frame.center - sides / 2, sides], False, mask
        return box, True, mask

    def _find_skull(self, frame: Frame) -> tuple[Array, float] | None:
        """Return the centre and radius of the circle that fits the top of the head."""
        outline = find_outline(frame)
        face = None
        if not (outline and outline.sure):
            face = self._find_face(frame, None, _MIN_RIVAL_SIZE if outline else 0)
        if outline and not (face and face.sure and not face.belongs_to(outline)):
            return outline.center, outline.radius
        if face is None:
            return None
        head, _ = place_head(frame, face, None)
        rise = rotation(face.roll) @ (0, _SKULL_RISE * face.side)
        return head.center - rise, _SKULL_RADIUS * face.side

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _fill(hull: Array | None, size: Size) -> Array:
    mask = np.zeros(size, np.uint8)
    if hull is not None:
        cv2.fillConvexPoly(mask, np.rint(hull).astype(np.int32), 1)
    return mask.view(bool)
