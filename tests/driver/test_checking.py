"""spry run --check on shaders/faults.txt, as glslang compiles them."""

import json
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import judge

HEAD = """#version 460
#extension GL_KHR_memory_scope_semantics : enable
#extension GL_KHR_shader_subgroup_basic : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
#extension GL_EXT_nonuniform_qualifier : enable
#extension GL_EXT_shader_8bit_storage : enable
#extension GL_EXT_shader_explicit_arithmetic_types : enable
"""
COMPUTE = """layout(local_size_x = 64) in;
layout(binding = 0) coherent buffer Data { uint flag; uint total; uint data[]; };
layout(binding = 1, r32ui) coherent uniform uimage2D picture;
layout(binding = 2) buffer Many { uint word; } many[4];
shared uint part[64];
shared uint one;
#define i gl_LocalInvocationIndex
#define g gl_GlobalInvocationID.x
#define BUFFER gl_StorageSemanticsBuffer
"""
FRAGMENT = """layout(binding = 0) uniform sampler2D textures[4];
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
#define odd (int(gl_FragCoord.x) % 2 == 1)
"""
CASE = re.compile(r"^== (.*)\nReport: (.*)\n(?:Flags: (.*)\n)?((?:.+\n)+)", re.MULTILINE)
CHOICE = re.compile(r"«(.*?)\|(.*?)»")


class Checking(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def check(self, text, flags, debug):
        body, _, before = text.partition("\n---\n")
        is_fragment = "color" in body
        source = self.folder / ("shader.frag" if is_fragment else "shader.comp")
        source.write_text(f"{HEAD}{FRAGMENT if is_fragment else COMPUTE}{before}\nvoid main() {{\n{body}\n}}\n")
        module = judge.compile_glsl(source, self.folder / "shader.spv", "vulkan1.2", debug)
        command = [judge.BUILD / "bin/spry", "run", "--check", "--format=json", *flags.split(), module]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        self.assertEqual(json.loads(done.stdout)["ok"], done.returncode == 0)
        line = next(number for number, line in enumerate(source.read_text().split("\n"), 1) if "// BUG" in line)
        return done.returncode, done.stderr, f"{source.name}:{line},"

    def test_each_fault_is_reported_at_its_line_and_its_cure_is_clean(self):
        cases = CASE.findall(Path(__file__).with_name("shaders").joinpath("faults.txt").read_text(encoding="utf-8"))
        self.assertGreater(len(cases), 40)
        for number, (name, words, flags, text) in enumerate(cases):
            with self.subTest(name):
                debug = "-g" if number % 2 else "-gVS"
                code, report, place = self.check(CHOICE.sub(r"\1", text), flags, debug)
                self.assertEqual(code, 1)
                self.assertRegex(report, f"(?s){words}")
                self.assertIn(place, report)
                self.assertEqual(len(re.findall("^error: (?!data race)", report, re.MULTILINE)), "race" not in words)
                self.assertEqual(self.check(CHOICE.sub(r"\2", text), flags, debug)[:2], (0, ""))


if __name__ == "__main__":
    unittest.main()
