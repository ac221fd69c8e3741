"""Read videos, and follow each face through them."""

from skpose.video._frames import read_frames
from skpose.video._tracker import PoseTracker

__all__ = ["PoseTracker", "read_frames"]
