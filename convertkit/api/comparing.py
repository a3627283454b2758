"""`convertkit.compare`: reads two scenes, measures them and delivers the picture."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from convertkit.comparison.result import Comparison, Pair
from convertkit.errors import OutputError, UnsupportedError, UsageError
from convertkit.limits import Limits
from convertkit.model import CloudSequence, Model
from convertkit.model.kinds import behaviour_of
from convertkit.model.tally import summarize
from convertkit.pipeline.bridges import as_cloud, as_frames, pick_frame
from convertkit.pipeline.context import running
from convertkit.pipeline.inputs import Input, Inputs
from convertkit.pipeline.scope import Scope
from convertkit.plugin import Kind
from convertkit.plugin.guard import guarded
from convertkit.runtime.progress import Progress
from convertkit.storage.opening import Target, open_output
from convertkit.storage.output import Output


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
    given the view that differs most, with a map of the difference. `up` is among the options.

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
        errors = None
        if not (behaviour_of(first.kind).has_splats and behaviour_of(second.kind).has_splats):
            if first.kind != second.kind:
                nouns = " with ".join(behaviour_of(each.kind).noun for each in (first, second))
                raise UnsupportedError(f"cannot compare {nouns}")
            tallies, b_facts["paired"] = behaviour_of(first.kind).differences(first, second)
            errors = summarize(tallies)
            first, second = (as_cloud(each, scope, pictured=True) for each in (first, second))
        left, a_facts = _frames(first, a_facts, frame, scope)
        right, b_facts = _frames(second, b_facts, frame, scope)
        if len(left) != len(right):
            raise UnsupportedError(
                f"the two differ in length, {len(left):,} and {len(right):,} frames; "
                "compare one frame with --frame N"
            )
        from convertkit.comparison.measure import measure
        from convertkit.rendering import Viewpoints

        comparison, worst = measure(left, right, Viewpoints.of(left), (a_facts, b_facts))
        if errors:
            comparison = replace(comparison, errors=errors)
        scope.settings.refuse_unused()
        if output:
            _deliver_picture(comparison, worst, output)
    return comparison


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
    where = f"frame {worst.frame}, worst view" if len(comparison.frame_psnr) > 1 else "worst view"
    sheet = side_by_side(worst.a, worst.b, (first, second), where)
    with guarded("compare", output.name, os_failure=OutputError):
        files.save(sheet, output.sink, files.type_by_name(output.sink.basename))
    output.commit()
