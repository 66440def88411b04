"""cfg, lint, objdump and diff."""

import os
import random
import tempfile
import unittest
from pathlib import Path

from support import assemble, disassemble, output, run

PRELUDE = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %varying %flat
%file = OpString "a.frag"
OpName %main "main"
OpDecorate %flat Flat
OpDecorate %varying Location 0
OpDecorate %flat Location 1
%void = OpTypeVoid  %bool = OpTypeBool  %float = OpTypeFloat 32  %zero = OpConstant %float 0
%action = OpTypeFunction %void
%in = OpTypePointer Input %float  %local = OpTypePointer Function %bool
%yes = OpConstantTrue %bool  %no = OpConstantFalse %bool
%varying = OpVariable %in Input  %flat = OpVariable %in Input
%helper = OpFunction %void None %action  %h = OpLabel  %in_helper = OpDPdy %float %zero  OpReturn  OpFunctionEnd
%discard = OpFunction %void None %action  %k = OpLabel  OpKill  OpFunctionEnd
%clip = OpFunction %void None %action  %c = OpLabel  %alpha = OpLoad %float %varying
%clear = OpFOrdLessThan %bool %alpha %zero  OpSelectionMerge %kept None  OpBranchConditional %clear %cut %kept
%cut = OpLabel  %gone = OpFunctionCall %void %discard  OpBranch %kept  %kept = OpLabel  OpReturn  OpFunctionEnd
%main = OpFunction %void None %action  %entry = OpLabel  %flag = OpVariable %local Function
%x = OpLoad %float %varying  %differs = OpFOrdLessThan %bool %x %zero
%y = OpLoad %float %flat  %same = OpFOrdLessThan %bool %y %zero
"""
DERIVATIVE = "%d = OpDPdx %float %x\n"


def shader(body):
    return f"{PRELUDE}{body}\nOpReturn\nOpFunctionEnd\n"


def when(condition, body, name="a", leave=None):
    return (
        f"OpSelectionMerge %{name}_end None  OpBranchConditional %{condition} %{name} %{name}_end\n"
        f"%{name} = OpLabel  {body}  {leave or f'OpBranch %{name}_end'}\n%{name}_end = OpLabel\n"
    )


def loop(body):
    return (
        "OpBranch %head  %head = OpLabel  OpLoopMerge %done %again None  OpBranchConditional %same %body %done\n"
        f"%body = OpLabel  {body}  OpBranch %again  %again = OpLabel  OpBranch %head  %done = OpLabel\n"
    )


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)


class Cfg(unittest.TestCase):
    def test_edges_of_a_loop(self):
        text = """OpName %f "f" %f = OpFunction %t None %t
            %head = OpLabel  OpLoopMerge %done %head None  OpBranchConditional %c %head %done 1 2
            %done = OpLabel  OpReturn  OpFunctionEnd"""
        self.assertEqual(
            output("spirv-cfg", stdin=assemble(text)).decode().split("\n", 7)[-1],
            '3 [label="3\nFn f entry", shape=box];\n3 -> 3;\n3 -> 4;\n3 -> 4 [style=dashed];\n3 -> 3 [style=dotted];\n'
            '4 [label="4"];\n}\n',
        )

    def test_a_name_cannot_leave_its_label(self):
        text = r'OpName %l "\"]; evil [x=\"\\" %l = OpLabel OpReturn'
        self.assertIn(b'1 [label="____evil__x___"];', output("spirv-cfg", stdin=assemble(text)))


class Lint(unittest.TestCase):
    def lint(self, body):
        return output("spirv-lint", "-", stdin=assemble(shader(body))).decode()

    def test_divergent_derivatives_are_found(self):
        for name, body in {
            "branch": when("differs", DERIVATIVE),
            "nested": when("differs", when("same", DERIVATIVE, "b")),
            "after a kill": when("differs", "", leave="OpKill") + DERIVATIVE,
            "after a call of a kill": when("differs", "%r = OpFunctionCall %void %discard") + DERIVATIVE,
            "after a call that may kill": "%r = OpFunctionCall %void %clip\n" + DERIVATIVE,
            "before a break": loop(DERIVATIVE + when("differs", "", leave="OpBranch %done")),
            "phi": when("differs", "") + "%p = OpPhi %bool %yes %a %no %entry\n" + when("p", DERIVATIVE, "b"),
            "variable": when("differs", "OpStore %flag %yes")
            + "%v = OpLoad %bool %flag\n"
            + when("v", DERIVATIVE, "b"),
            "call": when("differs", "%r = OpFunctionCall %void %helper"),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.lint(body).count("warning:"), 1)

    def test_uniform_flow_is_left_alone(self):
        for name, body in {
            "flat": when("same", DERIVATIVE),
            "after the merge": when("differs", "") + DERIVATIVE,
            "after the loop": loop(when("differs", "", leave="OpBranch %done")) + DERIVATIVE,
            "after a continue": loop(DERIVATIVE + when("differs", "", leave="OpBranch %again")),
            "before a call that may kill": DERIVATIVE + "%r = OpFunctionCall %void %clip",
            "after a uniform kill": when("same", "%r = OpFunctionCall %void %discard") + DERIVATIVE,
            "unreachable": when("differs", "", leave="OpUnreachable") + DERIVATIVE,
            "variable": "OpStore %flag %same  %v = OpLoad %bool %flag\n" + when("v", DERIVATIVE),
            "call": when("same", "%r = OpFunctionCall %void %helper"),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.lint(body), "")

    def test_a_warning_gives_the_line_the_branch_and_the_cause(self):
        self.assertRegex(
            self.lint(when("differs", "OpLine %file 12 1 " + DERIVATIVE)),
            r"(?s)OpDPdx.*at a.frag:12, in function 'main'.*note.*OpBranchConditional.*note.*%2 = OpVariable",
        )


class Objdump(InFolder):
    MODULE = """%set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
        OpEntryPoint Vertex %f "first"  OpEntryPoint Fragment %f "second"
        %a = OpString "src/a.hlsl"  %b = OpString "b.h"  %one = OpString "one "  %two = OpString "two"
        OpSource HLSL 600 %a "head "  OpSourceContinued "tail"  OpSource HLSL 600 %b  OpModuleProcessed "-O3"
        %s = OpExtInst %void %set DebugSource %b %one  %t = OpExtInst %void %set DebugSourceContinued %two"""

    def dump(self, *flags, text=MODULE):
        return run("spirv-objdump", *flags, "-", stdin=assemble(text))

    def test_each_switch(self):
        self.assertEqual(self.dump("--source").stdout, b"src/a.hlsl:\nhead tail\n\nb.h:\none two\n\n")
        self.assertEqual(self.dump("--source", "--list").stdout, b"src/a.hlsl\nb.h\n")
        self.assertEqual(self.dump("--entrypoint").stdout, b"first\nsecond\n")
        self.assertEqual(self.dump("--compiler-cmd").stdout, b"-O3\n")
        self.assertEqual(self.dump().returncode, 1)

    def test_files_stay_inside_the_folder_and_apart(self):
        names = ["../up", self.folder / "absolute", "..", "C:\\\\x\\\\..\\\\up", "dir/", "UP", "new\nline"]
        text = "".join(f'%s{i} = OpString "{name}" OpSource GLSL 1 %s{i} "{i}"\n' for i, name in enumerate(names))
        self.assertEqual(self.dump("--source", "--outdir", self.folder / "out", text=text).returncode, 0)
        self.assertEqual(os.listdir(self.folder), ["out"])
        self.assertEqual(
            {path.name: path.read_text() for path in (self.folder / "out").iterdir()},
            {"up": "0", "absolute": "1", "unnamed": "2", "2-up": "3", "2-unnamed": "4", "3-UP": "5", "new_line": "6"},
        )

    def test_nothing_is_overwritten_without_force(self):
        (self.folder / "b.h").write_text("mine")
        self.assertEqual(self.dump("--source", "--outdir", self.folder).returncode, 1)
        self.assertEqual((os.listdir(self.folder), (self.folder / "b.h").read_text()), (["b.h"], "mine"))
        self.assertEqual(self.dump("--source", "--outdir", self.folder, "-f").returncode, 0)
        self.assertEqual((self.folder / "b.h").read_text(), "one two")

    def test_a_link_is_not_followed(self):
        (self.folder / "out").mkdir()
        (self.folder / "other").write_text("mine")
        (self.folder / "out/b.h").symlink_to(self.folder / "other")
        self.assertEqual(self.dump("--source", "--outdir", self.folder / "out", "--force").returncode, 1)
        self.assertEqual((self.folder / "other").read_text(), "mine")


class Diff(InFolder):
    def diff(self, before, after, *flags):
        (self.folder / "a.spvasm").write_text(before)
        (self.folder / "b.spv").write_bytes(assemble(after))
        files = self.folder / "a.spvasm", self.folder / "b.spv"
        return output("spirv-diff", "--no-header", "--no-indent", *flags, *files).decode().splitlines()

    def changes(self, before, after, *flags):
        return [line for line in self.diff(before, after, *flags) if line[0] != " "]

    def test_ids_and_the_order_of_declarations_are_no_change(self):
        before = shader(when("same", DERIVATIVE))
        moved = "%void = OpTypeVoid  %bool = OpTypeBool"
        after = before.replace(moved, "").replace("%action =", f"{moved} %action =")
        self.assertEqual(self.changes(before, after), [])

    def test_a_changed_instruction_keeps_its_id(self):
        before = shader("%99 = OpFAdd %float %x %y  %z = OpFNegate %float %99")
        old, new = self.changes(before, before.replace("OpFAdd %float %x %y", "OpFAdd %float %x %x"))
        self.assertRegex(old + new, r"^-%99 = OpFAdd %\d+ (%\d+) %\d+\+%99 = OpFAdd %\d+ \1 \1$")

    def test_variables_pair_by_their_interface_unless_told_not_to(self):
        for decoration, flag in (("Location", "--ignore-location"), ("Binding", "--ignore-set-binding")):
            text = "%t = OpTypeBool %a = OpVariable %t Input %b = OpVariable %t Input OpDecorate %a {0} {1} "
            text += "OpDecorate %b {0} {2}"
            before, after = text.format(decoration, 0, 1), text.format(decoration, 1, 0)
            self.assertEqual(self.changes(before, after), [])
            self.assertIn("   2 ->    3 [Variable]", self.diff(before, after, "--with-id-map"))
            self.assertEqual(len(self.changes(before, after, flag)), 4)

    def test_every_line_of_a_string_is_marked_and_coloured(self):
        lines = self.diff("OpNop", 'OpNop OpSourceExtension "a\n-b"', "--color")
        self.assertEqual(lines, [" OpNop", '\x1b[32m+OpSourceExtension "a\x1b[0m', '\x1b[32m+-b"\x1b[0m'])

    def test_the_listing_holds_both_modules(self):
        generator = random.Random(6)

        def code(count):
            return [f"OpLine %file {generator.randrange(5)} 0" for _ in range(count)]

        for edits, size in ((3, 2), (40, 3), (3, 300)):
            before = code(600)
            after = before[:]
            for _ in range(edits):
                at = generator.randrange(len(after))
                after[at : at + generator.randrange(size)] = code(generator.randrange(size))
            texts = shader("\n".join(before)), shader("\n".join(after))
            lines = self.diff(*texts)
            for text, hidden in zip(texts, "+-", strict=True):
                shown = [line[1:] for line in lines if line[0] != hidden]
                self.assertEqual(shown, disassemble(assemble(text), "--raw-id").splitlines())
            self.assertLessEqual(sum(line[0] != " " for line in lines), 2 * edits * size)

    def test_a_bad_module_is_named(self):
        (self.folder / "good.spv").write_bytes(assemble("OpNop"))
        (self.folder / "bad.spv").write_bytes(assemble("!0"))
        done = run("spirv-diff", self.folder / "good.spv", self.folder / "bad.spv")
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"in the second module", done.stderr)
