"""Reads an output back before it is published, and measures it against what was written."""

from convertkit.errors import InputError, PluginError, UnsupportedError
from convertkit.model import Model
from convertkit.model.kinds import behaviour_of, in_space
from convertkit.model.tally import Tallies, totals
from convertkit.pipeline.scope import Scope
from convertkit.pipeline.writing import Written
from convertkit.plugin import Format, Source
from convertkit.report import Report


def read_back(written: Written, source: Source, format: Format, scope: Scope) -> Model:
    """The model in the file at `source`. For a page, that is the one in the file that it embeds."""
    if written.embedded is not None:
        if len(written.embedded) != 1:
            raise UnsupportedError(f"this {format.name} output cannot be read back and measured")
        [(name, source)] = written.embedded
        format = scope.registry.format(name)
    kind = written.model.kind
    unset = {format.option_key(option) for option in format.options if option.input_only}
    reading = scope.unreported().with_settings(scope.settings.for_reading_back(without=unset))
    try:
        found = reading.context().read(source, format.name, kind=kind)
    except InputError as error:
        message = f"the {format.name} writer's output cannot be read back: {error.message}"
        raise PluginError(message) from error
    # A format may store a scene in other coordinates, as a tileset does one that is in a --crs.
    return in_space(found, written.model.space, Report())


def verify(written: Written, source: Source, format: Format, scope: Scope) -> Tallies:
    """The errors of the file at `source`. A value that was finite and no longer is fails."""
    found = read_back(written, source, format, scope)
    behaviour = behaviour_of(found.kind)
    tallies = behaviour.tally_errors(written.model, found, written.ordering.match)
    if spoiled := [f"{t.spoiled:,} of {name}" for name, t in totals(tallies).items() if t.spoiled]:
        raise PluginError(
            f"values that were finite read back from {format.name} as NaN or infinite: "
            + ", ".join(spoiled)
        )
    return tallies
