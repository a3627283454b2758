"""A bad plugin is named, and everything else keeps working."""

import json
import os
import subprocess
import sys

import pytest

import convertkit
from convertkit.plugin import Format, Operation, Option, Preset
from convertkit.plugin.registry import installed
from tests.support.clouds import random_cloud
from tests.support.plugins import install, offering


def fail(*_arguments):
    raise KeyError("oops")


def leave(*_arguments):
    sys.exit(3)


def toy(**changes):
    return Format(**{"name": "toy", "summary": "A toy", "patterns": ("*.toy",), **changes})


BAD_PLUGINS = {
    "KeyError": fail,
    "SystemExit": leave,
    "expected a list of Format": offering(formats=42),
    "expected a list of Operation": offering(operations=["rotate"]),
    "unknown hook": offering(fromats=[toy()]),
    "provides nothing": object,
    "clashes with a format": offering(formats=[toy(name="ply", reader=fail)]),
    "clashes with the flag --rotate": offering(
        operations=[Operation(name="rotate", summary="", apply=fail)]
    ),
    "clashes with the flag --force": offering(
        formats=[toy(options=(Option("force", "", shared=True),))]
    ),
    "clashes with that target": offering(presets=[Preset(target="inria", format="ply")]),
    "needs plugin API 99": offering(formats=[toy(api_version=99)]),
    "lower-case": offering(formats=[toy(name="My Format")]),
    "unknown kind": offering(formats=[toy(kind="mesh")]),
    "tuple of strings": offering(formats=[toy(patterns="*.toy")]),
    "Capabilities": offering(formats=[toy(holds=lambda options: None)]),
}


@pytest.fixture
def scene(tmp_path):
    convertkit.write(random_cloud(), tmp_path / "in.ply")
    return tmp_path / "in.ply"


@pytest.mark.parametrize("problem", BAD_PLUGINS)
def test_a_bad_plugin_is_named_and_harmless(problem, monkeypatch, cli, scene):
    install(monkeypatch, "bad", BAD_PLUGINS[problem])
    [line] = [line for line in cli("plugins").out.splitlines() if line.startswith("bad ")]
    assert problem in line
    assert cli("--help").status == cli("formats").status == 0
    assert cli(scene, scene.with_name("out.ply"), "--rotate", "0,90,0").status == 0


def test_every_built_in_loads():
    assert {plugin.name: plugin.problems for plugin in installed().plugins if plugin.problems} == {}


@pytest.mark.parametrize("misdeed", [fail, leave])
def test_a_plugin_that_fails_when_called(misdeed, monkeypatch, cli, scene):
    install(
        monkeypatch, "bad", offering(formats=[toy(sniff=misdeed, reader=misdeed, writer=misdeed)])
    )
    result = cli(scene, scene.with_name("out.toy"))
    assert result.status == 1
    assert "out.toy: the toy writer failed" in result.err
    assert "the toy reader failed" in cli("info", scene, "--from", "toy").err
    assert cli("info", scene).status == 0
    assert list(scene.parent.iterdir()) == [scene]


def test_a_reader_that_returns_rubbish(monkeypatch, scene):
    install(monkeypatch, "bad", offering(formats=[toy(reader=lambda source, context: [])]))
    with pytest.raises(convertkit.PluginError, match=r"returned \[\]"):
        convertkit.read(scene, "toy")


def test_a_missing_extra_is_named(monkeypatch, cli, scene):
    install(monkeypatch, "toy", offering(formats=[toy(writer="not_installed:write", extra="toys")]))
    assert 'pip install ".[toys]"' in cli(scene, scene.with_name("out.toy")).err


def test_options_and_presets_come_from_the_records_alone(monkeypatch, cli, scene):
    def write(cloud, sink, context):
        sink.write(json.dumps(dict(context.options)).encode())

    options = (
        Option("bit-depth", "bits at 100%", type=int, default=8, minimum=1),
        Option("loud", "", type=bool, default=False),
    )
    presets = [Preset(target="spark", format="toy", options={"bit-depth": 4, "loud": True})]
    install(
        monkeypatch, "toy", offering(formats=[toy(writer=write, options=options)], presets=presets)
    )
    assert "bits at 100% (default: 8)" in cli("help", "toy").out
    out = scene.with_name("out.toy")
    assert cli(scene, out, "--toy-bit-depth", "0").status == 2
    cli(scene, out, "--for", "spark", "--toy-bit-depth", "5")
    assert json.loads(out.read_text()) == {"bit-depth": 5, "loud": True}


def test_outside_plugins_are_found_by_entry_point_and_can_be_turned_off(tmp_path):
    (tmp_path / "quitter.py").write_text("raise SystemExit('goodbye')")
    (metadata := tmp_path / "quitter-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: quitter\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[convertkit]\nquitter = quitter\n")
    for switch, shown in (("", True), ("1", False)):
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "CONVERTKIT_NO_PLUGINS": switch}
        command = [sys.executable, "-m", "convertkit", "plugins"]
        listing = subprocess.check_output(command, env=environment, text=True)
        assert ("goodbye" in listing) == shown
        assert "built in" in listing
