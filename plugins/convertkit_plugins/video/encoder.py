"""Pictures into an MP4 or MOV file that browsers and Apple's players open."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from numpy.typing import NDArray

from convertkit import UnsupportedError
from convertkit.plugin import Sink
from convertkit.runtime import thread_count

_ENCODERS = {"h264": "libx264", "hevc": "libx265"}
_EVEN_QUALITY = {"h264": "18", "hevc": "20"}
_BT709 = 1
_SECONDS_BETWEEN_KEY_FRAMES = 2


@contextmanager
def encoding(
    sink: Sink, codec: str, size: tuple[int, int], fps: float, bitrate: int | None
) -> Iterator[Callable[[NDArray[np.uint8]], None]]:
    """Gives a function that adds a picture, RGBA (height, width, 4). The codec is opened first."""
    if _ENCODERS[codec] not in av.codecs_available:
        raise UnsupportedError(
            f"this build of PyAV cannot write {codec}, as it lacks {_ENCODERS[codec]}; "
            "choose another --video-codec, or install PyAV from its wheel"
        )
    container = "mov" if sink.basename.lower().endswith(".mov") else "mp4"
    with av.open(str(sink.local_path()), "w", container, {"movflags": "+faststart"}) as file:
        stream = file.add_stream(_ENCODERS[codec], _exact_rate(fps))
        assert isinstance(stream, av.VideoStream)
        _configure(stream.codec_context, codec, size, bitrate)
        stream.codec_context.gop_size = round(fps * _SECONDS_BETWEEN_KEY_FRAMES)
        try:
            file.start_encoding()
        except (av.ArgumentError, av.InvalidDataError, av.ExternalError) as error:
            message = f"the {codec} encoder refuses this size, rate or bitrate ({error.strerror})"
            raise UnsupportedError(message) from error
        converter = VideoReformatter()

        def add(picture: NDArray[np.uint8]) -> None:
            frame = converter.reformat(
                av.VideoFrame.from_numpy_buffer(picture, "rgba"),
                format="yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
            )
            file.mux(stream.encode(frame))

        yield add
        file.mux(stream.encode(None))


def _exact_rate(fps: float) -> Fraction:
    """29.97 and its kin stand for 30000/1001."""
    broadcast = Fraction(1000 * round(fps), 1001)
    return broadcast if abs(fps - broadcast) < 0.0005 else Fraction(fps).limit_denominator(1000)


def _configure(
    encoder: av.VideoCodecContext, codec: str, size: tuple[int, int], bitrate: int | None
) -> None:
    encoder.width, encoder.height = size
    encoder.pix_fmt = "yuv420p"
    encoder.colorspace = encoder.color_primaries = encoder.color_trc = _BT709
    encoder.color_range = ColorRange.MPEG
    # With threads by frame, the encoder works on while the next picture is rendered.
    encoder.thread_type, encoder.thread_count = "FRAME", min(thread_count(), 16)
    settings = {"preset": "veryfast"}
    if bitrate is None:
        settings["crf"] = _EVEN_QUALITY[codec]
    else:
        encoder.bit_rate = bitrate
    if codec == "hevc":
        encoder.codec_tag = "hvc1"  # Apple's players refuse the default, hev1.
        settings["x265-params"] = f"log-level=none:pools={thread_count()}:frame-threads=0"
    encoder.options = settings
