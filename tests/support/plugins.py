"""Outside plugins that exist for one test."""

import copy
from types import SimpleNamespace

from convertkit.plugin import hookimpl
from convertkit.plugin.registry import installed


def install(monkeypatch, name, importer):
    """Load a plugin into the registry until the test ends, and return its record."""
    registry = installed()
    for field, value in list(vars(registry).items()):
        monkeypatch.setattr(registry, field, copy.copy(value))
    monkeypatch.setattr(registry, "presets", copy.deepcopy(registry.presets))
    registry.load(name, f"outside_{name}", importer)
    return registry.plugins[-1]


def offering(**hooks):
    """An importer for a plugin whose hooks, such as `formats=[...]`, return the given values."""

    def hook(value):
        return hookimpl(lambda: value)

    return lambda: SimpleNamespace(**{f"convertkit_{n}": hook(v) for n, v in hooks.items()})
