"""Pages on a line that is slow, stalls or drops out, and files that change on the server."""

import os
import shutil
from urllib.parse import urlsplit

import pytest

import convertkit
from convertkit_plugins.html import contents, page
from tests.plugins.html.browser import (
    NO_AUTOMATIC_RETRY,
    SHORT_PAUSES,
    assert_shows,
    first_view,
    framed,
)
from tests.plugins.html.scenes import MIDDLE, SMALL, drifting, site
from tests.support.clouds import random_cloud
from tests.support.http_server import serving

CLOUD = random_cloud(1600, 0)
CLOUD = CLOUD.replace(log_scales=CLOUD.log_scales - 1)
CLIP = drifting(24, 3000, fps=24)
FAST_CLOCK = """
const now = performance.now.bind(performance), every = setInterval;
window.leap = 0;
performance.now = () => now() + leap;
window.setInterval = (action, ms) => every(action, ms / 20);
"""


@pytest.fixture
def clip_file(tmp_path, monkeypatch):
    """With a cache of two chunks, so that playing needs the server all the time."""
    monkeypatch.setattr(contents, "CACHE_BYTES", 1)
    convertkit.write(CLIP, tmp_path / "walk.splat4d", splat4d_gop=4)
    return tmp_path / "walk.splat4d"


def _port(viewing):
    return urlsplit(viewing.url).port


def test_a_download_that_keeps_breaking_off_resumes(browse, tmp_path):
    convertkit.write(CLOUD, tmp_path / "a.html", html_beside=True, html_data="splat")
    with serving(tmp_path) as server:
        server.troubles = iter([None, "cut", "cut", "cut"])
        tab = browse(server.url("a.html"), before=SHORT_PAUSES, device="phone")
        assert_shows(tab, CLOUD, first_view(CLOUD, size=tab.size))
        starts = [each.range[0] for each in server.requests if each.range]
    assert starts == sorted(starts) and starts[-1] >= 16 * len(CLOUD)
    assert tab.page.is_hidden("#message") and tab.page.is_hidden("#progress")


def test_a_page_shows_progress_while_its_own_data_arrives(browse, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "PIECE_BYTES", 1800)
    report = convertkit.write(CLOUD, tmp_path / "a.html", html_data="splat")
    half = report.output["bytes"] - 32 * len(CLOUD) * 4 // 3 // 2
    with serving(tmp_path, cut_off_after=half, stall=True) as server:
        tab = browse(server.url("a.html"), before=FAST_CLOCK)
        tab.wait_until("window.bar?.value > 0.4")
        assert tab.page.evaluate("bar.value") < 0.6 and "%" in tab.page.text_content("#doing")
        tab.page.evaluate("leap = 21000")
        assert "stalled or broken off" in tab.message()
    (tmp_path / "cut.html").write_bytes((tmp_path / "a.html").read_bytes()[:half])
    assert "incomplete" in browse(tmp_path / "cut.html").message()


def test_a_stall_is_told_and_the_button_tries_again(browse, tmp_path):
    convertkit.write(CLOUD, tmp_path / "a.html", html_beside=True, html_data="splat")
    with serving(tmp_path, troubles=iter([None, "cut"]), stall=True) as server:
        tab = browse(server.url("a.html"), before=FAST_CLOCK + NO_AUTOMATIC_RETRY, device="desktop")
        tab.wait_until("window.bar?.value > 0.49")
        assert tab.page.text_content("#doing") == "Loading… 50%"
        assert tab.page.is_hidden("#message")
        tab.page.evaluate("leap = 11000")
        assert "stopped sending" in tab.message()
        tab.press("#remedy")
        tab.wait_until_drawn()
        assert server.requests[-1].range == (16 * len(CLOUD), 32 * len(CLOUD))
    assert tab.page.is_hidden("#message")


def test_a_clip_plays_on_after_the_server_was_stopped_and_started(browse, clip_file):
    with convertkit.view(clip_file, **framed(CLIP)) as first:
        tab = browse(
            first.url, before=SHORT_PAUSES, device="desktop", reduced_motion="no-preference"
        )
        tab.wait_until("window.scrub?.value > 1")
    tab.page.evaluate("window.sameDocument = true")
    assert "out of reach" in tab.message() or "broke off" in tab.message()
    tab.wait_until("transport.ariaBusy === 'true'")
    os.utime(clip_file)  # The same bytes under a new ETag are no change.

    with convertkit.view(clip_file, port=_port(first), **framed(CLIP)):
        tab.wait_until("message.hidden")
        # It comes round to the start again, which the cache no longer holds.
        for frames in ("> 12", "< 12", "> 12"):
            tab.wait_until(f"parseInt(frame.textContent) {frames}")
        tab.page.keyboard.press(" ")
        shown = int(tab.page.input_value("#scrub"))
        tab.wait_for_frame(shown)
        assert_shows(tab, convertkit.read(clip_file, frame=shown), tab.linked_view())
    assert tab.page.evaluate("window.sameDocument")


def test_a_tree_streams_on_after_the_server_was_stopped_and_started(browse, tree):
    with convertkit.view(tree, look_at=MIDDLE, distance=20_000) as first:
        tab = browse(first.url, before=SHORT_PAUSES, device="phone")
        tab.wait_until_drawn()
    tab.page.evaluate("window.sameDocument = true; location.hash = 'distance=90'")
    assert "out of reach" in tab.message()
    assert tab.page.is_visible("#progress")
    assert 0 < int(tab.page.get_attribute("#view", "data-splats")) < len(site())
    with convertkit.view(tree, port=_port(first), look_at=MIDDLE, distance=90):
        assert_shows(tab, convertkit.read(tree), tab.linked_view())
    assert tab.page.is_hidden("#message") and tab.page.evaluate("window.sameDocument")


def test_another_clip_at_the_same_address_is_noticed(browse, clip_file, tmp_path):
    convertkit.convert(clip_file, tmp_path / "a.html", html_url=clip_file.name, **framed(CLIP))
    with serving(tmp_path) as server:
        tab = browse(server.url("a.html"), device="phone")
        tab.wait_until("window.buffered?.firstChild.getAttribute('d')?.includes('H8')")
        convertkit.write(drifting(5), clip_file, force=True)
        tab.seek(20)
        assert "has changed on the server" in tab.message()
        tab.press("#remedy")
        tab.wait_until("window.frame?.textContent.endsWith('/ 4')")


@pytest.mark.parametrize("file", ["replaced", "gone"])
def test_another_tree_at_the_same_address_is_noticed(browse, tmp_path, file):
    options = {"html_data": "streamed-sog", "tile_splats": 256, "force": True}
    convertkit.write(site(32), tmp_path / "a.html", levels=3, distance=20_000, **options)
    with serving(tmp_path) as server:
        tab = browse(server.url("a.html"), before=SHORT_PAUSES)
        tab.wait_until_drawn()
        convertkit.write(SMALL, tmp_path / "a.html", levels=3, **options)
        if file == "gone":
            shutil.rmtree(tmp_path / "a.html.tiles" / "0_0")
        tab.page.evaluate("location.hash = 'distance=40'")
        tab.wait_until("cause.textContent.includes('has changed on the server')")


def test_view_notices_a_rewritten_input_and_a_reload_shows_it(browse, tmp_path):
    other = random_cloud(150, 0, seed=5)
    convertkit.write(SMALL, tmp_path / "a.ply")
    with convertkit.view(tmp_path / "a.ply") as viewing:
        tab = browse(viewing.url)
        tab.wait_until_drawn()
        convertkit.write(other, tmp_path / "a.ply", force=True)
        tab.page.evaluate("dispatchEvent(new Event('focus'))")
        assert "has changed on the server" in tab.message()
        with tab.page.expect_navigation():
            tab.press("#remedy")
        assert_shows(tab, other, first_view(other))
