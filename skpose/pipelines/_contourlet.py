"""skpose's variant of the contourlet paper's method."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline

from skpose._utils._sklearn import Interval, StrOptions, validate_params
from skpose.features import ContourletFeatures
from skpose.pipelines._classifiers import PoseCentroid, PoseKNeighbors, PoseLDA
from skpose.pipelines._steps import NEIGHBOR_SEARCH, configured

# Stands for no shrinkage in the one solver that takes any.
_NO_SHRINKAGE = 1e-9


@validate_params(
    {
        "shrinkage": [Interval(Real, 0, 1, closed="right"), StrOptions({"auto"}), None],
        "classifier": [StrOptions({"centroid", "knn"})],
    },
    prefer_skip_nested_validation=True,
)
def make_contourlet_pipeline(
    *,
    features: Any = None,
    variance: float = 0.99,
    n_components: int | None = None,
    shrinkage: float | str | None = 0.5,
    classifier: str = "centroid",
    n_neighbors: int = 1,
    image_shape: Sequence[int] | None = None,
    n_jobs: int | None = None,
) -> Pipeline:
    """Make skpose's contourlet variant: the bands' energy, PCA, LDA and a classifier.

    It is a classifier of poses, which may be text, numbers or rows of angles. Each
    distinct label is a class, so angles must lie on a grid.

    Parameters
    ----------
    features : transformer, default=None
        The first step. None is the pooled energy of 4 coarse and 8 fine directional
        bands, of the image and of its middle, each at 48x48.
    variance : float, default=0.99
        Share of the variance that PCA keeps.
    n_components : int, default=None
        Number of LDA features. None keeps all, at most one fewer than the classes.
    shrinkage : float, "auto" or None, default=0.5
        Shrinkage of LDA's within-class covariance.
    classifier : {"centroid", "knn"}, default="centroid"
        Minimum distance to the class means, or nearest neighbours.
    n_neighbors : int, default=1
        Neighbours for ``classifier="knn"``.
    image_shape : tuple of int, default=None
        Shape of one image, needed only when ``X`` holds flattened rows.
    n_jobs : int, default=None
        Number of joblib workers for the features.

    Returns
    -------
    pipeline : Pipeline
        With the steps ``features``, ``pca``, ``lda`` and ``classify``. ``score`` is the
        share of poses that are right.

    See Also
    --------
    skpose.papers.contourlet_pipeline : The method as published.

    References
    ----------
    M. Tofighi, H. Kalbkhani, M. G. Shayesteh and M. Ghasemzadeh, "Robust head pose
    estimation using contourlet transform", arXiv:1204.5431, 2012.

    Examples
    --------
    >>> from skpose import make_contourlet_pipeline
    >>> from skpose.datasets import make_heads
    >>> heads = make_heads(6, poses=[(-60, 0), (0, 0), (60, 0)], random_state=0)
    >>> model = make_contourlet_pipeline().fit(heads.images[3:], heads.target[3:])
    >>> model.predict(heads.images[:3])
    array([0, 1, 2])
    """
    if features is None:
        # Chosen, with the shrinkage, on Pointing'04 and QMUL together.
        features = ContourletFeatures(
            size=(48, 48),
            levels=(2, 3),
            scales="bands",
            output="energy",
            power=0.5,
            contexts=(1.0, 0.65),
        )
    lda = PoseLDA("eigen", shrinkage or _NO_SHRINKAGE, n_components=n_components)
    by_neighbors = classifier == "knn"
    return Pipeline(
        [
            ("features", configured(features, image_shape=image_shape, n_jobs=n_jobs)),
            ("pca", PCA(variance)),
            ("lda", lda),
            (
                "classify",
                PoseKNeighbors(n_neighbors, algorithm=NEIGHBOR_SEARCH)
                if by_neighbors
                else PoseCentroid(),
            ),
        ]
    )
