"""Random structured control flow, of kinds that no GLSL compiler emits, through the recipes and the clean-up flags.

The optimizer validates what it writes, and `--verify` compares the results. SPRY_SHAPES=FIRST:LAST runs other seeds.
"""

import os
import random
import unittest
from dataclasses import dataclass, field, replace

from support import assemble, disassemble, optimize, run

CLEAN_UPS = [
    "--ccp",
    "--cfg-cleanup",
    "--eliminate-dead-branches",
    "--eliminate-dead-code-aggressive",
    "--if-conversion",
    "--inline-entry-points-exhaustive",
    "--loop-invariant-code-motion",
    "--loop-unroll",
    "--merge-blocks",
    "--merge-return",
    "--private-to-local",
    "--scalar-replacement",
    "--ssa-rewrite",
    "--vector-dce",
    "--copy-propagate-arrays",
]

CONSTANTS = "\n".join(f"%c{i} = OpConstant %int {i}" for i in range(8))
HEAD = """OpCapability Shader
OpCapability Int64
OpCapability GroupNonUniformBallot
OpExtension "SPV_KHR_non_semantic_info"
{extension}
%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
%notes = OpExtInstImport "NonSemantic.Notes"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %input %trace %private
OpExecutionMode %main OriginUpperLeft
{mode}
%name = OpString "v"
OpDecorate %input Flat
OpDecorate %input Location 0
OpDecorate %trace Location 0
%void = OpTypeVoid
%bool = OpTypeBool
%int = OpTypeInt 32 0
%long = OpTypeInt 64 0
%vector = OpTypeVector %int 4
%true = OpConstantTrue %bool
%false = OpConstantFalse %bool
{constants}
%array = OpTypeArray %int %c4
%zeros = OpConstantNull %array
%no_lanes = OpConstantNull %vector
%input_pointer = OpTypePointer Input %vector
%output_pointer = OpTypePointer Output %int
%private_pointer = OpTypePointer Private %int
%pointer = OpTypePointer Function %int
%array_pointer = OpTypePointer Function %array
%action = OpTypeFunction %void
%helper = OpTypeFunction %int %int %pointer
%input = OpVariable %input_pointer Input
%trace = OpVariable %output_pointer Output %c0
%private = OpVariable %private_pointer Private %c1
%source = OpExtInst %void %debug DebugSource %name
%unit = OpExtInst %void %debug DebugCompilationUnit %c1 %c4 %source %c1
%type = OpExtInst %void %debug DebugTypeBasic %name %c4 %c4 %c1
%v = OpExtInst %void %debug DebugLocalVariable %name %type %source %c1 %c1 %unit %c4
%plain = OpExtInst %void %debug DebugExpression
"""


@dataclass(eq=False)
class Block:
    name: str
    targets: list = field(default_factory=list)
    end: str = "branch"
    merge: str = ""
    counts: "Block | None" = None  # the loop whose counter decides its branch
    latch: "Block | None" = None
    values: dict = field(default_factory=dict)


@dataclass
class Exits:
    """Where a branch may go from here, other than onward."""

    loop: tuple = ()
    switch: tuple = ()
    selection: tuple = ()
    may_return: bool = True


class Function:
    def __init__(self, rng, name, callees, twins):
        self.rng, self.name, self.callees, self.twins = rng, name, callees, twins
        self.blocks, self.count, self.lines = [], 0, []
        last = self.region(self.place(self.block()), Exits(), rng.randint(1, 3))
        if last:
            last.end = "return"

    def fresh(self):
        self.count += 1
        return f"%{self.name}_{self.count}"

    def block(self):
        return Block(self.fresh())

    def place(self, block):
        self.blocks.append(block)
        return block

    def chance(self, percent):
        return self.rng.randrange(100) < percent

    def either(self, *targets):
        return self.rng.sample(targets, len(targets))

    def follow(self, block):
        block.targets = [self.block()]
        return self.place(block.targets[0])

    def region(self, block, exits, depth):
        """Returns the block that is left open, if control can fall out of the region."""
        for _ in range(self.rng.choice([0, 1, 1, 2, 3])):
            ways = exits.loop + exits.switch + exits.selection
            kind = self.rng.choice(
                ["next", "leave"] + ["selection", "selection", "switch", "loop", "loop"] * (depth > 0)
            )
            if kind == "next":
                block = self.follow(block)
            elif kind != "leave":
                block = getattr(self, kind)(block, exits, depth - 1)
            elif ways and self.chance(60):
                following = self.block()
                block.targets = self.either(self.rng.choice(ways), following)
                block = self.place(following)
            elif ways and self.chance(60):
                block.targets = self.rng.sample(ways, min(len(ways), self.rng.randint(1, 2)))
                return None
            elif exits.may_return:
                block.end = "kill" if self.chance(5) else "return"
                return None
            is_reached = block is self.blocks[0] or any(block in each.targets for each in self.blocks)
            if exits.may_return and not is_reached and self.chance(70):
                block.end = "unreachable"
                return None
        return block

    def arm(self, start, exits, depth, onward):
        last = self.region(self.place(start), exits, depth)
        if last:
            last.targets = [onward] * (2 if self.twins and self.chance(5) else 1)

    def selection(self, header, exits, depth):
        merge = self.block()
        header.merge = f"OpSelectionMerge {merge.name} {self.rng.choice(['None', 'None', 'Flatten'])}"
        arms = [self.block() for _ in range(self.rng.randint(1, 2))]
        other = self.rng.choice((merge, merge, merge, *arms[: self.twins], *exits.loop, *exits.switch))
        header.targets = self.either(*[*arms, other][:2])
        for arm in arms:
            self.arm(arm, replace(exits, selection=(merge,)), depth, merge)
        return self.place(merge)

    def switch(self, header, exits, depth):
        merge = self.block()
        header.end, header.merge = "switch", f"OpSelectionMerge {merge.name} None"
        cases = [self.block() for _ in range(self.rng.randint(0, 3))]
        listed = [case for case in cases for _ in range(self.rng.randint(1, 2))] + [merge] * self.chance(20)
        default = self.rng.choice([merge, *cases])
        header.targets = [default, *(listed if len(cases) > 1 or default is merge or self.chance(50) else [])]
        for case, following in zip(cases, [*cases[1:], merge]):
            self.arm(case, replace(exits, switch=(merge,), selection=()), depth, self.rng.choice([following, merge]))
        return self.place(merge)

    def loop(self, before, exits, depth):
        is_bare = len(self.blocks) > 1 and not before.latch and self.chance(40)
        header, merge = before if is_bare else self.follow(before), self.block()
        target = header if self.chance(15) else self.block()
        header.merge = f"OpLoopMerge {merge.name} {target.name} {self.rng.choice(['None', 'Unroll'])}"
        test = self.rng.choice(["header", "body", "latch"])
        inner = Exits(loop=(merge, target), may_return=exits.may_return)
        if target is header or self.chance(10):
            header.targets = [target]
            test = "latch"
        else:
            body = self.block()
            header.targets = [body]
            if test == "header":
                header.targets, header.counts = [body, merge], header
            elif test == "body":
                guard, body = self.place(body), self.block()
                guard.targets, guard.counts = [body, merge], header
            elif self.chance(40):
                header.targets = self.either(body, self.rng.choice([merge, target]))
            self.arm(body, inner, depth, target)
        latch = target if target is header else self.place(target)
        if target is not header and self.chance(40):
            latch = self.region(target, Exits(may_return=False), depth)
        header.latch = latch
        latch.targets = [header]
        if test == "latch" and self.chance(95):
            latch.targets, latch.counts = [header, merge], header
        elif self.chance(30):
            latch.targets = self.either(header, merge)
        return self.place(merge)

    def emit(self, text, result=None):
        result = result or self.fresh()
        self.lines.append(f"{result} = {text}")
        return result

    def pick(self, block, kind="int"):
        values = block.values[kind]
        return self.rng.choice(values[-4:] if self.chance(60) else values)

    def condition(self, block):
        if self.chance(25):
            return self.pick(block, "bool")
        bit = self.emit(f"OpBitwiseAnd %int {self.pick(block)} %c{self.rng.choice([1, 2, 3])}")
        block.values["bool"].append(self.emit(f"OpINotEqual %bool {bit} %c0"))
        return block.values["bool"][-1]

    def instruction(self, block):
        a, b, vector = self.pick(block), self.pick(block), self.pick(block, "vector")
        ints, pointer = block.values["int"], self.rng.choice([*block.values["pointer"], "%private"])
        kind = self.rng.randrange(13)
        if kind < 2:
            ints.append(self.emit(f"{self.rng.choice(['OpIAdd', 'OpIMul', 'OpBitwiseXor'])} %int {a} {b}"))
        elif kind < 4:
            ints.append(self.emit(f"OpLoad %int {pointer}"))
        elif kind < 5:
            self.lines.append(f"OpStore {pointer} {a}")
        elif kind < 6:
            index = self.emit(f"OpBitwiseAnd %int {a} %c3")
            block.values["pointer"].append(self.emit(f"OpAccessChain %pointer %{self.name}_array {index}"))
        elif kind < 7:
            ints.append(self.emit(f"OpCompositeExtract %int {vector} {self.rng.randrange(4)}"))
        elif kind < 8:
            block.values["vector"].append(self.emit(f"OpCompositeInsert %vector {a} {vector} {self.rng.randrange(4)}"))
        elif kind < 9 and self.callees:
            argument = self.rng.choice(block.values["pointer"][:2])
            ints.append(self.emit(f"OpFunctionCall %int %{self.rng.choice(self.callees)} {a} {argument}"))
        elif kind == 12:
            told = [
                f"DebugValue %v {a} %plain",
                f"DebugDeclare %v {block.values['pointer'][1]} %plain",
                "DebugScope %unit",
            ]
            note = f"%notes 1 {a} {self.rng.choice(self.dominators[block]).name}"
            self.emit(f"OpExtInst %void {note if self.chance(10) else '%debug ' + self.rng.choice(told)}")
        else:
            if kind == 9 and self.chance(50):
                ballot = self.emit("OpGroupNonUniformBallot %vector %c3 %true")
                a = self.emit(f"OpCompositeExtract %int {ballot} 0")
            scaled = self.emit(f"OpIMul %int {self.emit('OpLoad %int %trace')} %c7")
            self.lines.append(f"OpStore %trace {self.emit(f'OpIAdd %int {scaled} {a}')}")

    def terminate(self, block):
        names = [target.name for target in block.targets]
        if block.end == "switch":
            selector = self.emit(f"OpBitwiseAnd %int {self.pick(block)} %c7")
            selector = self.emit(f"OpUConvert %long {selector}") if self.chance(20) else selector
            text = f"OpSwitch {selector} {names[0]} " + " ".join(f"{i} {name}" for i, name in enumerate(names[1:]))
        elif block.end != "branch":
            leave = "OpReturn" if self.name == "main" else f"OpReturnValue {self.pick(block)}"
            text = {"return": leave, "kill": "OpKill", "unreachable": "OpUnreachable"}[block.end]
        elif len(names) == 1:
            text = f"OpBranch {names[0]}"
        elif block.counts and block in self.dominators:
            bound = self.rng.choice(["%c0", "%c1", "%c2", "%c3", f"%{self.name}_bound"])
            test = self.emit(f"OpULessThan %bool {block.counts.name}_count {bound}")
            text = f"OpBranchConditional {test} {' '.join(names)}"
        else:
            text = f"OpBranchConditional {self.condition(block)} {' '.join(names)}"
        self.lines += [block.merge, text]

    def prologue(self, values):
        name = self.name
        values["pointer"] = [self.emit(f"OpVariable %pointer Function %c{i}") for i in range(2)]
        self.emit("OpVariable %array_pointer Function %zeros", f"%{name}_array")
        values["vector"].append(self.emit("OpLoad %vector %input"))
        values["int"] += [self.emit(f"OpCompositeExtract %int {values['vector'][-1]} {i}") for i in range(4)]
        self.emit(f"OpBitwiseAnd %int {values['int'][-1]} %c3", f"%{name}_bound")
        if name != "main":
            values["int"].append(f"%{name}_value")
            values["pointer"].insert(0, f"%{name}_pointer")

    def text(self):
        name, phis = self.name, []
        self.lines = ["%main = OpFunction %void None %action"]
        if name != "main":
            self.lines = [f"%{name} = OpFunction %int None %helper", f"%{name}_value = OpFunctionParameter %int"]
            self.lines.append(f"%{name}_pointer = OpFunctionParameter %pointer")
        self.dominators = {}
        for block in self.blocks:
            preds = [each for each in self.blocks if block in each.targets]
            paths = [self.dominators[pred] for pred in preds if pred in self.dominators]
            shared = [each for each in paths[0] if all(each in path for path in paths)] if paths else []
            constants = {"int": ["%c0", "%c1", "%c2"], "bool": ["%true", "%false"], "vector": ["%no_lanes"]}
            inherited = shared[-1].values if shared else {**constants, "pointer": []}
            block.values = {kind: list(values) for kind, values in inherited.items()}
            self.emit("OpLabel", block.name)
            if block is self.blocks[0]:
                self.prologue(block.values)
            elif not paths:
                self.terminate(block)
                continue
            self.dominators[block] = [*shared, block]
            for kind in self.rng.choices(["int", "int", "bool", "vector"], k=self.rng.randrange(3) if preds else 0):
                block.values[kind].append(self.emit(f"OpPhi %{kind}"))
                phis.append((len(self.lines) - 1, kind, preds))
            if block.latch:
                entries = [f"{f'{block.name}_next' if pred is block.latch else '%c0'} {pred.name}" for pred in preds]
                block.values["int"].append(self.emit(f"OpPhi %int {' '.join(entries)}", f"{block.name}_count"))
                self.emit(f"OpIAdd %int {block.name}_count %c1", f"{block.name}_next")
            for _ in range(self.rng.choice([0, 0, 1, 2, 4])):
                self.instruction(block)
            self.terminate(block)
        for line, kind, preds in phis:
            self.lines[line] += "".join(f" {self.pick(pred, kind)} {pred.name}" for pred in preds)
        return "\n".join([*self.lines, "OpFunctionEnd\n"])


def generate(seed):
    """Returns the text and its target environment."""
    rng = random.Random(seed)
    environment, maximal = rng.choice(["spv1.4", "spv1.6"]), rng.random() < 0.25
    text = HEAD.format(
        extension='OpExtension "SPV_KHR_maximal_reconvergence"' * maximal,
        mode="OpExecutionMode %main MaximallyReconvergesKHR" * maximal,
        constants=CONSTANTS,
    )
    names = ["first", "second"][: rng.randrange(3)] + ["main"]
    twins = environment == "spv1.4" and not maximal
    return text + "".join(Function(rng, name, names[:i], twins).text() for i, name in enumerate(names)), environment


def flag_lists(seed):
    rng = random.Random(seed)
    return [["-O"], ["-Os"], rng.sample(CLEAN_UPS, 2), rng.sample(CLEAN_UPS, 8)]


class ControlFlow(unittest.TestCase):
    def test_results_stay_and_output_is_valid(self):
        seeds = range(*map(int, os.environ.get("SPRY_SHAPES", "0:40").split(":")))
        verified = 0
        for seed in seeds:
            text, environment = generate(seed)
            module = assemble(text, "--target-env", environment)
            for flags in flag_lists(seed):
                with self.subTest(seed=seed, flags=flags):
                    done = run("spry", "opt", "--verify", *flags, "-", "-o", "-", stdin=module)
                    self.assertEqual(done.returncode, 0, done.stderr.decode())
                    verified += b"verified on" in done.stderr
        self.assertGreater(verified, 2 * len(seeds))

    def test_inlining_stops_short_of_the_limit_on_nesting(self):
        def nest(name, depth, inside):
            levels = [f"%{name}{i}" for i in range(depth)]
            opening = "OpSelectionMerge {0}_end None\nOpBranchConditional %maybe {0} {0}_end\n{0} = OpLabel\n"
            text = "".join(opening.format(level) for level in levels) + inside
            text += "".join(f"OpBranch {level}_end\n{level}_end = OpLabel\n" for level in reversed(levels))
            return f"%{name} = OpFunction %void None %action\n%{name}_entry = OpLabel\n{text}OpReturn\nOpFunctionEnd\n"

        text = HEAD.format(extension="", mode="", constants=CONSTANTS) + "%maybe = OpSpecConstantTrue %bool\n"
        text += nest("inner", 100, "OpStore %trace %c1\n") + nest("main", 950, "%call = OpFunctionCall %void %inner\n")
        self.assertIn("OpFunctionCall", disassemble(optimize(assemble(text), "-O")))
