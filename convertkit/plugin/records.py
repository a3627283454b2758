"""The frozen records in which a plugin describes itself without importing its codec."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import field
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from convertkit.frozen import frozen
from convertkit.model.terms import Capabilities, Holdings, Kind
from convertkit.model.terms import RenderMode as RenderMode

if TYPE_CHECKING:
    from convertkit.storage.source import Source

API_VERSION = 3
"""Grows when the plugin API gains something. A record's `api_version` is the least it needs."""

Reference: TypeAlias = str | Callable[..., Any]
"""A function, or its "package.module:name", which is imported when it is first needed."""


@frozen()
class Option:
    """A setting of a format: `--FORMAT-NAME` on the command line, `FORMAT_NAME=` in Python."""

    name: str
    """Lower-case words joined by dashes. It is also the key in `context.options`."""
    help: str = field(compare=False)
    type: Callable[[str], Any] = field(default=str, kw_only=True)
    """Turns text into the value, or raises `ValueError`. `bool` makes a switch."""
    default: Any = field(default=None, kw_only=True)
    choices: tuple[Any, ...] = field(default=(), kw_only=True)
    """If there are any, no other value is accepted."""
    minimum: float | None = field(default=None, kw_only=True)
    maximum: float | None = field(default=None, kw_only=True)
    metavar: str | None = field(default=None, kw_only=True)
    """What stands for the value in `--help`, such as "X,Y,Z"."""
    bare: str | None = field(default=None, kw_only=True)
    """Lets the value be left out: this text then stands for it, as it does for True."""
    shared: bool = field(default=False, kw_only=True)
    """Makes the flag `--NAME`, with no prefix. Every format with an equal record gets its value."""
    shared_as: str | None = field(default=None, kw_only=True)
    """As `shared`, for a flag that is spelt otherwise than the option's name."""
    input_only: bool = field(default=False, kw_only=True)
    """The option describes an unusual input, so `--verify` does not apply it to the output."""

    @property
    def shared_key(self) -> str:
        """Its keyword in Python where it has no format's prefix."""
        return (self.shared_as or self.name).replace("-", "_")


@frozen()
class QualityScale:
    """The numeric option that sets a format's precision. A search for a target adjusts it."""

    option: str
    """The option's own name. `worst` and `best` are its values at the two ends of the scale."""
    worst: float
    best: float
    rounder: Reference | None = field(default=None, kw_only=True)
    """`(cloud, noise, studio, context) -> cloud`: values that the writer keeps exactly at `best`.

    Each stored number may add a mean squared error of `noise` to the scene's pictures. The studio,
    of `convertkit.detail.shrinking`, says what shows, and refits what is not yet rounded.
    """
    rounded_as: Callable[[Mapping[str, Any]], str | None] | None = field(default=None, kw_only=True)
    """Given the options, names the embedded format whose rounder suits this one, if any does."""


@frozen(kw_only=True)
class Viewer:
    """Marks a format that writes web pages, and tells `convertkit view` how to use it.

    Options are given by their own names, without the format's prefix.
    """

    options: Mapping[str, Any] = field(default_factory=dict)
    """The settings for a page that is shown on this machine, such as a quick encoding."""
    title_option: str
    """The option that takes the name of the file being shown."""
    beside_option: str
    """The switch that puts the page's data into files beside it."""
    url_option: str
    """The option that takes the address of the input, for the page to load it from there."""
    streams: Mapping[str, Reference] = field(default_factory=dict)
    """The formats that the page loads as they are, each with a function `(source, context) ->
    dict` that gives the input's files by the paths that the page asks for, the main file first."""


@frozen(kw_only=True)
class Format:
    """A file format."""

    name: str
    summary: str
    kind: Kind = "cloud"
    """The model that the reader returns and the writer is given."""
    also_writes: tuple[Kind, ...] = ()
    """Other kinds that the writer takes as they are, with no bridge."""
    also_reads: tuple[Kind, ...] = ()
    """Other kinds that the reader may return, such as one that is in `context.wanted`."""
    patterns: tuple[str, ...] = ()
    """File names, as lower-case globs. The longest match wins; batch outputs use the first."""
    sniff: Callable[[Source], int] | None = None
    """Says whether a file or folder is in this format, from its content.

    The highest answer wins, and True counts as 1. So compressed PLY returns 2 to win over PLY.
    """
    headerless: bool = False
    """Its files have no signature to sniff, so one that begins as gzip or ZIP does is unpacked."""
    derived: bool = False
    """It has no reader, and holds data made from the scene, such as collision, not a picture."""
    work_in_progress: bool = False
    """A trainer or an editor saves it beside its exports, or other programs use its suffix.

    So a batch takes it only if `--from` names it, and any other scene in an archive comes first.
    """
    holds: Holdings | Callable[[Mapping[str, Any]], Holdings] = Capabilities()
    """What a file can hold. Give a function of the options if, say, the version decides it."""
    holds_as: str | None = None
    """The format of the files in which this one keeps its splats, if its options decide what fits.

    What that format holds under the user's options then takes the place of `holds`.
    """
    options: tuple[Option, ...] = ()
    quality: QualityScale | None = None
    quality_as: Callable[[Mapping[str, Any]], str | None] | None = None
    """Given the options, names the embedded format whose `quality` a target adjusts, if any."""
    extra: str | None = None
    """The optional dependency group to name if the reader or writer cannot be imported."""
    reader: Reference | None = None
    """`(source, context) -> model`"""
    writer: Reference | None = None
    """`(model, sink, context) -> None`"""
    inspector: Reference | None = None
    """`(source, context) -> dict` of `count`, `version` and the like, from the header alone."""
    checker: Reference | None = None
    """`(source, context) -> Iterable[Fault]`"""
    viewer: Viewer | None = None
    notice: str = ""
    """Legal terms that come with the format, which `convertkit formats NAME` prints."""
    api_version: int = 1

    @property
    def written_kinds(self) -> tuple[Kind, ...]:
        return (self.kind, *self.also_writes)

    @property
    def is_picture(self) -> bool:
        """Whether an output only shows the scene, as a page does, and is no copy of it."""
        return not (self.reader or self.derived or self.kind == "surface")

    def capabilities(self, options: Mapping[str, Any]) -> Any:
        """The `Capabilities`, or for cameras the `CameraCapabilities`, under these options."""
        return self.holds(options) if callable(self.holds) else self.holds

    def option_key(self, option: Option) -> str:
        """The option's keyword in Python; with dashes, its flag."""
        if option.shared or option.shared_as:
            return option.shared_key
        return f"{self.name}_{option.name}".replace("-", "_")


@frozen()
class Fault:
    """A departure from a format's spec, and what to do about it."""

    message: str
    repair: str
    severity: Literal["error", "warning"] = "error"
    """A warning is for a file that is valid, but that some readers mishandle."""


@frozen(kw_only=True)
class Operation:
    """An edit: `--NAME VALUE` on the command line, `("NAME", value)` in Python."""

    name: str
    summary: str
    apply: Reference
    """`(model, value, context) -> model`"""
    parse: Reference | None = None
    """`(text) -> value`, or `ValueError`. It runs before any file is read. None for no value."""
    metavar: str = "VALUE"
    default: float | None = None
    """For an edit whose value is one number that may be left out: the number to use then."""
    options: tuple[Option, ...] = ()
    """Flags with no prefix, such as `--pivot`, which `apply` finds in `context.options`."""
    kinds: tuple[Kind, ...] = ("cloud",)
    """The kinds of model that `apply` takes."""
    precheck: Reference | None = None
    """`(value, headers) -> None`: raises `ValueError` to refuse the edit before the long read.

    `headers` has, for each input, the facts that `info` finds without reading the splats.
    """
    api_version: int = 1


@frozen(kw_only=True)
class Preset:
    """How to write one format so that one program opens it. The user's own options win."""

    target: str
    format: str
    options: Mapping[str, Any] = field(default_factory=dict)
    """By the option's own name, without the format's prefix."""
    sh_degree: int | None = None
    basis: str = ""
    """How it is known that the target reads this, for the reference page."""
    default: bool = False
    """Whether this is the format to write for the target when the output's name tells none."""
    prepare: Reference | None = None
    """`(model, context) -> model`: makes a model of the format's kind fit for the target.

    It runs after the user's edits, and `context.options` are those of the format.
    """
    checker: Reference | None = None
    """`(model, source, context) -> Iterable[Fault]`: what the target would refuse or ignore."""
    api_version: int = 1


@frozen(kw_only=True)
class Backend:
    """A renderer on another device than the CPU, which `--device` may choose."""

    name: str
    summary: str
    opener: Reference
    """`(software: bool) -> Renderer`, or `DeviceError` if there is no such device. `software` says
    whether an adapter that runs on the CPU will do. It is called for each piece of work."""
    extra: str | None = None
    """The optional dependency group to name if the opener cannot be imported."""
    startup_seconds: float = 1.0
    """About how long opening takes. `--device auto` leaves shorter work to the CPU."""
    api_version: int = 3
