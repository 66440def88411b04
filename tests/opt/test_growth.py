"""Shapes whose SSA form, or whose inlined form, is the product of two of their sizes."""

import subprocess
import sys
import unittest

from opt.shader import loop, optimized, shader
from support import TESTS, assemble, optimize


class Products(unittest.TestCase):
    def test_the_output_is_at_most_three_times_the_input(self):
        for shape in ("locals-by-cases", "locals-by-breaks", "privates-by-returns", "table-by-calls"):
            with self.subTest(shape):
                text = subprocess.check_output([sys.executable, "-B", TESTS.parent / "bench/shapes.py", shape, "400"])
                module = assemble(text, "--target-env=vulkan1.3")
                self.assertLess(len(optimize(module, "-O")), 3 * len(module))

    def test_locals_that_are_dead_where_paths_meet_are_all_promoted(self):
        text = subprocess.check_output(
            [sys.executable, "-B", TESTS.parent / "bench/shapes.py", "locals-by-returns", "400"]
        )
        self.assertNotIn("_ptr_Function", optimized(assemble(text, "--target-env=vulkan1.3"), "-O"))


class ContinueConstructs(unittest.TestCase):
    def calls(self, way_out):
        callee = f"""%callee = OpFunction %void None %action  %start = OpLabel
%slot = OpAccessChain %stored %data %u0  %x = OpLoad %uint %slot  %odd = OpIEqual %bool %x %u1
OpSelectionMerge %rest None  OpBranchConditional %odd %away %rest  %away = OpLabel {way_out}
%rest = OpLabel  OpStore %slot %u2  OpReturn  OpFunctionEnd"""
        body = loop("%key = OpLoad %uint %out  %stop = OpIEqual %bool %i %key", "%stop")
        body = body.replace("%next = OpIAdd", "%r = OpFunctionCall %void %callee  %next = OpIAdd")
        return optimized(shader(body, functions=callee, model="Fragment"), "-O")

    def test_a_callee_with_a_dead_end_is_inlined(self):
        self.assertNotIn("OpFunctionCall", self.calls("OpUnreachable"))

    def test_only_the_call_to_a_lone_kill_stays(self):
        for kill in "OpKill", "OpTerminateInvocation":
            text = self.calls(kill)
            self.assertEqual(text.count("OpFunctionCall"), 1)
            self.assertRegex(text, rf"OpFunction .*\n.*OpLabel\n{kill}\nOpFunctionEnd")
