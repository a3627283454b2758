"""Against splat-transform, in both directions."""

import numpy as np
import pytest

import convertkit
from convertkit.model.cloud.deviations import tally_errors
from convertkit.model.tally import summarize
from convertkit.testing import Tolerances
from tests.support.clouds import random_cloud
from tests.support.formats import FORMS

LEICA = "ply/brush-leica-sofort-8192.ply"
REAL_FILES = [
    "compressed-ply/angel.compressed.ply",
    "dynamic/wave-sog-frames/wave_0030.sog",
    "ksplat/splat-transform-minimal.ksplat",
    "sog/leica-sofort-8192.sog",
    "sog/playbot-lod/4_0/meta.json",
    "sog/playcanvas-logo-v1/meta.json",
    "sog/skull-sh3.sog",
    "sog/yashica-t4-8192.sog",
    "splat/metalsplatter-train-3pts.splat",
    "splat/padilla-plant.splat",
    "spz/metalsplatter-train-3pts.spz",
    "spz/scaniverse-leica-sofort-8192.spz",
    *(f"spz/splat-transform-minimal-{kind}.spz" for kind in ("raw", "v2", "v3", "v4")),
]


@pytest.fixture
def decoded(splat_transform, tmp_path):
    def decode(path):
        splat_transform(path, target := tmp_path / f"decoded-{path.name}.ply")
        return target

    return decode


def assert_read_alike(path, decoded):
    ours, theirs = convertkit.read(path), convertkit.read(decoded(path))
    assert (len(ours), ours.sh_degree) == (len(theirs), theirs.sh_degree)
    # It reads a rotation byte b of .splat as 2b/255 − 1, where the viewers have (b − 128)/128.
    rotation = 1.8 if path.suffix == ".splat" else 0.01
    reach = max(1, float(np.abs(ours.positions).max()))
    allowed = Tolerances(position=1e-6 * reach, rotation=rotation)
    allowed.assert_met(summarize(tally_errors(theirs, ours)))


@pytest.mark.parametrize("name", REAL_FILES)
def test_we_read_real_files_as_it_does(name, shared_data, decoded):
    assert_read_alike(shared_data / name, decoded)


@pytest.mark.parametrize("name", [n for n in FORMS if n not in ("gltf", "glb-spz", "splat4d")])
@pytest.mark.parametrize("degree", [0, 4])
def test_it_reads_our_files_as_we_do(name, degree, decoded, tmp_path):
    path, _ = FORMS[name].write(random_cloud(257, degree), tmp_path)
    assert_read_alike(path, decoded)


def test_we_read_its_sog_3(splat_transform, decoded, tmp_path):
    source, _ = FORMS["ply"].write(random_cloud(100, 2), tmp_path)
    splat_transform("-g", "cpu", "--sog-version", 3, source, tmp_path / "theirs.sog")
    assert_read_alike(tmp_path / "theirs.sog", decoded)


@pytest.fixture(scope="module")
def picture_error(judge, shared_data):
    """How far a PLY's pictures are from those of the Leica."""
    source = judge.load(shared_data / LEICA)
    views = list(judge.views(source))
    truth = judge.pictures(source, views, 192)
    return lambda path: np.mean((judge.pictures(judge.load(path), views, 192) - truth) ** 2)


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("compressed-ply", []),
        ("spz-3", ["--spz-version", 3]),
        ("spz-4", ["--spz-version", 4]),
        ("glb", []),
        ("splat", []),
    ],
)
def test_our_picture_is_no_worse_than_its_own(
    name, flags, shared_data, splat_transform, decoded, picture_error, tmp_path
):
    source, form = shared_data / LEICA, FORMS[name]
    ours, _ = form.write(convertkit.read(source), tmp_path)
    splat_transform(*flags, source, theirs := tmp_path / f"their-{form.filename}")
    our_error, their_error = (picture_error(decoded(path)) for path in (ours, theirs))
    assert our_error <= 1.003 * max(their_error, 1e-10)
