"""Convert Gaussian splat, 4D and camera files through one model."""

from importlib import import_module
from typing import TYPE_CHECKING

from convertkit.errors import (
    ConvertkitError,
    InputError,
    LimitError,
    LossError,
    MissingExtraError,
    OutputError,
    PluginError,
    UnsupportedError,
    UsageError,
)
from convertkit.limits import Limits
from convertkit.report import Report

if TYPE_CHECKING:
    from convertkit.api import check, convert, edit, info, read, write
    from convertkit.comparison import compare
    from convertkit.model import CameraSet, CloudSequence, GaussianCloud

__version__ = "0.1.0"

__all__ = [
    "CameraSet",
    "CloudSequence",
    "ConvertkitError",
    "GaussianCloud",
    "InputError",
    "LimitError",
    "Limits",
    "LossError",
    "MissingExtraError",
    "OutputError",
    "PluginError",
    "Report",
    "UnsupportedError",
    "UsageError",
    "check",
    "compare",
    "convert",
    "edit",
    "info",
    "read",
    "write",
]

# These pull in numpy, which `convertkit --help` must not wait for.
_LAZY_HOMES = {
    **dict.fromkeys(["check", "convert", "edit", "info", "read", "write"], "convertkit.api"),
    **dict.fromkeys(["CameraSet", "CloudSequence", "GaussianCloud"], "convertkit.model"),
    "compare": "convertkit.comparison",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY_HOMES:
            raise AttributeError(f"module 'convertkit' has no attribute {name!r}")
        return getattr(import_module(_LAZY_HOMES[name]), name)

    def __dir__() -> list[str]:
        return __all__
