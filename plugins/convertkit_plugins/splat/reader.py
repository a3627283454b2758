"""Reads `.splat`. Positions and linear scales stay views of the file."""

from typing import Any

from convertkit import GaussianCloud
from convertkit.codecs.splat_records import cloud_of_records
from convertkit.plugin import Context, Source
from convertkit_plugins.splat.layout import read_records, record_count


def inspect(source: Source, context: Context) -> dict[str, Any]:
    return {"count": record_count(source), "sh_degree": 0, "render_mode": "plain"}


def read(source: Source, context: Context) -> GaussianCloud:
    return cloud_of_records(read_records(source, context), context.report)
