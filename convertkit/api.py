"""The functions of the `convertkit` package.

Inputs are paths, quoted globs, URLs, bytes or binary file objects; outputs are paths, URLs or
binary file objects. Further keywords are format options: `--sog-version 3` is `sog_version=3`.
"""

from collections.abc import Iterable
from typing import Any

from convertkit.limits import Limits
from convertkit.model import Model
from convertkit.pipeline import conversion, reading
from convertkit.pipeline.bridges import pick_frame
from convertkit.pipeline.edits import Edit, apply_steps, parse_edits
from convertkit.pipeline.inputs import Inputs
from convertkit.pipeline.job import running
from convertkit.pipeline.search import Goal
from convertkit.pipeline.stats import statistics
from convertkit.plugin import Fault
from convertkit.report import Report
from convertkit.runtime.progress import Progress
from convertkit.storage.local import Location, open_source
from convertkit.storage.output import Target


def read(
    source: Location,
    format: str | None = None,
    *,
    frame: int | None = None,
    report: Report | None = None,
    limits: Limits | None = None,
    threads: int | None = None,
    **options: Any,
) -> Any:
    """The `GaussianCloud`, `CloudSequence` or `CameraSet` in a file or folder.

    What the reader dropped or repaired is added to `report`, if one is given.
    """
    with running(options, limits=limits, threads=threads, report=report) as job:
        model, _ = reading.read_model(open_source(source), format, job)
        return model if frame is None else pick_frame(model, frame)


def write(
    model: Model,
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
    request = conversion.Request(
        target=target,
        format=format,
        preset=preset,
        edits=(),
        sh_degree=sh_degree,
        goal=Goal.of(target_psnr, target_size),
        verify=verify,
        strict=strict,
        force=force,
    )
    with running(options, threads=threads, progress=progress) as job:
        return conversion.run(request, model, job)


def convert(
    source: Location | list[Location],
    target: Target,
    *,
    source_format: str | None = None,
    target_format: str | None = None,
    preset: str | None = None,
    edits: Iterable[Edit] = (),
    sh_degree: int | None = None,
    frame: int | None = None,
    target_psnr: float | None = None,
    target_size: int | str | None = None,
    verify: bool = False,
    strict: bool = False,
    force: bool = False,
    limits: Limits | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Report:
    """Read, edit and write, as the command does, and report what was lost.

    A list of sources is merged into one scene.
    """
    request = conversion.Request(
        target=target,
        format=target_format,
        preset=preset,
        edits=edits,
        sh_degree=sh_degree,
        goal=Goal.of(target_psnr, target_size),
        verify=verify,
        strict=strict,
        force=force,
    )
    with running(options, limits=limits, threads=threads, progress=progress) as job:
        sources = [open_source(each) for each in (source if isinstance(source, list) else [source])]
        return conversion.run(request, Inputs(sources, source_format, frame), job)


def edit(
    model: Model, *edits: Edit, report: Report | None = None, threads: int | None = None
) -> Any:
    """The model after each edit in turn: `edit(cloud, ("rotate", (0, 90, 0)), "recenter")`."""
    with running({}, threads=threads, report=report) as job:
        return apply_steps(model, parse_edits(edits, job.registry), job)


def info(
    source: Location,
    format: str | None = None,
    *,
    stats: bool = False,
    limits: Limits | None = None,
    **options: Any,
) -> dict[str, Any]:
    """What a file is and holds, from its header alone; with `stats`, from its data too."""
    with running(options, limits=limits) as job:
        opened = open_source(source)
        facts = reading.inspect(opened, format, job)
        if stats:
            model, _ = reading.read_model(opened, format, job)
            facts = {**facts, **model.describe(), "stats": statistics(model)}
        return facts


def check(
    source: Location, format: str | None = None, *, limits: Limits | None = None, **options: Any
) -> list[Fault]:
    """Where a file departs from its format's spec, each with its repair; empty if it is sound."""
    with running(options, limits=limits) as job:
        return reading.find_faults(open_source(source), format, job)
