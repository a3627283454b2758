"""The three kinds of thing that a file can hold."""

from typing import TypeAlias

from convertkit.model.cameras import CameraSet
from convertkit.model.cloud import GaussianCloud
from convertkit.model.sequence import CloudSequence

Model: TypeAlias = GaussianCloud | CloudSequence | CameraSet

__all__ = ["CameraSet", "CloudSequence", "GaussianCloud", "Model"]
