"""
The LDE paper's FacePix protocol
================================

Ten yaw classes, 20 degrees apart, with 15, 20 or 25 of 30 people in training (Table 1).
Here the dimension is fixed at 10 instead of being picked on the test set.
"""

import matplotlib.pyplot as plt
from sklearn.decomposition import PCA
from sklearn.model_selection import GroupShuffleSplit, cross_val_score

from skpose import ANMM, LDE, LPP, AdaptiveLDE, papers
from skpose.datasets import load_facepix, make_heads

try:
    data, source = load_facepix(), "FacePix"
except FileNotFoundError:
    poses = [(yaw, 0) for yaw in range(-90, 91, 20)]
    data, source = (
        make_heads(30, poses=poses, random_state=0),
        "rendered heads (synthetic)",
    )
kept = data.angles[:, 0] % 20 == 10
X, y, people = data.images[kept], data.target[kept], data.subjects[kept]

counts = [15, 20, 25]
splitters = [GroupShuffleSplit(14, train_size=n, random_state=0) for n in counts]
_, ax = plt.subplots(layout="constrained")
exact = {"regularization": 0}  # the paper adds no ridge
methods = [
    PCA(10),
    LPP(10, **exact),
    ANMM(10),
    LDE(10, **exact),
    AdaptiveLDE(10, **exact),
]
for method in methods:
    model = papers.lde_pipeline(embed=method)
    rates = [
        100 * cross_val_score(model, X, y, groups=people, cv=cv, n_jobs=2).mean()
        for cv in splitters
    ]
    ax.plot(counts, rates, "o-", label=type(method).__name__)
ax.set(xlabel="people in training", ylabel="exact yaw (%)", xticks=counts)
ax.set_title(f"Unseen people, {source}")
ax.legend()
plt.show()
