"""Random GLSL compute shaders that are free of undefined behaviour. `generator.py SEED` prints one.

Every variable is initialized, every index, divisor and shift is brought into range, and every loop has a counter that
its body cannot assign. Floats hold small whole numbers, so no order of evaluation rounds them. Each invocation keeps
to its own window of the buffer.
"""

import random
import re
import sys
from typing import NamedTuple

WINDOW = 64  # words that an invocation reads and writes; as many again take its results
STEP_BUDGET = 1500  # statements that one function may run, roughly

VECTORS = {"uvec2": ("uint", 2), "uvec4": ("uint", 4), "ivec3": ("int", 3), "vec3": ("float", 3)}
ARRAYS = {"uint[4]": ("uint", 4), "int[3]": ("int", 3), "uvec2[2]": ("uvec2", 2), "Pair[2]": ("Pair", 2)}
ARRAYS["uint[2][4]"] = ("uint[4]", 2)
STRUCTS = {
    "Pair": {"key": "uint", "offset": "ivec3"},
    "Nest": {"flag": "bool", "pair": "Pair", "list": "uint[4]", "weight": "float"},
}
SEQUENCES = VECTORS | ARRAYS
TYPES = ["uint"] * 6 + ["int"] * 3 + ["bool"] * 2 + ["float", *SEQUENCES, *STRUCTS]
EDGES = [0, 0, 1, 1, 2, 3, 4, 7, 8, 16, 31, 32, 255, 0xFFFF, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFE, 0xFFFFFFFF]

HEADER = f"""#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = %d) in;
layout(binding = 0) buffer Words {{ uint words[]; }};
layout(binding = 0) buffer Quads {{ uvec4 quads[]; }};
layout(constant_id = 0) const uint SPEC = %du;
layout(constant_id = 1) const bool TOGGLE = %s;
const uint DERIVED = SPEC * 3u + 1u;
#define BASE (%s * {2 * WINDOW}u)
"""


class Variable(NamedTuple):
    name: str
    type: str
    writable: bool = True


class Function(NamedTuple):
    name: str
    result: str
    parameters: list
    cost: int


def parts(type):
    """The accessor and type of each part of a composite."""
    if type in STRUCTS:
        return [(f".{name}", member) for name, member in STRUCTS[type].items()]
    element, length = SEQUENCES.get(type, (None, 0))
    return [(f"[{i}]", element) for i in range(length)]


def contains(type, wanted):
    return type == wanted or any(contains(part, wanted) for _, part in parts(type))


def digest(text, type):
    """A uint that depends on all of a value."""
    if parts(type):
        return (
            "("
            + " + ".join(f"{digest(text + at, part)} * {2 * i + 3}u" for i, (at, part) in enumerate(parts(type)))
            + ")"
        )
    return f"uint(int({text}))" if type == "float" else f"uint({text})"


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.lines = []
        self.variables = []
        self.functions = []
        self.names = 0
        self.result = "void"
        self.trips = 1  # how often the current statement may run
        self.cost = 0

    def chance(self, probability):
        return self.random.random() < probability

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    # ---- Expressions ----

    def literal(self, type):
        if parts(type):
            return f"{type}({', '.join(self.literal(part) for _, part in parts(type))})"
        if type == "bool":
            return self.pick(["true", "false"])
        if type == "float":
            return f"({self.pick([0, 1, -1, 2, 3, -5, 8])}.0)"
        value = self.pick(EDGES) if self.chance(0.8) else self.random.getrandbits(32)
        return f"{value}u" if type == "uint" else f"int({value}u)"

    def index(self, length, depth):
        if depth <= 0 or self.chance(0.6):
            return f"{self.random.randrange(length)}u"
        return f"({self.expression('uint', depth - 1)} % {length}u)"

    def place(self, type, depth, writable=False):
        """A variable, a part of one or a word of the buffer; None if there is none of that type."""
        if type == "uint" and self.chance(0.2):
            return f"words[BASE + {self.index(self.pick([4, 8, WINDOW]), depth)}]"
        if type == "uvec4" and self.chance(0.3):
            return f"quads[BASE / 4u + {self.index(self.pick([2, WINDOW // 4]), depth)}]"
        candidates = [v for v in self.variables if contains(v.type, type) and (v.writable or not writable)]
        if not candidates:
            return None
        text, current, _ = self.pick(candidates[-4:] if self.chance(0.5) else candidates)
        while current != type:
            if current in SEQUENCES:
                current, length = SEQUENCES[current]
                text += f"[{self.index(length, depth)}]"
            else:
                accessor, current = self.pick([part for part in parts(current) if contains(part[1], type)])
                text += accessor
        return text

    def leaf(self, type, depth=0):
        if type in ("uint", "bool") and self.chance(0.04):
            return "TOGGLE" if type == "bool" else self.pick(["SPEC", "DERIVED"])
        return (self.chance(0.8) and self.place(type, depth)) or self.literal(type)

    def call(self, result, depth):
        affordable = [
            f for f in self.functions if result in (f.result, None) and self.cost + f.cost * self.trips < STEP_BUDGET
        ]
        if not affordable:
            return None
        function = self.pick(affordable)
        self.cost += function.cost * self.trips
        arguments = [
            self.expression(type, depth - 1) if direction == "in" else self.place(type, 1, writable=True)
            for direction, type in function.parameters
        ]
        return f"{function.name}({', '.join(arguments)})" if all(arguments) else None

    def integer_forms(self, type):
        scalar = VECTORS.get(type, (type,))[0]
        forms = [f"(@T {operator} @T)" for operator in "++--**&|^"]
        forms += ["(~@T)", "(-@T)", "min(@T, @T)", "max(@T, @T)", "(@T << (@u & 31u))", "(@T >> (@u & 31u))"]
        forms += [
            f"(@T {self.pick(['<<', '>>'])} {self.random.randrange(32)})",
            f"(@T {self.pick('+-*&|^')} {self.literal(scalar)})",
        ] * 2
        divisor = self.pick([1, 2, 3, 4, 7, 16, 256])
        if scalar == "uint":
            forms += [f"(@T / {divisor}u)", f"(@T % {divisor}u)", "(@T / (@T | 1u))", "(@T % max(@T, 1u))"]
        else:
            forms += [
                f"(@T / {divisor})",
                f"((@T & 0xFFFF) % {divisor})",
                "(@T / ((@T & 15) + 1))",
                "abs(@T)",
                "sign(@T)",
            ]
        if type == "uint":
            forms += [
                "uint(@i)",
                "uint(@b)",
                "uint(bitCount(@u))",
                "bitfieldExtract(@u, 3, 9)",
                "bitfieldInsert(@u, @u, 8, 5)",
            ]
        if type == "int":
            forms += ["int(@u)", "int(@f)", "findMSB(@i)", "findLSB(@u)", "clamp(@i, -9, 100)"]
        return forms

    def forms(self, type):
        """Templates, in which @T stands for an expression of the type itself, and @u and so on for other types."""
        forms = ["(@b ? @T : @T)" if type != "uvec2[2]" else "@T"]  # glslang picks such arrays with an invalid OpSelect
        if parts(type):
            forms += [f"{type}({', '.join(f'@<{part}>' for _, part in parts(type))})"] * 3
        if type in VECTORS:
            scalar, length = VECTORS[type]
            source = self.pick([name for name in VECTORS if VECTORS[name][0] == scalar])
            swizzle = "".join(self.random.choices("xyzw"[: VECTORS[source][1]], k=length))
            forms += [f"(@<{source}>).{swizzle}"] * 4 + [f"{type}(@<{scalar}>)", "mix(@T, @T, lessThan(@T, @T))"]
        if type == "bool":
            forms += [f"(@{kind} {self.pick(['<', '<=', '>', '>=', '==', '!='])} @{kind})" for kind in "uuuiiif"]
            forms += ["(!@b)", "(@b && @b)", "(@b || @b)", "(@b ^^ @b)", "((@u & 1u) == 0u)", "((@u & 6u) != 0u)"]
            forms += ["any(lessThan(@<uvec2>, @<uvec2>))", "(@<Pair> == @<Pair>)"]
        elif type in ("float", "vec3"):
            forms += [f"clamp({exact}, -64.0, 64.0)" for exact in ("@T + @T", "@T - @T", "@T * @T", "@T * @f + @T")]
            forms += ["(-@T)", "abs(@T)", "max(@T, @T)", "floor(@T * 0.5)"]
            if type == "float":
                forms += ["float(@u & 15u)", "clamp(dot(@<vec3>, @<vec3>), -64.0, 64.0)"]
        elif type in ("uint", "int") or type in VECTORS:
            forms += self.integer_forms(type)
        return forms

    def expression(self, type, depth=2):
        if depth <= 0 or self.chance(0.5 if type in ARRAYS or type in STRUCTS else 0.15):
            return self.leaf(type, depth)
        if self.chance(0.15) and (call := self.call(type, depth)):
            return call
        names = {"T": type, "u": "uint", "i": "int", "b": "bool", "f": "float"}
        made = {}

        def fill(hole):
            wanted = hole[1] or names[hole[2]]
            if wanted not in made or self.chance(0.85):  # a repeated operand is what many rules look for
                made[wanted] = self.expression(wanted, depth - 1)
            return made[wanted]

        return re.sub(r"@(?:<(.+?)>|(\w))", fill, self.pick(self.forms(type)))

    # ---- Statements ----

    def emit(self, line):
        self.lines.append(line)

    def declare(self, type=None):
        variable = Variable(self.fresh("v"), type or self.pick(TYPES))
        self.emit(f"{variable.type} {variable.name} = {self.expression(variable.type)};")
        self.variables.append(variable)

    def assign(self):
        type = self.pick(TYPES)
        target = self.place(type, 2, writable=True)
        if not target:
            return self.declare(type)
        operator = self.pick(["=", "=", "+=", "^="]) if type in ("uint", "int", "uvec2", "uvec4", "ivec3") else "="
        if type == "uvec4" and self.chance(0.5):
            target, type = f"{target}.{''.join(self.random.sample('xyzw', 2))}", "uvec2"
        self.emit(f"{target} {operator} {self.expression(type, self.pick([1, 2, 2, 3]))};")

    def observe(self, variable=None):
        name, type, _ = variable or self.pick(self.variables)
        if type in ARRAYS or type in STRUCTS or self.chance(0.3):  # reading a part leaves the rest dead
            accessor, type = self.pick(parts(type) or [("", type)])
            name += accessor
        slot = f"words[BASE + {WINDOW + self.random.randrange(WINDOW)}u]"
        self.emit(
            f"{slot} = {digest(name, type)};" if self.chance(0.3) else f"trace = trace * 31u + {digest(name, type)};"
        )

    def leave(self, exits):
        exit = self.pick(exits)
        if exit != "return":
            self.emit(f"{exit};")
        elif self.result == "main":
            self.emit(f"words[BASE + {WINDOW}u] = trace; return;")
        else:
            self.emit("return;" if self.result == "void" else f"return {self.expression(self.result)};")

    def block(self, depth, exits, count=None, may_leave=0.0):
        scope = len(self.variables)
        for _ in range(count or self.random.randint(1, 3)):
            self.statement(depth, exits)
        for variable in self.variables[scope:]:
            if self.chance(0.8):
                self.observe(variable)
        if self.chance(may_leave):
            self.leave(exits)
        del self.variables[scope:]

    def selection(self, depth, exits):
        self.emit(f"if ({self.expression('bool')}) {{")
        self.block(depth - 1, exits, may_leave=0.35)
        if self.chance(0.5):
            self.emit("} else {")
            self.block(depth - 1, exits, may_leave=0.15)
        self.emit("}")

    def switch(self, depth, exits):
        labels = [f"case {value}u:" for value in self.random.sample(range(6), self.random.randint(1, 4))]
        if self.chance(0.7):
            labels.insert(self.random.randint(0, len(labels)), "default:")
        self.emit(f"switch ({self.expression('uint')} % 6u) {{")
        for label in labels:
            self.emit(label)
            if label != labels[-1] and self.chance(0.15):
                continue
            self.emit("{")
            self.block(depth - 1, [*exits, "break"], self.random.randint(1, 2), may_leave=0.15)
            self.emit("} break;" if self.chance(0.65) else "}")
        self.emit("}")

    def loop(self, depth, exits):
        i, trips = self.fresh("i"), self.pick([0, 1, 1, 2, 3, 4, 4, 6])
        counters = [v.name for v in self.variables if not v.writable]
        limit = self.pick(
            [f"{trips}u"] * 3
            + [f"min({self.expression('uint', 1)}, {trips}u)"]
            + [f"min({c}, {trips}u)" for c in counters]
        )
        hint = self.pick(["", "", "[[unroll]] ", "[[unroll]] ", "[[dont_unroll]] "])
        outer_trips = self.trips
        self.trips *= trips + 1
        opening, closing = self.pick(
            [(f"{hint}for (uint {i} = 0u; {i} < {limit}; {i}++) {{", "}")] * 3
            + [
                (f"{hint}for (uint {i} = {trips}u; {i} != 0u; {i}--) {{", "}"),
                (f"{hint}for (uint {i} = 1u; {i} <= {2 * trips}u; {i} += 2u) {{", "}"),
                (f"for (uint {i} = 0u; {i} < {trips}u && {self.expression('bool', 1)}; {i}++, trace += {i}) {{", "}"),
                (f"uint {i} = 0u; {hint}do {{", f"}} while (++{i} < {limit});"),
                (f"uint {i} = 0u; while (true) {{ if ({i}++ >= {limit}) break;", "}"),
            ]
        )
        self.emit(opening)
        self.variables.append(Variable(i, "uint", writable=False))
        self.block(depth - 1, ["return", "break", "break", "continue", "continue"], may_leave=0.05)
        if not opening.startswith("uint"):  # else the counter is still there after the loop
            self.variables.pop()
        self.trips = outer_trips
        self.emit(closing)

    def statement(self, depth, exits):
        self.cost += self.trips
        if depth > 0 and self.cost + 20 * self.trips < STEP_BUDGET and self.chance(0.4):
            self.pick([self.selection, self.selection, self.loop, self.loop, self.switch])(depth, exits)
        elif self.chance(0.2) and (call := self.call(None, 2)):
            self.emit(f"{call};")
        else:
            self.pick([self.declare, self.assign, self.assign, self.assign, self.observe])()

    # ---- The whole shader ----

    def function(self):
        name, self.result, self.cost = self.fresh("f"), self.pick(["void"] * 4 + TYPES), 1
        parameters = [
            (self.pick(["in", "in", "out", "inout"]), self.pick(TYPES)) for _ in range(self.random.randint(0, 3))
        ]
        variables = [Variable(self.fresh("p"), type) for _, type in parameters]
        declared = [f"{direction} {v.type} {v.name}" for (direction, _), v in zip(parameters, variables)]
        self.emit(f"{self.result} {name}({', '.join(declared)}) {{")
        for (direction, _), variable in zip(parameters, variables):
            if direction == "out":
                self.emit(f"{variable.name} = {self.expression(variable.type, 1)};")
        scope = len(self.variables)
        self.variables += variables
        self.block(2, ["return"], may_leave=1)
        del self.variables[scope:]
        self.emit("}")
        self.functions.append(Function(name, self.result, parameters, self.cost))

    def shader(self):
        size = self.pick([1, 1, 4])
        base = "gl_LocalInvocationIndex" if size > 1 else "0u"
        self.emit(HEADER % (size, self.random.randrange(5), self.literal("bool"), base))
        for name, members in STRUCTS.items():
            self.emit(f"struct {name} {{ {' '.join(f'{type} {member};' for member, type in members.items())} }};")
        self.emit("uint trace = 1u;")
        for type in ["uint", *self.random.choices(TYPES, k=self.random.randint(0, 2))]:
            self.variables.append(Variable(self.fresh("g"), type))
            self.emit(f"{type} {self.variables[-1].name} = {self.literal(type)};")
        for _ in range(self.random.randint(0, 3)):
            self.function()
        self.result, self.cost = "main", 0
        self.emit("void main() {")
        for word in range(2):
            self.variables.append(Variable(self.fresh("v"), "uint"))
            self.emit(f"uint {self.variables[-1].name} = words[BASE + {word}u];")
        for _ in range(2):
            self.declare()
        for _ in range(self.random.randint(3, 6)):
            self.statement(3, ["return"])
        for function in self.functions:
            if call := self.call(function.result, 2):
                self.emit(
                    f"{call};"
                    if function.result == "void"
                    else f"{{ {function.result} r = {call}; trace += {digest('r', function.result)}; }}"
                )
        for variable in self.variables:
            self.observe(variable)
        self.emit(f"words[BASE + {WINDOW}u] = trace;\n}}")
        return "\n".join(self.lines) + "\n"


def generate(seed):
    return Generator(seed).shader()


if __name__ == "__main__":
    print(generate(int(sys.argv[1])), end="")
