"""pycolmap, imported without its side effect on signals."""

import ctypes
import signal

__all__ = ["pycolmap"]

# Loading pycolmap makes SIGTERM print a C++ stack trace and skip the program's own clean-up.
# `signal.signal` could undo that on the main thread only; Python's C API works on any.
_get_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
_set_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(
    ("PyOS_setsig", ctypes.pythonapi)
)

_handler = _get_handler(signal.SIGTERM)
try:
    import pycolmap
finally:
    _set_handler(signal.SIGTERM, _handler)
