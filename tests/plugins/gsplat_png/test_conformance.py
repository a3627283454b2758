import math
from pathlib import Path

import pytest

import convertkit
from convertkit.testing import CloudConformance, Tolerances, example_cloud
from convertkit.testing.matching import assert_same_splats
from tests.plugins.gsplat_png.specimens import example_files
from tests.support.formats import C0
from tests.support.vectors import save

HALF_STEP = 0.5 / 255 + 1e-6


class TestGsplatPng(CloudConformance):
    format = "gsplat-png"
    # Half a step of each range. A coordinate's step grows with 1 + its size, and α's slope is ¼.
    tolerances = Tolerances(
        position=math.sqrt(3) * 4 * math.log(2 * 4) / 65535 / 2,
        scale=3 * HALF_STEP,
        rotation=math.degrees(2 * math.sqrt(1 + 3 * 4) * HALF_STEP),
        opacity=7 * HALF_STEP / 4,
        color=3.2 * C0 * HALF_STEP,
        sh=0.8 * HALF_STEP,
    )

    @pytest.fixture(autouse=True)
    def _with_the_example(self, tmp_path):
        self.example = save(example_files(), tmp_path / "example")

    def test_the_frozen_folder_opens(self):
        found = convertkit.read(Path(__file__).parent / "frozen")
        assert_same_splats(
            found,
            example_cloud(),
            Tolerances(position=1e-3, scale=0.01, rotation=1, opacity=0.01, color=0.01, sh=0.01),
        )
