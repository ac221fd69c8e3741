"""
All methods on unseen people
============================

Five methods estimate the yaw in whole frames. The trained ones learn from two thirds of
the people, and all are tested on the other third. A frame without an answer counts as 0
degrees, which the ellipsoid gives for most profiles.
"""

import matplotlib.pyplot as plt
import numpy as np

from skpose import (
    EllipsoidYawEstimator,
    HeadCropper,
    HeadPoseEstimator,
    make_contourlet_pipeline,
    make_lde_pipeline,
    make_pose_pipeline,
)
from skpose.datasets import fetch_pointing04, make_heads
from skpose.metrics import mean_angle_error
from skpose.plot import plot_error_by_angle

try:
    data, source = (
        fetch_pointing04(download_if_missing=False, crop=False),
        "Pointing'04",
    )
except FileNotFoundError:
    data = make_heads(15, size=(120, 160), crop=False, color=True, random_state=0)
    source = "rendered heads (synthetic)"
kept = abs(data.angles[:, 1]) <= 30
frames, yaw, test = (
    data.images[kept],
    data.angles[kept, 0],
    data.subjects[kept] % 3 == 0,
)
# The cropper learns nothing, so its crops can be shared.
crops = HeadCropper(n_jobs=2).transform(frames)

methods = {
    "adaptive LDE, skpose's variant": (make_lde_pipeline(), crops),
    "contourlets, skpose's variant": (make_contourlet_pipeline(), crops),
    "ellipsoid variant, untrained": (EllipsoidYawEstimator(n_jobs=2), frames),
    "shipped networks, untrained": (HeadPoseEstimator(n_jobs=2), frames),
    "pose pipeline": (make_pose_pipeline(locate=True, n_jobs=2), frames),
}
_, ax = plt.subplots(figsize=(8, 5), layout="constrained")
for name, (model, X) in methods.items():
    angles = model.fit(X[~test], yaw[~test]).predict(X[test])
    predicted = np.nan_to_num(angles.reshape(len(angles), -1)[:, 0])
    error = mean_angle_error(yaw[test], predicted)
    plot_error_by_angle(yaw[test], predicted, label=f"{name} ({error:.1f}°)", ax=ax)
ax.set_title(f"Unseen people, pitch within 30°, {source}")
plt.show()
