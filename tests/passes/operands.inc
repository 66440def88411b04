; Two inputs, a test on them, and a place for the result.
%at_a = OpAccessChain %stored_int %buffer %int_0 %int_0
%at_b = OpAccessChain %stored_int %buffer %int_0 %int_1
%out = OpAccessChain %stored_int %buffer %int_0 %int_2
%a = OpLoad %int %at_a
%b = OpLoad %int %at_b
%less = OpSLessThan %bool %a %b
