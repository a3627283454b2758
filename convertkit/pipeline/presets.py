"""Looks up what `--for TARGET` stands for."""

from typing import Any

from convertkit.errors import UsageError
from convertkit.pipeline.values import unknown
from convertkit.plugin import Format, Preset
from convertkit.plugin.registry import Registry


def presets_of(target: str, registry: Registry) -> dict[str, Preset]:
    """The presets of a target program, by format."""
    presets = registry.presets.get(target.lower())
    if presets is None:
        raise unknown("target", target, registry.presets)
    return presets


def preset_for(target: str, format: Format, registry: Registry) -> Preset:
    presets = presets_of(target, registry)
    if format.name not in presets:
        raise UsageError(
            f"{target} is not known to open {format.name}; write one of {', '.join(presets)}"
        )
    return presets[format.name]


def preset_options(preset: Preset, format: Format) -> dict[str, Any]:
    """The preset's options by keyword."""
    keys = {option.name: format.option_key(option) for option in format.options}
    return {keys.get(name, name): value for name, value in preset.options.items()}
