import gzip
import io
import struct

import pytest

import convertkit
from convertkit import InputError, LimitError, Limits
from convertkit.runtime import memory, parallel
from tests.reliability.specimens import SPECIMENS
from tests.storage.folders import contents
from tests.support import vectors as v
from tests.support.clouds import random_cloud
from tests.support.formats import FORMS

SPLAT_FORMATS = ["ply", "compressed-ply", "spz", "splat", "ksplat", "sog", "gltf", "splat4d"]


@pytest.mark.parametrize(
    ("limit", "format"),
    [
        *(("splats", format) for format in SPLAT_FORMATS),
        *(("frames", format) for format in ("splat4d", "frames")),
        *(("header_bytes", format) for format in ("ply", "sog", "splat4d", "ksplat")),
        *(("text_bytes", format) for format in ("gltf", "nerfstudio", "metashape")),
        *(("nesting", format) for format in ("gltf", "sog", "cameras-json", "metashape")),
        *(("decompressed_bytes", format) for format in ("spz", "sog", "splat4d")),
    ],
)
def test_each_limit_refuses_and_names_its_flag(limit, format, tmp_path):
    path = SPECIMENS[format]()[0].save(tmp_path)
    convertkit.read(path)
    with pytest.raises(LimitError, match=f"--limit {limit.replace('_', '-')}="):
        convertkit.read(path, limits=Limits(**{limit: 1}))


def huge(format):
    """A few hundred bytes that claim 400 million splats."""
    convertkit.write(random_cloud(3, 0), file := io.BytesIO(), format)
    data = file.getvalue()
    if format == "spz":
        plain = gzip.decompress(data)
        return gzip.compress(plain[:8] + struct.pack("<I", 400_000_000) + plain[12:])
    if format == "gltf":
        return v.gltf_file(v.case_named("gltf", "half")).replace(b't": 3', b't": 400000000')
    return data.replace(b"vertex 3", b"vertex 400000000").replace(b"chunk 1", b"chunk 1562500")


@pytest.mark.parametrize("format", ["ply", "compressed-ply", "spz", "gltf"])
def test_a_tiny_file_that_claims_a_huge_size_allocates_nothing(format, monkeypatch):
    data = huge(format)
    monkeypatch.setattr(memory, "_temporary_map", lambda size: pytest.fail(f"{size} bytes"))
    with pytest.raises(InputError, match=r"[1-9]\d\d,\d\d\d,\d\d\d"):
        convertkit.read(data)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_the_bytes_are_the_same_from_working_files_and_other_blocks(form, tmp_path, monkeypatch):
    def there_and_back(folder):
        path, _ = form.write(random_cloud(3000), folder)
        convertkit.convert(path, folder / "back.ply")
        return contents(folder)

    in_memory = there_and_back(tmp_path / "memory")
    monkeypatch.setattr(memory, "RAM_BUDGET", 0)
    monkeypatch.setattr(memory, "_SMALL", 1000)
    monkeypatch.setattr(parallel, "BLOCK_ROWS", 700)
    assert there_and_back(tmp_path / "disk") == in_memory
