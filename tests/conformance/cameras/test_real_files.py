"""Real captures through every writer, judged by pycolmap's projection."""

import numpy as np
import pytest

import convertkit
from convertkit import InputError
from tests.conformance.cameras.oracle import worst_pixel_error
from tests.support.clouds import notes

SOURCES = {
    "cameras-json/inria-snowmiku-cameras.json": "cameras-json",
    "colmap/amme5710-rigs-frames-bin": "colmap",
    "colmap/statue-of-liberty-bin": "colmap",
    "colmap/statue-of-liberty-txt": "colmap",
    "metashape/bitbyt3r-cameras.xml": "metashape",
    "metashape/geograypher-georef-cameras.xml": "metashape",
    "transforms/blender-lego-nerfstudio-test.json": "nerfstudio",
    "transforms/nerfstudio-mp-project2/transforms.json": "nerfstudio",
}
WRITERS = [
    ("colmap", "binary", {}),
    ("colmap", "text", {"colmap_text": True}),
    ("nerfstudio", "transforms.json", {}),
    ("cameras-json", "cameras.json", {}),
]


@pytest.mark.parametrize("name", SOURCES)
def test_points_land_on_the_same_pixels(name, shared_data, tmp_path):
    source, checked = shared_data / name, 0
    reading = {"nerfstudio_size": "800x800"} if "lego" in name else {}
    reading |= {"metashape_local": True} if SOURCES[name] == "metashape" else {}
    cameras = convertkit.read(source, **reading)
    for format, output, options in WRITERS:
        report = convertkit.write(cameras, tmp_path / output, format, **options)
        if "intrinsics" in notes(report, "dropped"):
            assert format == "cameras-json"
        else:
            assert worst_pixel_error(source, SOURCES[name], tmp_path / output, format) < 1e-6
            checked += 1
    assert checked >= 3


@pytest.mark.parametrize("name", [name for name in SOURCES if SOURCES[name] == "colmap"])
@pytest.mark.parametrize("text", [False, True])
def test_colmap_to_colmap_loses_nothing(name, text, shared_data, pycolmap, tmp_path):
    source, ours = shared_data / name, tmp_path / "ours"
    convertkit.convert(source, ours, target_format="colmap", colmap_text=text, strict=True)

    def rewritten(folder):
        pycolmap.Reconstruction(folder).write_binary(tmp_path)
        return {path.name: path.read_bytes() for path in tmp_path.glob("*.bin")}

    assert rewritten(ours / "sparse/0") == rewritten(source)


def test_a_georeferenced_chunk_keeps_float64(shared_data):
    source = shared_data / "metashape/geograypher-georef-cameras.xml"
    world = convertkit.read(source, report=(report := convertkit.Report())).images.centers
    local = convertkit.read(source, metashape_local=True).images.centers
    assert notes(report, "dropped")["images"] == 922 - 915
    assert np.linalg.norm(world, axis=1) == pytest.approx(6.37e6, rel=0.005)
    stretch = np.divide(*(np.linalg.norm(each[100:] - each[0], axis=1) for each in (world, local)))
    assert stretch == pytest.approx(stretch[0], rel=1e-9)


def test_a_chunk_with_nothing_aligned(shared_data):
    source = shared_data / "metashape/hwiyoung-unaligned-cameras.xml"
    assert convertkit.info(source)["unaligned"] == 120
    with pytest.raises(InputError, match="none of its 120 photos is aligned"):
        convertkit.read(source)


def test_sparse_points_become_splats_and_splats_seed_a_workspace(shared_data, pycolmap, tmp_path):
    source = shared_data / "colmap/statue-of-liberty-bin"
    convertkit.convert(source, tmp_path / "points.ply")
    edits = [("seed-points", tmp_path / "points.ply")]
    convertkit.convert(source, tmp_path / "seeded", target_format="colmap", edits=edits)

    def points(folder):
        found = pycolmap.Reconstruction(folder).points3D.values()
        return sorted([*point.xyz, *point.color] for point in found)

    np.testing.assert_allclose(points(tmp_path / "seeded/sparse/0"), points(source), atol=1e-5)
