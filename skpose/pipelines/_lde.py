"""skpose's variant of the adaptive LDE paper's method."""

from collections.abc import Sequence
from typing import Any

from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline

from skpose.embedding import AdaptiveLDE
from skpose.features import GradientFeatures
from skpose.pipelines._classifiers import PoseKNeighbors
from skpose.pipelines._steps import NEIGHBOR_SEARCH, configured

# The default dimension of the embedding. Chosen on Pointing'04 and QMUL together.
_LDE_COMPONENTS = 25


def make_lde_pipeline(
    *,
    features: Any = None,
    variance: float = 0.99,
    n_components: int | None = None,
    regularization: float | str = 0.1,
    image_shape: Sequence[int] | None = None,
    n_jobs: int | None = None,
) -> Pipeline:
    """Make skpose's variant of adaptive LDE: gradients, PCA, the embedding and 1-NN.

    It is a classifier of poses, which may be text, numbers or rows of angles. Each
    distinct label is a class, so angles must lie on a grid.

    Parameters
    ----------
    features : transformer, default=None
        The first step. None is :class:`~skpose.features.GradientFeatures`, which is
        not in the paper, but far more accurate than pixels.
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
        With the steps ``features``, ``pca``, ``embed`` and ``nearest``. To replace
        ``embed`` by a step that needs classes, such as LDA or NCA, wrap that in
        :class:`~skpose.embedding.PosesAsClasses`. ``score`` is the share of poses that
        are right.

    See Also
    --------
    skpose.papers.lde_pipeline : The method as published.

    References
    ----------
    F. Dornaika, A. Bosaghzadeh and A. Assoum, "Model-less 3D head pose estimation using
    self-optimized Local Discriminant Embedding", VISAPP 2013.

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
        features = GradientFeatures()
    embed = AdaptiveLDE(
        n_components, regularization=regularization, max_components=_LDE_COMPONENTS
    )
    return Pipeline(
        [
            ("features", configured(features, image_shape=image_shape, n_jobs=n_jobs)),
            ("pca", PCA(variance)),
            ("embed", embed),
            ("nearest", PoseKNeighbors(1, algorithm=NEIGHBOR_SEARCH)),
        ]
    )
