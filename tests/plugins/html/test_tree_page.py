"""A page that streams a tree of tiles."""

import json
import shutil

import pytest

import convertkit
from convertkit.model.cloud import merge_clouds
from tests.plugins.html.browser import (
    NO_AUTOMATIC_RETRY,
    PAIRS,
    SHORT_PAUSES,
    assert_shows,
    first_view,
    framed,
    psnr,
)
from tests.plugins.html.scenes import MIDDLE, site
from tests.support.clouds import random_cloud
from tests.support.http_server import serving

SITE = site()
WHOLE = framed(SITE)
NEAR_A_CORNER = "#target=6,0,6&distance=8&azimuth=135&elevation=50"


def drawn(tab):
    tab.wait_until_drawn()
    return int(tab.page.get_attribute("#view", "data-splats"))


def levels_asked_for(server):
    """The level of each file, in the order of the requests."""
    names = [each.path.split("/") for each in server.requests]
    return [int(name[-2].split("_")[0]) for name in names if name[-1] == "meta.json"]


def test_it_shows_the_coarsest_level_first_and_ends_at_the_finest(browse, tree, tmp_path):
    convertkit.convert(tree, tmp_path / "a.html", html_beside=True)
    with serving(tmp_path) as server:
        tab = browse(server.url("a.html"), device="desktop")
        assert drawn(tab) == len(SITE)
        finest = convertkit.read(tree)
        assert_shows(tab, finest, first_view(finest, size=tab.size))
        assert levels_asked_for(server)[0] == 3 and levels_asked_for(server)[-1] == 0
    assert tab.page.is_hidden("#progress") and tab.complaints == []


def test_a_distant_scene_needs_only_its_coarsest_level(browse, tree, tmp_path):
    convertkit.convert(tree, tmp_path / "a.html", html_beside=True, look_at=MIDDLE, distance=5000)
    with serving(tmp_path) as server:
        assert drawn(browse(server.url("a.html"))) == len(convertkit.read(tree, level=3))
        assert set(levels_asked_for(server)) == {3}


@pytest.mark.parametrize(("backend", "device"), PAIRS)
def test_within_a_budget_the_detail_goes_where_the_camera_is(
    browse, tree, tmp_path, backend, device
):
    convertkit.convert(tree, tmp_path / "a.html", html_beside=True, html_budget=2000, **WHOLE)
    finest, even = (convertkit.read(tree, level=level) for level in (0, 1))
    with serving(tmp_path) as server:
        tab = browse(server.url("a.html") + NEAR_A_CORNER, backend, device=device)
        for has_moved in (False, True):
            if has_moved:
                tab.go_to("target=57,0,57&distance=8&azimuth=135&elevation=50")
            assert 1500 < drawn(tab) <= 2000 < len(even)
            picture, view = tab.picture(), tab.linked_view()
            assert (score := psnr(picture, finest, view)) > 35
            assert psnr(picture, even, view) < score - 7


def test_a_cloud_becomes_a_tree_with_its_harmonics_far_from_the_origin(browse, tmp_path):
    cloud = random_cloud(600, 1, origin=(5e5, 4e6, 0.25))
    options = {"html_data": "streamed-sog", "html_quality": 100, "tile_splats": 200, "levels": 2}
    assert not convertkit.write(cloud, tmp_path / "a b.html", **options).losses
    assert (tmp_path / "a b.html.tiles" / "lod-meta.json").exists()
    with serving(tmp_path) as server:
        tab = browse(server.url("a b.html"))
        assert psnr(tab.picture(), cloud, tab.linked_view()) > 38


def test_a_tree_of_another_tool_with_an_environment_of_version_1(browse, shared_data, tmp_path):
    """The three coarsest levels of a real tree, and the start of a real SOG 1 as its background."""
    original = shared_data / "sog" / "playbot-lod"
    index = json.loads((original / "lod-meta.json").read_text())
    index |= {"lodLevels": 2, "filenames": ["5_0/meta.json", "6_0/meta.json"]}
    for leaf in index["tree"]["children"]:
        leaf["lods"] = {str(i): leaf["lods"][str(5 + i)] | {"file": i} for i in range(2)}
    for name in ("5_0", "6_0"):
        shutil.copytree(original / name, tmp_path / name)
    (tmp_path / "lod-meta.json").write_text(json.dumps(index))
    robot = convertkit.read(tmp_path / "lod-meta.json")
    convertkit.convert(
        tmp_path / "lod-meta.json", tmp_path / "a.html", html_url="lod-meta.json", **framed(robot)
    )

    logo = shared_data / "sog" / "playcanvas-logo-v1"
    shutil.copytree(logo, tmp_path / "env", ignore=shutil.ignore_patterns("*.json"))
    meta = json.loads((logo / "meta.json").read_text())
    meta["means"]["shape"][0] = 3000
    (tmp_path / "env").chmod(0o755)
    (tmp_path / "env" / "meta.json").write_text(json.dumps(meta))
    (tmp_path / "lod-meta.json").write_text(json.dumps(index | {"environment": "env/meta.json"}))
    both = merge_clouds([robot, convertkit.read(logo)[:3000]], convertkit.Report())
    with serving(tmp_path) as server:
        tab = browse(server.url("a.html") + "#distance=5")
        picture, view = tab.picture(), tab.linked_view()
    assert psnr(picture, both, view) > 40 > psnr(picture, robot, view)


def test_a_damaged_file_is_told_and_the_best_intact_level_shows(browse, tree, tmp_path):
    convertkit.convert(tree, tmp_path / "a.html", html_beside=True, **WHOLE)
    (tmp_path / "a.html.tiles" / "0_0" / "quats.webp").write_bytes(b"no image")
    with serving(tmp_path) as server:
        tab = browse(server.url("a.html"))
        assert "0_0/quats.webp is damaged" in tab.message()
        assert drawn(tab) == len(convertkit.read(tree, level=1))
        (tmp_path / "a.html.tiles" / "lod-meta.json").write_text("{}")
        tab.page.reload()
        assert "index is damaged" in tab.message()


@pytest.mark.parametrize(("backend", "device"), PAIRS)
def test_missing_files_leave_the_best_that_is_intact(browse, tree, tmp_path, backend, device):
    """The sky, the coarsest level and the finest are missing at first, and then come back."""
    convertkit.convert(tree, tmp_path / "a.html", html_beside=True, **WHOLE)
    tiles = tmp_path / "a.html.tiles"
    sky = random_cloud(100, 0)
    sky = sky.replace(positions=8 * sky.positions + (32, -20, 32), log_scales=sky.log_scales + 2)
    convertkit.write(sky, tiles / "env" / "meta.json", format="sog")
    sky = convertkit.read(tiles / "env" / "meta.json")
    index = json.loads((tiles / "lod-meta.json").read_text()) | {"environment": "env/meta.json"}
    (tiles / "lod-meta.json").write_text(json.dumps(index))
    missing = [tiles / name for name in ("env/quats.webp", "3_0/meta.json", "0_0/sh0.webp")]
    for file in missing:
        file.rename(file.with_suffix(".away"))

    with serving(tmp_path) as server:
        tab = browse(server.url("a.html"), backend, NO_AUTOMATIC_RETRY, device)
        assert drawn(tab) == len(convertkit.read(tree, level=1))
        assert tab.message() == "Could not load 0_0/sh0.webp: HTTP 404."
        assert tab.page.is_hidden("#progress")
        [(_, top, _, bottom)] = tab.boxes("#message")
        assert top > 0.8 * tab.size[1] and bottom - top < 60
        tab.assert_usable("#message button")

        for file in missing:
            file.with_suffix(".away").rename(file)
        tab.page.evaluate("window.old = view")
        tab.press("#remedy")  # One press is for all of them.
        tab.wait_until(f"message.hidden && view !== old && view.dataset.splats == {len(SITE)}")
        both = merge_clouds([convertkit.read(tree), sky], convertkit.Report())
        assert_shows(tab, both, tab.linked_view())


@pytest.mark.parametrize("status", [403, 500])
def test_a_notice_can_be_closed_and_only_a_refusal_is_given_up(browse, tree, tmp_path, status):
    convertkit.convert(tree, tmp_path / "a.html", html_beside=True, **WHOLE)
    (tmp_path / "a.html.tiles" / "3_0" / "meta.json").unlink()
    with serving(tmp_path, absent_status=status) as server:

        def failures():
            return sum(each.status == status for each in server.requests)

        tab = browse(server.url("a.html"), before=SHORT_PAUSES, size=(320, 200))
        assert f"3_0/meta.json: HTTP {status}" in tab.message()
        tab.press("#close")
        tab.wait_until(f"view.dataset.splats == {len(SITE)}")
        if status == 403:
            tab.wait_until_drawn()
        while failures() < (3 if status == 403 else 5):
            tab.page.wait_for_timeout(20)
        tab.page.wait_for_timeout(250)  # Long enough for two more attempts.
        assert tab.page.is_hidden("#message") and (failures() == 3) == (status == 403)


def test_without_beside_a_tree_makes_one_file_and_says_how_to_stream(tree, tmp_path):
    report = convertkit.convert(tree, tmp_path / "a.html", **WHOLE)
    assert [path.name for path in tmp_path.iterdir()] == ["a.html"]
    assert any("--html-beside" in note.message for note in report.notes)
