import json

import numpy as np
import pytest

import convertkit
from convertkit.testing import Tolerances, assert_same_splats
from tests.support import vectors as v
from tests.support.clouds import notes, vectors
from tests.support.trees import lcc2_files, lcc_files

GRID = v.case_named("lcc", "quality")
SCANS = {"meta.lcc": lcc_files(GRID), "scan.lcc2": lcc2_files(vectors("lcc")["lcc2"]["meta"])}


@pytest.mark.parametrize("name", SCANS)
@pytest.mark.parametrize("level", [0, 1])
def test_splat_transform_reads_the_same_splats_in_the_same_axes(
    name, level, splat_transform, tmp_path
):
    scan = v.save(SCANS[name], tmp_path) / name
    splat_transform("--select-lod", level, scan, tmp_path / "theirs.ply")
    scene = convertkit.read(scan, kind="tiles")
    # It leaves the environment out of a PLY.
    ours = convertkit.read(scan, level=level)[: -scene.environment.count]
    theirs = convertkit.read(tmp_path / "theirs.ply")
    assert_same_splats(ours, theirs, Tolerances(rotation=0.05, opacity=1e-4))


@pytest.mark.parametrize("name", SCANS)
def test_the_boxes_turn_with_the_splats(name, tmp_path):
    for tile in convertkit.read(v.save(SCANS[name], tmp_path), kind="tiles").root.walk():
        for content in tile.levels.values():
            positions = content.load().positions
            assert ((tile.bounds[0] <= positions) & (positions <= tile.bounds[1])).all()


@pytest.mark.parametrize("name", SCANS)
def test_info_agrees_with_the_data(name, tmp_path):
    facts = convertkit.info(scan := v.save(SCANS[name], tmp_path))
    truth = convertkit.read(scan, kind="tiles").describe()
    assert facts["format"] == "lcc"
    assert {key: facts[key] for key in truth if key in facts}.items() <= truth.items()
    assert convertkit.check(scan) == []


@pytest.mark.parametrize("name", SCANS)
def test_a_scan_keeps_its_levels_as_a_streamed_sog(name, tmp_path):
    scan = v.save(SCANS[name], tmp_path / "scan")
    report = convertkit.convert(scan, tmp_path / "out/lod-meta.json", verify=True)
    before, after = convertkit.info(scan), convertkit.info(tmp_path / "out")
    for key in ("level_counts", "environment_count"):
        assert after[key] == before[key]
    assert report.errors["position"].worst < 1e-3
    assert convertkit.check(tmp_path / "out") == []


def test_a_survey_offset_becomes_the_origin(tmp_path):
    meta = GRID["meta"] | {"epsg": 32632, "offset": [689605.68, 5338780.53, 565.62]}
    scan = v.save(SCANS["meta.lcc"] | {"meta.lcc": json.dumps(meta).encode()}, tmp_path)
    kept = convertkit.read(scan, lcc_axes="unchanged")
    assert kept.origin == (689605.68, 5338780.53, 565.62)
    np.testing.assert_array_equal(kept.positions[0], [1, 2, 0.5])
    assert convertkit.read(scan).origin == (689605.68, -565.62, 5338780.53)
    assert convertkit.info(scan)["crs"] == "EPSG:32632"
    for cloud, up in ((kept, "z"), (convertkit.read(scan), "-y")):
        surveyed = cloud.space.place.to_frame.apply(cloud.positions[0] + np.array(cloud.origin))
        np.testing.assert_allclose(surveyed, [689606.68, 5338782.53, 566.12], rtol=0, atol=1e-6)
        assert cloud.space.up == up


def with_version(name, version, folder):
    meta = json.loads(SCANS[name][name]) | {"version": version}
    return v.save(SCANS[name] | {name: json.dumps(meta).encode()}, folder)


@pytest.mark.parametrize(
    ("name", "version"),
    [("scan.lcc2", "1.0.0"), ("scan.lcc2", "0.1"), ("scan.lcc2", "next"), ("meta.lcc", "6.0")],
)
def test_a_newer_layout_is_refused(name, version, tmp_path):
    with pytest.raises(convertkit.InputError, match=f"version '{version}'"):
        convertkit.read(with_version(name, version, tmp_path))


@pytest.mark.parametrize(
    ("name", "version", "warns"),
    [("scan.lcc2", "0.0.2", False), ("scan.lcc2", "0.0.10", True), ("meta.lcc", 4, False)],
)
def test_other_versions_of_a_known_layout_are_read(name, version, warns, tmp_path):
    convertkit.read(with_version(name, version, tmp_path), report=(report := convertkit.Report()))
    assert ("version" in notes(report, "warning")) == warns


def test_the_command_passes_on_the_terms_of_the_white_papers(cli):
    printed = cli("formats", "lcc").out
    for words in ("originated from XGRIDS", "own and retain", "/LCC2Whitepaper", "fine-tune"):
        assert words in printed
