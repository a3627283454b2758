"""Keeps what the user configured for a web server from reaching any other.

fsspec's settings for HTTP name no server. They are taken to be meant for the one whose address the
user gave, and not for one that a redirect leads to.
"""

from collections.abc import Mapping
from typing import Any

from aiohttp import ClientHandlerType, ClientMiddlewareType, ClientRequest, ClientResponse
from yarl import URL

_NOT_PRIVATE = {"user-agent", "accept", "accept-encoding", "accept-language"}


def same_server(given: str, url: str) -> bool:
    """Whether two addresses have one origin. A step up from http to https stays on the server."""
    first, second = URL(given, encoded=True), URL(url, encoded=True)
    if (first.host or "").lower() != (second.host or "").lower():
        return False
    step = (first.scheme, first.port, second.scheme, second.port)
    return step[:2] == step[2:] or step == ("http", 80, "https", 443)


def only_for(given: str | None, *settings: Mapping[str, Any]) -> ClientMiddlewareType:
    """Takes these settings' headers out of each request, redirects too, that goes elsewhere."""
    private = {name.lower() for each in settings for name in dict(each.get("headers") or {})}
    for key, header in ("auth", "authorization"), ("cookies", "cookie"):
        if any(each.get(key) for each in settings):
            private.add(header)

    async def middleware(request: ClientRequest, send: ClientHandlerType) -> ClientResponse:
        if not (given and same_server(given, str(request.url))):
            for name in private - _NOT_PRIVATE:
                request.headers.popall(name, None)
        return await send(request)

    return middleware
