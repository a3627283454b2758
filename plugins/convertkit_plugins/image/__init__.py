"""Still pictures of a scene."""

from convertkit.plugin import Format, Option, hookimpl
from convertkit.rendering import options as common

IMAGE = Format(
    name="image",
    summary="A rendered picture: PNG, JPEG, WebP or TIFF",
    # So that the frames of a clip all get one framing.
    kind="sequence",
    also_writes=("cloud",),
    patterns=("*.png", "*.jpg", "*.jpeg", "*.webp", "*.tif", "*.tiff"),
    holds=common.SHOWN,
    options=(
        Option(
            "size",
            "in pixels, or 720p, 4k and so on "
            "(default: 1920x1080, or that of the lens, the path or each camera)",
            type=common.parse_size,
            metavar="WxH",
        ),
        Option(
            "background",
            "a CSS colour, or transparent (default: black)",
            type=common.parse_color,
            metavar="COLOR",
        ),
        common.AZIMUTH,
        common.ELEVATION,
        common.DISTANCE,
        Option(
            "eye",
            "where the camera stands, in place of azimuth, elevation and distance",
            type=common.parse_point,
            metavar="X,Y,Z",
        ),
        common.TARGET,
        common.FOV,
        common.VERTICAL,
        common.LENS,
        common.CAMERA_PATH,
        Option(
            "depth",
            "write a depth map: 16-bit steps in a PNG, or scene units in a TIFF of floats",
            type=bool,
            default=False,
        ),
        Option(
            "plans",
            "show the top, front and side on one sheet, with axes in scene units, to choose a crop",
            type=bool,
            default=False,
        ),
        Option("cameras", "render from each camera in this file or folder", metavar="FILE"),
        Option(
            "camera", "only this one of them: a photo's name or its place, from 0", metavar="NAME"
        ),
        Option(
            "type",
            "the kind of file (default: by the output's name, else png)",
            choices=("png", "jpeg", "webp", "tiff"),
        ),
        Option(
            "quality",
            "of JPEG and WebP; at 100, WebP is lossless",
            type=int,
            default=common.PICTURE_QUALITY,
            minimum=1,
            maximum=100,
        ),
    ),
    writer=f"{__name__}.writer:write",
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [IMAGE]
