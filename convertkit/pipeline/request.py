"""What the caller of a conversion asks for, checked before any file is opened."""

from __future__ import annotations

from convertkit.errors import UsageError
from convertkit.frozen import frozen
from convertkit.pipeline.edits import Step
from convertkit.pipeline.goal import Goal
from convertkit.storage.opening import Target


@frozen(kw_only=True)
class Request:
    """What to make of the inputs. The fields follow the keywords of `convertkit.convert`."""

    target: Target
    also: tuple[Target, ...] = ()
    format: str | None = None
    preset: str | None = None
    steps: tuple[Step, ...] = ()
    sh_degree: int | None = None
    goal: Goal | None = None
    verify: bool = False
    strict: bool = False
    force: bool = False

    def __post_init__(self) -> None:
        check_sh_degree(self.sh_degree)


def check_sh_degree(degree: int | None) -> None:
    if degree not in (None, 0, 1, 2, 3, 4):
        raise UsageError(f"--sh-degree must be 0 to 4, not {degree}")
