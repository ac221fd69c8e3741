"""What the estimators that run the shipped networks share."""

from skpose._finding._keeping import KeepsNetworks
from skpose._intake import StatelessStep
from skpose._utils._typing import Images


class Pretrained(KeepsNetworks, StatelessStep):
    """A fit keeps only the networks, so every call reads the current parameters."""

    _takes_frames = True

    def _set_up(self, images: Images) -> None:
        self._keep_networks()

    def _remember_params(self) -> None:
        """Keep no copy, so that ``set_params`` acts at once even after ``fit``."""
