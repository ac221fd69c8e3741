"""Save estimators by their public names, as plain data, with a format's number."""

from importlib import import_module
from pkgutil import resolve_name
from typing import Any, Self, SupportsIndex

from sklearn.base import BaseEstimator

import skpose

State = dict[str, Any]
# Format n is that of version 0.n.0.
FORMAT = 4


class Versioned(BaseEstimator):
    """Base of every estimator. What it saves does not say where skpose keeps its code.

    A class or mixin lists in ``_helpers`` its attributes that hold a private class.
    Each is saved as its ``_asdict()``, and is built again from those keywords, by the
    class's ``_from_fields`` if it has one.
    """

    _helpers: dict[str, Any] = {}

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        cls = type(self)
        if cls.__module__.startswith("skpose.") and cls.__name__ in skpose.__all__:
            return object.__new__, (_PublicClass(cls.__name__),), self.__getstate__()
        return super().__reduce_ex__(protocol)

    def __copy__(self) -> Self:
        # By default, copy would take the _PublicClass above for the class itself.
        duplicate = object.__new__(type(self))
        duplicate.__setstate__(self.__getstate__())
        return duplicate

    def __getstate__(self) -> State:
        state = {**super().__getstate__(), "_format": FORMAT}
        self._make_helpers_plain(state)
        return state

    def __setstate__(self, state: State) -> None:
        saved_format = state.pop("_format", 1)
        if saved_format > FORMAT:
            raise ValueError(
                f"This {type(self).__name__} was saved by a later version of skpose. "
                "Upgrade skpose to open it."
            )
        if saved_format < FORMAT:
            # Imported late, since it imports the estimators and few programs need it.
            import_module("skpose._upgrade").upgrade(self, state, saved_format)
        for name, helper in self._all_helpers().items():
            if isinstance(state.get(name), dict):
                state[name] = getattr(helper, "_from_fields", helper)(**state[name])
        super().__setstate__(state)

    def _make_helpers_plain(self, state: State) -> None:
        for name, helper in self._all_helpers().items():
            # A subclass is an old release's way of working, which data cannot hold.
            if type(state.get(name)) is helper:
                state[name] = state[name]._asdict()

    @classmethod
    def _all_helpers(cls) -> dict[str, Any]:
        own = (vars(base).get("_helpers", {}) for base in cls.__mro__)
        return {name: helper for helpers in own for name, helper in helpers.items()}


class _PublicClass:
    """Is loaded as ``skpose.<name>``. A class itself is saved by its module's name."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return resolve_name, (f"skpose:{self._name}",)
