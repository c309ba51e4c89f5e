"""The parameters of the Rust core's methods, in the groups that methods share.

None leaves a parameter at the method's default, which the core alone knows: it depends on the preset.
"""

import inspect
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from typing_extensions import dataclass_transform

from castlist import _core
from castlist._inputs import Views
from castlist.errors import InputError

Class = TypeVar("Class", bound=type)
Automatic = float | Literal["auto"] | None

# The core and the command have the papers' names, and the estimators scikit-learn's.
ESTIMATOR_NAMES = {
    "k": "n_neighbors",
    "projection_k": "projection_neighbors",
    "dimensions": "n_components",
    "components": "pca_components",
    "rbf_gamma": "gamma",
    "tolerance": "tol",
    "max_iterations": "max_iter",
}

_COMMON = """features : str, default="auto"
    "raw" rows are used as they are, "embeddings" get unit length, and "pixels" also lose their brightness.
    "auto" takes uint8 for pixels. "precomputed" says that X holds the weights of a graph.
views : int or list of int, default=None
    The number or the widths of the views that lie side by side in X. X may also be a list of views.
n_jobs : int, default=None
    Threads. None uses every core."""


@dataclass_transform(kw_only_default=True, eq_default=False)
def parameters(cls: Class) -> Class:
    """Makes the constructor, which only stores its arguments, and documents them as the core does."""
    if method := cls.__dict__.get("_method"):
        summary, known = _core.describe_method(method)
        own = {name for base in cls.__mro__ for name in inspect.get_annotations(base)}
        renamed = {ESTIMATOR_NAMES.get(name, name): (default, text) for name, default, text in known}
        entries = [
            f"{name} : default={default}\n    {text.replace('rbf_gamma', 'gamma')}"
            for name, (default, text) in renamed.items()
            if name in own
        ]
        head = inspect.cleandoc(cls.__doc__ or f"{summary}.")
        listed = "\n".join([*entries, _COMMON])
        cls.__doc__ = f"{head}\n\nParameters\n----------\n{listed}\n"
    dataclass(kw_only=True, eq=False, repr=False)(cls)
    return cls


@contextmanager
def estimator_names() -> Iterator[None]:
    """Makes the core's refusal of a parameter call it what the estimator does."""
    try:
        yield
    except InputError as error:
        error.args = (
            re.sub(r"^\w+(?= must)", lambda name: ESTIMATOR_NAMES.get(name[0], name[0]), str(error)),
        )
        raise


def _text(value: Any) -> str:
    return "/".join(map(str, value)) if np.ndim(value) == 1 else str(value)


@parameters
class Method(BaseEstimator):  # type: ignore[misc]
    _method: ClassVar[str]

    features: Literal["auto", "raw", "embeddings", "pixels", "precomputed"] = "auto"
    views: Views = None
    n_jobs: int | None = None

    def _settings(self) -> tuple[str, list[tuple[str, str]]]:
        given = self.get_params(deep=False)
        names = (name for name, *_ in _core.describe_method(self._method)[1])
        values = ((name, given.get(ESTIMATOR_NAMES.get(name, name))) for name in names)
        return self._method, [(name, _text(value)) for name, value in values if value is not None]


@parameters
class Reduced(Method):
    weights: Literal["auto", "uniform"] | Sequence[float] | None = None
    pca_components: int | None = None


@parameters
class Searching(Reduced):
    search: Literal["auto", "exact", "approximate"] | None = None


@parameters
class Neighbours(Searching):
    n_neighbors: int | None = None


@parameters
class Iterated(Neighbours):
    decode: bool | None = None
    tol: float | None = None
    max_iter: int | None = None


@parameters
class Fused(Iterated):
    preset: Literal["default", "paper"] | None = None
    scale: float | None = None
    fusion: Literal["late", "early"] | None = None


@parameters
class Kernels(Fused):
    kernel: Literal["heat", "binary", "rbf"] | None = None
    gamma: float | None = None


@parameters
class Consistent(Fused):
    mu: float | None = None
    solver: Literal["iterative", "dense", "band"] | None = None


@parameters
class Local(Searching):
    preset: Literal["default", "paper"] | None = None
    n_components: int | None = None
    projection_neighbors: int | None = None


@parameters
class Optimised(Local):
    rounds: int | None = None
    bandwidth: float | None = None


@parameters
class MultiGraph(Local):
    projection: Literal["shared", "separate", "none"] | None = None
    link_weight: float | None = None
    rounds: int | None = None


@parameters
class Banded(Method):
    band: float | None = None
    band_mode: Literal["inside", "anchored", "masked"] | None = None


@parameters
class Constrained(Method):
    beta: float | None = None
    gamma: Automatic = None
    alpha: float | None = None
    diffusion: Literal["nearest", "threshold"] | None = None
    threshold: Automatic = None


@parameters
class Discriminant(Reduced):
    n_components: int | None = None
    ridge: float | None = None
    absolute_ridge: Automatic = None
    unit_columns: bool | None = None
    metric: Literal["cosine", "euclidean"] | None = None


@parameters
class Smooth(Discriminant, Neighbours):
    beta: float | None = None


@parameters
class Diverse(Smooth):
    bandwidth: float | None = None
    diversity: float | None = None
