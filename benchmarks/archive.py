"""Times what a user does to a made-up archive, at a small size and a large one.

Each row is the median of the commands named, up to the next question or the cast, with their peak memory.
"""

import argparse
import csv
import io
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from review import Client
from suite.measure import Job, castlist, measure

FILM_TRACKS = 3000
ROUNDS = 3


class Archive:
    def __init__(self, folder: Path, tracks: int, seed: int) -> None:
        self.folder, self.project = folder, ("--project", folder / "archive.castlist")
        self.cast = ("--people", tracks // 200, "--seed", seed)
        self.output(
            "synthetic", "--tracks", tracks, "--films", tracks // FILM_TRACKS, "--named", 20, *self.cast
        )
        self.figures: dict[str, list[tuple[float, float]]] = {}

    def job(self, *args: object) -> Job:
        return castlist(*args, *self.project)

    def output(self, *args: object) -> str:
        return subprocess.run(self.job(*args).command, check=True, capture_output=True, text=True).stdout

    def face(self, listing: str) -> list[str]:
        """The options for the first face that the command lists."""
        row = next(csv.DictReader(io.StringIO(self.output(listing, "--format", "csv"))))
        return [word for key in ("video", "time", "x", "y") for word in (f"--{key}", row[key])]

    def timed(self, title: str, *commands: list[str]) -> None:
        results = [measure(self.job(*command), self.folder, 600) for command in commands]
        if problem := next((result.problem for result in results if result.seconds is None), None):
            raise SystemExit(f"{title}: {problem}")
        seconds = sum(result.seconds or 0 for result in results)
        self.figures.setdefault(title, []).append((seconds, max(result.megabytes or 0 for result in results)))

    def review(self) -> None:
        start = time.perf_counter()
        with subprocess.Popen(
            self.job("review", "--no-open").command, stdout=subprocess.PIPE, text=True
        ) as server:
            assert server.stdout
            client = Client(server.stdout.readline().strip())
            track = client.ask("", "state")["questions"][0]["track"]
            opened = time.perf_counter()
            client.ask("", "edit", {"kind": "name", "name": f"Guest {track['id']}", "tracks": [track["id"]]})
            self.figures.setdefault("open the page", []).append((opened - start, 0))
            self.figures.setdefault("answer in the page", []).append((time.perf_counter() - opened, 0))
            server.terminate()

    def use(self) -> None:
        ask = ["suggest", "--count", "1"]
        self.timed("the first cast", ["cast"])
        for number in range(ROUNDS):
            self.timed("label, suggest", ["label", *self.face("suggest"), "--name", f"New {number}"], ask)
            self.timed("undo, suggest", ["undo"], ask)
            self.timed("split, suggest", ["split", *self.face("suggest")], ask)
            self.output("synthetic", "--add", "--tracks", FILM_TRACKS, *self.cast)
            self.timed("cast with a new film", ["cast"])
            self.review()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[30_000, 1_000_000], metavar="TRACKS")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for tracks in args.sizes:
        with tempfile.TemporaryDirectory() as folder:
            archive = Archive(Path(folder), tracks, args.seed)
            archive.use()
        print(f"\n{f'{tracks:,} tracks':24}{'seconds':>9}{'MB':>7}")
        for title, figures in archive.figures.items():
            seconds, megabytes = zip(*figures, strict=True)
            print(f"{title:24}{statistics.median(seconds):9.2f}{round(max(megabytes)) or '':7}", flush=True)


if __name__ == "__main__":
    main()
