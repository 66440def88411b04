OpCapability Shader
OpCapability Int64
OpCapability PhysicalStorageBufferAddresses
OpMemoryModel PhysicalStorageBuffer64 GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %Shared Block
OpMemberDecorate %Shared 0 Offset 0
OpMemberDecorate %Shared 0 Coherent
OpDecorate %Plain Block
OpMemberDecorate %Plain 0 Offset 0
%void = OpTypeVoid
%action = OpTypeFunction %void
%uint = OpTypeInt 32 0
%ulong = OpTypeInt 64 0
%uint_0 = OpConstant %uint 0
%address = OpSpecConstant %ulong 256
%Shared = OpTypeStruct %uint
%Plain = OpTypeStruct %uint
%to_shared = OpTypePointer PhysicalStorageBuffer %Shared
%to_plain = OpTypePointer PhysicalStorageBuffer %Plain
%to_uint = OpTypePointer PhysicalStorageBuffer %uint
%Holder = OpTypeStruct %to_uint
