"""The context that a plugin is handed, and the scope that a call of the API starts with."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from convertkit.errors import UsageError
from convertkit.limits import Limits
from convertkit.model import CloudSequence, GaussianCloud, Model
from convertkit.model.base import Stored
from convertkit.model.behaviour import Order
from convertkit.model.cloud import without_invalid
from convertkit.model.terms import invites_dense_splats
from convertkit.pipeline.bridges import bridge
from convertkit.pipeline.devices import Devices
from convertkit.pipeline.ordering import Ordering
from convertkit.pipeline.placing import as_described
from convertkit.pipeline.reading import inspect, read_model
from convertkit.pipeline.scope import Scope
from convertkit.pipeline.settings import Settings
from convertkit.pipeline.writing import write_model
from convertkit.plugin import Context, Kind, Options, Sink, Source
from convertkit.plugin.registry import installed
from convertkit.report import Report
from convertkit.runtime.parallel import using_threads
from convertkit.runtime.progress import Progress, watched_by
from convertkit.storage.names import place_of
from convertkit.storage.opening import Location, open_output

if TYPE_CHECKING:
    from convertkit.codecs.palette import Search
    from convertkit.detail import Effort
    from convertkit.rendering import Renderer

T = TypeVar("T")


class PluginContext(Context):
    """For one call of one reader, writer, edit or bridge."""

    def __init__(
        self,
        scope: Scope,
        options: Options,
        *,
        wanted: tuple[Kind, ...] = (),
        later_edits: tuple[str, ...] = (),
        target: str | None = None,
        ordering: Ordering | None = None,
        embedded: list[Stored] | None = None,
    ) -> None:
        """A writer's order of splats is noted in `ordering`, and what it encodes in `embedded`."""
        self.options, self.wanted = options, wanted
        self.later_edits, self.target = later_edits, target
        self.limits, self.report, self.output_holds = scope.limits, scope.report, scope.output_holds
        self._scope, self._ordering, self._embedded = scope, ordering or Ordering(), embedded

    def open(self, location: Location) -> Source:
        return self._scope.open(location)

    def read(
        self,
        source: Location | Model,
        format: str | None = None,
        *,
        kind: Kind | None = None,
        **options: Any,
    ) -> Model:
        scope, wanted = self._scope.fixing(options), (kind,) if kind else ()
        if not isinstance(source, Model):
            source, _ = read_model(self.open(source), format, wanted, scope)
        return bridge(source, wanted, scope) if wanted else source

    def read_input(self, location: Location) -> Model:
        source, edited = self.open(location), self._scope.edited_inputs
        if (place := place_of(source.name)) not in edited:
            return as_described(self.read(source), self._scope.space_context())
        if (model := edited[place]) is None:
            raise UsageError(
                f"{source.name} is an input whose own edits are still to come; name it first"
            )
        return model

    def inspect(self, source: Location, format: str | None = None) -> dict[str, Any]:
        return inspect(self.open(source), format, self._scope)

    def write(self, model: Model, sink: Sink, format: str, **options: Any) -> None:
        scope = self._scope.fixing(options)
        record = scope.registry.format(format)
        written = write_model(model, sink, record, scope)
        if record.reader:  # Any other file, such as collision data, is no copy of the splats.
            self._ordering.add_nested(written.ordering)

    def encode(self, model: Model, format: str, **options: Any) -> memoryview:
        with open_output(None, force=True) as scratch:
            self.write(model, scratch.sink, format, **options)
            data = scratch.staged_source().buffer()
        if self._embedded is not None and self._scope.registry.format(format).reader:
            self._embedded.append(Stored(format, self.open(data)))
        return data

    def reordered(self, order: Order, why: str) -> None:
        self._ordering.declare(order)
        if (order[1:] < order[:-1]).any():
            self.report.add("reordered", "order", why)

    def map_frames(
        self, sequence: CloudSequence, change: Callable[[GaussianCloud, Context], GaussianCloud]
    ) -> CloudSequence:
        report_of = self.report.once_per_part()

        def load(index: int) -> GaussianCloud:
            scope = self._scope.reporting_to(report_of(index))
            context = scope.context(self.options, wanted=self.wanted, later_edits=self.later_edits)
            return change(sequence.load(index), context)

        return replace(sequence, load=load)

    def decimate(
        self, cloud: GaussianCloud, count: int, effort: "Effort" = "refit"
    ) -> GaussianCloud:
        from convertkit.detail.reducing import reduced

        dense = invites_dense_splats(self.output_holds)
        valid = without_invalid(cloud, self.report)
        return reduced(valid, count, effort, dense, self.renderer, self.report)

    def renderer(self, seconds: float) -> "Renderer":
        return self._scope.devices.renderer(seconds)

    def with_search(self, seconds: float, work: Callable[["Search | None"], T]) -> T:
        return self._scope.devices.with_search(seconds, work)


@contextmanager
def running(
    options: Mapping[str, Any],
    *,
    limits: Limits | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    report: Report | None = None,
) -> Iterator[Scope]:
    """Set up one call of the public API. At its end, an option that nothing used is refused."""
    registry = installed()
    settings, report = Settings.of(options, registry), report or Report()
    if settings.given.get("device") != "gpu":
        settings.used.add("device")  # Work that never asks for a device is done on the CPU.
    devices = Devices(registry, settings, report)
    with using_threads(threads), watched_by(progress):
        yield Scope(registry, limits or Limits(), settings, report, devices, PluginContext)
    settings.refuse_unused()
