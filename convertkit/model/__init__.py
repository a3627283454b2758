"""What files hold, with a package for each kind. numpy loads when a name is first used."""

from typing import TYPE_CHECKING

from convertkit.lazy import lazy_attributes
from convertkit.model.base import Model

if TYPE_CHECKING:
    from convertkit.model.cameras import CameraSet
    from convertkit.model.cloud import GaussianCloud
    from convertkit.model.kinds import (
        change_coordinates,
        in_space,
        map_clouds,
        middle_of,
        stand_in,
        transform,
        transform_far,
    )
    from convertkit.model.pivot import pivot_of
    from convertkit.model.sequence import CloudSequence
    from convertkit.model.siting import on_the_globe
    from convertkit.model.space import Place, Space
    from convertkit.model.surface import Surface
    from convertkit.model.upright import up_axis
else:
    __getattr__ = lazy_attributes(
        __name__,
        {
            "convertkit.model.cameras": "CameraSet",
            "convertkit.model.cloud": "GaussianCloud",
            "convertkit.model.kinds": "change_coordinates in_space map_clouds middle_of stand_in "
            "transform transform_far",
            "convertkit.model.pivot": "pivot_of",
            "convertkit.model.siting": "on_the_globe",
            "convertkit.model.sequence": "CloudSequence",
            "convertkit.model.space": "Place Space",
            "convertkit.model.surface": "Surface",
            "convertkit.model.upright": "up_axis",
        },
    )

__all__ = [
    "CameraSet",
    "CloudSequence",
    "GaussianCloud",
    "Model",
    "Place",
    "Space",
    "Surface",
    "change_coordinates",
    "in_space",
    "map_clouds",
    "middle_of",
    "on_the_globe",
    "pivot_of",
    "stand_in",
    "transform",
    "transform_far",
    "up_axis",
]
