"""spry run, on shaders whose results are known."""

import re
import unittest

from support import assemble, output, run

COMPUTE = """
OpCapability Shader
OpCapability GroupNonUniformArithmetic
OpCapability GroupNonUniformBallot
OpCapability GroupNonUniformShuffle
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
%uvec4 = OpTypeVector %uint 4
%Words = OpTypeRuntimeArray %uint
%Block = OpTypeStruct %Words
%Main = OpTypeFunction %void
%Input = OpTypePointer Input %uint
%Buffer = OpTypePointer StorageBuffer %Block
%Word = OpTypePointer StorageBuffer %uint
%Shared = OpTypePointer Workgroup %uint
%Local = OpTypePointer Function %uint
%true = OpConstantTrue %bool
%u0 = OpConstant %uint 0
%u1 = OpConstant %uint 1
%u2 = OpConstant %uint 2
%u3 = OpConstant %uint 3
%index = OpVariable %Input Input
%buffer = OpVariable %Buffer StorageBuffer
%shared = OpVariable %Shared Workgroup
{globals}
%main = OpFunction %void None %Main
%entry = OpLabel
%local = OpVariable %Local Function
%i = OpLoad %uint %index
%slot = OpAccessChain %Word %buffer %u0 %i
{body}
OpReturn
OpFunctionEnd
"""


def compute(body, size=4, decorations="", globals=""):
    text = COMPUTE.format(body=body, size=size, decorations=decorations, globals=globals)
    return assemble(text, "--target-env", "spv1.3")


def lines(module, *flags):
    return [line.strip() for line in output("spry", "run", *flags, stdin=module).decode().splitlines()[1:]]


def results(body, **options):
    """What each invocation leaves in %r; None where it is undefined."""
    values = [line.split()[-1] for line in lines(compute(body + "\nOpStore %slot %r", **options))]
    return [None if value == "undefined" else int(value) for value in values]


class Values(unittest.TestCase):
    def test_undefined_values_spread(self):
        self.assertEqual(results("%r = OpUDiv %uint %u3 %i"), [None, 3, 1, 1])
        self.assertEqual(results("%v = OpLoad %uint %local\n%r = OpIMul %uint %v %i"), [0, None, None, None])

    def test_phis_swap_at_once(self):
        body = """
            OpBranch %loop
            %loop = OpLabel
            %n = OpPhi %uint %u0 %entry %next %loop
            %r = OpPhi %uint %u1 %entry %other %loop
            %other = OpPhi %uint %u2 %entry %r %loop
            %next = OpIAdd %uint %n %u1
            %again = OpULessThan %bool %n %i
            OpLoopMerge %end %loop None
            OpBranchConditional %again %loop %end
            %end = OpLabel"""
        self.assertEqual(results(body), [1, 2, 1, 2])

    def test_spec_constant_operations(self):
        constants = "%five = OpSpecConstant %uint 5\n%square = OpSpecConstantOp %uint IMul %five %five"
        self.assertEqual(results("%r = OpIAdd %uint %square %i", globals=constants), [25, 26, 27, 28])

    def test_row_major_layout(self):
        decorations = """
            OpDecorate %Holder Block
            OpMemberDecorate %Holder 0 Offset 64
            OpMemberDecorate %Holder 0 RowMajor
            OpMemberDecorate %Holder 0 MatrixStride 16
            OpDecorate %holder DescriptorSet 2
            OpDecorate %holder Binding 5"""
        globals = """
            %vec2 = OpTypeVector %float 2
            %mat2 = OpTypeMatrix %vec2 2
            %Holder = OpTypeStruct %mat2
            %Holders = OpTypeArray %Holder %u3
            %Bound = OpTypePointer StorageBuffer %Holders
            %Column = OpTypePointer StorageBuffer %vec2
            %holder = OpVariable %Bound StorageBuffer
            %half = OpConstant %float 0.5
            %four = OpConstant %float 4
            %pair = OpConstantComposite %vec2 %half %four"""
        body = "%column = OpAccessChain %Column %holder %u2 %u0 %u1\nOpStore %column %pair"
        self.assertEqual(
            lines(compute(body, 1, decorations, globals)),
            ["set 2 binding 5 element 2 offset 68 = f32 0.5", "set 2 binding 5 element 2 offset 84 = f32 4"],
        )

    def test_the_seed_picks_the_inputs(self):
        module = compute("%v = OpLoad %uint %slot\nOpStore %slot %v", 16)
        self.assertEqual(lines(module), lines(module, "--seed=0"))
        self.assertNotEqual(lines(module), lines(module, "--seed=8"))


class Together(unittest.TestCase):
    def test_barriers_span_subgroups(self):
        body = """
            OpStore %shared %u0
            OpControlBarrier %u2 %u2 %u0
            %old = OpAtomicIAdd %uint %shared %u2 %u0 %i
            OpControlBarrier %u2 %u2 %u0
            %r = OpLoad %uint %shared"""
        self.assertEqual(results(body, size=40), [780] * 40)

    def test_scans_and_shuffles(self):
        self.assertEqual(results("%r = OpGroupNonUniformIAdd %uint %u3 InclusiveScan %i"), [0, 1, 3, 6])
        self.assertEqual(results("%r = OpGroupNonUniformUMin %uint %u3 ExclusiveScan %i"), [2**32 - 1, 0, 0, 0])
        self.assertEqual(results("%r = OpGroupNonUniformShuffleXor %uint %u3 %i %u1", size=3), [1, 0, None])

    def test_invocations_diverge_by_trip_and_reconverge(self):
        body = """
            OpBranch %loop
            %loop = OpLabel
            %n = OpPhi %uint %u0 %entry %next %loop
            %sum = OpPhi %uint %u0 %entry %more %loop
            %active = OpGroupNonUniformIAdd %uint %u3 Reduce %u1
            %more = OpIAdd %uint %sum %active
            %next = OpIAdd %uint %n %u1
            %again = OpULessThan %bool %n %i
            OpLoopMerge %end %loop None
            OpBranchConditional %again %loop %end
            %end = OpLabel
            %all = OpGroupNonUniformBallot %uvec4 %u3 %true
            %mask = OpCompositeExtract %uint %all 0
            %r = OpIMul %uint %mask %more"""
        self.assertEqual(results(body), [15 * 4, 15 * 7, 15 * 9, 15 * 10])

    def test_derivatives_of_the_fragment_coordinate(self):
        module = assemble("""
            OpCapability Shader
            OpMemoryModel Logical GLSL450
            OpEntryPoint Fragment %main "main" %in %out
            OpExecutionMode %main OriginUpperLeft
            OpDecorate %in BuiltIn FragCoord
            OpDecorate %out Location 1
            OpDecorate %out Component 2
            %void = OpTypeVoid
            %float = OpTypeFloat 32
            %vec2 = OpTypeVector %float 2
            %vec4 = OpTypeVector %float 4
            %Main = OpTypeFunction %void
            %In = OpTypePointer Input %vec4
            %Out = OpTypePointer Output %vec2
            %in = OpVariable %In Input
            %out = OpVariable %Out Output
            %main = OpFunction %void None %Main
            %entry = OpLabel
            %v = OpLoad %vec4 %in
            %xy = OpVectorShuffle %vec2 %v %v 0 1
            %d = OpDPdy %vec2 %xy
            OpStore %out %d
            OpReturn
            OpFunctionEnd""")
        self.assertEqual(
            lines(module)[-2:],
            ["invocation 3 location 1 component 2 = f32 0", "invocation 3 location 1 component 3 = f32 1"],
        )


class Refusals(unittest.TestCase):
    SPIN = "OpBranch %loop\n%loop = OpLabel\nOpLoopMerge %end %loop None\nOpBranch %loop\n%end = OpLabel"

    def test_reasons(self):
        for module, reason in [
            (compute(self.SPIN), b"does not end within its budget"),
            (compute("", size=2000), b"workgroup size"),
            (compute("%r = OpIAdd %uint %i %missing"), b"error"),
        ]:
            done = run("spry", "run", stdin=module)
            self.assertEqual((done.returncode, done.stdout), (1, b""))
            self.assertIn(reason, done.stderr)

    def test_verify_reports_only_checks_that_it_made(self):
        def verify(module):
            done = run("spry", "opt", "--compact-ids", "--verify", "-o", "-", stdin=module)
            self.assertEqual(done.returncode, 0)
            return done.stderr.decode()

        self.assertRegex(verify(compute("OpStore %slot %i")), "^note: verified on 8 runs: 32 outputs are equal")
        self.assertTrue(re.fullmatch("warning: not verified: .*workgroup size.*\n", verify(compute("", size=2000))))
        self.assertRegex(verify(compute("")), "^warning: not verified: .* has no defined output to compare")


if __name__ == "__main__":
    unittest.main()
