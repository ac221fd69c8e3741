"""Public data sets, your own image files, and rendered heads."""

from skpose.datasets._files import load_images
from skpose.datasets._pointing04 import fetch_pointing04
from skpose.datasets._rendered import make_heads

__all__ = ["fetch_pointing04", "load_images", "make_heads"]
