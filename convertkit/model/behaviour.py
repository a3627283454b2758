"""The few functions that each kind of model supplies, so that no other code asks for the kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, ClassVar, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from convertkit.errors import UnsupportedError
from convertkit.limits import Limits
from convertkit.maths import Similarity
from convertkit.maths.warps import Warp, median_of, nearest_similarity
from convertkit.model.base import Model, Stored
from convertkit.model.space import FAR_FROM_ORIGIN
from convertkit.model.tally import Tallies
from convertkit.model.terms import Holdings, Kind
from convertkit.report import Report

M = TypeVar("M", bound=Model)
_SAMPLE = 10_000

Order: TypeAlias = NDArray[np.integer[Any]]
"""Splat i of an output is splat `order[i]` of its input."""
Matcher: TypeAlias = Callable[[Any, Any], Order | None]
"""`(written cloud, cloud that was read back) -> order`, or None if the order was kept."""
CloudChange: TypeAlias = Callable[[Any, Report], Any]
"""`(cloud, report) -> cloud`"""
Guard: TypeAlias = Callable[[], AbstractContextManager[None]]


class Behaviour(ABC, Generic[M]):
    """Each kind's package has one subclass of this, which `convertkit.model.kinds` lists."""

    noun: ClassVar[str]
    """What messages say that an input of this kind holds, such as "cameras"."""
    has_splats: ClassVar[bool] = True
    read_as: ClassVar[Kind | None] = None
    """The kind that a model is turned into on reading, unless its own kind was asked for."""

    @abstractmethod
    def splat_count(self, model: M) -> int:
        """The splats in one picture of the model, such as its first frame."""

    @abstractmethod
    def stand_in(self, model: M) -> Any:
        """One still cloud that shows where the model is, for whatever must measure the scene."""

    @abstractmethod
    def transform(self, model: M, similarity: Similarity, report: Report) -> M:
        """The model after a rotation, mirror, uniform scale and translation."""

    @abstractmethod
    def map_clouds(self, model: M, change: CloudChange, report: Report) -> M:
        """The model with each of its clouds changed. A cloud's notes are reported only once."""

    @abstractmethod
    def fit(self, model: M, name: str, holds: Holdings, report: Report) -> M:
        """The part of the model that the format called `name` can hold. The rest is reported."""

    @abstractmethod
    def tally_errors(self, written: M, found: M, match: Matcher) -> Tallies:
        """How far `found`, which was read back from a file, lies from what was written to it."""

    def middle(self, model: M) -> NDArray[np.float64]:
        """(3,): a point in the thick of the scene, in its own coordinates."""
        cloud = self.stand_in(model)
        return np.asarray(median_of(cloud.positions[:: len(cloud) // _SAMPLE + 1]) + cloud.origin)

    def warp(self, model: M, warp: Warp, report: Report) -> M:
        """The model after a smooth map that is nearly a similarity, as a map projection is."""
        message = f"{self.noun} were moved rigidly, which is exact only at the scene's middle"
        report.add("changed", "placement", message)
        return self.transform_far(model, nearest_similarity(warp, self.middle(model)), report)

    def transform_far(self, model: M, similarity: Similarity, report: Report) -> M:
        """Like `transform`, but a move to map coordinates goes into the float64 origin."""
        is_far = np.abs(similarity.apply(self.middle(model))).max() > FAR_FROM_ORIGIN
        if not (is_far and self.has_splats) or any(model.space.origin):
            return self.transform(model, similarity, report)
        turned = self.transform(model, replace(similarity, translation=np.zeros(3)), report)
        shift = Similarity(translation=similarity.translation)
        return turned.map_space(
            lambda space: space.seen_after(shift).replace(origin=shift.apply(space.origin))
        )

    def check_limits(self, model: M, limits: Limits) -> None:
        """Raise `LimitError` for a model that is too large."""

    def as_read(self, model: M, guard: Guard, stored: Stored) -> M:
        """A reader's result, made to run inside `guard` whenever it loads a part later on."""
        return model

    def load_all(self, model: M) -> None:
        """Load each part that loads on demand, and let it go again, so that any damage is found."""

    def merge(self, models: Sequence[Model], limits: Limits, report: Report) -> M:
        """One model from several: at least one is of this kind, and the others may be of any."""
        raise self.cannot_be_merged()

    def cannot_be_merged(self) -> UnsupportedError:
        return UnsupportedError(f"--merge joins splats, and an input holds {self.noun}")

    def differences(self, a: M, b: M) -> tuple[Tallies, int]:
        """For a kind without splats: the errors that `compare` gives, and how many items paired."""
        raise UnsupportedError(f"compare cannot measure {self.noun}")

    def statistics(self, model: M) -> dict[str, Any]:
        """The figures that `info --stats` adds by reading the data."""
        return {}
