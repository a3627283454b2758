"""The option that chooses where pictures and searches are computed."""

from convertkit.plugin.records import Option

DEVICE = Option(
    "device",
    "where to render and refit: auto takes a hardware GPU for a job that is long enough to repay "
    "starting it, and gpu takes any adapter, a software one too",
    default="auto",
    choices=("auto", "cpu", "gpu"),
    shared=True,
)
