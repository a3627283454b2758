"""Convert Gaussian splat, 4D and camera files through one model."""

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
from convertkit.lazy import lazy_attributes
from convertkit.limits import Limits
from convertkit.model import Model
from convertkit.report import Deviation, Note, Report

if TYPE_CHECKING:
    from convertkit.api.batch import batch
    from convertkit.api.comparing import compare
    from convertkit.api.converting import check, convert, edit, info, merge, read, write
    from convertkit.api.rendering import render
    from convertkit.api.viewing import Viewing, view
    from convertkit.batching.summary import BatchReport
    from convertkit.batching.tasks import BatchResult
    from convertkit.comparison import Comparison
    from convertkit.model.cameras import Camera, CameraSet, Images, Points
    from convertkit.model.cloud import GaussianCloud
    from convertkit.model.sequence import CloudSequence
    from convertkit.model.space import Place, Space
    from convertkit.model.surface import Surface
    from convertkit.model.temporal import TemporalCloud
    from convertkit.model.tiles import TiledScene

__version__ = "0.1.0"

__all__ = [
    "BatchReport",
    "BatchResult",
    "Camera",
    "CameraSet",
    "CloudSequence",
    "Comparison",
    "ConvertkitError",
    "Deviation",
    "GaussianCloud",
    "Images",
    "InputError",
    "LimitError",
    "Limits",
    "LossError",
    "MissingExtraError",
    "Model",
    "Note",
    "OutputError",
    "Place",
    "PluginError",
    "Points",
    "Report",
    "Space",
    "Surface",
    "TemporalCloud",
    "TiledScene",
    "UnsupportedError",
    "UsageError",
    "Viewing",
    "__version__",
    "batch",
    "check",
    "compare",
    "convert",
    "edit",
    "info",
    "merge",
    "read",
    "render",
    "view",
    "write",
]

if not TYPE_CHECKING:
    # These pull in numpy, which `convertkit --help` must not wait for.
    __getattr__ = lazy_attributes(
        __name__,
        {
            "convertkit.api.batch": "batch",
            "convertkit.api.comparing": "compare",
            "convertkit.api.converting": "check convert edit info merge read write",
            "convertkit.api.rendering": "render",
            "convertkit.api.viewing": "Viewing view",
            "convertkit.batching.summary": "BatchReport",
            "convertkit.batching.tasks": "BatchResult",
            "convertkit.comparison": "Comparison",
            "convertkit.maths": "Camera",
            "convertkit.model.cameras": "CameraSet Images Points",
            "convertkit.model.cloud": "GaussianCloud",
            "convertkit.model.sequence": "CloudSequence",
            "convertkit.model.space": "Place Space",
            "convertkit.model.surface": "Surface",
            "convertkit.model.temporal": "TemporalCloud",
            "convertkit.model.tiles": "TiledScene",
        },
    )

    def __dir__() -> list[str]:
        return __all__


def _paint(model: Model) -> bytes | None:
    from convertkit.api.rendering import notebook_picture

    return notebook_picture(model)


Model._painter = _paint
