"""What goes wrong in quantised formats elsewhere."""

import json
import zipfile

import numpy as np
import pytest

import convertkit
from convertkit import InputError, LossError, UnsupportedError
from convertkit.testing import assert_same_splats
from convertkit.testing.matching import match_splats
from tests.storage.folders import contents
from tests.support.clouds import ARRAYS, notes, random_cloud, with_value
from tests.support.formats import FORMS

QUANTISED = ["compressed-ply", "spz-2", "spz-3", "spz-4", "sog-2", "sog-3", "glb", "splat"]
each_quantised = pytest.mark.parametrize("form", [FORMS[n] for n in QUANTISED], ids=QUANTISED)


def test_a_far_splat_lowers_the_fractional_bits_of_spz(tmp_path):
    cloud = with_value(random_cloud(), "positions", (7, 0), 2500)
    back, report = FORMS["spz-3"].round_trip(cloud, tmp_path)
    assert back.positions[7, 0] == 2500
    assert convertkit.info(tmp_path / "a.spz")["fractional_bits"] == 11
    assert "11 fractional bits" in str(*report.losses)
    with pytest.raises(UnsupportedError, match="--recenter"):
        FORMS["spz-3"].write(with_value(cloud, "positions", (7, 0), 1e7), tmp_path)


@each_quantised
def test_clear_and_opaque_splats_are_kept_with_finite_logits(form, tmp_path):
    cloud = random_cloud(4, 0, opacity_logits=[-np.inf, np.inf, -40, 40])
    for _ in range(2):
        back, report = form.round_trip(cloud, tmp_path)
        assert not report.losses
        assert np.isfinite(back.opacity_logits).all()
        match = match_splats(back, cloud)
        np.testing.assert_allclose(back.alphas, cloud.alphas[match], atol=1e-6)
        # By default, WebP forgets the colour under an alpha of 0.
        np.testing.assert_allclose(back.colors, cloud.colors[match], atol=form.tolerances.color)
        cloud = back


@each_quantised
def test_a_flat_splat_stays_flat_and_invalid_ones_are_counted(form, tmp_path):
    cloud = with_value(random_cloud(200, 0), "log_scales", (0, 2), -np.inf)
    cloud = with_value(with_value(cloud, "positions", (1, 1), np.nan), "rotations", 2, 0)
    back, report = form.round_trip(cloud, tmp_path, verify=True)
    assert notes(report, "dropped") == {"invalid_splats": 2}
    assert back.log_scales[match_splats(cloud[:1], back)].min() <= -10
    rest = back[match_splats(cloud[3:], back)]
    # The flat splat widens the range of its own chunk of a compressed PLY from 3 to 18.
    wider = type(form.tolerances)(scale=18 / 2047 / 2 * (form.format == "compressed-ply"))
    assert_same_splats(rest, cloud[3:], form.tolerances + wider)
    json.dumps(report.as_dict(), allow_nan=False)
    if form.format == "sog":
        text = zipfile.ZipFile(tmp_path / "a.sog").read("meta.json")
        assert not any(word in text for word in (b"null", b"NaN", b"Infinity"))
    with pytest.raises(LossError):
        form.write(cloud, tmp_path, strict=True)


@pytest.mark.parametrize(
    ("name", "clamped"),
    [
        ("compressed-ply", {}),
        ("sog-2", {}),
        ("glb", {}),
        ("spz-3", {"color": 1, "sh": 1, "scales": 1}),
        ("splat", {"color": 1}),
    ],
)
def test_wild_values_are_kept_or_counted(name, clamped, tmp_path):
    cloud = with_value(random_cloud(), "sh_dc", (0, 0), -20)
    cloud = with_value(with_value(cloud, "sh_rest", (1, 0, 0), 3), "log_scales", (2, 0), -14)
    back, report = FORMS[name].round_trip(cloud, tmp_path)
    assert notes(report, "clamped") == clamped
    if not clamped:
        extremes = back.sh_dc.min(), back.sh_rest.max(), back.log_scales.min()
        assert extremes == pytest.approx((-20, 3, -14), abs=0.02)


def test_needles_with_w_near_zero(tmp_path):
    cloud = random_cloud(log_scales=np.tile([-2, -7, -7], (300, 1)))
    cloud = with_value(cloud, "rotations", np.s_[:, 0], 0.01)

    def error(name, **options):
        return FORMS[name].write(cloud, tmp_path, verify=True, **options)[1].errors["covariance"]

    for name in ("compressed-ply", "spz-3", "sog-2", "sog-3", "glb", "splat"):
        assert error(name).worst < 0.03, name
    assert error("spz-2").worst > 0.1
    assert error("spz-2", spz_relabel_axes=True).worst < 0.04


@each_quantised
@pytest.mark.parametrize("degree", [1, 2])
def test_low_degrees_are_kept_channel_by_channel(form, degree, tmp_path):
    cloud = random_cloud(5, degree)
    cloud = cloud.replace(sh_rest=cloud.sh_rest / 4 + np.float32([[-0.5], [0], [0.5]]))
    back, report = form.round_trip(cloud, tmp_path)
    if form.format == "splat":
        assert "view-dependent colour" in str(*report.losses)
    else:
        np.testing.assert_allclose(
            back.sh_rest, cloud.sh_rest[match_splats(back, cloud)], atol=0.07
        )


def test_gltf_says_that_it_drops_antialiasing(tmp_path):
    _, report = FORMS["glb"].write(random_cloud(render_mode="antialiased"), tmp_path)
    assert "antialiased" in str(*report.losses)


def many(count):
    """That many equal splats, in no memory."""
    one = random_cloud(1)
    shapes = {name: (count, *getattr(one, name).shape[1:]) for name in ARRAYS}
    return one.replace(**{n: np.broadcast_to(getattr(one, n), shapes[n]) for n in ARRAYS})


@pytest.mark.parametrize(
    ("name", "count", "remedy"),
    [
        ("a.glb", 20_000_000, "name the output .gltf"),
        ("a.sog", 120_000_000, "FOLDER/meta.json"),
        ("meta.json", 270_000_000, "--max-splats 178917376"),
        ("a.spz", 2**31, "--max-splats 2147483647"),
    ],
)
def test_too_many_splats_are_refused_before_encoding(name, count, remedy, tmp_path, monkeypatch):
    # The one pass that comes first, since dropping invalid splats may make the rest fit.
    monkeypatch.setattr(convertkit.GaussianCloud, "valid", lambda _: np.ones(1, bool))
    with pytest.raises(UnsupportedError, match=remedy):
        convertkit.write(many(count), tmp_path / name)
    assert not contents(tmp_path)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_damaged_file_is_named_and_the_old_output_stays(form, tmp_path, cli):
    path, _ = form.write(random_cloud(), tmp_path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 | 1])
    (tmp_path / "out.ply").write_bytes(b"old")
    before = contents(tmp_path)
    outcome = cli(path, tmp_path / "out.ply", "--force")
    assert (outcome.status, outcome.err.count("error:")) == (1, 1)
    assert path.name in outcome.err
    assert contents(tmp_path) == before
    with pytest.raises(InputError):
        convertkit.read(path, frame=0)
    checked = cli("check", path)
    assert checked.status == 1
    assert "repair" in checked.out
