"""Tie an estimator to the pose network that it was fitted with."""

from skpose._finding._networks import Networks, shipped_networks
from skpose._utils._saving import Versioned


class KeepsNetworks(Versioned):
    """Mixin of the steps that run the networks.

    What later steps learn from such a step holds only for the pose network behind it.
    So ``fit`` keeps that, and it is saved with the step.
    """

    _helpers = {"_kept_networks": Networks}
    _kept_networks: Networks | None = None  # until a fit

    @property
    def _networks(self) -> Networks:
        return self._kept_networks or shipped_networks()

    def _keep_networks(self) -> None:
        self._kept_networks = shipped_networks()
