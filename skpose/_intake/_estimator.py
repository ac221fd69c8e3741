"""The base of the estimators whose ``X`` holds images."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import wraps
from numbers import Integral
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from skpose._intake._chunks import map_images
from skpose._intake._images import check_images, is_rows
from skpose._intake._outliers import clip_crops, clip_frames
from skpose._utils._saving import Versioned
from skpose._utils._typing import Images


class ImageEstimator(Versioned):
    """Base of the estimators whose ``X`` holds images."""

    _parameter_constraints: dict[str, list[Any]] = {
        "image_shape": ["array-like", None],
        "n_jobs": [Integral, None],
        "verbose": ["verbose"],
    }

    _takes_frames = False  # whole frames, as opposed to crops

    image_shape: Sequence[int] | None
    n_jobs: int | None
    verbose: int

    def _validate_images(self, X: Any, *, reset: bool) -> Images:
        """Return the images in ``X``. Only rows set or check ``n_features_in_``."""
        if reset:
            for name in ("n_features_in_", "feature_names_in_"):
                self.__dict__.pop(name, None)
        return check_images(
            X,
            self.image_shape,
            check_rows=lambda rows: validate_data(self, rows, reset=reset),
        )

    def _map_images(
        self, function: Callable[..., Any], images: Images, *others: Any, **options: Any
    ) -> Any:
        work: dict[str, Any] = {"n_jobs": self.n_jobs, "verbose": self.verbose}
        work["clip"] = clip_frames if self._takes_frames else clip_crops
        return map_images(function, images, *others, **work | options)

    def _remember_params(self) -> None:
        """Note, in ``fit``, the parameters that decide the results."""
        self._fitted_params = {
            name: copy(value) if isinstance(value, BaseEstimator) else value
            for name, value in self.get_params(deep=False).items()
            if name not in ImageEstimator._parameter_constraints
        }

    def _as_fitted(self) -> Self:
        """Return a copy on which no ``set_params`` since ``fit`` has any effect."""
        return self._shallow_copy(**self._fitted_params)

    def _shallow_copy(self, **changes: Any) -> Self:
        duplicate = object.__new__(type(self))
        duplicate.__dict__ = vars(self) | changes
        return duplicate

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def tables_only_for_rows(cls: Any) -> Any:
    """Decorate a step that returns images, so that ``set_output`` leaves them alone."""

    def choose(with_tables: Any) -> Any:
        @wraps(with_tables)
        def method(self: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
            chosen = with_tables if is_rows(X) else with_tables.__wrapped__
            return chosen(self, X, *args, **kwargs)

        return method

    cls.transform, cls.fit_transform = choose(cls.transform), choose(cls.fit_transform)
    return cls
