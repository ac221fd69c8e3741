"""Make the two networks that skpose ships. See doc/training.rst."""
