"""Accuracy on public data sets that have published figures. Bring your own copies: nothing is downloaded."""

import argparse
import csv
import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

CASTLIST = os.environ.get("CASTLIST") or str(Path(sys.executable).with_name("castlist"))
# Label propagation, as Kipf and Welling report it.
PUBLISHED = {"cora": 68.0, "citeseer": 45.3, "pubmed": 63.0}
PIE_SETTINGS = "absolute_ridge=0.1,components=1024,unit_columns=true,metric=euclidean"
PIE_SPLITS, PIE_TRAINING_ROWS = 10, 30


def propagate(folder: Path, labels: dict[int, str], *options: str | Path) -> np.ndarray:
    (folder / "labels.csv").write_text(
        "row,name\n" + "".join(f"{row},{name}\n" for row, name in labels.items())
    )
    command = [CASTLIST, "propagate", "--labels", folder / "labels.csv", *options]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return np.array([row["name"] for row in csv.DictReader(io.StringIO(printed))])


def citation_graphs(graphs: Path, folder: Path) -> None:
    for name, published in PUBLISHED.items():
        with open(graphs / f"{name}.nodes.csv", encoding="utf-8") as file:
            nodes = list(csv.DictReader(file))
        labels = {int(node["node"]): node["label"] for node in nodes if node["split"] == "train"}
        tested = [node for node in nodes if node["split"] == "test"]
        figures = [f"published {published}"]
        for method in ("lgc", "gfhf", "mad", "omni-prop", "camlp", "poisson"):
            graph = ("--graph", graphs / f"{name}.edges.csv", "--nodes", str(len(nodes)))
            names = propagate(folder, labels, *graph, "--method", method)
            right = np.mean([names[int(node["node"])] == node["label"] for node in tested])
            figures.append(f"{method} {100 * right:.1f}")
        unknown = np.mean([not names[int(node["node"])] for node in tested])
        print(f"{name}: {', '.join(figures)}; {unknown:.1%} of the test nodes have no path to a label")


def pie(path: Path, folder: Path, seed: int) -> None:
    """30 training images and one label per person; scored on the other training images."""
    archive, chance = np.load(path), np.random.default_rng(seed)
    pixels, people = archive["X"] / np.float32(255), archive["y"].astype(str)
    scores: dict[str, list[float]] = {}
    for _ in range(PIE_SPLITS):
        own = [chance.permutation(np.flatnonzero(people == person)) for person in np.unique(people)]
        rows = np.concatenate([rows[:PIE_TRAINING_ROWS] for rows in own])
        features, truth = pixels[rows], people[rows]
        labelled = np.unique(truth, return_index=True)[1]
        known = features[labelled]
        names = {"unprojected": truth[labelled][((known**2).sum(1) - 2 * features @ known.T).argmin(1)]}
        np.save(folder / "pie.npy", features)
        options = ("--features", folder / "pie.npy", "--kind", "raw", "--set", PIE_SETTINGS)
        for method in ("lda", "sda:k=5"):
            names[method] = propagate(
                folder, {row: truth[row] for row in labelled}, *options, "--method", method
            )
        for method, found in names.items():
            scores.setdefault(method, []).append(100 * np.delete(found == truth, labelled).mean())
    figures = [
        f"{method} {np.mean(each):.1f} ± {np.std(each, ddof=1):.1f}" for method, each in scores.items()
    ]
    print(f"PIE pose 27: {', '.join(figures)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--pie", type=Path, metavar="NPZ", help="X: 8-bit pixels, one face a row; y: the person"
    )
    parser.add_argument(
        "--graphs",
        type=Path,
        metavar="DIR",
        help="NAME.edges.csv (a, b) and NAME.nodes.csv (node, label, split) for cora, citeseer and pubmed",
    )
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if args.graphs:
            citation_graphs(args.graphs, Path(scratch))
        if args.pie:
            pie(args.pie, Path(scratch), args.seed)
    if not (args.graphs or args.pie):
        print("Nothing measured: give --pie or --graphs.")


if __name__ == "__main__":
    main()
