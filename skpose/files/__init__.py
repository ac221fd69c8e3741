"""Poses from photos, folders and videos on disk: all that the command does."""

from skpose.files._columns import to_columns
from skpose.files._predict import predict_files
from skpose.files._table import save_poses

__all__ = ["predict_files", "save_poses", "to_columns"]
