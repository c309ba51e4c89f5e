"""Who is on screen, when and where."""

from castlist import _runtime, errors
from castlist._core import Project, __version__

_runtime.silence()
_runtime.locate()

__all__ = ["Project", "__version__", "errors"]
