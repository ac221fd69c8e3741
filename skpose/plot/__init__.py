"""Pictures of predictions and of the methods' insides.

Each ``plot_`` function needs the extra ``plot``. It draws into ``ax``, or into a new
figure, and returns a :class:`~sklearn.utils.Bunch` of its artists, with ``ax`` and
``figure``.
"""

from skpose.plot._methods import (
    plot_contourlet_bands,
    plot_ellipsoid_sweep,
    plot_embedding,
    plot_neighborhood_scores,
)
from skpose.plot._overlay import draw_poses
from skpose.plot._predictions import (
    plot_error_by_angle,
    plot_poses,
    plot_worst_predictions,
)
from skpose.plot._series import plot_angles

__all__ = [
    "draw_poses",
    "plot_angles",
    "plot_contourlet_bands",
    "plot_ellipsoid_sweep",
    "plot_embedding",
    "plot_error_by_angle",
    "plot_neighborhood_scores",
    "plot_poses",
    "plot_worst_predictions",
]
