"""Draws with the same textures and samplers on lavapipe and in the interpreter."""

import struct
import subprocess
import unittest

import judge
import test_drawing

SHADER = """#version 450
layout(set = 0, binding = 0) uniform sampler nearest;
layout(binding = 1) uniform samplerShadow compare;
layout(binding = 2) uniform texture2D plain;
layout(binding = 4) uniform texture2DArray layers;
layout(binding = 6) uniform textureCube cube;
layout(binding = 8) uniform texture2D depth;
layout(binding = 11) uniform sampler linear;
layout(binding = 12) uniform sampler mirror;
layout(binding = 13) uniform sampler edge;
layout(binding = 14) uniform sampler border;
layout(binding = 15) uniform samplerShadow blended;
layout(location = 0) out vec4 color;
void main() {
  vec2 at = gl_FragCoord.xy;
  ivec2 pixel = ivec2(at);
  // Each band of eight rows has its own level, well away from where the next one starts.
  vec2 uv = (at + 0.13) * exp2(pixel.y / 8) / 61, wide = (at - 15.87) / 9.3;
  // All the way round, so over every face, edge and corner.
  vec3 around = vec3(cos(at.x * 0.199) * sin(at.y * 0.097), sin(at.x * 0.199) * sin(at.y * 0.097), cos(at.y * 0.097));
  color = vec4(%s);
}
"""
LOOKUPS = [
    "texture(sampler2D(plain, nearest), uv)",
    "texture(sampler2D(plain, nearest), uv, 1 + pixel.x / 16)",
    "textureOffset(sampler2D(plain, nearest), uv, ivec2(3, -2))",
    "textureProj(sampler2D(plain, nearest), vec3(uv * 4, 4))",
    "textureGrad(sampler2D(plain, nearest), wide, vec2(0.06, 0), vec2(0, 0.01))",
    "textureLod(sampler2D(plain, linear), wide, at.y / 5)",
    "textureLod(sampler2D(plain, mirror), wide, 2.5)",
    "textureLod(sampler2D(plain, edge), wide, 4)",
    "textureLod(sampler2D(plain, border), wide, 4.25)",
    "textureLod(sampler2DArray(layers, linear), vec3(wide, at.x / 9.7 - 1), 1.5)",
    "textureLod(samplerCube(cube, nearest), around, 3)",
    "textureLod(samplerCube(cube, linear), around, 4)",
    "textureLod(samplerCube(cube, linear), around, 5.5)",
    "texture(samplerCube(cube, nearest), vec3((at - 16.2) / 17, 1))",
    "texture(sampler2DShadow(depth, compare), vec3(uv, 0.5))",
    "textureLod(sampler2DShadow(depth, blended), vec3(wide, 0.4), 3)",
    "textureGather(sampler2D(plain, linear), wide, 2)",
    "textureGatherOffset(sampler2D(plain, mirror), wide, ivec2(-3, 5), 3)",
    "textureGather(sampler2DShadow(depth, blended), wide, 0.6)",
    "texelFetch(sampler2D(plain, nearest), pixel / 2, 2)",
    "texelFetch(sampler2DArray(layers, nearest), ivec3(pixel, pixel.x & 1), 0)",
    "textureSize(sampler2DArray(layers, nearest), pixel.x / 8), textureQueryLevels(sampler2D(plain, nearest))",
]
SAMPLERS = {
    "compare": "compare=less",
    "linear": "linear",
    "mirror": "linear,mirror",
    "edge": "linear,clamp",
    "border": "linear,border,white",
    "blended": "linear,compare=less",
}
# The textures of draw.c up to the last that is used here, in its order: a name, the layers, and the channels.
TEXTURES = [
    ("plain", 1, 4),
    (None, 1, 4),
    ("layers", 2, 4),
    (None, 2, 4),
    ("cube", 6, 4),
    (None, 6, 4),
    ("depth", 1, 1),
]
TOLERANCE = 0.002


class Sampling(test_drawing.Canvas):
    def textures(self):
        """Writes the texels that draw.c makes, and gives the flags that bind them."""
        state = 1
        for name, layers, channels in TEXTURES:
            floats = []
            for level in range(7):
                made = []
                for i in range((64 >> level) ** 2 * layers * 4):
                    state = (state * 1664525 + 1013904223) & 0xFFFFFFFF
                    made.append(level if channels == 4 and i % 4 == 1 else (state >> 16) / 65536)
                floats += made[: len(made) * channels // 4]
            if name:
                (self.folder / name).write_bytes(struct.pack(f"<{len(floats)}f", *floats))
                yield f"--image={name}={'rgba32f' if channels == 4 else 'd32f'},64x64,layers={layers},levels=all"
                yield f"--file={name}={self.folder / name}"

    def test_every_way_to_look_up_gives_the_pixels_of_the_driver(self):
        flags = [*self.textures(), *(f"--sampler={name}={form}" for name, form in SAMPLERS.items())]
        modules = []
        for number, lookup in enumerate(LOOKUPS):
            source = self.folder / f"lookup{number}.frag"
            source.write_text(SHADER % lookup)
            modules.append(judge.compile_glsl(source, source.with_suffix(".spv"), "vulkan1.2"))
        drawn = subprocess.check_output(
            [self.folder / "draw", self.vertex, *modules], env=self.environment, timeout=600
        )
        pictures = struct.iter_unpack(f"{4 * test_drawing.PIXELS}f", drawn)
        for lookup, module, wanted in zip(LOOKUPS, modules, pictures, strict=True):
            with self.subTest(lookup):
                judge.spry("run", "--draw=32x32", *flags, f"--save=color={self.folder / 'pixels'}", module)
                got = memoryview((self.folder / "pixels").read_bytes()).cast("f")
                self.assertGreater(len(set(wanted)), 1)
                wrong = [
                    (at // 4, a, b) for at, (a, b) in enumerate(zip(got, wanted, strict=True)) if abs(a - b) > TOLERANCE
                ]
                self.assertEqual(wrong[:4], [], f"{len(wrong)} channels differ")


if __name__ == "__main__":
    unittest.main()
