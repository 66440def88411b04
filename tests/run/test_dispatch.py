"""spry run with the user's own inputs, --check and --trace. tests/driver has the same on GLSL, and against a driver."""

import json
import struct
import tempfile
import unittest
import zlib
from pathlib import Path

from support import assemble, run

SHADER = """
OpCapability Shader
OpCapability GroupNonUniformBallot
OpCapability ImageQuery
OpExtension "SPV_KHR_non_semantic_info"
%glsl = OpExtInstImport "GLSL.std.450"
%printer = OpExtInstImport "NonSemantic.DebugPrintf"
OpMemoryModel Logical GLSL450
{entry}
%file = OpString "test.glsl"
%format = OpString "{format}"
OpSource GLSL 450 %file "// a line of the compiler's\r\n#line 1\r\nfirst();\r\n  second();\r\n"
OpName %Block "Data"
OpMemberName %Block 0 "count"
OpMemberName %Block 1 "data"
OpName %buffer ""
OpName %light "light"
OpMemberName %Light 0 "color"
OpMemberName %Light 1 "turn"
OpName %scale "scale"
OpName %shared "part"
OpName %texture "tex"
OpName %target "target"
OpName %uv "uv"
OpName %color "color"
OpName %local "local"
OpName %main "main"
OpDecorate %index BuiltIn {index}
OpDecorate %uv Location 0
OpDecorate %color Location 0
OpDecorate %scale SpecId 4
OpDecorate %Ints ArrayStride 4
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpMemberDecorate %Block 1 Offset 8
OpDecorate %Light Block
OpMemberDecorate %Light 0 Offset 0
OpMemberDecorate %Light 1 Offset 16
OpMemberDecorate %Light 1 RowMajor
OpMemberDecorate %Light 1 MatrixStride 16
{bindings}
%void = OpTypeVoid
%bool = OpTypeBool
%int = OpTypeInt 32 1
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%ivec2 = OpTypeVector %int 2
%vec2 = OpTypeVector %float 2
%vec3 = OpTypeVector %float 3
%vec4 = OpTypeVector %float 4
%mat2 = OpTypeMatrix %vec2 2
{constants}
%half = OpConstant %float 0.5
%both = OpConstant %int 0x108
%buffers = OpConstant %int 0x48
%scale = OpSpecConstant %int 2
%Ints = OpTypeRuntimeArray %int
%Four = OpTypeArray %int %i4
%Block = OpTypeStruct %int %Ints
%Light = OpTypeStruct %vec3 %mat2
%Image = OpTypeImage %float 2D 0 0 0 1 Unknown
%Texture = OpTypeSampledImage %Image
%Target = OpTypeImage %float 2D 0 0 0 2 Rgba8
%Main = OpTypeFunction %void
%Word = OpTypePointer StorageBuffer %int
%Part = OpTypePointer Workgroup %int
%Local = OpTypePointer Function %int
{variables}
%main = OpFunction %void None %Main
%entry = OpLabel
%local = OpVariable %Local Function
OpLine %file 1 0
{body}
OpReturn
OpFunctionEnd
"""
VARIABLES = {
    "buffer": "StorageBuffer %Block",
    "light": "Uniform %Light",
    "texture": "UniformConstant %Texture",
    "target": "UniformConstant %Target",
    "shared": "Workgroup %Four",
    "index": "Input %int",
    "uv": "Input %vec2",
    "color": "Output %vec4",
}
ENTRIES = {
    "compute": ('GLCompute %main "main" %index\nOpExecutionMode %main LocalSize 4 1 1', "LocalInvocationIndex"),
    "vertex": ('Vertex %main "main" %index %uv %color', "VertexIndex"),
    "fragment": ('Fragment %main "main" %uv %color\nOpExecutionMode %main OriginUpperLeft', "VertexIndex"),
}
MINE = "%i = OpLoad %int %index\n%slot = OpAccessChain %Word %buffer %i1 %i\n"
SCALE = MINE + "%old = OpLoad %int %slot\n%new = OpIMul %int %old %scale\nOpStore %slot %new"
SHOW_UV = "%at = OpLoad %vec2 %uv\n%all = OpCompositeConstruct %vec4 %at %f0 %f1\nOpStore %color %all"
SAMPLE = """%at = OpLoad %vec2 %uv
    %bound = OpLoad %Texture %texture
    %texel = OpImageSampleExplicitLod %vec4 %bound %at Lod {}
    OpStore %color %texel"""
SPIN = "OpBranch %loop\n%loop = OpLabel\nOpLine %file 2 0\nOpLoopMerge %end %loop None\nOpBranch %loop\n%end = OpLabel"


def branch(condition, arm):
    head = f"%c = {condition}\nOpSelectionMerge %end None\nOpBranchConditional %c %arm %end"
    return f"{head}\n%arm = OpLabel\n{arm}\n%end = OpLabel\n"


def shader(body, stage="compute", format=""):
    entry, index = ENTRIES[stage]
    text = SHADER.format(
        entry=f"OpEntryPoint {entry}",
        index=index,
        format=format,
        body=body,
        constants="".join(f"%i{n} = OpConstant %int {n}\n%f{n} = OpConstant %float {n}\n" for n in range(5)),
        bindings="".join(
            f"OpDecorate %{name} DescriptorSet 0\nOpDecorate %{name} Binding {number}\n"
            for number, name in enumerate(list(VARIABLES)[:4])
        ),
        variables="".join(
            f"%to_{name} = OpTypePointer {kind}\n%{name} = OpVariable %to_{name} {kind.split()[0]}\n"
            for name, kind in VARIABLES.items()
        ),
    )
    return assemble(text, "--target-env", "spv1.3")


class Runner(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def lines(self, module, *flags):
        done = run("spry", "run", *flags, stdin=module)
        self.assertEqual((done.returncode, done.stderr.decode()), (0, ""))
        return done.stdout.decode().splitlines()

    def values(self, module, *flags):
        return [line.split(" = ")[1] for line in self.lines(module, *flags)]

    def refusal(self, module, *flags):
        done = run("spry", "run", *flags, stdin=module)
        self.assertEqual(done.returncode, 1, flags)
        return done.stderr.decode()


class Inputs(Runner):
    def test_values_go_in_and_come_out_by_name(self):
        wanted = ["int data[0] = 3", "int data[1] = -6", "int data[2] = 9", "int data[3] = 12"]
        for target in ("data", "Data.data", "0:0.data", "0:0.1"):
            self.assertEqual(self.lines(shader(SCALE), f"--set={target}=1,-2,3,4", "--set=scale=3"), wanted)
        self.assertEqual(self.lines(shader(SCALE), "--set", "0:0 = 9, 1, -2,\t3 4\r\n", "--set=spec:4=3"), wanted)

    def test_one_value_fills_an_array_and_a_later_one_wins(self):
        flags = ["--set=data=5", "--length=data=4", "--set=data[2]=0x10"]
        self.assertEqual(self.values(shader(SCALE), *flags), ["10", "10", "32", "10"])

    def test_raw_files_go_in_and_come_out(self):
        given, saved = self.folder / "given", self.folder / "saved"
        given.write_bytes(struct.pack("7i", 9, 8, 1, 2, 3, 4, 5))
        self.lines(shader(SCALE), f"--file=0:0={given}", "--set=data[1]=7", f"--save=0:0={saved}")
        self.assertEqual(struct.unpack("7i", saved.read_bytes()), (9, 8, 2, 14, 6, 8, 5))
        self.lines(shader(SCALE), "--set=data=1,2,3,4,5", f"--save=data={saved}")
        self.assertEqual(struct.unpack("5i", saved.read_bytes()), (2, 4, 6, 8, 5))

    def test_a_matrix_is_given_by_columns_whatever_its_layout(self):
        saved = self.folder / "saved"
        self.lines(shader(""), "--set=light.color=0", "--set=light.turn=1,2,3,4", f"--save=light={saved}")
        self.assertEqual(struct.unpack("10f", saved.read_bytes())[4:], (1, 3, 0, 0, 2, 4))

    def test_printed_inputs_repeat_the_run_on_another_seed(self):
        module = shader(SCALE)
        lines = self.lines(module, "--show-inputs", "--seed=5")
        given = [f"--set={line.split(' ', 2)[2]}" for line in lines if line.startswith("input ")]
        self.assertEqual(len(given), 5)
        self.assertEqual(self.lines(module, *given), [line for line in lines if not line.startswith("input ")])

    def test_each_vertex_has_its_own(self):
        module, given, saved = shader(SHOW_UV, "vertex"), self.folder / "given", self.folder / "saved"
        self.assertEqual(
            self.lines(module, "--invocations=2", "--set=uv=0.1,1e10,inf,-0", "--set=uv.x@1=1000"),
            ["vec4 color@0 = 0.1, 1e+10, 0, 1", "vec4 color@1 = 1000, -0, 0, 1"],
        )
        given.write_bytes(struct.pack("80f", *range(80)))
        self.lines(module, "--invocations=40", f"--file=in:0={given}", f"--save=color.y={saved}")
        self.assertEqual(struct.unpack("40f", saved.read_bytes()), tuple(range(1, 80, 2)))

    def test_the_size_of_a_subgroup(self):
        body = MINE + "%first = OpGroupNonUniformBroadcastFirst %int %i3 %i\nOpStore %slot %first"
        self.assertEqual(self.values(shader(body), "--subgroup-size=2"), ["0", "0", "2", "2"])

    def test_an_invocation_may_wait_for_a_later_one(self):
        body = """%flag = OpAccessChain %Word %buffer %i0
            %before = OpAtomicIAdd %int %flag %i1 %i0 %i1
            OpBranch %loop
            %loop = OpLabel
            %now = OpAtomicLoad %int %flag %i1 %i0
            %waits = OpSLessThan %bool %now %i4
            OpLoopMerge %end %loop None
            OpBranchConditional %waits %loop %end
            %end = OpLabel"""
        self.assertEqual(self.lines(shader(body), "--set=count=0"), ["int count = 4"])

    def test_what_cannot_be_meant_is_refused_and_no_file_is_touched(self):
        saved = self.folder / "saved"
        for flag, words in [
            ("--set=nothing=1", "nothing of that name; it has count, data, light"),
            ("--set=light.colour=1", "no member 'colour'"),
            ("--set=light.color=1,2", "room for 3 values, not 2"),
            ("--set=light.color[3]=1", "index 3 is outside"),
            ("--set=count=1.5", "'1.5'"),
            ("--set=count=", "no value"),
            ("--set=spec:9=1", "no constant"),
            ("--set=count", "TARGET=VALUES"),
            ("--set=tex=1", "no format and size"),
            ("--image=tex=rgba9,2x2", "no format"),
            ("--image=tex=r32ui,2x2", "reads floats"),
            ("--image=tex=2x2,levels=3", "more levels"),
            ("--image=tex=60000x60000", "1 GiB"),
            ("--image=light=2x2", "no image"),
            ("--sampler=tex=smooth", "'smooth'"),
            ("--length=count=3", "no runtime array"),
            ("--groups=0", "above 0"),
            ("--groups=65536,65536,65536", "at most"),
            ("--draw=2x2", "does not apply to a GLCompute"),
            ("--subgroup-size=24", "power of two"),
            ("--entry=other", "there is GLCompute:main"),
            ("--trace=4", "no such invocation"),
            ("--expect=data[0]=77", "was expected to be 77"),
            ("--length=data=3", "invocation 3 stores out of bounds"),
        ]:
            with self.subTest(flag):
                self.assertIn(words, self.refusal(shader(SCALE), flag, f"--save=data={saved}"))
                self.assertFalse(saved.exists())

    def test_an_endless_run_stops_at_a_limit_that_can_be_raised(self):
        self.assertRegex(self.refusal(shader(SPIN), "--max-steps=5000"), "(?s)limit of 5000 steps.*--max-steps")
        self.refusal(shader(SCALE), "--max-steps=20")
        self.lines(shader(SCALE), "--max-steps=200", "--groups=100")


class Results(Runner):
    def test_expectations(self):
        module, given = shader(SHOW_UV, "vertex"), ["--invocations=2", "--set=uv=0.5,100,0.25,200"]
        for flags in (
            ["--expect=color=0.5,100,0,1,0.25,200,_,_", "--expect=color.w=1", "--expect=out:0.y@1=200.0001"],
            ["--expect=color.y@1=201", "--tolerance=0.01"],
        ):
            self.assertEqual(self.lines(module, *given, *flags), [])
        self.assertIn(
            "color.y@1 is 200, and was expected to be 201", self.refusal(module, *given, "--expect=color.y@1=201")
        )
        self.assertIn("color.x@0 is 0.5", self.refusal(module, *given, "--expect=color.x=nan"))
        self.assertIn("gave it 0 times", self.refusal(module, *given, "--expect=color.w@2=1"))
        self.assertIn("is undefined", self.refusal(shader("", "vertex"), "--expect=color=0"))

    def test_json(self):
        flags = ["--format=json", "--invocations=1", "--set=uv=0.5,-inf", "--show-inputs"]
        result = json.loads(self.lines(shader(SHOW_UV, "vertex"), *flags)[0])
        self.assertEqual(result["outputs"], [{"name": "color@0", "type": "vec4", "value": [0.5, "-inf", 0, 1]}])
        self.assertEqual(result["inputs"][0], {"name": "scale", "type": "int", "value": 2})

    def test_printf_agrees_with_c(self):
        body = "%at = OpLoad %vec2 %uv\n%x = OpCompositeExtract %float %at 0\n%_ = OpExtInst %void %printer 1 %format "
        fields = ["%f", "%.0f", "%9.3f", "%-9.1f", "%+08.2f", "%e", "%.2E", "%g", "%.12f"]
        numbers = [0.0, 0.5, 0.75, -1.5, 0.0004882813, 99.996, 123456.789, 3e-9]
        module = shader(body + "%x " * len(fields), "vertex", "|".join(fields))
        flags = [f"--invocations={len(numbers)}", f"--set=uv.x={','.join(map(str, numbers))}", "--expect=color=_"]
        singles = struct.unpack(f"{len(numbers)}f", struct.pack(f"{len(numbers)}f", *numbers))
        self.assertEqual(self.lines(module, *flags), ["|".join(field % x for field in fields) for x in singles])
        module = shader(body + "%at %scale %both %both", "vertex", "%v2f 100%% %3d %#x %05u %d \x1b")
        self.assertEqual(
            self.lines(module, "--invocations=1", "--set=uv=1,2", "--set=scale=-7")[0],
            "1.000000, 2.000000 100%  -7 0x108 00264 %d \\x1b",
        )

    def test_a_trace_shows_lines_and_changes(self):
        body = MINE + "OpStore %local %i\nOpLine %file 2 0\n%old = OpAtomicExchange %int %slot %i1 %i0 %i4"
        self.assertEqual(
            self.lines(shader(body), "--trace=2"),
            ["test.glsl:1: first();", "    int local = 2", "test.glsl:2: second();", "    int data[2] = 4"],
        )

    def test_a_drawing_is_a_png(self):
        path = self.folder / "picture.png"
        kill = "%at2 = OpLoad %vec2 %uv\n%y = OpCompositeExtract %float %at2 1\n"
        module = shader(kill + branch("OpFOrdGreaterThan %bool %y %half", "OpKill") + SHOW_UV, "fragment")
        self.lines(module, "--draw=3x2", "-o", path, "--expect=discarded@2,1=true")
        data, at, chunks = path.read_bytes(), 8, {}
        while at < len(data):
            (size,) = struct.unpack_from(">I", data, at)
            self.assertEqual(struct.pack(">I", zlib.crc32(data[at + 4 : at + 8 + size])), data[at + 8 + size :][:4])
            chunks[data[at + 4 : at + 8]], at = data[at + 8 : at + 8 + size], at + 12 + size
        self.assertEqual(struct.unpack(">II5B", chunks[b"IHDR"]), (3, 2, 8, 6, 0, 0, 0))
        top = [0, 43, 64, 0, 255, 128, 64, 0, 255, 212, 64, 0, 255]
        self.assertEqual(list(zlib.decompress(chunks[b"IDAT"])), top + [0] * 13)
        corners = ["--draw=4x4", "--set=uv=0,0,8,0,0,0,8,0", "--expect=color@3,1=7,0,0,1"]
        self.lines(module, *corners)


class Images(Runner):
    def sample(self, uv, *flags, lod="%f0"):
        given = ["--image=tex=r32f,2x2,levels=all", "--set=tex=1,2,3,6", "--invocations=1", f"--set=uv={uv}"]
        return float(self.values(shader(SAMPLE.format(lod), "vertex"), *given, *flags)[0].split(",")[0])

    def test_filters_and_addressing(self):
        for uv, sampler, wanted in [
            ("0.75,0.25", "nearest", 2),
            ("0.5,0.25", "linear", 1.5),
            ("0.5,0.5", "linear", 3),
            ("1.25,0.25", "repeat", 1),
            ("1.25,0.25", "mirror", 2),
            ("-3,9", "clamp", 3),
            ("1.25,0.25", "border,white", 1),
            ("1,0.25", "linear,u=border", 1),
            ("-0.75,0.25", "mirror-once", 2),
            ("1.5,1.5", "unnormalized", 6),
        ]:
            with self.subTest(sampler):
                self.assertEqual(self.sample(uv, f"--sampler=tex={sampler}"), wanted)

    def test_levels_are_made_from_the_first(self):
        self.assertEqual(self.sample("0.25,0.25", lod="%f1"), 3)
        self.assertEqual(self.sample("0.25,0.25", "--sampler=tex=mip=linear", lod="%half"), 2)
        self.assertEqual(self.sample("0.25,0.25", "--sampler=tex=max-lod=0", lod="%f1"), 1)

    def test_a_write_is_converted_to_the_format(self):
        body = """%image = OpLoad %Target %target
            %at = OpCompositeConstruct %ivec2 %i1 %i0
            %texel = OpCompositeConstruct %vec4 %f2 %half %f0 %f1
            OpImageWrite %image %at %texel"""
        saved = self.folder / "saved"
        for form, texel in [
            ("2x1", "ff8000ff"),
            ("bgra8_srgb,2x1", "00bcffff"),
            ("format=83,2x1", "00400038"),
            ("rgb10_a2,2x1", "ff0308c0"),
            ("r11f_g11f_b10f,2x1", "00041c00"),
            ("rg16_snorm,2x1", "ff7f0040"),
        ]:
            with self.subTest(form):
                self.lines(shader(body), f"--image=target={form}", "--set=target=0", f"--save=target={saved}")
                self.assertEqual(saved.read_bytes().hex(), "00000000" + texel)
        self.assertEqual(self.lines(shader(body), "--image=target=2x1"), ["rgba8 target[1,0] = 1, 0.5019608, 0, 1"])
        self.lines(shader(body), "--image=target=2x1", "--expect=target[1,0]=1,0.5,0,1")
        self.assertIn(
            "target[1,0].b is 0", self.refusal(shader(body), "--image=target=2x1", "--expect=target[1,0]=1,_,1,1")
        )


class Checks(Runner):
    """Each fault is on line 2."""

    SHARE = MINE + "%mine = OpAccessChain %Part %shared %i\nOpStore %mine %i\n"
    NEXT = """OpLine %file 2 0
        %j = {} %int %i %i1
        %next = OpAccessChain %Part %shared %j
        %x = OpLoad %int %next
        OpLine %file 1 0
        OpStore %slot %x"""
    BARRIER = "OpControlBarrier %i2 %i2 %both\n"
    COMPUTED = MINE + "OpLine %file 2 0\n%x = {}\nOpLine %file 1 0\nOpStore %slot %x"

    def assert_found(self, words, wrong, right, stage="compute"):
        report = self.refusal(shader(wrong, stage), "--check")
        self.assertRegex(report, rf"(?s)^error: {words}.*\n  at test.glsl:2, in function 'main'")
        self.lines(shader(right, stage), "--check")

    def test_a_race(self):
        read = self.NEXT.format("OpBitwiseXor")
        defined = self.SHARE + self.BARRIER + read
        self.assert_found(
            r"data race: invocation 1 writes 'part\[1\]', and invocation 0 reads", self.SHARE + read, defined
        )
        self.assert_found("data race", self.SHARE + self.BARRIER.replace("both", "buffers") + read, defined)
        self.assertIn("invocation 4 (workgroup 1)", self.refusal(shader(defined), "--check", "--groups=2"))

    def test_a_barrier(self):
        arm = f"OpLine %file 2 0\n{self.BARRIER}OpBranch %end"
        wrong, right = (MINE + branch(f"OpSLessThan %bool %i %i{n}", arm) for n in (3, 4))
        self.assert_found("divergent barrier: only 3 of 4", wrong, right)

    def test_bounds(self):
        wrong, right = (self.SHARE + self.BARRIER + self.NEXT.format(op) for op in ("OpIAdd", "OpBitwiseXor"))
        self.assert_found("out of bounds: invocation 3 reads element 4 of 'part'", wrong, right)
        self.assertIn(
            "reads 'data[3]', at byte 20 of a buffer of 20", self.refusal(shader(SCALE), "--check", "--set=data=1,2,3")
        )

    def test_undefined_values(self):
        for words, value in [
            ("reads 'local', which was never written", "OpLoad %int %local"),
            (r"divides by zero.*SDiv\(4, 0\)", "OpSDiv %int %i4 %i"),
            ("shifts by the whole width", "OpShiftLeftLogical %int %i %both"),
        ]:
            wrong = self.COMPUTED.format(value)
            self.assert_found(f"undefined value: invocation 0 {words}", wrong, wrong.replace("%slot %x", "%slot %i"))

    def test_a_derivative(self):
        start = "%at = OpLoad %vec2 %uv\n%x = OpCompositeExtract %float %at 0\n"
        arm = "OpLine %file 2 0\n%slope = OpDPdx %float %x\nOpBranch %end"
        module = shader(start + branch("OpFOrdLessThan %bool %x %half", arm), "fragment")
        self.assertRegex(self.refusal(module, "--check", "--draw=6x2"), "(?s)derivative: fragment 2,0.*test.glsl:2")
        self.lines(module, "--check", "--draw=4x2")


if __name__ == "__main__":
    unittest.main()
