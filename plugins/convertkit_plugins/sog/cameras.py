"""How much each splat shows, measured from the cameras that the user named."""

from convertkit import GaussianCloud
from convertkit.plugin import Context
from convertkit_plugins.sog.visibility import Floats

_FEWEST_SPLATS = 2000
_VIEWS, _STEP, _PIXELS = 48, 0.1, 60_000


def measured_weights(cloud: GaussianCloud, context: Context) -> Floats | None:
    """(N,), of mean 1. None unless `--seen-from` was given, as looking takes about a second.

    A cloud in runs is one part of a streamed scene, and the other parts would hide some of it.
    """
    stations = cloud.space.seen_from
    if not (stations and all(lead.given for lead in stations.leads)):
        return None
    if len(cloud) < _FEWEST_SPLATS or context.options["runs"]:
        return None
    # Imported late, so that a plain conversion does not load the renderer.
    from convertkit.detail.shrinking import Sight
    from convertkit.rendering import Viewpoints, drawing_seconds

    views = Viewpoints.of(cloud, context.report).nearby(_VIEWS, _STEP, seed=1)
    renderer = context.renderer(drawing_seconds(len(cloud), _PIXELS, draws=0, steps=_VIEWS))
    weights = Sight.of(renderer.load(cloud), [view.sampled(_PIXELS) for view in views]).tint
    weights /= weights.mean()
    return weights
