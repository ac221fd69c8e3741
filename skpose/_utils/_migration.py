"""Number the format of saved estimators, and open those of earlier versions."""

from inspect import signature
from typing import Any

from sklearn.base import BaseEstimator

State = dict[str, Any]
# Format n is that of version 0.n.0.
FORMAT = 4


class Versioned(BaseEstimator):
    """Base of every estimator. Its saved state says which format it has."""

    # Formats 1 and 2 have no number. A class that changed between them names here an
    # attribute that only format 1 has.
    _mark_of_format_1 = ""

    def _migrate(self, state: State, saved_format: int) -> None:
        """Make an earlier format's attributes today's, in place."""

    def __getstate__(self) -> State:
        return {**super().__getstate__(), "_format": FORMAT}

    def __setstate__(self, state: State) -> None:
        saved_format = state.pop("_format", 1 if self._mark_of_format_1 in state else 2)
        if saved_format > FORMAT:
            raise ValueError(
                f"This {type(self).__name__} was saved by a later version of skpose. "
                "Upgrade skpose to open it."
            )
        if saved_format < FORMAT:
            self._migrate(state, saved_format)
            # A parameter newer than the file has the default that changes nothing.
            for name, parameter in signature(type(self)).parameters.items():
                if parameter.default is not parameter.empty:
                    state.setdefault(name, parameter.default)
        super().__setstate__(state)
