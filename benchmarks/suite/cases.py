"""Every feature, through each interface that has it. A job runs in an empty folder of its own."""

import importlib.util
import os
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from suite.inputs import CROWD, FULL_HD, PLAIN, STEREO, ULTRA_HD, Footage, Inputs, run
from suite.measure import CASTLIST, Job, castlist, program, python

Maker = Callable[[Inputs], Job]
ROWS = 5000
DENSE_ROWS = 1000
# The exports that choose by a person: their option, their keyword, and who. An EDL holds only 999 events.
NEEDS_A_PERSON = {
    "cut": ("--person", "people", "Person 1"),
    "selects": ("--with", "with_people", "Person 1"),
    "selects-fcpxml": ("--with", "with_people", "Person 1"),
    "selects-edl": ("--with", "with_people", "Person 40"),
    "blur": ("--keep", "keep", "Person 1"),
}
BENCHMARKS = str(Path(__file__).resolve().parent.parent)


@dataclass(frozen=True)
class Case:
    name: str  # GROUP/FEATURE/INTERFACE
    job: Maker
    peer: tuple[str, Maker] | None = None
    missing: str = ""  # why it cannot run here


def fitting(imports: str, call: str, rows: int = ROWS) -> Maker:
    def job(inputs: Inputs) -> Job:
        folder = inputs.features(rows)
        load = f"X, y = (numpy.load({str(folder)!r} + name) for name in ('/X.npy', '/y.npy'))"
        return python(f"import numpy\n{imports}\n{load}\nknown = numpy.flatnonzero(y >= 0)", call)

    return job


def method_peers() -> dict[str, tuple[str, Maker]]:
    graph = "from sklearn.semi_supervised import LabelPropagation, LabelSpreading"
    spreading = ("scikit-learn", fitting(graph, "LabelSpreading(kernel='knn', n_neighbors=10).fit(X, y)"))
    harmonic = ("scikit-learn", fitting(graph, "LabelPropagation(kernel='knn', n_neighbors=10).fit(X, y)"))
    linear = "from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA"
    peers = dict.fromkeys(["auto", "lgc", "labelspreading"], spreading)
    peers |= dict.fromkeys(["gfhf", "labelpropagation"], harmonic)
    peers["lda"] = peers["ldaclassifier"] = (
        "scikit-learn",
        fitting(linear, "LDA().fit(X[known], y[known]).predict(X)"),
    )
    if importlib.util.find_spec("graphlearning"):
        poisson = "gl.ssl.poisson(gl.weightmatrix.knn(X, 10)).fit_predict(known, y[known])"
        peers["poisson"] = peers["poissonlearning"] = (
            "GraphLearning",
            fitting("import graphlearning as gl", poisson),
        )
    return peers


def methods() -> Iterator[Case]:
    def propagate(method: str, inputs: Inputs) -> Job:
        folder = inputs.features(ROWS)
        files = (
            "--features",
            folder / "X.npy",
            "--rows",
            folder / "rows.csv",
            "--labels",
            folder / "labels.csv",
        )
        return castlist("propagate", *files, "--method", method, "--output", "names.csv")

    peers = method_peers()
    for line in run(CASTLIST, "propagate", "--list").decode().splitlines():
        method = line.split()[0]
        yield Case(f"method/{method}/command", partial(propagate, method), peers.get(method))
    for module in ("castlist.semi_supervised", "castlist.projection"):
        estimators = importlib.import_module(module)
        for name in estimators.__all__:
            if hasattr(getattr(estimators, name), "fit"):
                # As their peers are run: the default kernel is a dense matrix.
                options = "kernel='knn', n_neighbors=10" if name.startswith("Label") else ""
                job = fitting(f"from {module} import {name}", f"{name}({options}).fit(X, y)")
                yield Case(f"method/{name}/python", job, peers.get(name.lower()))
    for name in ("LabelSpreading", "LabelPropagation"):
        ours, theirs = (
            fitting(
                f"from {package}.semi_supervised import {name}", f"{name}(max_iter=100).fit(X, y)", DENSE_ROWS
            )
            for package in ("castlist", "sklearn")
        )
        yield Case(f"method/{name}-rbf/python", ours, ("scikit-learn", theirs))


def evaluations() -> Iterator[Case]:
    def evaluate(experiment: str, inputs: Inputs) -> Job:
        folder = inputs.features(500)
        views = ("--features", folder / "X.npy") * (1 + (experiment == "stereo"))
        files = (*views, "--rows", folder / "rows.csv", "--truth", folder / "truth.csv")
        return castlist("evaluate", *files, "--experiment", experiment, "--repeats", 2, "--seed", inputs.seed)

    for name in ("methods", "matrices", "band", "constraints", "stereo", "questions", "discriminant"):
        yield Case(f"evaluate/{name}/command", partial(evaluate, name))


def copy_of(project: Path, inputs: Inputs) -> str:
    """A job may edit its project, so each gets its own."""
    copy = shutil.copy(project, inputs.folder / "edited.castlist")
    # Otherwise the job's first write would wait for the copy to reach the disk.
    with open(copy, "rb+") as file:
        os.fsync(file.fileno())
    return str(copy)


def both(name: str, project: Callable[[Inputs], Path], command: str, call: str) -> Iterator[Case]:
    """`|` separates the command's arguments. Both may name an input in braces, such as {labels}."""

    def filled(text: str, inputs: Inputs) -> str:
        files = {
            "labels": inputs.labels,
            "cast": inputs.cast_list,
            "colleague": inputs.colleague,
            "portraits": inputs.portraits,
            "photo": lambda: inputs.portraits() / "Person 1.png",
        }
        return re.sub(r"\{(\w+)\}", lambda field: files[field[1]]().as_posix(), text)

    def as_command(inputs: Inputs) -> Job:
        return castlist(*filled(command, inputs).split("|"), "--project", copy_of(project(inputs), inputs))

    def as_call(inputs: Inputs) -> Job:
        path = copy_of(project(inputs), inputs)
        return python("from castlist import Project", f"Project({path!r}).{filled(call, inputs)}")

    if command:
        yield Case(f"{name}/command", as_command)
    yield Case(f"{name}/python", as_call)


def projects() -> Iterator[Case]:
    for name, command, call in [
        ("open", "films", "films()"),
        ("cast", "cast", "cast()"),
        ("suggest", "suggest|--count|10", "suggest(10)"),
        ("label", "label|{labels}", "label('{labels}')"),
        ("undo", "undo", "undo()"),
        ("conflicts", "conflicts", "conflicts()"),
        ("answers", "answers", "answers()"),
        ("rename", "person|rename|Person 1|Ada", "rename('Person 1', 'Ada')"),
        ("merge", "person|merge|Person 2|Person 1", "merge('Person 2', 'Person 1')"),
        ("forget-person", "forget|--yes|--person|Person 1", "forget_person('Person 1')"),
        ("forget-film", "forget|--yes|--film|1", "forget_film(1)"),
        ("method", "method|cmlpp-clp", "method = 'cmlpp-clp'"),
        ("faces-table", "", "faces()"),
        ("embeddings", "", "embeddings()"),
        ("shots", "shots|--with|Person 1|--format|csv", "shots(with_people='Person 1')"),
        ("cast-list", "person|import|{cast}", "import_cast('{cast}')"),
        ("import", "import|{colleague}", "import_project('{colleague}')"),
        ("audit-draw", "audit", "audit_frames(200)"),
    ]:
        yield from both(f"project/{name}", Inputs.project, command, call)
    yield from both("project/audit", Inputs.audited, "audit", "audit()")
    # A photograph can be compared only with real faces, of which the crowd has the most.
    crowd = partial(Inputs.scanned, footage=CROWD)
    yield from both("project/find", crowd, "find|{photo}", "find('{photo}')")
    yield from both(
        "project/portraits", crowd, "label|--portraits|{portraits}", "add_portraits('{portraits}')"
    )


def exports() -> Iterator[Case]:
    def from_page(form: str, project: Callable[[Inputs], Path], inputs: Inputs) -> Job:
        # Beside the job's other output, since the page saves crops beside the project.
        setup = f"import shutil, sys\nsys.path.append({BENCHMARKS!r})\nfrom suite.page import Page\n"
        setup += f"page = Page(shutil.copy({str(project(inputs))!r}, '.'))"
        return python(setup, f"page.export({form!r})")

    def reencode(inputs: Inputs) -> Job:
        return program(
            "ffmpeg", "-nostdin", "-i", inputs.film(PLAIN), "-preset", "veryfast", "-crf", 20, "copy.mp4"
        )

    listed = run(CASTLIST, "export", "--help").decode().split("Formats:")[1]
    for form in re.findall(r"^  ([a-z-]+) ", listed, re.MULTILINE):
        project = (
            partial(Inputs.scanned, footage=PLAIN) if form in ("video", "cut", "blur") else Inputs.project
        )
        output = "crops" if form == "crops" else "."
        command, call = f"export|--format|{form}|--output|{output}", f"export({output!r}, {form!r}"
        if form in NEEDS_A_PERSON:
            option, keyword, who = NEEDS_A_PERSON[form]
            command, call = f"{command}|{option}|{who}", f"{call}, {keyword}={who!r}"
        peer = ("encoding alone", reencode) if form in ("video", "blur") else None
        for case in both(f"export/{form}", project, command, f"{call})"):
            yield Case(case.name, case.job, peer)
        # The page takes its selects from a search, which `Page` does not make.
        if not form.startswith("selects"):
            yield Case(f"export/{form}/page", partial(from_page, form, project), peer)
    for name, project, options, keywords in [
        ("screen-time-by", Inputs.project, "|--by|role", "by='role'"),
        ("screen-time-faces", Inputs.project, "|--faces-only", "faces_only=True"),
        ("screen-time-audited", Inputs.audited, "", ""),
    ]:
        command = f"export|--format|screen-time|--output|t.csv{options}"
        yield from both(f"export/{name}", project, command, f"export('t.csv', 'screen-time', {keywords})")


def scans() -> Iterator[Case]:
    def scan(binary: str, footage: Footage, options: str, inputs: Inputs) -> Job:
        return program(binary, "scan", inputs.film(footage), *options.split())

    def decoding(footage: Footage) -> tuple[str, Maker]:
        return "decoding alone", lambda inputs: program(
            "ffmpeg", "-nostdin", "-i", inputs.film(footage), "-f", "null", "-"
        )

    def decode_clips(inputs: Inputs) -> Job:
        each = "subprocess.run(['ffmpeg', '-nostdin', '-i', clip, '-f', 'null', '-'], check=True)"
        return python("import subprocess", f"for clip in {list(map(str, inputs.clips().iterdir()))}: {each}")

    def from_python(options: str, inputs: Inputs) -> Job:
        call = f"Project('p.castlist').scan({str(inputs.film(PLAIN))!r}, {options})"
        return python("from castlist import Project", call)

    for footage in (PLAIN, FULL_HD, STEREO, CROWD, ULTRA_HD):
        yield Case(
            f"scan/{footage.name}/command",
            partial(scan, CASTLIST, footage, "--engine neural"),
            decoding(footage),
        )
    yield Case(
        "scan/clips/command",
        lambda inputs: castlist("scan", inputs.clips(), "--engine", "neural"),
        ("decoding alone", decode_clips),
    )
    yield Case("scan/540p/python", partial(from_python, "engine='neural'"), decoding(PLAIN))
    yield Case(
        "scan/pixels/command",
        partial(scan, CASTLIST, PLAIN, "--engine neural --features pixels"),
        decoding(PLAIN),
    )
    yield Case("scan/classic/command", partial(scan, CASTLIST, PLAIN, "--engine classic"), decoding(PLAIN))
    yield Case("scan/classic/python", partial(from_python, "engine='classic'"), decoding(PLAIN))
    no_dask = "" if importlib.util.find_spec("distributed") else "needs the dask extra"
    yield Case(
        "scan/cluster/python",
        partial(from_python, "engine='neural', cluster='local'"),
        decoding(PLAIN),
        no_dask,
    )
    built = Path(BENCHMARKS).parent / "target" / "release" / "castlist"
    tract = shutil.which(os.environ.get("CASTLIST_TRACT") or built)
    no_tract = "" if tract else "needs `cargo build --release -p castlist`, or CASTLIST_TRACT"
    yield Case(
        "scan/tract/command",
        partial(scan, tract or "", PLAIN, "--engine neural --runtime tract"),
        decoding(PLAIN),
        no_tract,
    )


GROUPS = {"project": projects, "export": exports, "method": methods, "evaluate": evaluations, "scan": scans}
