"""`convertkit.convert`. It is here so that batches, a layer below the API, can call it."""

from collections.abc import Iterable
from typing import Any

from convertkit.limits import Limits
from convertkit.pipeline import conversion
from convertkit.pipeline.context import running
from convertkit.pipeline.edits import Edit, parse_edits
from convertkit.pipeline.goal import Goal
from convertkit.pipeline.inputs import Edited, Input, Inputs
from convertkit.pipeline.request import Request
from convertkit.pipeline.values import one_or_many
from convertkit.report import Report
from convertkit.runtime.progress import Progress
from convertkit.storage.opening import Target


def convert(
    source: Input | Iterable[Input | Edited],
    target: Target,
    *,
    also: Target | Iterable[Target] = (),
    source_format: str | None = None,
    target_format: str | None = None,
    preset: str | None = None,
    edits: Edit | Iterable[Edit] = (),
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

    Several sources are merged into one scene. `also` names further outputs, whose reports are in
    `report.also`: the input is read and edited once, and all the outputs are written or none is.
    `source`, `also` and `edits` each take one item or many.
    """
    with running(options, limits=limits, threads=threads, progress=progress) as scope:
        request = Request(
            target=target,
            also=one_or_many(also),
            format=target_format,
            preset=preset,
            steps=parse_edits(edits, scope.registry),
            sh_degree=sh_degree,
            goal=Goal.of(target_psnr, target_size),
            verify=verify,
            strict=strict,
            force=force,
        )
        return conversion.run(request, Inputs.open(source, source_format, frame, scope), scope)
