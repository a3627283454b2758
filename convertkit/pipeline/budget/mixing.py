"""The search for any format: it mixes the count, the SH degree and the format's own precision.

It tries the mix with the best forecast, corrects the forecast, and repeats until the two agree.
"""

from collections.abc import Iterable
from itertools import product

import numpy as np

from convertkit.pipeline.budget.bench import Found
from convertkit.pipeline.budget.estimate import Doubles
from convertkit.pipeline.budget.forecast import Mix, Thinning
from convertkit.pipeline.budget.scale import Scale
from convertkit.pipeline.budget.trials import Trials
from convertkit.pipeline.goal import Goal

_MOST_TRIALS = 14
_MOST_COUNTS = 8
_AIM = 0.35
"""The margin to aim for. It is well inside the accepted 0 to 1, which allows for a small miss."""
_WORTH_A_TRIAL, _WORTH_A_COUNT, _WORTH_ANOTHER_REFIT = 0.1, 0.2, 0.4
"""The least predicted gains, in decibels, for which the search takes these ever slower steps."""
_HOPE = 0.8
"""Some scenes lose little at a lower precision, which only a hopeful search finds out."""
_REFIT_BELOW = 0.6
"""Where a larger share of the splats is kept, refitting them was measured to gain little."""


def best_mix(goal: Goal, trials: Trials, scale: Scale, *, may_thin: bool) -> Found:
    """The best output that meets the goal, or else the one that comes nearest."""
    mix: Mix | None = Mix(trials.count, False, trials.sh_degrees[-1], scale.usual)
    while mix and len(trials.done) < _MOST_TRIALS:
        if mix.thinning in trials.thinned:
            trials.run(mix, goal.size)
        else:
            trials.thin(mix.thinning)
        mix = _next_mix(goal, trials, scale, may_thin and len(trials.thinned) <= _MOST_COUNTS)
    nearest = max(trials.done.values(), key=lambda each: float(goal.margin(each.size, each.psnr)))
    return _best_trial(goal, trials) or nearest


def _best_trial(goal: Goal, trials: Trials) -> Found | None:
    met = [each for each in trials.done.values() if goal.margin(each.size, each.psnr) >= 0]
    return max(met, key=lambda each: float(goal.merit(each.size, each.psnr)), default=None)


def _next_mix(goal: Goal, trials: Trials, scale: Scale, may_thin: bool) -> Mix | None:
    """The most promising mix that has not been tried, or None if the search is over."""
    best = _best_trial(goal, trials)
    # Until some trial meets the goal, each miss makes the next aim further inside it.
    aim = _AIM if best else _AIM * max(1, len(trials.done) - 2)
    at_hand = _mixes(trials.thinned, trials.sh_degrees, scale.precisions)
    mix, promise = _most_promising(at_hand, goal, aim, trials)
    if may_thin:
        new_mix, new_promise = _most_promising_count(goal, aim, trials, scale)
        is_another_refit = new_mix.refitted and any(each.refitted for each in trials.thinned)
        if new_promise > promise + (_WORTH_ANOTHER_REFIT if is_another_refit else _WORTH_A_COUNT):
            mix, promise = new_mix, new_promise
    if mix in trials.done:
        return None
    if best:
        is_close = goal.margin(best.size, best.psnr) <= 1
        if promise <= goal.merit(best.size, best.psnr) + _WORTH_A_TRIAL * is_close:
            return None
    return mix


def _mixes(thinnings: Iterable[Thinning], degrees: list[int], precisions: list[float]) -> list[Mix]:
    return [
        Mix(*thinning, degree, precision)
        for thinning, degree, precision in product(thinnings, degrees, precisions)
    ]


def _most_promising_count(
    goal: Goal, aim: float, trials: Trials, scale: Scale
) -> tuple[Mix, float]:
    """Over all counts: first on a coarse grid, and then on a fine one around the winner."""
    precisions = scale.precisions[:: len(scale.precisions) // 50 + 1]
    # A refit is too slow to spend on a guess, so a quick merge is written first.
    is_informed = any(mix.count < trials.count for mix in trials.done)
    refit_below = _REFIT_BELOW * trials.count if trials.thinner.can_refit and is_informed else 0

    def among(counts: Doubles, degrees: list[int]) -> tuple[Mix, float]:
        whole = np.unique(np.rint(counts).clip(1, trials.count)).astype(int).tolist()
        thinnings = (Thinning(count, count < refit_below) for count in whole)
        return _most_promising(_mixes(thinnings, degrees, precisions), goal, aim, trials)

    coarse, _ = among(
        np.geomspace(1, trials.count, 3 * trials.count.bit_length()), trials.sh_degrees
    )
    return among(coarse.count * np.geomspace(0.6, 1.6, 100), trials.sh_degrees)


def _most_promising(mixes: list[Mix], goal: Goal, aim: float, trials: Trials) -> tuple[Mix, float]:
    """The mix with the most merit that is expected to meet the goal; else the nearest to it."""
    sizes, psnrs = trials.forecast.predict(mixes, _HOPE if goal.size else 0)
    shortfall = np.maximum(aim - goal.margin(sizes, psnrs), 0)
    # A mix that is expected to fall short ranks below every one that is not.
    promise = np.where(shortfall > 0, -1e6 - shortfall, goal.merit(sizes, psnrs))
    return mixes[int(promise.argmax())], float(promise.max())
