"""Time and peak memory of one job, each in a process of its own."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

NAMED = os.environ.get("CASTLIST") or str(Path(sys.executable).with_name("castlist"))
CASTLIST = os.path.abspath(shutil.which(NAMED) or NAMED)

# A child's peak memory starts at its parent's, so the parent must be a small process.
LAUNCHER = """
import json, subprocess, sys, time
start = time.perf_counter()
try:
    done = subprocess.run(sys.argv[2:], capture_output=True, timeout=float(sys.argv[1]))
    status, out, err = done.returncode, done.stdout[-200:], done.stderr[-2000:]
except subprocess.TimeoutExpired:
    status, out, err = None, b"", b"over %s s" % sys.argv[1].encode()
seconds, peak = time.perf_counter() - start, None
if sys.platform != "win32":
    import resource
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    peak /= (2**20 if sys.platform == "darwin" else 2**10)
print(json.dumps([status, seconds, peak, out.decode(errors="replace"), err.decode(errors="replace")]))
"""


@dataclass(frozen=True)
class Job:
    command: list[str]
    prints_seconds: bool = False


@dataclass(frozen=True)
class Result:
    seconds: float | None
    megabytes: float | None = None
    problem: str = ""
    failed: bool = False


def program(*args: object) -> Job:
    return Job([str(arg) for arg in args])


def castlist(*args: object) -> Job:
    return program(CASTLIST, *args)


def python(setup: str, timed: str) -> Job:
    """Only `timed` is timed, so imports and loading are not; the memory is the whole interpreter's."""
    clock = "from time import perf_counter\nstart = perf_counter()"
    code = f"{setup}\n{clock}\n{timed}\nprint(perf_counter() - start)"
    return Job([sys.executable, "-W", "ignore", "-c", code], prints_seconds=True)


def measure(job: Job, folder: Path, timeout: float) -> Result:
    launch = [sys.executable, "-S", "-c", LAUNCHER, str(timeout), *job.command]
    reply = subprocess.run(launch, cwd=folder, stdout=subprocess.PIPE, check=True).stdout
    status, seconds, megabytes, out, err = json.loads(reply)
    if status != 0:
        return Result(
            None, None, (err.strip() or f"exit status {status}").splitlines()[-1], status is not None
        )
    return Result(float(out.split()[-1]) if job.prints_seconds else seconds, megabytes)
