"""Tells the user what an encode came to."""

import math
from collections import Counter

from convertkit.plugin import Context
from convertkit_plugins.splat4d.layout import (
    ATTRIBUTES,
    COLOR,
    OPACITY,
    POSITION,
    ROTATION,
    SCALE,
    VIEWER_HEADER_BYTES,
)
from convertkit_plugins.splat4d.promise import Promise
from convertkit_plugins.splat4d.proof import Proof
from convertkit_plugins.splat4d.survey import Survey

_MANY_BYTES = 5  # for one splat in one frame; a still .splat takes 32


def summarize(
    context: Context,
    promise: Promise,
    survey: Survey,
    proof: Proof,
    sizes: Counter[str],
    header_size: int,
    body_size: int,
) -> None:
    report, worst = context.report, proof.worst
    errors = {
        "pos_m": worst[POSITION],
        "scale_rel": math.expm1(worst[SCALE]),
        **{each.key: int(worst[each]) for each in (COLOR, OPACITY, ROTATION)},
    }
    streams = {**sizes, "container": header_size + body_size - sizes.total()}
    report.details["splat4d"] = {
        "worst_errors": errors,
        "dynamic": {each.key: len(proof.dynamic.get(each, ())) for each in ATTRIBUTES},
        "stream_bytes": streams,
    }
    report.add(
        "info",
        "bounds",
        "bounds proved on every splat of every frame; worst errors: "
        f"position {errors['pos_m'] * 1000:.4g} of {promise.pos_mm:g} mm, "
        f"scale {errors['scale_rel'] * 100:.4g} of {promise.scale_pct:g}%, "
        f"colour {errors['rgb']} and opacity {errors['alpha']} of {promise.color_levels} levels, "
        f"rotation {errors['rot']} of {promise.rot_steps} steps",
    )
    for attribute in ATTRIBUTES:
        roles = [
            role for role in ("mask", "base", "key", "delta") if sizes[f"{attribute.key}_{role}"]
        ]
        parts = ", ".join(f"{role} {sizes[f'{attribute.key}_{role}']:,}" for role in roles)
        share = len(proof.dynamic.get(attribute, ())) / max(1, survey.count)
        report.add("info", "streams", f"{attribute.name}, {share:.0%} dynamic; bytes: {parts}")
    if context.options["denoise-colors"]:
        report.add("info", "color", "colours are denoised, and bounded against their medians")
    padding = survey.count * len(survey.counts) - sum(survey.counts)
    report.add("info", "padding", "invisible splats fill the frames that have fewer", padding)
    each_splat = (header_size + body_size) / max(1, sum(survey.counts))
    if survey.is_untracked(promise.bounds) and each_splat > _MANY_BYTES:
        report.add(
            "warning",
            "tracking",
            f"a splat takes {each_splat:.1f} bytes a frame, because the splats of one frame are "
            "unlike those of the next; the bounds hold all the same. Frames that follow the same "
            "splats through time usually take 1 or 2",
        )
    if header_size > VIEWER_HEADER_BYTES:
        report.add(
            "warning",
            "viewer",
            "the header lists too many chunks for the splats4D viewer; raise --splat4d-gop",
        )
