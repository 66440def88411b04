"""Spry, a SPIR-V toolchain.

A module is bytes, or anything else with the buffer protocol. Options are keywords, named as in spry.h but in lower case
and without SPRY_OPTION_: target="vulkan1.3", scalar_block_layout=True. Passes are the flags of 'spry opt'. A failure
raises Error. Warnings and notes go to the logger "spry".
"""

from __future__ import annotations

import ctypes
import itertools
import struct
import weakref
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ._calls import Error as Error
from ._calls import (
    bytes_of,
    call,
    callback,
    collect,
    copy_record,
    decode,
    encode,
    finish,
    link_inputs,
    messages_of,
    name_argument,
    text_of,
    word_argument,
    words_of,
)
from ._header import library, types
from ._settings import kind_of, settings_of
from .records import Embedded, Event, EventKind, Instruction, Message, Reflection, Stats

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

__version__ = decode(library.spry_version())


def assemble(text: str, **options: int | str) -> bytes:
    data = encode(text)
    return call(bytes_of, library.spry_assemble, options, (), data, len(data))


def disassemble(module: ReadableBuffer, **options: int | str) -> str:
    return call(text_of, library.spry_disassemble, options, (), *words_of(module))


def validate(module: ReadableBuffer, **options: int | str) -> list[Message]:
    """Returns any warnings about a valid module, and raises Error for an invalid one."""
    return call(messages_of, library.spry_validate, options, (), *words_of(module))


def optimize(module: ReadableBuffer, *passes: str, **options: int | str) -> bytes:
    """Runs the passes in order, or -O if there are none."""
    return call(bytes_of, library.spry_optimize, options, passes or ["-O"], *words_of(module))


def legalize(module: ReadableBuffer, *passes: str, **options: int | str) -> bytes:
    """Makes the raw output of an HLSL or Slang compiler valid for Vulkan, and then runs the passes."""
    return call(bytes_of, library.spry_legalize, options, passes, *words_of(module))


def _constant_bytes(value: float | ReadableBuffer) -> bytes:
    if type(value) is float:
        return struct.pack("f", value)
    if isinstance(value, int):
        return value.to_bytes(4, "little", signed=value < 0)
    return bytes(memoryview(value))  # type: ignore[arg-type]


def _specialization(values: Mapping[int, float | ReadableBuffer]) -> Any:
    parts = [_constant_bytes(value) for value in values.values()]
    offsets = itertools.accumulate(map(len, parts), initial=0)
    rows = [(word_argument("an id", key), offset, len(part)) for key, offset, part in zip(values, offsets, parts)]
    entries, data = (types["SprySpecializationEntry"] * len(rows))(*rows), b"".join(parts)
    return types["SprySpecialization"](
        len(rows), entries, len(data), ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p)
    )


def specialize(
    module: ReadableBuffer, values: Mapping[int, float | ReadableBuffer], *passes: str, **options: int | str
) -> bytes:
    """Fixes each specialization constant, at its value by id or else its default. Then runs the passes, or -O.

    A bool, int or float gives 32 bits of that kind. For another width, give bytes or a numpy scalar.
    """
    return call(bytes_of, library.spry_specialize, options, passes, *words_of(module), _specialization(values))


class Prepared:
    """A module that is ready to be specialized many times. Threads may share it."""

    def __init__(self, module: ReadableBuffer, *passes: str, **options: int | str) -> None:
        self._handle = ctypes.c_void_p()
        weakref.finalize(self, library.spry_prepared_destroy, self._handle).atexit = False  # a thread may still use it
        call(bool, library.spry_prepare, options, passes, *words_of(module), ctypes.byref(self._handle))

    def specialize(self, values: Mapping[int, float | ReadableBuffer] | str = "") -> bytes:
        """Takes values as spry.specialize does, or text such as "light_count=8 3=0.5"."""
        if isinstance(values, str):
            return finish(bytes_of, library.spry_specialize_prepared_by_name, self._handle, name_argument(values))
        return finish(bytes_of, library.spry_specialize_prepared, self._handle, _specialization(values))


def link(modules: Sequence[ReadableBuffer], **options: int | str) -> bytes:
    return call(bytes_of, library.spry_link, options, (), *link_inputs(modules))


def pipeline(stages: Sequence[ReadableBuffer], *passes: str, **options: int | str) -> list[bytes]:
    """Optimizes the stages of one pipeline together, and gives them back in the same order."""

    def read(result: Any) -> list[bytes]:
        return [bytes_of(result, number) for number in range(len(stages))]

    return call(read, library.spry_pipeline, options, passes, *link_inputs(stages))


def run(module: ReadableBuffer, memory: Mapping[str, ReadableBuffer] | None = None, **keywords: Any) -> list[Event]:
    """Runs one entry point with no GPU. The shader reads and changes the memory in place, by name or as in "0:1".

    A keyword is an option, or a setting of spry.h without SPRY_SETTING_: groups=(8, 8), values={"gain": 2}, check=True.
    Returns what the shader printed, and what the settings ask to see or save.
    """
    options = {name: keywords.pop(name) for name in list(keywords) if kind_of(name) is None}
    settings = settings_of(memory or {}, keywords)
    events: list[Event] = []

    def take(event: Any) -> None:
        if event.kind != EventKind.PROGRESS:
            events.append(copy_record(Event, event, data=ctypes.string_at(event.data, event.size)))

    try:
        with callback("SpryListener", take) as listener:
            call(bool, library.spry_dispatch, options, (), *words_of(module), settings, len(settings), listener, None)
    except Error as error:
        error.events = events
        raise
    return events


def run_seeded(module: ReadableBuffer, **options: int | str) -> str:
    """Runs each entry point on seeded inputs, and gives its outputs as text."""
    return call(text_of, library.spry_run, options, (), *words_of(module))


def reductions(module: ReadableBuffer, **options: int | str) -> Iterator[bytes]:
    """Valid modules that are each one step smaller than this one, and need not do the same."""
    words, number = words_of(module), ctypes.c_uint64()
    while candidate := call(bytes_of, library.spry_reduce, options, (), *words, number):
        yield candidate
        number.value += 1


def reflect(module: ReadableBuffer, **options: int | str) -> Reflection:
    def read(result: Any) -> Reflection:
        return copy_record(Reflection, library.spry_result_reflection(result).contents)

    return call(read, library.spry_reflect, options, (), *words_of(module))


def stats(module: ReadableBuffer, **options: int | str) -> Stats:
    def read(result: Any) -> Stats:
        return copy_record(Stats, library.spry_result_stats(result).contents)

    return call(read, library.spry_stats, options, (), *words_of(module))


def cfg(module: ReadableBuffer, **options: int | str) -> str:
    """The control-flow graphs, in Graphviz's DOT."""
    return call(text_of, library.spry_cfg, options, (), *words_of(module))


def lint(module: ReadableBuffer, **options: int | str) -> list[Message]:
    return call(messages_of, library.spry_lint, options, (), *words_of(module))


def diff(source: ReadableBuffer, destination: ReadableBuffer, **options: int | str) -> str:
    return call(text_of, library.spry_diff, options, (), *words_of(source), *words_of(destination))


def extract(module: ReadableBuffer) -> list[Embedded]:
    """The sources, entry points and command lines that the compiler left in the module."""
    return collect(library.spry_extract, "SpryEmbeddedVisitor", module, lambda item: copy_record(Embedded, item))


def parse(module: ReadableBuffer) -> list[Instruction]:
    def copy(item: Any) -> Instruction:
        name = decode(library.spry_opcode_name(item.words[0] & 0xFFFF))
        return copy_record(Instruction, item, name=name, words=tuple(item.words[: item.words[0] >> 16]))

    return collect(library.spry_parse, "SpryVisitor", module, copy)


def pass_flags() -> dict[str, str]:
    """Each flag that optimize takes, with its summary."""
    flags: dict[str, str] = {}
    summary = ctypes.c_char_p()
    for number in itertools.count():
        flag = library.spry_pass_flag(number, summary)
        if not flag:
            break
        flags[decode(flag)] = decode(summary.value)
    return flags
