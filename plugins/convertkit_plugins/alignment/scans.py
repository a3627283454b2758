"""`--align-to`: lays a scene on another scan."""

from convertkit import UnsupportedError
from convertkit.model import Model, stand_in
from convertkit.plugin import Context
from convertkit_plugins.alignment.moving import as_flags, moved_into
from convertkit_plugins.alignment.pyramid import NoOverlapError
from convertkit_plugins.alignment.registration import register


def align_to(model: Model, location: str, context: Context) -> Model:
    source = context.open(location)
    other = context.read_input(source)
    if other.kind == "cameras":
        raise UnsupportedError("holds cameras, and --align-to needs splats", source.name)
    try:
        similarity, residual = register(stand_in(model), stand_in(other))
    except NoOverlapError as reason:
        raise UnsupportedError(
            f"--align-to cannot lay the scene on {source.name}, as {reason}. "
            "--align-points takes points that you know them to share"
        ) from None
    message = (
        f"aligned to {source.name}, as by {as_flags(similarity, model)}; "
        f"where they overlap, their surfaces are a median of {residual:.2g} apart"
    )
    context.report.add("info", "align-to", message)
    found = {"matrix": similarity.matrix.tolist(), "residual": residual}
    context.report.details.setdefault("alignments", []).append(found)
    return moved_into(other.space, model, similarity, context.report)
