"""Chooses the CPU or a GPU for each piece of work, and reports what was used."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from convertkit import rendering
from convertkit.errors import MissingExtraError, UnsupportedError
from convertkit.frozen import frozen
from convertkit.pipeline.settings import Settings
from convertkit.plugin import Backend
from convertkit.plugin.devices import DEVICE
from convertkit.plugin.guard import resolve
from convertkit.plugin.registry import Registry
from convertkit.report import Report

if TYPE_CHECKING:
    from convertkit.codecs.palette import Search
    from convertkit.rendering import Renderer

T = TypeVar("T")

_WORTH_STARTING = 3
"""`auto` starts a device for work that takes the CPU this many times as long as the start does."""


@frozen()
class Devices:
    registry: Registry
    settings: Settings
    report: Report
    """That of the whole call, since work whose other notes are dropped uses a device too."""

    def renderer(self, seconds: float) -> Renderer:
        if found := self._open(seconds):
            return rendering.with_fallback(found, self._note_failure)
        self.report.details.setdefault("device", rendering.CPU.device)
        return rendering.CPU

    def with_search(self, seconds: float, work: Callable[[Search | None], T]) -> T:
        if search := getattr(self._open(seconds), "nearest", None):
            try:
                return work(search)
            except rendering.DeviceError as error:
                self._note_failure(f"the GPU failed ({error}), so the CPU did the work")
        return work(None)

    def _open(self, seconds: float) -> Renderer | None:
        """A renderer on another device than the CPU, or None where the CPU is to do the work."""
        choice = self.settings.of_shared([DEVICE])[DEVICE.name]
        # Outside plugins load last, and someone who installs one wants it before the built-in.
        backends = [] if choice == "cpu" else [*reversed(self.registry.backends.values())]
        failure: Exception = UnsupportedError("--device gpu: no installed plugin can use a GPU")
        for backend in backends:
            if choice == "gpu" or seconds > _WORTH_STARTING * backend.startup_seconds:
                try:
                    return self._started(backend, software=choice == "gpu")
                except (MissingExtraError, UnsupportedError) as error:
                    failure = error
        if choice == "gpu":
            raise failure
        return None

    def _started(self, backend: Backend, *, software: bool) -> Renderer:
        try:
            renderer: Renderer = resolve(backend.opener)(software)
        except rendering.DeviceError as error:
            raise UnsupportedError(f"--device gpu: {error}") from error
        except ImportError as error:
            raise MissingExtraError.of(backend.extra or backend.name, "--device gpu") from error
        self.report.details["device"] = renderer.device
        self.report.add("info", "device", f"computed on {renderer.device}")
        return renderer

    def _note_failure(self, message: str) -> None:
        self.report.add("warning", "device", message)
