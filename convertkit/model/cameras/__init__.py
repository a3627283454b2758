"""A solved capture: cameras, posed photos and sparse points."""

from convertkit.maths import Camera, Lens
from convertkit.model.cameras.data import (
    NO_POINT,
    CameraSet,
    Images,
    Points,
    Tracks,
    describe_cameras,
)
from convertkit.model.cameras.folders import PhotoFolder, listed
from convertkit.model.cameras.lens_fitting import (
    capture_of,
    fit_lenses,
    numbered,
    opencv,
    pinhole,
    richest,
)
from convertkit.model.cameras.parts import map_shots, report_dropped, without
from convertkit.model.cameras.pictures import Picture, Shot
from convertkit.model.cameras.rigs import Pose, Rig, RigFrame, Sensor
from convertkit.model.cameras.seeding import depth_points, focus, random_points
from convertkit.model.cameras.selection import take_images
from convertkit.model.cameras.transform import transform_cameras

__all__ = [
    "NO_POINT",
    "Camera",
    "CameraSet",
    "Images",
    "Lens",
    "PhotoFolder",
    "Picture",
    "Points",
    "Pose",
    "Rig",
    "RigFrame",
    "Sensor",
    "Shot",
    "Tracks",
    "capture_of",
    "depth_points",
    "describe_cameras",
    "fit_lenses",
    "focus",
    "listed",
    "map_shots",
    "numbered",
    "opencv",
    "pinhole",
    "random_points",
    "report_dropped",
    "richest",
    "take_images",
    "transform_cameras",
    "without",
]
