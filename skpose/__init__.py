"""Head pose estimation with scikit-learn estimators."""

__version__ = "0.1.0"
