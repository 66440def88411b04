"""The flags that reshape loops, on small programs whose results the interpreter compares before and after."""

import itertools
import random
import unittest

from support import assemble, disassemble, optimize, run

HEAD = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %row ArrayStride 4
OpDecorate %Buffer Block
OpMemberDecorate %Buffer 0 Offset 0
OpMemberDecorate %Buffer 1 Offset 128
OpMemberDecorate %Buffer 2 Offset 256
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%action = OpTypeFunction %void
%bool = OpTypeBool
%int = OpTypeInt 32 1
{constants}
%row = OpTypeArray %int %c32
%Buffer = OpTypeStruct %row %row %row
%bound = OpTypePointer StorageBuffer %Buffer
%cell = OpTypePointer StorageBuffer %int
%local = OpTypePointer Function %int
%buffer = OpVariable %bound StorageBuffer
%main = OpFunction %void None %action
%start = OpLabel
""".format(constants="\n".join(f"%c{n} = OpConstant %int {n}" for n in range(33)))
VARIABLES = "ijnxy"


class Program:
    """An expression is a number, a variable, (ROW, index) for a cell, or (OPCODE, left, right). Statements are the
    tuples that the methods below take; the first item names the method."""

    def __init__(self, *statements):
        self.ids = (f"%t{n}" for n in itertools.count())
        self.lines = [f"%{name} = OpVariable %local Function" for name in VARIABLES]
        self.loops = []
        self.block([("set", "i", 0), ("set", "j", 0), ("set", "x", (2, 0)), ("set", "y", (2, 1))])
        self.block([("set", "n", ("BitwiseAnd", (2, 2), 7)), *statements])
        self.block([("set", (2, 27 + at), name) for at, name in enumerate(VARIABLES)])
        text = HEAD + "\n".join(self.lines) + "\nOpReturn\nOpFunctionEnd"
        self.module = optimize(assemble(text, "--target-env=vulkan1.1"), "--ssa-rewrite")

    def emit(self, text):
        result = next(self.ids)
        self.lines.append(f"{result} = {text}")
        return result

    def place(self, target):
        if isinstance(target, str):
            return f"%{target}"
        return self.emit(f"OpAccessChain %cell %buffer %c{target[0]} {self.value(target[1])}")

    def value(self, tree, result="%int"):
        if isinstance(tree, int):
            return f"%c{tree}"
        if isinstance(tree, str) or len(tree) == 2:
            return self.emit(f"OpLoad %int {self.place(tree)}")
        return self.emit(f"Op{tree[0]} {result} {self.value(tree[1])} {self.value(tree[2])}")

    def block(self, statements):
        for kind, *parts in statements:
            getattr(self, kind)(*parts)

    def start(self, label):
        self.lines += [f"OpBranch {label}", f"{label} = OpLabel"]

    def set(self, target, tree):
        value = self.value(tree)
        self.lines.append(f"OpStore {self.place(target)} {value}")

    def barrier(self):
        self.lines.append("OpControlBarrier %c2 %c2 %c0")

    def jump(self, where):
        merge, onward = self.loops[-1]
        self.lines.append({"break": f"OpBranch {merge}", "continue": f"OpBranch {onward}"}.get(where, "OpReturn"))
        self.emit("OpLabel")

    def when(self, condition, then, otherwise=()):
        test, (yes, no, merge) = self.value(condition, "%bool"), itertools.islice(self.ids, 3)
        self.lines += [f"OpSelectionMerge {merge} None", f"OpBranchConditional {test} {yes} {no}", f"{yes} = OpLabel"]
        self.block(then)
        self.lines += [f"OpBranch {merge}", f"{no} = OpLabel"]
        self.block(otherwise)
        self.start(merge)

    def switch(self, selector, first, second):
        """The first case falls into the second."""
        value, (one, two, merge) = self.value(selector), itertools.islice(self.ids, 3)
        self.lines += [f"OpSelectionMerge {merge} None", f"OpSwitch {value} {merge} 1 {one} 2 {two} 3 {two}"]
        self.lines.append(f"{one} = OpLabel")
        self.block(first)
        self.start(two)
        self.block(second)
        self.start(merge)

    def loop(self, body, bound=9, counter="i", first=0, step=("IAdd", 1), relation="SLessThan", tests_last=False):
        header, top, inside, onward, merge = itertools.islice(self.ids, 5)
        self.set(counter, first)
        self.start(header)
        self.lines.append(f"OpLoopMerge {merge} {onward} Unroll")
        self.start(top)
        if not tests_last:
            test = self.value((relation, counter, bound), "%bool")
            self.lines += [f"OpBranchConditional {test} {inside} {merge}", f"{inside} = OpLabel"]
        self.loops.append((merge, onward))
        self.block(body)
        self.loops.pop()
        self.start(onward)
        self.set(counter, (step[0], counter, step[1]))
        test = tests_last and self.value((relation, counter, bound), "%bool")
        self.lines += [f"OpBranchConditional {test} {header} {merge}" if test else f"OpBranch {header}"]
        self.lines.append(f"{merge} = OpLabel")


def cell(row, offset=0):
    return (row, ("IAdd", "i", offset)) if offset else (row, "i")


def mix(name, tree="i"):
    return ("set", name, ("IAdd", ("IMul", name, 3), tree))


def shape(*statements, flags):
    """The loops, selections and conditional branches that are left."""
    text = disassemble(optimize(Program(*statements).module, *flags.split(), "--verify"))
    return tuple(text.count(op) for op in ("OpLoopMerge", "OpSelectionMerge", "OpBranchConditional"))


class LoopFlagsTest(unittest.TestCase):
    def test_unrolling_keeps_the_tests_that_can_leave(self):
        for bound in 0, 7, 8, 9:
            self.assertEqual(shape(("loop", [mix("x")], bound), flags="--loop-unroll-partial=3"), (1, 0, 1))
        self.assertEqual(shape(("loop", [mix("x")], "n"), flags="--loop-unroll-partial 3"), (1, 0, 3))

    def test_unswitching(self):
        module = Program(("loop", [("when", ("SLessThan", "n", 4), [mix("x")], [mix("y")])])).module
        text = disassemble(optimize(module, "--loop-invariant-code-motion", "--loop-unswitch", "--verify"))
        self.assertRegex(text, r"(?s)OpSelectionMerge.*OpLoopMerge.*OpLoopMerge")
        self.assertEqual(text.count("OpSelectionMerge"), 1)
        choice = ("switch", "n", [mix("x")], [mix("y")])
        self.assertEqual(shape(("loop", [choice]), flags="--loop-unswitch")[:2], (3, 1))
        self.assertEqual(shape(("loop", [choice, ("barrier",)]), flags="--loop-unswitch")[:2], (1, 1))

    def test_peeling(self):
        def loop(relation, bound):
            return ("loop", [("when", (relation, "i", bound), [mix("x")], [mix("y")])])

        self.assertEqual(shape(loop("SLessThan", 3), flags="--loop-peeling"), (2, 0, 2))
        self.assertEqual(shape(loop("IEqual", 0), flags="--loop-peeling"), (1, 0, 1))
        self.assertEqual(shape(loop("IEqual", 8), flags="--loop-peeling"), (2, 0, 2))
        self.assertEqual(shape(loop("IEqual", 4), flags="--loop-peeling"), (1, 1, 2))
        self.assertEqual(shape(loop("SLessThan", 3), flags="--loop-peeling --loop-peeling-threshold 5"), (1, 1, 2))

    def test_fission_and_fusion_respect_dependences(self):
        # The second statement may not run a trip late, or early, if the first reads what it wrote on an earlier trip.
        for read, written, is_free in (0, 0, True), (0, 1, False), (1, 0, True), (0, 20, True):
            first, second = ("set", cell(1), cell(0, read)), ("set", cell(0, written), "i")
            self.assertEqual(shape(("loop", [first, second]), flags="--loop-fission=1")[0], 1 + is_free)
            self.assertEqual(shape(("loop", [first]), ("loop", [second]), flags="--loop-fusion=20")[0], 2 - is_free)

    def test_what_rules_fission_and_fusion_out(self):
        first, second = ("set", cell(0), "i"), ("set", cell(1), "i")
        self.assertEqual(shape(("loop", [first, second]), flags="--loop-fission=20")[0], 1)
        self.assertEqual(shape(("loop", [first, ("barrier",), second]), flags="--loop-fission=1")[0], 1)
        self.assertEqual(shape(("loop", [first], "n"), ("loop", [second], "n"), flags="--loop-fusion=20")[0], 1)
        self.assertEqual(shape(("loop", [first]), ("loop", [second]), flags="--loop-fusion=1")[0], 2)
        self.assertEqual(shape(("loop", [first]), ("loop", [second], 8), flags="--loop-fusion=20")[0], 2)
        self.assertEqual(shape(("loop", [first]), ("barrier",), ("loop", [second]), flags="--loop-fusion=20")[0], 2)
        self.assertEqual(shape(("loop", [mix("x")]), ("loop", [mix("y", "x")]), flags="--loop-fusion=20")[0], 2)

    def test_zero_is_refused(self):
        for flag in "--loop-unroll-partial", "--loop-fission", "--loop-fusion", "--loop-peeling-threshold":
            done = run("spirv-opt", f"{flag}=0", "-", "-o", "-", stdin=Program().module)
            self.assertIn(f"{flag} takes a number above 0", done.stderr.decode())

    def test_random_loops_keep_their_results(self):
        flags = "--loop-unroll-partial=3", "--loop-unswitch", "--loop-peeling", "--loop-fission=1", "--loop-fusion=99"
        changed = set()
        for seed in range(RANDOM_PROGRAMS):
            module = optimize(random_program(random.Random(seed)).module, "--loop-invariant-code-motion")
            for flag in flags:
                with self.subTest(seed=seed, flag=flag):
                    if len(optimize(module, flag, "--verify")) != len(module):
                        changed.add(flag)
        self.assertEqual(changed, set(flags))


RANDOM_PROGRAMS = 40


def random_program(chance):
    def operand():
        return chance.choice(["i", "j", "x", "y", 5, *(cell(chance.randrange(2), chance.randrange(3)) for _ in "abc")])

    def statement(depth, counter):
        kind = chance.randrange(10 if depth < 2 and not is_plain else 5)
        if kind < 3:
            return ("set", cell(chance.randrange(3), chance.randrange(3)), ("IAdd", operand(), 1))
        if kind < 5:
            return mix(chance.choice("xy"), operand())
        if kind == 5 and counter == "i":
            return loop(depth + 1, "j")
        if kind == 6:
            return ("switch", chance.choice("ni"), block(depth + 1, counter), block(depth + 1, counter))
        relation = chance.choice(["IEqual", "INotEqual", "SLessThan", "UGreaterThanEqual", "SLessThanEqual"])
        side = chance.choice(["i", "n", counter, ("ISub", "i", 2), ("IMul", "i", 2)])
        jump = [("jump", chance.choice(["break", "continue", "return"]))] if kind == 7 else []
        return ("when", (relation, side, chance.randrange(10)), block(depth + 1, counter) + jump, block(2, counter))

    def block(depth, counter):
        return [statement(depth, counter) for _ in range(chance.randrange(1, 4))]

    def counting():
        up = chance.choice([0, 1, 6, 9, "n"]), chance.randrange(2), ("IAdd", chance.choice([1, 1, 2])), "SLessThan"
        return (*chance.choice([up, up, (1, 9, ("ISub", 1), "INotEqual")]), chance.random() < 0.3)

    def loop(depth, counter):
        bound, *rest = usual if chance.random() < 0.7 else counting()
        return ("loop", block(depth, counter), bound, counter, *rest)

    usual, is_plain = counting(), chance.random() < 0.4
    return Program(*(loop(0, "i") for _ in range(chance.randrange(1, 4))))


if __name__ == "__main__":
    unittest.main()
