"""No access that needs a uniform index is given a divergent one, and NonUniform reaches what needs it."""

import re
import unittest

from opt.shader import loop, optimized, shader

SUBGROUPS = "OpCapability GroupNonUniformBallot OpCapability ShaderNonUniform"
BUILT_INS = "OpDecorate %own_in BuiltIn LocalInvocationIndex  OpDecorate %groups_in BuiltIn NumSubgroups"
INPUTS = "%own_in = OpVariable %given Input  %groups_in = OpVariable %given Input"
READ = "%own = OpLoad %uint %own_in  %groups = OpLoad %uint %groups_in"
FIRST = "%first = OpGroupNonUniformBroadcastFirst %uint %u3 %own"


class PushConstantCopies(unittest.TestCase):
    def reads_the_original(self, code, index):
        module = shader(
            f"""{READ} %from = OpAccessChain %pushed %push %u0  %all = OpLoad %Laid %from
%plain = OpCopyLogical %Plain %all  OpStore %copy %plain {code}
%at = OpAccessChain %local %copy {index}  %got = OpLoad %uint %at  OpStore %out %got""",
            SUBGROUPS,
            BUILT_INS + " OpDecorate %Laid ArrayStride 4 OpDecorate %Push Block OpMemberDecorate %Push 0 Offset 0",
            INPUTS
            + """ %Laid = OpTypeArray %uint %u3  %Plain = OpTypeArray %uint %u3  %Push = OpTypeStruct %Laid
%push_ptr = OpTypePointer PushConstant %Push  %pushed = OpTypePointer PushConstant %Laid
%copy_ptr = OpTypePointer Function %Plain  %push = OpVariable %push_ptr PushConstant""",
            variables="%copy = OpVariable %copy_ptr Function  %held = OpVariable %local Function %u0",
        )
        return "_ptr_PushConstant_uint" in optimized(module, "--copy-propagate-arrays")

    def test_a_uniform_index_goes_to_the_original(self):
        for name, (code, index) in {
            "built-in": ("", "%groups"),
            "arithmetic": ("%x = OpUMod %uint %groups %u3", "%x"),
            "variable": ("OpStore %held %groups  %x = OpLoad %uint %held", "%x"),
            "counter": (loop("%stop = OpIEqual %bool %i %groups", "%stop"), "%i"),
        }.items():
            with self.subTest(name):
                self.assertTrue(self.reads_the_original(code, index))

    def test_any_other_stays_with_the_copy(self):
        own_trips = "%stop = OpIEqual %bool %i %own"
        for name, (code, index) in {
            "built-in": ("", "%own"),
            "uniform in the subgroup only": (FIRST, "%first"),
            "writable memory": ("%x = OpLoad %uint %in", "%x"),
            "counter after a divergent exit": (loop(own_trips, "%stop"), "%i"),
            "stored on a divergent path": (
                loop(
                    "%was = OpLoad %uint %held  %more = OpIAdd %uint %was %u1  OpStore %held %more " + own_trips,
                    "%stop",
                )
                + "%x = OpLoad %uint %held",
                "%x",
            ),
        }.items():
            with self.subTest(name):
                self.assertFalse(self.reads_the_original(code, index))


BUFFERS = """
%Many = OpTypeArray %Data %u3  %many_ptr = OpTypePointer StorageBuffer %Many
%many = OpVariable %many_ptr StorageBuffer"""
BOUND = " OpDecorate %many DescriptorSet 0 OpDecorate %many Binding 1 "


class Descriptors(unittest.TestCase):
    def waterfall(self, index, decorations=""):
        access = f"%at = OpAccessChain %stored %many {index} %u0  OpStore %at %u1"
        body = READ + loop(FIRST + " %mine = OpIEqual %bool %first %own", "%mine", access)
        text = optimized(shader(body, SUBGROUPS, BUILT_INS + BOUND + decorations, INPUTS + BUFFERS), "-O")
        merge = re.search(r"OpLoopMerge (%\w+)", text)  # an empty loop goes
        return bool(merge) and text.index("OpStore") < text.index(f"{merge[1]} = OpLabel")

    def test_a_break_block_keeps_its_access(self):
        self.assertTrue(self.waterfall("%first"))

    def test_it_may_leave_the_loop_where_no_index_has_to_agree(self):
        self.assertFalse(self.waterfall("%u1"))
        self.assertFalse(self.waterfall("%first", "OpDecorate %at NonUniform"))

    def test_non_uniform_follows_an_index_through_a_variable_and_a_call(self):
        store = """%store = OpFunction %void None %takes  %index = OpFunctionParameter %uint  %start = OpLabel
%block = OpAccessChain %data_ptr %many %index  %at = OpAccessChain %stored %block %u0  OpStore %at %u1
OpReturn  OpFunctionEnd"""
        module = shader(
            READ + " OpStore %held %own  %x = OpLoad %uint %held  %r = OpFunctionCall %void %store %x",
            SUBGROUPS,
            BUILT_INS + BOUND + "OpDecorate %own NonUniform",
            INPUTS + BUFFERS + " %takes = OpTypeFunction %void %uint",
            store,
            "%held = OpVariable %local Function",
        )
        for flags in (["-O"], ["--ssa-rewrite", "--inline-entry-points-exhaustive"]):
            text = optimized(module, *flags)
            pointer = re.findall(r"OpStore (%\w+) %uint_1", text)[-1]
            self.assertIn(f"OpDecorate {pointer} NonUniform", text)
