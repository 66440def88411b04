"""The committed tables are those that the rules compile to, and a rule that makes no sense is refused."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import TESTS

sys.path.insert(0, str(TESTS.parent / "gen"))

from rule_language import RuleError, read_rules  # noqa: E402


def read(data):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "some.rules").write_bytes(data)
        return read_rules(Path(folder, "some.rules"))


class GeneratedRules(unittest.TestCase):
    def test_tables_are_current(self):
        subprocess.run([sys.executable, "-B", TESTS.parent / "gen/rules.py", "--check"], check=True)

    def test_files_as_people_save_them(self):
        rules = read(b"\xef\xbb\xbf# sums\r\n\r\n  # both\r\n({IAdd,ISub}\tx 0)\t->  x \r\n")
        self.assertEqual([(each.line, each.text) for each in rules], [(4, "(IAdd x 0) -> x"), (4, "(ISub x 0) -> x")])

    def test_bad_rules(self):
        for rule, reason in {
            "(IAdd x a) -> x if a": "'a' has the type number, where truth is needed",
            "(IAdd x a) -> x if !(a & 1)": "is not an expression",
            "(IAdd x a) -> x if x == 0": "'x' is not the name of a constant",
            "(IAdd x a) -> x if b == 0": "does not bind b",
            "(IAdd x a) -> x if signed(a) < a": "'a' has the type number, where signed is needed",
            "(IAdd x a) -> x if not never_poison(x)": "is not in the language",
            "(IAdd x a) -> x if min(a) == 0": "min takes (number, number)",
            "(IAdd x a) -> (IAdd x [a == 1])": "has the type truth, where number is needed",
            "(FAdd x a) -> x if a == 0": "no types fit it",
            "(IAdd x 0.0) -> x": "no types fit it",
            "(IEqual x y) -> x": "no types fit it",
            "(IAdd x) -> x": "no operation IAdd takes 1 operands",
            "(IAdd x 0)) -> x": "closes what is no operation",
            "(IAdd x y) -> (Not (Not x))": "more than one instruction",
            "(IAdd x 0) -> x with luck": "luck is no freedom",
            "({IAdd,ISub} x {0,1,2}) -> x": "differ in length",
        }.items():
            with self.subTest(rule), self.assertRaises(RuleError) as caught:
                read(f"\n{rule}\n".encode())
            self.assertRegex(str(caught.exception), "^some.rules:2: bad rule: ")
            self.assertIn(reason, str(caught.exception))
