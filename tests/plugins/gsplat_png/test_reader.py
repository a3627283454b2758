import io
import json

import numpy as np
import pytest

import convertkit
from convertkit import InputError, LimitError, Limits, Report
from tests.plugins.gsplat_png.specimens import example_files, npz, png
from tests.storage.folders import tarred
from tests.support.clouds import notes, vectors
from tests.support.vectors import save, zipped

META, CENTROIDS = (vectors("gsplat-png")[key] for key in ("meta", "centroids"))


def with_meta(**entries):
    return {"meta.json": json.dumps(META | entries).encode()}


def test_the_folder_its_index_and_an_archive_of_it_are_recognised(tmp_path):
    save(example_files(), tmp_path)
    for source in (tmp_path, tmp_path / "meta.json", tarred(example_files())):
        assert convertkit.info(source)["format"] == "gsplat-png"
        assert convertkit.read(source).sh_rest[1, 2] == pytest.approx([0, 0.5, 1.275], abs=1e-6)


def test_other_arrays_are_columns_or_reported(tmp_path):
    files = with_meta(label={"shape": [3]}, features={"shape": [3, 32]})
    save(example_files() | files | {"label.npz": npz(arr=[7, 8, 9])}, tmp_path)
    cloud = convertkit.read(tmp_path, report=(report := Report()))
    assert cloud.extras["label"].tolist() == [7, 8, 9]
    assert "extras" in notes(report, "dropped")


def test_an_empty_shn_is_degree_0(tmp_path):
    save(example_files() | with_meta(shN={"shape": [3, 0, 3]}), tmp_path)
    assert convertkit.read(tmp_path).sh_degree == 0
    assert [fault.severity for fault in convertkit.check(tmp_path)] == ["warning"]


def test_the_folder_of_ranks_is_one_scene(tmp_path):
    for rank in ("rank0", "rank1"):
        save(example_files(), tmp_path / rank)
    assert len(convertkit.read(tmp_path)) == convertkit.info(tmp_path)["count"] == 6
    convertkit.read(tmp_path / "rank0", report=(report := Report()))
    assert "ranks" in notes(report, "warning")


def huge_npz():
    header = {"descr": "|u1", "fortran_order": False, "shape": (10**12, 9)}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return zipped({"centroids.npy": file.getvalue()})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"scales.png": png([[0, 0, 0]] * 4)}, "4 × 1 pixels for 3 splats"),
        ({"quats.png": b"text"}, "not a sound PNG"),
        ({"shN.npz": npz(centroids=np.uint8(CENTROIDS), labels=[0, 1, 2])}, "outside its 2"),
        ({"shN.npz": npz(centroids=np.array([None]), labels=[0])}, "does not hold numbers"),
        ({"shN.npz": huge_npz()}, "centroids is damaged"),
        (with_meta(scales={"shape": [3, 3]}), "scales needs mins and maxs"),
        (with_meta(**{"../secret": {"shape": [3]}}), "secret"),
    ],
)
def test_damage_is_named(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        convertkit.read(save(example_files() | change, tmp_path))


@pytest.mark.parametrize("limit", ["splats", "header_bytes", "decompressed_bytes"])
def test_limits(tmp_path, limit):
    with pytest.raises(LimitError):
        convertkit.read(save(example_files(), tmp_path), limits=Limits(**{limit: 2}))
