"""Accuracy and speed measurements. Run them from the checkout with ``python -m``."""
