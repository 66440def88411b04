"""Variants of a prepared module, through `spry specialize --variants`."""

import random
import tempfile
import unittest
from pathlib import Path

from opt.shader import loop, shader
from prepare.switches import variant_lines, with_switches
from support import disassemble, output, run

CONSTANTS = {
    "decorations": 'OpName %on "on"  OpName %mode "mode"  OpName %spare "spare"'
    " OpDecorate %on SpecId 0  OpDecorate %mode SpecId 1  OpDecorate %spare SpecId 2",
    "declarations": "%on = OpSpecConstantTrue %bool  %mode = OpSpecConstant %uint 1  %spare = OpSpecConstant %float 0",
}
CHOICE = """OpSelectionMerge %end None  OpBranchConditional %on %yes %end
%yes = OpLabel  OpStore %out %mode  OpBranch %end  %end = OpLabel"""

SHAPES = {
    "a phi of nested choices": """%x = OpLoad %uint %in  %a = OpULessThan %bool %x %u2  %b = OpIEqual %bool %x %u3
        OpSelectionMerge %end None  OpBranchConditional %a %outer %end
        %outer = OpLabel  OpStore %in %u1  OpSelectionMerge %mid None  OpBranchConditional %b %inner %mid
        %inner = OpLabel  OpStore %in %u2  OpBranch %mid
        %mid = OpLabel  %p = OpPhi %uint %u1 %outer %x %inner  OpBranch %end
        %end = OpLabel  %q = OpPhi %uint %u3 %entry %p %mid  OpStore %out %q""",
    "a switch that falls through and breaks early": """%x = OpLoad %uint %in  %a = OpULessThan %bool %x %u2
        OpSelectionMerge %end None  OpSwitch %x %other 0 %zero 1 %one 2 %end
        %zero = OpLabel  OpStore %in %u3  OpSelectionMerge %rest None  OpBranchConditional %a %end %rest
        %rest = OpLabel  OpStore %in %u2  OpBranch %one
        %one = OpLabel  %p = OpPhi %uint %u1 %entry %u2 %rest  OpStore %out %p  OpBranch %end
        %other = OpLabel  OpStore %out %x  OpReturn
        %end = OpLabel  %q = OpPhi %uint %u0 %entry %u1 %zero %p %one  OpStore %out %q""",
    "a loop that a choice may leave at once": loop(
        """%x = OpLoad %uint %in  %a = OpULessThan %bool %x %i  %last = OpUGreaterThanEqual %bool %i %u3
        OpSelectionMerge %on_the_way None  OpBranchConditional %a %skip %on_the_way
        %skip = OpLabel  OpStore %in %i  OpBranch %done
        %on_the_way = OpLabel  OpStore %out %i""",
        "%last",
    ),
}


class Variants(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.out = self.folder / "out"

    def make(self, lines, *flags, module=None):
        (self.folder / "list").write_bytes(lines.encode() if isinstance(lines, str) else lines)
        arguments = "--variants", self.folder / "list", "--target-env=vulkan1.3", "-o", self.out, *flags
        return run("spry", "specialize", *arguments, "-", stdin=module or shader(CHOICE, **CONSTANTS))

    def made(self):
        return {path.name: disassemble(path.read_bytes()) for path in self.out.glob("*")}

    def test_each_line_gives_a_variant(self):
        done = self.make("off on=false\nplain\nseven.spv 0=true mode=7 spare=0.5\n", "-j", 2)
        self.assertEqual((done.returncode, done.stderr), (0, b"3 variants: 3 specialized, 0 failed\n"))
        made = self.made()
        self.assertEqual(sorted(made), ["off.spv", "plain.spv", "seven.spv"])
        self.assertNotIn("OpStore", made["off.spv"])
        self.assertIn("%mode = OpConstant %uint 1\n", made["plain.spv"])
        self.assertRegex(made["seven.spv"], r"(?s)%mode = OpConstant %uint 7\n.*OpStore \S+ %mode")
        self.assertNotRegex("".join(made.values()), "OpSpecConstant|OpBranch")

    def test_a_line_goes_over_what_is_set_for_all(self):
        self.make("five\nsix mode=6\n", "--set", "mode=5")
        self.assertIn("%mode = OpConstant %uint 5\n", self.made()["five.spv"])
        self.assertIn("%mode = OpConstant %uint 6\n", self.made()["six.spv"])

    def test_passes_run_on_each_variant(self):
        module = shader(
            CHOICE,
            decorations='OpName %main "main" ' + CONSTANTS["decorations"],
            declarations=CONSTANTS["declarations"],
        )
        self.make("a\n", module=module)
        self.assertIn("OpName", self.made()["a.spv"])
        self.make("a\n", "--strip-debug", module=module)
        self.assertNotIn("OpName", self.made()["a.spv"])

    def test_a_list_as_people_save_it(self):
        self.make("a mode=3\nb on=false\n")
        clean = self.made()
        self.out = self.folder / "again"
        done = self.make("\ufeff# materials\r\n\r\n\t a\tmode=3  # three\r\n  \r\nb  on=false ")
        self.assertEqual((done.returncode, self.made()), (0, clean))

    def test_a_wrong_list_makes_nothing(self):
        wrong = {
            "a\n../b\n": "list:2: .*'../b' is no plain file name",
            "a\r\n\r\nmode=1\r\n": "list:3: a line starts with the variant's name",
            "a\na.spv mode=2\n": "two variants would be written to",
            "# none\n": "lists no variant",
            "a\n".encode("utf-16"): "UTF-16",
        }
        for lines, message in wrong.items():
            done = self.make(lines)
            self.assertRegex(done.stderr.decode(), message)
            self.assertEqual((done.returncode, self.made()), (1, {}))

    def test_a_wrong_value_fails_its_variant_alone(self):
        done = self.make("a mode=x\nb absent=1\nc\n")
        self.assertRegex(done.stderr.decode(), r"error: a:.*'x'.*\nwarning: b:.*'absent'\n3 variants: 2 specialized, 1")
        self.assertEqual((done.returncode, sorted(self.made())), (1, ["b.spv", "c.spv"]))

    def test_a_value_that_makes_the_module_invalid_is_refused(self):
        module = shader(
            "%slot = OpAccessChain %one_shared %shared %u0  %x = OpAtomicIAdd %uint %slot %u2 %u0 %u1  OpStore %out %x",
            decorations="OpDecorate %length SpecId 0",
            declarations="""%length = OpSpecConstant %uint 1  %Array = OpTypeArray %uint %length
                %all_shared = OpTypePointer Workgroup %Array  %one_shared = OpTypePointer Workgroup %uint
                %shared = OpVariable %all_shared Workgroup""",
        )
        done = self.make("none 0=0\nfour 0=4\n", module=module)
        self.assertIn(b"with these specialization values the module is invalid", done.stderr)
        self.assertEqual(list(self.made()), ["four.spv"])

    def test_non_uniform_passes_from_a_decided_phi_to_its_value(self):
        module = shader(
            """%x = OpLoad %uint %id  %index = OpBitwiseAnd %uint %x %u1
            %picked = OpAccessChain %stored %many %index %u0  %fixed = OpAccessChain %stored %many %u0 %u0
            OpSelectionMerge %end None  OpBranchConditional %on %yes %end  %yes = OpLabel  OpBranch %end
            %end = OpLabel  %at = OpPhi %stored %fixed %entry %picked %yes  %y = OpLoad %uint %at  OpStore %out %y""",
            head="OpCapability VariablePointers  OpCapability StorageBufferArrayNonUniformIndexing"
            " OpCapability ShaderNonUniform",
            decorations="OpDecorate %on SpecId 0  OpDecorate %at NonUniform  OpDecorate %many Binding 1"
            " OpDecorate %many DescriptorSet 0  OpDecorate %id BuiltIn LocalInvocationIndex",
            declarations="""%on = OpSpecConstantTrue %bool  %id = OpVariable %given Input  %Many = OpTypeArray %Data %u2
            %many_ptr = OpTypePointer StorageBuffer %Many  %many = OpVariable %many_ptr StorageBuffer""",
        )
        self.make("on 0=true\n", module=module)
        self.assertRegex(self.made()["on.spv"], r"(?s)OpDecorate (%\w+) NonUniform.*OpLoad %uint \1\n")

    def test_variants_agree_with_the_whole_module_and_are_as_small(self):
        chance = random.Random(1)
        for name, body in SHAPES.items():
            for _ in range(3):
                module, values = with_switches(shader(body), chance)
                lines = variant_lines(values, chance, 4)
                done = self.make(lines, "--verify", module=module)
                self.assertEqual(done.returncode, 0, f"{name}: {done.stderr.decode()}")
                self.assertRegex(done.stderr.decode(), "verified on")
                settings = [word for setting in lines.splitlines()[0].split()[1:] for word in ("--set", setting)]
                whole = output("spry", "specialize", "--target-env=vulkan1.3", *settings, "-", "-o", "-", stdin=module)
                self.assertLessEqual((self.out / "v0.spv").stat().st_size, 1.05 * len(whole), name)
