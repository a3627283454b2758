"""A web server on loopback for a fixed set of files, with Range."""

import re
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from convertkit.errors import InputError, OutputError
from convertkit.storage.source import Source

_BLOCK_BYTES = 4 << 20


class FileServer(ThreadingHTTPServer):
    """Answers for the URL paths in `files` alone; no path of a request reaches the disk."""

    def __init__(self, port: int) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            message = f"cannot listen on port {port}: {error.strerror}; choose another with --port"
            raise OutputError(message) from error
        self.files: Mapping[str, Source] = {}
        self.url = f"http://127.0.0.1:{self.server_port}/"


def _span(header: str, size: int) -> range | None:
    """The bytes that a Range header asks for; None for all, as for a form that we do not serve."""
    match = re.fullmatch(r"bytes=([0-9]{0,19})-([0-9]{0,19})", header.strip())
    if not match or not any(match.groups()):
        return None
    first, last = match.groups()
    if not first:
        return range(max(0, size - int(last)), size)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(size, int(last) + 1) if last else size)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: FileServer

    def log_message(self, *_: Any) -> None:
        pass

    def handle(self) -> None:
        # The viewer drops a download when the user seeks, and tells of one that we had to drop.
        with suppress(ConnectionError, InputError):
            super().handle()

    def do_HEAD(self) -> None:
        self._start_answer()

    def do_GET(self) -> None:
        if answer := self._start_answer():
            file, span = answer
            for start in span[::_BLOCK_BYTES]:
                length = min(_BLOCK_BYTES, span.stop - start)
                self.wfile.write(file.read_exactly(start, length, "the range"))

    def _start_answer(self) -> tuple[Source, range] | None:
        """Send the headers, and say what the body is to be."""
        # A site that points its own name at 127.0.0.1 must not get to read the scene. Any port
        # will do, for the sake of `ssh -L`.
        if self.headers.get("Host", "").partition(":")[0].lower() not in ("127.0.0.1", "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN)
            return None
        path = self.path.partition("?")[0]
        if path not in self.server.files:
            self.send_error(HTTPStatus.NOT_FOUND)
            return None
        file = self.server.files[path]
        span = _span(self.headers.get("Range", ""), file.size)
        if span is None:
            span = range(file.size)
            self.send_response(HTTPStatus.OK)
        elif span:
            self.send_response(HTTPStatus.PARTIAL_CONTENT)
            self.send_header("Content-Range", f"bytes {span[0]}-{span[-1]}/{file.size}")
        else:
            self.send_response(HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE)
            self.send_header("Content-Range", f"bytes */{file.size}")
        self.send_header("Content-Type", "text/html" if path == "/" else "application/octet-stream")
        self.send_header("Content-Length", str(len(span)))
        self.send_header("Accept-Ranges", "bytes")
        # The next run may serve another scene at this address.
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        return file, span
