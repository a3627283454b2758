import numpy as np
import pytest

import convertkit
from convertkit import GaussianCloud, UnsupportedError
from convertkit.cli import main
from tests.plugins.alignment.parts import miss, moved_at_random, parts_of, size_of
from tests.support.cameras import random_cameras


def land(seed, count=4000, *, hills=0.06, paint=0.2):
    """Synthetic ground of 2 × 2, with random hills and blotches."""
    rng = np.random.default_rng(seed)
    flat = rng.uniform(-1, 1, (count, 2))
    waves = np.cos(flat @ rng.normal(0, 5, (2, 48)) + rng.uniform(0, 7, 48))
    fields = waves.reshape(count, 4, 12).sum(2) / 2.5
    return GaussianCloud.from_physical(
        positions=np.column_stack([flat, hills * fields[:, 0]]),
        scales=np.full((count, 3), 0.02),
        rotations=np.tile([1, 0, 0, 0], (count, 1)),
        alphas=np.full(count, 0.9),
        colors=0.5 + paint * fields[:, 1:],
    )


def aligned(cloud, other, folder, **options):
    convertkit.write(other, path := folder / "other.ply", force=True)
    return convertkit.edit(cloud, ("align-to", path), **options)


@pytest.mark.parametrize("only", [{"hills": 0}, {"paint": 0, "hills": 0.1}])
def test_colour_alone_or_shape_alone_is_enough(only, tmp_path):
    scene, rng = land(0, 8000, **only), np.random.default_rng(0)
    part, other = parts_of(scene, rng)
    found = aligned(moved_at_random(part, rng), other, tmp_path)
    assert miss(found, part) < 0.005 * size_of(scene)


def test_a_darker_scan_joins_a_surveyed_one_and_takes_its_place(tmp_path, capsys):
    pytest.importorskip("pyproj")
    scene, rng = land(1), np.random.default_rng(1)
    part, other = parts_of(scene, rng)
    other, origin = other.with_space(up="z"), (500_000, 5_678_000, 260)
    scan = convertkit.edit(moved_at_random(part, rng), ("exposure", -1))
    a, b, both = (str(tmp_path / f"{name}.ply") for name in ("a", "b", "both"))
    convertkit.write(other.replace(origin=origin), a, crs="EPSG:32633")
    convertkit.write(scan.with_space(up="x", meters_per_unit=0.01), b)
    assert main([b, "--align-to", a, a, both, "--merge"]) == 0
    printed = "".join(capsys.readouterr())
    assert "--rotate" in printed
    assert "a median of" in printed
    found = convertkit.read(both)
    assert found.space.place.crs == "EPSG:32633"
    assert found.space.replace(origin=origin) == convertkit.read(a).space
    assert miss(found[: len(part)], part.replace(origin=origin)) < 0.005 * size_of(scene)


def test_the_result_does_not_depend_on_threads_or_invalid_splats(tmp_path):
    part, other = parts_of(land(2, 1600), np.random.default_rng(2), shared=1)
    spoilt = part[np.arange(-1, len(part))]
    spoilt = spoilt.replace(positions=np.vstack([[np.nan] * 3, part.positions]))
    one = aligned(part, other, tmp_path, threads=1)
    assert np.array_equal(one.positions, aligned(spoilt, other, tmp_path, threads=3).positions[1:])


@pytest.mark.parametrize(
    ("scene", "other", "message"),
    [
        (land(3, 800), land(4, 800), "do not overlap"),
        (land(3, 500, hills=0, paint=0), land(4, 500, hills=0, paint=0), "do not overlap"),
        (land(3, 50), land(3, 500), "fewer than 200"),
        (land(3, 300).replace(positions=np.ones((300, 3))), land(3, 500), "a single point"),
    ],
)
def test_scans_that_share_nothing_are_refused(scene, other, message, tmp_path):
    with pytest.raises(UnsupportedError, match=message):
        aligned(scene, other, tmp_path)


def test_a_scan_that_fits_in_two_places_is_refused(tmp_path):
    scene = land(5, 700)
    twice = scene[np.tile(np.arange(len(scene)), 2)]
    twice = twice.replace(
        positions=np.vstack([scene.positions, np.add(scene.positions, (3, 0, 0))])
    )
    with pytest.raises(UnsupportedError, match="no single fit stands out"):
        aligned(scene, twice, tmp_path)


def test_cameras_are_no_scan(tmp_path):
    convertkit.write(random_cameras(2), path := tmp_path / "transforms.json")
    with pytest.raises(UnsupportedError, match="needs splats"):
        convertkit.edit(land(0, 300), ("align-to", path))
