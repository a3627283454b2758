"""What OpenUSD itself makes of our files."""

import numpy as np
import pytest

import convertkit
from convertkit import CloudSequence, UnsupportedError
from convertkit.model import Place
from convertkit.testing import Tolerances, assert_same_splats
from tests.plugins.usd.specimens import file_of
from tests.support.clouds import example_cloud, notes, random_cloud, vectors

pytest.importorskip("pxr")

from pxr import Usd, UsdGeom, UsdValidation, UsdVol


def opened(model, path, **options):
    convertkit.write(model, path, **options)
    return Usd.Stage.Open(str(path))


def test_the_example_has_the_values_of_the_spec(tmp_path):
    (tmp_path / "spec.usda").write_bytes(file_of(vectors("usd")["cases"][0]))
    ours, spec = (
        opened(example_cloud(), tmp_path / "a.usd"),
        Usd.Stage.Open(f"{tmp_path}/spec.usda"),
    )
    assert ours.GetPseudoRoot().GetAllMetadata() == spec.GetPseudoRoot().GetAllMetadata()
    found, expected = (
        {each.GetName(): each for each in stage.GetDefaultPrim().GetAuthoredAttributes()}
        for stage in (ours, spec)
    )
    assert found.keys() == expected.keys()
    for name in expected.keys() - {"xformOpOrder"}:
        np.testing.assert_allclose(np.array(found[name].Get()), expected[name].Get(), rtol=1e-6)


@pytest.mark.parametrize("name", ["a.usda", "a.usdc", "a.usdz"])
@pytest.mark.parametrize("precision", ["float", "half"])
@pytest.mark.parametrize("frames", [0, 2])
def test_openusds_validators_pass(name, precision, frames, tmp_path):
    cloud = random_cloud(20, extras={"label": np.arange(20, dtype="u2")})
    model = CloudSequence.of([cloud] * frames) if frames else cloud
    stage = opened(model, tmp_path / name, usd_precision=precision)
    validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
    errors = UsdValidation.ValidationContext(validators).Validate(stage)
    assert [error.GetMessage() for error in errors] == []
    field = UsdVol.ParticleField3DGaussianSplat(stage.GetDefaultPrim())
    assert bool(field.GetPositionsAttr().Get(0)) == (precision == "float")
    assert bool(field.GetPositionshAttr().Get(0)) == (precision == "half")


@pytest.mark.parametrize("up", ["x", "-x", "y", "-y", "z", "-z"])
@pytest.mark.parametrize("stage_up", ["y", "z"])
def test_the_scene_stands_upright_in_the_stages_unit(up, stage_up, tmp_path):
    cloud, options = example_cloud(), {"usd_up_axis": stage_up, "usd_meters_per_unit": 0.01}
    stage = opened(cloud, tmp_path / "a.usdc", up=up, **options)
    assert UsdGeom.GetStageUpAxis(stage) == stage_up.upper()
    assert UsdGeom.GetStageMetersPerUnit(stage) == 0.01
    matrix = UsdGeom.Imageable(stage.GetDefaultPrim()).ComputeLocalToWorldTransform(0)
    one_metre_up = np.eye(3)["xyz".index(up[-1])] * (-1 if "-" in up else 1)
    assert list(matrix.Transform(tuple(one_metre_up))) == [100 * (a == stage_up) for a in "xyz"]
    assert matrix.GetDeterminant() > 0
    assert_same_splats(convertkit.read(tmp_path / "a.usdc"), cloud, Tolerances())


def test_frames_keep_their_times_sizes_and_origins(tmp_path):
    frames = [random_cloud(count, origin=(5e5 + count, 0, 0)) for count in (4, 0, 7)]
    stage = opened(CloudSequence.of(frames, 24, times=[0, 0.25, 1.3]), tmp_path / "a.usdc")
    samples = stage.GetDefaultPrim().GetAttribute("positions").GetTimeSamples()
    assert samples == pytest.approx([0, 6, 31.2])
    assert (stage.GetTimeCodesPerSecond(), stage.GetEndTimeCode()) == (24, samples[-1])
    back = convertkit.read(tmp_path / "a.usdc")
    assert back.times == pytest.approx([0, 0.25, 1.3])
    assert [(len(each), each.origin) for each in back] == [(len(f), f.origin) for f in frames]


def test_a_clip_that_is_saved_in_steps_is_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("convertkit_plugins.usd.writer._UNSAVED_BYTES", 0)
    frames = [random_cloud(50, seed=seed) for seed in range(4)]
    convertkit.write(CloudSequence.of(frames), tmp_path / "a.usdz")
    for found, frame in zip(convertkit.read(tmp_path / "a.usdz"), frames, strict=True):
        assert_same_splats(found, frame, Tolerances())


def test_half_precision_reports_or_refuses_far_positions(tmp_path):
    def write(shift, precision):
        cloud = random_cloud()
        moved = cloud.replace(positions=cloud.positions + shift)
        return convertkit.write(moved, tmp_path / "a.usdc", usd_precision=precision, force=True)

    assert "positions" in notes(write(3000, "half"), "changed")
    assert not write(1e5, "mixed").losses
    with pytest.raises(UnsupportedError, match="mixed"):
        write(1e5, "half")


@pytest.mark.parametrize("axes", ["auto", "upright", "unchanged"])
def test_a_placed_scene_in_feet_keeps_its_place_and_credit(axes, tmp_path):
    place = Place.projected("EPSG:2263")
    record = {"place": place, "meters_per_unit": 0.3048, "credit": 'Zoë "Z"\nCC BY', "up": "z"}
    cloud = example_cloud().with_space(origin=(98e4, 2e5, 30), **record)
    stage = opened(cloud, tmp_path / "a.usda", strict=True)
    matrix = UsdGeom.Imageable(stage.GetDefaultPrim()).ComputeLocalToWorldTransform(0)
    assert list(matrix.TransformDir((0, 0, 1))) == [0, 0.3048, 0]
    found = convertkit.read(tmp_path / "a.usda", usd_axes=axes)
    surveyed = found.space.place.to_frame.apply(found.positions + np.array(found.origin))
    np.testing.assert_allclose(
        surveyed, cloud.positions + np.array(cloud.origin), atol=1e-5, rtol=0
    )
    assert found.space.up == {"auto": "z", "upright": "-y", "unchanged": "y"}[axes]
    assert (found.space.credit, found.space.meters_per_unit) == (record["credit"], 0.3048)
