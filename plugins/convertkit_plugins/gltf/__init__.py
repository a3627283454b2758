"""glTF 2.0 with KHR_gaussian_splatting, as .glb or .gltf."""

import re
from collections.abc import Mapping
from typing import Any

from convertkit.plugin import Capabilities, Format, Option, Source, hookimpl

_START = re.compile(r'\s*\{.*"(accessors|bufferViews|meshes)"\s*:\s*\[', re.DOTALL)


def _is_gltf(source: Source) -> bool:
    is_glb = source.head.startswith((b"glTF\1\0\0\0", b"glTF\2\0\0\0"))
    return is_glb or _START.match(source.head_text) is not None


def _holds(options: Mapping[str, Any]) -> Capabilities:
    in_spz = options["compression"] == "spz"
    return Capabilities(
        sh_degree=3,
        render_modes=("plain", "antialiased") if in_spz else ("plain",),
        origin=True,
        axes=True,
        place=True,
        credit=True,
        empty=False,
    )


GLTF = Format(
    name="gltf",
    summary="glTF 2.0 with KHR_gaussian_splatting: one .glb, or a .gltf and its .bin",
    patterns=("*.glb", "*.gltf"),
    sniff=_is_gltf,
    holds=_holds,
    options=(
        Option(
            "turn",
            "the axis of the half turn from PLY's y-down to glTF's y-up; on reading, a file "
            "that records its own turn overrides this",
            default="z",
            choices=("z", "x"),
        ),
        Option(
            "compression",
            "spz embeds the splats as SPZ, the form that CesiumJS draws",
            default="none",
            choices=("none", "spz"),
        ),
        Option(
            "scales",
            "what the input's SCALE holds; drafts until April 2026 had logarithms",
            default="auto",
            choices=("auto", "linear", "log"),
            input_only=True,
        ),
    ),
    quality_as=lambda options: "spz" if options["compression"] == "spz" else None,
    reader=f"{__name__}.reader:read",
    writer=f"{__name__}.writer:write",
    inspector=f"{__name__}.reader:inspect",
    checker=f"{__name__}.checker:check",
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [GLTF]
