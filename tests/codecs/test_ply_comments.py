import pytest

from convertkit import InputError
from convertkit.codecs.ply_comments import parse_comments, space_comments
from convertkit.model import Place, Space

XGRIDS = ["offsetx 500000.25", "offsety 5000000.5", "offsetz 100", "source L2Pro", "epsg 32633"]


@pytest.mark.parametrize(
    "space",
    [
        Space(up="z", meters_per_unit=0.01, credit="Ana, CC BY"),
        Space(credit="© Zoë\nend_header"),
        Space(place=Place.at(1, 2, 3, 40), origin=(1e6, 2, 3)),
        Space(place=Place.projected("EPSG:32633")),
        Space(place=Place.projected("EPSG:32633+3855", up="-y", offset=(1, 2, 3))),
    ],
)
def test_the_record_comes_back_from_lines_of_ascii(space):
    lines = space_comments(space)
    assert all(line.isascii() and line.isprintable() for line in lines)
    assert parse_comments(lines).space == space


def test_what_every_reader_assumes_needs_no_comment():
    assert space_comments(Space(up="-y", meters_per_unit=1)) == []


def test_xgrids_offsets_are_read_and_given_back_in_their_own_form():
    found = parse_comments(XGRIDS)
    assert found.space == Space(
        origin=(500000.25, 5000000.5, 100), place=Place.projected("EPSG:32633")
    )
    lines = space_comments(found.space.replace(origin=(1, 2, 3)), list(found.others))
    assert lines == ["source L2Pro", "offsetx 1.0", "offsety 2.0", "offsetz 3.0", "epsg 32633"]
    assert parse_comments(["epsg 0", "offsetx 0.0"]).space == Space()


def test_nerfstudios_up_is_believed_until_it_changes_and_brushs_is_not():
    found = parse_comments(["Vertical Axis: z"])
    assert found.space.up == "z"
    assert space_comments(found.space, list(found.others)) == ["Vertical Axis: z"]
    assert space_comments(Space(up="-y"), list(found.others)) == []
    assert parse_comments(["Vertical axis: y"]).space.up is None


def test_a_damaged_record_is_refused():
    with pytest.raises(InputError, match="not valid JSON"):
        parse_comments(["convertkit space: {"])
