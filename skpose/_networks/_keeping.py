"""Tie an estimator to the networks that it was fitted with."""

from skpose._networks._base import Networks
from skpose._networks._first import first_networks
from skpose._networks._shipped import shipped_networks
from skpose._utils._migration import State, Versioned


class KeepsNetworks(Versioned):
    """Mixin of the steps that run the networks.

    What later steps learn from such a step holds only for the networks behind it. So
    ``fit`` keeps them, and they are saved with the step.
    """

    _kept_networks: Networks | None = None  # until a fit

    @property
    def _networks(self) -> Networks:
        return self._kept_networks or shipped_networks()

    def _keep_networks(self) -> None:
        self._kept_networks = shipped_networks()

    def _migrate(self, state: State, saved_format: int) -> None:
        state["_kept_networks"] = first_networks()
        super()._migrate(state, saved_format)
