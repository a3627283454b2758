"""Makes a surface from splats, and a texture or points from a surface."""

from typing import TYPE_CHECKING

from convertkit.lazy import lazy_attributes

if TYPE_CHECKING:
    from convertkit.meshing.sampling import sample_points
    from convertkit.meshing.texture import Texture, bake_texture
else:
    __getattr__ = lazy_attributes(
        __name__,
        {
            "convertkit.meshing.sampling": "sample_points",
            "convertkit.meshing.texture": "Texture bake_texture",
        },
    )

__all__ = ["Texture", "bake_texture", "sample_points"]
