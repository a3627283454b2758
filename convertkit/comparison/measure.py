"""Compares two scenes frame by frame and view by view."""

from statistics import fmean
from typing import Any

from convertkit.comparison.matching import matched_errors
from convertkit.comparison.metrics import decibels, squared_error, ssim
from convertkit.comparison.result import Comparison, Pair
from convertkit.model import CloudSequence
from convertkit.model.tally import summarize
from convertkit.rendering import Renderer, Viewpoints
from convertkit.runtime import task


def measure(
    a: CloudSequence,
    b: CloudSequence,
    viewpoints: Viewpoints,
    renderer: Renderer,
    facts: tuple[dict[str, Any], dict[str, Any]],
) -> tuple[Comparison, Pair]:
    """The comparison of two sequences of one length, and the pictures that differ most."""
    views = viewpoints.judges
    tallies, frame_errors, similarities = [], [], []
    worst: list[Pair] = []
    with task("comparing", len(a) * (len(views) + 1)) as advance:
        for frame, clouds in enumerate(zip(a, b, strict=True)):
            tallies += matched_errors(*clouds)
            advance(1)
            left, right = map(renderer.load, clouds)
            where, errors = f"frame {frame}, worst view" if len(a) > 1 else "worst view", []
            for view in views:
                pictures = left.draw(view).over(), right.draw(view).over()
                errors.append(squared_error(*pictures))
                similarities.append(ssim(*pictures))
                worst = [max([*worst, Pair(errors[-1], *pictures, where)], key=lambda p: p.error)]
                advance(1)
            frame_errors.append(fmean(errors))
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
