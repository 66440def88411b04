"""Rules on operations. A row is code with «right¦wrong» in it, and a part of the message that the wrong form gets."""

import re
import unittest

from support import assemble, run

CHOICE = re.compile("«(.*?)¦(.*?)»")

# Each name is declared only if the code uses it. %u3 is the unsigned constant 3, %v3f a type, and %_v3f a value of it.
DECLARATIONS = {
    "void": "OpTypeVoid",
    "b": "OpTypeBool",
    "u": "OpTypeInt 32 0",
    "i": "OpTypeInt 32 1",
    "c": "OpTypeInt 8 0",
    "l": "OpTypeInt 64 0",
    "f": "OpTypeFloat 32",
    "h": "OpTypeFloat 16",
    "d": "OpTypeFloat 64",
    "bf": "OpTypeFloat 16 BFloat16KHR",
    "m2x3": "OpTypeMatrix %v3f 2",
    "m3x2": "OpTypeMatrix %v2f 3",
    "m3x3": "OpTypeMatrix %v3f 3",
    "m4x3": "OpTypeMatrix %v3f 4",
    "uu": "OpTypeStruct %u %u",
    "uu_too": "OpTypeStruct %u %u",
    "fi": "OpTypeStruct %f %i",
    "sparse": "OpTypeStruct %u %v4f",
    "pair": "OpTypeArray %u %u2",
    "words": "OpTypeArray %u %u8",
    "sampler": "OpTypeSampler",
    "tex": "OpTypeImage %f 2D 0 0 0 1 Unknown",
    "cube": "OpTypeImage %f Cube 0 0 0 1 Unknown",
    "volume": "OpTypeImage %f 3D 0 0 0 1 Unknown",
    "multi": "OpTypeImage %f 2D 0 0 1 1 Unknown",
    "store": "OpTypeImage %u 2D 0 0 0 2 R32ui",
    "wide": "OpTypeImage %u 2D 0 0 0 2 Rgba32ui",
    "input": "OpTypeImage %f SubpassData 0 0 0 2 Unknown",
    "stex": "OpTypeSampledImage %tex",
    "scube": "OpTypeSampledImage %cube",
    "svolume": "OpTypeSampledImage %volume",
    "origin": "OpConstantNull %v2i",
    "no": "OpConstantFalse %b",
    "scene": "OpTypeAccelerationStructureKHR",
    "query": "OpTypeRayQueryKHR",
    "hit": "OpTypeHitObjectEXT",
    "ma": "OpTypeCooperativeMatrixKHR %f %u3 %u16 %u8 %u0",
    "mb": "OpTypeCooperativeMatrixKHR %f %u3 %u8 %u16 %u1",
    "mc": "OpTypeCooperativeMatrixKHR %f %u3 %u16 %u16 %u2",
    "mu": "OpTypeCooperativeMatrixKHR %u %u3 %u16 %u16 %u2",
    "msmall": "OpTypeCooperativeMatrixKHR %f %u3 %u8 %u8 %u2",
    "size": "OpSpecConstant %u 16",
    "mspec": "OpTypeCooperativeMatrixKHR %f %u3 %size %size %u2",
    "cv4": "OpTypeVectorIdEXT %f %u4",
    "layout": "OpTypeTensorLayoutNV %u2 %u0",
    "tensor": "OpTypeTensorARM %f %u2",
    "event": "OpTypeEvent",
    "device_event": "OpTypeDeviceEvent",
    "reader": "OpTypePipe ReadOnly",
    "writer": "OpTypePipe WriteOnly",
    "entry": "OpTypeFunction %void",
}
FAMILIES = [
    (r"u(\d+)", r"OpConstant %u \1"),
    (r"v(\d)(\w)", r"OpTypeVector %\2 \1"),
    (r"_(\w+)", r"OpUndef %\1"),
    (r"p([A-Z][A-Za-z]+)_(\w+)", r"OpTypePointer \1 %\2"),
    (r"([A-Z][A-Za-z]+)_(\w+)", r"OpVariable %p\1_\2 \1"),
]
MODES = {
    "Fragment": ["OriginUpperLeft"],
    "GLCompute": ["LocalSize 2 2 1"],
    "TaskEXT": ["LocalSize 1 1 1"],
    "MeshEXT": ["LocalSize 1 1 1", "OutputPoints", "OutputVertices 3", "OutputPrimitivesEXT 1"],
    "Geometry": ["InputPoints", "OutputPoints", "OutputVertices 1", "Invocations 1"],
}
PREAMBLE = ("OpCapability", "OpExtension", "OpExtInstImport", "OpExecutionMode", "OpString", "OpDecorate")
GLOBAL = ("OpType", "OpSpecConstant")


def declare(name, declared):
    matches = (found.expand(form) for pattern, form in FAMILIES if (found := re.fullmatch(pattern, name)))
    text = DECLARATIONS.get(name) or next(matches, None)
    if text and name not in declared:
        for part in re.findall(r"%(\w+)", text):
            declare(part, declared)
        declared[name] = text


def module(code, model, needs):
    """Statements are separated by semicolons. One that starts with its type gets a result id."""
    model = re.match(r"(?:in (\w+);)?", code)[1] or model
    lines = [line.strip() for line in code.split(";") if line.strip() and not line.startswith("in ")]
    lines = [f"%r{at} {line}" if line.startswith("=") else line for at, line in enumerate(lines)]
    kernel = model == "Kernel"
    for need in (("Kernel Addresses " if kernel else "Shader ") + needs).split():
        lines.append(f'OpExtension "{need}"' if need.startswith("SPV_") else f"OpCapability {need}")
    lines.append(f'%std = OpExtInstImport "{"OpenCL.std" if kernel else "GLSL.std.450"}"')
    lines += [f"OpExecutionMode %main {mode}" for mode in MODES.get(model, [])]
    declared = {}
    for name in ["entry", *re.findall(r"%(\w+)", code)]:
        declare(name, declared)
    variables = [f"%{name}" for name, text in declared.items() if text.startswith("OpVariable")]
    lines += [
        f"OpDecorate {name} {kind} 0"
        for name in variables
        if "UniformConstant" in name
        for kind in ("DescriptorSet", "Binding")
    ]

    def having(*opcodes):
        return [line for opcode in opcodes for line in lines if re.match(rf"(%\w+ = )?{opcode}", line)]

    memory_model = (
        "Physical64 OpenCL" if kernel else f"Logical {'Vulkan' if 'VulkanMemoryModel' in needs else 'GLSL450'}"
    )
    return "\n".join(
        [
            *having(*PREAMBLE[:3]),
            f"OpMemoryModel {memory_model}",
            f'OpEntryPoint {model} %main "main" {" ".join(variables)}',
            *having(*PREAMBLE[3:]),
            *(f"%{name} = {text}" for name, text in declared.items()),
            *having(*GLOBAL),
            "%main = OpFunction %void None %entry",
            "%start = OpLabel",
            *(line for line in lines if line not in having(*PREAMBLE, *GLOBAL)),
            "OpReturn",
            "OpFunctionEnd",
        ]
    )


class Operations(unittest.TestCase):
    def validate(self, code, model, needs, env, *flags):
        binary = assemble(module(code, model, needs), "--target-env", env)
        done = run("spirv-val", "--target-env", env, *flags, "-", stdin=binary)
        return done.returncode, done.stderr.decode()

    def check(self, rows, model="Fragment", needs="", env="vulkan1.3"):
        for row in rows.strip().splitlines():
            code, message = (part.strip() for part in row.split("->"))
            with self.subTest(code):
                self.assertEqual(self.validate(CHOICE.sub(r"\1", code), model, needs, env), (0, ""))
                status, errors = self.validate(CHOICE.sub(r"\2", code), model, needs, env)
                self.assertEqual(status, 1)
                self.assertIn(message, errors)

    def test_arithmetic(self):
        self.check(
            """
            = OpFAdd «%f¦%u» %_f %_f -> OpFAdd: Result Type must be a float scalar, vector or cooperative matrix
            = OpFMul %v3f %_v3f «%_v3f¦%_f» -> Operand 2 must be of type
            = OpIAdd %u %_i «%_u¦%_l» -> dimensions and component width of Result Type
            = OpISub %v2i «%_v2u¦%_v3u» %_v2i -> Operand 1 must be an integer
            = OpUDiv «%u %_u %_u¦%i %_i %_i» -> an unsigned integer
            = OpVectorTimesScalar %v3f %_v3f «%_f¦%_d» -> component type of Result Type
            = OpMatrixTimesVector %v3f %_m2x3 «%_v2f¦%_v3f» -> size of Vector (3) must equal the columns of Matrix (2)
            = OpVectorTimesMatrix «%v2f¦%v3f» %_v3f %_m2x3 -> columns of Matrix (2)
            = OpMatrixTimesMatrix %m3x3 %_m2x3 «%_m3x2¦%_m3x3» -> rows of RightMatrix (3)
            = OpOuterProduct %m2x3 «%_v3f¦%_v2f» %_v2f -> the column type of Result Type
            = OpDot %f %_v3f «%_v3f¦%_v4f» -> size of Vector 2 (4)
            = OpIAddCarry «%uu¦%fi» %_u %_u -> two members of one type
            %x = OpSpecConstantOp %u IAdd %u1 «%u2¦%no» -> OpIAdd: Operand 2
            """,
            needs="Int64 Float64",
        )

    def test_bits_and_logic(self):
        self.check(
            """
            = OpShiftLeftLogical %v2u %_v2i «%_v2l¦%_u» -> Shift must be
            = OpBitFieldInsert %u %_u %_u %_i «%_l¦%_v2u» -> Count must be an integer scalar
            = OpBitCount %u «%_u¦%_l» -> [VUID-RuntimeSpirv-None-10824]
            = OpAny %b «%_v2b¦%_b» -> a Boolean vector
            = OpSLessThan %b %_i «%_u¦%_l» -> component width of Operand 1
            = OpFOrdEqual «%v2b¦%b» %_v2f %_v2f -> dimensions of Result Type
            = OpSelect %v2f «%_v2b¦%_v3b» %_v2f %_v2f -> Condition must be
            = OpSelect «%uu %_b %_uu %_uu¦%tex %_b %_tex %_tex» -> BindlessTextureNV
            """,
            needs="Int64",
        )
        self.check("= OpSelect %v2f «%_v2b¦%_b» %_v2f %_v2f -> before SPIR-V 1.4", env="spv1.3")

    def test_flags_lift_their_rules(self):
        load = "OpDecorate %Input_f Location 0; %x = OpLoad %f %Input_f"
        for flag, code in (
            ("--allow-vulkan-32-bit-bitwise", "= OpBitCount %u %_l"),
            ("--allow-offset-texture-operand", "= OpImageFetch %v4f %_tex %_v2i Offset %_v2i"),
            ("--before-hlsl-legalization", f"{load}; = OpExtInst %f %std InterpolateAtCentroid %x"),
        ):
            arguments = code, "Fragment", "Int64 ImageGatherExtended InterpolationFunction", "vulkan1.3"
            self.assertEqual(self.validate(*arguments)[0], 1)
            self.assertEqual(self.validate(*arguments, flag), (0, ""))

    def test_dot_products(self):
        self.check(
            """
            = OpSDot %i %_u %_u «PackedVectorFormat4x8Bit¦» -> needs a Packed Vector Format
            «OpCapability DotProductInputAll¦»; = OpSDot %i %_v2i %_v2i -> DotProductInputAll
            OpCapability DotProductInputAll; = OpSUDot %i %_v2i «%_v2u¦%_v2i» -> an unsigned integer vector
            = OpUDotAccSat %u %_u %_u «%_u¦%_i» PackedVectorFormat4x8Bit -> Accumulator
            """,
            needs="DotProduct DotProductInput4x8BitPacked",
        )

    def test_conversions(self):
        self.check(
            """
            = OpConvertFToU «%u¦%i» %_f -> an unsigned integer
            = OpConvertSToF %v2f «%_v2i¦%_i» -> dimensions
            = OpUConvert %u «%_l¦%_i» -> another width
            = OpFConvert %f «%_d¦%_f» -> another component type
            = OpBitcast %l «%_v2f¦%_v3f» -> as many bits
            = OpBitcast %u «%_f¦%_b» -> an integer or float
            """,
            needs="Int64 Float64",
        )

    def test_composites(self):
        self.check(
            """
            = OpCompositeExtract %f %_m2x3 1 «2¦3» -> index 3 is out of bounds
            = OpCompositeExtract %f %_v2f 0 «¦0» -> too many indexes
            = OpCompositeExtract «%i¦%f» %_fi 1 -> which the indexes lead to
            = OpCompositeInsert %pair «%_u¦%_i» %_pair 1 -> Object must be of type
            = OpCompositeConstruct %v4f %_v2f «%_v2f¦%_f» -> 3 components in all
            = OpCompositeConstruct %fi «%_f %_i¦%_i %_f» -> like its place
            = OpCompositeConstruct %pair %_u «%_u¦» -> from 2 constituents, not 1
            = OpVectorShuffle %v2f %_v2f %_v3f 0xFFFFFFFF «4¦5» -> component 5 is out of bounds
            = OpVectorExtractDynamic %f %_v2f «%_i¦%_f» -> Index must be
            = OpTranspose «%m3x2¦%m2x3» %_m2x3 -> and the reverse
            = OpCopyLogical %uu «%_uu_too¦%_fi» -> the same parts
            = OpCopyObject %uu «%_uu¦%_uu_too» -> like Result Type
            = OpCompositeConstructReplicateEXT «%uu¦%fi» %_u -> like each member
            """,
            needs="ReplicatedCompositesEXT SPV_EXT_replicated_composites",
        )

    def test_restricted_types(self):
        self.check(
            "«OpCapability Float16¦»; %x = OpFConvert %h %_f; = OpFNegate %h %x -> without the Float16 capability",
            needs="StorageBuffer16BitAccess",
        )
        self.check(
            "= «OpFConvert %f¦OpFNegate %bf» %_bf -> IEEE 754", needs="BFloat16TypeKHR SPV_KHR_bfloat16", env="spv1.6"
        )

    def test_derivatives(self):
        self.check(
            """
            in «Fragment¦Vertex»; = OpDPdx %f %_f -> Vertex
            = OpFwidth «%f %_f¦%d %_d» -> 32-bit
            in GLCompute; «OpExecutionMode %main DerivativeGroupQuadsKHR¦»; = OpDPdy %f %_f -> takes derivatives
            in «Fragment¦GLCompute»; = OpImageSampleImplicitLod %v4f %_stex %_v2f -> takes derivatives
            """,
            needs="Float64 ComputeDerivativeGroupQuadsKHR SPV_KHR_compute_shader_derivatives",
        )

    def test_image_types(self):
        self.check(
            """
            = OpTypeImage «%f¦%void» 2D 0 0 0 1 Unknown -> OpTypeImage-04656]
            = OpTypeImage %f 2D «2¦3» 0 0 1 Unknown -> Depth
            = OpTypeImage %f 2D 0 0 0 «2¦0» Unknown -> OpTypeImage-04657]
            = OpTypeImage «%i¦%f» 2D 0 0 0 2 R32i -> Image-04965]
            = OpTypeImage %f SubpassData 0 «0¦1» 0 2 Unknown -> OpTypeImage-06214]
            = OpTypeImage %f 2D 0 0 1 «1¦2» Unknown -> StorageImageMultisample
            = OpTypeSampledImage «%tex¦%store» -> OpTypeSampledImage-06671]
            """,
            needs="InputAttachment",
        )
        self.check(
            "= OpTypeImage %void 2D 0 0 0 0 Unknown «ReadOnly¦» -> Access Qualifier",
            "Kernel",
            "ImageBasic",
            "opencl2.2",
        )

    def test_images(self):
        self.check(
            """
            = OpSampledImage %stex «%_tex¦%_cube» %_sampler -> but for Depth
            %s = OpSampledImage %stex %_tex %_sampler; «¦OpBranch %n; %n = OpLabel»; = OpImage %tex %s -> another block
            = OpImageSampleImplicitLod «%v4f¦%v4u» %_stex %_v2f -> Sampled Type
            = OpImageSampleImplicitLod %v4f %_scube «%_v3f¦%_v2f» -> Coordinate of 3 components
            = OpImageSampleProjImplicitLod %v4f %_stex «%_v3f¦%_v2f» -> Coordinate of 3 components
            = OpImageSampleImplicitLod %v4f %_stex %_v2f «Bias¦Lod» %_f -> the Lod image operand is only for
            = OpImageSampleExplicitLod %v4f %_stex %_v2f Grad %_v2f «%_v2f¦%_v3f» -> the dy of Grad
            = OpImageSampleExplicitLod %v4f %_stex %_v2f «Lod %_f¦ConstOffset %origin» -> needs the Lod or Grad
            = OpImageSampleImplicitLod %v4f %_stex %_v2f ConstOffset «%origin¦%_v2i» -> must be a constant
            = OpImageSampleDrefImplicitLod %f «%_stex¦%_svolume» %_v3f %_f -> OpImage-04777]
            = OpImageSparseSampleImplicitLod «%sparse¦%uu» %_stex %_v2f -> the second member
            = OpImageGather %v4f %_stex %_v2f «%u1¦%_u» -> OpImageGather-04664]
            = OpImageFetch %v4f %_multi %_v2i «Sample %_i¦» -> needs the Sample image operand
            = OpImageFetch %v4f «%_tex¦%_stex» %_v2i -> as OpImage extracts it
            = OpImageRead «%v4u¦%u» %_store %_v2i -> Result-04780]
            = OpImageRead %v4u %_store %_v2i «ZeroExtend¦SignExtend» -> Image-04965]
            = OpImageRead %v4u %_store %_v2i «¦ConstOffset %origin» -> Offset-04865]
            = OpImageRead %v4f %_input «%origin¦%_v2i» -> SubpassData-04660]
            OpImageWrite «%_store %_v2i %_u¦%_tex %_v2i %_f» -> Sampled 0 or 2
            = OpImageQuerySizeLod «%v2u¦%v3u» %_cube %_i -> has 2 components, not 3
            = OpImageQueryLevels %u «%_tex¦%_store» -> OpImageQuerySizeLod-04659]
            = OpImageQuerySize %v2u «%_store¦%_tex» -> OpImageQuerySizeLod takes the others
            = OpImageQuerySamples %u «%_multi¦%_tex» -> multisampled
            = OpImageTexelPointer %pImage_u %UniformConstant_store %_v2i «%u0¦%u1» -> the constant 0
            = OpImageTexelPointer %pImage_u %UniformConstant_«store¦wide» %_v2i %u0 -> OpImageTexelPointer-04658]
            """,
            needs="ImageQuery SparseResidency InputAttachment",
        )
        self.check(
            "= OpFragmentMaskFetchAMD %u «%_multi¦%UniformConstant_multi» %_v2i -> Image must be an image",
            needs="FragmentMaskAMD SPV_AMD_shader_fragment_mask",
        )
        box = "%s = OpLoad %stex %UniformConstant_stex; = OpImageBlockMatchSADQCOM %v4f %s %_v2u %s %_v2u %_v2u"
        decoration = "OpDecorate %UniformConstant_stex BlockMatchTextureQCOM"
        self.check(
            f"""
            «{decoration}¦»; {box} -> decorated BlockMatchTextureQCOM
            {decoration}; {box}; «¦= OpImageSampleImplicitLod %v4f %s %_v2f» -> QCOM image processing
            """,
            needs="TextureBlockMatchQCOM SPV_QCOM_image_processing",
        )

    def test_atomics_and_barriers(self):
        self.check(
            """
            = OpAtomicIAdd %u %Workgroup_u %u2 %u0 «%_u¦%_i» -> which Pointer points to
            = OpAtomicLoad %u %«Workgroup¦Private»_u %u2 %u0 -> None-04686]
            «OpCapability Int64Atomics¦»; = OpAtomicLoad %l %Workgroup_l %u2 %u0 -> Int64Atomics
            = OpAtomicLoad %u %Workgroup_u «%u2¦%_u» %u0 -> must be an OpConstant
            = OpAtomicLoad %u %Workgroup_u «%u2¦%u9» %u0 -> 9 is not a scope
            = OpAtomicLoad %u %Workgroup_u «%u2¦%u0» %u0 -> None-04638]
            = OpAtomicLoad %u %Workgroup_u «%u5¦%u1» %u0 -> VulkanMemoryModelDeviceScope
            = OpAtomicLoad %u %Workgroup_u «%u2¦%u4» %u258 -> None-04641]
            = OpAtomicLoad %u %Workgroup_u %u2 «%u258¦%u260» -> MemorySemantics-10868]
            OpAtomicStore %Workgroup_u %u2 «%u260¦%u258» %_u -> MemorySemantics-10867]
            = OpAtomicCompareExchange %u %Workgroup_u %u2 %u264 «%u258¦%u260» %_u %_u -> Semantics-10875]
            = OpAtomicCompareExchange %u %Workgroup_u %u2 «%u258¦%u0» %u258 %_u %_u -> Semantics-10876]
            = OpAtomicCompareExchange %u %Workgroup_u %u2 %u264 «%u258¦%u66» %_u %_u -> Semantics-10877]
            = OpAtomicCompareExchange %u %Workgroup_u %u2 %u264 «%u258¦%u16642» %_u %_u -> Semantics-10878]
            = OpAtomicCompareExchange %u %Workgroup_u %u2 %u32768 «%u32768¦%u0» %_u %_u -> Semantics-10879]
            OpMemoryBarrier %u2 «%u264¦%u262» -> MemorySemantics-10865]
            OpMemoryBarrier %u2 «%u264¦%u272» -> MemorySemantics-10866]
            OpMemoryBarrier %u2 «%u264¦%u0» -> MemorySemantics-10869]
            OpMemoryBarrier %u2 «%u264¦%u8» -> MemorySemantics-10870]
            OpControlBarrier %u2 %u2 «%u0¦%u256» -> MemorySemantics-10871]
            OpMemoryBarrier %u2 «%u8452¦%u8450» -> MemorySemantics-10872]
            OpMemoryBarrier %u2 «%u16642¦%u16644» -> MemorySemantics-10873]
            OpMemoryBarrier %u2 «%u264¦%u33032» -> MemorySemantics-13551]
            OpControlBarrier «%u2¦%u5» %u2 %u0 -> None-04636]
            in Vertex; OpControlBarrier «%u3¦%u2» %u3 %u0 -> OpControlBarrier-04682]
            in Vertex; OpMemoryBarrier «%u5¦%u2» %u72 -> None-07321]
            OpMemoryBarrier «%u5¦%u6» %u72 -> None-04640]
            """,
            "GLCompute",
            "Int64 VulkanMemoryModel",
        )

    def test_groups(self):
        self.check(
            """
            = OpGroupNonUniformElect %b «%u3¦%u2» -> None-04642]
            = OpGroupNonUniformBallot «%v4u¦%v2u» %u3 %_b -> a 4-component unsigned integer vector
            = OpGroupNonUniformBallotBitCount %u %u3 «Reduce¦ClusteredReduce» %_v4u -> BallotBitCount-04685]
            = OpGroupNonUniformFAdd %f %u3 ClusteredReduce %_f «%u4¦» -> needs ClusterSize
            = OpGroupNonUniformIAdd %u %u3 ClusteredReduce %_u «%u4¦%_u» -> ClusterSize must be a constant
            = OpGroupNonUniformRotateKHR %f %u3 %_f %_u «%u4¦%u3» -> power of two
            """,
            needs="GroupNonUniformBallot GroupNonUniformClustered GroupNonUniformRotateKHR SPV_KHR_subgroup_rotate",
        )
        self.check(
            "= OpGroupNonUniformBroadcast %f %u3 %_f «%u1¦%_u» -> before SPIR-V 1.5",
            needs="GroupNonUniformBallot",
            env="spv1.4",
        )

    def test_kernels(self):
        relaxed = 'OpExtension "SPV_EXT_relaxed_printf_string_address_space"'
        copy = "= OpGroupAsyncCopy %event %u2 %_pWorkgroup_f"
        self.check(
            f"""
            {copy} %_p«CrossWorkgroup¦Workgroup»_f %_l %_l %_event -> a pointer into CrossWorkgroup
            {copy} %_pCrossWorkgroup_f «%_l¦%_u» %_l %_event -> of 64 bits, like a pointer
            = OpReadPipe %u «%_reader¦%_writer» %_pGeneric_f %u4 %u4 -> a ReadOnly pipe
            OpRetainEvent «%_device_event¦%_event» -> OpTypeDeviceEvent
            = OpPtrCastToGeneric %pGeneric_f %_pWorkgroup_«f¦u» -> the type that Result Type points to
            = OpConvertPtrToU %l «%_pGeneric_f¦%_l» -> must be a pointer
            = OpExtInst %f %std fmax %_f «%_f¦%_u» -> fmax: y must be
            = OpExtInst «%u %std clz %_u¦%f %std clz %_f» -> an integer
            = OpExtInst %f %std frexp %_f %_p«Generic¦UniformConstant»_u -> exp must be a pointer into
            = OpExtInst %v4f %std vloadn %_l %_pGeneric_f «4¦3» -> n is 3
            = OpExtInst %l %std u_upsample «%_u %_u¦%_c %_c» -> half as wide
            = OpExtInst %v2f %std shuffle «%_v4f¦%_v3f» %_v2u -> 2, 4, 8 or 16
            «{relaxed}¦»; = OpExtInst %u %std printf %_pGeneric_c -> UniformConstant
            """,
            "Kernel",
            "Int64 Int8 GenericPointer Pipes DeviceEnqueue",
            "spv1.4",
        )

    def test_glsl(self):
        self.check(
            """
            = OpExtInst %v2f %std FMix %_v2f %_v2f «%_v2f¦%_f» -> FMix: a must be
            = OpExtInst %d %std «Sqrt¦Sin» %_d -> 16-bit or 32-bit
            = OpExtInst %i %std SMax %_u «%_i¦%_v2i» -> SMax: y
            = OpExtInst %f %std Determinant «%_m3x3¦%_m2x3» -> square
            = OpExtInst %fi %std «FrexpStruct¦ModfStruct» %_f -> two members with the type of x
            = OpExtInst %f %std Frexp %_f %Private_«i¦f» -> exp must be a pointer to a 32-bit integer
            = OpExtInst %u %std PackHalf2x16 «%_v2f¦%_v4f» -> 2-component
            = OpExtInst %f %std InterpolateAtCentroid %«Input¦Private»_f -> a pointer into Input
            """,
            needs="Float64 InterpolationFunction",
            env="spv1.4",
        )

    def test_clspv_reflection(self):
        start = '%name = OpString "main"; %set = OpExtInstImport "NonSemantic.ClspvReflection'
        kernel = "%k = OpExtInst %void %set Kernel %main"
        self.check(
            f"""
            {start}.«5¦x»" -> must end in a version
            {start}.5"; %other = OpString "other"; {kernel} «%name¦%other» -> the name of that entry point
            {start}.«5¦4»"; {kernel} %name %u0 -> needs version 5
            {start}.5"; {kernel} %name; = OpExtInst %void %set ArgumentUniform %k %u0 %u0 «%u0¦%no» -> Binding must be
            """,
            "GLCompute",
        )

    def test_rays(self):
        trace = "OpTraceRayKHR %_scene %u0 %u0 %u0 %u0 %u0 %_v3f %_f"
        self.check(
            f"""
            {trace} «%_v3f¦%_v4f» %_f %RayPayloadKHR_f -> Ray Direction must be
            {trace} %_v3f %_f %«RayPayloadKHR¦Private»_f -> must point into RayPayloadKHR or IncomingRayPayloadKHR
            {trace} %_v3f %_f %RayPayloadKHR_f«¦; OpExecutionMode %main MaximallyReconvergesKHR» -> 09565
            in «IntersectionKHR¦MissKHR»; = OpReportIntersectionKHR %b %_f %_u -> IntersectionKHR
            = OpRayQueryGetIntersectionTKHR %f %Private_query «%u1¦%_u» -> must be a constant
            = OpRayQueryGetIntersectionWorldToObjectKHR «%m4x3¦%m3x3» %Private_query %u1 -> 4 columns and 3 rows
            OpReorderThreadWithHitObjectEXT %Private_hit %_u «%_u¦» -> Bits must be given along with Hint
            """,
            "RayGenerationKHR",
            "RayTracingKHR RayQueryKHR ShaderInvocationReorderEXT SPV_KHR_ray_tracing SPV_KHR_ray_query "
            "SPV_EXT_shader_invocation_reorder SPV_KHR_maximal_reconvergence",
        )

    def test_cooperative_matrices_and_tensors(self):
        self.check(
            """
            = OpCooperativeMatrixMulAddKHR %mc %_ma %_mb «%_mc¦%_msmall» -> the Rows of
            = OpCooperativeMatrixMulAddKHR %mc «%_ma¦%_mc» %_mb %_mc -> must be MatrixAKHR
            = OpFAdd %mc %_mc «%_mspec¦%_msmall» -> dimensions and component type
            = OpConvertFToU %mu «%_mc¦%_msmall» -> the Rows of
            = OpCooperativeMatrixLoadKHR %mc %Workgroup_u %u0 «%u4¦» -> needs a Stride
            OpCooperativeMatrixStoreKHR %«Workgroup¦Private»_u %_mc %u0 %u4 -> Pointer-08973]
            = OpCooperativeVectorLoadNV %cv4 %Workgroup_«words¦u» %u0 -> a pointer to an array
            = OpTensorLayoutSliceNV %layout %_layout %u0 %u1 «%u0 %u1¦» -> 2 values for each of 2 dimensions
            = OpTensorReadARM %f %_tensor «%_pair¦%_words» -> an integer for each dimension
            = OpTensorQuerySizeARM %u %_tensor «%u1¦%u2» -> less than the tensor's rank
            """,
            "GLCompute",
            "VulkanMemoryModel CooperativeMatrixKHR SPV_KHR_cooperative_matrix CooperativeVectorNV "
            "SPV_NV_cooperative_vector TensorAddressingNV SPV_NV_tensor_addressing TensorsARM SPV_ARM_tensors",
        )

    def test_stages(self):
        self.check(
            """
            in «Geometry¦Vertex»; OpEmitVertex -> Geometry
            in MeshEXT; OpSetMeshOutputsEXT «%u3¦%u4» %u1 -> Vertex Count is 4
            «OpExecutionMode %main PixelInterlockOrderedEXT¦»; OpBeginInvocationInterlockEXT -> interlock execution mode
            = OpReadClockKHR %v2u «%u3¦%u2» -> OpReadClockKHR-04652]
            = OpUndef «%f¦%void» -> void
            """,
            needs="Geometry MeshShadingEXT SPV_EXT_mesh_shader FragmentShaderPixelInterlockEXT "
            "SPV_EXT_fragment_shader_interlock ShaderClockKHR SPV_KHR_shader_clock",
        )


if __name__ == "__main__":
    unittest.main()
