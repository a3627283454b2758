"""Lists the entry points of the installed distributions.

`importlib.metadata` does the same, but it imports the email package and parses every group of every
distribution. That was a seventh of a small conversion's time.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress


def entry_points(group: str) -> Iterator[tuple[str, str]]:
    """Each name with its object reference, which is "module" or "module:attribute"."""
    finders = [each for each in sys.meta_path if hasattr(each, "find_distributions")]
    # On Windows the command's own launcher is an archive on the path, but holds no distribution.
    archives = [each for each in filter(os.path.isfile, sys.path) if not each.endswith(".exe")]
    if len(finders) > 1 or archives:  # a frozen or a zipped program
        from importlib import metadata

        for entry in metadata.entry_points(group=group):
            yield entry.name, _reference(entry.value)
        return
    for path in _metadata_folders():
        with suppress(OSError), open(f"{path}/entry_points.txt", "rb") as file:  # noqa: PTH123
            text = file.read().decode(errors="replace")
            if f"[{group}]" in text:
                yield from _entries(text, group)


def _metadata_folders() -> Iterator[str]:
    """Of two copies of one distribution, the one that comes first in `sys.path` counts."""
    found: dict[str, str] = {}
    for folder in sys.path:
        with suppress(OSError):
            for name in os.listdir(folder or "."):  # noqa: PTH208 (pathlib is slower)
                if name.lower().endswith((".dist-info", ".egg-info")):
                    project = name.rpartition(".")[0].partition("-")[0]
                    found.setdefault(project.lower().replace(".", "_"), f"{folder or '.'}/{name}")
    return iter(found.values())


def _entries(text: str, group: str) -> Iterator[tuple[str, str]]:
    section = ""
    for line in map(str.strip, text.splitlines()):
        if line.startswith("["):
            section = line.strip("[]")
        elif section == group and "=" in line and not line.startswith(("#", ";")):
            name, _, value = line.partition("=")
            yield name.strip(), _reference(value)


def _reference(value: str) -> str:
    """Without spaces, or the extras in brackets that may follow it."""
    return "".join(value.partition("[")[0].split())
