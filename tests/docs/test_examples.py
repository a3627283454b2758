"""Runs the `sh` and `python` blocks of each page in order, and follows every link."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sysconfig

import numpy as np
import pytest

import convertkit
from examples.sample_scene import sample_scene
from tests.reliability.specimens import metashape
from tests.rendering.films.specimens import saved, settings
from tests.storage.folders import clip
from tests.support.cameras import random_cameras
from tests.support.motion import ply_of, trained_columns
from tests.support.outside import ROOT
from tests.support.photos import save_capture, small_capture

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("spec/*.md")])


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def name_of(page):
    return str(page.relative_to(ROOT))


def is_plain_command(line):
    """Whether a shell would do no more than split it into words, and run convertkit."""
    return re.fullmatch(r"convertkit( +([-\w.,:/%=+]|'[^']*')+)+", line)


@pytest.fixture(scope="module")
def furnished(tmp_path_factory):
    """A folder of the files that the examples speak of."""
    for extra in ("pycolmap", "cv2", "av", "pyproj"):
        pytest.importorskip(extra)
    folder = tmp_path_factory.mktemp("examples")
    convertkit.write(scene := sample_scene(4000), folder / "scene.ply")
    convertkit.write(scene[::20], folder / "scans/room/a.ply")
    for start, name in enumerate(("hall.ply", "statue.spz", "plant.splat")):
        convertkit.write(scene[start::20], folder / name)
    saved(settings(duration=0.5, times=(0, 1, 2, 3)), folder / "camera-path.json")
    convertkit.write(clip(3), folder / "frames/%d.splat")
    (folder / "trained.ply").write_bytes(ply_of(trained_columns("spacetime")))
    convertkit.write(random_cameras(2), folder / "capture", "colmap")
    save_capture(small_capture(points=0), folder / "shoot", masks=True, depths=True)
    metashape()[0].save(folder)
    motion = {"transform": np.eye(4)[:3].tolist(), "scale": 0.5}
    (folder / "dataparser_transforms.json").write_text(json.dumps(motion))
    return folder


# The README's commands install the project, so .ci/run is what runs them.
@pytest.mark.parametrize(
    "page", [p for p in PAGES if examples(p) and p.parent != ROOT], ids=name_of
)
def test_the_examples_run(page, furnished, tmp_path, cli, monkeypatch):
    if not shutil.which("bash"):
        pytest.skip("needs bash")
    shutil.copytree(furnished, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, name_of(page), "exec"), {"__name__": "__main__"})
            continue
        for line in code.replace("\\\n", "").splitlines():
            if is_plain_command(line):  # Starting a process would take longer than most of these.
                outcome = cli(*shlex.split(line)[1:])
                assert outcome.status == 0, f"{line}\n{outcome.err}"
            else:
                command = ["bash", "-eo", "pipefail", "-c", line]
                result = subprocess.run(command, capture_output=True, text=True)
                assert result.returncode == 0, f"{line}\n{result.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text("utf-8")):
        name, _, anchor = target.partition("#")
        name = name or page.name
        assert (page.parent / name).exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.+)", (page.parent / name).read_text("utf-8"), re.M)
            assert anchor in [title.lower().replace(" ", "-") for title in titles], target
