"""The disassembler on modules that do not decode, and hex dumps as tools really write them."""

import struct
import tempfile
import textwrap
import unittest
from pathlib import Path

from support import assemble, disassemble, run

START = "OpCapability Shader OpMemoryModel Logical GLSL450 %uint = OpTypeInt 32 0\n"
GOOD = assemble(START + "%void = OpTypeVoid")


class Damaged(unittest.TestCase):
    def show(self, module):
        done = run("spirv-dis", "--no-indent", "--no-header", "-", stdin=module)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"error: ", done.stderr)
        return done.stdout.decode().splitlines()

    def test_each_fault_is_marked_and_the_rest_is_shown(self):
        for bad, shown, cause in (
            ("%p = OpTypePointer Private !0", "OpTypePointer Private %0", "the id 0"),
            ("%p = OpTypePointer Private !99", "OpTypePointer Private %99", "not below the module's bound"),
            ("%p = OpTypePointer !77 %uint", "OpUnknown(32, 4)", "no such value"),
            ("OpUnknown(9999, 2) 7", "OpUnknown(9999, 2) 7", "unknown opcode"),
            ("OpUnknown(20, 2) 0", "OpUnknown(20, 2) 0", "the id 0"),
            ("%uint = OpUndef %uint", "%uint = OpUndef %uint", "a second time"),
        ):
            with self.subTest(bad):
                lines = self.show(assemble(f"{START} {bad}\n%void = OpTypeVoid"))
                self.assertIn(shown, lines[3])
                self.assertRegex(lines[4], f"^; error: .*{cause}")
                self.assertEqual(lines[5:], ["%void = OpTypeVoid"])

    def test_a_module_that_is_cut_off(self):
        for module in (GOOD[:-4], GOOD[:-2], GOOD[:-8] + bytes(8)):
            *_, last, mark = self.show(module)
            self.assertEqual(last, "%uint = OpTypeInt 32 0")
            self.assertRegex(mark, "^; error: .*(cut off|count of zero)")

    def test_no_file_is_replaced(self):
        with tempfile.TemporaryDirectory() as folder:
            kept = Path(folder, "kept")
            kept.write_text("old")
            self.assertEqual(run("spirv-dis", "-o", kept, stdin=GOOD[:-4]).returncode, 1)
            self.assertEqual(kept.read_text(), "old")

    def test_an_unknown_set_is_shown_by_number_and_assembles_again(self):
        module = assemble("%set = OpExtInstImport !0x000a6556 %void = OpTypeVoid %x = OpExtInst %void %set !35 !1 !9")
        text = disassemble(module, "--handle-unknown-opcodes")
        self.assertIn("\n; imports Ve?\n", text)
        self.assertIn("= OpExtInst %void %1 !35 !1 !9\n", text)
        self.assertEqual(assemble(text), module)
        self.assertIn("!35 !1 !9", self.show(module)[-1])


class HexDumps(unittest.TestCase):
    def test_forms(self):
        words = struct.unpack(f"<{len(GOOD) // 4}I", GOOD)
        dumps = [end.join(textwrap.wrap(GOOD.hex(), width)) for width in (2, 4, 6, 7, 60) for end in ("\n", "\r\n")]
        dumps += [", ".join(f"{word:#x}{suffix}" for word in words) for suffix in ("u", "U", "ul")]
        dumps += ["\n".join(format(word, form) for word in words) for form in ("x", "#x", "#010x")]
        for dump in dumps:
            self.assertEqual(disassemble(dump), disassemble(GOOD), dump[:40])
