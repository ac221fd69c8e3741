"""What the estimators with a ``detector`` parameter share."""

from typing import Any

from skpose._finding._detector import FaceDetector
from skpose._finding._keeping import KeepsNetworks
from skpose._finding._networks import Networks
from skpose._intake import ImageEstimator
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

    def _detector(self) -> Any:
        own = check_detector(self.detector, self._networks, self.n_jobs, self.verbose)
        return self._networks.heeded(own)

    def _keep_networks(self) -> None:
        super()._keep_networks()
        if isinstance(self.detector, FaceDetector):
            check_params(self.detector)
