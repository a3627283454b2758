import gzip
import io
import struct
import zlib

import numpy as np
import pytest

import convertkit
from convertkit import InputError, Report
from convertkit.testing import Tolerances, assert_same_splats
from tests.plugins.spz import niantic
from tests.support import vectors as v
from tests.support.clouds import notes, random_cloud
from tests.support.formats import FORMS

EXAMPLE = gzip.decompress(v.spz_file(v.case_named("spz", "version 3")))


def encoded(cloud, **options):
    convertkit.write(cloud, file := io.BytesIO(), "spz", **options)
    return file.getvalue()


def test_the_payload_is_niantics_byte_for_byte(node_modules, shared_data, tmp_path):
    real = convertkit.read(shared_data / "ply/brush-leica-sofort-8192.ply")
    cases = [(real, {"version": version}, {}) for version in (2, 3, 4)]
    cases += [(random_cloud(500, degree), {"version": 4}, {}) for degree in range(5)]
    cases += [
        (random_cloud(render_mode="antialiased"), {"version": 3}, {}),
        (real, {"version": 3, "from": "RDF"}, {"spz_axes": "rub"}),
        (
            real,
            {"version": 3, "sh1Bits": 8, "shRestBits": 2},
            {"spz_sh1_bits": 8, "spz_sh_bits": 2},
        ),
    ]
    theirs = niantic.save([case[:2] for case in cases], tmp_path)
    for (cloud, settings, options), data in zip(cases, theirs, strict=True):
        ours = encoded(cloud, spz_version=settings["version"], **options)
        assert v.spz_payload(ours) == v.spz_payload(data), settings


def test_niantics_library_reads_our_containers_and_frames(node_modules, tmp_path):
    cloud, paths = random_cloud(), []
    for version, axes in [(2, "rub"), (3, "rub"), (4, "rub"), (3, "luf"), (4, "rfu")]:
        paths.append(tmp_path / f"{version}-{axes}.spz")
        convertkit.write(cloud, paths[-1], spz_version=version, spz_axes=axes)
    for path, theirs in zip(paths, niantic.load(paths, tmp_path, to="RDF"), strict=True):
        # A file in any other axes than SPZ's own says so itself.
        ours = convertkit.read(path, spz_axes="rub" if "rub" in path.name else None)
        assert_same_splats(theirs, ours, Tolerances(rotation=0.05))
        np.testing.assert_allclose(theirs.positions, cloud.positions, atol=2**-12)


def test_an_extension_that_we_cannot_keep_is_reported(node_modules, tmp_path):
    [data] = niantic.save([(random_cloud(), {"version": 4, "customAttribute": "heat"})], tmp_path)
    assert len(convertkit.read(data, report=(report := Report()))) == 300
    assert "custom attribute" in str(*report.losses)


def test_many_pieces_make_one_gzip_member():
    inflater = zlib.decompressobj(31)
    assert len(inflater.decompress(encoded(random_cloud(40_000)))) == 16 + 65 * 40_000
    assert (inflater.eof, inflater.unused_data) == (True, b"")


def test_the_spatial_order_is_smaller_and_declared(tmp_path):
    cloud = random_cloud(20_000, 0)
    _, report = FORMS["spz-3"].write(cloud, tmp_path, spz_order="spatial", verify=True)
    assert report.output["bytes"] < len(encoded(cloud))
    FORMS["spz-3"].tolerances.assert_met(report.errors)


def test_sparks_detail_tree_gives_its_leaves():
    tree = EXAMPLE[:14] + b"\x80" + EXAMPLE[15:] + struct.pack("<3H3I", 2, 0, 0, 1, 0, 0)
    cloud = convertkit.read(gzip.compress(tree), report=(report := Report()))
    assert cloud.positions.tolist() == [[1, 2, -3], [4, 4, 4]]
    assert notes(report, "dropped") == {"detail_levels": 1}


@pytest.mark.parametrize(
    ("offset", "new", "cause"),
    [
        (4, b"\5", "version 5"),
        (8, b"\0\0\0\x10", "claims 268,435,456 splats"),
        (8, b"\4", "ends inside"),
        (12, b"\5", "SH degree 5"),
        (13, b"\x40", "64 fractional bits"),
    ],
)
def test_a_bad_header(offset, new, cause):
    with pytest.raises(InputError, match=cause):
        convertkit.read(gzip.compress(EXAMPLE[:offset] + new + EXAMPLE[offset + len(new) :]))
