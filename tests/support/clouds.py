"""Synthetic clouds, and the test vectors of the spec."""

import json

import numpy as np

from convertkit import GaussianCloud
from convertkit.testing.samples import example_cloud, random_cloud, with_value
from tests.support.outside import ROOT

__all__ = ["example_cloud", "random_cloud", "with_value"]  # beside what is defined here

ARRAYS = ("positions", "log_scales", "rotations", "opacity_logits", "sh_dc", "sh_rest")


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


def notes(report, kind):
    """The counts of the notes of one kind, by subject."""
    return {note.subject: note.count for note in report.notes if note.kind == kind}
