"""Draws on lavapipe with a texture that is chosen for each pixel, and with a shader that samples all and selects."""

import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

import judge

PIXELS = 32 * 32
VERTEX = "float4 main(uint i : SV_VertexID) : SV_Position { return float4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1); }"
FRAGMENT = """
[[vk::binding(0)]] SamplerState s;
[[vk::binding(1)]] SamplerComparisonState compare;
[[vk::binding(2)]] Texture2D a;
[[vk::binding(3)]] Texture2D b;
[[vk::binding(4)]] Texture2DArray layers_a;
[[vk::binding(5)]] Texture2DArray layers_b;
[[vk::binding(6)]] TextureCube cube_a;
[[vk::binding(7)]] TextureCube cube_b;
[[vk::binding(8)]] Texture2D<float> depth_a;
[[vk::binding(9)]] Texture2D<float> depth_b;
[[vk::binding(10)]] Texture2D many[3];

struct Material { Texture2D map; float tint; };
Texture2D pick(bool first) { if (first) return a; return b; }

float4 main(float4 position : SV_Position) : SV_Target {
  uint2 pixel = uint2(position.xy);
  uint key = (pixel.x + 2 * pixel.y + pixel.x * pixel.y / 5) %% 3;
  bool odd = key & 1;
  // Each band of eight rows has its own level, well away from where the next one starts.
  float2 uv = (position.xy + 0.13) * exp2(pixel.y / 8) / 61;
  %s
}
"""
BIAS = "t.SampleBias(s, uv, pixel.x / 16 + 1)"
DIRECTION = "float3((position.xy - 16.2) / 17, 1)"
# A type, the two textures, and an expression of the chosen one, t.
USES = {
    "sample": ("Texture2D", "a", "b", "t.Sample(s, uv)"),
    "bias": ("Texture2D", "a", "b", BIAS),
    "offset": ("Texture2D", "a", "b", "t.SampleBias(s, uv, 1, int2(2, -1))"),
    "level": ("Texture2D", "a", "b", "t.SampleLevel(s, uv, 2)"),
    "gather": ("Texture2D", "a", "b", "t.Gather(s, uv)"),
    "query": ("Texture2D", "a", "many[1]", "t.CalculateLevelOfDetail(s, uv).xxxx"),
    "layers": ("Texture2DArray", "layers_a", "layers_b", "t.Sample(s, float3(uv, pixel.x & 1))"),
    "cube": ("TextureCube", "cube_a", "cube_b", f"t.Sample(s, {DIRECTION})"),
    "depth": ("Texture2D<float>", "depth_a", "depth_b", "t.SampleCmp(compare, uv, 0.5).xxxx"),
}
ALL = "float4 each[5];" + "".join(
    f"each[{i}] = {name}.Sample(s, uv);" for i, name in enumerate(["a", "b", "many[0]", "many[1]", "many[2]"])
)
# A way to choose t, and which of ALL it gives.
WAYS = {
    "select": ("Texture2D t = odd ? a : b;", "!odd"),
    "function": ("Texture2D t = pick(odd);", "!odd"),
    "switch": ("Texture2D t = a; switch (key) { case 1: t = b; break; case 2: t = many[0]; }", "key"),
    "array": ("Texture2D table[3]; table[0] = a; table[1] = b; table[2] = many[0]; Texture2D t = table[key];", "key"),
    "stored array": ("Texture2D table[3]; table[1] = a; table[key] = b; Texture2D t = table[1];", "key == 1"),
    "structs": (
        "Material all[2]; all[0].map = a; all[1].map = b; all[0].tint = all[1].tint = 1;"
        "Material one = all[key & 1]; Texture2D t = one.map; uv *= one.tint;",
        "odd",
    ),
    "swap": (
        "Texture2D t = a, other = b; for (uint i = 0; i < key; i++) { Texture2D old = t; t = other; other = old; }",
        "odd",
    ),
    "element of an earlier trip": (
        "Texture2D t = a, next = b; for (uint i = 0; i < key + 1; i++) { t = next; next = many[i]; }",
        "key + 1",
    ),
    "elements": ("Texture2D t = many[0]; if (odd) t = many[2];", "odd ? 4 : 2"),
}
INDEXING = "OpCapability Shader\nOpCapability SampledImageArrayNonUniformIndexing\n"


class Canvas(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        driver = judge.peer().parents[1] / "driver"
        cls.environment = os.environ | {"VK_DRIVER_FILES": str(driver / "share/vulkan/icd.d/lvp_icd.x86_64.json")}
        libraries = [f"-L{driver}/lib", "-lvulkan", f"-Wl,-rpath,{driver}/lib"]
        judge.run(
            "cc", f"-I{driver}/include", Path(__file__).with_name("draw.c"), *libraries, "-o", cls.folder / "draw"
        )
        cls.vertex = cls.legalized("vertex.vert", VERTEX)

    @classmethod
    def legalized(cls, name, text, indexing=False):
        source, module = cls.folder / name, cls.folder / f"{name}.spv"
        source.write_text(text)
        judge.compile_glsl(source, module, "vulkan1.2", "-D", "-Od", "-e", "main")
        if indexing:
            listing = judge.spry("dis", module).replace("OpCapability Shader\n", INDEXING)
            judge.spry("as", "--target-env=vulkan1.2", "-", "-o", module, stdin=listing)
        judge.spry("legalize", "--target-env=vulkan1.2", module, "-o", module)
        judge.run(judge.peer() / "spirv-val", "--target-env", "vulkan1.2", module)
        return module

    def draw(self, *bodies, indexing=False):
        modules = [self.legalized(f"{i}.frag", FRAGMENT % body, indexing) for i, body in enumerate(bodies)]
        command = [self.folder / "draw", self.vertex, *modules]
        pixels = list(struct.iter_unpack("4f", subprocess.check_output(command, env=self.environment, timeout=120)))
        self.assertEqual(len(pixels), PIXELS * len(bodies))
        return [pixels[at : at + PIXELS] for at in range(0, len(pixels), PIXELS)]


class Drawing(Canvas):
    def assert_same_picture(self, chosen, selected, indexing=False):
        got, wanted = self.draw(chosen, selected, indexing=indexing)
        self.assertGreater(len(set(wanted)), 1)
        self.assertEqual([at for at in range(PIXELS) if got[at] != wanted[at]], [])

    def test_each_use_gives_the_pixels_of_selecting_afterwards(self):
        for name, (kind, first, second, use) in USES.items():
            with self.subTest(name):
                x, y = (texture + use.removeprefix("t") for texture in (first, second))
                self.assert_same_picture(
                    f"{kind} t; if (odd) t = {first}; else t = {second}; return {use};",
                    f"float4 x = {x}, y = {y}; return odd ? x : y;",
                )

    def test_each_way_to_choose_gives_them(self):
        for name, (choice, number) in WAYS.items():
            with self.subTest(name):
                self.assert_same_picture(f"{choice} return t.Sample(s, uv);", f"{ALL} return each[uint({number})];")

    def test_indexing_the_descriptor_array_gives_them(self):
        for name in ("elements", "element of an earlier trip"):
            with self.subTest(name):
                choice, number = WAYS[name]
                chosen = f"{choice} return t.Sample(s, uv);"
                self.assert_same_picture(chosen, f"{ALL} return each[uint({number})];", indexing=True)

    def test_the_pictures_show_levels_bias_and_textures(self):
        plain, biased, other = self.draw("return a.Sample(s, uv);", f"return a{BIAS[1:]};", "return b.Sample(s, uv);")
        self.assertEqual({green for _, green, _, _ in plain}, {0, 1, 2, 3})
        self.assertEqual({green for _, green, _, _ in biased}, {1, 2, 3, 4, 5})
        self.assertNotEqual(plain, other)


if __name__ == "__main__":
    unittest.main()
