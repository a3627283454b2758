"""Synthetic clouds, and the test vectors of the spec."""

import json

import numpy as np

from convertkit import GaussianCloud
from tests.support.outside import ROOT

ARRAYS = ("positions", "log_scales", "rotations", "opacity_logits", "sh_dc", "sh_rest")


def random_cloud(count=300, sh_degree=3, seed=0, **changes):
    """Off-centre, anisotropic splats, within the range of every format."""
    rng = np.random.default_rng(seed)
    cloud = GaussianCloud(
        positions=rng.uniform([-1, -2, 0.5], [3, 1, 2], (count, 3)),
        log_scales=rng.uniform(-5, -2, (count, 3)),
        rotations=rng.normal(size=(count, 4)),
        opacity_logits=rng.uniform(-3, 4, count),
        sh_dc=rng.uniform(-1.6, 1.6, (count, 3)),
        sh_rest=rng.uniform(-0.4, 0.4, (count, 3, (sh_degree + 1) ** 2 - 1)),
    )
    return cloud.replace(**changes)


def with_value(cloud, name, index, value):
    """A copy in which `cloud.name[index]` is `value`."""
    array = getattr(cloud, name).copy()
    array[index] = value
    return cloud.replace(**{name: array})


def assert_identical(actual, expected):
    """Every array is the same, bit for bit."""
    for name in ARRAYS:
        a, b = (np.ascontiguousarray(getattr(each, name)) for each in (actual, expected))
        np.testing.assert_array_equal(a.view("u4"), b.view("u4"), name, strict=True)


def vectors(name):
    """The contents of spec/vectors/NAME.json."""
    return json.loads((ROOT / "spec" / "vectors" / f"{name}.json").read_text("utf-8"))


def cloud_of(splats):
    """The cloud for a list of splats as the vectors give them."""
    rest = np.array([splat.get("f_rest", []) for splat in splats], np.float32)
    return GaussianCloud(
        positions=[splat["position"] for splat in splats],
        log_scales=[splat["log_scale"] for splat in splats],
        rotations=[splat["rotation_wxyz"] for splat in splats],
        opacity_logits=[splat["opacity_logit"] for splat in splats],
        sh_dc=[splat["f_dc"] for splat in splats],
        sh_rest=rest.reshape(len(splats), 3, rest.shape[1] // 3),
    )


def example_cloud():
    """The three splats that the spec's pages work through."""
    return cloud_of(vectors("example")["splats"])


def notes(report, kind):
    """The counts of the notes of one kind, by subject."""
    return {note.subject: note.count for note in report.notes if note.kind == kind}
