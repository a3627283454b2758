"""Finds the installed plugins and keeps their records. One bad plugin harms no other."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from pkgutil import resolve_name
from types import ModuleType
from typing import Any, get_args

import pluggy

from convertkit.errors import UsageError
from convertkit.model.terms import CameraCapabilities, Capabilities, Kind
from convertkit.plugin import hooks
from convertkit.plugin.devices import DEVICE
from convertkit.plugin.effort import TARGET_EFFORT
from convertkit.plugin.entry_points import entry_points
from convertkit.plugin.placement import SPACE_OPTIONS
from convertkit.plugin.records import API_VERSION, Backend, Format, Operation, Option, Preset
from convertkit.plugin.seen_from import SEEN_FROM

_BUILT_IN_PREFIX = "convertkit_plugins."
_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
# The command's own flags and the keywords of `convertkit.convert`.
_RESERVED_FLAGS = """also edits for force format frame from help json limit limits merge out
preset progress quiet report scheduler sh-degree source-format stats strict target-format
target-psnr target-size threads to verify version""".split()  # noqa: SIM905


@dataclass
class Plugin:
    """What became of one entry point."""

    name: str
    module: str
    provides: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def built_in(self) -> bool:
        return self.module.startswith(_BUILT_IN_PREFIX)


class Registry:
    def __init__(self) -> None:
        self.plugins: list[Plugin] = []
        self.formats: dict[str, Format] = {}
        self.operations: dict[str, Operation] = {}
        self.presets: dict[str, dict[str, Preset]] = {}
        """By target, then by format."""
        self.backends: dict[str, Backend] = {}
        self.options = {
            each.shared_key: each for each in (*SPACE_OPTIONS, SEEN_FROM, DEVICE, TARGET_EFFORT)
        }
        """By Python keyword. These first ones are the core's own."""
        self._manager = pluggy.PluginManager("convertkit")
        self._manager.add_hookspecs(_Marked(hooks, "convertkit_spec"))  # type: ignore[arg-type]

    def load(self, name: str, module: str, importer: Callable[[], object]) -> None:
        """Import one plugin and add its records. What goes wrong is kept, not raised."""
        plugin = Plugin(name, module)
        self.plugins.append(plugin)
        manager = self._manager
        try:
            manager.register(_hooks_of(importer()), "plugin")
            manager.check_pending()
            answers: list[tuple[Any, type, Callable[[Any], str]]] = [
                (manager.hook.convertkit_formats(), Format, self._add_format),
                (manager.hook.convertkit_operations(), Operation, self._add_operation),
                (manager.hook.convertkit_presets(), Preset, self._add_preset),
                (manager.hook.convertkit_renderers(), Backend, self._add_backend),
            ]
            offers = [
                (record, record_type, add)
                for results, record_type, add in answers
                for result in results
                for record in _as_records(result, record_type)
            ]
        except (Exception, SystemExit) as error:
            plugin.problems.append(f"failed to load: {type(error).__name__}: {error}")
            return
        finally:
            # One at a time: pluggy's hooks call every plugin, and stop at the first that fails.
            manager.unregister(name="plugin")
        if not offers:
            plugin.problems.append("provides nothing; are its hooks marked with @hookimpl?")
        for record, record_type, add in offers:
            try:
                if record.api_version > API_VERSION:
                    raise ValueError(
                        f"needs plugin API {record.api_version}, and this is {API_VERSION}; "
                        "upgrade convertkit"
                    )
                if (provided := add(record)) not in plugin.provides:
                    plugin.provides.append(provided)
            except (Exception, SystemExit) as error:
                label = getattr(record, "name", None) or getattr(record, "target", None)
                plugin.problems.append(f"{record_type.__name__.lower()} {label!r} {error}")

    def find_format(self, name: str) -> Format | None:
        """By its name, or by a suffix of its files, such as "png" or ".glb"."""
        name = name.lower()
        pattern = "*." + name.removeprefix(".")
        by_suffix = (each for each in self.formats.values() if pattern in each.patterns)
        return self.formats.get(name) or next(by_suffix, None)

    def format(self, name: str) -> Format:
        if (format := self.find_format(name)) is None:
            raise UsageError(f"no format is called {name!r}; there are {', '.join(self.formats)}")
        return format

    def _add_format(self, format: Format) -> str:
        kinds = [format.kind, *format.also_writes, *format.also_reads]
        _check_record(format.name, format.summary, kinds)
        if format.name in self.formats:
            raise ValueError("clashes with a format of that name, which stays")
        if isinstance(format.patterns, str) or not all(isinstance(p, str) for p in format.patterns):
            raise ValueError("needs a tuple of strings as its patterns")
        if not all(isinstance(option, Option) for option in format.options):
            raise ValueError("needs a tuple of Option records as its options")
        holds = format.capabilities({option.name: option.default for option in format.options})
        if not isinstance(holds, Capabilities) and not (
            isinstance(holds, CameraCapabilities) and format.kind == "cameras"
        ):
            raise ValueError("needs a Capabilities record as what it holds")
        self._add_options({format.option_key(option): option for option in format.options})
        self.formats[format.name] = format
        return format.name

    def _add_operation(self, operation: Operation) -> str:
        _check_record(operation.name, operation.summary, operation.kinds)
        self._refuse_if_taken(operation.name)
        self._add_options({option.shared_key: option for option in operation.options})
        self.operations[operation.name] = operation
        return f"--{operation.name}"

    def _add_preset(self, preset: Preset) -> str:
        _check_record(preset.target, preset.basis, [])
        if preset.format in self.presets.get(preset.target, {}):
            raise ValueError(f"clashes with that target's preset for {preset.format}, which stays")
        self.presets.setdefault(preset.target, {})[preset.format] = preset
        return f"--for {preset.target}"

    def _add_backend(self, backend: Backend) -> str:
        _check_record(backend.name, backend.summary, [])
        if backend.name in self.backends:
            raise ValueError("clashes with a renderer of that name, which stays")
        self.backends[backend.name] = backend
        return f"the renderer {backend.name}"

    def _add_options(self, options: Mapping[str, Option]) -> None:
        """Several plugins may list one flag, if their records of it are equal."""
        for key, option in options.items():
            _check_record(option.name, option.help, [])
            if self.options.get(key) != option:
                self._refuse_if_taken(key.replace("_", "-"))
        self.options = {**self.options, **options}

    def _refuse_if_taken(self, flag: str) -> None:
        taken = flag in self.operations or flag.replace("-", "_") in self.options
        if taken or flag in _RESERVED_FLAGS:
            raise ValueError(f"clashes with the flag --{flag}, which stays")


class _Marked:
    """The functions of a module that carry one of pluggy's marks.

    pluggy inspects every attribute of what it is given, which would slow the start of each command.
    """

    def __init__(self, module: ModuleType, mark: str) -> None:
        vars(self).update({k: v for k, v in vars(module).items() if hasattr(v, mark)})

    def __dir__(self) -> list[str]:
        return list(vars(self))


def _hooks_of(plugin: object) -> object:
    return _Marked(plugin, "convertkit_impl") if isinstance(plugin, ModuleType) else plugin


def _as_records(result: object, record_type: type) -> list[Any]:
    records = list(result) if isinstance(result, Iterable) else [result]
    if not all(isinstance(record, record_type) for record in records):
        raise TypeError(f"expected a list of {record_type.__name__} records, not {result!r:.80}")
    return records


def _check_record(name: object, text: object, kinds: Iterable[str]) -> None:
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise ValueError(f"has the name {name!r}; use lower-case letters, digits and dashes")
    if not isinstance(text, str):
        raise ValueError("needs text as its description")
    if not set(kinds) <= set(get_args(Kind)):
        raise ValueError(f"has an unknown kind; there are {', '.join(get_args(Kind))}")


@cache
def installed() -> Registry:
    """The registry of the installed plugins. The built-in ones load first, so they win a clash."""
    registry = Registry()
    found = list(entry_points("convertkit"))
    entries = [(name, module) for name, module in found if module.startswith(_BUILT_IN_PREFIX)]
    if os.environ.get("CONVERTKIT_NO_PLUGINS", "0") in ("", "0"):
        entries += sorted(entry for entry in found if entry not in entries)
    for name, module in entries:
        registry.load(name, module, partial(resolve_name, module))
    return registry
