"""Tables that hold σ where its logarithm belongs, or α where its logit belongs.

Exporters make either mistake without the other, so the scales and the opacity are each judged by
their own values. A cloud given to these functions has the table's numbers just as they were found.
"""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from convertkit.errors import InputError
from convertkit.maths import alpha_to_logit
from convertkit.model.cloud import GaussianCloud
from convertkit.report import Report
from convertkit.runtime import allocate, map_blocks

__all__ = ["NOT_ACTIVATED", "in_trained_terms", "looks_activated"]

Verdict: TypeAlias = Literal["certain", "doubtful", "possible"]
"""How strongly values look activated. "possible" means only that their range allows it."""

NOT_ACTIVATED = "not_activated"
"""The comment or column by which a writer vouches for true values that only look activated."""

_GLANCE, _SAMPLE = 256, 4096
_ENOUGH = 8  # Hardly one trained logit in five is within 0…1, so this many in a row are no chance.
_ROUNDING = 1e-3
_MEANINGS = {"scales": "σ, not as logarithms", "opacities": "α, not as logits"}


def looks_activated(cloud: GaussianCloud) -> bool:
    """Whether reading these numbers from a table would convert them, or warn of them."""
    return any(verdict != "possible" for verdict in _judge(cloud).values())


def _judge(cloud: GaussianCloud) -> dict[str, Verdict]:
    """Those of "scales" and "opacities" that could be activated. An ordinary file has neither."""
    found: dict[str, Verdict] = {}
    if _all_within(cloud, "log_scales", 0, np.inf):
        found["scales"] = _judge_scales(_sample(cloud))
    if cloud.linear_alphas is None and _all_within(
        cloud, "opacity_logits", -_ROUNDING, 1 + _ROUNDING
    ):
        found["opacities"] = _judge_opacities(_sample(cloud), found.get("scales"))
    if "opacities" in found and found.get("scales") == "possible":
        found["scales"] = "doubtful" if _finite(_sample(cloud).log_scales).any() else "possible"
    return found


def in_trained_terms(cloud: GaussianCloud, said: bool | None, report: Report) -> GaussianCloud:
    """The cloud with its activated columns converted. `said` is the user's word, if any."""
    if said is False or not len(cloud):
        return cloud
    found = _judge(cloud)
    if said and not found:
        raise InputError(
            "has negative scales and opacities outside 0…1, so neither is activated; "
            "drop --ply-activated"
        )
    for name, verdict in found.items():
        read_as = f"the {name} are read as {_MEANINGS[name]}"
        if said:
            report.add("info", "activated", f"{read_as}, as asked")
        elif verdict == "certain":
            advice = "--no-ply-activated keeps them as they are"
            report.add("repaired", "activated", f"{read_as}, as their values show; {advice}")
        else:
            if verdict == "doubtful":
                message = f"the {name} are too few or too alike to tell whether they are activated"
                report.add("warning", "activated", f"{message}; if so, add --ply-activated")
            continue
        cloud = _with_log_scales(cloud) if name == "scales" else _with_logits(cloud)
    return cloud


def _all_within(cloud: GaussianCloud, field: str, least: float, most: float) -> bool:
    def within(rows: slice) -> bool:
        values = _finite(getattr(cloud[rows], field))
        return bool(((least <= values) & (values <= most)).all())

    # A glance settles it for an ordinary file, which then need not be read from the disk.
    return bool(len(cloud)) and within(slice(_GLANCE)) and all(map_blocks(within, len(cloud)))


def _sample(cloud: GaussianCloud) -> GaussianCloud:
    return cloud[:: len(cloud) // _SAMPLE + 1]


def _finite(values: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(values[np.isfinite(values)])


def _judge_scales(sample: GaussianCloud) -> Verdict:
    """No value is negative. As logarithms, that is normal only for a scene in a small unit."""
    values = _finite(sample.log_scales)
    values = values[values > 0]
    points = sample.positions[np.isfinite(sample.positions).all(1)].astype(np.float64)
    if len(points) < _ENOUGH or not len(values):
        return "possible"
    middle, high = np.percentile(values, [50, 99])
    # Sizes crowd against 0 and have a long tail. Logarithms that came so near would cross it.
    if len(np.unique(values)) >= _ENOUGH and (middle < 0.35 or high > 5 * middle):
        return "certain"
    # As logarithms these would make most splats larger than the scene, and as sizes they do not.
    radius = np.median(np.linalg.norm(points - np.median(points, 0), axis=1))
    return "certain" if 4 * middle < radius and np.log(radius) < middle else "possible"


def _judge_opacities(sample: GaussianCloud, scales: Verdict | None) -> Verdict:
    """Every value is within 0…1. As logits, every α would be between 0.5 and 0.73."""
    values = _finite(sample.opacity_logits)
    if not values.any():  # As α, nothing would be seen.
        return "possible"
    if scales == "certain" or (len(np.unique(values)) >= _ENOUGH and np.ptp(values) > 0.1):
        return "certain"
    return "doubtful" if len(values) >= _ENOUGH else "possible"


def _with_log_scales(cloud: GaussianCloud) -> GaussianCloud:
    logs = allocate(cloud.log_scales.shape)

    @np.errstate(divide="ignore")
    def convert(rows: slice) -> None:
        # The third axis of a flat splat is −∞ already, and stays so.
        logs[rows] = np.log(np.maximum(cloud.log_scales[rows], 0), dtype=np.float64)

    map_blocks(convert, len(cloud))
    return cloud.replace(log_scales=logs)


def _with_logits(cloud: GaussianCloud) -> GaussianCloud:
    logits = allocate(len(cloud))

    def convert(rows: slice) -> None:
        logits[rows] = alpha_to_logit(cloud.opacity_logits[rows])

    map_blocks(convert, len(cloud))
    return cloud.replace(opacity_logits=logits)
