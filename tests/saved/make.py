"""Save fitted estimators with their answers, for later versions to open.

Run it in a release's checkout: ``python -m tests.saved.make``. The files are named for
the release, and one that exists is never replaced.
"""

from pathlib import Path

import joblib
import numpy as np

import skpose
from skpose.datasets import make_heads
from tests.saved import make_rare

POSES = [(yaw, pitch) for yaw in range(-60, 61, 30) for pitch in (-20, 0, 20)]
ON_TABLES = [*skpose.embedding.__all__, "PoseCentroid", "PoseKNeighbors", "PoseLDA"]
SMALL = {
    "pose__mirror": True,
    "pose__estimator__features__hog__contexts": (0.6,),
    "pose__estimator__features__hog__n_bins": 6,
    "pose__estimator__regress__n_components": 20,
}


def main():
    crops = make_heads(9, poses=POSES, size=(40, 40), random_state=0)
    frames = make_heads(9, poses=POSES, size=(72, 96), crop=False, random_state=0)
    pixels = skpose.PixelFeatures(size=(6, 6)).fit_transform(crops.images)
    inputs = {"crops": crops.images, "frames": frames.images, "table": pixels}
    small_pixels = {"features": skpose.PixelFeatures(size=(8, 8))}
    models = {
        "pose": ("crops", skpose.make_pose_pipeline().set_params(**SMALL)),
        "located": (
            "frames",
            skpose.make_pose_pipeline(locate=True).set_params(**SMALL),
        ),
        "lde": ("crops", skpose.make_lde_pipeline(**small_pixels)),
        "contourlet": ("crops", skpose.make_contourlet_pipeline(variance=0.3)),
        "grabcut": ("frames", skpose.HeadCropper(size=(8, 8), locate="grabcut")),
        "ellipsoid": ("frames", skpose.EllipsoidYawEstimator()),
    }
    inner = skpose.make_lde_pipeline(**small_pixels)
    models["augmented"] = "crops", skpose.AugmentedRegressor(inner, mirror=False)
    models["PoseRegressor"] = "crops", skpose.PoseRegressor(inner)
    models["cropper"] = "frames", skpose.HeadCropper(size=(8, 8))
    models["networks"] = "frames", skpose.HeadPoseEstimator()
    models["detector"] = "frames", skpose.FaceDetector()
    models["NetworkFeatures"] = "crops", skpose.NetworkFeatures()
    for name in skpose.__all__:
        if name.endswith("Features") and name not in models:
            models[name] = "crops", getattr(skpose, name)(size=(16, 16))
        elif name.startswith("Label") or name in ON_TABLES:
            models[name] = "table", getattr(skpose, name)()
    saved = {"inputs": {kind: X[:30] for kind, X in inputs.items()}, "models": {}}
    for name, (kind, model) in models.items():
        is_classifier = name in ("contourlet", "LabelDistributionClassifier")
        y = crops.angles[:, 0] if is_classifier else crops.angles
        model.fit(inputs[kind][30:], y[30:])
        X = saved["inputs"][kind]
        if name in ("pose", "LabelDistributionRegressor"):
            answers = np.dstack(model.predict(X, return_interval=True))
        else:
            answers = getattr(model, "predict", None) or model.transform
            answers = answers(X if hasattr(model, "predict") else X[:2])
        saved["models"][name] = kind, model, answers
    saved["angles"] = crops.angles[:30]
    with Path(__file__).with_name(f"{skpose.__version__}.joblib").open("xb") as file:
        joblib.dump(saved, file, compress=("xz", 9))
    make_rare.main()


if __name__ == "__main__":
    main()
