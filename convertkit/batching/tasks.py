"""One conversion of a batch, as it is sent to a worker, and what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from convertkit.limits import Limits
from convertkit.storage.names import is_url, shown


@dataclass(frozen=True)
class BatchResult:
    """What became of one input of a batch. It is also a line of the batch's report file."""

    status: Literal["converted", "skipped", "failed", "passed_over"]
    input: str
    output: str | None = None
    error: str | None = None
    report: dict[str, Any] | None = None
    """As `Report.as_dict` gives it. For a skipped input, that of the run that converted it."""
    reason: str | None = None
    """Why a file in an input folder was passed over."""


@dataclass(frozen=True, repr=False)  # Dask logs the repr of a task, and a URL may hold a secret.
class Task:
    source: str
    out: str
    relative: str
    """The output's path inside `out`."""
    keywords: Mapping[str, Any]
    """For `convertkit.convert`."""
    recipe: str
    """A digest of everything but the input that shapes the output."""

    def inside_out(self, relative: str) -> str:
        return f"{self.out.removesuffix('/')}/{relative}"

    @property
    def target(self) -> str:
        return self.inside_out(self.relative)

    @property
    def has_url(self) -> bool:
        return is_url(self.source) or is_url(self.out)

    @property
    def limits(self) -> Limits:
        limits: Limits = self.keywords["limits"]
        return limits

    def succeeded(
        self, status: Literal["converted", "skipped"], report: dict[str, Any]
    ) -> BatchResult:
        return BatchResult(status, shown(self.source), shown(self.target), report=report)

    def failed(self, error: object) -> BatchResult:
        return BatchResult("failed", shown(self.source), shown(self.target), str(error))
