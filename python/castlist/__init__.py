"""Who is on screen, when and where."""

from castlist._core import __version__

__all__ = ["__version__"]
