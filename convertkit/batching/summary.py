"""Adds up a batch's results."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from convertkit.batching.tasks import BatchResult
from convertkit.report import Note, Report

_WORDS = {"converted": "converted", "skipped": "up to date", "failed": "failed"}


@dataclass(repr=False)
class BatchReport:
    """What `convertkit.batch` did. As text, it is a count of each outcome."""

    results: list[BatchResult] = field(default_factory=list)
    """One for each input and each file that was passed over, in the order in which they ended."""
    seconds: float = 0.0

    @property
    def failed(self) -> list[BatchResult]:
        return [result for result in self.results if result.status == "failed"]

    @property
    def passed_over(self) -> list[BatchResult]:
        """The files in the input folders that were not converted, each with its `reason`."""
        return [result for result in self.results if result.status == "passed_over"]

    @property
    def bytes_read(self) -> int:
        """Of the inputs that this run converted."""
        return sum(report["input"]["bytes"] for report in self._reports)

    @property
    def bytes_written(self) -> int:
        return sum(report["output"]["bytes"] for report in self._reports)

    @property
    def notes(self) -> dict[Note, int]:
        """Each loss or warning of this run, with its counts summed, and how many inputs had it."""
        merged, inputs_with = Report(), Counter[Note]()
        for note in (note for report in self._reports for note in report["notes"]):
            merged.add(**note)
            inputs_with[Note(**note | {"count": None})] += 1
        return {note: inputs_with[replace(note, count=None)] for note in merged.notes}

    @property
    def _reports(self) -> list[dict[str, Any]]:
        return [each.report for each in self.results if each.status == "converted" and each.report]

    def __str__(self) -> str:
        counts = Counter[str](result.status for result in self.results)
        parts = [f"{counts[status]:,} {word}" for status, word in _WORDS.items() if counts[status]]
        return ", ".join(parts) or "nothing found"

    def __repr__(self) -> str:
        return f"<BatchReport: {self}>"
