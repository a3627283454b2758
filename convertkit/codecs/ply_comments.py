"""The PLY comments that carry meaning: the render mode, and the record of space and credit."""

import json
import math
import re
from contextlib import suppress
from typing import NamedTuple

from convertkit.errors import InputError
from convertkit.model.cloud import GaussianCloud
from convertkit.model.space import Place, Space
from convertkit.model.terms import USUAL_UP, RenderMode

__all__ = ["Comments", "comments_for", "parse_comments", "space_comments"]

_MODES: dict[str, RenderMode] = {
    "splatrendermode:default": "plain",
    "splatrendermode:mip": "antialiased",
    "splatrendermode:2dgs": "2dgs",
    "postshot.anti_aliasing=0": "plain",
    "postshot.anti_aliasing=1": "antialiased",
}
_MODE_COMMENTS = {"antialiased": "SplatRenderMode: mip", "2dgs": "SplatRenderMode: 2dgs"}
_NUMBER = r"([-+]?\d+(?:\.\d*)?(?:e[-+]?\d+)?)"
_OFFSET = re.compile(rf"offset:\s*{_NUMBER}[ ,]+{_NUMBER}[ ,]+{_NUMBER}", re.IGNORECASE)
_SH_DEGREE = re.compile(r"SH degree: \d", re.IGNORECASE)
# XGRIDS' scanners write the origin one axis to a line, and name its projected system.
_AXIS_OFFSET = re.compile(rf"offset([xyz]):?\s+{_NUMBER}", re.IGNORECASE)
_EPSG = re.compile(r"epsg[:\s]+([1-9][0-9]{3,5})", re.IGNORECASE)
# This is Nerfstudio's. Brush writes "Vertical axis: y" whichever way its scene lies.
_Z_IS_UP = re.compile(r"vertical axis:\s*z", re.IGNORECASE)
_SPACE, _CREDIT = "convertkit space: ", "Credit: "


class Comments(NamedTuple):
    render_mode: RenderMode
    origin: tuple[float, float, float]
    others: tuple[str, ...]
    space: Space = Space()
    """Up, unit, origin, place and credit."""


def parse_comments(comments: list[str]) -> Comments:
    """Split off the comments that mean something. Of two that disagree, the last wins.

    Other programs' words for the origin and for up also stay among `others`, so that
    `comments_for` can give them back in the same form.
    """
    mode: RenderMode = "plain"
    space, origin, credits, others = Space(), [0.0, 0.0, 0.0], [], []
    for comment in comments:
        short = comment[:200].strip()
        offset = _OFFSET.fullmatch(short)
        if (key := comment.replace(" ", "").lower()) in _MODES:
            mode = _MODES[key]
        elif offset and all(math.isfinite(float(value)) for value in offset.groups()):
            origin = [float(value) for value in offset.groups()]
        elif comment.startswith(_SPACE):
            recorded = _parse_space(comment.removeprefix(_SPACE))
            space = recorded.replace(up=recorded.up or space.up)
        elif comment.startswith(_CREDIT):
            credits.append(comment.removeprefix(_CREDIT))
        elif epsg := _EPSG.fullmatch(short):
            space = space.replace(up="z", place=Place.projected(f"EPSG:{epsg[1]}"))
        elif comment:
            others.append(comment)
            if (part := _AXIS_OFFSET.fullmatch(short)) and math.isfinite(float(part[2])):
                origin["xyz".index(part[1].lower())] = float(part[2])
            elif _Z_IS_UP.fullmatch(short):
                space = space.replace(up="z")
    space = space.replace(origin=origin, credit="; ".join(credits) or space.credit)
    return Comments(mode, space.origin, tuple(others), space)


def _parse_space(text: str) -> Space:
    with suppress(ValueError, RecursionError):
        return Space.from_json(json.loads(text))
    raise InputError(f"the comment that begins {_SPACE!r} is not valid JSON")


def comments_for(cloud: GaussianCloud) -> list[str]:
    """The cloud's own comments, then those that record its render mode, space and credit."""
    comments = [
        f"SH degree: {cloud.sh_degree}" if _SH_DEGREE.fullmatch(comment) else comment
        for comment in cloud.comments
    ]
    if cloud.render_mode in _MODE_COMMENTS:
        comments.append(_MODE_COMMENTS[cloud.render_mode])
    return space_comments(cloud.space, comments)


def space_comments(space: Space, comments: list[str] | None = None) -> list[str]:
    """`comments` without those that `space` has outdated, then those that record `space`."""
    given = comments or []
    by_axis = [each for each in given if _AXIS_OFFSET.fullmatch(each[:200].strip())]
    said_z = [each for each in given if _Z_IS_UP.fullmatch(each.strip())]
    outdated = {*by_axis, *(said_z if space.up not in (None, "z") else ())}
    lines = [each for each in given if each not in outdated]
    if by_axis:
        lines += [f"offset{axis} {at!r}" for axis, at in zip("xyz", space.origin, strict=True)]
    elif any(space.origin):
        lines.append("Offset: {!r} {!r} {!r}".format(*space.origin))
    # What a plainer comment says, or every reader assumes, is left out of our own record.
    rest = space.replace(origin=(0, 0, 0)).as_json()
    if space.meters_per_unit == 1:
        del rest["meters_per_unit"]
    if space.up == USUAL_UP or (said_z and space.up == "z"):
        del rest["up"]
    if space.credit and _is_plain(space.credit):
        lines.append(_CREDIT + rest.pop("credit"))
    crs = space.place and space.place.crs
    epsg = _EPSG.fullmatch(crs) if crs and space.place == Place.projected(crs) else None
    if epsg:
        rest = {key: value for key, value in rest.items() if key not in ("place", "up")}
    if rest:
        lines.append(_SPACE + json.dumps(rest, separators=(",", ":")))
    return [*lines, f"epsg {epsg[1]}"] if epsg else lines


def _is_plain(text: str) -> bool:
    """Whether a header, which is lines of ASCII, keeps the text exactly."""
    return text.isascii() and text.isprintable() and text == " ".join(text.split())
