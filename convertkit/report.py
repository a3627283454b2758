"""What a conversion did and what it lost."""

from collections.abc import Callable, Hashable
from dataclasses import asdict, dataclass, field, replace
from threading import Lock
from typing import Any, Literal, get_args

from convertkit.frozen import frozen

NoteKind = Literal["dropped", "clamped", "repaired", "changed", "warning", "reordered", "info"]
_LOSSES = ("dropped", "clamped", "repaired", "changed")
_NOTES_LOCK = Lock()


@frozen()
class Note:
    """One fact about a conversion.

    `dropped`, `clamped`, `repaired` and `changed` are losses, which a strict conversion refuses.
    `subject` is a stable key for programs, such as "sh" or "scales". `message` is a phrase for
    people. It does not contain `count`, so that like notes from many frames can be added up.
    """

    kind: NoteKind
    subject: str
    message: str
    count: int | None = None

    @property
    def is_loss(self) -> bool:
        return self.kind in _LOSSES

    def __str__(self) -> str:
        count = "" if self.count is None else f" ({self.count:,})"
        return f"{self.kind}: {self.message}{count}"


@frozen()
class Deviation:
    """How far one attribute of the output lies from the input."""

    worst: float
    rms: float
    unit: str


@dataclass
class Report:
    """The result of a conversion."""

    input: dict[str, Any] = field(default_factory=dict)
    """`name`, `format`, `bytes`, and the `kind`, `count` and so on that `info` gives."""
    output: dict[str, Any] = field(default_factory=dict)
    """The same for the output, and its `files`."""
    seconds: float = 0.0
    notes: list[Note] = field(default_factory=list)
    errors: dict[str, Deviation] = field(default_factory=dict)
    """By attribute; filled by verification."""
    details: dict[str, Any] = field(default_factory=dict)
    """Figures particular to a format, under that format's name, as JSON values."""

    also: list["Report"] = field(default_factory=list)
    """The reports of the further outputs, if the conversion had several."""

    def add(self, kind: NoteKind, subject: str, message: str, count: int | None = None) -> None:
        """Record a note. A count of 0 records nothing; the counts of like notes are summed."""
        if count == 0:
            return
        note = Note(kind, subject, message, None if count is None else int(count))
        with _NOTES_LOCK:
            for index, known in enumerate(self.notes):
                if replace(known, count=note.count) == note:
                    if note.count is not None:
                        self.notes[index] = replace(known, count=(known.count or 0) + note.count)
                    return
            self.notes.append(note)
            self.notes.sort(key=lambda each: get_args(NoteKind).index(each.kind))

    def absorb(self, other: "Report") -> None:
        """Add the notes and details of a part of the work that was reported by itself."""
        for note in other.notes:
            self.add(note.kind, note.subject, note.message, note.count)
        self.details |= other.details

    def once_per_part(self) -> "Callable[[Hashable], Report]":
        """For parts that load again and again, such as frames, so that their notes count once.

        The result gives this report when a part is first named, and a throwaway one after that.
        """
        first_loads: dict[Hashable, object] = {}

        def report_of(part: Hashable) -> Report:
            load = object()
            return self if first_loads.setdefault(part, load) is load else Report()

        return report_of

    @property
    def losses(self) -> list[Note]:
        return [note for note in self.notes if note.is_loss]

    @property
    def ratio(self) -> float | None:
        """Input bytes for each output byte."""
        before, after = self.input.get("bytes"), self.output.get("bytes")
        return before / after if before and after else None

    def as_dict(self) -> dict[str, Any]:
        """The report as JSON values."""
        return {**asdict(self), "also": [each.as_dict() for each in self.also], "ratio": self.ratio}
