"""
The LDE paper's tables and dimension curve
==========================================

Five embeddings of raw and LoG images, each followed by a nearest neighbour (Tables 4
and 5, Figure 3). Ten people train and five test. As in the paper, the table shows for
each angle the dimension that is best on the test set, which flatters every method.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.decomposition import PCA

from skpose import ANMM, LDE, LPP, AdaptiveLDE, papers
from skpose.datasets import fetch_pointing04, make_heads
from skpose.metrics import exact_rate, mean_angle_error
from skpose.plot import plot_embedding

try:
    data, source = fetch_pointing04(download_if_missing=False), "Pointing'04"
except FileNotFoundError:
    data, source = make_heads(15, random_state=0), "rendered heads (synthetic)"
test = data.subjects % 3 == 0
X, y, X_test, y_test = (
    data.images[~test],
    data.angles[~test],
    data.images[test],
    data.angles[test],
)
dimensions = np.array([5, 10, 20, 30, 50, 70, 90])
exact = {"regularization": 0}  # the paper adds no ridge
methods = [PCA(), LPP(**exact), ANMM(), LDE(**exact), AdaptiveLDE(**exact)]

figure, axes = plt.subplots(2, 2, figsize=(9, 7), sharey=True, layout="constrained")
print(f"{source}; yaw, pitch")
for row, kind in zip(axes, ["raw", "log"], strict=True):
    # All methods share the paper's first two steps, its features and its PCA.
    front = papers.lde_pipeline(features=kind)[:2]
    reduced, reduced_test = front.fit_transform(X), front.transform(X_test)
    for method in methods:
        embed, nearest = papers.lde_pipeline(embed=method)[2:]
        known, unknown = embed.fit_transform(reduced, y), embed.transform(reduced_test)
        # Components are ordered, so one fit serves every dimension.
        predictions = [
            nearest.fit(known[:, :n], y).predict(unknown[:, :n]) for n in dimensions
        ]
        rates = 100 * np.array([exact_rate(y_test, p) for p in predictions])
        best = rates.argmax(axis=0)
        errors = np.array([mean_angle_error(y_test, p) for p in predictions])
        name = type(method).__name__
        print(
            f"{kind:4}{name:12} dimension {dimensions[best]} exact "
            f"{rates.max(axis=0).round(1)} % error {errors[best, [0, 1]].round(1)}"
        )
        for ax, rate, angle in zip(row, rates.T, ["yaw", "pitch"], strict=True):
            ax.plot(dimensions, rate, "o-", label=name)
            ax.set(title=f"{kind}, {angle}", xlabel="dimension", ylabel="exact (%)")
axes[0, 0].legend()
figure.suptitle(f"Unseen people, {source}")

# %%
# The first two components of the last embedding already lay out the poses.
figure, axes = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
for ax, angle, name in zip(axes, y_test.T, ["yaw", "pitch"], strict=True):
    plot_embedding(unknown, angle, name=name, ax=ax)
figure.suptitle(f"Adaptive LDE of unseen people, {source}")
plt.show()
