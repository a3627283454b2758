import pytest

import convertkit
from tests.support.clouds import notes, random_cloud


def test_level_in_place_of_levels_is_refused(tmp_path):
    with pytest.raises(convertkit.UsageError, match="--level would have no effect"):
        convertkit.write(random_cloud(20, 0), tmp_path / "a/lod-meta.json", level=1)
    convertkit.write(random_cloud(20, 0), tmp_path / "a/lod-meta.json", levels=2)
    report = convertkit.convert(tmp_path / "a", tmp_path / "b/lod-meta.json", level=1)
    assert (report.output["count"], notes(report, "warning")) == (10, {})


def test_opacity_goes_above_one_only_where_the_output_holds_it(tmp_path):
    dense = random_cloud(200, 0, opacity_logits=[9] * 200, log_scales=[[-1, -1, -1]] * 200)
    for version in (2, 3):
        index = tmp_path / f"{version}/lod-meta.json"
        report = convertkit.write(dense, index, levels=3, level_effort="merge", sog_version=version)
        assert report.losses == []
        assert (convertkit.read(index, level=2).alphas.max() > 1) == (version == 3)
