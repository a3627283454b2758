"""What a reader, writer or operation is told, and what it may ask of the core."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, TypeVar

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from convertkit.codecs.palette import Search
    from convertkit.limits import Limits
    from convertkit.model import CloudSequence, GaussianCloud, Model
    from convertkit.model.terms import Holdings, Kind
    from convertkit.plugin.options import Options
    from convertkit.rendering import Renderer
    from convertkit.report import Report
    from convertkit.storage.opening import Location
    from convertkit.storage.sink import Sink
    from convertkit.storage.source import Source

T = TypeVar("T")


class Context(ABC):
    """Options, limits, the report, and the way to other formats.

    Keyword options of the methods are spelt as in `convertkit.write`, such as `spz_version=3`.
    """

    options: Options
    """The values of this format's or this edit's own options."""
    limits: Limits
    report: Report
    wanted: tuple[Kind, ...]
    """For a reader: the kinds that the output takes, or that the caller asked for. May be empty."""
    output_holds: tuple[Holdings, ...]
    """For an edit: what each output of the conversion can hold. Empty if there is no output."""
    later_edits: tuple[str, ...] = ()
    """For an edit: the names of the edits that follow it."""
    target: str | None = None
    """For an output's own writer: the program that `--for` names."""

    @abstractmethod
    def open(self, location: Location) -> Source:
        """The source for a path or URL that the user gave in an option."""

    @abstractmethod
    def read(
        self,
        source: Location | Model,
        format: str | None = None,
        *,
        kind: Kind | None = None,
        **options: Any,
    ) -> Model:
        """Read an embedded or accompanying file, or take a model, and bridge it to any `kind`."""

    @abstractmethod
    def read_input(self, location: Location) -> Model:
        """A scene that the user names, with `--up` and `--crs` applied as to an input.

        If it is also an input, it has been through that input's own edits.
        """

    @abstractmethod
    def inspect(self, source: Location, format: str | None = None) -> dict[str, Any]:
        """The facts that `info` gives of an accompanying file, from its header where possible."""

    @abstractmethod
    def write(self, model: Model, sink: Sink, format: str, **options: Any) -> None:
        """Write an accompanying file. Its losses go into the report.

        A writer may call this any number of times, from any thread. If it makes one call, that
        file's order of splats is taken to be its own; after more, verification matches the splats
        by their values.
        """

    @abstractmethod
    def encode(self, model: Model, format: str, **options: Any) -> memoryview:
        """The bytes of `model` in a one-file format, to embed. Losses are reported likewise."""

    @abstractmethod
    def reordered(self, order: NDArray[np.integer[Any]], why: str) -> None:
        """Say that output splat i is splat `order[i]` of what the writer was given.

        Verification relies on it. In a sequence it holds for every frame, and an index past a
        frame's end is padding.
        """

    @abstractmethod
    def map_frames(
        self, sequence: CloudSequence, change: Callable[[GaussianCloud, Context], GaussianCloud]
    ) -> CloudSequence:
        """Apply `change` lazily. A frame's notes count once, however often it is loaded."""

    @abstractmethod
    def decimate(
        self, cloud: GaussianCloud, count: int, effort: Literal["merge", "weigh", "refit"] = "refit"
    ) -> GaussianCloud:
        """`cloud` merged down to `count` splats, as by `--decimate`, to suit the outputs."""

    @abstractmethod
    def renderer(self, seconds: float) -> Renderer:
        """The renderer that `--device` chooses for work that takes two CPU cores this long.

        `convertkit.rendering.drawing_seconds` estimates that. If a GPU fails, the CPU takes over.
        """

    @abstractmethod
    def with_search(self, seconds: float, work: Callable[[Search | None], T]) -> T:
        """The result of `work`, which is given a GPU's search for `fit_palette`, or else None.

        The device is chosen as for `renderer`. If it fails, `work` is called again with None.
        """
