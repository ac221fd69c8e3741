"""Local Discriminant Embedding with built-in cross-validation."""

from collections.abc import Sequence
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata
from sklearn.base import BaseEstimator
from sklearn.callback import CallbackContext, with_callbacks
from sklearn.metrics import get_scorer
from sklearn.model_selection import ParameterGrid
from sklearn.utils import gen_batches
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_consistent_length

from skpose._labels import inner_folds
from skpose._utils._callbacks import CallbacksMixin
from skpose._utils._sklearn import checked_fit
from skpose._utils._typing import Array
from skpose.embedding._base import COUNT, HEAT_WIDTH, REGULARIZATION, GraphEmbedding
from skpose.embedding._baselines._lde import heat_scatters, lde_scatters
from skpose.embedding._eigenproblem import regularize, solve_generalized, whitener
from skpose.embedding._samples import Samples, reduce_samples

# A block of distances should stay in the cache, yet be high enough for BLAS.
_BLOCK_VALUES = 2**17
_MIN_BLOCK_ROWS = 32


class LDECV(CallbacksMixin, GraphEmbedding):
    """:class:`LDE` with its sizes chosen by cross-validating a nearest neighbour.

    The scores are those of a grid search over ``LDE`` and a nearest-neighbour
    classifier, but each fold needs one neighbour search for the whole grid, and one
    eigenproblem for all dimensions. See :ref:`embeddings`.

    Parameters
    ----------
    n_components : int or sequence of int, default=(10, 20, 40)
        Dimensions to try. They are clipped to the rank of the data.
    k1 : int or sequence of int, default=(5, 10, 20)
        Numbers of within-class neighbours to try.
    k2 : int or sequence of int, default=(5, 20, 80)
        Numbers of between-class neighbours to try.
    cv : int, splitter or iterable of splits, default=5
        An integer means ``GroupKFold`` if ``fit`` gets ``groups``, and otherwise
        ``StratifiedKFold``, with fewer folds if the data has too few for that.
    scoring : str or callable, default=None
        A scorer's name or a scorer, such as
        :func:`~skpose.metrics.make_angle_scorer`. It sees the label of each test
        sample's nearest neighbour as the prediction. None is the accuracy.
    heat_width : float, default=1.0
        The ``t`` of the heat kernel ``exp(-d^2 / t)``, in multiples of the mean squared
        distance over all pairs.
    regularization : float or "auto", default="auto"
        As in :class:`LDE`.
    n_jobs : int, default=None
        Number of folds that are scored in parallel.

    Attributes
    ----------
    best_params_ : dict
        The best ``k1``, ``k2`` and ``n_components``; the first of equals.
    best_score_ : float
        Their mean score over the folds.
    best_index_ : int
        Their position in ``cv_results_``.
    cv_results_ : dict
        Parameters, test scores and ranks, keyed and ordered as in ``GridSearchCV``.
    components_ : ndarray of shape (n_components, n_features)
        The projection, refitted on all the data.
    eigenvalues_ : ndarray of shape (n_components,)
        As in :class:`LDE`.
    mean_ : ndarray of shape (n_features,)
        Mean of the training data.
    n_components_ : int
        Dimension of the embedding.

    References
    ----------
    H. Chen, H. Chang and T. Liu, "Local discriminant embedding and its variants", CVPR
    2005.

    F. Dornaika, A. Bosaghzadeh and A. Assoum, "Model-less 3D head pose estimation using
    self-optimized Local Discriminant Embedding", VISAPP 2013.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skpose import LDECV
    >>> X, y = load_digits(return_X_y=True)
    >>> search = LDECV(n_components=(2, 20), k1=5, k2=(5, 20)).fit(X, y)
    >>> search.best_params_["n_components"]
    20
    """

    _parameter_constraints = {
        "n_components": [COUNT, "array-like"],
        "k1": [COUNT, "array-like"],
        "k2": [COUNT, "array-like"],
        "scoring": [str, callable, None],
        "cv": ["cv_object"],
        "heat_width": HEAT_WIDTH,
        "regularization": REGULARIZATION,
        "n_jobs": [Integral, None],
    }
    # Like GroupKFold, it asks for groups by default: ignoring them would leak people.
    __metadata_request__fit = {"groups": True}

    def __init__(
        self,
        *,
        n_components: int | Sequence[int] = (10, 20, 40),
        k1: int | Sequence[int] = (5, 10, 20),
        k2: int | Sequence[int] = (5, 20, 80),
        cv: Any = 5,
        scoring: Any = None,
        heat_width: float = 1.0,
        regularization: float | str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.k1 = k1
        self.k2 = k2
        self.cv = cv
        self.scoring = scoring
        self.heat_width = heat_width
        self.regularization = regularization
        self.n_jobs = n_jobs

    @with_callbacks
    @checked_fit
    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Score the grid, then learn the projection with the best sizes.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training data.
        y : array-like of shape (n_samples,) or (n_samples, n_columns)
            Each distinct value, or each distinct row, is a class.
        groups : array-like of shape (n_samples,), default=None
            The person in each sample. Nobody is then on both sides of a fold.

        Returns
        -------
        self : object
            The fitted embedding.
        """
        X, labels, values = self._validate_training(X, y)
        check_consistent_length(X, groups)
        samples = reduce_samples(X, labels, values)
        grid = {
            "k1": _check_grid(self.k1, "k1"),
            "k2": _check_grid(self.k2, "k2"),
            "n_components": _check_grid(
                self.n_components, "n_components", samples.rank
            ),
        }
        # A scorer may go by the names of a DataFrame's columns.
        truth = y if hasattr(y, "iloc") else values
        folds = inner_folds(self.cv, X, labels, groups)
        with self._fit_task(X, y, len(folds)) as task:
            scores = Parallel(self.n_jobs, prefer="threads")(
                delayed(self._report_fold)(
                    task.subcontext("score-fold"), X, labels, truth, *fold, grid
                )
                for fold in folds
            )
            self._choose(grid, scores)
            return self._embed(samples, self.best_params_["n_components"])

    def scatters(self, samples: Samples) -> tuple[Array, Array]:
        k1, k2 = self.best_params_["k1"], self.best_params_["k2"]
        return lde_scatters(samples, k1, k2, self.heat_width)

    def _choose(self, grid: dict[str, list[int]], scores: list[list[float]]) -> None:
        self.cv_results_ = _tabulate(list(ParameterGrid(grid)), np.array(scores))
        self.best_index_ = int(self.cv_results_["rank_test_score"].argmin())
        self.best_params_ = self.cv_results_["params"][self.best_index_]
        self.best_score_ = float(self.cv_results_["mean_test_score"][self.best_index_])

    def _report_fold(self, context: CallbackContext, *args: Any) -> list[float]:
        with self._subtask(context):
            return self._score_fold(*args)

    def _score_fold(
        self,
        X: Array,
        labels: Array,
        y: Any,
        train: Array,
        test: Array,
        grid: dict[str, list[int]],
    ) -> list[float]:
        """Return the score of each candidate, in ``ParameterGrid`` order."""
        samples = reduce_samples(X[train], labels[train], train).sorted()
        queries = (X[test] - samples.mean) @ samples.axes
        scatters = partial(heat_scatters, samples, heat_width=self.heat_width)
        betweens, nearest = scatters(grid["k2"], same_class=False), []
        for within in scatters(grid["k1"], same_class=True):
            whiten = whitener(regularize(within, samples, self.regularization))
            for between in betweens:
                vectors = solve_generalized(between, whiten, samples)[1]
                vectors = vectors[:, : max(grid["n_components"])]
                known, unknown = samples.coordinates @ vectors, queries @ vectors
                for dimension in grid["n_components"]:
                    found = _nearest(unknown[:, :dimension], known[:, :dimension])
                    nearest.append(samples.y[found])  # here y holds the rows of X
        if self.scoring is None:
            return [np.mean(labels[rows] == labels[test]) for rows in nearest]
        scorer, values = get_scorer(self.scoring), np.asarray(y)
        truth = y.iloc[test] if hasattr(y, "iloc") else y[test]
        return [scorer(_Answers(values[rows]), X[test], truth) for rows in nearest]


class _Answers(BaseEstimator):
    """Shows a scorer the predictions that are already made."""

    def __init__(self, predictions: Array) -> None:
        self.predictions = predictions

    def predict(self, X: Any) -> Array:
        return self.predictions


def _check_grid(values: Any, name: str, limit: int | None = None) -> list[int]:
    grid = np.atleast_1d(values)
    if (
        grid.ndim != 1
        or grid.size == 0
        or grid.dtype.kind not in "iu"
        or grid.min() < 1
    ):
        raise ValueError(
            f"{name} must be a positive integer or a sequence of them; got {values!r}."
        )
    return list(dict.fromkeys(grid.clip(1, limit).tolist()))


def _nearest(queries: Array, known: Array) -> Array:
    # The nearest x maximises q.x - |x|^2 / 2, which is one matrix product.
    left = np.column_stack([queries, np.ones(len(queries))])
    right = np.column_stack([known, -np.einsum("ij,ij->i", known, known) / 2])
    blocks = gen_batches(len(left), max(_BLOCK_VALUES // len(known), _MIN_BLOCK_ROWS))
    return np.concatenate([(left[rows] @ right.T).argmax(axis=1) for rows in blocks])


def _tabulate(candidates: list[dict[str, int]], scores: Array) -> dict[str, Any]:
    """Lay out scores of shape (n_folds, n_candidates) as ``GridSearchCV`` does."""
    means = np.ascontiguousarray(scores.T).mean(axis=1)
    return {
        **{
            f"param_{name}": np.array([candidate[name] for candidate in candidates])
            for name in candidates[0]
        },
        "params": candidates,
        **{f"split{fold}_test_score": row for fold, row in enumerate(scores)},
        "mean_test_score": means,
        "std_test_score": scores.std(axis=0),
        "rank_test_score": rankdata(-means, method="min").astype(np.int32),
    }
