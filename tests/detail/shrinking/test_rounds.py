import numpy as np
import pytest

from convertkit.comparison.reference import Reference
from convertkit.detail.shrinking import Studio, merged, shrink
from convertkit.rendering import CPU, Viewpoints
from tests.detail.shrinking.scenes import painted_wall, seen_from

# The cameras see only the left of the wall.
EYES = [(-0.6, y, -0.7) for y in np.linspace(-0.7, 0.7, 5)]
WALL = seen_from(painted_wall(1500), EYES)


def studio_of(cloud, effort=1):
    return Studio(cloud, Viewpoints.of(cloud), CPU, effort)


def test_splats_go_where_the_cameras_look_and_a_refit_mends_the_merges():
    wall = seen_from(painted_wall(1500, seed=6), EYES)
    studio, reference = studio_of(wall), Reference(wall)
    small = shrink(studio, 150)
    assert len(small) == 150
    assert (small.positions[:, 0] < 0).mean() > 0.7
    assert (small.positions[:, 0] > 0.4).any(), "what no camera shows is kept, coarsely"
    assert reference.psnr(small) > reference.psnr(merged(wall, studio.look(wall), 150)) + 0.5


def test_a_refit_does_not_shake_a_splat_that_fills_the_picture():
    scales, alphas = np.array(WALL.scales), np.array(WALL.alphas)
    positions = np.array(WALL.positions)
    scales[:6], alphas[:6], positions[:6, 2] = (3, 0.3, 0.01), 0.3, np.linspace(-0.35, -0.2, 6)
    veiled = WALL.replace(positions=positions, scales=scales, alphas=alphas)
    studio, reference = studio_of(veiled), Reference(veiled)
    unfitted = merged(veiled, studio.look(veiled), 500)
    assert reference.psnr(shrink(studio, 500)) > reference.psnr(unfitted)


@pytest.mark.parametrize("mode", ["plain", "antialiased", "2dgs"])
def test_extreme_values_and_extra_columns_come_through(mode):
    scales, logits = np.array(WALL.log_scales), np.array(WALL.opacity_logits)
    scales[::3, 2], logits[::5], logits[1::5] = -np.inf, np.inf, -np.inf
    odd = WALL.replace(log_scales=scales, opacity_logits=logits, render_mode=mode)
    small = shrink(studio_of(odd.with_columns(label=7), 0.25), 300)
    assert small.valid().all()
    assert (small.render_mode, set(small.extras["label"])) == (mode, {7})
    assert Reference(odd).psnr(small) > 25
