"""SPZ, Niantic's format: fixed-point arrays under gzip or zstd."""

from convertkit.plugin import Capabilities, Format, Option, QualityScale, Source, hookimpl

MAGIC = b"NGSP"
GZIP_MAGIC = b"\x1f\x8b"
FRAMES = tuple(
    x + yz for yz in ("db", "ub", "df", "uf", "fd", "fu", "bd", "bu") for x in ("l", "r")
)
"""Where x, y and z point, in the order in which the coordinate extension counts them from 1."""


def _is_spz(source: Source) -> bool:
    if not source.head.startswith(GZIP_MAGIC):
        return source.head.startswith(MAGIC)
    import zlib

    try:
        return zlib.decompressobj(31).decompress(source.head, len(MAGIC)) == MAGIC
    except zlib.error:
        return False


SPZ = Format(
    name="spz",
    summary="Niantic's SPZ, versions 1 to 4",
    patterns=("*.spz",),
    sniff=_is_spz,
    holds=Capabilities(
        sh_degree=4, render_modes=("plain", "antialiased"), empty=False, max_splats=2**31 - 1
    ),
    options=(
        Option(
            "version",
            "the version to write: 2 opens everywhere but has coarse rotations, "
            "4 is smaller for large scenes but opens in the fewest viewers",
            type=int,
            default=3,
            choices=(2, 3, 4),
        ),
        Option(
            "axes",
            "the file's axis convention: scenes are turned into it on writing and back on reading. "
            "rub (x right, y up, z back) is SPZ's standard; any other is recorded in the file",
            default="unchanged",
            choices=("unchanged", *FRAMES),
            metavar="FRAME",
        ),
        Option(
            "sh-bits",
            "bits kept of each SH coefficient above band 1",
            type=int,
            default=4,
            minimum=1,
            maximum=8,
        ),
        Option(
            "sh1-bits",
            "bits kept of each SH coefficient in band 1; by default one more than --spz-sh-bits",
            type=int,
            minimum=1,
            maximum=8,
        ),
        Option(
            "fractional-bits",
            "positions are multiples of 2^−N; lowered if the scene would not fit in 24 bits",
            type=int,
            default=12,
            minimum=0,
            maximum=23,
            metavar="N",
        ),
        Option(
            "order",
            "keep the input's order, or put neighbours together, which makes the file smaller",
            default="input",
            choices=("input", "spatial"),
        ),
        Option(
            "relabel-axes",
            "reverse two of a splat's own axes where that makes version 2's rotation more "
            "precise; the shapes stay, the quaternions change",
            type=bool,
            default=False,
        ),
    ),
    quality=QualityScale("sh-bits", worst=1, best=8, rounder=f"{__name__}.fitted:round_scene"),
    reader=f"{__name__}.reader:read",
    writer=f"{__name__}.writer:write",
    inspector=f"{__name__}.reader:inspect",
    checker=f"{__name__}.checker:check",
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [SPZ]
