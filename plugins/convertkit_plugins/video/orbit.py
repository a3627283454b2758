"""Where the camera is, and which frame of the scene shows, at each frame of the video."""

from collections.abc import Iterator

from convertkit import CloudSequence, UsageError
from convertkit.plugin import Options
from convertkit.rendering import Orbit, View

_USUAL_SECONDS = 6


def frame_count(scene: CloudSequence, duration: float | None, fps: float) -> int:
    if duration is None:
        # Whole plays, so that the motion loops along with the orbit.
        play = scene.duration if len(scene) > 1 else _USUAL_SECONDS
        duration = play * max(1, round(_USUAL_SECONDS / play))
    if (count := round(duration * fps)) < 1:
        raise UsageError(f"--video-duration {duration:g} is less than a frame at {fps:g} a second")
    return count


def scene_frame(scene: CloudSequence, video_frame: int, fps: float) -> int:
    """The scene plays at its own rate, over and over."""
    return scene.index_at(scene.times[0] + (video_frame / fps + 1e-7) % scene.duration)


def views(orbit: Orbit, count: int, options: Options) -> Iterator[View]:
    """The last stops one step short of the full turn, so that a loop repeats no frame."""
    ease, times = options["ease"], (frame / count for frame in range(count))
    eased = ((1 - ease) * time + ease * time**2 * (3 - 2 * time) for time in times)
    return orbit.film(eased, options["revolutions"] if options.given("revolutions") else None)
