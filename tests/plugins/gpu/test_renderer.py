import json
import sys

import pytest

import convertkit
from convertkit import MissingExtraError
from convertkit.rendering import DeviceError
from convertkit_plugins.gpu import renderer as opening
from convertkit_plugins.gpu.renderer import open_renderer
from tests.plugins.gpu.scenes import cloud_of


def test_a_software_adapter_is_taken_only_when_it_is_allowed(renderer, device, monkeypatch):
    monkeypatch.setattr(device, "hardware", False)
    assert open_renderer(software=True) is renderer
    with pytest.raises(DeviceError, match="no GPU"):
        open_renderer(software=False)


def test_a_machine_without_a_gpu_starts_no_process(renderer, monkeypatch):
    monkeypatch.setattr(opening, "_opened", {})
    monkeypatch.setattr(opening, "_DEVICE_FILES", ["no-such-device"])
    monkeypatch.setattr(opening, "Device", lambda _: pytest.fail("a device was started"))
    monkeypatch.setattr(sys, "platform", "linux")
    with pytest.raises(DeviceError, match="no GPU"):
        open_renderer(software=False)


def test_without_wgpu_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "wgpu", None)
    with pytest.raises(MissingExtraError, match=r"\[gpu\]"):
        open_renderer(software=True)


@pytest.fixture
def convert(cli, tmp_path):
    convertkit.write(cloud_of(300), tmp_path / "in.ply")

    def convert(name, *flags):
        outcome = cli(tmp_path / "in.ply", tmp_path / name, "--json", *flags)
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out), (tmp_path / name).read_bytes()

    return convert


@pytest.mark.parametrize("output", [["out.png", "--image-size", "32x32"], ["out.sog"]])
def test_the_report_names_the_device(renderer, convert, output):
    assert renderer.device in json.dumps(convert(*output, "--device", "gpu")[0])


def test_a_palette_whose_device_fails_is_the_cpus(renderer, device, convert, monkeypatch):
    device.drop_scratch()
    monkeypatch.setattr(device, "largest", 64)
    report, written = convert("gpu.sog", "--device", "gpu", "--sog-palette", 16)
    assert "no room" in json.dumps(report)
    assert written == convert("cpu.sog", "--device", "cpu", "--sog-palette", 16)[1]
