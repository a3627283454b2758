"""The controls of a clip."""

import pytest

import convertkit
from tests.plugins.html.browser import FRAMES_BY_HAND, OTHER_PAIRS, assert_shows, first_view
from tests.plugins.html.scenes import drifting

CLIP = drifting(12, fps=4)


@pytest.fixture(scope="module")
def clip_page(tmp_path_factory):
    path = tmp_path_factory.mktemp("player") / "clip.html"
    convertkit.write(CLIP, path)
    return path


@pytest.mark.parametrize(("backend", "device"), OTHER_PAIRS)
def test_buttons_step_share_the_frame_and_set_the_speed(browse, clip_page, backend, device):
    tab = browse(clip_page, backend, device=device)
    tab.press("#show-share")
    for button, frame in (("next", 1), ("next", 2), ("previous", 1)):
        tab.press(f"#{button}")
        tab.wait_for_frame(frame)
        assert tab.page.inner_text("#link").endswith(f"&frame={frame}")
        assert tab.page.inner_text("#flags").endswith(f" --frame={frame}")
    assert tab.page.inner_text("#time") == "0:00.25 / 0:03.00"
    assert tab.page.inner_text("#frame") == "1 / 11"
    tab.assert_usable("#transport button, #toolbar button, select, #scrub")
    [(left, _, right, _)] = tab.boxes("#scrub")
    assert right - left > 300
    assert tab.page.evaluate("time.scrollWidth <= counters.clientWidth")

    tab.page.evaluate(FRAMES_BY_HAND + "0")
    tab.page.select_option("#speed", "4")
    tab.press("#play")
    assert "frame" not in tab.page.inner_text("#link")
    tab.page.evaluate("advance(0); advance(260)")
    tab.wait_for_frame(5)
    tab.page.keyboard.press("<")
    assert tab.page.input_value("#speed") == "2"
    tab.page.evaluate("advance(250)")
    tab.wait_for_frame(7)


def test_keys_keep_their_meaning_after_a_click_on_any_control(browse, clip_page):
    tab = browse(clip_page, size=(480, 200))
    tab.page.click("#loop")
    tab.page.keyboard.press(" ")
    assert tab.page.get_attribute("#play", "aria-label") == "Pause"
    assert tab.page.get_attribute("#loop", "aria-pressed") == "false"
    tab.page.keyboard.press(" ")

    tab.page.click("#scrub")
    before = tab.linked()
    for key in ("+", "ArrowRight", ".", ".", ","):
        tab.page.keyboard.press(key)
    after = tab.linked()
    assert float(after["distance"]) == pytest.approx(float(before["distance"]) / 1.25, rel=0.001)
    assert after["azimuth"] != before["azimuth"]
    assert int(after["frame"]) == int(before["frame"]) + 1

    # A slider that was reached by the keyboard keeps the arrows, as people expect of one.
    tab.page.focus("#scrub")
    tab.page.keyboard.press("ArrowRight")
    assert tab.linked() == after | {"frame": str(int(after["frame"]) + 1)}

    # A held space bar repeats, and must not switch back and forth.
    for _ in range(4):
        tab.page.keyboard.down(" ")
        assert tab.page.get_attribute("#play", "aria-label") == "Pause"
    tab.page.keyboard.up(" ")


def test_a_held_slider_holds_the_frame(browse, clip_page):
    tab = browse(clip_page, size=(480, 200))
    tab.page.hover("#scrub")
    tab.page.evaluate(FRAMES_BY_HAND + "0")
    tab.page.keyboard.press(" ")
    tab.page.mouse.down()
    tab.wait_for_frame(held := tab.page.input_value("#scrub"))
    tab.page.evaluate("advance(0); advance(400)")
    assert tab.page.input_value("#scrub") == held
    tab.page.mouse.up()
    tab.page.evaluate("advance(400)")
    assert tab.page.input_value("#scrub") != held


def test_a_link_opens_paused_on_its_frame_even_far_from_the_origin(browse, tmp_path):
    clip = CLIP.map(lambda frame: frame.replace(origin=(4e6 + 0.3, 0, -7e6)))
    convertkit.write(clip, tmp_path / "a.html")
    convertkit.write(CLIP, tmp_path / "a.splat4d")
    tab = browse(f"{(tmp_path / 'a.html').as_uri()}#frame=7", reduced_motion="no-preference")
    tab.wait_for_frame(7)
    assert_shows(tab, convertkit.read(tmp_path / "a.splat4d", frame=7), first_view(CLIP))
    assert tab.page.get_attribute("#play", "aria-label") == "Play"


def test_uneven_frames_keep_their_times(browse, tmp_path):
    report = convertkit.write(drifting(4, times=(5, 5.1, 5.2, 95.2)), tmp_path / "a.html")
    assert not report.losses
    tab = browse(tmp_path / "a.html", reduced_motion="no-preference")
    tab.wait_for_frame(2)
    tab.page.wait_for_timeout(400)
    assert tab.page.text_content("#time").startswith("0:00.20 /")
    tab.page.keyboard.press(".")
    tab.wait_for_frame(3)
    assert tab.page.text_content("#time").startswith("1:30.20 /")
