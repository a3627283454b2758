"""Maps an object file into this process, and finds the kernel's entry point in it.

LLVM can do that on every system, but importing it is a large part of a short conversion (the
`startup` benchmark measures how large). So on x86-64 Linux we link the file ourselves.
"""

import ctypes
import mmap
import struct
from typing import Any

from convertkit.runtime.native.targets import SYSTEM

ENTRY = "convertkit_kernel"
LOADS_ELF = SYSTEM == "linux-x86_64"

# The fields that we need of ELF's records; `x` skips the others.
_HEADER = struct.Struct("<40xQ12xHH")  # the section table's offset and length, the names' section
_SECTION = struct.Struct("<4xI16xQQ4xI16x")  # type, offset, size, the section that it applies to
_SYMBOL = struct.Struct("<I2xHQ8x")  # the name's offset, section, offset in that section
_RELOCATION = struct.Struct("<QIIq")  # offset, type, symbol, addend
_SYMBOL_TABLE, _RELOCATION_TABLE, _ABSOLUTE_ADDRESS = 2, 4, 1

_in_use: list[Any] = []
"""Code stays mapped until the process ends, because another thread may be running it."""


def load(object_file: bytes) -> int:
    """The address of the entry point. Raises OSError if the code cannot be made to run."""
    return load_elf(object_file) if LOADS_ELF else load_with_llvm(object_file)


def load_with_llvm(object_file: bytes) -> int:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(object_file))
    engine.finalize_object()
    _in_use.append(engine)
    return int(engine.get_function_address(ENTRY))


def load_elf(object_file: bytes) -> int:
    """Link an x86-64 ELF object in place.

    It was compiled in the large code model, where the only relocation is an absolute address.
    """
    image = mmap.mmap(-1, len(object_file), mmap.MAP_PRIVATE)
    image.write(object_file)
    base = ctypes.addressof(ctypes.c_char.from_buffer(image))
    table, count, names_section = _HEADER.unpack_from(object_file)
    sections = list(_SECTION.iter_unpack(object_file[table : table + count * _SECTION.size]))
    names = sections[names_section][1]  # LLVM keeps the names of symbols and sections together.
    process = ctypes.CDLL(None, use_errno=True)

    def rows(kind: int, row: struct.Struct) -> list[tuple[int, ...]]:
        """The rows of all tables of a type. Each starts with the section that it applies to."""
        tables = [section for section in sections if section[0] == kind]
        return [
            (subject, *values)
            for _, start, size, subject in tables
            for values in row.iter_unpack(object_file[start : start + size])
        ]

    addresses, entry = [], 0
    for _, name_offset, section, offset in rows(_SYMBOL_TABLE, _SYMBOL):
        start = names + name_offset
        name = object_file[start : object_file.index(0, start)].decode()
        if section == 0 and name:  # Section 0 means that the file does not define the symbol.
            addresses.append(_library_function(process, name))
        else:
            addresses.append(base + sections[section][1] + offset if section < count else 0)
        entry = addresses[-1] if name == ENTRY else entry
    for section, offset, kind, symbol, addend in rows(_RELOCATION_TABLE, _RELOCATION):
        if kind != _ABSOLUTE_ADDRESS:
            raise OSError(f"the kernel has an ELF relocation of type {kind}")
        struct.pack_into("<Q", image, sections[section][1] + offset, addresses[symbol] + addend)
    size = ctypes.c_size_t(len(image))
    if process.mprotect(ctypes.c_void_p(base), size, mmap.PROT_READ | mmap.PROT_EXEC):
        raise OSError(ctypes.get_errno(), "the kernel cannot be made executable")
    _in_use.append(image)
    return entry


def _library_function(process: ctypes.CDLL, name: str) -> int:
    """The address of a function of the C library, such as `expf` or `memset`."""
    try:
        return ctypes.cast(process[name], ctypes.c_void_p).value or 0
    except AttributeError as error:
        raise OSError(f"the kernel calls {name}, which this process lacks") from error
