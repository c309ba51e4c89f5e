import re
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(("engine", "least_right"), [("neural", 97), ("classic", 50)])
def test_the_demo_names_the_cast_and_no_stranger(castlist, demo, tmp_path, monkeypatch, engine, least_right):
    monkeypatch.setenv("CASTLIST", castlist.path)
    command = [sys.executable, "-m", "demo.main", "--folder", tmp_path, "--engine", engine]
    root = Path(__file__).parent.parent
    printed = subprocess.run(command, cwd=root, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    assert all(name in printed for name in [*demo.cast, "AT&T Laboratories Cambridge"])
    right, wrong, strangers, turned = map(float, re.findall(r"([\d.]+)%", printed.split("truth")[-1]))
    assert (right > least_right, wrong, strangers) == (True, 0, 0)
    assert turned < 10, "without a person detector, the back of a head is nobody"
