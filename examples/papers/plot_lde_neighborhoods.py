"""
Choosing K1 and K2, or not having to
====================================

Classic LDE needs two neighbourhood sizes (the paper's Table 3). A grid search finds
them, ``LDECV`` gives the same scores sooner, and ``AdaptiveLDE`` needs one fit.
"""

import time

import matplotlib.pyplot as plt
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score

from skpose import LDE, LDECV, papers
from skpose.datasets import fetch_pointing04, make_heads
from skpose.plot import plot_neighborhood_scores

try:
    data, source = fetch_pointing04(download_if_missing=False), "Pointing'04"
except FileNotFoundError:
    data, source = make_heads(15, random_state=0), "rendered heads (synthetic)"
# The first two steps use no labels. Running them once leaves the embeddings to compare.
X = papers.lde_pipeline()[:2].fit_transform(data.images)
y, people, sizes = data.target, data.subjects, [5, 10, 15, 20, 25]

model = papers.lde_pipeline(embed=LDE(30, regularization=0))[2:]
searches = [
    GridSearchCV(
        model, {"embed__k1": sizes, "embed__k2": sizes}, cv=GroupKFold(5), n_jobs=2
    ),
    LDECV(n_components=30, k1=sizes, k2=sizes, regularization=0, n_jobs=2),
]
figure, axes = plt.subplots(1, 2, figsize=(10, 4.3), layout="constrained")
for ax, search in zip(axes, searches, strict=True):
    start = time.perf_counter()
    search.fit(X, y, groups=people)
    ax.set_title(f"{type(search).__name__}, {time.perf_counter() - start:.1f} s")
    plot_neighborhood_scores(search, ax=ax)

model = papers.lde_pipeline()[2:]
adaptive = cross_val_score(model, X, y, groups=people, cv=GroupKFold(5)).mean()
figure.suptitle(f"Exact pose of unseen people, {source}. AdaptiveLDE: {adaptive:.3f}")
plt.show()
