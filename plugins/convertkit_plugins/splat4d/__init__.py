"""`.splat4d`: a moving scene in one seekable file, with a bound on the error of every value."""

from collections.abc import Mapping
from typing import Any

from convertkit.plugin import Capabilities, Format, Option, QualityScale, hookimpl

MAGIC = b"SP4D"
SPACE_KEY = "convertkit"
"""The header's key for up, unit and credit. The reference ignores keys that it does not know."""
USUAL_QUALITY = 50


def _holds(options: Mapping[str, Any]) -> Capabilities:
    # To drop an invalid splat from one frame would renumber the rest, so the writer hides it.
    return Capabilities(
        invalid_splats=True, axes=True, credit=True, tracked_frames=options["order"] == "compact"
    )


SPLAT4D = Format(
    name="splat4d",
    summary="A moving scene in one seekable file, with proved error bounds",
    kind="sequence",
    patterns=("*.splat4d",),
    sniff=lambda source: source.head.startswith(MAGIC),
    holds=_holds,
    options=(
        Option(
            "quality",
            "0 to 100: sets the four bounds below together, and 12.5 more halves them",
            type=float,
            default=USUAL_QUALITY,
            minimum=0,
            maximum=100,
            metavar="LEVEL",
        ),
        Option(
            "pos-mm",
            "the most that a position may be off along each axis, in thousandths of a scene unit "
            "(at the default quality 2, or less if the scene or its splats are small)",
            type=float,
            minimum=1e-6,
            maximum=1e9,
            metavar="MM",
        ),
        Option(
            "scale-pct",
            "the most that a scale may be off, in percent (2 at the default quality)",
            type=float,
            minimum=0.05,
            maximum=100,
            metavar="PERCENT",
        ),
        Option(
            "color-levels",
            "the most that a colour channel or the opacity may be off, in levels of 255 "
            "(4 at the default quality)",
            type=int,
            minimum=0,
            maximum=127,
            metavar="N",
        ),
        Option(
            "rot-steps",
            "the most that a quaternion component may be off, in 128ths "
            "(0 at the default quality, which keeps its byte)",
            type=int,
            minimum=0,
            maximum=32,
            metavar="N",
        ),
        Option(
            "gop",
            "frames from one key frame to the next: fewer seek faster, more compress better",
            type=int,
            default=30,
            minimum=1,
            maximum=1_000_000,
            metavar="FRAMES",
        ),
        Option(
            "fps",
            "play the same frames at this rate, which changes their speed; --fps keeps the speed",
            type=float,
            minimum=0.001,
            maximum=1_000_000,
            metavar="RATE",
        ),
        Option(
            "effort",
            "how hard to compress: 1 is fast, 3 smallest; the bounds are the same",
            type=int,
            default=1,
            choices=(1, 2, 3),
        ),
        Option(
            "order",
            "the order of the splats: compact gives the smallest file, and input keeps them as "
            "they come",
            default="compact",
            choices=("compact", "input"),
        ),
        Option(
            "denoise-colors",
            "replace each colour by its median over five frames; the bound then applies to that",
            type=bool,
            default=False,
        ),
    ),
    quality=QualityScale("quality", 0, 100),
    reader=f"{__name__}.reader:read",
    writer=f"{__name__}.writer:write",
    inspector=f"{__name__}.reader:inspect",
    checker=f"{__name__}.checker:check",
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [SPLAT4D]
