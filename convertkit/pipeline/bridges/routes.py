"""The one table of ways to turn one kind of model into another."""

from typing import NamedTuple

from convertkit.errors import UnsupportedError
from convertkit.model import CloudSequence, GaussianCloud, Model
from convertkit.model.cloud.trainer_columns import motion_layout
from convertkit.model.kinds import behaviour_of
from convertkit.pipeline.scope import Scope
from convertkit.plugin import Context, Kind, Option
from convertkit.plugin.guard import guarded, resolve
from convertkit.plugin.photos import WITH_SCENE
from convertkit.plugin.records import Reference
from convertkit.plugin.surface_options import SURFACE_OPTIONS
from convertkit.plugin.tile_options import BUILD_OPTIONS, LEVEL
from convertkit.report import Report


class Bridge(NamedTuple):
    source: Kind
    target: Kind
    cross: Reference
    """`(model, context) -> model`"""
    options: tuple[Option, ...] = ()
    """Shared options, which `cross` finds in `context.options`. Some format must list them too."""
    for_pictures: bool = False
    """Whether this bridge is taken only to show the model, as its result is no copy of it."""
    is_costly: bool = False
    """Whether its result is kept for the other outputs of the same conversion."""
    extra: str | None = None
    """The optional dependency group to name if `cross` cannot be imported."""


def _as_one_frame(cloud: GaussianCloud, _context: Context) -> CloudSequence:
    return CloudSequence.of([cloud])


def _only_frame(sequence: CloudSequence, _context: Context) -> GaussianCloud:
    if len(sequence) > 1:
        raise UnsupportedError(
            f"the input has {len(sequence):,} frames, and the output holds one scene; choose one "
            "with --frame N, or write them all by a pattern such as out/frame_%04d.ply"
        )
    return sequence[0]


BRIDGES = (
    Bridge("cloud", "sequence", _as_one_frame),
    Bridge("sequence", "cloud", _only_frame),
    Bridge(
        "cameras",
        "cloud",
        "convertkit.pipeline.bridges.diagram:diagram_of_cameras",
        (WITH_SCENE,),
        for_pictures=True,
    ),
    Bridge("cameras", "cloud", "convertkit.pipeline.bridges.points:splats_from_points"),
    # Of two equally short routes the first is taken, so points are sampled from the surface.
    Bridge(
        "cloud",
        "surface",
        "convertkit.meshing.bridge:cloud_to_surface",
        SURFACE_OPTIONS,
        is_costly=True,
        extra="mesh",
    ),
    Bridge("cloud", "cameras", "convertkit.pipeline.bridges.points:points_from_splats"),
    Bridge("cloud", "tiles", "convertkit.detail.tree.bridges:cloud_to_tiles", BUILD_OPTIONS),
    Bridge("tiles", "cloud", "convertkit.detail.tree.bridges:tiles_to_cloud", (LEVEL,)),
    # The first of these wins likewise, so moving splats move wherever they can.
    Bridge("temporal", "sequence", "convertkit.pipeline.bridges.sampling:temporal_to_frames"),
    Bridge("temporal", "cloud", "convertkit.pipeline.bridges.sampling:temporal_to_cloud"),
    Bridge("cloud", "temporal", "convertkit.pipeline.bridges.sampling:cloud_to_temporal"),
)


def bridge(model: Model, kinds: tuple[Kind, ...], scope: Scope, *, pictured: bool = False) -> Model:
    """`model` as whichever of `kinds` is fewest bridges away."""
    route = _route(model.kind, kinds, pictured)
    if not any(step.is_costly for step in route):
        return _cross(model, route, scope)
    costly = (step for step in route if step.is_costly)
    values = [tuple(scope.settings.of_shared(step.options).values()) for step in costly]
    key = id(model), *(step.cross for step in route), *values
    if key not in scope.crossings:
        notes = Report()
        # The model is kept too, so that no other can take its id.
        scope.crossings[key] = _cross(model, route, scope.reporting_to(notes)), notes, model
    result: Model = scope.crossings[key][0]
    scope.report.absorb(scope.crossings[key][1])
    return result


def _cross(model: Model, route: list[Bridge], scope: Scope) -> Model:
    for step in route:
        with guarded(f"making {behaviour_of(step.target).noun}", None, extra=step.extra):
            cross = resolve(step.cross)
        model = cross(model, scope.context(scope.settings.of_shared(step.options)))
    return model


def _route(start: Kind, goals: tuple[Kind, ...], pictured: bool) -> list[Bridge]:
    routes: dict[Kind, list[Bridge]] = {start: []}
    waiting = [start]
    for kind in waiting:
        if kind in goals:
            return routes[kind]
        for step in BRIDGES:
            allowed = pictured or not step.for_pictures
            if allowed and step.source == kind and step.target not in routes:
                routes[step.target] = [*routes[kind], step]
                waiting.append(step.target)
    raise UnsupportedError(
        f"{behaviour_of(start).noun} cannot become {behaviour_of(goals[0]).noun}"
    )


def with_motion(model: Model, kinds: tuple[Kind, ...], scope: Scope) -> Model:
    """A 4D trainer's cloud as a moving scene, unless the output is to keep its motion as columns.

    Taken as a still scene, it would show the splats of all times at once.
    """
    if not (isinstance(model, GaussianCloud) and motion_layout(model.extras)):
        return model
    keeps_columns = all(getattr(holds, "extra_columns", False) for holds in scope.output_holds)
    if keeps_columns and "sequence" not in kinds:
        return model
    return bridge(model, ("temporal",), scope)


def as_cloud(model: Model, scope: Scope, *, pictured: bool = False) -> GaussianCloud:
    cloud = bridge(model, ("cloud",), scope, pictured=pictured)
    assert isinstance(cloud, GaussianCloud)
    return cloud


def as_frames(model: Model, scope: Scope) -> CloudSequence:
    frames = bridge(model, ("sequence",), scope)
    assert isinstance(frames, CloudSequence)
    return frames


def pick_frame(model: Model, frame: int, scope: Scope) -> GaussianCloud:
    """One frame of a moving scene. A still scene has only frame 0."""
    if not (behaviour := behaviour_of(model.kind)).has_splats:
        raise UnsupportedError(f"--frame needs a sequence, and the input holds {behaviour.noun}")
    frames = as_frames(model, scope)
    if not -len(frames) <= frame < len(frames):
        raise UnsupportedError(f"there is no frame {frame}; the frames are 0 to {len(frames) - 1}")
    return frames[frame]
