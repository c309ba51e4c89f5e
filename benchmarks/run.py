"""Times every feature through each interface, on inputs made from a seed: usual, and ten times the size.

The usual sizes:
  project, export   a feature film: two hours and 3,000 tracks (ten times: ten such films)
  method            5,000 rows of 128 features, 27 people, 5% labelled; rbf: 1,000 rows; evaluate: 500
  scan, videos      60 s at 540p, whole and as clips, 20 s at 1080p, 30 s in stereo, 10 s of a crowd of 35,
                    5 s at 4K

A command's time includes its start; Python's and a Python peer's leave out imports. Memory is the peak of the
largest process. The other scripts in this folder run last, as script/NAME.
"""

import argparse
import csv
import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))

from suite.cases import GROUPS, Case, Maker  # noqa: E402
from suite.inputs import Inputs  # noqa: E402
from suite.measure import CASTLIST, Result, measure  # noqa: E402

SCALES = {"usual": [1], "large": [10], "both": [1, 10]}
# published.py measures accuracy, on data sets that the user brings.
OWN_COMMAND = ("run", "published")
# How a method says that it is quadratic by definition and that this input is beyond it.
STATED_LIMIT = re.compile(r"at most|limit")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "only", nargs="*", help="run the cases whose names hold any of these, such as export/srt"
    )
    parser.add_argument(
        "--skip", action="append", default=[], metavar="TEXT", help="but not those that hold this"
    )
    parser.add_argument("--list", action="store_true", help="print the cases' names")
    parser.add_argument("--size", choices=SCALES, default="both")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=3, help="the best of so many, for jobs under a second")
    parser.add_argument("--timeout", type=float, default=300, metavar="SECONDS", help="for each job")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--models", type=Path, metavar="DIR", help="as for castlist scan")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="also write the figures there")
    return parser.parse_args()


def best(make: Maker, inputs: Inputs, args: argparse.Namespace) -> Result:
    results: list[Result] = []
    while not results or (len(results) < args.repeats and (results[-1].seconds or 1) < 1):
        with tempfile.TemporaryDirectory(dir=inputs.folder) as folder:
            results.append(measure(make(inputs), Path(folder), args.timeout))
    return min(results, key=lambda result: result.seconds or 0)


def figures(result: Result) -> str:
    if result.seconds is None:
        return f"{'-':>9}{'-':>7}"
    return f"{result.seconds:9.3f}" + (f"{result.megabytes:7.0f}" if result.megabytes else f"{'':7}")


def run_cases(cases: list[Case], sizes: list[Inputs], args: argparse.Namespace) -> list[dict[str, object]]:
    print(f"{'':38}{'size':>5}{'seconds':>9}{'MB':>7}{'growth':>8}{'peer s':>9}{'MB':>7}{'peer/ours':>11}")
    table: list[dict[str, object]] = []
    peers: dict[tuple[Maker, int], Result] = {}
    for case in cases:
        usual = None
        for inputs in sizes:
            ours = Result(None, problem=case.missing) if case.missing else best(case.job, inputs, args)
            growth = f"{ours.seconds / usual:.1f}x" if usual and ours.seconds else ""
            line = f"{case.name:38}{inputs.scale:4}x{figures(ours)}{growth:>8}"
            peer_name, peer = "", Result(None)
            if case.peer and ours.seconds and not args.no_peers:
                peer_name, make = case.peer
                if (make, inputs.scale) not in peers:
                    peers[make, inputs.scale] = best(make, inputs, args)
                peer = peers[make, inputs.scale]
                ratio = f"{peer.seconds / ours.seconds:.2f}x" if peer.seconds else ""
                line += f"{figures(peer)}{ratio:>11}  {peer_name} {peer.problem}"
            print(f"{line}  {ours.problem}".rstrip(), flush=True)
            usual = ours.seconds
            table.append(
                {"case": case.name, "size": inputs.scale, **vars(ours), "peer": peer_name}
                | {"peer_seconds": peer.seconds, "peer_megabytes": peer.megabytes}
                | {"failed": ours.failed and not STATED_LIMIT.search(ours.problem)}
            )
    return table


def main() -> int:
    args = parse_arguments()
    if not os.path.exists(CASTLIST):
        sys.exit("there is no castlist program: use ./run once, or set CASTLIST")
    os.environ["CASTLIST"] = CASTLIST
    if args.models:
        os.environ["CASTLIST_MODELS"] = str(args.models.resolve())

    def wanted(name: str) -> bool:
        return any(text in name for text in args.only or [""]) and not any(text in name for text in args.skip)

    cases = [case for group in GROUPS.values() for case in group() if wanted(case.name)]
    scripts = [
        path
        for path in sorted(HERE.glob("*.py"))
        if path.stem not in OWN_COMMAND and wanted(f"script/{path.stem}")
    ]
    if not (cases or scripts):
        sys.exit("no case has such a name: see --list")
    if args.list:
        print(*(case.name for case in cases), *(f"script/{path.stem}" for path in scripts), sep="\n")
        return 0

    print(f"{platform.platform()}, {os.cpu_count()} cores, seed {args.seed}\n")
    table = []
    if cases:
        with tempfile.TemporaryDirectory() as folder:
            sizes = [
                Inputs(Path(tempfile.mkdtemp(dir=folder)), args.seed, scale) for scale in SCALES[args.size]
            ]
            table = run_cases(cases, sizes, args)
    if args.csv and table:
        with args.csv.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(table[0]))
            writer.writeheader()
            writer.writerows(table)
    failed = [str(row["case"]) for row in table if row["failed"]]
    for path in scripts:
        print(f"\nscript/{path.stem}", flush=True)
        if subprocess.run([sys.executable, path, "--seed", str(args.seed)], check=False).returncode:
            failed.append(f"script/{path.stem}")
    if failed:
        print(f"\nFailed: {', '.join(dict.fromkeys(failed))}", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
