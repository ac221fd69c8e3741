"""What the estimators with a ``detector`` parameter share."""

from typing import Any

from sklearn.utils import Bunch

from skpose._finding._detector import FaceDetector
from skpose._finding._keeping import KeepsNetworks
from skpose._finding._networks import Networks
from skpose._intake import ImageEstimator
from skpose._utils._migration import State
from skpose._utils._sklearn import check_params


def check_detector(
    detector: Any, networks: Networks, n_jobs: int | None = None, verbose: int = 0
) -> Any:
    """Return the detector that a parameter stands for, with its owner's settings."""
    if detector is None:
        detector = FaceDetector()
    if not isinstance(detector, FaceDetector):
        return detector
    return detector._shallow_copy(
        _kept_networks=networks,
        n_jobs=detector.n_jobs or n_jobs,
        verbose=detector.verbose or verbose,
    )


class FindsFaces(KeepsNetworks, ImageEstimator):
    """Mixin of the estimators that search frames with their ``detector``."""

    detector: Any
    # Before format 3, only a FaceDetector's own ``detect`` could tell of poses.
    _takes_boxes_only = False

    def _detector(self) -> Any:
        own = check_detector(self.detector, self._networks, self.n_jobs, self.verbose)
        return _BoxesOnly(own) if self._takes_boxes_only else own

    def _keep_networks(self) -> None:
        super()._keep_networks()
        self._takes_boxes_only = False
        if isinstance(self.detector, FaceDetector):
            check_params(self.detector)

    def _migrate(self, state: State, saved_format: int) -> None:
        if saved_format < 3 and (detector := state.get("detector")) is not None:
            detect = getattr(type(detector), "detect", None)
            state["_takes_boxes_only"] = detect is not FaceDetector.detect
        super()._migrate(state, saved_format)


class _BoxesOnly:
    def __init__(self, detector: Any) -> None:
        self._detector = detector

    def detect(self, X: Any) -> Bunch:
        found = self._detector.detect(X)
        return Bunch(**{key: found[key] for key in ("image_index", "boxes", "scores")})
