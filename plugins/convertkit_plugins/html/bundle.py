"""Joins the viewer's modules into one script, with no help from Node.

This understands only what the viewer uses: named imports, exported declarations, and
`import name from "file?raw"`, which gives the text of a shader or of a bundled worker.
"""

import json
import posixpath
import re
from functools import cache
from importlib.resources import files

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "(.+)";$', re.MULTILINE)
_RAW_IMPORT = re.compile(r'^import (\w+) from "(.+)\?raw";$', re.MULTILINE)
_EXPORTED_NAME = re.compile(r"^export (?:async )?(?:function|class|const|var) (\w+)", re.MULTILINE)
_EXPORT = re.compile(r"^export (\{.*\};)?", re.MULTILINE)
# Only comments that cannot be part of a string: whole lines, and the blocks that hold types.
_COMMENT = re.compile(r"^ *//[^\n]*|^ */\*.*?\*/|/\*\*.*?\*/", re.MULTILINE | re.DOTALL)
_QUOTED = re.compile(r"""(["'`/].*["'`/])""")
_SPACED = re.compile(r" ?([=,;:?{}()\[\]<>&|*]) ?")


def source(path: str) -> str:
    """A file of the viewer's folder."""
    return (files(__package__) / "viewer" / path).read_text("utf-8")


@cache
def script(*entries: str) -> str:
    """One script that runs these modules in turn, each after the modules that it imports."""
    modules: dict[str, str] = {}
    for entry in entries:
        _collect(entry, modules)
    return "\n".join(modules.values())


def style(*paths: str) -> str:
    """Style sheets, without comments or indentation."""
    sheets = re.sub(r"/\*.*?\*/", "", "".join(map(source, paths)), flags=re.DOTALL)
    return re.sub(r"\s*([{};,]|:(?= ))\s*", r"\1", sheets)


def _collect(path: str, modules: dict[str, str]) -> None:
    """Add a module to `modules` after its imports, wrapped in a function as its own scope."""

    def resolved(relative: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))

    def as_variables(match: re.Match[str]) -> str:
        imported = resolved(match[2])
        if imported not in modules:
            _collect(imported, modules)
        return f"const {match[1]} = {_variable(imported)};"

    def as_string(match: re.Match[str]) -> str:
        name = resolved(match[2])
        # GLSL and WGSL have the same comments as JavaScript.
        text = script(name) if name.endswith(".js") else _stripped(source(name))
        return f"const {match[1]} = {json.dumps(text)};"

    text = source(path)
    body = _stripped(_IMPORT.sub(as_variables, _EXPORT.sub("", text)))
    body = _tightened(_RAW_IMPORT.sub(as_string, body))
    exports = ", ".join(_EXPORTED_NAME.findall(text))
    modules[path] = f"const {_variable(path)} = (() => {{\n{body}\nreturn {{ {exports} }};\n}})();"


def _variable(path: str) -> str:
    return re.sub(r"\W", "_", path)


def _stripped(code: str) -> str:
    """The code without comments, indentation or blank lines."""
    return "\n".join(filter(None, map(str.strip, _COMMENT.sub("", code).splitlines())))


def _tightened(code: str) -> str:
    """JavaScript without the spaces round its punctuation.

    Each line is left alone from its first quote or slash to its last, since a string or a regular
    expression may lie between them. None of the viewer's spans two lines.
    """
    parts = _QUOTED.split(code)
    parts[::2] = [_SPACED.sub(r"\1", part) for part in parts[::2]]
    return re.sub(r"(?<=[{;,(])\n", "", "".join(parts))
