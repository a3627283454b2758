"""meta.json of any version, brought to one form."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import InputError, Limits
from convertkit.codecs.byte_grids import LOGIT_OF_BYTE
from convertkit.maths import alpha_to_logit
from convertkit_plugins.sog.documents import (
    ColorsV1,
    Index,
    ScalesV1,
    Scene,
    SceneV1,
    SceneV3,
    typed,
)
from convertkit_plugins.sog.texels import ALPHA_OF_BYTE_V3


@dataclass(frozen=True)
class Meta:
    file: str
    """The name of this meta.json, for messages."""
    index: Index
    scene: Scene | SceneV1
    version: int
    count: int
    images: dict[str, str]
    """File names by role: means_l, means_u, scales, quats, sh0, and with SH centroids, labels."""
    mins: NDArray[np.float64]
    maxs: NDArray[np.float64]
    scales: NDArray[np.float32]
    """(3, 256): the value of each byte in each channel; likewise `colors`."""
    colors: NDArray[np.float32]
    logits: NDArray[np.float32]
    """(256,); likewise `harmonics`."""
    harmonics: NDArray[np.float32] | None
    bands: int | None
    """None where only the width of the centroid image tells."""
    entries: int | None
    """None where only the height of the centroid image tells."""


def read_meta(value: Any, file: str, limits: Limits) -> Meta:
    """From the parsed JSON of the meta.json called `file`."""
    index = typed(value, Index, file)
    if "lodLevels" in value:
        raise InputError(f"{file} is the index of a streamed SOG; use --from streamed-sog")
    version = 1 if index.version is None else index.version
    if version not in (1, 2, 3):
        raise InputError(f"{file} is of SOG version {version}, and only 1 to 3 are known")
    if isinstance(value.get("shN"), dict) and value["shN"].get("bands") == 0:
        value = value | {"shN": None}

    scene: Scene | SceneV1
    bands = entries = harmonics = None
    if version == 1:
        scene = old = typed(value, SceneV1, file)
        count, scales, rgba = old.means.shape[0], _ramps(old.scales, 3), _ramps(old.sh0, 4)
        colors, logits = rgba[:3], rgba[3]
        if old.harmonics:
            harmonics = np.linspace(old.harmonics.mins, old.harmonics.maxs, 256).astype(np.float32)
    else:
        scene = new = typed(value, SceneV3 if version == 3 else Scene, file)
        scales = np.tile(_codebook(new.scales.codebook, f"in {file}, scales"), (3, 1))
        colors = np.tile(_codebook(new.sh0.codebook, f"in {file}, sh0"), (3, 1))
        count = new.count
        logits = LOGIT_OF_BYTE if version == 2 else alpha_to_logit(ALPHA_OF_BYTE_V3)
        if new.harmonics:
            harmonics = _codebook(new.harmonics.codebook, f"in {file}, shN")
            bands, entries = new.harmonics.bands, new.harmonics.count
    limits.check("splats", count)

    roles = ["means_l", "means_u", "scales", "quats", "sh0", "centroids", "labels"]
    names = [
        *scene.means.files[:2],
        scene.scales.files[0],
        scene.quats.files[0],
        scene.sh0.files[0],
    ]
    names += scene.harmonics.files if scene.harmonics else []
    return Meta(
        file=file,
        index=index,
        scene=scene,
        version=version,
        count=count,
        images=dict(zip(roles, names, strict=False)),
        mins=np.array(scene.means.mins[:3]),
        maxs=np.array(scene.means.maxs[:3]),
        scales=scales,
        colors=colors,
        logits=logits,
        harmonics=harmonics,
        bands=bands,
        entries=entries,
    )


def _ramps(block: ScalesV1 | ColorsV1, channels: int) -> NDArray[np.float32]:
    return np.linspace(block.mins[:channels], block.maxs[:channels], 256, axis=1).astype(np.float32)


def _codebook(numbers: list[float | None], where: str) -> NDArray[np.float32]:
    entries = np.array(numbers[:256], np.float64)  # A null becomes NaN.
    if numbers[0] is None and len(entries) > 1 and not np.isnan(entries[1:]).any():
        # Old writers put null for a first entry of −∞; this is what PlayCanvas stands in for it.
        entries[0] = entries[1] + (entries[1] - entries[-1]) / 255
    if len(nulls := np.flatnonzero(np.isnan(entries))):
        raise InputError(f"{where}.codebook[{nulls[-1]}]: expected a number, got null")
    return entries.astype(np.float32).take(np.arange(256), mode="clip")
