"""A still scene of Gaussian splats."""

from typing import TYPE_CHECKING

from convertkit.lazy import lazy_attributes
from convertkit.model.cloud.affine import Affine
from convertkit.model.cloud.data import GaussianCloud
from convertkit.model.cloud.deferred import Block, decoded_on_demand, fill_block
from convertkit.model.cloud.merge import merge_clouds
from convertkit.model.cloud.transform import FAR_FROM_ORIGIN, transform_cloud
from convertkit.model.cloud.validity import INVALID, checked_during, without_invalid
from convertkit.model.cloud.warping import warped
from convertkit.model.stations import Stations, Training

if TYPE_CHECKING:
    from convertkit.model.cloud.tensors import Parameters
else:
    __getattr__ = lazy_attributes(__name__, {f"{__name__}.tensors": "Parameters"})

__all__ = [
    "FAR_FROM_ORIGIN",
    "INVALID",
    "Affine",
    "Block",
    "GaussianCloud",
    "Parameters",
    "Stations",
    "Training",
    "checked_during",
    "decoded_on_demand",
    "fill_block",
    "merge_clouds",
    "transform_cloud",
    "warped",
    "without_invalid",
]
