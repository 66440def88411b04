"""Binds the library beside this file by reading spry.h, so that no number or layout is written down twice.

ctypes releases the interpreter lock during each call.
"""

from __future__ import annotations

import ctypes
import re
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
TEXT = re.sub(r"/\*.*?\*/|^#[^\n]*", "", (HERE / "spry.h").read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)
library = ctypes.CDLL(str(next(HERE.glob("libspry.*"))))

constants: dict[str, int] = {}
types: dict[str, Any] = {
    "void": None,
    "char": ctypes.c_char,
    "int": ctypes.c_int,
    "size_t": ctypes.c_size_t,
    **{f"uint{bits}_t": getattr(ctypes, f"c_uint{bits}") for bits in (8, 16, 32, 64)},
}


def pointer_to(pointee: Any) -> Any:
    if pointee is None:
        return ctypes.c_void_p
    if pointee is ctypes.c_char:
        return ctypes.c_char_p
    return pointee if hasattr(pointee, "_restype_") else ctypes.POINTER(pointee)


def declared(text: str) -> list[tuple[str, Any]]:
    """The names and types in a declaration such as "const char *name, *const *list, bytes[4]"."""
    base, rest = re.findall(r"(\w+)(.*)", re.sub(r"\bconst\b", "", text), re.DOTALL)[0]
    found = []
    for stars, name, length in re.findall(r"([*\s]*)(\w+)(?:\[(\d+)\])?", rest):
        kind: Any = types.get(base)  # an opaque struct is as good as void
        for _ in range(stars.count("*")):
            kind = pointer_to(kind)
        found.append((name, kind * int(length) if length else kind))
    return found


def parameters(text: str) -> list[Any]:
    return [kind for parameter in text.split(",") for _, kind in declared(parameter)]


def read_header() -> None:
    for name, body in re.findall(r"typedef enum (\w+) \{(.*?)\}", TEXT, re.DOTALL):
        types[name], value = ctypes.c_int, -1
        for constant, given, shift in re.findall(r"(SPRY_\w+)(?: = (\d+)(?: << (\d+))?)?", body):
            constants[constant] = value = int(given) << int(shift or 0) if given else value + 1
    structs = re.findall(r"struct (\w+) \{([^(]*?)\}", TEXT)  # not the allocator, which holds functions
    types.update({name: type(name, (ctypes.Structure,), {}) for name, _ in structs})
    for result, name, listed in re.findall(r"typedef (\w+) (\w+)\((.*?)\);", TEXT, re.DOTALL):
        types[name] = ctypes.CFUNCTYPE(types[result], *parameters(listed))
    for name, body in structs:
        types[name]._fields_ = [field for line in body.split(";")[:-1] for field in declared(line)]
    for head, listed in re.findall(r"SPRY_API (.*?)\((.*?)\);", TEXT, re.DOTALL):
        [(name, result)] = declared(head)
        function = getattr(library, name)
        function.restype, function.argtypes = result, parameters(listed)


read_header()
