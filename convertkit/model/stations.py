"""The cameras that a scene was trained from, which follow it through every edit.

They are loaded only when something asks where the scene is seen from, so a plain conversion never
looks for them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from convertkit.frozen import frozen
from convertkit.maths.similarity import Similarity

if TYPE_CHECKING:
    from convertkit.model.cameras import CameraSet
    from convertkit.storage.source import Source


@frozen(kw_only=True, eq=False)
class Poses:
    """N pinhole cameras, in the scene's own coordinates (positions plus origin)."""

    name: str
    """Of the file or folder that they came from."""
    rotations: NDArray[np.float64]
    """(N, 3, 3): world to camera, so the rows of each are right, down and forward."""
    eyes: NDArray[np.float64]
    """(N, 3)"""
    lenses: NDArray[np.float64]
    """(N, 6): width, height, fx, fy, cx and cy, in pixels."""

    def transformed(self, similarity: Similarity) -> Poses:
        rotations, lenses = self.rotations @ similarity.orthogonal.T, self.lenses.copy()
        if similarity.mirrors:  # The camera stays right-handed, and its picture is mirrored.
            rotations[:, 0] *= -1
            lenses[:, 4] = lenses[:, 0] - lenses[:, 4]
        return replace(self, rotations=rotations, eyes=similarity.apply(self.eyes), lenses=lenses)


@frozen(eq=False)
class Lead:
    """A way to the cameras of one input."""

    load: Callable[[], Iterable[Poses]]
    """Gives the captures that may be the input's own, the likeliest first. It can be pickled."""
    given: bool = False
    """Whether the user named the capture. Otherwise it merely lay beside the scene."""
    moved: Similarity = field(default_factory=Similarity)
    """What the edits have done to the input since it was read."""

    def captures(self) -> Iterable[Poses]:
        return (each.transformed(self.moved) for each in self.load())


@frozen(eq=False)
class Training:
    """What the reader of a trainer's files knows about the capture behind the scene."""

    folders: Callable[[], Iterable[Source]]
    """Gives the folders that may hold the capture, the likeliest first."""
    into_scene: Callable[[CameraSet], Similarity]
    """How the trainer moved a capture before it trained on it."""


@frozen(eq=False)
class Stations:
    """One lead for each input of which a scene is made."""

    leads: tuple[Lead, ...] = ()
    training: Training | None = None
    """A reader gives this in place of leads, and the pipeline makes a lead of it."""

    def __bool__(self) -> bool:
        return bool(self.leads)

    def __reduce__(self) -> tuple[Any, ...]:
        return Stations, (self.leads,)

    @classmethod
    def given(cls, poses: Poses) -> Stations:
        return cls((Lead(partial(list, [poses]), given=True),))

    @classmethod
    def joined(cls, parts: Sequence[Stations | None]) -> Stations | None:
        """Of merged scenes. None if any has none, since the others' cameras may never see it."""
        known = [each for each in parts if each]
        if not known or len(known) < len(parts):
            return None
        return cls(tuple(dict.fromkeys(lead for each in known for lead in each.leads)))

    def transformed(self, similarity: Similarity) -> Stations:
        return Stations(
            tuple(replace(lead, moved=lead.moved.then(similarity)) for lead in self.leads)
        )
