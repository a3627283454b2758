"""`convertkit view` and its server."""

import os
import queue
import shutil
import signal
import subprocess
import sys
import threading
import webbrowser
from contextlib import closing, contextmanager
from dataclasses import replace
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest

import convertkit
from convertkit import CloudSequence
from convertkit.api.file_server import FileServer
from convertkit.cli import main
from convertkit.plugin.registry import installed
from tests.plugins.html.browser import assert_shows, first_view
from tests.support.clouds import random_cloud


@pytest.fixture
def viewing(monkeypatch):
    """Runs the command on a thread, and gives its `Viewing` once it has asked for a browser."""
    started, opened = [], queue.Queue()
    wait = convertkit.Viewing.wait
    monkeypatch.setattr(webbrowser, "open", opened.put)
    monkeypatch.setattr(convertkit.Viewing, "wait", lambda each: (started.append(each), wait(each)))

    @contextmanager
    def run(*arguments):
        command = threading.Thread(target=main, args=[["view", *map(str, arguments)]], daemon=True)
        command.start()
        url = opened.get(timeout=120)
        while not started:
            command.join(0.01)
        with started.pop() as running:
            assert running.url == url
            yield running
        command.join()

    return run


@pytest.fixture
def clip(tmp_path):
    frames = CloudSequence.of([random_cloud(sh_degree=0, seed=seed) for seed in range(3)])
    convertkit.write(frames, tmp_path / "walk.splat4d", splat4d_gop=2)
    return tmp_path / "walk.splat4d"


def ask(url, path, method="GET", **headers):
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=30)) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.getheader("Content-Range"), response.read()


def test_a_clip_is_served_as_it_is_with_range(viewing, clip):
    data, size = clip.read_bytes(), clip.stat().st_size
    answers = {
        "": (200, None, data),
        "bytes=4-9": (206, f"bytes 4-9/{size}", data[4:10]),
        "bytes=100-": (206, f"bytes 100-{size - 1}/{size}", data[100:]),
        "bytes=-5": (206, f"bytes {size - 5}-{size - 1}/{size}", data[-5:]),
        "bytes=0-99999999": (206, f"bytes 0-{size - 1}/{size}", data),
        f"bytes={size}-": (416, f"bytes */{size}", b""),
        "bytes=9-4": (200, None, data),
        "bytes=0-1,5-6": (200, None, data),
    }
    with viewing(clip) as server:
        for header, answer in answers.items():
            assert ask(server.url, "/clip.splat4d", Range=header) == answer
        assert ask(server.url, "/clip.splat4d", "HEAD") == (200, None, b"")


def test_nothing_else_is_served_and_to_no_one_else(viewing, clip, monkeypatch):
    (clip.parent / "private.txt").write_text("private")
    monkeypatch.chdir(clip.parent)
    with viewing(clip) as server:
        assert urlsplit(server.url).hostname == "127.0.0.1"
        for path in ("/private.txt", "/../private.txt", str(clip.parent / "private.txt")):
            assert ask(server.url, path)[0] == 404
        assert ask(server.url, "/", Host="site.invalid")[0] == 403
        assert ask(server.url, "/?a=b", Host="localhost:9000")[0] == 200


def test_the_browser_shows_a_scene_with_its_harmonics(viewing, browse, tmp_path):
    convertkit.write(random_cloud(), tmp_path / "scene.spz")
    cloud = convertkit.read(tmp_path / "scene.spz")
    with viewing(tmp_path / "scene.spz", "--up", "y") as server:
        tab = browse(server.url)
        assert_shows(tab, cloud, first_view(cloud, "y"))
    assert tab.page.title() == "scene.spz"
    assert tab.complaints == []


def test_the_browser_plays_a_clip_or_a_folder_of_frames(viewing, browse, clip):
    convertkit.convert(clip, clip.parent / "frames" / "%d.ply")
    frames = convertkit.read(clip)
    for source in (clip, clip.parent / "frames"):
        with viewing(source) as server:
            tab = browse(server.url)
            tab.seek(2)
            tab.wait_for_frame(2)
            assert_shows(tab, frames[2], first_view(frames))


def test_mistakes_are_told_before_serving(cli, clip):
    assert "cannot be read" in cli("view", clip.parent / "absent.ply").err
    assert "no frame 9" in cli("view", clip, "--frame", 9).err
    assert cli("view", clip, "--port", 70000).status == 2
    assert cli("view", clip, "--html-beside").status == 2
    with FileServer(0, {}.get) as other:
        assert other.server_address[0] == "127.0.0.1"
        outcome = cli("view", clip, "--port", other.server_port)
    assert outcome.status == 1 and "choose another with --port" in outcome.err


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process there")
def test_ctrl_c_leaves_no_temporary_file(tmp_path):
    convertkit.write(random_cloud(), tmp_path / "scene.ply")
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    command = [sys.executable, "-m", "convertkit", "view", tmp_path / "scene.ply", "--no-open"]
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert ask(process.stdout.readline().strip(), "/")[0] == 200
            assert any(scratch.iterdir())
        finally:
            process.send_signal(signal.SIGINT)
    assert not any(scratch.iterdir())


def test_a_tree_is_served_as_it_is_and_only_its_own_files(tree):
    (tree.parent / "0_0" / "notes.txt").write_text("private")
    with convertkit.view(tree.parent, look_at=(0, 0, 0), distance=9) as viewing:
        for name in ("lod-meta.json", "0_0/meta.json", "3_0/quats.webp"):
            assert ask(viewing.url, f"/{name}")[2] == (tree.parent / name).read_bytes()
        assert ask(viewing.url, "/0_0/notes.txt")[0] == 404
    with convertkit.view(tree, level=2) as viewing:
        assert len(ask(viewing.url, "/index.html.splat")[2]) == 32 * len(
            convertkit.read(tree, level=2)
        )


def test_python_views_a_model_with_edits_until_it_is_closed():
    with convertkit.view(random_cloud(sh_degree=4), edits=[("max-splats", 100)]) as viewing:
        assert len(ask(viewing.url, "/index.html.splat")[2]) == 3200
        assert "sh" in [note.subject for note in viewing.report.losses]
        assert viewing.url in viewing._repr_html_()
    with pytest.raises(ConnectionError):
        ask(viewing.url, "/")


def test_what_is_served_as_it_is_comes_from_the_record(clip, monkeypatch):
    formats = installed().formats
    viewer = replace(formats["html"].viewer, streams={})
    monkeypatch.setitem(formats, "html", replace(formats["html"], viewer=viewer))
    with convertkit.view(clip) as viewing:
        assert ask(viewing.url, "/clip.splat4d")[0] == 404
        assert ask(viewing.url, "/index.html.splat4d")[0] == 200
    monkeypatch.setitem(formats, "html", replace(formats["html"], viewer=None))
    with pytest.raises(convertkit.UnsupportedError, match="no installed plugin"):
        convertkit.view(clip)


def test_an_input_that_is_half_written_is_unavailable_until_it_is_whole(tmp_path):
    convertkit.write(random_cloud(), tmp_path / "a.ply")
    whole = (tmp_path / "a.ply").read_bytes()
    with convertkit.view(tmp_path / "a.ply") as viewing:
        for data, status in ((whole[:9000], 503), (whole, 200)):
            (tmp_path / "next").write_bytes(data)
            (tmp_path / "next").replace(tmp_path / "a.ply")
            assert ask(viewing.url, "/")[0] == status


@pytest.mark.parametrize("pattern", ["frames", "frames/*.ply"])
def test_frames_are_served_as_they_are_now_with_the_flags_of_a_conversion(tmp_path, pattern):
    def write_frame(name, seed):
        """In place, and with the old date, as a copy that keeps dates would."""
        convertkit.write(random_cloud(20, 0, seed), tmp_path / "next.ply", force=True)
        (tmp_path / "frames" / name).write_bytes((tmp_path / "next.ply").read_bytes())
        os.utime(tmp_path / "frames" / name, (1e9, 1e9))

    def served():
        assert ask(viewing.url, "/")[0] == 200
        return convertkit.read(ask(viewing.url, "/index.html.splat4d")[2])

    (tmp_path / "frames").mkdir()
    for index in range(2):
        write_frame(f"{index}.ply", index)
    with convertkit.view(tmp_path / pattern, edits=[("fps", 60)]) as viewing:
        before = served()
        assert (len(before), before.fps) == (4, 60)
        write_frame("1.ply", 7)
        expected = np.sort(random_cloud(20, 0, 7).positions, 0)
        np.testing.assert_allclose(np.sort(served()[3].positions, 0), expected, atol=0.01)
        write_frame("2.ply", 8)
        assert len(served()) == 6
        unchanged = viewing.report
        served()
        assert viewing.report is unchanged


def test_a_trees_file_and_an_options_file_are_served_as_they_are_now(tree, tmp_path):
    shutil.copytree(tree.parent, tmp_path / "tree")
    meta, notes = tmp_path / "tree" / "0_0" / "meta.json", tmp_path / "settings.json"
    notes.write_text('{"annotations": [{"position": [0, 0, 0], "title": "Old"}]}')
    view = {"look_at": (0, 0, 0), "distance": 9}
    with convertkit.view(tmp_path / "tree", html_annotations=notes, **view) as viewing:
        meta.write_text(" " * 100 + meta.read_text())
        assert ask(viewing.url, "/0_0/meta.json")[2] == meta.read_bytes()
        notes.write_text(notes.read_text().replace("Old", "Newer"))
        assert b'"Newer"' in ask(viewing.url, "/")[2]
