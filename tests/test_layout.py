"""The source's files import each other in one direction only."""

import graphlib
import re
from collections import defaultdict
from pathlib import Path

import pytest

CRATES = sorted((Path(__file__).parent.parent / "crates").iterdir())
DEFINITION = re.compile(
    r"^(?:pub\S* )?(?:async )?(?:struct|enum|trait|type|fn|const|static) (\w+)", re.MULTILINE
)
IMPORT = re.compile(r"^(?:pub\S* )?use ([^;]+);", re.MULTILINE)


def paths_of(tree):
    """`a::{b, c::{d}}` as `a::b` and `a::c::d`."""
    tree = re.sub(r" as \w+|\s", "", tree)
    while inner := re.search(r"([\w:]+)::\{([^{}]*)\}", tree):
        items = (f"{inner[1]}::{item}" for item in inner[2].split(",") if item)
        tree = tree.replace(inner[0], ",".join(items))
    return [[part for part in path.split("::") if part != "*"] for path in tree.split(",")]


def imports(crate):
    """For each module, those that define what it uses or passes on."""
    sources = {}
    for file in (crate / "src").rglob("*.rs"):
        parts = file.relative_to(crate / "src").with_suffix("").parts
        if not {"tests", "testing"} & set(parts):
            code = re.sub(
                r"#\[cfg\(test\)\]\nmod \w+ \{.*", "", file.read_text(encoding="utf-8"), flags=re.DOTALL
            )
            sources[tuple(part for part in parts if part not in ("mod", "lib"))] = code
    defined = defaultdict(list)
    for module, code in sources.items():
        for name in DEFINITION.findall(code):
            defined[name].append(module)
    graph = {module: set() for module in sources}
    for module, code in sources.items():
        for root, *rest in (path for tree in IMPORT.findall(code) for path in paths_of(tree)):
            start = {"crate": (), "super": module[:-1], "self": module}.get(root, (*module, root))
            whole = (*start, *(part for part in rest if part != "self"))
            below = (
                [home for home in defined[whole[-1]] if home[: len(whole) - 1] == whole[:-1]] if whole else []
            )
            graph[module] |= {whole} if whole in sources else set(sorted(below, key=len)[:1])
    return {module: used - {module} for module, used in graph.items()}


@pytest.mark.parametrize("crate", CRATES, ids=lambda crate: crate.name)
def test_no_files_import_each_other_in_a_circle(crate):
    graph = imports(crate)
    assert any(graph.values())
    graphlib.TopologicalSorter(graph).prepare()
