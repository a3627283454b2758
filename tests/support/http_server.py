"""A real web server on loopback that records what it is asked, and can misbehave.

with serving(folder) as server:
    convertkit.info(server.url("scene.ply"))
    assert [request.range for request in server.requests] == [(0, 4096)]
"""

import gzip
import mimetypes
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: str
    range: tuple[int, int] | None
    """What was asked for: the first byte, and one past the last."""
    status: int
    bytes: int
    """Of the body that was sent."""
    authorization: str | None = None
    headers: str = ""


class Server(ThreadingHTTPServer):
    """The switches may be changed between requests."""

    ignore_range = False
    cors = False
    cut_off_after = None
    """Close the connection after this many bytes of any one body."""
    stall = False
    """With `cut_off_after`: fall silent instead of closing."""
    held_back = None
    """A regular expression: a request whose path has a match waits until `released` is set."""
    compress = False
    """Serve every file with this Content-Encoding (True is gzip), and take ranges of the result."""
    list_folders = True
    required_query = None
    """Answer 403 to any other query string, as for a signed URL."""
    absent_status = 404
    redirects = None
    """By path, the exact Location to answer with."""
    troubles = None
    """An iterator with an item for each request, until it ends: None for a sound answer, "cut"
    for half a body, "drop" for no answer, or a status with its headers and perhaps a body."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder = Path(folder).resolve()
        self.requests = []
        self.lock = threading.Lock()
        self.released = threading.Event()
        self.closing = threading.Event()

    def url(self, path=""):
        return f"http://127.0.0.1:{self.server_port}/{quote(str(path))}"

    @property
    def bytes_sent(self):
        return sum(request.bytes for request in self.requests)


@contextmanager
def serving(folder, **switches):
    with Server(folder) as server:
        for name, value in switches.items():
            getattr(server, name)
            setattr(server, name, value)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.released.set()
            server.closing.set()
            server.shutdown()


def _compressed(data, encoding):
    if encoding == "gzip":
        return gzip.compress(data, mtime=0)
    return import_module({"br": "brotli", "zstd": "zstandard"}[encoding]).compress(data)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    _trouble = None

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_OPTIONS(self):
        self._span = None
        self._send(204, b"", {})

    def do_GET(self):
        self._span = None
        url = urlsplit(self.path)
        path = (self.server.folder / unquote(url.path).lstrip("/")).resolve()
        if self.server.held_back and re.search(self.server.held_back, url.path):
            self.server.released.wait()
        with self.server.lock:
            self._trouble = next(self.server.troubles or iter(()), None)
        if self._trouble == "drop":
            self.close_connection = True
        elif isinstance(self._trouble, tuple):
            status, headers, *body = self._trouble
            self._send(status, b"".join(body), dict(headers))
        elif location := (self.server.redirects or {}).get(url.path):
            self._send(302, b"", {"Location": location})
        elif self.server.required_query not in (None, url.query):
            self._send(403, b"", {})
        elif not (path.is_relative_to(self.server.folder) and path.exists()):
            self._send(self.server.absent_status, b"", {})
        elif path.is_file():
            self._send_file(path)
        elif not self.server.list_folders:
            self._send(404, b"", {})
        elif not url.path.endswith("/"):
            self._send(301, b"", {"Location": url._replace(path=url.path + "/").geturl()})
        else:
            links = (f'<a href="{quote(entry.name)}"></a>' for entry in path.iterdir())
            self._send(200, "".join(links).encode(), {"Content-Type": "text/html"})

    do_HEAD = do_GET

    def _send_file(self, path):
        data = path.read_bytes()
        headers = {
            "Content-Type": mimetypes.guess_type(path)[0] or "application/octet-stream",
            "ETag": f'"{path.stat().st_mtime_ns}"',
        }
        if encoding := self.server.compress:
            headers["Content-Encoding"] = encoding = "gzip" if encoding is True else encoding
            data = _compressed(data, encoding)
        if asked := re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers.get("Range", "")):
            first, last = asked.groups()
            start = int(first) if first else max(0, len(data) - int(last))
            self._span = start, int(last) + 1 if first and last else len(data)
        if self._span is None or self.server.ignore_range:
            self._send(200, data, headers)
        elif start >= len(data):
            self._send(416, b"", {"Content-Range": f"bytes */{len(data)}"})
        else:
            body = data[slice(*self._span)]
            headers["Content-Range"] = f"bytes {start}-{start + len(body) - 1}/{len(data)}"
            self._send(206, body, headers)

    def _send(self, status, body, headers):
        server, url = self.server, urlsplit(self.path)
        end = len(body) // 2 if self._trouble == "cut" else server.cut_off_after
        sent = b"" if self.command == "HEAD" else body[:end]
        login = self.headers.get("Authorization")
        # Recorded first, so that a client that has its answer finds the record.
        server.requests.append(
            Request(
                self.command,
                unquote(url.path),
                url.query,
                self._span,
                status,
                len(sent),
                login,
                str(self.headers),
            )
        )
        self.send_response(status)
        headers["Content-Length"] = len(body)
        if not server.ignore_range:
            headers["Accept-Ranges"] = "bytes"
        if server.cors:
            headers["Access-Control-Allow-Origin"] = "*"
            headers["Access-Control-Allow-Headers"] = "Range"
            headers["Access-Control-Expose-Headers"] = "Content-Range, Accept-Ranges"
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(sent)
        if self.command != "HEAD" and len(sent) < len(body):
            if server.stall:
                server.closing.wait()
            self.close_connection = True
