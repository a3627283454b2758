"""The text of a page: its shell, which holds the viewer, and the data that follows it."""

import base64
import html
import json
from collections.abc import Mapping, Sequence
from string import Template
from typing import Any, BinaryIO

from convertkit.runtime import blocks
from convertkit_plugins.html import bundle

PIECE_BYTES = 3 << 16
"""The data in one element. Progress moves on with each, and base64 needs a multiple of 3."""


def shell(
    entry: str,
    name: str,
    title: str,
    credit: str,
    settings: Mapping[str, Any],
    extras: Sequence[str] = (),
) -> str:
    """All of a page but its data. `entry` is the viewer's module, and `name` labels the tab.

    `extras` are the viewer's files that only some pages need: modules, which run before `entry`,
    style sheets, and markup for the foot of the page.
    """
    notice = ""
    if entry == "clip":
        notice = f"/* This script includes fzstd.\n\n{bundle.source('vendor/fzstd/LICENSE')}*/\n"
        extras = [*extras, "clip/transport.css", "clip/transport.html"]
    modules, sheets, bars = (
        [path for path in extras if path.endswith(suffix)] for suffix in (".js", ".css", ".html")
    )
    # Until the scene is drawn, an opaque page is black, and any other lets its host show through.
    backdrop = "body{background:#000}" if settings["background"][3] == 1 else ""
    return Template(bundle.source("page.html")).substitute(
        script=notice + bundle.script(*modules, f"{entry}.js"),
        style=backdrop + bundle.style("page.css", "ui/toolbar.css", *sheets),
        toolbar=bundle.source("ui/toolbar.html"),
        panels=bundle.source("ui/panels.html"),
        bars="".join(map(bundle.source, bars)),
        name=html.escape(name),
        title=html.escape(title),
        credit=html.escape(credit),
        # Without a "<", no text can end the script element.
        settings=json.dumps(settings, separators=(",", ":")).replace("<", r"\u003c"),
    )


def embed(output: BinaryIO, files: Mapping[str, memoryview]) -> None:
    """Append files as the elements that data/embedded.js reads."""
    before = 0
    for name, data in files.items():
        for piece in blocks(len(data), PIECE_BYTES):
            start = f'<script type="text/plain" data-file="{name}" data-before="{before}">'
            output.write(start.encode() + base64.b64encode(data[piece]) + b"</script>\n")
            before += len(data[piece])
