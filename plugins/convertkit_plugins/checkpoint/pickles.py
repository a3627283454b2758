"""Reads a pickle as data. Nothing that it names is imported, looked up or called.

`pickle.Unpickler` can be limited to known names too, but it would still set attributes on them,
hash nested keys without limit, and allocate whatever a damaged index asks for.
"""

import pickletools
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from convertkit import InputError

_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_LITERALS = {"BININT", "BININT1", "BININT2", "LONG1", "BINFLOAT", "BINUNICODE"}
_LITERALS |= {"SHORT_BINUNICODE", "SHORT_BINBYTES", "BINBYTES"}


@dataclass(frozen=True)
class Global:
    """A function or class that a pickle names, such as "torch.FloatStorage"."""

    name: str


@dataclass(frozen=True)
class Vocabulary:
    """All that a pickle may refer to."""

    stand_ins: Mapping[str, Callable[..., Any]]
    """For each name, our own function that takes the place of a call of it."""
    persistent: Callable[[Any], Any]
    """Gives the value for a persistent id."""


def load(data: bytes, vocabulary: Vocabulary) -> Any:
    """The value in `data`. Of a dict, only the entries whose keys are text are kept."""
    machine = _Machine(vocabulary)
    try:
        # Decoding a damaged instruction's text can warn of a bad escape.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            for instruction, argument, _ in pickletools.genops(data):
                machine.step(instruction.name, argument)
        return machine.stack.pop()
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"its pickle is damaged: {str(error)[:200]}") from error


class _Machine:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.stack: list[Any] = []
        self.under_marks: list[list[Any]] = []
        self.memo: dict[int, Any] = {}

    def step(self, instruction: str, argument: Any) -> None:
        stack = self.stack
        match instruction:
            case _ if instruction in _LITERALS:
                stack.append(argument)
            case _ if instruction in _CONSTANTS:
                stack.append(_CONSTANTS[instruction])
            case "BINPUT" | "LONG_BINPUT" | "MEMOIZE":
                self.memo[len(self.memo) if argument is None else argument] = stack[-1]
            case "BINGET" | "LONG_BINGET":
                stack.append(self.memo[argument])
            case "MARK":
                self.under_marks.append(stack)
                self.stack = []
            case "EMPTY_DICT" | "EMPTY_LIST":
                stack.append({} if instruction == "EMPTY_DICT" else [])
            case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                items = self._take(None if instruction == "TUPLE" else int(instruction[-1]))
                self.stack.append(tuple(items))
            case "APPEND" | "APPENDS":
                items = self._take(1 if instruction == "APPEND" else None)
                list.extend(self.stack[-1], items)
            case "SETITEM" | "SETITEMS":
                items = self._take(2 if instruction == "SETITEM" else None)
                pairs = zip(items[::2], items[1::2], strict=True)
                dict.update(self.stack[-1], (pair for pair in pairs if isinstance(pair[0], str)))
            case "GLOBAL":
                stack.append(self._known(argument.replace(" ", ".", 1)))
            case "STACK_GLOBAL":
                stack.append(self._known(".".join(self._take(2))))
            case "REDUCE":
                function, arguments = self._take(2)
                if not (isinstance(function, Global) and isinstance(arguments, tuple)):
                    raise ValueError("it calls what is not a function")
                stack.append(self.vocabulary.stand_ins[function.name](*arguments[:8]))
            case "BINPERSID":
                stack.append(self.vocabulary.persistent(stack.pop()))
            case "BUILD":  # The attributes of a state dict or a dtype say nothing of the splats.
                stack.pop()
            case "PROTO" | "FRAME" | "STOP":
                pass
            case _:
                raise InputError(f"its pickle uses {instruction}, as no trainer's checkpoint does")

    def _take(self, count: int | None) -> list[Any]:
        """The last `count` values of the stack, or all since the last mark."""
        if count is None:
            items, self.stack = self.stack, self.under_marks.pop()
            return items
        return [self.stack.pop() for _ in range(count)][::-1]

    def _known(self, name: str) -> Global:
        if name not in self.vocabulary.stand_ins:
            raise InputError(
                f"its pickle names {name[:80]!r}, which is no part of a trainer's checkpoint; it "
                "was not run. If you trust the file, load it with torch and call "
                "GaussianCloud.from_torch"
            )
        return Global(name)
