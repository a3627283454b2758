"""`convertkit.view`: a scene as a web page, served on this machine."""

from __future__ import annotations

import html
import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

from convertkit.api.file_server import FileServer
from convertkit.api.site import Site, SiteRequest
from convertkit.limits import Limits
from convertkit.pipeline.edits import Edit, listed_edits
from convertkit.pipeline.inputs import Input
from convertkit.plugin.registry import installed
from convertkit.report import Report
from convertkit.runtime.progress import Progress
from convertkit.storage.source import Source

_POLL_SECONDS = 0.05


class Viewing:
    """A page that is served from a background thread until `close`, or the end of a `with` block.

    A notebook shows the page in the cell.
    """

    url: str
    """The address of the page, on 127.0.0.1."""

    def __init__(self, port: int, first_site: Callable[[], Site]) -> None:
        self._lock = threading.Lock()
        with ExitStack() as cleanup:
            # The port comes first, so that one in use is found before a long conversion.
            server = cleanup.enter_context(FileServer(port, self._file))
            self._site = first_site()
            cleanup.callback(lambda: self._site.discard())
            self._thread = threading.Thread(
                target=server.serve_forever, args=[_POLL_SECONDS], daemon=True
            )
            self._thread.start()
            cleanup.callback(server.shutdown)
            self._cleanup = cleanup.pop_all()
        self.url = server.url

    @property
    def report(self) -> Report:
        """What the page cannot show of the scene."""
        return self._site.report

    def wait(self) -> None:
        """Block until another thread closes this."""
        self._thread.join()

    def close(self) -> None:
        """Stop serving, and delete the page."""
        self._cleanup.close()

    def __enter__(self) -> Viewing:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _repr_html_(self) -> str:
        return f'<iframe src="{html.escape(self.url)}" width="100%" height="480"></iframe>'

    def _file(self, path: str) -> Source | None:
        with self._lock:
            if self._site.is_outdated(path):
                old, self._site = self._site, self._site.request.build()
                old.discard()
            return self._site.files.get(path)


def view(
    source: Input,
    format: str | None = None,
    *,
    port: int = 0,
    frame: int | None = None,
    edits: Edit | Iterable[Edit] = (),
    sh_degree: int | None = None,
    limits: Limits | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Viewing:
    """Serve a file or model as a web page on loopback, and return at once; open the result's `url`.

    Port 0 takes a free port. If the input changes on disk, a reload shows the new one.
    """
    listed = listed_edits(edits, installed())
    request = SiteRequest(source, format, frame, listed, sh_degree, limits, threads, options)
    return Viewing(port, lambda: request.build(progress))
