"""Writes a model into an output's hidden folder, where it waits to be verified and committed."""

from collections.abc import Callable
from typing import Any, NamedTuple

from convertkit.model import Model
from convertkit.model.tally import Tallies
from convertkit.pipeline.bridges import as_frames
from convertkit.pipeline.destination import Destination
from convertkit.pipeline.frames.index import INDEX_NAME
from convertkit.pipeline.frames.writing import frame_sinks
from convertkit.pipeline.scope import Scope
from convertkit.pipeline.verify import read_back, verify
from convertkit.pipeline.writing import write_model
from convertkit.runtime import thread_map


class Staged(NamedTuple):
    """An output whose files are complete, but not yet in place."""

    facts: dict[str, Any]
    """What the report says of the output."""
    errors: Callable[[], Tallies]
    """Reads the files back, and measures them against what was written."""
    read_back: Callable[[], Model]


def stage(
    model: Model, destination: Destination, scope: Scope, *, strict: bool, will_verify: bool
) -> Staged:
    output, format = destination.output, destination.format
    target = destination.preset.target if destination.preset else None
    try:
        output.restart()  # A search writes the same output many times.
        if destination.by_frame:
            staged = _stage_frames(model, destination, scope, strict, will_verify)
        else:
            written = write_model(model, output.sink, format, scope, strict=strict, target=target)
            staged = Staged(
                written.model.describe(),
                lambda: verify(written, output.staged_source(), format, scope),
                lambda: read_back(written, output.staged_source(), format, scope),
            )
        sizes = output.sizes()
    except OSError as error:
        raise output.failure(error) from error
    files = {"name": output.name, "format": format.name, "bytes": sum(sizes.values())}
    return staged._replace(facts={**files, **staged.facts, "files": list(sizes)})


def _stage_frames(
    model: Model, destination: Destination, scope: Scope, strict: bool, will_verify: bool
) -> Staged:
    from convertkit.model.sequence.fit import fit_frames

    output, format = destination.output, destination.format
    frames = fit_frames(as_frames(model, scope), scope.holds(format), scope.report)
    sinks = frame_sinks(output.sink, frames, scope.report)

    def stage_frame(index: int) -> tuple[dict[str, Any], Tallies]:
        written = write_model(frames[index], sinks[index], format, scope, strict=strict)
        # Each frame is verified while it is at hand, so that memory does not grow with the clip.
        source = output.staged_source().sibling(sinks[index].basename)
        return written.model.describe(), verify(
            written, source, format, scope
        ) if will_verify else []

    results = list(thread_map(stage_frame, range(len(frames)), "writing frames"))
    return Staged(
        results[0][0] | {"kind": "sequence", "frames": len(frames), "fps": frames.fps},
        lambda: [tally for _, tallies in results for tally in tallies],
        lambda: scope.unreported().context().read(output.staged_source().sibling(INDEX_NAME)),
    )
