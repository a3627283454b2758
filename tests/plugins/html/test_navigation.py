"""Moving the camera by mouse, keys and touch; righting a scene; sharing a view."""

import math
import time
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import convertkit
from convertkit.rendering import Framing
from convertkit.rendering.options import AXES
from tests.plugins.html.browser import (
    CANVAS_ALONE,
    DEVICES,
    OTHER_PAIRS,
    assert_shows,
    first_view,
    pixel_of,
    psnr,
)
from tests.plugins.html.scenes import ROOM_SIZE, SMALL, room
from tests.support.browser import decibels
from tests.support.clouds import with_value

UP = np.array(AXES["-y"])


def _moved(view, right=0.0, closer=1.0):
    """After a pan of `right` pixels, or a zoom."""
    offset = view.eye - Framing.of(SMALL).center
    shift = view.rotation[0] * right * np.linalg.norm(offset) / view.focal[0]
    return replace(view, eye=view.eye - offset + offset / closer - shift)


def _assert_at(tab, view):
    found = tab.linked_view()
    np.testing.assert_allclose(found.eye, view.eye, atol=0.01)
    np.testing.assert_allclose(found.rotation, view.rotation, atol=0.001)


def _direction_of_travel(tab, control):
    """Hold a control, given as a function that presses it and one that lets go."""
    start = tab.linked_view()
    press, release = control
    press()
    deadline = time.monotonic() + 60
    while np.linalg.norm(tab.linked_view().eye - start.eye) < 0.1:
        assert time.monotonic() < deadline, "the camera does not move"
        tab.page.wait_for_timeout(20)
    release()
    end = tab.linked_view()
    np.testing.assert_allclose(end.rotation, start.rotation, atol=0.001)
    tab.wait_until_drawn()
    _assert_at(tab, end)  # It has stopped.
    return (end.eye - start.eye) / np.linalg.norm(end.eye - start.eye)


def _key(tab, name):
    return lambda: tab.page.keyboard.down(name), lambda: tab.page.keyboard.up(name)


def test_mouse_and_keys_pan_zoom_and_reset(browse, small_page):
    tab = browse(small_page, device="desktop")
    view = first_view(SMALL, size=tab.size)
    tab.wait_until_drawn()
    tab.drag(30, 0, "right")
    assert_shows(tab, SMALL, _moved(view, right=30))
    tab.page.click("#reset")
    tab.page.keyboard.press("+")
    _assert_at(tab, _moved(view, closer=1.25))
    tab.page.keyboard.press("0")
    tab.page.evaluate("addEventListener('wheel', () => { window.wheeled = true })")
    tab.page.mouse.move(400, 200)
    tab.page.mouse.wheel(0, -300)
    tab.wait_until("window.wheeled")
    assert_shows(tab, SMALL, _moved(view, closer=math.exp(0.5)))


def test_fingers_orbit_pinch_pan_and_reach_the_reset(browse, small_page):
    tab = browse(small_page, device="phone")
    view = first_view(SMALL, size=tab.size)
    assert_shows(tab, SMALL, view)
    tab.touch(("Start", (100, 400), (200, 400)), ("Move", (130, 400), (230, 400)), ("End",))
    _assert_at(tab, replace(view, eye=tab.linked_view().eye))
    assert (tab.linked_view().eye - view.eye) @ view.rotation[0] < -0.3
    tab.press("#reset")
    _assert_at(tab, view)
    distance = float(tab.linked()["distance"])
    tab.touch(("Start", (140, 400), (220, 400)), ("Move", (100, 400), (260, 400)), ("End",))
    assert float(tab.linked()["distance"]) == pytest.approx(distance / 2, rel=0.01)
    tab.touch(("Start", (100, 400)), ("Move", (190, 400)), ("End",))
    assert float(tab.linked()["azimuth"]) == pytest.approx(-math.degrees(1), abs=0.1)
    assert_shows(tab, SMALL, tab.linked_view())


def test_a_dense_screen_gets_a_pixel_for_each_of_its_own(browse, small_page):
    tab = browse(small_page, size=(80, 160), device_scale_factor=2, is_mobile=True)
    tab.wait_until_drawn()
    picture = tab.screenshot(style=CANVAS_ALONE)  # in the screen's own pixels
    assert psnr(picture, SMALL, first_view(SMALL, size=(160, 320))) > 40


def test_walking_stays_level_and_flying_follows_the_view(browse, small_page):
    tab = browse(small_page, device="desktop")
    tab.wait_until_drawn()
    tab.page.select_option("#navigation", "walk")
    start = tab.linked_view()
    tab.drag(60, -20)
    turned = tab.linked_view()
    np.testing.assert_allclose(turned.eye, start.eye, atol=0.005)
    assert turned.rotation[2] @ start.rotation[0] < -0.05  # The scene follows the mouse.

    right, _, forward = turned.rotation
    np.testing.assert_allclose(
        _direction_of_travel(tab, _key(tab, "w")), np.cross(UP, right), atol=0.01
    )
    np.testing.assert_allclose(_direction_of_travel(tab, _key(tab, "a")), -right, atol=0.01)
    tab.page.keyboard.press("3")
    assert tab.page.input_value("#navigation") == "fly"
    np.testing.assert_allclose(_direction_of_travel(tab, _key(tab, "s")), -forward, atol=0.01)
    np.testing.assert_allclose(_direction_of_travel(tab, _key(tab, "e")), UP, atol=0.01)
    assert_shows(tab, SMALL, tab.linked_view())


def test_the_thumb_stick_walks_and_flies(browse, small_page):
    tab = browse(small_page, device="phone")
    tab.wait_until_drawn()
    assert tab.page.is_hidden("#stick")
    right, _, forward = tab.linked_view().rotation

    def finger(kind, *points):
        event = {"type": kind, "touchPoints": points}
        return lambda: tab.session.send("Input.dispatchTouchEvent", event)

    for navigation, ahead in (("walk", np.cross(UP, right)), ("fly", forward)):
        tab.page.select_option("#navigation", navigation)
        box = tab.page.locator("#stick").bounding_box()
        top = {"x": box["x"] + box["width"] / 2, "y": box["y"] + 10}
        stick = finger("touchStart", top), finger("touchEnd")
        np.testing.assert_allclose(_direction_of_travel(tab, stick), ahead, atol=0.02)


@pytest.mark.parametrize("device", DEVICES)
def test_a_double_click_sets_the_pivot_on_what_is_under_it(browse, tmp_path, device):
    mark = np.array([2.5, -1.5, 0.2])
    cloud = with_value(with_value(SMALL, "positions", 0, mark), "opacity_logits", 0, 5)
    convertkit.write(with_value(cloud, "log_scales", 0, -2.5), tmp_path / "a.html")
    tab = browse(tmp_path / "a.html", device=device)
    tab.wait_until_drawn()

    def double_click(x, y):
        if device == "desktop":
            return tab.page.mouse.dblclick(x, y)
        # With their own times, so that a busy machine cannot pull the two taps apart.
        now = tab.page.evaluate("Date.now()")
        for step, points in enumerate([[{"x": x, "y": y}], []] * 2):
            event = {"type": "touchStart" if points else "touchEnd", "touchPoints": points}
            tab.session.send(
                "Input.dispatchTouchEvent", event | {"timestamp": now / 1000 + step / 20}
            )
        return None

    start = tab.linked_view()
    double_click(5, tab.size[1] / 1.3)
    _assert_at(tab, start)  # Nothing is there.
    double_click(*pixel_of(start, mark))
    np.testing.assert_allclose(np.array(tab.linked()["target"].split(","), float), mark, atol=0.03)
    np.testing.assert_allclose(tab.linked_view().eye, start.eye, atol=0.01)


def test_a_room_opens_from_inside(browse, tmp_path):
    cloud = room(0.4)
    convertkit.write(cloud, tmp_path / "a.html", html_data="splat")
    tab = browse(tmp_path / "a.html", device="desktop")
    picture, view = tab.picture(), tab.linked_view()
    assert tab.page.input_value("#navigation") == "walk"
    assert (view.eye > 0.7).all() and (view.eye < ROOM_SIZE - 0.7).all()
    assert abs(view.rotation[2] @ UP) < 0.01
    assert (picture.max(2) > 0.1).mean() > 0.98
    assert psnr(picture, cloud, view) > 35
    assert decibels(picture, convertkit.render(cloud, size=tab.size) / 255) > 35


@pytest.mark.parametrize("device", DEVICES)
def test_the_hint_the_menu_and_the_help_fit_the_device(browse, small_page, device):
    tab = browse(small_page, device=device)
    tab.wait_until_drawn()
    own, other = ("pinch", "double-click") if device == "phone" else ("double-click", "pinch")
    assert own in tab.page.inner_text("#hint") and other not in tab.page.inner_text("#hint")
    tab.drag(5, 0)
    assert tab.page.is_hidden("#hint")
    for _ in range(2):
        tab.press("#show-help")
        text = tab.page.inner_text("#help")
        assert own in text and other not in text and "Reset" in text
        assert ("W A S D" in text) == (device == "desktop")
        tab.press("#show-help")
        assert tab.page.is_hidden("#help")
    tab.page.select_option("#navigation", "fly")
    assert "Drag to look" in tab.page.inner_text("#hint")

    tab.press("#reset")
    assert tab.page.input_value("#navigation") == "fly"
    # A menu that was closed without a choice leaves the keys to the scene.
    tab.press("#navigation")
    tab.page.keyboard.press("Escape")
    tab.page.keyboard.press("1")
    tab.page.keyboard.press("w")
    tab.page.keyboard.press("ArrowDown")
    assert tab.linked()["navigation"] == "orbit" and tab.linked()["elevation"] != "20"

    tab.resize(*((740, 360) if device == "phone" else (568, 260)))
    tab.press("#show-help")
    tab.assert_usable("#help")
    if device == "phone":
        assert tab.page.evaluate("help.scrollHeight === help.clientHeight")


def test_righting_a_scene_shows_flags_that_make_it_permanent(browse, small_page):
    tab = browse(small_page, device="phone")
    tab.press("#show-upright")
    assert tab.page.is_hidden("#rotate-flag")
    for axis in ("y", "x", "-x", "-z", "z"):
        tab.press(f"#axes [value='{axis}']")
        assert tab.page.inner_text("#up-flag") == f"--up={axis}"
        angles = tab.page.inner_text("#rotate-flag").removeprefix("--rotate=")
        pointer = with_value(SMALL, "positions", 0, AXES[axis])
        turned = convertkit.edit(pointer, ("rotate", angles))
        np.testing.assert_allclose(turned.positions[0], UP, atol=1e-6)
    _assert_at(tab, first_view(SMALL, "z", tab.size))
    tab.drag(-100, 0)
    tab.press("#reset")
    assert_shows(tab, SMALL, first_view(SMALL, "z", tab.size))


@pytest.mark.parametrize(("backend", "device"), OTHER_PAIRS)
def test_a_view_means_the_same_as_a_link_and_as_flags(browse, cli, tmp_path, backend, device):
    # Long in the direction in which the other device's window is short.
    cloud = SMALL.replace(
        positions=SMALL.positions * ((1, 4, 1) if device == "phone" else (4, 1, 1))
    )
    convertkit.write(cloud, tmp_path / "a.ply")
    convertkit.write(cloud, tmp_path / "a.html", html_data="splat")
    tab = browse(tmp_path / "a.html", backend, device=device)
    tab.wait_until_drawn()
    tab.drag(-20, 5)
    tab.drag(4, 3, "right")
    tab.page.keyboard.press("2")
    picture, link, sent = tab.picture(), tab.shared("link"), tab.linked_view()
    tab.wait_until(f"location.href === {link!r}")

    flags = tab.shared("flags").split()
    size = "{}x{}".format(*tab.size)
    assert cli(tmp_path / "a.ply", tmp_path / "a.png", *flags, "--image-size", size).status == 0
    assert decibels(picture, np.asarray(Image.open(tmp_path / "a.png").convert("RGB")) / 255) > 40
    assert cli(tmp_path / "a.ply", tmp_path / "b.html", *flags, "--html-data=splat").status == 0
    tab.page.goto((tmp_path / "b.html").as_uri())
    assert decibels(picture, tab.picture()) > 40

    other = browse(link, device="desktop" if device == "phone" else "phone")
    got = other.linked_view()
    assert_shows(other, cloud, got)
    _assert_at(other, sent)
    assert other.linked()["navigation"] == "walk"

    def shown(view, size):
        pixels = np.array([pixel_of(view, point) for point in cloud.positions])
        return ((pixels >= 0) & (pixels <= size)).all(1)

    assert shown(sent, tab.size).mean() > 0.9
    assert shown(got, other.size)[shown(sent, tab.size)].all()


def test_what_a_link_gets_wrong_is_ignored(browse, small_page):
    nonsense = "up=constructor&target=1,2&distance=-3&fov=900&elevation=x&navigation=swim"
    tab = browse(f"{small_page.as_uri()}#{nonsense}&across=400&azimuth=40")
    assert_shows(tab, SMALL, first_view(SMALL, azimuth=40))
    tab.go_to("azimuth=-100")
    assert_shows(tab, SMALL, first_view(SMALL, azimuth=-100))
    assert tab.complaints == []
