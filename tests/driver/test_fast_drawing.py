"""Draws on lavapipe with shaders that -Ofast rearranges. Only rounding may differ from the plain picture."""

import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

import judge

# The matrices come from a value that no compiler knows, and still put the triangle over all pixels.
VERTEX = """#version 450
layout(location = 0) out vec3 normal;
layout(location = 1) out vec3 place;
void main() {
  float k = 1 + gl_InstanceIndex;
  mat4 model = mat4(k, 0.3, 0.1, 0, -0.3, k, 0.2, 0, 0.1, -0.2, k, 0, 0.1, 0.2, -0.1, 1);
  mat4 view = mat4(0.9 * k, -0.2, 0, 0, 0.2, 0.9 * k, 0.1, 0, 0, -0.1, k, 0, -0.1, 0, 0.3, 1);
  mat4 projection = mat4(3 * k, 0, 0, 0, 0, 3 * k, 0, 0, 0, 0, 0.01 * k, 0, 0, 0, 0.5, 1);
  vec4 corner = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0.25, 1);
  gl_Position = projection * view * model * corner;
  mat4 both = view * model;
  normal = normalize(mat3(both) * normalize(corner.xyz + vec3(0, 0, 4)));
  place = (both * corner).xyz;
}
"""
FRAGMENT = """#version 450
layout(location = 0) in vec3 normal;
layout(location = 1) in vec3 place;
layout(location = 0) out vec4 color;
void main() {
  vec3 n = normalize(normal), to_light = vec3(1, 2, 5) - place;
  float depth = 2 + place.z, diffuse = max(dot(n, normalize(to_light)), 0);
  vec3 lit = abs(place) * diffuse * 0.7 * depth * 0.3 / depth + n * pow(diffuse, 5) + n * depth + 0.25 - 0.125;
  color = vec4(lit, length(to_light) < 100 ? place.x / depth : place.y / depth);
}
"""


class FastDrawing(unittest.TestCase):
    def test_picture(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        driver = judge.peer().parents[1] / "driver"
        environment = os.environ | {"VK_DRIVER_FILES": str(driver / "share/vulkan/icd.d/lvp_icd.x86_64.json")}
        libraries = [f"-L{driver}/lib", "-lvulkan", f"-Wl,-rpath,{driver}/lib"]
        judge.run("cc", f"-I{driver}/include", Path(__file__).with_name("draw.c"), *libraries, "-o", folder / "draw")
        plain, fast = [], []
        for name, text in (("shader.vert", VERTEX), ("shader.frag", FRAGMENT)):
            (folder / name).write_text(text)
            plain.append(judge.compile_glsl(folder / name, folder / f"{name}.spv", "vulkan1.2"))
            fast.append(folder / f"{name}.fast.spv")
            judge.optimize(plain[-1], fast[-1], "vulkan1.2", "-Ofast")
            judge.run(judge.peer() / "spirv-val", "--target-env", "vulkan1.2", fast[-1])
            self.assertNotRegex(judge.spry("dis", fast[-1]), "OpMatrixTimesMatrix| Pow ")

        def draw(modules):
            pixels = subprocess.check_output([folder / "draw", *modules], env=environment, timeout=120)
            return [value for (value,) in struct.iter_unpack("f", pixels)]

        wanted, got = draw(plain), draw(fast)
        self.assertGreater(len(set(wanted)), len(wanted) // 2)
        self.assertEqual(len(got), len(wanted))
        self.assertLess(max(abs(x - y) for x, y in zip(got, wanted)), 1e-4)
