"""HTML: a page that shows a scene, streams a tree or plays a clip, with the viewer inside it."""

import re
from collections.abc import Mapping
from typing import Any

from convertkit.plugin import Capabilities, Format, Option, QualityScale, Viewer, hookimpl
from convertkit.rendering import options as camera


def _holds(options: Mapping[str, Any]) -> Capabilities:
    return Capabilities(
        sh_degree=3 if options["sh"] else 0,
        render_modes=("plain", "antialiased"),
        origin=True,
        axes=True,
        place=True,  # A page shows a scene and is no copy of it, so nobody expects a place in it.
        credit=True,
        frame_times=True,
        # The writer of the page's data deals with them. A clip hides them, since dropping one from
        # a frame would renumber the rest.
        invalid_splats=True,
        empty=False,
    )


def _public_address(url: str) -> str:
    """Every visitor can read a page, and a browser will not fetch an address with a login in it."""
    return re.sub(r"^(\s*(?:\w+:)?[/\\]{2})[^/?#]*@", r"\1", url)


_TEXT = (
    Option("title", "a heading over the scene, and the page's title", metavar="TEXT"),
    Option("credit", "a line under the heading (default: the scene's own credit)", metavar="TEXT"),
    Option(
        "annotations",
        "show the annotations of this settings file of SuperSplat's viewer, as plain text",
        metavar="FILE",
    ),
)
_DATA = (
    Option(
        "data",
        "how the page carries a still scene: sog is compact, splat is larger but quick to write "
        "and nearly exact, and streamed-sog is a tree beside the page that loads by level",
        default="sog",
        choices=("sog", "splat", "streamed-sog"),
    ),
    Option(
        "quality",
        "0 to 100: the --sog-quality or --splat4d-quality of the data that the page carries",
        type=float,
        minimum=0,
        maximum=100,
        metavar="LEVEL",
    ),
    Option("sh", "keep a scene's view-dependent colour, to degree 3", type=bool, default=True),
    Option(
        "beside",
        "put the data in files beside the page, for a web server; a clip or a tree then streams",
        type=bool,
        default=False,
    ),
    Option(
        "url",
        "write no data: stream the input, a .splat4d file or a lod-meta.json, from this address",
        type=_public_address,
        metavar="URL",
    ),
    Option(
        "budget",
        "the most splats of a tree to draw at once "
        "(default: 1,000,000 on a touch screen, and otherwise 3,000,000)",
        type=int,
        minimum=1000,
    ),
)
_VIEW = (
    Option(
        "navigation",
        "how the camera moves at first (default: walk inside a room, and otherwise orbit)",
        choices=("orbit", "walk", "fly"),
    ),
    Option(
        "collision",
        "carry collision voxels, so that walking stands on the floor and stops at walls "
        "(default: if the page starts with walking, as in a room)",
        type=bool,
    ),
    Option(
        "background",
        "the colour behind the scene; with transparent, a page that frames this one shows through",
        type=camera.parse_color,
        metavar="COLOR",
    ),
    Option("toolbar", "show the toolbar, and a hint at the controls", type=bool, default=True),
    camera.AZIMUTH,
    camera.ELEVATION,
    camera.DISTANCE,
    camera.TARGET,
    camera.FOV,
    camera.VERTICAL,
)

HTML = Format(
    name="html",
    summary="A web page with the scene or clip and its viewer in one file",
    also_writes=("sequence", "tiles"),
    patterns=("*.html", "*.htm"),
    holds=_holds,
    options=(*_TEXT, *_DATA, *_VIEW),
    quality=QualityScale(
        "quality", 0, 100, rounded_as=lambda options: "sog" if options["data"] == "sog" else None
    ),
    writer=f"{__name__}.writer:write",
    viewer=Viewer(
        options={"data": "splat"},
        title_option="title",
        beside_option="beside",
        url_option="url",
        streams={
            "splat4d": f"{__name__}.stored:clip_files",
            "streamed-sog": f"{__name__}.stored:tree_files",
        },
    ),
    api_version=2,
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [HTML]
