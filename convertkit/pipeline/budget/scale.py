"""A format's quality option, as a precision from 0 (worst) to 1 (best)."""

from typing import NamedTuple

from convertkit.pipeline.values import flag
from convertkit.plugin import Format

_STEPS = 400


class Scale(NamedTuple):
    key: str | None = None
    """The option's keyword; None for a format that has only one precision."""
    worst: float = 0
    best: float = 0
    whole_numbers: bool = False
    default: float | None = None

    @classmethod
    def of(cls, format: Format) -> "Scale":
        if (scale := format.quality) is None:
            return cls()
        option = next(each for each in format.options if each.name == scale.option)
        key = format.option_key(option)
        return cls(key, scale.worst, scale.best, option.type is int, option.default)

    @property
    def precisions(self) -> list[float]:
        """Those that the search may choose."""
        if self.key is None:
            return [1.0]
        steps = round(abs(self.best - self.worst)) if self.whole_numbers else _STEPS
        return [step / steps for step in range(steps + 1)]

    @property
    def usual(self) -> float:
        """The precision of the option's default, or a fairly high one if it has none."""
        place = (
            0.75 if self.default is None else (self.default - self.worst) / (self.best - self.worst)
        )
        return min(self.precisions, key=lambda precision: abs(precision - place))

    def settings(self, precision: float) -> dict[str, float]:
        value = self.worst + precision * (self.best - self.worst)
        return {self.key: round(value, None if self.whole_numbers else 4)} if self.key else {}

    def flags(self, precision: float) -> list[str]:
        return [f"{flag(key)} {value:g}" for key, value in self.settings(precision).items()]
