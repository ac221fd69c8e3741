"""Each paper's method as it was published, in one call.

:mod:`skpose.pipelines` has skpose's variants, which are more accurate. Where a paper
leaves a choice open, the function's notes say what skpose chose.
"""

from collections.abc import Sequence
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline

from skpose._utils._sklearn import HasMethods, StrOptions, validate_params
from skpose.embedding import AdaptiveLDE
from skpose.features import ContourletFeatures, LoGFeatures, PixelFeatures
from skpose.head import EllipsoidYawEstimator
from skpose.pipelines import make_contourlet_pipeline, make_lde_pipeline

__all__ = ["contourlet_pipeline", "ellipsoid_estimator", "lde_pipeline"]

_LDE_FEATURES = {"raw": PixelFeatures, "log": LoGFeatures}


@validate_params(
    {
        "embed": [HasMethods(["fit", "transform"]), None],
        "features": [StrOptions(set(_LDE_FEATURES))],
    },
    prefer_skip_nested_validation=True,
)
def lde_pipeline(
    *,
    embed: Any = None,
    features: str = "raw",
    image_shape: Sequence[int] | None = None,
    n_jobs: int | None = None,
) -> Pipeline:
    """Make the adaptive LDE paper's method: pixels, PCA, the embedding and 1-NN.

    It is a classifier of poses, which may be text, numbers or rows of angles. Pixels
    are taken as they are, so all images must have one scale of brightness, such as
    uint8. See :ref:`embeddings`.

    Parameters
    ----------
    embed : transformer, default=None
        None is the paper's own method, ``AdaptiveLDE(regularization=0,
        max_components=30)``. The methods that it compares are ``PCA``, ``LPP``,
        ``ANMM`` and ``LDE``. One that you pass keeps its settings, so give ``LPP`` and
        ``LDE`` ``regularization=0`` for the paper's problem without a ridge.
    features : {"raw", "log"}, default="raw"
        Grey levels, or their Laplacian of Gaussian.
    image_shape : tuple of int, default=None
        Shape of one image, needed only when ``X`` holds flattened rows.
    n_jobs : int, default=None
        Number of joblib workers for the features.

    Returns
    -------
    pipeline : Pipeline
        With the steps ``features``, ``pca``, ``embed`` and ``nearest``. ``score`` is
        the share of poses that are right.

    See Also
    --------
    skpose.pipelines.make_lde_pipeline : skpose's variant, on gradients.

    Notes
    -----
    The paper leaves these choices open:

    * The size of the images, here 32x32, and the width of the Laplacian of Gaussian,
      here 1.5 pixels.
    * The similarity, here the heat kernel, whose ``t`` is the mean squared distance.
    * The scale of the eigenvectors, here such that the within-class scatter is 1.
    * What PCA keeps of Pointing'04. Here it is 95 % of the variance, as for FacePix.
    * The dimension, which it picks on its test set. Here it is its best for the yaw of
      Pointing'04, 30, or the rank of the data if that is less.

    References
    ----------
    F. Dornaika, A. Bosaghzadeh and A. Assoum, "Model-less 3D head pose estimation using
    self-optimized Local Discriminant Embedding", VISAPP 2013.

    Examples
    --------
    >>> from skpose import papers
    >>> from skpose.datasets import make_heads
    >>> heads = make_heads(5, random_state=0)
    >>> train = heads.subjects > 0
    >>> model = papers.lde_pipeline().fit(heads.images[train], heads.angles[train])
    >>> model.predict(heads.images[~train]).shape
    (65, 2)
    """
    if embed is None:
        embed = AdaptiveLDE(regularization=0, max_components=30)
    return make_lde_pipeline(
        features=_LDE_FEATURES[features](normalize=False),
        variance=0.95,
        image_shape=image_shape,
        n_jobs=n_jobs,
    ).set_params(embed=clone(embed))


def contourlet_pipeline(
    *,
    classifier: str = "centroid",
    image_shape: Sequence[int] | None = None,
    n_jobs: int | None = None,
) -> Pipeline:
    """Make the contourlet paper's method: 2760 coefficients, PCA, LDA and a classifier.

    It is a classifier of poses, which may be text, numbers or rows of angles. Pixels
    are taken as they are, so all images must have one scale of brightness, such as
    uint8. See :ref:`contourlets`.

    Parameters
    ----------
    classifier : {"centroid", "knn"}, default="centroid"
        The paper's minimum distance to the class means, or its nearest neighbours.
    image_shape : tuple of int, default=None
        Shape of one image, needed only when ``X`` holds flattened rows.
    n_jobs : int, default=None
        Number of joblib workers for the features.

    Returns
    -------
    pipeline : Pipeline
        With the steps ``features``, ``pca``, ``lda`` and ``classify``. LDA keeps the
        paper's three features, or fewer if there are under four classes. ``score`` is
        the share of poses that are right.

    See Also
    --------
    skpose.pipelines.make_contourlet_pipeline : skpose's variant, on bands' energies.

    Notes
    -----
    The paper leaves these choices open:

    * What PCA keeps, here 95 % of the variance.
    * The k of its k-NN, here 1.
    * The crop, which it makes by hand. Here each image is resized whole, to 120x90.

    References
    ----------
    M. Tofighi, H. Kalbkhani, M. G. Shayesteh and M. Ghasemzadeh, "Robust head pose
    estimation using contourlet transform", arXiv:1204.5431, 2012.

    Examples
    --------
    >>> from skpose import papers
    >>> from skpose.datasets import make_heads
    >>> heads = make_heads(12, poses=[(-67.5, 0), (0, 0), (67.5, 0)], random_state=0)
    >>> model = papers.contourlet_pipeline().fit(heads.images[3:], heads.angles[3:, 0])
    >>> model.predict(heads.images[:3])
    array([-67.5,   0. ,  67.5])
    """
    return make_contourlet_pipeline(
        features=ContourletFeatures(normalize=False),
        variance=0.95,
        shrinkage=None,
        classifier=classifier,
        image_shape=image_shape,
        n_jobs=n_jobs,
    ).set_params(lda__max_components=3)


@validate_params(
    {"criterion": [StrOptions({"hye1", "hye2"})]}, prefer_skip_nested_validation=True
)
def ellipsoid_estimator(
    *,
    criterion: str = "hye1",
    image_shape: Sequence[int] | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> EllipsoidYawEstimator:
    """Make the ellipsoid paper's method: GrabCut, and a sweep in steps of one degree.

    It takes whole frames with the head near their middle, and needs no training. A
    frame takes seconds. See :ref:`ellipsoid`.

    Parameters
    ----------
    criterion : {"hye1", "hye2"}, default="hye1"
        The middle of the longest run of views with a face, or the mean of all of them.
    image_shape : tuple of int, default=None
        Shape of one image, needed only when ``X`` holds flattened rows.
    n_jobs : int, default=None
        Number of joblib workers.
    verbose : int, default=0
        Show a progress bar if positive.

    Returns
    -------
    estimator : EllipsoidYawEstimator
        It answers with a continuous yaw, or NaN. For the paper's seven classes, set
        ``angles=range(-45, 46, 15)``.

    See Also
    --------
    skpose.head.EllipsoidYawEstimator : Its defaults are skpose's faster variant.

    Notes
    -----
    The paper leaves these choices open:

    * The size of the views. Here the head is 160 pixels wide.
    * The cascade, here OpenCV's ``haarcascade_frontalface_alt.xml``.
    * The skin model that fits GrabCut's rectangle. Here it takes the skin's colour from
      the middle of the frame.
    * How the views are lit and drawn. Here they are resampled from the photo, with the
      head brightened and its contrast stretched.

    skpose also mirrors a frame whose right half is the brighter, and negates the
    answer, so that a mirror image gets exactly the opposite yaw.

    References
    ----------
    J. Mennesson, A. Dahmane, T. Danisman and I. M. Bilasco, "Head yaw estimation using
    frontal face detector", VISAPP 2016.

    Examples
    --------
    >>> from skpose import papers
    >>> papers.ellipsoid_estimator(criterion="hye2").get_params()["step"]
    1
    """
    return EllipsoidYawEstimator(
        criterion=criterion,
        step=1,
        locate="grabcut",
        grabcut_size=None,
        head_width=160,
        min_neighbors=1,
        image_shape=image_shape,
        n_jobs=n_jobs,
        verbose=verbose,
    )
