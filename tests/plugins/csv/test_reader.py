import numpy as np
import pytest

import convertkit
from convertkit import InputError, LimitError, Limits, Report
from convertkit.testing import Tolerances, assert_same_splats
from convertkit_plugins.csv import table
from tests.plugins.csv.specimens import file_of
from tests.support.clouds import assert_identical, example_cloud, random_cloud, vectors

CASES = vectors("csv")["cases"]
ROWS = [line.split(",") for line in CASES[0]["lines"]]


def text_of(rows, delimiter=",", newline="\n"):
    return "".join(delimiter.join(row) + newline for row in rows)


def each_cell(change):
    return [[change(cell) for cell in row] for row in ROWS]


def with_cell(row, title, cell, rows=ROWS):
    changed = [list(each) for each in rows]
    changed[row][ROWS[0].index(title)] = cell
    return changed


def with_column(*cells):
    return [[*row, cell] for row, cell in zip(ROWS, cells, strict=True)]


def read(text, **keywords):
    return convertkit.read(text.encode(), "csv", **keywords)


COMMAS = each_cell(lambda cell: cell.replace(".", ","))
DIALECTS = {
    "old Mac line ends": text_of(ROWS, newline="\r"),
    "no last line end": text_of(ROWS).rstrip(),
    "tabs": text_of(ROWS, "\t"),
    "spaces after commas": text_of(ROWS, ", "),
    "semicolons and decimal points": text_of(ROWS, ";"),
    "semicolons and decimal commas": text_of(COMMAS, ";"),
    "quoted cells": text_of(each_cell(lambda cell: f'"{cell}"')),
    "quoted decimal commas": text_of([[f'"{cell}"' for cell in row] for row in COMMAS]),
    "Excel's hint": "sep=;\r\n" + text_of(ROWS, ";"),
    "blank lines": "\n" + text_of(ROWS, newline="\n \n"),
    "columns reversed": text_of(row[::-1] for row in ROWS),
    "an empty first column": text_of(["", *row] for row in ROWS),
    "typographic minus signs": text_of(ROWS).replace("-", "−"),
    "two files joined": text_of([*ROWS[:2], ROWS[0], *ROWS[2:]]),
    **{case["name"]: file_of(case).decode() for case in CASES},
}


@pytest.mark.parametrize("batch", [1, 1 << 20])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_dialect(dialect, batch, monkeypatch):
    monkeypatch.setattr(table, "_BATCH_CELLS", batch)
    found = convertkit.read(DIALECTS[dialect].encode(), report=(report := Report()))
    assert_identical(found, example_cloud())
    assert not found.extras
    assert not report.notes


@pytest.mark.parametrize("batch", [1, 1 << 20])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (text_of(with_cell(2, "y", "#NAME?")), "line 3: y is '#NAME\\?'"),
        (text_of(with_cell(3, "opacity", "")), "line 4: opacity is empty"),
        (text_of(with_cell(1, "x", '"1,234.5"')), "line 2: x is '1,234.5'"),
        (text_of(with_cell(3, "x", "1.234", COMMAS), ";"), "line 4: x is '1.234', but line 2"),
        (text_of(with_cell(2, "x", "1,5")), "line 3 has 24 cells under 23 titles"),
        (text_of(with_cell(0, "rot_3", "w")), "lacks the splat columns rot_3"),
        (text_of(with_cell(0, "f_rest_8", "other")), "8 f_rest columns"),
        (text_of(with_column("X", "1", "2", "3")), "more than one column called 'x'"),
        (text_of(ROWS[1:]), "no row of column titles"),
    ],
)
def test_a_bad_table(text, cause, batch, monkeypatch):
    monkeypatch.setattr(table, "_BATCH_CELLS", batch)
    with pytest.raises(InputError, match=cause):
        read(text)


def test_utf_16_is_told_how_to_be_saved():
    with pytest.raises(InputError, match="CSV UTF-8"):
        convertkit.read(text_of(ROWS, "\t").encode("utf-16"))


def test_a_column_of_notes_is_dropped_and_reported(monkeypatch):
    monkeypatch.setattr(table, "_BATCH_CELLS", 1)
    text = text_of(with_column("note", "7", '"two,\nlines"', ""))
    found = read(text, report=(report := Report()))
    assert_identical(found, example_cloud())
    assert [str(note) for note in report.notes] == ["dropped: the column 'note', which holds text"]


@pytest.mark.parametrize(
    ("cells", "dtype"),
    [
        (["1", "2", "16777217"], "i4"),
        (["0.1", "", "2"], "f4"),
        (["0.123456789012", "1", "2"], "f8"),
    ],
)
def test_an_extra_column_gets_the_narrowest_exact_type(cells, dtype):
    column = read(text_of(with_column("Label", *cells))).extras["Label"]
    expected = np.array([float(cell or "nan") for cell in cells]).astype(dtype)
    np.testing.assert_array_equal(column, expected, strict=True)


def test_surveyed_coordinates_keep_their_millimetres():
    northings = ["5678598.161", "5678599.162", "5678600.163"]
    rows = [ROWS[0]] + [[row[0], y, *row[2:]] for row, y in zip(ROWS[1:], northings, strict=True)]
    found = read(text_of(rows))
    found_northings = found.positions[:, 1] + np.float64(found.origin[1])
    np.testing.assert_allclose(found_northings, np.array(northings, float), rtol=0, atol=1e-6)


@pytest.mark.parametrize("limits", [Limits(splats=2), Limits(header_bytes=100)])
def test_limits(limits):
    with pytest.raises(LimitError):
        read(text_of(ROWS), limits=limits)


def test_splat_transform_and_we_read_each_others_tables(splat_transform, tmp_path):
    cloud = random_cloud(sh_degree=3)
    convertkit.write(cloud, tmp_path / "ours.csv")
    splat_transform(tmp_path / "ours.csv", tmp_path / "theirs.ply")
    assert_same_splats(convertkit.read(tmp_path / "theirs.ply"), cloud, Tolerances())
    convertkit.write(cloud, tmp_path / "ours.ply")
    splat_transform(tmp_path / "ours.ply", tmp_path / "theirs.csv")
    assert_same_splats(convertkit.read(tmp_path / "theirs.csv"), cloud, Tolerances())


@pytest.mark.parametrize("batch", [1, 1 << 20])
@pytest.mark.parametrize(
    ("ids", "dtype"),
    [([1, 2**53 + 1, -(2**63)], "i8"), ([2**64 - 1, 0, 2**53 + 1], "u8"), ([1, 2, 10**11], "i8")],
)
def test_long_ids_are_exact(ids, dtype, batch, monkeypatch, tmp_path):
    monkeypatch.setattr(table, "_BATCH_CELLS", batch)
    text = text_of(with_column("id", *map(str, ids))).encode()
    convertkit.convert(text, tmp_path / "a.csv", strict=True)
    column = convertkit.read(tmp_path / "a.csv").extras["id"]
    assert (column.tolist(), column.dtype) == (ids, dtype)


@pytest.mark.parametrize("cells", [["9007199254740993", "", "1"], [str(2**64 + 1), "1", "2"]])
def test_ids_that_no_type_holds_are_a_loss(cells):
    read(text_of(with_column("id", *cells)), report=(report := Report()))
    assert "so long that they are rounded" in report.losses[0].message


@pytest.mark.parametrize(
    ("rows", "losses"),
    [
        (with_cell(1, "f_dc_0", "1e40"), ["overflow"]),
        (with_cell(2, "x", "-1E+400"), ["overflow"]),
        (with_column("mass", "1e400", "1", "2"), ["overflow"]),
        (with_column("mass", "1e40", "1", "2"), []),
        (with_cell(1, "f_dc_0", "3.4028235e38"), []),
        (with_cell(1, "scale_2", "-Infinity"), []),
    ],
)
def test_a_number_that_becomes_infinite_is_a_loss(rows, losses):
    read(text_of(rows), report=(report := Report()))
    assert [note.subject for note in report.losses] == losses


def test_a_stray_quote_does_not_swallow_the_rows_after_it():
    with pytest.raises(InputError, match="line 2 opens a quote"):
        read(text_of(with_column("note", '"tall', "", "")))


def test_a_thousand_columns_of_text_make_a_short_report():
    rows = [ROWS[0] + [f"c{index}" for index in range(1000)], ROWS[1] + ["word"] * 1000]
    read(text_of(rows), report=(report := Report()))
    assert [note.count for note in report.losses] == [None] * 10 + [990]
