"""What trainers save: PyTorch checkpoints, and the folders that training runs leave."""

import re

from convertkit.plugin import Format, Source, hookimpl
from convertkit_plugins.checkpoint.saves import latest_save

OLD_CONTAINER = b"\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19"
"""Follows the first two bytes of a file from PyTorch before 1.6."""


def _is_checkpoint(source: Source) -> bool:
    head = source.head
    first_name = head[30 : 30 + int.from_bytes(head[26:28], "little")]
    is_zip = head.startswith(b"PK\x03\x04") and re.fullmatch(rb"[^/]+/data\.pkl", first_name)
    return bool(is_zip) or head.startswith(OLD_CONTAINER, 2)


def _is_trainer_output(source: Source) -> bool:
    # A capture that was trained in its own folder is still read as the capture.
    if not source.is_folder or latest_save(source) is None:
        return False
    return not source.child("transforms.json").exists()


CHECKPOINT = Format(
    name="checkpoint",
    summary="A checkpoint of gsplat, splatfacto or the original 3DGS trainer; needs no torch",
    patterns=("*.pt", "*.pth", "*.ckpt"),
    sniff=_is_checkpoint,
    work_in_progress=True,
    reader=f"{__name__}.reader:read",
    inspector=f"{__name__}.reader:inspect",
    checker=f"{__name__}.reader:check",
)

TRAINER_OUTPUT = Format(
    name="trainer-output",
    summary="The folder of a training run: its latest scene, or its cameras",
    also_reads=("cameras", "temporal"),
    sniff=_is_trainer_output,
    work_in_progress=True,
    reader=f"{__name__}.folder:read",
    inspector=f"{__name__}.folder:inspect",
    checker=f"{__name__}.folder:check",
)


@hookimpl
def convertkit_formats() -> list[Format]:
    return [CHECKPOINT, TRAINER_OUTPUT]
