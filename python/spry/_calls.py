"""Carries arguments and results across spry.h."""

from __future__ import annotations

import contextlib
import ctypes
import dataclasses
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from . import records
from ._header import constants, library, types
from .records import Event, Message, Severity

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

T = TypeVar("T")
NONE = 0xFFFFFFFF
# It holds only the allocator, and all threads share it.
context = library.spry_context_create(None)
log = logging.getLogger("spry")


class Error(Exception):
    """A tool failed. The status is the name in spry.h, such as "SPRY_ERROR_INVALID"."""

    def __init__(self, status: str, messages: Sequence[Message]) -> None:
        super().__init__(status, messages)
        self.status, self.messages = status, tuple(messages)
        self.events: list[Event] = []  # what a shader printed before its run failed

    def __str__(self) -> str:
        return "\n".join(map(str, self.messages)) or self.status


def decode(text: bytes | None) -> str:
    """A module's strings need not be UTF-8, and must survive the way back."""
    return (text or b"").decode(errors="surrogateescape")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def name_argument(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"{text!r} holds a zero byte")
    return encode(text)


def word_argument(name: str, value: int) -> int:
    """ctypes would drop the high bits in silence."""
    if not isinstance(value, int) or not 0 <= value < 1 << 32:
        raise ValueError(f"{name} takes a bool or a whole number of 32 bits, not {value!r}")
    return value


def words_of(module: ReadableBuffer) -> tuple[Any, int]:
    """A copy, which is aligned, and which no other thread can change during the call."""
    if isinstance(module, str):
        raise TypeError("a module is bytes, not a path or assembly")
    data = bytes(memoryview(module))
    if len(data) % 4:
        raise ValueError(f"a module is made of 4-byte words, but this has {len(data)} bytes")
    return (ctypes.c_uint32 * (len(data) // 4)).from_buffer_copy(data), len(data) // 4


def link_inputs(modules: Sequence[ReadableBuffer]) -> tuple[Any, int]:
    kind = types["SpryLinkInput"]
    return (kind * len(modules))(*(kind(*words_of(module)) for module in modules)), len(modules)


def copy_value(annotation: str, value: Any) -> Any:
    name = annotation.removesuffix(" | None")
    if name == "str":
        return decode(value)
    if name == "int":
        return None if name != annotation and value == NONE else value
    kind = {"bool": bool, "bytes": bytes}.get(name) or getattr(records, name)
    if not dataclasses.is_dataclass(kind):
        return kind(value)
    if isinstance(value, ctypes.Structure):
        return copy_record(kind, value)
    return copy_record(kind, value.contents) if value else None


def copy_record(kind: type[T], struct: Any, **given: Any) -> T:
    """Fills each field from the one of its name. A list such as capabilities has its length in capability_count."""
    for name, annotation in kind.__annotations__.items():
        if name in given:
            continue
        value = getattr(struct, name)
        if annotation.startswith("tuple["):
            singular = name[:-3] + "y" if name.endswith("ies") else name[:-1]
            items = value if isinstance(value, ctypes.Array) else value[: getattr(struct, f"{singular}_count")]
            given[name] = tuple(copy_value(annotation[len("tuple[") : -len(", ...]")], item) for item in items)
        else:
            given[name] = copy_value(annotation, value)
    return kind(**given)


def set_option(handle: int, name: str, value: int | str) -> None:
    number = constants.get(f"SPRY_OPTION_{name.upper()}")
    if number is None or not name.islower():
        raise TypeError(f"there is no option {name!r}")
    if name == "target":
        target = ctypes.c_int()
        if library.spry_target_from_name(name_argument(str(value)), target):
            raise ValueError(f"unknown target environment {value!r}")
        value = target.value
    check_option(handle, library.spry_options_set(handle, number, word_argument(name, value)))  # type: ignore[arg-type]


def check_option(handle: int, status: int) -> None:
    if status == constants["SPRY_ERROR_MEMORY"]:
        raise MemoryError
    if status:
        raise ValueError(decode(library.spry_options_refusal(handle)))


@contextlib.contextmanager
def made_options(options: Mapping[str, int | str], passes: Sequence[str]) -> Iterator[int]:
    handle = library.spry_options_create(context)
    if not handle:
        raise MemoryError
    try:
        for name, value in options.items():
            set_option(handle, name, value)
        for flag in passes:
            check_option(handle, library.spry_options_add_pass(handle, name_argument(flag)))
        yield handle
    finally:
        library.spry_options_destroy(handle)


def messages_of(result: Any) -> list[Message]:
    numbers = range(library.spry_result_message_count(result))
    return [copy_record(Message, library.spry_result_message(result, number).contents) for number in numbers]


def bytes_of(result: Any, stage: int | None = None) -> bytes:
    count = ctypes.c_size_t()
    if stage is None:
        words = library.spry_result_words(result, count)
    else:
        words = library.spry_result_stage(result, stage, count)
    return ctypes.string_at(words, 4 * count.value) if words else b""


def text_of(result: Any) -> str:
    return decode(library.spry_result_text(result, ctypes.c_size_t()))


def finish(
    read: Callable[[Any], T], tool: Any, *arguments: Any, messages: Callable[[Any], list[Message]] = messages_of
) -> T:
    """Calls the tool, and reads its result. Messages of a success go to the log, unless they are what is read."""
    result = ctypes.c_void_p()
    try:
        status = tool(*arguments, ctypes.byref(result))
        if status == constants["SPRY_ERROR_MEMORY"]:
            raise MemoryError
        if status:
            raise Error(decode(library.spry_status_name(status)), messages(result))
        if read is messages_of:
            return cast(T, messages(result))
        for message in messages(result):
            log.log(logging.INFO if message.severity is Severity.NOTE else logging.WARNING, "%s", message)
        return read(result)
    finally:
        library.spry_result_destroy(result)


def call(
    read: Callable[[Any], T], tool: Any, options: Mapping[str, int | str], passes: Sequence[str], *arguments: Any
) -> T:
    options = dict(options)
    assembly = encode(str(options.pop("assembly", "")))
    with made_options(options, passes) as handle:

        def restated(result: Any) -> list[Message]:
            return finish(messages_of, library.spry_restate_messages, context, handle, assembly, len(assembly), result)

        return finish(read, tool, context, handle, *arguments, messages=restated if assembly else messages_of)


@contextlib.contextmanager
def callback(kind: str, take: Callable[[Any], object]) -> Iterator[Any]:
    """A visitor or listener of spry.h. ctypes would swallow an exception there, so it is raised afterwards."""
    raised: list[BaseException] = []

    def visit(_user: Any, item: Any) -> int:
        try:
            take(item.contents)
        except BaseException as exception:
            raised.append(exception)
        return len(raised)

    try:
        yield types[kind](visit)
    finally:
        if raised:
            raise raised[0] from None


def collect(tool: Any, kind: str, module: ReadableBuffer, copy: Callable[[Any], T]) -> list[T]:
    """Gathers what a tool hands to its visitor."""
    items: list[T] = []
    with callback(kind, lambda item: items.append(copy(item))) as visitor:
        finish(bool, tool, context, *words_of(module), visitor, None)
    return items
