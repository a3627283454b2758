"""Whatever stops a write, each output is the old one or the whole new one."""

import errno
import itertools
import multiprocessing
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import traceback
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest

import convertkit
from convertkit import OutputError
from convertkit.storage import files
from convertkit.storage.local_output import LocalOutput
from tests.storage.folders import clip, contents
from tests.support.cameras import random_cameras
from tests.support.clouds import assert_identical, random_cloud
from tests.support.outside import ROOT
from tests.support.trees import tile_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and resource limits")


def tree(levels, seed):
    clouds = {level: random_cloud(20 >> level, 0, seed=seed) for level in range(levels)}
    return convertkit.TiledScene(root=tile_of(clouds), level_count=levels)


# By what is written: what is then opened, and the model for a seed.
OUTPUTS = {
    "a.ply": ("a.ply", lambda seed: random_cloud(seed=seed)),
    "a.sog": ("a.sog", lambda seed: random_cloud(seed=seed)),
    "a.splat4d": ("a.splat4d", lambda seed: clip(3, seed)),
    "meta.json": ("", lambda seed: random_cloud(sh_degree=1 - seed, seed=seed)),
    "a.gltf": ("a.gltf", lambda seed: random_cloud(seed=seed)),
    "f%d.splat": ("", lambda seed: clip(4 - seed, seed)),
    "transforms.json": ("transforms.json", lambda seed: random_cameras(seed=seed)),
    "tileset.json": ("tileset.json", lambda seed: tree(2 - seed, seed)),
    "colmap": ("colmap", lambda seed: random_cameras(seed=seed)),
}


# The swap knows no formats, so these stand for its shapes: one file, a flat folder and nested ones.
SWAPS = ["a.ply", "a.gltf", "tileset.json", "colmap"]
HIDDEN = r"\.partial|\.convertkit-swap"


def write(name, folder, seed):
    format = pytest.importorskip("pycolmap") and name if name == "colmap" else None
    convertkit.write(OUTPUTS[name][1](seed), folder / name, format, force=True, threads=1)


def visible(folder):
    return {name: data for name, data in contents(folder).items() if not re.search(HIDDEN, name)}


@pytest.fixture(params=OUTPUTS)
def replacing(request, tmp_path):
    """The output's name, a folder that holds an old one, and the files of the old and the new."""
    for seed in (0, 1):
        write(request.param, tmp_path / str(seed), seed)
    return request.param, tmp_path / "0", contents(tmp_path / "0"), contents(tmp_path / "1")


def in_a_child(work):
    """Its exit status: 0 if `work` returned, 1 for an OutputError, 2 for any other exception."""
    if (child := os.fork()) == 0:
        status = 2
        try:
            work()
            status = 0
        except OutputError:
            status = 1
        except Exception:
            traceback.print_exc()
            sys.stderr.flush()
        finally:
            os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def failing_at(step, failure, folder, work):
    """Do `work`, and call `failure` in place of that one of the calls that change the disk."""
    steps, is_working = itertools.count(), True

    def hook(event, arguments):
        if not is_working:  # A hook cannot be removed, which is why only a child may add one.
            return
        changes = event in ("os.rename", "os.remove", "os.link", "os.mkdir", "os.rmdir")
        changes |= event == "open" and bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
        if changes and str(folder) in str(arguments[0]) and next(steps) == step:
            failure()

    sys.addaudithook(hook)
    try:
        work()
    finally:
        is_working = False


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def check_every_kill(folder, work, opened, old, new):
    """After a kill at each step of `work`, both a read and a rerun find one whole output."""
    pristine, copy = folder.with_name("pristine"), folder.with_name("copy")
    shutil.copytree(folder, pristine)
    outcomes = []
    for step in itertools.count():
        if (status := in_a_child(partial(failing_at, step, kill, folder, work))) == 0:
            break
        assert status == -signal.SIGKILL
        was_swapping = any(folder.rglob(".convertkit-swap"))
        convertkit.info(shutil.copytree(folder, copy) / opened)
        found = contents(copy) if was_swapping else visible(copy)
        outcomes.append([old, new].index(found))
        if found == old:
            work()
            assert contents(folder) == new
        for each in (copy, folder):
            shutil.rmtree(each)
        shutil.copytree(pristine, folder)
    assert contents(folder) == new
    assert outcomes == sorted(outcomes)
    assert step >= 3


@pytest.mark.parametrize("replacing", SWAPS, indirect=True)
def test_a_kill_at_any_step_leaves_the_old_output_or_the_new(replacing):
    name, folder, old, new = replacing
    check_every_kill(folder, partial(write, name, folder, 1), OUTPUTS[name][0], old, new)


def test_a_kill_at_any_step_of_an_edit_in_place_loses_nothing(tmp_path):
    name = "tileset.json"

    def edit(folder):
        edits = [("translate", "1,0,0")]
        convertkit.convert(folder, folder / name, edits=edits, force=True, threads=1)

    write(name, folder := tmp_path / "scene", 0)
    edit(edited := shutil.copytree(folder, tmp_path / "edited"))
    assert contents(edited) != contents(folder)
    check_every_kill(folder, partial(edit, folder), "", contents(folder), contents(edited))


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize("name", ["a.ply", "meta.json", "tileset.json"])
def test_of_two_racing_writers_one_wins_whole(name, force, tmp_path):
    for seed in (0, 1):
        write(name, tmp_path / str(seed), seed)
    (folder := tmp_path / "out").mkdir()
    if force:
        write(name, folder, 0)
    processes = multiprocessing.get_context("fork")
    both_ready = processes.Barrier(2)

    def race(seed):
        """Each has passed every check when the other has, and then dawdles over each rename."""
        prepare, replace = LocalOutput._prepare, files.replace
        LocalOutput._prepare = lambda *each, **rest: (prepare(*each, **rest), both_ready.wait(60))
        files.replace = lambda *paths: (time.sleep(0.002), replace(*paths))
        with suppress(OutputError):
            convertkit.write(OUTPUTS[name][1](seed), folder / name, force=force, threads=1)
            os._exit(0)
        os._exit(3)

    racers = [processes.Process(target=race, args=[seed]) for seed in (0, 1)]
    for act in ("start", "join"):
        for racer in racers:
            getattr(racer, act)()
    statuses = [racer.exitcode for racer in racers]
    assert sorted(statuses) == ([0, 0] if force and name == "a.ply" else [0, 3])
    assert contents(folder) in [contents(tmp_path / str(n)) for n in (0, 1) if statuses[n] == 0]


@pytest.mark.parametrize("replacing", SWAPS, indirect=True)
def test_a_full_disk_at_any_step_leaves_the_old_output(replacing):
    name, folder, old, new = replacing
    failures = []

    def full():
        failures.append(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)))
        raise failures[-1]

    def check_every_step():
        written = []
        for step in itertools.count():
            try:
                failing_at(step, full, folder, partial(write, name, folder, 1))
                written.append(True)
            except OutputError:
                written.append(False)
            assert visible(folder) == (new if written[-1] else old), step
            if len(failures) == step:
                break  # The write has fewer steps than this.
            if written[-1]:
                shutil.rmtree(folder)
                write(name, folder, 0)
        assert written[-1] and not all(written)

    assert in_a_child(check_every_step) == 0


@pytest.mark.parametrize("share", [0, 0.5, 0.99])
def test_a_disk_that_fills_in_the_middle_of_a_file(replacing, share):
    import resource

    name, folder, old, new = replacing

    def work():
        room = int(share * max(map(len, new.values())))
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        write(name, folder, 1)

    assert in_a_child(work) == 1
    assert contents(folder) == old


def without_root(*command):
    """Root may write anywhere, unless it gives that right up."""
    drop = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    if os.geteuid() == 0 and not shutil.which("setpriv"):
        pytest.skip("as root, needs setpriv")
    return [*drop * (os.geteuid() == 0), *map(str, command)]


@pytest.mark.parametrize("locked", ["out", "out/a.spz"])
def test_a_read_only_target(locked, tmp_path):
    convertkit.write(random_cloud(), tmp_path / "in.ply")
    convertkit.write(random_cloud(9), target := tmp_path / "out/a.spz")
    before = contents(tmp_path)
    (tmp_path / locked).chmod(0o555)
    command = without_root(sys.executable, "-m", "convertkit", tmp_path / "in.ply", target, "-f")
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert str(target) in result.stderr
    assert contents(tmp_path) == before


def test_a_read_only_install_caches_its_kernels_elsewhere_and_says_why_it_waits(tmp_path):
    site = tmp_path / "site"
    for package in (ROOT / "convertkit", ROOT / "plugins/convertkit_plugins"):
        shutil.copytree(package, site / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in (path for path in site.rglob("*") if path.is_dir()):
        folder.chmod(0o555)
    write("a.ply", tmp_path, 0)
    installed = set(site.rglob("*"))
    environment = {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    command = without_root(sys.executable, "-m", "convertkit", "a.ply", "a.splat", "--force")
    first, second = (
        subprocess.run(command, cwd=tmp_path, env=os.environ | environment, capture_output=True)
        for _ in range(2)
    )
    assert (first.returncode, second.returncode) == (0, 0)
    assert (b"compiling" in first.stderr, b"compiling" in second.stderr) == (True, False)
    assert contents(tmp_path / "cache")
    assert set(site.rglob("*")) == installed


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_job_and_leaves_the_old_output(number, tmp_path):
    convertkit.write(random_cloud(150_000), tmp_path / "in.ply")
    (tmp_path / "a.sog").write_bytes(b"old")
    command = [sys.executable, "-m", "convertkit", "in.ply", "a.sog", "--force"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as process:
        while not list(tmp_path.glob(".*.partial")) and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(number)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 128 + number
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.sog", "in.ply"]
    assert (tmp_path / "a.sog").read_bytes() == b"old"


@pytest.mark.parametrize("through", ["a.ply", "link.ply"])
def test_input_and_output_may_be_one_file(through, tmp_path):
    convertkit.write(cloud := random_cloud(5000), path := tmp_path / "a.ply")
    (tmp_path / "link.ply").symlink_to(Path("a.ply"))
    convertkit.convert(path, tmp_path / through, edits=[("mirror", "x")], force=True)
    assert_identical(convertkit.read(path), convertkit.edit(cloud, ("mirror", "x")))
