"""Entry points that share a call tree are each held to the variables of their own part of it."""

import random
import unittest

from support import assemble, run


def module(calls, uses, entries):
    lines = ["OpCapability Shader", "OpMemoryModel Logical GLSL450"]
    for number, (function, listed) in enumerate(entries):
        lines.append(f'OpEntryPoint Vertex %e{number} "e{function}_{number}" ' + " ".join(f"%v{v}" for v in listed))
    lines.append("%void = OpTypeVoid %fn = OpTypeFunction %void %int = OpTypeInt 32 0")
    lines.append("%ptr = OpTypePointer Private %int %zero = OpConstant %int 0")
    lines += [f"%v{v} = OpVariable %ptr Private" for v in range(20)]
    bodies = [(f"e{number}", [function], []) for number, (function, _) in enumerate(entries)]
    for name, callees, variables in bodies + [(f"f{f}", calls[f], uses[f]) for f in range(len(calls))]:
        lines.append(f"%{name} = OpFunction %void None %fn %{name}_l = OpLabel")
        lines += [f"%{name}_{i} = OpFunctionCall %void %f{callee}" for i, callee in enumerate(callees)]
        lines += [f"OpStore %v{v} %zero" for v in variables] + ["OpReturn OpFunctionEnd"]
    return assemble("\n".join(lines))


class SharedTrees(unittest.TestCase):
    def test_each_lists_exactly_what_it_reaches(self):
        rng = random.Random(1)
        for _ in range(12):
            calls = [rng.sample(range(f), min(f, rng.randrange(3))) for f in range(30)]
            uses = [rng.sample(range(20), rng.randrange(2) if f else 1) for f in range(30)]
            reached = []
            for f in range(30):
                reached.append(set(uses[f]).union(*(reached[callee] for callee in calls[f])))
            entries = [(f, sorted(reached[f])) for f in rng.sample(range(30), 10)]
            self.assertEqual(run("spirv-val", "-", stdin=module(calls, uses, entries)).stderr, b"")
            listed = max((listed for _, listed in entries), key=len)
            listed.remove(rng.choice(listed))
            self.assertIn(b"does not list it", run("spirv-val", "-", stdin=module(calls, uses, entries)).stderr)
