"""An option that is given takes effect or is refused. test_every_option.py tries them all."""

import json
import re

import pytest

import convertkit
from convertkit.plugin import Format, Operation, Option, Preset
from tests.plugins.html.scenes import room
from tests.storage.folders import clip, contents
from tests.support.clouds import random_cloud
from tests.support.plugins import install, offering


def test_nothing_is_written_when_an_option_is_refused(cli, tmp_path):
    convertkit.write(random_cloud(), scene := tmp_path / "in.ply")
    result = cli(scene, tmp_path / "out.ply", "--spz-version", "3", "--sog-version", "2")
    assert result.status == 2
    assert "--sog-version" in result.err
    assert "--spz-version" in result.err
    assert list(contents(tmp_path)) == ["in.ply"]


@pytest.mark.parametrize(
    "option", [{"image_cameras": "c"}, {"image_eye": (1, 2, 3)}, {"image_size": "8x8"}]
)
def test_render_refuses_the_options_of_picture_files(option):
    with pytest.raises(convertkit.UsageError, match="no effect"):
        convertkit.render(random_cloud(), size=(8, 8), **option)


@pytest.mark.parametrize("option", [{"splat4d_fps": 5}, {"splat4d_pos_mm": 9}])
def test_a_page_that_copies_its_clip_refuses_to_encode_it_otherwise(option, tmp_path):
    convertkit.write(clip(2), stored := tmp_path / "a.splat4d")
    with pytest.raises(convertkit.UsageError, match="no effect"):
        convertkit.convert(stored, tmp_path / "a.html", **option)


@pytest.mark.parametrize("angle", [{"azimuth": 0}, {"elevation": 20}, {"fov": 50}])
def test_a_value_that_equals_the_default_is_kept_in_a_room(angle, tmp_path):
    def first_view(**options):
        convertkit.write(
            room(), page := tmp_path / "a.html", html_data="splat", force=True, **options
        )
        return json.loads(re.search(r'"view":(\{.*?\})', page.read_text("utf-8"))[1])

    assert not angle.items() <= first_view().items()
    assert first_view(**angle) == first_view() | angle


def test_a_value_that_equals_the_default_still_clashes(tmp_path):
    with pytest.raises(convertkit.UsageError, match="--image-eye and --azimuth"):
        convertkit.write(random_cloud(), tmp_path / "a.png", image_eye=(1, 2, 3), azimuth=0)


def test_an_option_that_an_embedding_format_overrules_is_refused(tmp_path):
    with pytest.raises(convertkit.UsageError, match="--spz-version"):
        convertkit.write(random_cloud(), tmp_path / "a.glb", gltf_compression="spz", spz_version=4)


def test_reading_the_output_back_is_no_effect(tmp_path):
    with pytest.raises(convertkit.UsageError, match="--gltf-scales"):
        convertkit.write(random_cloud(), tmp_path / "a.glb", gltf_scales="linear", verify=True)


def test_a_plugin_learns_what_was_given_and_a_preset_is_never_refused(monkeypatch, tmp_path):
    def write(cloud, sink, context):
        sink.write(f"{context.options.given('depth')} {context.options['depth']}".encode())

    options = (Option("depth", "", type=int, default=8), Option("idle", "", type=int))
    toy = Format(name="toy", summary="", patterns=("*.toy",), options=options, writer=write)
    preset = Preset(target="player", format="toy", options={"idle": 1})
    install(monkeypatch, "toy", offering(formats=[toy], presets=[preset]))
    for given, text in [({"preset": "player"}, "False 8"), ({"toy_depth": 8}, "True 8")]:
        convertkit.write(random_cloud(), tmp_path / "a.toy", force=True, **given)
        assert (tmp_path / "a.toy").read_text() == text


@pytest.mark.parametrize(
    ("name", "model", "output"),
    [("decimate", random_cloud(600, 0), "a.splat"), ("max-splats", clip(2), "%d.splat")],
)
def test_a_budget_calls_no_edit_by_name(name, model, output, monkeypatch, tmp_path):
    def fail(*_):
        raise AssertionError

    install(monkeypatch, "other", offering(operations=[]))
    operations = convertkit.plugin.registry.installed().operations
    operations[name] = Operation(name=name, summary="", apply=fail)
    report = convertkit.write(model, tmp_path / output, target_size=900)
    assert report.output["bytes"] <= 900


def test_in_a_batch_an_option_need_suit_only_some_inputs(tmp_path):
    for name in ("a.spz", "b.ply"):
        convertkit.write(random_cloud(5), tmp_path / "in" / name)
    done = convertkit.batch(tmp_path / "in", tmp_path / "out", "splat", spz_axes="rub", threads=1)
    assert [result.status for result in done.results] == ["converted"] * 2
    assert {
        note.message: count for note, count in done.notes.items() if note.subject == "options"
    } == {"--spz-axes does not apply, and had no effect": 1}


def test_files_of_one_format_may_differ_in_the_options_that_suit_them(tmp_path):
    convertkit.write(random_cloud(5), tmp_path / "in/own-turn.glb", up="z")
    convertkit.write(random_cloud(5), tmp_path / "in/plain.glb")
    done = convertkit.batch(tmp_path / "in", tmp_path / "out", "ply", gltf_turn="x", threads=1)
    assert [result.status for result in done.results] == ["converted"] * 2


def test_a_switch_that_is_off_is_never_refused(tmp_path):
    convertkit.write(random_cloud(5), tmp_path / "a.splat", ply_motion=False)
    with pytest.raises(convertkit.UsageError, match="--ply-motion"):
        convertkit.write(random_cloud(5), tmp_path / "b.splat", ply_motion=True)
