"""What `kernel` and `inline` turn a function into. Neither needs numba until it must compile."""

import ctypes
import struct
from collections.abc import Callable, Iterable
from functools import cached_property, update_wrapper
from threading import RLock
from typing import Any

from convertkit.runtime.native import loader, store
from convertkit.runtime.native.fingerprint import fingerprint
from convertkit.runtime.native.signature import Array, Scalar, packer
from convertkit.runtime.native.store import MachineCode
from convertkit.runtime.native.targets import this_cpu
from convertkit.runtime.progress import explain_delay

_ENTRY_TYPE = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_char_p, ctypes.c_void_p)
_COMPILING = "compiling inner loops for this CPU; this takes some seconds, and is needed only once"
_loading = RLock()


class Helper:
    """A function that kernels call.

    It has the attributes by which numba recognises its own decorated functions, but imports numba
    only when one of them is asked for.
    """

    __wrapped__: Callable[..., Any]
    __name__: str

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)

    @cached_property
    def jitted(self) -> Any:
        from convertkit.runtime.native import jit

        return jit.helper(self.__wrapped__)

    def __getattr__(self, name: str) -> Any:
        if name in ("_numba_type_", "py_func", "targetoptions"):
            return getattr(self.jitted, name)
        raise AttributeError(name)

    def __call__(self, *values: Any, **named: Any) -> Any:
        return self.jitted(*values, **named)

    def __reduce__(self) -> str:
        return self.__wrapped__.__qualname__


class Subroutine(Helper):
    """A helper that numba compiles by itself, and that LLVM inlines afterwards."""

    @cached_property
    def jitted(self) -> Any:
        from convertkit.runtime.native import jit

        return jit.subroutine(self.__wrapped__)


class Kernel(Helper):
    """A function that Python calls. Its machine code is found or compiled at the first call."""

    def __init__(
        self,
        function: Callable[..., Any],
        arguments: tuple[Any, ...],
        fastmath: bool | set[str],
        wide: bool = False,
    ) -> None:
        if not all(isinstance(kind, Array | Scalar) for kind in arguments):
            raise TypeError("a kernel's arguments are reads(...), writes(...), INT, FLOAT or BOOL")
        super().__init__(function)
        self.arguments, self.fastmath, self.wide = arguments, fastmath, wide
        self.settings = arguments, fastmath if isinstance(fastmath, bool) else sorted(fastmath)
        self._run: Callable[..., Any] | None = None

    @cached_property
    def jitted(self) -> Any:
        from convertkit.runtime.native import jit

        return jit.kernel(self.__wrapped__, self.arguments, self.fastmath)

    def __call__(self, *values: Any, **named: Any) -> Any:
        if named:
            from inspect import signature

            values = signature(self.__wrapped__).bind(*values, **named).args
        if self._run is None:
            with _loading:
                self._run = self._run or self._load()
        return self._run(*values)

    def machine_code(self, cpus: Iterable[str]) -> dict[str, MachineCode]:
        """By file name, the code for each of these CPUs; what is not in the store is compiled."""
        key = fingerprint(self)
        names = {cpu: store.file_name(self.__name__, key, cpu) for cpu in cpus}
        found = {name: code for name in names.values() if (code := store.find(name))}
        if missing := [cpu for cpu, name in names.items() if name not in found]:
            explain_delay(_COMPILING)
            from convertkit.runtime.native.compiler import compile_for

            compiled = compile_for(missing, self.__wrapped__, self.arguments, self.fastmath)
            for cpu, code in zip(missing, compiled, strict=True):
                found[names[cpu]] = code
                if not store.cache(names[cpu], code):
                    explain_delay(store.NO_CACHE)
        return found

    def _load(self) -> Any:
        """The kernel as machine code that runs without numba, or else as numba's own function."""
        try:
            (code,) = self.machine_code([this_cpu(self.wide)]).values()
            if code.object_file:
                return self._callable(code)
            reason = "it needs numba's run-time library"
        except Exception as error:
            # The system may refuse our machine code, or numba's internals may have changed.
            # numba's public interface still works then.
            reason = f"{type(error).__name__}: {error}".partition("\n")[0]
        # If the fault is in the kernel's own source, this raises it again, with nothing to add.
        jitted = self.jitted
        explain_delay(f"{self.__name__} runs through numba, which is slower to start ({reason})")
        return jitted

    def _callable(self, code: MachineCode) -> Callable[..., Any]:
        entry = _ENTRY_TYPE(loader.load(code.object_file))
        layout = struct.Struct("=" + code.result)
        # A kernel that raises needs two words: the address and the size of its pickled exception.
        words = ctypes.c_int64 * max(2, layout.size // 8)

        pack = packer(self.__name__, self.arguments)

        def run(*values: Any) -> Any:
            result = words()
            if entry(pack(values), result):
                import pickle

                kind, arguments, *_ = pickle.loads(ctypes.string_at(result[0], result[1]))
                raise kind(*arguments or ())
            numbers = layout.unpack_from(result)
            return numbers if code.result[:1] == " " else numbers[0] if numbers else None

        return run
