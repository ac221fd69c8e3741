"""
Add an embedding of your own
============================

LDE treats all other poses alike, whether they are 15 or 150 degrees away. This
embedding weighs each pair of images by the distance between their poses instead. It is
then compared with the paper's method and with LDA, on people absent from training.
"""

import matplotlib.pyplot as plt
import numpy as np
from scipy.spatial.distance import cdist
from sklearn.model_selection import GridSearchCV, GroupKFold

from skpose import PoseLDA, papers
from skpose.datasets import fetch_pointing04, make_heads
from skpose.embedding import GraphEmbedding, Samples, laplacian_scatter
from skpose.metrics import make_angle_scorer


class PoseDistanceEmbedding(GraphEmbedding):
    """Keep images close if their poses are within about ``width`` degrees."""

    uses_labels = "values"  # the angles need not repeat

    def __init__(
        self, n_components: int = 30, *, width: float = 10, regularization: float = 0.1
    ) -> None:
        self.n_components = n_components
        self.width = width
        self.regularization = regularization

    def scatters(self, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        X, poses = samples.coordinates, samples.y.reshape(len(samples.y), -1)
        close = np.exp(-cdist(poses, poses, "sqeuclidean") / self.width**2)
        return laplacian_scatter(X, 1 - close), laplacian_scatter(X, close)


# %%
# It is now a scikit-learn transformer, so it can take any embedding's place in the
# paper's pipeline.
try:
    data, source = fetch_pointing04(download_if_missing=False), "Pointing'04"
except FileNotFoundError:
    data, source = make_heads(9, random_state=0), "rendered heads (synthetic)"
methods = {
    "by pose distance": PoseDistanceEmbedding(),
    "adaptive LDE": papers.lde_pipeline()["embed"],
    "shrinkage LDA": PoseLDA("eigen", 0.1, n_components=30),
}
search = GridSearchCV(
    papers.lde_pipeline(),
    {"embed": list(methods.values())},
    scoring=make_angle_scorer(),
    cv=GroupKFold(3),
    refit=False,
).fit(data.images, data.angles, groups=data.subjects)

errors = -search.cv_results_["mean_test_score"]
_, ax = plt.subplots(figsize=(6, 2.5), layout="constrained")
names = [f"{name}: {error:.1f}" for name, error in zip(methods, errors, strict=True)]
ax.barh(names, errors, xerr=search.cv_results_["std_test_score"])
ax.set(xlabel="mean error of yaw and pitch (degrees)", title=f"Unseen people, {source}")
plt.show()
