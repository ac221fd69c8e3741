"""The recommended pipeline."""

from collections.abc import Sequence
from typing import Any

from sklearn import config_context
from sklearn.pipeline import FeatureUnion, Pipeline

from skpose._utils._sklearn import validate_params
from skpose.augment import CropRefiner
from skpose.features import HOGFeatures, NetworkFeatures
from skpose.head import HeadCropper
from skpose.label_distribution import LabelDistributionRegressor
from skpose.pipelines._regressor import PoseRegressor

# The network's degrees are there to give the first guess. This keeps their variance
# well below that of the HOG features, so that those shape the kernel.
_NETWORK_WEIGHT = 0.01
# Chosen on Pointing'04 and QMUL together.
_MAX_COPIES = 1400
_HOG: dict[str, Any] = {"size": (40, 40), "contexts": (0.85, 0.6, 0.42)}
_KERNEL: dict[str, Any] = {"label_width": 0.22, "gamma": 2.0}


@validate_params({"locate": ["boolean"]}, prefer_skip_nested_validation=True)
def make_pose_pipeline(
    *,
    locate: bool = False,
    detector: Any = None,
    columns: Sequence[str] | None = None,
    period: float | str = "auto",
    image_shape: Sequence[int] | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Pipeline:
    """Make the recommended model: the shipped network's answer, corrected by HOG.

    It fits on angles in degrees or radians, one column or several, and needs no tuning.
    ``predict(X, return_interval=True)`` also returns 90 % bounds; pass the people as
    ``pose__groups`` to ``fit`` to calibrate them on those. See :ref:`pose-pipeline`.

    Parameters
    ----------
    locate : bool, default=False
        Start from whole frames, and answer NaN for one without a face. Otherwise images
        are crops, tight or loose.
    detector : object, default=None
        What finds the faces, with ``locate=True``. See
        :class:`~skpose.head.HeadCropper`.
    columns, period
        What the columns of ``y`` are, and a whole turn in their unit, as in
        :class:`PoseRegressor`.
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
        With the one step ``pose``. That is a :class:`PoseRegressor` around a pipeline
        with the steps ``refine``, ``features`` (a union of ``hog`` and ``network``) and
        ``regress``.

    See Also
    --------
    skpose.head.predict_faces : Its answers for every face, or for boxes of your own.

    References
    ----------
    The pipeline follows no single paper. Its steps build on:

    N. Dalal and B. Triggs, "Histograms of oriented gradients for human detection", CVPR
    2005.

    X. Xiong and F. De la Torre, "Supervised descent method and its applications to face
    alignment", CVPR 2013.

    X. Geng and Y. Xia, "Head pose estimation based on multivariate label distribution",
    CVPR 2014.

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
    refine = CropRefiner(dtype="uint8", random_state=random_state, **work)
    features = FeatureUnion(
        [
            ("hog", HOGFeatures(**_HOG, **work)),
            ("network", NetworkFeatures(output="pose", **work)),
        ],
        transformer_weights={"network": _NETWORK_WEIGHT},
    ).set_output(transform="default")
    regress = LabelDistributionRegressor(period=period, **_KERNEL)
    cropper = HeadCropper(
        detector=detector, size=(96, 96), scale=1.2, around="face", **work
    )
    pose = PoseRegressor(
        Pipeline([("refine", refine), ("features", features), ("regress", regress)]),
        cropper=cropper if locate else None,
        columns=columns,
        period=period,
        max_copies=_MAX_COPIES,
        random_state=random_state,
        image_shape=image_shape,
        **work,
    )
    with config_context(enable_metadata_routing=True):
        pose.set_score_request(sample_weight=True)
    return Pipeline([("pose", pose)])
