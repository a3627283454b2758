"""Opens an LCC or LCC2 scan, and turns it to the axes of the other formats."""

from dataclasses import replace
from typing import Any

import numpy as np

from convertkit import GaussianCloud, InputError
from convertkit.codecs.typed_json import checked
from convertkit.detail.tree import as_requested
from convertkit.maths import Similarity
from convertkit.model import Place, Space
from convertkit.model.cloud import transform_cloud
from convertkit.model.tiles import TiledScene
from convertkit.plugin import Context, Source
from convertkit_plugins.lcc import index_names
from convertkit_plugins.lcc.common import Survey, check_version
from convertkit_plugins.lcc.grid import Grid
from convertkit_plugins.lcc.tree import Tree

_UPRIGHT = Similarity.from_degrees(90, 0, 0)


def read(source: Source, context: Context) -> TiledScene | GaussianCloud:
    opened, survey = _open(source, context)
    scene, report = opened.scene(), context.report
    if any(survey.shift) or survey.scale != (1, 1, 1):
        report.add("dropped", "metadata", "'shift' and 'scale', whose meaning is not published")
    if context.options["axes"] == "upright":
        scene = _upright(scene)
    space = _space(survey, context)
    scene = scene.map_space(lambda own: space.replace(credit=own.credit))
    return as_requested(scene, context)


def inspect(source: Source, context: Context) -> dict[str, Any]:
    opened, survey = _open(source, context)
    scene = opened.scene()
    return {
        "version": None if survey.version is None else str(survey.version)[:20],
        **scene.describe_tree(context.options["level"] or 0),
        "sh_degree": opened.sh_degree if isinstance(opened, Grid) else scene.template.sh_degree,
        **_space(survey, context).describe(),
    }


def _space(survey: Survey, context: Context) -> Space:
    place = Place.projected(f"EPSG:{survey.epsg}") if survey.epsg else None
    space = Space(up="z", meters_per_unit=1, origin=survey.offset, place=place)
    if context.options["axes"] == "unchanged":
        return space
    return space.following(_UPRIGHT).replace(origin=tuple(_UPRIGHT.apply(survey.offset)))


def _open(source: Source, context: Context) -> tuple[Grid | Tree, Survey]:
    if source.is_folder:
        names = index_names(source)
        if len(names) != 1:
            found = f"several: {', '.join(names[:3])}" if names else "none"
            raise InputError(f"expected one .lcc or .lcc2 file in this folder, and found {found}")
        source = source.child(names[0])
    context.limits.check("header_bytes", source.size)
    document = source.json(context.limits)
    survey = checked(document, Survey)
    if "root" in document:
        check_version(survey.version, "LCC2", (0, 0, 3), context.report)
        return Tree(source, document, context), survey
    check_version(survey.version, "LCC", (5, 0), context.report)
    return Grid(source, document, context), survey


def _upright(scene: TiledScene) -> TiledScene:
    root = scene.root.map_tiles(
        lambda tile: replace(tile, bounds=np.sort(_UPRIGHT.apply(tile.bounds), axis=0))
    )
    return replace(scene, root=root).map_contents(
        lambda content, _: content.map(lambda cloud: transform_cloud(cloud, _UPRIGHT))
    )
