import pytest

import convertkit
from tests.support.clouds import random_cloud


@pytest.mark.parametrize("edit", [("max-splats", "50%"), ("min-opacity", 0.3)])
def test_an_edit_says_when_frames_of_different_lengths_are_each_taken_alone(edit, tmp_path):
    cloud = random_cloud(300)
    clip = convertkit.CloudSequence.of([cloud, cloud, cloud[:200]])
    report = convertkit.convert(clip, tmp_path / "f_%02d.ply", edits=[edit])
    assert any("each is edited by itself" in note.message for note in report.notes)
