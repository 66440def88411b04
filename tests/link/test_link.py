"""spry link, and --remove-duplicates."""

import tempfile
import unittest
from pathlib import Path

from support import assemble, disassemble, optimize, output, run, save_seed

KERNEL = "OpCapability Addresses\nOpCapability Kernel\nOpCapability Linkage\n"
TYPES = """%void = OpTypeVoid
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%one = OpConstant %uint 1
%action = OpTypeFunction %void
"""
ONCE = 'OpExtension "SPV_KHR_linkonce_odr"\n'
LIST = """OpTypeForwardPointer %p CrossWorkgroup
%node = OpTypeStruct {} %p
%p = OpTypePointer CrossWorkgroup %node"""
POINTER = "%p = OpTypePointer CrossWorkgroup {}"


def caller(name="f", parameter="%uint", types="", entry="main"):
    return f"""{KERNEL}OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %main "{entry}"
OpDecorate %f LinkageAttributes "{name}" Import
{TYPES}{types}
%signature = OpTypeFunction %void {parameter}
%f = OpFunction %void None %signature
%x = OpFunctionParameter {parameter}
OpFunctionEnd
%main = OpFunction %void None %signature
%y = OpFunctionParameter {parameter}
%start = OpLabel
%call = OpFunctionCall %void %f %y
OpReturn
OpFunctionEnd"""


def callee(name="f", parameter="%uint", types="", linkage="Export", body=""):
    return f"""{KERNEL}{ONCE if linkage == "LinkOnceODR" else ""}OpMemoryModel Physical64 OpenCL
OpDecorate %f LinkageAttributes "{name}" {linkage}
{TYPES}{types}
%signature = OpTypeFunction %void {parameter}
%f = OpFunction %void None %signature
%x = OpFunctionParameter {parameter}
%start = OpLabel
{body}
OpReturn
OpFunctionEnd"""


def variables(decorations, declarations):
    return f"{KERNEL}OpMemoryModel Physical64 OpenCL\n{decorations}\n{TYPES}{declarations}"


class Linking(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def attempt(self, modules, flags):
        modules = [assemble(each, "--target-env=spv1.4") if isinstance(each, str) else each for each in modules]
        save_seed(b"".join(modules))
        names = [f"{letter}.spv" for letter, _ in zip("abcdef", modules)]
        for name, module in zip(names, modules):
            (self.folder / name).write_bytes(module)
        return run("spry", "link", *flags, *names, cwd=self.folder)

    def link(self, *modules, flags=()):
        done = self.attempt(modules, ["--verify-ids", *flags])
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        linked = (self.folder / "out.spv").read_bytes()
        output("spirv-val", *(flag for flag in flags if flag.startswith("--target-env")), "-", stdin=linked)
        (self.folder / "out.spv").unlink()
        return disassemble(linked)

    def refusal(self, *modules, flags=()):
        done = self.attempt(modules, flags)
        self.assertEqual(done.returncode, 1)
        self.assertFalse((self.folder / "out.spv").exists())
        return done.stderr.decode()


class LinkTest(Linking):
    def test_an_import_becomes_its_export(self):
        for modules in (caller(), callee()), (callee(), caller()):
            text = self.link(*modules)
            self.assertEqual((text.count("OpFunction "), text.count("OpLabel"), text.count("OpTypeInt")), (2, 2, 1))
            self.assertNotIn("Linkage", text)

    def test_a_library_keeps_its_exports(self):
        text = self.link(caller(), callee(), flags=["--create-library"])
        self.assertIn('LinkageAttributes "f" Export', text)
        self.assertNotIn("Import", text)

    def test_a_missing_symbol(self):
        self.assertIn("error: 'f' is imported by 'b.spv', but no module", self.refusal(callee("g"), caller()))
        text = self.link(caller(), caller(entry="other"), flags=["--allow-partial-linkage"])
        self.assertEqual(text.count('"f" Import'), 1)

    def test_duplicates(self):
        self.assertIn("'f' is exported by both 'a.spv' and 'c.spv'", self.refusal(callee(), caller(), callee()))
        self.assertIn("entry point 'main' is in both 'a.spv' and 'b.spv'", self.refusal(caller(), caller(), callee()))

    def test_link_once(self):
        once, other = callee(linkage="LinkOnceODR"), "%sum = OpIAdd %uint %x %x"
        text = self.link(caller(), once, callee(linkage="LinkOnceODR", body=other))
        self.assertEqual((text.count("OpLabel"), text.count("OpIAdd")), (2, 0))
        self.assertIn("OpIAdd", self.link(caller(), once, callee(body=other)))

    def test_a_type_mismatch(self):
        self.assertIn(
            "'f' in 'a.spv' does not match its definition in 'b.spv': the types of parameter 1 differ",
            self.refusal(caller(), callee(parameter="%float")),
        )

    def test_a_pointer_mismatch(self):
        modules = caller("f", "%p", POINTER.format("%uint")), callee("f", "%p", POINTER.format("%float"))
        self.assertIn("--allow-pointer-mismatch", self.refusal(*modules))
        self.assertIn("OpBitcast %_ptr_CrossWorkgroup_float", self.link(*modules, flags=["--allow-pointer-mismatch"]))
        local = callee("f", "%p", "%p = OpTypePointer Workgroup %uint")
        self.assertIn("parameter 1", self.refusal(modules[0], local, flags=["--allow-pointer-mismatch"]))

    def test_recursive_types(self):
        text = self.link(caller("f", "%p", LIST.format("%uint")), callee("f", "%p", LIST.format("%uint")))
        self.assertEqual((text.count("OpTypeStruct"), text.count("OpTypeForwardPointer")), (1, 1))
        self.refusal(caller("f", "%p", LIST.format("%uint")), callee("f", "%p", LIST.format("%float")))

    def test_rings_of_types_that_differ_far_away(self):
        def ring(last):
            names = ["%p", *(f"%p{i}" for i in range(1, 40))]
            lines = [f"OpTypeForwardPointer {name} CrossWorkgroup" for name in names]
            for i, name in enumerate(names):
                lines.append(f"%s{i} = OpTypeStruct {last if i == 39 else '%uint'} {names[(i + 1) % 40]}")
                lines.append(f"{name} = OpTypePointer CrossWorkgroup %s{i}")
            return "\n".join(lines)

        text = self.link(caller("f", "%p", ring("%float")), callee("f", "%p", ring("%float")))
        self.assertEqual(text.count("OpTypeStruct"), 40)
        self.refusal(caller("f", "%p", ring("%float")), callee("f", "%p", ring("%uint")))

    def test_an_entry_point_lists_what_it_now_reaches(self):
        types = POINTER.format("%uint") + "\n%v = OpVariable %p CrossWorkgroup"
        text = self.link(caller(), callee(types=types, body="OpStore %v %x"))
        self.assertRegex(text, r'OpEntryPoint Kernel %\w+ "main" %\w+\n')

    def test_variables(self):
        def module(linkage, pointee, initializer=""):
            declarations = f"{POINTER.format(pointee)}\n%v = OpVariable %p CrossWorkgroup {initializer}"
            return variables(f'OpDecorate %v LinkageAttributes "f" {linkage}', declarations)

        text = self.link(module("Import", "%uint"), module("Export", "%uint", "%one"))
        self.assertEqual(text.count("OpVariable"), 1)
        self.assertIn("CrossWorkgroup %uint_1", text)
        self.assertIn("the types differ", self.refusal(module("Import", "%float"), module("Export", "%uint")))
        self.assertIn("a function and the other a variable", self.refusal(caller(), module("Export", "%uint")))

    def test_initializers_in_a_cycle(self):
        def module(mine, theirs):
            return variables(
                f'OpDecorate %v LinkageAttributes "{mine}" Export\nOpDecorate %w LinkageAttributes "{theirs}" Import',
                f"""{LIST.format("")}
%w = OpVariable %p CrossWorkgroup
%value = OpSpecConstantComposite %node %w
%v = OpVariable %p CrossWorkgroup %value""",
            )

        self.assertIn("form a cycle", self.refusal(module("x", "y"), module("y", "x")))

    def test_built_ins_need_no_export(self):
        module = variables(
            'OpDecorate %v LinkageAttributes "dim" Import\nOpDecorate %v BuiltIn WorkDim',
            "%p = OpTypePointer Input %uint\n%v = OpVariable %p Input",
        )
        self.assertEqual(self.link(module, module).count("BuiltIn WorkDim"), 1)

    def test_versions_and_models(self):
        old = assemble(callee(), "--target-env=spv1.0")
        self.assertIn("'a.spv' is SPIR-V 1.0, but 'b.spv' is 1.4", self.refusal(old, caller()))
        self.attempt([old, caller()], ["--use-highest-version", "-o", "new.spv"])
        self.assertEqual((self.folder / "new.spv").read_bytes()[4:8], b"\0\4\1\0")
        self.assertIn("too new", self.refusal(callee(), flags=["--target-env=spv1.0"]))
        self.assertIn(
            "'a.spv' has the addressing model Physical64, but 'b.spv' has Physical32",
            self.refusal(caller(), callee().replace("Physical64", "Physical32")),
        )

    def test_a_broken_input_is_named(self):
        self.assertIn("in 'b.spv': ", self.refusal(caller(), assemble(callee(), "--target-env=spv1.4")[:-4]))


class DuplicatesTest(unittest.TestCase):
    def test_decorations_decide_in_any_order(self):
        module = assemble(f"""OpCapability Shader
OpCapability Linkage
OpCapability Shader
{ONCE}{ONCE}OpMemoryModel Logical GLSL450
OpMemberDecorate %a 0 Offset 0
OpMemberDecorate %a 1 Offset 4
OpMemberDecorate %b 1 Offset 4
OpMemberDecorate %b 0 Offset 0
OpMemberDecorate %c 0 Offset 0
OpMemberDecorate %c 1 Offset 8
OpMemberDecorate %c 1 NonWritable
OpMemberDecorate %c 1 NonWritable
{TYPES}%a = OpTypeStruct %uint %uint
%b = OpTypeStruct %uint %uint
%c = OpTypeStruct %uint %uint
%as = OpTypeArray %a %one
%bs = OpTypeArray %b %one
%cs = OpTypeArray %c %one""")
        text = disassemble(optimize(module, "--skip-validation", "--remove-duplicates"))
        counts = {"Shader": 1, "OpExtension": 1, "OpTypeStruct": 2, "OpTypeArray": 2, "Offset 4": 1, "NonWritable": 1}
        self.assertEqual({word: text.count(word) for word in counts}, counts)

    def test_function_types_that_become_equal_share_their_decorations(self):
        module = assemble(f"""OpCapability Shader  OpCapability Linkage  OpMemoryModel Logical GLSL450
OpDecorateString %takes_b UserSemantic "b"
{TYPES}%a = OpTypeStruct %uint  %b = OpTypeStruct %uint
%takes_a = OpTypeFunction %void %a  %takes_b = OpTypeFunction %void %b""")
        text = disassemble(optimize(module, "--remove-duplicates"))
        self.assertEqual((text.count("OpTypeFunction %void %"), text.count("UserSemantic")), (1, 1))


if __name__ == "__main__":
    unittest.main()
