"""The short run of the judge, and debug information on hand-written shaders. Needs lavapipe and glslang."""

import re
import struct
import tempfile
import unittest
from pathlib import Path

import judge

SHADERS = sorted((Path(__file__).parent / "shaders").glob("*.comp"))
OP_IADD, OP_ISUB, OP_FADD = 128, 130, 129


def rewriting(old, new):
    """An optimizer that is deliberately wrong: it replaces one opcode by another."""

    def optimizer(module, output, target, recipe):
        words = list(memoryview(module.read_bytes()).cast("I"))
        at = 5
        while at < len(words):
            if words[at] & 0xFFFF == old:
                words[at] += new - old
            at += words[at] >> 16
        output.write_bytes(struct.pack(f"{len(words)}I", *words))

    return optimizer


def unrolling(module, output, target, recipe):
    """Marks every loop Unroll first."""
    marked = re.sub(r"(OpLoopMerge \S+ \S+) \w+", r"\1 Unroll", judge.spry("dis", "--raw-id", module))
    judge.spry("as", "--preserve-numeric-ids", f"--target-env={target}", "-", "-o", output, stdin=marked)
    judge.optimize(output, output, target, "--legalize-hlsl" if recipe == "-Os" else recipe)


class RandomShaders(unittest.TestCase):
    def test_results_survive_unrolling(self):
        self.assertEqual(judge.judge(range(100, 120), unrolling), {})

    def test_results_survive_optimization(self):
        self.assertEqual(judge.judge(range(40)), {})

    def test_a_wrong_result_is_caught(self):
        self.assertIn("on lavapipe differs", judge.judge([1], rewriting(OP_IADD, OP_ISUB))[1])

    def test_an_invalid_module_is_caught(self):
        self.assertIn("spirv-val failed", judge.judge([1], rewriting(OP_IADD, OP_FADD))[1])


def debug_information(module):
    """The lines that the code is attributed to, and the names of the local variables that have a value."""
    text = judge.spry("dis", "--raw-id", "--no-indent", module)
    numbers = dict(re.findall(r"(%\d+) = OpConstant %\d+ (\d+)", text))
    strings = dict(re.findall(r'(%\d+) = OpString "(\w+)"', text))
    names = dict(re.findall(r"(%\d+) = OpExtInst .* DebugLocalVariable (%\d+)", text))
    undefined = re.findall(r"(%\d+) = (?:OpUndef|OpExtInst .* DebugInfoNone)", text)
    lines = {int(numbers[line]) for line in re.findall(r" DebugLine %\d+ (%\d+)", text)}
    records = re.findall(r" Debug(?:Value|Declare) (%\d+) (%\d+)", text)
    return lines, {strings[names[variable]] for variable, value in records if value not in undefined}


class HandWrittenShaders(unittest.TestCase):
    """A shader lists the variables that must keep a value after "Keeps:", and marks such lines with "kept"."""

    def test_results_lines_and_variables_survive(self):
        for source in SHADERS:
            text = source.read_text()
            marked = {number for number, line in enumerate(text.splitlines(), 1) if line.endswith("// kept")}
            named = set(re.search("Keeps: (.*)", text)[1].split())
            for recipe in ("-O", "-Os"):
                with self.subTest(shader=source.name, recipe=recipe), tempfile.TemporaryDirectory() as folder:
                    before = judge.compile_glsl(source, Path(folder, "before.spv"), "vulkan1.3", "-gVS")
                    after = Path(folder, "after.spv")
                    judge.optimize(before, after, "vulkan1.3", recipe)
                    judge.run(judge.peer() / "spirv-val", "--target-env", "vulkan1.3", after)
                    hashes = judge.dispatch([before, after])
                    self.assertIsNotNone(hashes[before])
                    self.assertEqual(hashes[before], hashes[after])
                    self.assertEqual(hashes[before], judge.interpreted_hash(before))
                    lines, variables = debug_information(after)
                    self.assertLessEqual(marked, lines)
                    self.assertLessEqual(lines, debug_information(before)[0])
                    self.assertLessEqual(named, variables)


if __name__ == "__main__":
    unittest.main()
