"""Tells the user what a search reached, and what it gave up to get there."""

from convertkit.model.cloud.fit import sh_bands
from convertkit.pipeline.budget.scale import Scale
from convertkit.pipeline.budget.trials import Trial, Trials
from convertkit.report import Report

_POOR_PSNR = 28.0
"""Below about this many decibels, blur and blotches are plain to see without the original."""


def report_outcome(chosen: Trial, trials: Trials, scale: Scale, report: Report) -> None:
    mix, degree = chosen.mix, trials.sh_degrees[-1]
    message = f"splats {trials.thinner.fate} to meet the target"
    report.add("dropped", "splats", message, trials.count - mix.count)
    if mix.sh_degree < degree:
        bands = sh_bands(mix.sh_degree + 1, degree)
        report.add("dropped", "sh", f"{bands} (view-dependent colour), to meet the target")
    reached = f"{chosen.psnr:.2f} dB in {chosen.size:,} bytes"
    report.add("info", "target", f"reached {reached}, as by {trials.flags(mix)}")
    if chosen.psnr < _POOR_PSNR:
        message = (
            f"at {chosen.psnr:.1f} dB the picture is visibly worse than the input's; "
            "allow more bytes, or crop the scene to what matters"
        )
        report.add("warning", "target", message)
    report.details["target"] = {
        "option": scale.key,
        "value": scale.settings(mix.precision).get(scale.key or ""),
        "count": mix.count,
        "sh_degree": mix.sh_degree,
        "psnr": chosen.psnr,
        "bytes": chosen.size,
        "trials": len(trials.done),
    }
