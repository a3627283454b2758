"""The conformance kit: name a format and its tolerances, and pytest runs the rest.

class TestCsv(CloudConformance):
    format = "csv"
    tolerances = Tolerances(color=1 / 255)
"""

import pytest

pytest.register_assert_rewrite(
    *(
        f"{__name__}.{name}"
        for name in ("base", "cameras", "clouds", "matching", "renderers", "sequences")
    )
)

from convertkit.testing.cameras import CameraConformance, example_cameras  # noqa: E402
from convertkit.testing.clouds import CloudConformance  # noqa: E402
from convertkit.testing.matching import Tolerances, assert_same_splats  # noqa: E402
from convertkit.testing.renderers import RendererConformance  # noqa: E402
from convertkit.testing.samples import example_cloud, random_cloud  # noqa: E402
from convertkit.testing.sequences import SequenceConformance  # noqa: E402

__all__ = [
    "CameraConformance",
    "CloudConformance",
    "RendererConformance",
    "SequenceConformance",
    "Tolerances",
    "assert_same_splats",
    "example_cameras",
    "example_cloud",
    "random_cloud",
]
