"""The command line: the only code that prints or exits."""

from typing import TYPE_CHECKING

from convertkit.cli.process import run
from convertkit.lazy import lazy_attributes

if TYPE_CHECKING:
    from convertkit.cli.app import main
else:
    # `run` sets the process up before the rest is imported.
    __getattr__ = lazy_attributes(__name__, {"convertkit.cli.app": "main"})

__all__ = ["main", "run"]
