"""Meets a goal by the search that suits the scene and the format."""

from functools import partial

from convertkit.comparison.reference import Reference
from convertkit.detail.shrinking import Studio
from convertkit.errors import UnsupportedError
from convertkit.model import GaussianCloud, Model
from convertkit.pipeline.bridges import as_frames, bridge
from convertkit.pipeline.budget.bench import Bench, Found, Write
from convertkit.pipeline.budget.mixing import best_mix
from convertkit.pipeline.budget.outcome import describe, report_outcome
from convertkit.pipeline.budget.pricing import Pricing, Rounder
from convertkit.pipeline.budget.scale import Scale
from convertkit.pipeline.budget.thinning import Dropping, Merging, Thinner, mergeable
from convertkit.pipeline.budget.trials import Trials
from convertkit.pipeline.delivery import Staged
from convertkit.pipeline.destination import Destination
from convertkit.pipeline.goal import Goal
from convertkit.pipeline.request import Request
from convertkit.pipeline.scope import Scope
from convertkit.plugin import Format
from convertkit.plugin.effort import EFFORTS, TARGET_EFFORT
from convertkit.plugin.guard import guarded, resolve
from convertkit.rendering import Viewpoints
from convertkit.runtime import task

_GENTLE_CUT = 0.5
"""As a share of the splats that stay."""


def meet_goal(model: Model, request: Request, destination: Destination, write: Write) -> Staged:
    """Stage the best output that meets the request's goal, and report how it was reached."""
    goal, scope = destination.goal, destination.scope
    assert goal
    takes_clips = "sequence" in destination.kinds
    scene = bridge(model, ("cloud", "sequence") if takes_clips else ("cloud",), scope)
    holds = scope.holds(destination.format)
    if isinstance(scene, GaussianCloud):
        scene = mergeable(scene, holds, scope.report)
    frames = as_frames(scene, scope)
    tuned = _format_to_tune(destination.format, scope)
    scale = Scale.of(tuned)
    degree = min(frames[0].sh_degree, holds.sh_degree)
    refits = isinstance(scene, GaussianCloud) and len(scene) > 0 and not request.strict
    options = scope.settings.of_shared([TARGET_EFFORT])
    effort = EFFORTS[options[TARGET_EFFORT.name] if refits else "quick"]
    with task("rendering the input"):
        viewpoints = Viewpoints.of(frames, scope.report)
        # Views at the real cameras are the very ones that matter, so they repay longer refits.
        effort *= 2 if viewpoints.capture else 1
        renderer = scope.devices.renderer(Studio.seconds(len(frames[0]), effort))
        bench = Bench(Reference(frames, viewpoints, renderer), write, scope)

    thinner: Thinner = Dropping(scene, frames[0].sh_degree)
    found = None
    if refits:
        thinner = Merging(Studio(frames[0], viewpoints, renderer, effort), degree)
        if rounder := _rounder(tuned, scope):
            found = Pricing(goal, thinner, rounder, scale.settings(1), bench).search()
    # Where most splats can stay, refits have little to mend, and a plain output may be better.
    if found is None or _GENTLE_CUT <= _kept_share(found, frames[0]) < 1:
        keeps_sh = request.strict or request.sh_degree is not None
        trials = Trials(
            scene, [degree] if keeps_sh else [*range(degree + 1)], scale, thinner, bench
        )
        mixed = best_mix(goal, trials, scale, may_thin=not request.strict)
        found = max(found or mixed, mixed, key=partial(_standing, goal))

    if goal.margin(found.size, found.psnr) < 0:
        hint = "; without --strict, splats may be merged and SH dropped" * request.strict
        raise UnsupportedError(
            f"{goal} cannot be reached; the best is {goal.figure(found.size, found.psnr)}, "
            f"with {describe(found, scope)}{hint if goal.size else ''}",
            destination.output.name,
        )
    staged, notes = bench.staged(found.candidate)
    scope.report.absorb(notes)
    report_outcome(found, scene, degree, thinner.fate, bench.writes, scope)
    return staged


def _kept_share(found: Found, whole: GaussianCloud) -> float:
    kept = found.candidate.scene
    assert isinstance(kept, GaussianCloud)
    return len(kept) / len(whole)


def _standing(goal: Goal, found: Found) -> tuple[bool, float]:
    """Greater for the better output."""
    return bool(goal.margin(found.size, found.psnr) >= 0), float(goal.merit(found.size, found.psnr))


def _format_to_tune(format: Format, scope: Scope) -> Format:
    """The output's own, or the one that it embeds, unless the user has set that one's precision."""
    name = format.quality_as and format.quality_as(scope.settings.of_format(format))
    embedded = scope.registry.format(name) if name else format
    return format if Scale.of(embedded).key in scope.settings.given else embedded


def _rounder(format: Format, scope: Scope) -> Rounder | None:
    """That of the format, or of the one in which it keeps a still scene."""
    if format.quality and format.quality.rounded_as:
        name = format.quality.rounded_as(scope.settings.of_format(format))
        format = scope.registry.format(name) if name else format
    if not (format.quality and (reference := format.quality.rounder)):
        return None
    context = scope.unreported().context_of(format)
    guard = partial(guarded, f"the {format.name} writer", None, extra=format.extra)

    def rounded(cloud: GaussianCloud, noise: float, studio: Studio) -> GaussianCloud:
        with guard():
            result: GaussianCloud = resolve(reference)(cloud, noise, studio, context)
        return result

    return rounded
