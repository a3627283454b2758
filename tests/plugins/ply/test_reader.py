"""Every dialect gives the same arrays as the canonical file."""

import numpy as np
import pytest
from plyfile import PlyData

import convertkit
from convertkit import InputError, LimitError, Limits, Report
from tests.support.clouds import assert_identical, notes, random_cloud, with_value

# The first byte of the body is a line feed.
BASE = with_value(random_cloud(), "positions", (0, 0), np.frombuffer(b"\n\0\x80?", "<f4")[0])
TYPES = {"f2": "half", "f4": "float", "f8": "double", "i4": "int", "u1": "uchar"}


def columns_of(cloud):
    groups = {
        "f_dc": cloud.sh_dc,
        "f_rest": cloud.sh_rest.reshape(len(cloud), -1),
        "scale": cloud.log_scales,
        "rot": cloud.rotations,
    }
    columns = dict(zip("xyz", cloud.positions.T, strict=True))
    columns |= {f"{name}_{i}": c for name, table in groups.items() for i, c in enumerate(table.T)}
    return columns | {"opacity": cloud.opacity_logits}


COLUMNS = columns_of(BASE)


def ply(columns=COLUMNS, encoding="binary_little_endian", before=(), after=(), newline="\n"):
    """A file built without convertkit. `before` and `after` are (header lines, body) pairs."""
    order = ">" if "big" in encoding else "<"
    codes = {name: column.dtype.str[1:] for name, column in columns.items()}
    rows = np.rec.fromarrays(columns.values(), [(n, order + code) for n, code in codes.items()])
    body = rows.tobytes()
    if encoding == "ascii":
        body = "".join(" ".join(map(repr, row)) + newline for row in rows.tolist()).encode()
    lines = [f"element vertex {len(rows)}", *(f"property {TYPES[c]} {n}" for n, c in codes.items())]
    parts = [*before, (lines, body), *after]
    header = ["ply", f"format {encoding} 1.0", *(line for part in parts for line in part[0])]
    return newline.join([*header, "end_header", ""]).encode() + b"".join(p[1] for p in parts)


def without(*names):
    return {name: column for name, column in COLUMNS.items() if not name.startswith(names)}


FACES = (["element face 2", "property list uchar int vertex_indices"], b"\1\7\0\0\0\0")
DIALECTS = {
    "plain": ply(),
    "CRLF": ply(newline="\r\n"),
    "CR": ply(newline="\r"),
    "BOM": b"\xef\xbb\xbf" + ply(),
    "padded": ply().replace(b"vertex 300\n", b"vertex   300  \n\n", 1),
    "obj_info": ply(before=[(["obj_info scanner 7", "comment Größe 日本"], b"")]),
    "Latin-1": ply(before=[(["comment Gr??e"], b"")]).replace(b"??", b"\xf6\xdf", 1),
    "long header": ply(before=[(["comment " + "x" * 100] * 300, b"")]),
    "ascii": ply(encoding="ascii"),
    "ascii CRLF": ply(encoding="ascii", newline="\r\n\r\n"),
    "ascii after faces": ply(encoding="ascii", before=[(FACES[0], b"1 7\n0\n")]),
    "big-endian": ply(encoding="binary_big_endian"),
    "double": ply({name: column.astype("f8") for name, column in COLUMNS.items()}),
    "float32": ply().replace(b"property float ", b"property float32 "),
    "alphabetical": ply(dict(sorted(COLUMNS.items()))),
    "upper case": ply({name.upper(): column for name, column in COLUMNS.items()}),
    "CloudCompare": ply({n if n in "xyz" else f"scalar_{n}": c for n, c in COLUMNS.items()}),
    "empty face": ply(after=[(["element face 0", FACES[0][1]], b"")]),
    "faces first": ply(before=[FACES]),
    "camera first": ply(before=[(["element intrinsic 2", "property float intrinsic"], bytes(8))]),
}


@pytest.mark.parametrize("name", DIALECTS)
def test_dialect(name):
    cloud = convertkit.read(DIALECTS[name])
    assert_identical(cloud, BASE)
    assert not cloud.extras


def test_what_is_not_kept_is_reported():
    report = Report()
    data = ply(after=[(["element version 3", "property uchar version"], b"123")]) + b"junk"
    assert_identical(convertkit.read(data, report=report), BASE)
    assert notes(report, "dropped") == {"elements": None, "trailing_bytes": 4}


def test_an_ordinary_file_is_mapped_and_not_copied(tmp_path):
    (tmp_path / "a.ply").write_bytes(ply())
    assert convertkit.read(tmp_path / "a.ply").sh_rest.strides == (59 * 4, 15 * 4, 4)


def test_an_extra_column_keeps_its_type_through_edits(tmp_path):
    data = ply({"label": np.arange(300, dtype="i4"), **COLUMNS})
    convertkit.convert(data, tmp_path / "a.ply", edits=["sort", ("filter", "x>1")])
    rows = PlyData.read(tmp_path / "a.ply")["vertex"].data
    assert rows["label"].dtype == np.int32
    assert 0 < len(rows) < 300
    np.testing.assert_array_equal(rows["y"], BASE.positions[rows["label"], 1])


def test_2dgs_has_a_flat_axis_and_two_scales_again(tmp_path):
    cloud = convertkit.read(ply(without("scale_2")))
    assert cloud.render_mode == "2dgs"
    assert (cloud.scales[:, 2] == 0).all()
    convertkit.write(cloud, tmp_path / "a.ply")
    written = PlyData.read(tmp_path / "a.ply")
    assert "scale_2" not in written["vertex"]
    assert written.comments == ["SplatRenderMode: 2dgs"]


@pytest.mark.parametrize(
    ("comments", "mode"),
    [
        (["splatrendermode: MIP"], "antialiased"),
        (["postshot.anti_aliasing=1"], "antialiased"),
        (["SplatRenderMode: mip", "postshot.anti_aliasing=0"], "plain"),
    ],
)
def test_render_mode_comments(comments, mode):
    data = ply(before=[([f"comment {comment}" for comment in comments], b"")])
    assert convertkit.read(data).render_mode == convertkit.info(data)["render_mode"] == mode


def test_byte_colours_stand_in_for_dc():
    rgb = {"red": 255, "green": 51, "blue": 0}
    columns = without("f_") | {name: np.full(300, value, "u1") for name, value in rgb.items()}
    np.testing.assert_allclose(convertkit.read(ply(columns)).colors, [[1, 0.2, 0]] * 300, atol=1e-6)


def test_linear_opacity_wins_and_is_written_back(tmp_path):
    alphas = np.linspace(0, 1.5, 300, dtype="f4")
    convertkit.convert(ply(COLUMNS | {"opacity_linear": alphas}), tmp_path / "a.ply")
    vertex = PlyData.read(tmp_path / "a.ply")["vertex"]
    assert "opacity" not in vertex
    np.testing.assert_array_equal(vertex["opacity_linear"], alphas)


def test_an_opacity_in_a_byte_is_alpha():
    levels = np.linspace(0, 255, 300).astype("u1")
    found = convertkit.read(ply(COLUMNS | {"opacity": levels}))
    np.testing.assert_allclose(found.alphas, levels / 255, atol=1e-6)


def test_a_double_that_becomes_infinite_is_a_loss():
    data = ply(COLUMNS | {"f_dc_0": np.array([1e40, np.inf] + [0] * 298)})
    convertkit.read(data, report=(report := Report()))
    assert notes(report, "changed") == {"overflow": 1}


def test_georeferenced_doubles_lose_no_precision(tmp_path):
    world = BASE.positions + np.array([609424.34, 5678598.16, 264.02])
    data = ply(COLUMNS | dict(zip("xyz", world.T, strict=True)))
    convertkit.convert(data, tmp_path / "a.ply", strict=True)
    cloud = convertkit.read(tmp_path / "a.ply")
    np.testing.assert_allclose(cloud.positions + np.array(cloud.origin), world, rtol=0, atol=1e-6)
    [loss] = convertkit.convert(data, tmp_path / "a.splat", sh_degree=0).losses
    assert loss.subject == "origin"
    assert repr(cloud.origin[1]) in loss.message


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (ply(without("f_", "scale", "rot", "opacity")), "point cloud.*--from point-ply"),
        (ply()[:-10], r"has 72,2\d\d bytes.*300 'vertex' rows would end at byte 72,2"),
        (ply().replace(b"vertex 300", b"vertex 99999999999999"), "99,999,999,999,999"),
        (ply().replace(b"vertex 300", b"vertex -3"), "header line 3"),
        (ply()[:200], "no 'end_header'"),
        (ply(encoding="ascii").rsplit(b"\n", 3)[0], "ends after 298 of its 300"),
        (ply(encoding="ascii")[:-9] + b"oops\n", "oops"),
        (ply(encoding="ascii").rsplit(b" ", 1)[0] + b" 1e40\n", "too large for the type"),
        (ply(without("f_rest_44")), "44 f_rest columns"),
        (ply().replace(b"f_rest_7\n", b"f_rest_77\n"), "f_rest_7 is missing"),
        (ply(without("rot_2")), "lacks the splat columns rot_2"),
        (ply().replace(b"float y", b"float x"), "'x' twice"),
        (ply().replace(b"float y", b"quad y"), "'y' has the unknown type 'quad'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusal(data, cause):
    with pytest.raises(InputError, match=cause):
        convertkit.read(data)


def test_limits():
    with pytest.raises(LimitError, match="--limit splats=300"):
        convertkit.read(ply(), limits=Limits(splats=299))
    with pytest.raises(LimitError, match="header"):
        convertkit.read(b"ply\n" + b"comment x\n" * 100_000, limits=Limits(header_bytes=10_000))


def test_check_names_each_fault():
    assert convertkit.check(ply()) == []
    damaged = ply(columns_of(with_value(BASE, "rotations", 4, 0)), newline="\r\n") + b"xy"
    faults = convertkit.check(damaged)
    assert [fault.severity for fault in faults] == ["warning", "warning", "error"]
    assert "--remove-invalid" in faults[2].repair


@pytest.mark.parametrize("encoding", ["binary_little_endian", "binary_big_endian", "ascii"])
@pytest.mark.parametrize("ragged", [False, True])
def test_half_floats(encoding, ragged):
    halves = {name: column.astype("f2") for name, column in COLUMNS.items()}
    data = ply(
        halves,
        encoding,
        before=[(FACES[0], b"0\n0\n" if "ascii" in encoding else bytes(2))] * ragged,
    )
    expected = ply({name: column.astype("f4") for name, column in halves.items()})
    assert_identical(convertkit.read(data), convertkit.read(expected))
    assert_identical(
        convertkit.read(data.replace(b" half ", b" float16 ")), convertkit.read(expected)
    )


def scan(*offset):
    lines = [f"comment offset{axis} {at}" for axis, at in zip("xyz", offset, strict=True)]
    return ply(before=[([*lines, "comment epsg 32633"], b"")])


@pytest.mark.parametrize("name", ["a.ply", "a.compressed.ply"])
def test_a_scanners_offset_and_system_are_kept(name, tmp_path):
    convertkit.convert(scan(500000.25, 5000000.5, 100), tmp_path / name)
    facts = convertkit.info(tmp_path / name)
    assert (facts["origin"], facts["crs"]) == ([500000.25, 5000000.5, 100], "EPSG:32633")
    assert b"comment offsety 5000000.5\n" in (tmp_path / name).read_bytes()
    assert convertkit.read(tmp_path / name).space.up == "z"


def test_a_point_cloud_keeps_a_scanners_offset(tmp_path):
    points = convertkit.read(scan(500000.25, 5000000.5, 100), "point-ply")
    convertkit.write(points, tmp_path / "a.ply", "point-ply")
    found = convertkit.read(tmp_path / "a.ply", "point-ply")
    np.testing.assert_array_equal(
        found.points.positions, BASE.positions + np.array([500000.25, 5000000.5, 100])
    )
    assert found.space.place.crs == "EPSG:32633"
