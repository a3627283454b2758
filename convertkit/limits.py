"""The sizes past which input is refused, all in one place."""

from dataclasses import field, fields

from convertkit.errors import LimitError
from convertkit.frozen import frozen


def _limit(default: int, counts: str) -> int:
    return field(default=default, metadata={"counts": counts})


@frozen(kw_only=True)
class Limits:
    """Ceilings set well above real files, so that a damaged header costs no time or memory."""

    splats: int = _limit(500_000_000, "splats or points in one scene")
    frames: int = _limit(1_000_000, "frames in one sequence")
    voxels: int = _limit(2_000_000_000, "voxels in a surface or in collision data")
    header_bytes: int = _limit(16 << 20, "bytes of header or metadata")
    text_bytes: int = _limit(2 << 30, "bytes in a JSON or XML file")
    nesting: int = _limit(128, "levels of JSON or XML nesting")
    decompressed_bytes: int = _limit(64 << 30, "bytes once decompressed or downloaded")

    def check(self, name: str, value: int, file: str | None = None) -> None:
        """Raise `LimitError` if `value` is above the limit called `name`."""
        if value > (limit := getattr(self, name)):
            raise LimitError(
                f"{value:,} {LIMIT_MEANINGS[name]} is over the limit of {limit:,}; "
                f"if the file is sound, raise it with --limit {name.replace('_', '-')}={value}",
                file,
            )


LIMIT_MEANINGS = {limit.name: limit.metadata["counts"] for limit in fields(Limits)}
