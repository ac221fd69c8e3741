"""Image intake: turn any accepted ``X`` into valid images, and map work over them.

Every estimator whose ``X`` holds images derives from ``ImageEstimator``.
"""

from skpose._intake._boxes import (
    are_in_frames,
    box_entries,
    check_boxes_per_image,
    is_no_box,
)
from skpose._intake._chunks import map_chunks, map_images
from skpose._intake._estimator import ImageEstimator, tables_only_for_rows
from skpose._intake._images import (
    FILE_CONTENT_FIX,
    as_batch,
    check_images,
    check_size,
    is_blank,
    is_rows,
)
from skpose._intake._outliers import clip_crops, clip_frames, trimmed_range
from skpose._intake._stateless import StatelessStep

__all__ = [
    "FILE_CONTENT_FIX",
    "ImageEstimator",
    "StatelessStep",
    "are_in_frames",
    "as_batch",
    "box_entries",
    "check_boxes_per_image",
    "check_images",
    "check_size",
    "clip_crops",
    "clip_frames",
    "is_blank",
    "is_no_box",
    "is_rows",
    "map_chunks",
    "map_images",
    "tables_only_for_rows",
    "trimmed_range",
]
