"""The values of a plugin's options, as one call of that plugin sees them."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any


class Options(Mapping[str, Any]):
    """Each option's value by its own name, with defaults filled in.

    Looking a value up counts as using it, and an option that the user gave but nothing used is
    refused. So look an option up only where it takes effect.
    """

    @abstractmethod
    def given(self, name: str) -> bool:
        """Whether the user, a preset or another plugin chose a value, even one that equals the
        default. Asking does not count as using the option."""
