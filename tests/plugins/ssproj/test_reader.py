import zipfile

import numpy as np
import pytest

import convertkit
from convertkit import GaussianCloud, InputError, LimitError, Limits, Report
from tests.plugins.ssproj.specimens import project_files
from tests.support.clouds import assert_identical, notes, random_cloud, vectors
from tests.support.vectors import save, zipped

GIVEN = vectors("ssproj")


@pytest.mark.parametrize("case", GIVEN["cases"], ids=lambda case: case["name"])
def test_vectors(case):
    splat = GIVEN["splat"]
    cloud = GaussianCloud.from_physical(
        positions=[splat["position"]],
        scales=[splat["scales"]],
        rotations=[[1, 0, 0, 0]],
        alphas=[splat["alpha"]],
        colors=[splat["color"]],
        sh_rest=[np.outer(splat["first_sh"], [1, 0, 0])],
    )
    read = convertkit.read(zipped(project_files((cloud, case["layer"]))))
    found = {"position": read.positions[0], "color": read.colors[0], "alpha": read.alphas[0]}
    found |= {"variances": np.diag(read.covariances[0]), "first_sh": read.sh_rest[0, :, 0]}
    for name, expected in case["expected"].items():
        assert found[name] == pytest.approx(expected, abs=1e-5), name


def test_untouched_layers_come_out_bit_for_bit(tmp_path):
    cloud = random_cloud(9, 2)
    files = project_files((cloud[:4], {}), (cloud, {"visible": False}), (None, {}), (cloud[4:], {}))
    rezipped = zipped({f"a/{name}": data for name, data in files.items()}, zipfile.ZIP_DEFLATED)
    for source in (zipped(files), rezipped, save(files, tmp_path)):
        assert_identical(convertkit.read(source, report=(report := Report())), cloud)
        assert notes(report, "info")["layers"] == notes(report, "warning")["layers"] == 1
    facts = {"format": "ssproj", "count": 9, "sh_degree": 2, "layers": 4, "visible_layers": 2}
    assert facts.items() <= convertkit.info(zipped(files)).items()
    assert ["splat_2.ply" in fault.message for fault in convertkit.check(zipped(files))] == [True]


@pytest.mark.parametrize(
    ("layer", "document", "cause"),
    [
        ({"visible": False}, {}, "no visible layer"),
        ({"scale": [1, 0, 1]}, {}, r"layer 'a' \(splat_0.ply\): its rotation or one of its scales"),
        ({"blackPoint": 1}, {}, "white point is the same"),
        ({"position": [1, 2]}, {}, r"splats\[0\].position"),
        ({}, {"version": 1}, "version 1"),
    ],
)
def test_what_cannot_be_shown_is_named(layer, document, cause):
    with pytest.raises(InputError, match=cause):
        convertkit.read(zipped(project_files((random_cloud(2, 0), layer), **document)))


@pytest.mark.parametrize("limit", ["splats", "header_bytes", "decompressed_bytes"])
def test_limits(limit):
    data = zipped(project_files(*[(random_cloud(2, 0), {})] * 2))
    with pytest.raises(LimitError):
        convertkit.read(data, limits=Limits(**{limit: 3}))
