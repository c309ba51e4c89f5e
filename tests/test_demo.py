import re
import subprocess
import sys
from pathlib import Path


def test_the_demo_names_the_cast_and_prints_its_true_accuracy(castlist, demo, tmp_path, monkeypatch):
    monkeypatch.setenv("CASTLIST", castlist.path)
    command = [sys.executable, "-m", "demo.main", "--folder", tmp_path]
    root = Path(__file__).parent.parent
    printed = subprocess.run(command, cwd=root, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    assert all(name in printed for name in [*demo.cast, "AT&T Laboratories Cambridge"])
    right, wrong, strangers = map(float, re.findall(r"([\d.]+)%", printed.split("truth")[-1]))
    assert (right > 97, wrong, strangers) == (True, 0, 0)
