"""Linked shaders are valid, and do what their inputs did; or the link is refused."""

import re

from link.test_link import TYPES, Linking
from support import assemble, output

VULKAN = ["--target-env=vulkan1.3"]


def shader(name="main", stage="GLCompute", head="", globals="", body="", interface="", calls=False, version="1.4"):
    """An entry point, which may call the import 'f'; or, with no name, the module that exports it."""
    mode = {"GLCompute": "LocalSize 2 1 1", "Fragment": "OriginUpperLeft"}.get(stage)
    entry = f'OpEntryPoint {stage} %main "{name}" {interface}\n' + (f"OpExecutionMode %main {mode}" if mode else "")
    text = f"""OpCapability Shader
{"OpCapability Linkage" if calls or not name else ""}
OpMemoryModel Logical GLSL450
{entry if name else 'OpDecorate %main LinkageAttributes "f" Export'}
{'OpDecorate %f LinkageAttributes "f" Import' if calls else ""}
{head}
{TYPES}%int = OpTypeInt 32 1
%zero = OpConstant %uint 0
{globals}
{"%f = OpFunction %void None %action OpFunctionEnd" if calls else ""}
%main = OpFunction %void None %action
%start = OpLabel
{body}
{"%call = OpFunctionCall %void %f" if calls else ""}
OpReturn
OpFunctionEnd"""
    return assemble(text, f"--target-env=spv{version}")


def both_read(head, storage, first, second=None, stage="GLCompute", version="1.4"):
    """A caller and a callee that each load a variable %v. Its type is a name, or a declaration of %T."""

    def half(name, held):
        declaration, held = (held, "%T") if "=" in held else ("", held)
        globals = f"{declaration}\n%p = OpTypePointer {storage} {held}\n%v = OpVariable %p {storage}"
        interface = "%v" if version == "1.4" else ""
        return shader(name, stage, head, globals, f"%value = OpLoad {held} %v", interface, bool(name), version)

    return half("main", first), half("", second or first)


INDEX = "OpDecorate %v BuiltIn LocalInvocationIndex"
BLOCK = "OpDecorate %T Block\nOpMemberDecorate %T 0 Offset 0\n"


class SharedVariables(Linking):
    def test_a_built_in_becomes_one(self):
        self.assertEqual(self.link(*both_read(INDEX, "Input", "%uint"), flags=VULKAN).count("OpVariable"), 1)

    def test_a_built_in_of_the_other_sign_is_cast(self):
        text = self.link(*both_read(INDEX, "Input", "%uint", "%int"), flags=VULKAN)
        self.assertEqual(
            (text.count("OpVariable"), text.count("OpLoad %uint"), text.count("OpBitcast %int")), (1, 2, 1)
        )

    def test_a_built_in_of_another_type_is_refused(self):
        modules = both_read("OpDecorate %v BuiltIn PointCoord", "Input", "%uint", "%float", stage="Fragment")
        self.assertIn("the built-in PointCoord has another type", self.refusal(*modules))

    def test_locations_push_constants_and_buffers_become_one(self):
        for modules in (
            both_read("OpDecorate %v Location 3", "Input", "%float", stage="Vertex"),
            both_read(BLOCK, "PushConstant", "%T = OpTypeStruct %uint", version="1.0"),
            both_read(
                BLOCK + "OpDecorate %v DescriptorSet 0\nOpDecorate %v Binding 1", "Uniform", "%T = OpTypeStruct %uint"
            ),
        ):
            self.assertEqual(self.link(*modules, flags=VULKAN).count("OpVariable"), 1)

    def test_a_buffer_joins_whichever_view_of_its_binding_is_alike(self):
        def viewing(name, *types):
            head = globals = body = ""
            for each in types:
                head += f"""OpDecorate %{each}s Block  OpMemberDecorate %{each}s 0 Offset 0
                OpDecorate %{each}_view DescriptorSet 0  OpDecorate %{each}_view Binding 0\n"""
                globals += f"""%{each}s = OpTypeStruct %{each}  %to_{each}s = OpTypePointer StorageBuffer %{each}s
                %{each}_view = OpVariable %to_{each}s StorageBuffer\n"""
                body += f"%one_{each} = OpLoad %{each}s %{each}_view\n"
            return shader(name, "GLCompute", head, globals, body, " ".join(f"%{t}_view" for t in types), bool(name))

        for last in ("uint", "float"):
            text = self.link(viewing("main", "uint", "float"), viewing("", last), flags=VULKAN)
            self.assertEqual(text.count("OpVariable"), 2)

    def test_two_entry_points_of_one_input_share_a_built_in_with_a_library(self):
        text = f"""OpCapability Shader  OpCapability Linkage  OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %x "x" %v  OpEntryPoint GLCompute %y "y" %w
        OpExecutionMode %x LocalSize 1 1 1  OpExecutionMode %y LocalSize 1 1 1
        OpDecorate %f LinkageAttributes "f" Import  {INDEX}  {INDEX.replace("%v", "%w")}
        {TYPES} %p = OpTypePointer Input %uint  %v = OpVariable %p Input  %w = OpVariable %p Input
        %f = OpFunction %void None %action  OpFunctionEnd"""
        for name in "xy":
            text += f""" %{name} = OpFunction %void None %action  %{name}_start = OpLabel
            %{name}_call = OpFunctionCall %void %f  OpReturn  OpFunctionEnd"""
        modules = assemble(text, "--target-env=spv1.4"), both_read(INDEX, "Input", "%uint")[1]
        self.assertEqual(self.link(*modules, flags=VULKAN).count("OpVariable"), 1)

    def test_two_layouts_of_the_push_constants_are_refused(self):
        modules = both_read(BLOCK, "PushConstant", "%T = OpTypeStruct %uint", "%T = OpTypeStruct %float")
        self.assertIn("the inputs are valid, but together they break a rule of Vulkan's", self.refusal(*modules))

    def test_a_misapplied_group_is_blamed_on_its_input(self):
        head = "OpDecorate %group Flat  %group = OpDecorationGroup  OpGroupDecorate %group %zero"
        message = self.refusal(shader("x", head=head), shader("y"), flags=VULKAN)
        self.assertIn("Flat must decorate", message)
        self.assertNotIn("the inputs are valid", message)

    def test_separate_entry_points_keep_their_own(self):
        globals = "%p = OpTypePointer Input %uint\n%v = OpVariable %p Input"
        text = self.link(*(shader(name, head=INDEX, globals=globals, interface="%v") for name in "xy"))
        self.assertEqual(text.count("OpVariable"), 2)

    def test_a_function_of_another_stage_is_refused(self):
        library = shader("", globals="%half = OpConstant %float 0.5", body="%slope = OpDPdx %float %half")
        self.assertIn("together they break a rule", self.refusal(shader(stage="Vertex", calls=True), library))


class WorkgroupSizes(Linking):
    def sized(self, name, width, kind="Constant", **more):
        globals = f"""%triple = OpTypeVector %uint 3
%width = Op{kind} %uint {width}
%size = Op{kind}Composite %triple %width %one %one"""
        head = "OpDecorate %size BuiltIn WorkgroupSize\n" + ("OpDecorate %width SpecId 0" if kind != "Constant" else "")
        return shader(name, head=head, globals=globals, **more)

    def test_equal_constants_stay(self):
        self.assertEqual(self.link(self.sized("x", 8), self.sized("y", 8)).count("BuiltIn WorkgroupSize"), 1)

    def test_other_sizes_become_modes(self):
        text = self.link(self.sized("x", 8), self.sized("y", 4), shader("z"))
        sizes = dict(re.findall(r"OpExecutionMode (\S+) LocalSize (\d)", text))
        named = {name: sizes[function] for function, name in re.findall(r'GLCompute (\S+) "(.)"', text)}
        self.assertEqual(named, {"x": "8", "y": "4", "z": "2"})
        self.assertNotIn("BuiltIn WorkgroupSize", text)

    def test_a_library_has_no_say(self):
        self.assertNotIn("BuiltIn WorkgroupSize", self.link(shader(calls=True), self.sized("", 8)))

    def test_a_specializable_size(self):
        self.assertIn(
            "specializable WorkgroupSize of 'x'", self.refusal(self.sized("x", 8, "SpecConstant"), shader("y"))
        )
        text = self.link(self.sized("x", 8, "SpecConstant", version="1.6"), shader("y", version="1.6"))
        self.assertEqual((text.count("LocalSizeId"), text.count("LocalSize 2")), (1, 1))


class Versions(Linking):
    def raised(self, old, version):
        return old, shader("new", version=version)

    def test_a_buffer_block_becomes_a_storage_buffer(self):
        old = shader(
            head=BLOCK.replace("Block", "BufferBlock") + "OpDecorate %v DescriptorSet 0\nOpDecorate %v Binding 0",
            globals="%T = OpTypeStruct %uint\n%p = OpTypePointer Uniform %T\n%q = OpTypePointer Uniform %uint\n"
            "%v = OpVariable %p Uniform",
            body="%at = OpAccessChain %q %v %zero\n%same = OpCopyObject %q %at\nOpStore %same %one",
            version="1.0",
        )
        text = self.link(*self.raised(old, "1.5"), flags=["--use-highest-version", *VULKAN])
        self.assertIn("set 0 binding 0 offset 0 = u32 1", output("spry", "run", "-", stdin=assemble(text)).decode())

    def test_a_branch_with_one_target(self):
        body = "OpSelectionMerge %end None\nOpBranchConditional %yes %end %end\n%end = OpLabel"
        old = shader(globals="%bool = OpTypeBool\n%yes = OpConstantTrue %bool", body=body)
        self.assertNotIn("OpBranchConditional", self.link(*self.raised(old, "1.6"), flags=["--use-highest-version"]))

    def test_what_only_vulkan_forbids_later_is_refused_with_no_target(self):
        old = shader(
            head="OpDecorate %T ArrayStride 4",
            globals="%T = OpTypeArray %uint %one\n%p = OpTypePointer Function %T",
            body="%v = OpVariable %p Function",
        )
        self.assertIn("explicit layout", self.refusal(*self.raised(old, "1.5"), flags=["--use-highest-version"]))
        self.link(*self.raised(old, "1.5"), flags=["--use-highest-version", "--target-env=spv1.5"])

    def test_an_invalid_input_is_still_linked(self):
        broken = shader(body="%sum = OpFAdd %uint %one %one")
        self.assertEqual(self.attempt([broken, shader("other")], []).returncode, 0)
