"""The scenes of ../shared/trained, which were trained from real photos."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import convertkit
from convertkit import GaussianCloud
from convertkit.rendering import View
from tests.support.outside import SHARED


class Trained(NamedTuple):
    scene: GaussianCloud
    folder: Path
    held_out: list[View]


@cache
def trained(name):
    folder = SHARED / "trained" / name
    with np.load(folder / "scene.npz") as arrays:
        a = {key: arrays[key].T for key in arrays}
    scene = GaussianCloud(
        positions=a["pos"],
        log_scales=a["scale"],
        rotations=a["quat"],
        opacity_logits=a["logit"],
        sh_dc=a["dc"],
        sh_rest=a["sh"],
    )
    cameras = convertkit.read(folder / "held-out")
    return Trained(scene, folder, [View.of_image(cameras, i) for i in range(len(cameras.images))])
