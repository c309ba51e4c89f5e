"""Compares a `faces` or `people` export with the film's truth."""

import bisect
import csv
from dataclasses import dataclass
from pathlib import Path

from demo.film import CAST, RATE, TrueFace


@dataclass(frozen=True)
class Score:
    """Shares from 0 to 1: of the cast's faces, and of the strangers'."""

    right: float
    wrong: float
    strangers_named: float


def names_given(truth: list[TrueFace], faces_csv: Path) -> list[str | None]:
    """For each true face, the name in the export: empty if unknown, None if no face was found there."""
    with faces_csv.open(newline="", encoding="utf-8-sig") as file:
        found = sorted(csv.DictReader(file), key=lambda face: float(face["time"]))
    times = [float(face["time"]) for face in found]

    def name_at(true: TrueFace) -> str | None:
        x, y = true.centre
        first, last = (bisect.bisect(times, true.time + side * 0.6 / RATE) for side in (-1, 1))
        for face in found[first:last]:
            across, down = x - float(face["x"]), y - float(face["y"])
            if 0 <= across <= float(face["width"]) and 0 <= down <= float(face["height"]):
                return face["name"]
        return None

    return [name_at(true) for true in truth]


def score(truth: list[TrueFace], faces_csv: Path) -> Score:
    pairs = list(zip((true.person for true in truth), names_given(truth, faces_csv), strict=True))
    cast = [(person, name) for person, name in pairs if person in CAST]
    strangers = [name for person, name in pairs if person not in CAST]
    return Score(
        right=sum(name == person for person, name in cast) / max(len(cast), 1),
        wrong=sum(bool(name) and name != person for person, name in cast) / max(len(cast), 1),
        strangers_named=sum(map(bool, strangers)) / max(len(strangers), 1),
    )
