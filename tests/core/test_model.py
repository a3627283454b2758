import dataclasses
import mmap
import pickle
import tempfile

import numpy as np
import pytest

from convertkit import CloudSequence, GaussianCloud, OutputError, Report
from convertkit.model.deviations import summarize, tally_errors
from convertkit.runtime import allocate, memory, thread_count, thread_map
from convertkit.runtime.parallel import using_threads
from tests.support.clouds import assert_identical, random_cloud, with_value


def test_shapes_are_checked():
    with pytest.raises(ValueError, match=r"rotations has shape \(300, 3\)"):
        random_cloud(rotations=np.zeros((300, 3)))
    with pytest.raises(ValueError, match="K must be"):
        random_cloud(sh_rest=np.zeros((300, 3, 4)))
    with pytest.raises(ValueError, match="label"):
        random_cloud(extras={"label": np.zeros(2)})


def test_a_cloud_is_immutable_and_leaves_the_callers_arrays_writable():
    positions = np.zeros((300, 3), np.float32)
    cloud = random_cloud(positions=positions)
    with pytest.raises(ValueError, match="read-only"):
        cloud.positions[0] = 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        cloud.render_mode = "2dgs"
    assert positions.flags.writeable


def test_physical_values():
    half = np.sqrt(0.5)
    cloud = GaussianCloud.from_physical(
        positions=[[0, 0, 0]],
        scales=[[1, 2, 0]],
        rotations=[[3 * half, 0, 0, 3 * half]],
        alphas=[1],
        colors=[[0.5, 0.78209479, 0]],
    )
    np.testing.assert_allclose(cloud.covariances, [np.diag([4, 1, 0])], atol=1e-6)
    np.testing.assert_allclose(cloud.sh_dc[0, :2], [0, 1], atol=1e-6)
    assert np.isfinite(cloud.opacity_logits).all()
    assert cloud.alphas == pytest.approx(1)


def test_linear_values_follow_their_splats_and_never_go_stale():
    cloud = random_cloud(linear_alphas=np.linspace(0, 1.5, 300))
    assert cloud[np.array([299])].alphas == 1.5
    assert cloud.replace(comments=["x"]).alphas.max() == 1.5
    assert cloud.replace(opacity_logits=np.zeros(300)).alphas.max() == 0.5
    assert dataclasses.replace(cloud, opacity_logits=np.zeros(300)).alphas.max() == 0.5
    copy = pickle.loads(pickle.dumps(cloud))
    assert_identical(copy, cloud)
    assert copy.alphas.max() == 1.5


@pytest.mark.parametrize(
    ("name", "value", "valid"),
    [
        ("positions", np.nan, False),
        ("positions", [np.inf, -np.inf, 0], False),
        ("positions", 3e38, True),
        ("log_scales", -np.inf, True),
        ("log_scales", [-np.inf, np.inf, 0], False),
        ("rotations", 0, False),
        ("rotations", [1, -1, 0, 0], True),
        ("opacity_logits", np.inf, True),
        ("opacity_logits", np.nan, False),
        ("sh_rest", np.inf, False),
    ],
)
def test_validity(name, value, valid):
    assert with_value(random_cloud(3), name, 1, value).valid().tolist() == [True, valid, True]


def test_a_sequence_loads_only_what_is_asked_for():
    loaded = []
    clip = CloudSequence(frame_count=10**6, load=lambda i: loaded.append(i) or random_cloud(2))
    assert len(clip.map(lambda cloud: cloud[:1])[-1]) == 1
    assert loaded == [999_999]


def test_errors_ignore_which_axis_is_called_x():
    cloud = random_cloud(1, log_scales=[[-1, -2, -3]], rotations=[[1, 0, 0, 0]])
    relabelled = cloud.replace(log_scales=[[-2, -1, -3]], rotations=[[1, 0, 0, 1]])
    assert max(e.worst for e in summarize(tally_errors(cloud, relabelled)).values()) < 1e-5
    turned = cloud.replace(rotations=[[np.cos(0.1), np.sin(0.1), 0, 0]])
    errors = summarize(tally_errors(cloud, turned))
    assert errors["rotation"].worst == pytest.approx(np.degrees(0.2))
    assert errors["covariance"].worst > 0.01


def test_like_notes_add_up_and_losses_come_first():
    report = Report()
    report.add("info", "a", "fine")
    for count in (2, 0, 3):
        report.add("clamped", "scales", "small", count)
    report.add("dropped", "none", "nothing", 0)
    assert [str(note) for note in report.notes] == ["clamped: small (5)", "info: fine"]
    assert len(report.losses) == 1


def test_arrays_past_the_budget_go_to_a_file_until_others_are_freed(monkeypatch):
    def is_mapped(array):
        while isinstance(array, np.ndarray) and array.base is not None:
            array = array.base
        return isinstance(getattr(array, "obj", array), mmap.mmap)

    monkeypatch.setattr(memory, "_in_ram", {})
    monkeypatch.setattr(memory, "RAM_BUDGET", 6 << 20)
    first, second = allocate((1 << 20,)), allocate((1 << 19, 2))
    assert (is_mapped(first), is_mapped(second)) == (False, True)
    assert not second.any()
    del first
    assert not is_mapped(allocate((1 << 20,)))


def test_without_room_for_files_only_huge_arrays_are_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    monkeypatch.setattr(memory, "RAM_BUDGET", 0)
    assert allocate(1 << 21).flags.owndata
    with pytest.raises(OutputError, match="set TMPDIR"):
        allocate(1 << 29)


def test_thread_map_is_ordered_bounded_and_not_nested():
    started = []
    with using_threads(3):
        results = thread_map(lambda i: started.append(i) or (i, thread_count()), range(100))
        assert next(results) == (0, 1)
        assert len(started) <= 7
        assert list(results) == [(i, 1) for i in range(1, 100)]
