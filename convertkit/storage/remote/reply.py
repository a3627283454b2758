"""One GET request to a web server, with its failures put into words.

fsspec's HTTP file system supplies the session and its settings. The requests are made here,
because its own reads hide the status and headers that tell a file's size, and whether Range works.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self
from urllib.parse import urlsplit

import aiohttp
import fsspec
from aiohttp.http_exceptions import ContentEncodingError
from aiohttp_retry import RetryClient
from fsspec.asyn import sync

from convertkit.errors import InputError
from convertkit.storage.remote.credentials import only_for, same_server
from convertkit.storage.remote.retries import BusyServerRetries, CutError, StallError, retry_after

_CHUNK_BYTES = 4 << 20
_PROXY_LOGIN = (
    "the proxy asks for a user name and password (407); "
    "put them in HTTPS_PROXY or HTTP_PROXY, as in http://NAME:PASSWORD@HOST:PORT"
)
CUT_OFF = "cannot be read: the connection was cut off before the end; try again"


class RefusedError(InputError):
    """The server answered with the status of a failure."""


class AbsentError(RefusedError):
    """A 404, or a 403, which is how S3 answers for a missing file unless we may list its folder."""


def _file_system() -> Any:
    settings = fsspec.config.conf.get("http", {}).get("client_kwargs", {})
    # A signature covers the exact spelling of a URL, so neither ours nor a redirect's is requoted.
    defaults = {"trust_env": True, "requote_redirect_url": False}
    return fsspec.filesystem("http", encoded=True, client_kwargs=defaults | settings)


class Reply:
    """The errors of aiohttp quote the whole URL, secrets included, so none of them gets out."""

    def __init__(
        self, url: str, name: str, byte_range: str | None, stall_seconds: float, given: str | None
    ) -> None:
        """`given` is the address that the user gave, whose server alone gets credentials."""
        self._given = given
        self._name = name
        self._stall_seconds = stall_seconds
        self._system = _file_system()
        with self._explained():
            self._response = sync(self._system.loop, self._get, url, byte_range)
        self.status: int = self._response.status
        headers = self._response.headers
        self.version: str | None = headers.get("ETag") or headers.get("Last-Modified")
        self.is_compressed: bool = headers.get("Content-Encoding", "identity") != "identity"
        self.is_page: bool = self._response.content_type == "text/html"
        self.redirected_to = urlsplit(str(self._response.url)) if self._response.history else None

    async def _get(self, url: str, byte_range: str | None) -> Any:
        settings = dict(self._system.kwargs)
        guard = only_for(self._given, settings, self._system.client_kwargs)
        if not (self._given and same_server(self._given, url)):
            settings.pop("params", None)
        headers = {**settings.pop("headers", {}), "Accept-Encoding": "identity"}
        if byte_range:
            headers["Range"] = f"bytes={byte_range}"
        seconds = self._stall_seconds
        stall = aiohttp.ClientTimeout(sock_connect=seconds, sock_read=seconds)
        client = RetryClient(await self._system.set_session(), retry_options=BusyServerRetries())
        settings = {"timeout": stall, **settings, "headers": headers, "middlewares": [guard]}
        return await client.get(self._system.encode_url(url), **settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._system.loop.call_soon_threadsafe(self._response.release)

    @property
    def whole_size(self) -> int | None:
        """The size of the file, if the headers tell it."""
        if self.status == 200 and not self.is_compressed:
            length: int | None = self._response.content_length
            return length
        return self.part[2] if self.part else None

    @property
    def part(self) -> tuple[int, int, int] | None:
        """Start, end and file size, if the body is a range of the file's own bytes."""
        header = self._response.headers.get("Content-Range", "")
        found = re.fullmatch(r"bytes (\d{1,20})-(\d{1,20})/(\d{1,20})", header)
        if self.status != 206 or self.is_compressed or not found:
            return None
        first, last, size = map(int, found.groups())
        return first, last + 1, size

    def refuse_failure(self) -> None:
        if self.status in (200, 206):
            return
        cause = f"the server answered {self.status} {self._response.reason}"
        if self.status in (404, 410):
            cause = "the server has no such file (404)"
        elif self.status in (401, 403):
            cause += "; if the link is signed, it may have expired"
        elif self.status == 407:
            cause = _PROXY_LOGIN
        elif seconds := retry_after(self._response):
            cause += f"; it asks to be tried again in {seconds:,.0f} s"
        kind = AbsentError if self.status in (403, 404, 410) else RefusedError
        raise kind(f"cannot be read: {cause}", self._name)

    def chunks(self) -> Iterator[bytes]:
        with self._explained():
            while chunk := sync(self._system.loop, self._response.content.read, _CHUNK_BYTES):
                yield chunk

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise self._failure(error) from None

    def _failure(self, error: Exception) -> InputError:
        if isinstance(error, TimeoutError):
            cause = f"the server sent nothing for {self._stall_seconds:g} s"
            return StallError(f"cannot be read: {cause}", self._name)
        if isinstance(error, aiohttp.ClientConnectorError):
            peer = "proxy" if isinstance(error, aiohttp.ClientProxyConnectionError) else "server"
            cause = f"no connection to the {peer} ({error.os_error.strerror or error.os_error})"
        elif isinstance(error.__cause__, ContentEncodingError):
            cause = "the server's compression of the file (Content-Encoding) cannot be undone"
        elif isinstance(error, aiohttp.ClientPayloadError | aiohttp.ClientConnectionError):
            return CutError(CUT_OFF, self._name)
        elif isinstance(error, aiohttp.ClientHttpProxyError):
            cause = _PROXY_LOGIN if error.status == 407 else f"the proxy answered {error.status}"
        elif isinstance(error, aiohttp.TooManyRedirects):
            cause = "the server redirects without end"
        elif isinstance(error, ValueError):
            cause = "this is not a valid web address"
        else:
            cause = "the server's answer is not valid HTTP"
        return InputError(f"cannot be read: {cause}", self._name)
