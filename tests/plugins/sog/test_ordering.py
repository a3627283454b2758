import numpy as np

import convertkit
from convertkit_plugins.sog import ordering
from tests.support.clouds import random_cloud


def test_copies_of_an_object_cost_little_more_than_their_positions(tmp_path):
    one = random_cloud(2000, 0)
    copies = one[np.arange(12_000) % 2000]
    street = copies.replace(positions=copies.positions + 9 * (np.arange(12_000) // 2000)[:, None])
    single, repeated = (
        convertkit.write(each, tmp_path / "a.sog", force=True).details["sog"]["image_bytes"]
        for each in (one, street)
    )
    for name in ("quats.webp", "scales.webp", "sh0.webp"):
        assert repeated[name] < 1.3 * single[name]


def test_splats_stay_within_their_runs(tmp_path):
    cloud = random_cloud(900, 0).replace(extras={"row": np.arange(900)})
    convertkit.write(cloud, tmp_path / "a.sog", sog_version=3, sog_runs="300,0,1,599")
    rows = convertkit.read(tmp_path / "a.sog").extras["row"]
    assert not np.array_equal(rows, np.arange(900))
    assert np.array_equal(np.concatenate([*map(np.sort, np.split(rows, [300, 301]))]), range(900))


def test_each_run_is_sorted_by_itself_however_it_is_divided(monkeypatch):
    monkeypatch.setattr(ordering, "_SORTED_AT_ONCE", 50)
    keys = np.random.default_rng(0).integers(0, 99, 500).astype(np.uint64) << 40
    expected = np.lexsort([keys, np.repeat([0, 1, 2], [401, 0, 99])])
    assert np.array_equal(ordering.sorted_order(keys, [401, 0, 99]), expected)
