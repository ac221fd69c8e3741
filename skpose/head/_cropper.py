"""Whole frames in, head crops out."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import Bunch, Tags

from skpose._ellipsoid import (
    Frame,
    hull_box,
    hull_mask,
    segment_around,
    segment_central,
)
from skpose._finding import (
    Face,
    FindsFaces,
    find_faces,
    framed_boxes,
    one_row_per_image,
)
from skpose._intake import StatelessStep, check_size, is_rows, tables_only_for_rows
from skpose._utils._sklearn import HasMethods, Interval, StrOptions
from skpose._utils._typing import Array, Images, Size
from skpose._windows import crop_each, fit_boxes

# Both are framings, as skpose._finding._framing defines them.
_FRAMINGS = {
    # The head lies behind its face. A robust linear fit to the outlines of the heads of
    # Pointing'04, hair included.
    "head": np.array(
        [
            [0, -0.107, 0.12, 0.42],
            [0.317, 0, 0, 0],
            [0, 0.467, 0, 0],
            [0, 0.17, 0.145, 0.145],
        ]
    ),
    # The eyes, nose and mouth lie in front of the middle of a turned face's box. The
    # amount was chosen on held-out people of Pointing'04.
    "face": -0.2 * np.array([[0, 0, 0, 0], [1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0]]),
}

# The (x, y) corners of each head's convex hull, or None where there is no head.
Hulls = list[Array | None]


@tables_only_for_rows
class HeadCropper(FindsFaces, StatelessStep):
    """Find the :ref:`main face <main-face>` in each frame, and crop its head.

    A frame without a face gives a blank crop, all zeros, and :meth:`find_heads` tells
    which those are. Nothing is learnt, so ``fit`` is optional. See
    :ref:`pose-pipeline`.

    Parameters
    ----------
    detector : object, default=None
        What finds the faces: any object with a ``detect`` like that of
        :class:`FaceDetector`. None is ``FaceDetector()``. Another detector's boxes are
        taken as they are, so it may find faces that skpose's networks cannot see.
    size : (height, width), default=(128, 128)
        Size of the crops.
    scale : float, default=1.4
        Side of a square crop, in multiples of the height of the head or face.
    around : {"head", "face"}, default="head"
        Centre the crop on the whole head, hair included, or on the eyes, nose and
        mouth. Poses are read better from the second.
    missing : {"blank", "center"}, default="blank"
        The crop for a frame without a face: zeros, or the middle of the frame.
    locate : {"auto", "grabcut"}, default="auto"
        "auto" uses the detector. "grabcut" is the ellipsoid paper's method, for heads
        near the middle: GrabCut from a box round the central skin, and the convex hull.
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
    crop_shape_ : tuple of int
        Shape of one crop of the first frame seen in ``fit``.

    See Also
    --------
    crop_boxes : Crop boxes that you already have.

    References
    ----------
    J. Mennesson, A. Dahmane, T. Danisman and I. M. Bilasco, "Head yaw estimation using
    frontal face detector", VISAPP 2016.

    C. Rother, V. Kolmogorov and A. Blake, "GrabCut: interactive foreground extraction
    using iterated graph cuts", ACM Transactions on Graphics 23(3), 2004.

    Examples
    --------
    >>> from skpose import HeadCropper
    >>> from skpose.datasets import make_heads
    >>> frames = make_heads(3, poses=1, crop=False, color=True, random_state=0).images
    >>> cropper = HeadCropper(size=(64, 64))
    >>> cropper.transform(frames).shape
    (3, 64, 64, 3)
    >>> cropper.find_heads([frames[0], 0 * frames[0]]).found
    array([ True, False])
    """

    _parameter_constraints = {
        **StatelessStep._parameter_constraints,
        "detector": [HasMethods("detect"), None],
        "size": ["array-like"],
        "scale": [Interval(Real, 0, None, closed="neither")],
        "around": [StrOptions(set(_FRAMINGS))],
        "missing": [StrOptions({"blank", "center"})],
        "locate": [StrOptions({"auto", "grabcut"})],
        "grabcut_size": [Interval(Integral, 16, None, closed="left"), None],
    }
    _takes_frames = True
    _fitted_attribute = "crop_shape_"

    def __init__(
        self,
        *,
        detector: Any = None,
        size: Size = (128, 128),
        scale: float = 1.4,
        around: str = "head",
        missing: str = "blank",
        locate: str = "auto",
        grabcut_size: int | None = 48,
        image_shape: Sequence[int] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.detector = detector
        self.size = size
        self.scale = scale
        self.around = around
        self.missing = missing
        self.locate = locate
        self.grabcut_size = grabcut_size
        self.image_shape = image_shape
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _set_up(self, images: Images) -> None:
        self._require_images(images)
        self._keep_networks()
        self.crop_shape_ = (*check_size(self.size), *images[0].shape[2:])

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
        cropper, images = self._copy_and_images(X)
        crops = cropper._crop_largest(images)[0]
        return np.reshape(crops, (len(crops), -1)) if is_rows(X) else crops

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
            ``found``, of shape (n,). ``boxes``, of shape (n, 4): each head or face, as
            ``around`` says, as ``(x, y, width, height)``; or the middle of the frame if
            none was found. If asked for, ``masks``: a list with each head's convex hull
            as a boolean image of its frame's size.
        """
        cropper, images = self._copy_and_images(X)
        boxes, _, hulls = cropper._find(images, with_hulls=masks)
        heads = Bunch(boxes=boxes, found=~np.isnan(boxes[:, 0]))
        if masks:
            heads.masks = list(map(hull_mask, hulls, images, strict=True))
        cropper._center_missing(boxes, images)
        return heads

    def _output_names(self) -> list[str]:
        pattern = "head_r{}_c{}" + "_channel{}" * (len(self.crop_shape_) == 3)
        return [pattern.format(*index) for index in np.ndindex(self.crop_shape_)]

    def _crop_largest(self, images: Images) -> tuple[Images, Array, list[Face]]:
        """Return the crops, which of them show something, and the faces found."""
        boxes, faces, _ = self._find(images)
        if self.missing == "center":
            self._center_missing(boxes, images)
        return (
            self._map_images(self._crop, images, boxes),
            ~np.isnan(boxes[:, 0]),
            faces,
        )

    def _regions(self, faces: Sequence[Face]) -> Array:
        """Return the box that would be cut out for each face."""
        boxes = framed_boxes(_FRAMINGS[self.around], faces)
        return fit_boxes(boxes, check_size(self.size), self.scale)

    def _find(
        self, images: Images, with_hulls: bool = False
    ) -> tuple[Array, list[Face], Hulls]:
        """Return each frame's box or NaN, the detector's faces, and any hulls."""
        if self.locate == "grabcut":
            hulls = self._map_images(self._central_hulls, images, max_chunk=8)
            return np.array([hull_box(hull) for hull in hulls]), [], hulls
        table, faces = find_faces(self._detector(), images, max_faces=1)

        def boxes_around(part: str) -> Array:
            boxes = framed_boxes(_FRAMINGS[part], faces)
            return one_row_per_image(boxes, table.image_index, len(images))

        hulls = []
        if with_hulls:
            hulls = self._map_images(self._hulls_in, images, boxes_around("head"))
        return boxes_around(self.around), faces, hulls

    def _center_missing(self, boxes: Array, images: Images) -> None:
        """Replace each NaN by the box whose crop just fills its frame."""
        for index in np.flatnonzero(np.isnan(boxes[:, 0])):
            frame, sides = np.array(images[index].shape[1::-1]), self.crop_shape_[1::-1]
            sides = np.multiply(sides, min(frame / sides) / self.scale)
            boxes[index] = np.r_[(frame - sides) / 2, sides]

    def _crop(self, images: Images, boxes: Array) -> Images:
        size = self.crop_shape_[0], self.crop_shape_[1]
        regions = fit_boxes(boxes, size, self.scale)
        return crop_each(images, regions, size, stack=not isinstance(images, list))

    def _central_hulls(self, images: Images) -> Hulls:
        return [segment_central(Frame(image), self.grabcut_size) for image in images]

    def _hulls_in(self, images: Images, boxes: Array) -> Hulls:
        size = self.grabcut_size
        return [
            None if np.isnan(box[0]) else segment_around(Frame(image), box, size)
            for image, box in zip(images, boxes, strict=True)
        ]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
