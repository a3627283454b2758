import csv

import numpy as np
import pytest

import convertkit
from tests.plugins.csv.specimens import file_of
from tests.support.clouds import assert_identical, example_cloud, notes, random_cloud, vectors


def test_the_example_has_the_bytes_of_the_spec(tmp_path):
    convertkit.write(example_cloud(), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == file_of(vectors("csv")["cases"][0])


def test_any_float_comes_back_bit_for_bit(tmp_path):
    values = np.random.default_rng(0).integers(0, 2**32, (2000, 3, 15), np.uint32).view("f4")
    values[np.isnan(values)] = np.nan
    values[0, 0, :4] = [np.inf, -np.inf, -0.0, 1e-45]
    cloud = random_cloud(2000, 3)
    # Far from zero, but no more precise than float32: these need no origin.
    cloud = cloud.replace(sh_rest=values, positions=cloud.positions + 5000)
    convertkit.write(cloud, tmp_path / "a.csv")
    assert_identical(convertkit.read(tmp_path / "a.csv"), cloud)
    assert ",Infinity,-Infinity,-0.0," in (tmp_path / "a.csv").read_text()


def test_column_names_stay_text(tmp_path):
    names = ["=1+1", 'a,"b"', "Opacity", "two\nlines"]
    extras = {name: np.arange(3) for name in names} | {"words": np.array(["a", "b", "c"])}
    report = convertkit.write(example_cloud().replace(extras=extras), tmp_path / "a.csv")
    titles = (tmp_path / "a.csv").read_text().splitlines()[0]
    assert titles.endswith(""",rot_3,'=1+1,"a,""b\"\"",Opacity_,two lines""")
    assert list(convertkit.read(tmp_path / "a.csv").extras) == [*names[:2], "Opacity_", "two lines"]
    assert "extras" in notes(report, "dropped")
    assert "extras" in notes(report, "changed")


@pytest.mark.parametrize("name", ["a;=1+1", 'b|"@SUM(A1)', "c, -2", "'=3", "d;e"])
def test_no_delimiter_makes_a_formula_of_a_title(name, tmp_path):
    convertkit.write(example_cloud().with_columns(**{name: 1}), tmp_path / "a.csv", strict=True)
    titles = (tmp_path / "a.csv").read_text().splitlines()[0]
    for delimiter in ",;|":
        cells = next(csv.reader([titles], delimiter=delimiter))
        assert not [cell for cell in cells if cell.strip(' "').startswith(tuple("=+-@"))]
    assert titles.endswith('"') == (name != "'=3")
    assert list(convertkit.read(tmp_path / "a.csv").extras) == [name]
