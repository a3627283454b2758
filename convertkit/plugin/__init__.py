"""What a plugin is written against. Importing this loads neither numpy nor any codec."""

from convertkit.plugin.context import Context
from convertkit.plugin.hooks import hookimpl
from convertkit.plugin.records import (
    API_VERSION,
    Capabilities,
    Fault,
    Format,
    Kind,
    Operation,
    Option,
    Preset,
    QualityScale,
    RenderMode,
)
from convertkit.storage.sink import Sink
from convertkit.storage.source import Source

__all__ = [
    "API_VERSION",
    "Capabilities",
    "Context",
    "Fault",
    "Format",
    "Kind",
    "Operation",
    "Option",
    "Preset",
    "QualityScale",
    "RenderMode",
    "Sink",
    "Source",
    "hookimpl",
]
