"""What the semi-supervised estimators share: fitting, new rows, and which rows to label next."""

import warnings
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import ClassifierTags
from sklearn.utils.validation import check_is_fitted, validate_data
from typing_extensions import Self, Unpack

from castlist import _core, _inputs
from castlist._inputs import Array, Features, Inputs, Integers, Links, Rows
from castlist._parameters import Method, estimator_names
from castlist.errors import InputError

SCIKIT_LEARN_GAMMA = 20.0
# exp(-x) is zero in floating point from about here.
MAX_EXPONENT = 700
SAMPLED_ROWS = 128


def automatic_gamma(views: list[Rows]) -> float:
    """scikit-learn's default, unless it would leave a tenth of the rows without any weight to another.

    Then it is the gamma at which nine rows in ten have a neighbour of weight exp(-4) or more.
    """
    reaches = []
    for view in views:
        # Not by a matrix product: NumPy's threads would go on spinning, and take cores from the fit.
        distances = cdist(view[:: -(-len(view) // SAMPLED_ROWS)], view, "sqeuclidean")
        # A row itself and its copies are no neighbours.
        nearest = np.where(distances > 1e-12 * distances.max(), distances, np.inf).min(1)
        reaches.append(float(np.quantile(nearest, 0.9)) if np.isfinite(nearest).all() else 0.0)
    reach = min(reaches)
    return SCIKIT_LEARN_GAMMA if SCIKIT_LEARN_GAMMA * reach < MAX_EXPONENT else 4 / reach


class Transducer(BaseEstimator):  # type: ignore[misc]
    n_jobs: int | None
    _signed = False

    def fit(self, X: Features, y: Any, **links: Unpack[Links]) -> Self:
        """Labels every row of X.

        Parameters
        ----------
        X : array of shape (rows, columns), or a list of such arrays, one for each view
        y : array of shape (rows,)
            Numbers or names, with -1, None, "" or pandas' NA for an unlabelled row.
        tracks : array of shape (rows,), optional
            Rows of one track have one class.
        frames : array of shape (rows,), optional
            Rows of one frame have different classes.
        spans : array of shape (rows, 2), optional
            The first and last frame of each row's track. Tracks that overlap have different classes.
        must_link, cannot_link : arrays of shape (pairs, 2), optional
            Pairs of rows, counted from 0, that have one class or different classes.

        Sets `classes_`, `transduction_` (where unknown, -1 among numbers and "" among names), `confidence_`,
        `label_distributions_`, `view_weights_`, `n_iter_` and `converged_`.
        """
        classes, labels = _inputs.read_labels(self, y, signed=self._signed)
        with estimator_names():
            inputs, report = self._propagate(X, labels, links)
        self.classes_, self._inputs, self._predictor = classes, inputs, report["predictor"]
        self.transduction_: Array = _inputs.name_rows(classes, report["classes"])
        self.confidence_: Array = report["confidences"]
        self.view_weights_: Array = report["view_weights"]
        # scikit-learn counts a solve with nothing to do as one iteration.
        self.n_iter_: int = max(report["iterations"], 1)
        self.converged_: bool = report["converged"]
        self._scores = report["scores"]
        self.label_distributions_: Any = self._scores[:, : len(classes)]
        if not len(self._scores):
            named = np.flatnonzero(report["classes"] >= 0)
            entries = (self.confidence_[named], (named, report["classes"][named]))
            self.label_distributions_ = sparse.csr_array(entries, shape=(len(labels), len(classes)))
        if not self.converged_:
            message = f"max_iter={self.n_iter_} was reached without convergence."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict_proba(self, X: Features) -> Array:
        """Each new row's share for each of `classes_`. A row of zeros is unknown."""
        check_is_fitted(self)
        if self._predictor is None:
            votes = np.asarray(self._weights_to_fitted(X) @ self.label_distributions_)
            return np.asarray(votes / np.maximum(votes.sum(1, keepdims=True), np.finfo(float).tiny))
        new, classes = _inputs.read_views(self, X, reset=False), len(self.classes_)
        threads = _inputs.threads(self.n_jobs)
        shares = _core.predict(self._predictor, new, self._inputs.views, self._scores, classes, threads)
        return shares[:, :classes]

    def predict(self, X: Features) -> Array:
        """Each new row's class, or where it is unknown -1 among numbers and "" among names."""
        shares = self.predict_proba(X)
        best = shares.argmax(1) if shares.shape[1] else 0
        return _inputs.name_rows(self.classes_, np.where(shares.any(1), best, -1))

    def score(self, X: Features, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the labelled rows of y, so that cross-validation works on partly labelled data."""
        predicted = self.predict(X).astype(object)
        classes, labels = _inputs.read_labels(self, y, signed=self._signed and -1 in self.classes_.tolist())
        if len(labels) != len(predicted):
            raise InputError(
                f"inconsistent numbers of samples: {len(predicted)} rows, but {len(labels)} labels"
            )
        known = labels >= 0
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(np.average(predicted[known] == classes[labels[known]].astype(object), weights=weights))

    def suggest(self, count: int = 10, *, rule: str | None = None, random_state: int = 0) -> Integers:
        """Up to `count` unlabelled rows of the fitted data, the most useful to label first.

        `rule` is "clp" (k-means; the default with features), "uncertainty" (the default on a graph),
        "v-optimal", "sigma-optimal", "model-change", "random", or "auto" (the default for `Auto`).
        """
        check_is_fitted(self)
        for name, value in (("count", count), ("random_state", random_state)):
            if not isinstance(value, Integral) or value < 0:
                raise InputError(f"{name} must be a whole number of at least 0, not {value!r}")
        settings, inputs = self._chooser()
        rule = rule or ("auto" if settings[0] == "auto" else "clp" if inputs.edges is None else "uncertainty")
        rows = _core.choose_rows(settings, inputs, rule, count, random_state, _inputs.threads(self.n_jobs))
        return np.array(rows, np.int64)

    def _read_graph(self, X: Features, *, reset: bool) -> Any:
        X = validate_data(self, X, reset=reset, accept_sparse="csr")
        return _inputs.read_weights(X, (X.shape[1] if reset else None, self.n_features_in_))

    def _weights_to_fitted(self, X: Features) -> Any:
        return self._read_graph(X, reset=False)

    def _is_precomputed(self) -> bool:
        raise NotImplementedError

    def _propagate(self, X: Features, labels: Integers, links: Links) -> tuple[Inputs, dict[str, Any]]:
        raise NotImplementedError

    def _chooser(self) -> tuple[tuple[str, list[tuple[str, str]]], Inputs]:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags = ClassifierTags()
        tags.input_tags.sparse = tags.target_tags.required = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self._is_precomputed()
        return tags


class SemiSupervisedClassifier(ClassifierMixin):  # type: ignore[misc]
    def score(self: Any, X: Features, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the labelled rows of y."""
        return Transducer.score(self, X, y, sample_weight)


class MethodTransducer(Transducer, Method):
    _usual_features = "raw"

    def _is_precomputed(self) -> bool:
        return self.features == "precomputed"

    def _propagate(self, X: Features, labels: Integers, links: Links) -> tuple[Inputs, dict[str, Any]]:
        weights = self._read_graph(X, reset=True) if self._is_precomputed() else None
        views = _inputs.read_views(self, X, reset=True) if weights is None else []
        kind = _inputs.kind_of(self.features, X, self._usual_features)
        inputs = _inputs.gather(views, weights, kind, labels, links)
        return inputs, _core.fit_method(self._settings(), inputs, _inputs.threads(self.n_jobs))

    def _chooser(self) -> tuple[tuple[str, list[tuple[str, str]]], Inputs]:
        return self._settings(), self._inputs


class Iteration(Transducer):
    """scikit-learn's two estimators."""

    kernel: Any
    gamma: float | str
    n_neighbors: int
    max_iter: int
    tol: float
    band: float | None
    search: str
    views: _inputs.Views

    def _is_precomputed(self) -> bool:
        return isinstance(self.kernel, str) and self.kernel == "precomputed"

    def _propagate(self, X: Features, labels: Integers, links: Links) -> tuple[Inputs, dict[str, Any]]:
        self._validate_params()
        if self.band is not None and self.kernel != "knn":
            raise InputError("band needs kernel='knn'")
        views, weights = [], None
        if self._is_precomputed():
            self.X_ = weights = self._read_graph(X, reset=True)
        elif callable(self.kernel):
            self.X_ = X = validate_data(self, X, accept_sparse=["csr", "csc"])
            weights = _inputs.read_weights(self.kernel(X, X), (X.shape[0], X.shape[0]))
        else:
            views = _inputs.read_views(self, X, reset=True)
            self.X_ = views[0] if len(views) == 1 else views
        self._dense = weights if isinstance(weights, np.ndarray) else None
        # A dense matrix goes to the core as it is, and an empty one of its shape stands in for it here.
        edges = weights if self._dense is None else sparse.coo_array(self._dense.shape)
        inputs = _inputs.gather(views, edges, "raw", labels, links)
        settings = {"alpha": None, **self.get_params(deep=False), "dense": self._dense}
        self.gamma_ = SCIKIT_LEARN_GAMMA if isinstance(self.gamma, str) else float(self.gamma)
        if self.gamma == "auto" and self.kernel == "rbf" and len({len(view) for view in views}) == 1:
            self.gamma_ = automatic_gamma(views)
        settings["gamma"] = self.gamma_
        settings["kernel"] = self.kernel if weights is None else "precomputed"
        return inputs, _core.fit_spreading(settings, inputs, _inputs.threads(self.n_jobs))

    def _weights_to_fitted(self, X: Features) -> Any:
        if self._is_precomputed():
            return self._read_graph(X, reset=False)
        X = validate_data(self, X, accept_sparse=["csr", "csc"], reset=False)
        return _inputs.read_weights(self.kernel(self.X_, X), (self.X_.shape[0], X.shape[0])).T

    def _chooser(self) -> tuple[tuple[str, list[tuple[str, str]]], Inputs]:
        """LGC solves for what this iteration tends to."""
        given = {"mu": 1 / getattr(self, "alpha", 0.99) - 1, "k": self.n_neighbors, "search": self.search}
        given["kernel"] = "binary"
        if self.kernel == "rbf" and self.gamma_ > 0:
            given |= {"kernel": "rbf", "rbf_gamma": self.gamma_}
        inputs = self._inputs
        if self._dense is not None:
            inputs = replace(inputs, edges=_inputs.edges_of(self._dense))
        return ("lgc", [(name, str(value)) for name, value in given.items()]), inputs
