"""Chooses the data that a page shows and where it goes, and writes the page."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any, TypeAlias, cast
from urllib.parse import quote

import numpy as np

from convertkit import CloudSequence, GaussianCloud, Report, UsageError
from convertkit.model.cloud import merge_clouds
from convertkit.model.tiles import TiledScene
from convertkit.plugin import Context, Sink
from convertkit.rendering.options import BLACK
from convertkit_plugins.html import contents, page
from convertkit_plugins.html.annotations import read_annotations
from convertkit_plugins.html.contents import Contents, is_stored
from convertkit_plugins.html.first_view import view_settings
from convertkit_plugins.html.walking import collision_settings

Scene: TypeAlias = GaussianCloud | CloudSequence | TiledScene

PHONE_BYTES = 50_000_000
"""A browser holds embedded data several times over as it loads; past this, a phone may give up."""
_FRAMED_SPLATS = 200_000
"""A tree is framed by its finest level that has at most this many splats."""
_REMEDIES = {
    "scene": "--target-size makes it smaller, and --html-data streamed-sog loads it by level",
    "clip": "--html-beside puts the data in a file beside it, and it then streams",
}


def write(scene: Scene, sink: Sink, context: Context) -> None:
    options = context.options
    *background, opacity = options["background"] or BLACK
    notes = read_annotations(options["annotations"], context) if options["annotations"] else []
    _check_url(scene, options)
    sink.local_path()  # Refuses an existing output now, rather than after the slow part.
    scene = _as_shown(scene, context)
    framed = _overview(scene) if isinstance(scene, TiledScene) else scene
    view = view_settings(framed, context)
    is_still = isinstance(framed, GaussianCloud)
    collision = collision_settings(cast(GaussianCloud, framed), view, context) if is_still else None
    data = _contents(scene, sink, context)

    embedded = {} if options["beside"] else data.files
    urls = dict(data.addresses)
    for name in [name for name in data.files if name not in embedded]:
        file, urls[name] = _beside(sink, name)
        file.write(data.files[name])
    if urls and not options["url"]:
        context.report.add("info", "page", "the page and its data must be on a web server")

    settings = {
        **view,
        **data.settings,
        "shift": np.subtract(data.template.origin, view["origin"]).tolist(),
        "background": [round(channel * opacity, 4) for channel in (*background, 1)],
        "metersPerUnit": scene.space.meters_per_unit,
        "toolbar": options["toolbar"],
        "annotations": notes,
        "antialiased": data.template.render_mode == "antialiased",
        "shaded": data.template.sh_degree > 0,
        "collision": collision,
        "urls": urls,
        "sizes": {name: len(file) for name, file in data.files.items()},
    }
    title, credit = options["title"] or "", options["credit"] or scene.space.credit
    extras = [f"tools/annotations.{kind}" for kind in ("js", "css", "html") if notes]
    extras += ["walk/walk.js"] if collision else []
    name = title or PurePath(sink.basename).stem
    shell = page.shell(data.entry, name, title, credit, settings, extras)
    with sink.open() as output:
        output.write(shell.encode(errors="replace"))
        page.embed(output, embedded)
        size = output.tell()
    if size > PHONE_BYTES:
        message = f"the page has {size / 1e6:,.0f} MB, which may be too much for a phone; "
        context.report.add("warning", "page", message + _REMEDIES[data.entry])


def _check_url(scene: Scene, options: Mapping[str, Any]) -> None:
    if not options["url"]:
        return
    if options["beside"]:
        raise UsageError("--html-url and --html-beside both say where the data is; give one")
    stored = None if isinstance(scene, GaussianCloud) else scene.stored
    if not (is_stored(stored, "splat4d") or is_stored(stored, "streamed-sog")):
        raise UsageError(
            "--html-url needs the input to be the .splat4d file or the lod-meta.json at that "
            "address, with no edits; write that first, or use --html-beside"
        )


def _as_shown(scene: Scene, context: Context) -> Scene:
    """A still scene as a tree if it is to be streamed, and otherwise as a cloud."""
    options = context.options
    if isinstance(scene, CloudSequence):
        return scene
    is_tiled = isinstance(scene, TiledScene)
    if options["data"] == "streamed-sog" or options["url"]:
        return cast(TiledScene, context.read(scene, kind="tiles"))
    if is_tiled and options["beside"]:
        return scene
    if is_tiled:
        message = "the page holds one level of the tree; with --html-beside it streams them all"
        context.report.add("info", "page", message)
    return cast(GaussianCloud, context.read(scene, kind="cloud"))


def _overview(scene: TiledScene) -> GaussianCloud:
    """A level that is quick to load, without the environment."""
    filled = [level for level, count in enumerate(scene.level_counts) if count]
    small = [level for level in filled if scene.level_counts[level] <= _FRAMED_SPLATS]
    parts = scene.root.contents((small or filled[-1:])[0]) if filled else scene.contents()
    return merge_clouds([part.load().limited_to_sh_degree(0) for part in parts], Report())


def _contents(scene: Scene, sink: Sink, context: Context) -> Contents:
    if isinstance(scene, TiledScene):
        return contents.tree(scene, *_beside(sink, "tiles"), context)
    if isinstance(scene, CloudSequence):
        return contents.clip(scene, context)
    return contents.still(scene, context)


def _beside(sink: Sink, suffix: str) -> tuple[Sink, str]:
    """A file or folder beside the page, and its address from there."""
    # Named after all of the page's name, so that it cannot fall on scene.sog, a likely input.
    file = sink.sibling(f"{sink.basename}.{suffix}")
    return file, quote(file.basename, errors="surrogateescape")
