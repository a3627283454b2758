"""The context that plugins are handed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit.limits import Limits
from convertkit.model import CloudSequence, GaussianCloud, Model
from convertkit.pipeline.settings import checked_options
from convertkit.plugin import Context, Format, Kind, Sink, Source
from convertkit.plugin.registry import Registry, installed
from convertkit.report import Report
from convertkit.runtime.parallel import using_threads
from convertkit.runtime.progress import Progress, watched_by
from convertkit.storage.local import Location, open_source
from convertkit.storage.output import open_output

Order = NDArray[np.integer[Any]]


@dataclass
class Job(Context):
    registry: Registry
    settings: Mapping[str, Any]
    """The options that were given, for all formats, by keyword."""
    limits: Limits = field(default_factory=Limits)
    report: Report = field(default_factory=Report)
    options: Mapping[str, Any] = field(default_factory=dict)
    offered: set[str] = field(default_factory=set)
    """The keywords of every format that has taken part."""
    orders: list[Order] = field(default_factory=list)
    """The reorderings that the current writer has declared, first to last."""

    def for_format(self, format: Format) -> Job:
        keys = {format.option_key(option): option for option in format.options}
        self.offered.update(keys)
        options = {each.name: self.settings.get(key, each.default) for key, each in keys.items()}
        return replace(self, options=options)

    def with_options(self, options: Mapping[str, Any]) -> Job:
        return replace(self, settings={**self.settings, **checked_options(options, self.registry)})

    def unreported(self) -> Job:
        """A job for work whose notes are not part of the result."""
        return replace(self, report=Report(), orders=[])

    def once_per_frame(self) -> Callable[[int], Job]:
        """Gives the job to load a frame with: this one at first, an unreported one after."""
        first_loads: dict[int, object] = {}

        def for_frame(index: int) -> Job:
            load = object()
            return self if first_loads.setdefault(index, load) is load else self.unreported()

        return for_frame

    def open(self, location: Location) -> Source:
        return open_source(location)

    def read(
        self,
        source: Location,
        format: str | None = None,
        *,
        kind: Kind | None = None,
        **options: Any,
    ) -> Model:
        from convertkit.pipeline.bridges import bridge
        from convertkit.pipeline.reading import read_model

        model, _ = read_model(open_source(source), format, self.with_options(options))
        return bridge(model, kind, self) if kind else model

    def write(self, model: Model, sink: Sink, format: str, **options: Any) -> None:
        from convertkit.pipeline.writing import write_model

        write_model(model, sink, self.registry.format(format), self.with_options(options))

    def encode(self, model: Model, format: str, **options: Any) -> memoryview:
        with open_output(None, force=True) as scratch:
            self.write(model, scratch.sink, format, **options)
            return scratch.staged_source().buffer()

    def reordered(self, order: Order, why: str) -> None:
        self.orders.append(order)
        if (order[1:] < order[:-1]).any():
            self.report.add("reordered", "order", why)

    def map_frames(
        self, sequence: CloudSequence, change: Callable[[GaussianCloud, Context], GaussianCloud]
    ) -> CloudSequence:
        for_frame = self.once_per_frame()
        return replace(sequence, load=lambda index: change(sequence.load(index), for_frame(index)))


@contextmanager
def running(
    options: Mapping[str, Any],
    *,
    limits: Limits | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    report: Report | None = None,
) -> Iterator[Job]:
    """Set up one call of the public API."""
    registry = installed()
    job = Job(registry, checked_options(options, registry), limits or Limits(), report or Report())
    with using_threads(threads), watched_by(progress):
        yield job
