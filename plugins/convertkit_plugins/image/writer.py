"""Renders each shot, and names its file."""

from PIL import Image

from convertkit import CloudSequence, GaussianCloud, UnsupportedError, UsageError
from convertkit.plugin import NUMBER_FIELD, Context, Sink
from convertkit.rendering import Framing, drawing_seconds, files
from convertkit.rendering.options import BLACK, PICTURE_QUALITY
from convertkit.runtime import thread_map
from convertkit_plugins.image.depth import depth_map, depth_step
from convertkit_plugins.image.panorama import panorama_xmp
from convertkit_plugins.image.plans import plans
from convertkit_plugins.image.shots import Shot, plan_shots
from convertkit_plugins.image.world_file import write_world_file


def write(scene: GaussianCloud | CloudSequence, sink: Sink, context: Context) -> None:
    frames = CloudSequence.of([scene]) if isinstance(scene, GaussianCloud) else scene
    file_type = context.options["type"] or files.type_by_name(sink.basename)
    is_depth = not context.options["plans"] and context.options["depth"]
    if is_depth and file_type not in ("png", "tiff"):
        raise UsageError("a depth map needs more than 8 bits; write PNG or TIFF")
    background = BLACK if is_depth else context.options["background"] or BLACK
    if file_type == "jpeg" and background[3] < 1:
        raise UsageError(
            "JPEG has no transparency; write PNG or WebP, or choose a solid background"
        )
    framing = Framing.of(frames)
    shots = plan_shots(frames, framing, context)
    sinks = _sinks(sink, shots, file_type, context)
    for each in sinks:
        each.local_path()  # A file that is in the way is refused now, not after an hour.
    place = frames.space.place
    if not context.options["plans"]:
        for shot, each in zip(shots, sinks, strict=True):
            write_world_file(shot.view, place, each, context.report)
    quality = context.options["quality"] if file_type in ("jpeg", "webp") else PICTURE_QUALITY
    step = None
    if is_depth and file_type == "png":
        views = (shot.view for shot in shots)
        step = depth_step(views, framing, frames.space.meters_per_unit, context.report)
    first, (width, height) = frames[0], shots[0].view.size
    renderer = context.renderer(drawing_seconds(len(first), width * height, draws=len(shots)))
    still = renderer.load(first) if len(frames) == 1 else None

    def take(index: int) -> None:
        shot = shots[index]
        loaded = still or renderer.load(frames[shot.frame] if shot.frame else first)
        text: dict[str, str] = {}
        if is_depth:
            picture, text = depth_map(loaded.draw(shot.view, depth=True), step, context.report)
        elif context.options["plans"]:
            picture = plans(loaded, framing, shot.view.size, background)
        else:
            picture = Image.fromarray(next(loaded.frames([shot.view], background)))
            picture = picture.convert("RGB") if background[3] == 1 else picture
        xmp = panorama_xmp(shot.view, place) if shot.view.lens == "equirect" else None
        files.save(picture, sinks[index], file_type, quality, xmp=xmp, text=text)

    list(thread_map(take, range(len(shots)), "rendering" if len(shots) > 1 else None))


def _sinks(sink: Sink, shots: list[Shot], file_type: str, context: Context) -> list[Sink]:
    if sink.is_folder:
        suffix = {"jpeg": "jpg", "tiff": "tif"}.get(file_type, file_type)
        labels = [shot.label for shot in shots]
        if len({label.casefold() for label in labels}) < len(labels):
            labels = [f"{label}_{number}" for number, label in enumerate(labels)]
        return [sink.child(f"{label}.{suffix}") for label in labels]
    if field := NUMBER_FIELD.search(sink.basename):
        start, end = sink.basename[: field.start()], sink.basename[field.end() :]
        return [sink.sibling(start + field[0] % number + end) for number in range(len(shots))]
    if len(shots) > 1 and context.options["camera-path"]:
        raise UnsupportedError(
            f"the path has {len(shots):,} frames, and the output is one picture; write them all by "
            "a pattern such as out/%04d.png, or as a film: NAME.mp4, NAME.gif or NAME.anim.webp"
        )
    if len(shots) > 1:
        what, flag = ("frames", "--frame") if shots[-1].frame else ("cameras", "--image-camera")
        raise UnsupportedError(
            f"there are {len(shots):,} {what}, and the output is one picture; choose one with "
            f"{flag} N, or write them all by a pattern such as out/%04d.png"
        )
    return [sink]
