"""
The ellipsoid paper's detections and errors by yaw
==================================================

A frontal face detector fires less often the further a head is turned. The method uses
this, and is limited by it.
"""

from pathlib import Path

import cv2
import matplotlib.pyplot as plt
import numpy as np

from skpose import papers
from skpose.datasets import fetch_pointing04, make_heads

yaws = np.arange(-90, 91, 15)
try:
    data = fetch_pointing04(download_if_missing=False, crop=False)
    source, kept = "Pointing'04", (data.angles[:, 1] == 0) & (data.series == 1)
except FileNotFoundError:
    poses = [(yaw, 0) for yaw in yaws]
    data = make_heads(15, poses=poses, crop=False, color=True, random_state=0)
    source, kept = "rendered heads (synthetic)", slice(None)
X, truth = data.images[kept], data.angles[kept, 0]

# %%
# The paper's Figure 1: the cascade's raw detections in the photos as they are, at all
# scales from a quarter of their height. No ellipsoid is involved yet.
model = papers.ellipsoid_estimator(n_jobs=2)
cascade = cv2.CascadeClassifier(str(Path(cv2.data.haarcascades, model.cascade)))
smallest = (X.shape[1] // 4,) * 2
counts = np.array(
    [len(cascade.detectMultiScale(image, 1.1, 0, minSize=smallest)) for image in X]
)
_, ax = plt.subplots(layout="constrained")
ax.bar(yaws, [counts[truth == yaw].mean() for yaw in yaws], width=12)
ax.set(xlabel="true yaw (degrees)", ylabel="detections per photo", xticks=yaws)
ax.set_title(f"A frontal detector on turned heads, {source}")

# %%
# Its Figure 7: the estimates for each true yaw, and their errors. To save time, this
# takes five people and steps of 4 degrees, which the paper finds nearly as good as 1.
near = (abs(truth) <= 45) & (data.subjects[kept] % 3 == 0)
model.set_params(step=4)
estimates, yaws = model.predict(X[near]), yaws[abs(yaws) <= 45]
groups = [estimates[(truth[near] == yaw) & np.isfinite(estimates)] for yaw in yaws]
figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
left.boxplot(groups, positions=yaws, widths=8, manage_ticks=False)
left.axline((0, 0), slope=1, color="grey", linestyle=":")
left.set(xlabel="true yaw (degrees)", ylabel="estimated yaw (degrees)", xticks=yaws)
errors = [abs(group - yaw).mean() for group, yaw in zip(groups, yaws, strict=True)]
right.bar(yaws, errors, width=12)
right.set(xlabel="true yaw (degrees)", ylabel="mean error (degrees)", xticks=yaws)
figure.suptitle(f"{np.isfinite(estimates).mean():.0%} answered, {source}")
plt.show()
