"""Finds the files of an export. This imports no numpy, because the format's record needs it."""

import re
from contextlib import suppress

from convertkit import InputError
from convertkit.codecs.xml_text import first_names
from convertkit.plugin import Source

NAMESPACE = "http://www.capturingreality.com/ns/xcr/"
_HEADER_WORDS = (rb"name", rb"pitch", rb"roll", rb"(f|f_35mm)")


def is_table(file: Source) -> bool:
    return any(
        all(re.search(rb"\b%s\b" % word, line, re.IGNORECASE) for word in _HEADER_WORDS)
        for line in file.head.splitlines()[:20]
        if not re.search(rb"[<{]", line)  # XML or JSON on one line may have all these words too.
    )


def is_sidecar(file: Source) -> bool:
    return any(name.startswith(NAMESPACE) for name in first_names(file))


def _with_suffix(folder: Source, suffix: str) -> list[Source]:
    with suppress(InputError):
        names = [name for name in folder.names() if not name.startswith(".")]
        return [folder.child(name) for name in names if name.lower().endswith(suffix)]
    return []


def sidecars(folder: Source) -> list[Source]:
    """The XMP files of a folder, or else of its images/."""
    return _with_suffix(folder, ".xmp") or _with_suffix(folder.child("images"), ".xmp")


def tables(folder: Source) -> list[Source]:
    return list(filter(is_table, _with_suffix(folder, ".csv")))


def sniff(source: Source) -> int:
    """A file scores 2, to win over a plain table of splats. A folder yields to a COLMAP model."""
    if source.is_folder:
        return any(map(is_sidecar, sidecars(source)[:3])) or bool(tables(source))
    return 2 * ((b"\0" not in source.head and is_table(source)) or is_sidecar(source))
