"""Loop flags that change the order of trips must not show a variable's values in another order."""

import unittest

from opt.shader import shader
from support import disassemble, run

DEBUG = """%source = OpExtInst %void %debug DebugSource %name
%unit = OpExtInst %void %debug DebugCompilationUnit %u1 %u1 %source %u1  %u32 = OpConstant %uint 32
%u6 = OpConstant %uint 6  %type = OpExtInst %void %debug DebugTypeBasic %name %u32 %u6 %u0
%plain = OpExtInst %void %debug DebugExpression
%x = OpExtInst %void %debug DebugLocalVariable %name %type %source %u1 %u1 %unit %u0"""


def counting(name, before, start, stores):
    """A loop of three trips, which counts the variable x up from `start`, and stores it."""
    return f"""OpBranch %{name}  %{name} = OpLabel  %{name}_i = OpPhi %uint %u0 %{before} %{name}_next %{name}_trip
    %{name}_more = OpULessThan %bool %{name}_i %u3
    OpLoopMerge %{name}_done %{name}_trip None  OpBranchConditional %{name}_more %{name}_trip %{name}_done
    %{name}_trip = OpLabel  %{name}_x = OpIAdd %uint %{name}_i {start}
    %{name}_shown = OpExtInst %void %debug DebugValue %x %{name}_x %plain
    {" ".join(f"OpStore {place} %{name}_x" for place in stores)}
    %{name}_next = OpIAdd %uint %{name}_i %u1  OpBranch %{name}  %{name}_done = OpLabel"""


class DebugOrder(unittest.TestCase):
    def check(self, flag, body, loops):
        module = shader(
            body,
            head='%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"',
            decorations='%name = OpString "x"',
            declarations=DEBUG,
        )
        done = run("spry", "opt", "--verify", flag, "-", "-o", "-", stdin=module)
        self.assertIn("note: verified", done.stderr.decode())
        self.assertEqual(disassemble(done.stdout).count("OpLoopMerge"), loops)

    def test_fission_shows_one_of_its_loops(self):
        self.check("--loop-fission=1", counting("a", "entry", "%u1", ["%in", "%out"]), 2)

    def test_fusion_shows_the_first_of_its_loops(self):
        first, second = counting("a", "entry", "%u1", ["%in"]), counting("b", "a_done", "%u6", ["%out"])
        self.check("--loop-fusion=100", f"{first} {second}", 1)
