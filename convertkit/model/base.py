"""What all kinds of model have in common. Importing this loads no numpy."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

if TYPE_CHECKING:
    from convertkit.model.space import Space
    from convertkit.model.terms import Kind
    from convertkit.storage.source import Source


class Model(ABC):
    """The contents of a file, whatever its format: a scene, a clip or a capture."""

    kind: ClassVar[Kind]
    _painter: ClassVar[Callable[[Model], bytes | None]]
    """Draws a model as a PNG. Rendering is a layer above, so the top package supplies this."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """The facts that `info` gives."""

    if TYPE_CHECKING:

        @property
        def space(self) -> Space:
            """Up, unit, origin, place and credit. Each kind has it, as a field or a property."""

    @abstractmethod
    def map_space(self, change: Callable[[Space], Space]) -> Self:
        """The model with `change` applied to its record, and to that of each frame or tile."""

    def with_space(self, **changes: Any) -> Self:
        """The model with some fields of its `space` changed, as in `with_space(up="z")`."""
        return self.map_space(lambda space: space.replace(**changes))

    def apparent_up(self) -> str | None:
        """The up axis that the contents suggest, whatever is recorded. See `up_axis`."""
        return None

    def _repr_png_(self) -> bytes | None:
        """The picture that Jupyter shows."""
        return Model._painter(self)


class Stored(NamedTuple):
    """A file that holds a model exactly, for a writer that can embed it without recoding."""

    format: str
    source: Source
