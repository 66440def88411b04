"""The legalize command, and random choices among buffers, judged by the interpreter."""

import random
import re
import unittest

from opt.shader import loop, optimized, shader
from support import TESTS, assemble, disassemble, optimize, output, run

BUFFERS = 3
HEAD = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %Words ArrayStride 4
OpDecorate %Data Block
OpMemberDecorate %Data 0 Offset 0
{bindings}
%void = OpTypeVoid
%action = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%0 = OpConstant %uint 0
%1 = OpConstant %uint 1
%3 = OpConstant %uint 3
%4 = OpConstant %uint 4
%Words = OpTypeArray %uint %4
%Data = OpTypeStruct %Words
%data = OpTypePointer StorageBuffer %Data
%word = OpTypePointer StorageBuffer %uint
%local_data = OpTypePointer Function %data
%local_word = OpTypePointer Function %word
{buffers}
%main = OpFunction %void None %action
%entry = OpLabel
%data0 = OpVariable %local_data Function
%data1 = OpVariable %local_data Function
%word0 = OpVariable %local_word Function
%word1 = OpVariable %local_word Function
%start = OpAccessChain %word %buffer0 %0 %0
OpStore %data0 %buffer0
OpStore %data1 %buffer1
OpStore %word0 %start
OpStore %word1 %start
"""


class Program:
    """Copies pointers to buffers and to their words between variables, under branches and in loops."""

    def __init__(self, seed):
        self.random, self.lines, self.count = random.Random(seed), [], 0
        self.statements(depth=0)

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def emit(self, text):
        name = self.name()
        self.lines.append(f"{name} = {text}")
        return name

    def variable(self, kind):
        return f"%{kind}{self.random.randrange(2)}"

    def small_number(self):
        return self.emit(f"OpBitwiseAnd %uint {self.emit(f'OpLoad %uint {self.word(False)}')} %3")

    def data(self):
        if self.random.random() < 0.4:
            return f"%buffer{self.random.randrange(BUFFERS)}"
        return self.emit(f"OpLoad %data {self.variable('data')}")

    def word(self, may_index=True):
        if self.random.random() < 0.5:
            return self.emit(f"OpLoad %word {self.variable('word')}")
        index = self.small_number() if may_index else self.random.choice(["%0", "%1", "%3"])
        return self.emit(f"OpAccessChain %word {self.data()} %0 {index}")

    def condition(self):
        return self.emit(f"OpUGreaterThan %bool {self.small_number()} %1")

    def branch(self, depth):
        then, join, condition = self.name(), self.name(), self.condition()
        self.lines += [f"OpSelectionMerge {join} None", f"OpBranchConditional {condition} {then} {join}"]
        self.lines.append(f"{then} = OpLabel")
        self.statements(depth + 1)
        self.lines += [f"OpBranch {join}", f"{join} = OpLabel"]

    def loop(self, depth):
        before, header, body, latch, done, count, following = (self.name() for _ in range(7))
        trips = self.random.choice(["%1", "%3", None]) or self.small_number()
        self.lines += [f"OpBranch {before}", f"{before} = OpLabel", f"OpBranch {header}", f"{header} = OpLabel"]
        self.lines.append(f"{count} = OpPhi %uint %0 {before} {following} {latch}")
        more = self.emit(f"OpULessThan %bool {count} {trips}")
        self.lines.append(f"OpLoopMerge {done} {latch} {self.random.choice(['None', 'Unroll'])}")
        self.lines += [f"OpBranchConditional {more} {body} {done}", f"{body} = OpLabel"]
        for target in self.random.sample([done, latch], self.random.randrange(3)):
            self.statements(depth + 2)
            rest, condition = self.name(), self.condition()
            self.lines += [f"OpSelectionMerge {rest} None", f"OpBranchConditional {condition} {target} {rest}"]
            self.lines.append(f"{rest} = OpLabel")
        self.statements(depth + 1)
        self.lines += [f"OpBranch {latch}", f"{latch} = OpLabel", f"{following} = OpIAdd %uint {count} %1"]
        self.lines += [f"OpBranch {header}", f"{done} = OpLabel"]

    def statements(self, depth):
        for _ in range(2 if depth else 8):
            kind = self.random.choice(["data", "word", "add"] + (["branch", "loop"] if depth < 2 else []))
            if kind in ("branch", "loop"):
                getattr(self, kind)(depth)
            elif kind == "add":
                left, right = (self.emit(f"OpLoad %uint {self.word()}") for _ in range(2))
                total = self.emit(f"OpIAdd %uint {left} {right}")
                self.lines.append(f"OpStore {self.word()} {total}")
            else:
                self.lines.append(f"OpStore {self.variable(kind)} {getattr(self, kind)()}")

    def text(self):
        names = [f"%buffer{i}" for i in range(BUFFERS)]
        bindings = (f"OpDecorate {each} DescriptorSet 0\nOpDecorate {each} Binding {each[-1]}" for each in names)
        buffers = (f"{each} = OpVariable %data StorageBuffer" for each in names)
        head = HEAD.format(bindings="\n".join(bindings), buffers="\n".join(buffers))
        return head + "\n".join([*self.lines, "OpReturn", "OpFunctionEnd"])


def chosen_image():
    folder = TESTS / "passes"
    lines = (folder / "legalize" / "branch.spvasm").read_text().partition("; After:")[0].splitlines()
    parts = ((folder / f"{line.split()[-1]}.inc").read_text() if "; Include:" in line else line for line in lines)
    return assemble("\n".join(parts), "--target-env", "vulkan1.1")


def legalize(module, *flags):
    return output("spry", "legalize", "--target-env=vulkan1.1", *flags, "-", "-o", "-", stdin=module)


IMAGES = """%Image = OpTypeImage %uint 2D 0 0 0 1 Unknown  %bound = OpTypePointer UniformConstant %Image
%Sampler = OpTypeSampler  %Sampled = OpTypeSampledImage %Image  %bound_sampler = OpTypePointer UniformConstant %Sampler
%first = OpVariable %bound UniformConstant  %second = OpVariable %bound UniformConstant
%nearest = OpVariable %bound_sampler UniformConstant  %Pair = OpTypeStruct %Image %uint
%held = OpTypePointer Function %Sampled  %v4uint = OpTypeVector %uint 4
%v2uint = OpTypeVector %uint 2  %corner = OpConstantNull %v2uint  %u32 = OpConstant %uint 32"""


def fetching(choice, variables=""):
    """Fetches from %image, which `choice` makes of %a and %b. %spoiled is poison unless %is_sound."""
    bindings = (
        f"OpDecorate %{name} DescriptorSet 1  OpDecorate %{name} Binding {number}"
        for number, name in enumerate(["first", "second", "nearest"])
    )
    return shader(
        f"""%a = OpLoad %Image %first  %b = OpLoad %Image %second  %s = OpLoad %Sampler %nearest
        %x = OpLoad %uint %in  %bit = OpBitwiseAnd %uint %x %u1  %is_sound = OpIEqual %bool %bit %u0
        %count = OpIMul %uint %bit %u32  %shifted = OpShiftRightLogical %uint %x %count
        %spoiled = OpUGreaterThan %bool %shifted %u3
        {choice}
        %texel = OpImageFetch %v4uint %image %corner  %red = OpCompositeExtract %uint %texel 0  OpStore %out %red""",
        decorations=" ".join(bindings),
        declarations=IMAGES,
        variables=variables,
    )


GRID = """%Image = OpTypeImage %uint 2D 0 0 0 1 Unknown  %Row = OpTypeArray %Image %u2  %Grid = OpTypeArray %Row %u2
%bound = OpTypePointer UniformConstant %Image  %grid_ptr = OpTypePointer UniformConstant %Grid
%grid = OpVariable %grid_ptr UniformConstant  %held = OpTypePointer Function %Image  %v4uint = OpTypeVector %uint 4
%v2uint = OpTypeVector %uint 2  %corner = OpConstantNull %v2uint  %held_row = OpTypePointer Function %Row"""
BUFFER_ARRAY = (
    "OpDecorate %buffers DescriptorSet 1  OpDecorate %buffers Binding 0",
    """%Buffers = OpTypeArray %Data %u2  %all = OpTypePointer StorageBuffer %Buffers
    %buffers = OpVariable %all StorageBuffer  %held = OpTypePointer Function %data_ptr""",
)
FETCH = """%image = OpLoad %Image %slot  %texel = OpImageFetch %v4uint %image %corner
%read = OpCompositeExtract %uint %texel 0"""


def diverging(body, head="", decorations="", declarations=GRID, held="%held"):
    """The invocations share %j and %k, and differ in %odd and %is_odd. Each keeps the %read of the body."""
    if GRID in declarations:
        decorations += " OpDecorate %grid DescriptorSet 1  OpDecorate %grid Binding 0"
    return shader(
        f"""%x = OpLoad %uint %in  %j = OpBitwiseAnd %uint %x %u1  %k = OpISub %uint %u1 %j
        %id = OpLoad %uint %own  %odd = OpBitwiseAnd %uint %id %u1  %is_odd = OpIEqual %bool %odd %u1
        {body}  %old = OpAtomicIAdd %uint %out %u1 %u0 %read""",
        head=head,
        decorations=decorations + " OpDecorate %own BuiltIn LocalInvocationIndex",
        declarations=declarations + " %own = OpVariable %given Input",
        variables=f"%slot = OpVariable {held} Function",
    )


def either(first, second):
    """Each argument makes the %pick that goes to %slot."""
    return f"""OpSelectionMerge %join None  OpBranchConditional %is_odd %then %else
    %then = OpLabel {first.replace("%pick", "%first")} OpStore %slot %first  OpBranch %join
    %else = OpLabel {second.replace("%pick", "%second")} OpStore %slot %second  OpBranch %join  %join = OpLabel """


def element(indexes):
    return f"%pick_at = OpAccessChain %bound %grid {indexes}  %pick = OpLoad %Image %pick_at"


class Legalize(unittest.TestCase):
    def assert_verified(self, module):
        done = run("spry", "legalize", "--target-env=vulkan1.3", "--verify", "-", "-o", "-", stdin=module)
        self.assertRegex(done.stderr.decode(), r"\Anote: verified on 8 runs: [^\n]*\n\Z")
        return disassemble(done.stdout)

    def test_nothing_branches_on_a_choice_that_is_not_taken(self):
        choices = [
            "%either = OpSelect %Image %spoiled %a %b  %image = OpSelect %Image %is_sound %either %a",
            """%either = OpSelect %Image %spoiled %a %b  %both = OpSampledImage %Sampled %either %s  OpStore %slot %both
            OpSelectionMerge %join None  OpBranchConditional %is_sound %join %mend
            %mend = OpLabel  %plain = OpSampledImage %Sampled %a %s  OpStore %slot %plain  OpBranch %join
            %join = OpLabel  %last = OpLoad %Sampled %slot  %image = OpImage %Image %last""",
            """%one = OpCompositeConstruct %Pair %a %u1  %two = OpCompositeConstruct %Pair %b %u2
            %either = OpSelect %Pair %spoiled %one %two  %pair = OpSelect %Pair %is_sound %either %two
            %image = OpCompositeExtract %Image %pair 0  %tag = OpCompositeExtract %uint %pair 1  OpStore %in %tag""",
        ]
        for choice in choices:
            with self.subTest(choice=choice):
                text = self.assert_verified(fetching(choice, "%slot = OpVariable %held Function"))
                self.assertEqual(text.count("OpSwitch"), 1)

    def test_every_index_of_an_array_of_arrays_stays_uniform(self):
        choice = either(element("%u1 %j"), element("%u1 %k")) + FETCH
        trip = element("%u1 %i") + " %half = OpShiftRightLogical %uint %id %u1  %is_last = OpIEqual %bool %i %half"
        for body in (choice, either(loop(trip, "%is_last"), element("%u0 %u0")) + FETCH):
            for capability in ("Shader", "ShaderNonUniform", "SampledImageArrayNonUniformIndexing"):
                with self.subTest(body=body, capability=capability):
                    text = self.assert_verified(diverging(body, f"OpCapability {capability}"))
                    may_diverge = capability.startswith("SampledImage")
                    self.assertEqual(text.count("OpImageFetch"), 1 if may_diverge else 2 if body == choice else 3)
                    self.assertEqual(" NonUniform" in text, may_diverge)

    def test_indexes_stay_apart_in_a_choice_that_is_made_from_another(self):
        body = f"""{either(element("%u1 %j"), element("%u1 %k"))} {element("%u0 %u0")}
        %image = OpLoad %Image %slot  %s = OpLoad %Sampler %nearest  %is_high = OpUGreaterThan %bool %id %u2
        %both = OpSampledImage %Sampled %image %s  %plain = OpSampledImage %Sampled %pick %s
        %last = OpSelect %Sampled %is_high %plain %both  %bare = OpImage %Image %last
        %texel = OpImageFetch %v4uint %bare %corner  %read = OpCompositeExtract %uint %texel 0"""
        sampler = """ %Sampler = OpTypeSampler  %Sampled = OpTypeSampledImage %Image
        %bound_sampler = OpTypePointer UniformConstant %Sampler  %nearest = OpVariable %bound_sampler UniformConstant"""
        module = diverging(
            body, "", "OpDecorate %nearest DescriptorSet 1  OpDecorate %nearest Binding 1", GRID + sampler
        )
        self.assertEqual(self.assert_verified(module).count("OpImageFetch"), 3)

    def test_an_index_stays_non_uniform_through_a_local_array_of_resources(self):
        body = f"""%marked = OpCopyObject %uint %odd  %index = OpISub %uint %u1 %marked
        {element("%u0 %index")}  {element("%u1 %u1").replace("%pick", "%other")}
        %row = OpCompositeConstruct %Row %pick %other  OpStore %slot %row  %at = OpAccessChain %held %slot %j
        {FETCH.replace("%slot", "%at")}"""
        module = diverging(body, "OpCapability ShaderNonUniform", "OpDecorate %marked NonUniform", held="%held_row")
        text = self.assert_verified(module)
        images = re.findall(r"OpImageFetch \S+ (\S+)", text)
        self.assertEqual(sorted(f"OpDecorate {image} NonUniform" in text for image in images), [False, True])

    def test_a_travelling_index_makes_a_raw_chain_non_uniform(self):
        picks = (f"%pick = OpAccessChain %data_ptr %buffers {index}" for index in ("%j", "%k"))
        use = "%buffer = OpLoad %data_ptr %slot  %raw = OpRawAccessChainNV %stored %buffer %u0 %u0 %u0\n"
        module = diverging(
            either(*picks) + use + "%read = OpLoad %uint %raw Aligned 4",
            """OpCapability StorageBufferArrayNonUniformIndexing  OpCapability RawAccessChainsNV
            OpExtension "SPV_NV_raw_access_chains" """,
            *BUFFER_ARRAY,
        )
        text = disassemble(optimize(module, "--target-env=vulkan1.3", "--legalize-hlsl"))
        raw = re.search(r"(\S+) = OpRawAccessChainNV", text)[1]
        self.assertIn(f"OpDecorate {raw} NonUniform", text)

    def test_an_index_of_push_constants_stays_uniform(self):
        picks = (f"%pick = OpAccessChain %pushed %push %u0 {index}" for index in ("%j", "%k"))
        module = diverging(
            either(*picks) + "%pointer = OpLoad %pushed %slot  %read = OpLoad %uint %pointer",
            decorations="OpDecorate %Push Block  OpMemberDecorate %Push 0 Offset 0  OpDecorate %Two ArrayStride 4",
            declarations="""%Two = OpTypeArray %uint %u2  %Push = OpTypeStruct %Two
            %push_ptr = OpTypePointer PushConstant %Push  %push = OpVariable %push_ptr PushConstant
            %pushed = OpTypePointer PushConstant %uint  %held = OpTypePointer Function %pushed""",
        )
        self.assertIn("OpSwitch", self.assert_verified(module))

    def test_an_untyped_index_of_descriptors_stays_uniform(self):
        picks = (f"%pick = OpUntypedAccessChainKHR %any %Buffers %buffers {index} %u0" for index in ("%j", "%k"))
        module = diverging(
            either(*picks) + "%pointer = OpLoad %any %slot  %read = OpLoad %uint %pointer",
            head='OpCapability UntypedPointersKHR  OpExtension "SPV_KHR_untyped_pointers"',
            decorations="OpDecorate %buffers DescriptorSet 1  OpDecorate %buffers Binding 0",
            declarations="""%Buffers = OpTypeArray %Data %u2  %any = OpTypeUntypedPointerKHR StorageBuffer
            %buffers = OpUntypedVariableKHR %any StorageBuffer %Buffers  %held = OpTypePointer Function %any""",
        )
        self.assertIn("OpSwitch", self.assert_verified(module))

    def test_a_copy_between_layouts_keeps_its_memory_operands(self):
        for operands, load, store in (
            ("Volatile", " Volatile", " Volatile"),
            ("None Volatile|Aligned 4", r" Volatile\|Aligned 4", "( None)?"),
            ("Volatile None", "( None)?", " Volatile"),
        ):
            with self.subTest(operands=operands):
                module = shader(
                    "%done = OpFunctionCall %void %assign %data %other",
                    decorations="""OpDecorate %Wide Block  OpMemberDecorate %Wide 0 Offset 0
                    OpMemberDecorate %Wide 1 Offset 16
                    OpDecorate %other DescriptorSet 0  OpDecorate %other Binding 1""",
                    declarations="""%Wide = OpTypeStruct %uint %uint  %wide_ptr = OpTypePointer StorageBuffer %Wide
                    %other = OpVariable %wide_ptr StorageBuffer  %Plain = OpTypeStruct %uint %uint
                    %plain_ptr = OpTypePointer Function %Plain  %copier = OpTypeFunction %void %plain_ptr %plain_ptr""",
                    functions=f"""%assign = OpFunction %void None %copier  %to = OpFunctionParameter %plain_ptr
                    %from = OpFunctionParameter %plain_ptr  %start = OpLabel  OpCopyMemory %to %from {operands}
                    OpReturn  OpFunctionEnd""",
                )
                text = disassemble(optimize(module, "--target-env=vulkan1.3", "--legalize-hlsl"))
                self.assertRegex(text, rf"OpLoad \S+ \S+{load}\n")
                self.assertRegex(text, rf"OpStore \S+ \S+{store}\n")

    def test_a_copy_of_a_block_that_stays_in_memory_loses_its_layout(self):
        layout = """OpDecorate %Pair ArrayStride 16  OpDecorate %Table Block  OpMemberDecorate %Table 0 Offset 0
        OpDecorate %table DescriptorSet 1  OpDecorate %table Binding 0"""
        types = """%Pair = OpTypeArray %uint %u2  %Table = OpTypeStruct %Pair  %bound = OpTypePointer Uniform %Table
        %table = OpVariable %bound Uniform  %held = OpTypePointer {0} %Table  %cell = OpTypePointer {0} %uint"""
        body = """%x = OpLoad %uint %in  %j = OpBitwiseAnd %uint %x %u1  %whole = OpLoad %Table %table
        OpStore %copy %whole  %at = OpAccessChain %cell %copy %u0 %j  OpStore %at %u3
        %last = OpAccessChain %cell %copy %u0 %u1  %read = OpLoad %uint %last  OpStore %out %read"""
        local = shader(body, "", layout, types.format("Function"), variables="%copy = OpVariable %held Function")
        private = shader(body, "", layout, types.format("Private") + " %copy = OpVariable %held Private")
        for module in (local, private):
            self.assertIn(b"10684", run("spry", "val", "--target-env=vulkan1.3", stdin=module).stderr)
            self.assertIn("OpCopyLogical", self.assert_verified(module))

    def test_each_entry_point_lists_what_it_uses(self):
        module = assemble(
            """OpCapability RayTracingKHR  OpExtension "SPV_KHR_ray_tracing"  OpMemoryModel Logical GLSL450
            OpEntryPoint RayGenerationKHR %main "main"  OpEntryPoint MissKHR %miss "miss" %sent %got
            OpEntryPoint Vertex %idle "idle" %unwritten %sent
            OpName %sent "sent"  OpName %got "got"  OpName %unwritten "unwritten"  OpDecorate %unwritten Location 0
            %void = OpTypeVoid  %action = OpTypeFunction %void  %uint = OpTypeInt 32 0  %u0 = OpConstant %uint 0
            %outgoing = OpTypePointer CallableDataKHR %uint  %incoming = OpTypePointer IncomingRayPayloadKHR %uint
            %output = OpTypePointer Output %uint  %unwritten = OpVariable %output Output
            %sent = OpVariable %outgoing CallableDataKHR  %got = OpVariable %incoming IncomingRayPayloadKHR
            %main = OpFunction %void None %action  %a = OpLabel  OpExecuteCallableKHR %u0 %sent  OpReturn  OpFunctionEnd
            %miss = OpFunction %void None %action  %b = OpLabel  OpStore %got %u0  OpReturn  OpFunctionEnd
            %idle = OpFunction %void None %action  %c = OpLabel  OpReturn  OpFunctionEnd""",
            "--target-env=vulkan1.3",
        )
        trimmed, kept = ["%sent", "%got", "%unwritten"], ["%sent", "%sent %got", "%unwritten %sent"]
        for flags, lists in (([], trimmed), (["--preserve-interface"], kept), (["--preserve-bindings"], kept)):
            text = optimized(module, "--legalize-hlsl", *flags)
            self.assertEqual(re.findall(r'OpEntryPoint .*" (.*)', text), lists)
        text = optimized(module, "--skip-validation", "-O")
        self.assertEqual(re.findall(r'OpEntryPoint .*" (.*)', text), kept)

    def test_entry_points_that_share_a_chain_of_calls_list_their_own_part_of_it(self):
        """Each function adds a variable, so the longer chain passes the budget for summing up what functions use."""
        for length in (4, 400):
            starts = (0, 1, length // 2, length - 1)
            text = "OpCapability Shader  OpMemoryModel Logical GLSL450"
            text += "".join(f' OpEntryPoint Vertex %main{i} "main{i}" %v0' for i in starts)
            text += "".join(f' OpName %v{i} "v{i}"' for i in range(length))
            text += """ %void = OpTypeVoid  %action = OpTypeFunction %void  %uint = OpTypeInt 32 0
            %u1 = OpConstant %uint 1  %own = OpTypePointer Private %uint"""
            text += "".join(f" %v{i} = OpVariable %own Private" for i in range(length))
            bodies = {f"main{i}": f"%start{i} = OpFunctionCall %void %f{i}" for i in starts}
            for i in range(length):
                bodies[f"f{i}"] = f"OpStore %v{i} %u1" + f" %c{i} = OpFunctionCall %void %f{i + 1}" * (i + 1 < length)
            for name, body in bodies.items():
                text += f" %{name} = OpFunction %void None %action  %in_{name} = OpLabel {body} OpReturn OpFunctionEnd"
            result = optimized(assemble(text), "--skip-validation", "--remove-unused-interface-variables")
            lists = [sorted(map(int, re.findall(r"%v(\d+)", line))) for line in re.findall("OpEntryPoint.*", result)]
            self.assertEqual(lists, [list(range(start, length)) for start in starts])

    def test_a_choice_that_stays_is_refused(self):
        """The pointer to the ray query keeps the struct in memory."""
        body = f"""{either(element("%u1 %j"), element("%u0 %u0")).replace("%slot", "%spare")}
        %again = OpLoad %Image %spare
        %cell = OpAccessChain %held %slot %u1  OpStore %cell %again  %query = OpAccessChain %query_ptr %slot %u0
        %more = OpRayQueryProceedKHR %bool %query  {FETCH.replace("%slot", "%cell")}"""
        types = """ %Query = OpTypeRayQueryKHR  %Both = OpTypeStruct %Query %Image
        %both_ptr = OpTypePointer Function %Both  %query_ptr = OpTypePointer Function %Query"""
        head = 'OpCapability RayQueryKHR  OpExtension "SPV_KHR_ray_query"'
        module = diverging(
            body, head, "OpDecorate %slot Volatile", GRID + types, "%both_ptr Function  %spare = OpVariable %held"
        )
        done = run("spry", "legalize", "-", "-o", "-", stdin=module)
        self.assertRegex(done.stderr.decode(), "cannot be made legal: the resource that it holds cannot be traced")

    def test_a_null_pointer_is_no_candidate(self):
        module = shader(
            """%x = OpLoad %uint %in  OpStore %word %x  OpStore %slot %null  %is_set = OpUGreaterThan %bool %x %u1
            OpSelectionMerge %join None  OpBranchConditional %is_set %set %join
            %set = OpLabel  OpStore %slot %word  OpBranch %join
            %join = OpLabel  OpSelectionMerge %end None  OpBranchConditional %is_set %use %end
            %use = OpLabel  %pointer = OpLoad %local %slot  %y = OpLoad %uint %pointer  OpStore %out %y  OpBranch %end
            %end = OpLabel""",
            head="OpCapability VariablePointers",
            declarations="%null = OpConstantNull %local  %held = OpTypePointer Function %local",
            variables="%word = OpVariable %local Function  %slot = OpVariable %held Function",
        )
        self.assertNotRegex(self.assert_verified(module), "OpSwitch|OpConstantNull")

    def test_a_physical_pointer_does_not_meet_a_logical_null(self):
        def choosing(nothing):
            return shader(
                "%address = OpBitcast %far %zeros  %done = OpFunctionCall %void %choose %address",
                head="OpCapability PhysicalStorageBufferAddresses  OpCapability VariablePointers",
                declarations=f"""%far = OpTypePointer PhysicalStorageBuffer %uint  %v2uint = OpTypeVector %uint 2
                %zeros = OpConstantNull %v2uint  %Choose = OpTypeFunction %void %local  %nothing = {nothing} %local""",
                functions="""%choose = OpFunction %void None %Choose  %near = OpFunctionParameter %local
                %start = OpLabel  OpSelectionMerge %join None  OpBranchConditional %true %then %join
                %then = OpLabel  OpBranch %join
                %join = OpLabel  %either = OpPhi %local %nothing %start %near %then  OpReturn  OpFunctionEnd""",
            )

        self.assertNotIn("OpPhi", disassemble(optimize(choosing("OpUndef"), "--legalize-hlsl")))
        done = run("spry", "legalize", "-", "-o", "-", stdin=choosing("OpConstantNull"))
        self.assertIn(b"a physical pointer and one of another kind", done.stderr)

    def test_a_variable_pointer_in_an_array_of_local_pointers_is_refused(self):
        module = shader(
            "%done = OpFunctionCall %void %keep %in",
            head="OpCapability VariablePointers",
            declarations="""%Keep = OpTypeFunction %void %local  %null = OpConstantNull %local
            %Slots = OpTypeArray %local %u2  %slots_ptr = OpTypePointer Function %Slots
            %slot_ptr = OpTypePointer Function %local""",
            functions="""%keep = OpFunction %void None %Keep  %word = OpFunctionParameter %local  %start = OpLabel
            %slots = OpVariable %slots_ptr Function  %x = OpLoad %uint %word  %is_one = OpIEqual %bool %x %u1
            %either = OpSelect %local %is_one %null %word  %slot = OpAccessChain %slot_ptr %slots %x
            OpStore %slot %either  %y = OpLoad %uint %either  %other = OpAccessChain %slot_ptr %slots %y
            %again = OpLoad %local %other  OpStore %again %u2  OpReturn  OpFunctionEnd""",
        )
        done = run("spry", "legalize", "-", "-o", "-", stdin=module)
        self.assertIn(b"cannot be made legal", done.stderr)

    def test_lengths_of_different_widths_are_multiplied_in_32_bits(self):
        module = shader(
            "%at = OpAccessChain %stored %grid %u1 %u1 %u0  %x = OpLoad %uint %at  OpStore %out %x",
            head="OpCapability Int64",
            decorations="OpDecorate %grid DescriptorSet 1  OpDecorate %grid Binding 0  OpDecorate %rows SpecId 0",
            declarations="""%ulong = OpTypeInt 64 0  %long_two = OpConstant %ulong 2  %rows = OpSpecConstant %uint 3
            %Row = OpTypeArray %Data %long_two  %Grid = OpTypeArray %Row %rows
            %grid_ptr = OpTypePointer StorageBuffer %Grid  %grid = OpVariable %grid_ptr StorageBuffer""",
        )
        self.assertRegex(disassemble(optimize(module, "--legalize-multidim-array")), r"IMul %\w+ %uint_2")
        huge = assemble(disassemble(module).replace("OpConstant %ulong 2", "OpConstant %ulong 2147483650"))
        done = run("spry", "legalize", "--verify", "-", "-o", "-", stdin=huge)
        self.assertRegex(done.stderr.decode(), "not verified.*more descriptors than an index counts")

    def test_a_buffer_image_has_one_derivative(self):
        text = disassemble(chosen_image()).replace("2D 0 0 0 1", "Buffer 0 0 0 1")
        module = assemble("OpCapability SampledBuffer\n" + text, "--target-env", "vulkan1.1")
        self.assertIn("OpDPdx %float", disassemble(legalize(module)))

    def test_an_array_of_arrays_of_numbers_holds_no_descriptors(self):
        module = shader(
            "%row = OpAccessChain %row_ptr %grid %u1  %both = OpLoad %Row %row",
            declarations="""%Row = OpTypeArray %uint %u2  %Grid = OpTypeArray %Row %u2
            %grid_ptr = OpTypePointer UniformConstant %Grid  %row_ptr = OpTypePointer UniformConstant %Row
            %grid = OpVariable %grid_ptr UniformConstant""",
        )
        self.assertEqual(disassemble(optimize(module, "--legalize-multidim-array")).count("OpTypeArray"), 2)

    def test_random_choices_keep_their_results(self):
        branching = 0
        for seed in range(30):
            with self.subTest(seed=seed):
                module = assemble(Program(seed).text(), "--target-env", "vulkan1.1")
                done = run("spry", "legalize", "--target-env=vulkan1.1", "--verify", "-", "-o", "-", stdin=module)
                self.assertRegex(done.stderr.decode(), r"\Anote: verified on \d+ runs: [^\n]*\n\Z")
                branching += "OpSwitch" in disassemble(done.stdout)
        self.assertGreater(branching, 15)

    def test_the_command_is_the_flag_followed_by_any_passes(self):
        module = chosen_image()
        for passes in ([], ["--compact-ids"]):
            flags = ["--target-env=vulkan1.1", "--legalize-hlsl", *passes]
            self.assertEqual(legalize(module, *passes), output("spirv-opt", *flags, "-", "-o", "-", stdin=module))
        self.assertNotEqual(legalize(module), legalize(module, "--compact-ids"))

    def test_what_stays_invalid_is_blamed_on_the_input(self):
        text = Program(0).text().replace("Offset 0", 'Offset 0\nOpDecorate %get LinkageAttributes "get" Export')
        text = text.replace("OpCapability Shader", "OpCapability Shader\nOpCapability Linkage")
        text = text.replace("%main = OpFunction", "%getting = OpTypeFunction %data\n%main = OpFunction")
        text += "\n%get = OpFunction %data None %getting\n%only = OpLabel\nOpReturnValue %buffer0\nOpFunctionEnd"
        done = run("spry", "legalize", "-", "-o", "-", stdin=assemble(text, "--target-env", "spv1.3"))
        self.assertEqual((done.returncode, done.stdout), (1, b""))
        self.assertIn(b"the module cannot be made legal", done.stderr)
        self.assertNotIn(b"bug in Spry", done.stderr)
