"""What every step of the pipeline works within."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import field, replace
from typing import Any

from convertkit.frozen import frozen
from convertkit.limits import Limits
from convertkit.model import Model
from convertkit.model.terms import Holdings
from convertkit.pipeline.devices import Devices
from convertkit.pipeline.settings import Settings
from convertkit.pipeline.values import checked_options
from convertkit.plugin import Context, Format, Options, Source
from convertkit.plugin.guard import holdings
from convertkit.plugin.placement import SPACE_OPTIONS
from convertkit.plugin.registry import Registry
from convertkit.report import Report
from convertkit.storage.opening import Location, open_source


@frozen()
class Scope:
    """The plugins, limits and options of one call of the API, and the report that notes go to.

    Plugins never see it. Each call of a plugin gets a `Context` of its own from `context`.
    """

    registry: Registry
    limits: Limits
    settings: Settings
    report: Report
    devices: Devices
    new_context: Callable[..., Context]
    """The class of contexts. A context runs the steps, so the steps cannot import it."""
    output_holds: tuple[Holdings, ...] = ()
    """What each output that this work is for can hold."""
    crossings: dict[Any, Any] = field(default_factory=dict)
    """What the costly bridges have made, so that the outputs of one call share it."""
    edited_inputs: dict[str, Model | None] = field(default_factory=dict)
    """By its place: each input that has edits of its own, after them; None until they are done."""

    def context(self, options: Options | None = None, **particulars: Any) -> Context:
        """For one call of one plugin. `particulars` are further fields of `PluginContext`."""
        chosen = self.settings.of_shared(()) if options is None else options
        return self.new_context(self, chosen, **particulars)

    def context_of(self, format: Format, **particulars: Any) -> Context:
        return self.context(self.settings.of_format(format), **particulars)

    def space_context(self) -> Context:
        return self.context(self.settings.of_shared(SPACE_OPTIONS))

    def holds(self, format: Format) -> Any:
        """What `format` can hold under the chosen options."""
        if format.holds_as:
            format = self.registry.format(format.holds_as)
        return holdings(format, self.settings.of_format(format))

    def open(self, location: Location) -> Source:
        return open_source(location, self.limits)

    def reporting_to(self, report: Report) -> Scope:
        return replace(self, report=report)

    def unreported(self) -> Scope:
        """For work whose notes are not part of the result."""
        return self.reporting_to(Report())

    def for_outputs(self, *holds: Holdings) -> Scope:
        return replace(self, output_holds=holds)

    def with_settings(self, settings: Settings) -> Scope:
        return replace(self, settings=settings)

    def fixing(self, options: Mapping[str, Any]) -> Scope:
        """With these options, by keyword, whatever the user gave."""
        return self.with_settings(self.settings.fixing(checked_options(options, self.registry)))

    def suggesting(self, options: Mapping[str, Any]) -> Scope:
        """With these options, by keyword, unless the user gave others."""
        return self.with_settings(self.settings.suggesting(checked_options(options, self.registry)))
