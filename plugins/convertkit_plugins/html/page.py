"""The text of a page: its shell, and the data that follows it."""

import base64
import html
import json
from collections.abc import Mapping
from string import Template
from typing import Any, BinaryIO

from convertkit.runtime import blocks
from convertkit_plugins.html import bundle

PIECE_BYTES = 12 << 20
"""Data in one element: far below a browser's longest string, and a multiple of base64's 3."""


def shell(*, is_clip: bool, name: str, title: str, credit: str, settings: Mapping[str, Any]) -> str:
    """All of a page but its data. `name` is for the browser's tab, where there is no `title`."""
    if is_clip:
        notice = f"/* This script includes fzstd.\n\n{bundle.source('vendor/fzstd/LICENSE')}*/\n"
        parts = {
            "style": bundle.style("page.css", "clip/transport.css"),
            "transport": bundle.source("clip/transport.html"),
            "script": notice + bundle.script("clip.js"),
        }
    else:
        parts = {
            "style": bundle.style("page.css"),
            "transport": "",
            "script": bundle.script("static.js"),
        }
    return Template(bundle.source("page.html")).substitute(
        parts,
        name=html.escape(title or name),
        title=html.escape(title),
        credit=html.escape(credit),
        # Without a "<", no text can end the script element.
        settings=json.dumps(settings, separators=(",", ":")).replace("<", r"\u003c"),
    )


def embed(file: BinaryIO, name: str, data: memoryview) -> None:
    """Append `data` as the elements that `embedded(name)` in page.js reads."""
    for piece in blocks(len(data), PIECE_BYTES):
        file.write(f'<script type="text/plain" class="{name}">'.encode())
        file.write(base64.b64encode(data[piece]))
        file.write(b"</script>\n")
