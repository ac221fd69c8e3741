"""Tie an estimator to the networks that it was fitted with."""

from typing import Any

from skpose._networks._base import Networks
from skpose._networks._first import first_networks
from skpose._networks._shipped import shipped_networks


class KeepsNetworks:
    """Mixin of the steps that run the networks.

    What later steps learn from such a step holds only for the networks behind it. So
    ``fit`` keeps them, and they are saved with the step.
    """

    # None until a fit. Every saved state has this entry, except from 0.1.0 and 0.2.0.
    _kept_networks: Networks | None = None

    @property
    def _networks(self) -> Networks:
        return self._kept_networks or shipped_networks()

    def _keep_networks(self) -> None:
        self._kept_networks = shipped_networks()

    def __getstate__(self) -> dict[str, Any]:
        return {"_kept_networks": None, **super().__getstate__()}  # type: ignore[dict-item]

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_kept_networks" not in state:
            state["_kept_networks"] = first_networks()
        super().__setstate__(state)  # type: ignore[misc]
