"""Compiles a kernel to an object file that needs nothing but the C library.

numba turns the function into LLVM's IR, once. An entry point is added, and LLVM optimises the
whole for each CPU that was asked for, which need not be this machine's.

This uses private parts of numba, which is why pyproject.toml gives numba an upper bound.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import count
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba import types
from numba.core import compiler, registry
from numba.core.compiler_lock import global_compiler_lock

from convertkit.runtime.native import ahead
from convertkit.runtime.native.jit import numba_types
from convertkit.runtime.native.loader import ENTRY
from convertkit.runtime.native.store import MachineCode

_WORD = ir.IntType(64)
_RUN_TIME = ("NRT_", "Py", "_Py", "_Z")
"""How the names of functions start that only a process with numba loaded can supply."""

# numba's run-time library (NRT) allocates a kernel's arrays and counts the references to them.
# These functions replace it with malloc and free. They keep the layout that numba's code expects:
# a block starts with its reference count, and has the address of its data at byte 24.
# The data start on a cache line, since a load of lanes that spans two lines costs double.
_ALLOCATOR = """
declare ptr @malloc(i64)
declare void @free(ptr)
define ptr @NRT_MemInfo_alloc_aligned(i64 %size, i32 %alignment) {
  %total = add i64 %size, 128
  %block = call ptr @malloc(i64 %total)
  %failed = icmp eq ptr %block, null
  br i1 %failed, label %done, label %fill
fill:
  store i64 1, ptr %block
  %slot = getelementptr i8, ptr %block, i64 24
  %address = ptrtoint ptr %block to i64
  %past_line = and i64 %address, 63
  %skip = sub i64 128, %past_line
  %data = getelementptr i8, ptr %block, i64 %skip
  store ptr %data, ptr %slot
  br label %done
done:
  ret ptr %block
}
define i64 @recount(ptr %block, i64 %change) alwaysinline {
  %borrowed = icmp eq ptr %block, null
  br i1 %borrowed, label %keep, label %count
count:
  %old = load i64, ptr %block
  %new = add i64 %old, %change
  store i64 %new, ptr %block
  ret i64 %new
keep:
  ret i64 1
}
define void @NRT_incref(ptr %block) alwaysinline {
  call i64 @recount(ptr %block, i64 1)
  ret void
}
define void @NRT_decref(ptr %block) alwaysinline {
  %left = call i64 @recount(ptr %block, i64 -1)
  %unused = icmp eq i64 %left, 0
  br i1 %unused, label %release, label %done
release:
  call void @free(ptr %block)
  br label %done
done:
  ret void
}
"""


def compile_for(
    cpus: Sequence[str], function: Callable[..., Any], arguments: Sequence[Any], fastmath: Any
) -> list[MachineCode]:
    with global_compiler_lock:
        ahead.start(function.__name__)
        lowered = _lower(function, numba_types(arguments), fastmath)
        returned = lowered.signature.return_type
        is_tuple = isinstance(returned, types.BaseTuple)
        numbers = list(returned) if is_tuple else [] if returned == types.none else [returned]
        if not all(
            isinstance(each, types.Integer | types.Float | types.Boolean) for each in numbers
        ):
            return [MachineCode("", b"")] * len(cpus)
        result = " " * is_tuple + "".join(_result_type(each)[1] for each in numbers)
        with lowered.target_context.push_code_library(lowered.library):
            module = _linked(lowered, _entry_point(lowered, numbers))
        return [MachineCode(result, _object_file(module.clone(), cpu)) for cpu in cpus]


def _lower(function: Callable[..., Any], arguments: tuple[Any, ...], fastmath: Any) -> Any:
    target, flags = registry.cpu_target, compiler.Flags()
    options = {"nopython": True, "fastmath": fastmath, "error_model": "numpy"}
    target.options.parse_as_flags(flags, options)
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    contexts = target.typing_context, target.target_context
    return compiler.compile_extra(*contexts, function, arguments, None, flags, {})


def _result_type(kind: Any) -> tuple[Any, str]:
    """The word that a returned number is widened to, and its code for `struct`."""
    if isinstance(kind, types.Boolean):
        return types.int64, "?7x"
    if isinstance(kind, types.Float):
        return types.float64, "d"
    return (types.int64, "q") if kind.signed else (types.uint64, "Q")


def _entry_point(lowered: Any, numbers: list[Any]) -> Any:
    """`int32 entry(int64 *arguments, int64 *results)`, which returns 1 if the kernel raised.

    A strided array is nearly always some columns of a table, so its last axis has no gaps. The
    kernel is inlined a second time for that case, in which LLVM can use vector loads.
    """
    context, signature = lowered.target_context, lowered.signature
    module = context.create_module("entry")
    entry = ir.Function(module, ir.FunctionType(ir.IntType(32), [_WORD.as_pointer()] * 2), ENTRY)
    builder = ir.IRBuilder(entry.append_basic_block())
    callee = context.declare_function(module, lowered.fndesc)

    def give(place: int, value: Any) -> None:
        builder.store(builder.bitcast(value, _WORD), builder.gep(entry.args[1], [_WORD(place)]))

    def call(values: list[Any]) -> None:
        status, returned = context.call_conv.call_function(
            builder, callee, signature.return_type, signature.args, values
        )
        with builder.if_then(status.is_error):
            exception = builder.load(status.excinfoptr)
            give(0, builder.ptrtoint(builder.extract_value(exception, 0), _WORD))
            give(1, builder.zext(builder.extract_value(exception, 1), _WORD))
            builder.ret(ir.IntType(32)(1))
        for place, kind in enumerate(numbers):
            is_tuple = isinstance(signature.return_type, types.BaseTuple)
            value = builder.extract_value(returned, place) if is_tuple else returned
            give(place, context.cast(builder, value, kind, _result_type(kind)[0]))
        builder.ret(ir.IntType(32)(0))

    gapless: list[Any] = []
    values = _arguments(context, builder, signature.args, gapless)
    if gapless:
        with builder.if_then(reduce(builder.and_, gapless)):
            call(values)
        values = _arguments(context, builder, signature.args, None)
    call(values)
    return module


def _arguments(
    context: Any, builder: Any, kinds: Sequence[Any], gapless: list[Any] | None
) -> list[Any]:
    """numba's values, from the words that `signature.packer` made.

    If `gapless` is a list, the values assume that each strided array's last axis has no gaps, and
    the conditions under which that is true are appended to the list.
    """
    words = (builder.load(builder.gep(builder.function.args[0], [_WORD(i)])) for i in count())

    def argument(kind: Any) -> Any:
        if isinstance(kind, types.Float):
            return builder.bitcast(next(words), ir.DoubleType())
        if not isinstance(kind, types.Array):
            return context.cast(builder, next(words), types.int64, kind)
        array = context.make_array(kind)(context, builder)
        data = builder.inttoptr(next(words), array.data.type)
        shape = [next(words) for _ in range(kind.ndim)]
        size = _WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))
        strides = [next(words) for _ in shape] if kind.layout == "A" else [size][: kind.ndim]
        while len(strides) < kind.ndim:
            strides.insert(0, builder.mul(strides[0], shape[-len(strides)]))
        if gapless is not None and kind.layout == "A" and kind.ndim > 1:
            is_short = builder.icmp_signed("<", shape[-1], _WORD(2))
            gapless.append(builder.or_(is_short, builder.icmp_signed("==", strides[-1], size)))
            strides[-1] = size
        context.populate_array(
            array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None
        )
        return array._getvalue()

    return [argument(kind) for kind in kinds]


def _linked(lowered: Any, entry_point: Any) -> Any:
    """One module of the kernel and all that it calls, in which only the entry point is public."""
    module = llvm.parse_assembly(str(entry_point))
    allocator = llvm.parse_assembly(_ALLOCATOR)
    allocator.triple, allocator.data_layout = module.triple, module.data_layout
    module.link_in(allocator)
    module.link_in(lowered.library._final_module, preserve=True)
    for library in dict.fromkeys(lowered.library._linking_libraries):
        module.link_in(library._get_module_for_linking(), preserve=True)
    for value in [*module.functions, *module.global_variables]:
        if not value.is_declaration and value.name != ENTRY:
            value.linkage = "internal"
    module.get_function(lowered.fndesc.llvm_func_name).add_function_attribute("alwaysinline")
    return module


def _object_file(module: Any, cpu: str) -> bytes:
    """Empty if the code refers to numba's or Python's own functions or data."""
    # numba keeps the address of a large constant array in such a variable.
    if any(each.name.startswith("numba.dynamic") for each in module.global_variables):
        return b""
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocations = "static" if target.name.startswith("x86") else "default"
    machine = target.create_target_machine(cpu, opt=3, reloc=relocations, jit=True)
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = tuning.slp_vectorization = True
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    imports = [
        each for each in [*module.functions, *module.global_variables] if each.is_declaration
    ]
    needs_numba = any("numba" in each.name or each.name.startswith(_RUN_TIME) for each in imports)
    return b"" if needs_numba else bytes(machine.emit_object(module))
