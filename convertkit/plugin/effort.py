"""The option that says how long a search for a size or a PSNR may refit."""

from convertkit.plugin.records import Option

EFFORTS = {"quick": 0.25, "normal": 1.0, "thorough": 4.0}
"""Multiples of the usual number of steps."""

TARGET_EFFORT = Option(
    "target-effort",
    "how long --target-size and --target-psnr refit: quick takes a quarter of the steps, "
    "and thorough four times as many",
    default="normal",
    choices=tuple(EFFORTS),
    shared=True,
)
