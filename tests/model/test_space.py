import json
import pickle

import numpy as np
import pytest

from convertkit import CameraSet, CloudSequence, InputError, Limits, Report
from convertkit.detail.tree import build_tree
from convertkit.maths import Similarity, earth
from convertkit.maths.lenses import Camera
from convertkit.model import Place, Space, change_coordinates, transform, up_axis
from convertkit.model.cameras import Images
from convertkit.model.cloud import decoded_on_demand
from convertkit.model.kinds import behaviour_of, merge
from convertkit.model.terms import Capabilities
from convertkit.testing.samples import random_cloud

PLACE = Place.at(-122.4783, 37.8199, 75, 30, up="z")
FULL = Space(place=PLACE, meters_per_unit=1.0, origin=(5e5, 5e6, 3), credit="Ana, CC BY")


def on_earth(cloud):
    return cloud.space.place.to_earth.apply(cloud.positions + np.array(cloud.origin))


def test_the_origin_is_one_value_however_it_is_set():
    deferred = decoded_on_demand(10**6, 0, lambda rows, block: None)
    for cloud in (random_cloud(3), deferred):
        cloud = cloud.replace(space=FULL)
        assert cloud.origin == cloud[:2].origin == FULL.origin
        assert cloud.replace(origin=(1, 2, 3)).space == FULL.replace(origin=(1, 2, 3))
        assert cloud.with_space(origin=(4, 5, 6)).origin == (4, 5, 6)
    assert pickle.loads(pickle.dumps(cloud[:2])).space == FULL


def test_every_kind_carries_the_record():
    cloud = random_cloud(40)
    for model in (cloud, CloudSequence.of([cloud] * 2), build_tree(cloud, levels=1), CameraSet()):
        assert up_axis(model) == "-y"
        assert up_axis(placed := model.with_space(place=PLACE)) == "z"
        assert placed.describe()["place"] == [-122.4783, 37.8199, 75, 30]


def test_json_gives_the_record_back():
    for space in (FULL, Space(), Space(place=Place.projected("EPSG:32633", offset=(5e5, 1, 2)))):
        assert Space.from_json(json.loads(json.dumps(space.as_json()))) == space


@pytest.mark.parametrize(
    "values",
    [[], {"up": "w"}, {"origin": "abc"}, {"meters_per_unit": 0}, {"credit": 1}, {"place": {}},
     {"place": {"site": [0, 91, 0]}}, {"place": {"crs": "x", "axes": [[1, 0, 0]] * 3}}],
)  # fmt: skip
def test_a_damaged_record_is_refused(values):
    with pytest.raises(InputError, match="damaged"):
        Space.from_json(values)


def test_other_coordinates_leave_a_scene_where_it_is_and_a_transform_moves_it():
    cloud = random_cloud(5).with_space(place=PLACE, meters_per_unit=1)
    change = Similarity(Similarity.between_frames("rfu", "rdf").orthogonal, 100, np.ones(3))
    changed = change_coordinates(cloud, change, Report())
    assert (changed.space.up, changed.space.meters_per_unit) == ("-y", 0.01)
    assert np.abs(on_earth(changed) - on_earth(cloud)).max() < 1e-5
    assert transform(cloud, change, Report()).space == cloud.space


def test_a_place_is_a_loss_and_an_up_is_not():
    def fitted(**space):
        report = Report()
        cloud = random_cloud(3, 0).with_space(**space)
        assert behaviour_of("cloud").fit(cloud, "x", Capabilities(), report).space == Space()
        return [(note.kind, note.subject) for note in report.notes]

    assert fitted(up="-y", meters_per_unit=1) == []
    assert fitted(up="z", meters_per_unit=0.01) == [("info", "up"), ("info", "units")]
    assert fitted(place=Place.at(1, 2), credit="A") == [
        ("dropped", "placement"),
        ("dropped", "credit"),
    ]


def test_a_merge_turns_and_scales_each_scene_to_the_first():
    one = random_cloud(1).replace(positions=[[0, 0, 200]])
    parts = [
        one.with_space(up="-y", meters_per_unit=1, credit="A"),
        one.with_space(up="z", meters_per_unit=0.01, credit="B"),
        one,
    ]
    merged = merge(parts, Limits(), Report())
    assert merged.positions.tolist() == [[0, 0, 200], [0, -2, 0], [0, 0, 200]]
    assert merged.space == Space(up="-y", meters_per_unit=1, credit="A; B")


@pytest.mark.parametrize(("up", "pitch"), [("z", 10), ("y", 50), ("-x", 90)])
def test_cameras_show_which_way_is_up_even_from_the_air(up, pitch):
    level = Similarity.from_degrees(-90 - pitch, 0, 0)
    back = earth.to_z_up(up).inverse()
    axes = [level.then(Similarity.from_degrees(0, 0, a)).then(back).orthogonal for a in (0, 180)]
    images = Images.from_centers(
        axes=axes, centers=np.zeros((2, 3)), names=("a", "b"), camera_ids=[1, 1]
    )
    cameras = CameraSet(cameras={1: Camera("PINHOLE", 4, 4, (1, 1, 2, 2))}, images=images)
    assert up_axis(cameras) == up_axis(random_cloud(1), cameras) == up
    assert up_axis(random_cloud(1).with_space(up="-z"), cameras) == "-z"
