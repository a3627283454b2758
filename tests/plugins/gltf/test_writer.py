import json
import re
import subprocess

import numpy as np
import pytest

import convertkit
from convertkit.maths import earth
from tests.support import vectors as v
from tests.support.clouds import example_cloud, random_cloud
from tests.support.outside import ROOT

WARNING = 1


def test_the_khronos_validator_has_only_its_known_complaint(node_modules, tmp_path):
    files = {"a.glb": {}, "a b.gltf": {"gltf_turn": "x"}, "spz.glb": {"gltf_compression": "spz"}}
    for name, options in files.items():
        convertkit.write(random_cloud(), tmp_path / name, **options)
    command = ["node", ROOT / "tests/peers/validate.mjs", *(tmp_path / name for name in files)]
    lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    for name, line in zip(files, lines, strict=True):
        serious = [each for each in json.loads(line) if each["severity"] <= WARNING]
        # It does not know the extension, so it takes the colon in each name for a fault.
        assert {each["code"] for each in serious} == {"MESH_PRIMITIVE_INVALID_ATTRIBUTE"}, name
        assert all(f"{v.EXTENSION}:" in each["pointer"] for each in serious)


def test_embedded_spz_has_the_form_of_cesiums_own_file(shared_data, tmp_path):
    sample = shared_data / "gltf/cesium-native-spz-basic.glb"
    convertkit.convert(sample, tmp_path / "a.glb", preset="cesium")
    files = [v.glb_parts(path.read_bytes()) for path in (tmp_path / "a.glb", sample)]

    def form(document, data):
        [primitive] = document["meshes"][0]["primitives"]
        payload = v.spz_payload(data[: document["bufferViews"][0]["byteLength"]])
        turn = np.reshape(document["nodes"][0].get("matrix", np.eye(4)), (4, 4)).T[:3, :3]
        position = [
            int.from_bytes(payload[at : at + 3], "little", signed=True) for at in (16, 19, 22)
        ]
        required = {name for name in document["extensionsRequired"] if "gaussian" in name}
        embedded = primitive["extensions"][v.EXTENSION]["extensions"]
        splat = (turn @ position).tolist(), payload[25:32]
        return set(primitive["attributes"]), embedded, required, splat

    assert form(*files[0]) == form(*files[1])
    tileset = json.loads((tmp_path / "a.tileset.json").read_text())
    assert tileset["root"]["content"]["uri"] == "a.glb"


def test_embedded_spz_is_in_the_frame_of_gltf(tmp_path):
    case = v.case_named("spz", "turned to LUF")
    convertkit.write(v.input_of(case), tmp_path / "a.glb", gltf_compression="spz")
    document, data = v.glb_parts((tmp_path / "a.glb").read_bytes())
    payload = v.spz_payload(data[: document["bufferViews"][0]["byteLength"]])
    assert payload[16:] == bytes.fromhex(" ".join(case["arrays"].values()))


def test_a_file_is_turned_back_by_the_axis_that_it_records(tmp_path):
    cloud = random_cloud()
    convertkit.write(cloud, tmp_path / "a.glb", gltf_turn="x")
    back = convertkit.read(tmp_path / "a.glb")
    np.testing.assert_array_equal(back.positions, cloud.positions)
    np.testing.assert_array_equal(back.sh_rest, cloud.sh_rest)


def test_embedded_spz_has_the_keys_that_the_extension_requires(tmp_path):
    convertkit.write(random_cloud(), tmp_path / "a.glb", gltf_compression="spz")
    document, _ = v.glb_parts((tmp_path / "a.glb").read_bytes())
    settings = document["meshes"][0]["primitives"][0]["extensions"][v.EXTENSION]
    assert (settings["kernel"], settings["colorSpace"]) == ("ellipse", "srgb_rec709_display")
    assert convertkit.check(tmp_path / "a.glb") == []


@pytest.mark.parametrize("name", ["b.glb", "b.gltf"])
def test_the_copyright_goes_from_gltf_to_gltf(name, tmp_path):
    convertkit.write(example_cloud(), source := tmp_path / "a.gltf")
    document = json.loads(source.read_text())
    document["asset"]["copyright"] = "© 2026, CC BY"
    source.write_text(json.dumps(document))
    convertkit.convert(source, tmp_path / name, strict=True)
    assert re.search(rb'"copyright": ?"\\u00a9 2026, CC BY"', (tmp_path / name).read_bytes())


@pytest.mark.parametrize("up", ["z", "y", "-x"])
def test_any_up_becomes_gltfs_y_and_comes_back(up, tmp_path):
    cloud = example_cloud().replace(positions=np.outer([1, 2, 3], earth.axis_vector(up)))
    convertkit.write(cloud, path := tmp_path / "a.gltf", up=up)
    position = json.loads(path.read_text())["accessors"][0]
    assert (position["min"], position["max"]) == ([0, 1, 0], [0, 3, 0])
    found = convertkit.read(path)
    assert found.space.up == up
    np.testing.assert_array_equal(found.positions, cloud.positions)
    np.testing.assert_allclose(found.covariances, cloud.covariances, atol=1e-6)
    np.testing.assert_allclose(found.sh_rest, cloud.sh_rest, atol=1e-6)


def test_force_replaces_a_buffer_only_if_the_old_file_names_it(tmp_path):
    for _ in range(2):
        convertkit.write(example_cloud(), path := tmp_path / "a b.gltf", force=True)
    path.write_text(path.read_text().replace("a%20b.bin", "other.bin"))
    (tmp_path / "a b.bin").write_bytes(b"somebody's")
    with pytest.raises(convertkit.OutputError, match=r"a b\.bin"):
        convertkit.write(example_cloud(), path, force=True)
    assert (tmp_path / "a b.bin").read_bytes() == b"somebody's"
