"""What a plugin is written against. Importing this loads neither numpy nor any codec."""

from convertkit.model.terms import CameraCapabilities, Capabilities, Kind, RenderMode
from convertkit.plugin.context import Context
from convertkit.plugin.hooks import hookimpl
from convertkit.plugin.options import Options
from convertkit.plugin.records import (
    API_VERSION,
    Backend,
    Fault,
    Format,
    Operation,
    Option,
    Preset,
    QualityScale,
    Viewer,
)
from convertkit.storage.names import INTERRUPTED, NUMBER_FIELD
from convertkit.storage.sink import Sink
from convertkit.storage.source import Source

__all__ = [
    "API_VERSION",
    "INTERRUPTED",
    "NUMBER_FIELD",
    "Backend",
    "CameraCapabilities",
    "Capabilities",
    "Context",
    "Fault",
    "Format",
    "Kind",
    "Operation",
    "Option",
    "Options",
    "Preset",
    "QualityScale",
    "RenderMode",
    "Sink",
    "Source",
    "Viewer",
    "hookimpl",
]
