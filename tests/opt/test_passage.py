"""A value goes only where the module allows, and no operand becomes a constant that the validator refuses."""

import unittest

from opt.shader import loop, optimized, shader
from support import assemble, disassemble, optimize

STOP = "%key = OpLoad %uint %slot  %stop = OpIEqual %bool %i %key"
SLOT = "%slot = OpAccessChain %stored %data %u0"


def early_return(result_type, first, second):
    """A function that returns from inside a loop, and uses %late, which is made there, after the loop."""
    trip = f"{first} {STOP} %quit = OpIEqual %bool %key %u3  OpSelectionMerge %on None"
    trip += " OpBranchConditional %quit %early %on  %early = OpLabel  OpReturnValue %soon  %on = OpLabel " + second
    body = loop(trip, "%stop")
    return (
        f"%pick = OpFunction {result_type} None %gives %start = OpLabel {SLOT} {body} OpReturnValue %late OpFunctionEnd"
    )


class Returns(unittest.TestCase):
    def test_a_struct_with_offsets_travels_through_phis(self):
        read = "%at{0} = OpAccessChain %pair_ptr %v %u{0}  %{1} = OpLoad %Pair %at{0}"
        offsets = "".join(
            f" OpMemberDecorate %{s} {i} Offset {16 * i * k}" for s, k in (("Pair", 1), ("Both", 2)) for i in (0, 1)
        )
        module = shader(
            "%r = OpFunctionCall %Pair %pick  %x = OpCompositeExtract %uint %r 1  OpStore %out %x",
            decorations="OpDecorate %Both Block OpDecorate %v DescriptorSet 0 OpDecorate %v Binding 1" + offsets,
            declarations="""%Pair = OpTypeStruct %uint %uint  %Both = OpTypeStruct %Pair %Pair
%gives = OpTypeFunction %Pair  %pair_ptr = OpTypePointer StorageBuffer %Pair  %p = OpTypePointer StorageBuffer %Both
%v = OpVariable %p StorageBuffer""",
            functions=early_return("%Pair", read.format(0, "soon"), read.format(1, "late")),
        )
        self.assertEqual(optimized(module, "--merge-return").count("OpReturnValue"), 1)
        self.assertNotIn("OpFunctionCall", optimized(module, "--inline-entry-points-exhaustive"))

    def test_the_returns_of_a_sampler_stay_apart(self):
        module = shader(
            "%r = OpFunctionCall %Sampler %pick",
            decorations="OpDecorate %v DescriptorSet 0 OpDecorate %v Binding 1",
            declarations="""%Sampler = OpTypeSampler  %gives = OpTypeFunction %Sampler
%p = OpTypePointer UniformConstant %Sampler  %v = OpVariable %p UniformConstant""",
            functions=early_return("%Sampler", "%soon = OpLoad %Sampler %v", "%late = OpLoad %Sampler %v"),
        )
        self.assertEqual(optimized(module, "--merge-return").count("OpReturnValue"), 2)


class Pointers(unittest.TestCase):
    def test_a_pointer_into_a_matrix_does_not_become_a_variable_pointer(self):
        trip = f"""%at = OpAccessChain %cell %v %u0 %i %u0 {STOP} %last = OpIEqual %bool %i %u1
OpSelectionMerge %on None  OpBranchConditional %last %done %on  %on = OpLabel"""
        module = shader(
            SLOT + loop(trip, "%stop").replace("%again None", "%again Unroll") + "OpStore %at %zero",
            "OpCapability VariablePointers",
            """OpDecorate %M Block OpDecorate %v DescriptorSet 0 OpDecorate %v Binding 1 OpMemberDecorate %M 0 Offset 0
OpMemberDecorate %M 0 ColMajor OpMemberDecorate %M 0 MatrixStride 16""",
            """%mat = OpTypeMatrix %v4float 4  %M = OpTypeStruct %mat  %p = OpTypePointer StorageBuffer %M
%cell = OpTypePointer StorageBuffer %float  %zero = OpConstantNull %float  %v = OpVariable %p StorageBuffer""",
        )
        for flag in ("-O", "--loop-unroll", "--loop-unroll-partial=2"):
            self.assertNotIn("OpPhi %_ptr", optimized(module, flag))

    def test_a_pointer_that_was_never_set_is_not_loaded_from_directly(self):
        module = shader(
            "%p = OpLoad %stored %holder  %x = OpLoad %uint %p  OpStore %out %x",
            "OpCapability VariablePointers",
            declarations="%holds = OpTypePointer Function %stored",
            variables="%holder = OpVariable %holds Function",
        )
        self.assertIn("OpCopyObject", optimized(module, "-O"))

    def test_a_rounded_conversion_is_only_stored(self):
        module = shader(
            """%wide = OpLoad %v4float %from  %narrow = OpFConvert %v4half %wide  OpStore %to %narrow
%at = OpAccessChain %one_ptr %to %u1  %part = OpLoad %half %at  OpStore %other %part""",
            "OpCapability Float16 OpCapability StorageInputOutput16",
            "OpDecorate %narrow FPRoundingMode RTZ OpDecorate %from Location 0 OpDecorate %to Location 0 "
            "OpDecorate %other Location 1",
            """%half = OpTypeFloat 16  %v4half = OpTypeVector %half 4  %from_ptr = OpTypePointer Input %v4float
%to_ptr = OpTypePointer Output %v4half  %one_ptr = OpTypePointer Output %half  %from = OpVariable %from_ptr Input
%to = OpVariable %to_ptr Output  %other = OpVariable %one_ptr Output""",
            model="Fragment",
        )
        self.assertNotIn("OpCompositeExtract", optimized(module, "-O"))


def known_late(name, value, type_name="%uint"):
    """A value that only folding shows to be a constant."""
    return f"{name} = OpIAdd {type_name} {value} %u0 "


class Constants(unittest.TestCase):
    def shielded(self, module):
        return [optimized(module, flag).count("OpCopyObject") for flag in ("-O", "--ccp")]

    def test_mesh_counts(self):
        for count, shields in (("%u3", 1), ("%u1", 0)):
            module = shader(
                known_late("%n", count) + "OpSetMeshOutputsEXT %n %n",
                'OpCapability MeshShadingEXT OpExtension "SPV_EXT_mesh_shader"',
                model="MeshEXT",
                modes="LocalSize 1 1 1,OutputVertices 3,OutputPrimitivesEXT 1,OutputTrianglesEXT",
            )
            self.assertEqual(self.shielded(module), [shields] * 2)

    def test_untyped_indexes_and_sizes(self):
        module = shader(
            known_late("%n", "%minus", "%int")
            + known_late("%size", "%u3")
            + "%at = OpUntypedAccessChainKHR %untyped %Row %data %n  OpCopyMemorySized %at %data %size",
            'OpCapability UntypedPointersKHR OpExtension "SPV_KHR_untyped_pointers"',
            "OpDecorate %Row ArrayStride 4",
            """%int = OpTypeInt 32 1  %minus = OpConstant %int -1  %Row = OpTypeArray %uint %u2
%untyped = OpTypeUntypedPointerKHR StorageBuffer""",
        )
        self.assertEqual(self.shielded(module), [2, 2])

    def test_the_scope_of_a_kernel(self):
        module = assemble("""OpCapability Kernel OpCapability Addresses OpMemoryModel Physical32 OpenCL
OpEntryPoint Kernel %main "main"  %void = OpTypeVoid  %uint = OpTypeInt 32 0  %action = OpTypeFunction %void
%none = OpConstant %uint 0  %odd = OpConstant %uint 77
%main = OpFunction %void None %action  %entry = OpLabel
%scope = OpIAdd %uint %odd %none  OpMemoryBarrier %scope %none  OpReturn  OpFunctionEnd""")
        self.assertRegex(disassemble(optimize(module, "-O")), r"(%\w+) = OpCopyObject.*\nOpMemoryBarrier \1 %uint_0")


class Promotion(unittest.TestCase):
    def test_a_lane_that_turns_out_to_be_past_the_end(self):
        module = shader(
            "%n = OpLoad %uint %index  %at = OpAccessChain %local %pair %n  %x = OpLoad %uint %at  OpStore %out %x",
            declarations="%v2uint = OpTypeVector %uint 2  %pair_ptr = OpTypePointer Function %v2uint",
            variables="%index = OpVariable %local Function %u3  %pair = OpVariable %pair_ptr Function",
        )
        self.assertNotIn("OpLoad", optimized(module, "--ssa-rewrite"))

    def test_pointers_into_two_buffers_meet_in_a_phi_only_with_the_wider_capability(self):
        body = """%far = OpAccessChain %stored %v %u0  OpStore %holder %in  %x = OpLoad %uint %in
%c = OpIEqual %bool %x %u0  OpSelectionMerge %join None  OpBranchConditional %c %then %join
%then = OpLabel  OpStore %holder %far  OpBranch %join  %join = OpLabel  %p = OpLoad %stored %holder  OpStore %p %u1"""
        for capability, phis in (("VariablePointersStorageBuffer", 0), ("VariablePointers", 1)):
            module = shader(
                body,
                f"OpCapability {capability}",
                "OpDecorate %v DescriptorSet 0 OpDecorate %v Binding 1",
                "%holds = OpTypePointer Function %stored  %v = OpVariable %data_ptr StorageBuffer",
                variables="%holder = OpVariable %holds Function",
            )
            self.assertEqual(optimized(module, "-O").count("OpPhi"), phis)

    def test_a_decorated_number_type_is_not_declared_again(self):
        module = shader(
            "%x = OpLoad %uint %in  %y = OpLoad %Data %data  %z = OpCompositeExtract %uint %y 1  OpStore %out %z",
            decorations="OpDecorate %uint SingleElementVectorINTEL",
            head='OpCapability VectorComputeINTEL OpExtension "SPV_INTEL_vector_compute"',
        )
        text = disassemble(optimize(module, "--reduce-load-size"))
        self.assertEqual((text.count("OpTypeInt"), text.count("OpLoad %_struct")), (1, 0))


class DeadCode(unittest.TestCase):
    def test_a_continue_target_that_never_runs_may_use_a_block_that_is_written_later(self):
        module = shader("""OpBranch %head  %head = OpLabel  OpLoopMerge %done %again None  OpBranch %done
%stray = OpLabel  %x = OpLoad %uint %in  OpBranch %again
%again = OpLabel  OpStore %out %x  OpBranch %head  %done = OpLabel""")
        self.assertIn("OpUndef", optimized(module, "--strip-debug"))
