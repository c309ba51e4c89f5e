"""Features, projects and films, made from a seed when they are first asked for."""

import random
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from castlist import Project
from demo.film import head, photograph, place, scenery
from suite.measure import CASTLIST


@dataclass(frozen=True)
class Footage:
    name: str
    seconds: int
    width: int
    faces: tuple[int, int] = (1, 3)  # the fewest and most in a shot
    stereo: bool = False


PLAIN = Footage("540p", 60, 960)
FULL_HD = Footage("1080p", 20, 1920)
STEREO = Footage("stereo", 30, 960, stereo=True)
CROWD = Footage("crowd", 10, 1920, faces=(30, 40))
ULTRA_HD = Footage("4K", 5, 3840)


def run(*args: object) -> bytes:
    done = subprocess.run([str(arg) for arg in args], capture_output=True, check=False)
    if done.returncode:
        raise SystemExit(f"cannot make an input: {done.stderr.decode(errors='replace')}")
    return done.stdout


@dataclass(frozen=True)
class Inputs:
    folder: Path
    seed: int
    scale: int

    def features(self, rows: int) -> Path:
        """A folder with X.npy, y.npy (-1 but for 5%), rows.csv, labels.csv and truth.csv, of 27 people."""
        rows *= self.scale
        folder = self.folder / f"features-{rows}"
        if not folder.exists():
            folder.mkdir()
            chance = np.random.default_rng(self.seed)
            track = np.arange(rows) // 5
            person = chance.integers(27, size=track[-1] + 1)
            # Faces vary along a few directions (pose, light) far more than along the others.
            poses = chance.normal(size=(len(person), 12)) @ chance.normal(scale=0.4, size=(12, 128))
            centres = chance.normal(size=(27, 128))[person] + poses
            values = centres[track] + chance.normal(scale=0.6, size=(rows, 128))
            truth, labelled = person[track], np.arange(0, rows, 20)
            known = np.full(rows, -1)
            known[labelled] = truth[labelled]
            np.save(folder / "X.npy", (values / np.linalg.norm(values, axis=1, keepdims=True)).astype("f4"))
            np.save(folder / "y.npy", known)
            for name, header, columns in [
                ("rows", "track,frame", (track, 10 * np.arange(rows))),
                ("labels", "row,name", (labelled, truth[labelled])),
                ("truth", "person", (truth,)),
            ]:
                np.savetxt(
                    folder / f"{name}.csv", np.column_stack(columns), "%d", ",", header=header, comments=""
                )
        return folder

    def project(self) -> Path:
        """A feature film of two hours and 3,000 tracks, or ten of them, with 40 of 60 people named."""
        path = self.folder / "feature.castlist"
        if not path.exists():
            size = ("--films", self.scale, "--tracks", 3000 * self.scale, "--people", 60, "--named", 40)
            run(CASTLIST, "synthetic", "--project", path, "--seed", self.seed, *size)
            Project(path).import_cast(
                {"name": [f"Person {n}" for n in range(1, 41)], "role": ["a", "b"] * 20}
            )
            # As a scan leaves it.
            run(CASTLIST, "cast", "--project", path)
        return path

    def colleague(self) -> Path:
        """Another project of the same films, with a name on every track."""
        path, truth = self.folder / "colleague.castlist", self.folder / "colleague.csv"
        if not path.exists():
            size = ("--films", self.scale, "--tracks", 3000 * self.scale, "--people", 60)
            run(CASTLIST, "synthetic", "--project", path, "--seed", self.seed, *size, "--truth", truth)
            Project(path).label(truth)
        return path

    def audited(self) -> Path:
        """The project, with 200 checked frames for each film."""
        path = self.folder / "audited.castlist"
        if not path.exists():
            project = Project(shutil.copy(self.project(), path))
            frames = project.audit_frames(200 * self.scale)
            for video, time, names in zip(frames["video"], frames["time"], frames["predicted"], strict=True):
                project.check_frame(names.split("; ") if names else [], time, video=video)
        return path

    def cast_list(self) -> Path:
        """A thousand people with an identifier and two attributes."""
        path = self.folder / "cast.csv"
        rows = (f"Person {n},Q{n},{'fm'[n % 2]},{20 + n % 50}\n" for n in range(1, 1000 * self.scale + 1))
        path.write_text("Name,Wikidata,Gender,Age\n" + "".join(rows))
        return path

    def labels(self) -> Path:
        """Fifty new names for faces of the project."""
        path = self.folder / "labels.csv"
        if not path.exists():
            faces = run(CASTLIST, "export", "--project", self.project(), "--format", "faces", "--every", 500)
            cells = [line.split(",") for line in faces.decode().splitlines()[1:]]
            chosen = random.Random(self.seed).sample([row for row in cells if row[10] == "false"], 50)
            lines = [
                f"{row[0]},{row[2]},{float(row[4]) + 0.05},{float(row[5]) + 0.05},New {row[3]}\n"
                for row in chosen
            ]
            path.write_text("video,time,x,y,name\n" + "".join(lines))
        return path

    def portraits(self) -> Path:
        folder = self.folder / "portraits"
        if not folder.exists():
            folder.mkdir()
            for subject in range(1, 7):
                picture = scenery(0).crop((0, 0, 240, 288))
                place(picture, head(subject, 1, 150), 58, 45, subject)
                picture.save(folder / f"Person {subject}.png")
        return folder

    def film(self, footage: Footage) -> Path:
        """Panning shots of ORL photographs, with grain. It is easier to decode than real footage."""
        path = self.folder / f"{footage.name}{'.sbs' * footage.stereo}.mp4"
        if path.exists():
            return path
        chance, listing, seconds = random.Random(self.seed), "", 0
        while seconds < footage.seconds * self.scale:
            still, length = self.folder / f"{footage.name}-{seconds}.jpg", chance.randint(2, 5)
            self.still(footage, seconds, chance, still)
            listing += f"file {still.name}\nduration {length}\n"
            seconds += length
        (stills := self.folder / "stills.txt").write_text(f"{listing}file {still.name}\n")
        width, height = footage.width, footage.width * 9 // 16
        graph = (
            f"scale={width * 17 // 32 * 2}:{height},format=yuv420p,fps=24,"
            f"crop={width}:{height}:(iw-ow)*(1+sin(t))/2:0,noise=alls=3:allf=t:all_seed={self.seed}"
        )
        if footage.stereo:
            graph += f",split[left][b];[b]crop=iw-8:ih:8:0,pad={width}:{height}[right];[left][right]hstack"
        coding = ("-t", footage.seconds * self.scale, "-c:v", "libx264", "-preset", "superfast", "-crf", 24)
        run("ffmpeg", "-nostdin", "-v", "error", "-f", "concat", "-i", stills, "-vf", graph, *coding, path)
        return path

    def clips(self) -> Path:
        """The 540p film as a folder of clips of about five seconds."""
        folder = self.folder / "clips"
        if not folder.exists():
            folder.mkdir()
            cutting = ("-c", "copy", "-f", "segment", "-segment_time", 5, "-reset_timestamps", 1)
            run("ffmpeg", "-nostdin", "-v", "error", "-i", self.film(PLAIN), *cutting, folder / "%03d.mp4")
        return folder

    @staticmethod
    def still(footage: Footage, shot: int, chance: random.Random, path: Path) -> None:
        picture, count = scenery(shot), chance.randint(*footage.faces)
        if count <= 3:
            for column, subject in enumerate(chance.sample(range(1, 11), count)):
                face = head(subject, chance.randint(2, 10), chance.randint(70, 140))
                place(picture, face, 60 + 170 * column, chance.randint(30, 80), subject)
        else:
            picture = picture.resize((2040, 1080))
            for seat, subject in enumerate(chance.sample(range(1, 41), count)):
                picture.paste(
                    photograph(subject, chance.randint(2, 10)), (170 + seat % 10 * 175, 90 + seat // 10 * 250)
                )
        picture.save(path, quality=95)

    def scanned(self, footage: Footage) -> Path:
        path = self.folder / f"{footage.name}.castlist"
        if not path.exists():
            run(
                CASTLIST,
                "scan",
                self.film(footage),
                "--project",
                path,
                "--engine",
                "neural",
                "--portraits",
                self.portraits(),
            )
        return path
