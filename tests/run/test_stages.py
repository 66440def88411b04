"""The stages and features beyond vertex, fragment and compute shaders, on modules whose results are known."""

import unittest

from support import assemble, output, run

TYPES = """
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%vec3 = OpTypeVector %float 3
%Main = OpTypeFunction %void
""" + "".join(f"%u{n} = OpConstant %uint {n}\n%f{n} = OpConstant %float {n}\n" for n in range(9))
BUFFER = """
%Words = OpTypeRuntimeArray %uint
%Block = OpTypeStruct %Words
%Buffer = OpTypePointer StorageBuffer %Block
%Word = OpTypePointer StorageBuffer %uint
%buffer = OpVariable %Buffer StorageBuffer
"""
BOUND = """
OpDecorate %Words ArrayStride 4
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
"""
INDEX = "%Input = OpTypePointer Input %uint\n%index = OpVariable %Input Input\n"
SCENE = """
%Scene = OpTypeAccelerationStructureKHR
%Bound = OpTypePointer UniformConstant %Scene
%scene = OpVariable %Bound UniformConstant
%ray = OpConstantComposite %vec3 %f1 %f2 %f3
"""
SCENE_BOUND = "OpDecorate %scene DescriptorSet 0\nOpDecorate %scene Binding 1\n"


def module(needs, entry, declarations, body, model="Logical GLSL450", function="%Main"):
    head = [f'OpExtension "{name}"' if name.startswith("SPV") else f"OpCapability {name}" for name in needs.split()]
    if "OpenCL" in model:
        head.append('%cl = OpExtInstImport "OpenCL.std"')
    start = f"%main = OpFunction %void None {function}" + ("\n%entry = OpLabel" if function == "%Main" else "")
    parts = [*head, f"OpMemoryModel {model}", f"OpEntryPoint {entry}", TYPES, declarations, start, body]
    return assemble("\n".join([*parts, "OpReturn", "OpFunctionEnd"]), "--target-env", "spv1.4")


class Stages(unittest.TestCase):
    def results(self, binary, *flags):
        """From each place to its value. The optimizer must keep them too."""
        verified = run("spry", "opt", "-O", "--verify", "-o", "-", stdin=binary)
        self.assertRegex(verified.stderr.decode(), "^note: verified on 8 runs")
        lines = output("spry", "run", *flags, stdin=binary).decode().splitlines()[1:]
        return {line.split(" = ")[0].strip(): line.split()[-1] for line in lines}

    def words(self, binary):
        return [int(value) for place, value in self.results(binary).items() if place.startswith("set 0 binding 0")]

    def test_a_patch_shares_its_outputs(self):
        entry = """TessellationControl %main "main" %index %out %sum
            OpExecutionMode %main OutputVertices 2
            OpDecorate %index BuiltIn InvocationId
            OpDecorate %out Location 0
            OpDecorate %sum Location 1
            OpDecorate %sum Patch"""
        declarations = """%Pair = OpTypeArray %uint %u2
            %Outs = OpTypePointer Output %Pair
            %Out = OpTypePointer Output %uint
            %out = OpVariable %Outs Output
            %sum = OpVariable %Out Output"""
        body = """%i = OpLoad %uint %index
            %mine = OpAccessChain %Out %out %i
            %value = OpIAdd %uint %i %u3
            OpStore %mine %value
            OpControlBarrier %u2 %u4 %u0
            %both = OpLoad %Pair %out
            %a = OpCompositeExtract %uint %both 0
            %b = OpCompositeExtract %uint %both 1
            %total = OpIAdd %uint %a %b
            OpStore %sum %total"""
        self.assertEqual(
            self.results(module("Tessellation", entry, INDEX + declarations, body)),
            {
                "vertex 0 location 0 component 0": "3",
                "location 1 component 0": "7",
                "vertex 1 location 0 component 0": "4",
            },
        )

    def test_a_vertex_holds_what_was_written_since_the_last(self):
        entry = """Geometry %main "main" %out
            OpExecutionMode %main InputPoints
            OpExecutionMode %main OutputPoints
            OpExecutionMode %main OutputVertices 3
            OpDecorate %out Location 0"""
        declarations = "%Out = OpTypePointer Output %uint\n%out = OpVariable %Out Output"
        body = "OpStore %out %u5\nOpEmitVertex\nOpEmitVertex\nOpEndPrimitive\nOpStore %out %u6\nOpEmitVertex"
        results = self.results(module("Geometry", entry, declarations, body))
        self.assertEqual([results.get(f"vertex {n} location 0 component 0") for n in range(3)], ["5", None, "6"])
        self.assertIn("invocation 0 act 2 OpEndPrimitive", results)

    def test_a_task_hands_on_its_payload(self):
        entry = 'TaskEXT %main "main" %payload\nOpExecutionMode %main LocalSize 1 1 1'
        declarations = """%Payload = OpTypePointer TaskPayloadWorkgroupEXT %uint
            %payload = OpVariable %Payload TaskPayloadWorkgroupEXT"""
        body = "OpStore %payload %u8\nOpEmitMeshTasksEXT %u3 %u2 %u1 %payload\n%never = OpLabel"
        results = self.results(module("MeshShadingEXT SPV_EXT_mesh_shader", entry, declarations, body))
        self.assertEqual(list(results.values()), ["8", "true", "3", "2", "1"])

    def test_a_trace_shows_its_ray_and_changes_its_payload(self):
        entry = 'RayGenerationKHR %main "main" %scene %payload %buffer' + BOUND + SCENE_BOUND
        declarations = "%Payload = OpTypePointer RayPayloadKHR %uint\n%payload = OpVariable %Payload RayPayloadKHR"
        body = """%world = OpLoad %Scene %scene
            OpStore %payload %u8
            OpTraceRayKHR %world %u0 %u7 %u0 %u0 %u0 %ray %f1 %ray %f6 %payload
            %hit = OpLoad %uint %payload
            %slot = OpAccessChain %Word %buffer %u0 %u0
            OpStore %slot %hit"""
        results = self.results(module("RayTracingKHR SPV_KHR_ray_tracing", entry, BUFFER + SCENE + declarations, body))
        self.assertEqual(results["invocation 0 act 0 OpTraceRayKHR word 10 component 0"], "6")
        self.assertEqual(results["invocation 0 act 0 OpTraceRayKHR word 11 component 0"], "8")
        self.assertIn(results["set 0 binding 0 offset 0"], "123")

    def test_a_ray_query_ends_and_remembers(self):
        entry = 'GLCompute %main "main" %scene %buffer\nOpExecutionMode %main LocalSize 1 1 1' + BOUND + SCENE_BOUND
        declarations = "%Query = OpTypeRayQueryKHR\n%Held = OpTypePointer Function %Query"
        body = """%query = OpVariable %Held Function
            %world = OpLoad %Scene %scene
            OpRayQueryInitializeKHR %query %world %u4 %u7 %ray %f1 %ray %f6
            OpBranch %loop
            %loop = OpLabel
            %more = OpRayQueryProceedKHR %bool %query
            OpLoopMerge %end %loop None
            OpBranchConditional %more %loop %end
            %end = OpLabel
            %flags = OpRayQueryGetRayFlagsKHR %uint %query
            %slot = OpAccessChain %Word %buffer %u0 %u0
            OpStore %slot %flags"""
        binary = module("Shader RayQueryKHR SPV_KHR_ray_query", entry, BUFFER + SCENE + declarations, body)
        self.assertEqual(self.words(binary), [4])

    def test_workgroup_blocks_alias_and_pointers_need_no_type(self):
        needs = "Shader WorkgroupMemoryExplicitLayoutKHR UntypedPointersKHR"
        needs += " SPV_KHR_workgroup_memory_explicit_layout SPV_KHR_untyped_pointers"
        entry = f"""GLCompute %main "main" %buffer %reals %whole
            OpExecutionMode %main LocalSize 1 1 1 {BOUND}
            OpDecorate %Reals Block
            OpMemberDecorate %Reals 0 Offset 4
            OpDecorate %Whole Block
            OpMemberDecorate %Whole 0 Offset 0
            OpMemberDecorate %Whole 1 Offset 4
            OpDecorate %reals Aliased
            OpDecorate %whole Aliased"""
        declarations = """%Reals = OpTypeStruct %float
            %Whole = OpTypeStruct %uint %uint
            %Shared = OpTypeUntypedPointerKHR Workgroup
            %reals = OpUntypedVariableKHR %Shared Workgroup %Reals
            %whole = OpUntypedVariableKHR %Shared Workgroup %Whole"""
        body = """%real = OpUntypedAccessChainKHR %Shared %Reals %reals %u0
            OpStore %real %f2
            %second = OpUntypedAccessChainKHR %Shared %Whole %whole %u1
            %bits = OpLoad %uint %second
            %slot = OpAccessChain %Word %buffer %u0 %u0
            OpStore %slot %bits"""
        self.assertEqual(self.words(module(needs, entry, BUFFER + declarations, body)), [0x40000000])

    def test_a_cooperative_product(self):
        needs = "Shader CooperativeMatrixKHR VulkanMemoryModel SPV_KHR_cooperative_matrix SPV_KHR_vulkan_memory_model"
        entry = f"""GLCompute %main "main" %buffer %index
            OpExecutionMode %main LocalSize 32 1 1 {BOUND}
            OpDecorate %index BuiltIn LocalInvocationIndex"""
        declarations = "".join(
            f"%{name} = OpTypeCooperativeMatrixKHR %uint %u3 %u2 %u2 %u{use}\n" for use, name in enumerate("ABC")
        )
        body = """%i = OpLoad %uint %index
            %mine = OpAccessChain %Word %buffer %u0 %i
            OpStore %mine %i
            %first = OpAccessChain %Word %buffer %u0 %u0
            %fifth = OpAccessChain %Word %buffer %u0 %u4
            %a = OpCooperativeMatrixLoadKHR %A %first %u0 %u2
            %b = OpCooperativeMatrixLoadKHR %B %fifth %u1 %u2
            %c = OpCompositeConstruct %C %u1
            %d = OpCooperativeMatrixMulAddKHR %C %a %b %c
            %twice = OpIAdd %C %d %d
            OpCooperativeMatrixStoreKHR %first %twice %u0 %u2"""
        binary = module(needs, entry, BUFFER + INDEX + declarations, body, "Logical Vulkan")
        # [0 1; 2 3] times [4 6; 5 7], plus 1, twice.
        self.assertEqual(self.words(binary)[:5], [12, 16, 48, 68, 4])

    def kernel(self, body, decorations=""):
        declarations = """%uchar = OpTypeInt 8 0
            %Global = OpTypePointer CrossWorkgroup %uint
            %Local = OpTypePointer Function %uint
            %Byte = OpTypePointer Function %uchar
            %Holder = OpTypePointer Function %Global
            %Kernel = OpTypeFunction %void %Global
            %minus = OpConstant %uint 0xFFFFFFFD
            %large = OpConstant %uint 0x01020304
            %real = OpConstant %float 2.5"""
        start = """%out = OpFunctionParameter %Global
            %entry = OpLabel
            %local = OpVariable %Local Function
            %holder = OpVariable %Holder Function
            OpStore %holder %out
            """
        end = """
            %base = OpLoad %Global %holder
            %slot = OpInBoundsPtrAccessChain %Global %base %u2
            OpStore %slot %r"""
        entry = f'Kernel %main "main"\n{decorations}'
        binary = module(
            "Kernel Addresses Int8", entry, declarations, start + body + end, "Physical32 OpenCL", "%Kernel"
        )
        return int(self.results(binary)["set 0 binding 0 offset 8"])

    def test_a_kernel_sees_a_variable_as_bytes(self):
        body = """OpStore %local %large
            %bytes = OpBitcast %Byte %local
            %second = OpPtrAccessChain %Byte %bytes %u1
            %byte = OpLoad %uchar %second
            %r = OpUConvert %uint %byte"""
        self.assertEqual(self.kernel(body), 3)

    def test_the_instructions_of_opencl(self):
        for call, result in [
            ("clz %u5", 29),
            ("rotate %large %u8", 0x02030401),
            ("s_hadd %minus %u6", 1),
            ("u_add_sat %minus %u6", 0xFFFFFFFF),
            ("u_sub_sat %u2 %u6", 0),
            ("s_sub_sat %u2 %u6", 0xFFFFFFFC),
            ("s_abs_diff %minus %u6", 9),
            ("s_mul_hi %minus %u6", 0xFFFFFFFF),
            ("u_mad_hi %minus %u6 %u2", 7),
            ("s_max %minus %u1", 1),
            ("select %u1 %u2 %u4", 2),
        ]:
            with self.subTest(call):
                self.assertEqual(self.kernel(f"%r = OpExtInst %uint %cl {call}"), result)
        for call, result in [("round %real", 3), ("rint %real", 2), ("hypot %f3 %f4", 5), ("native_sqrt %f4", 2)]:
            with self.subTest(call):
                self.assertEqual(self.kernel(f"%x = OpExtInst %float %cl {call}\n%r = OpConvertFToU %uint %x"), result)

    def test_conversions_round_and_saturate_as_they_are_told(self):
        to_float = "%x = OpConvertUToF %float %minus\n%r = OpBitcast %uint %x"
        for body, decoration, result in [
            ("%r = OpConvertFToU %uint %real", "%r FPRoundingMode RTP", 3),
            ("%x = OpFNegate %float %real\n%r = OpConvertFToS %uint %x", "%r FPRoundingMode RTN", 0xFFFFFFFD),
            ("%x = OpFNegate %float %real\n%r = OpConvertFToU %uint %x", "%r SaturatedConversion", 0),
            ("%x = OpUConvert %uchar %large\n%r = OpUConvert %uint %x", "%x SaturatedConversion", 255),
            (to_float, "%x FPRoundingMode RTZ", 0x4F7FFFFF),
            (to_float, "%x FPRoundingMode RTP", 0x4F800000),
        ]:
            with self.subTest(decoration):
                self.assertEqual(self.kernel(body, f"OpDecorate {decoration}"), result)


if __name__ == "__main__":
    unittest.main()
