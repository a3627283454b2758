"""A cloud to SOG of version 2 or 3, bundled or not."""

import json
import re
import zipfile
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from convertkit import Limits, Report, UnsupportedError, UsageError
from convertkit.codecs.codebook import ENTRIES
from convertkit.model import GaussianCloud
from convertkit.plugin import Context, Sink, Source
from convertkit.runtime import thread_map
from convertkit_plugins.sog import LEVELS, MOST_ENTRIES
from convertkit_plugins.sog.cameras import measured_weights
from convertkit_plugins.sog.columns import encode_columns
from convertkit_plugins.sog.harmonics import encode_harmonics, preserve_harmonics
from convertkit_plugins.sog.packing import encode_image, in_order
from convertkit_plugins.sog.precision import noise_for
from convertkit_plugins.sog.resaving import preserve_splats
from convertkit_plugins.sog.splats import SplatEncoder, Splats
from convertkit_plugins.sog.texels import ALPHA_OF_BYTE_V3

_PALETTE_FILES = ["shN_centroids.webp", "shN_labels.webp"]
_USUAL_NAME = r"(means_[lu]|scales|quats|sh0|shN_centroids|shN_labels|blind_\d+)\.webp"
_MOST_BUNDLE_BYTES = (1 << 31) - 1
"""Past this a ZIP writer turns to ZIP64, which viewers do not read."""
_SMALL_SCENE = 150_000
"""With fewer splats, libwebp saves up to 2% of the bytes in a fraction of a second."""
_WORTH_A_LOSS = 0.93
"""Splats from a SOG are quantised again only if that leaves less than this share of the bytes."""


class _Encoded(NamedTuple):
    meta: dict[str, Any]
    images: dict[str, memoryview]
    order: NDArray[np.intp]
    report: Report
    """The losses, which count only if this encoding is the one that is written."""

    @property
    def size(self) -> int:
        return sum(map(len, self.images.values()))


def write(cloud: GaussianCloud, sink: Sink, context: Context) -> None:
    options, report = context.options, context.report
    version, fixed_size = options["version"], options["palette"]
    bundled = not sink.is_folder and not sink.basename.lower().endswith(".json")
    _refuse_impossible(cloud, sink, bundled, version, fixed_size)

    runs = options["runs"] or (len(cloud),)
    if sum(runs) != len(cloud):
        raise UsageError(
            f"--sog-runs adds up to {sum(runs):,}, but there are {len(cloud):,} splats"
        )

    encoded = _best_encoding(cloud, runs, context)
    for note in encoded.report.notes:
        report.add(note.kind, note.subject, note.message, note.count)
    if (encoded.order[1:] < encoded.order[:-1]).any():
        context.reordered(encoded.order, "splats are sorted by prominence and place, to compress")
    report.details["sog"] = {
        "version": version,
        "quality": options["quality"],
        "palette": encoded.meta.get("shN", {}).get("count"),
        "image_bytes": {name: len(data) for name, data in encoded.images.items()},
    }
    text = json.dumps(encoded.meta, separators=(",", ":"), allow_nan=False).encode()
    if bundled:
        _write_bundle(sink, text, encoded.images)
    else:
        index = sink.child("meta.json", index=True) if sink.is_folder else sink
        _write_folder(index, text, encoded.images, context.limits)


def _best_encoding(cloud: GaussianCloud, runs: Sequence[int], context: Context) -> _Encoded:
    """Splats that came from a SOG keep their values, unless a lower quality saves bytes."""
    options = context.options
    version, exact = options["version"], None
    if splats := preserve_splats(cloud, runs, version, report := Report()):
        exact = _encode(cloud, splats, context, report, preserve=True)
        if options["quality"] >= LEVELS["high"]:
            return exact
    noise, report = noise_for(options["quality"], cloud), Report()
    measured = measured_weights(cloud, context)
    splats = SplatEncoder(cloud, runs, noise, version, report, measured).encode()
    lossy = _encode(cloud, splats, context, report, preserve=False)
    return exact if exact and lossy.size > _WORTH_A_LOSS * exact.size else lossy


def _encode(
    cloud: GaussianCloud, splats: Splats, context: Context, report: Report, preserve: bool
) -> _Encoded:
    """Add the harmonics and the extra columns to the splats, and compress every image."""
    options = context.options
    meta = _describe(cloud, splats, options["version"])
    # Each image is made only when its turn comes.
    pictures: dict[str, Callable[[], NDArray[np.uint8]]] = {}
    if cloud.sh_degree:
        most, fixed = (
            options["palette"] or MOST_ENTRIES[options["version"]],
            bool(options["palette"]),
        )
        kept = preserve_harmonics(cloud.sh_rest, splats, most, fixed, report) if preserve else None
        noise, fast = noise_for(options["quality"], cloud), options["effort"] == "fast"
        sh = kept or encode_harmonics(
            cloud.sh_rest, splats, noise, most, fixed, fast, report, context
        )
        meta["shN"] = {"count": sh.count, "bands": cloud.sh_degree}
        meta["shN"] |= {"codebook": _numbers(sh.codebook), "files": _PALETTE_FILES}
        pictures = {_PALETTE_FILES[0]: lambda: sh.centroids, _PALETTE_FILES[1]: lambda: sh.labels}
    declared, blind = encode_columns(cloud.extras, report)
    if declared:
        meta["blind"] = declared
    texels = {f"{role}.webp": values for role, values in splats.texels.items()} | blind
    pictures |= {name: partial(in_order, each, splats.order) for name, each in texels.items()}
    thorough = len(cloud) < _SMALL_SCENE and options["effort"] != "fast"
    images = thread_map(
        lambda picture: encode_image(picture(), thorough),
        [*pictures.values()],
        "compressing images",
    )
    return _Encoded(meta, dict(zip(pictures, images, strict=True)), splats.order, report)


def _refuse_impossible(
    cloud: GaussianCloud, sink: Sink, bundled: bool, version: int, entries: int | None
) -> None:
    if sink.basename.lower() == "lod-meta.json":
        raise UsageError(
            "lod-meta.json is a streamed SOG; use --to streamed-sog, or name it meta.json"
        )
    if entries and entries > MOST_ENTRIES[version]:
        raise UsageError(
            f"a version {version} palette has at most {MOST_ENTRIES[version]:,} entries; "
            "add --sog-version 3 for more"
        )
    splat_bytes = 16 + 3 * bool(cloud.sh_degree) + 4 * len(cloud.extras)
    if bundled and len(cloud) * splat_bytes + (32 << 20) > _MOST_BUNDLE_BYTES:
        raise UnsupportedError(
            f"{len(cloud):,} splats may not fit the 2 GiB of a bundle; "
            "write an unbundled SOG by naming the output FOLDER/meta.json"
        )


def _describe(cloud: GaussianCloud, splats: Splats, version: int) -> dict[str, Any]:
    meta: dict[str, Any] = {
        "version": version,
        "asset": {"generator": "convertkit"},
        "count": len(cloud),
        "means": {
            "mins": splats.grid.mins.tolist(),
            "maxs": splats.grid.maxs.tolist(),
            "files": ["means_l.webp", "means_u.webp"],
        },
        "scales": {"codebook": _numbers(splats.scale_codebook), "files": ["scales.webp"]},
        "quats": {"files": ["quats.webp"]},
        "sh0": {"codebook": _numbers(splats.color_codebook), "files": ["sh0.webp"]},
    }
    if cloud.space.credit:
        meta["asset"]["copyright"] = cloud.space.credit
    if cloud.render_mode != "plain":
        meta["model"] = cloud.render_mode
    if cloud.comments:
        meta["comments"] = cloud.comments
    if version == 3 and (most := ALPHA_OF_BYTE_V3[splats.texels["sh0"][:, 3].max()]) > 1:
        meta["opacity"] = {"max": float(str(most))}
    return meta


def _numbers(codebook: NDArray[np.float32]) -> list[float]:
    """All 256 entries, each in the fewest digits that give the same float32."""
    return [float(str(entry)) for entry in np.pad(codebook, (0, ENTRIES - len(codebook)), "edge")]


def _write_bundle(sink: Sink, meta: bytes, images: dict[str, memoryview]) -> None:
    with sink.open() as file, zipfile.ZipFile(file, "w", allowZip64=False) as archive:
        # A bare ZipInfo has a fixed date, so that the same scene gives the same bytes.
        archive.writestr(zipfile.ZipInfo("meta.json"), meta, zipfile.ZIP_DEFLATED)
        for name, data in images.items():
            archive.writestr(zipfile.ZipInfo(name), data)


def _write_folder(index: Sink, meta: bytes, images: dict[str, memoryview], limits: Limits) -> None:
    index.replaces(partial(_own_images, limits=limits))
    for name, data in images.items():
        index.sibling(name).write(data)
    index.write(meta)


def _own_images(index: Source, limits: Limits) -> list[str]:
    """The images beside an old index that it lists under the format's usual names."""
    # Imported late, as reading's libraries are slow to load and most writes replace nothing.
    from convertkit_plugins.sog.blind import declared_fields
    from convertkit_plugins.sog.meta import read_meta

    old = read_meta(index.json(limits), index.basename, limits)
    names = [*old.images.values(), *(field.file for field in declared_fields(old))]
    return [name for name in names if re.fullmatch(_USUAL_NAME, name)]
