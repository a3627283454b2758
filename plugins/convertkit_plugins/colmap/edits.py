"""Edits to what a camera set holds."""

from functools import reduce

from convertkit import CameraSet, Limits, UnsupportedError
from convertkit.codecs.ply import read_header
from convertkit.model.cameras import without
from convertkit.plugin import Context, Source


def discard(cameras: CameraSet, parts: list[str], _context: Context) -> CameraSet:
    return reduce(without, parts, cameras)


def seed_points(cameras: CameraSet, location: str, context: Context) -> CameraSet:
    source, report = context.open(location), context.report
    format = "point-ply" if _is_point_ply(source, context.limits) else None
    seeds = context.read(source, format, kind="cameras")
    assert isinstance(seeds, CameraSet)
    if not len(seeds.points):
        raise UnsupportedError("has no splats or points to seed with", source.name)
    # The user asked for the splats to become bare points, so that does not count as a loss.
    report.notes[:] = [note for note in report.notes if note.subject != "splats"]
    message = f"seed points from {source.basename}, in place of any earlier points and tracks"
    report.add("info", "points", message, len(seeds.points))
    return cameras.replace(points=without(seeds, "tracks").points, tracks=None)


def _is_point_ply(source: Source, limits: Limits) -> bool:
    if not source.head_text.lstrip().lower().startswith("ply"):
        return False
    elements = read_header(source, limits).elements.values()
    return not any("scale" in name.lower() for element in elements for name in element.columns)
