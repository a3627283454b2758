"""Measuring, camera paths and annotations."""

import json

import numpy as np
import pytest

import convertkit
from convertkit import GaussianCloud
from convertkit.rendering.films.reading import read_path
from convertkit.storage.local import LocalSource
from tests.plugins.html.browser import FRAMES_BY_HAND, OTHER_PAIRS, PAIRS, assert_shows, pixel_of
from tests.plugins.html.scenes import SMALL

BEADS = np.array([[-1.5, 0.4, 0.3], [1.5, 1.4, -0.5], [0.2, -0.8, 1.0]])
SCENE = GaussianCloud.from_physical(
    positions=BEADS,
    scales=np.full((3, 3), 0.08),
    rotations=np.tile([1.0, 0, 0, 0], (3, 1)),
    alphas=np.full(3, 0.95),
    colors=np.eye(3),
)
TURN = np.array([-1, -1, 1])
"""Between a scene's coordinates and SuperSplat's."""


def _numbers(text):
    return np.array(text.split(","), float)


@pytest.mark.parametrize(("backend", "device"), PAIRS)
def test_measuring_gives_the_length_and_the_flag(browse, tmp_path, backend, device):
    """The phone's scene has no unit. The desktop's is in feet, and far from the origin."""
    unit, origin = (None, np.zeros(3)) if device == "phone" else (0.3048, np.array([5e5, 9, 4e6]))
    scene = SCENE.replace(origin=tuple(origin)).with_space(meters_per_unit=unit)
    convertkit.write(scene, tmp_path / "a.html", html_data="splat")
    tab = browse(tmp_path / "a.html", backend, device=device)
    view, beads = tab.linked_view(), BEADS + origin
    tab.press("#show-measure")
    tab.press_at(5, tab.size[1] / 2)
    assert "Nothing is there" in tab.page.inner_text("#length")
    for bead in beads[:2]:
        tab.press_at(*pixel_of(view, bead))
    value, name = tab.page.inner_text("#length").split()
    assert name == ("m" if unit else "units")
    length = np.linalg.norm(BEADS[0] - BEADS[1])
    assert float(value) == pytest.approx(length * (unit or 1), rel=0.005)
    assert tab.page.inner_text("#scale-flag").endswith("=METRES")

    tab.press("#meters")
    tab.page.keyboard.type("12.30")  # These keys would otherwise change the mode, and reset.
    tab.assert_usable("#measure button, #meters")
    flag, points, meters = tab.page.inner_text("#scale-flag").split("=")
    assert (flag, meters) == ("--scale-to", "12.3") and tab.linked()["navigation"] == "orbit"
    np.testing.assert_allclose(list(map(_numbers, points.split(":"))), beads[:2], rtol=0, atol=0.02)
    scaled = convertkit.edit(scene, ("scale-to", f"{points}={meters}")).positions
    assert np.linalg.norm(scaled[0] - scaled[1]) == pytest.approx(12.3, rel=0.005)

    # By keyboard, a point is picked at the cross in the middle of the window.
    tab.go_to("distance=4&target={},{},{}".format(*beads[2]))
    tab.page.keyboard.press("Escape")
    assert tab.page.evaluate("measure.hidden && document.activeElement.id === 'show-measure'")
    tab.page.keyboard.press("m")
    tab.page.focus("#mark") if device == "phone" else tab.press_at(5, tab.size[1] / 2)
    tab.page.keyboard.press("Enter")
    assert "second point" in tab.page.inner_text("#length")
    ends = tab.page.get_attribute("#ends", "d")
    np.testing.assert_allclose(_numbers(ends[1:-2]), np.divide(tab.size, 2), atol=0.5)
    assert tab.complaints == []


def _on_curve(track, frame):
    """Position, target and field of view, as SuperSplat's viewer works them out."""
    times, values = np.array(track["keyframes"]["times"]), track["keyframes"]["values"]
    keys = np.hstack(
        [np.reshape(values[n], (len(times), -1)) for n in ("position", "target", "fov")]
    )
    ends_on_a_key = track["duration"] == times[-1] / track["frameRate"]
    period = (track["duration"] + ends_on_a_key) * track["frameRate"]
    times = np.concatenate([times[-2:] - period, times, times[:2] + period])
    keys = np.concatenate([keys[-2:], keys, keys[:2]])
    i = np.searchsorted(times, frame, "right") - 1
    span = times[i + 1] - times[i]
    slopes = [(keys[k + 1] - keys[k - 1]) / (times[k + 1] - times[k - 1]) for k in (i, i + 1)]
    t = (frame - times[i]) / span
    weights = 2 * t**3 - 3 * t**2 + 1, 3 * t**2 - 2 * t**3, t**3 - 2 * t**2 + t, t**3 - t**2
    return weights @ np.array(
        [keys[i], keys[i + 1], *span * track["smoothness"] * np.array(slopes)]
    )


@pytest.mark.parametrize(("backend", "device"), OTHER_PAIRS)
def test_viewpoints_play_as_the_path_that_is_saved(browse, small_page, backend, device):
    loops = device == "desktop"
    tab = browse(small_page, backend, device=device)
    tab.press("#show-path")
    assert tab.page.is_disabled("#save") and tab.page.is_disabled("#play-path")
    views = []
    for keys in ([], ["ArrowLeft"] * 4, ["ArrowUp", "+", "Shift+ArrowLeft"], ["-"]):
        for key in keys:
            tab.page.keyboard.press(key)
        tab.page.keyboard.press("v") if loops else tab.press("#add")
        views.append(tab.linked_view())
    tab.press("#remove")
    tab.press("#viewpoints :nth-child(2)")
    np.testing.assert_allclose(tab.linked_view().eye, views[1].eye, atol=0.005)
    tab.page.fill("#seconds", "2")
    tab.page.set_checked("#closed", loops)
    tab.assert_usable("#path button, #seconds")
    with tab.page.expect_download() as download:
        tab.press("#save")
    saved = json.loads(download.value.path().read_text())
    assert f"--camera-path={download.value.suggested_filename} " in tab.page.inner_text("#path")
    [track] = saved["animTracks"]
    assert (saved["version"], track["loopMode"]) == (2, "repeat" if loops else "none")
    assert track["keyframes"]["times"] == ([0, 60, 120] if loops else [0, 1, 61, 121, 122])
    for frame, view in zip((0, 60, 120) if loops else (1, 61, 121), views, strict=False):
        np.testing.assert_allclose(_on_curve(track, frame)[:3] * TURN, view.eye, atol=0.005)
    if not loops:  # An open path sets off towards its second viewpoint, with no swerve.
        step, chord = (_on_curve(track, end)[:3] - _on_curve(track, 1)[:3] for end in (2, 61))
        assert step @ chord > 0.99 * np.linalg.norm(step) * np.linalg.norm(chord)

    # The film of the saved path passes through the picture that the page shows at a viewpoint.
    path = read_path(LocalSource(download.value.path()), convertkit.Limits())
    assert_shows(tab, SMALL, path.view(60 if loops else 61, tab.size, (0, -1, 0), 0.2))

    tab.page.evaluate(FRAMES_BY_HAND + "0")
    tab.press("#play-path")
    for second in range(1, 8):
        tab.page.evaluate("advance(950)")
        frame, frames = 28.5 * second, 30 * track["duration"]
        pose = _on_curve(track, frame % frames if loops else min(frame, frames))
        view = tab.linked_view()
        np.testing.assert_allclose(view.eye, pose[:3] * TURN, atol=0.005)
        np.testing.assert_allclose(_numbers(tab.linked()["target"]), pose[3:6] * TURN, atol=0.005)
        longer_side = 2 * view.focal[0] * np.tan(np.radians(pose[6]) / 2)
        assert longer_side == pytest.approx(max(tab.size), abs=0.5)
    assert tab.page.inner_text("#play-path") == ("Stop" if loops else "Play")
    tab.page.keyboard.press("+")
    assert tab.page.inner_text("#play-path") == "Play"
    assert tab.complaints == []


@pytest.mark.parametrize(("backend", "device"), PAIRS)
def test_annotations_mark_their_points_and_stay_text(browse, tmp_path, backend, device):
    text = "</script><img src=x onerror=alert(1)> <b>é</b> $script"
    camera = {"position": [0, 1, 6], "target": (BEADS[0] * TURN).tolist(), "fov": 60}
    notes = [
        {"position": camera["target"], "title": text, "text": text, "camera": {"initial": camera}},
        {"position": (BEADS[1] * TURN).tolist(), "title": "Green", "text": "One\ntwo"},
        {"position": [0, 0, -1000], "title": "Behind"},
    ]
    (settings := tmp_path / "settings.json").write_text(json.dumps({"annotations": notes}))
    convertkit.write(SCENE, tmp_path / "a.html", html_data="splat", html_annotations=settings)
    tab = browse(tmp_path / "a.html", backend, device=device)
    view = tab.linked_view()
    marks = np.reshape(tab.boxes("#marks button"), (-1, 2, 2)).mean(1)
    np.testing.assert_allclose(marks, [pixel_of(view, bead) for bead in BEADS[:2]], atol=1)

    tab.press("#marks :first-child")
    assert tab.page.inner_text("#note-title") == f"1. {text}"
    assert tab.page.inner_text("#note-text") == text
    assert tab.page.locator("img, #note b").count() == 0
    view = tab.linked_view()
    np.testing.assert_allclose(view.eye, (0, -1, 6), atol=0.005)
    assert view.focal[0] == pytest.approx(max(tab.size) / 2 / np.tan(np.pi / 6), rel=0.001)
    assert_shows(tab, SCENE, view)
    tab.assert_usable("#note, #note button")
    tab.press("#note-on") if device == "phone" else tab.page.keyboard.press("]")
    assert tab.page.inner_text("#note-text") == "One\ntwo"
    assert tab.complaints == []
