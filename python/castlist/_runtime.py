"""Sets ONNX Runtime up, without the time that importing its package takes."""

import os
from importlib.machinery import PathFinder

from castlist import _core


def silence() -> None:
    """Only this stops its reports to Microsoft: the switch in its API comes too late."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def locate() -> None:
    package = PathFinder.find_spec("onnxruntime")
    for folder in (package and package.submodule_search_locations) or []:
        libraries = os.path.join(folder, "capi")
        for name in os.listdir(libraries) if os.path.isdir(libraries) else []:
            if name.startswith("libonnxruntime.") or name == "onnxruntime.dll":
                _core.use_onnx_runtime(os.path.join(libraries, name))
