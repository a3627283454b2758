"""Reads the shaders, and finds in their text what each one must be given."""

import re
import struct
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).with_name("shaders")
_FORMATS = {"u32": "I", "f32": "f", "vec4f": "4f"}


@dataclass(frozen=True)
class Shader:
    code: str
    """WGSL, with each line `// include NAME` replaced by that file."""
    switches: tuple[str, ...]
    """The `override` constants, all boolean. Each setting of them is compiled separately."""
    arguments: dict[str, str]
    """The type of each field of `struct Args`. Vectors come first, so there is no padding."""
    packing: struct.Struct
    buffers: dict[str, str]
    """The kind of each storage buffer, in the order of their bindings, which count from 1."""


@cache
def shader(name: str) -> Shader:
    code = _text(name)
    bare = re.sub(r"//.*", "", code)
    arguments = dict(re.findall(r"(\w+): (\w+)", bare.split("struct Args {")[1].split("}")[0]))
    bindings = sorted(re.findall(r"@binding\((\d)\) var<storage, (\w+)> (\w+)", bare))
    kinds = {"read": "read-only-storage", "read_write": "storage"}
    return Shader(
        code,
        tuple(re.findall(r"override (\w+): bool", bare)),
        arguments,
        struct.Struct("<" + "".join(_FORMATS[kind] for kind in arguments.values())),
        {buffer: kinds[access] for _, access, buffer in bindings},
    )


def _text(name: str) -> str:
    text = (_FOLDER / f"{name}.wgsl").read_text(encoding="utf-8")
    return re.sub(r"(?m)^// include (\w+)$", lambda match: _text(match[1]), text)
