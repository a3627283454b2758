"""A model is accepted wherever a path is."""

from pathlib import Path

import numpy as np
import pytest

import convertkit
from tests.support.clouds import random_cloud


def test_models_and_files_convert_together(tmp_path):
    first, second = random_cloud(5, 1), random_cloud(7, 0)
    convertkit.convert(second, file := tmp_path / "second.ply")
    report = convertkit.convert([first, file, first], tmp_path / "all.ply")
    assert (report.output["count"], report.input["bytes"]) == (17, file.stat().st_size)
    joined = convertkit.merge(first, file, first)
    assert np.array_equal(convertkit.read(tmp_path / "all.ply").positions, joined.positions)
    assert np.array_equal(joined.positions[5:12], second.positions)


def test_info_of_a_model():
    facts = convertkit.info(cloud := random_cloud(5, 1), stats=True)
    assert (facts["count"], facts["sh_degree"]) == (5, 1)
    assert facts["stats"]["min"] == cloud.positions.min(0).tolist()


def test_reading_as_another_kind(tmp_path):
    convertkit.write(random_cloud(5), tmp_path / "a.ply")
    assert len(convertkit.read(tmp_path / "a.ply", kind="cameras").points) == 5


@pytest.mark.parametrize("many", [list, tuple, iter])
def test_many_sources_outputs_and_edits_in_any_container(many, tmp_path):
    sources, also = many([random_cloud(2), random_cloud(3)]), many([tmp_path / "b.splat"])
    edits = many(["recenter", "sort"])
    report = convertkit.convert(sources, tmp_path / "a.ply", also=also, edits=edits)
    assert (report.output["count"], len(report.also)) == (5, 1)
    assert {"recenter", "order"} <= {note.subject for note in report.notes}
    assert len(convertkit.merge(many([random_cloud(2), random_cloud(3)]))) == 5


@pytest.mark.parametrize("one", [str, Path])
def test_one_further_output_needs_no_list(one, tmp_path):
    convertkit.convert(random_cloud(2), tmp_path / "a.ply", also=one(tmp_path / "b.splat"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.ply", "b.splat"]


@pytest.mark.parametrize(
    ("edits", "position"),
    [
        ("recenter", [0, 0, 0]),
        (("mirror", "x"), [-1, 2, 3]),
        (("translate", (1, 1, 1)), [2, 3, 4]),
        (("recenter", ("translate", (1, 1, 1))), [1, 1, 1]),
        (("remove-floaters", "recenter"), [0, 0, 0]),
    ],
)
def test_one_edit_needs_no_list(edits, position, tmp_path):
    ball = random_cloud(1).replace(positions=[[1, 2, 3]])
    convertkit.convert(ball, tmp_path / "a.ply", edits=edits)
    assert convertkit.read(tmp_path / "a.ply").positions.tolist() == [position]
    assert convertkit.edit(ball, edits).positions.tolist() == [position]


def test_an_open_file_is_one_source(tmp_path):
    convertkit.write(random_cloud(4), tmp_path / "a.ply")
    with (tmp_path / "a.ply").open("rb") as file:
        assert convertkit.convert(file, tmp_path / "b.ply").output["count"] == 4


def test_an_option_for_frames_that_load_later_is_not_refused(tmp_path):
    convertkit.write(convertkit.CloudSequence.of([random_cloud(3)] * 2), tmp_path / "%d.spz")
    turned, plain = convertkit.read(tmp_path, spz_axes="rub"), convertkit.read(tmp_path)
    np.testing.assert_array_equal(turned[1].positions, plain[1].positions * [1, -1, -1])
