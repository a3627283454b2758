"""`.splat4d`: a moving scene in one seekable file, with a bound on the error of every value."""

from convertkit.plugin import Capabilities, Format, Option, hookimpl

MAGIC = b"SP4D"

SPLAT4D = Format(
    name="splat4d",
    summary="A moving scene in one seekable file, with proved error bounds",
    kind="sequence",
    patterns=("*.splat4d",),
    sniff=lambda source: source.head.startswith(MAGIC),
    # To drop an invalid splat from one frame would renumber the rest, so the writer hides it.
    holds=Capabilities(invalid_splats=True),
    options=(
        Option(
            "pos-mm",
            "the most that a position may be off along each axis, in thousandths of a scene unit",
            type=float,
            default=2.0,
            minimum=1e-6,
            maximum=1e9,
            metavar="MM",
        ),
        Option(
            "scale-pct",
            "the most that a scale may be off, in percent",
            type=float,
            default=2.0,
            minimum=0.05,
            maximum=100,
            metavar="PERCENT",
        ),
        Option(
            "color-levels",
            "the most that a colour channel or the opacity may be off, in levels of 255",
            type=int,
            default=4,
            minimum=0,
            maximum=127,
            metavar="N",
        ),
        Option(
            "rot-steps",
            "the most that a quaternion component may be off, in 128ths; 0 keeps its byte",
            type=int,
            default=0,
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
            "frames a second, in place of the input's rate (30 where it has none)",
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
            "denoise-colors",
            "take each colour's median over five frames first; the bound is then against that",
            type=bool,
            default=False,
        ),
    ),
    reader=f"{__name__}.reader:read",
    writer=f"{__name__}.writer:write",
    inspector=f"{__name__}.reader:inspect",
    checker=f"{__name__}.checker:check",
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [SPLAT4D]
