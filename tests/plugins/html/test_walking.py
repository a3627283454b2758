"""Walking in a page that carries collision voxels."""

import json
import re

import numpy as np
import pytest

import convertkit
from convertkit.maths import Similarity
from convertkit.model import transform
from convertkit.rendering.options import AXES
from convertkit.rendering.view import direction
from tests.plugins.html.scenes import SMALL
from tests.support.rooms import DOORWAY, LANDING, two_rooms

ROOMS = two_rooms(step=0.2)
EYE = 1.5
TOWARD_X = max((0, 90, 180, -90), key=lambda azimuth: -direction(AXES["-y"], azimuth, 0)[0])


def collision_of(path):
    settings = re.search(r'id="settings"[^>]*>(.*?)</script>', path.read_text(), re.DOTALL)
    return json.loads(settings[1]).get("collision")


def eye_of(tab):
    """x, the height above the floor, and z."""
    return tab.linked_view().eye * [1, -1, 1]


def put_down(tab, x, z, azimuth):
    """Under the ceiling, from where the walker must find the floor."""
    entries = f"target={x},-2.2,{z}&distance=0.001&azimuth={azimuth}&elevation=0&navigation=walk"
    tab.go_to(entries)


def go_on(tab):
    """Press forward for longer than the flat is long, and wait for the eye to settle."""
    tab.page.evaluate(
        """() => {
            for (let i = 0; i < 40; i++) dispatchEvent(new KeyboardEvent("keydown", { key: "+" }));
        }"""
    )
    tab.wait_until_drawn()
    return eye_of(tab)


def test_a_walker_takes_the_doorway_and_the_steps_but_not_the_wall(browse, tmp_path):
    convertkit.write(ROOMS, path := tmp_path / "rooms.html", html_data="splat")
    tab = browse(path, size=(48, 48))
    tab.wait_until_drawn()
    assert tab.linked()["navigation"] == "walk"

    put_down(tab, -2, -1, TOWARD_X)
    assert go_on(tab) == pytest.approx([-0.2, EYE + 0.05, -1], abs=0.06)

    put_down(tab, -2, door := np.mean(DOORWAY), TOWARD_X)
    assert go_on(tab) == pytest.approx([2.8, LANDING + EYE + 0.05, door], abs=0.06)

    # At a slant, the walker slides along the wall into the corner.
    put_down(tab, 1, -0.5, TOWARD_X + 180 + 30)
    assert go_on(tab) == pytest.approx([0.25, EYE + 0.05, -1.8], abs=0.11)
    assert not tab.complaints


def test_only_a_page_that_starts_walking_carries_voxels_unless_asked(tmp_path):
    def carries(cloud, **options):
        convertkit.write(
            cloud, path := tmp_path / "a.html", force=True, html_data="splat", **options
        )
        return collision_of(path) is not None

    assert not carries(SMALL) and carries(SMALL, html_collision=True)
    assert not carries(ROOMS, html_collision=False)


def test_the_walker_is_sized_by_the_room_if_the_unit_is_unknown(tmp_path):
    small = transform(ROOMS, Similarity(scale=0.1), convertkit.Report())
    convertkit.write(small, path := tmp_path / "a.html", html_data="splat", verify=True)
    assert collision_of(path)["meter"] == pytest.approx(0.1, rel=0.05)
