"""The real captures, as plain PLY files."""

from pathlib import Path

import convertkit
from benchmarks.bench import Bench
from benchmarks.sog_peers import LEICA, SKULL

_DECODED = {
    "plant.ply": "splat/padilla-plant.splat",
    "playbot.ply": "sog/playbot-lod/2_0/meta.json",
}


def real_scenes(bench: Bench) -> list[Path]:
    """The user's inputs if there are any."""
    if bench.inputs:
        return bench.inputs
    for name, source in _DECODED.items():
        convertkit.convert(bench.scene(source), bench.scratch / name, force=True)
    plain = bench.plys(LEICA, "ply/brush-yashica-t4-8192.ply", SKULL)
    return plain + [bench.scratch / name for name in _DECODED]
