"""What the tools give, copied out of the structs of spry.h that have the same names and fields."""

from __future__ import annotations

import enum
from dataclasses import dataclass


class Severity(enum.IntEnum):
    ERROR = 0
    WARNING = 1
    NOTE = 2


class Topic(enum.IntEnum):
    OTHER = 0
    ORDER = 1
    ID = 2
    CAPABILITY = 3
    EXTENSION = 4
    VERSION = 5


@dataclass(frozen=True)
class Message:
    severity: Severity
    text: str
    rule: str  # the VUID
    line: int  # from 1: the line of assembly, or the instruction's number in a module; 0 if not known
    column: int
    offset: int
    instruction: str
    function: str
    source_file: str
    source_line: int
    hint: str
    topic: Topic

    def __str__(self) -> str:
        head = (f"line {self.line}: " if self.line else "") + (f"[{self.rule}] " if self.rule else "") + self.text
        place = self.source_file and f"at {self.source_file}:{self.source_line}"
        return "\n  ".join(filter(None, [head, self.instruction, place, self.hint and f"hint: {self.hint}"]))


class Access(enum.IntFlag):
    USE = 1
    READ = 2
    WRITE = 4


class Kind(enum.IntEnum):
    OPAQUE = 0
    BOOL = 1
    INT = 2
    UINT = 3
    FLOAT = 4
    STRUCT = 5
    POINTER = 6


class Qualifier(enum.IntFlag):
    FLAT = 1 << 0
    NO_PERSPECTIVE = 1 << 1
    CENTROID = 1 << 2
    SAMPLE = 1 << 3
    PATCH = 1 << 4
    PER_PRIMITIVE = 1 << 5
    INVARIANT = 1 << 6
    RELAXED_PRECISION = 1 << 7
    ARRAYED = 1 << 8


@dataclass(frozen=True)
class Dimension:
    length: int
    stride: int
    specialized: bool


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    kind: Kind
    width: int | None
    rows: int | None
    columns: int | None
    offset: int | None
    size: int | None
    matrix_stride: int | None
    row_major: bool
    access: Access
    dimensions: tuple[Dimension, ...]
    members: tuple[Field, ...]
    pointee: int | None


@dataclass(frozen=True)
class Descriptor:
    set: int
    binding: int
    type: int
    count: int
    input_attachment: int | None
    image_format: int
    counter_set: int | None
    counter_binding: int | None
    type_name: str
    user_type: str
    field: Field


@dataclass(frozen=True)
class PushConstants:
    offset: int
    size: int
    field: Field


@dataclass(frozen=True)
class StageVariable:
    location: int | None
    location_count: int | None
    component: int | None
    index: int | None
    format: int
    qualifiers: Qualifier
    format_name: str
    built_in: str
    semantic: str
    field: Field
    block: Field | None


@dataclass(frozen=True)
class SpecConstant:
    constant_id: int
    default_bits: int
    default_text: str
    field: Field


@dataclass(frozen=True)
class Mode:
    name: str
    operands: tuple[int, ...]


@dataclass(frozen=True)
class EntryPoint:
    name: str
    model: str
    stage: int
    workgroup_size: tuple[int | None, ...]
    workgroup_size_ids: tuple[int | None, ...]
    modes: tuple[Mode, ...]
    descriptors: tuple[Descriptor, ...]
    inputs: tuple[StageVariable, ...]
    outputs: tuple[StageVariable, ...]
    push_constants: PushConstants | None


@dataclass(frozen=True)
class Reflection:
    version: int
    entry_points: tuple[EntryPoint, ...]
    descriptors: tuple[Descriptor, ...]
    push_constants: tuple[PushConstants, ...]
    spec_constants: tuple[SpecConstant, ...]
    pointees: tuple[Field, ...]
    capabilities: tuple[str, ...]
    extensions: tuple[str, ...]


@dataclass(frozen=True)
class Tally:
    name: str
    instructions: int
    words: int


@dataclass(frozen=True)
class Stats:
    hash: bytes
    sections: tuple[Tally, ...]
    opcodes: tuple[Tally, ...]


class EmbeddedKind(enum.IntEnum):
    SOURCE = 0
    ENTRY_POINT = 1
    COMMAND = 2


@dataclass(frozen=True)
class Embedded:
    kind: EmbeddedKind
    name: str
    text: str
    file_name: str


@dataclass(frozen=True)
class Operand:
    kind: str
    offset: int
    word_count: int


@dataclass(frozen=True)
class Instruction:
    name: str
    words: tuple[int, ...]
    set: str
    operands: tuple[Operand, ...]


class EventKind(enum.IntEnum):
    INPUT = 0
    OUTPUT = 1
    PRINT = 2
    LINE = 3
    CHANGE = 4
    SAVE = 5
    PROGRESS = 6


@dataclass(frozen=True)
class Event:
    kind: EventKind
    name: str
    type: str
    text: str
    data: bytes
    width: int
    height: int
