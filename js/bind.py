"""Writes spry.h as TypeScript, so that no number or layout is written down twice."""

from __future__ import annotations

import re
from dataclasses import dataclass

# What C's types leave unsaid.
MAY_BE_ABSENT = {
    "Field": "width rows columns offset size matrix_stride pointee",
    "Descriptor": "input_attachment counter_set counter_binding",
    "StageVariable": "location location_count component index block",
    "EntryPoint": "workgroup_size workgroup_size_ids push_constants",
}
BOOLEANS = ("row_major", "specialized")
BIT_SETS = ("Access", "Qualifier")
# These go the other way, or have no count of their own.
BY_HAND = ("SpecializationEntry", "Specialization", "LinkInput", "Setting", "Instruction.words", "Operand.number_type")

# The size, TypeScript type and reader of each scalar, in wasm32.
SCALARS = {
    "uint8_t": (1, "number", "u8"),
    "uint16_t": (2, "number", "u16"),
    "uint32_t": (4, "number", "u32"),
    "size_t": (4, "number", "u32"),
    "void": (4, "number", "u32"),  # only behind a pointer, which reads as its address
    "uint64_t": (8, "bigint", "u64"),
}


@dataclass
class Member:
    name: str
    base: str
    stars: int
    length: int  # of an array within the struct; else 0
    offset: int = 0


def camel(name: str) -> str:
    return re.sub(r"_(.)", lambda match: match[1].upper(), name.lower())


def members_of(body: str) -> list[Member]:
    return [
        Member(name, base.removeprefix("Spry"), stars.count("*"), int(length or 0))
        for base, rest in re.findall(r"(\w+)(.*?);", re.sub(r"\bconst\b", "", body), re.DOTALL)
        for stars, name, length in re.findall(r"([*\s]*)(\w+)(?:\[(\d+)\])?", rest)
    ]


def lay_out(members: list[Member]) -> int:
    """Sets the offsets, and gives the size."""
    end, alignment = 0, 1
    for member in members:
        size = SCALARS[member.base][0] if member.base in SCALARS and not member.stars else 4
        member.offset = end + -end % size
        end, alignment = member.offset + size * (member.length or 1), max(alignment, size)
    return end + -end % alignment


class Header:
    def __init__(self, text: str) -> None:
        text = re.sub(r"/\*.*?\*/|^#[^\n]*", "", text, flags=re.DOTALL | re.MULTILINE)
        self.enums = {
            name: re.findall(r"SPRY_(?:ERROR_|[A-Z]+_)?(\w+)(?: = ([\d <]+))?", body)
            for name, body in re.findall(r"typedef enum Spry(\w+) \{(.*?)\}", text, re.DOTALL)
        }
        self.structs = {name: members_of(body) for name, body in re.findall(r"struct Spry(\w+) \{([^(]*?)\}", text)}
        self.sizes = {name: lay_out(members) for name, members in self.structs.items()}
        self.functions: dict[str, list[str]] = {
            name: re.findall(r"(\w+)(?:,|$)", listed) if listed != "void" else []
            for name, listed in re.findall(r"SPRY_API [^(]*?(\w+)\((.*?)\);", text, re.DOTALL)
        }

    def value(self, struct: str, member: Member, stars: int, at: str) -> tuple[str, str]:
        """The type of one value, and the expression that reads it."""
        absent = member.name in MAY_BE_ABSENT.get(struct, "").split()
        if member.base == "char":
            return "string", f"heap.string(heap.u32({at}))"
        if member.base in self.structs:
            read = f"read{member.base}(heap, {f'heap.u32({at})' if stars else at})"
            return (f"{member.base} | null", f"heap.u32({at}) ? {read} : null") if absent else (member.base, read)
        if member.base in self.enums:
            return member.base, f"{member.base}Names[heap.u32({at})]"
        if member.name in BOOLEANS:
            return "boolean", f"heap.u32({at}) !== 0"
        _, kind, reader = SCALARS[member.base]
        return ("number | null", f"heap.u32OrNone({at})") if absent else (kind, f"heap.{reader}({at})")

    def record(self, struct: str) -> str:
        members = {member.name: member for member in self.structs[struct]}
        fields: dict[str, tuple[str, str]] = {}
        counters = set()
        for name, member in members.items():
            at = f"at + {member.offset}"
            counter = re.sub(r"s$", "_count", re.sub(r"ies$", "ys", name))
            if f"{struct}.{name}" in BY_HAND:
                continue
            if member.length:
                kind, read = self.value(struct, member, 0, "at")
                place = f"{at}, {member.length}, {SCALARS[member.base][0]}"
            elif member.stars and counter != name and counter in members:
                kind, read = self.value(struct, member, member.stars - 1, "at")
                stride = self.sizes.get(member.base, 4) if member.stars == 1 else 4
                place = f"heap.u32({at}), heap.u32(at + {members[counter].offset}), {stride}"
                counters.add(counter)
            else:
                fields[name] = self.value(struct, member, member.stars, at)
                continue
            fields[name] = f"({kind})[]", f"heap.list({place}, (at) => {read})"
        fields = {name: field for name, field in fields.items() if name not in counters}
        types = "".join(f"  {camel(name)}: {kind};\n" for name, (kind, _) in fields.items())
        reads = "".join(f"    {camel(name)}: {read},\n" for name, (_, read) in fields.items())
        return (
            f"export interface {struct} {{\n{types}}}\n"
            f"export function read{struct}(heap: Heap, at: number): {struct} {{\n  return {{\n{reads}  }};\n}}"
        )

    def enumeration(self, name: str) -> str:
        if name in BIT_SETS:
            bits = ", ".join(f"{constant}: {value}" for constant, value in self.enums[name])
            return f"export const {name} = {{ {bits} }} as const;"
        names = [camel(constant) for constant, _ in self.enums[name]]
        return f"export const {name}Names = {names} as const;\nexport type {name} = (typeof {name}Names)[number];"

    def typescript(self) -> str:
        functions = "".join(
            f"  {name}: ({', '.join(f'{each}: number' for each in parameters)}) => number;\n"
            for name, parameters in self.functions.items()
        )
        parts = [
            '// Generated from spry.h by js/bind.py.\nimport type { Heap } from "../heap.js";',
            f"export interface Functions {{\n{functions}}}",
            *map(self.enumeration, self.enums),
            *(self.record(name) for name in self.structs if name not in BY_HAND),
        ]
        return "\n\n".join(parts) + "\n"
