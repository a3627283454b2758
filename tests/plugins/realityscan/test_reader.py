import numpy as np
import pytest

import convertkit
from convertkit import InputError, Report
from tests.support.clouds import notes
from tests.support.photos import POINT, vector

CSV = vector("RealityScan CSV")


def read(data, **options):
    report = Report()
    return convertkit.read(data, realityscan_size="640x480", report=report, **options), report


def test_a_spreadsheet_with_semicolons_and_decimal_commas():
    data = CSV.data.replace(b",", b";").replace(b".", b",").replace(b",jpg", b".jpg").upper()
    np.testing.assert_allclose(read(data)[0].project(0, POINT), [475.8615455, 135.932303])


def test_json_with_the_same_words_is_not_taken_for_a_table():
    data = b'{"name": "a", "pitch": 0, "roll": 0, "f": 1, "fl_x": 1, "frames": []}'
    assert convertkit.info(data)["format"] == "nerfstudio"


def test_a_row_that_names_no_photo_gets_a_warning():
    assert notes(read(CSV.data.replace(b"a.jpg", b"Total"))[1], "warning") == {"names": 1}


def test_heading_then_pitch_then_roll():
    # Level and heading east, with Z up: a pitch of 0 looks straight down.
    cameras, _ = read(b"#name,x,y,alt,heading,pitch,roll,f\na.jpg,0,0,0,90,90,0,36\n")
    np.testing.assert_allclose(cameras.project(0, [10, -1, 2]), [320 + 64, 240 - 128])


def test_a_lone_k1_may_be_of_the_division_model():
    data = CSV.data.replace(b"0.1,-0.05,0.01,0,0.001,0.002", b"-0.1,0,0,0,0,0")
    assert "intrinsics" in notes(read(data)[1], "warning")
    cameras, report = read(data, realityscan_division=True)
    np.testing.assert_allclose(cameras.project(0, POINT), [472.09911, 138.26726])
    assert not report.notes


def test_longitudes_and_latitudes_are_refused():
    rows = b"a.jpg,8.5401,47.3701,500,0,0,0,36\nb.jpg,8.5409,47.3704,512,0,0,0,36\n"
    with pytest.raises(InputError, match="longitude and latitude"):
        read(b"#name,x,y,alt,yaw,pitch,roll,f\n" + rows)


def test_only_the_largest_component_is_read(tmp_path):
    xmp = vector("RealityScan XMP, Brown").files["a.xmp"].decode()
    for name, component in zip("abc", "122", strict=True):
        marked = xmp.replace("<rdf:Description", f'<rdf:Description xcr:ComponentId="{component}"')
        (tmp_path / f"{name}.xmp").write_text(marked)
    cameras, report = read(tmp_path)
    assert (cameras.images.names, notes(report, "dropped")["images"]) == (("b", "c"), 1)


def test_the_size_comes_from_the_photos_and_missing_ones_are_named(tmp_path):
    path = CSV.with_entry(CSV.data + CSV.data.splitlines()[1].replace(b"a.", b"b.")).save(tmp_path)
    assert len(convertkit.read(path, report=(report := Report())).images) == 1
    assert "b.jpg" in str(*report.losses)
    with pytest.raises(InputError, match="--photo-dir DIR or --realityscan-size"):
        convertkit.read(CSV.data)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"28.125", b"wide", "f in line 2 should be a finite number"),
        (b"28.125", b"28,125", "line 2 has 17 cells"),
        (b",alt,", b",height,", "has no column alt"),
    ],
)
def test_a_fault_names_the_place_and_the_cause(old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(CSV.data.replace(old, new))
