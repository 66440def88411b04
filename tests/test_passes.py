"""Passes as text before and text after: one test for each passes/GROUP/NAME.spvasm.

A file holds comment lines, a module, the line `; After:`, and the disassembly that is expected:

    ; Why: what the case shows
    ; Run: flags for spirv-opt
    ; Env: the target environment (optional; spv1.3 by default)
    ; Show: all (optional; by default only the functions are compared)
    ; Error: text (optional; the run must fail with this in its message, and there is no `; After:`)

A line `; Include: NAME` stands for passes/NAME.inc. Ids in the result have the names that they had in the input.
With SPRY_BLESS=1 the expected text is rewritten instead of compared: read the difference before you commit it.
"""

import os
import re
import shlex
import unittest

from support import TESTS, assemble, disassemble, run

FOLDER = TESTS / "passes"
AFTER = "; After:\n"
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|;.*|%[\w.]+')


def rename_ids(text, rename):
    return TOKEN.sub(lambda token: rename(token[0]) if token[0][0] == "%" else token[0], text)


def readable(module, names):
    """New ids get friendly names, or are numbered in order, so that the text does not depend on the id bound."""
    raw, friendly = disassemble(module, "--raw-id"), disassemble(module)
    ids = [[token for token in TOKEN.findall(text) if token[0] == "%"] for text in (raw, friendly)]
    chosen, fresh = dict(names), 0
    for number, name in zip(*ids):
        if number in chosen:
            continue
        if name == number or name in chosen.values():
            fresh += 1
            name = f"%new{fresh}"
        chosen[number] = name
    return rename_ids(raw, chosen.get)


class Passes(unittest.TestCase):
    maxDiff = None

    def check(self, path):
        before, _, expected = path.read_text().partition(AFTER)
        head = dict(re.findall(r"^; (Run|Env|Show|Error): (.+)$", before, re.MULTILINE))
        source = re.sub(r"(?m)^; Include: (.+)$", lambda line: (FOLDER / f"{line[1]}.inc").read_text(), before)
        numbers = {}
        source = rename_ids(source, lambda name: numbers.setdefault(name, f"%{len(numbers) + 1}"))
        env = head.get("Env", "spv1.3")
        module = assemble(source, "--preserve-numeric-ids", "--target-env", env)
        done = run("spirv-opt", f"--target-env={env}", *shlex.split(head["Run"]), "-", "-o", "-", stdin=module)
        if "Error" in head:
            self.assertEqual((done.returncode, done.stdout), (1, b""))
            self.assertIn(head["Error"], done.stderr.decode())
            return
        self.assertEqual((done.returncode, done.stderr.decode()), (0, ""))
        text = readable(done.stdout, {number: name for name, number in numbers.items()})
        if head.get("Show") != "all":
            text = text[re.search(r"(?m)^\S+ = OpFunction ", text).start() :]
        if os.environ.get("SPRY_BLESS"):
            path.write_text(before + AFTER + text)
        else:
            self.assertEqual(text, expected)


for case in sorted(FOLDER.glob("*/*.spvasm")):
    setattr(Passes, f"test_{case.parent.name}_{case.stem}".replace("-", "_"), lambda self, path=case: self.check(path))
