"""Reading by URL, against a real server on loopback."""

import base64
import gc
import itertools
import os
import socket
import subprocess
import sys
import zipfile

import pytest

import convertkit
from convertkit import InputError, OutputError
from convertkit.storage.opening import open_source
from convertkit.storage.remote import web
from tests.storage.folders import clip
from tests.support.cameras import random_cameras
from tests.support.clouds import assert_identical, random_cloud
from tests.support.http_server import serving

CLOUD = random_cloud(300)
SIGNATURE = "sig=a%2Fb%3D&expires=1"


@pytest.fixture
def server(tmp_path):
    convertkit.write(CLOUD, tmp_path / "my scène.ply")
    with serving(tmp_path) as server:
        server.scene = server.url("my scène.ply")
        server.data = (tmp_path / "my scène.ply").read_bytes()
        yield server


@pytest.fixture
def frames(tmp_path):
    convertkit.write(clip(3), tmp_path / "clip" / "f %d.ply")
    return clip(3)


def ranges(server):
    return [request.range for request in server.requests]


def test_opening_detection_and_info_cost_one_request(server):
    facts = convertkit.info(server.scene)
    assert (facts["format"], facts["count"], facts["bytes"]) == ("ply", 300, len(server.data))
    assert ranges(server) == [(0, 4096)]


def test_each_read_outside_the_head_is_one_range_request(server):
    source, data = open_source(server.scene), server.data
    assert source.read(100, 3000) == data[100:3100]
    assert source.read(4000, 5000) == data[4000:9000]
    assert source.read(len(data) - 10, 99) == data[-10:]
    assert source.read(len(data), 5) == source.read(9000, 0) == b""
    assert ranges(server) == [(0, 4096), (4000, 9000), (len(data) - 10, len(data))]


def test_the_whole_file_is_downloaded_once_and_removed_after(server):
    source = open_source(server.scene)
    assert source.buffer() == source.buffer() == server.data
    assert source.read(5000, 10) == server.data[5000:5010]
    assert ranges(server) == [(0, 4096), None]
    path = source.local_path()
    assert path.read_bytes() == server.data
    del source
    gc.collect()
    assert not path.parent.exists()


def test_a_server_that_ignores_range_is_asked_once(server):
    server.ignore_range = True
    source = open_source(server.scene)
    assert source.read(5000, 10) == server.data[5000:5010]
    assert_identical(convertkit.read(source), CLOUD)
    assert len(server.requests) == 1


@pytest.mark.parametrize("encoding", ["gzip", "br", "zstd"])
def test_a_server_that_compresses_whatever_it_is_told(server, encoding):
    pytest.importorskip("brotli")
    server.compress = encoding
    assert_identical(convertkit.read(server.scene), CLOUD)


def test_a_stream_takes_few_requests_for_a_scan_and_few_bytes_for_a_seek(server, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("large", bytes(range(256)) * 8000)
        archive.writestr("small", "text")
    with open_source(server.url("a.zip")).open() as file, zipfile.ZipFile(file) as archive:
        assert archive.read("small") == b"text"
        assert server.bytes_sent < 20_000
        with archive.open("large") as member:
            assert b"".join(iter(lambda: member.read(1000), b"")) == bytes(range(256)) * 8000
    assert len(server.requests) < 12


def test_an_empty_file(server, tmp_path):
    (tmp_path / "empty").touch()
    with pytest.raises(InputError, match="is empty"):
        convertkit.read(server.url("empty"))


@pytest.mark.parametrize(
    ("switches", "cause"),
    [
        ({"cut_off_after": 1000}, "cut off"),
        ({"cut_off_after": 5000}, "cut off"),
        ({"cut_off_after": 5000, "ignore_range": True}, "cut off"),
        ({"cut_off_after": 5000, "stall": True}, "sent nothing for 0.5 s"),
        ({"required_query": "another"}, "403 Forbidden; if the link is signed"),
    ],
)
def test_a_failure_is_named_without_the_signature(server, cli, monkeypatch, switches, cause):
    if "stall" in switches:
        monkeypatch.setattr(web, "STALL_SECONDS", 0.5)
    vars(server).update(switches)
    outcome = cli(f"{server.scene}?{SIGNATURE}", server.folder / "out.ply")
    assert outcome.status == 1
    assert f"{server.scene}: cannot be read" in outcome.err
    assert cause in outcome.err
    assert "sig=" not in outcome.err
    assert not (server.folder / "out.ply").exists()


def test_a_missing_file(server):
    with pytest.raises(InputError, match=r"absent.ply: .* no such file \(404\)"):
        convertkit.read(server.url("absent.ply"))


def test_a_port_where_nothing_listens():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no connection to the server"):
            convertkit.read(f"http://127.0.0.1:{reserved.getsockname()[1]}/a.ply")


def test_a_file_that_is_replaced_between_reads(server):
    source = open_source(server.scene)
    os.utime(server.folder / "my scène.ply", (1, 1))
    with pytest.raises(InputError, match="changed on the server"):
        source.read(5000, 10)


def test_a_signature_and_password_are_sent_but_never_shown(server, cli, frames):
    server.required_query = SIGNATURE
    url = server.url("clip/frames.json").replace("://", "://me:hunter2@") + "?" + SIGNATURE
    outcome = cli(url, server.folder / "out.ply", "--frame", 2, "--json")
    assert_identical(convertkit.read(server.folder / "out.ply"), frames[2])
    assert "sig=" not in outcome.out + outcome.err
    assert "hunter2" not in outcome.out + outcome.err


@pytest.mark.parametrize("path", ["clip", "clip/"])
def test_a_folder_that_the_server_lists(server, frames, path):
    assert_identical(convertkit.read(server.url(path), frame=1), frames[1])


def test_a_folder_that_the_server_does_not_list(server, frames):
    server.list_folders = False
    with pytest.raises(InputError, match="does not list this folder"):
        convertkit.read(server.url("clip/"))


def test_a_sibling_cannot_leave_its_folder(server):
    for path in ("../secret", "/secret", server.url("secret")):
        with pytest.raises(InputError, match="outside its own folder"):
            open_source(server.scene).sibling(path)


def test_a_web_address_is_not_written_to(server):
    with pytest.raises(OutputError, match="can only be read"):
        convertkit.write(CLOUD, server.url("out.ply"))
    assert not server.requests


def test_file_urls_are_paths(tmp_path):
    url = (tmp_path / "a b.ply").as_uri()
    convertkit.write(CLOUD, url)
    assert_identical(convertkit.read(tmp_path / "a b.ply"), convertkit.read(url))


def test_without_fsspec_the_error_names_the_extra(server):
    code = "import sys; sys.modules['fsspec'] = None; from convertkit.cli import run; run()"
    command = [sys.executable, "-c", code, "info", server.scene]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert "needs the 'remote' extra" in result.stderr


def test_a_redirect_to_a_signed_address_is_followed_byte_for_byte(server):
    server.required_query = "sig=a%2fb%3D%7E%2B&name=a%20b%3B%22c%22&key=%41/x"
    server.redirects = {"/latest.ply": f"{server.scene}?{server.required_query}"}
    assert_identical(convertkit.read(server.url("latest.ply")), CLOUD)


def test_403_for_an_optional_file_means_that_it_is_absent(server, tmp_path):
    pytest.importorskip("pycolmap")
    convertkit.write(random_cameras(3), f"{tmp_path}/ws/", "colmap")
    server.absent_status = 403
    assert len(convertkit.read(server.url("ws/sparse/0/cameras.bin")).images) == 3
    with pytest.raises(InputError, match="403 Forbidden"):
        convertkit.read(server.url("absent.ply"))


@pytest.mark.parametrize("name", ["my scène.ply", "absent.ply"])
def test_a_token_in_place_of_a_user_name_is_sent_but_never_shown(server, cli, name):
    url = server.url(name).replace("://", "://t0ken@")
    outcomes = [cli(url, server.folder / "out.ply", "--json"), cli("info", url)]
    assert server.requests[0].authorization == "Basic " + base64.b64encode(b"t0ken:").decode()
    assert server.url() in outcomes[0].out + outcomes[0].err
    assert "t0ken" not in str(outcomes)


def test_siblings_are_looked_for_where_a_redirect_led(server, frames):
    server.redirects = {"/latest/frames.json": "../clip/frames.json", "/newest": "/clip/"}
    for path in ("latest/frames.json", "newest"):
        assert_identical(convertkit.read(server.url(path), frame=2), frames[2])


def test_siblings_of_a_file_that_alone_was_redirected_to_a_cache(server, frames, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "clip/frames.json").rename(tmp_path / "cache/0123")
    server.redirects = {"/clip/frames.json": "/cache/0123"}
    assert_identical(convertkit.read(server.url("clip/frames.json"), frame=2), frames[2])


def test_secrets_do_not_follow_a_redirect_to_another_server(server, frames, tmp_path):
    with serving(tmp_path) as other:
        server.redirects = {"/latest/frames.json": other.url("clip/frames.json")}
        url = server.url("latest/frames.json").replace("://", "://me:hunter2@") + "?" + SIGNATURE
        assert_identical(convertkit.read(url, frame=2), frames[2])
    assert {(request.query, request.authorization) for request in other.requests} == {("", None)}


@pytest.mark.parametrize(
    "settings",
    [
        {"headers": {"Authorization": "Bearer hunter2"}},
        {"client_kwargs": {"headers": {"X-Api-Key": "hunter2"}}},
        {"cookies": {"session": "hunter2"}},
        {"params": {"key": "hunter2"}},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_configured_credentials_stay_with_the_server_that_was_named(
    server, frames, tmp_path, monkeypatch, settings
):
    monkeypatch.setitem(pytest.importorskip("fsspec").config.conf, "http", settings)
    with serving(tmp_path) as other:
        server.redirects = {"/latest/frames.json": other.url("clip/frames.json")}
        index = open_source(server.url("latest/frames.json"))
        assert_identical(convertkit.read(index, frame=2), frames[2])
        # A batch's workers open each file anew, by its location.
        assert_identical(convertkit.read(index.sibling("f 1.ply").location), frames[1])
    assert all("hunter2" in str(request) for request in server.requests)
    assert "hunter2" not in str(other.requests)


def test_compression_that_cannot_be_undone_is_named(server):
    pytest.importorskip("brotli")
    server.troubles = itertools.repeat((200, {"Content-Encoding": "br"}, b"not Brotli" * 9))
    with pytest.raises(InputError, match="Content-Encoding"):
        open_source(server.scene)


@pytest.mark.parametrize("switches", [{}, {"ignore_range": True}, {"compress": True}])
def test_a_download_obeys_the_limit(server, cli, switches):
    vars(server).update(switches)
    outcome = cli(server.scene, server.folder / "a.spz", "--limit", "decompressed-bytes=50000")
    assert "over the limit of 50,000" in outcome.err


def test_a_listing_obeys_the_limit(server, frames):
    with pytest.raises(convertkit.LimitError, match="--limit header-bytes="):
        convertkit.read(server.url("clip/"), "ply", limits=convertkit.Limits(header_bytes=20))


def test_the_query_of_a_uri_is_sent_with_the_inherited_fields_that_it_does_not_set(server):
    index = open_source(f"{server.scene}?key=k&sig=old")
    tile = index.sibling("my scène.ply").with_query("sig=a%2Fb")
    assert tile.read(0, 3) == b"ply"
    assert server.requests[-1].query == "sig=a%2Fb&key=k"
    assert "sig" not in tile.name
