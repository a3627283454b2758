"""Parses XML within the limits, and without expanding any entity.

The parser gets the bytes, and finds their encoding as XML prescribes. It is imported late, because
the formats' records import this module for their sniffers.
"""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from convertkit.errors import InputError
from convertkit.limits import Limits
from convertkit.storage.source import Source

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

__all__ = ["first_names", "parse_xml"]

_BEFORE_FIRST_TAG = b" \t\r\n\v\f\0\xef\xbb\xbf\xfe\xff"  # blanks, and the BOMs of UTF-8 and UTF-16


def parse_xml(source: Source, limits: Limits) -> Element:
    """The root element, or an `InputError` that names the line and the cause."""
    limits.check("text_bytes", source.size)
    depth = 0
    for event, element in _events(source.read(), ("start", "end"), source.name):
        depth += 1 if event == "start" else -1
        limits.check("nesting", depth)
        root: Element = element  # The last event is the end of the root.
    return root


def first_names(source: Source) -> set[str]:
    """For sniffers: the tags and namespaces in a file's head. Empty if it is not XML."""
    names: set[str] = set()
    if source.head.lstrip(_BEFORE_FIRST_TAG).startswith(b"<"):
        with suppress(InputError):  # The head may end anywhere.
            for event, found in _events(source.head, ("start", "start-ns"), source.name):
                names.add(found.tag if event == "start" else found[1])
    return names


def _events(data: bytes, wanted: tuple[str, ...], name: str) -> Iterator[tuple[str, Any]]:
    from defusedxml import DefusedXmlException, ElementTree

    try:
        # XML allows nothing before its declaration, but editors leave blank lines there.
        yield from ElementTree.iterparse(io.BytesIO(data.lstrip()), wanted)
    except ElementTree.ParseError as error:
        raise InputError(f"not valid XML: {error}", name) from error
    except DefusedXmlException as error:
        cause = "declares XML entities, which are never expanded; remove its DOCTYPE"
        raise InputError(cause, name) from error
    except (ValueError, LookupError) as error:
        cause = f"declares an encoding that cannot be read ({error}); save it as UTF-8"
        raise InputError(cause, name) from error
