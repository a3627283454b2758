"""The data that a page shows: a still scene, a clip or a tree of tiles."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from convertkit import CloudSequence, GaussianCloud
from convertkit.model import Space
from convertkit.model.cloud import without_invalid
from convertkit.model.sequence import Stored
from convertkit.model.tiles import TiledScene
from convertkit.plugin import Context, Sink
from convertkit_plugins.html.harmonics import split_harmonics
from convertkit_plugins.html.stored import INDEX_NAME, tree_files

CACHE_BYTES = 64 << 20
"""How much of a clip's compressed chunks the browser keeps."""
_BRIGHTEST = 5
"""The highest value of a colour channel that the viewer can take from a SOG."""


@dataclass(frozen=True, kw_only=True)
class Contents:
    entry: Literal["scene", "clip", "tree"]
    """The module of the viewer that shows this."""
    template: GaussianCloud
    """A cloud with the data's SH degree and render mode, and the origin of its positions."""
    files: dict[str, memoryview] = field(default_factory=dict)
    """What is still to be put into the page or beside it, by the name that the viewer asks for."""
    addresses: dict[str, str] = field(default_factory=dict)
    """The data that is elsewhere already, by the same names."""
    settings: dict[str, Any] = field(default_factory=dict)


def is_stored(stored: Stored | None, format: str) -> bool:
    return stored is not None and stored.format == format


def still(cloud: GaussianCloud, context: Context) -> Contents:
    cloud = without_invalid(cloud, context.report)
    data = _bare(cloud, cloud)
    if context.options["data"] != "splat":
        if not cloud.sh_degree:
            too_bright = int(np.count_nonzero(cloud.colors > _BRIGHTEST))
            context.report.add("clamped", "color", f"colour values above {_BRIGHTEST}", too_bright)
        files = {"sog": context.encode(data, "sog", sog_quality=context.options["quality"])}
    elif cloud.sh_degree:
        records, table = split_harmonics(data, context.report)
        files = {"splat": _records(records, context), "harmonics": table.reshape(-1).data}
    else:
        files = {"splat": _records(data, context)}
    return Contents(entry="scene", template=cloud, files=files)


def _records(cloud: GaussianCloud, context: Context) -> memoryview:
    return context.encode(cloud, "splat", splat_order="input")


def clip(frames: CloudSequence, context: Context) -> Contents:
    first, url, quality = frames[0], context.options["url"], context.options["quality"]
    if url:
        files = {}
    elif frames.stored and is_stored(frames.stored, "splat4d") and quality is None:
        files = {"splat4d": frames.stored.source.buffer()}
    else:
        # The file has an even rate, and the page keeps the frames' real times.
        even = CloudSequence(
            frame_count=len(frames), load=lambda index: _bare(frames[index], first), fps=frames.fps
        )
        files = {"splat4d": context.encode(even, "splat4d", splat4d_quality=quality)}
    times = None if frames.is_even else [time - frames.times[0] for time in frames.times]
    return Contents(
        entry="clip",
        template=first.limited_to_sh_degree(0),
        files=files,
        addresses={"splat4d": url} if url else {},
        settings={"cacheBytes": CACHE_BYTES, "times": times},
    )


def tree(scene: TiledScene, folder: Sink, address: str, context: Context) -> Contents:
    """Unless the tree has a URL, write it to `folder`, which the page finds at `address`."""
    options, template = context.options, scene.template
    if options["url"]:
        pass
    elif scene.stored and is_stored(scene.stored, "streamed-sog") and options["quality"] is None:
        folder.child(INDEX_NAME).replaces(lambda old: tree_files(old, context))
        for name, source in tree_files(scene.stored.source, context).items():
            folder.child(name).write(source.buffer())
    else:
        data = scene.map_contents(
            lambda content, _: content.map(lambda each: _bare(each, template))
        )
        index = folder.child(INDEX_NAME)
        context.write(data, index, "streamed-sog", sog_quality=options["quality"])
    return Contents(
        entry="tree",
        template=template,
        addresses={INDEX_NAME: options["url"] or f"{address}/{INDEX_NAME}"},
        settings={"budget": options["budget"]},
    )


def _bare(cloud: GaussianCloud, template: GaussianCloud) -> GaussianCloud:
    """Without the render mode, and the space of `template`, which the page's settings hold."""
    if cloud.origin != template.origin:
        offset = np.subtract(cloud.origin, template.origin)
        cloud = cloud.replace(positions=cloud.positions + offset)
    return cloud.replace(render_mode="plain", space=Space())
