"""Maps files into memory without holding a file descriptor for each, and reserves room for them.

Before Python 3.13, `mmap.mmap` keeps a duplicate descriptor for as long as the map lives. A program
that holds every frame of a long clip would run out of them, so on POSIX we call libc's mmap.
"""

import ctypes
import errno
import mmap
import os
import sys
import weakref
from functools import cache

_FAILED = ctypes.c_void_p(-1).value
_WORTH_RESERVING = 1 << 20


def map_file(descriptor: int, size: int, *, writable: bool = False) -> memoryview:
    """The first `size` bytes of an open file. The map lasts for as long as it is in use."""
    if size == 0:
        return memoryview(b"")
    if sys.platform == "win32":  # Windows has no low limit on handles.
        access = mmap.ACCESS_WRITE if writable else mmap.ACCESS_READ
        return memoryview(mmap.mmap(descriptor, size, access=access))
    system = _system()
    protection = mmap.PROT_READ | (mmap.PROT_WRITE if writable else 0)
    address = system.mmap(None, size, protection, mmap.MAP_SHARED, descriptor, 0)
    if address == _FAILED:
        raise OSError(number := ctypes.get_errno(), os.strerror(number))
    if writable and sys.platform == "linux":
        system.madvise(address, size, mmap.MADV_HUGEPAGE)  # Large pages mean fewer page faults.
    region = (ctypes.c_ubyte * size).from_address(address)
    # At exit a thread may still be using the pages, and the system frees them in any case.
    weakref.finalize(region, system.munmap, address, size).atexit = False
    view = memoryview(region).cast("B")
    return view if writable else view.toreadonly()


def reserve(descriptor: int, size: int) -> None:
    """Set room aside for a new file, where that is quick. ext4 then writes it a third faster.

    `os.posix_fallocate` will not do: where a file system cannot reserve, it writes every block.
    """
    if sys.platform != "linux" or size < _WORTH_RESERVING:
        return
    if _system().fallocate(descriptor, 0, 0, size) and ctypes.get_errno() == errno.ENOSPC:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@cache
def _system() -> ctypes.CDLL:
    system = ctypes.CDLL(None, use_errno=True)
    span, number = (ctypes.c_void_p, ctypes.c_size_t), ctypes.c_int
    system.mmap.argtypes = [*span, number, number, number, ctypes.c_int64]
    system.mmap.restype = ctypes.c_void_p
    system.munmap.argtypes = span
    system.madvise.argtypes = [*span, number]
    if sys.platform == "linux":
        system.fallocate.argtypes = [number, number, ctypes.c_int64, ctypes.c_int64]
    return system
