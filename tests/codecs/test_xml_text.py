import pytest

import convertkit
from convertkit import InputError
from tests.plugins.metashape.test_labels import document, photo
from tests.support import vectors

XML = '<?xml version="1.0" encoding="{}"?>\n' + document(photo(0, "Fußweg.jpg"))


@pytest.mark.parametrize(
    ("declared", "codec"),
    [
        ("ISO-8859-1", "latin-1"),
        ("windows-1252", "cp1252"),
        ("UTF-16", "utf-16"),
        ("UTF-16", "utf-16-be"),
        ("UTF-8", "utf-8-sig"),
    ],
)
def test_the_declared_encoding_is_read(declared, codec):
    assert convertkit.read(XML.format(declared).encode(codec)).images.names == ("Fußweg.jpg",)


def test_a_sidecar_in_utf_16_is_read(tmp_path):
    files = vectors.case_named("captures", "RealityScan XMP")["files"]
    for name, text in files.items():
        (tmp_path / name.rpartition("/")[2]).write_text(text, "utf-16")
    assert len(convertkit.read(tmp_path, realityscan_size="640x480").images) == 1


@pytest.mark.parametrize("declared", ["Shift_JIS", "no-such-thing"])
def test_an_encoding_that_the_parser_lacks_is_named(declared):
    with pytest.raises(InputError, match="declares an encoding"):
        convertkit.read(XML.format(declared).encode(), "metashape")
