import numpy as np
import pytest

import convertkit
from convertkit.model.cloud import checked_during
from tests.support.clouds import random_cloud

NAMES = "a.splat a.sog a.spz a.compressed.ply a.glb a.splat4d a.html a.png transforms.json"


@pytest.mark.parametrize("name", [*NAMES.split(), "lod-meta.json", "tileset.json"])
def test_a_scene_with_no_valid_splat_is_refused_with_the_cause(name, tmp_path):
    cloud = random_cloud(30, positions=np.full((30, 3), np.nan))
    with pytest.raises(convertkit.UnsupportedError, match="all 30 splats have a NaN"):
        convertkit.write(cloud, tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_a_checked_cloud_forgets_that_it_is_valid_when_its_values_change():
    cloud, sizes = checked_during(lambda rows: rows.stop - rows.start, random_cloud(20_000, 1))
    assert sum(sizes) == 20_000
    assert cloud.replace(comments=("a",)).limited_to_sh_degree(0)[5:].valid().all()
    assert not cloud.replace(colors=np.nan).valid().any()
    assert not cloud.replace(sh_rest=cloud.sh_rest * np.inf).valid().any()
    rotations = cloud.rotations.copy()
    rotations[-1] = 0
    spoilt, _ = checked_during(lambda rows: None, cloud.replace(rotations=rotations))
    assert np.flatnonzero(~spoilt.valid()).tolist() == [19_999]
