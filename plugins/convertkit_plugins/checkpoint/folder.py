"""The folder of a training run, read as its latest scene or as the cameras that it holds."""

from collections.abc import Iterator
from typing import Any

from convertkit import CameraSet, GaussianCloud, InputError, UnsupportedError
from convertkit.model import Model
from convertkit.model.temporal import from_motion_columns, motion_layout
from convertkit.plugin import Context, Fault, Source
from convertkit_plugins.checkpoint import reader
from convertkit_plugins.checkpoint.run import Run
from convertkit_plugins.checkpoint.saves import Save, latest_save


def _latest(source: Source) -> Save:
    if not source.is_folder or (save := latest_save(source)) is None:
        raise InputError("is not a folder in which a known trainer has saved a scene")
    return save


def read(source: Source, context: Context) -> Model:
    save = _latest(source)
    if context.wanted and set(context.wanted) == {"cameras"}:
        return _cameras(save, context)
    context.report.add("info", "latest", f"the latest scene is {save.file.name}")
    if not save.is_ply:
        return reader.read(save.file, context)
    scene = context.read(save.file, "ply")
    if not isinstance(scene, GaussianCloud):
        return scene
    if motion_layout(scene.extras) and not {"sequence", "temporal"}.isdisjoint(context.wanted):
        return from_motion_columns(scene, context.report)
    return Run.in_folder(save.run, context.limits).applied_to(scene)


def _cameras(save: Save, context: Context) -> CameraSet:
    if not (file := save.run.child("cameras.json")).exists():
        raise UnsupportedError(
            "this trainer saves no cameras. Give this folder as the input, and the capture that it "
            "was trained on as --seen-from: the cameras are then moved as the trainer moved them"
        )
    cameras = context.read(file, "cameras-json")
    assert isinstance(cameras, CameraSet)
    return cameras


def inspect(source: Source, context: Context) -> dict[str, Any]:
    save = _latest(source)
    facts = context.inspect(save.file)
    if mode := Run.in_folder(save.run, context.limits).render_mode:
        facts["render_mode"] = mode
    kept = {key: value for key, value in facts.items() if key not in ("format", "bytes")}
    return {"scene": save.file.name, "step": save.step, **kept}


def check(source: Source, context: Context) -> Iterator[Fault]:
    if not (save := _latest(source)).is_ply:
        yield from reader.check(save.file, context)
