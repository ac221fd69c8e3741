"""Let a pickle import the private modules that only earlier releases had."""

from importlib import import_module
from importlib.machinery import ModuleSpec
from typing import Any


class OldModuleFinder:
    """Last in ``sys.meta_path``, so it is only asked for modules that do not exist."""

    @staticmethod
    def find_spec(name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name.startswith("skpose.") and name.rpartition(".")[2].startswith("_"):
            return import_module("skpose._upgrade").old_module(name)
        return None
