"""A clip in Chromium: embedded, and streamed from a server that counts its requests."""

import itertools
import json
import shutil
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import convertkit
from convertkit import CloudSequence
from convertkit_plugins.html import contents
from tests.plugins.html.browser import (
    NO_AUTOMATIC_RETRY,
    SIDE,
    assert_shows,
    first_view,
    framed,
    psnr,
)
from tests.plugins.splat4d.reference import reference
from tests.support.clouds import random_cloud
from tests.support.http_server import serving

SPLATS, FRAMES, GOP, FPS = 6000, 17, 4, 10
FIRST_REQUEST = (0, 65536)
KEEP_RECORDS = f"""
const writeBuffer = GPUQueue.prototype.writeBuffer;
window.records = new Uint8Array({32 * SPLATS});
GPUQueue.prototype.writeBuffer = function (buffer, at, words, first, count) {{
  if (buffer.size === records.length)
    records.set(new Uint8Array(words.buffer, 4 * first, 4 * count), at);
  writeBuffer.apply(this, arguments);
}};
"""


def _frame(index):
    """A fifth of the splats stand still; the others have every mix of changing attributes."""
    still, other = random_cloud(SPLATS, 0), random_cloud(SPLATS, 0, seed=1 + index)
    masks = np.where(np.arange(SPLATS) < SPLATS // 5, 0, np.arange(SPLATS) % 32)
    names = ("positions", "rotations", "sh_dc", "opacity_logits", "log_scales")
    changed = still.replace(
        **{
            name: np.where(masks >> bit & 1, getattr(other, name).T, getattr(still, name).T).T
            for bit, name in enumerate(names)
        }
    )
    return changed.replace(log_scales=changed.log_scales - 0.7)  # Small splats draw quickly.


@dataclass
class Clip:
    path: Path

    def __post_init__(self):
        self.data = self.path.read_bytes()
        self.header = json.loads(self.data[12 : 12 + struct.unpack_from("<I", self.data, 8)[0]])
        self.chunks = [(gop["offset"], gop["offset"] + gop["len"]) for gop in self.header["gops"]]
        self.frames = convertkit.read(self.path)
        self.view, self.framed = first_view(self.frames), framed(self.frames)

    def key_bytes(self, chunk):
        start = self.chunks[chunk][0]
        end = start + 2 + 11 * struct.unpack_from("<H", self.data, start)[0]
        streams = struct.iter_unpack("<BBBII", self.data[start + 2 : end])
        return end - start + sum(length for _, kind, _, _, length in streams if kind == 0)

    def page(self, folder, url=None):
        convertkit.convert(self.path, folder / "page.html", html_url=url, **self.framed)
        return folder / "page.html"


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    path = tmp_path_factory.mktemp("ours") / "clip.splat4d"
    convertkit.write(CloudSequence(frame_count=FRAMES, load=_frame, fps=FPS), path, splat4d_gop=GOP)
    return Clip(path)


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("theirs")
    convertkit.write(CloudSequence(frame_count=FRAMES, load=_frame, fps=FPS), folder / "%d.splat")
    reference("encode", "-i", folder, "-o", folder / "clip.splat4d", "--gop", GOP)
    return Clip(folder / "clip.splat4d")


@pytest.fixture
def stream(browse, tmp_path):
    """Opens a page on disk that plays a clip from a server."""
    return lambda clip, server, **how: browse(
        clip.page(tmp_path, server.url(clip.path.name)), **how
    )


def _ranges(server):
    return [request.range for request in server.requests if request.method == "GET"]


@pytest.mark.parametrize(("encoder", "backend"), [("ours", "webgpu"), ("theirs", "webgl2")])
def test_it_seeks_and_plays_with_one_request_a_chunk(request, stream, encoder, backend):
    clip = request.getfixturevalue(encoder)
    with serving(clip.path.parent, cors=True) as server:
        tab = stream(clip, server, backend=backend)
        tab.wait_until("document.querySelector('#buffered path').getAttribute('d')?.includes('17')")
        assert tab.buffered() == list(range(FRAMES))
        for frame in (0, 11, 9):
            tab.seek(frame)
            tab.wait_for_frame(frame)
            assert_shows(tab, clip.frames[frame], clip.view)
        assert psnr(tab.picture(), clip.frames[10], clip.view) < 25

        tab.page.click("#loop")
        tab.page.click("#play")
        tab.wait_for_frame(FRAMES - 1)
        tab.wait_until("play.ariaLabel === 'Play'")
        assert_shows(tab, clip.frames[-1], clip.view)
        static_rest = (FIRST_REQUEST[1], clip.chunks[0][0])
        assert _ranges(server) == [FIRST_REQUEST, static_rest, *clip.chunks]
    assert tab.page.get_attribute("#view", "data-backend") == backend
    assert tab.complaints == []


def test_the_records_are_the_reference_decoders(browse, theirs, tmp_path):
    tab = browse(theirs.page(tmp_path), "webgpu", before=KEEP_RECORDS)
    for frame in (6, 7, 5, 16):
        tab.seek(frame)
        tab.wait_for_frame(frame)
        tab.wait_until_drawn()  # The records reach the GPU only once they are sorted.
        found = np.frombuffer(bytes.fromhex(tab.page.evaluate("records.toHex()")), "u4")
        reference("decode", theirs.path, "-o", tmp_path / "frame.splat", "--frame", frame)
        difference = (found - np.fromfile(tmp_path / "frame.splat", "u4")).view("i4").reshape(-1, 8)
        assert not difference[:, [0, 1, 2, 6, 7]].any()
        assert np.abs(difference[:, 3:6]).max() <= 1  # two libraries' exp, in the last bit


def test_embedded_it_starts_by_itself_loops_and_pauses(browse, ours, tmp_path):
    tab = browse(ours.page(tmp_path), reduced_motion="no-preference")
    tab.wait_until("+scrub.value > 8")
    tab.wait_until("+scrub.value < 8")
    tab.page.keyboard.press(" ")
    frame = int(tab.page.input_value("#scrub"))
    tab.wait_for_frame(frame)
    assert tab.page.get_attribute("#play", "aria-label") == "Play"
    assert_shows(tab, ours.frames[frame], ours.view)
    assert [url for url in tab.requests if not url.startswith("blob:")] == [
        (tmp_path / "page.html").as_uri()
    ]
    assert tab.complaints == []


def test_on_a_stalled_line_it_shows_the_static_section_and_then_a_key_frame(stream, ours):
    with serving(ours.path.parent, cors=True, stall=True, cut_off_after=FIRST_REQUEST[1]) as server:
        # Our keys are smaller than the first request, so the page must be kept from them.
        before = """const get = fetch; let count = 0;
            window.fetch = (...given) => ++count === 3 ? new Promise(() => {}) : get(...given);"""
        tab = stream(ours, server, before=before)
        # The static section holds only a coarse rotation for each splat that moves.
        assert psnr(tab.picture(), ours.frames[0], ours.view) > 33
        assert tab.page.inner_text("#frame").startswith("–")

        server.cut_off_after = ours.key_bytes(2)
        tab.seek(2 * GOP + 3)
        tab.wait_for_frame(2 * GOP)
        assert_shows(tab, ours.frames[2 * GOP], ours.view)
        assert tab.buffered() == []

        server.cut_off_after = None
        tab.seek(3 * GOP + 1)
        tab.wait_for_frame(3 * GOP + 1)
        assert _ranges(server)[2:4] == ours.chunks[2:4]


def test_the_cache_is_bounded(stream, ours, monkeypatch):
    monkeypatch.setattr(contents, "CACHE_BYTES", int(2.5 * ours.header["gops"][0]["len"]))
    with serving(ours.path.parent, cors=True) as server:
        tab = stream(ours, server)
        for chunk in (0, 1, 0):
            tab.seek(GOP * chunk)
            tab.wait_until("buffered.firstChild.getAttribute('d')?.split('M').length === 3")
            assert tab.buffered() == list(range(GOP * chunk, GOP * (chunk + 2)))
        assert _ranges(server)[2:] == [ours.chunks[chunk] for chunk in (0, 1, 2, 0)]


def test_a_server_without_range_is_asked_once(stream, ours):
    with serving(ours.path.parent, cors=True, ignore_range=True) as server:
        tab = stream(ours, server)
        tab.seek(13)
        tab.wait_for_frame(13)
        assert_shows(tab, ours.frames[13], ours.view)
        assert len(_ranges(server)) == 1
        assert "ignores Range requests" in tab.message()


def test_a_server_that_drops_range_in_mid_clip_sends_it_once(stream, ours):
    whole = (200, {}, ours.data)
    with serving(ours.path.parent, cors=True) as server:
        server.troubles = itertools.chain([None] * 3, itertools.repeat(whole))
        tab = stream(ours, server, backend="webgpu", device="phone")
        assert "ignores Range requests" in tab.message()
        tab.seek(13)
        tab.wait_until("buffered.firstChild.getAttribute('d').split('M').length === 6")
        tab.wait_for_frame(13)
        assert_shows(tab, ours.frames[13], tab.linked_view())
        # The page may also look at the start of the file again, to see whether it has changed.
        assert (
            sum(each.status == 200 and each.range != FIRST_REQUEST for each in server.requests) == 1
        )


@pytest.mark.parametrize(("encoding", "origin"), [("gzip", "same"), ("zstd", "other")])
def test_a_server_that_compresses_is_named_and_the_clip_plays(
    browse, ours, tmp_path, encoding, origin
):
    shutil.copy(ours.path, tmp_path)
    with serving(tmp_path, cors=True, compress=encoding) as server:
        page = ours.page(tmp_path, server.url(ours.path.name))
        tab = browse(server.url(page.name) if origin == "same" else page)
        assert "Content-Encoding" in tab.message()
        tab.seek(13)
        tab.wait_for_frame(13)
        assert_shows(tab, ours.frames[13], ours.view)


@pytest.mark.parametrize("loss", ["cut file", "cut page", "damaged chunk"])
def test_a_clip_plays_what_is_intact(browse, ours, tmp_path, loss):
    start, end = ours.chunks[2]
    data = ours.data[: start + 100]
    if loss == "damaged chunk":
        data = ours.data[:start] + bytes(end - start) + ours.data[end:]
    (tmp_path / "clip.splat4d").write_bytes(data)
    record = """new MutationObserver(() => (window.seen ??= []).push(parseInt(frame.textContent)))
        .observe(frame, { childList: true })"""
    with serving(tmp_path) as server:
        page = ours.page(tmp_path, None if loss == "cut page" else "clip.splat4d")
        if loss == "cut page":
            page.write_bytes(page.read_bytes()[: -(len(ours.data) - len(data)) * 4 // 3])
        tab = browse(server.url(page.name), size=(320, 240))
        tab.seek(6)
        tab.wait_for_frame(6)
        tab.page.evaluate(record)
        tab.page.keyboard.press(" ")
        tab.wait_until("window.seen?.some((frame) => frame < 6)")  # It has come round.
        assert ("lacks a stream" if loss == "damaged chunk" else "ends too early") in tab.message()
        seen = set(tab.page.evaluate("seen"))
        assert not seen & set(range(8, 12)) and (max(seen) > 11) == (loss == "damaged chunk")
        assert len(set(_ranges(server))) >= len(_ranges(server)) - 1  # Nothing is asked for again.


def test_a_failed_fetch_is_told_and_the_button_tries_again(stream, ours):
    with serving(ours.path.parent) as server:
        tab = stream(ours, server, before=NO_AUTOMATIC_RETRY, size=(SIDE * 2, SIDE))
        assert "cross-origin" in tab.message()
        server.cors, server.cut_off_after = True, FIRST_REQUEST[1]
        tab.page.reload()
        assert "broke off" in tab.message()
        server.cut_off_after = None
        tab.page.click("#remedy")
        tab.seek(2)
        tab.wait_for_frame(2)
        assert tab.page.is_hidden("#message")


def test_a_damaged_clip_is_told(stream, ours, tmp_path):
    data, static, chunk = ours.data, ours.header["static_section"]["offset"], ours.chunks[0][0]

    def overwritten(at, patch):
        return data[:at] + patch + data[at + len(patch) :]

    cases = {
        "no .splat4d file": b"<!doctype html><title>Sign in</title>",
        "version 2": overwritten(4, b"\2"),
        "header is too long": overwritten(8, b"\xff" * 4),
        "header is damaged": overwritten(12, b"["),
        "stream has a wrong size": overwritten(chunk + 5, b"\xff" * 4),
        "compressed data is damaged": overwritten(static + 11, bytes(4)),
        "ends too early": data[: static + 100],
    }
    with serving(tmp_path, cors=True) as server:
        tab = stream(ours, server)
        assert "HTTP 404" in tab.message()
        for cause, damaged in cases.items():
            (tmp_path / ours.path.name).write_bytes(damaged)
            tab.page.reload()
            assert cause in tab.message()
