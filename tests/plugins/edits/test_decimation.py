import numpy as np
import pytest

import convertkit
from convertkit import Report, UsageError, edit
from tests.support.clouds import assert_identical, notes, random_cloud, with_value
from tests.support.surfaces import wall

CLOUD = random_cloud()


@pytest.mark.parametrize(("value", "count"), [(100, 100), ("0.2k:weigh", 200), ("50%:Merge", 150)])
def test_counts_and_efforts(value, count):
    assert len(edit(CLOUD, ("decimate", value))) == count


def test_a_scene_within_the_budget_is_unchanged():
    assert_identical(edit(CLOUD, ("decimate", "1m")), CLOUD)


@pytest.mark.parametrize("value", ["0", "150%", "half", "50%:", "50%:hard"])
def test_a_malformed_value_is_refused(value):
    with pytest.raises(UsageError, match="--decimate"):
        edit(CLOUD, ("decimate", value))


def test_invalid_splats_are_dropped_and_reported():
    damaged, report = with_value(CLOUD, "positions", 3, np.nan), Report()
    assert edit(damaged, ("decimate", "100:merge"), report=report).valid().all()
    assert notes(report, "dropped") == {"invalid_splats": 1}


@pytest.mark.parametrize(
    ("name", "options", "above_one"),
    [("a.ply", {}, False), ("a.sog", {}, False), ("a.sog", {"sog_version": 3}, True)],
)
def test_opacity_exceeds_one_only_where_readers_expect_it(name, options, above_one, tmp_path):
    steps = [("decimate", "25%:merge")]
    sheet = wall(1, 0, step=0.2, alpha=0.99)
    report = convertkit.convert(sheet, tmp_path / name, edits=steps, **options)
    assert (convertkit.read(tmp_path / name).alphas.max() > 1) == above_one
    assert "opacity" not in notes(report, "clamped")


def test_invalid_splats_are_counted_once_and_not_as_merged(tmp_path):
    damaged = with_value(CLOUD.limited_to_sh_degree(0), "positions", slice(10), np.nan)
    edit(damaged, ("decimate", "100:merge"), report=(report := Report()))
    assert notes(report, "info")["decimate"] == 190
    report = convertkit.convert(damaged, tmp_path / "a.splat", target_size=3200)
    kept = report.output["count"]
    assert notes(report, "dropped") == {"invalid_splats": 10, "splats": 290 - kept}
