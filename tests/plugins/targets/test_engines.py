"""PlayCanvas, Spark and Babylon.js each draw what their preset writes, as our renderer does."""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import convertkit
from convertkit.plugin.registry import installed
from convertkit.rendering import Framing, render
from tests.support.browser import WITHOUT_WEBGPU, chromium, decibels, opened
from tests.support.clouds import random_cloud
from tests.support.http_server import serving

SIDE, FOV = 128, 50
FRAMING = Framing.of(random_cloud(60))
VIEW = FRAMING.view((SIDE, SIDE), azimuth=35, fov=FOV)
NAMES = {"gltf": "a.glb", "compressed-ply": "a.compressed.ply"}
DRAW = """([url, view]) => Promise.race([
    draw(url, view),
    new Promise((_, fail) => setTimeout(fail, 60000, new Error("nothing was drawn"))),
])"""


def scene(seed):
    """Splats a few pixels wide, with colours inside 0…1, which all engines treat alike."""
    cloud = random_cloud(60, seed=seed)
    return cloud.replace(
        log_scales=cloud.log_scales * 0.6 - 0.1,
        sh_dc=cloud.sh_dc * 0.6,
        sh_rest=cloud.sh_rest * 0.6,
    )


@pytest.fixture(scope="module")
def browser():
    with chromium() as each:
        yield each


@contextmanager
def running(engine, browser, node_modules, folder, size=(SIDE, SIDE), fov=FOV):
    """A tab in which `draw(url)` shows a file of `folder`."""
    shutil.copy(Path(__file__).parent / "engines" / f"{engine}.js", folder / "engine.js")
    camera = {"eye": VIEW.eye.tolist(), "target": FRAMING.center.tolist(), "fov": fov}
    with serving(node_modules, cors=True) as modules, serving(folder) as server:
        imports = {
            "modules/": modules.url(),
            "three": modules.url("three/build/three.module.js"),
            "three/addons/": modules.url("three/examples/jsm/"),
        }
        (folder / "page.html").write_text(
            f"""<body style="margin: 0"><canvas width="{size[0]}" height="{size[1]}"></canvas>
            <script type="importmap">{json.dumps({"imports": imports})}</script>
            <script type="module">
              import {{ start }} from "./engine.js";
              window.draw = await start(document.querySelector("canvas"), {json.dumps(camera)});
            </script>"""
        )
        with opened(browser, server.url("page.html"), size, WITHOUT_WEBGPU) as tab:
            tab.wait_until("!!window.draw")
            yield tab


@pytest.mark.parametrize("engine", ["playcanvas", "spark", "babylon"])
def test_the_engine_draws_the_same_picture(engine, browser, node_modules, tmp_path):
    registry = installed()
    # Trees are drawn by the tests of their own plugins.
    formats = [name for name in registry.presets[engine] if registry.formats[name].kind == "cloud"]
    with running(engine, browser, node_modules, tmp_path) as tab:
        # Each format gets another scene, so that a picture left from the last one cannot pass.
        for seed, format in enumerate(formats):
            path = tmp_path / NAMES.get(format, f"a.{format}")
            convertkit.write(scene(seed), path, format, preset=engine)
            tab.page.evaluate(DRAW, [path.name])
            picture, cloud = tab.screenshot(), convertkit.read(path)
            score = decibels(picture, render(cloud, VIEW))
            assert score > 40, format
            # The test can tell whether the engine reads rotations and harmonics as we do.
            wrong = [cloud.replace(rotations=cloud.rotations * np.float32([1, -1, -1, -1]))]
            wrong += [cloud.limited_to_sh_degree(0)] if cloud.sh_degree else []
            for other in wrong:
                assert decibels(picture, render(other, VIEW)) < score - 5, format


def test_spark_streams_a_rad_and_refines_it_as_the_camera_nears(browser, node_modules, tmp_path):
    """A patterned ball of small splats, with enough of them for a second chunk."""
    count = 56_000
    normals = np.random.default_rng(0).normal(size=(count, 3))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    ball = convertkit.GaussianCloud.from_physical(
        positions=normals,
        scales=np.full((count, 3), 0.008),
        rotations=np.tile([1, 0, 0, 0], (count, 1)),
        alphas=np.full(count, 0.8),
        colors=0.5 + 0.4 * np.sin(normals * [5, 20, 60]),
    )
    for name in ("a.rad", "a.ply"):
        convertkit.write(ball, tmp_path / name)
    far, near = ({"eye": [0, 0, -distance], "target": [0, 0, 0]} for distance in (12, 1.6))

    def requests():
        return sum(url.endswith("a.rad") for url in tab.requests)

    with running("spark", browser, node_modules, tmp_path) as tab:
        assert 100 < tab.page.evaluate(DRAW, ["a.rad", far]) < count / 4
        assert requests() == 2, "the header and the first chunk"
        assert tab.page.evaluate(DRAW, ["a.rad", near]) > count / 4
        assert requests() == 3
        streamed = tab.screenshot()
        tab.page.evaluate(DRAW, ["a.ply", near])
        whole = tab.screenshot()
    assert whole.mean() > 0.4
    assert decibels(streamed, whole) > 40
