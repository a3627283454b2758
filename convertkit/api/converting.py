"""Reading, writing, converting, editing and inspecting.

Inputs are paths, quoted globs, URLs, bytes, binary files or models; outputs are paths, URLs or
binary files. Further keywords are options: `--sog-version 3` is `sog_version=3`. An option that
would have no effect raises `UsageError`.
"""

from collections.abc import Iterable
from typing import Any

from convertkit.limits import Limits
from convertkit.model import Model
from convertkit.model.kinds import behaviour_of
from convertkit.pipeline import conversion, reading
from convertkit.pipeline.bridges import bridge
from convertkit.pipeline.context import running
from convertkit.pipeline.edits import Edit, apply_steps, parse_edits
from convertkit.pipeline.goal import Goal
from convertkit.pipeline.inputs import Input, Inputs
from convertkit.pipeline.keywords import convert
from convertkit.pipeline.placing import at_given_place
from convertkit.pipeline.request import Request
from convertkit.pipeline.scope import Scope
from convertkit.pipeline.values import one_or_many
from convertkit.plugin import Fault, Kind
from convertkit.plugin.seen_from import SEEN_FROM
from convertkit.report import Report
from convertkit.runtime.progress import Progress
from convertkit.storage.opening import Location, Target

__all__ = ["check", "convert", "edit", "info", "merge", "read", "write"]


def read(
    source: Input,
    format: str | None = None,
    *,
    kind: Kind | None = None,
    frame: int | None = None,
    report: Report | None = None,
    limits: Limits | None = None,
    threads: int | None = None,
    **options: Any,
) -> Any:
    """The model in a file or folder, such as a `GaussianCloud`, `CloudSequence` or `CameraSet`.

    With `kind`, the model is of that kind: a tiled scene is read as its finest level unless the
    kind is "tiles". What the reader dropped or repaired is added to `report`, if one is given.
    """
    with running(options, limits=limits, threads=threads, report=report) as scope:
        wanted = (kind,) if kind else ()
        model = Inputs.open(source, format, frame, scope).model(wanted, scope)
        model = at_given_place(model, scope.space_context())
        model = bridge(model, wanted, scope) if wanted else model
        if scope.settings.has(SEEN_FROM.shared_key) and (stations := model.space.seen_from):
            stations.leads[0].load()  # The model keeps the cameras, so the option has its effect.
        _try_parts(model, scope)
        return model


def _try_parts(model: Model, scope: Scope) -> None:
    """Frames and tiles load after the call has returned, and an option may be meant for them."""
    behaviour = behaviour_of(model.kind)
    for load in (behaviour.splat_count, behaviour.load_all):  # the first frame, and then all parts
        if scope.settings.unused:
            load(model)


def write(
    model: Input,
    target: Target,
    format: str | None = None,
    *,
    preset: str | None = None,
    sh_degree: int | None = None,
    target_psnr: float | None = None,
    target_size: int | str | None = None,
    verify: bool = False,
    strict: bool = False,
    force: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Report:
    """Write a model, all or nothing, and report what the format could not hold."""
    request = Request(
        target=target,
        format=format,
        preset=preset,
        sh_degree=sh_degree,
        goal=Goal.of(target_psnr, target_size),
        verify=verify,
        strict=strict,
        force=force,
    )
    with running(options, threads=threads, progress=progress) as scope:
        return conversion.run(request, Inputs.open(model, None, None, scope), scope)


def edit(
    model: Input,
    *edits: Edit | Iterable[Edit],
    report: Report | None = None,
    threads: int | None = None,
    **options: Any,
) -> Any:
    """The model after each edit in turn: `edit(cloud, ("rotate", (0, 90, 0)), "recenter")`.

    `options` are those of an edit, such as `pivot=(1, 0, 2)`, or of the scene, such as `up="z"`.
    """
    with running(options, threads=threads, report=report) as scope:
        steps = [step for each in edits for step in parse_edits(each, scope.registry)]
        edited = Inputs.open(model, None, None, scope).model((), scope)
        edited = at_given_place(apply_steps(edited, steps, (), scope), scope.space_context())
        _try_parts(edited, scope)
        return edited


def merge(
    *sources: Input | Iterable[Input], report: Report | None = None, limits: Limits | None = None
) -> Any:
    """One model with the splats of all the files or models, as `--merge` joins them."""
    with running({}, limits=limits, report=report) as scope:
        listed = [source for each in sources for source in one_or_many(each)]
        return Inputs.open(listed, None, None, scope).model((), scope)


def info(
    source: Input,
    format: str | None = None,
    *,
    stats: bool = False,
    limits: Limits | None = None,
    **options: Any,
) -> dict[str, Any]:
    """What a file is and holds, from its header alone; with `stats`, from its data too."""
    with running(options, limits=limits) as scope:
        opened = source if isinstance(source, Model) else scope.open(source)
        facts = (
            opened.describe()
            if isinstance(opened, Model)
            else reading.inspect(opened, format, scope)
        )
        if stats:
            model = Inputs.open(opened, format, None, scope).model((facts["kind"],), scope)
            facts |= model.describe() | {"stats": behaviour_of(model.kind).statistics(model)}
        return facts


def check(
    source: Location,
    format: str | None = None,
    *,
    preset: str | None = None,
    limits: Limits | None = None,
    **options: Any,
) -> list[Fault]:
    """Where a file departs from its format's spec, each with its repair; empty if it is sound.

    With a `preset`, the faults include what that program would refuse or ignore.
    """
    with running(options, limits=limits) as scope:
        faults = reading.find_faults(scope.open(source), format, scope, preset)
        if any(fault.severity == "error" for fault in faults):
            scope.settings.excuse_unused()  # Reading stopped before it could come to them.
        return faults
