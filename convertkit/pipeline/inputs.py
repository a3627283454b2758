"""The inputs of one conversion, as one model."""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

from convertkit.errors import UsageError
from convertkit.model import Model, Space
from convertkit.model.coordinates import shared_space
from convertkit.model.kinds import merge
from convertkit.pipeline.bridges import pick_frame
from convertkit.pipeline.detect import input_format
from convertkit.pipeline.edits import Edit, Step, apply_steps, parse_edits, precheck
from convertkit.pipeline.placing import as_described
from convertkit.pipeline.reading import inspect, read_model
from convertkit.pipeline.scope import Scope
from convertkit.pipeline.seen_from import with_cameras
from convertkit.pipeline.unpacking import unpacked
from convertkit.pipeline.values import one_or_many
from convertkit.plugin import Capabilities, Kind, Source
from convertkit.report import Report
from convertkit.storage.names import place_of
from convertkit.storage.opening import Location

Input: TypeAlias = Location | Model
"""A path, glob, URL, bytes or binary file; or a model that is already in memory."""


class Edited:
    """An input with edits that apply to it alone, before it is merged with the others."""

    def __init__(self, source: Input, edits: Iterable[Edit]) -> None:
        self.source, self.edits = source, edits


class _Opened(NamedTuple):
    content: Source | Model
    steps: tuple[Step, ...] = ()


class _Part(NamedTuple):
    """One input, after its own edits."""

    model: Model
    format: str | None
    is_turned: bool


class Inputs(NamedTuple):
    opened: list[_Opened]
    format: str | None = None
    frame: int | None = None
    is_ready: bool = False
    """Whether options such as `--up` have been applied already."""

    @classmethod
    def ready(cls, model: Model) -> "Inputs":
        return cls([_Opened(model)], is_ready=True)

    @classmethod
    def open(
        cls,
        inputs: Input | Iterable[Input | Edited],
        format: str | None,
        frame: int | None,
        scope: Scope,
    ) -> "Inputs":
        opened = [_open(each, scope) for each in one_or_many(inputs)]
        if not opened:
            raise UsageError("there is no input")
        return cls(opened, format, frame)

    @property
    def sources(self) -> list[Source]:
        return [content for content, _ in self.opened if isinstance(content, Source)]

    def precheck(self, steps_for_all: Iterable[Step], scope: Scope) -> None:
        """Refuse edits that the inputs' headers already rule out."""
        for content, steps in self.opened:
            precheck(steps, lambda: [self._header(content, scope)])  # noqa: B023
        precheck(steps_for_all, lambda: [self._header(each, scope) for each, _ in self.opened])

    def _header(self, content: Source | Model, scope: Scope) -> dict[str, Any]:
        """What an input's header tells. `extra_columns` is absent where that is not known."""
        if isinstance(content, Model):
            return {}
        source = unpacked(content, self.format, (), scope.unreported())
        format = input_format(source, scope.registry, self.format)
        facts = inspect(source, self.format, scope.unreported()) if format.inspector else {}
        # The reader's options do not say which version a file is, so only fixed holdings count.
        fixed = format.holds
        if format.kind == "cloud" and isinstance(fixed, Capabilities) and not fixed.extra_columns:
            facts.setdefault("extra_columns", [])
        return facts

    def read(self, wanted: tuple[Kind, ...], scope: Scope) -> tuple[Model, dict[str, Any]]:
        """The inputs as one model, and their description for the report."""
        model, formats = self._read(wanted, scope)
        name = " + ".join(source.name for source in self.sources)
        files = {"name": name, "format": " + ".join(dict.fromkeys(formats))} if formats else {}
        return model, files | model.describe()

    def model(self, wanted: tuple[Kind, ...], scope: Scope) -> Model:
        """The model alone. To describe a clip, `read` has to load its first frame."""
        return self._read(wanted, scope)[0]

    def _read(self, wanted: tuple[Kind, ...], scope: Scope) -> tuple[Model, list[str]]:
        for content, steps in self.opened:
            if steps and isinstance(content, Source):
                scope.edited_inputs[place_of(content.name)] = None
        parts = [self._read_one(each, wanted, scope) for each in self.opened]
        formats = [part.format for part in parts if part.format]
        if len(parts) == 1:
            return parts[0].model, formats
        models = _as_turned(parts)
        _report_matching([model.space for model in models], scope.report)
        return merge(models, scope.limits, scope.report), formats

    def _read_one(self, opened: _Opened, wanted: tuple[Kind, ...], scope: Scope) -> _Part:
        model, steps = opened
        source, format_name = None, None
        if isinstance(model, Source):
            # A file that is either still or moving is read as moving if a frame is asked for.
            to_read: tuple[Kind, ...] = wanted if self.frame is None else ("sequence",)
            source = model
            model, format = read_model(source, self.format, to_read, scope)
            format_name = format.name
        # Among several inputs, a still scene goes with every frame of the others.
        if self.frame is not None and (model.kind != "cloud" or len(self.opened) == 1):
            model = pick_frame(model, self.frame, scope)
        if not self.is_ready:
            model = as_described(with_cameras(model, source, scope), scope.space_context())
        edited = apply_steps(model, steps, wanted, scope)
        if source and steps:
            scope.edited_inputs[place_of(source.name)] = edited
        return _Part(edited, format_name, bool(steps) and edited.space.up != model.space.up)

    def size_facts(self) -> dict[str, int]:
        """The `bytes` that have been read from files so far, if any input is a file."""
        sizes = [sum(source.sizes_read.values()) for source in self.sources]
        return {"bytes": sum(sizes)} if sizes else {}


def _as_turned(parts: list[_Part]) -> list[Model]:
    """Give the merged scene's up to each input whose own edits have turned its up.

    A merge stands its inputs up alike, which would otherwise undo such an edit.
    """
    unturned_first = sorted(parts, key=lambda part: part.is_turned)
    up = shared_space([part.model.space for part in unturned_first]).up
    return [
        model.with_space(up=up) if is_turned and not model.space.place else model
        for model, _, is_turned in parts
    ]


def _report_matching(spaces: list[Space], report: Report) -> None:
    """Say which inputs a merge will turn or scale. Those with a place stay where they stand."""
    shared = shared_space(spaces)
    for number, space in enumerate(spaces, 1):
        changes, old, new = [], space.meters_per_unit, shared.meters_per_unit
        if space.up and space.up != shared.up:
            changes.append(f"turned from {space.up} up to {shared.up} up")
        if old and new and old != new:
            changes.append(f"scaled from a unit of {old:g} m to one of {new:g} m")
        if changes and not space.place:
            message = f"to match the others, input {number} is {' and '.join(changes)}"
            report.add("info", "merge", message)


def _open(given: Input | Edited, scope: Scope) -> _Opened:
    if isinstance(given, Edited):
        return _Opened(_open(given.source, scope).content, parse_edits(given.edits, scope.registry))
    return _Opened(given if isinstance(given, Model) else scope.open(given))
