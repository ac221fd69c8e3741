"""Public data sets, your own image files, and rendered heads."""

from skpose.datasets._aflw2000 import load_aflw2000
from skpose.datasets._facepix import load_facepix
from skpose.datasets._feret import load_feret
from skpose.datasets._files import load_images
from skpose.datasets._pointing04 import fetch_pointing04
from skpose.datasets._rendered import make_heads

__all__ = [
    "fetch_pointing04",
    "load_aflw2000",
    "load_facepix",
    "load_feret",
    "load_images",
    "make_heads",
]
