"""The static formats against the bytes in spec/vectors."""

import io
import json
import zipfile

import numpy as np
import pytest
from PIL import Image

import convertkit
from convertkit.testing import Tolerances, assert_same_splats
from tests.support import vectors as v


def written(case, format, **options):
    options |= v.options_of(format, case)
    convertkit.write(v.input_of(case), file := io.BytesIO(), format, **options)
    return file.getvalue()


@v.each_case("spz", needing="splats")
def test_writing_spz(case):
    expected = " ".join([case["header"], *case["arrays"].values(), case["extensions"]])
    assert v.spz_payload(written(case, "spz")) == bytes.fromhex(expected)


@v.each_case("spz")
def test_reading_spz(case):
    # Of the writer's options, only the axes can matter, and a file that marks them needs no word.
    axes = v.options_of("spz", case).get("spz_axes")
    found = convertkit.read(v.spz_file(case), spz_axes=axes if axes == "rub" else None)
    v.assert_decoded(found, case["decoded"])


@v.each_case("compressed-ply", needing="splats")
def test_writing_compressed_ply(case):
    assert written(case, "compressed-ply") == v.compressed_ply_file(case)


@v.each_case("compressed-ply")
def test_reading_compressed_ply(case):
    v.assert_decoded(convertkit.read(v.compressed_ply_file(case)), case["decoded"])


@v.each_case("splat", needing="splats")
def test_writing_splat(case):
    assert written(case, "splat") == bytes.fromhex(case["file"])


@v.each_case("splat")
def test_reading_splat(case):
    v.assert_decoded(convertkit.read(bytes.fromhex(case["file"]), "splat"), case["decoded"])


@v.each_case("ksplat")
def test_reading_ksplat(case):
    v.assert_decoded(convertkit.read(v.ksplat_file(case)), case["decoded"])


@v.each_case("sog")
@pytest.mark.parametrize("kind", ["WEBP", "PNG"])
def test_reading_sog(case, kind, tmp_path):
    files = v.sog_files(case, kind)
    for source in (v.zipped(files), v.save(files, tmp_path), tmp_path / "meta.json"):
        v.assert_decoded(convertkit.read(source), case["decoded"])


@pytest.mark.parametrize("version", [2, 3])
def test_writing_sog(version):
    case = v.case_named("sog", f"version {version}")
    bundle = zipfile.ZipFile(io.BytesIO(written(case, "sog", sog_version=version, sog_quality=100)))
    meta = json.loads(bundle.read("meta.json"))
    assert (meta["version"], meta["count"]) == (version, 3)
    for end in ("mins", "maxs"):
        assert meta["means"][end] == pytest.approx(case["meta"]["means"][end], abs=1e-12)

    def fixed_bytes(texels):
        low, high, colors = (np.array(texels(f"{n}.webp")) for n in ("means_l", "means_u", "sh0"))
        return sorted(np.hstack([low, high, colors[:, 3:]]).tolist())

    def ours(name):
        return np.reshape(Image.open(bundle.open(name)).convert("RGBA"), (16, 4))[:3]

    assert fixed_bytes(ours) == fixed_bytes(case["texels"].get)


@v.each_case("gltf")
def test_writing_gltf(case):
    document, data = v.glb_parts(written(case, "gltf"))
    [primitive] = document["meshes"][0]["primitives"]
    assert primitive["attributes"].keys() == case["attributes"].keys()
    for name, expected in case["attributes"].items():
        accessor = document["accessors"][primitive["attributes"][name]]
        view = document["bufferViews"][accessor["bufferView"]]
        dtype = {5121: "u1", 5126: "<f4"}[accessor["componentType"]]
        stored = np.frombuffer(data[view["byteOffset"] :][: view["byteLength"]], dtype)
        np.testing.assert_allclose(stored.reshape(3, -1), expected, rtol=1e-6, err_msg=name)


@v.each_case("gltf")
def test_reading_gltf(case):
    found = convertkit.read(v.gltf_file(case), **v.options_of("gltf", case))
    assert_same_splats(found, v.input_of(case), Tolerances())
