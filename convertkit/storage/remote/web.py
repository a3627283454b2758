"""Files on web servers, read by Range."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import BinaryIO
from urllib.parse import SplitResult, quote, unquote, urlsplit

from convertkit.errors import InputError
from convertkit.limits import Limits
from convertkit.storage.copies import copy_within_limits
from convertkit.storage.names import inside_folder, shown
from convertkit.storage.remote.credentials import same_server
from convertkit.storage.remote.ranged import RangedSource
from convertkit.storage.remote.reply import CUT_OFF, AbsentError, RefusedError, Reply
from convertkit.storage.remote.retries import CutError, Resumptions
from convertkit.storage.source import HEAD_BYTES, Source

STALL_SECONDS = 30.0
_NOT_GIVEN = "redirected"
"""The fragment that marks a `location` on a server that the user did not name."""
_URL_CHARACTERS = "%/:?#[]@!$&'()*+,;="


def open_web(url: str, limits: Limits) -> Source:
    """The file or folder at `url`, which must exist."""
    try:
        # Only what cannot stand in a URL is escaped, since a signature covers the rest.
        address = urlsplit(quote(url, safe=_URL_CHARACTERS))
    except ValueError:
        raise InputError("this is not a valid web address", shown(url)) from None
    given = None if address.fragment == _NOT_GIVEN else address.geturl()
    source = WebSource([address._replace(fragment="")], shown(url), limits, given)
    if not source.exists():
        source.read()  # raises what the server answered
    return source


class WebSource(RangedSource):
    """A file, or with a final slash a folder. Its relatives inherit its query string.

    The relatives of a redirected file have two addresses. The first is beside the place that the
    redirect led to, where a browser would look. The second is beside the address as it was given,
    for hosts such as Hugging Face that redirect each file to an unrelated place.
    """

    def __init__(
        self,
        addresses: Sequence[SplitResult],
        name: str,
        limits: Limits,
        given: str | None,
        sizes_read: dict[str, int] | None = None,
    ) -> None:
        basename = PurePosixPath(unquote(addresses[-1].path)).name
        super().__init__(name, basename, limits, sizes_read)
        self._given = given
        self._url, *self._fallbacks = addresses
        self._redirected_to: SplitResult | None = None
        self._size: int | None = None
        self._version: str | None = None
        self._absence: AbsentError | None = None

    @property
    def location(self) -> str:
        url = self._url.geturl()
        return url if self._given and same_server(self._given, url) else f"{url}#{_NOT_GIVEN}"

    def _request(self, byte_range: str | None) -> Reply:
        return Reply(self._url.geturl(), self.name, byte_range, STALL_SECONDS, self._given)

    def _probe(self) -> int:
        """The size, from the one request that also brings the head."""
        with self._lock:
            while self._size is None:
                if self._absence:
                    raise self._absence
                try:
                    self._first_bytes = self._fetch(0, HEAD_BYTES)
                except RefusedError as error:
                    if self._fallbacks:
                        self._url = self._fallbacks.pop(0)
                    elif isinstance(error, AbsentError):
                        self._absence = error
                    else:
                        raise
            return self._size

    def _fetch(self, start: int, end: int) -> bytes:
        body, resumptions = bytearray(), Resumptions()
        while True:
            try:
                with self._request(f"{start + len(body)}-{end - 1}") as reply:
                    if reply.status == 416:  # Nothing at `start`: the file is empty, or has shrunk.
                        self._learn(reply, 0)
                        return b""
                    reply.refuse_failure()
                    if self._add_part(reply, body, start, end):
                        return bytes(body)
                    self._download(reply if reply.status == 200 else None)
                return self._local().read(start, end - start)
            except CutError as error:
                resumptions.wait_or_raise(error, len(body))

    def _add_part(self, reply: Reply, body: bytearray, start: int, end: int) -> bool:
        """Complete `body`. False if the server sends something other than the range asked for."""
        if not reply.part or reply.part[:2] != (start + len(body), min(end, reply.part[2])):
            return False
        _, end, size = reply.part
        self._learn(reply, size)
        for chunk in reply.chunks():
            body += chunk
            if len(body) > end - start:
                return False
        if len(body) < end - start:
            raise CutError(CUT_OFF, self.name)
        return True

    def _download(self, begun: Reply | None = None) -> None:
        resumptions = Resumptions()
        with self._lock, self._new_copy() as file:
            while True:
                rest = f"{file.tell()}-" if 0 < file.tell() < (self._size or 0) else None
                try:
                    with begun or self._request(rest) as reply:
                        self._add_rest(reply, file)
                    return
                except CutError as error:
                    begun = None
                    resumptions.wait_or_raise(error, file.tell())

    def _add_rest(self, reply: Reply, file: BinaryIO) -> None:
        """Complete `file` from a reply that holds either the rest of it or the whole."""
        reply.refuse_failure()
        continues = reply.part is not None and reply.part[0] == file.tell()
        if not continues:
            file.seek(0)
            file.truncate()
            if reply.status != 200:  # a range that we cannot use, so the next request asks for none
                raise CutError(CUT_OFF, self.name)
        if (size := reply.whole_size) is not None:
            self._learn(reply, size)
            self._limits.check("decompressed_bytes", size, self.name)
        copy_within_limits(reply.chunks(), file, self._limits, self.name)
        if file.tell() < (size or 0):
            raise CutError(CUT_OFF, self.name)
        self._learn(reply, file.tell())

    def _learn(self, reply: Reply, size: int) -> None:
        """Remember the first answer, and refuse a later one that comes from a different file."""
        if self._size is None:
            self._size, self._version = size, reply.version
            self._redirected_to = reply.redirected_to
            # Servers say that an address is a folder by redirecting it to one with a final slash.
            path = reply.redirected_to.path if reply.redirected_to else ""
            if reply.is_page and path.endswith("/") and not self._is_named_as_folder:
                self._url = self._url._replace(path=self._url.path + "/")
        elif size != self._size or (self._version and reply.version not in (None, self._version)):
            raise InputError("changed on the server while it was being read; try again", self.name)

    @property
    def _is_named_as_folder(self) -> bool:
        return self._url.path.endswith("/") or not self._url.path

    def exists(self) -> bool:
        try:
            if not self._is_named_as_folder:
                self._probe()
        except AbsentError:
            return False
        return True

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
        addresses = [*_with_secrets_of(self._url, self._redirected_to), self._url]
        page = WebSource(addresses, self.name, self._limits, self._given)
        try:
            self._limits.check("header_bytes", page.size, self.name)
        except RefusedError:
            return []
        self._redirected_to = self._redirected_to or page._redirected_to
        text = page.read().decode(errors="replace")
        links = re.findall(r"""href=["'](?:\./)?([^"'?#/:]+)/?["']""", text)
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
        return self._relative(lambda path: f"{path}/{quote(inside_folder(relative))}")

    @property
    def parent(self) -> Source:
        return self._relative(lambda path: path.rpartition("/")[0] + "/")

    def with_query(self, query: str) -> Source:
        if not query:
            return self
        addresses = [_with_query(each, query) for each in (self._url, *self._fallbacks)]
        return WebSource(addresses, self.name, self._limits, self._given, self.sizes_read)

    def _relative(self, step: Callable[[str], str]) -> "WebSource":
        """The source whose path is one `step` from each address of this one."""
        bases = [*_with_secrets_of(self._url, self._redirected_to), self._url, *self._fallbacks]
        addresses = [base._replace(path=step(base.path.rstrip("/"))) for base in bases]
        # Messages name the address as it was given, since a redirect's path may hold a secret.
        name = shown(addresses[-1].geturl())
        others = [each for each in dict.fromkeys(addresses) if each != addresses[-1]]
        return WebSource([*others, addresses[-1]], name, self._limits, self._given, self.sizes_read)


def _with_query(address: SplitResult, query: str) -> SplitResult:
    """The fields of `query`, then the inherited ones that it does not set, as CesiumJS asks."""
    fields = quote(query, safe=_URL_CHARACTERS.replace("#", "")).split("&")
    keys = {field.partition("=")[0] for field in fields}
    inherited = [
        field for field in address.query.split("&") if field and field.partition("=")[0] not in keys
    ]
    return address._replace(query="&".join(fields + inherited))


def _with_secrets_of(given: SplitResult, redirect: SplitResult | None) -> list[SplitResult]:
    """The redirect's address, if any. A password and query string go only to their own host."""
    if redirect is None:
        return []
    if (redirect.scheme, redirect.netloc) != (given.scheme, given.netloc.rpartition("@")[2]):
        return [redirect]
    return [redirect._replace(netloc=given.netloc, query=redirect.query or given.query)]
