"""Checks what an estimator is given, and puts it into the arrays that the Rust core borrows."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from castlist.errors import InputError

Rows: TypeAlias = NDArray[np.float32]
Integers: TypeAlias = NDArray[np.int64]
Array: TypeAlias = NDArray[Any]
# An array, a data frame, a sparse matrix, or a list of one of those for each view.
Features: TypeAlias = Any
Views: TypeAlias = int | Sequence[int] | None

# Sparse features are made dense, up to 8 GB.
MAX_DENSE_CELLS = 2**31


class Links(TypedDict, total=False):
    """What `fit` takes beside the features and labels."""

    tracks: ArrayLike | None
    frames: ArrayLike | None
    spans: ArrayLike | None
    must_link: ArrayLike | None
    cannot_link: ArrayLike | None


@dataclass
class Inputs:
    views: list[Rows]
    kind: str
    edges: tuple[Integers, Integers, NDArray[np.float64]] | None
    labels: Integers
    classes: int
    tracks: Integers | None
    frames: Integers | None
    spans: Integers | None
    must_link: Integers
    cannot_link: Integers


def threads(n_jobs: int | None) -> int:
    """0 stands for every core."""
    if n_jobs is None or n_jobs == -1:
        return 0
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
    cores = os.cpu_count() or 1
    return min(int(n_jobs), cores) if n_jobs > 0 else max(cores + 1 + int(n_jobs), 1)


def is_list_of_views(X: Features) -> bool:
    return isinstance(X, list | tuple) and len(X) > 0 and all(getattr(view, "ndim", 0) == 2 for view in X)


def kind_of(features: str, X: Features, usual: str) -> str:
    if features != "auto":
        return "raw" if features == "precomputed" else features
    first = X[0] if is_list_of_views(X) else X
    return "pixels" if getattr(first, "dtype", None) == np.uint8 else usual


def read_views(estimator: Any, X: Features, *, reset: bool) -> list[Rows]:
    """Contiguous float32 input is borrowed, not copied."""
    options = {"accept_sparse": "csr", "dtype": np.float32, "order": "C"}
    # A projection cannot be fitted to one row.
    options["ensure_min_samples"] = 2 if reset and hasattr(estimator, "n_components") else 1
    if not is_list_of_views(X):
        return _split(_dense(validate_data(estimator, X, reset=reset, **options)), estimator.views)
    views = [_dense(check_array(view, estimator=estimator, **options)) for view in X]
    shape = (1, sum(view.shape[1] for view in views))
    validate_data(estimator, np.broadcast_to(0.0, shape), reset=reset, skip_check_array=True)
    return views


def _dense(X: Any) -> Rows:
    if not sparse.issparse(X):
        return np.asarray(np.require(X, requirements=("C", "A")))
    if X.shape[0] * X.shape[1] > MAX_DENSE_CELLS:
        raise InputError(
            f"sparse features of shape {X.shape} are too large: reduce them, as with TruncatedSVD"
        )
    return np.asarray(X.toarray())


def _split(X: Rows, views: Views) -> list[Rows]:
    if views is None:
        return [X]
    columns = X.shape[1]
    widths = np.full(max(views, 0), columns // max(views, 1)) if isinstance(views, int) else np.asarray(views)
    if widths.ndim != 1 or widths.dtype.kind not in "iu" or widths.sum() != columns or widths.min() < 1:
        raise InputError(
            f"views must divide the {columns} columns, or be widths that add up to them: {views!r}"
        )
    return [np.ascontiguousarray(view) for view in np.split(X, np.cumsum(widths)[:-1], axis=1)]


def read_weights(weights: Any, shape: tuple[int | None, int]) -> Any:
    weights = check_array(weights, accept_sparse="csr", dtype=np.float64, order="C", ensure_non_negative=True)
    if weights.shape != (shape[0] or weights.shape[0], shape[1]):
        raise InputError(f"the weights must have shape {shape}, not {weights.shape}")
    return weights


def edges_of(weights: Any) -> tuple[Integers, Integers, NDArray[np.float64]]:
    entries = sparse.coo_array(weights)
    return entries.row.astype(np.int64), entries.col.astype(np.int64), np.ascontiguousarray(entries.data)


def read_labels(estimator: Any, y: Any, *, signed: bool) -> tuple[Array, Integers]:
    """The classes, and each row's index among them or -1.

    Unlabelled rows are -1 or pandas' NA, or among names also None, NaN, "" and "-1". With `signed`, labels of
    only -1 and 1 are two classes, as they are to scikit-learn's classifiers.
    """
    if y is None:
        raise ValueError(f"{type(estimator).__name__} requires y to be passed, but the target y is None")
    if isinstance(y, list | tuple) and any(isinstance(label, str) for label in y):
        # NumPy would make names of -1.0 and NaN.
        y = np.array(y, object)
    elif hasattr(y, "isna") and np.asarray(y.isna()).any():
        # scikit-learn would make floats of nullable integers.
        y = np.asarray(y.astype(object))
    y = column_or_1d(y, warn=True)
    if y.dtype.kind in "OU":
        known = np.array([_is_label(label) for label in y.tolist()], bool)
        if len({isinstance(label, str) for label in y[known]}) > 1:
            raise InputError("y mixes names with numbers other than -1")
    else:
        y = check_array(y, ensure_2d=False, dtype=None, input_name="y")
        known = (y != -1) | (signed and bool(np.all((y == -1) | (y == 1))))
    classes, codes = np.unique(y[known], return_inverse=True)
    if y.dtype.kind == "O" and len(classes) and not isinstance(classes[0], str):
        classes = np.array(classes.tolist())
    if classes.dtype.kind in "fO" and len(classes):
        check_classification_targets(classes[:20] if classes.dtype.kind == "O" else y[known].astype(float))
    labels = np.full(len(y), -1, np.int64)
    labels[known] = codes
    return classes, labels


def _is_label(value: Any) -> bool:
    # NaN differs from itself, and pandas' NA gives no truth value.
    is_itself = value == value
    return isinstance(is_itself, bool | np.bool_) and bool(is_itself) and value not in (None, -1, "", "-1")


def gather(views: list[Rows], weights: Any, kind: str, labels: Integers, links: Links) -> Inputs:
    if unknown := set(links) - set(Links.__annotations__):
        raise TypeError(f"fit takes no {unknown.pop()!r}, but {', '.join(Links.__annotations__)}")
    rows = len(views[0]) if views else weights.shape[0]
    if len(labels) != rows:
        raise InputError(f"inconsistent numbers of samples: {rows} rows, but {len(labels)} labels")
    tracks, frames, spans = links.get("tracks"), links.get("frames"), links.get("spans")
    return Inputs(
        views=views,
        kind=kind,
        edges=None if weights is None else edges_of(weights),
        labels=labels,
        classes=int(labels.max()) + 1,
        tracks=None if tracks is None else _numbered(tracks),
        frames=None if frames is None else _whole("frames", column_or_1d(frames)),
        spans=None if spans is None else _pairs("spans", spans),
        must_link=_pairs("must_link", links.get("must_link")),
        cannot_link=_pairs("cannot_link", links.get("cannot_link")),
    )


def _numbered(tracks: ArrayLike) -> Integers:
    keys = column_or_1d(tracks)
    if keys.dtype.kind in "fO" and any(key is None or key != key for key in keys.tolist()):
        raise InputError("tracks has a missing value: give such a row a track of its own")
    return np.asarray(np.unique(keys, return_inverse=True)[1], np.int64)


def _whole(name: str, values: Array) -> Integers:
    if values.dtype.kind not in "iuf" or not np.all(np.isfinite(values) & (values == np.round(values))):
        raise InputError(f"{name} must hold whole numbers")
    return values.astype(np.int64).ravel()


def _pairs(name: str, pairs: Any) -> Integers:
    values = np.asarray(() if pairs is None else sorted(pairs) if isinstance(pairs, set) else pairs)
    if values.size and values.shape[1:] != (2,):
        raise InputError(f"{name} must be a list of pairs, not of shape {values.shape}")
    return _whole(name, values)


def name_rows(classes: Array, indices: Array) -> Array:
    """The class at each index, and for unknown -1 among numbers and "" among names."""
    if np.all(indices >= 0):
        return np.asarray(classes[indices])
    kind = classes.dtype.kind
    dtype = np.int64 if kind in "ub" else classes.dtype
    unknown = np.array([-1 if kind in "ifub" else ""], dtype)
    return np.asarray(np.concatenate([classes.astype(dtype), unknown])[indices])
