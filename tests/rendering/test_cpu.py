import tracemalloc
from collections import deque
from dataclasses import replace
from itertools import repeat

import numpy as np
import pytest

from convertkit.rendering import (
    CPU,
    FIELDS,
    LENSES,
    Adam,
    Framing,
    Loss,
    Target,
    View,
    project_cloud,
    render,
    render_rgba,
)
from convertkit.rendering.cpu import projector
from convertkit.runtime.parallel import using_threads
from convertkit.testing import RendererConformance
from tests.support.clouds import random_cloud


class TestCpu(RendererConformance):
    def renderer(self):
        return CPU


def test_a_scene_in_many_parts_gives_the_same_bits_by_every_path(monkeypatch):
    cloud = random_cloud(700, 3)
    views = [Framing.of(cloud).view((70, 50), azimuth=turn) for turn in (0, 50, 100, 150)]
    views[2] = replace(views[2], lens="equirect", focal=(11, 16))
    wanted = [render_rgba(cloud, view) for view in views]
    monkeypatch.setattr(projector, "_BLOCKS_AT_ONCE", 8)
    monkeypatch.setattr(projector, "_SHARED_FROM", 0)
    np.testing.assert_array_equal(render_rgba(cloud, views[2]), wanted[2])
    np.testing.assert_array_equal(list(CPU.load(cloud).frames(views)), wanted)


def test_memory_does_not_grow_with_the_frames():
    cloud = random_cloud(300)
    scene, view = CPU.load(cloud), Framing.of(cloud).view((64, 64))

    def peak(count):
        tracemalloc.start()
        deque(scene.frames(repeat(view, count)), 0)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    with using_threads(1):
        peak(2)
        assert peak(40) < 1.2 * peak(4)


@pytest.mark.parametrize("mode", ["plain", "antialiased", "2dgs"])
@pytest.mark.parametrize("lens", LENSES)
def test_extreme_but_valid_splats_give_finite_results(lens, mode):
    rng, count = np.random.default_rng(0), 400
    cloud = random_cloud(
        count,
        1,
        positions=rng.normal(size=(count, 3)) * rng.choice([0, 1e-9, 1, 1, 1e9, 1e30], (count, 3)),
        log_scales=rng.choice([-np.inf, -80, -9, -3, -3, -1, 12, 85], (count, 3)),
        opacity_logits=rng.choice([-np.inf, -200, -4, -4, -4, 0, np.inf], count),
        sh_dc=rng.choice([-1e30, 0, 1, 1e30], (count, 3)),
        render_mode=mode,
    )
    view = View.looking_at((0, 0, -2), (0, 0, 0), up=(0, -1, 0), size=(50, 40), fov=90, lens=lens)
    scene = CPU.load(cloud)
    picture = scene.draw(view, depth=True)
    assert picture.coverage.any()
    results = [*picture, *scene.weigh([view])]
    if lens in ("pinhole", "ortho"):
        target = Target(view, CPU.load(random_cloud()))
        results += scene.gradients(target, Loss()).of.values()
        adam = Adam(rates=dict.fromkeys(FIELDS, 0.01))
        assert scene.refit([target] * 3, Loss(), adam).cloud.valid().all()
    assert all(np.isfinite(each).all() for each in results)


def test_listed_footprints_give_the_picture():
    cloud = random_cloud(60)
    view = Framing.of(cloud).view((40, 30))
    footprints, keys, boxes = project_cloud(cloud, view)
    picture, clear = np.zeros((30, 40, 3)), np.ones((30, 40))
    for key, (left, right, top, bottom) in zip(keys, boxes.tolist(), strict=True):
        x, y, a, b, c, d, _, _, level, *color = footprints[key & 0xFFFF_FFFF]
        box = np.s_[top : bottom + 1, left : right + 1]
        dy, dx = np.mgrid[box] + np.reshape([0.5 - y, 0.5 - x], (2, 1, 1))
        alpha = np.exp2(level - (a * dx + b * dy) ** 2 - (c * dx + d * dy) ** 2).clip(0, 0.99)
        weight = clear[box] * alpha * (alpha > 1 / 255)
        picture[box] += weight[..., None] * color
        clear[box] -= weight
    assert picture.any()
    np.testing.assert_allclose(picture.clip(0, 1), render(cloud, view), atol=0.002)
