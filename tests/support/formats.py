"""Every way to write a cloud, and the error that its steps allow on `random_cloud`."""

import math
from dataclasses import dataclass, field, replace

import convertkit
from convertkit.testing import Tolerances

C0 = 0.28209479177387814
HALF_LEVEL = 0.5 / 255 + 1e-6


def smallest_three_degrees(step):
    """Three components are half a step off, which moves the fourth by up to three times that."""
    return math.degrees(2 * math.sqrt(3 + 9) * step / 2)


@dataclass(frozen=True)
class Form:
    format: str
    filename: str
    tolerances: Tolerances = field(default_factory=Tolerances)
    options: dict = field(default_factory=dict)

    def write(self, cloud, folder, **keywords):
        path = folder / self.filename
        return path, convertkit.write(cloud, path, force=True, **self.options | keywords)

    def round_trip(self, cloud, folder, **keywords):
        path, report = self.write(cloud, folder, **keywords)
        return convertkit.read(path, frame=0), report


_SPZ = Tolerances(
    position=math.sqrt(3) * 2**-13 + 1e-6,
    scale=1 / 32 + 1e-6,
    rotation=smallest_three_degrees(math.sqrt(0.5) / 511),
    opacity=HALF_LEVEL,
    color=HALF_LEVEL / 0.15 * C0,
    sh=8.5 / 128,
)
# Version 2 derives w, and near w = 0 an error e in the others becomes √(2·√3·e).
_SPZ_2 = replace(_SPZ, rotation=math.degrees(2 * math.sqrt(2 * math.sqrt(3) / 255)))
_COMPRESSED = Tolerances(
    position=math.hypot(4 / 2047, 4 / 1023, 4 / 2047) / 2,
    scale=3.1 / 1023 / 2,
    rotation=smallest_three_degrees(math.sqrt(2) / 1023),
    opacity=HALF_LEVEL,
    color=HALF_LEVEL,
    sh=1 / 64 + 1e-6,
)
# A component of 1 is clamped by a whole step, the others are half a step off.
_SPLAT = Tolerances(
    rotation=math.degrees(2 * math.sqrt(4 + 3) / 256), opacity=HALF_LEVEL, color=HALF_LEVEL
)
# At its finest. A codebook has 238 steps, which for scales are wider where they show less, and a
# needle may spin by two more steps about its length.
_SOG = Tolerances(
    position=math.sqrt(3) * 4 * math.log(2 * 4) / 65535 / 2,
    scale=2 * 3 / 238,
    rotation=5 * smallest_three_degrees(math.sqrt(2) / 255),
    opacity=HALF_LEVEL,
    color=1 / 238,
    sh=0.8 / 238,
)
_FINEST = {"sog_quality": "max", "sog_palette": 1024}
# Its bounds, on top of the bytes of .splat.
_SPLAT4D = _SPLAT + Tolerances(
    position=math.sqrt(3) * 0.002, scale=math.log(1.02), opacity=4 / 255, color=4 / 255
)

FORMS = {
    "ply": Form("ply", "a.ply"),
    "compressed-ply": Form("compressed-ply", "a.compressed.ply", _COMPRESSED),
    "spz-2": Form("spz", "a.spz", _SPZ_2, {"spz_version": 2}),
    "spz-3": Form("spz", "a.spz", _SPZ),
    "spz-4": Form("spz", "a.spz", _SPZ, {"spz_version": 4}),
    "sog-2": Form("sog", "a.sog", _SOG, _FINEST),
    "sog-3": Form("sog", "a.sog", replace(_SOG, opacity=1 / 204), _FINEST | {"sog_version": 3}),
    "sog-folder": Form("sog", "meta.json", _SOG, _FINEST),
    "glb": Form("gltf", "a.glb"),
    "gltf": Form("gltf", "a.gltf", options={"gltf_turn": "x"}),
    "glb-spz": Form("gltf", "a.glb", _SPZ, {"gltf_compression": "spz"}),
    "splat": Form("splat", "a.splat", _SPLAT),
    "splat4d": Form("splat4d", "a.splat4d", _SPLAT4D),
}
