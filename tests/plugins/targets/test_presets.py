import pytest

import convertkit
from convertkit import UsageError
from convertkit.plugin.registry import installed
from tests.support.cameras import random_cameras
from tests.support.clouds import notes, random_cloud

PRESETS = [(target, name) for target, each in installed().presets.items() for name in each]


@pytest.mark.parametrize(("target", "format"), PRESETS)
def test_every_preset_writes_a_sound_file(target, format, tmp_path):
    record = installed().formats[format]
    if record.extra:
        pytest.importorskip("pxr" if format == "usd" else "pycolmap")
    path = tmp_path / (record.patterns or ["*"])[0].replace("*", "a")
    model = random_cameras() if record.kind == "cameras" else random_cloud(20, 4)
    convertkit.write(model, path, format, preset=target)
    assert [fault for fault in convertkit.check(path) if fault.severity == "error"] == []
    assert convertkit.info(path).get("sh_degree", 0) <= (4 if target == "blender" else 3)


@pytest.mark.parametrize(
    ("target", "name", "facts"),
    [
        ("radiancekit", "a.spz", {"version": 2}),
        ("radiancekit", "a.glb", {"turn": "x"}),
        ("radiancekit", "a.sog", {"version": 2, "sh_degree": 0}),
        ("radiancekit", "a.compressed.ply", {"sh_degree": 0}),
        ("cesium", "a.glb", {"compression": "spz"}),
        ("inria", "a.ply", {"sh_degree": 3}),
        ("spark", "a.spz", {"version": 3, "sh_degree": 1}),
    ],
)
def test_what_a_preset_chooses(target, name, facts, tmp_path):
    report = convertkit.write(random_cloud(20, 1), tmp_path / name, preset=target)
    assert facts.items() <= convertkit.info(tmp_path / name).items()
    assert ("sh" in notes(report, "dropped")) == (facts.get("sh_degree") == 0)


def test_a_trained_scene_stands_upright_in_blender(tmp_path):
    cloud = random_cloud(20, 0)
    convertkit.write(cloud, tmp_path / "a.spz", preset="blender")
    heights = convertkit.read(tmp_path / "a.spz").positions[:, 1]  # Blender makes these its z.
    assert heights == pytest.approx(-cloud.positions[:, 1], abs=1e-3)


def test_the_users_own_option_wins(tmp_path):
    convertkit.write(random_cloud(), tmp_path / "a.spz", preset="radiancekit", spz_version=4)
    assert convertkit.info(tmp_path / "a.spz")["version"] == 4


def test_a_format_that_the_target_cannot_open(tmp_path):
    with pytest.raises(UsageError, match="cesium is not known to open sog; write one of gltf"):
        convertkit.write(random_cloud(), tmp_path / "a.sog", preset="cesium")


@pytest.mark.parametrize(("up", "top"), [("z", [0, 0, 2]), ("-y", [0, -2, 0])])
def test_an_spz_for_blender_has_y_up_whatever_the_scene_has(up, top, tmp_path):
    cloud = random_cloud(1).replace(positions=[top])
    convertkit.write(cloud, tmp_path / "a.spz", preset="blender", up=up)
    assert convertkit.read(tmp_path / "a.spz").positions.tolist() == [[0, 2, 0]]
