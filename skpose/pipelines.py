"""Ready-made plain pipelines, in which any step can be set or replaced."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

from sklearn import config_context
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestCentroid
from sklearn.pipeline import FeatureUnion, Pipeline

from skpose._sklearn import Interval, StrOptions, validate_params
from skpose.augment import AugmentedRegressor, CropRefiner
from skpose.embedding import AdaptiveLDE
from skpose.features import (
    ContourletFeatures,
    HOGFeatures,
    NetworkFeatures,
    PixelFeatures,
)
from skpose.head import HeadCropper
from skpose.label_distribution import LabelDistributionRegressor

__all__ = ["make_contourlet_pipeline", "make_lde_pipeline", "make_pose_pipeline"]

# The network's degrees are there to give the first guess. This keeps their variance
# well below that of the HOG features, so that those shape the kernel.
_NETWORK_WEIGHT = 0.01
# More copies did not lower the error on Pointing'04, and they cost time.
_MAX_COPIES = 1200


def make_lde_pipeline(
    *,
    features: Any = None,
    variance: float = 0.99,
    n_components: int = 25,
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
    n_components : int, default=25
        Dimension of the embedding, clipped to the rank of the data.
    regularization : float or "auto", default=0.1
        As in :class:`~skpose.embedding.AdaptiveLDE`.
    image_shape : tuple of int, default=None
        Shape of one image, needed only when ``X`` holds flattened rows.
    n_jobs : int, default=None
        Number of joblib workers for the features.

    Returns
    -------
    pipeline : Pipeline
        With the steps ``features``, ``pca``, ``embed`` and ``nearest``.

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
    embed = AdaptiveLDE(max_components=n_components, regularization=regularization)
    return Pipeline(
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
            scales=(1, 2),
            output="energy",
            power=0.5,
            center_crop=0.85,
        )
    solver = "svd" if shrinkage is None else "eigen"
    lda = LinearDiscriminantAnalysis(solver, shrinkage, n_components=n_components)
    by_neighbors = classifier == "knn"
    return Pipeline(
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


@validate_params({"locate": ["boolean"]}, prefer_skip_nested_validation=True)
def make_pose_pipeline(
    *,
    locate: bool = False,
    detector: Any = None,
    image_shape: Sequence[int] | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Pipeline:
    """Make the recommended model: the shipped network's answer, corrected by HOG.

    It fits on angles in degrees or radians, one column or several, and needs no tuning.
    ``predict(X, return_interval=True)`` also returns 90 % bounds; pass the people as
    ``pose__groups`` to ``fit`` to calibrate them best. See :ref:`pose-pipeline`.

    Parameters
    ----------
    locate : bool, default=False
        Start from whole frames, and answer NaN for one without a face. Otherwise images
        are crops, tight or loose.
    detector : object, default=None
        What finds the faces, with ``locate=True``. See
        :class:`~skpose.head.HeadCropper`.
    image_shape : tuple of int, default=None
        Shape of one image, needed only when ``X`` holds flattened rows.
    random_state : int or RandomState instance, default=0
        Seeds the copies and the refiner.
    n_jobs : int, default=None
        Number of joblib workers for the image steps.
    verbose : int, default=0
        Show progress bars if positive.

    Returns
    -------
    pipeline : Pipeline
        With the step ``pose``, after ``locate`` if that is asked for. ``pose`` is an
        :class:`~skpose.augment.AugmentedRegressor` around a pipeline with the steps
        ``refine``, ``features`` (a union of ``hog`` and ``network``) and ``regress``.

    See Also
    --------
    skpose.head.predict_faces : Its answers for every face, or for boxes of your own.

    Examples
    --------
    >>> from skpose import make_pose_pipeline
    >>> from skpose.datasets import make_heads
    >>> heads = make_heads(4, poses=50, random_state=0)
    >>> model = make_pose_pipeline().fit(heads.images[50:], heads.angles[50:])
    >>> angles, bounds = model.predict(heads.images[:50], return_interval=True)
    >>> angles.shape, bounds.shape
    ((50, 2), (50, 2, 2))
    """
    if detector is not None and not locate:
        raise ValueError("A detector searches whole frames. Pass locate=True as well.")
    work: dict[str, Any] = {"n_jobs": n_jobs, "verbose": verbose}
    # Crops are no table, whatever scikit-learn's transform_output says.
    refine = CropRefiner(random_state=random_state, **work)
    refine.set_output(transform="default")
    features = FeatureUnion(
        [
            ("hog", HOGFeatures(**work)),
            ("network", NetworkFeatures(output="pose", **work)),
        ],
        transformer_weights={"network": _NETWORK_WEIGHT},
    ).set_output(transform="default")
    regress = LabelDistributionRegressor()
    pose = AugmentedRegressor(
        Pipeline([("refine", refine), ("features", features), ("regress", regress)]),
        max_copies=_MAX_COPIES,
        random_state=random_state,
        image_shape=image_shape,
        **work,
    )
    with config_context(enable_metadata_routing=True):
        regress.set_fit_request(sample_weight=True)
        pose.set_score_request(sample_weight=True)
    if not locate:
        return Pipeline([("pose", pose)])
    cropper = HeadCropper(
        detector=detector, size=(96, 96), around="face", image_shape=image_shape, **work
    ).set_output(transform="default")
    pose.set_params(on_blank="nan", image_shape=cropper.size)
    return Pipeline([("locate", cropper), ("pose", pose)])


def _configure(step: Any, **params: Any) -> Any:
    """Return a copy of a step with the given parameters set, at any depth."""
    nested = {key: params.get(key.rpartition("__")[2]) for key in step.get_params()}
    return clone(step).set_params(**{k: v for k, v in nested.items() if v is not None})
