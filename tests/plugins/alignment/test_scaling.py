import numpy as np
import pytest

import convertkit
from convertkit import UsageError
from convertkit.model import Place
from tests.support.clouds import random_cloud

SCENE = random_cloud(2).replace(positions=[(1, 0, 0), (1, 3, 4)])
EDIT = ("scale-to", "1,0,0:1,3,4=10")


@pytest.mark.parametrize("unit", [None, 0.01])
def test_the_scene_is_then_in_metres(unit):
    scaled = convertkit.edit(SCENE.with_space(up="z", meters_per_unit=unit), EDIT)
    assert scaled.positions.tolist() == [[2, 0, 0], [2, 6, 8]]
    np.testing.assert_allclose(scaled.scales, 2 * SCENE.scales, rtol=1e-6)
    assert (scaled.space.up, scaled.space.meters_per_unit) == ("z", 1)


def test_a_pivot_stays():
    assert convertkit.edit(SCENE, EDIT, pivot="1,0,0").positions.tolist() == [[1, 0, 0], [1, 6, 8]]


def test_a_placed_scene_has_that_length_on_the_earth():
    place = Place.at(15, 51, anchor=(1, 0, 0), meters_per_unit=0.3048)
    scaled = convertkit.edit(SCENE.with_space(place=place, meters_per_unit=0.3048), EDIT)
    a, b = scaled.space.place.to_earth.apply(scaled.positions)
    assert np.linalg.norm(a - b) == pytest.approx(10)
    np.testing.assert_allclose(a, place.to_earth.translation + place.to_earth.matrix[:3, 0])
    assert scaled.space.meters_per_unit == pytest.approx(0.3048)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,0,0:1,1,1", "expected two points"),
        ("0,0:1,1=2", "expected two points"),
        ("0,0,0:1,1,nan=2", "expected two points"),
        ("0,0,0:1,1,1=2cm", "expected two points"),
        ("0,0,0:1,1,1=0", "above 0"),
        ("1,1,1:1,1,1=2", "must be apart"),
    ],
)
def test_a_bad_value_is_refused(text, message):
    with pytest.raises(UsageError, match=message):
        convertkit.edit(SCENE, ("scale-to", text))
