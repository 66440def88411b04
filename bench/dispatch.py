"""A compute shader that runs 200 instructions in each invocation, written as a front end leaves it."""

from __future__ import annotations

INVOCATIONS, WORKGROUP, INSTRUCTIONS = 65536, 64, 200

HEAD = f"""OpCapability Shader
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %buffer %id
OpExecutionMode %main LocalSize {WORKGROUP} 1 1
OpDecorate %id BuiltIn GlobalInvocationId
OpDecorate %array ArrayStride 16
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%action = OpTypeFunction %void
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%uvec3 = OpTypeVector %uint 3
%vec4 = OpTypeVector %float 4
%array = OpTypeRuntimeArray %vec4
%block = OpTypeStruct %array
%block_ptr = OpTypePointer StorageBuffer %block
%cell_ptr = OpTypePointer StorageBuffer %vec4
%id_ptr = OpTypePointer Input %uvec3
%uint_ptr = OpTypePointer Function %uint
%vec4_ptr = OpTypePointer Function %vec4
%zero = OpConstant %uint 0
%shift = OpConstant %uint 27
%odd = OpConstant %uint 747796405
%half = OpConstant %float 0.5
%buffer = OpVariable %block_ptr StorageBuffer
%id = OpVariable %id_ptr Input
%main = OpFunction %void None %action
%start = OpLabel
%state = OpVariable %uint_ptr Function
%sum = OpVariable %vec4_ptr Function
%ids = OpLoad %uvec3 %id
%x = OpCompositeExtract %uint %ids 0
OpStore %state %x
%cell = OpAccessChain %cell_ptr %buffer %zero %x
%first = OpLoad %vec4 %cell
OpStore %sum %first
"""
ROUND = """%a# = OpLoad %uint %state
%b# = OpIMul %uint %a# %odd
%c# = OpShiftRightLogical %uint %b# %shift
%d# = OpBitwiseXor %uint %b# %c#
OpStore %state %d#
%e# = OpConvertUToF %float %c#
%f# = OpExtInst %float %glsl Sqrt %e#
%g# = OpLoad %vec4 %sum
%h# = OpCompositeExtract %float %g# 1
%i# = OpFMul %float %h# %half
%j# = OpCompositeConstruct %vec4 %f# %i# %e# %half
%k# = OpVectorTimesScalar %vec4 %g# %half
%l# = OpFAdd %vec4 %k# %j#
%m# = OpDot %float %l# %j#
%n# = OpExtInst %float %glsl FMin %m# %e#
%o# = OpCompositeInsert %vec4 %n# %l# 3
%p# = OpVectorShuffle %vec4 %o# %g# 1 2 3 4
%q# = OpFSub %vec4 %p# %k#
OpStore %sum %q#
"""


def generate() -> str:
    rounds = "".join(ROUND.replace("#", str(number)) for number in range(10))
    text = HEAD + rounds + "OpStore %cell %q9\nOpReturn\n"
    assert text.partition("OpLabel\n")[2].count("\n") == INSTRUCTIONS
    return text + "OpFunctionEnd\n"


if __name__ == "__main__":
    print(generate(), end="")
