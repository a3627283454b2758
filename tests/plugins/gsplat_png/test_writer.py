import json

import numpy as np
import pytest
from PIL import Image

import convertkit
from convertkit import OutputError
from convertkit_plugins.gsplat_png import writer
from tests.support.clouds import example_cloud, notes, random_cloud, vectors, with_value


def write(cloud, folder, **keywords):
    return convertkit.write(cloud, folder, "gsplat-png", **keywords)


def test_the_pixels_of_the_vector(tmp_path):
    write(example_cloud(), tmp_path)
    given, meta = vectors("gsplat-png"), json.loads((tmp_path / "meta.json").read_text())
    assert {n: e["shape"] for n, e in meta.items()} == {
        n: e["shape"] for n, e in given["meta"].items()
    }
    for name, pixels in given["pixels"].items():
        with Image.open(tmp_path / name) as image:
            assert np.asarray(image).reshape(3, -1).tolist() == pixels, name


@pytest.mark.parametrize(("count", "size"), [(16, (4, 4)), (15, (5, 3)), (13, (13, 1))])
def test_no_splat_is_dropped_to_make_a_square(tmp_path, count, size):
    write(random_cloud(count, 0), tmp_path)
    with Image.open(tmp_path / "sh0.png") as image:
        assert image.size == size


def test_more_splats_than_entries_share_them(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_MOST_ENTRIES", 8)
    kinds = random_cloud(4, 3).sh_rest
    report = write(random_cloud(300, 3, sh_rest=kinds[np.arange(300) % 4]), tmp_path, verify=True)
    with np.load(tmp_path / "shN.npz") as arrays:
        assert len(arrays["centroids"]) <= 8
    assert report.errors["sh"].worst < 0.8 / 255


def test_infinite_values_do_not_spoil_the_ranges(tmp_path):
    cloud = with_value(random_cloud(20, 0), "opacity_logits", 0, np.inf)
    report = write(with_value(cloud, "log_scales", (1, 2), -np.inf), tmp_path, verify=True)
    assert notes(report, "clamped") == {"scales": 1}
    assert report.errors["opacity"].worst < 0.006


def test_columns_with_unsafe_names_are_dropped(tmp_path):
    extras = dict.fromkeys(["label", "Label", "../a", "SHN", "nul"], np.arange(3))
    report = write(random_cloud(3, 0, extras=extras), tmp_path)
    assert [file.name for file in tmp_path.glob("*.npz")] == ["label.npz"]
    assert notes(report, "dropped") == {"extras": 4}


def test_only_its_own_old_files_are_replaced(tmp_path):
    write(random_cloud(3, 1), tmp_path)
    (tmp_path / "label.npz").write_text("the user's")
    write(random_cloud(3, 0), tmp_path, force=True)
    assert [file.name for file in tmp_path.glob("*.npz")] == ["label.npz"]
    with pytest.raises(OutputError):
        write(random_cloud(3, 0, extras={"label": np.arange(3)}), tmp_path, force=True)
