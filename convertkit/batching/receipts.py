"""What a batch remembers of each output, so that a rerun does only what is missing or stale.

Each output has a small JSON file of its own, written by the worker that makes it. So there is no
shared state to lose or to lock, on a disk or in an object store.
"""

import hashlib
import json
import os
import posixpath
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from convertkit.batching.tasks import Task
from convertkit.errors import InputError
from convertkit.limits import Limits
from convertkit.storage.names import canonical, is_url, is_web_url, shown
from convertkit.storage.opening import open_output, open_source
from convertkit.storage.source import Source

FOLDER = ".convertkit-batch"


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Receipt:
    origin: str = ""
    """Which input the output belongs to."""
    recipe: str = ""
    """Empty while the output is being made."""
    inputs: dict[str, str] = field(default_factory=dict)
    """The version of each file that was read, by its path from the input; "" is the input."""
    outputs: dict[str, int] = field(default_factory=dict)
    """The size of each file that was written, by its path in the output folder."""
    report: dict[str, Any] = field(default_factory=dict)
    """With stand-ins for the user's folders, since receipts get uploaded along with the outputs."""

    @classmethod
    def load(cls, task: Task) -> "Receipt":
        try:
            return cls(**open_source(_location(task)).json(Limits()))
        except (InputError, TypeError):
            return cls()

    def save(self, task: Task) -> None:
        with open_output(_location(task), force=True) as output:
            output.durable = False  # A receipt should not outlast its output in a power cut.
            output.deliver(json.dumps(asdict(self)).encode())

    @classmethod
    def of(cls, task: Task, source: Source, version: str, report: dict[str, Any]) -> "Receipt":
        """For a finished conversion. `version` is that of `source` before it was read."""
        folder = _folder_of(source)
        others = [name for name in source.sizes_read if name != source.name]
        paths = [_path_from(folder.name, name) for name in others]
        paths = [unquote(path) for path in paths] if is_web_url(source.name) else paths
        inputs = {"": version} | {path: _at(folder, path).version for path in paths}
        out = open_source(task.out)
        written = [_path_from(out.name, name) for name in report["output"]["files"]]
        outputs = {path: out.child(path).size for path in written}
        return cls(origin(task), task.recipe, inputs, outputs, _respelled(report, _folders(task)))

    def report_for(self, task: Task) -> dict[str, Any]:
        """The report, with the folders as this run names them."""
        stand_ins = {stand_in: folder for folder, stand_in in _folders(task).items()}
        report: dict[str, Any] = _respelled(self.report, stand_ins)
        return report

    def covers_output(self, task: Task) -> bool:
        """Whether all that is at the target was made from this input, and so may be replaced."""
        sizes = self._sizes_now(task)
        untouched = all(sizes[path] in (None, size) for path, size in self.outputs.items())
        return self.origin == origin(task) and untouched

    def is_current(self, task: Task) -> bool:
        if (self.origin, self.recipe) != (origin(task), task.recipe):
            return False
        try:
            source = open_source(task.source, task.limits)
            folder = _folder_of(source)
            return self._sizes_now(task) == self.outputs and all(
                version == (_at(folder, path).version if path else version_of(source))
                for path, version in self.inputs.items()
            )
        except InputError:
            return False

    def _sizes_now(self, task: Task) -> dict[str, int | None]:
        files = {path: open_source(task.out).child(path) for path in self.outputs}
        return {path: file.size if file.exists() else None for path, file in files.items()}


def origin(task: Task) -> str:
    """The same after the input and output folders have been moved together."""
    source, out = canonical(task.source), canonical(task.out)
    return digest(source if is_url(source) or is_url(out) else _path_from(out, source))


def _folders(task: Task) -> dict[str, str]:
    """The stand-in for each folder that a report may name. A relative path gives nothing away."""
    source, out = (shown(each).rstrip("/") for each in (task.source, task.out))
    if not is_url(source):
        source = str(Path(source).expanduser())
    folders = {
        os.path.expanduser("~"): "<home>",  # noqa: PTH111 (Path.home raises if there is none)
        os.path.dirname(source): "<input>",  # noqa: PTH120 (it may be a URL)
        out if is_url(out) else str(Path(out).expanduser()): "<out>",
    }
    return {
        folder: stand_in
        for folder, stand_in in folders.items()
        if is_url(folder) or (Path(folder).is_absolute() and Path(folder).name)
    }


def _respelled(value: Any, spellings: dict[str, str]) -> Any:
    """JSON values in which each of these folders has its other spelling."""
    if isinstance(value, dict):
        return {key: _respelled(each, spellings) for key, each in value.items()}
    if isinstance(value, list):
        return [_respelled(each, spellings) for each in value]
    if not (isinstance(value, str) and spellings):
        return value
    folders = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    return re.sub(rf"(?<![\w/])({folders})(?=[/\\]|$)", lambda found: spellings[found[1]], value)


def version_of(source: Source) -> str:
    if not source.is_folder:
        return source.version
    return digest([name for name in source.names() if not name.startswith(".")])


def _location(task: Task) -> str:
    return task.inside_out(f"{FOLDER}/{digest(task.relative)}.json")


def _folder_of(source: Source) -> Source:
    return source if source.is_folder else source.parent


def _at(folder: Source, path: str) -> Source:
    """A file that was read. Photos, or the archive around a scene, may lie above its folder."""
    while path.partition("/")[0] == "..":
        folder, path = folder.parent, path.partition("/")[2]
    return folder.child(path)


def _path_from(folder: str, name: str) -> str:
    if is_url(name):  # Windows would read a URL as a path, and drop its final dots and spaces.
        return posixpath.relpath(name, folder)
    try:
        return os.path.relpath(name, folder).replace(os.sep, "/")
    except ValueError:  # on another drive
        return name
