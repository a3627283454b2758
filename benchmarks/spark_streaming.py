"""Spark's pictures of a streamed `.rad`, against its pictures of the whole PLY.

    python -m benchmarks.spark_streaming fox

Each is scored from the held-out cameras of a scene in ../shared/trained, against the photos and
against our renderer's picture of the scene. It needs Chromium and tests/peers/node_modules.
"""

import argparse
import math
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import convertkit
from convertkit.rendering import render
from tests.plugins.targets.test_engines import running
from tests.support.browser import chromium, decibels
from tests.support.outside import ROOT
from tests.support.trained import trained


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene")
    parser.add_argument("--views", type=int, help="use only the first few cameras")
    arguments = parser.parse_args()
    scene, source, views = trained(arguments.scene)
    photos = convertkit.read(source / "held-out").images.names
    size = views[0].size
    fov = math.degrees(2 * math.atan(size[1] / 2 / views[0].focal[1]))
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        folder = Path(scratch)
        for name in ("a.rad", "a.ply"):
            convertkit.write(scene, folder / name)
            print(f"{name}: {(folder / name).stat().st_size:,} bytes", flush=True)
        with running("spark", browser, ROOT / "tests/peers/node_modules", folder, size, fov) as tab:
            tab.page.set_default_timeout(600_000)
            for name in ("a.rad", "a.ply"):
                rows = []
                for view, photo in zip(views[: arguments.views], photos, strict=False):
                    _, down, ahead = view.rotation
                    pose = {"eye": view.eye, "target": view.eye + ahead, "up": -down}
                    pose = {key: vector.tolist() for key, vector in pose.items()}
                    drawn = tab.page.evaluate("(each) => draw(...each)", [name, pose])
                    truths = np.asarray(Image.open(source / "held-out/images" / photo)) / 255
                    picture, ours = tab.screenshot(), render(scene, view)
                    rows.append([drawn, decibels(picture, truths), decibels(picture, ours)])
                print(
                    "{}: {:,.0f} splats drawn, {:.2f} dB against the photos, {:.2f} against the "
                    "scene".format(name, *np.mean(rows, 0)),
                    flush=True,
                )


if __name__ == "__main__":
    main()
