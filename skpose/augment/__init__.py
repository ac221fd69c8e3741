"""Augmentation and crop refinement inside ``fit``, where they cannot leak."""

from skpose.augment._augmented import AugmentedRegressor
from skpose.augment._refiner import CropRefiner

__all__ = ["AugmentedRegressor", "CropRefiner"]
