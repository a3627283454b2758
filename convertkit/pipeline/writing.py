"""Runs a format's writer on what the format can hold."""

from typing import NamedTuple

from convertkit.errors import LossError, OutputError
from convertkit.model import GaussianCloud, Model
from convertkit.model.base import Stored
from convertkit.model.kinds import behaviour_of
from convertkit.pipeline.bridges import bridge
from convertkit.pipeline.ordering import Ordering
from convertkit.pipeline.scope import Scope
from convertkit.plugin import CameraCapabilities, Format, Sink
from convertkit.plugin.guard import guarded, resolve
from convertkit.report import Report


class Written(NamedTuple):
    """What a file should read back as, quantisation aside."""

    model: Model
    ordering: Ordering
    embedded: list[Stored] | None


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
    model: Model,
    sink: Sink,
    format: Format,
    scope: Scope,
    *,
    strict: bool = False,
    target: str | None = None,
) -> Written:
    assert format.writer
    who = f"the {format.name} writer"
    with guarded(who, sink.name, extra=format.extra, os_failure=OutputError):
        model = bridge(model, format.written_kinds, scope)
        if isinstance(holds := scope.holds(format), CameraCapabilities):
            from convertkit.photos.naming import for_output

            model = for_output(model, holds, scope.report)
        model = behaviour_of(model.kind).fit(model, format.name, holds, scope.report)
        if strict:
            refuse_losses(scope.report, sink.name)  # The losses known so far spare the slow part.
        ordering = Ordering(len(model) if isinstance(model, GaussianCloud) else None)
        embedded: list[Stored] | None = None if format.reader else []
        context = scope.context_of(format, target=target, ordering=ordering, embedded=embedded)
        resolve(format.writer)(model, sink, context)
    return Written(model, ordering, embedded)
