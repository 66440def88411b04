"""Unusual modules, on which --verify may not blame a pass that is right."""

import unittest

from opt.shader import shader
from support import assemble, run

TEXTURES = """%Image = OpTypeImage %float 1D 0 0 0 1 Unknown  %Texture = OpTypeSampledImage %Image
%Textures = OpTypeArray %Texture %u3  %all = OpTypePointer UniformConstant %Textures
%one = OpTypePointer UniformConstant %Texture  %textures = OpVariable %all UniformConstant
%zero = OpConstant %float 0  %index = OpVariable %given Input"""
BOUND = "OpDecorate %textures DescriptorSet 0  OpDecorate %textures Binding 1"


class Verifying(unittest.TestCase):
    def verdict(self, module, *flags):
        done = run("spry", "opt", "--verify", *flags, "-", "-o", "-", stdin=module)
        self.assertEqual(done.returncode, 0, done.stderr.decode())
        return done.stderr.decode()

    def test_untyped_pointers_differ_by_bytes_whatever_their_stride(self):
        module = shader(
            """%first = OpAccessChain %stored %list %u0 %u0  %last = OpAccessChain %stored %list %u0 %u3
            %apart = OpPtrDiff %uint %last %first  OpStore %out %apart""",
            head="OpCapability VariablePointersStorageBuffer",
            decorations="""OpDecorate %stored ArrayStride 4  OpDecorate %Words ArrayStride 4  OpDecorate %List Block
            OpMemberDecorate %List 0 Offset 0  OpDecorate %list DescriptorSet 0  OpDecorate %list Binding 1""",
            declarations="""%Words = OpTypeRuntimeArray %uint  %List = OpTypeStruct %Words
            %list_ptr = OpTypePointer StorageBuffer %List  %list = OpVariable %list_ptr StorageBuffer""",
        )
        self.assertIn("note: verified", self.verdict(module, "--convert-to-untyped"))

    def test_an_array_of_textures_with_a_stride_holds_descriptors(self):
        module = shader(
            """%i = OpLoad %uint %index  %picked = OpAccessChain %one %textures %i  %texture = OpLoad %Texture %picked
            %texel = OpImageSampleExplicitLod %v4float %texture %zero Lod %zero  OpStore %out %u1""",
            head="OpCapability Sampled1D",
            decorations=BOUND + " OpDecorate %Textures ArrayStride 8  OpDecorate %index BuiltIn LocalInvocationIndex",
            declarations=TEXTURES,
        )
        self.assertIn("note: verified", self.verdict(module, "--split-combined-image-sampler"))

    def test_a_payload_that_is_not_there_is_not_guessed(self):
        module = shader(
            "OpExecuteCallableNV %u0 %u1",
            head='OpCapability RayTracingNV  OpExtension "SPV_NV_ray_tracing"',
            model="RayGenerationKHR",
        )
        self.assertIn("names location 1, which has 0 payloads", self.verdict(module, "-O"))

    def test_a_store_to_a_read_only_buffer_proves_nothing(self):
        for decoration in ("OpDecorate %data NonWritable", "OpMemberDecorate %Data 1 NonWritable"):
            self.assertIn("is NonWritable", self.verdict(shader("OpStore %out %u1", decorations=decoration), "-O"))

    def test_half_a_layout_is_not_guessed(self):
        module = shader(
            "%last = OpAccessChain %stored %odd %u0 %u2  OpStore %last %u1",
            decorations="OpMemberDecorate %Odd 0 Offset 0  OpMemberDecorate %Odd 1 Offset 12",
            declarations="""%Three = OpTypeArray %uint %u3  %Odd = OpTypeStruct %Three %uint
            %odd_ptr = OpTypePointer StorageBuffer %Odd  %odd = OpVariable %odd_ptr StorageBuffer""",
        )
        self.assertIn("stated only in part", self.verdict(module, "-O"))

    def test_a_legalization_is_not_judged_halfway(self):
        module = shader(
            "%done = OpFunctionCall %void %copy %data",
            declarations="""%Local = OpTypeStruct %uint %uint  %local_ptr = OpTypePointer Function %Local
            %Copy = OpTypeFunction %void %local_ptr""",
            functions="""%copy = OpFunction %void None %Copy  %from = OpFunctionParameter %local_ptr  %start = OpLabel
            %both = OpLoad %Local %from  %first = OpCompositeExtract %uint %both 0
            %second = OpAccessChain %stored %data %u1  OpStore %second %first  OpReturn  OpFunctionEnd""",
        )
        done = run("spry", "opt", "--legalize-hlsl", "--validate-after-all", "-", "-o", "-", stdin=module)
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        self.assertIn("as one to another type", self.verdict(module, "--legalize-hlsl"))

    def test_the_vertices_of_a_fragment_input_take_no_locations(self):
        module = shader(
            "%at = OpAccessChain %given %corners %u1 %u1  %x = OpLoad %uint %at  OpStore %out %x",
            head='OpCapability FragmentBarycentricKHR  OpExtension "SPV_KHR_fragment_shader_barycentric"',
            decorations="OpDecorate %corners Location 0  OpDecorate %corners PerVertexKHR",
            declarations="""%Pair = OpTypeArray %uint %u2  %Corners = OpTypeArray %Pair %u3
            %corners_ptr = OpTypePointer Input %Corners  %corners = OpVariable %corners_ptr Input""",
            model="Fragment",
        )
        self.assertIn("note: verified", self.verdict(module, "--interface-variable-scalar-replacement"))

    def test_a_negative_stride_of_a_matrix_is_out_of_bounds(self):
        module = shader(
            """%first = OpAccessChain %stored %list %u0 %u0
            %matrix = OpCooperativeMatrixLoadKHR %Matrix %first %u0 %back
            OpCooperativeMatrixStoreKHR %first %matrix %u0 %u16  OpStore %out %u1""",
            head="""OpCapability CooperativeMatrixKHR  OpCapability VulkanMemoryModel
            OpExtension "SPV_KHR_cooperative_matrix" """,
            decorations="""OpDecorate %Words ArrayStride 4  OpDecorate %List Block  OpMemberDecorate %List 0 Offset 0
            OpDecorate %list DescriptorSet 0  OpDecorate %list Binding 1""",
            declarations="""%Words = OpTypeRuntimeArray %uint  %List = OpTypeStruct %Words  %int = OpTypeInt 32 1
            %list_ptr = OpTypePointer StorageBuffer %List  %list = OpVariable %list_ptr StorageBuffer
            %u16 = OpConstant %uint 16  %back = OpConstant %int -2
            %Matrix = OpTypeCooperativeMatrixKHR %uint %u3 %u16 %u16 %u2""",
        )
        self.assertIn("note: verified", self.verdict(module, "--convert-to-untyped"))

    def test_a_null_pointer_has_no_length(self):
        module = shader(
            """OpStore %slot %list  OpStore %slot %null  %got = OpLoad %list_ptr %slot
            %length = OpArrayLength %uint %got 0  OpStore %out %length""",
            decorations="""OpDecorate %Words ArrayStride 4  OpDecorate %List Block  OpMemberDecorate %List 0 Offset 0
            OpDecorate %list DescriptorSet 0  OpDecorate %list Binding 1  OpDecorate %slot Volatile""",
            declarations="""%Words = OpTypeRuntimeArray %uint  %List = OpTypeStruct %Words
            %list_ptr = OpTypePointer StorageBuffer %List  %list = OpVariable %list_ptr StorageBuffer
            %held = OpTypePointer Function %list_ptr  %null = OpConstantNull %list_ptr""",
            variables="%slot = OpVariable %held Function",
        )
        self.assertIn("no defined output", self.verdict(module, "--legalize-hlsl"))

    def test_many_zeros_may_all_lose_their_sign(self):
        """Each output ends a chain of products with zero. With so many, chance alone would leave one its sign."""
        stores = " ".join(
            f"%n{i} = OpIAdd %uint {f'%n{i - 1}' if i else '%u0'} %u1  %p{i} = OpAccessChain %vector %list %u0 %n{i}"
            f" %x{i} = OpLoad %v4float %p{i}  %y{i} = OpFMul %v4float %x{i} %zero  OpStore %p{i} %y{i}"
            for i in range(1500)
        )
        module = shader(
            stores,
            decorations="""OpDecorate %Rows ArrayStride 16  OpDecorate %List Block  OpMemberDecorate %List 0 Offset 0
            OpDecorate %list DescriptorSet 0  OpDecorate %list Binding 1""",
            declarations="""%Rows = OpTypeRuntimeArray %v4float  %List = OpTypeStruct %Rows
            %list_ptr = OpTypePointer StorageBuffer %List  %list = OpVariable %list_ptr StorageBuffer
            %vector = OpTypePointer StorageBuffer %v4float  %zero = OpConstantNull %v4float""",
            modes="LocalSize 8 1 1",
        )
        self.assertRegex(self.verdict(module, "-O"), r"note: verified.*and [1-9]\d* more within")

    def test_a_stage_without_workgroups_has_no_place_in_one(self):
        module = shader(
            "%i = OpLoad %uint %index  %half = OpShiftRightLogical %uint %i %u1  OpStore %out %half",
            head="OpCapability Tessellation",
            decorations="OpDecorate %index BuiltIn LocalInvocationIndex",
            declarations="%index = OpVariable %given Input",
            model="TessellationControl",
            modes="OutputVertices 4",
        )
        self.assertIn("no defined output", self.verdict(module, "-O"))

    def test_outputs_that_share_a_location_are_not_compared(self):
        module = shader(
            "OpStore %first %undefined  OpStore %second %u1  OpStore %out %u1",
            head="OpCapability Tessellation",
            declarations="""%result = OpTypePointer Output %uint  %undefined = OpUndef %uint
            %first = OpVariable %result Output %u2  %second = OpVariable %result Output""",
            model="TessellationControl",
            modes="OutputVertices 1",
        )
        self.assertIn("verified on 8 runs: 8 outputs", self.verdict(module, "-O"))

    def test_a_mark_on_a_list_of_textures_vouches_for_none(self):
        module = shader(
            """%i = OpLoad %uint %index  %picked = OpAccessChain %one %textures %i  %texture = OpLoad %Texture %picked
            %list = OpCompositeConstruct %Textures %texture %texture %texture  OpStore %copies %list
            %place = OpAccessChain %held %copies %u0  %copy = OpLoad %Texture %place
            %texel = OpImageSampleExplicitLod %v4float %copy %zero Lod %zero
            %red = OpCompositeExtract %float %texel 0  %bits = OpBitcast %uint %red  OpStore %out %bits""",
            head="OpCapability Sampled1D  OpCapability ShaderNonUniform",
            decorations=BOUND + " OpDecorate %list NonUniform  OpDecorate %index BuiltIn LocalInvocationIndex",
            declarations=f"""{TEXTURES}  %held = OpTypePointer Function %Texture
            %local_list = OpTypePointer Function %Textures""",
            variables="%copies = OpVariable %local_list Function",
            modes="LocalSize 3 1 1",
        )
        self.assertIn("note: verified", self.verdict(module, "-O"))

    def test_code_that_never_runs_costs_no_steps(self):
        module = shader(
            "OpStore %out %u1",
            declarations="%many = OpConstant %uint 300000  %Table = OpTypeArray %uint %many  %zeros = OpUndef %Table",
            functions="""%unused = OpFunction %void None %action  %start = OpLabel  %copy = OpCopyObject %Table %zeros
            OpReturn  OpFunctionEnd""",
            modes="LocalSize 1024 1 1",
        )
        self.assertIn("note: verified", self.verdict(module, "--strip-debug"))

    def test_a_helper_invocation_writes_its_locals_under_physical_addressing(self):
        module = assemble("""OpCapability Shader  OpCapability Addresses  OpCapability DemoteToHelperInvocation
        OpMemoryModel Physical32 GLSL450  OpEntryPoint Fragment %main "main"  OpExecutionMode %main OriginUpperLeft
        %void = OpTypeVoid  %action = OpTypeFunction %void  %bool = OpTypeBool  %local = OpTypePointer Function %bool
        %false = OpConstantFalse %bool  %true = OpConstantTrue %bool
        %main = OpFunction %void None %action  %entry = OpLabel  %flag = OpVariable %local Function %false
        OpDemoteToHelperInvocation  OpStore %flag %true  %set = OpLoad %bool %flag
        OpSelectionMerge %end None  OpBranchConditional %set %end %lost
        %lost = OpLabel  OpUnreachable  %end = OpLabel  OpReturn  OpFunctionEnd""")
        self.assertIn("note: verified", self.verdict(module, "-O"))
