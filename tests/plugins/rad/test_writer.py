import numpy as np
import pytest

import convertkit
from convertkit import GaussianCloud
from convertkit.testing.samples import with_value
from convertkit_plugins.rad import layout
from convertkit_plugins.rad.tree import Tree
from tests.support.clouds import notes, random_cloud


def test_a_parent_has_its_childrens_moments_and_their_cover():
    pair = GaussianCloud.from_physical(
        positions=[[0, 0, 0], [4, 0, 0]],
        scales=np.ones((2, 3)),
        rotations=[[1, 0, 0, 0]] * 2,
        alphas=[0.75, 0.25],
        colors=[[1, 0, 0], [0, 0, 1]],
    )
    tree = Tree(pair)
    log_scales, _, alphas = tree.shapes(np.array([2]))
    assert tree.centers[2] == pytest.approx([1, 0, 0])
    assert np.exp(log_scales[0]) == pytest.approx([1, 1, 2])
    assert alphas == pytest.approx([(3 / 9) ** 0.5])
    assert 0.5 + 0.2820948 * tree.harmonics[2, :, 0] == pytest.approx([0.75, 0, 0.25], abs=1e-6)


def test_the_largest_nodes_open_within_the_first_chunk(monkeypatch):
    monkeypatch.setattr(layout, "CHUNK_SPLATS", 100)
    tree = Tree(random_cloud(600, 0))
    _, starts, counts = layout.lay_out(tree)
    sizes, is_early = tree.sizes[: tree.count][counts > 0], (starts + counts)[counts > 0] <= 100
    assert is_early[sizes.argsort()[-20:]].all()
    assert not is_early[sizes.argsort()[:100]].any()


def test_extreme_splats_still_make_a_sound_tree(tmp_path):
    cloud = with_value(random_cloud(40, 1), "positions", 0, 3e38)
    cloud = with_value(with_value(cloud, "log_scales", 1, -np.inf), "log_scales", 2, 80)
    cloud = with_value(with_value(cloud, "opacity_logits", 3, -np.inf), "sh_rest", 4, 1e9)
    report = convertkit.write(cloud, tmp_path / "a.rad")
    assert "sh" in notes(report, "clamped")
    assert convertkit.check(tmp_path / "a.rad") == []
    assert (convertkit.read(tmp_path / "a.rad").log_scales == -np.inf).sum() == 3


def test_the_place_and_the_credit_come_back(tmp_path):
    cloud = random_cloud(5).with_space(credit="Survey Office")
    convertkit.write(cloud, tmp_path / "a.rad", place="8,47,400", up="z")
    facts = convertkit.info(tmp_path / "a.rad")
    assert (facts["place"][:3], facts["up"], facts["credit"]) == (
        [8, 47, 400],
        "z",
        "Survey Office",
    )
