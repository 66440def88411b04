; The head of a fragment shader with resources of several kinds. Names may follow it, and then resources.inc.
OpCapability Shader
OpCapability ImageQuery
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %point_in %key_in %color
OpExecutionMode %main OriginUpperLeft
%file = OpString "water.hlsl"
