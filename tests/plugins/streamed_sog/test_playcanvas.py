"""Our tree, streamed by the real PlayCanvas engine in headless Chromium."""

import shutil
from pathlib import Path

import convertkit
from convertkit.model.cloud import merge_clouds
from convertkit.rendering import View, render
from examples.sample_scene import sample_scene
from tests.support.browser import chromium, decibels, opened
from tests.support.clouds import random_cloud
from tests.support.http_server import serving

SIZE = (160, 160)
CAMERA = {"eye": [1.0, -2.0, 4.0], "target": [0, 0, 0], "up": [0, -1, 0], "fov": 45}
PAGE = '<link rel=icon href="data:,"><body style="margin:0"><canvas width=160 height=160></canvas>'


def scene_with_a_sky():
    sky = random_cloud(20, 0)
    sky = sky.replace(positions=10 * sky.positions - (25, -35, 80), log_scales=sky.log_scales + 4)
    return merge_clouds([sample_scene(32_000), sky], convertkit.Report())


def test_a_first_picture_takes_under_5_percent_of_the_bytes_and_the_last_is_ours(
    node_modules, tmp_path
):
    index = tmp_path / "tree/lod-meta.json"
    report = convertkit.write(scene_with_a_sky(), index, tile_splats=8192)
    assert (report.output["tiles"], report.output["environment_count"]) == (4, 20)
    shutil.copy(node_modules / "playcanvas/build/playcanvas.min.mjs", tmp_path)
    shutil.copy(Path(__file__).with_name("playcanvas.js"), tmp_path)
    (tmp_path / "page.html").write_text(PAGE)
    finest = convertkit.read(index)
    expected = render(finest, View.looking_at(size=SIZE, **CAMERA), (0, 0, 0))
    all_but_the_coarsest_level = f"/[0-{report.output['levels'] - 2}]_"

    with (
        chromium() as browser,
        serving(tmp_path, held_back=all_but_the_coarsest_level) as server,
        opened(browser, server.url("page.html"), SIZE) as tab,
    ):
        tab.wait_until("document.querySelector('canvas')")
        start = "async (given) => { window.state = (await import('./playcanvas.js')).show(given) }"
        coarsest = {"splats": report.output["level_counts"][-1], "settled": 0}
        tab.page.evaluate(start, {"url": "tree/lod-meta.json", "first": coarsest, **CAMERA})
        tab.wait_until("!state.drawing")
        first = tab.screenshot()
        first_bytes = sum(each.bytes for each in server.requests if each.path.startswith("/tree"))
        server.released.set()
        tab.page.evaluate(f"state.drawUntil({{splats: {len(finest)}, settled: 3}})")
        tab.wait_until(f"!state.drawing && state.splats === {len(finest)}")
        last = tab.screenshot()

    assert tab.complaints == []
    assert first_bytes < 0.05 * report.output["bytes"]
    # A black picture scores 10 dB. The engine blends in eight bits, which keeps it near 40.
    assert decibels(first, expected) > 18
    assert decibels(last, expected) > 35
