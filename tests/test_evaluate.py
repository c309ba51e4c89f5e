"""`castlist evaluate` on real faces and on a project."""

from xml.etree import ElementTree

import numpy as np
import pytest

from feature_files import Faces, read_table, write_table

QUICK = ("--repeats", 2, "--share", 0.3, "--bands", "0.3,2", "--set", "components=30,dimensions=11")


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    return Faces(tmp_path_factory.mktemp("faces"))


@pytest.fixture(scope="module")
def results(castlist, faces, tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    castlist("evaluate", *faces.options, "--truth", faces.truth, *QUICK, "--output", folder)
    return folder


def column(path, heading, *keys):
    return {tuple(row[key] for key in ("series", *keys)): float(row[heading]) for row in read_table(path)}


@pytest.fixture(scope="module")
def linked(castlist, tmp_path_factory):
    """The experiment on must-links, with rows enough for links to make up for labels."""
    folder, chance, people = tmp_path_factory.mktemp("linked"), np.random.default_rng(0), np.arange(600) % 6
    np.save(folder / "noisy.npy", np.eye(6, 12)[people] + chance.normal(0, 0.45, (600, 12)))
    truth = write_table(folder / "truth.csv", "person", zip(people))
    options = ("--truth", truth, "--experiment", "constraints", "--output", folder / "out")
    castlist("evaluate", "--features", folder / "noisy.npy", *options)
    return folder / "out"


def test_every_figure_has_a_table_and_a_plot_that_names_its_series(results, linked):
    tables = {table.name: table for folder in (results, linked) for table in folder.glob("*.csv")}.values()
    assert len(tables) == 15
    for table in tables:
        rows, words = (
            read_table(table),
            " ".join(ElementTree.parse(table.with_suffix(".svg")).getroot().itertext()),
        )
        assert rows, table
        assert all(row["series"] in words and float(row["min"]) <= float(row["max"]) for row in rows), table
    assert "Anchored band" in (results / "matrices.svg").read_text(encoding="utf-8")


def test_the_widest_band_scores_as_the_full_graph_and_the_experiments_agree(results):
    band = column(results / "band-accuracy.csv", "accuracy", "band")
    methods, stereo = (column(results / f"{name}.csv", "accuracy") for name in ("methods", "stereo"))
    assert band["pcb-mlpp-clp", "2"] == band["cmlpp-clp", ""] == methods["cmlpp-clp",]
    assert band["pb-mlpp-clp", "0.3"] < band["mlpp-clp", ""] == stereo["mlpp-clp, all views",]
    assert column(results / "one-eye.csv", "accuracy", "band")["mlpp-clp", ""] == stereo["mlpp-clp, view 2",]
    assert len(methods) == 22 and methods["mlan",] > 60


def test_more_answers_and_more_labels_help(results):
    questions = column(results / "questions.csv", "accuracy", "answers")
    for rule in ("random", "clp", "uncertainty", "v-optimal", "sigma-optimal", "model-change"):
        assert questions[rule, "36"] > questions[rule, "4"] + 20
    unseen = column(results / "discriminant-labels-unseen.csv", "accuracy", "labels")
    assert all(unseen[method, "5"] > unseen[method, "1"] > 40 for method in ("lda", "sda", "ssdl", "mmp"))


def test_links_are_worth_less_than_labels_and_the_cost_ratio_follows(linked):
    r, c = (column(linked / f"constraints-{name}.csv", name, "labels") for name in "rc")
    assert len(r) == 12 and 0 < np.median(list(r.values())) < 1
    assert c == pytest.approx({key: value * 6 / 2 for key, value in r.items()}, abs=1e-3)


def test_a_seed_fixes_the_results(castlist, faces, tmp_path):
    def table(seed):
        options = ("--experiment", "methods", "--method", "lgc", "--choice", "random", "--seed", seed)
        castlist("evaluate", *faces.options, "--truth", faces.truth, *options, "--output", tmp_path)
        return (tmp_path / "methods.csv").read_text()

    assert table(1) == table(1) != table(2)


def test_shuffled_truth_scores_as_chance(castlist, faces, tmp_path):
    truth = write_table(
        tmp_path / "truth.csv", "person", zip(np.random.default_rng(0).permutation(faces.people))
    )
    options = ("--experiment", "methods", "--method", "cmlpp-clp", "--method", "sda", "--share", 0.5)
    castlist("evaluate", *faces.options, "--truth", truth, *options, "--output", tmp_path)
    assert max(column(tmp_path / "methods.csv", "accuracy").values()) < 25


def test_a_project_with_its_truth_file(castlist, scanned, demo, tmp_path):
    options = ("--project", scanned, "--truth", demo.truth_csv, "--output", tmp_path / "out")
    castlist("evaluate", *options, "--share", 0.4, "--repeats", 2, "--bands", 0.5)
    # Ten faces of six people are left to name, and some people get no label: one draw says little.
    # Chance is 17%, and naming all who have a label gives 85%.
    castlist("evaluate", *options, "--share", 0.4, "--repeats", 40, "--experiment", "methods")
    assert column(tmp_path / "out" / "methods.csv", "accuracy")["auto",] > 70


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--repeats", 0), "repeats must be"),
        (("--share", "NaN"), "share must be"),
        (("--bands", 3), "band must be"),
        (("--set", "kk=1"), "no method has"),
        (("--crop", "32x32"), "not crops of"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(castlist, faces, tmp_path, options, cause):
    output = tmp_path / "out"
    assert cause in castlist.fails(
        "evaluate", *faces.options, "--truth", faces.truth, *options, "--output", output
    )
    assert not output.exists()
