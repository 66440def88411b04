"""DontInline gives way where a call that stays would keep the module illegal, and only there."""

import unittest

from opt.shader import optimized, shader
from support import disassemble, run

INTERPOLATING = {
    "model": "Fragment",
    "head": 'OpCapability InterpolationFunction  %glsl = OpExtInstImport "GLSL.std.450"',
    "decorations": "OpDecorate %shade Location 0",
    "declarations": """%varying = OpTypePointer Input %float  %shade = OpVariable %varying Input
    %own = OpTypePointer Private %float  %copy = OpVariable %own Private""",
}
IMAGES = {
    "decorations": "OpDecorate %grid DescriptorSet 1  OpDecorate %grid Binding 0",
    "declarations": """%Image = OpTypeImage %uint 1D 0 0 0 1 Unknown  %Row = OpTypeArray %Image %u2
    %Grid = OpTypeArray %Row %u2  %bound = OpTypePointer UniformConstant %Image  %v4uint = OpTypeVector %uint 4
    %row_ptr = OpTypePointer UniformConstant %Row  %grid_ptr = OpTypePointer UniformConstant %Grid
    %grid = OpVariable %grid_ptr UniformConstant""",
    "head": "OpCapability Sampled1D  OpCapability ImageGatherExtended",
}
QUERYING = {
    "head": 'OpCapability RayQueryKHR  OpExtension "SPV_KHR_ray_query"',
    "declarations": """%Query = OpTypeRayQueryKHR  %query_ptr = OpTypePointer Function %Query
    %Holder = OpTypeStruct %Query  %holder_ptr = OpTypePointer Function %Holder""",
    "variables": "%query = OpVariable %query_ptr Function  %holder = OpVariable %holder_ptr Function",
}
ARRAY = {
    "declarations": "%Pair = OpTypeArray %uint %u2  %pair_ptr = OpTypePointer Function %Pair",
    "variables": "%pair = OpVariable %pair_ptr Function  %word = OpVariable %local Function",
}
ADD = "%old = OpLoad %uint %p  %new = OpIAdd %uint %old %u1  OpStore %p %new  OpReturn"
FETCH = "%image = OpLoad %Image %at  %texel = OpImageFetch %v4uint %image %u0 {}"
FETCH += " %red = OpCompositeExtract %uint %texel 0  OpReturnValue %red"
CALL_FOR_OUT = "%result = OpFunctionCall %uint %f {}  OpStore %out %result"
CENTROID = "%at = OpExtInst %float %glsl InterpolateAtCentroid {}  %bits = OpBitcast %uint %at "
PROCEED = "%more = OpRayQueryProceedKHR %bool {}"


def calling(body, result, parameter, callee, declarations="", **parts):
    """The body calls %f, which is DontInline, and has the parameter %p if that has a type."""
    taken = parameter and f"%p = OpFunctionParameter {parameter}"
    function = f"%f = OpFunction {result} DontInline %signature {taken} %start = OpLabel {callee} OpFunctionEnd"
    declarations += f" %signature = OpTypeFunction {result} {parameter}"
    return shader(body, declarations=declarations, functions=function, **parts)


def legalized(module, *flags):
    """The input is as illegal as a compiler's, so it is not validated. The output is."""
    done = run("spry", "legalize", "--skip-validation", *flags, "-", "-o", "-", stdin=module)
    check = run("spry", "val", "--target-env=vulkan1.3", *flags, stdin=done.stdout)
    if done.returncode or check.returncode:
        raise AssertionError((done.stderr + check.stderr).decode())
    return disassemble(done.stdout)


class DontInline(unittest.TestCase):
    def assert_inlined(self, *arguments, **parts):
        text = legalized(calling(*arguments, **parts))
        self.assertNotIn("OpFunctionCall", text)
        return text

    def assert_kept(self, *arguments, **parts):
        self.assertIn("OpFunctionCall", optimized(calling(*arguments, **parts), "--legalize-hlsl"))

    def test_a_pointer_that_no_function_may_be_given(self):
        self.assert_inlined("%none = OpFunctionCall %void %f %out", "%void", "%local", ADD)
        self.assert_inlined("%none = OpFunctionCall %void %f %out", "%void", "%stored", ADD)
        part = "%x = OpLoad %uint %in  %part = OpAccessChain %local %pair %x  %none = OpFunctionCall %void %f %part"
        self.assert_inlined(part, "%void", "%local", ADD, **ARRAY)

    def test_a_pointer_that_it_may(self):
        self.assert_kept("%none = OpFunctionCall %void %f %word", "%void", "%local", ADD, **ARRAY)
        head = "OpCapability VariablePointersStorageBuffer"
        self.assert_kept("%none = OpFunctionCall %void %f %out", "%void", "%stored", ADD, head=head)

    def test_a_row_of_descriptors(self):
        row = "%row = OpAccessChain %row_ptr %grid %u1 " + CALL_FOR_OUT.format("%row")
        self.assert_inlined(row, "%uint", "%row_ptr", "%at = OpAccessChain %bound %p %u1 " + FETCH.format(""), **IMAGES)
        one = "%one = OpAccessChain %bound %grid %u1 %u1 " + CALL_FOR_OUT.format("%one")
        self.assert_kept(one, "%uint", "%bound", FETCH.format("").replace("%at", "%p"), **IMAGES)

    def test_a_texel_offset(self):
        callee = "%at = OpAccessChain %bound %grid %u1 %u1 " + FETCH.format("Offset %p")
        arguments = (CALL_FOR_OUT.format("%u2"), "%uint", "%uint", callee)
        self.assertIn("ConstOffset %uint_2", self.assert_inlined(*arguments, **IMAGES))
        self.assertIn("OpFunctionCall", legalized(calling(*arguments, **IMAGES), "--allow-offset-texture-operand"))

    def test_an_interpolant(self):
        read, give = "%v = OpLoad %float %shade ", "OpReturnValue %bits"
        cases = [
            (read + CALL_FOR_OUT.format("%v"), "%uint", "%float", CENTROID.format("%p") + give),
            (read + "OpStore %copy %v " + CALL_FOR_OUT.format(""), "%uint", "", CENTROID.format("%copy") + give),
            (
                "%got = OpFunctionCall %float %f " + CENTROID.format("%got") + "OpStore %out %bits",
                "%float",
                "",
                read + "OpReturnValue %v",
            ),
        ]
        for case in cases:
            with self.subTest(case=case):
                self.assertRegex(self.assert_inlined(*case, **INTERPOLATING), r"InterpolateAtCentroid %\w+\n")
        self.assert_kept(CALL_FOR_OUT.format(""), "%uint", "", CENTROID.format("%shade") + give, **INTERPOLATING)

    def test_a_ray_query(self):
        made = "%made = OpVariable %query_ptr Function " + PROCEED.format("%made") + " %value = OpLoad %Query %made "
        after = " OpRayQueryTerminateKHR %query"
        returned = "%got = OpFunctionCall %Query %f  OpStore %query %got" + after
        self.assert_inlined(returned, "%Query", "", made + "OpReturnValue %value", **QUERYING)
        passed = "%none = OpFunctionCall %void %f %query" + after
        self.assert_inlined(passed, "%void", "%query_ptr", made + "OpStore %p %value  OpReturn", **QUERYING)
        self.assert_kept(passed, "%void", "%query_ptr", PROCEED.format("%p") + " OpReturn", **QUERYING)

    def test_a_struct_with_a_ray_query(self):
        callee = f"""%made = OpVariable %holder_ptr Function  %inner = OpAccessChain %query_ptr %made %u0
        {PROCEED.format("%inner")}  %value = OpLoad %Holder %made  OpStore %p %value  OpReturn"""
        body = """%none = OpFunctionCall %void %f %holder  %member = OpAccessChain %query_ptr %holder %u0
        OpRayQueryTerminateKHR %member"""
        self.assert_inlined(body, "%void", "%holder_ptr", callee, **QUERYING)
