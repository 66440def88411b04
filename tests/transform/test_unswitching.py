"""A choice is made ahead of a loop only where that cannot be a branch on poison."""

import unittest

from opt.shader import loop, optimized, shader

CHOICE = """OpSelectionMerge %join None  OpBranchConditional %odd %then %join
%then = OpLabel  OpStore %out %i  OpBranch %join  %join = OpLabel"""


class Unswitching(unittest.TestCase):
    def moves(self, operation, is_sure):
        """The choice comes before the loop's test, or after it."""
        before = f"%n = OpLoad %uint %size  %x = {operation} %uint %u1 %n  %odd = OpIEqual %bool %x %u2"
        test = "%stop = OpIEqual %bool %i %n"
        body = loop(CHOICE + " " + test if is_sure else test, "%stop")
        if not is_sure:
            body = body.replace("%stay = OpLabel", "%stay = OpLabel " + CHOICE)
        module = shader(
            before + body,
            decorations="OpDecorate %size BuiltIn LocalInvocationIndex",
            declarations="%size = OpVariable %given Input",
        )
        text = optimized(module, "--loop-unswitch")
        return text.index("OpSelectionMerge") < text.index("OpLoopMerge")

    def test_a_stable_choice_moves(self):
        self.assertTrue(self.moves("OpIAdd", is_sure=False))

    def test_one_that_may_be_poison_moves_only_if_it_is_sure_to_be_made(self):
        self.assertFalse(self.moves("OpShiftLeftLogical", is_sure=False))
        self.assertTrue(self.moves("OpShiftLeftLogical", is_sure=True))
