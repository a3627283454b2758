"""Renders the orbit into the encoder, a frame at a time."""

from functools import lru_cache

from convertkit import CloudSequence, GaussianCloud
from convertkit.plugin import Context, Sink
from convertkit.rendering import Framing
from convertkit.rendering.options import BLACK
from convertkit.runtime import task
from convertkit_plugins.video import orbit
from convertkit_plugins.video.encoder import encoding

_DEFAULT_SIZE = (1920, 1080)
# Past this, H.264 needs level 6, which few players decode.
_MOST_H264_PIXELS = 4096 * 2304


def write(model: GaussianCloud | CloudSequence, sink: Sink, context: Context) -> None:
    scene = CloudSequence.of([model]) if isinstance(model, GaussianCloud) else model
    options = context.options
    size, fps = options["size"] or _DEFAULT_SIZE, options["fps"]
    codec = options["codec"] or ("hevc" if size[0] * size[1] > _MOST_H264_PIXELS else "h264")
    count = orbit.frame_count(scene, options["duration"], fps)
    views = orbit.views(Framing.of(scene), size, count, options)
    load = lru_cache(1)(scene.load)
    with encoding(sink, codec, size, fps, options["bitrate"]) as add:
        from convertkit.rendering import render_rgba

        with task(f"rendering {count:,} frames", count) as advance:
            for frame, view in enumerate(views):
                cloud = load(orbit.scene_frame(scene, frame, fps))
                add(render_rgba(cloud, view, options["background"] or BLACK))
                advance(1)
    context.report.details["video"] = {"codec": codec, "size": [*size], "frames": count, "fps": fps}
