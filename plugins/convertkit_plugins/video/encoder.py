"""Pictures into a file that browsers and common players open."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import count

import av
import av.filter
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from numpy.typing import NDArray

from convertkit import UnsupportedError
from convertkit.plugin import Sink
from convertkit.runtime import thread_count
from convertkit_plugins.video import spherical
from convertkit_plugins.video.settings import Settings

Convert = Callable[[av.VideoFrame], av.VideoFrame]

_ENCODERS = {
    "h264": "libx264",
    "hevc": "libx265",
    "vp9": "libvpx-vp9",
    "gif": "gif",
    "webp": "libwebp_anim",
}
_CONTAINER_OPTIONS = {
    "mp4": {"movflags": "+faststart"},
    "mov": {"movflags": "+faststart"},
    "webm": {"fflags": "+bitexact"},  # Otherwise each file gets random identifiers.
    "gif": {"loop": "0"},
    "webp": {"loop": "0"},
}
_EVEN_QUALITY = {"h264": "18", "hevc": "20", "vp9": "24"}
_BT709 = 1
_SECONDS_BETWEEN_KEY_FRAMES = 2


@contextmanager
def encoding(sink: Sink, settings: Settings) -> Iterator[Callable[[NDArray[np.uint8]], None]]:
    """Gives a function that adds a picture, RGBA (height, width, 4). The codec is opened first."""
    codec, container = settings.codec, settings.container
    if _ENCODERS[codec] not in av.codecs_available:
        raise UnsupportedError(
            f"this build of PyAV cannot write {codec}, as it lacks {_ENCODERS[codec]}; "
            "choose another --video-codec or kind of file, or install PyAV from its wheel"
        )
    rate, is_panorama = _exact_rate(settings.fps), settings.lens == "equirect"
    with av.open(str(sink.local_path()), "w", container, _CONTAINER_OPTIONS[container]) as file:
        stream = file.add_stream(_ENCODERS[codec], rate)
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = settings.size
        configure = {"gif": _as_gif, "webp": _as_webp}.get(codec, _as_video)
        convert = configure(stream.codec_context, settings)
        if is_panorama and container == "webm":
            stream.metadata[spherical.WEBM_TAG] = spherical.XML
        try:
            file.start_encoding()
        except (av.ArgumentError, av.InvalidDataError, av.ExternalError) as error:
            message = f"the {codec} encoder refuses this size, rate or bitrate ({error.strerror})"
            raise UnsupportedError(message) from error
        numbers = count()

        def add(picture: NDArray[np.uint8]) -> None:
            frame = av.VideoFrame.from_numpy_buffer(picture, "rgba")
            frame.pts, frame.time_base = next(numbers), 1 / rate
            file.mux(stream.encode(convert(frame)))

        yield add
        file.mux(stream.encode(None))
    if is_panorama and container in ("mp4", "mov"):
        spherical.mark_mp4(sink.local_path())


def _exact_rate(fps: float) -> Fraction:
    """29.97 and its kin stand for 30000/1001."""
    broadcast = Fraction(1000 * round(fps), 1001)
    return broadcast if abs(fps - broadcast) < 0.0005 else Fraction(fps).limit_denominator(1000)


def _as_video(encoder: av.VideoCodecContext, settings: Settings) -> Convert:
    encoder.pix_fmt = pixels = "yuva420p" if settings.is_transparent else "yuv420p"
    encoder.colorspace = encoder.color_primaries = encoder.color_trc = _BT709
    encoder.color_range = ColorRange.MPEG
    encoder.gop_size = round(settings.fps * _SECONDS_BETWEEN_KEY_FRAMES)
    # With threads by frame, the encoder works on while the next picture is rendered.
    encoder.thread_type, encoder.thread_count = "FRAME", min(thread_count(), 16)
    options = {"cpu-used": "5"} if settings.codec == "vp9" else {"preset": "veryfast"}
    encoder.bit_rate = settings.bitrate or 0
    if settings.bitrate is None:
        options["crf"] = _EVEN_QUALITY[settings.codec]
    if settings.codec == "hevc":
        encoder.codec_tag = "hvc1"  # Apple's players refuse the default, hev1.
        options["x265-params"] = f"log-level=none:pools={thread_count()}:frame-threads=0"
    encoder.options = options
    converter = VideoReformatter()
    return lambda frame: converter.reformat(
        frame, format=pixels, dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
    )


def _as_webp(encoder: av.VideoCodecContext, settings: Settings) -> Convert:
    encoder.pix_fmt, encoder.options = "bgra", {"quality": "80", "compression_level": "3"}
    converter = VideoReformatter()
    return lambda frame: converter.reformat(frame, format="bgra")


def _as_gif(encoder: av.VideoCodecContext, settings: Settings) -> Convert:
    """Each frame has its own palette, so that none has to be kept until the end."""
    # FFmpeg finds what changed by comparing indices, which goes wrong when a palette recurs.
    encoder.pix_fmt, encoder.options = "pal8", {"global_palette": "0", "gifflags": "0"}
    graph, (width, height) = av.filter.Graph(), settings.size
    graph.threads = 1
    step = 1 / _exact_rate(settings.fps)
    source = graph.add_buffer(width=width, height=height, format="rgba", time_base=step)
    both, palette = graph.add("split"), graph.add("palettegen", "stats_mode=single")
    # An ordered dither stays still from frame to frame, where error diffusion would crawl.
    apply = graph.add("paletteuse", "new=1:dither=bayer:bayer_scale=4")
    source.link_to(both)
    both.link_to(apply, 0, 0)
    both.link_to(palette, 1, 0)
    palette.link_to(apply, 0, 1)
    apply.link_to(graph.add("buffersink"))
    graph.configure()

    def convert(frame: av.VideoFrame) -> av.VideoFrame:
        graph.vpush(frame)
        return graph.vpull()

    return convert
