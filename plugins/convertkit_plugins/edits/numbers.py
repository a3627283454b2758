"""Lists of numbers as they are typed."""

import math
import re


def parse_numbers(text: str, *counts: int, infinite: bool = False) -> list[float]:
    """One of `counts` numbers, split by commas or blanks; `ValueError` otherwise."""
    how_many = " or ".join(map(str, counts))
    expected = "a number" if counts == (1,) else f"{how_many} numbers with commas between"
    try:
        numbers = [float(word) for word in re.split(r"\s*,\s*|\s+", text.strip())]
    except ValueError:
        raise ValueError(f"expected {expected}") from None
    if len(numbers) not in counts:
        raise ValueError(f"expected {expected}")
    if any(math.isnan(each) or (math.isinf(each) and not infinite) for each in numbers):
        raise ValueError("every number must be finite")
    return numbers
