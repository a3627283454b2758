"""The files that a stage names: all are read, and none from outside the input's folder."""

import io
import zipfile

import numpy as np
import pytest

import convertkit
from convertkit import InputError, Report
from tests.plugins.usd.test_reader import splats, stage
from tests.support.clouds import notes
from tests.support.http_server import serving
from tests.support.vectors import save


def clip(time):
    samples = f"point3f[] positions.timeSamples = {{{time}: [({time}, 0, 0)]}}"
    return stage(f'def "Scan" {{\n{samples}\n}}')


def with_clips(*entries):
    lines = "\n".join([*entries, 'string primPath = "/Scan"'])
    metadata = f"clips = {{\ndictionary default = {{\n{lines}\n}}\n}}"
    return stage(f'def ParticleField3DGaussianSplat "Scan" (\n{metadata}\n) {{}}')


def listed(*names, more=()):
    paths = ", ".join(f"@{name}@" for name in names)
    active = ", ".join(f"({index + 1}, {index})" for index in range(len(names)))
    return with_clips(f"asset[] assetPaths = [{paths}]", f"double2[] active = [{active}]", *more)


def templated(pattern, end=2, stride=1):
    span = {"StartTime": 1, "EndTime": end, "Stride": stride}
    lines = [f"double template{key} = {value}" for key, value in span.items()]
    return with_clips(f'string templateAssetPath = "{pattern}"', *lines)


def referring(asset):
    return stage(f'def "Set" (references = @{asset}@</Scan>) {{}}')


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


CLIPS = {"clips/f.01.usda": clip(1), "clips/f.02.usda": clip(2)}


def assert_plays(found, times=(1, 2)):
    assert [frame.positions[:, 0].tolist() for frame in found] == [[time] for time in times]


@pytest.mark.parametrize(
    "root", [listed(*CLIPS), templated("./clips/f.##.usda")], ids=["list", "template"]
)
@pytest.mark.parametrize("place", ["folder", "package", "zip", "web"])
def test_value_clips_are_read_from_anywhere(root, place, tmp_path):
    files = {"a.usda": root, **CLIPS}
    packed = {"a.usdz": zipped(files), "a.zip": zipped({"notes.txt": b"", **files})}
    save(files | packed, tmp_path)
    if place == "web":
        with serving(tmp_path) as server:
            assert_plays(convertkit.read(server.url("a.usda")))
    else:
        name = {"folder": "a.usda", "package": "a.usdz", "zip": "a.zip/a.usda"}[place]
        assert_plays(convertkit.read(tmp_path / name))


def test_a_template_with_fractions_and_a_gap(tmp_path):
    files = {"f.1.00.usda": clip(1), "f.1.50.usda": clip(1.5)}
    save({"a.usda": templated("f.#.##.usda", stride=0.5), **files}, tmp_path)
    assert_plays(convertkit.read(tmp_path / "a.usda", report=(report := Report())), [1, 1.5])
    assert notes(report, "dropped") == {"frames": 1}


@pytest.mark.parametrize(
    ("root", "cause"),
    [
        (
            listed("clips/f.01.usda", "lost.usda"),
            "value clip 'lost.usda', which it uses, is missing",
        ),
        (templated("lost.#.usda"), "'lost.#.usda', which it uses, are missing"),
        (listed(*CLIPS).replace(b'"/Scan"', b'"/Other"'), "splat prims that have no positions"),
        (referring('`"clips/f.01.usda"`'), "worked out as it is used"),
    ],
    ids=["list", "template", "prim", "expression"],
)
@pytest.mark.parametrize("name", ["a.usda", "a.usdz"])
def test_missing_splats_are_an_error(root, cause, name, tmp_path):
    files = {"a.usda": root, **CLIPS}
    save(files | {"a.usdz": zipped(files)}, tmp_path)
    with pytest.raises(InputError, match=cause):
        convertkit.read(tmp_path / name)


NAMING = {
    "reference": referring,
    "sublayer": lambda path: stage(metadata=f"subLayers = [@{path}@]"),
    "clip": listed,
    "manifest": lambda path: listed(*CLIPS, more=[f"asset manifestAssetPath = @{path}@"]),
    "template": lambda path: templated(path.replace(".1.", ".#.")),
}


@pytest.mark.parametrize("how", NAMING)
@pytest.mark.parametrize("absolute", [False, True])
@pytest.mark.parametrize("name", ["a.usda", "a.usdz", "uses-package.usda", "nested.usdz"])
def test_nothing_outside_is_read(how, absolute, name, tmp_path):
    path = (tmp_path / "private.1.usda").as_posix() if absolute else "../private.1.usda"
    files = {"a.usda": NAMING[how](path), **CLIPS}
    package = {
        "uses-package.usda": stage(metadata="subLayers = [@a.usdz@]"),
        "a.usdz": zipped(files),
    }
    save(files | package | {"nested.usdz": zipped(package)}, tmp_path / "in")
    (tmp_path / "private.1.usda").write_bytes(stage(splats()))
    with pytest.raises(InputError, match="outside its own"):
        convertkit.read(tmp_path / "in" / name)


def test_a_package_does_not_search_the_working_folder(tmp_path, monkeypatch):
    save(
        {
            "in/a.usdz": zipped({"a.usda": referring("private.usda")}),
            "private.usda": stage(splats()),
        },
        tmp_path,
    )
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="missing from the package"):
        convertkit.read("in/a.usdz")


@pytest.mark.parametrize("how", ["reference", "clip"])
def test_a_link_out_of_the_folder_is_refused(how, tmp_path):
    save({"in/a.usda": NAMING[how]("link.usda"), "private.usda": stage(splats())}, tmp_path)
    (tmp_path / "in/link.usda").symlink_to(tmp_path / "private.usda")
    with pytest.raises(InputError, match="link"):
        convertkit.read(tmp_path / "in/a.usda")


def test_a_range_that_another_layer_widens_is_caught_after_composition(tmp_path):
    wider = "clips = {\ndictionary default = {\ndouble templateEndTime = 2\n}\n}"
    root = stage(f'over "Scan" (\n{wider}\n) {{}}', metadata="subLayers = [@b.usda@]")
    save({"a.usda": root, "b.usda": templated("clips/f.##.usda", end=1), **CLIPS}, tmp_path)
    with pytest.raises(InputError, match=r"f\.02\.usda' without naming it"):
        list(convertkit.read(tmp_path / "a.usda"))


@pytest.mark.parametrize("asset", ["p.usdz", "p.usdz[parts/scan.usda]"])
def test_layers_in_a_package_are_followed(asset, tmp_path):
    root = stage(metadata="subLayers = [@parts/scan.usda@]")
    package = zipped({"p.usda": root, "parts/scan.usda": stage(splats())})
    save({"a.usda": referring(asset), "p.usdz": package}, tmp_path)
    np.testing.assert_array_equal(convertkit.read(tmp_path / "a.usda").positions[:, 0], [-1, 1, 4])


def test_a_nurec_package_is_refused_by_name():
    volume = """def Volume "gauss" {
    custom bool omni:nurec:isNuRecVolume = 1
    def OmniNuRecFieldAsset "density_field" { custom asset filePath = @./a.nurec@
    }
    }"""
    root = stage('over "World" (references = @gauss.usda@</gauss>) {}')
    files = {"default.usda": root, "a.nurec": b"\x1f\x8b", "gauss.usda": stage(volume)}
    with pytest.raises(InputError, match=r"NuRec.*export a PLY"):
        convertkit.read(zipped(files))
