; What a function of fragment.inc starts with, after its variables.
%point = OpLoad %v4float %point_in
%key = OpLoad %uint %key_in
%wet = OpIEqual %bool %key %uint_1
%a = OpLoad %Image %puddle
%b = OpLoad %Image %stone
%s = OpLoad %Sampler %nearest
