"""The scikit-learn estimators, against scikit-learn's own checks and results."""

import doctest
import pickle
import signal
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import semi_supervised as theirs
from sklearn.datasets import load_digits, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from castlist import _core, projection, semi_supervised
from castlist._parameters import ESTIMATOR_NAMES
from castlist.errors import ContradictionError, InputError
from castlist.projection import MLPP, SDA
from castlist.semi_supervised import CMLPPCLP, LGC, Auto, LabelPropagation, LabelSpreading

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

ESTIMATORS = [getattr(module, name) for module in (semi_supervised, projection) for name in module.__all__]
METHODS = [
    estimator for estimator in ESTIMATORS[: len(semi_supervised.__all__)] if hasattr(estimator, "_method")
]


def hide(truth, every):
    return np.where(np.arange(len(truth)) % every == 0, truth, -1)


def faces(truth, seed=0):
    people = np.random.default_rng(0).normal(size=(max(truth) + 1, 128))
    return (people[truth] + np.random.default_rng(seed + 1).normal(0, 0.8, (len(truth), 128))).astype("f4")


@pytest.fixture(scope="module")
def digits():
    X, truth = load_digits(return_X_y=True)
    return X[:600] / 16, truth[:600]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator", [*(make() for make in ESTIMATORS), LabelSpreading("knn"), LabelPropagation("knn")], ids=repr
)
def test_scikit_learn_accepts(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert {it["check_name"]: it["exception"] for it in results if it["status"] == "failed"} == {}


def test_every_method_and_parameter_of_the_core_has_its_estimator():
    with pytest.raises(InputError) as refusal:
        _core.describe_method("?")
    names = str(refusal.value).split("one of ")[1].split(", not")[0].split(", ")
    assert sorted(estimator._method for estimator in METHODS) == sorted(names)
    for estimator in METHODS:
        known = {ESTIMATOR_NAMES.get(name, name) for name, *_ in _core.describe_method(estimator._method)[1]}
        assert set(estimator().get_params()) == known | {"features", "views", "n_jobs"}, estimator
        assert all(f"{name} : " in estimator.__doc__ for name in known)


def one_way_graph(known, new):
    return sparse.csr_array(
        np.argsort(np.argsort(-np.asarray(known) @ np.asarray(new).T, 1), 1) < 9, dtype=float
    )


@pytest.mark.parametrize("name", ["LabelSpreading", "LabelPropagation"])
@pytest.mark.parametrize("kernel", ["rbf", one_way_graph, lambda a, b: (a @ b.T) ** 8])
@pytest.mark.parametrize("max_iter", [7, 400])
def test_results_equal_scikit_learns_on_the_same_graph(digits, name, kernel, max_iter):
    X, y = digits[0][:300], hide(digits[1][:300], 3)
    ours, reference = (
        getattr(module, name)(kernel, gamma=1, max_iter=max_iter).fit(X, y)
        for module in (semi_supervised, theirs)
    )
    np.testing.assert_allclose(ours.label_distributions_, reference.label_distributions_, atol=1e-6)
    if kernel is not one_way_graph:
        np.testing.assert_allclose(
            ours.predict_proba(digits[0]), reference.predict_proba(digits[0]), atol=1e-6
        )
    decided = np.diff(np.sort(reference.label_distributions_)[:, -2:])[:, 0] > 1e-6
    assert np.array_equal(ours.transduction_[decided], reference.transduction_[decided])
    assert ours.n_iter_ == reference.n_iter_


@pytest.mark.parametrize("name", ["LabelSpreading", "LabelPropagation"])
@pytest.mark.parametrize("classes", [3, 150])
def test_knn_is_scikit_learns_iteration_on_the_symmetric_graph(name, classes):
    X, truth = make_blobs(900, 20, centers=classes, cluster_std=6, random_state=0)
    X, y, graph = X.astype("f4"), hide(truth, 2), kneighbors_graph(X, 7)
    graph = sparse.csr_array((graph + graph.T) / 2)
    reference = getattr(theirs, name)(lambda *_: graph.copy(), max_iter=9, tol=0).fit(X, y)
    for kernel, data in (("knn", X), ("precomputed", graph)):
        ours = getattr(semi_supervised, name)(kernel, max_iter=9, tol=0).fit(data, y)
        np.testing.assert_allclose(ours.label_distributions_, reference.label_distributions_, atol=1e-5)


def test_not_converging_warns(digits):
    with pytest.warns(ConvergenceWarning):
        assert not LabelSpreading("knn", max_iter=2).fit(digits[0], hide(digits[1], 9)).converged_


@pytest.mark.parametrize("estimator", METHODS, ids=lambda estimator: estimator.__name__)
def test_two_views_and_tracks_name_old_and_new_rows_after_pickling(estimator):
    truth = np.repeat(np.arange(100) % 4, 3)
    y = np.where(np.arange(300) % 21 == 0, truth, -1)
    options = {"band": 1.0} if "band" in estimator().get_params() else {}
    fitted = estimator(**options).fit([faces(truth), faces(truth, 1)], y, tracks=np.arange(300) // 3)
    fitted = pickle.loads(pickle.dumps(fitted))
    assert np.all(np.ptp(fitted.transduction_.reshape(-1, 3), axis=1) == 0)
    assert np.mean(fitted.transduction_ == truth) > 0.9
    assert fitted.score([faces(truth, 2), faces(truth, 3)], truth) > 0.8
    assert fitted.view_weights_.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    "estimator", [LabelSpreading("knn", n_neighbors=2), LabelPropagation(), LGC(n_neighbors=2)], ids=repr
)
@pytest.mark.parametrize(
    "y",
    [
        ["Ada", -1, None, "Bo", "", "", np.nan, -1, -1],
        *(pd.Series(["Ada", None, None, "Bo", *[None] * 5], dtype=kind) for kind in ("string", "category")),
        np.array(["Ada", "", "", "Bo", *[""] * 5]),
        ("Ada", pd.NA, -1.0, "Bo", *[np.nan] * 5),
    ],
)
def test_rows_that_no_label_reaches_are_unknown(estimator, y):
    X = np.array([[0, 0.1, 0.2, 20, 20.1, 20.2, 90, 90.1, 90.2]]).T
    fitted = estimator.fit(X, np.array(y, object) if isinstance(y, list) else y)
    assert fitted.transduction_.tolist() == fitted.predict(X).tolist() == ["Ada"] * 3 + ["Bo"] * 3 + [""] * 3
    assert not fitted.predict_proba(X)[6:].any()
    assert not fitted.confidence_[6:].any()


@pytest.mark.parametrize("estimator", [LabelSpreading("knn", n_neighbors=2), LGC(n_neighbors=2)], ids=repr)
@pytest.mark.parametrize("form", [pd.array, pd.Series, pd.Categorical, list])
@pytest.mark.parametrize("kind", ["Int64", "UInt8"])
def test_nullable_integers_give_integers(estimator, form, kind):
    X, y = np.array([[0, 0.1, 0.2, 20, 20.1, 20.2, 90, 90.1, 90.2]]).T, [1, None, None, 7, *[None] * 5]
    y = form(pd.array(y, kind))
    named = estimator.fit(X, y).transduction_
    assert named.dtype.kind == "i" and named.tolist() == [1] * 3 + [7] * 3 + [-1] * 3
    assert estimator.score(X, y) == 1


@pytest.mark.parametrize("name", ["LabelSpreading", "LabelPropagation"])
def test_the_defaults_label_digits_at_any_scale_and_are_scikit_learns_where_those_work(name):
    X, truth = load_digits(return_X_y=True)
    X, truth, y = X[:900], truth[:900], hide(truth[:900], 7)
    for scale in (1, 1000):
        fitted = getattr(semi_supervised, name)().fit(X * scale, y)
        assert np.mean(fitted.transduction_ == truth) > 0.9 and np.all(fitted.predict(X[:9] * scale) >= 0)
    assert getattr(semi_supervised, name)(max_iter=2).fit(X / 16, y).gamma_ == getattr(theirs, name)().gamma


@pytest.mark.parametrize("estimator", [LabelSpreading("knn"), LGC(), CMLPPCLP(), Auto()], ids=repr)
def test_links_hold_and_contradictions_are_named(estimator):
    truth = np.arange(60) % 3
    X, y = faces(truth), np.where(np.arange(60) < 3, truth, -1)
    named = estimator.fit(X, y, must_link=[(0, 4)], cannot_link=[(0, 6)], frames=np.r_[0:59, 2]).transduction_
    assert (named[4], named[6] != 0, named[59] != 2) == (0, True, True)
    with pytest.raises(ContradictionError, match="rows 0 and 1"):
        estimator.fit(X, y, must_link=[(0, 1)])


def test_a_band_keeps_labels_near_in_time():
    X, y = np.r_[np.zeros(10), np.full(10, 9.0), np.zeros(10)][:, None], np.r_[0, [-1] * 13, 1, [-1] * 15]
    X += np.random.default_rng(0).normal(0, 0.01, X.shape)
    assert LabelPropagation("knn", n_neighbors=4).fit(X, y).transduction_[-1] == 0
    assert LabelPropagation("knn", n_neighbors=4, band=0.4).fit(X, y).transduction_[-1] == -1


def test_a_ready_graph_is_propagated_and_cross_validated(digits):
    graph, y = sparse.csr_array(kneighbors_graph(digits[0], 10)), hide(digits[1], 4)
    assert np.mean(LGC(features="precomputed").fit(graph, y).transduction_ == digits[1]) > 0.8
    assert GridSearchCV(LGC(features="precomputed"), {"mu": [0.05]}, cv=3).fit(graph, y).best_score_ > 0.7


def test_auto_leaves_strangers_unknown_and_asks_about_each_person_once():
    truth = np.r_[np.arange(90) % 3, 3:9]
    fitted = Auto().fit(faces(truth), np.full(96, -1))
    assert sorted(truth[fitted.suggest(3)]) == [0, 1, 2]
    fitted.fit(faces(truth), np.r_[-1, 1, [-1] * 94])
    assert np.array_equal(fitted.transduction_, np.where(truth == 1, 1, -1))
    assert fitted.predict(faces([1, 2, 20], 5)).tolist() == [1, -1, -1]
    assert fitted.label_distributions_.nnz == 30


@pytest.mark.parametrize(
    "rule", [None, "uncertainty", "v-optimal", "sigma-optimal", "model-change", "random"]
)
def test_suggestions_are_distinct_unlabelled_rows(digits, rule):
    y = hide(digits[1], 40)
    rows = LabelSpreading("knn").fit(digits[0], y).suggest(8, rule=rule)
    assert len(set(rows)) == 8
    assert np.all(y[rows] == -1)


def test_a_pipeline_of_two_views_is_searched_with_its_tracks():
    truth = np.repeat(np.arange(80) % 4, 3)
    X = np.hstack([faces(truth), faces(truth, 1)])
    pipeline = make_pipeline(MLPP(views=2, pca_components=20), LabelSpreading("knn", views=2))
    search = GridSearchCV(pipeline, {"mlpp__n_components": [1, 3]}, cv=3, error_score="raise")
    search.fit(X, hide(truth, 5), mlpp__tracks=np.arange(240) // 3)
    assert search.best_params_ == {"mlpp__n_components": 3}
    assert search.best_score_ > 0.95


def test_a_projections_arrays_are_its_map(digits):
    fitted = SDA(metric="euclidean").fit(digits[0], hide(digits[1], 3))
    expected = (digits[0] - fitted.mean_) @ fitted.components_.T
    np.testing.assert_allclose(fitted.transform(digits[0]), expected, atol=1e-5)


def test_float32_input_is_not_copied():
    X = faces(np.arange(30) % 3)
    assert np.shares_memory(LabelSpreading("knn").fit(X, np.arange(30) % 3).X_, X)


@pytest.mark.parametrize(
    ("estimator", "links", "message"),
    [
        (LGC(n_neighbors=0), {}, "^n_neighbors must be"),
        (SDA(n_components=0), {}, "^n_components must be"),
        (LGC(mu=float("nan")), {}, "mu must be"),
        (LGC(features="colours"), {}, "features must be"),
        (LGC(views=5), {}, "views must"),
        (LGC(n_jobs=0), {}, "n_jobs"),
        (LGC(), {"must_link": [(0, 99)]}, "row 99"),
        (LGC(), {"cannot_link": [(0, -1)]}, "count from 0"),
        (LGC(), {"must_link": [0, 1, 2]}, "pairs"),
        (LGC(), {"tracks": [0, 1]}, "2 tracks"),
        (LabelSpreading(alpha=1), {}, "alpha"),
        (LabelSpreading(lambda a, b: a @ b.T), {}, "Negative"),
    ],
)
def test_bad_arguments_are_refused_by_name(estimator, links, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(faces(np.arange(30) % 3), np.arange(30) % 3, **links)


def test_other_threads_run_and_ctrl_c_stops_an_endless_fit(digits):
    # The timer's thread needs the interpreter lock to send the signal.
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        LabelSpreading("knn", tol=0, max_iter=10**12).fit(digits[0], hide(digits[1], 9))


@pytest.mark.parametrize("module", [semi_supervised, projection])
def test_examples_in_docstrings(module):
    failed, attempted = doctest.testmod(module)
    assert (failed, attempted > 0) == (0, True)


def test_examples_in_the_manual():
    page = (Path(__file__).parent.parent / "docs" / "estimators.md").read_text(encoding="utf-8")
    examples = doctest.DocTestParser().get_doctest(page.replace("```", ""), {}, "estimators.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert (failed, attempted > 0) == (0, True)
