"""Lend out OpenCV objects, which are slow to make and which threads cannot share."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any


class Pool:
    """Keeps the idle objects of the last ``n_keys`` keys, and makes more as needed."""

    def __init__(self, make: Callable[[Any], Any], n_keys: int) -> None:
        self._make = make
        self._idle: Any = lru_cache(n_keys)(lambda key: [])

    @contextmanager
    def borrow(self, key: Hashable, keep: bool = True) -> Iterator[Any]:
        """Yield an object that no other thread has."""
        idle = self._idle(key)
        try:
            item = idle.pop()
        except IndexError:
            item = self._make(key)
        yield item
        if keep:
            idle.append(item)

    def clear(self) -> None:
        """Forget every idle object."""
        self._idle.cache_clear()
