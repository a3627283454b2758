import numpy as np
import pytest

import convertkit
from convertkit import InputError, Report
from tests.support.clouds import assert_identical, notes, random_cloud
from tests.support.motion import ply_of

RANDOM = np.random.default_rng(0)
CLOUD = random_cloud(300, 0).replace(
    log_scales=RANDOM.normal(-4.5, 1, (300, 3)), opacity_logits=RANDOM.normal(0, 3, 300)
)
IN_MILLIMETRES = CLOUD.replace(positions=CLOUD.positions * 1000, log_scales=CLOUD.log_scales + 8.5)


def csv_of(columns):
    rows = [columns, *np.column_stack(list(columns.values())).astype(str)]
    return "".join(",".join(row) + "\n" for row in rows).encode()


@pytest.fixture(params=[ply_of, csv_of])
def read(request):
    """Reads a table of the cloud, made without convertkit, with some of its columns activated."""

    def read(cloud, *activated, axes=3, **options):
        scales = cloud.scales if "scales" in activated else cloud.log_scales
        groups = {"f_dc": cloud.sh_dc, "scale": scales[:, :axes], "rot": cloud.rotations}
        columns = dict(zip("xyz", cloud.positions.T, strict=True))
        columns |= {f"{key}_{i}": c for key, table in groups.items() for i, c in enumerate(table.T)}
        columns["opacity"] = cloud.alphas if "opacities" in activated else cloud.opacity_logits
        report = Report()
        return convertkit.read(request.param(columns), report=report, **options), report

    return read


def assert_alike(found, cloud):
    np.testing.assert_allclose(found.log_scales, cloud.log_scales, atol=1e-6)
    np.testing.assert_allclose(found.alphas, cloud.alphas, atol=1e-6)


@pytest.mark.parametrize("activated", [(), ("scales",), ("opacities",), ("scales", "opacities")])
@pytest.mark.parametrize("cloud", [CLOUD, IN_MILLIMETRES], ids=["metres", "millimetres"])
def test_each_column_is_judged_by_itself(read, cloud, activated):
    found, report = read(cloud, *activated)
    assert_alike(found, cloud)
    assert [note.message.split()[1] for note in report.losses] == list(activated)


@pytest.mark.parametrize("activated", ["scales", "opacities"])
def test_the_flag_converts_only_what_can_be_activated(read, activated):
    found, report = read(CLOUD, activated, ply_activated=True)
    assert_alike(found, CLOUD)
    assert not report.losses
    with pytest.raises(InputError, match="neither is activated"):
        read(CLOUD, ply_activated=True)


def test_the_judgement_can_be_turned_off(read):
    found, report = read(CLOUD, "scales", ply_activated=False)
    np.testing.assert_array_equal(found.log_scales, CLOUD.scales)
    assert not report.notes


def test_flat_splats_of_one_size_and_opacity(read):
    discs = CLOUD.replace(log_scales=np.full((300, 3), [-4, -4, -np.inf]), alphas=1)
    assert_alike(
        read(discs.replace(positions=discs.positions / 4), "scales", "opacities", axes=2)[0], discs
    )


def test_one_logit_past_the_sample_clears_the_column(read):
    logits = np.append(np.linspace(0, 1, 299), 3).astype("f4")
    found, _ = read(CLOUD.replace(opacity_logits=logits))
    np.testing.assert_array_equal(found.opacity_logits, logits)


def test_values_that_could_be_either_are_kept_with_a_warning(read):
    found, report = read(CLOUD.replace(opacity_logits=np.ones(300)))
    assert (found.opacity_logits == 1).all()
    assert "activated" in notes(report, "warning")


@pytest.mark.parametrize("name", ["a.ply", "a.csv"])
def test_true_values_that_look_activated_come_back_as_we_wrote_them(name, tmp_path):
    cloud = CLOUD.replace(log_scales=CLOUD.scales, opacity_logits=CLOUD.alphas)
    convertkit.write(cloud, tmp_path / name)
    found = convertkit.read(tmp_path / name, report=(report := Report()))
    assert_identical(found, cloud)
    assert not (report.notes or found.extras or found.comments)
