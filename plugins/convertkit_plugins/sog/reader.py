"""SOG of versions 1 to 3 to a cloud."""

from typing import Any

import numpy as np

from convertkit import GaussianCloud, Limits, Report
from convertkit.maths.harmonics import REST_COUNTS
from convertkit.model import Space
from convertkit.model.cloud import decoded_on_demand
from convertkit.plugin import Context, RenderMode, Source
from convertkit_plugins.sog.blind import declared_fields
from convertkit_plugins.sog.container import Files, open_files
from convertkit_plugins.sog.decode import decoder
from convertkit_plugins.sog.documents import Index
from convertkit_plugins.sog.meta import Meta, read_meta
from convertkit_plugins.sog.texels import ALPHA_OF_BYTE_V3
from convertkit_plugins.sog.textures import load_textures, refuse_absurd_count, sh_degree

MODELS: dict[str, RenderMode] = {"default": "plain", "antialiased": "antialiased", "2dgs": "2dgs"}
_LARGEST_MAPPED = 88
"""A mapped position above this overflows float32 when it is decoded."""


def inspect(source: Source, context: Context) -> dict[str, Any]:
    with open_files(source) as files:
        meta = read_index(files, context.limits)
        return {
            "version": meta.version,
            "count": meta.count,
            "sh_degree": sh_degree(files, meta),
            "render_mode": _render_mode(meta.index, context.report),
            "extra_columns": list(dict.fromkeys(field.name for field in declared_fields(meta))),
            **({"palette": meta.entries} if meta.entries else {}),
            **Space(credit=meta.index.credit).describe(),
        }


def read(source: Source, context: Context) -> GaussianCloud:
    report = context.report
    with open_files(source) as files:
        meta = read_index(files, context.limits)
        refuse_absurd_count(files, meta)
        degree, fields = sh_degree(files, meta), list(declared_fields(meta))
        floats = 14 + 3 * REST_COUNTS[degree] + len(fields)
        context.limits.check("decompressed_bytes", 4 * meta.count * floats)
        textures = load_textures(files, meta)

    message = "rotations without a tag, read as none"
    report.add("repaired", "rotations", message, textures.untagged_rotations())
    report.add("repaired", "sh", "labels past the palette, read as no SH", textures.stray_labels())
    if meta.index.extras is not None:
        report.add("dropped", "metadata", "the application's own 'extras' in the index")
    cloud = decoded_on_demand(
        meta.count,
        degree,
        decoder(textures),
        strided=True,
        all_valid=_decodes_to_finite(meta),
        extras={field.name: field.decode(textures.texels[field.file]) for field in fields},
        render_mode=_render_mode(meta.index, report),
        comments=tuple(meta.index.comments or ()),
        space=Space(credit=meta.index.credit),
    )
    if textures.greatest_alpha_v3() > 1:
        return cloud.replace(linear_alphas=ALPHA_OF_BYTE_V3[textures.of("sh0")[:, 3]])
    return cloud


def read_index(files: Files, limits: Limits) -> Meta:
    return read_meta(files.json(files.index, limits), files.index, limits)


def _render_mode(index: Index, report: Report) -> RenderMode:
    if index.model is None:
        return "antialiased" if index.antialias is True else "plain"
    if index.model not in MODELS:
        report.add("dropped", "render_mode", f"the unknown model {index.model[:40]!r}")
    return MODELS.get(index.model, "plain")


def _decodes_to_finite(meta: Meta) -> bool:
    bounded = np.abs([meta.mins, meta.maxs]).max() < _LARGEST_MAPPED
    tables = [meta.scales, meta.colors, 0 if meta.harmonics is None else meta.harmonics]
    return bool(bounded) and all(np.isfinite(table).all() for table in tables)
