"""`convertkit.compare`: reads two files, measures them and delivers the picture."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from convertkit.comparison.result import Comparison, Pair
from convertkit.errors import OutputError, UnsupportedError, UsageError
from convertkit.limits import Limits
from convertkit.model import CameraSet, CloudSequence, Model
from convertkit.model.kinds import behaviour_of, in_space
from convertkit.model.tally import summarize
from convertkit.pipeline.bridges import as_cloud, as_frames, pick_frame
from convertkit.pipeline.context import running
from convertkit.pipeline.inputs import Input, Inputs
from convertkit.pipeline.scope import Scope
from convertkit.plugin import Kind
from convertkit.plugin.guard import guarded
from convertkit.rendering import Renderer, drawing_seconds
from convertkit.report import Report
from convertkit.runtime.progress import Progress
from convertkit.storage.opening import Target, open_output
from convertkit.storage.output import Output

_Facts = tuple[dict[str, Any], dict[str, Any]]


def compare(
    a: Input,
    b: Input,
    *,
    a_format: str | None = None,
    b_format: str | None = None,
    frame: int | None = None,
    picture: Target | None = None,
    force: bool = False,
    limits: Limits | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Comparison:
    """How far `b` lies from `a`, in its attributes and in rendered pictures, in any splat order.

    Each is a file or a model. `frame` takes one frame of whichever is a sequence. `picture` is
    given the view that differs most, with a map of the difference. `seen_from` and `up` are among
    the options.

    A scene and a capture give the PSNR and SSIM against its photos, by image and in all.
    Of two captures, the errors are those of the images with the same names, and the pictures are
    of their frustums and points.
    """
    with ExitStack() as stack:
        scope = stack.enter_context(
            running(options, limits=limits, threads=threads, progress=progress)
        )
        output = None if picture is None else stack.enter_context(_picture_output(picture, force))
        # A file that is either still or moving is read as moving if a frame is asked for.
        wanted: tuple[Kind, ...] = () if frame is None else ("sequence",)
        inputs = Inputs.open(a, a_format, None, scope), Inputs.open(b, b_format, None, scope)
        (first, a_facts), (second, b_facts) = (each.read(wanted, scope) for each in inputs)
        # Beside a clip, a file that is either still or moving is read again as moving.
        if frame is None and {first.kind, second.kind} == {"sequence", "cloud"}:
            if first.kind == "cloud":
                first, a_facts = inputs[0].read(("sequence",), scope.unreported())
            else:
                second, b_facts = inputs[1].read(("sequence",), scope.unreported())
        notes = Report()
        if first.kind != "cameras" == second.kind:
            comparison, worst = _with_photos(first, second, (a_facts, b_facts), frame, scope, notes)
        elif first.kind == "cameras" != second.kind:
            comparison, worst = _with_photos(second, first, (b_facts, a_facts), frame, scope, notes)
        else:
            comparison, worst = _alike(first, second, (a_facts, b_facts), frame, scope, notes)
        told = f"seen from {comparison.seen_from}"
        comparison = replace(comparison, notes=[str(n) for n in notes.notes if n.message != told])
        scope.settings.refuse_unused()
        if output:
            _deliver_picture(comparison, worst, output)
    return comparison


def _alike(
    a: Model, b: Model, facts: _Facts, frame: int | None, scope: Scope, notes: Report
) -> tuple[Comparison, Pair]:
    """Two scenes, or two captures."""
    from convertkit.comparison.measure import measure
    from convertkit.rendering import Viewpoints

    b, errors = _beside(a, b, notes), None
    if not (behaviour_of(a.kind).has_splats and behaviour_of(b.kind).has_splats):
        if a.kind != b.kind:
            nouns = " with ".join(behaviour_of(each.kind).noun for each in (a, b))
            raise UnsupportedError(f"cannot compare {nouns}")
        tallies, facts[1]["paired"] = behaviour_of(a.kind).differences(a, b)
        errors = summarize(tallies)
        a, b = (as_cloud(each, scope, pictured=True) for each in (a, b))
    left, a_facts = _frames(a, facts[0], frame, scope)
    right, b_facts = _frames(b, facts[1], frame, scope)
    if len(left) != len(right):
        raise UnsupportedError(
            f"the two differ in length, {len(left):,} and {len(right):,} frames; "
            "compare one frame with --frame N"
        )
    seen = Viewpoints.of(left, notes)
    renderer = _renderer(a_facts, seen.judges[0].size, 2 * len(left) * len(seen.judges), scope)
    comparison, worst = measure(left, right, seen, renderer, (a_facts, b_facts))
    return replace(comparison, errors=errors or comparison.errors), worst


def _with_photos(
    scene: Model, capture: Model, facts: _Facts, frame: int | None, scope: Scope, notes: Report
) -> tuple[Comparison, Pair]:
    from convertkit.comparison.photographs import measure_photos, posed_photos

    frames, scene_facts = _frames(scene, facts[0], frame, scope)
    if len(frames) > 1:
        raise UnsupportedError(
            f"photos show one moment, and the scene has {len(frames):,} frames; "
            "choose one with --frame N"
        )
    capture = _beside(scene, capture, notes)
    assert isinstance(capture, CameraSet)
    capture = posed_photos(capture, facts[1].get("name", "the capture"), notes)
    camera = capture.camera_of(0)
    renderer = _renderer(scene_facts, (camera.width, camera.height), len(capture.images), scope)
    return measure_photos(frames[0], capture, renderer, (scene_facts, facts[1]))


def _beside(a: Model, b: Model, notes: Report) -> Model:
    """`b` in the coordinates of `a`, if both have a place on the Earth."""
    return in_space(b, a.space, notes) if a.space.place and b.space.place else b


def _renderer(facts: dict[str, Any], size: tuple[int, int], draws: int, scope: Scope) -> Renderer:
    seconds = drawing_seconds(facts.get("count", 0), size[0] * size[1], draws=draws)
    return scope.devices.renderer(seconds)


def _frames(
    model: Model, facts: dict[str, Any], frame: int | None, scope: Scope
) -> tuple[CloudSequence, dict[str, Any]]:
    frames = as_frames(model, scope)
    if frame is None or model.kind == "cloud":
        return frames, facts
    still = pick_frame(frames, frame, scope)
    file = {key: facts[key] for key in ("name", "format") if key in facts}
    return CloudSequence.of([still]), file | still.describe()


def _picture_output(target: Target, force: bool) -> Output:
    from convertkit.rendering.files import TYPE_OF_SUFFIX

    output = open_output(target, force=force)
    suffix = PurePath(output.sink.basename).suffix.lower()
    if output.is_folder or suffix not in ("", *TYPE_OF_SUFFIX):
        raise UsageError(f"--picture {output.name}: name a .png, .jpg or .webp file")
    return output


def _deliver_picture(comparison: Comparison, worst: Pair, output: Output) -> None:
    from convertkit.comparison.picture import side_by_side
    from convertkit.rendering import files

    first, second = (PurePath(each.get("name", "")).name for each in (comparison.a, comparison.b))
    sheet = side_by_side(worst.a, worst.b, (first, second), worst.where)
    with guarded("compare", output.name, os_failure=OutputError):
        files.save(sheet, output.sink, files.type_by_name(output.sink.basename))
    output.commit()
