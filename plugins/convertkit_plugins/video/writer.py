"""Renders the film into the encoder, which works on one frame while the next is drawn."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from convertkit import CloudSequence, GaussianCloud
from convertkit.plugin import Context, Sink
from convertkit.rendering import drawing_seconds
from convertkit.rendering.films import Film
from convertkit.runtime import task, thread_count
from convertkit_plugins.video.encoder import encoding
from convertkit_plugins.video.settings import Settings
from convertkit_plugins.video.shots import orbit_shots, path_shots

Frame = NDArray[np.uint8]


def write(model: GaussianCloud | CloudSequence, sink: Sink, context: Context) -> None:
    scene = CloudSequence.of([model]) if isinstance(model, GaussianCloud) else model
    options = context.options
    film = Film.of(context)
    settings = Settings.of(sink.basename, film, options)
    size, fps, background = settings.size, settings.fps, settings.background
    if film:
        count, shots = path_shots(film, scene, settings, context)
    else:
        count, shots = orbit_shots(scene, settings, context)

    def frames() -> Iterator[Frame]:
        renderer = None
        for shown, run in groupby(shots, lambda shot: shot[0]):
            cloud = scene[shown]
            seconds = drawing_seconds(len(cloud), size[0] * size[1], draws=count)
            renderer = renderer or context.renderer(seconds)
            yield from renderer.load(cloud).frames((view for _, view in run), background)

    with (
        encoding(sink, settings) as add,
        task(f"rendering {count:,} frames", count) as advance,
        closing(_in_the_background(add, frames())) as added,
    ):
        for _ in added:
            advance(1)
    context.report.details["video"] = {
        "codec": settings.codec,
        "size": [*size],
        "frames": count,
        "fps": fps,
    }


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
