"""Input past a stated limit is refused, or handled, within a cap on memory and CPU time."""

import resource
import unittest

from support import BUILD, TESTS, assemble, run

HEAD = (TESTS / "passes/compute.inc").read_text() + (TESTS / "passes/types.inc").read_text()
OPERANDS = (TESTS / "passes/operands.inc").read_text()
# The sanitizers reserve terabytes of address space.
SANITIZED = "SPRY_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20))


def capped(module, *flags):
    return run("spirv-opt", *flags, "-", "-o", "-", stdin=module, preexec_fn=cap)


def shader(body, declarations="", functions=""):
    main = f"%main = OpFunction %void None %action\n%entry = OpLabel\n{OPERANDS}{body}\nOpReturn\nOpFunctionEnd\n"
    return assemble(HEAD + declarations + main + functions, "--target-env", "spv1.3")


def call_tree(levels, calls):
    functions = "%f0 = OpFunction %int None %unary\n%p0 = OpFunctionParameter %int\n%l0 = OpLabel\n"
    functions += "%v0 = OpIMul %int %p0 %p0\nOpReturnValue %v0\nOpFunctionEnd\n"
    for level in range(1, levels + 1):
        functions += (
            f"%f{level} = OpFunction %int None %unary\n%v{level}_0 = OpFunctionParameter %int\n%l{level} = OpLabel\n"
        )
        for call in range(calls):
            functions += f"%v{level}_{call + 1} = OpFunctionCall %int %f{level - 1} %v{level}_{call}\n"
        functions += f"OpReturnValue %v{level}_{calls}\nOpFunctionEnd\n"
    return shader(
        f"%r = OpFunctionCall %int %f{levels} %a\nOpStore %out %r", "%unary = OpTypeFunction %int %int\n", functions
    )


class Limits(unittest.TestCase):
    def test_a_call_tree_that_doubles_is_refused(self):
        for flag in ("--legalize-hlsl", "--inline-entry-points-exhaustive"):
            done = capped(call_tree(60, 2), flag)
            self.assertEqual((done.returncode, done.stdout), (1, b""))
            self.assertIn(b"inlining would grow the module past the limit of 4194304 instructions", done.stderr)

    def test_the_size_recipe_keeps_the_calls_of_such_a_tree(self):
        module = call_tree(60, 2)
        done = capped(module, "-Os")
        self.assertEqual(done.returncode, 0)
        self.assertLessEqual(len(done.stdout), len(module))

    def test_the_speed_recipe_keeps_the_calls_past_its_budget(self):
        done = capped(call_tree(60, 2), "-O")
        self.assertEqual(done.returncode, 0)
        self.assertLess(len(done.stdout), 1 << 20)

    def test_a_module_that_outgrows_its_nodes_is_optimized_and_reported_once(self):
        done = capped(call_tree(12, 2), "--verify", "--time-report", "-O")
        self.assertEqual(done.returncode, 0)
        self.assertGreater(len(done.stdout), 20 << 12)
        self.assertEqual(done.stderr.count(b"inline took"), 1)

    def test_a_deep_chain_of_calls_is_inlined(self):
        done = capped(call_tree(20000, 1), "-O")
        self.assertEqual(done.returncode, 0)
        self.assertLess(len(done.stdout), 1000)

    def test_new_ids_fill_gaps_at_the_bound_and_fail_past_it(self):
        module = call_tree(8, 2)
        bound = int.from_bytes(module[12:16], "little")
        done = capped(module, f"--max-id-bound={bound}", "-O")
        self.assertEqual((done.returncode, done.stdout), (1, b""))
        self.assertIn(f"the limit is {bound}".encode(), done.stderr)
        done = capped(module, "--max-id-bound=300", "-O")
        self.assertEqual(done.returncode, 0)
        self.assertLessEqual(int.from_bytes(done.stdout[12:16], "little"), 300)
