"""Turns one kind of model into another, where that means something."""

from convertkit.errors import UnsupportedError
from convertkit.model import CameraSet, CloudSequence, GaussianCloud, Model
from convertkit.plugin import Context, Kind


def bridge(model: Model, kind: Kind, context: Context) -> Model:
    if model.kind == kind:
        return model
    if isinstance(model, CloudSequence):
        if len(model) > 1:
            raise UnsupportedError(
                f"the input has {len(model):,} frames, and the output holds one scene; choose one "
                "with --frame N, or write them all by a pattern such as out/frame_%04d.ply"
            )
        return bridge(model[0], kind, context)
    if isinstance(model, CameraSet):
        from convertkit.pipeline.points import splats_from_points

        return bridge(splats_from_points(model, context), kind, context)
    if kind == "sequence":
        return CloudSequence.of([model])
    from convertkit.pipeline.points import points_from_splats

    return points_from_splats(model, context)


def pick_frame(model: Model, frame: int) -> GaussianCloud:
    if isinstance(model, CameraSet):
        raise UnsupportedError("--frame needs a sequence, and the input holds cameras")
    frames = CloudSequence.of([model]) if isinstance(model, GaussianCloud) else model
    if not -len(frames) <= frame < len(frames):
        raise UnsupportedError(f"there is no frame {frame}; the frames are 0 to {len(frames) - 1}")
    return frames[frame]
