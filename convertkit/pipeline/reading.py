"""Runs a format's reader, inspector or checker."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from convertkit.errors import InputError, LimitError, PluginError
from convertkit.model import Model
from convertkit.model.base import Stored
from convertkit.model.kinds import behaviour_of
from convertkit.pipeline.bridges import bridge
from convertkit.pipeline.detect import input_format
from convertkit.pipeline.frames.reading import FRAMES, read_frames
from convertkit.pipeline.presets import presets_of
from convertkit.pipeline.scope import Scope
from convertkit.pipeline.unpacking import unpacked
from convertkit.plugin import Fault, Format, Kind, Source
from convertkit.plugin.guard import guarded, resolve, sniffed


@contextmanager
def _guard(role: str, format: Format, source: Source) -> Iterator[None]:
    who = f"the {format.name} {role}"
    # A frame or tile may load after the call that read it, and NaN is data there too.
    with guarded(who, source.name, extra=format.extra), np.errstate(all="ignore"):
        yield


def read_model(
    source: Source, name: str | None, wanted: tuple[Kind, ...], scope: Scope
) -> tuple[Model, Format]:
    """The model in `source`, read as the format `name` or as the one that is detected.

    Where a file can be read as several kinds of model, the reader prefers a `wanted` one.
    """
    source = unpacked(source, name, wanted, scope)
    format = input_format(source, scope.registry, name)
    frame_format = None
    if source.is_folder and format.kind == "cloud" and not sniffed(format, source):
        # `--from` with a folder of frames names the format of each.
        format, frame_format = FRAMES, format.name
    assert format.reader
    guard = partial(_guard, "reader", format, source)
    with guard():
        model: Model = (
            read_frames(source, scope, frame_format)
            if format is FRAMES
            else resolve(format.reader)(source, scope.context_of(format, wanted=wanted))
        )
        if getattr(model, "kind", None) not in (format.kind, *format.also_reads):
            raise PluginError(f"the {format.name} reader returned {model!r:.80}, no {format.kind}")
        behaviour = behaviour_of(model.kind)
        behaviour.check_limits(model, scope.limits)
        model = behaviour.as_read(model, guard, Stored(format.name, source))
        if behaviour.read_as and model.kind not in wanted:
            model = bridge(model, (behaviour.read_as,), scope)
    return model, format


def inspect(source: Source, name: str | None, scope: Scope) -> dict[str, Any]:
    """What `source` is and holds; from its header alone if the format has an inspector."""
    source = unpacked(source, name, (), scope)
    format = input_format(source, scope.registry, name)
    if format.inspector:
        with _guard("inspector", format, source):
            facts = dict(resolve(format.inspector)(source, scope.context_of(format)))
    else:
        facts = read_model(source, name, (format.kind,), scope.unreported())[0].describe()
    size = {} if source.is_folder else {"bytes": source.size}
    return {"format": format.name, "kind": format.kind, **size, **facts}


def find_faults(
    source: Source, name: str | None, scope: Scope, target: str | None = None
) -> list[Fault]:
    """What the format's checker finds; then, if the file looked sound, what reading it does.

    With a `target`, also what that program would refuse or ignore.
    """
    presets = {} if target is None else presets_of(target, scope.registry)
    if name is None and source.is_folder:
        # A folder may hold one capture in several formats, and the target opens only its own.
        name = next(
            (each for each in presets if sniffed(scope.registry.format(each), source)), None
        )
    source = unpacked(source, name, (), scope)
    format = input_format(source, scope.registry, name)
    if (preset := presets.get(format.name)) is None and presets:
        message = f"{target} is not known to open {format.name}"
        return [Fault(message, f"convert it with --for {target}, to {' or '.join(presets)}")]
    faults: list[Fault] = []
    try:
        if format.checker:
            with _guard("checker", format, source):
                for fault in resolve(format.checker)(source, scope.context_of(format)):
                    faults.append(fault)  # one by one, to keep those before an error
        if not any(fault.severity == "error" for fault in faults):
            model, _ = read_model(source, name, (format.kind,), scope)
            behaviour_of(model.kind).load_all(model)
            if preset and preset.checker:
                with guarded(f"--for {preset.target}", source.name):
                    faults += resolve(preset.checker)(model, source, scope.context_of(format))
    except LimitError:
        raise
    except InputError as error:
        message = error.message if error.file == source.name else str(error)
        faults.append(Fault(message, "copy or export the file again from where it came"))
    return faults
