"""spry reduce."""

import os
import re
import tempfile
import unittest
from pathlib import Path

from support import BUILD, TESTS, assemble, disassemble, output, run
from transform.test_loop_flags import Program, mix

# Fails the whole run's check if it is ever given an invalid module.
SCRIPT = f"""#!/bin/sh
echo "$2" >> seen
'{BUILD}/bin/spry' val "$2" || touch invalid
'{BUILD}/bin/spry' dis "$2" | grep -q "$1"
"""


class ReduceTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "a test").write_text(SCRIPT)
        (self.folder / "a test").chmod(0o755)
        choice = ("switch", "n", [mix("x")], [("when", ("IEqual", "x", 3), [("set", "y", ("SMod", "y", 7))])])
        self.loops = Program(("loop", [mix("y"), ("loop", [choice], 4, "j")]), ("loop", [mix("x")])).module

    def reduce(self, module, pattern, *flags, command="./a test"):
        (self.folder / "in.spv").write_bytes(module)
        arguments = [*flags, "--fail-on-validation-error", "in.spv", "-o", "out.spv", "--", command, pattern]
        return run("spirv-reduce", *arguments, cwd=self.folder)

    def result(self, done):
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(sorted(os.listdir(self.folder)), ["a test", "in.spv", "out.spv", "seen"])
        module = (self.folder / "out.spv").read_bytes()
        output("spirv-val", "-", stdin=module)
        return disassemble(module, "--raw-id")

    def test_only_what_is_interesting_stays(self):
        text = self.result(self.reduce(self.loops, "OpSMod"))
        code = re.findall(r"Op\w+", text[text.index("OpFunction ") :])
        self.assertEqual(code, ["OpFunction", "OpLabel", "OpSMod", "OpReturn", "OpFunctionEnd"])
        self.assertNotIn("OpVariable", text)

    def test_the_step_limit_keeps_the_best_so_far(self):
        done = self.reduce(self.loops, "OpSMod", "--step-limit=5", "--temp-file-prefix=try; ")
        self.assertIn(b"step limit", done.stderr)
        self.assertIn("OpSMod", self.result(done))
        self.assertEqual((self.folder / "seen").read_text().splitlines(), [f"try; 000{n}.spv" for n in range(6)])

    def test_a_target_function(self):
        module = assemble((TESTS.parent / "examples/tint.spvasm").read_text())
        before = disassemble(module, "--raw-id")
        functions = re.compile(r"(?s)%(\d+) = OpFunction (.*?)OpFunctionEnd")
        (target, body), *others = functions.findall(before)
        after = self.result(self.reduce(module, "OpFunction", f"--target-function={target}"))
        self.assertEqual(functions.findall(after)[1:], others)
        self.assertLess(len(functions.findall(after)[0][1]), len(body))
        declarations = re.findall(r"%\d+ = Op(?:Type|Constant).*", before)
        self.assertLessEqual(set(declarations), set(after.splitlines()))

    def test_refusals_leave_no_output(self):
        self.assertIn(b"not interesting", self.reduce(self.loops, "OpKill").stderr)
        self.assertIn(b"cannot run './none'", self.reduce(self.loops, "OpSMod", command="./none").stderr)
        self.assertIn(b"no function with the id 9999", self.reduce(self.loops, "Op", "--target-function=9999").stderr)
        self.assertEqual(self.reduce(assemble("OpCapability Shader"), "Op").returncode, 1)
        self.assertEqual(sorted(os.listdir(self.folder)), ["a test", "in.spv", "seen"])

    def test_a_file_in_the_way_is_kept(self):
        (self.folder / "temp_0000.spv").write_text("mine")
        self.assertIn(b"'temp_0000.spv' is in the way", self.reduce(self.loops, "OpSMod").stderr)
        self.assertEqual((self.folder / "temp_0000.spv").read_text(), "mine")


if __name__ == "__main__":
    unittest.main()
