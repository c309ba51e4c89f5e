"""`castlist propagate` on real faces and ready graphs."""

import csv
import io

import numpy as np
import pytest
from sklearn.semi_supervised import LabelSpreading

from feature_files import Faces, read_table, write_table


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    return Faces(tmp_path_factory.mktemp("faces"))


def names(done):
    return np.array([row["name"] for row in csv.DictReader(io.StringIO(done.stdout))])


@pytest.fixture
def chain(tmp_path):
    """Options for a graph of five rows in a line and one alone, with both ends of the line labelled."""
    graph = write_table(tmp_path / "graph.csv", "a,b,weight", [(0, 1, 1), (1, 2, 1), (2, 3, 0.5), (3, 4, 1)])
    labels = write_table(tmp_path / "labels.csv", "row,name", [(0, "=Ada"), (4, "Bö, Jr")])
    return "propagate", "--graph", graph, "--nodes", 6, "--labels", labels


def test_every_listed_method_names_real_faces(castlist, faces):
    methods = [line.split()[0] for line in castlist("propagate", "--list").stdout.splitlines()]
    assert len(methods) == 22
    for method in methods[1:]:
        band = ("--set", "band=1") if method.startswith(("pb-", "pcb-")) else ()
        found = names(
            castlist("propagate", *faces.options, "--labels", faces.labels, "--method", method, *band)
        )
        assert np.mean(found == faces.people) > 0.5, method
        assert all(found[faces.labelled] == faces.people[faces.labelled]), method


def test_scores_on_a_ready_graph_are_scikit_learns(castlist, tmp_path):
    chance = np.random.default_rng(0)
    weights = np.triu(chance.random((60, 60)) * (chance.random((60, 60)) < 0.2), 1)
    edges = [(a, b, weights[a, b]) for a, b in np.argwhere(weights)]
    graph = write_table(tmp_path / "graph.csv", "source,target,weight", edges)
    labels = write_table(tmp_path / "labels.csv", "row,name", enumerate("xyz"))
    castlist(
        "propagate", "--graph", graph, "--labels", labels, "--set", "mu=0.25", "--scores", tmp_path / "f.csv"
    )
    scores = np.loadtxt(tmp_path / "f.csv", delimiter=",", skiprows=1)[:, 1:]
    peer = LabelSpreading(kernel=lambda *_: weights + weights.T, alpha=0.8, max_iter=999, tol=1e-10)
    peer.fit(weights, [0, 1, 2] + [-1] * 57)
    np.testing.assert_allclose(scores / scores.sum(1, keepdims=True), peer.label_distributions_, atol=1e-4)


def test_unreached_rows_are_unknown_and_names_stay_text(castlist, chain):
    assert list(names(castlist(*chain))) == ["'=Ada"] * 3 + ["Bö, Jr"] * 2 + [""]


def test_extra_links_change_names(castlist, chain, tmp_path):
    links = ("--must-links", write_table(tmp_path / "same.csv", "a,b", [(5, 4)]))
    links += ("--cannot-links", write_table(tmp_path / "different.csv", "a,b", [(0, 2)]))
    assert list(names(castlist(*chain, *links, "--method", "cmlpp-clp"))) == ["'=Ada"] * 2 + ["Bö, Jr"] * 4
    assert "ignores links" in castlist(*chain, *links).stderr


def test_tracks_that_overlap_get_different_names_unless_in_different_videos(castlist, chain, tmp_path):
    spans = [(0, 0, 0, 9), (1, 20, 20, 20), (2, 12, 9, 12), (3, 30, 30, 30), (4, 40, 40, 40)]
    for videos, name in (("aaaaa", "Bö, Jr"), ("aabaa", "'=Ada")):
        lines = [(video, *span) for video, span in zip(videos, spans, strict=True)]
        rows = write_table(tmp_path / "rows.csv", "video,track,frame,first,last", lines)
        assert names(castlist(*chain[:3], *chain[5:], "--rows", rows, "--method", "cmlpp-clp"))[2] == name


def test_an_edge_list_needs_no_header(castlist, chain):
    with_header = castlist(*chain).stdout
    chain[2].write_text("0,1,1\n1,2,1\n2,3,0.5\n3,4,1\n")
    assert castlist(*chain).stdout == with_header
    chain[2].write_text("0,1\n1,2\n3,4\n")
    assert list(names(castlist(*chain))) == ["'=Ada"] * 3 + ["Bö, Jr"] * 2 + [""]


def test_sampled_tracks_pass_their_name_to_the_skipped_rows(castlist, faces):
    options = ("--labels", faces.labels, "--method", "lgc", "--sample-tracks")
    found = names(castlist("propagate", *faces.options, *options))
    assert all(len(set(found[faces.tracks == track])) == 1 for track in faces.tracks)
    assert np.mean(found == faces.people) > 0.6


def test_failure_to_converge_is_reported(castlist, chain):
    assert "did not converge in 1 iterations" in castlist(*chain, "--set", "max_iterations=1").stderr


def test_questions_chosen_by_clustering_cover_most_people(castlist, faces, tmp_path):
    asked = tmp_path / "questions.csv"
    castlist("propagate", *faces.options, "--method", "lgc", "--questions", asked, "--count", 18)
    rows = [int(row["row"]) for row in read_table(asked)]
    assert len(set(rows)) == 18
    assert len(set(faces.people[rows])) >= 10


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        ("lgc:k=0", "k must be"),
        ("lgc:mu=NaN", "mu must be"),
        ("cmlpp-clp:gamma=1", "gamma must be below"),
        ("mlpp-clp:weights=1/2/3", "each of 2 views"),
        ("lgc:gamma=0", "no parameter"),
        ("best", "method must be one of"),
    ],
)
def test_bad_parameters_are_refused_by_name(castlist, faces, method, cause):
    assert cause in castlist.fails("propagate", *faces.options, "--labels", faces.labels, "--method", method)


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([(0, "Ada"), (0, "Bo")], "row 0 is both"),
        ([(0, "Ada"), (2, "Bo")], "rows 0 and 2 have different labels"),
        ([(120, "Ada")], "no row 120"),
        ([], "name no row"),
    ],
)
def test_bad_labels_are_refused_and_the_output_is_kept(castlist, faces, tmp_path, labels, cause):
    output = tmp_path / "names.csv"
    output.write_text("row,name,confidence\n0,before,1\n")
    table = write_table(tmp_path / "labels.csv", "row,name", labels)
    assert cause in castlist.fails("propagate", *faces.options, "--labels", table, "--output", output)
    assert output.read_text() == "row,name,confidence\n0,before,1\n"


def test_bad_files_are_refused(castlist, faces, chain, tmp_path):
    np.save(tmp_path / "nan.npy", np.full((120, 8), np.nan))
    np.save(tmp_path / "short.npy", np.ones((7, 8)))
    labelled = ("propagate", "--labels", faces.labels, "--rows", faces.rows)
    assert "NaN" in castlist.fails(*labelled, "--features", tmp_path / "nan.npy")
    assert "features have 7" in castlist.fails(*labelled, "--features", tmp_path / "short.npy")
    assert "overwritten" in castlist.fails(*chain, "--output", chain[-1])
    assert "needs features" in castlist.fails(*chain, "--method", "sda")
    for edges, cause in (([(0, 1, -1)], "at least 0"), ([(0, 1, 2), (1, 2, "")], "empty"), ([], "no edges")):
        write_table(chain[2], "a,b,weight", edges)
        assert cause in castlist.fails(*chain)


def test_auto_scores_only_the_name_that_it_chose(castlist, faces, tmp_path):
    done = castlist("propagate", *faces.options, "--labels", faces.labels, "--scores", tmp_path / "f.csv")
    for named, scores in zip(
        csv.DictReader(io.StringIO(done.stdout)), read_table(tmp_path / "f.csv"), strict=True
    ):
        given = {name: float(score) for name, score in scores.items() if name != "row" and float(score)}
        assert given == pytest.approx(
            {named["name"]: float(named["confidence"])} if named["name"] else {}, abs=0.001
        )
