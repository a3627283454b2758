"""Files on web servers, read by Range.

fsspec's HTTP file system supplies the session and its settings. The requests are made here,
because its own reads hide the status and headers that tell a file's size, and whether Range works.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import aiohttp
import fsspec
from fsspec.asyn import sync

from convertkit.errors import InputError
from convertkit.limits import Limits
from convertkit.storage.names import inside_folder, shown
from convertkit.storage.remote.ranged import RangedSource
from convertkit.storage.source import HEAD_BYTES, Source

STALL_SECONDS = 30.0
_CHUNK_BYTES = 4 << 20
_CHANGED = "changed on the server while it was being read; try again"


class _AbsentError(InputError):
    pass


def _file_system() -> Any:
    settings = fsspec.config.conf.get("http", {}).get("client_kwargs", {})
    return fsspec.filesystem("http", encoded=True, client_kwargs={"trust_env": True, **settings})


class _Reply:
    """The answer to one GET. The errors of aiohttp quote the whole URL, so none gets out."""

    def __init__(self, url: str, name: str, span: tuple[int, int] | None = None) -> None:
        self._name = name
        self._system = _file_system()
        with self._explained():
            self._response = sync(self._system.loop, self._get, url, span)
        self.status: int = self._response.status
        self.headers = self._response.headers
        self.path: str = self._response.url.raw_path

    async def _get(self, url: str, span: tuple[int, int] | None) -> Any:
        settings = dict(self._system.kwargs)
        headers = {**settings.pop("headers", {}), "Accept-Encoding": "identity"}
        if span:
            headers["Range"] = f"bytes={span[0]}-{span[1] - 1}"
        stall = aiohttp.ClientTimeout(sock_connect=STALL_SECONDS, sock_read=STALL_SECONDS)
        session = await self._system.set_session()
        settings = {"timeout": stall, **settings, "headers": headers}
        return await session.get(self._system.encode_url(url), **settings)

    def __enter__(self) -> "_Reply":
        return self

    def __exit__(self, *_exception: object) -> None:
        self._system.loop.call_soon_threadsafe(self._response.release)

    def refuse_failure(self) -> None:
        if self.status in (404, 410):
            raise _AbsentError("cannot be read: the server has no such file (404)", self._name)
        if self.status not in (200, 206):
            hint = "; if the link is signed, it may have expired" * (self.status in (401, 403))
            answer = f"{self.status} {self._response.reason}"
            raise InputError(f"cannot be read: the server answered {answer}{hint}", self._name)

    def chunks(self) -> Iterator[bytes]:
        with self._explained():
            while chunk := sync(self._system.loop, self._response.content.read, _CHUNK_BYTES):
                yield chunk

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise InputError(f"cannot be read: {_cause(error)}", self._name) from None


def _cause(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return f"the server sent nothing for {STALL_SECONDS:g} s"
    if isinstance(error, aiohttp.ClientConnectorError):
        return f"no connection to the server ({error.os_error.strerror or error.os_error})"
    if isinstance(error, aiohttp.ClientPayloadError | aiohttp.ClientConnectionError):
        return "the connection was cut off before the end; try again"
    if isinstance(error, aiohttp.TooManyRedirects):
        return "the server redirects without end"
    if isinstance(error, ValueError):
        return "this is not a valid web address"
    return "the server's answer is not valid HTTP"


class WebSource(RangedSource):
    """A file, or with a final slash a folder. Its relatives inherit its query string."""

    def __init__(self, url: str, sizes_read: dict[str, int] | None = None) -> None:
        try:
            # Only what cannot stand in a URL is escaped, since a signature covers the rest.
            self._url = urlsplit(quote(url, safe="%/:?#[]@!$&'()*+,;="))._replace(fragment="")
        except ValueError:
            raise InputError("this is not a valid web address", shown(url)) from None
        super().__init__(shown(url), PurePosixPath(unquote(self._url.path)).name, sizes_read)
        self._size: int | None = None
        self._version: str | None = None
        self._absent = False

    @property
    def location(self) -> str:
        return self._url.geturl()

    def _at(self, path: str) -> "WebSource":
        return WebSource(self._url._replace(path=path).geturl(), self.sizes_read)

    def _request(self, span: tuple[int, int] | None = None) -> _Reply:
        return _Reply(self.location, self.name, span)

    def _probe(self) -> int:
        """The size, from the one request that also brings the head."""
        with self._lock:
            if self._size is None:
                self._first_bytes = self._fetch(0, HEAD_BYTES)
            assert self._size is not None
            return self._size

    def _fetch(self, start: int, end: int) -> bytes:
        with self._request((start, end)) as reply:
            if reply.status == 416:  # Nothing at `start`: the file is empty, or has shrunk.
                self._learn(reply, 0)
                return b""
            reply.refuse_failure()
            if reply.status == 200:
                self._keep(reply)
            elif part := self._part(reply, start, end):
                return part
            else:
                self._download()
        return self._local().read(start, end - start)

    def _part(self, reply: _Reply, start: int, end: int) -> bytes | None:
        """The body, unless it is of a compressed copy or is not the range that was asked for."""
        found = re.fullmatch(r"bytes (\d+)-(\d+)/(\d+)", reply.headers.get("Content-Range", ""))
        if not found or reply.headers.get("Content-Encoding", "identity") != "identity":
            return None
        first, last, size = map(int, found.groups())
        if (first, last + 1) != (start, min(end, size)):
            return None
        body = bytearray()
        for chunk in reply.chunks():
            body += chunk
            if len(body) > end - start:
                return None
        if len(body) != last + 1 - first:
            raise InputError("cannot be read: the connection was cut off before the end", self.name)
        self._learn(reply, size)
        return bytes(body)

    def _download(self) -> None:
        with self._request() as reply:
            reply.refuse_failure()
            self._keep(reply)

    def _keep(self, reply: _Reply) -> None:
        with self._lock, self._new_copy() as file:
            for chunk in reply.chunks():
                file.write(chunk)
                Limits().check("decompressed_bytes", file.tell())
            self._learn(reply, file.tell())

    def _learn(self, reply: _Reply, size: int) -> None:
        version = reply.headers.get("ETag") or reply.headers.get("Last-Modified")
        if self._size is None:
            self._size, self._version = size, version
            if reply.path == self._url.path + "/":  # how servers say that it is a folder
                self._url = self._url._replace(path=reply.path)
        elif size != self._size or (version and self._version and version != self._version):
            raise InputError(_CHANGED, self.name)

    @property
    def _is_named_as_folder(self) -> bool:
        return self._url.path.endswith("/") or not self._url.path

    def exists(self) -> bool:
        if not self._is_named_as_folder and not self._absent:
            try:
                self._probe()
            except _AbsentError:
                self._absent = True
        return not self._absent

    @property
    def is_folder(self) -> bool:
        return self.exists() and self._is_named_as_folder

    @property
    def size(self) -> int:
        return self._probe()

    @property
    def version(self) -> str:
        return f"{self.size} {self._version}"

    @cached_property
    def _links(self) -> list[str]:
        """The names on the server's own page for this folder; none if it has no such page."""
        try:
            page = self._at(self._url.path).read(0, Limits().header_bytes)
        except InputError:
            return []
        links = re.findall(
            r"""href=["'](?:\./)?([^"'?#/:]+)/?["']""", page.decode(errors="replace")
        )
        return sorted({unquote(link) for link in links} - {".", ".."})

    def names(self) -> list[str]:
        if not self._links:
            raise InputError(
                "the server does not list this folder; give the URL of a file in it, "
                "such as meta.json or frames.json",
                self.name,
            )
        return self._links

    def child(self, relative: str) -> Source:
        return self._at(f"{self._url.path.rstrip('/')}/{quote(inside_folder(relative))}")

    @property
    def parent(self) -> Source:
        return self._at(self._url.path.rstrip("/").rpartition("/")[0] + "/")
