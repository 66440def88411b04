"""Turns a module's branches into choices of specialization constants, so that any module can be an ubershader."""

import struct

DECORATE, TYPE_BOOL, TYPE_INT, SPEC_TRUE, SPEC_CONSTANT, FUNCTION, IF, SWITCH = 71, 20, 21, 48, 50, 54, 250, 251
FIRST_ID = 1000


def instructions(words):
    at = 5
    while at < len(words):
        yield list(words[at : at + (words[at] >> 16)])
        at += words[at] >> 16


def with_switches(module, random):
    """Returns the module, and for each new constant's SpecId the values that are worth giving it."""
    words = struct.unpack(f"<{len(module) // 4}I", module)
    code, bound, values, decorations, constants = list(instructions(words)), words[3], {}, [], []
    opcodes = [each[0] & 0xFFFF for each in code]
    bools = [each[1] for each in code if each[0] & 0xFFFF == TYPE_BOOL]
    ints = [each[1] for each in code if each[0] & 0xFFFF == TYPE_INT]
    all_32 = all(each[2] == 32 for each in code if each[0] & 0xFFFF == TYPE_INT)
    for opcode, each in zip(opcodes, code):
        if not (opcode == IF or (opcode == SWITCH and all_32)) or random.random() < 0.4:
            continue
        number = FIRST_ID + len(values)
        values[number] = [0, 1] if opcode == IF else [99, *(case for case in each[3::2] if case < 2**31)]
        constants += (
            [3 << 16 | SPEC_TRUE, bools[0], bound] if opcode == IF else [4 << 16 | SPEC_CONSTANT, ints[0], bound, 0]
        )
        decorations += [4 << 16 | DECORATE, bound, 1, number]
        each[1], bound = bound, bound + 1
    if not values:
        return module, values
    code.insert(opcodes.index(FUNCTION), constants)
    code.insert(next(at for at, opcode in enumerate(opcodes) if 19 <= opcode <= 39), decorations)
    words = [*words[:3], bound, 0, *(word for each in code for word in each)]
    return struct.pack(f"<{len(words)}I", *words), values


def variant_lines(values, random, count):
    return "".join(
        f"v{n} " + " ".join(f"{number}={random.choice(options)}" for number, options in values.items()) + "\n"
        for n in range(count)
    )
