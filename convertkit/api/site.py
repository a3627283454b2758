"""Builds the page that `view` serves, with whichever format has a `Viewer` record."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from convertkit.api.watching import Watch, paths_read
from convertkit.errors import UnsupportedError, UsageError
from convertkit.limits import Limits
from convertkit.model import Model
from convertkit.pipeline import conversion
from convertkit.pipeline.context import running
from convertkit.pipeline.edits import Edit, apply_steps, limit_sh, parse_edits
from convertkit.pipeline.inputs import Input, Inputs
from convertkit.pipeline.request import Request, check_sh_degree
from convertkit.pipeline.scope import Scope
from convertkit.pipeline.values import flag
from convertkit.plugin import Format, Source, Viewer
from convertkit.plugin.guard import guarded, resolve
from convertkit.report import Report
from convertkit.runtime.progress import Progress
from convertkit.storage.local import LocalSource
from convertkit.storage.staging import Staging

_PAGE_NAME = "index.html"


@dataclass(frozen=True)
class Site:
    request: SiteRequest
    files: Mapping[str, Source]
    """By the path of their URL."""
    report: Report
    staging: Staging
    watch: Watch
    """Of all that the page was made from."""
    streamed: Mapping[str, Watch]
    """Of each file of the input that is served as it is, by the path of its URL."""

    def is_outdated(self, path: str) -> bool:
        # A tree's page asks for thousands of files, too many to look at all of them each time.
        return self.streamed.get(path, self.watch).has_changed()

    def discard(self) -> None:
        self.staging.discard()


@dataclass(frozen=True)
class SiteRequest:
    """The arguments of `view`."""

    source: Input
    format: str | None
    frame: int | None
    edits: tuple[Edit, ...]
    sh_degree: int | None
    limits: Limits | None
    threads: int | None
    options: Mapping[str, Any]

    def build(self, progress: Progress | None = None) -> Site:
        started = time.time_ns()
        with running(
            self.options, limits=self.limits, threads=self.threads, progress=progress
        ) as scope:
            format, viewer = _page_format(scope)
            keys = {option.name: format.option_key(option) for option in format.options}
            placing = [keys[viewer.url_option], keys[viewer.beside_option]]
            if any(map(scope.settings.has, placing)):
                flags = " and ".join(map(flag, placing))
                raise UsageError(f"view serves the data itself; leave out {flags}")

            check_sh_degree(self.sh_degree)
            steps = parse_edits(self.edits, scope.registry)
            inputs = Inputs.open(self.source, self.format, self.frame, scope)
            model = inputs.model(format.written_kinds, scope)
            model = apply_steps(model, steps, format.written_kinds, scope)
            if self.sh_degree is not None:
                model = limit_sh(model, self.sh_degree, scope.report)

            streamed = _streamed_files(model, format, viewer, scope)
            title = "".join(source.basename for source in inputs.sources)
            chosen = {**viewer.options, viewer.title_option: title}
            if streamed:
                chosen[viewer.url_option] = next(iter(streamed))
            else:
                chosen[viewer.beside_option] = True
            scope = scope.suggesting({keys[name]: value for name, value in chosen.items()})

            staging = Staging()
            try:
                request = Request(target=staging.path / _PAGE_NAME, format=format.name)
                report = conversion.run(request, Inputs.ready(model), scope)
            except BaseException:
                staging.discard()
                raise
        written = {
            path.relative_to(staging.path).as_posix(): LocalSource(path)
            for path in staging.path.rglob("*")
            if path.is_file()
        }
        files: dict[str, Source] = {f"/{name}": each for name, each in (written | streamed).items()}
        files["/"] = files.pop(f"/{_PAGE_NAME}")
        # Options such as --html-annotations name files too.
        named = [os.fspath(each) for each in self.options.values() if _is_file(each)]
        paths = {*named, *(each.name for each in streamed.values())}
        watch = Watch(paths.union(*map(paths_read, inputs.sources)), started)
        each_file = {f"/{name}": Watch([each.name], started) for name, each in streamed.items()}
        return Site(self, files, report, staging, watch, each_file)


def _is_file(value: object) -> bool:
    return isinstance(value, str | os.PathLike) and os.path.isfile(value)  # noqa: PTH113


def _page_format(scope: Scope) -> tuple[Format, Viewer]:
    for format in scope.registry.formats.values():
        if format.viewer:
            return format, format.viewer
    raise UnsupportedError("no installed plugin writes a web page to view")


def _streamed_files(
    model: Model, format: Format, viewer: Viewer, scope: Scope
) -> dict[str, Source]:
    """The input's own files, if the model is unchanged and the page can load them as they are."""
    stored = getattr(model, "stored", None)
    if stored is None or stored.format not in viewer.streams:
        return {}
    with guarded(f"the {format.name} viewer", stored.source.name, extra=format.extra):
        return dict(resolve(viewer.streams[stored.format])(stored.source, scope.context_of(format)))
