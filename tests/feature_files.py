"""Small feature files of real faces, for `propagate` and `evaluate`."""

import csv
from pathlib import Path

import numpy as np

from demo.film import photograph

PEOPLE = 12


def write_table(path, header, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header.split(","), *rows])
    return path


def read_table(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


class Faces:
    """ORL photographs as a stereo film in the paper's form: shots of two people for two frames."""

    def __init__(self, folder: Path):
        shots = [(take, pair) for take in range(5) for pair in range(PEOPLE // 2)]
        cells = [
            (2 * number + side, 2 * number + frame, 2 * pair + side + 1, 2 * take + frame + 1)
            for number, (take, pair) in enumerate(shots)
            for frame in range(2)
            for side in range(2)
        ]
        self.tracks, self.frames, subjects, _ = map(np.array, zip(*cells, strict=True))
        self.people = np.array([f"Person {subject}" for subject in subjects])
        self.labelled = np.unique(subjects, return_index=True)[1]
        self.left, self.right = folder / "left.npy", folder / "right.npy"
        for path, box in ((self.left, (0, 0, 88, 112)), (self.right, (4, 0, 92, 112))):
            np.save(path, [np.asarray(photograph(*cell[2:]).resize((31, 41), box=box)) for cell in cells])
        self.rows = write_table(folder / "rows.csv", "track,frame", [cell[:2] for cell in cells])
        self.truth = write_table(folder / "truth.csv", "person", zip(self.people))
        labels = [(row, self.people[row]) for row in self.labelled]
        self.labels = write_table(folder / "labels.csv", "row,name", labels)
        self.options = ("--features", self.left, "--features", self.right, "--rows", self.rows)
