"""Reads every splat prim of a stage into one cloud, or into one for each time sample."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pxr import Usd

from convertkit import CloudSequence, GaussianCloud, InputError, Report
from convertkit.model.cloud import FAR_FROM_ORIGIN, Affine, merge_clouds
from convertkit.plugin import Context, Source
from convertkit_plugins.usd import schema
from convertkit_plugins.usd.frames import frame_of
from convertkit_plugins.usd.scene import Scene
from convertkit_plugins.usd.stage import OpenedStage, diagnosed


def inspect(source: Source, context: Context) -> dict[str, Any]:
    with diagnosed(context.report):
        scene = Scene(OpenedStage(source, context))
        space = frame_of(scene, context).space
        count = _count(scene, scene.time(0))
    facts = {
        **space.describe(),
        "count": count,
        "sh_degree": max(field.sh_degree for field in scene.fields),
        "container": scene.opened.container,
        "prims": len(scene.fields),
        "up_axis": scene.up_axis,
        "meters_per_unit": scene.meters_per_unit,
    }
    if scene.time_codes:
        facts |= {"kind": "sequence", "frames": len(scene.time_codes), "fps": _frame_rate(scene)}
    return facts


def read(source: Source, context: Context) -> GaussianCloud | CloudSequence:
    with diagnosed(context.report):
        scene = Scene(OpenedStage(source, context))
        from_stage, space = frame_of(scene, context)
    for what, count in scene.unread.items():
        context.report.add("dropped", "elements", what, count)
    report_of = context.report.once_per_part()

    def load(frame: int) -> GaussianCloud:
        with diagnosed(report := report_of(frame)):
            context.limits.check("splats", _count(scene, time := scene.time(frame)))
            cloud = _cloud(scene, time, from_stage.matrix, report)
            scene.opened.refuse_other_layers()  # OpenUSD opens a value clip when it first needs it.
        return cloud.replace(space=space, origin=cloud.origin)

    return _sequence(scene, load) if scene.time_codes else load(0)


def _cloud(
    scene: Scene, time: Usd.TimeCode, from_stage: NDArray[np.float64], report: Report
) -> GaussianCloud:
    fields = scene.visible_fields(time)
    if not scene.time_codes:
        report.add("dropped", "elements", "invisible splat prims", len(scene.fields) - len(fields))
    if not fields:
        return scene.fields[0].cloud(time, Report())[:0]
    matrices = np.array([from_stage @ scene.matrix(field, time) for field in fields])
    # A georeferenced stage's translation is kept in float64, as the cloud's origin.
    is_far = np.abs(matrices[:, :3, 3]).max(1).min() > FAR_FROM_ORIGIN
    origin = matrices[0, :3, 3] * is_far + 0.0
    matrices[:, :3, 3] -= origin
    clouds = [
        Affine.of(matrix).apply(field.cloud(time, report))
        for field, matrix in zip(fields, matrices, strict=True)
    ]
    cloud = clouds[0] if len(clouds) == 1 else merge_clouds(clouds, report)
    return cloud.replace(origin=tuple(origin))


def _count(scene: Scene, time: Usd.TimeCode) -> int:
    return sum(len(each.stored(schema.POSITIONS, time)) for each in scene.visible_fields(time))


def _frame_rate(scene: Scene) -> float:
    """The rate of the time samples; where their spacing varies, the usual one."""
    steps = np.sort(np.diff(scene.time_codes))
    return scene.codes_per_second / (float(steps[len(steps) // 2]) if len(steps) else 1)


def _sequence(scene: Scene, load: Callable[[int], GaussianCloud]) -> CloudSequence:
    times = tuple(code / scene.codes_per_second for code in scene.time_codes)
    try:
        return CloudSequence(
            frame_count=len(times), load=load, fps=_frame_rate(scene), timestamps=times
        )
    except ValueError as error:
        raise InputError(f"its time samples do not make a sequence: {error}") from error
