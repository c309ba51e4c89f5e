"""Renders a short stereo film, names its cast from one portrait each, and prints the true accuracy."""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path

from demo.film import CREDIT, render
from demo.score import names_given, score
from demo.wheels import CACHE


def castlist(*args: str | Path) -> None:
    print(f"\n$ castlist {shlex.join(map(str, args))}", flush=True)
    if status := subprocess.run([os.environ.get("CASTLIST", "castlist"), *args], check=False).returncode:
        sys.exit(status)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="./run demo",
        allow_abbrev=False,
        description=__doc__,
        epilog="Other options, such as --models DIR, go to castlist scan.",
    )
    parser.add_argument(
        "--folder", type=Path, help="where to put the film and its project (default: .cache/demo)"
    )
    parser.add_argument(
        "--at-least",
        type=float,
        default=0,
        metavar="PERCENT",
        help="fail if fewer of the cast's faces are right",
    )
    args, scan_options = parser.parse_known_args()
    folder = args.folder or CACHE / "demo"
    if folder.is_relative_to(Path.cwd()):
        folder = folder.relative_to(Path.cwd())

    print(f"Rendering a stereo film of four people and two strangers.\n{CREDIT}", flush=True)
    try:
        demo = render(folder, turning=True)
    except OSError as error:
        sys.exit(f"castlist: cannot make the demo: {error}")
    project, faces, people = folder / "demo.castlist", folder / "faces.csv", folder / "people.csv"
    for earlier in folder.glob("demo.castlist*"):
        earlier.unlink()
    castlist("scan", demo.film, "--portraits", demo.portraits, "--project", project, *scan_options)
    castlist("export", "--project", project, "--format", "faces", "--output", faces)
    castlist("export", "--project", project, "--format", "people", "--output", people)

    result = score(demo.truth, faces)
    named = [
        name == true.person for true, name in zip(demo.backs, names_given(demo.backs, people), strict=True)
    ]
    print(
        "\nAgainst the film's truth, frame by frame:\n"
        f"  the cast's faces: {result.right:.1%} named right, {result.wrong:.1%} named wrong\n"
        f"  strangers' faces: {result.strangers_named:.1%} given a name\n"
        f"  {demo.backs[0].person}, once turned away: {sum(named) / len(named):.1%} named right\n"
        f"\nSee it for yourself: ./run review --project {shlex.quote(str(project))}"
    )
    if 100 * result.right < args.at_least:
        sys.exit(f"castlist: the demo named less than {args.at_least:g}% right")


if __name__ == "__main__":
    main()
