"""Label propagation as scikit-learn estimators. Unlabelled and unknown rows are -1, or among names "".

>>> from castlist.semi_supervised import LabelSpreading
>>> X = [[0.0], [0.1], [1.0], [1.1], [9.0], [9.1]]
>>> LabelSpreading(kernel="knn", n_neighbors=1).fit(X, [0, -1, 1, -1, -1, -1]).transduction_.tolist()
[0, 0, 1, 1, -1, -1]
"""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, ClassVar, Literal

from sklearn.utils._param_validation import Interval, StrOptions

from castlist import _parameters as groups
from castlist._inputs import Views
from castlist._parameters import Automatic, parameters
from castlist._transducer import Iteration, MethodTransducer, SemiSupervisedClassifier

__all__ = [
    "Auto",
    "CAMLP",
    "CMLPPCLP",
    "GFHF",
    "GoLPPClassifier",
    "LDAClassifier",
    "LGC",
    "LNP",
    "LPPClassifier",
    "LabelPropagation",
    "LabelSpreading",
    "MAD",
    "MLAN",
    "MLPPCLP",
    "MMPClassifier",
    "NPEClassifier",
    "OLPPClassifier",
    "OMNIProp",
    "PBMLPPCLP",
    "PCBMLPPCLP",
    "PCLPPClassifier",
    "Poisson",
    "SDAClassifier",
    "SSDLClassifier",
]

_Kernel = Literal["rbf", "knn", "precomputed"] | Callable[[Any, Any], Any]
_Search = Literal["auto", "exact", "approximate"]
_CONSTRAINTS: dict[str, list[Any]] = {
    "kernel": [StrOptions({"knn", "rbf", "precomputed"}), callable],
    "gamma": [StrOptions({"auto"}), Interval(Real, 0, None, closed="left")],
    "n_neighbors": [Interval(Integral, 1, None, closed="left")],
    "max_iter": [Interval(Integral, 1, None, closed="left")],
    "tol": [Interval(Real, 0, None, closed="left")],
    "band": [None, Interval(Real, 0, 2, closed="right")],
    "search": [StrOptions({"auto", "exact", "approximate"})],
}


class LabelPropagation(SemiSupervisedClassifier, Iteration):
    """scikit-learn's `LabelPropagation`: given labels stay fixed, and other rows take their neighbours' mean.

    Parameters
    ----------
    kernel : "rbf", "knn", "precomputed" or callable, default="rbf"
        "knn" is the mean of the graph of nearest neighbours and its transpose; scikit-learn's is one-way.
    gamma : float or "auto", default="auto"
        "auto" is scikit-learn's 20, or less where the rows are so far apart that its weights would be zero.
        `gamma_` holds the value that was used.
    n_neighbors, max_iter, tol
        As in scikit-learn.
    n_jobs : int, default=None
        Threads. None uses every core.
    band : float, default=None
        With "knn", neighbours lie within half this share of the rows from each other.
    search : "auto", "exact" or "approximate", default="auto"
        "auto" is exact up to 4,000 rows, and then finds at least 95% of the neighbours.
    views : int or list of int, default=None
        The number or the widths of the views that lie side by side in X. X may also be a list of views.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = _CONSTRAINTS

    def __init__(
        self,
        kernel: _Kernel = "rbf",
        *,
        gamma: float | Literal["auto"] = "auto",
        n_neighbors: int = 7,
        max_iter: int = 1000,
        tol: float = 1e-3,
        n_jobs: int | None = None,
        band: float | None = None,
        search: _Search = "auto",
        views: Views = None,
    ) -> None:
        self.kernel, self.gamma, self.n_neighbors = kernel, gamma, n_neighbors
        self.max_iter, self.tol, self.n_jobs = max_iter, tol, n_jobs
        self.band, self.search, self.views = band, search, views


class LabelSpreading(SemiSupervisedClassifier, Iteration):
    """scikit-learn's `LabelSpreading`: each row takes the share `alpha` of its scores from its neighbours.

    The other parameters are those of `LabelPropagation`.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **_CONSTRAINTS,
        "alpha": [Interval(Real, 0, 1, closed="neither")],
    }

    def __init__(
        self,
        kernel: _Kernel = "rbf",
        *,
        gamma: float | Literal["auto"] = "auto",
        n_neighbors: int = 7,
        alpha: float = 0.2,
        max_iter: int = 30,
        tol: float = 1e-3,
        n_jobs: int | None = None,
        band: float | None = None,
        search: _Search = "auto",
        views: Views = None,
    ) -> None:
        self.kernel, self.gamma, self.n_neighbors, self.alpha = kernel, gamma, n_neighbors, alpha
        self.max_iter, self.tol, self.n_jobs = max_iter, tol, n_jobs
        self.band, self.search, self.views = band, search, views


@parameters
class Auto(MethodTransducer):
    """The default method, for face embeddings or crops: it names whole tracks and leaves strangers unknown.

    `label_distributions_` is sparse, and holds each named row's confidence. Since it may give no class, it is
    not tagged as a classifier.
    """

    _method = "auto"
    _usual_features = "embeddings"


class _Classifier(SemiSupervisedClassifier, MethodTransducer):
    _signed = True


@parameters
class _Nearest(_Classifier):
    decode: bool | None = None


@parameters
class MLPPCLP(_Classifier, groups.MultiGraph, groups.Consistent):
    _method = "mlpp-clp"


@parameters
class CMLPPCLP(_Classifier, groups.MultiGraph, groups.Consistent, groups.Constrained):
    _method = "cmlpp-clp"


@parameters
class PBMLPPCLP(_Classifier, groups.MultiGraph, groups.Consistent, groups.Banded):
    _method = "pb-mlpp-clp"


@parameters
class PCBMLPPCLP(_Classifier, groups.MultiGraph, groups.Consistent, groups.Banded, groups.Constrained):
    _method = "pcb-mlpp-clp"


@parameters
class LGC(_Classifier, groups.Kernels, groups.Consistent):
    _method = "lgc"


@parameters
class GFHF(_Classifier, groups.Kernels):
    _method = "gfhf"


@parameters
class MAD(_Classifier, groups.Kernels):
    _method = "mad"

    mu1: float | None = None
    mu2: Automatic = None
    mu3: float | None = None
    dummy: bool | None = None


@parameters
class OMNIProp(_Classifier, groups.Kernels):
    _method = "omni-prop"

    prior: Automatic = None


@parameters
class CAMLP(_Classifier, groups.Kernels):
    _method = "camlp"

    coupling: Automatic = None
    affinity: float | None = None


@parameters
class MLAN(_Classifier, groups.Iterated):
    _method = "mlan"

    rounds: int | None = None


@parameters
class LNP(_Classifier, groups.Iterated):
    _method = "lnp"

    mu: float | None = None


@parameters
class Poisson(_Classifier, groups.Kernels):
    _method = "poisson"

    screening: float | None = None


@parameters
class LPPClassifier(_Classifier, groups.Local, groups.Consistent):
    _method = "lpp"


@parameters
class NPEClassifier(_Classifier, groups.Local, groups.Consistent):
    _method = "npe"


@parameters
class OLPPClassifier(_Classifier, groups.Local, groups.Consistent):
    _method = "olpp"


@parameters
class PCLPPClassifier(_Classifier, groups.Local, groups.Consistent):
    _method = "pclpp"


@parameters
class GoLPPClassifier(_Classifier, groups.Optimised, groups.Consistent):
    _method = "golpp"


@parameters
class LDAClassifier(_Nearest, groups.Discriminant):
    _method = "lda"


@parameters
class SDAClassifier(_Nearest, groups.Smooth):
    _method = "sda"


@parameters
class SSDLClassifier(_Nearest, groups.Diverse):
    _method = "ssdl"


@parameters
class MMPClassifier(_Nearest, groups.Discriminant, groups.Neighbours):
    _method = "mmp"
