"""Several outputs from one read and one set of edits."""

import json

import pytest

import convertkit
from tests.storage.folders import contents
from tests.support.clouds import random_cloud

EDITS = [("rotate", (0, 90, 0)), ("min-opacity", 0.5)]


def test_each_output_is_what_it_would_be_alone(tmp_path):
    names, cloud = ["a.sog", "b.splat", "c.png"], random_cloud()
    options = {"edits": EDITS, "image_size": "32x32"}
    first, *others = (tmp_path / "together" / name for name in names)
    report = convertkit.convert(cloud, first, also=others, **options)
    for name in names:
        own = options if name == "c.png" else {"edits": EDITS}
        convertkit.convert(cloud, tmp_path / "alone" / name, **own)
    assert contents(tmp_path / "together") == contents(tmp_path / "alone")
    assert [[note.subject for note in each.losses] for each in (report, *report.also)] == [
        [],
        ["sh"],
        [],
    ]


def test_one_refusal_leaves_every_old_output(tmp_path):
    (tmp_path / "a.ply").write_text("old")
    with pytest.raises(convertkit.LossError, match=r"b\.splat"):
        convertkit.convert(
            random_cloud(), tmp_path / "a.ply", also=[tmp_path / "b.splat"], strict=True, force=True
        )
    assert contents(tmp_path) == {"a.ply": b"old"}


def test_a_picture_goes_with_a_preset_and_a_target_size(cli, tmp_path):
    convertkit.write(random_cloud(), scene := tmp_path / "in.ply")
    flags = "--for spark --target-size 1MB --image-size 32x32 --json"
    result = cli(scene, tmp_path / "a.spz", "--also", tmp_path / "a.png", *flags.split())
    report = json.loads(result.out)
    assert [each["output"]["format"] for each in (report, *report["also"])] == ["spz", "image"]


def test_one_name_twice_is_refused(tmp_path):
    with pytest.raises(convertkit.ConvertkitError, match=r"a\.ply"):
        convertkit.convert(random_cloud(), tmp_path / "a.ply", also=[tmp_path / "a.ply"])
    assert contents(tmp_path) == {}
