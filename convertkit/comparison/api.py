"""`convertkit.compare`: reads two scenes, measures them and delivers the picture."""

from contextlib import ExitStack
from pathlib import PurePath
from typing import Any, TypeAlias

from convertkit.comparison.result import Comparison, Pair
from convertkit.errors import OutputError, UnsupportedError, UsageError
from convertkit.limits import Limits
from convertkit.model import CameraSet, CloudSequence, GaussianCloud
from convertkit.pipeline.bridges import pick_frame
from convertkit.pipeline.guard import guarded
from convertkit.pipeline.job import Job, running
from convertkit.pipeline.reading import read_model
from convertkit.render.options import UP
from convertkit.runtime.progress import Progress
from convertkit.storage.local import Location, open_source
from convertkit.storage.output import Output, Target, open_output

Scene: TypeAlias = Location | GaussianCloud | CloudSequence


def compare(
    a: Scene,
    b: Scene,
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
    """
    with ExitStack() as stack:
        job = stack.enter_context(
            running(options, limits=limits, threads=threads, progress=progress)
        )
        output = None if picture is None else stack.enter_context(_picture_output(picture, force))
        left, a_facts = _load(a, a_format, frame, job)
        right, b_facts = _load(b, b_format, frame, job)
        if len(left) != len(right):
            raise UnsupportedError(
                f"the two differ in length, {len(left):,} and {len(right):,} frames; "
                "compare one frame with --frame N"
            )
        from convertkit.comparison.measure import measure

        up = job.settings.get(UP.name, UP.default)
        comparison, worst = measure(left, right, up, (a_facts, b_facts))
        if output:
            _deliver_picture(comparison, worst, output)
    return comparison


def _load(
    scene: Scene, format: str | None, frame: int | None, job: Job
) -> tuple[CloudSequence, dict[str, Any]]:
    facts: dict[str, Any] = {}
    if isinstance(scene, GaussianCloud | CloudSequence | CameraSet):
        model: GaussianCloud | CloudSequence | CameraSet = scene
    else:
        source = open_source(scene)
        model, found = read_model(source, format, job)
        facts = {"name": source.name, "format": found.name}
    if isinstance(model, CameraSet):
        message = "holds cameras, and compare takes splats; --verify measures a camera conversion"
        raise UnsupportedError(message, facts.get("name"))
    if isinstance(model, CloudSequence) and frame is not None:
        model = pick_frame(model, frame)
    facts |= model.describe()
    return model if isinstance(model, CloudSequence) else CloudSequence.of([model]), facts


def _picture_output(target: Target, force: bool) -> Output:
    from convertkit.render.files import TYPE_OF_SUFFIX

    output = open_output(target, force=force)
    suffix = PurePath(output.sink.basename).suffix.lower()
    if output.is_folder or suffix not in ("", *TYPE_OF_SUFFIX):
        raise UsageError(f"--picture {output.name}: name a .png, .jpg or .webp file")
    return output


def _deliver_picture(comparison: Comparison, worst: Pair, output: Output) -> None:
    from convertkit.comparison.picture import side_by_side
    from convertkit.render import files

    first, second = (PurePath(each.get("name", "")).name for each in (comparison.a, comparison.b))
    where = f"frame {worst.frame}, worst view" if len(comparison.frame_psnr) > 1 else "worst view"
    sheet = side_by_side(worst.a, worst.b, (first, second), where)
    with guarded("compare", output.name, os_failure=OutputError):
        files.save(sheet, output.sink, files.type_by_name(output.sink.basename))
    output.commit()
