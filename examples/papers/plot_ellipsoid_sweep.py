"""
The ellipsoid paper's sweep
===========================

The head is turned on an ellipsoid, and a frontal face detector counts what it sees.
"""

import matplotlib.pyplot as plt
import numpy as np

from skpose import papers
from skpose.datasets import fetch_pointing04, make_heads
from skpose.plot import plot_ellipsoid_sweep, plot_poses

try:
    data, source = (
        fetch_pointing04(download_if_missing=False, crop=False),
        "Pointing'04",
    )
except FileNotFoundError:
    poses = [(yaw, 0) for yaw in range(-45, 46, 15)]
    data = make_heads(15, poses=poses, crop=False, color=True, random_state=0)
    source = "rendered heads (synthetic)"
kept = (data.angles[:, 1] == 0) & (abs(data.angles[:, 0]) <= 45)
kept &= data.subjects == data.subjects[-1]
X, truth = data.images[kept], data.angles[kept, 0]

# The paper finds steps of 4 degrees nearly as good as steps of 1.
model = papers.ellipsoid_estimator(n_jobs=2).set_params(step=4)
artists = plot_ellipsoid_sweep(model, X[1])
artists.ax.set_title(f"A head at {truth[1]:.0f}°, {source}")

# %%
# Detections for one person, as in the paper's Figure 4. They follow the true yaw.
sweep, order = model.sweep(X), np.argsort(truth)
_, ax = plt.subplots(layout="constrained")
ax.pcolormesh(sweep.view_angles, range(len(X)), sweep.detections[order], cmap="Blues")
ax.plot(truth[order], range(len(X)), color="tab:red", label="true yaw")
ax.set(xlabel="turn undone (degrees)", ylabel="image", title=f"Detections, {source}")
ax.legend()

# %%
shown = slice(0, None, len(X) // 8 + 1)
plot_poses(X[shown], sweep.yaw[shown]).ax.set_title(f"Estimated yaw, {source}")
plt.show()
