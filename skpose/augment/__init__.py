"""Augmentation and crop refinement inside ``fit``, where they cannot leak."""

from skpose.augment._refiner import CropRefiner
from skpose.augment._regressor import AugmentedRegressor

__all__ = ["AugmentedRegressor", "CropRefiner"]
