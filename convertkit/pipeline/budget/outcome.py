"""Tells the user what a search reached, and what it gave up to get there."""

from convertkit.model import Model
from convertkit.model.cloud.fit import sh_bands
from convertkit.model.kinds import behaviour_of
from convertkit.pipeline.bridges import as_frames
from convertkit.pipeline.budget.bench import Found
from convertkit.pipeline.scope import Scope

_POOR_PSNR = 28.0
"""Below about this many decibels, blur and blotches are plain to see without the original."""


def _count_and_degree(scene: Model, scope: Scope) -> tuple[int, int]:
    return behaviour_of(scene.kind).splat_count(scene), as_frames(scene, scope)[0].sh_degree


def describe(found: Found, scope: Scope) -> str:
    """For example, "5,000 splats of SH degree 1, at --sog-quality 60"."""
    count, degree = _count_and_degree(found.candidate.scene, scope)
    splats = f"{count:,} splat{'s' * (count != 1)} of SH degree {degree}"
    return f"{splats}, at {found.flags}" if found.flags else splats


def report_outcome(
    found: Found, scene: Model, held_degree: int, fate: str, trials: int, scope: Scope
) -> None:
    """`held_degree` is the SH degree of `scene`, as far as the output can hold it."""
    report = scope.report
    whole, own_degree = _count_and_degree(scene, scope)
    count, degree = _count_and_degree(found.candidate.scene, scope)
    report.add("dropped", "splats", f"splats {fate} to meet the target", whole - count)
    if (count, degree) == (whole, own_degree) and found.candidate.scene is not scene:
        report.add("changed", "splats", "splats refitted to meet the target", count)
    if held_degree < own_degree:
        why = f"stops at degree {held_degree}" if held_degree else "holds none"
        bands = sh_bands(held_degree + 1, own_degree)
        report.add("dropped", "sh", f"{bands} (view-dependent colour): the output {why}")
    if degree < held_degree:
        bands = sh_bands(degree + 1, held_degree)
        report.add("dropped", "sh", f"{bands} (view-dependent colour), to meet the target")
    reached = f"{found.psnr:.2f} dB in {found.size:,} bytes"
    report.add("info", "target", f"reached {reached}, with {describe(found, scope)}")
    if found.psnr < _POOR_PSNR:
        message = (
            f"at {found.psnr:.1f} dB the picture is visibly worse than the input's; "
            "allow more bytes, or crop the scene to what matters"
        )
        report.add("warning", "target", message)
    option, value = next(iter(found.candidate.settings.items()), (None, None))
    report.details["target"] = {
        "option": option,
        "value": value,
        "count": count,
        "sh_degree": degree,
        "psnr": found.psnr,
        "bytes": found.size,
        "trials": trials,
    }
