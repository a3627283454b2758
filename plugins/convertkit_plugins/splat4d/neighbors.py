"""What a frame takes from the frames around it: the splats that it lacks, and calmer colours."""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from convertkit.runtime import NARROW_ROWS, allocate, map_blocks
from convertkit_plugins.splat4d.layout import COLOR, OPACITY, POSITION, Bytes
from convertkit_plugins.splat4d.samples import Frame, Samples, extended


def without_gaps(frames: Iterable[Frame], before: Samples) -> Iterator[Frame]:
    """Each frame with all the splats so far. One that it lacks waits where it was, invisible.

    `before` stands for the frame before the first, and may be empty.
    """
    for frame in frames:
        known = len(before.get(POSITION, ()))
        if frame.present is None and frame.splats >= known:
            whole = frame
        else:
            whole = _filled(frame, extended(before, max(known, frame.splats)))
        before = whole.samples
        yield whole


def _filled(frame: Frame, samples: Samples) -> Frame:
    present = allocate(len(samples[POSITION]), np.bool_)
    present[: frame.splats] = True if frame.present is None else frame.present
    samples[OPACITY][...] = 0
    where = True if frame.present is None else frame.present[:, None]
    for attribute, values in frame.samples.items():
        np.copyto(samples[attribute][: frame.splats], values, where=where)
    return Frame(samples, frame.splats, present)


def denoised(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Each colour as its median over five frames. The first and last frames count repeatedly."""
    window: deque[Frame] = deque(maxlen=5)

    def slide(frame: Frame) -> Iterator[Frame]:
        window.append(frame)
        if len(window) == 5:
            yield window[2]._replace(samples=window[2].samples | {COLOR: _median([*window])})

    for frame in frames:
        if not window:
            window.extend([frame, frame])
        yield from slide(frame)
    for _ in range(2):
        yield from slide(window[-1])


def _median(window: list[Frame]) -> Bytes:
    """A splat's colour in the middle frame stands in where a neighbouring frame lacks it."""
    middle = window[2].samples[COLOR]
    median = allocate(middle.shape, np.uint8)

    def fill(rows: slice) -> None:
        c = middle[rows]
        a, b, d, e = (c.copy() for _ in range(4))
        for target, frame in zip((a, b, d, e), window[:2] + window[3:], strict=True):
            found = frame.samples[COLOR][rows]
            where = True if frame.present is None else frame.present[rows, None]
            np.copyto(target[: len(found)], found, where=where)
        # Of four values, neither the least nor the greatest can be the median of five.
        low = np.maximum(np.minimum(a, b), np.minimum(d, e))
        high = np.minimum(np.maximum(a, b), np.maximum(d, e))
        np.minimum(np.maximum(c, np.minimum(low, high)), np.maximum(low, high), out=median[rows])

    map_blocks(fill, len(middle), size=NARROW_ROWS)
    return median
