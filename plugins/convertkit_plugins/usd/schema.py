"""The names and types of UsdVol's ParticleField3DGaussianSplat, and of our own layer data."""

from dataclasses import dataclass

PRIM_TYPE = "ParticleField3DGaussianSplat"
SH_DEGREE = "radiance:sphericalHarmonicsDegree"
DEFAULT_SH_DEGREE = 3
SCENE_UP_KEY = "convertkit:sceneUp"
"""In `customLayerData`: the scene's axis that was turned up, or "unchanged"."""
SPACE_KEY = "convertkit:space"
"""In `customLayerData`: JSON of the scene's own up axis, unit and place, where they are known."""
CREDIT_KEY = "copyright"


@dataclass(frozen=True)
class Attribute:
    """An array with a value for each splat. Each has a half-precision twin, named with an h."""

    name: str
    float_type: str
    half_type: str
    fallback: tuple[float, ...]
    """What every splat gets if the array is missing or too short."""


POSITIONS = Attribute("positions", "point3f[]", "point3h[]", (0, 0, 0))
ORIENTATIONS = Attribute("orientations", "quatf[]", "quath[]", (0, 0, 0, 1))
"""As arrays, quaternions are x, y, z, w, although a .usda file prints w first."""
SCALES = Attribute("scales", "float3[]", "half3[]", (1, 1, 1))
OPACITIES = Attribute("opacities", "float[]", "half[]", (1,))
HARMONICS = Attribute("radiance:sphericalHarmonicsCoefficients", "float3[]", "half3[]", (0, 0, 0))
ATTRIBUTES = (POSITIONS, ORIENTATIONS, SCALES, OPACITIES, HARMONICS)

PRIMVAR_TYPES = {
    "bool": "bool[]",
    "uint8": "uchar[]",
    "int8": "int[]",
    "int16": "int[]",
    "uint16": "int[]",
    "int32": "int[]",
    "uint32": "uint[]",
    "int64": "int64[]",
    "uint64": "uint64[]",
    "float16": "half[]",
    "float32": "float[]",
    "float64": "double[]",
}
"""For an extra column, by its numpy type."""
