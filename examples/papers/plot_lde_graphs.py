"""
Adaptive LDE's two graphs, and where they beat LDA
==================================================

LDA pulls all of a class together, and so loses a class that is made of several
clusters. Adaptive LDE joins only samples that are more similar than average, and lets
the clusters stay apart. The points here are synthetic.
"""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.collections import LineCollection
from scipy.sparse import triu
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from skpose import AdaptiveLDE

rng = np.random.default_rng(0)


def draw_points(n_each: int) -> tuple[np.ndarray, np.ndarray]:
    """Return four upright clusters in a row. The outer two are one class."""
    places = np.repeat([-3, -1, 1, 3], n_each)
    X = rng.normal(0, (0.3, 1.5), (len(places), 2))
    X[:, 0] += places
    # The classes' means differ only a little, and along the axis that tells least.
    is_outer = abs(places) == 3
    X[is_outer, 1] += 0.75
    return X, is_outer.astype(int)


X, y = draw_points(25)
X_test, y_test = draw_points(500)

# %%
# No edge of the within-class graph joins the two outer clusters, so nothing pulls them
# together. The between-class graph joins those neighbours that must be told apart.
between, within = AdaptiveLDE().graphs(X, y)
figure, axes = plt.subplots(1, 2, figsize=(9, 4.5), sharey=True, layout="constrained")
for ax, name, graph in zip(axes, ["within", "between"], [within, between], strict=True):
    pairs = np.column_stack(triu(graph).coords)
    ax.add_collection(LineCollection(X[pairs], color="grey", lw=0.3, alpha=0.3))
    ax.scatter(*X.T, c=y, cmap="coolwarm", s=15, zorder=3)
    ax.set(title=f"{name} classes: {len(pairs)} edges", aspect="equal")
figure.suptitle("Adaptive LDE's graphs (synthetic)")

# %%
# Each method keeps one dimension, in which a nearest neighbour classifies new points.
# Where each class is one cluster, shrinkage LDA is as good or better.
methods = {"LDA": LinearDiscriminantAnalysis(), "adaptive LDE": AdaptiveLDE(1)}
figure, axes = plt.subplots(1, 2, figsize=(9, 3), sharey=True, layout="constrained")
for ax, (name, method) in zip(axes, methods.items(), strict=True):
    model = make_pipeline(method, KNeighborsClassifier(1)).fit(X, y)
    embedded = method.transform(X_test)[:, 0]
    by_class = [embedded[y_test == label] for label in (0, 1)]
    ax.hist(
        by_class, 50, histtype="stepfilled", color=["tab:blue", "tab:red"], alpha=0.5
    )
    ax.set(title=f"{name}: {model.score(X_test, y_test):.0%} right", xlabel="embedding")
figure.suptitle("New points (synthetic)")
plt.show()
