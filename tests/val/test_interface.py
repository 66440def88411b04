"""The validator's rules on memory, decorations, interfaces, layouts and built-ins.

Each case is one module with a choice, <valid|broken>, and a text that the broken form's error must hold. Instructions
are separated by semicolons, lack their "Op", and are sorted into their sections.
"""

import re
import unittest

from support import assemble, run

COMMON = """%void = TypeVoid; %fn = TypeFunction %void; %bool = TypeBool; %uint = TypeInt 32 0; %float = TypeFloat 32;
%v2 = TypeVector %float 2; %v3 = TypeVector %float 3; %v4 = TypeVector %float 4; %true = ConstantTrue %bool;
%u0 = Constant %uint 0; %u1 = Constant %uint 1; %u2 = Constant %uint 2; %u4 = Constant %uint 4;
%f0 = Constant %float 0"""
MODES = {
    "GLCompute": ["LocalSize 1 1 1"],
    "Fragment": ["OriginUpperLeft"],
    "Geometry": ["Triangles", "OutputPoints", "OutputVertices 1"],
    "MeshEXT": ["LocalSize 1 1 1", "OutputPoints", "OutputVertices 4", "OutputPrimitivesEXT 2"],
}
SECTIONS = [
    "Capability",
    "Extension",
    "MemoryModel",
    "EntryPoint",
    "ExecutionMode",
    r"(Group|Member)?Decorat",
    r"Type|Constant|Spec|(Untyped)?Variable\w* \S+ (?!Function)",
]


def module(text, env, model):
    """`%v: Private %t` declares a variable and its pointer type, `%v_ptr`, and lists it where it must be."""
    listed = r"\w+" if env in ("vulkan1.2", "vulkan1.3", "spv1.5") else "Input|Output"
    interface = " ".join(re.findall(rf"(%\w+): (?:{listed}) ", re.sub(r"%\w+: Function", "", text)))
    text = re.sub(r"(%\w+): (\w+) (%\w+)", r"\1_ptr = TypePointer \2 \3; \1 = Variable \1_ptr \2", text)
    kernel = model == "Kernel"
    lines = [f"Capability {'Kernel' if kernel else 'Shader'}", *COMMON.split(";"), *text.split(";")]
    lines += [f"ExecutionMode %main {mode}" for mode in MODES.get(model, [])]
    lines += [] if "MemoryModel " in text else ["MemoryModel Logical GLSL450"]
    lines += [] if "EntryPoint" in text else [f'EntryPoint {model} %main "main" {interface}']
    sections = [[] for _ in range(len(SECTIONS) + 1)]
    sections[-1] += ["%main = OpFunction %void None %fn", "%entry = OpLabel"]
    for line in filter(None, map(str.strip, lines)):
        result, _, instruction = line.rpartition(" = ")
        place = next((i for i, start in enumerate(SECTIONS) if re.match(start, instruction)), -1)
        sections[place].append(f"{result} = Op{instruction}" if result else f"Op{instruction}")
    return assemble("\n".join(sum(sections, []) + ["OpReturn", "OpFunctionEnd"]), "--target-env", env)


def case(error, text, env="vulkan1.1", model="GLCompute", flags=()):
    return error, text, env, model, flags


def fragment(error, text, **options):
    return case(error, text, model="Fragment", **options)


def vertex(error, text, **options):
    return case(error, text, model="Vertex", **options)


def block(members, *offsets, storage="StorageBuffer"):
    places = "".join(f"MemberDecorate %s {i} Offset {offset};" for i, offset in enumerate(offsets))
    return f"; %s = TypeStruct {members}; Decorate %s Block; {places} %b: {storage} %s; {BOUND}"


BOUND = "Decorate %b DescriptorSet 0; Decorate %b Binding 0;"
IMAGE = "%image = TypeImage %float 2D 0 0 0 1 Unknown;"
MATRIX = "%m = TypeMatrix %v4 4;"
PHYSICAL = """Capability PhysicalStorageBufferAddresses; Capability Int64; MemoryModel PhysicalStorageBuffer64 GLSL450;
%long = TypeInt 64 0; %address = Constant %long 0;"""
FLOAT_ADDRESS = PHYSICAL + "%p = TypePointer PhysicalStorageBuffer %float; %a = ConvertUToPtr %p %address;"
VULKAN_MODEL = "Capability VulkanMemoryModel; MemoryModel Logical Vulkan;"
UNTYPED = 'Capability UntypedPointersKHR; Extension "SPV_KHR_untyped_pointers";'
HEAP = UNTYPED + """Capability DescriptorHeapEXT; Extension "SPV_EXT_descriptor_heap";
%p = TypeUntypedPointerKHR UniformConstant; %heap = UntypedVariableKHR %p UniformConstant;
EntryPoint GLCompute %main "main" %heap;"""  # fmt: skip
MESH = 'Capability MeshShadingEXT; Extension "SPV_EXT_mesh_shader";'
RAYS = 'Capability RayTracingKHR; Extension "SPV_KHR_ray_tracing";'
XFB = """Capability TransformFeedback; ExecutionMode %main Xfb; %a: Output %v2; %c: Output %float;
Decorate %a Location 0;
Decorate %c Location 1; Decorate %a XfbBuffer 0; Decorate %c XfbBuffer 0; Decorate %a XfbStride 16;
Decorate %a Offset 0;"""
FLOAT4 = """Capability Float4EXT; Capability BitcastExtractEXT; Extension "SPV_EXT_ocp_microscaling_types";
Capability Int8; %byte = TypeInt 8 0; %q = TypeFloat 4 Float4E2M1EXT; %zero = ConstantNull %q;"""
QUERY = 'Capability RayQueryKHR; Extension "SPV_KHR_ray_query"; %q = TypeRayQueryKHR; %a: Private %q; %c: Private %q;'
FLOAT_IN_BLOCK = "%p = TypePointer StorageBuffer %float; %x = AccessChain %p %b %u0;"

# fmt: off
ANNOTATIONS = [
    case("must decorate a struct type", "%s = TypeStruct %float; Decorate <%s|%float> Block"),
    case("cannot decorate a struct's member", "%s = TypeStruct %float; MemberDecorate %s 0 <Offset 0|Binding 0>"),
    case("there is no member 1", "%s = TypeStruct %float; MemberDecorate %s <0|1> Offset 0"),
    case("cannot decorate the type", "Decorate <%f0|%float> RelaxedPrecision"),
    case("is listed twice", "%g = DecorationGroup; GroupDecorate %g %f0 <%u0|%f0>"),
    case("GLSLShared-04669", "%s = TypeStruct %float; Decorate %s <Block|GLSLShared>"),
    case("Location-06672", "%v: <Input|Private> %float; Decorate %v Location 0"),
    case("DescriptorSet-06491", IMAGE + "%b: <UniformConstant|Private> %image;" + BOUND),
    case("Flat-04670", "%v: <Input|Private> %float; Decorate %v Flat"),
    case("defined before the target", "DecorateId <%f0|%u0> UniformId %u2", env="spv1.5"),
]

DECORATIONS = [
    case("with Flat twice", "%v: Input %float; Decorate %v Flat; Decorate %v <Invariant|Flat>"),
    case("both Flat and NoPerspective", "%v: Input %float; Decorate %v Flat; Decorate %v <Centroid|NoPerspective>"),
    case("Component-04921", "%v: Input %v2; Decorate %v Component <2|3>"),
    case("Component-04923", "Capability Float64; %d = TypeFloat 64; %v: Input %d; Decorate %v Component <2|1>"),
    case("is for storage images", "%v: Private %float; Decorate %v <NonWritable|NonReadable>", env="spv1.5"),
    case("has no Coherent", VULKAN_MODEL + block("%float", 0) + "Decorate %b <Restrict|Coherent>", env="vulkan1.2"),
    case("cannot decorate an OpSDiv", "%x = <IAdd|SDiv> %uint %u1 %u1; Decorate %x NoSignedWrap", env="spv1.5"),
    case("cannot hold another",
         "%t = TypeStruct %float; MemberDecorate %t 0 Offset 0; <|Decorate %t Block>" + block("%t", 0)),
    case("cannot be part of another struct", """%s = TypeStruct %v4; MemberDecorate %s 0 BuiltIn Position;
         %a = TypeArray %s %u2; %t = TypeStruct <%v4|%a>""", env="spv1.3"),
    case("all or none", "%s = TypeStruct %v4 <|%float>; MemberDecorate %s 0 BuiltIn Position"),
    case("cannot have an initializer", """Capability Linkage; %p = TypePointer Private %float;
         %v = Variable %p Private %f0; Decorate %v LinkageAttributes "v" <Export|Import>""", env="spv1.3"),
]

VARIABLES = [
    case("OpTypeRuntimeArray-04680", """Capability RayTracingKHR; Extension "SPV_KHR_ray_tracing";
         %a = Type<Array %uint %u2|RuntimeArray %uint>; Decorate %a ArrayStride 4; %s = TypeStruct %a;
         Decorate %s Block; MemberDecorate %s 0 Offset 0; %v: ShaderRecordBufferKHR %s""",
         env="vulkan1.2", model="MissKHR"),
    case("does not list", """Capability VariablePointers; %w: Workgroup %uint; %held = TypePointer Private %w_ptr;
         %v = Variable %held Private %w; %x = Load %w_ptr %v; EntryPoint GLCompute %main "main" %v <%w|>""",
         env="spv1.5"),
    case("NoContraction cannot", """Capability FloatControls2; Extension "SPV_KHR_float_controls2";
         ExecutionModeId %main FPFastMathDefault %float %u0; %both = ConstantComposite %v2 %f0 %f0;
         %x = CompositeExtract %float %both 0; <|Decorate %f0 NoContraction>""", env="spv1.5"),
    case("its type points to", "%p = TypePointer Private %float; %v = Variable %p <Private|Workgroup>"),
    case("the initializer has type", "%p = TypePointer Private %float; %v = Variable %p Private <%f0|%u0>"),
    case("OpVariable-04734", """%p = TypePointer Workgroup %float; %null = ConstantNull %float;
         %v = Variable %p Workgroup <%null|%f0>"""),
    case("a Boolean has no size", block("<%uint|%bool>", 0)),
    case("UniformConstant-04655", IMAGE + "%b: UniformConstant <%image|%float>;" + BOUND),
    case("UniformConstant-06677",
         IMAGE + "%b: UniformConstant %image; Decorate %b Binding 0; <Decorate %b DescriptorSet 0|>"),
    case("PushConstant-06675",
         "%s = TypeStruct %float; MemberDecorate %s 0 Offset 0; %v: PushConstant %s; <Decorate %s Block|>"),
    case("OpTypeRuntimeArray-04680", IMAGE + "<Capability RuntimeDescriptorArray|>; %a = TypeRuntimeArray %image;"
         "%b: UniformConstant %a;" + BOUND, env="vulkan1.2"),
    case("need the StorageBuffer16BitAccess", "Capability <StorageBuffer16BitAccess|StoragePushConstant16>;"
         "%half = TypeFloat 16" + block("%half", 0)),
    fragment("None-04645", "%v: <Private|Workgroup> %float; Store %v %f0"),
    case("RayPayloadKHR-04698", RAYS + "%v: <IncomingRayPayloadKHR|RayPayloadKHR> %float; Store %v %f0",
         env="vulkan1.2", model="AnyHitKHR"),
]

MEMORY = [
    case("float of 4 or 6 bits", FLOAT4 + "%v: <Private|Workgroup> %q"),
    case("OpConvertFToU-12465", FLOAT4 + "%x = ConvertFToU %uint <%f0|%zero>"),
    case("OpFConvert-12466", FLOAT4 + "%x = FConvert <%float %zero|%q %f0>"),
    case("Result-12468", FLOAT4 + "%x = BitcastExtractEXT <%q|%byte> %u1 %u0"),
    case("Base-12469", FLOAT4 + "%x = BitcastExtractEXT %q <%u1|%f0> %u0"),
    case("ray query cannot be", QUERY + "%x = <CopyObject %a_ptr|Load %q> %a"),
    case("ray query cannot be", QUERY + "%s = TypeStruct <%float|%q>; %v: Private %s; %x = Load %s %v", "spv1.5"),
    case("ray query cannot be", QUERY + "<|CopyMemory %a %c>"),
    case("need one of Acquire", VULKAN_MODEL + "%v: Workgroup %uint; %k = Constant %uint <258|256>;"
         "%x = AtomicLoad %uint %v %u2 %k", env="spv1.5"),
    case("but the pointer is to", "%v: Private %float; %x = Load <%float|%uint> %v"),
    case("but the pointer is to", "%v: Private %float; Store %v <%f0|%u0>"),
    case("read-only", "%v: <Private|Input> %float; Store %v %f0"),
    case("read-only", "%v: <Private|Input> %float; %w: Private %float; CopyMemory %v %w"),
    case("Uniform-06925", block("%float", 0, storage="<StorageBuffer|Uniform>")
         + "%p = TypePointer <StorageBuffer|Uniform> %float; %x = AccessChain %p %b %u0; Store %x %f0"),
    case("but the pointer is to", """%s = TypeStruct %float; %t = TypeStruct %float; MemberDecorate %s 0 Offset 0;
         MemberDecorate %t 0 Offset <0|4>; %c = ConstantNull %t; %v: Private %s;
         Store %v %c""", flags=["--relax-struct-store"]),
    case("not a power of two", "%v: Private %float; Store %v %f0 Aligned <4|6>"),
    case("PhysicalStorageBuffer64-04708", FLOAT_ADDRESS + "Store %a %f0 <Aligned 4|>", env="vulkan1.2"),
    case("PhysicalStorageBuffer64-06314", FLOAT_ADDRESS + "Store %a %f0 Aligned <4|2>", env="vulkan1.2"),
    case("invocations share",
         VULKAN_MODEL + "%v: <Workgroup|Private> %float; Store %v %f0 NonPrivatePointer", env="vulkan1.2"),
    case("Size-11165", UNTYPED + block("%v4", 0) + "CopyMemorySized %b %b <%u4|%u2>"),
    case("Result-11336", HEAP + "%sampler = TypeSampler; Decorate %heap BuiltIn <Sampler|Resource>HeapEXT;"
         "%x = Load %sampler %heap", env="vulkan1.3"),
    case("into the ResourceHeapEXT", HEAP + "Decorate %heap BuiltIn <Resource|Sampler>HeapEXT;"
         "%q = TypeUntypedPointerKHR StorageBuffer; %x = BufferPointerEXT %q %heap", env="vulkan1.3"),
]

POINTERS = [
    case("past the 1 members",
         block("%float", 0) + "%p = TypePointer StorageBuffer %float; %x = AccessChain %p %b <%u0|%u1>"),
    case("too many indexes", "%v: Private %v2; %p = TypePointer Private %float; %x = AccessChain %p %v %u0 <|%u0>"),
    case("is negative", """%int = TypeInt 32 1; %i = Constant %int <1|-1>; %v: Private %v2;
         %p = TypePointer Private %float; %x = AccessChain %p %v %i"""),
    case("needs an ArrayStride", "Capability VariablePointers; <Decorate %p ArrayStride 4|>" + block("%float", 0)
         + FLOAT_IN_BLOCK + "%y = PtrAccessChain %p %x %u1"),
    case("must be the last", "%a = TypeRuntimeArray %float; Decorate %a ArrayStride 4" + block("%float %a", 0, 4)
         + "%n = ArrayLength %uint %b <1|0>"),
    case("must have the same type", """Capability VariablePointers; %v: Workgroup %float; %w: Workgroup %uint;
         %x = PtrEqual %bool %v <%v|%w>""", env="spv1.5"),
    case("stride other than 0",
         'Capability RawAccessChainsNV; Extension "SPV_NV_raw_access_chains"' + block("%float", 0)
         + "%p = TypePointer StorageBuffer %float;"
         "%x = RawAccessChainNV %p %b <%u4|%u0> %u0 %u0 RobustnessPerElementNV"),
    case("needs the VariablePointers capability", """Capability VariablePointers<|StorageBuffer>; %v: Workgroup %float;
         %x = Select %v_ptr %true %v %v"""),
    case("into a matrix", "Capability VariablePointers;" + MATRIX + """%a = TypeArray %v4 %u4; %v: Workgroup <%a|%m>;
         %p = TypePointer Workgroup %v4; %held: Function %p; %x = AccessChain %p %v %u0; Store %held %x;
         %y = Load %p %held"""),
    case("choosing between", "Capability VariablePointersStorageBuffer" + block("%float", 0) + FLOAT_IN_BLOCK
         + """%c = Variable %b_ptr StorageBuffer; Decorate %c DescriptorSet 0; Decorate %c Binding 1;
         %y = AccessChain %p <%b|%c> %u0; %z = Select %p %true %x %y"""),
]

FLOATS = "%a = TypeArray %float %u2; Decorate %a ArrayStride "
LAYOUTS = [
    case("needs an Offset", "<MemberDecorate %s 1 Offset 4|>" + block("%float %float", 0)),
    case("overlaps member 1", block("%float %v2", "<8|4>", 0)),
    case("its alignment 16", block("%float %v3", 0, "<16|4>", storage="Uniform"), env="vulkan1.0"),
    case("straddles",
         block("%float %v3", 0, "<4|8>", storage="Uniform"), env="vulkan1.0", flags=["--relax-block-layout"]),
    case("its alignment 4", block("%float %v3", 0, "<8|6>"), flags=["--scalar-block-layout"]),
    case("straddles", """%t = TypeStruct %float %v2; MemberDecorate %t 0 Offset 0; MemberDecorate %t 1 Offset 4;
         %a = TypeArray %t <%u1|%u2>; Decorate %a ArrayStride 24""" + block("%a", 0)),
    case("the alignment 16", FLOATS + "<16|4>" + block("%a", 0, storage="Uniform")),
    case("the alignment 4",
         FLOATS + "<4|6>" + block("%a", 0, storage="Uniform"), flags=["--uniform-buffer-standard-layout"]),
    case("in the padding", FLOATS + "16" + block("%a %float", 0, "<32|20>", storage="Uniform")),
    case("of 8 bytes overlap", FLOATS + "4; %aa = TypeArray %a %u2; Decorate %aa ArrayStride <8|4>" + block("%aa", 0)),
    case("RowMajor or ColMajor",
         MATRIX + "MemberDecorate %s 0 MatrixStride 16; <MemberDecorate %s 0 ColMajor|>" + block("%m", 0)),
    case("needs an Offset", PHYSICAL + """%s = TypeStruct %float; <MemberDecorate %s 0 Offset 0|>;
         %p = TypePointer PhysicalStorageBuffer %s; %a = ConvertUToPtr %p %address""", env="vulkan1.2"),
    case("None-10684", "%a = TypeArray %float %u2; <|Decorate %a ArrayStride 4>; %v: Private %a", env="vulkan1.2"),
]

TWO_INPUTS = "Decorate %a Location 0; %c: Input %float;"
INTERFACES = [
    fragment("Offset-12509",
             "%s = TypeStruct %v4; %v: Input %s; Decorate %v Location 0; <|MemberDecorate %s 0 Offset 0>"),
    vertex("Offset-04716",
           "%s = TypeStruct %v4; %v: Output %s; Decorate %v Location 0; <|MemberDecorate %s 0 Offset 0>"),
    vertex("Offset-04716",
           XFB.replace("ExecutionMode %main Xfb", "") + "Decorate %c Offset 8; <Decorate %c XfbStride 16|>"),
    case("does not list it", '%v: Private %float; Store %v %f0; EntryPoint GLCompute %main "main" <%v|>', env="spv1.5"),
    case("only inputs and outputs", '%v: Private %float; EntryPoint GLCompute %main "main" <|%v>'),
    vertex("Location-04916", "%v: Input %float; <Decorate %v Location 0|>"),
    vertex("Location-04919",
           "%s = TypeStruct %float; Decorate %s Block; %v: Output %s; <MemberDecorate %s 0 Location 0|>"),
    vertex("OpEntryPoint-08721", TWO_INPUTS + "%a: Input %v2; Decorate %c Location 0; Decorate %c Component <2|1>"),
    vertex("OpEntryPoint-08721", TWO_INPUTS + """%n = Constant %uint 4000000000; %t = TypeArray %float %n; %a: Input %t;
           Decorate %c Location <4000000000|3999999999>"""),
    vertex("OpEntryPoint-08721", TWO_INPUTS + """Capability Float64; %d = TypeFloat 64; %d3 = TypeVector %d 3;
           %t = TypeArray %d3 %u2; %a: Input %t; Decorate %c Location <3|2>; Decorate %c Component 2"""),
    case("OpEntryPoint-08721", TWO_INPUTS + """Capability Geometry; %t = TypeArray %v4 %u4; %a: Input %t;
         Decorate %c Location <1|0>""", model="Geometry"),
    fragment("Input-10604", TWO_INPUTS + """%a: Input %float; Decorate %c Location 0; Decorate %c Component 1;
             Decorate %a Flat; <Decorate %c Flat|>"""),
    fragment("Flat-04744", "%v: Input %uint; Decorate %v Location 0; <Decorate %v Flat|>"),
    vertex("XfbBuffer-04696", XFB + "Decorate %c XfbStride 16; Decorate %c Offset <8|4>"),
    vertex("XfbBuffer-04693", XFB + "Decorate %c XfbStride <16|32>; Decorate %c Offset 8"),
]

BUILT_INS = [
    vertex(
        "WorkgroupSize-04425",
        """%u3 = TypeVector %uint 3; %size = ConstantComposite %u3 %u1 %u1 %u1; %other = ConstantNull %u3;
        %p = TypePointer Private %u3; %copy = Variable %p Private <%other|%size>;
        Decorate %size BuiltIn WorkgroupSize; %read = Load %u3 %copy""",
    ),
    vertex(
        "WorkgroupSize-04425",
        """%u3 = TypeVector %uint 3; %sizes = TypeArray %u3 %u1; %size = ConstantComposite %u3 %u1 %u1 %u1;
        %other = ConstantComposite %u3 %u2 %u1 %u1; %list = ConstantComposite %sizes <%other|%size>;
        Decorate %size BuiltIn WorkgroupSize; %first = CompositeExtract %u3 %list 0""",
    ),
    fragment("FragCoord-04212", "%v: Input <%v4|%v3>; Decorate %v BuiltIn FragCoord"),
    fragment("FragCoord-04211", "%v: <Input|Output> %v4; Decorate %v BuiltIn FragCoord"),
    vertex("FragCoord-04210", "%v: Input %v4; Decorate %v BuiltIn FragCoord; <|%x = Load %v4 %v>"),
    vertex("Position-04319", """%s = TypeStruct %v4; Decorate %s Block; MemberDecorate %s 0 BuiltIn Position;
           %v: <Output|Input> %s; %x = Load %s %v"""),
    vertex("Position-04320", """%s = TypeStruct %v4; Decorate %s Block; MemberDecorate %s 0 BuiltIn Position;
           %v: Output %s; %copy: Function <%v4|%s>"""),
    fragment("FragDepth-04216",
             "%v: Output %float; Decorate %v BuiltIn FragDepth; Store %v %f0; <ExecutionMode %main DepthReplacing|>"),
    vertex("OpEntryPoint-09658", """%v: Input %uint; %w: Input %uint; Decorate %v BuiltIn VertexIndex;
           Decorate %w BuiltIn <Instance|Vertex>Index"""),
    vertex("BuiltIn-04668", "%v: Input %uint; Decorate %v BuiltIn Vertex<Index|Id>"),
    case("PrimitivePointIndicesEXT-07046", MESH + """%a = TypeArray %uint <%u2|%u4>; %v: Output %a;
         Decorate %v BuiltIn PrimitivePointIndicesEXT""", env="vulkan1.3", model="MeshEXT"),
    case("Layer-07039", MESH + """%a = TypeArray %uint %u2; %v: Output %a; Decorate %v BuiltIn Layer;
         <Decorate %v PerPrimitiveEXT|>""", env="vulkan1.3", model="MeshEXT"),
    case("64-bit integer", """Capability Addresses; Capability Int64; MemoryModel Physical64 OpenCL;
         %long = TypeInt 64 0;
         %v: Input <%long|%uint>; Decorate %v BuiltIn GlobalLinearId""", env="opencl2.2", model="Kernel"),
]
# fmt: on


def validate(text, env="vulkan1.1", model="GLCompute", flags=(), command=("spirv-val",)):
    done = run(*command, "--target-env", env, *flags, "-", stdin=module(text, env, model))
    return done.returncode, done.stderr.decode()


class Rules(unittest.TestCase):
    def check(self, cases):
        for error, text, *settings in cases:
            valid, broken = (re.sub(r"<(.*?)\|(.*?)>", side, text) for side in (r"\1", r"\2"))
            with self.subTest(error=error, text=text):
                self.assertEqual(validate(valid, *settings), (0, ""))
                status, message = validate(broken, *settings)
                self.assertEqual(status, 1)
                self.assertIn(error, message)

    def test_annotations(self):
        self.check(ANNOTATIONS)

    def test_decorations(self):
        self.check(DECORATIONS)

    def test_variables(self):
        self.check(VARIABLES)

    def test_memory(self):
        self.check(MEMORY)

    def test_pointers(self):
        self.check(POINTERS)

    def test_layouts(self):
        self.check(LAYOUTS)

    def test_interfaces(self):
        self.check(INTERFACES)

    def test_built_ins(self):
        self.check(BUILT_INS)

    def test_layout_can_be_skipped(self):
        self.assertEqual(validate(block("%float %float", 1, 2), flags=["--skip-block-layout"]), (0, ""))

    def test_independent_errors_are_all_reported(self):
        text = "%v: Input %v3; Decorate %v BuiltIn FragCoord" + block("%float", 2)
        _, message = validate(text, model="Fragment", command=("spry", "val"))
        self.assertIn("FragCoord-04212", message)
        self.assertIn("its alignment 4", message)


class EnvironmentTrap(unittest.TestCase):
    TEXT = (
        IMAGE
        + "%b: UniformConstant %image; %v: Function %image; %x = Load %image %b; Store %v %x; Store %v %x;"
        + BOUND
    )

    def test_vulkan_refuses_it_with_a_hint(self):
        status, message = validate(self.TEXT, command=("spry", "val"))
        self.assertEqual(status, 1)
        self.assertRegex(message, r"(?s)OpTypeImage-06924.*hint: the module needs legalizing")

    def test_it_passes_before_legalization(self):
        self.assertEqual(validate(self.TEXT, flags=["--before-hlsl-legalization"]), (0, ""))

    def test_no_environment_gives_one_note(self):
        words = module(self.TEXT, "vulkan1.1", "GLCompute")
        ours, peers = run("spry", "val", "-", stdin=words), run("spirv-val", "-", stdin=words)
        self.assertEqual((ours.returncode, ours.stderr.count(b"OpTypeImage-06924")), (0, 1))
        self.assertEqual((peers.returncode, peers.stderr), (0, b""))
        self.assertEqual(validate(self.TEXT, env="spv1.3", command=("spry", "val")), (0, ""))


class LargeTypes(unittest.TestCase):
    """Walking these types as trees would never end, or would overflow the stack."""

    def test_a_tree_of_shared_structs(self):
        text = "%t0 = TypeStruct;" + "".join(
            f"%t{i} = TypeStruct %t{i - 1} %t{i - 1}; MemberDecorate %t{i} 0 Offset 0; MemberDecorate %t{i} 1 Offset 0;"
            for i in range(1, 201)
        )
        text += block("%t200", 0) + "%in = TypeStruct %t200; %v: Input %in; Decorate %v Location 0"
        self.assertEqual(validate(text, model="Vertex"), (0, ""))

    def test_a_deep_nest_of_arrays(self):
        text = "%t0 = TypeArray %float %u1;" + "".join(
            f"%t{i + 1} = TypeArray %t{i} %u1; Decorate %t{i + 1} ArrayStride 4;" for i in range(20000)
        )
        status, message = validate(text + block("%t20000", 0))
        self.assertEqual(status, 1)
        self.assertIn("needs an ArrayStride", message)


if __name__ == "__main__":
    unittest.main()
