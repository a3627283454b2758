"""The table of kinds, and the functions that work on a model of any kind."""

import pkgutil
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.limits import Limits
from convertkit.maths import Similarity
from convertkit.model.base import Model
from convertkit.model.behaviour import Behaviour, M
from convertkit.model.cloud import GaussianCloud
from convertkit.model.coordinates import change_between, shared_space
from convertkit.model.space import Space
from convertkit.model.stations import Stations
from convertkit.model.terms import Kind
from convertkit.report import Report

# Named by strings, so that a conversion imports only the kinds that take part in it.
_BEHAVIOURS: dict[Kind, str] = {
    "cloud": "convertkit.model.cloud.behaviour:CloudBehaviour",
    "sequence": "convertkit.model.sequence.behaviour:SequenceBehaviour",
    "cameras": "convertkit.model.cameras.behaviour:CameraBehaviour",
    "tiles": "convertkit.model.tiles.behaviour:TilesBehaviour",
    "temporal": "convertkit.model.temporal.behaviour:TemporalBehaviour",
    "surface": "convertkit.model.surface.behaviour:SurfaceBehaviour",
}


@cache
def behaviour_of(kind: Kind) -> Behaviour[Any]:
    behaviour: Behaviour[Any] = pkgutil.resolve_name(_BEHAVIOURS[kind])()
    return behaviour


def transform(model: M, similarity: Similarity, report: Report) -> M:
    """A model of any kind after a similarity. Covariances, SH and camera poses follow.

    The scene moves within its space: up, the unit and the place stay as they are.
    """
    moved: M = behaviour_of(model.kind).transform(model, similarity, report)
    return moved


def transform_far(model: M, similarity: Similarity, report: Report) -> M:
    """Like `transform`, but a move to map coordinates goes into the float64 origin."""
    moved: M = behaviour_of(model.kind).transform_far(model, similarity, report)
    return moved


def change_coordinates(model: M, similarity: Similarity, report: Report) -> M:
    """The same scene in other coordinates: it stays upright, and where it is on the Earth."""
    return transform(model, similarity, report).map_space(lambda space: space.following(similarity))


def middle_of(model: Model) -> NDArray[np.float64]:
    """(3,): a point in the thick of the scene, in its own coordinates."""
    return behaviour_of(model.kind).middle(model)


def stand_in(model: Model) -> GaussianCloud:
    """A still cloud to measure a model by: a clip's first frame, a coarse level, or the points."""
    cloud: GaussianCloud = behaviour_of(model.kind).stand_in(model)
    return cloud


def in_space(model: M, target: Space, report: Report) -> M:
    """The same scene in the coordinates that `target` describes, as far as both are known."""
    behaviour, space = behaviour_of(model.kind), model.space
    change = change_between(space, target, lambda: behaviour.middle(model), report)
    if isinstance(change, Similarity):
        model = behaviour.transform_far(model, change, report)
    elif change:
        model = behaviour.warp(model, change, report)
    wanted = {"up": target.up, "meters_per_unit": target.meters_per_unit, "place": target.place}
    is_same = all(getattr(space, name) == value for name, value in wanted.items())
    return model if is_same else model.with_space(**wanted)


def map_clouds(
    model: M, change: Callable[[GaussianCloud, Report], GaussianCloud], report: Report
) -> M:
    """A model of any kind with each of its clouds, such as each frame, changed as it loads."""
    changed: M = behaviour_of(model.kind).map_clouds(model, change, report)
    return changed


def merge(models: Sequence[Model], limits: Limits, report: Report) -> Model:
    """One model from several. A still scene joins a model of another kind, such as a clip.

    Scenes that have a place are joined where they stand, in the coordinates of the first of them.
    """
    shared = shared_space([model.space for model in models])
    models = [in_space(model, shared, report) for model in models]
    kind = next((model.kind for model in models if model.kind != "cloud"), "cloud")
    merged: Model = behaviour_of(kind).merge(models, limits, report)
    return merged.with_space(seen_from=Stations.joined([each.space.seen_from for each in models]))
