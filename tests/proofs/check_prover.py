"""The prover refutes wrong rules, and what it takes for granted is true. It needs Z3, so CI runs it with the proofs."""

import functools
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import z3

GEN = Path(__file__).resolve().parents[2] / "gen"
sys.path.insert(0, str(GEN))

from rule_model import signed_modulus, signed_remainder  # noqa: E402
from rule_solver import SKETCHES  # noqa: E402


def prove(rule, *flags):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "one.rules")
        path.write_text(rule + "\n")
        command = [sys.executable, "-B", GEN / "prove.py", path, "--only", rule, *flags]
        done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


class WrongRules(unittest.TestCase):
    def refuted(self, rule, *parts):
        status, text = prove(rule)
        self.assertEqual(status, 1, text)
        for part in (f"one.rules:1: {rule} is wrong:", *parts):
            self.assertIn(part, text)
        return text

    def test_the_counterexample_is_one(self):
        text = self.refuted("(SDiv x 2) -> (ShiftRightArithmetic x 1)")
        x, before, after = (
            int(re.search(rf"{label} (\w+)", text)[1], 0)
            for label in ("x: int8 =", "pattern gives", "replacement gives")
        )
        self.assertEqual((before, after), (int((x - 256) / 2) % 256, (x - 256) // 2 % 256))
        self.assertNotEqual(before, after)

    def test_poison(self):
        self.refuted("(Select p q false) -> (LogicalAnd p q)", "p: bool = false", "q: bool = poison", "gives poison")
        self.refuted("(ShiftLeftLogical (ShiftLeftLogical x a) b) -> (ShiftLeftLogical x [a + b])", "gives poison")

    def test_undefined_behaviour(self):
        self.refuted("(SNegate x) -> (SDiv x -1)", "x: int8 = ")
        self.refuted("(Select (IEqual y 0) x (UDiv x 1)) -> (UDiv x y)")

    def test_undefined_value_used_twice(self):
        self.refuted("(IMul x 2) -> (IAdd x x)", " or ")
        self.assertEqual(prove("(IMul x 2) -> (IAdd x x) if never_undefined(x)")[0], 0)

    def test_wrong_at_one_width_alone(self):
        self.refuted("(BitwiseAnd x a) -> x if a == 4294967295", "x: int64")

    def test_each_freedom_counts(self):
        for freedoms, part in (("nnan ninf", "0.0"), ("ninf nsz", "nan")):
            self.refuted(f"(FMul x 0.0) -> 0.0 with {freedoms}", part)
        self.refuted("(FMul (FMul x a) b) -> (FMul x (FMul a b)) with nnan ninf nsz")
        self.refuted("(FMul (FDiv a x) b) -> (FDiv (FMul a b) x) with reassoc")
        self.refuted("(ULessThan (IAdd x y) x) -> false with nsw")

    def test_a_device_may_choose(self):
        self.refuted("(NMin x y) -> (FMin x y)", "nan")
        self.assertEqual(prove("(FMin x y) -> (NMin x y)")[0], 0)

    def test_no_proof_is_no_success(self):
        for rule, flags, complaint in (
            ("(IAdd x a) -> x if a < 0", (), "never applies"),
            ("(Exp2 (Exp2 x)) -> x", (), "is not proved at the widths [16, 32, 64]"),
            (
                "(UDiv (UDiv x a) b) -> (UDiv x [a * b]) if a != 0 and b <= ones(x) / a",
                ("--limit", "100000"),
                "not proved",
            ),
        ):
            status, text = prove(rule, *flags)
            self.assertEqual(status, 1)
            self.assertIn(complaint, text)


class Premises(unittest.TestCase):
    """Against Z3's own operations, in formats that are small enough for it."""

    def assert_same(self, first, second):
        solver = z3.Solver()
        solver.add(z3.Not(first == second))
        self.assertEqual(solver.check(), z3.unsat)

    def test_float_sketches(self):
        x, y = z3.FPs("x y", z3.FPSort(4, 5))
        for kind, exact in ((z3.Z3_OP_FPA_ADD, z3.fpAdd), (z3.Z3_OP_FPA_MUL, z3.fpMul), (z3.Z3_OP_FPA_DIV, z3.fpDiv)):
            core = functools.partial(exact, z3.RNE())
            self.assert_same(SKETCHES[kind](core, x, y), core(x, y))

    def test_fused_sketch(self):
        args = z3.FPs("x y z", z3.FPSort(3, 4))
        fused = functools.partial(z3.fpFMA, z3.RNE())
        self.assert_same(SKETCHES[z3.Z3_OP_FPA_FMA](fused, *args), fused(*args))

    def test_remainders(self):
        x, y = z3.BitVecs("x y", 6)
        self.assert_same(SKETCHES[z3.Z3_OP_BUREM](z3.URem, x, y), z3.URem(x, y))
        self.assert_same(signed_remainder(x, y), z3.SRem(x, y))
        self.assert_same(signed_modulus(x, y), x % y)


if __name__ == "__main__":
    unittest.main()
