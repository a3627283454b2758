import struct

import pytest

import convertkit
from convertkit import InputError, LimitError, Limits
from convertkit.testing import Tolerances, assert_same_splats
from tests.plugins.rad.specimens import (
    FLOATS,
    PALETTE,
    TREE,
    chunk_of,
    file_of,
    in_several_files,
    with_property,
)
from tests.support.clouds import example_cloud
from tests.support.http_server import serving

BYTES = Tolerances(scale=21 / 508, rotation=1, opacity=1 / 510, color=0.002, sh=0.75 / 127)


def errors(data):
    return [fault.message for fault in convertkit.check(data) if fault.severity == "error"]


@pytest.mark.parametrize("compression", [None, "gz"])
@pytest.mark.parametrize("case", [FLOATS, TREE, PALETTE], ids=lambda case: case["name"])
def test_the_vectors(case, compression):
    data = file_of(case, compression)
    allowed = Tolerances() if case is FLOATS else BYTES
    assert_same_splats(convertkit.read(data), example_cloud(), allowed)
    assert convertkit.info(data)["count"] == 3
    assert errors(data) == []


def test_chunks_in_files_of_their_own(tmp_path):
    path = in_several_files().save(tmp_path)
    with serving(tmp_path) as server:
        assert_same_splats(convertkit.read(server.url("a.rad"))[3:], example_cloud(), Tolerances())
    (tmp_path / "a-1.radc").unlink()
    with pytest.raises(InputError, match=r"'a-1\.radc' is missing"):
        convertkit.read(path)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (chunk_of(TREE), "open the .rad that lists it"),
        (file_of(TREE, version=2), "version 2"),
        (file_of(TREE, type="mesh"), "only gsplat"),
        (file_of(TREE, count=400_000_000), "too short for 400,000,000"),
        (file_of(TREE, count=5), "should hold 5 splats"),
        (file_of(TREE, chunkSize=2), "needs 2"),
        (file_of(TREE, chunkSize=2, chunks=[{"offset": 0, "bytes": 8}] * 2), "overlap"),
        (file_of(TREE, maxSh=2), "has no sh2"),
        (file_of(TREE, "zstd"), "unknown compression"),
        (file_of(with_property(TREE, "rgb", encoding="u16")), "unknown encoding"),
        (file_of(with_property(TREE, "rgb", min=None)), "lacks its min"),
        (file_of(with_property(TREE, "rgb", data="00" * 9999), "gz"), "unpack to 12 bytes"),
        (file_of(with_property(TREE, "child_count", data="0100" * 4)), "no leaves"),
        (file_of(with_property(PALETTE, "sh_label", data="0300" * 3)), "end of the palette"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_refusals(data, cause):
    with pytest.raises(InputError, match=cause):
        convertkit.read(data)


@pytest.mark.parametrize("limit", ["splats", "header_bytes", "nesting", "decompressed_bytes"])
def test_limits(limit):
    with pytest.raises(LimitError, match=f"--limit {limit.replace('_', '-')}="):
        convertkit.read(file_of(TREE, "gz"), limits=Limits(**{limit: 1}))


@pytest.mark.parametrize(
    ("starts", "counts", "cause"),
    [((2, 0, 0, 0), (3, 0, 0, 0), "exactly one"), ((1, 0, 2, 0), (1, 0, 2, 0), "2 splats cannot")],
)
def test_check_finds_a_broken_tree(starts, counts, cause):
    case = with_property(TREE, "child_start", data=struct.pack("<4I", *starts).hex())
    case = with_property(case, "child_count", data=struct.pack("<4H", *counts).hex())
    (message,) = errors(file_of(case))
    assert cause in message
