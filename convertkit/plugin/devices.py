"""The option that chooses where pictures and searches are computed."""

from convertkit.plugin.records import Option

DEVICE = Option(
    "device",
    "where to render and refit: auto takes a hardware GPU for a long job, and gpu takes any",
    default="auto",
    choices=("auto", "cpu", "gpu"),
    shared=True,
)
