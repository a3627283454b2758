"""The names and axes that the extension uses."""

from convertkit.maths import Similarity, earth

EXTENSION = "KHR_gaussian_splatting"
SPZ_EXTENSION = f"{EXTENSION}_compression_spz_2"
EARLIER_SPZ_EXTENSIONS = (
    f"{EXTENSION}_compression_spz",
    "KHR_spz_gaussian_splats_compression",
    "KHR_spz_compression",
)
KERNEL = "ellipse"
SRGB = "srgb_rec709_display"

POSITION = "POSITION"
COLOR = "COLOR_0"
ROTATION = f"{EXTENSION}:ROTATION"
SCALE = f"{EXTENSION}:SCALE"
OPACITY = f"{EXTENSION}:OPACITY"
DC = f"{EXTENSION}:SH_DEGREE_0_COEF_0"

HALF_TURNS = {"z": Similarity.flip(-1, -1, 1), "x": Similarity.flip(1, -1, -1)}
"""Between the PLY frame and glTF's. Each is its own inverse."""
TURN_KEY = "halfTurn"
ORIGIN_KEY = "origin"
SPACE_KEY = "space"
TILES_KEY = "hasTiles"
"""Our keys in `asset.extras`."""


def to_gltf(turn: str, up: str | None) -> Similarity:
    """From a scene's axes to glTF's: first its up to −y, as in a PLY, and then the half turn."""
    return to_y_down(up).then(HALF_TURNS[turn])


def to_y_down(up: str | None) -> Similarity:
    return earth.to_z_up(up or "-y").then(earth.to_z_up("-y").inverse())


def sh_names(degree: int) -> list[str]:
    """The attributes of the harmonics above the constant one, in the cloud's order."""
    return [
        f"{EXTENSION}:SH_DEGREE_{band}_COEF_{index}"
        for band in range(1, degree + 1)
        for index in range(2 * band + 1)
    ]


def accessor_type(attribute: str) -> str:
    return {OPACITY: "SCALAR", ROTATION: "VEC4", COLOR: "VEC4"}.get(attribute, "VEC3")
