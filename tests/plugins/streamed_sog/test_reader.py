import json

import pytest

import convertkit
from convertkit import InputError, LimitError, Limits, Report, UsageError
from tests.support import vectors as v
from tests.support.clouds import assert_identical, notes, random_cloud
from tests.support.http_server import serving
from tests.support.trees import example_sog, streamed_sog_files

INDEX = v.case_named("streamed-sog", "version 1")["index"]
FILES = streamed_sog_files(INDEX)


@v.each_case("streamed-sog")
@pytest.mark.parametrize("level", [0, 1])
def test_the_vectors(case, level, tmp_path):
    found = convertkit.read(v.save(streamed_sog_files(case["index"]), tmp_path), level=level)
    v.assert_decoded(found, [example_sog()["decoded"][index] for index in case["levels"][level]])


def test_a_real_tree_is_described_from_its_indexes(shared_data):
    facts = convertkit.info(shared_data / "sog/playbot-lod")
    assert facts["level_counts"] == [500_000, 250_000, 125_000, 31_000, 8_406, 3_000, 1_873]
    assert (facts["format"], facts["count"], facts["tiles"]) == ("streamed-sog", 500_000, 2)
    assert (facts["version"], facts["sh_degree"], facts["levels"]) == (2, 2, 7)


def test_every_way_to_name_a_level_gives_the_same_cloud(shared_data):
    folder = shared_data / "sog/playbot-lod"
    expected = convertkit.read(folder / "5_0")
    assert_identical(convertkit.read(folder, level=5), expected)
    for ask in (convertkit.read, convertkit.info):
        with pytest.raises(UsageError, match="0 to 6"):
            ask(folder, level=7)


def test_one_level_is_fetched_from_a_server_without_the_others(shared_data):
    with serving(shared_data / "sog/playbot-lod") as server:
        assert len(convertkit.read(server.url("lod-meta.json"), level=6)) == 1873
    assert {request.path.split("/")[1] for request in server.requests} == {"lod-meta.json", "6_0"}


def test_the_index_speaks_for_the_whole_scene(tmp_path):
    index = INDEX | {"model": "antialiased", "comments": ["a remark"], "extras": {"a": 1}}
    cloud = convertkit.read(
        v.save(streamed_sog_files(index), tmp_path), report=(report := Report())
    )
    assert (cloud.render_mode, cloud.comments) == ("antialiased", ("a remark",))
    assert notes(report, "dropped").keys() == {"metadata"}


def test_the_limit_on_splats_holds_before_any_image_is_read(tmp_path):
    indexes = {name: data for name, data in FILES.items() if name.endswith(".json")}
    for options in ({}, {"level": 0}):
        with pytest.raises(LimitError):
            convertkit.read(v.save(indexes, tmp_path), limits=Limits(splats=5), **options)


@pytest.mark.parametrize("naming", [(), ("--from", "sog")])
def test_a_batch_takes_a_tree_as_one_scene(naming, cli, tmp_path):
    v.save(FILES, tmp_path / "in/site")
    assert (
        cli("batch", tmp_path / "in", "--to", "ply", "--out", tmp_path / "out", *naming).status == 0
    )
    assert [path.name for path in tmp_path.glob("out/**/*.ply")] == ["site.ply"]


def changed(before, after):
    text = json.dumps(INDEX)
    return FILES | {"lod-meta.json": text.replace(before, after).encode()}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({n: d for n, d in FILES.items() if "0_0" not in n}, "0_0/meta.json is missing"),
        (FILES | {"0_0/quats.webp": FILES["0_0/quats.webp"][:30]}, "0_0.*quats.webp"),
        (changed('"version": 1', '"version": 2'), "only 1 is known"),
        (changed('"lodLevels": 2', '"lodLevels": 1'), "has level 1"),
        (changed('"file": 1', '"file": 5'), "file 5"),
        (changed('"offset": 2', '"offset": 1'), "both claim splat 1"),
        (changed('"offset": 2', '"offset": 3'), "has 3 splats"),
        (changed('"count": 2', '"count": -2'), "lods.*count"),
    ],
)
def test_a_damaged_tree_is_refused_with_the_cause(files, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        convertkit.read(v.save(files, tmp_path))


@pytest.mark.parametrize("mode", ["antialiased", "2dgs"])
def test_the_files_mode_and_credit_hold_where_the_index_has_none(mode, tmp_path):
    cloud = random_cloud(20, 0).replace(render_mode=mode).with_space(credit="CC BY")
    convertkit.write(cloud, path := tmp_path / "lod-meta.json", levels=1)
    index = json.loads(path.read_text())
    assert (index.pop("model"), index.pop("asset")["copyright"]) == (mode, "CC BY")
    path.write_text(json.dumps(index))
    for facts in (convertkit.info(path), convertkit.read(path).describe()):
        assert (facts["render_mode"], facts["credit"]) == (mode, "CC BY")
