"""Renders the orbit into the encoder, which works on one frame while the next is drawn."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from convertkit import CloudSequence, GaussianCloud
from convertkit.plugin import Context, Sink
from convertkit.rendering import Orbit, drawing_seconds
from convertkit.rendering.options import BLACK
from convertkit.runtime import task, thread_count
from convertkit_plugins.video import orbit
from convertkit_plugins.video.encoder import encoding

Frame = NDArray[np.uint8]

_DEFAULT_SIZE = (1920, 1080)
# Past this, H.264 needs level 6, which few players decode.
_MOST_H264_PIXELS = 4096 * 2304


def write(model: GaussianCloud | CloudSequence, sink: Sink, context: Context) -> None:
    scene = CloudSequence.of([model]) if isinstance(model, GaussianCloud) else model
    options = context.options
    size, fps = options["size"] or _DEFAULT_SIZE, options["fps"]
    codec = options["codec"] or ("hevc" if size[0] * size[1] > _MOST_H264_PIXELS else "h264")
    count = orbit.frame_count(scene, options["duration"], fps)
    views = orbit.views(Orbit.of(scene, size, options, context.report), count, options)
    background = options["background"] or BLACK

    def frames() -> Iterator[Frame]:
        renderer = None
        for shown, run in groupby(
            enumerate(views), lambda each: orbit.scene_frame(scene, each[0], fps)
        ):
            cloud = scene[shown]
            seconds = drawing_seconds(len(cloud), size[0] * size[1], draws=count)
            renderer = renderer or context.renderer(seconds)
            yield from renderer.load(cloud).frames((view for _, view in run), background)

    with (
        encoding(sink, codec, size, fps, options["bitrate"]) as add,
        task(f"rendering {count:,} frames", count) as advance,
        closing(_in_the_background(add, frames())) as added,
    ):
        for _ in added:
            advance(1)
    context.report.details["video"] = {"codec": codec, "size": [*size], "frames": count, "fps": fps}


def _in_the_background(
    add: Callable[[Frame], None], frames: Iterable[Frame]
) -> Generator[None, None, None]:
    """Add each frame while the next is made, and yield once for each."""
    if thread_count() == 1:
        yield from map(add, frames)
        return
    with ThreadPoolExecutor(1) as pool:
        adding = None
        for frame in frames:
            if adding:
                yield adding.result()
            adding = pool.submit(add, frame)
        if adding:
            yield adding.result()
