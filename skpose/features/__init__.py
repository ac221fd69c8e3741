"""Steps that turn images into rows of features."""

from skpose.features._base import ImageFeatures
from skpose.features._contourlet import ContourletFeatures
from skpose.features._gradient import GradientFeatures
from skpose.features._hog import HOGFeatures
from skpose.features._network import NetworkFeatures
from skpose.features._pixel import LoGFeatures, PixelFeatures
from skpose.features._wavelet import WaveletFeatures

__all__ = [
    "ContourletFeatures",
    "GradientFeatures",
    "HOGFeatures",
    "ImageFeatures",
    "LoGFeatures",
    "NetworkFeatures",
    "PixelFeatures",
    "WaveletFeatures",
]
