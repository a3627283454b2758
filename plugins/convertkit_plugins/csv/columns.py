"""The titles of the splat columns, and which column of a file has which."""

import re
from collections import Counter
from dataclasses import dataclass

from convertkit import InputError
from convertkit.maths.harmonics import REST_COUNTS

POSITION = ["x", "y", "z"]
DC = ["f_dc_0", "f_dc_1", "f_dc_2"]
SCALE = ["scale_0", "scale_1", "scale_2"]
ROTATION = ["rot_0", "rot_1", "rot_2", "rot_3"]
RESERVED = re.compile(
    r"[xyz]|opacity(_linear)?|f_dc_[012]|f_rest_[0-9]+|scale_[012]|rot_[0-3]", re.IGNORECASE
)
DELIMITERS = ",;\t|"
# A spreadsheet runs a cell that starts with one of these signs, unless an apostrophe comes first.
# One that expects another delimiter ignores our quotes, so a cell may begin inside a title too.
_CELL_START, _FORMULA = rf'((?:^|[{DELIMITERS}])[ "]*)', "(?='*[-=+@])"


def escaped(title: str) -> str:
    """The title as a cell that no spreadsheet runs, whichever delimiter it expects."""
    title = re.sub(_CELL_START + _FORMULA, r"\1'", title)
    needs_quotes = any(each in title for each in DELIMITERS + '"')
    return '"{}"'.format(title.replace('"', '""')) if needs_quotes else title


def rest_titles(count: int) -> list[str]:
    return [f"f_rest_{index}" for index in range(count)]


@dataclass(frozen=True)
class Columns:
    """The indices of the columns that hold each attribute."""

    position: list[int]
    dc: list[int]
    rest: list[int]
    opacity: int
    opacity_is_linear: bool
    scale: list[int]
    """Only two for 2DGS."""
    rotation: list[int]
    extras: dict[str, int]

    @property
    def required(self) -> list[int]:
        return [*self.position, *self.dc, *self.rest, self.opacity, *self.scale, *self.rotation]


def find_columns(titles: list[str]) -> Columns:
    names = [title.lower() if RESERVED.fullmatch(title) else title for title in titles]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"has more than one column called {repeated[0]!r:.60}; rename one")
    found = {name: index for index, name in enumerate(names) if name}
    rest = rest_titles(sum(bool(re.fullmatch(r"f_rest_[0-9]+", name)) for name in found))
    if len(rest) not in [3 * count for count in REST_COUNTS]:
        raise InputError(f"has {len(rest)} f_rest columns; SH need 0, 9, 24, 45 or 72")
    opacity = "opacity_linear" if "opacity_linear" in found else "opacity"
    scale = SCALE if SCALE[2] in found else SCALE[:2]
    wanted = [*POSITION, *DC, *rest, opacity, *scale, *ROTATION]
    if missing := [name for name in wanted if name not in found]:
        raise InputError(f"lacks the splat columns {', '.join(missing)}")
    return Columns(
        position=[found[name] for name in POSITION],
        dc=[found[name] for name in DC],
        rest=[found[name] for name in rest],
        opacity=found[opacity],
        opacity_is_linear=opacity == "opacity_linear",
        scale=[found[name] for name in scale],
        rotation=[found[name] for name in ROTATION],
        extras={_unescaped(name): at for name, at in found.items() if not RESERVED.fullmatch(name)},
    )


def _unescaped(title: str) -> str:
    return re.sub(f"{_CELL_START}'{_FORMULA}", r"\1", title)
