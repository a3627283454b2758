"""Turns a scene into solid voxels, and writes them as a tree or as a mesh."""

import re
import zipfile
from collections.abc import Iterator
from typing import NamedTuple

import orjson

from convertkit import GaussianCloud, Report, UnsupportedError
from convertkit.model import up_axis
from convertkit.plugin import Context, Sink, Source
from convertkit_plugins.collision.filling import Fills, Volume, filled
from convertkit_plugins.collision.glb import write_glb
from convertkit_plugins.collision.grid import Doubles, Grid
from convertkit_plugins.collision.meshing import surface_of
from convertkit_plugins.collision.survey import tangible
from convertkit_plugins.collision.tree import Tree, build_tree
from convertkit_plugins.collision.voxelizing import voxelize
from convertkit_plugins.collision.voxels import BLOCK

_STEM = "scene"
"""Names the files inside a folder or a ZIP."""


class _Solids(NamedTuple):
    grid: Grid
    volume: Volume
    corners: Doubles
    """(2, 3): of the box around the splats, in voxels."""
    asset: dict[str, str]


def write_mesh(cloud: GaussianCloud, sink: Sink, context: Context) -> None:
    sink.local_path()  # Refuses an existing output now, rather than after the slow part.
    _write_surface(_solids(cloud, context), context.options["mesh"] or "smooth", sink)


def write_voxels(cloud: GaussianCloud, sink: Sink, context: Context) -> None:
    if sink.is_folder:
        sink = sink.child(f"{_STEM}.voxel.json", index=True)
    if not sink.basename.lower().endswith(".json"):
        _write_zip(cloud, sink, context)
        return
    # The viewer finds the tree by this change of the header's name.
    tree_name = sink.basename[: -len("json")] + "bin"
    stem = re.sub(r"(\.voxel)?\.json$", "", sink.basename, flags=re.IGNORECASE)
    shape, mesh = context.options["mesh"], sink.sibling(f"{stem}.collision.glb")

    def old_files(header: Source) -> Iterator[str]:
        if b'"voxelResolution"' in header.head:
            yield tree_name
            if shape:
                yield mesh.basename

    sink.replaces(old_files)
    for file in [sink, sink.sibling(tree_name), *([mesh] if shape else [])]:
        file.local_path()
    solids = _solids(cloud, context)
    tree = build_tree(*solids.volume, solids.grid)
    with sink.sibling(tree_name).open() as output:
        output.writelines([tree.nodes.data, tree.leaves.reshape(-1).data])
    sink.write(_header(solids, tree))
    if shape:
        _write_surface(solids, shape, mesh)


def _write_zip(cloud: GaussianCloud, sink: Sink, context: Context) -> None:
    """Both files in one, for an output that can have nothing beside it, such as a pipe."""
    sink.local_path()
    solids = _solids(cloud, context)
    tree = build_tree(*solids.volume, solids.grid)
    files = {"json": _header(solids, tree), "bin": tree.nodes.tobytes() + tree.leaves.tobytes()}
    with sink.open() as output, zipfile.ZipFile(output, "w") as archive:
        for suffix, data in files.items():
            archive.writestr(zipfile.ZipInfo(f"{_STEM}.voxel.{suffix}"), data, zipfile.ZIP_DEFLATED)


def _solids(cloud: GaussianCloud, context: Context) -> _Solids:
    options, report = context.options, context.report
    grid = Grid.around(cloud, options["size"])
    fills = Fills.of(options, grid)
    solid, corners = voxelize(cloud, tangible(cloud, grid, context), grid, options["opacity"])
    if not len(solid):
        raise UnsupportedError(
            f"the scene has no surface to collide with: no two adjacent voxels of {grid.size:g} "
            f"reach an opacity of {options['opacity']:g}; try another --voxel-size, or a lower "
            "--voxel-opacity"
        )
    context.limits.check("voxels", solid.count)
    _note_change_of_frame(cloud, report)
    credit = {"copyright": cloud.space.credit} if cloud.space.credit else {}
    volume = filled(solid, corners, fills, grid, report)
    return _Solids(grid, volume, corners, {"generator": "convertkit", **credit})


def _note_change_of_frame(cloud: GaussianCloud, report: Report) -> None:
    """PlayCanvas takes a splat file as −y up and in metres, whatever the scene's record says."""
    if (up := up_axis(cloud)) != "-y":
        message = f"{up} is turned up, as in a GLB; a SOG or PLY needs the same turn to line up"
        report.add("info", "axes", message)
    if (unit := cloud.space.meters_per_unit) not in (None, 1):
        message = f"collision data is in metres; splats need --scale {unit:.10g} to line up"
        report.add("info", "units", message)


def _write_surface(solids: _Solids, shape: str, sink: Sink) -> None:
    mesh = surface_of(solids.volume.solid, solids.grid, smooth=shape == "smooth")
    write_glb(mesh, solids.asset, sink)


def _header(solids: _Solids, tree: Tree) -> bytes:
    def bounds(corners: Doubles) -> dict[str, list[float]]:
        # Fifteen digits drop the noise of the product, as in 0.6000000000000001.
        low, high = ([float(f"{value:.15g}") for value in corner] for corner in corners)
        return {"min": low, "max": high}

    header = {
        "version": "1.1",
        "gridBounds": bounds(solids.grid.in_engine(solids.volume.box)),
        "sceneBounds": bounds(solids.grid.in_engine(solids.corners)),
        "voxelResolution": solids.grid.size,
        "leafSize": BLOCK,
        "treeDepth": tree.depth,
        "numInteriorNodes": tree.interior_count,
        "numMixedLeaves": len(tree.leaves),
        "nodeCount": len(tree.nodes),
        "leafDataCount": 2 * len(tree.leaves),
        "asset": solids.asset,
    }
    return orjson.dumps(header, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
