"""Helpers that know nothing of head pose, and the saving of estimators."""
