"""PLY: the trainers' own splat files, and plain point clouds."""

import re
from collections.abc import Mapping
from typing import Any

from convertkit.plugin import Capabilities, Format, Option, Source, hookimpl


def _is_ply(source: Source) -> bool:
    return re.match(r"\s*ply[ \t]*[\r\n]", source.head_text, re.IGNORECASE) is not None


def _time_range(text: str) -> tuple[float, float]:
    from convertkit.model.temporal import time_range  # This loads numpy, which --help must not.

    return time_range(text)


def _holds(options: Mapping[str, Any]) -> Capabilities:
    free = not options["inria"]
    return Capabilities(
        sh_degree=4 if free else 3,
        render_modes=("plain", "antialiased", "2dgs"),
        origin=True,
        axes=True,
        place=True,
        credit=True,
        comments=True,
        extra_columns=free,
        trainer_columns=free,
        invalid_splats=free,
        opacity_above_one=free,
    )


PLY = Format(
    name="ply",
    summary="3D Gaussian splatting PLY, in every dialect",
    also_reads=("temporal",),
    patterns=("*.ply",),
    sniff=_is_ply,
    holds=_holds,
    options=(
        Option("normals", "write the unused nx, ny, nz columns", type=bool, default=True),
        Option(
            "inria",
            "write just the columns that the original trainer loads: SH padded to degree 3",
            type=bool,
            default=False,
        ),
        Option(
            "ply-activated",
            "whether a PLY or CSV holds σ or α where logarithms or logits belong (default: "
            "judge the scales and the opacity each by their values)",
            type=bool,
            shared=True,
            input_only=True,
        ),
        Option(
            "motion",
            "read a 4D trainer's PLY as a moving scene, even for an output that keeps its columns",
            type=bool,
            default=False,
            input_only=True,
        ),
        Option(
            "time-range",
            "the part of a 4D trainer's own time axis that the clip covers (default: a guess)",
            type=_time_range,
            metavar="START:END",
            input_only=True,
        ),
    ),
    reader=f"{__name__}.reader:read",
    writer=f"{__name__}.writer:write",
    inspector=f"{__name__}.reader:inspect",
    checker=f"{__name__}.checker:check",
)

POINT_PLY = Format(
    name="point-ply",
    summary="A plain PLY of coloured points; only by --from or --to",
    kind="cameras",
    reader=f"{__name__}.points:read",
    writer=f"{__name__}.points:write",
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [PLY, POINT_PLY]
