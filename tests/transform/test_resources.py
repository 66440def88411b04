"""What the flags for descriptors, buffers and interfaces do to results, offsets and messages."""

import re
import unittest

from support import TESTS, assemble, disassemble, optimize, output, run

TYPES = (TESTS / "passes" / "shapes.inc").read_text()
MAIN = "%main = OpFunction %void None %action\n%entry = OpLabel\n{}\nOpReturn\nOpFunctionEnd\n"


def shader(stage, interface, decorations, declarations, body=""):
    mode = {"Fragment": "OriginUpperLeft", "Geometry": "Triangles"}.get(stage)
    return assemble(
        f"""OpCapability Geometry
        OpCapability Float64
        OpCapability ClipDistance
        OpMemoryModel Logical GLSL450
        OpEntryPoint {stage} %main "main" {interface}
        {f"OpExecutionMode %main {mode}" if mode else ""}
        {"OpExecutionMode %main OutputPoints" if stage == "Geometry" else ""}
        {decorations}
        {TYPES}
        {declarations}
        {MAIN.format(body)}""",
        "--target-env",
        "spv1.3",
    )


def case_input(name):
    text = (TESTS / "passes" / "resources" / f"{name}.spvasm").read_text().partition("; After:")[0]
    text = re.sub(r"(?m)^; Include: (.+)$", lambda line: (TESTS / "passes" / f"{line[1]}.inc").read_text(), text)
    return assemble(text, "--target-env", "spv1.3")


def results(module):
    return output("spry", "run", "-", stdin=module).decode()


class Results(unittest.TestCase):
    def test_a_switch_samples_what_the_index_picked(self):
        for name in ("descriptor-switch", "descriptor-switch-non-uniform"):
            flags = ("--verify", "--replace-desc-array-access-using-var-index")
            done = run("spry", "opt", *flags, "-", "-o", "-", stdin=case_input(name))
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertRegex(done.stderr.decode(), r"verified on \d+ runs: [1-9]")

    def test_an_index_out_of_bounds_reads_the_nearest_element(self):
        for index, nearest in ((-7, 10), (1, 20), (3, 30), (2**31 - 1, 30)):
            module = shader(
                "Vertex",
                "%out",
                "OpDecorate %out Location 0",
                f"""%index = OpSpecConstant %int {index}
                %a = OpConstant %int 10
                %b = OpConstant %int 20
                %c = OpConstant %int 30
                %Table = OpTypeArray %int %int_3
                %values = OpConstantComposite %Table %a %b %c
                %to_table = OpTypePointer Private %Table
                %to_int = OpTypePointer Private %int
                %to_out = OpTypePointer Output %int
                %table = OpVariable %to_table Private %values
                %out = OpVariable %to_out Output""",
                "%at = OpAccessChain %to_int %table %index\n%value = OpLoad %int %at\nOpStore %out %value",
            )
            self.assertEqual("undefined" in results(module), index != 1)
            self.assertIn(f"component 0 = u32 {nearest}\n", results(optimize(module, "--graphics-robust-access")))

    def test_split_and_trimmed_variables_keep_their_locations(self):
        module = shader(
            "Vertex",
            "%in %out",
            "OpDecorate %in Location 2\nOpDecorate %out Location 1",
            """%Matrix = OpTypeMatrix %v4float 2
            %Three = OpTypeArray %Matrix %int_3
            %to_in = OpTypePointer Input %Three
            %to_matrix = OpTypePointer Input %Matrix
            %to_out = OpTypePointer Output %Matrix
            %in = OpVariable %to_in Input
            %out = OpVariable %to_out Output""",
            "%at = OpAccessChain %to_matrix %in %int_1\n%value = OpLoad %Matrix %at\nOpStore %out %value",
        )
        for flag in ("--interface-variable-scalar-replacement", "--eliminate-dead-input-components"):
            changed = optimize(module, flag)
            self.assertNotRegex(disassemble(changed), r"OpVariable %_ptr_Input__arr_\w+_3 ")
            self.assertEqual(sorted(results(changed).splitlines()), sorted(results(module).splitlines()))

    def test_an_array_of_integers_or_doubles_is_split_only_if_it_is_flat(self):
        flags = ["--target-env=vulkan1.3", "--interface-variable-scalar-replacement"]
        for element in ("OpTypeVector %int 3", "OpTypeFloat 64"):
            declarations = f"""%Element = {element}  %Three = OpTypeArray %Element %int_3
            %to_three = OpTypePointer Input %Three  %in = OpVariable %to_three Input"""
            smooth = shader("Fragment", "%in", "OpDecorate %in Location 0", declarations)
            done = run("spry", "opt", *flags, "-", "-o", "-", stdin=smooth)
            self.assertEqual(done.returncode, 1)
            self.assertIn("so must be Flat", done.stderr.decode())
            flat = shader("Fragment", "%in", "OpDecorate %in Location 0  OpDecorate %in Flat", declarations)
            self.assertEqual(disassemble(optimize(flat, *flags)).count(" Flat"), 3)

    def test_split_buffers_are_written_at_their_own_bindings(self):
        module = shader(
            "Vertex",
            "",
            """OpDecorate %buffers DescriptorSet 0
            OpDecorate %buffers Binding 4
            OpDecorate %Buffer Block
            OpMemberDecorate %Buffer 0 Offset 8""",
            """%Buffer = OpTypeStruct %int
            %Buffers = OpTypeArray %Buffer %int_3
            %to_buffers = OpTypePointer StorageBuffer %Buffers
            %to_int = OpTypePointer StorageBuffer %int
            %buffers = OpVariable %to_buffers StorageBuffer""",
            "%at = OpAccessChain %to_int %buffers %int_2 %int_0\nOpStore %at %int_3",
        )
        changed = optimize(module, "--descriptor-scalar-replacement", "--switch-descriptorset=0:7")
        self.assertIn("set 7 binding 6 offset 8 = u32 3", results(changed))
        kept = optimize(module, "--preserve-bindings", "--descriptor-scalar-replacement")
        self.assertEqual(sorted(re.findall(r"Binding (\d+)", disassemble(kept))), ["4", "5", "6"])


class Packing(unittest.TestCase):
    def setUp(self):
        offsets = "\n".join(f"OpMemberDecorate %Data {member} Offset {member * 64}" for member in range(7))
        self.module = shader(
            "Vertex",
            "",
            f"""OpName %Data "a:b"
            OpDecorate %Data Block
            OpDecorate %Pair ArrayStride 16
            OpDecorate %data DescriptorSet 0
            OpDecorate %data Binding 0
            {offsets}""",
            """%v2float = OpTypeVector %float 2
            %v3float = OpTypeVector %float 3
            %Pair = OpTypeArray %float %int_2
            %Data = OpTypeStruct %float %v2float %v3float %float %float %Pair %float
            %to_data = OpTypePointer Uniform %Data
            %data = OpVariable %to_data Uniform""",
        )

    def test_each_rule(self):
        for rule, offsets in {
            "std140": [0, 8, 16, 28, 32, 48, 80],
            "std430": [0, 8, 16, 28, 32, 36, 68],
            "hlslCbuffer": [0, 4, 16, 28, 32, 48, 68],
            "scalarEnhancedLayout": [0, 4, 12, 24, 28, 32, 64],
        }.items():
            text = disassemble(optimize(self.module, "--target-env=vulkan1.1", f"--struct-packing=a:b:{rule}"))
            self.assertEqual([int(offset) for offset in re.findall(r"Offset (\d+)", text)], offsets, rule)

    def test_bad_values_are_named(self):
        for flag, message in {
            "--struct-packing=a:b:tight": "takes NAME:RULE",
            "--struct-packing=Other:std140": "no struct has that name",
            "--switch-descriptorset=1": "takes FROM:TO",
            "--switch-descriptorset=1:4294967296": "takes FROM:TO",
            "--convert-to-sampled-image=0:1 2": "SET:BINDING",
            "--eliminate-dead-input-components=some": "takes 'all' or nothing",
            "--eliminate-dead-output-stores=L": "takes a list",
            "--analyze-live-input": "needs one tessellation, geometry or fragment stage",
        }.items():
            done = run("spirv-opt", flag, "-", "-o", "-", stdin=self.module)
            self.assertNotEqual(done.returncode, 0, flag)
            self.assertIn(message, done.stderr.decode())


class Liveness(unittest.TestCase):
    BUILT_INS = """OpDecorate %Vertex Block
        OpMemberDecorate %Vertex 0 BuiltIn Position
        OpMemberDecorate %Vertex 1 BuiltIn PointSize
        OpMemberDecorate %Vertex 2 BuiltIn ClipDistance"""
    VERTEX = "%Floats = OpTypeArray %float %int_2\n%Vertex = OpTypeStruct %v4float %float %Floats"

    def test_inputs_are_counted_inside_the_vertex_array(self):
        for index, expected in (("%int_1", "L12 L13"), ("%unknown", "L10 L11 L12 L13 L14 L15")):
            module = shader(
                "Geometry",
                "%in %vertices",
                f"OpDecorate %in Location 10\n{self.BUILT_INS}",
                f"""{self.VERTEX}
                %unknown = OpSpecConstant %int 0
                %double = OpTypeFloat 64
                %v3double = OpTypeVector %double 3
                %Wide = OpTypeArray %v3double %int_3
                %Inputs = OpTypeArray %Wide %int_3
                %Vertices = OpTypeArray %Vertex %int_3
                %to_in = OpTypePointer Input %Inputs
                %to_vertices = OpTypePointer Input %Vertices
                %to_wide = OpTypePointer Input %v3double
                %to_float = OpTypePointer Input %float
                %in = OpVariable %to_in Input
                %vertices = OpVariable %to_vertices Input""",
                f"""%at = OpAccessChain %to_wide %in %int_2 {index}
                %value = OpLoad %v3double %at
                %size_at = OpAccessChain %to_float %vertices %unknown %int_1
                %size = OpLoad %float %size_at""",
            )
            done = run("spry", "opt", "--analyze-live-input", "-", "-o", "-", stdin=module)
            self.assertRegex(done.stderr.decode(), f"live inputs: {expected} B1\n$")

    def test_what_is_passed_through_is_read(self):
        module = assemble(f"""OpCapability Geometry
            OpCapability GeometryShaderPassthroughNV
            OpExtension "SPV_NV_geometry_shader_passthrough"
            OpMemoryModel Logical GLSL450
            OpEntryPoint Geometry %main "main" %in
            OpExecutionMode %main Triangles
            OpExecutionMode %main OutputPoints
            OpDecorate %in Location 4
            OpDecorate %in PassthroughNV
            OpDecorate %Pair Block
            {TYPES}
            %Pair = OpTypeStruct %float %v4float
            %to_in = OpTypePointer Input %Pair
            %in = OpVariable %to_in Input
            {MAIN.format("")}""")
        done = run("spry", "opt", "--analyze-live-input", "-", "-o", "-", stdin=module)
        self.assertRegex(done.stderr.decode(), "live inputs: L4 L5\n$")
        self.assertEqual(
            disassemble(optimize(module, "--eliminate-dead-input-components=all")).count("OpTypeStruct"),
            disassemble(module).count("OpTypeStruct"),
        )

    def test_position_is_always_stored(self):
        module = shader(
            "Vertex",
            "%out",
            self.BUILT_INS,
            f"""{self.VERTEX}
            %one = OpConstant %float 1
            %two = OpConstant %float 2
            %to_out = OpTypePointer Output %Vertex
            %to_vector = OpTypePointer Output %v4float
            %to_float = OpTypePointer Output %float
            %out = OpVariable %to_out Output""",
            """%position = OpAccessChain %to_vector %out %int_0
            OpStore %position %zeros
            %size = OpAccessChain %to_float %out %int_1
            OpStore %size %one
            %clip = OpAccessChain %to_float %out %int_2 %int_1
            OpStore %clip %two""",
        )
        for live, values in (("", {"0"}), ("B1", {"0", "1"}), ("L0 B3", {"0", "2"})):
            text = results(optimize(module, f"--eliminate-dead-output-stores={live}"))
            self.assertEqual(set(re.findall(r"= f32 (\S+)", text)), values)
