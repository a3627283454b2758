import json

import numpy as np
import pytest

import convertkit
from convertkit import OutputError
from convertkit.model import Place
from convertkit.model.tiles import TiledScene
from convertkit.testing import Tolerances, assert_same_splats
from convertkit_plugins.streamed_sog import layout
from tests.storage.folders import contents
from tests.support.clouds import notes, random_cloud, with_value
from tests.support.trees import tile_of

SHAPE = {"levels": 3, "tile_splats": 100, "level_effort": "merge"}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """A tree of 8 leaves with a far splat, whose finest level takes several files."""
    folder = tmp_path_factory.mktemp("tree")
    cloud = with_value(random_cloud(801, 1), "positions", 0, (90, 0, 0))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(layout, "FILE_SPLATS", 300)
        return folder, convertkit.write(cloud, folder, "streamed-sog", **SHAPE)


def leaves_of(node):
    assert len(node.get("children", "..")) == 2
    return [leaf for each in node.get("children", ()) for leaf in leaves_of(each)] or [node]


def test_each_run_lies_in_the_box_of_its_leaf_and_the_runs_cover_their_files(written):
    folder, _ = written
    index = json.loads((folder / "lod-meta.json").read_text())
    assert (index["version"], index["lodLevels"], index["counts"]) == (1, 3, [800, 400, 200])
    assert (index["count"], index["environment"]) == (1400, "env/meta.json")
    files = [convertkit.read(folder / name) for name in index["filenames"]]
    assert list(map(len, files)) == [300, 300, 200, 300, 100, 200]
    ends = [0] * len(files)
    for leaf in leaves_of(index["tree"]):
        for run in leaf["lods"].values():
            assert run["offset"] == ends[run["file"]]
            ends[run["file"]] += run["count"]
            centers = files[run["file"]].positions[run["offset"] : ends[run["file"]]]
            assert ((leaf["bound"]["min"] < centers) & (centers < leaf["bound"]["max"])).all()
    assert ends == list(map(len, files))


def test_the_report_gives_the_splats_and_bytes_of_each_level(written):
    folder, report = written
    for level, row in enumerate(report.details["streamed-sog"]["levels"]):
        size = sum(file.stat().st_size for file in folder.glob(f"{level}_*/*"))
        assert (row["count"], row["bytes"]) == (800 >> level, size)
        assert f"level {level}: {800 >> level} splats in {size:,} bytes" in str(report.notes)


@pytest.mark.parametrize("level", range(3))
def test_splat_transform_reads_every_level(level, written, splat_transform, tmp_path):
    index = written[0] / "lod-meta.json"
    splat_transform("--select-lod", level, index, tmp_path / "theirs.ply")
    ours = convertkit.read(index, level=level)[:-1]  # It leaves the environment out of a PLY.
    theirs = convertkit.read(tmp_path / "theirs.ply")
    assert_same_splats(ours, theirs, Tolerances(rotation=0.05, opacity=1e-4))


def test_a_tree_keeps_its_tiles_and_levels_unless_another_shape_is_asked_for(written, tmp_path):
    def shape(name, **options):
        convertkit.convert(written[0], tmp_path / name / "lod-meta.json", **options)
        facts = convertkit.info(tmp_path / name)
        return facts["level_counts"], facts["tiles"]

    assert shape("same") == ([800, 400, 200], 8)
    assert shape("fewer", levels=2) == ([800, 400], 1)
    assert shape("coarse", level=1, levels=1) == ([400], 1)


def test_cropping_a_tree_loses_nothing_more_of_what_is_left(written, tmp_path):
    crop = ("crop-box", (-9, -1, -9, 9, 9, 9))
    convertkit.convert(written[0], tmp_path / "lod-meta.json", edits=[crop])
    for level in range(3):
        expected = convertkit.edit(convertkit.read(written[0], level=level), crop)
        assert_same_splats(convertkit.read(tmp_path, level=level), expected, Tolerances())


def test_levels_in_inner_tiles_go_to_the_leaves_of_a_binary_tree(tmp_path):
    cloud = random_cloud(90, 0)
    parts = [cloud.replace(positions=cloud.positions + np.array([10 * n, 0, 0])) for n in range(3)]
    coarse = cloud[:3].replace(positions=[[1, 0, 1], [11, 0, 1], [21, 0, 1]])
    root = tile_of({1: coarse}, tuple(tile_of({0: part}) for part in parts))
    scene = TiledScene(root=root, level_count=2).with_space(place=Place.at(8, 47))
    report = convertkit.write(scene, tmp_path / "lod-meta.json")
    leaves = leaves_of(json.loads((tmp_path / "lod-meta.json").read_text())["tree"])
    assert [[leaf["lods"][level]["count"] for level in "01"] for leaf in leaves] == [[90, 1]] * 3
    assert "placement" in notes(report, "dropped")


def test_the_sog_options_reach_every_file_and_their_losses_the_report(tmp_path):
    cloud = random_cloud(50, 4, extras={"label": np.arange(50, dtype=np.uint8)})
    report = convertkit.write(cloud, tmp_path / "2/lod-meta.json", levels=2)
    assert notes(report, "dropped").keys() == {"sh", "extras"}
    report = convertkit.write(cloud, tmp_path / "3/lod-meta.json", levels=2, sog_version=3)
    coarse = convertkit.read(tmp_path / "3", level=1)
    assert (report.losses, coarse.sh_degree, list(coarse.extras)) == ([], 4, ["label"])


@pytest.mark.parametrize("target", ["playcanvas", "supersplat"])
def test_a_folder_for_playcanvas_gets_a_tree(target, tmp_path):
    report = convertkit.write(random_cloud(20), f"{tmp_path}/site/", preset=target)
    assert report.output["format"] == convertkit.info(tmp_path / "site")["format"] == "streamed-sog"


def test_replacing_a_tree_deletes_its_own_files_and_no_others(tmp_path):
    index = tmp_path / "lod-meta.json"
    convertkit.write(random_cloud(60, 1), index, levels=3)
    (tmp_path / "2_0/notes.txt").write_text("mine")
    convertkit.write(random_cloud(60, 0), index, levels=1, force=True)
    convertkit.write(random_cloud(60, 0), tmp_path / "fresh/lod-meta.json", levels=1)
    left = {name for name in contents(tmp_path) if not name.startswith("fresh")}
    assert left == {*contents(tmp_path / "fresh"), "2_0/notes.txt"}


def test_a_run_that_stops_midway_leaves_the_old_tree_whole(tmp_path):
    index = tmp_path / "lod-meta.json"
    convertkit.write(random_cloud(60, 0), index, levels=2)
    before = contents(tmp_path)

    def interrupt(label, done, _total):
        if label == "writing tiles" and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        convertkit.write(random_cloud(300, 0), index, force=True, progress=interrupt, **SHAPE)
    with pytest.raises(OutputError, match="--force"):
        convertkit.write(random_cloud(300, 0), tmp_path, "streamed-sog")
    assert contents(tmp_path) == before
