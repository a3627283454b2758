"""Rotations, spherical harmonics, similarities, spatial order and lenses: arrays in, arrays out."""

from typing import TYPE_CHECKING

from convertkit.lazy import lazy_attributes
from convertkit.maths import harmonics, quaternions
from convertkit.maths.activation import alpha_to_logit, logit_to_alpha
from convertkit.maths.order import bounds, morton_order
from convertkit.maths.similarity import Similarity
from convertkit.maths.warps import median_of

if TYPE_CHECKING:
    from convertkit.maths.hilbert import hilbert_keys
    from convertkit.maths.lenses import MODELS, Camera, Lens
else:
    __getattr__ = lazy_attributes(
        __name__,
        {
            "convertkit.maths.hilbert": "hilbert_keys",
            "convertkit.maths.lenses": "MODELS Camera Lens",
        },
    )

__all__ = [
    "MODELS",
    "Camera",
    "Lens",
    "Similarity",
    "alpha_to_logit",
    "bounds",
    "harmonics",
    "hilbert_keys",
    "logit_to_alpha",
    "median_of",
    "morton_order",
    "quaternions",
]
