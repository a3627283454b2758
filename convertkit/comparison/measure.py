"""Compares two scenes frame by frame and view by view."""

from statistics import fmean
from typing import Any

from convertkit.comparison.matching import matched_errors
from convertkit.comparison.metrics import decibels, squared_error, ssim
from convertkit.comparison.result import Comparison, Pair
from convertkit.model import CloudSequence
from convertkit.model.tally import summarize
from convertkit.rendering.rasterizer import render
from convertkit.rendering.viewpoints import Viewpoints
from convertkit.runtime import task, thread_map


def measure(
    a: CloudSequence,
    b: CloudSequence,
    viewpoints: Viewpoints,
    facts: tuple[dict[str, Any], dict[str, Any]],
) -> tuple[Comparison, Pair]:
    """The comparison of two sequences of one length, and the pictures that differ most."""
    views = viewpoints.judges
    tallies, frame_errors = [], []
    similarities: list[float] = []
    worst: list[Pair] = []
    with task("comparing", len(a) * (len(views) + 1)) as advance:
        for frame, (left, right) in enumerate(zip(a, b, strict=True)):
            tallies += matched_errors(left, right)
            advance(1)
            pairs = []
            for view in views:
                pictures = render(left, view), render(right, view)
                pairs.append(Pair(squared_error(*pictures), *pictures, frame))
                advance(1)
            similarities += thread_map(lambda pair: ssim(pair.a, pair.b), pairs)
            frame_errors.append(fmean(pair.error for pair in pairs))
            worst = [max(worst + pairs, key=lambda pair: pair.error)]
    comparison = Comparison(
        a=facts[0],
        b=facts[1],
        errors=summarize(tallies),
        psnr=decibels(fmean(frame_errors)),
        ssim=fmean(similarities),
        frame_psnr=[decibels(error) for error in frame_errors],
        views=len(views),
        seen_from=viewpoints.describe(),
    )
    return comparison, worst[0]
