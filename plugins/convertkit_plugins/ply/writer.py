"""Writes the original 3DGS layout, which the strictest importers take."""

import re
from threading import local
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convertkit import GaussianCloud, Report
from convertkit.codecs.activated import NOT_ACTIVATED, looks_activated
from convertkit.codecs.ply import TYPE_NAMES, Element, header_bytes, report_columns
from convertkit.codecs.ply_comments import comments_for
from convertkit.maths.harmonics import REST_COUNTS
from convertkit.model.cloud import Block, fill_block
from convertkit.plugin import Context, Sink
from convertkit.runtime import map_blocks
from convertkit_plugins.ply.columns import DC, NORMAL, POSITION, ROTATION, SCALE, rest_names
from convertkit_plugins.ply.rotors import is_rotor_layout
from convertkit_plugins.ply.trainers import as_trained

_ROWS_A_WRITE = 8192  # about 2 MB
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

    def new_table() -> tuple[NDArray[np.void], Block]:
        """Zeroed records, and the views through which splats are put into them."""
        table = np.zeros(min(len(cloud), _ROWS_A_WRITE), dtype)
        floats = table.view(np.uint8).reshape(len(table), -1)[:, : 4 * len(names)].view("<f4")
        start = len(POSITION) + len(normal) + len(DC)
        stop = start + len(rest)
        # A flat splat's third scale has no column, so its scales go through an array of their own.
        scales = floats[:, stop + 1 : stop + 4] if axes == 3 else np.empty((len(table), 3), "f4")
        return table, Block(
            positions=floats[:, : len(POSITION)],
            log_scales=scales,
            rotations=floats[:, -len(ROTATION) :],
            opacity_logits=floats[:, stop],
            sh_dc=floats[:, start - len(DC) : start],
            sh_rest=floats[:, start:stop].reshape(len(table), 3, per_channel)[:, :, :present],
        )

    def write_rows(rows: slice) -> None:
        if not hasattr(own, "table"):
            own.table, own.block = new_table()
        table = own.table[: rows.stop - rows.start]
        block = Block(*(array[: len(table)] for array in own.block))
        fill_block(cloud, rows, block)  # A compressed input decodes only these rows.
        if axes == 2:
            table[SCALE[0]], table[SCALE[1]] = block.log_scales.T[:2]
        if cloud.linear_alphas is not None:
            table[opacity] = cloud.linear_alphas[rows]
        for name, values in extras.items():
            table[name] = values[rows]
        put(len(header) + rows.start * dtype.itemsize, table.view(np.uint8).data)

    header = header_bytes([vertex], comments_for(cloud) + [NOT_ACTIVATED] * looks_activated(cloud))
    own = local()  # Each thread fills one table again and again.
    with sink.open_sized(len(header) + len(cloud) * dtype.itemsize) as put:
        put(0, header)
        map_blocks(write_rows, len(cloud), "writing PLY", _ROWS_A_WRITE)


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
