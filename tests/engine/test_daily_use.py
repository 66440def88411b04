"""SARIF, --werror, short diffs, detailed graphs, and the functions for CMake."""

import json
import re
import shutil
import subprocess
import unittest

from cli.test_cli import BAD, GOOD, TEXT, Case
from support import BUILD, TESTS, assemble, output, run

DIVERGENT = assemble(r"""
OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Fragment %main "main" %in
OpExecutionMode %main OriginUpperLeft
%file = OpString "a.frag" OpSource GLSL 450 %file "// by the compiler
#line 1
if (x < x && \"\\\")
  dFdx(x);"
OpDecorate %in Location 0
%void = OpTypeVoid %fn = OpTypeFunction %void %float = OpTypeFloat 32 %bool = OpTypeBool
%pointer = OpTypePointer Input %float %in = OpVariable %pointer Input
%main = OpFunction %void None %fn %top = OpLabel OpLine %file 1 0
%x = OpLoad %float %in %less = OpFOrdLessThan %bool %x %x OpSelectionMerge %end None
OpBranchConditional %less %then %end
%then = OpLabel OpLine %file 2 0 %d = OpDPdx %float %x OpBranch %end
%end = OpLabel OpReturn OpFunctionEnd""")


def sarif_results(*arguments, **options):
    done = run("spry", *arguments, "--format=sarif", **options)
    log = json.loads(done.stdout)
    assert (log["version"], done.stderr) == ("2.1.0", b"")
    return done.returncode, log["runs"][0]["results"]


def place(result, key="locations"):
    location = result[key][0]["physicalLocation"]
    return location["artifactLocation"]["uri"], location.get("region")


class Messages(Case):
    def test_sarif_is_one_log_for_all_files(self):
        for name, data in (("a b.spv", BAD), ("b.spv", GOOD), ("c.spv", b"\1\2\3")):
            self.file("in/" + name, data)
        code, results = sarif_results("val", "in", cwd=self.folder)
        errors = [result for result in results if result["level"] == "error"]
        self.assertEqual((code, len(errors)), (1, 3))
        self.assertEqual(place(errors[0]), ("a%22%1B%5B2J%0A%C3%A9.frag", {"startLine": 41}))
        uri, region = place(errors[0], "relatedLocations")
        self.assertEqual((uri, BAD[region["byteOffset"]]), ("in/a%20b.spv", 133))  # OpFMul
        self.assertEqual(place(errors[2]), ("in/c.spv", None))
        self.assertEqual(sarif_results("val", stdin=GOOD), (0, []))

    def test_werror(self):
        code, results = sarif_results("lint", stdin=DIVERGENT)
        self.assertEqual((code, results[0]["level"], place(results[0])), (0, "warning", ("a.frag", {"startLine": 2})))
        self.assertEqual([run("spry", "lint", "--werror", stdin=data).returncode for data in (DIVERGENT, GOOD)], [1, 0])


class Diff(Case):
    def test_context_and_exit_code(self):
        old, new = self.file("old.spv"), self.file("new.spv", assemble(TEXT.replace("%two %most", "%most %most")))
        whole = output("spry", "diff", old, new).decode().splitlines()
        at = [line[0] for line in whole].index("-")
        for context in (0, 2):
            short = output("spry", "diff", f"-U{context}", old, new).decode().splitlines()
            first = at - context + 1
            self.assertEqual(short, [f"@@ -{first} +{first} @@", *whole[at - context : at + 2 + context]])
        coloured = output("spry", "diff", "--color", "--context=0", old, new)
        self.assertEqual(len(coloured.splitlines()), 3)
        self.assertEqual(output("spry", "diff", "--context=3", old, old), b"")
        codes = [run("spry", "diff", "--exit-code", old, other).returncode for other in (old, new, self.folder / "no")]
        self.assertEqual(codes, [0, 1, 2])


class Graph(unittest.TestCase):
    def test_code_and_lines(self):
        graph = output("spry", "cfg", "--code", "--lines", stdin=DIVERGENT).decode()
        self.assertIn(r"a.frag:1: if (x < x &amp;&amp; \"\\\")\l", graph)
        self.assertRegex(graph, r"a.frag:2: dFdx\(x\);\\l +%\d+ = OpDPdx %float %\d+\\l +OpBranch %\d+\\l\"")
        self.assertNotIn("OpDPdx", output("spry", "cfg", "--lines", stdin=DIVERGENT).decode())
        self.assertNotIn("a.frag", output("spry", "cfg", "--code", stdin=DIVERGENT).decode())
        self.assertNotIn('"', re.sub(r'"(\\.|[^"\\])*"', "", graph))


@unittest.skipUnless(shutil.which("cmake"), "needs CMake")
class CMake(Case):
    def build(self, call):
        script = f"""cmake_minimum_required(VERSION 3.21)
            project(Shaders NONE)
            add_executable(Spry::program IMPORTED)
            set_target_properties(Spry::program PROPERTIES IMPORTED_LOCATION "{(BUILD / "bin/spry").resolve()}")
            include("{TESTS.parent}/cmake/SpryShaders.cmake")
            {call}"""
        self.file("CMakeLists.txt", script.encode())
        for arguments in (["-B", "build"], ["--build", "build"]):
            done = subprocess.run(["cmake", *arguments], cwd=self.folder, capture_output=True, text=True)
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        made = self.folder / "build/made"
        return sorted(path.relative_to(made).as_posix() for path in made.rglob("*.*"))

    def test_folders_are_kept(self):
        for name in ("src/sky/a.spv", "src/sea/deep/a.spv", "src/sea/b.spv"):
            self.file(name)
        made = self.build("""
            spry_optimize_shaders(flat MODULES src/sky/a.spv src/sea/b.spv OUTPUT_DIRECTORY made/flat)
            spry_optimize_shaders(tree MODULES src/sea/deep/a.spv src/sky/a.spv OUTPUT_DIRECTORY made/tree)
            spry_optimize_shaders(base MODULES src/sea/b.spv BASE_DIRECTORY src REFLECT OUTPUT_DIRECTORY made/base)""")
        self.assertEqual(
            made,
            ["base/sea/b.json", "base/sea/b.spv", "flat/a.spv", "flat/b.spv", "tree/sea/deep/a.spv", "tree/sky/a.spv"],
        )
