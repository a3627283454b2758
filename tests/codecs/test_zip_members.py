import struct
import zipfile

import pytest

from convertkit import InputError, Limits
from convertkit.codecs.zip_members import ZipMembers
from convertkit.storage.local import MemorySource
from tests.support.vectors import zipped

LARGE = bytes(range(256)) * 5000


def members(data):
    return ZipMembers(MemorySource(data), Limits())


def test_a_large_stored_file_is_a_view_whose_checksum_is_tested_on_request():
    data = bytearray(zipped({"small": b"abc", "large": LARGE}))
    archive = members(data)
    view = archive.read("large")
    assert (view, archive.is_intact("large")) == (LARGE, True)
    data[data.index(LARGE)] = 7
    assert (view[0], archive.is_intact("large")) == (7, False)


@pytest.mark.parametrize("size", [10, len(LARGE) + 1, 2**31])
@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_wrong_size_in_the_directory_is_refused(compression, size):
    data = bytearray(zipped({"a": LARGE}, compression))
    struct.pack_into("<I", data, data.rindex(b"PK\x01\x02") + 24, size)
    with pytest.raises(InputError):
        members(data).read("a")
