"""The terms in which a format says what it holds. Importing this loads no numpy."""

from typing import Literal, TypeAlias

from convertkit.frozen import frozen

Kind: TypeAlias = Literal["cloud", "sequence", "cameras", "tiles", "temporal", "surface"]
RenderMode: TypeAlias = Literal["plain", "antialiased", "2dgs"]

USUAL_UP = "-y"
"""The axis that is taken as up where nothing says otherwise, as trainers and viewers take it."""


@frozen(kw_only=True)
class Capabilities:
    """What a format can hold of splats. Before writing, the core removes the rest and reports it.

    For a model made of several clouds, such as a sequence, it applies to each of them.
    """

    sh_degree: int = 0
    """The highest degree of spherical harmonics."""
    render_modes: tuple[RenderMode, ...] = ("plain",)
    """The render modes that a file can record."""
    extra_columns: bool = False
    """Whether columns such as a label travel with their splats."""
    trainer_columns: bool = False
    """Whether the writer restores a trainer's own layout, such as Mip-Splatting's `filter_3D`."""
    origin: bool = False
    """Whether a file can record a float64 origin, as georeferenced scenes need."""
    axes: bool = False
    """Whether the writer records, or acts on, the `up` and `meters_per_unit` of `model.space`."""
    place: bool = False
    """Whether a file can record `model.space.place`."""
    credit: bool = False
    """Whether a file can record `model.space.credit`."""
    comments: bool = False
    """Whether a file can hold lines of free text."""
    invalid_splats: bool = False
    """Whether the writer takes splats with NaN, infinite positions or a zero quaternion."""
    opacity_above_one: bool = False
    """Whether α may exceed 1, as it does in merged splats."""
    empty: bool = True
    """Whether a file can have no splats."""
    max_splats: int | None = None
    """The most splats in one file, if there is a ceiling."""
    frame_times: bool = False
    """Whether each frame of a sequence has its own time. If not, uneven times are resampled."""
    tracked_frames: bool = False
    """Whether a sequence compresses well only if splat i is the same splat in every frame.

    If so, the core matches up the splats of frames that are each in an order of their own.
    """


@frozen(kw_only=True)
class CameraCapabilities:
    """What a format can hold of a capture. The core removes the rest and reports it."""

    images: bool = True
    """Posed photos and their cameras."""
    points: bool = False
    """Sparse points."""
    tracks: bool = False
    """2D keypoints, and which point each of them shows."""
    rigs: bool = False
    """Sensors that are fixed to one another."""
    masks: bool = False
    """The paths of masks and depth maps."""
    photos: bool = False
    """Whether the writer can put the photos, masks and depth maps themselves beside its files."""
    wants_photos: bool = False
    """Whether the options ask for them, so that the core must find them before the writer runs."""
    axes: bool = False
    """Whether the writer records, or acts on, the `up` and `meters_per_unit` of `model.space`."""
    place: bool = False
    """Whether a file can record `model.space.place`."""
    credit: bool = False
    """Whether a file can record `model.space.credit`."""


Holdings: TypeAlias = Capabilities | CameraCapabilities


def invites_dense_splats(outputs: tuple[object, ...]) -> bool:
    """Whether an opacity above 1 is part of the format of every output, given what each holds.

    All its readers then draw it. A format that stores whatever it is given, as PLY does, would put
    it in a column that most programs cannot read.
    """
    return bool(outputs) and all(
        isinstance(holds, Capabilities) and holds.opacity_above_one and not holds.invalid_splats
        for holds in outputs
    )
