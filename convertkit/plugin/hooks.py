"""The hooks that a plugin may implement. Each returns a list of records."""

from collections.abc import Sequence

import pluggy

from convertkit.plugin.records import Backend, Format, Operation, Preset

hookspec = pluggy.HookspecMarker("convertkit")
hookimpl = pluggy.HookimplMarker("convertkit")


@hookspec
def convertkit_formats() -> Sequence[Format]:  # type: ignore[empty-body]
    """The file formats that the plugin reads or writes."""


@hookspec
def convertkit_operations() -> Sequence[Operation]:  # type: ignore[empty-body]
    """The edits that the plugin adds."""


@hookspec
def convertkit_presets() -> Sequence[Preset]:  # type: ignore[empty-body]
    """The settings that `--for TARGET` chooses."""


@hookspec
def convertkit_renderers() -> Sequence[Backend]:  # type: ignore[empty-body]
    """The renderers that run on other devices than the CPU."""
