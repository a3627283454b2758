"""The GPU back end's targets, which are set for an H100 or H200. It needs a hardware GPU."""

import time
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import convertkit
from benchmarks.bench import Bench, ours, splat_transform
from convertkit.rendering import FIELDS, Adam, DeviceError, Loss, Renderer, Target, View
from convertkit.rendering.framing import Framing
from convertkit_plugins.gpu.renderer import open_renderer
from tests.support import outside

_HD = (1920, 1080)
_FRAMES = {_HD: 360, (7680, 4320): 36}
_LEAST_RATES = (300, 20)
_STEPS = 320
_RATES = dict(zip(FIELDS, (1e-4, 0.015, 0.004, 0.05, 0.01, 0.0005), strict=True))
_ON_GPU = ("--device", "gpu")


def run(bench: Bench) -> None:
    try:
        renderer = open_renderer(software=False)
    except (DeviceError, convertkit.MissingExtraError) as error:
        print(f"  not run: {error}")
        return
    print(renderer.device)
    for path in bench.plys("robot-1m.ply"):
        _draw(bench, renderer, path)
        _beside_the_encoder(bench, path, _still(bench, path))
        _sog(bench, path)
        _tree(bench, path)
    if not bench.inputs:
        _refit(bench, renderer)
        _a_hundredth(bench)


def _seconds(work: Iterable[object]) -> float:
    started = time.perf_counter()
    for _ in work:
        pass
    return time.perf_counter() - started


def _draw(bench: Bench, renderer: Renderer, path: Path) -> None:
    print(f"\n{path.name}, drawn and read back within one process")
    cloud = convertkit.read(path)
    scene, framing = renderer.load(cloud), Framing.of(cloud)
    for (size, count), least in zip(_FRAMES.items(), _LEAST_RATES, strict=True):
        views = [framing.view(size, azimuth=360 * index / count) for index in range(count)]
        _seconds(scene.frames(views[:2]))  # uploads and compiles
        rate = count / _seconds(scene.frames(views))
        bench.target(f"frames a second at {size[0]}×{size[1]}", rate, at_least=least)


def _still(bench: Bench, path: Path) -> float:
    """Both draw the same view to lossless WebP. Gives our time."""
    cloud = convertkit.read(path)
    view = Framing.of(cloud).view(_HD, azimuth=0)
    target = view.eye + view.rotation[2]
    our_file, their_file = bench.scratch / "ours.webp", bench.scratch / "theirs.webp"

    def point(flag: str, values: Iterable[float], signs: tuple[int, ...] = (1, 1, 1)) -> str:
        return f"{flag}=" + ",".join(map(str, np.multiply(values, signs)))

    own = (point("--image-eye", view.eye), point("--look-at", target), "--fov=50")
    # splat-transform shows a PLY turned by half about Z.
    camera = {"--camera-pos": view.eye, "--camera-target": target, "--camera-up": -view.rotation[1]}
    other = [point(flag, values, (-1, -1, 1)) for flag, values in camera.items()]
    other += ["--camera-fov=50", "--resolution={}x{}".format(*_HD)]
    size = "--image-size={}x{}".format(*_HD)
    contenders = {
        "convertkit": (ours(path, our_file, *own, size, "--image-quality=100", *_ON_GPU), our_file),
        "splat-transform": (splat_transform(path, their_file, *other), their_file),
    }
    return _twice_as_fast(bench, f"{path.name} to a still", contenders)


def _sog(bench: Bench, path: Path) -> None:
    our_file, their_file = bench.scratch / "ours.sog", bench.scratch / "theirs.sog"
    contenders = {
        "convertkit": (ours(path, our_file, *_ON_GPU), our_file),
        "convertkit, CPU": (ours(path, our_file, "--device", "cpu"), our_file),
        "splat-transform": (splat_transform("--sog-version", 2, path, their_file), their_file),
    }
    _twice_as_fast(bench, f"{path.name} to SOG", contenders)


def _tree(bench: Bench, path: Path) -> None:
    tree = bench.scratch / "tree"
    contenders = {
        name: (ours(path, tree / "lod-meta.json", "--device", name), tree)
        for name in ("auto", "gpu", "cpu")
    }
    results = bench.race(f"{path.name} to a streamed SOG, by device", contenders)
    bench.target("seconds", results["auto"].seconds, at_most=2)


def _a_hundredth(bench: Bench) -> None:
    fox, output = bench.scene("fox.ply"), bench.scratch / "small.sog"
    cameras = outside.SHARED / "trained" / "fox" / "capture"
    command = ours(fox, output, "--target-size", fox.stat().st_size // 100, "--seen-from", cameras)
    [result] = bench.race("fox to a hundredth", {"convertkit": (command, output)}).values()
    bench.target("seconds", result.seconds, at_most=15)


def _twice_as_fast(bench: Bench, title: str, contenders: dict) -> float:
    results = bench.race(title, contenders)
    if peer := results.get("splat-transform"):
        bench.target("times as fast", peer.seconds / results["convertkit"].seconds, at_least=2)
    return results["convertkit"].seconds


def _beside_the_encoder(bench: Bench, path: Path, still_seconds: float) -> None:
    """What an orbit takes beyond a still, against encoding its own frames from memory."""
    import av

    from convertkit_plugins.video.encoder import encoding

    orbit, again = bench.scratch / "orbit.mp4", bench.scratch / "again.mp4"
    command = ours(path, orbit, "--video-size={}x{}".format(*_HD), *_ON_GPU)
    [result] = bench.race(f"{path.name} to a 6 s orbit", {"convertkit": (command, orbit)}).values()
    with av.open(orbit) as file:
        frames = [np.array(each.to_ndarray(format="rgba")) for each in file.decode(video=0)]
    sink = SimpleNamespace(basename=again.name, local_path=lambda: again)
    started = time.perf_counter()
    with encoding(sink, "h264", _HD, 30, None) as add:
        _seconds(map(add, frames))
    share = (result.seconds - still_seconds) / (time.perf_counter() - started)
    bench.target("its time beyond a still, over the encoder's alone", share, at_most=1.2)


def _refit(bench: Bench, renderer: Renderer) -> None:
    print("\nfox, refitted within one process toward pictures from its cameras")
    cloud = convertkit.read(bench.scene("fox.ply"))
    cameras = convertkit.read(outside.SHARED / "trained" / "fox" / "capture")
    original, scene = renderer.load(cloud), renderer.load(cloud.replace(sh_dc=cloud.sh_dc + 0.1))
    views = [View.of_image(cameras, index) for index in range(min(len(cameras.images), _STEPS))]
    targets = [Target(view, original, keep=True) for view in views]

    def seconds(steps: int) -> float:
        started = time.perf_counter()
        scene.refit([targets[i % len(targets)] for i in range(steps)], Loss(), Adam(rates=_RATES))
        return time.perf_counter() - started

    seconds(len(targets))  # compiles, and draws the targets
    # The difference leaves out what a refit does once: carrying the splats there and back.
    step = (seconds(2 * _STEPS) - seconds(_STEPS)) / _STEPS
    bench.target("milliseconds for a step", 1000 * step, at_most=3)
