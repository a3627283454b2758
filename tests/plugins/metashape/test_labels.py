"""Labels that repeat or lack their folders, and the photos of a rig."""

import numpy as np
import pytest

import convertkit
from convertkit import Report
from tests.support.photos import copied, greys, save_greys


def sensor(key=0, attributes="", content=""):
    calibration = '<calibration><resolution width="32" height="24"/><f>30</f></calibration>'
    return f'<sensor id="{key}" {attributes}>{calibration}{content}</sensor>'


def photo(x, label, key=0, axes=("1 0 0", "0 1 0", "0 0 1")):
    pose = "<transform>{} {x} {} 0 {} 0 0 0 0 1</transform>".format(*axes, x=x)
    return f'<camera id="{x}" sensor_id="{key}" label="{label}">{pose}</camera>'


def document(photos, sensors=None):
    parts = f"<sensors>{sensors or sensor()}</sensors><cameras>{photos}</cameras>"
    return f"<document><chunk>{parts}</chunk></document>"


def saved(folder, files, *parts):
    save_greys(folder / "images", files)
    (folder / "cameras.xml").write_text(document(*parts))
    return folder / "cameras.xml"


GROUPS = f'<group label="left">{photo(0, "1")}</group><group label="right">{photo(1, "1")}</group>'
SENSORS = sensor(0, 'label="left"') + sensor(1, 'label="right"')


@pytest.mark.parametrize("parts", [(GROUPS,), (photo(0, "1") + photo(1, "1", 1), SENSORS)])
def test_repeated_labels_are_told_apart_by_group_or_sensor(parts, tmp_path):
    source = saved(tmp_path / "in", {"left/1.png": 10, "right/1.png": 20}, *parts)
    assert convertkit.read(source).images.names == ("left/1.png", "right/1.png")
    assert greys(copied(source, tmp_path / "out")[0]) == {0: 10, 1: 20}


@pytest.mark.parametrize("other", [photo(1, "1"), '<camera id="1" sensor_id="0" label="1"/>'])
def test_one_photo_for_two_labels_goes_to_neither(other, tmp_path):
    photos = photo(0, "1") + other + photo(2, "2")
    source = saved(tmp_path / "in", {"1.png": 10, "2.png": 20}, photos)
    frames, said = copied(source, tmp_path / "out")
    assert greys(frames) == {2: 20}
    assert "whose photo fits several names" in said


def test_labels_get_the_folders_of_their_photos(tmp_path):
    files = {"100MEDIA/A.JPG": 10, "101MEDIA/B.JPG": 20}
    source = saved(tmp_path, files, photo(0, "A") + photo(1, "B.JPG"))
    (tmp_path / "images/100MEDIA/A.DNG").write_bytes(b"raw")
    assert convertkit.read(source).images.names == tuple(files)


@pytest.mark.parametrize("leader", [0, 1])
def test_a_follower_stands_at_its_sensors_offset_from_the_leader(leader):
    # The master stands at x = 5 and looks along x, so its right is −z. The other sensor is two
    # units to its right and turned to the right, so it looks along −z.
    right_turn = "<rotation>0 0 1 0 1 0 -1 0 0</rotation><location>2 0 0</location>"
    sensors = sensor(0) + sensor(1, 'master_id="0"', right_turn)
    matrices = ["0 0 1 5 0 1 0 0 -1 0 0 0", "-1 0 0 5 0 1 0 0 0 0 -1 -2"]
    photos = [
        f'<camera id="{key}" sensor_id="{key}" label="{key}.jpg" '
        + (
            f"><transform>{matrices[key]} 0 0 0 1</transform></camera>"
            if key == leader
            else f'master_id="{leader}"/>'
        )
        for key in (0, 1)
    ]
    images = convertkit.read(
        document("".join(photos), sensors).encode(), report=(r := Report())
    ).images
    np.testing.assert_allclose(images.centers, [[5, 0, 0], [5, 0, -2]], atol=1e-12)
    np.testing.assert_allclose(images.axes[:, :, 2], [[1, 0, 0], [0, 0, -1]], atol=1e-12)
    assert not r.losses


def test_components_that_were_aligned_apart_are_not_mixed():
    photos = [
        photo(x, f"{x}.jpg").replace("<camera ", f'<camera component_id="{min(x, 1)}" ')
        for x in range(3)
    ]
    xml, report = document("".join(photos)).encode(), Report()
    assert convertkit.read(xml, report=report).images.names == ("1.jpg", "2.jpg")
    assert [note.count for note in report.losses] == [1]
    assert convertkit.read(xml, metashape_component=0).images.names == ("0.jpg",)
