"""Tell scikit-learn's callbacks, such as its progress bar, how a fit is going."""

from collections.abc import Generator
from contextlib import contextmanager
from typing import Any

from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.callback import CallbackContext, CallbackSupportMixin
from sklearn.utils.metadata_routing import MetadataRouter, process_routing


class CallbacksMixin(CallbackSupportMixin):
    """Gives ``set_callbacks``. The class's ``fit`` needs ``with_callbacks``."""

    def get_metadata_routing(self) -> Any:
        """Tell which metadata the estimator asks for. Its callbacks get none.

        Returns
        -------
        routing : :class:`~sklearn.utils.metadata_routing.MetadataRequest`
            The requests of its methods.
        """
        return BaseEstimator.get_metadata_routing(self)

    @contextmanager
    def _fit_task(
        self, X: Any, y: Any, n_subtasks: int, **params: Any
    ) -> Generator[CallbackContext]:
        """Report the whole fit. ``params`` needs ``_with_callback_routing``."""
        if params and get_config()["enable_metadata_routing"]:
            metadata = process_routing(self, "fit", **params).callback
        else:
            metadata = self._get_manual_callback_params(params.get("sample_weight"))
        context = self._init_callback_context(max_subtasks=n_subtasks)
        task = {"estimator": self, "X": X, "y": y}
        context.call_on_fit_task_begin(**task, metadata=metadata["on_fit_task_begin"])
        yield context
        # The estimator is fitted by now, so a callback's copy of it lacks nothing.
        context.call_on_fit_task_end(
            **task, metadata=metadata["on_fit_task_end"], reconstruction_attributes={}
        )

    @contextmanager
    def _child_task(self, parent: CallbackContext, child: Any) -> Generator[None]:
        """Report the fit of a sub-estimator, and hand the callbacks on to it."""
        context = parent.subcontext(task_name="fit-estimator")
        with context.propagate_callback_context(child), self._subtask(context):
            yield

    @contextmanager
    def _subtask(self, context: CallbackContext) -> Generator[None]:
        context.call_on_fit_task_begin(estimator=self)
        yield
        context.call_on_fit_task_end(estimator=self)

    def _with_callback_routing(self, router: MetadataRouter) -> MetadataRouter:
        return self._add_callback_routing(router)
