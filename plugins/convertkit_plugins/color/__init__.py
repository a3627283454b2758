"""Colour edits, which are right from every direction of view."""

from convertkit.plugin import Operation, hookimpl

_EDITS = [
    ("exposure", "STOPS", "brighten: 1 doubles the light, and -1 halves it"),
    ("saturation", "FACTOR", "scale the colourfulness: 0 is grey, and 1 changes nothing"),
    ("temperature", "AMOUNT", "make the colours cooler or warmer, from -100 to 100"),
    ("tint", "AMOUNT", "shift the colours toward green or magenta, from -100 to 100"),
]


@hookimpl
def convertkit_operations() -> list[Operation]:
    return [
        Operation(
            name=name,
            metavar=metavar,
            summary=summary,
            parse=f"{__name__}.matrices:{name}",
            apply=f"{__name__}.mixing:recolor",
            kinds=("cloud", "sequence", "temporal", "tiles"),
        )
        for name, metavar, summary in _EDITS
    ]
