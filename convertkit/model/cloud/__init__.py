"""A still scene of Gaussian splats."""

from convertkit.model.cloud.affine import Affine
from convertkit.model.cloud.data import GaussianCloud
from convertkit.model.cloud.deferred import Block, decoded_on_demand, fill_block
from convertkit.model.cloud.merge import merge_clouds
from convertkit.model.cloud.tensors import Parameters
from convertkit.model.cloud.transform import FAR_FROM_ORIGIN, transform_cloud
from convertkit.model.cloud.validity import INVALID, without_invalid
from convertkit.model.cloud.warping import warped
from convertkit.model.stations import Stations, Training

__all__ = [
    "FAR_FROM_ORIGIN",
    "INVALID",
    "Affine",
    "Block",
    "GaussianCloud",
    "Parameters",
    "Stations",
    "Training",
    "decoded_on_demand",
    "fill_block",
    "merge_clouds",
    "transform_cloud",
    "warped",
    "without_invalid",
]
