"""The `--for TARGET` presets: for each program, the formats that it opens and how to write them.

Versions are stated even where they are the defaults, so that a new default breaks no target.
"""

from typing import Any

from convertkit.plugin import Preset, hookimpl

Formats = dict[str, dict[str, Any]]
"""The options of each format."""


def _target(name: str, basis: str, sh_degree: int | None, formats: Formats) -> list[Preset]:
    return [
        Preset(target=name, format=format, options=options, sh_degree=sh_degree, basis=basis)
        for format, options in formats.items()
    ]


_PLAYCANVAS: Formats = {"ply": {}, "compressed-ply": {}, "sog": {"version": 2}}
_IMPORTED: Formats = {"spz": {"version": 3, "axes": "unchanged"}, "splat": {}}
_TILE: Formats = {"gltf": {"compression": "spz"}}
_GLTF: Formats = {"gltf": {"turn": "z", "compression": "none"}}
# Blender takes every SPZ to have y up, as SPZ's standard says, and turns it to its own z.
_Y_UP_SPZ = {"version": 3, "axes": "rub"}
_THREE = "decoded by the loaders of three.js r188; not drawn"
_BLENDER = "follows from the source of Blender 5.3's importers; not run"
_REALITYKIT = "follows from Apple's manual, in which the app parses the PLY itself; not run"
_ENGINE = "drawn by PlayCanvas 2.24.3"
_CESIUM = "drawn by CesiumJS 1.148.0"
_UNRUN = "follows from its source; not run"
_MANUAL = "follows from its export manual; not run"


@hookimpl
def convertkit_presets() -> list[Preset]:
    return [
        *_target("supersplat", "drawn by its engine, PlayCanvas 2.24.3", 3, _PLAYCANVAS),
        *_target("supersplat", _UNRUN, 3, _IMPORTED),
        *_target("playcanvas", _ENGINE, 3, _PLAYCANVAS),
        *(
            Preset(
                target=target,
                format="streamed-sog",
                options={"sog_version": 2},
                sh_degree=3,
                basis=_ENGINE,
                default=True,
            )
            for target in ("playcanvas", "supersplat")
        ),
        *_target("spark", "drawn by Spark 2.4.0", 3, _PLAYCANVAS | _IMPORTED),
        *_target("spark", "streamed and drawn by Spark 2.4.0", 3, {"rad": {}}),
        *_target("threejs", _THREE, 3, {"ply": {}} | _IMPORTED | _GLTF),
        *_target("blender", _BLENDER, 4, {"ply": {}, "usd": {"up-axis": "z"}}),
        Preset(
            target="blender",
            format="spz",
            options=_Y_UP_SPZ,
            sh_degree=4,
            basis=_BLENDER,
            prepare=f"{__name__}.upright:with_y_down",
        ),
        *_target("realitykit", _REALITYKIT, 3, {"ply": {}}),
        *_target("babylon", "drawn by Babylon.js 9.28.0", 3, _PLAYCANVAS | _IMPORTED | _GLTF),
        *_target("cesium", _CESIUM, 3, _TILE),
        Preset(target="cesium", format="3d-tiles", sh_degree=3, basis=_CESIUM, default=True),
        *_target("inria", _UNRUN, 3, {"ply": {"inria": True, "normals": True}}),
        *_target(
            "radiancekit",
            _MANUAL,
            3,
            {
                "ply": {"normals": True},
                "spz": {"version": 2, "axes": "unchanged", "sh1-bits": 5, "sh-bits": 4},
                "gltf": {"turn": "x", "compression": "none"},
            },
        ),
        *_target(
            "radiancekit",
            _MANUAL,
            0,
            {"compressed-ply": {}, "sog": {"version": 2}, "splat": {"order": "input"}},
        ),
    ]
