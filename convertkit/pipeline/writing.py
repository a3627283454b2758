"""Runs a format's writer on what the format can hold."""

from dataclasses import dataclass, replace

from convertkit.errors import LossError, OutputError
from convertkit.model import CloudSequence, GaussianCloud, Model
from convertkit.pipeline.bridges import bridge
from convertkit.pipeline.fit import fit, on_one_origin
from convertkit.pipeline.guard import guarded, resolve
from convertkit.pipeline.job import Job, Order
from convertkit.plugin import Format, Sink
from convertkit.report import Report


@dataclass(frozen=True)
class Written:
    """What a file should read back as, quantisation aside."""

    model: Model
    order: Order | None
    """Splat i of the file is splat `order[i]` of `model`."""


def load_writer(format: Format, name: str) -> None:
    """Import the writer, so that a missing extra is found before any work is done."""
    assert format.writer
    with guarded(f"the {format.name} writer", name, extra=format.extra):
        resolve(format.writer)


def refuse_losses(report: Report, name: str) -> None:
    if report.losses:
        lines = "".join(f"\n  {note}" for note in report.losses)
        raise LossError(f"not written, because --strict allows no loss:{lines}", name)


def write_model(
    model: Model, sink: Sink, format: Format, job: Job, *, strict: bool = False
) -> Written:
    assert format.writer
    who = f"the {format.name} writer"
    with guarded(who, sink.name, extra=format.extra, os_failure=OutputError):
        if model.kind not in format.also_writes:
            model = bridge(model, format.kind, job)
        context = replace(job.for_format(format), orders=[])
        holds = format.capabilities(context.options)
        if isinstance(model, GaussianCloud):
            model = fit(model, format.name, holds, job.report)
        elif isinstance(model, CloudSequence):
            model = model if holds.origin else on_one_origin(model)
            model = job.map_frames(
                model, lambda cloud, frame_job: fit(cloud, format.name, holds, frame_job.report)
            ).stored_as(model.stored)
        if strict:
            refuse_losses(job.report, sink.name)  # before the slow part, where it is already known
        resolve(format.writer)(model, sink, context)
    order = None
    for step in context.orders:
        order = step if order is None else order[step]
    if order is not None:
        job.orders.append(order)  # An embedded format's order is its container's too.
    return Written(model, order)
