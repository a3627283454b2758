"""Joins the viewer's modules into one script, with no help from Node.

The modules share one scope, so their top-level names must differ, and they import by plain name
only. `import name from "file" with { type: "text" }` makes a string of a shader or a worker.
"""

import json
import posixpath
import re
from importlib.resources import files

from rjsmin import jsmin

_IMPORT = re.compile(r'^import \{[^}]*\} from "(.+)";$', re.MULTILINE)
_TEXT_IMPORT = re.compile(r'^import (\w+) from "(.+)" with \{ type: "text" \};$', re.MULTILINE)
_EXPORT = re.compile(r"^export (\{.*\};)?", re.MULTILINE)


def source(path: str) -> str:
    """A file of the viewer's folder."""
    return (files(__package__) / "viewer" / path).read_text("utf-8")


def script(entry: str) -> str:
    """A module after all that it imports, without comments or indentation."""
    modules: dict[str, str] = {}
    _collect(entry, modules)
    return str(jsmin("\n".join(modules.values())))


def style(*paths: str) -> str:
    """Style sheets, without comments or indentation."""
    sheets = re.sub(r"/\*.*?\*/", "", "".join(map(source, paths)), flags=re.DOTALL)
    return re.sub(r"\s*([{};,]|:(?= ))\s*", r"\1", sheets)


def _collect(path: str, modules: dict[str, str]) -> None:
    def resolved(relative: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))

    def as_string(match: re.Match[str]) -> str:
        name = resolved(match[2])
        # GLSL and WGSL have JavaScript's comments, and need no space that it does not.
        text = script(name) if name.endswith(".js") else jsmin(source(name))
        return f"const {match[1]} = {json.dumps(text)};"

    text = source(path)
    for imported in map(resolved, _IMPORT.findall(text)):
        if imported not in modules:
            _collect(imported, modules)
    modules[path] = _TEXT_IMPORT.sub(as_string, _EXPORT.sub("", _IMPORT.sub("", text)))
