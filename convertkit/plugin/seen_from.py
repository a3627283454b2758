"""The option that names a scene's cameras. It belongs to no format."""

from convertkit.plugin.records import Option

SEEN_FROM = Option(
    "seen-from",
    "the capture that the scene was trained from, or other cameras or a camera path that say "
    "where it is seen from (default: cameras beside a trainer's PLY, else inferred from the scene)",
    metavar="CAPTURE",
    shared=True,
)
