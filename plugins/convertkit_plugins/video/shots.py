"""Where the camera is, and which frame of the scene shows, at each frame of the video."""

from collections.abc import Iterator

import numpy as np

from convertkit import CloudSequence, UsageError
from convertkit.plugin import Context
from convertkit.rendering import Orbit, View
from convertkit.rendering.films import Film, frame_at, plan_settings, plan_view, through_lens
from convertkit.rendering.options import ELEVATION
from convertkit_plugins.video.settings import Settings

Shots = tuple[int, Iterator[tuple[int, View]]]
"""How many there are, and the scene's frame and the view for each."""

_USUAL_SECONDS = 6


def path_shots(film: Film, scene: CloudSequence, settings: Settings, context: Context) -> Shots:
    """`--video-duration` changes the camera's pace, but not a clip's."""
    for rival in ("revolutions", "ease"):
        if context.options.given(rival):
            raise UsageError(f"--camera-path and --video-{rival} both move the camera; give one")
    path, fps = film.path, settings.fps
    duration = context.options["duration"]
    count = _frame_count(duration or max(path.frames / path.fps, 1 / fps), fps)
    moments = ((frame * path.frames / count, frame / fps) for frame in range(count))
    return count, film.shots(scene, settings.size, moments, context)


def orbit_shots(scene: CloudSequence, settings: Settings, context: Context) -> Shots:
    """The last stops one step short of the full turn, so that a loop repeats no frame."""
    # Whole plays, so that the motion loops along with the orbit.
    play = scene.duration if len(scene) > 1 else _USUAL_SECONDS
    duration = context.options["duration"] or play * max(1, round(_USUAL_SECONDS / play))
    count, ease = _frame_count(duration, settings.fps), context.options["ease"]
    times = (frame / count for frame in range(count))
    eased = ((1 - ease) * time + ease * time**2 * (3 - 2 * time) for time in times)
    views = _orbit_views(scene, settings, eased, context)
    return count, ((frame_at(scene, n / settings.fps), view) for n, view in enumerate(views))


def _orbit_views(
    scene: CloudSequence, settings: Settings, times: Iterator[float], context: Context
) -> Iterator[View]:
    options, size, lens = context.options, settings.size, settings.lens
    orbit = Orbit.of(scene, size, options, context.report, enter=lens != "ortho")
    framing, revolutions = orbit.framing, options["revolutions"]
    if lens == "ortho":
        sweep = 360 * (1 if revolutions is None else revolutions)
        turns = np.linspace(0, min(max(sweep, -360), 360), 73).tolist()
        plan = plan_settings(framing, size, options, None, elevation=ELEVATION.default, turns=turns)
        return (plan_view(plan, size, sweep * time) for time in times)
    fov = options["fov"] if options.given("fov") else None
    views = orbit.film(times, revolutions)
    return (through_lens(view, lens, distance=1, fov=fov, up=framing.up) for view in views)


def _frame_count(duration: float, fps: float) -> int:
    if (count := round(duration * fps)) < 1:
        raise UsageError(f"--video-duration {duration:g} is less than a frame at {fps:g} a second")
    return count
