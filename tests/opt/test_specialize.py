"""Specialization constants: the flags, `spry specialize`, and every folded operation against Python's arithmetic."""

import re
import unittest

from support import assemble, disassemble, optimize, output, run

FOLD = ("--freeze-spec-const", "--fold-spec-const-op-composite")
WIDTHS = (8, 16, 32, 64)


def module(declarations, decorations="", body=""):
    integers = "".join(
        f"%u{w} = OpTypeInt {w} 0\n%i{w} = OpTypeInt {w} 1\n%v{w} = OpTypeVector %u{w} 2\n" for w in WIDTHS
    )
    return assemble(f"""OpCapability Shader
        OpCapability Int8
        OpCapability Int16
        OpCapability Int64
        OpCapability Float16
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        {decorations}
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %bool = OpTypeBool
        %bools = OpTypeVector %bool 2
        %half = OpTypeFloat 16
        %float = OpTypeFloat 32
        {integers}
        {declarations}
        %main = OpFunction %void None %signature
        %entry = OpLabel
        {body}
        OpReturn
        OpFunctionEnd""")


def folded_values(declarations, results):
    """The values of the (type, operation) pairs once folded, each read back as a member of one constant struct."""
    lines = [f"%r{n} = OpSpecConstantOp {kind} {operation}" for n, (kind, operation) in enumerate(results)]
    lines.append(f"%all_type = OpTypeStruct {' '.join(kind for kind, _ in results)}")
    lines.append(f"%all = OpSpecConstantComposite %all_type {' '.join(f'%r{n}' for n in range(len(results)))}")
    text = disassemble(optimize(module(declarations + "\n".join(lines), 'OpName %all "all"'), *FOLD))
    definitions = {line[0]: line[2:] for line in map(str.split, text.splitlines()) if "=" in line}

    def value(name):
        op, _, *operands = definitions[name]
        if op.endswith("Composite"):
            return [value(each) for each in operands]
        return operands[0] if op == "OpConstant" else op[2:].replace("Constant", "")

    return value("%all")


def truncated_quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


# Each takes both operands unsigned, and then signed.
ARITHMETIC = {
    "IAdd": lambda a, b, s, t: a + b,
    "ISub": lambda a, b, s, t: a - b,
    "IMul": lambda a, b, s, t: a * b,
    "UDiv": lambda a, b, s, t: a // b,
    "UMod": lambda a, b, s, t: a % b,
    "SDiv": lambda a, b, s, t: truncated_quotient(s, t),
    "SRem": lambda a, b, s, t: s - t * truncated_quotient(s, t),
    "SMod": lambda a, b, s, t: s % t,
    "ShiftLeftLogical": lambda a, b, s, t: a << b,
    "ShiftRightLogical": lambda a, b, s, t: a >> b,
    "ShiftRightArithmetic": lambda a, b, s, t: s >> b,
    "BitwiseAnd": lambda a, b, s, t: a & b,
    "BitwiseOr": lambda a, b, s, t: a | b,
    "BitwiseXor": lambda a, b, s, t: a ^ b,
}
COMPARISONS = {
    "IEqual": lambda a, b, s, t: a == b,
    "INotEqual": lambda a, b, s, t: a != b,
    "ULessThan": lambda a, b, s, t: a < b,
    "ULessThanEqual": lambda a, b, s, t: a <= b,
    "UGreaterThan": lambda a, b, s, t: a > b,
    "UGreaterThanEqual": lambda a, b, s, t: a >= b,
    "SLessThan": lambda a, b, s, t: s < t,
    "SLessThanEqual": lambda a, b, s, t: s <= t,
    "SGreaterThan": lambda a, b, s, t: s > t,
    "SGreaterThanEqual": lambda a, b, s, t: s >= t,
}


class Folding(unittest.TestCase):
    def check(self, declarations, cases):
        got = folded_values(declarations, [case[:2] for case in cases])
        self.assertEqual(list(zip(cases, got)), [(case, case[2]) for case in cases])

    def test_integers_at_every_width(self):
        for width in WIDTHS:
            size, other = 1 << width, 8 if width == 64 else 64
            a, b = size - 101, 7
            declarations = f"""%a = OpSpecConstant %u{width} {a}
                %b = OpSpecConstant %u{width} {b}
                %ab = OpSpecConstantComposite %v{width} %a %b
                %bb = OpSpecConstantComposite %v{width} %b %b
                """
            cases = [
                (f"%u{width}", "SNegate %a", "101"),
                (f"%u{width}", "Not %a", "100"),
                (f"%i{other}", "SConvert %a", "-101"),
                (f"%u{other}", "UConvert %a", str(a % (1 << other))),
            ]
            for name, compute in ARITHMETIC.items():
                lanes = [str(compute(a, b, a - size, b) % size), str(compute(b, b, b, b) % size)]
                cases += [(f"%u{width}", f"{name} %a %b", lanes[0]), (f"%v{width}", f"{name} %ab %bb", lanes)]
            for name, compute in COMPARISONS.items():
                lanes = [str(compute(a, b, a - size, b)), str(compute(b, b, b, b))]
                cases += [("%bool", f"{name} %a %b", lanes[0]), ("%bools", f"{name} %ab %bb", lanes)]
            self.check(declarations, cases)

    def test_booleans_floats_and_composites(self):
        declarations = """%yes = OpSpecConstantTrue %bool
            %no = OpSpecConstantFalse %bool
            %mixed = OpSpecConstantComposite %bools %yes %no
            %1 = OpSpecConstant %u32 1
            %2 = OpSpecConstant %u32 2
            %12 = OpSpecConstantComposite %v32 %1 %2
            %21 = OpSpecConstantComposite %v32 %2 %1
            %pair = OpTypeArray %v32 %2
            %both = OpSpecConstantComposite %pair %12 %21
            %none = OpConstantNull %pair
            %small = OpSpecConstant %float -1e-6
            %large = OpSpecConstant %float 1e6
            %plain = OpSpecConstant %float 1.5
            """
        cases = [
            ("%bool", "LogicalAnd %yes %no", "False"),
            ("%bool", "LogicalOr %yes %no", "True"),
            ("%bool", "LogicalEqual %no %no", "True"),
            ("%bool", "LogicalNotEqual %no %no", "False"),
            ("%bools", "LogicalNot %mixed", ["False", "True"]),
            ("%v32", "Select %mixed %12 %21", ["1", "1"]),
            ("%v32", "Select %no %12 %21", ["2", "1"]),
            ("%pair", "Select %yes %both %none", [["1", "2"], ["2", "1"]]),
            ("%v32", "VectorShuffle %12 %21 1 2", ["2", "2"]),
            ("%u32", "CompositeExtract %both 1 0", "2"),
            ("%u32", "CompositeExtract %none 1 0", "0"),
            ("%pair", "CompositeInsert %1 %both 1 0", [["1", "2"], ["1", "1"]]),
            ("%pair", "CompositeInsert %2 %none 0 1", [["0", "2"], "Null"]),
            ("%float", "QuantizeToF16 %small", "-0"),
            ("%float", "QuantizeToF16 %large", "0x1p+128"),
            ("%half", "FConvert %plain", "0x1.8p+0"),
        ]
        self.check(declarations, cases)

    def test_undefined_results_stay(self):
        declarations = "%0 = OpSpecConstant %i32 0\n%min = OpSpecConstant %i32 -2147483648\n%m = OpConstant %i32 -1\n"
        operations = ["SDiv %min %0", "SMod %min %m", "ShiftLeftLogical %m %min"]
        self.check(declarations, [("%i32", each, "SpecOp") for each in operations])

    def test_types_that_become_equal_merge(self):
        before = module(
            """%n = OpSpecConstant %u32 2
            %4 = OpConstant %u32 4
            %twice = OpSpecConstantOp %u32 IAdd %n %n
            %a = OpTypeArray %u32 %twice
            %b = OpTypeArray %u32 %4
            %takes_a = OpTypeFunction %void %a
            %takes_b = OpTypeFunction %void %b
            %null_a = OpConstantNull %a
            %null_b = OpConstantNull %b""",
            body="%copy_a = OpCopyObject %a %null_a\n%copy_b = OpCopyObject %b %null_b",
        )
        text = disassemble(optimize(before, *FOLD))
        counts = [text.count(op) for op in ("OpTypeArray", "OpTypeFunction", "OpConstantNull")]
        self.assertEqual(counts, [1, 2, 1])

    def test_workgroup_size_keeps_its_decoration(self):
        before = module(
            "%n = OpSpecConstant %u32 2\n%v = OpTypeVector %u32 3\n%size = OpSpecConstantComposite %v %n %n %n",
            "OpDecorate %n SpecId 0\nOpDecorate %size BuiltIn WorkgroupSize",
        )
        text = disassemble(output("spry", "specialize", "--set", "0=5", "-o", "-", stdin=before))
        self.assertIn("%gl_WorkGroupSize = OpConstantComposite %v3uint %uint_5 %uint_5 %uint_5", text)

    def test_unify_merges_what_is_computed_alike(self):
        twins = "".join(f"%{name} = OpSpecConstant %u32 2\n%{name}2 = OpSpecConstantOp %u32 Not %a\n" for name in "ab")
        text = disassemble(optimize(module(twins), "--unify-const"))
        self.assertEqual((text.count("OpSpecConstant "), text.count("OpSpecConstantOp")), (2, 1))


class Values(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        kinds = ("%i16", "%u64", "%float")
        cls.module = module(
            "%c0 = OpSpecConstantTrue %bool\n"
            + "".join(f"%c{n} = OpSpecConstant {kind} 1\n" for n, kind in enumerate(kinds, 1))
            + "%array = OpTypeArray %u32 %c1",
            "".join(f"OpDecorate %c{n} SpecId {n}\n" for n in range(4)),
        )

    def test_each_notation(self):
        for flag in (
            "value=0:false\t1:300 2:0x100000000  3:0.5 9:unused",
            "bits=0:0x0 1:0x12C 2:0x100000000 3:0x3f000000",
            "bytes=0:00000000 1:2c01 2:0000000001000000 3:0000003f",
        ):
            text = disassemble(optimize(self.module, "--set-spec-const-default-" + flag))
            self.assertEqual(
                re.findall(r"OpSpecConstant(.*)", text),
                ["False %bool", " %short 300", " %ulong 4294967296", " %float 0.5"],
            )

    def test_bad_values_are_named(self):
        for flag, message in (
            ("value=0:maybe", "constant 0: the value 'maybe' is neither"),
            ("value=1:70000", "constant 1: the value '70000'"),
            ("value=2:0.5", "constant 2: the value '0.5'"),
            ("value=3:1 3:2", "constant 3 is given two values"),
            ("value=3", "'3' is not"),
            ("value=:3", "':3' is not"),
            ("value=3:", "constant 3"),
            ("bits=1:0x10000", "does not fit in 16 bits"),
            ("bytes=2:01000000", "constant 2: the value '01000000' has a size of 4"),
        ):
            done = run("spirv-opt", "--set-spec-const-default-" + flag, "-", "-o", "-", stdin=self.module)
            self.assertEqual((done.returncode, done.stdout), (1, b""))
            self.assertIn(message, done.stderr.decode())

    def test_an_invalid_result_is_the_callers(self):
        flags = ("--set-spec-const-default-value", "1:0", *FOLD)
        done = run("spirv-opt", *flags, "-", "-o", "-", stdin=self.module)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"with these specialization values", done.stderr)
        self.assertIn("OpTypeArray %uint %short_0", disassemble(optimize(self.module, "--skip-validation", *flags)))
