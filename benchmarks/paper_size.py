"""PCB-MLPP-CLP at the size of the stereo paper's largest film, beside the paper's dense inverse in NumPy.

The faces are made up: 5,398 rows, two views of 41x31 pixels, 27 people, 5% labelled. castlist's times are
those of the whole command, with its start and its files; NumPy's are those of the arithmetic alone.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

CASTLIST = os.environ.get("CASTLIST") or str(Path(sys.executable).with_name("castlist"))
ROWS, PEOPLE, CROP, DIMENSIONS = 5398, 27, (41, 31), 75
NEIGHBOURS, SCALE, BAND, MU = 10, 0.3, 0.15, 0.05


def make_film(chance: np.random.Generator) -> tuple[list[np.ndarray], np.ndarray]:
    """Two views, and each row's frame, track and person. A shot shows one or two people for a few frames."""
    rows: list[tuple[int, int, int]] = []
    frame = track = 0
    while len(rows) < ROWS:
        cast, length = chance.permutation(PEOPLE)[: chance.integers(1, 3)], chance.integers(1, 6)
        rows += [(frame + at, track + place, who) for at in range(length) for place, who in enumerate(cast)]
        frame, track = frame + length, track + len(cast)
    table = np.array(rows[:ROWS])

    def patterns(count: int) -> np.ndarray:
        smooth = gaussian_filter(chance.normal(size=(count, *CROP)), (0, 1.5, 1.5)).reshape(count, -1)
        return np.asarray(smooth / smooth.std())

    poses = chance.normal(size=(track, 30))[table[:, 1]] + chance.normal(0, 0.5, (ROWS, 30))
    faces = 128 + 10 * patterns(PEOPLE)[table[:, 2]] + 3 * poses @ patterns(30)
    return [(faces + 10 * patterns(ROWS)).clip(0, 255).astype(np.uint8) for _ in range(2)], table


def project(views: list[np.ndarray]) -> list[np.ndarray]:
    """Any features of the paper's 75 dimensions serve to time the graph and the solve."""
    centred = [view - views[0].mean(0) for view in views]
    axes = np.linalg.eigh(centred[0].T @ centred[0])[1][:, -DIMENSIONS:]
    projected = [view @ axes for view in centred]
    return [(view / np.linalg.norm(view, axis=1, keepdims=True)).astype("f4") for view in projected]


def dense_system(views: list[np.ndarray], tracks: np.ndarray) -> np.ndarray:
    """The matrix of the paper's equation 21."""
    places = np.arange(ROWS)
    barred = np.abs(places[:, None] - places) > int(BAND * ROWS / 2)
    np.fill_diagonal(barred, True)
    system = -(tracks[:, None] == tracks).astype(float)
    system[places, places] += 1 + MU - system.sum(1)
    for view in views:
        squared = 2 - 2 * view @ view.T
        squared[barred] = np.inf
        nearest = np.argpartition(squared, NEIGHBOURS)[:, :NEIGHBOURS]
        near = np.take_along_axis(squared, nearest, 1).clip(0)
        weights = np.zeros((ROWS, ROWS), "f4")
        np.put_along_axis(weights, nearest, np.exp(-near / (2 * (SCALE * np.sqrt(near).mean()) ** 2)), 1)
        weights = np.maximum(weights, weights.T)
        scale = weights.sum(1) ** -0.5
        system -= scale[:, None] * weights * scale / len(views)
    return system


def fastest(job: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def time_castlist(folder: Path, views: list[np.ndarray], method: str) -> tuple[float, np.ndarray]:
    command: list[str | Path] = [CASTLIST, "propagate", "--method", method, "--output", "names.csv"]
    command += ["--rows", "rows.csv", "--labels", "labels.csv"]
    for number, view in enumerate(views):
        np.save(folder / f"{number}.npy", view)
        command += ["--features", f"{number}.npy"]
    seconds = fastest(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True), 5)
    with open(folder / "names.csv", encoding="utf-8") as file:
        return seconds, np.array([int(row["name"] or -1) for row in csv.DictReader(file)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    chance = np.random.default_rng(parser.parse_args().seed)
    views, table = make_film(chance)
    projected, people = project(views), table[:, 2]
    labelled = chance.permutation(ROWS)[: round(0.05 * ROWS)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        np.savetxt(folder / "rows.csv", table[:, :2], "%d", ",", header="frame,track", comments="")
        labels = np.column_stack([labelled, people[labelled]])
        np.savetxt(folder / "labels.csv", labels, "%d", ",", header="row,name", comments="")
        whole, names = time_castlist(folder, views, "pcb-mlpp-clp")
        sparse, ours = time_castlist(folder, projected, "pcb-mlpp-clp:projection=none,decode=false")

    seeds = np.zeros((ROWS, PEOPLE))
    seeds[labelled, people[labelled]] = MU
    systems, scores = [], []
    graph = fastest(lambda: systems.append(dense_system(projected, table[:, 1])), 2)
    inverse = fastest(lambda: scores.append(np.linalg.inv(systems[0]) @ seeds), 2)
    same = np.delete(scores[0].argmax(1) == ours, labelled).mean()
    right = np.delete(names == people, labelled).mean()
    print(f"pcb-mlpp-clp, pixels to names   {whole:6.3f} s  {right:.1%} right")
    print(f"its graph and solve             {sparse:6.3f} s  {same:.1%} the same names as NumPy")
    print(
        f"NumPy's dense graph and inverse {graph + inverse:6.3f} s  {(graph + inverse) / sparse:.0f}x as long"
    )
    print(f"NumPy's inverse alone           {inverse:6.3f} s  {inverse / sparse:.0f}x as long")


if __name__ == "__main__":
    main()
