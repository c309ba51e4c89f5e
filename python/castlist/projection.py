"""Projections as scikit-learn transformers. LDA, SDA, SSDL and MMP read y, with -1 for unlabelled rows.

>>> from castlist.projection import SDA
>>> X = [[0.0, 0.0], [0.0, 1.0], [0.0, 2.0], [5.0, 0.0], [5.0, 1.0], [5.0, 2.0]]
>>> projected = SDA().fit(X, [-1, 0, -1, -1, 1, -1]).transform([[1.0, 7.0], [4.0, 7.0]])
>>> (projected > 0).tolist()
[[False], [True]]
"""

from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted
from typing_extensions import Self, Unpack

from castlist import _core, _inputs
from castlist import _parameters as groups
from castlist._inputs import Array, Features, Links, Rows
from castlist._parameters import estimator_names, parameters
from castlist.errors import InputError

__all__ = ["LDA", "LPP", "MLPP", "MMP", "NPE", "OLPP", "PCLPP", "SDA", "SSDL", "GoLPP"]


class _Projection(ClassNamePrefixFeaturesOutMixin, TransformerMixin, groups.Method):  # type: ignore[misc]
    def fit(self, X: Features, y: Any = None, **links: Unpack[Links]) -> Self:
        """Learns one map for each view. The links are those of `castlist.semi_supervised`.

        Sets `mean_`, `components_` (dimensions by columns) and `eigenvalues_`, which are lists if there are
        several views, and `view_weights_`.
        """
        if self.features == "precomputed":
            raise InputError("a projection needs features, not a graph")
        views = _inputs.read_views(self, X, reset=True)
        labels = np.full(len(views[0]), -1, np.int64)
        if isinstance(self, groups.Discriminant):
            labels = _inputs.read_labels(self, y, signed=True)[1]
        inputs = _inputs.gather(views, None, _inputs.kind_of(self.features, X, "raw"), labels, links)
        with estimator_names():
            report = _core.fit_projection(self._settings(), inputs, _inputs.threads(self.n_jobs))
        means, matrices, eigenvalues = map(list, zip(*report["arrays"], strict=True))
        arrays: list[Any] = [means, [matrix.T for matrix in matrices], eigenvalues]
        self.mean_, self.components_, self.eigenvalues_ = (
            each if len(each) > 1 else each[0] for each in arrays
        )
        self.view_weights_: Array = report["view_weights"]
        self._projections, self._widths = report["projections"], [view.shape[1] for view in views]
        self._n_features_out = sum(map(len, eigenvalues))
        return self

    def transform(self, X: Features) -> Rows:
        """Projects any rows, to unit length unless `metric` is "euclidean". Views come out side by side."""
        check_is_fitted(self)
        views = _inputs.read_views(self, X, reset=False)
        if [view.shape[1] for view in views] != self._widths:
            raise InputError(f"X must have views of {self._widths} columns, as in fit")
        projected = _core.project_rows(self._projections, views, _inputs.threads(self.n_jobs))
        return projected[0] if len(projected) == 1 else np.hstack(projected)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = isinstance(self, groups.Discriminant)
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


@parameters
class MLPP(_Projection, groups.MultiGraph):
    """Multi-graph locality preserving projection: it keeps tracks together and weighs views."""

    _method = "mlpp-clp"


@parameters
class LPP(_Projection, groups.Local):
    """Locality preserving projection."""

    _method = "lpp"


@parameters
class NPE(_Projection, groups.Local):
    """Neighbourhood preserving embedding."""

    _method = "npe"


@parameters
class OLPP(_Projection, groups.Local):
    """Orthogonal LPP."""

    _method = "olpp"


@parameters
class PCLPP(_Projection, groups.Local):
    """Pairwise constrained LPP."""

    _method = "pclpp"


@parameters
class GoLPP(_Projection, groups.Optimised):
    """Graph-optimised LPP."""

    _method = "golpp"


@parameters
class LDA(_Projection, groups.Discriminant):
    """Regularised linear discriminant analysis."""

    _method = "lda"


@parameters
class SDA(_Projection, groups.Smooth):
    """Semi-supervised discriminant analysis."""

    _method = "sda"


@parameters
class SSDL(_Projection, groups.Diverse):
    """SDA with similarity and diversity."""

    _method = "ssdl"


@parameters
class MMP(_Projection, groups.Discriminant, groups.Neighbours):
    """Maximum margin projection."""

    _method = "mmp"
