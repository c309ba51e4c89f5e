"""Finds ONNX Runtime's library in its wheel, without the time that importing the package takes."""

import os
from importlib.machinery import PathFinder

from castlist import _core


def locate() -> None:
    package = PathFinder.find_spec("onnxruntime")
    for folder in (package and package.submodule_search_locations) or []:
        libraries = os.path.join(folder, "capi")
        for name in os.listdir(libraries) if os.path.isdir(libraries) else []:
            if name.startswith("libonnxruntime.") or name == "onnxruntime.dll":
                _core.use_onnx_runtime(os.path.join(libraries, name))
