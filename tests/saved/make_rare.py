"""Save what ``make.py`` leaves out: other detectors, and old models saved again.

``make.py`` runs this too, and it runs alone with an earlier release installed. The file
is named for the release, in ``rare``. Each model says whose inputs it answered for.
"""

from functools import partial
from pathlib import Path
from types import SimpleNamespace

import joblib

import skpose

FOLDER = Path(__file__).parent
SAVED_AGAIN = {
    "0.1.0": ["refined", "ellipsoid", "PixelFeatures", "LabelDistributionRegressor"],
    "0.2.0": ["located", "augmented", "ellipsoid", "NetworkFeatures"],
}
N_INPUTS = 8


def answer(model, X):
    return getattr(model, "predict" if hasattr(model, "predict") else "transform")(X)


def detectors(frames):
    wrapper = SimpleNamespace(detect=partial(skpose.FaceDetector().detect))
    models = {
        "detector": skpose.FaceDetector(min_size=0.2),
        "wrapped detector": skpose.HeadCropper(size=(8, 8), detector=wrapper),
    }
    return {name: ("0.2.0", "frames", own.fit(frames)) for name, own in models.items()}


def saved_again(releases):
    models = {
        f"{name} of {release}": (release, *releases[release]["models"][name][:2])
        for release, names in SAVED_AGAIN.items()
        for name in names
    }
    for name, entry in joblib.load(FOLDER / "rare" / "0.2.0.joblib").items():
        models[f"{name} of 0.2.0"] = entry[:3]
    with_camera = skpose.HeadPoseEstimator(camera=skpose.Camera(60))
    return {**models, "camera": ("0.2.0", "frames", with_camera)}


def main():
    releases = {name: joblib.load(FOLDER / f"{name}.joblib") for name in SAVED_AGAIN}
    if skpose.__version__ == "0.2.0":
        models = detectors(releases["0.2.0"]["inputs"]["frames"])
    else:
        models = saved_again(releases)
    for name, (release, kind, model) in models.items():
        models[name] += (answer(model, releases[release]["inputs"][kind][:N_INPUTS]),)
    with (FOLDER / "rare" / f"{skpose.__version__}.joblib").open("xb") as file:
        joblib.dump(models, file, compress=("xz", 9))


if __name__ == "__main__":
    main()
