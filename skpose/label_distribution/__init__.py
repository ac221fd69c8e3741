"""Kernel ridge on soft labels. It works on any features and knows nothing of images."""

from skpose.label_distribution._classifier import LabelDistributionClassifier
from skpose.label_distribution._regressor import LabelDistributionRegressor

__all__ = ["LabelDistributionClassifier", "LabelDistributionRegressor"]
