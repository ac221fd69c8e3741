"""Open what earlier releases saved. Nothing imports this until such a file is opened.

``_to_n`` turns a state of format n - 1 into one of format n. ``_names`` finds what old
files name. The other modules hold what today's estimators cannot express. An old model
that is saved again names those, so they too need a line in ``_names`` if they move.
"""

from inspect import signature

from skpose._upgrade._names import old_module
from skpose._upgrade._to_2 import to_2
from skpose._upgrade._to_3 import to_3
from skpose._upgrade._to_4 import to_4
from skpose._utils._saving import FORMAT, State, Versioned

__all__ = ["old_module", "upgrade"]

_STEPS = {2: to_2, 3: to_3, 4: to_4}


def upgrade(estimator: Versioned, state: State, saved_format: int) -> None:
    """Make a state today's, in place. The estimator is still empty."""
    for number in range(saved_format + 1, FORMAT + 1):
        _STEPS[number](estimator, state)
    # A parameter newer than the file has the default that changes nothing.
    for name, parameter in signature(type(estimator)).parameters.items():
        if parameter.default is not parameter.empty:
            state.setdefault(name, parameter.default)
