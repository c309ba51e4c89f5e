"""The parameters of the Rust core's methods, in the groups that methods share.

None leaves a parameter at the method's default, which the core alone knows: it depends on the preset.
"""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from typing_extensions import dataclass_transform

from castlist import _core
from castlist._inputs import Views

Class = TypeVar("Class", bound=type)
Automatic = float | Literal["auto"] | None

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
        entries = [f"{name} : default={default}\n    {text}" for name, default, text in known if name in own]
        head = inspect.cleandoc(cls.__doc__ or f"{summary}.")
        listed = "\n".join([*entries, _COMMON])
        cls.__doc__ = f"{head}\n\nParameters\n----------\n{listed}\n"
    dataclass(kw_only=True, eq=False, repr=False)(cls)
    return cls


def _text(value: Any) -> str:
    return "/".join(map(str, value)) if np.ndim(value) == 1 else str(value)


@parameters
class Method(BaseEstimator):  # type: ignore[misc]
    _method: ClassVar[str]

    features: Literal["auto", "raw", "embeddings", "pixels", "precomputed"] = "auto"
    views: Views = None
    n_jobs: int | None = None

    def _settings(self) -> tuple[str, list[tuple[str, str]]]:
        given = self.get_params(deep=False).items()
        own = ("features", "views", "n_jobs")
        return self._method, [
            (name, _text(value)) for name, value in given if value is not None and name not in own
        ]


@parameters
class Reduced(Method):
    weights: Literal["auto", "uniform"] | Sequence[float] | None = None
    components: int | None = None


@parameters
class Searching(Reduced):
    search: Literal["auto", "exact", "approximate"] | None = None


@parameters
class Neighbours(Searching):
    k: int | None = None


@parameters
class Iterated(Neighbours):
    decode: bool | None = None
    tolerance: float | None = None
    max_iterations: int | None = None


@parameters
class Fused(Iterated):
    preset: Literal["default", "paper"] | None = None
    scale: float | None = None
    fusion: Literal["late", "early"] | None = None


@parameters
class Kernels(Fused):
    kernel: Literal["heat", "binary", "rbf"] | None = None
    rbf_gamma: float | None = None


@parameters
class Consistent(Fused):
    mu: float | None = None
    solver: Literal["iterative", "dense", "band"] | None = None


@parameters
class Local(Searching):
    preset: Literal["default", "paper"] | None = None
    dimensions: int | None = None
    projection_k: int | None = None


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
    dimensions: int | None = None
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
