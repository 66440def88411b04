"""spry pipeline: its checks, and what it leaves of each boundary. drawing.py judges the results on a driver."""

import json
import os
import re

from cli.test_cli import Case
from support import assemble, disassemble, output, run, save_seed

MODES = {
    "Fragment": ["OriginUpperLeft"],
    "TessellationControl": ["OutputVertices 3"],
    "TessellationEvaluation": ["Triangles"],
    "Geometry": ["Triangles", "OutputPoints", "OutputVertices 2", "Invocations 1"],
}
TYPES = """
%void = OpTypeVoid %fn = OpTypeFunction %void %float = OpTypeFloat 32 %int = OpTypeInt 32 1
%vec2 = OpTypeVector %float 2 %vec3 = OpTypeVector %float 3 %vec4 = OpTypeVector %float 4 %mat = OpTypeMatrix %vec2 2
%i0 = OpConstant %int 0 %i1 = OpConstant %int 1 %i3 = OpConstant %int 3
%half = OpConstant %float 0.5 %infinity = OpConstant %float 0x1p+128
%floats = OpTypeArray %float %i3 %vec2s = OpTypeArray %vec2 %i3
%image = OpTypeImage %float 2D 0 0 0 1 Unknown %cube = OpTypeImage %float Cube 0 0 0 1 Unknown
%in_float = OpTypePointer Input %float %out_float = OpTypePointer Output %float
"""
STORAGE = {"in": "Input", "out": "Output", "uniform": "Uniform", "push": "PushConstant", "handle": "UniformConstant"}


def stage(model, variables, code, blocks="", decorations=""):
    """A variable is "STORAGE TYPE NAME PLACE DECORATION...", where the place is a location or a binding."""
    names, declarations, listed = "", "", ""
    for storage, type, name, place, *more in map(str.split, variables.split(",")):
        names += f'OpName %{name} "{name}"\n'
        places = {"in": [f"Location {place}"], "out": [f"Location {place}"], "push": []}
        for decoration in places.get(storage, ["DescriptorSet 0", f"Binding {place}"]) + more:
            decorations += f"OpDecorate %{name} {decoration.replace('=', ' ')}\n"
        declarations += f"%to_{name} = OpTypePointer {STORAGE[storage]} %{type}\n"
        declarations += f"%{name} = OpVariable %to_{name} {STORAGE[storage]}\n"
        listed += f" %{name}" * (storage in ("in", "out"))
    modes = "".join(f"OpExecutionMode %main {mode}\n" for mode in MODES.get(model, []))
    text = f"""OpCapability Geometry OpCapability Tessellation
        OpCapability TransformFeedback OpCapability SampleRateShading
        %glsl = OpExtInstImport "GLSL.std.450" OpMemoryModel Logical GLSL450
        OpEntryPoint {model} %main "main" {listed}\n{modes}%file = OpString "{model}.glsl"
        {names}{decorations}{TYPES}{blocks}\n{declarations}%main = OpFunction %void None %fn %top = OpLabel
        OpLine %file {len(model)} 0\n{code}\nOpReturn OpFunctionEnd"""
    return assemble(text, "--target-env=vulkan1.1")


def vertex(variables, code, *more):
    """It has the floats %x, %y and %z, the last of which takes a Sin to compute."""
    start = """%p = OpLoad %vec2 %position %x = OpCompositeExtract %float %p 0 %y = OpCompositeExtract %float %p 1
        %z = OpExtInst %float %glsl Sin %x\n"""
    return stage("Vertex", "in vec2 position 0," + variables, start + code, *more)


def fragment(variables, code, *more):
    """The code computes the float %r."""
    return stage("Fragment", "out float color 0," + variables, code + "\nOpStore %color %r", *more)


def total(*names):
    """Adds up float inputs."""
    code = [f"%v{i} = OpLoad %float %{name} %s{i + 1} = OpFAdd %float %s{i} %v{i}" for i, name in enumerate(names)]
    return "\n".join(["%s0 = OpCopyObject %float %half", *code, f"%r = OpCopyObject %float %s{len(names)}"])


def block(storage, *members):
    """The types and decorations of %block, from pairs of type and offset."""
    decorations = "".join(f"OpMemberDecorate %block {i} Offset {offset}\n" for i, (_, offset) in enumerate(members))
    types = " ".join("%" + type for type, _ in members)
    pointers = "".join(f"%to_member{i} = OpTypePointer {storage} %{type}\n" for i, (type, _) in enumerate(members))
    return f"%block = OpTypeStruct {types}\n{pointers}", decorations + "OpDecorate %block Block\n"


class Pipeline(Case):
    def pipeline(self, modules, *flags):
        save_seed(b"".join(modules))
        names = [self.file(f"{i}.spv", module).name for i, module in enumerate(modules)]
        return run("spry", "pipeline", "--target-env=vulkan1.3", *flags, *names, cwd=self.folder)

    def trim(self, *modules, flags=()):
        done = self.pipeline(modules, "-o", "out", *flags)
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        made = [(self.folder / f"out/{i}.spv").read_bytes() for i in range(len(modules))]
        self.assertEqual(self.pipeline(made, "--check").stderr, b"")
        return made

    def slots(self, module, direction="outputs"):
        (entry,) = json.loads(output("spry", "reflect", "--format=json", stdin=module))["entry_points"]
        return [
            (v["name"], v["field"]["type"], v["location"], v["component"], *v["qualifiers"]) for v in entry[direction]
        ]


class Trimming(Pipeline):
    def test_unread_outputs_and_lanes_go_with_their_code(self):
        writer = vertex(
            "out float unread 0, out vec3 v 5",
            "OpStore %unread %z %all = OpCompositeConstruct %vec3 %z %x %y OpStore %v %all",
        )
        code = "%l = OpLoad %vec3 %v %m = OpFMul %vec3 %l %l\n"
        code += "%yz = OpVectorShuffle %vec2 %m %m 2 1 %r = OpDot %float %yz %yz"
        writer, reader = self.trim(writer, fragment("in vec3 v 5", code))
        self.assertEqual(self.slots(writer), [("v", "vec2", 0, 0)])
        self.assertEqual(self.slots(reader, "inputs"), [("v", "vec2", 0, 0)])
        self.assertNotIn("Sin", disassemble(writer))

    def test_an_unread_lane_stays_if_another_value_could_overflow(self):
        code = "%n = OpConvertFToS %int %x %m = OpConvertFToS %int %y %both = OpCompositeConstruct %ivec2 %n %m"
        types = "%ivec2 = OpTypeVector %int 2"
        writer = vertex("out ivec2 v 0", code + " OpStore %v %both", types)
        code = "%l = OpLoad %ivec2 %v %square = OpIMul %ivec2 %l %l %n = OpCompositeExtract %int %square 0\n"
        for decoration, kept in (("RelaxedPrecision", "int"), ("NoSignedWrap", "ivec2")):
            reader = fragment(
                "in ivec2 v 0 Flat", code + "%r = OpConvertSToF %float %n", types, f"OpDecorate %square {decoration}\n"
            )
            reader = disassemble(reader).replace("%1 =", 'OpExtension "SPV_KHR_no_integer_wrap_decoration" %1 =', 1)
            self.assertEqual(self.slots(self.trim(writer, assemble(reader, "--target-env=vulkan1.1"))[0])[0][1], kept)

    def test_an_input_of_fewer_vertices_does_not_serve_for_its_equal(self):
        writer = vertex("out float a 0, out float b 1", "OpStore %a %z OpStore %b %z")
        code = """%at = OpAccessChain %in_float %a %i0 %first = OpLoad %float %at
            %at2 = OpAccessChain %in_float %b %i1 %second = OpLoad %float %at2 %r = OpFAdd %float %first %second"""
        head = 'OpCapability FragmentBarycentricKHR OpExtension "SPV_KHR_fragment_shader_barycentric" %1 ='
        for type, kept in (("floats", ["a"]), ("one", ["a", "b"])):
            inputs = f"in {type} a 0 PerVertexKHR, in floats b 1 PerVertexKHR"
            reader = disassemble(fragment(inputs, code, "%one = OpTypeArray %float %i1")).replace("%1 =", head, 1)
            made, _ = self.trim(writer, assemble(reader, "--target-env=vulkan1.1"))
            self.assertEqual([slot[0] for slot in self.slots(made)], kept)

    def test_constants_and_equal_outputs(self):
        outputs = "out float a 0, out float b 1, out float c 2, out float d 3, out float e 4"
        writer = vertex(outputs, "OpStore %a %z OpStore %b %z OpStore %c %z OpStore %d %half OpStore %e %infinity")
        inputs = outputs.replace("out", "in").replace("c 2", "c 2 Flat")
        _, reader = self.trim(writer, fragment(inputs, total(*"abcde")))
        kept = [("a", "float", 0, 0), ("e", "float", 0, 1), ("c", "float", 1, 0, "flat")]
        self.assertEqual(self.slots(reader, "inputs"), kept)

    def test_an_initializer_counts_as_a_store(self):
        text = disassemble(vertex("out float a 0, out float b 1", "OpStore %b %x"))
        writer = assemble(re.sub(r"(OpVariable \S+ Output)", r"\1 %float_0_5", text), "--target-env=vulkan1.1")
        writer, reader = self.trim(writer, fragment("in float a 0", total("a")))
        self.assertEqual(self.slots(writer), [])
        self.assertIn("OpStore %color %float_1\n", disassemble(reader))

    def test_an_output_that_the_entry_point_does_not_list_gets_no_store(self):
        text = disassemble(vertex("out float a 0, out float b 0 Component=1", "OpStore %a %x"))
        text = re.sub(r"(%b = OpVariable \S+ Output)", r"\1 %float_0_5", text).replace(" %a %b\n", " %a\n")
        writer = assemble(text.replace("Component 1", "Flat"), "--target-env=vulkan1.1")
        writer, _ = self.trim(writer, fragment("in float a 0", total("a")))
        self.assertEqual(self.slots(writer), [("a", "float", 0, 0)])

    def test_an_invariant_stage_learns_no_constants(self):
        writer = vertex("out float a 0", "OpStore %a %half")
        reader = stage("Fragment", "out float color 0 Invariant, in float a 0", total("a") + " OpStore %color %r")
        self.assertEqual(self.slots(self.trim(writer, reader)[0]), [("a", "float", 0, 0)])

    def test_captured_and_per_sample_variables_stay(self):
        writer = vertex(
            "out float captured 3 Offset=0 XfbBuffer=0 XfbStride=4, out float a 5",
            "OpStore %captured %z OpStore %a %half",
        )
        writer, reader = self.trim(writer, fragment("in float a 5 Sample", total()))
        self.assertEqual([slot[0] for slot in self.slots(writer)], ["captured", "a"])
        self.assertEqual(self.slots(reader, "inputs"), [("a", "float", 1, 0, "sample")])

    def test_what_the_application_sees_stays(self):
        code = "%at = OpAccessChain %to_member0 %u %i0 %l = OpLoad %float %at %n = OpLoad %float %normal\n"
        code += "%s = OpFAdd %float %l %n OpStore %a %s"
        variables = "in float normal 4, uniform block u 2, push block unused 0, out float a 0"
        writer, _ = self.trim(
            vertex(variables, code, *block("Uniform", ("float", 0))), fragment("in float a 0", total())
        )
        reflection = json.loads(output("spry", "reflect", "--format=json", stdin=writer))
        self.assertEqual([(d["binding"], d["used"]) for d in reflection["descriptors"]], [(2, False)])
        self.assertEqual(len(reflection["push_constants"]), 1)
        self.assertEqual(self.slots(writer, "inputs"), [("position", "vec2", 0, 0), ("normal", "float", 4, 0)])
        self.assertEqual(self.slots(writer), [])

    def test_a_first_stage_keeps_a_block_whose_members_have_the_locations(self):
        decorations = "OpDecorate %block Block OpMemberDecorate %block 0 Location 2\n"
        text = disassemble(fragment("in block unused 7", total(), "%block = OpTypeStruct %float", decorations))
        module = assemble(text.replace("OpDecorate %unused Location 7", ""), "--target-env=vulkan1.1")
        self.assertEqual([slot[2] for slot in self.slots(self.trim(module)[0], "inputs")], [2])

    def test_an_array_is_split_unless_it_is_indexed_at_run_time(self):
        code = (
            "%all = OpCompositeConstruct %floats %x %y %z OpStore %v %all %n = OpConvertFToS %int %x OpStore %pick %n"
        )
        writer = vertex("out floats v 4, out int pick 9", code)
        for index, slots in (("%i1", [("v[1]", "float", 0, 0)]), ("%n", [("v", "float", 0, 0), ("pick", "int", 3, 0)])):
            code = f"%n = OpLoad %int %pick %at = OpAccessChain %in_float %v {index} %r = OpLoad %float %at"
            self.assertEqual(
                self.slots(self.trim(writer, fragment("in floats v 4, in int pick 9 Flat", code))[0]), slots
            )

    def test_it_works_from_the_last_stage_back_and_takes_any_order(self):
        first = vertex("out vec2 a 0", "%all = OpCompositeConstruct %vec2 %z %y OpStore %a %all")
        code = """%at = OpAccessChain %in_float %a %i1 %i0 %x = OpLoad %float %at OpStore %b %x
            %at2 = OpAccessChain %in_float %a %i1 %i1 %y = OpLoad %float %at2 OpStore %c %y OpEmitVertex"""
        second = stage("Geometry", "in vec2s a 0, out float b 0, out float c 1", code)
        _, first, _ = self.trim(fragment("in float c 1", total("c")), first, second)
        self.assertEqual(self.slots(first), [("a", "float", 0, 0)])
        self.assertNotIn("Sin", disassemble(first))

    def test_stores_around_an_emitted_vertex_are_not_equal(self):
        code = "%at = OpAccessChain %in_float %a %i0 %x = OpLoad %float %at\n"
        code += "OpStore %b %x OpEmitVertex OpStore %c %x OpEmitVertex"
        second = stage("Geometry", "in floats a 0, out float b 0, out float c 1", code)
        self.assertEqual(
            len(self.slots(self.trim(second, fragment("in float b 0, in float c 1", total("b", "c")))[0])), 2
        )

    def test_an_output_that_other_invocations_read_stays(self):
        code = """%id = OpLoad %int %own %n = OpConvertSToF %float %id
            %at = OpAccessChain %out_float %shared %id OpStore %at %n
            OpControlBarrier %i2 %i2 %i0
            %other = OpAccessChain %out_float %shared %i1 %l = OpLoad %float %other OpStore %b %l"""
        control = stage(
            "TessellationControl",
            "in int own 9, out floats shared 2, out float b 4 Patch",
            code,
            "%i2 = OpConstant %int 2",
        )
        evaluation = stage("TessellationEvaluation", "in float b 4 Patch, out float c 0", total("b") + " OpStore %c %r")
        done = self.pipeline([control, evaluation], "--skip-validation", "-o", "out")
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        kept = [("shared", "float", 0, 0, "arrayed"), ("b", "float", 1, 0, "patch")]
        self.assertEqual(self.slots((self.folder / "out/0.spv").read_bytes()), kept)

    def test_flags_and_time_stamps(self):
        modules = vertex("out float a 3", "OpStore %a %z"), fragment("in float a 3", total())
        writer, _ = self.trim(*modules, flags=["--preserve-interface", "--strip-debug"])
        self.assertEqual(self.slots(writer), [("", "float", 3, 0)])
        os.utime(self.folder / "out/0.spv", (1, 1))
        self.trim(*modules, flags=["--preserve-interface", "--strip-debug"])
        self.assertEqual((self.folder / "out/0.spv").stat().st_mtime, 1)


class Checks(Pipeline):
    def check(self, writer, reader, code, pattern):
        done = self.pipeline([writer, reader], "-o", "out")
        self.assertRegex(done.stderr.decode(), re.compile(pattern, re.DOTALL))
        self.assertEqual((done.returncode, (self.folder / "out").exists()), (code, code == 0))
        self.assertEqual(self.pipeline([writer, reader], "--check").stderr, done.stderr)

    def test_an_input_that_no_stage_writes(self):
        writer = vertex("out float a 0, out float idle 2", "OpStore %a %x")
        pattern = r"^error.*input 'a' of 1.spv \(Fragment.glsl:8\) is at location 1"
        pattern += r".*'a' of 0.spv \(Vertex.glsl:6\).*location 0"
        self.check(writer, fragment("in float a 1", total("a")), 1, pattern)
        self.check(writer, fragment("in float a 0 Component=1", total("a")), 1, "location 0, component 1")
        self.check(writer, fragment("in float a 1", total()), 0, "^warning.*unused input 'a'")
        self.check(writer, fragment("in float idle 2", total("idle")), 0, "^warning.*'idle' of 0.spv is never written")

    def test_types(self):
        writer = vertex("out vec3 a 0", "%all = OpCompositeConstruct %vec3 %x %y %z OpStore %a %all")
        code = "%l = OpLoad %{0} %a %r = OpCompositeExtract %float %l 0 {1}"
        for type, name, index in (("vec4", "vec4", ""), ("floats", r"float\[3\]", ""), ("mat", "mat2", "0")):
            pattern = (
                rf"'a' of 1.spv \(Fragment.glsl:8\) is {name}, but the output 'a' of 0.spv \(Vertex.glsl:6\) is vec3"
            )
            self.check(writer, fragment(f"in {type} a 0", code.format(type, index)), 1, pattern)
        shorter = fragment("in vec2 a 0", code.format("vec2", ""))
        self.check(writer, shorter, 0, "^$")
        self.assertIn(b"maintenance4", self.pipeline([writer, shorter], "--check", "--target-env=vulkan1.2").stderr)

    def test_bindings(self):
        writer = vertex("handle image t 1", "%l = OpLoad %image %t")
        code = "%at = OpAccessChain %to_member0 %u %i0 %r = OpLoad %float %at"
        reader = fragment("uniform block u 1", code, *block("Uniform", ("float", 0)))
        self.check(
            writer,
            reader,
            1,
            "set 0, binding 1: 'u' of 1.spv .* is a uniform_buffer, but 't' of 0.spv .* is a sampled_image",
        )
        self.check(writer, fragment("handle cube t 1", "%l = OpLoad %cube %t\n" + total()), 1, "textureCube.*texture2D")

    def test_blocks(self):
        code = "%at = OpAccessChain %to_member0 %u %i0 %r = OpLoad %float %at"
        for storage, place in (("uniform", "set 0, binding 0"), ("push", "the push constants")):
            reader = fragment(f"{storage} block u 0", code, *block(STORAGE[storage], ("float", 4)))
            for members, used, status, pattern in (
                ([("vec2", 0)], 0, 1, f"^error: the stages disagree on {place}.*float at offset 4, .*vec2 at offset 0"),
                ([("int", 0), ("int", 4)], 0, 0, "^warning.*int at offset 4"),
                ([("int", 0), ("float", 4)], 1, 0, "^$"),
            ):
                use = f"%at = OpAccessChain %to_member{used} %u %i{used} %l = OpLoad %{members[used][0]} %at"
                self.setUp()
                self.check(
                    vertex(f"{storage} block u 0", use, *block(STORAGE[storage], *members)), reader, status, pattern
                )

    def test_what_is_no_pipeline(self):
        writer = vertex("out float a 0", "OpStore %a %x")
        self.check(writer, writer, 1, "Vertex stage, as 1.spv is, straight after a Vertex stage")
        self.check(writer, vertex("out float a 0", "OpStore %a %p"), 1, "^error.*in 1.spv: .*OpStore")
        self.assertIn(b"-o must name a folder", self.pipeline([writer]).stderr)
