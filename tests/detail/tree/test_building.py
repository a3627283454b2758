from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest

from convertkit import GaussianCloud, Report, UnsupportedError, UsageError
from convertkit.detail.tree import build_tree, building
from convertkit.detail.tree.building import default_levels
from convertkit.model.cloud import merge_clouds
from convertkit.model.tiles import splat_bounds
from convertkit.model.tiles.joining import flattened
from convertkit.rendering import CPU, View, render
from convertkit.runtime.parallel import using_threads
from tests.detail.shrinking.scenes import painted_wall, seen_from
from tests.support.clouds import assert_identical, notes, with_value
from tests.support.trees import numbered_cloud


@pytest.fixture(scope="module")
def scene():
    return build_tree(numbered_cloud(), levels=4, tile_splats=200)


def test_the_finest_level_is_the_cloud_cut_into_boxes_that_do_not_overlap(scene):
    clouds = [content.load() for content in scene.contents(0)]
    assert list(map(len, clouds)) == [125] * 8
    whole = merge_clouds(clouds, Report())
    assert_identical(whole[np.argsort(whole.extras["id"])], numbered_cloud())
    for a, b in combinations([cloud.positions for cloud in clouds], 2):
        assert ((a.max(0) <= b.min(0)) | (b.max(0) <= a.min(0))).any()


def test_each_level_has_half_the_splats_and_a_larger_error(scene):
    for leaf in scene.root.leaves():
        assert [len(leaf.levels[level].load()) for level in range(4)] == [125, 63, 32, 16]
        errors = [leaf.levels[level].error for level in range(4)]
        assert errors[0] == 0 < errors[1] < errors[2] < errors[3]


def test_every_box_touches_the_splats_in_it(scene):
    for tile in scene.root.walk():
        contents = (each for level in range(4) for each in tile.contents(level))
        boxes = np.array([splat_bounds(content.load()) for content in contents])
        np.testing.assert_array_equal(tile.bounds, [boxes[:, 0].min(0), boxes[:, 1].max(0)])


def test_a_wall_shows_no_seam_where_tiles_of_different_levels_meet():
    count = 64 * 64
    grid = np.indices((64, 64)).reshape(2, -1).T + np.random.default_rng(0).random((count, 2)) / 3
    wall = GaussianCloud.from_physical(
        positions=np.column_stack([grid, np.zeros(count)]),
        scales=np.tile([0.9, 0.9, 0.01], (count, 1)),
        rotations=np.tile([1, 0, 0, 0], (count, 1)),
        alphas=np.full(count, 0.9),
        colors=np.ones((count, 3)),
    )
    leaves = build_tree(wall, levels=4, tile_splats=1024).root.leaves()
    view = View.looking_at([32, 32, -60], [32, 32, 0], up=[0, -1, 0], size=(96, 96), fov=45)

    def picture(*levels):
        clouds = [leaf.levels[level].load() for leaf, level in zip(leaves, levels, strict=True)]
        return render(merge_clouds(clouds, Report()), view, (0, 0, 0))[..., 0]

    for levels in [(0, 3, 3, 0), (3, 3, 3, 3), (1, 2, 3, 0)]:
        shown = picture(*levels)
        darkest_line = min(shown.mean(0).min(), shown.mean(1).min())
        assert darkest_line > shown.mean() - 0.05 > 0.8


def test_invalid_splats_are_left_out_and_counted():
    cloud = with_value(numbered_cloud(50), "positions", (slice(3), 0), np.nan)
    assert build_tree(cloud, report=(report := Report())).count() == 47
    assert notes(report, "dropped") == {"invalid_splats": 3}
    with pytest.raises(UnsupportedError, match="all 3 splats have a NaN"):
        build_tree(cloud[:3])


@pytest.mark.parametrize(
    ("count", "levels"), [(1, 1), (500, 1), (8192, 6), (10**6, 7), (10**7, 9), (10**8, 12)]
)
def test_the_default_number_of_levels(count, levels):
    assert default_levels(count) == levels


def test_levels_are_made_for_where_the_scene_is_seen_from():
    plain = painted_wall(2000, sh_degree=0)
    # The cameras see only the left of the wall.
    seen = seen_from(plain, [(-0.6, y, -0.7) for y in np.linspace(-0.7, 0.7, 5)])
    view = View.looking_at([-0.6, 0.1, -0.7], [-0.6, 0.1, 0], up=[0, -1, 0], size=(64, 64), fov=50)
    errors = {}
    for cloud in (plain, seen):
        coarse = flattened(build_tree(cloud, levels=4, report=(report := Report())), 3)
        error = np.mean((render(coarse, view) - render(plain, view)) ** 2)
        errors[report.details["seen_from"]["basis"]] = error
    assert errors["given"] < 0.8 * errors["all-round"]


def test_an_unknown_effort_is_refused():
    with pytest.raises(UsageError, match="merge, weigh, refit"):
        build_tree(numbered_cloud(), effort="high")


def test_merging_alone_asks_for_no_viewpoints_and_no_renderer():
    build_tree(numbered_cloud(), effort="merge", renderer_for=None, report=(report := Report()))
    assert "seen_from" not in report.details


def test_refits_mend_the_levels_by_the_given_renderer_on_any_number_of_threads():
    wall, loaded = painted_wall(1200, sh_degree=1), []
    renderer = SimpleNamespace(load=lambda cloud: loaded.append(len(cloud)) or CPU.load(cloud))
    view = View.looking_at([0.3, -0.4, -2.5], [0, 0, 0], up=[0, -1, 0], size=(96, 96), fov=45)

    def coarsest(threads, **options):
        with using_threads(threads):
            return flattened(build_tree(wall, levels=3, tile_splats=600, **options), 2)

    refitted = coarsest(1, renderer_for=lambda _seconds: renderer)
    assert set(loaded) == {600, 1200, 300}
    assert_identical(refitted, coarsest(3))
    mended, merged = (
        np.mean((render(each, view) - render(wall, view)) ** 2)
        for each in (refitted, coarsest(1, effort="weigh"))
    )
    assert mended < 0.8 * merged


def test_a_scene_too_large_to_keep_gives_the_same_tree(scene, monkeypatch):
    monkeypatch.setattr(building, "_MOST_KEPT_BYTES", 0)
    lazy = build_tree(numbered_cloud(), levels=4, tile_splats=200)
    for level in (0, 3):
        assert_identical(flattened(lazy, level), flattened(scene, level))
