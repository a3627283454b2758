"""What every renderer must do."""

from dataclasses import replace
from typing import Any

import numpy as np
import pytest

from convertkit.errors import UsageError
from convertkit.model import GaussianCloud
from convertkit.rendering import (
    FIELDS,
    LEAST_SHOWN,
    LENSES,
    Adam,
    Loss,
    Picture,
    Renderer,
    Target,
    Tie,
    View,
    Weights,
)
from convertkit.runtime.parallel import thread_map, using_threads
from convertkit.testing.plain_renderer import layers_of, loss_between

_MODES = ("plain", "antialiased", "2dgs")
_LOSS = Loss(l1=0.5, l2=3, backdrop=0.25, holes=0.5, spills=0.2)
_RATES = dict(zip(FIELDS, (0.002, 0.01, 0.005, 0.05, 0.02, 0.002), strict=True))


def _cloud(count: int = 37, seed: int = 0, degree: int = 3, **others: Any) -> GaussianCloud:
    """Specks, needles and blobs round the origin. A few are nearly opaque, and a few are black."""
    rng = np.random.default_rng(seed)
    return GaussianCloud(
        positions=rng.uniform(-1, 1, (count, 3)).astype(np.float32),
        log_scales=rng.uniform(-4.5, -1, (count, 3)).astype(np.float32),
        rotations=rng.normal(size=(count, 4)).astype(np.float32),
        opacity_logits=rng.normal(0, 2.5, count).astype(np.float32),
        sh_dc=rng.normal(0, 1.2, (count, 3)).astype(np.float32),
        sh_rest=rng.normal(0, 0.2, (count, 3, degree * (degree + 2))).astype(np.float32),
        **others,
    )


def _view(lens: Any = "pinhole", size: tuple[int, int] = (45, 38), **changes: Any) -> View:
    """Flat lenses stand outside the cloud and see part of it; round ones stand within it."""
    eye, fov = ((0.9, -0.7, -2.1), 32) if lens in ("pinhole", "ortho") else ((0.1, 0.2, 0), 190)
    view = View.looking_at(eye, (0.2, 0, 0.3), up=(0, -1, 0), size=size, fov=fov, lens=lens)
    if lens != "equirect":
        focal, middle = (view.focal[0] * 1.1, view.focal[1]), (size[0] * 0.55, size[1] * 0.48)
        view = replace(view, focal=focal, principal=middle)
    return replace(view, **changes)


def _assert_close(found: Any, wanted: Any, share: float, what: str) -> None:
    error, size = np.linalg.norm(found - wanted), np.linalg.norm(wanted)
    assert np.shape(found) == np.shape(wanted), what
    assert error <= share * size, f"{what} is off by {error:.3g} in {size:.3g}"


class RendererConformance:
    """The tests of a `Renderer`, against the rules of a picture worked out in float64."""

    def renderer(self) -> Renderer:
        """The renderer to check."""
        raise NotImplementedError

    def _assert_drawn_right(self, cloud: GaussianCloud, view: View) -> None:
        found = self.renderer().load(cloud).draw(view, depth=True)
        wanted = layers_of(cloud, view).picture()
        assert wanted.coverage.mean() > 0.02
        assert {np.asarray(each).dtype for each in found} == {np.dtype(np.float32)}
        _assert_close(found.color, wanted.color, 0.002, "colour")
        _assert_close(found.coverage, wanted.coverage, 0.002, "coverage")
        depths = (np.asarray(each.depth) * wanted.coverage for each in (found, wanted))
        _assert_close(*depths, 0.002, "depth")  # type: ignore[call-arg]
        assert np.abs(found.coverage - wanted.coverage).max() < 0.006

    @pytest.mark.parametrize("mode", _MODES)
    @pytest.mark.parametrize("lens", LENSES)
    def test_draws_by_the_rules(self, lens: str, mode: str) -> None:
        self._assert_drawn_right(_cloud(render_mode=mode), _view(lens))

    @pytest.mark.parametrize("degree", [0, 1, 2, 4])
    def test_draws_harmonics(self, degree: int) -> None:
        self._assert_drawn_right(_cloud(degree=degree), _view())

    @pytest.mark.parametrize("size", [(1, 1), (1101, 9), (6, 301)])
    def test_draws_any_size(self, size: tuple[int, int]) -> None:
        lens = {"focal": (size[0] * 1.5, size[1] * 1.5)}
        self._assert_drawn_right(_cloud(90), _view(size=size, **lens))

    def test_draws_a_deep_pile(self) -> None:
        self._assert_drawn_right(_cloud(2500, degree=0), _view(size=(21, 18)))

    def test_honours_near_fade_and_blur(self) -> None:
        self._assert_drawn_right(_cloud(), _view("ortho", near=1.8, fade=0.7, blur=0.03))

    def test_draws_flat_splats_and_opacities_of_1_and_above(self) -> None:
        cloud = _cloud()
        flat = cloud.log_scales + np.array([0, -np.inf, 0], np.float32)
        alphas = np.resize([1, 1.5, 0.3, 0], len(cloud))
        self._assert_drawn_right(cloud.replace(log_scales=flat, alphas=alphas), _view())

    def test_a_far_origin_costs_no_precision(self) -> None:
        origin, view = (4e6, -5e5, 3e3), _view()
        self._assert_drawn_right(_cloud(origin=origin), replace(view, eye=view.eye + origin))

    def test_equal_depths_keep_the_order_of_the_cloud(self) -> None:
        cloud = _cloud(300, degree=0)
        wall = cloud.replace(positions=cloud.positions * np.array([1, 1, 0], np.float32))
        self._assert_drawn_right(wall, _view(rotation=np.eye(3), eye=np.array([0, 0, -3.0])))

    def test_invalid_splats_take_no_part(self) -> None:
        cloud, view = _cloud(), _view()
        fields = {name: np.array(getattr(cloud, name)) for name in FIELDS}
        for row, value in enumerate((np.inf, np.nan, 0, np.nan, -np.inf, np.nan)):
            fields[FIELDS[row]][row] = value
        spoilt, clean = (
            self.renderer().load(each) for each in (cloud.replace(**fields), cloud[6:])
        )
        np.testing.assert_allclose(spoilt.draw(view).color, clean.draw(view).color, atol=1e-6)
        assert not np.array(spoilt.weigh([view]))[:, :6].any()
        fitted = spoilt.refit([self._target(view)] * 9, _LOSS, Adam(rates=_RATES)).cloud
        assert fitted[6:].valid().all()
        for name, values in fields.items():
            np.testing.assert_array_equal(getattr(fitted, name)[:6], values[:6])

    def test_an_empty_cloud_is_clear(self) -> None:
        scene, view = self.renderer().load(_cloud()[:0]), _view()
        assert not any(np.any(each) for each in scene.draw(view, depth=True))
        assert scene.weigh([view]).shown.shape == (0,)
        assert len(scene.refit([self._target(view)], _LOSS, Adam(rates=_RATES)).cloud) == 0

    @pytest.mark.parametrize("background", [(0, 0, 0, 1), (0, 0, 0, 0), (0.2, 0.5, 1, 0.5)])
    def test_frames_are_the_pictures_as_bytes(self, background: Any) -> None:
        scene, views = (
            self.renderer().load(_cloud()),
            [_view(), _view("fisheye", (30, 33)), _view()],
        )
        for frame, view in zip(list(scene.frames(iter(views), background)), views, strict=True):
            assert frame.dtype == np.uint8
            np.testing.assert_allclose(frame, scene.draw(view).rgba(background).astype(int), atol=1)

    def _target(self, view: View, keep: bool = False) -> Target:
        color, coverage, _ = layers_of(_cloud(seed=1), view).picture()
        return Target(view, Picture(color.astype(np.float32), coverage.astype(np.float32)), keep)

    @pytest.mark.parametrize(
        ("lens", "mode"), list(zip(LENSES, (*_MODES[::-1], "plain"), strict=True))
    )
    def test_weights_are_what_leaving_each_splat_out_changes(self, lens: str, mode: str) -> None:
        cloud, target, other = (
            _cloud(render_mode=mode),
            self._target(_view(lens)),
            _view(size=(9, 8)),
        )
        wanted = np.zeros((len(Weights._fields), len(cloud)))

        def channels(picture: Any) -> Any:
            return np.dstack([picture.color, 0.4 * picture.coverage])

        for view in (target.view, other):
            layers = layers_of(cloud, view)
            whole, weights = channels(layers.picture()), layers.weights
            error = 0 if view is other else whole - channels(target.shows)
            for layer, splat in enumerate(layers.splats):
                change = channels(layers.without(layer).picture()) - whole
                weight, square = weights[layer], (change**2).sum(2)
                radius = np.where(weight > 0, layers.squared_radii[layer], 0)
                terms = weight, weight**2, square, square * radius, square * radius**2
                wanted[:, splat] += [each.sum() for each in (*terms, 2 * change * error)]
        found = self.renderer().load(cloud).weigh([target, other], coverage=0.4)
        for name, values in zip(Weights._fields, wanted, strict=True):
            _assert_close(getattr(found, name), values, 0.005, name)

    @pytest.mark.parametrize("mode", _MODES)
    @pytest.mark.parametrize("lens", ["pinhole", "ortho"])
    def test_gradients_agree_with_finite_differences(self, lens: str, mode: str) -> None:
        cloud, view = _cloud(render_mode=mode), _view(lens, (35, 22), near=1.4, fade=0.8)
        cloud = cloud.replace(alphas=np.where(np.arange(len(cloud)) % 9, cloud.alphas, 1.3))
        # Two large splats reach in from far outside the picture, where the Jacobian is held.
        positions, log_scales = np.array(cloud.positions), np.array(cloud.log_scales)
        positions[:2] = view.eye + np.array([[1.7, 0.1, 1.9], [0.2, -1.1, 1.8]]) @ view.rotation
        log_scales[:2] = [-0.1, -0.9, -0.5]
        cloud = cloud.replace(positions=positions, log_scales=log_scales)
        target, rng = self._target(view), np.random.default_rng(0)
        names = (*FIELDS, "log_alphas", "covariances")
        found = self.renderer().load(cloud).gradients(target, _LOSS, names)

        def loss(**nudges: Any) -> float:
            assert isinstance(target.shows, Picture)
            return loss_between(layers_of(cloud, view, nudges).picture(), target.shows, _LOSS)

        assert found.loss == pytest.approx(loss(), rel=1e-3)
        for name in names:
            slopes = found.of[name]
            if mode == "2dgs" and name in (*FIELDS[:3], "covariances"):
                assert not slopes.any()
                continue
            if name == "covariances":  # Each value off the diagonal stands for two.
                slopes = slopes * np.array([1, 2, 2, 1, 2, 1], np.float32)
            size = 1e-9 if name == "covariances" else 1e-7
            steps = size * rng.choice([-1, 1], (4, *slopes.shape))
            wanted = [(loss(**{name: step}) - loss(**{name: -step})) / 2 for step in steps]
            _assert_close((steps * slopes).reshape(4, -1).sum(1), wanted, 0.003, name)

    @pytest.mark.parametrize("tied", [False, True])
    def test_a_refit_is_adam_on_those_gradients(self, tied: bool) -> None:
        cloud, rng = _cloud(), np.random.default_rng(0)
        rates: dict[str, Any] = dict(
            _RATES, sh_dc=np.resize(np.array([0.02, 0, 0.01], np.float32), len(cloud))
        )
        del rates["rotations"]
        ties = {}
        if tied:
            ties["sh_rest"] = Tie(cloud.sh_rest[:5], rng.integers(0, 5, len(cloud)))
            ties["log_scales"] = Tie(cloud.log_scales[:20, 0], rng.integers(0, 20, (len(cloud), 3)))
            rates["sh_rest"] = np.array([0, 0.01, 0.01, 0.02, 0.01], np.float32)
        adam = Adam(rates=rates, decay=0.3, betas=(0.8, 0.95), epsilon=0.01)
        targets = [
            self._target(view, keep=True) for view in (_view(), _view("ortho", near=2.4))
        ] * 4
        found = self.renderer().load(cloud).refit(targets, Loss(l1=0), adam, ties)

        values = {
            name: ties[name].table if name in ties else getattr(cloud, name) for name in rates
        }
        first = dict(values)
        state: dict[str, Any] = dict.fromkeys(rates, (0, 0, 0))
        for step, target in enumerate(targets):
            looked_up = {name: values[name][tie.indices] for name, tie in ties.items()}
            scene = self.renderer().load(cloud.replace(**(values | looked_up)))
            loss, shown, slopes = scene.gradients(target, Loss(l1=0))
            assert found.losses[step] == pytest.approx(loss, rel=1e-3)
            for name, rate in rates.items():
                # Transposed, so that what goes by row broadcasts.
                moves = shown > LEAST_SHOWN
                slope = slopes[name].T * moves
                if name in ties:
                    summed = np.zeros(values[name].shape)
                    np.add.at(summed, ties[name].indices, slope.T)
                    slope, moves = summed.T, np.ones(len(summed), bool)
                count, mean, square = state[name]
                mean = mean + 0.2 * moves * (slope - mean)
                square = square + 0.05 * moves * (slope**2 - square)
                state[name], taken = (count + moves, mean, square), np.maximum(count + moves, 1)
                pace = mean / (1 - 0.8**taken) / (np.sqrt(square / (1 - 0.95**taken)) + 0.01)
                values[name] = values[name] - (moves * rate * 0.3 ** (step / 8) * pace).T
        for name in rates:
            result = found.tables[name] if name in ties else getattr(found.cloud, name)
            _assert_close(result - first[name], values[name] - first[name], 0.01, name)
        for name, tie in ties.items():
            np.testing.assert_array_equal(
                getattr(found.cloud, name), found.tables[name][tie.indices]
            )
        np.testing.assert_array_equal(found.cloud.rotations, cloud.rotations)
        np.testing.assert_array_equal(found.cloud.sh_dc[1::3], cloud.sh_dc[1::3])

    def test_a_refit_mends_a_spoilt_scene_and_leaves_the_loaded_one_alone(self) -> None:
        cloud = _cloud().with_columns(label=7)
        spoilt = cloud.replace(sh_dc=cloud.sh_dc + 0.4, positions=cloud.positions + 0.02)
        truth, scene, view = self.renderer().load(cloud), self.renderer().load(spoilt), _view()
        before = scene.draw(view).color
        fitted = scene.refit([Target(view, truth)] * 40, Loss(), Adam(rates=_RATES))
        assert fitted.losses[-1] < 0.2 * fitted.losses[0]
        assert (fitted.cloud.extras["label"] == 7).all()
        np.testing.assert_array_equal(scene.draw(view).color, before)

    def test_a_target_may_be_a_scene_or_its_picture(self) -> None:
        scene, truth, view = (
            self.renderer().load(_cloud()),
            self.renderer().load(_cloud(50, 1)),
            _view(),
        )
        wanted, kept = (
            scene.gradients(Target(view, truth.draw(view)), _LOSS),
            Target(view, truth, True),
        )
        for target in (Target(view, truth), kept, kept):
            found = scene.gradients(target, _LOSS)
            _assert_close(found.of["positions"], wanted.of["positions"], 0.001, "positions")

    def test_threads_change_nothing(self) -> None:
        scene, target = self.renderer().load(_cloud(600)), self._target(_view(size=(70, 100)))

        def everything(threads: int) -> bytes:
            with using_threads(threads):
                fitted = scene.refit([target] * 2, _LOSS, Adam(rates=_RATES)).cloud
                parts = scene.draw(target.view).color, *scene.weigh([target]), fitted.positions
            return b"".join(part.tobytes() for part in parts)

        with using_threads(3):
            assert len(set(thread_map(everything, [1, 2, 4]))) == 1

    def test_a_refit_refuses_what_it_cannot_do(self) -> None:
        scene, target = self.renderer().load(_cloud()), self._target(_view())
        with pytest.raises(UsageError, match="pinhole or ortho"):
            scene.gradients(self._target(_view("fisheye")), _LOSS)
        with pytest.raises(UsageError, match="cannot fit"):
            scene.refit([target], _LOSS, Adam(rates={"colour": 1}))
        tie = Tie(np.zeros(4, np.float32), np.full(37, 4))
        with pytest.raises(UsageError, match="outside its table"):
            scene.refit([target], _LOSS, Adam(rates=_RATES), {"opacity_logits": tie})
