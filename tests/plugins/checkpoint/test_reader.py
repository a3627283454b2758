import zipfile

import numpy as np
import pytest

import convertkit
from convertkit import InputError, LimitError, Limits, Report, UsageError
from convertkit.maths.harmonics import C0
from tests.plugins.checkpoint.saving import (
    View,
    gsplat,
    inria,
    members,
    saved,
    splatfacto,
    tensors,
)
from tests.plugins.checkpoint.specimens import with_network
from tests.support.clouds import assert_identical, example_cloud, notes, random_cloud, vectors
from tests.support.outside import SHARED
from tests.support.vectors import save, zipped

CASES = SHARED / "cases" / "checkpoints"
EXAMPLE = {name: np.array(each, "f4") for name, each in vectors("checkpoint")["tensors"].items()}


def sigmoid(values):
    return 1 / (1 + np.exp(-values))


@pytest.mark.skipif(not CASES.exists(), reason="needs ../shared")
@pytest.mark.parametrize("name", ["ckpt_29999_rank0.pt", "step-000029999.ckpt", "chkpnt30000.pth"])
def test_what_pytorch_saved(name):
    assert_identical(convertkit.read(CASES / name), convertkit.read(CASES / "right.ply"))
    assert convertkit.check(CASES / name) == []


@pytest.mark.parametrize("layout", [gsplat, splatfacto, inria])
def test_each_layout(layout):
    data = saved(layout(EXAMPLE))
    assert_identical(cloud := convertkit.read(data, report=(report := Report())), example_cloud())
    assert cloud.space.up == ("z" if layout is splatfacto else None)
    assert not report.notes
    facts = {"format": "checkpoint", "trainer": layout.__name__, "count": 3, "sh_degree": 1}
    assert facts.items() <= convertkit.info(data).items()


@pytest.mark.parametrize("prefix", ["_model.", "_model.module.gauss_params."])
def test_splatfactos_other_names(prefix):
    assert_identical(convertkit.read(saved(splatfacto(EXAMPLE, prefix))), example_cloud())


def test_only_splatfacto_keeps_a_logit_at_degree_0():
    plain = EXAMPLE | {"shN": EXAMPLE["shN"][:, :0]}
    colors = convertkit.read(saved(splatfacto(plain))).colors
    assert colors == pytest.approx(sigmoid(EXAMPLE["sh0"][:, 0]), abs=1e-6)
    assert np.array_equal(convertkit.read(saved(gsplat(plain))).sh_dc, EXAMPLE["sh0"][:, 0])


def test_the_colours_of_a_network_are_fixed_and_reported():
    cloud = convertkit.read(saved(state := with_network(EXAMPLE)), report=(report := Report()))
    offsets = [[0, 0, 1], [2 * (1 + C0), 0, 1], [2 * (3 + C0), 0, 1]]
    assert cloud.colors == pytest.approx(sigmoid(EXAMPLE["sh0"][:, 0] + offsets), abs=1e-6)
    assert "colors" in notes(report, "changed")
    with pytest.raises(InputError, match="app_module"):
        convertkit.read(saved(gsplat(state["splats"])))


def test_two_scales_are_discs():
    cloud = convertkit.read(saved(inria(EXAMPLE | {"scales": EXAMPLE["scales"][:, :2]})))
    assert (cloud.render_mode, cloud.log_scales[1].tolist()) == ("2dgs", [-4, -3, -np.inf])


def test_what_a_fork_adds_is_reported():
    items, step = inria(EXAMPLE)
    for state in (gsplat(EXAMPLE | {"times": EXAMPLE["opacities"]}), ((*items, 1), step)):
        convertkit.read(saved(state), report=(report := Report()))
        assert "extras" in notes(report, "dropped")


def test_other_types_and_strides():
    by_columns = np.concatenate([[9], EXAMPLE["means"].T.ravel()])
    changed = {
        "means": View(by_columns, 1, (3, 3), (1, 3)),
        "scales": EXAMPLE["scales"].astype("f2"),
        "opacities": (EXAMPLE["opacities"].view("u4") >> 16).astype("u2"),
    }
    assert_identical(convertkit.read(saved(gsplat(EXAMPLE | changed))), example_cloud())


def test_a_file_that_was_zipped_again(tmp_path):
    files = dict(reversed(members(gsplat(EXAMPLE)).items()))
    (tmp_path / "a.pt").write_bytes(zipped(files, zipfile.ZIP_DEFLATED))
    assert_identical(convertkit.read(tmp_path / "a.pt"), example_cloud())


@pytest.mark.parametrize("layout", [splatfacto, inria])
def test_the_optimisers_numbers_are_never_asked_for(layout):
    files = members(layout(EXAMPLE))
    del files[list(files)[-1]]
    assert_identical(convertkit.read(zipped(files)), example_cloud())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"quats": EXAMPLE["means"]}, r"rotations has the shape \(3, 3\)"),
        ({"scales": EXAMPLE["scales"][:2]}, r"log_scales has the shape \(2, 3\)"),
        ({"means": "text"}, "positions has the shape"),
        ({"means": EXAMPLE["means"].astype("i8")}, "not in floats"),
        ({"means": View(np.zeros(9, "f4"), 1, (3, 3), (3, 1))}, "too short"),
        ({"means": View(np.zeros(3, "f4"), 0, (3, 3), (0, 1))}, "too short"),
        ({"means": View(np.zeros(9, "f4"), 6, (3, 3), (-3, 1))}, "impossible shape"),
    ],
)
def test_unsound_tensors(change, cause):
    with pytest.raises(InputError, match=cause):
        convertkit.read(saved(gsplat(EXAMPLE | change)))


def test_the_weights_of_another_model():
    with pytest.raises(InputError, match="not the splats of gsplat"):
        convertkit.read(saved({"layer.weight": EXAMPLE["means"]}))


@pytest.mark.parametrize("limit", ["splats", "header_bytes", "decompressed_bytes"])
def test_limits(limit):
    with pytest.raises(LimitError):
        convertkit.read(saved(gsplat(EXAMPLE)), limits=Limits(**{limit: 2}))


def test_check_finds_a_changed_number():
    data = saved(gsplat(EXAMPLE)).replace(EXAMPLE["means"].tobytes(), bytes(36))
    assert "checksum" in convertkit.check(data)[0].message


def ranks_of(cloud, cuts, folder):
    shares = [cloud[start:stop] for start, stop in zip([0, *cuts], [*cuts, None], strict=True)]
    save({f"ckpt_9_rank{n}.pt": saved(gsplat(tensors(s))) for n, s in enumerate(shares)}, folder)


def test_every_rank_is_read_whichever_is_named(tmp_path):
    ranks_of(cloud := random_cloud(24, 1), range(2, 24, 2), tmp_path)
    save({"ckpt_99_rank12.pt": b"of another step"}, tmp_path)
    for rank in (0, 11):
        assert_identical(convertkit.read(tmp_path / f"ckpt_9_rank{rank}.pt"), cloud)
    with pytest.raises(UsageError, match="name only one rank"):
        convertkit.convert(sorted(tmp_path.glob("ckpt_9_*")), tmp_path / "a.ply")
    (tmp_path / "ckpt_9_rank4.pt").unlink()
    with pytest.raises(InputError, match=r"ckpt_9_rank4\.pt is missing"):
        convertkit.read(tmp_path / "ckpt_9_rank0.pt")


def test_blocks_of_mapped_ranks(tmp_path):
    ranks_of(cloud := random_cloud(40_000, 2), [15_001, 15_001], tmp_path)
    found = convertkit.read(tmp_path / "ckpt_9_rank0.pt")
    rows = slice(15_000, 15_003)
    assert_identical(found.limited_to_sh_degree(1)[rows], cloud.limited_to_sh_degree(1)[rows])
    assert_identical(found, cloud)
