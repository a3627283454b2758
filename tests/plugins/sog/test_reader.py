import codecs
import json
import struct
import zipfile

import numpy as np
import pytest

import convertkit
from convertkit import InputError, Report
from tests.storage.folders import contents
from tests.support import vectors as v
from tests.support.clouds import notes, random_cloud

CASE = v.case_named("sog", "version 2")
FILES = v.sog_files(CASE)


def with_meta(**changes):
    return FILES | {"meta.json": json.dumps(CASE["meta"] | changes).encode()}


def test_a_bundle_as_people_make_it():
    text = json.dumps(CASE["meta"] | {"version": 2.0, "count": 3.0}, indent=2).replace("\n", "\r\n")
    files = FILES | {"meta.json": codecs.BOM_UTF8 + text.encode()}
    files = {f"scene/{name}": data for name, data in files.items()}
    cloud = convertkit.read(v.zipped(files, zipfile.ZIP_DEFLATED))
    v.assert_decoded(cloud, CASE["decoded"])


def test_the_quirks_of_early_writers():
    harmonics = {key: CASE["meta"]["shN"][key] for key in ("codebook", "files")}
    scales = CASE["meta"]["scales"] | {"codebook": [None, *CASE["meta"]["scales"]["codebook"][1:]]}
    cloud = convertkit.read(v.zipped(with_meta(shN=harmonics, scales=scales, antialias=True)))
    v.assert_decoded(cloud, CASE["decoded"])
    assert cloud.render_mode == "antialiased"


def test_blind_data_becomes_columns():
    fields = [{"name": "id", "type": "u24"}, {"name": "heat", "type": "unorm8", "range": [-1, 1]}]
    files = with_meta(version=3, blind=[{"files": ["b.webp"], "fields": fields}])
    files["b.webp"] = v.image_file([[1, 0, 0, 0], [0, 1, 0, 255], [2, 0, 1, 51]])
    extras = convertkit.read(v.zipped(files)).extras
    assert extras["id"].tolist() == [1, 256, 65538]
    np.testing.assert_allclose(extras["heat"], [-1, 1, -0.6])


def test_blind_columns_are_known_to_info_and_to_filters(tmp_path):
    cloud = random_cloud(30).replace(extras={"label": np.arange(30) % 3})
    convertkit.write(cloud, path := tmp_path / "a.sog", sog_version=3)
    assert convertkit.info(path)["extra_columns"] == ["label"]
    report = convertkit.convert(path, tmp_path / "a.ply", edits=[("filter", "label==1")])
    assert report.output["count"] == 10


def test_labels_past_the_palette_are_counted():
    files = FILES | {"shN_labels.webp": v.image_file([[0, 0, 0, 255], [2, 0, 0, 255]])}
    cloud = convertkit.read(v.zipped(files), report=(report := Report()))
    assert not cloud.sh_rest.any()
    assert notes(report, "repaired") == {"sh": 1}


def test_a_credit_is_kept(tmp_path):
    meta = json.loads(FILES["meta.json"]) | {"asset": {"copyright": "CC BY 4.0, Zoë"}}
    data = v.zipped(FILES | {"meta.json": json.dumps(meta).encode()})
    assert convertkit.info(data)["credit"] == "CC BY 4.0, Zoë"
    convertkit.convert(data, tmp_path / "meta.json", strict=True)
    assert (
        json.loads((tmp_path / "meta.json").read_text())["asset"]["copyright"] == "CC BY 4.0, Zoë"
    )


def test_a_streamed_scene_is_left_to_its_own_format(tmp_path):
    convertkit.convert(v.zipped(FILES), tmp_path / "a/lod-meta.json")
    (tmp_path / "a.sog").write_bytes(v.zipped(contents(tmp_path / "a")))
    assert convertkit.info(tmp_path / "a.sog")["format"] == "streamed-sog"
    with pytest.raises(InputError, match="use --from streamed-sog"):
        convertkit.read(tmp_path / "a/lod-meta.json", "sog")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (with_meta(version=4), "version 4"),
        (with_meta(count=17), "too small for the 17 splats"),
        (with_meta(count=400_000_000), "declares 400,000,000 splats in"),
        (with_meta(count="three"), "in meta.json, count: expected 'int', got 'str'"),
        (with_meta(quats={}), "in meta.json, quats: object missing required field 'files'"),
        (with_meta(sh0={"files": ["sh0.webp"], "codebook": [0, None]}), r"sh0.codebook\[1\]"),
        (with_meta(quats={"files": ["gone.webp"]}), "gone.webp is missing"),
        (with_meta(means=CASE["meta"]["means"] | {"mins": [0, None, 0]}), r"means.mins\[1\]"),
        (FILES | {"sh0.webp": FILES["sh0.webp"][:30]}, "sh0.webp is damaged"),
        (FILES | {"sh0.webp": v.image_file([], (1100, 1100))}, "far larger than"),
        (FILES | {"shN_centroids.webp": v.image_file([], (6, 1))}, "6 wide"),
        ({"meta.json": b"{"}, "not valid JSON"),
    ],
)
def test_a_bad_bundle(files, cause):
    with pytest.raises(InputError, match=cause):
        convertkit.read(v.zipped(files))


def test_an_entry_that_expands_past_its_declared_size():
    data = bytearray(v.zipped({"meta.json": b" " * 10**6}, zipfile.ZIP_DEFLATED))
    struct.pack_into("<I", data, data.index(b"PK\1\2") + 24, 100)
    with pytest.raises(InputError, match="not of the size that the ZIP declares"):
        convertkit.read(bytes(data))


def test_an_image_header_that_claims_the_largest_size():
    image = FILES["sh0.webp"]
    claim = image[:21] + struct.pack("<I", 16382 | 16382 << 14 | 1 << 28) + image[25:]
    with pytest.raises(InputError, match=r"sh0\.webp"):
        convertkit.read(v.zipped(FILES | {"sh0.webp": claim}))


def test_an_image_outside_the_folder_is_not_opened(tmp_path):
    v.save(FILES, tmp_path)
    v.save(with_meta(quats={"files": ["../quats.webp"]}), tmp_path / "scene")
    with pytest.raises(InputError, match="outside its own folder"):
        convertkit.read(tmp_path / "scene")
