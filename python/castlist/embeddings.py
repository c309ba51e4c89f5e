"""What `Project.embeddings` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import NDArray

# Importing it would load scikit-learn, which takes seconds.
if TYPE_CHECKING:
    from castlist._inputs import Links


@dataclass(frozen=True, eq=False)
class Embeddings:
    """A project's described faces, one to a row, by film and time: `Auto().fit(e.X, e.y, **e.links)`.

    Attributes
    ----------
    views : list of arrays of shape (rows, columns)
        The left eye, and the right one if any film is in stereo.
    features : "embeddings" or "pixels"
        For the estimators' parameter of that name.
    y, names : arrays of str
        The name that the user gave the row's track, and the one that it has now; "" for none.
    videos, times, tracks : arrays
        The film, the second, and the track as `Project.tracks` numbers it.
    cannot_link : array of shape (pairs, 2)
        A row of each of two tracks that are on screen together.
    """

    views: list[NDArray[np.float32]]
    features: Literal["embeddings", "pixels"]
    y: NDArray[np.str_]
    names: NDArray[np.str_]
    videos: NDArray[np.str_]
    times: NDArray[np.float64]
    tracks: NDArray[np.int64]
    cannot_link: NDArray[np.int64]

    @property
    def X(self) -> NDArray[np.float32]:
        """The views side by side. An estimator keeps them apart if it is given `views` instead."""
        return self.views[0] if len(self.views) == 1 else np.hstack(self.views)

    @property
    def links(self) -> "Links":
        """The keywords of `fit`."""
        return {"tracks": self.tracks, "cannot_link": self.cannot_link}
