"""A web server on loopback for a given set of files, with Range requests."""

import re
import socket
import zlib
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import unquote

from convertkit.errors import ConvertkitError, InputError, OutputError, UsageError
from convertkit.storage.source import Source

_BLOCK_BYTES = 4 << 20


class FileServer(ThreadingHTTPServer):
    """Answers with the file that `find` gives for a URL's path, which never reaches the disk."""

    request_queue_size = 64  # A tree's page opens many connections at once.

    def __init__(self, port: int, find: Callable[[str], Source | None]) -> None:
        if not 0 <= port <= 65535:
            raise UsageError(f"--port must be 0 to 65535, not {port}")
        self._connections: set[socket.socket] = set()
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            message = f"cannot listen on port {port}: {error.strerror}; choose another with --port"
            raise OutputError(message) from error
        self.find = find
        self.url = f"http://127.0.0.1:{self.server_port}/"

    def process_request(self, request: Any, client_address: Any) -> None:
        self._connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().close_request(request)

    def server_close(self) -> None:
        """Also end the connections that browsers keep open, which would go on being served."""
        super().server_close()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


def _span(header: str, size: int) -> range | None:
    """The bytes that a Range header asks for. None means the whole file, which is also the answer
    to a header that is malformed or lists several ranges."""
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
        # The page cancels a download when the user seeks. If a file cannot be read, closing the
        # connection is enough: the page reports that, and tries again.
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
        path = unquote(self.path.partition("?")[0])
        try:
            file = self.server.find(path)
        except ConvertkitError as error:  # such as an input that is half way through being replaced
            self.send_error(HTTPStatus.SERVICE_UNAVAILABLE, explain=str(error))
            return None
        if file is None or not file.exists():
            self.send_error(HTTPStatus.NOT_FOUND)
            return None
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
        self.send_header("ETag", f'"{zlib.crc32(file.version.encode()):08x}"')
        # The next run may serve another scene at this address.
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        return file, span
