"""
Contourlet bands and the contourlet paper's pipeline
====================================================

Seven poses, with few images of each in training. Unlike in the paper, the test images
show other people.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.metrics import ConfusionMatrixDisplay

from skpose import make_contourlet_pipeline, papers
from skpose.contourlet import decompose
from skpose.datasets import fetch_pointing04, load_feret, make_heads
from skpose.plot import plot_contourlet_bands, plot_embedding

try:
    data = load_feret(poses=["pl", "hl", "ql", "fa", "qr", "hr", "pr"])
    source, kept = "FERET", np.full(len(data.images), True)
except FileNotFoundError:
    try:
        data, source = fetch_pointing04(download_if_missing=False), "Pointing'04"
    except FileNotFoundError:
        data = make_heads(15, size=(128, 128), random_state=0)
        source = "rendered heads (synthetic)"
    kept = (data.angles[:, 1] == 0) & (data.angles[:, 0] % 30 == 0)
X, yaw, train = data.images[kept], data.angles[kept, 0], data.subjects[kept] % 3 == 1
y = yaw.round().astype(int)  # the confusion matrix takes no fractions

artists = plot_contourlet_bands(decompose(X[abs(yaw).argmin()], levels=(2, 2)))
artists.ax.set_title(f"Four directions at two scales, {source}")

# %%
# The paper's method: its cumulative eigenvalues (Figure 5) and its three LDA features
# (Figure 6). It does not say how much its PCA keeps; 95 % is our choice.
model = papers.contourlet_pipeline().fit(X[train], y[train])
figure = plt.figure(figsize=(10, 4), layout="constrained")
shares = np.cumsum(model["lda"].explained_variance_ratio_)
ax = figure.add_subplot(
    121, xlabel="features", ylabel="cumulative share of eigenvalues"
)
ax.plot(np.cumsum(np.r_[0, model["pca"].explained_variance_ratio_]), label="PCA")
ax.plot(np.r_[0, shares], "o-", label="LDA")
ax.legend()
plot_embedding(
    model[:-1].transform(X[~train]),
    yaw[~train],
    ax=figure.add_subplot(122, projection="3d"),
)
figure.suptitle(f"The paper's features, {source}")

# %%
# Its two classifiers (Tables I and II), beside skpose's variant.
models = {
    "paper, k-NN": papers.contourlet_pipeline(classifier="knn"),
    "paper, minimum distance": papers.contourlet_pipeline(),
    "skpose's variant": make_contourlet_pipeline(),
}
figure, axes = plt.subplots(1, 3, figsize=(11, 4), layout="constrained")
for ax, (name, model) in zip(axes, models.items(), strict=True):
    predicted = model.fit(X[train], y[train]).predict(X[~train])
    ConfusionMatrixDisplay.from_predictions(
        y[~train], predicted, ax=ax, cmap="Blues", colorbar=False
    )
    ax.set_title(f"{name}: {np.mean(predicted == y[~train]):.0%}")
figure.suptitle(f"Yaw of unseen people, {source}")
plt.show()
