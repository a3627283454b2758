from dataclasses import replace

import numpy as np
import pytest

import convertkit
from convertkit import Report
from convertkit.detail.tree import build_tree
from convertkit.maths import Similarity
from convertkit.model import Place, map_clouds, transform
from convertkit.model.kinds import behaviour_of
from convertkit.model.tally import summarize
from convertkit.model.tiles import splat_bounds
from tests.support.clouds import notes, random_cloud


@pytest.fixture(scope="module")
def scene():
    return build_tree(random_cloud(400, 1), levels=3, tile_splats=100)


@pytest.mark.parametrize("origin", [(0, 0, 0), (5, 6, 7), (6e5, 5e6, 200)])
def test_boxes_and_errors_follow_a_transform(origin):
    scene = build_tree(random_cloud(400, 0, origin=origin), levels=2, tile_splats=100)
    motion = replace(Similarity.from_degrees(0, 90, 0), scale=2.0, translation=np.array([1, 2, 3]))
    moved = transform(scene, motion, Report())
    for before, after in zip(scene.root.leaves(), moved.root.leaves(), strict=True):
        boxes = np.array([splat_bounds(content.load()) for content in after.levels.values()])
        np.testing.assert_allclose(
            after.bounds, [boxes[:, 0].min(0), boxes[:, 1].max(0)], atol=1e-4
        )
        assert after.levels[1].error == 2 * before.levels[1].error


def test_a_selection_recounts_every_level_and_reports_the_finest_once(scene):
    def left_half(cloud, report):
        report.add("info", "seen", "splats seen", len(cloud))
        return cloud[cloud.positions[:, 0] < 1]

    cropped = map_clouds(scene, left_half, report := Report())
    for level in range(3):
        whole = convertkit.read(cropped, kind="cloud", level=level)
        assert 0 < cropped.count(level) == len(whole) < scene.count(level)
    assert notes(report, "info") == {"seen": 400}


def test_an_edit_that_knows_nothing_of_tiles_gets_the_finest_level(scene, tmp_path):
    report = convertkit.convert(scene, tmp_path / "lod-meta.json", edits=["sort"], levels=2)
    assert report.output["level_counts"] == [400, 200]


def test_transforms_selections_and_fewer_sh_keep_the_tree(scene, tmp_path):
    edits = [("translate", (1, 0, 0)), ("crop-box", (-9, -9, -9, 2, 9, 9))]
    report = convertkit.convert(scene, tmp_path / "lod-meta.json", edits=edits, sh_degree=0)
    facts = convertkit.info(tmp_path)
    assert facts["level_counts"] == report.output["level_counts"]
    assert (facts["levels"], facts["sh_degree"]) == (3, 0)
    assert 100 < facts["count"] < 300


def test_merged_inputs_get_one_new_tree(scene, tmp_path):
    report = convertkit.convert([scene, random_cloud(100)], tmp_path / "lod-meta.json", levels=2)
    assert report.output["level_counts"] == [500, 250]


def test_verification_finds_damage_in_a_coarse_level(scene):
    def spoiled(content, level):
        return content.map(lambda each: each.replace(positions=each.positions + (level == 2)))

    behaviour = behaviour_of("tiles")
    tallies = behaviour.tally_errors(scene, scene.map_contents(spoiled), lambda *_: None)
    assert summarize(tallies)["position"].worst == pytest.approx(3**0.5, rel=1e-4)


def test_a_tree_keeps_its_place_as_a_cloud(scene):
    place = Place.at(8, 47)
    assert convertkit.read(scene.with_space(place=place), kind="cloud").space.place == place
