import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import convertkit
from convertkit import Report, UnsupportedError, UsageError
from convertkit.comparison.metrics import decibels, squared_error
from convertkit.rendering import CPU, Viewpoints
from convertkit.rendering.inference.search import likely_views
from convertkit.rendering.inference.sketch import Sketch
from convertkit.rendering.survey import Survey
from convertkit.rendering.viewpoints import viewpoints_of
from convertkit.runtime.parallel import using_threads
from tests.support.captured import captured, psnr
from tests.support.clouds import random_cloud, with_value
from tests.support.surfaces import dots, joined, on_sphere, wall

GARDEN = captured("garden")


@cache
def inferred(layout, degree=2):
    return Viewpoints.of(captured(layout).scene.limited_to_sh_degree(degree))


def eyes(views):
    return np.array([each.eye for each in views])


def same_places(views, others):
    gaps = np.linalg.norm(eyes(views)[:, None] - eyes(others), axis=2)
    return len(views) == len(others) and max(gaps.min(0).max(), gaps.min(1).max()) < 1e-5


@pytest.fixture
def run(tmp_path):
    """A trainer's output folder: the path of its PLY, and of the cameras that belong to it."""
    ply = tmp_path / "point_cloud/iteration_7000/point_cloud.ply"
    convertkit.write(GARDEN.scene, ply)
    convertkit.write(GARDEN.cameras, tmp_path / "cameras.json")
    return ply, tmp_path / "cameras.json"


@pytest.mark.parametrize(
    ("layout", "degree"), [("garden", 2), ("room", 2), ("forward", 2), ("garden", 0)]
)
def test_inferred_cameras_stand_near_the_real_ones_and_show_what_they_show(layout, degree):
    scene, _, real = captured(layout)
    seen = inferred(layout, degree)
    assert seen.basis == "inferred"
    gaps = np.linalg.norm(eyes(seen.judges)[:, None] - eyes(real), axis=2).min(1)
    assert np.median(gaps) < 1.6  # The cameras are 3 from their subject; old views were 15 away.
    loaded = CPU.load(scene)
    needed = loaded.weigh(real[::2]).shown
    shown = loaded.weigh([each.fitted_into((48, 48)) for each in seen.cameras]).shown
    assert needed[shown == 0].sum() < 0.02 * needed.sum()


def test_inferred_cameras_find_both_sides_from_which_a_wall_was_photographed():
    # The mean of the two directions is straight on, where no camera stood.
    x, _, z = eyes(inferred("two sides").cameras).T
    turns = np.degrees(np.arctan2(x, -z))
    assert min((turns < -25).mean(), (turns > 25).mean()) > 0.3


def test_splats_at_absurd_distances_are_no_witnesses():
    sketch = Sketch.of(with_value(random_cloud(300), "positions", slice(5), 1e30))
    assert len(sketch.points) > 200
    assert np.isfinite(np.square(sketch.points)).all()


def test_the_answer_is_the_same_on_any_threads_and_follows_the_scene():
    with using_threads(1):
        moved = Viewpoints.of(GARDEN.scene.replace(origin=(5e6, 0, 0)))
    first = inferred("garden", 2)
    np.testing.assert_allclose(eyes(moved.cameras) - (5e6, 0, 0), eyes(first.cameras), atol=1e-6)


@pytest.mark.parametrize(
    "scene",
    [
        dots(on_sphere(25_000), 0.015),
        GARDEN.scene[::3],
        random_cloud(1),
        with_value(random_cloud(50), "positions", slice(49), np.nan),
        dots(np.zeros((25_000, 3)), 0.1),
    ],
    ids=["an object", "a thinned capture", "one splat", "damaged", "no extent"],
)
def test_what_is_seen_from_all_round(scene):
    seen = Viewpoints.of(scene, report := Report())
    assert report.details["seen_from"] == {"basis": "all-round"}
    assert np.linalg.norm(np.mean([each.rotation[2] for each in seen.views], 0)) < 0.1


def test_no_judge_stands_behind_a_splat_that_fills_its_picture():
    ball = dots(on_sphere(3000), 0.04)
    judge = Viewpoints.of(ball).judges[0]
    veil = dots(judge.eye[None] + 0.15 * judge.rotation[2], 0.2, alpha=0.99)
    tinted = veil.replace(sh_dc=veil.sh_dc + 1)
    assert psnr(joined(ball, veil), joined(ball, tinted), [judge]) < 20
    assert convertkit.compare(joined(ball, veil), joined(ball, tinted)).psnr > 30


def test_cameras_are_found_in_a_trainers_folder(run):
    seen = Viewpoints.of(convertkit.read(run[0]), report := Report())
    assert report.details["seen_from"] == {"basis": "found", "capture": str(run[1])}
    assert same_places(seen.cameras, GARDEN.views)


@pytest.mark.parametrize("name", ["transforms.json", "sparse/0"])
def test_cameras_are_found_beside_a_ply_and_a_damaged_file_is_passed_over(name, tmp_path):
    convertkit.write(GARDEN.scene, tmp_path / "a.ply")
    (tmp_path / "cameras.json").write_text('[{"id": 0, "img_name"')
    target, format = (tmp_path / name, None) if "." in name else (tmp_path, "colmap")
    convertkit.write(GARDEN.cameras, target, format, force=True)
    assert same_places(Viewpoints.of(convertkit.read(tmp_path / "a.ply")).cameras, GARDEN.views)


@pytest.mark.parametrize("change", [("rotate", "90,0,0"), ("scale", 5)])
def test_found_cameras_in_other_coordinates_are_not_used(run, change):
    convertkit.write(convertkit.edit(GARDEN.cameras, change), run[1], force=True)
    survey = Survey(convertkit.read(run[0]))
    assert viewpoints_of(survey, report := Report(), for_framing=True).basis == "inferred"
    assert "were not used" in report.notes[0].message


def test_a_plain_conversion_does_not_look_for_cameras(run, monkeypatch):
    monkeypatch.setattr("convertkit.pipeline.seen_from._poses", None)
    report = convertkit.convert(run[0], run[0].with_suffix(".splat"))
    assert "seen_from" not in report.details
    with pytest.raises(UsageError, match="no effect"):
        convertkit.convert(run[0], run[0].with_name("b.ply"), seen_from=run[1])


def test_cameras_follow_edits_and_go_to_another_process(run):
    scene = convertkit.read(run[0], seen_from=run[1])
    edits = ("rotate", "30,50,70"), ("mirror", "x"), ("scale", 3), ("translate", "1,2,3")
    edited = pickle.loads(pickle.dumps(convertkit.edit(scene, *edits)))
    before, after = (CPU.load(c).draw(Viewpoints.of(c).cameras[0]).over() for c in (scene, edited))
    assert decibels(squared_error(before, after[:, ::-1])) > 45


def test_merged_scenes_keep_their_cameras_only_if_all_have_some(run):
    scene = convertkit.read(run[0], seen_from=run[1])
    other = convertkit.edit(scene, ("translate", "100,0,0"))
    assert len(Viewpoints.of(convertkit.merge([scene, other])).cameras) == 2 * len(GARDEN.views)
    assert convertkit.merge([scene, GARDEN.scene]).space.seen_from is None


def test_given_cameras_that_are_of_no_use_are_refused(run):
    with pytest.raises(UnsupportedError, match="holds no posed cameras"):
        convertkit.read(run[0], seen_from=run[0])
    convertkit.write(convertkit.edit(GARDEN.cameras, ("translate", "0,-500,0")), run[1], force=True)
    with pytest.raises(UsageError, match="do not show the scene"):
        Viewpoints.of(convertkit.read(run[0], seen_from=run[1]))


def test_compare_gives_the_figure_that_the_cameras_get(run):
    coarse = GARDEN.scene.replace(positions=np.round(GARDEN.scene.positions * 30) / 30)
    real = psnr(GARDEN.scene, coarse, GARDEN.views)
    assert convertkit.compare(run[0], coarse).psnr == pytest.approx(real, abs=1.5)
    assert convertkit.compare(GARDEN.scene, coarse).psnr == pytest.approx(real, abs=3)


def test_a_trained_scene_is_judged_as_its_held_out_cameras_judge_it(fox):
    coarse = fox.scene.limited_to_sh_degree(0)
    real = psnr(fox.scene, coarse, fox.held_out[::2])
    judges = Viewpoints.of(fox.scene).judges[:6]
    assert psnr(fox.scene, coarse, judges) == pytest.approx(real, abs=3)


@pytest.mark.parametrize(
    "name",
    ["sog/skull-sh3.sog", "compressed-ply/angel.compressed.ply", "splat/padilla-plant.splat"],
)
def test_real_objects_are_seen_from_all_round(name, shared_data):
    assert Viewpoints.of(convertkit.read(shared_data / name)).basis == "all-round"


def test_inferred_cameras_back_away_until_they_cover_a_large_site():
    field = wall(1, 0, half=(4, 1, 4), step=0.05)
    # The splats are so fine, for this lens, that 64 views would show only 68% of them.
    sketch = replace(Sketch.of(field), focal=12)
    assert likely_views(sketch, (0, -1, 0)).share_shown > 0.75
