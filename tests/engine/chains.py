"""Random chains of GLSL stages, whose varyings are unread, constant, repeated, read back or indexed at run time."""

import random
from dataclasses import dataclass

CHAINS = [
    ["vert", "frag"],
    ["vert", "frag"],
    ["vert", "geom", "frag"],
    ["vert", "tesc", "tese", "frag"],
    ["vert", "tesc", "tese", "geom", "frag"],
    ["mesh", "frag"],
]
LAYOUTS = {
    "vert": "layout(location = 0) in vec4 position; layout(location = 1) in vec4 extra;",
    "tesc": "layout(vertices = 3) out;",
    "tese": "layout(triangles) in;",
    "geom": "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;",
    "mesh": "layout(local_size_x = 1) in; layout(triangles, max_vertices = 3, max_primitives = 1) out;",
    "frag": "layout(location = 0) out vec4 color;",
}
SEEDS = {
    "vert": ["position.x", "position.y", "extra.x", "extra.y"],
    "tesc": ["gl_in[gl_InvocationID].gl_Position.x"],
    "tese": ["gl_TessCoord.x"],
    "geom": ["gl_in[v].gl_Position.y"],
    "mesh": ["float(v) * 0.3", "float(v * v) * 0.2"],
    "frag": ["gl_FragCoord.x / 32.0"],
}
POSITIONS = {
    "vert": "gl_Position = position;",
    "tesc": "gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;"
    + "gl_TessLevelInner[0] = gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = gl_TessLevelOuter[2] = 2.0;",
    "tese": "gl_Position = " + " + ".join(f"gl_in[{i}].gl_Position * gl_TessCoord[{i}]" for i in range(3)) + ";",
    "geom": "gl_Position = gl_in[v].gl_Position; EmitVertex();",
    "mesh": "gl_MeshVerticesEXT[v].gl_Position = vec4((v & 1) * 3 - 1, (v & 2) - 1, 0, 1 + v);"
    + "gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);",
}
PREAMBLE = """
layout(binding = 0) uniform Settings { int pick; float gain; };
struct Pair { vec2 a; float b; };
"""


def vector(kind, lanes):
    return kind if lanes == 1 else f"{kind[0] if kind != 'float' else ''}vec{lanes}"


@dataclass
class Varying:
    name: str
    layout: str
    qualifier: str
    type: str
    leaves: list  # of what follows the name, a kind of number, and a count of lanes
    array: str = ""

    def declaration(self, direction, stage):
        arrayed = stage in (("tesc", "tese", "geom") if direction == "in" else ("tesc", "mesh"))
        vertices = "[]" if arrayed and self.qualifier != "patch" else ""
        return f"layout({self.layout}) {self.qualifier} {direction} {self.type} {self.name}{vertices}{self.array};"


def make_varyings(rng, prefix, writer, reader):
    varyings, location = [], 0
    while location < 14 and (len(varyings) < 2 or rng.random() < 0.85):
        name, lanes, kind = f"{prefix}{location}", rng.randint(1, 4), rng.choice(["float"] * 4 + ["int", "uint"])
        form = rng.choice(["plain"] * 5 + ["shared", "array", "matrix", "struct", "block"])
        qualifier = rng.choice(["", "", "", "flat", "noperspective", "centroid"]) if reader == "frag" else ""
        if kind != "float" and reader == "frag":
            qualifier = "flat"
        if writer == "tesc" and rng.random() < 0.3:
            qualifier = "patch"
        if writer == "mesh" and rng.random() < 0.3:
            qualifier = "perprimitiveEXT flat"
        made = Varying(name, f"location = {location}", qualifier, vector(kind, lanes), [("", kind, lanes)])
        if form == "shared":
            made.type, made.leaves = vector(kind, 2), [("", kind, 2)]
            varyings.append(Varying(name + "z", made.layout + ", component = 3", qualifier, kind, [("", kind, 1)]))
        elif form == "array":
            made.array, made.leaves = "[2]", [(f"[{i}]", kind, lanes) for i in range(2)]
        elif form == "matrix":
            made.type, made.leaves = "mat2x3", [(f"[{i}]", "float", 3) for i in range(2)]
        elif form == "struct":
            made.type, made.leaves = "Pair", [(".a", "float", 2), (".b", "float", 1)]
        elif form == "block" and qualifier in ("", "patch"):
            made.type = f"B{name} {{ vec3 a; flat {vector(kind, lanes)} b; }}"
            made.leaves = [(".a", "float", 3), (".b", kind, lanes)]
        varyings.append(made)
        location += len(made.leaves) + (rng.random() < 0.2)
    return varyings


def reads(rng, stage, varying):
    """Float expressions for some of its lanes."""
    for suffix, kind, lanes in varying.leaves:
        vertex = {"tesc": "[gl_InvocationID]", "tese": f"[{rng.randrange(3)}]", "geom": "[v]"}.get(stage, "")
        suffix = "[pick & 1]" if suffix.startswith("[") and rng.random() < 0.1 else suffix
        value = varying.name + ("" if varying.qualifier == "patch" else vertex) + suffix
        if stage == "frag" and not varying.qualifier and not suffix and rng.random() < 0.15:
            value = f"interpolateAtOffset({value}, vec2(0.25))"
        if lanes > 1 and kind == "float" and rng.random() < 0.3:
            value = f"({value} * gain + {vector(kind, lanes)}(0.5))"
        for lane in "xyzw"[:lanes]:
            if rng.random() < 0.55:
                yield f"float({value}{'.' + lane if lanes > 1 else ''})"


def writes(rng, stage, varying, values):
    def number(kind):
        value = rng.choice(["0.25", "0.75"]) if rng.random() < 0.25 else rng.choice(values)
        return value if kind == "float" else f"{kind}(abs({value}) * 3.3)"

    once = {"patch": "gl_InvocationID == 0", "perprimitiveEXT flat": "v == 0"}.get(varying.qualifier)
    vertex = {"tesc": "[gl_InvocationID]", "mesh": "[v]"}.get(stage, "") * (varying.qualifier != "patch")
    lines = []
    for suffix, kind, lanes in varying.leaves:
        target = varying.name + vertex + suffix
        parts = [target + ("." + lane if lanes > 1 else "") for lane in "xyzw"[:lanes]]
        if rng.random() < 0.7:
            lines.append(f"{target} = {vector(kind, lanes)}({', '.join(number(kind) for _ in parts)});")
        else:
            lines += [f"{part} = {number(kind)};" for part in parts]
        if rng.random() < 0.25:
            lines.append(f"if ({rng.choice(values)} > 0.3) {rng.choice(parts)} = {number(kind)};")
        if suffix == "[1]" and rng.random() < 0.15:
            lines.append(f"{varying.name}{vertex}[pick & 1] = {vector(kind, lanes)}({number(kind)});")
        if stage != "mesh" and not once and rng.random() < 0.2:
            values.append(f"float({rng.choice(parts)})")
    return [f"if ({once}) {{", *lines, "}"] if once else lines


def make_stage(rng, stage, inputs, outputs):
    declarations = [each.declaration("in", stage) for each in inputs]
    declarations += [each.declaration("out", stage) for each in outputs]
    sources = SEEDS[stage] + [value for each in inputs if rng.random() < 0.8 for value in reads(rng, stage, each)]
    if stage == "frag":
        body = ["color = vec4(0);"] + [f"color[{i % 4}] += {value} * {1 + i / 8};" for i, value in enumerate(sources)]
    else:
        values = [f"t{i}" for i in range(6)]
        body = [f"float {value} = sin({rng.choice(sources)} * 2.0 + {rng.choice(sources)});" for value in values]
        body += [line for each in outputs for line in writes(rng, stage, each, values)] + [POSITIONS[stage]]
    if stage in ("geom", "mesh"):
        body = ["SetMeshOutputsEXT(3, 1);"] * (stage == "mesh") + ["for (int v = 0; v < 3; v++) {", *body, "}"]
    needs_mesh = stage == "mesh" or any("perprimitive" in each.qualifier for each in inputs)
    version = "#version 460" + "\n#extension GL_EXT_mesh_shader : enable" * needs_mesh
    return "\n".join([version, PREAMBLE, LAYOUTS[stage], *declarations, "void main() {", *body, "}\n"])


def make_chain(seed):
    """A dictionary from each stage's file extension to its source, in the pipeline's order."""
    rng, stages = random.Random(seed), CHAINS[seed % len(CHAINS)]
    boundaries = [[], *(make_varyings(rng, "abcd"[i], *pair) for i, pair in enumerate(zip(stages, stages[1:]))), []]
    return {stage: make_stage(rng, stage, *boundaries[i : i + 2]) for i, stage in enumerate(stages)}
