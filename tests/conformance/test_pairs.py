"""From each format to each other, within the sum of their quantisation steps."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import convertkit
from convertkit.testing import assert_same_splats, random_cloud
from convertkit.testing.matching import match_splats
from tests.support.formats import FORMS

DIRECTION = np.array([2, -3, 6]) / 7


@pytest.mark.parametrize("first", FORMS)
@settings(max_examples=3)
@given(count=st.integers(1, 80), degree=st.integers(0, 4), seed=st.integers(0, 2**32))
def test_shape_and_colour_survive_any_pair(first, count, degree, seed, tmp_path):
    cloud = random_cloud(count, degree, seed)
    source, before = FORMS[first].write(cloud, tmp_path / "first")
    for second in FORMS.values():
        target = tmp_path / "second" / second.filename
        after = convertkit.convert(source, target, force=True, **second.options)
        found = convertkit.read(target, frame=0)
        kept = cloud.limited_to_sh_degree(found.sh_degree)
        dropped = [note for note in before.losses + after.losses if note.kind == "dropped"]
        assert bool(dropped) == (found.sh_degree < degree)
        allowed = FORMS[first].tolerances + second.tolerances
        assert_same_splats(found, kept, allowed)
        # The harmonics of a direction have a length of √(K / 4π), so they sum to at most K / √4π.
        reach = allowed.color + allowed.sh * found.sh_rest.shape[2] / np.sqrt(4 * np.pi)
        expected = kept.colors_along(DIRECTION)[match_splats(found, kept)]
        np.testing.assert_allclose(found.colors_along(DIRECTION), expected, atol=reach)


def test_any_bytes_of_a_splat_file_come_back_but_typed_quaternions_are_normalised(tmp_path):
    cloud = random_cloud(2, 0, rotations=[[2, 0, 0, 0], [0.25, 0.25, 0.25, 0.25]])
    path, _ = FORMS["splat"].write(cloud, tmp_path)
    records = np.fromfile(path, np.uint8).reshape(2, 32)
    assert records[:, 28:].tolist() == [[255, 128, 128, 128], [192] * 4]
    records = np.repeat(records, 500, 0)
    records[:, 24:] = np.random.default_rng(0).integers(0, 256, (1000, 8))
    convertkit.convert(records.tobytes(), path, source_format="splat", force=True)
    assert path.read_bytes() == records.tobytes()


@pytest.mark.parametrize("name", ["ply", "splat", "spz-3", "spz-4"])
def test_a_second_conversion_changes_no_value(name, tmp_path):
    cloud = random_cloud(rotations=np.tile([0.8, 0.2, -0.4, 0.4], (300, 1)))
    path, _ = FORMS[name].write(cloud, tmp_path / "first")
    again, _ = FORMS[name].write(convertkit.read(path), tmp_path / "second")
    assert again.read_bytes() == path.read_bytes()
