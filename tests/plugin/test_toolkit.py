"""A built-in plugin is an outside plugin that happens to ship with us."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import convertkit
import convertkit_plugins
from tests.storage.folders import contents
from tests.support.cameras import random_cameras
from tests.support.clouds import random_cloud
from tests.support.outside import ROOT

COPIES = {"sog": "twin", "colmap": "double"}


@pytest.fixture(scope="module")
def contracts():
    return pytest.importorskip("scripts.import_contracts", reason="needs import-linter")


@pytest.fixture(scope="module")
def allowed():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"]
    return next(each["allowed"] for each in settings["contracts"] if "allowed" in each)


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    """A folder in which the two plugins are installed as the package `stranger`."""
    site = tmp_path_factory.mktemp("site")
    for old, new in COPIES.items():
        package = site / "stranger" / new
        source = Path(convertkit_plugins.__file__).with_name(old)
        shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
        for file in package.rglob("*.py"):
            text = file.read_text("utf-8").replace(f"convertkit_plugins.{old}", f"stranger.{new}")
            file.write_text(re.sub(rf'\bname="{old}"', f'name="{new}"', text), "utf-8")
    (metadata := site / "stranger-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: stranger\nVersion: 1\n")
    entries = "".join(f"{new} = stranger.{new}\n" for new in COPIES.values())
    (metadata / "entry_points.txt").write_text(f"[convertkit]\n{entries}")
    return site


def test_the_copies_import_public_names_only(outside, contracts, allowed):
    for file in outside.rglob("*.py"):
        text = file.read_text("utf-8")
        assert "convertkit_plugins" not in text
        assert contracts.private_imports(ast.parse(text), allowed) == []


@pytest.mark.parametrize(
    "line",
    [
        "import convertkit.pipeline.scope",
        "from convertkit.model.cloud.data import GaussianCloud",
        "from convertkit.codecs.ply import _TYPES",
        "def late():\n    from convertkit import storage",
    ],
)
def test_the_allow_list_finds_a_private_import(line, contracts, allowed):
    assert len(contracts.private_imports(ast.parse(line), allowed)) == 1


@pytest.mark.parametrize(
    ("format", "model", "name"),
    [("sog", random_cloud(2000), "scene.sog"), ("colmap", random_cameras(3, 40), "model/")],
)
def test_a_copy_writes_the_built_ins_bytes(outside, tmp_path, format, model, name):
    pytest.importorskip("pycolmap")
    convertkit.write(model, given := f"{tmp_path}/given/{name}", format)
    convertkit.convert(given, f"{tmp_path}/built-in/{name}", target_format=format)
    # The copy both reads and writes, and the built-in's code is never loaded.
    script = f"""
import sys, convertkit
convertkit.convert(*sys.argv[1:3], source_format=sys.argv[3], target_format=sys.argv[3])
assert "convertkit_plugins.{format}.writer" not in sys.modules
"""
    command = [sys.executable, "-c", script, given, f"{tmp_path}/copy/{name}", COPIES[format]]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONPATH": str(outside)})
    assert contents(tmp_path / "copy") == contents(tmp_path / "built-in") != {}
