"""No dataset holds a place, a name or a secret of the capture that it was made from."""

import io
import json
import struct
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, PngImagePlugin

import convertkit
from convertkit import InputError
from convertkit.photos.tags import rewritten
from convertkit_plugins.trainers.catalogue import TRAINERS
from tests.support.photos import copied, load_image, named_capture, save_greys

PIXELS = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
LATITUDE = (48.0, 51.0, 2917.0)
MARKS = [b"PRIVATE", struct.pack("<II", 2917, 1), struct.pack(">II", 2917, 1)]
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><a drone-dji:GpsLatitude="PRIVATE xmp"/></x:xmpmeta>'
Tag = ExifTags.Base


def private_exif():
    tags = Image.Exif()
    tags.update({Tag.Make: "Acme", Tag.Artist: "PRIVATE artist", Tag.Copyright: "PRIVATE owner"})
    tags[Tag.ExifOffset] = {
        Tag.FocalLength: 4.5,
        Tag.BodySerialNumber: "PRIVATE serial",
        Tag.MakerNote: b"PRIVATE maker note",
    }
    tags[Tag.GPSInfo] = {1: "N", 2: LATITUDE, 18: "PRIVATE datum"}
    return tags.tobytes()


def segment(kind, body):
    return struct.pack(">BBH", 0xFF, kind, len(body) + 2) + body


def tagged(kind):
    """A photo with something private in each place that its format has for it."""
    image, file, exif = Image.fromarray(PIXELS), io.BytesIO(), private_exif()
    if kind == "heic":
        heif = pytest.importorskip("pillow_heif")
        heif.from_bytes("RGB", image.size, image.tobytes()).save(file, exif=exif, xmp=XMP)
        return file.getvalue()
    if kind.endswith("jpg"):
        settings = {"progressive": kind != "jpg", "comment": "PRIVATE comment"}
        image.save(file, "jpeg", exif=exif, xmp=XMP, restart_marker_blocks=1, **settings)
        data = file.getvalue()
        thumbnail = segment(0xE0, b"JFXX\0\x10\xff\xd8PRIVATE thumbnail\xff\xd9")
        iptc = segment(0xED, b"Photoshop 3.0\0PRIVATE iptc")
        late = segment(0xFE, b"PRIVATE late comment")
        return data[:20] + thumbnail + iptc + data[20:-2] + late + data[-2:] + data
    if kind == "png":
        texts = PngImagePlugin.PngInfo()
        texts.add_text("Author", "PRIVATE text")
        texts.add_itxt("XML:com.adobe.xmp", XMP.decode())
        image.save(file, "png", exif=exif, pnginfo=texts)
    elif kind == "webp":
        image.save(file, "webp", exif=exif, xmp=XMP)
    elif kind == "ppm":
        return b"P6\n# PRIVATE comment\n32 24\n255\n" + PIXELS.tobytes()
    elif kind == "lzw.tif":
        tags = {Tag.Artist: "PRIVATE artist", 700: XMP}
        pages = {"save_all": True, "append_images": [image]}
        image.save(file, "tiff", compression="tiff_lzw", strip_size=500, tiffinfo=tags, **pages)
    else:
        image.save(file, "tiff", exif=exif, big_tiff=kind == "big.tif")
    return file.getvalue() + b"PRIVATE trailer"


KINDS = ["jpg", "progressive.jpg", "png", "webp", "tif", "big.tif", "lzw.tif", "ppm", "heic"]


def capture(folder, kind):
    source = named_capture(folder, [f"images/a.{kind}"])
    (source / "images").mkdir()
    (source / f"images/a.{kind}").write_bytes(tagged(kind))
    return source


def leaks(folder, marks=MARKS):
    """The files whose names or bytes hold any of the marks. Links are followed."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert files
    held = {p: str(p.relative_to(folder)).encode() + p.read_bytes() for p in files}
    return [(path.name, mark) for path in files for mark in marks if mark in held[path]]


@pytest.mark.parametrize("kind", KINDS)
def test_a_copy_loses_its_tags_and_keeps_its_pixels(kind, tmp_path):
    source = capture(tmp_path / "in", kind)
    assert leaks(source)
    frames, said = copied(source, tmp_path / "out", downscale=2)
    assert leaks(tmp_path / "out") == []
    assert "--photo-tags keep" in said
    if kind != "heic":
        np.testing.assert_array_equal(frames[0]["photo"], load_image(source / f"images/a.{kind}"))


@pytest.mark.parametrize("kind", ["jpg", "png", "webp", "heic"])
def test_what_a_solver_uses_stays(kind, tmp_path):
    copied(capture(tmp_path / "in", kind), tmp_path / "out", downscale=2)
    for path in (tmp_path / "out").glob("images*/*"):
        with Image.open(path) as image:
            tags = image.getexif()
            assert tags.keys() - {Tag.Orientation} == {Tag.Make, Tag.ExifOffset}
            assert tags.get_ifd(Tag.ExifOffset) == {Tag.FocalLength: 4.5}


@pytest.mark.parametrize("kind", ["jpg", "png", "webp", "tif", "heic"])
def test_the_tags_are_kept_on_request(kind, tmp_path):
    source = capture(tmp_path / "in", kind)
    copied(source, tmp_path / "out", photo_tags="keep", downscale=2)
    paths = list((tmp_path / "out").glob("images*/*"))
    assert len(paths) == 2
    for path in paths:
        with Image.open(path) as image:
            assert image.getexif().get_ifd(Tag.GPSInfo)[2] == LATITUDE
    if kind != "heic":
        assert (tmp_path / f"out/images/a.{kind}").read_bytes() == tagged(kind)


@pytest.mark.skipif(sys.platform == "win32", reason="links need privileges there")
def test_only_a_photo_without_tags_is_linked(tmp_path):
    source = capture(tmp_path / "alice/in", "jpg")
    save_greys(named_capture(source, ["images/a.jpg", "images/b.jpg"]), {"images/b.jpg": 10})
    _, said = copied(source, output := tmp_path / "alice/out", photos="link")
    assert [(output / f"images/{name}.jpg").is_symlink() for name in "ab"] == [False, True]
    assert leaks(output) == []
    assert "copied instead of linked" in said
    copied(source, tmp_path / "kept", photos="link", photo_tags="keep")
    assert (tmp_path / "kept/images/a.jpg").is_symlink()


def test_a_mask_loses_its_tags_too(tmp_path):
    source = capture(tmp_path / "in", "jpg")
    (source / "masks").mkdir()
    Image.new("L", (32, 24)).save(source / "masks/a.png", exif=private_exif())
    copied(source, tmp_path / "out")
    assert leaks(tmp_path / "out/masks") == []


OUTPUTS = [
    ("cameras.json", {}),
    ("transforms.json", {}),
    ("transforms.json", {"photos": "copy", "edits": [("mirror", "x")]}),
    ("binary", {"target_format": "colmap"}),
    ("text", {"target_format": "colmap", "colmap_text": True}),
    *(("set", {"preset": each.target}) for each in TRAINERS if each.is_default),
]


@pytest.mark.parametrize(("name", "options"), OUTPUTS, ids=str)
def test_no_output_holds_a_place_a_home_folder_or_a_secret(name, options, tmp_path):
    names = [
        "/home/PRIVATE/shoot/a.jpg",
        "C:\\Users\\PRIVATE too\\Pictures\\b.jpg",
        "https://me:PRIVATE@example.com/c.jpg?signature=PRIVATE",
    ]
    source = named_capture(tmp_path / "PRIVATE/in", names)
    (source / "images").mkdir()
    for letter in "abc":
        (source / f"images/{letter}.jpg").write_bytes(tagged("jpg"))
    if not ("preset" in options or "photos" in options):
        document = json.loads((source / "transforms.json").read_text())
        for frame in document["frames"]:
            frame["mask_path"] = frame["file_path"].replace(".jpg", ".png")
        (source / "transforms.json").write_text(json.dumps(document))
    convertkit.convert(source, output := tmp_path / "out" / name, **options)
    assert leaks(tmp_path / "out") == []
    assert len(set(convertkit.read(output).images.names)) == 3


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", KINDS[:7])
@settings(max_examples=30)
@given(data=st.data())
def test_a_damaged_file_is_rewritten_or_refused(kind, data):
    file = bytearray(tagged(kind))
    for _ in range(3):
        file[data.draw(st.integers(2, 400))] = data.draw(st.integers(0, 255))
    del file[data.draw(st.integers(100, 2 * len(file))) :]
    for keep in (False, True):
        try:
            assert len(rewritten(bytes(file), "a", keep=keep)) < len(file) + 1000
        except InputError as error:
            assert "damaged" in error.message
