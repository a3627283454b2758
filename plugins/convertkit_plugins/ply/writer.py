"""Writes the original 3DGS layout, which the strictest importers take."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud, Report
from convertkit.codecs.activated import NOT_ACTIVATED, looks_activated
from convertkit.codecs.ply import TYPE_NAMES, Element, header_bytes, report_columns
from convertkit.codecs.ply_comments import comments_for
from convertkit.maths.harmonics import REST_COUNTS
from convertkit.plugin import Context, Sink
from convertkit.runtime import blocks, copy_rows, thread_map
from convertkit_plugins.ply.columns import DC, NORMAL, POSITION, ROTATION, SCALE, rest_names
from convertkit_plugins.ply.rotors import is_rotor_layout
from convertkit_plugins.ply.trainers import as_trained

_ROWS_A_WRITE = 8192  # about 2 MB, which is still in cache when it is written
_RESERVED = re.compile(r"[xyz]|opacity(_linear)?|f_dc_[012]|f_rest_\d+|scale_[012]|rot_[0-3]")


def write(cloud: GaussianCloud, sink: Sink, context: Context) -> None:
    cloud = as_trained(cloud, context.report)
    is_flat = cloud.render_mode == "2dgs" and bool(np.isneginf(cloud.log_scales[:, 2]).all())
    fixed = context.options["inria"]
    axes = 2 if is_flat and not fixed else 3
    present = REST_COUNTS[cloud.sh_degree]
    per_channel = REST_COUNTS[3] if fixed else present
    rest = rest_names(3 * per_channel)
    opacity = "opacity" if cloud.linear_alphas is None else "opacity_linear"
    extras = _storable_extras(cloud, context.report)
    normal = NORMAL if context.options["normals"] else []
    names = [*POSITION, *normal, *DC, *rest, opacity, *SCALE[:axes], *ROTATION]
    types = dict.fromkeys(names, "f4") | {name: each.dtype.str[1:] for name, each in extras.items()}
    vertex = Element("vertex", len(cloud), types)
    dtype = vertex.dtype()

    def records(block: slice) -> NDArray[np.uint8]:
        splats = cloud[block]  # A compressed input decodes only these rows.
        rows = np.zeros((len(splats), dtype.itemsize), np.uint8)
        floats = rows[:, : 4 * len(names)].view("<f4")
        opacities = splats.opacity_logits if splats.linear_alphas is None else splats.linear_alphas
        start = len(POSITION) + len(normal) + len(DC)
        stop = start + len(rest)
        harmonics = floats[:, start:stop].reshape(len(rows), 3, per_channel)
        if present == per_channel:
            copy_rows(harmonics, splats.sh_rest)
        else:
            harmonics[:, :, :present] = splats.sh_rest
        copy_rows(floats[:, : len(POSITION)], splats.positions)
        copy_rows(floats[:, start - len(DC) : start], splats.sh_dc)
        floats[:, stop] = opacities
        copy_rows(floats[:, stop + 1 : stop + 1 + axes], splats.log_scales[:, :axes])
        copy_rows(floats[:, -len(ROTATION) :], splats.rotations)
        table = rows.view(dtype)[:, 0]
        for name, values in extras.items():
            table[name] = values[block]
        return rows

    comments = comments_for(cloud) + [NOT_ACTIVATED] * looks_activated(cloud)
    with sink.open() as file:
        file.write(header_bytes([vertex], comments))
        for rows in thread_map(records, blocks(len(cloud), _ROWS_A_WRITE), "writing PLY"):
            file.write(rows.data)


def _storable_extras(cloud: GaussianCloud, report: Report) -> dict[str, NDArray[Any]]:
    """The extra columns, under names and in types that PLY has."""
    extras: dict[str, NDArray[Any]] = {}
    # SH that vary in time are too many for the cloud's own array, and come as extra columns.
    own_rest = () if cloud.sh_degree or not is_rotor_layout(cloud.extras) else ("f_rest_",)
    dropped, renamed = [], []
    for name, column in cloud.extras.items():
        stored = _storable(column)
        if stored is None:
            dropped.append(f"the column {name}: PLY has no type for its values")
            continue
        own_name = re.sub(r"[^!-~]", "_", name) or "_"
        while own_name in extras or (
            _RESERVED.fullmatch(own_name) and not name.startswith(own_rest)
        ):
            own_name += "_"
        if own_name != name:
            renamed.append(f"the column {name!r} is now called {own_name}")
        extras[own_name] = stored
    report_columns("dropped", dropped, report)
    report_columns("changed", renamed, report)
    return extras


def _storable(column: NDArray[Any]) -> NDArray[Any] | None:
    if column.dtype.str[1:] in TYPE_NAMES:
        return column
    wider = {"b": ["u1"], "f": ["f4"], "i": ["i4", "f8"], "u": ["u4", "f8"]}
    for code in wider.get(column.dtype.kind, []):
        stored = column.astype(code)
        if np.array_equal(stored.astype(column.dtype), column, equal_nan=True):
            return stored
    return None
