"""The transforms of src/transform/module.h, by what their output computes and by properties that it must have."""

import random
import re
import struct
import unittest

from support import TESTS, assemble, disassemble, optimize, output, run

SHADER = """
OpCapability Shader
{head}
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %index
OpExecutionMode %main LocalSize {size} 1 1
OpDecorate %index BuiltIn LocalInvocationIndex
OpDecorate %Words ArrayStride 4
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
{decorations}
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%vec2 = OpTypeVector %float 2
%vec3 = OpTypeVector %float 3
%uvec3 = OpTypeVector %uint 3
%uvec4 = OpTypeVector %uint 4
%Words = OpTypeRuntimeArray %uint
%Block = OpTypeStruct %Words
%Main = OpTypeFunction %void
%Input = OpTypePointer Input %uint
%Buffer = OpTypePointer StorageBuffer %Block
%Word = OpTypePointer StorageBuffer %uint
%u0 = OpConstant %uint 0
%u1 = OpConstant %uint 1
%u2 = OpConstant %uint 2
%u3 = OpConstant %uint 3
%u100 = OpConstant %uint 100
%index = OpVariable %Input Input
%buffer = OpVariable %Buffer StorageBuffer
{declarations}
%main = OpFunction %void None %Main
%entry = OpLabel
%i = OpLoad %uint %index
%slot = OpAccessChain %Word %buffer %u0 %i
{body}
OpStore %slot %result
OpReturn
OpFunctionEnd
"""


def shader(body, size=1, head="", decorations="", declarations=""):
    text = SHADER.format(body=body, size=size, head=head, decorations=decorations, declarations=declarations)
    return assemble(text, "--target-env", "spv1.3")


def results(module):
    return [int(word) for word in re.findall(r"= u32 (\d+)", output("spry", "run", "-", stdin=module).decode())]


def float_bits(value):
    return struct.unpack("I", struct.pack("f", value))[0]


def pass_inputs(*groups):
    """The modules of the text tests in these groups."""
    folder = TESTS / "passes"
    for path in sorted(path for group in groups for path in folder.glob(f"{group}/*.spvasm")):
        text = path.read_text().partition("; After:")[0]
        if "; Include: compute" in text and "; Error:" not in text and "; Env:" not in text and "Debug" not in text:
            yield path.stem, re.sub(r"(?m)^; Include: (.+)$", lambda m: (folder / f"{m[1]}.inc").read_text(), text)


class AmdInstructions(unittest.TestCase):
    def replaced(self, extension, body, **parts):
        head = f'OpExtension "SPV_AMD_{extension}"\n%amd = OpExtInstImport "SPV_AMD_{extension}"'
        return results(optimize(shader(body, head=head, **parts), "--amd-ext-to-khr"))

    def test_trinary(self):
        """The base-3 digits of the invocation's index, less one, are the operands."""
        digits = [[i % 3 - 1, i // 3 % 3 - 1, i // 9 - 1] for i in range(27)]
        body = """%third = OpUDiv %uint %i %u3\n%d2 = OpUDiv %uint %third %u3
            %d0 = OpUMod %uint %i %u3\n%d1 = OpUMod %uint %third %u3\n"""
        body += "".join(
            f"%U{n} = OpISub %uint %d{n} %u1\n%S{n} = OpCopyObject %uint %U{n}\n%F{n} = OpConvertSToF %float %U{n}\n"
            for n in range(3)
        )
        for kind, order in ("U", lambda x: x % 2**32), ("S", int), ("F", int):
            for place, name in enumerate(["Min", "Mid", "Max"]):
                type_, cast = ("%float", "OpConvertFToS") if kind == "F" else ("%uint", "OpCopyObject")
                pick = f"%r = OpExtInst {type_} %amd {kind}{name}3AMD %{kind}0 %{kind}1 %{kind}2"
                got = self.replaced("shader_trinary_minmax", f"{body}{pick}\n%result = {cast} %uint %r", size=27)
                self.assertEqual(got, [sorted(three, key=order)[place] % 2**32 for three in digits], kind + name)

    def test_swizzles_give_zero_for_an_inactive_source(self):
        body = """%data = OpIAdd %uint %i %u100\n%active = OpINotEqual %bool %i %u2
            OpSelectionMerge %end None\nOpBranchConditional %active %then %end
            %then = OpLabel\n%moved = OpExtInst %uint %amd {} %data %pattern\nOpBranch %end
            %end = OpLabel\n%result = OpPhi %uint %moved %then %u1 %entry"""
        for name, pattern, source in (
            ("SwizzleInvocationsAMD", "%uvec4 %u2 %u3 %u0 %u0", lambda i: i // 4 * 4 + [2, 3, 0, 0][i % 4]),
            ("SwizzleInvocationsMaskedAMD", "%uvec3 %u3 %u2 %u1", lambda i: (i & 3 | 2) ^ 1),
        ):
            declarations = f"%pattern = OpConstantComposite {pattern}"
            got = self.replaced("shader_ballot", body.format(name), size=8, declarations=declarations)
            self.assertEqual(got, [1 if i == 2 else 0 if source(i) == 2 else 100 + source(i) for i in range(8)])

    def test_write_invocation_and_masked_count(self):
        write = """%own = OpCompositeConstruct %uvec3 %i %i %i\n%new = OpCompositeConstruct %uvec3 %u0 %u100 %u0
            %r = OpExtInst %uvec3 %amd WriteInvocationAMD %own %new %u2\n%result = OpCompositeExtract %uint %r 1"""
        self.assertEqual(self.replaced("shader_ballot", write, size=4), [0, 1, 100, 3])
        count = "%result = OpExtInst %uint %amd MbcntAMD %u100"
        self.assertEqual(self.replaced("shader_ballot", count, size=8), [0, 0, 0, 1, 1, 1, 2, 3])

    def test_cube_faces(self):
        body = """%face = OpExtInst %float %amd CubeFaceIndexAMD %p\n%st = OpExtInst %vec2 %amd CubeFaceCoordAMD %p
            %all = OpCompositeConstruct %vec3 %face %st\n%r = OpVectorExtractDynamic %float %all %i
            %result = OpBitcast %uint %r"""
        for direction, expected in (
            ((4, 1, 2), (0, 0.25, 0.375)),
            ((-4, 1, 2), (1, 0.75, 0.375)),
            ((1, 4, 2), (2, 0.625, 0.75)),
            ((1, -4, 2), (3, 0.625, 0.25)),
            ((1, 2, 4), (4, 0.625, 0.25)),
            ((1, 2, -4), (5, 0.375, 0.25)),
            ((4, 4, 4), (4, 1, 0)),
        ):
            declarations = "".join(f"%c{n} = OpConstant %float {x}\n" for n, x in enumerate(direction))
            declarations += "%p = OpConstantComposite %vec3 %c0 %c1 %c2"
            got = self.replaced("gcn_shader", body, size=3, declarations=declarations)
            self.assertEqual(got, list(map(float_bits, expected)), direction)


class ChangedResults(unittest.TestCase):
    def test_only_relaxed_arithmetic_rounds_to_half(self):
        body = "%x = OpFAdd %float %big %one\n%result = OpConvertFToU %uint %x"
        declarations = "%big = OpConstant %float 2048\n%one = OpConstant %float 1"
        plain = shader(body, declarations=declarations)
        relaxed = shader(body, declarations=declarations, decorations="OpDecorate %x RelaxedPrecision")
        self.assertEqual(results(optimize(plain, "--convert-relaxed-to-half")), [2049])
        self.assertEqual(results(optimize(relaxed, "--convert-relaxed-to-half")), [2048])
        self.assertEqual(results(optimize(plain, "--relax-float-ops", "--convert-relaxed-to-half")), [2048])

    def test_a_derivative_in_a_compute_shader_becomes_zero(self):
        module = shader("%x = OpConvertUToF %float %u1\n%d = OpFwidth %float %x\n%result = OpBitcast %uint %d")
        done = run("spirv-opt", "--skip-validation", "--replace-invalid-opcode", "-", "-o", "-", stdin=module)
        self.assertIn("removed an OpFwidth, which the GLCompute stage cannot run", done.stderr.decode())
        self.assertEqual(results(done.stdout), [0])

    def test_a_derivative_in_a_fragment_shader_stays(self):
        text = (TESTS / "passes/precision/half-loop.spvasm").read_text().partition("; After:")[0]
        module = assemble(text, "--target-env", "spv1.3")
        self.assertIn("OpDPdx", disassemble(optimize(module, "--replace-invalid-opcode")))


class KeptResults(unittest.TestCase):
    def test_the_interpreter_agrees(self):
        flags = ["--code-sink", "--workaround-1209", "--wrap-opkill", "--upgrade-memory-model", "--canonicalize-ids"]
        flags += ["--fix-func-call-param", "--remove-dont-inline", "--strip-debug", "--trim-capabilities"]
        verified = 0
        for name, text in pass_inputs("drivers", "inline", "promote"):
            module = assemble(text, "--target-env", "spv1.3")
            done = run("spry", "opt", "--before-hlsl-legalization", "--verify", *flags, "-", "-o", "-", stdin=module)
            self.assertEqual(done.returncode, 0, f"{name}: {done.stderr.decode()}")
            verified += b"verified on" in done.stderr
        self.assertGreater(verified, 5)


class CanonicalIds(unittest.TestCase):
    BODY = "%a = OpIMul %uint %i %u3\n%b = OpISub %uint %a %u1\n%c = OpNot %uint %b\n%result = OpIAdd %uint %c %u2"

    def test_the_old_numbers_do_not_matter(self):
        module = shader(self.BODY)
        text = re.sub(r"%(\d+)", lambda m: f"%{500 - 3 * int(m[1])}", disassemble(module, "--raw-id"))
        renumbered = assemble(text, "--preserve-numeric-ids", "--target-env", "spv1.3")
        self.assertNotEqual(renumbered, module)
        self.assertEqual(optimize(renumbered, "--canonicalize-ids"), optimize(module, "--canonicalize-ids"))

    def test_a_new_declaration_leaves_the_code_as_it_was(self):
        def code(module):
            return disassemble(module, "--raw-id").partition("OpFunction ")[2]

        modules = [shader(self.BODY), shader(self.BODY, declarations="%seven = OpConstant %float 7")]
        self.assertNotEqual(*map(code, modules))
        self.assertEqual(*(code(optimize(module, "--canonicalize-ids")) for module in modules))


DEBUG_GLOBALS = """
%dbg_uint = OpTypeInt 32 0
%dbg_0 = OpConstant %dbg_uint 0
%dbg_4 = OpConstant %dbg_uint 4
%dbg_32 = OpConstant %dbg_uint 32
%dbg_source = OpExtInst %void %dbg DebugSource %dbg_text
%dbg_unit = OpExtInst %void %dbg DebugCompilationUnit %dbg_4 %dbg_4 %dbg_source %dbg_4
%dbg_type = OpExtInst %void %dbg DebugTypeBasic %dbg_text %dbg_32 %dbg_4 %dbg_0
%dbg_plain = OpExtInst %void %dbg DebugExpression
%dbg_local = OpExtInst %void %dbg DebugLocalVariable %dbg_text %dbg_type %dbg_source %dbg_4 %dbg_4 %dbg_unit %dbg_0
"""


def with_debug_information(text, rng):
    """Adds lines, scopes, and records of variables and values at random places."""
    head, code = re.split(r"(?m)^(?=\S+ = OpFunction )", re.sub(r"(?m)^;.*\n", "", text), maxsplit=1)
    head = head.replace("%glsl =", 'OpExtension "SPV_KHR_non_semantic_info"\n%glsl =', 1)
    head = head.replace("OpMemoryModel", '%dbg = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"\nOpMemoryModel', 1)
    head = re.sub(r"(?m)^(?=OpDecorate)", '%dbg_text = OpString "x"\nOpName %main "main"\n', head, count=1)
    declared = re.search(r"(\S+) = OpTypeInt 32 0", head)
    extra = DEBUG_GLOBALS
    if declared:
        extra = extra.replace("%dbg_uint = OpTypeInt 32 0", "").replace("%dbg_uint", declared[1])
    lines, records, follows_merge = [], [], False
    for line in code.splitlines():
        if not follows_merge and re.search(r"Op(?!Function\b|FunctionEnd|FunctionParameter|Label|Phi|Variable)", line):
            choices = [*records, "DebugScope %dbg_unit", "DebugLine %dbg_source %dbg_4 %dbg_32 %dbg_0 %dbg_0"]
            for choice in choices:
                if rng.random() < 0.6:
                    lines.append(f"%dbg_at{len(lines)} = OpExtInst %void %dbg {choice}")
            lines.append(f"OpLine %dbg_text {rng.randrange(1, 9)} 0")
            records = []
        if match := re.match(r"(\S+) = Op(?!Function |FunctionParameter)(\w+) (?!%void)", line):
            kind = "DebugDeclare" if match[2] == "Variable" else "DebugValue"
            records.append(f"{kind} %dbg_local {match[1]} %dbg_plain")
        follows_merge = "Merge " in line
        lines.append(line)
    return head + extra + "\n".join(lines)


def code_up_to_ids(module):
    """The functions, with each global spelled out and the other ids numbered in order."""
    head, _, code = disassemble(module, "--raw-id").partition(" = OpFunction ")
    spelled = {}
    for name, definition in re.findall(r"(?m)^(%\d+) = (.*)$", head):
        spelled[name] = "(" + re.sub(r"%\d+", lambda m: spelled.get(m[0], "?"), definition) + ")"
    numbers = {}
    return re.sub(r"%\d+", lambda m: spelled.get(m[0]) or f"%{numbers.setdefault(m[0], len(numbers))}", code)


class DebugInformation(unittest.TestCase):
    def test_stripping_before_or_after_optimizing_gives_the_same_code(self):
        rng = random.Random(1)
        inputs = list(pass_inputs("components", "inline", "join", "promote", "propagate", "simplify", "sweep"))
        for name, text in rng.sample(inputs, 24):
            module = assemble(with_debug_information(text, rng), "--target-env", "spv1.3")
            for recipe in "-O", "-Os":
                with self.subTest(name=name, recipe=recipe):
                    before = optimize(module, "--strip-debug", recipe)
                    after = optimize(module, recipe, "--strip-debug")
                    self.assertEqual(code_up_to_ids(before), code_up_to_ids(after))
