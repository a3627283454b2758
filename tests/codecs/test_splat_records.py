import pickle

import numpy as np
import pytest

from convertkit import Report
from convertkit.codecs.splat_records import RECORD, cloud_of_records, records_of

FIELDS = ("positions", "log_scales", "rotations", "opacity_logits", "sh_dc", "linear_scales")


@pytest.fixture
def records():
    records = np.random.default_rng(0).integers(0, 256, 32 * 37, np.uint8).view(RECORD)
    records["position"] = np.arange(-50, 61).reshape(-1, 3)
    records["scale"] = np.arange(111).reshape(-1, 3) / 7
    return records


def test_the_records_are_kept_until_the_cloud_changes(records):
    cloud = cloud_of_records(records, Report())
    assert cloud.valid().all()
    assert np.allclose(cloud.colors, records["rgba"][:, :3] / 255, atol=1e-6)
    assert records_of(cloud) is records
    assert records_of(cloud.replace(alphas=0.5)) is None
    assert records_of(cloud[1:]) is None


def test_slices_and_copies_agree_with_the_whole(records):
    cloud = cloud_of_records(records, Report())
    early = cloud[30:2:-3]
    for copy in (pickle.loads(pickle.dumps(cloud)), cloud.replace(comments=["kept"]), cloud):
        for name in FIELDS:
            assert np.array_equal(getattr(copy, name)[30:2:-3], getattr(early, name))
            assert not getattr(copy, name).flags.writeable


@pytest.mark.parametrize(
    ("field", "value", "is_valid"),
    [
        ("position", (0, 0, np.nan), False),
        ("position", (-np.inf, 0, 0), False),
        ("scale", (1, np.inf, 1), False),
        ("scale", (1, 1, -1), True),
        ("rotation", 128, True),
    ],
)
def test_records_that_are_invalid_or_need_repair_are_not_offered(field, value, is_valid, records):
    records[field][-1] = value
    cloud = cloud_of_records(records, Report())
    assert records_of(cloud) is None
    assert cloud.valid().tolist() == [True] * 36 + [is_valid]
