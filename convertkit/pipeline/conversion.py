"""One conversion from start to finish. Everything that can be refused early is."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace

from convertkit.errors import UsageError
from convertkit.model import Model
from convertkit.pipeline.delivery import Delivery
from convertkit.pipeline.detect import output_format
from convertkit.pipeline.edits import Edit, apply_steps, limit_sh, parse_edits, precheck
from convertkit.pipeline.frames import is_frame_pattern, name_of_frame
from convertkit.pipeline.inputs import Inputs
from convertkit.pipeline.job import Job
from convertkit.pipeline.search import Goal, check_goal, stage_to_goal
from convertkit.pipeline.settings import checked_options, preset_for, preset_options
from convertkit.pipeline.writing import load_writer
from convertkit.report import Report
from convertkit.storage.output import Target, open_output


@dataclass(frozen=True, kw_only=True)
class Request:
    """What to make of a model; the fields are the keywords of `convertkit.convert`."""

    target: Target
    format: str | None
    preset: str | None
    edits: Iterable[Edit]
    sh_degree: int | None
    goal: Goal | None
    verify: bool
    strict: bool
    force: bool


def run(request: Request, given: Inputs | Model, job: Job) -> Report:
    started = time.perf_counter()
    output = open_output(request.target, force=request.force)
    format = output_format(output.sink.basename, job.registry, request.format)
    frame = given.frame if isinstance(given, Inputs) else None
    if frame is not None and format.kind == "cloud" and is_frame_pattern(output.sink.basename):
        if frame < 0:
            raise UsageError("a pattern needs --frame to count from 0, since that names the file")
        output = open_output(name_of_frame(str(request.target), frame), force=request.force)
    steps = parse_edits(request.edits, job.registry)
    if request.goal:
        check_goal(request.goal, format, job)
    sh_degree = request.sh_degree
    if sh_degree not in (None, 0, 1, 2, 3, 4):
        raise UsageError(f"--sh-degree must be 0 to 4, not {sh_degree}")
    if request.preset is not None:
        preset = preset_for(request.preset, format, job.registry)
        chosen = checked_options(preset_options(preset, format), job.registry)
        job = replace(job, settings={**chosen, **job.settings})
        if sh_degree is None and preset.sh_degree is not None:
            # What the target cannot show is lost like what the format cannot hold.
            holds = format.capabilities(job.for_format(format).options)
            limited = replace(holds, sh_degree=min(holds.sh_degree, preset.sh_degree))
            format = replace(format, holds=limited)
    with output:
        load_writer(format, output.name)
        if isinstance(given, Inputs):
            precheck(steps, lambda: given.headers(job))
            model = given.read(job)
        else:
            model, job.report.input = given, given.describe()
        model = apply_steps(model, steps, job, format.kind)
        if sh_degree is not None:
            model = limit_sh(model, sh_degree, job)
        delivery = Delivery(output, format, request.verify, request.strict)
        if request.goal:
            stage_to_goal(model, request.goal, delivery, job)
        else:
            delivery.stage(model, job)
        delivery.publish(job)
    if isinstance(given, Inputs):
        job.report.input["bytes"] = given.bytes_read()  # only now: frames load as they are written
    job.report.seconds = time.perf_counter() - started
    return job.report
