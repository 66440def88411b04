"""Turns the arguments of spry.run into the settings of spry_dispatch."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ._calls import name_argument
from ._header import constants, types

SWITCHES = ("show_inputs", "show_outputs", "check")
LISTS_OF_TARGETS = ("save", "picture")


def kind_of(name: str) -> int | None:
    return constants.get(f"SPRY_SETTING_{name.upper()}") if name.islower() else None


def spelled(value: Any) -> str:
    """Numbers, in sequences and arrays of any depth, become text with commas. None stands for any value."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, str):
        return value
    if isinstance(value, Iterable):
        return ",".join(map(spelled, value))
    return "_" if value is None else str(value).lower()


def shared_bytes(target: str, data: Any) -> Any:
    """The caller's own bytes, or a copy of those that may not be changed."""
    view = memoryview(data)
    array = ctypes.c_char * view.nbytes
    if view.readonly:
        return array.from_buffer_copy(view.tobytes())
    if not view.c_contiguous:
        raise ValueError(f"the memory for {target!r} is not contiguous, so the shader cannot write to it")
    return array.from_buffer(view)


def targets_and_texts(name: str, value: Any) -> Iterator[tuple[bytes | None, bytes | None]]:
    if name in SWITCHES:
        yield from [(None, None)] if value else []
    elif name in LISTS_OF_TARGETS:
        yield from ((name_argument(target), None) for target in ([value] if isinstance(value, str) else value))
    elif isinstance(value, Mapping):
        yield from ((name_argument(target), name_argument(spelled(each))) for target, each in value.items())
    else:
        yield None, name_argument(spelled(value))


def settings_of(memory: Mapping[str, Any], keywords: Mapping[str, Any]) -> Any:
    rows: list[tuple[Any, ...]] = []
    for target, data in memory.items():
        block = shared_bytes(target, data)
        rows.append((kind_of("memory"), name_argument(target), None, ctypes.cast(block, ctypes.c_void_p), len(block)))
    # A tolerance holds only for the expectations after it.
    for name in sorted(keywords, key=lambda name: name != "tolerance"):
        rows += [(kind_of(name), *row) for row in targets_and_texts(name, keywords[name])]
    return (types["SprySetting"] * len(rows))(*rows)
