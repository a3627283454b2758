"""Scenes in the wrappers that they are downloaded in."""

import bz2
import gzip
import json
import lzma
import random
import zipfile

import pytest
import zstandard

import convertkit
from convertkit import InputError, LimitError, Limits
from convertkit.storage import unpacked
from tests.storage.folders import clip, tarred
from tests.support.cameras import random_cameras
from tests.support.clouds import assert_identical, random_cloud
from tests.support.http_server import serving
from tests.support.specimens import written
from tests.support.vectors import zipped

CLOUD = random_cloud(300)
PLY = written(CLOUD, "a.ply").data


def under(folder, files):
    return {folder + name: data for name, data in files.items()}


@pytest.fixture
def saved(tmp_path):
    def save(name, data):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


WRAPPED = {
    "a.ply.gz": gzip.compress(PLY),
    "A.PLY.XZ": lzma.compress(PLY),
    "a.ply.bz2": bz2.compress(PLY),
    "gzipped.ply": gzip.compress(PLY),
    "download": gzip.compress(PLY),
    "two-streams.ply.gz": gzip.compress(PLY[:9000]) + gzip.compress(PLY[9000:]),
    "a.zip": zipped({"a.ply": PLY, "readme.txt": b"hello"}, zipfile.ZIP_DEFLATED),
    "macos.zip": zipped({"x/a.ply": PLY, "__MACOSX/x/b.ply": b"?", "x/._a.ply": b"?"}),
    "windows.zip": zipped({"x\\": b"", "x\\y\\a.ply": PLY}),
    "a.tar.gz": gzip.compress(tarred({"./x/a.ply.gz": gzip.compress(PLY)})),
}


@pytest.mark.parametrize("name", WRAPPED)
def test_a_wrapped_scene_is_the_scene(name, saved, tmp_path):
    path = saved(name, WRAPPED[name])
    assert_identical(convertkit.read(path), CLOUD)
    assert_identical(convertkit.read(WRAPPED[name], "ply"), CLOUD)
    assert convertkit.info(path)["count"] == 300
    assert convertkit.check(path) == []
    report = convertkit.convert(path, tmp_path / "out.ply", edits=[("filter", "x<1e9")])
    assert (tmp_path / "out.ply").read_bytes() == PLY
    assert report.input["bytes"] == len(WRAPPED[name])


@pytest.mark.parametrize("name", ["a.splat", "a.spz", "a.sog", "a.glb"])
@pytest.mark.parametrize("wrapped_name", ["{}", "{}.gz", "{}.zip"])
def test_formats_without_a_header_or_packed_themselves(name, wrapped_name, saved):
    data = written(CLOUD, name).data
    expected = convertkit.read(saved("plain-" + name, data))
    wrapped = zipped({name: data}) if wrapped_name.endswith("zip") else gzip.compress(data)
    assert_identical(convertkit.read(saved(wrapped_name.format(name), wrapped)), expected)


def test_the_downloads_that_users_brought(shared_data):
    cases = shared_data.parent / "cases"
    for name, format in [("gzipped.splat", "splat"), ("scene.ply.gz", "ply")]:
        expected = convertkit.read(gzip.decompress((cases / name).read_bytes()), format)
        assert_identical(convertkit.read(cases / name), expected)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (random.Random(0).randbytes(6400), "is not a .splat file"),
        ((b"<!doctype html><p>Sign in to download this file</p>" * 32), "is not a .splat file"),
        (gzip.compress(written(CLOUD, "a.splat").data)[:3200], "ends early"),
        (zstandard.compress(PLY)[:3200], "packed with Zstandard"),
        (zipped({"a.txt": b"hello"}), "holds no splat"),
        (WRAPPED["a.zip"][:3200], "directory is missing"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(PLY)))), "too many times"),
    ],
    ids=["noise", "page", "cut gzip", "zstd", "no scene", "cut zip", "nested"],
)
def test_what_is_no_scene_is_never_converted(data, cause, saved):
    with pytest.raises(InputError, match=cause):
        convertkit.read(saved("a.splat", data))


def test_a_wrong_checksum_is_noticed(saved):
    data = bytearray(gzip.compress(PLY, 0))
    data[9000] ^= 1
    with pytest.raises(InputError, match="CRC"):
        convertkit.read(saved("a.ply.gz", data))


def test_outputs_of_several_files_in_an_archive(saved):
    gltf = saved("gltf.zip", zipped(under("x/", written(CLOUD, "a.gltf").files)))
    assert len(convertkit.read(gltf)) == 300
    sog = saved("sog.tar", tarred(under("x/", written(CLOUD, "meta.json").files)))
    assert len(convertkit.read(sog)) == 300
    capture = written(random_cameras(3), "transforms.json").files
    assert len(convertkit.read(saved("capture.zip", zipped(under("x/", capture)))).images) == 3
    frames = written(clip(3), "f%d.ply").files
    assert_identical(convertkit.read(saved("indexed.zip", zipped(frames)))[2], clip(3)[2])
    del frames["frames.json"]
    assert_identical(convertkit.read(saved("loose.zip", zipped(frames)))[2], clip(3)[2])


def test_frames_that_are_each_compressed(saved, tmp_path):
    for number in range(2):
        saved(f"f{number}.ply.gz", gzip.compress(written(clip(2)[number], "a.ply").data))
    for location in (tmp_path, tmp_path / "*.gz"):
        assert_identical(convertkit.read(location)[1], clip(2)[1])


def test_one_of_several_scenes_is_chosen_by_its_path(saved):
    small = written(random_cloud(5), "a.ply").data
    path = saved("a.zip", zipped({"7000/scene.ply": small, "30000/scene.ply": PLY}))
    with pytest.raises(InputError, match=r"(?s)holds 2 scenes.*a.zip/30000/scene.ply"):
        convertkit.read(path)
    assert_identical(convertkit.read(path / "30000/scene.ply"), CLOUD)
    with pytest.raises(InputError, match="holds no such file"):
        convertkit.read(path / "absent.ply")


def test_the_output_decides_between_splats_and_cameras(saved, tmp_path):
    files = {"x/a.ply": PLY} | under("y/", written(random_cameras(3), "cameras.json").files)
    path = saved("a.zip", zipped(files))
    report = convertkit.convert(path, tmp_path / "a.ply")
    assert "a.zip/x/a.ply was read" in str(report.notes[0])
    convertkit.convert(path, tmp_path / "cameras.json")
    assert len(json.loads((tmp_path / "cameras.json").read_bytes())) == 3


@pytest.mark.parametrize("start", ["../../../../..", "", "C:"])
def test_no_path_in_an_archive_is_created(start, saved, tmp_path):
    (tmp_path / "inner").mkdir()
    path = saved("inner/a.tar", tarred({"/".join([start, *tmp_path.parts[1:], "a.ply"]): PLY}))
    assert_identical(convertkit.read(path), CLOUD)
    assert sorted(each.name for each in tmp_path.rglob("*")) == ["a.tar", "inner"]


@pytest.mark.parametrize("name", ["a.ply.gz", "gzipped.ply", "a.zip", "a.tar.gz"])
def test_unpacking_stops_at_the_limit(name, saved):
    with pytest.raises(LimitError, match="--limit decompressed-bytes="):
        convertkit.read(saved(name, WRAPPED[name]), limits=Limits(decompressed_bytes=len(PLY) - 1))


def test_what_is_no_scene_is_not_unpacked(saved, monkeypatch):
    monkeypatch.setattr(unpacked, "new_copy", lambda _: pytest.fail("it was unpacked"))
    with pytest.raises(InputError, match="any known format"):
        convertkit.read(saved("zeros.gz", gzip.compress(bytes(1 << 20))))


def test_of_an_archive_at_a_url_only_the_scene_is_fetched(saved, tmp_path):
    pytest.importorskip("aiohttp_retry")
    saved("a.zip", zipped({"photo.jpg": bytes(3_000_000), "a.ply": PLY}))
    with serving(tmp_path) as server:
        assert_identical(convertkit.read(server.url("a.zip")), CLOUD)
    assert server.bytes_sent < 3 * len(PLY)


@pytest.mark.parametrize("name", ["room{}.ply", "scans/site_0{}.ply", "{}.ply"])
def test_two_numbered_scenes_are_a_clip_only_if_the_user_says_so(name, saved, tmp_path):
    path = saved("a.zip", zipped({name.format(number): PLY for number in (1, 2)}))
    with pytest.raises(InputError, match=r"holds 2 scenes.* add --from frames"):
        convertkit.convert(path, tmp_path / "a.html")
    assert convertkit.read(path, "frames").frame_count == 2
    assert convertkit.convert(path, tmp_path / "f%d.ply").output["frames"] == 2


@pytest.mark.parametrize("name", ["Frame_{}.ply", "dancer.000{}.ply", "frames/dancer{}.ply"])
def test_names_that_only_frames_have(name, saved):
    path = saved("a.zip", zipped({name.format(number): PLY for number in (1, 2)}))
    assert convertkit.read(path).frame_count == 2
