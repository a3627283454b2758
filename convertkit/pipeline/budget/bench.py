"""Writes candidates for an output, and measures them against the scene."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from convertkit.comparison.metrics import Picture
from convertkit.comparison.reference import Reference
from convertkit.model import Model
from convertkit.pipeline.bridges import as_frames
from convertkit.pipeline.delivery import Staged
from convertkit.pipeline.scope import Scope
from convertkit.report import Report

Write = Callable[[Model, Scope], Staged]


class Candidate(NamedTuple):
    scene: Model
    settings: Mapping[str, float]
    """The writer's options, by keyword."""


class Found(NamedTuple):
    """What a search ends with."""

    candidate: Candidate
    size: int
    psnr: float = -math.inf
    flags: str = ""
    """The format's own flags that the search chose, if it chose any."""


class Bench:
    """Only one output is staged at a time, so an earlier one is written again if it wins."""

    def __init__(self, reference: Reference, write: Write, scope: Scope) -> None:
        self.reference, self._write, self._scope = reference, write, scope
        self._last: tuple[Candidate, Staged, Report] | None = None
        self.writes = 0

    def staged(self, candidate: Candidate) -> tuple[Staged, Report]:
        """The output, and the writer's notes."""
        if self._last is None or self._last[0] is not candidate:
            scope = self._scope.fixing(candidate.settings).reporting_to(Report())
            self._last = candidate, self._write(candidate.scene, scope), scope.report
            self.writes += 1
        return self._last[1:]

    def size(self, candidate: Candidate) -> int:
        return int(self.staged(candidate)[0].facts["bytes"])

    def pictures(self, scene: Model) -> list[Picture]:
        return self.reference.pictures(as_frames(scene, self._scope))

    def pictures_of_file(self, candidate: Candidate) -> list[Picture]:
        return self.pictures(self.staged(candidate)[0].read_back())

    def error(self, scene: Model) -> float:
        return self.reference.error(self.pictures(scene))
