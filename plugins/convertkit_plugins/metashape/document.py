"""The XML, within the limits and with no entity expanded."""

import io
import re
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from convertkit import InputError, Limits
from convertkit.plugin import Source

# XML allows nothing before its declaration, but editors leave blank lines there.
_DECLARATION = re.compile(r"\A(\s*)<\?xml\s[^>]*>")


def parse(source: Source, limits: Limits) -> Element:
    limits.check("text_bytes", source.size)
    stream = io.StringIO(_DECLARATION.sub(r"\1", source.text()))
    depth = 0
    try:
        events = ElementTree.iterparse(stream, ("start", "end"))
        for event, _element in events:
            depth += 1 if event == "start" else -1
            limits.check("nesting", depth)
    except ParseError as error:
        raise InputError(f"not valid XML: {error}") from error
    except DefusedXmlException as error:
        raise InputError(
            "declares XML entities, which are never expanded; remove its DOCTYPE"
        ) from error
    root: Element = events.root
    return root


def label(element: Element) -> str:
    """An element as messages name it."""
    return f'<{element.tag} id="{element.get("id", ""):.40}">'


def words(element: Element, tag: str) -> list[str] | None:
    text = element.findtext(tag)
    return None if text is None else text.split()


def is_enabled(element: Element) -> bool:
    return element.get("enabled", "true").lower() not in ("false", "0")
