"""The pipelines of the adaptive LDE paper and the contourlet paper."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestCentroid
from sklearn.pipeline import Pipeline

from skpose._sklearn import Interval, StrOptions, validate_params
from skpose.embedding import AdaptiveLDE
from skpose.features import (
    ContourletFeatures,
    PixelFeatures,
)
from skpose.pipelines._paper_pipeline import PaperPipeline

# The default dimension of the embedding. More gained nothing on Pointing'04.
_LDE_COMPONENTS = 25
# Stands for no shrinkage in the one solver that takes any.
_NO_SHRINKAGE = 1e-9


def make_lde_pipeline(
    *,
    features: Any = None,
    variance: float = 0.99,
    n_components: int | None = None,
    regularization: float | str = 0.1,
    image_shape: Sequence[int] | None = None,
    n_jobs: int | None = None,
) -> Pipeline:
    """Make the adaptive LDE paper's method: pixels, PCA, embedding, nearest neighbour.

    It fits on angles of shape (n, 2) that lie on a grid, and predicts angles of that
    grid. The paper's own settings are ``features=PixelFeatures(), variance=0.95,
    regularization="auto"``.

    Parameters
    ----------
    features : transformer, default=None
        The first step. None is 32x32 pixels with equalised local contrast.
    variance : float, default=0.99
        Share of the variance that PCA keeps.
    n_components : int, default=None
        Dimension of the embedding. None is 25, or the rank of the data if that is less.
    regularization : float or "auto", default=0.1
        As in :class:`~skpose.embedding.AdaptiveLDE`.
    image_shape : tuple of int, default=None
        Shape of one image, needed only when ``X`` holds flattened rows.
    n_jobs : int, default=None
        Number of joblib workers for the features.

    Returns
    -------
    pipeline : Pipeline
        With the steps ``features``, ``pca``, ``embed`` and ``nearest``. ``embed`` may
        be replaced by a step that needs classes, such as LDA or NCA. ``score`` is R²,
        but the accuracy for a 1-D ``y`` of integers, such as class numbers.

    Examples
    --------
    >>> from skpose import make_lde_pipeline
    >>> from skpose.datasets import make_heads
    >>> heads = make_heads(3, random_state=0)
    >>> train = heads.subjects > 0
    >>> model = make_lde_pipeline().fit(heads.images[train], heads.angles[train])
    >>> model.predict(heads.images[~train]).shape
    (65, 2)
    """
    if features is None:
        features = PixelFeatures(local_contrast=3.0)
    embed = AdaptiveLDE(
        n_components, regularization=regularization, max_components=_LDE_COMPONENTS
    )
    return PaperPipeline(
        [
            ("features", _configure(features, image_shape=image_shape, n_jobs=n_jobs)),
            ("pca", PCA(variance)),
            ("embed", embed),
            ("nearest", KNeighborsRegressor(1, algorithm="brute")),
        ]
    )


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
    shrinkage: float | str | None = 0.3,
    classifier: str = "centroid",
    n_neighbors: int = 1,
    image_shape: Sequence[int] | None = None,
    n_jobs: int | None = None,
) -> Pipeline:
    """Make the contourlet paper's method: features, PCA, LDA and a classifier.

    It fits on pose classes. The paper's own settings are
    ``features=ContourletFeatures(), variance=0.95, n_components=3, shrinkage=None``.

    Parameters
    ----------
    features : transformer, default=None
        The first step. None is the pooled energy of 4 coarse and 8 fine directional
        bands of a 64x64 image.
    variance : float, default=0.99
        Share of the variance that PCA keeps.
    n_components : int, default=None
        Number of LDA features. None keeps all, at most one fewer than the classes.
    shrinkage : float, "auto" or None, default=0.3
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
        With the steps ``features``, ``pca``, ``lda`` and ``classify``.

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
        features = ContourletFeatures(
            size=(64, 64),
            levels=(2, 3),
            scales="bands",
            output="energy",
            power=0.5,
            center_crop=0.85,
        )
    lda = LinearDiscriminantAnalysis(
        "eigen", shrinkage or _NO_SHRINKAGE, n_components=n_components
    )
    by_neighbors = classifier == "knn"
    return PaperPipeline(
        [
            ("features", _configure(features, image_shape=image_shape, n_jobs=n_jobs)),
            ("pca", PCA(variance)),
            ("lda", lda),
            (
                "classify",
                KNeighborsClassifier(n_neighbors)
                if by_neighbors
                else NearestCentroid(),
            ),
        ]
    )


def _configure(step: Any, **params: Any) -> Any:
    """Return a copy of a step with the given parameters set, at any depth."""
    nested = {key: params.get(key.rpartition("__")[2]) for key in step.get_params()}
    return clone(step).set_params(**{k: v for k, v in nested.items() if v is not None})
