"""The flags that edit entry points, bindings, debug information and specialization constants."""

import json
import re

from cli.test_cli import Case
from engine.test_reflect import SAMPLE
from support import assemble, disassemble, output, run

LINED = SAMPLE.replace(
    "OpName %scene", '%file = OpString "a.hlsl" OpSource HLSL 600 %file "secret"\nOpName %range "r" OpName %scene', 1
)
LINED = LINED.replace("%3 = OpAccessChain", "OpLine %file 7 2 %3 = OpAccessChain")
DEBUGGED = (
    LINED.replace("OpMemoryModel", '%set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100" OpMemoryModel')
    .replace("%work = OpF", "%source = OpExtInst %void %set DebugSource %file\n%work = OpF")
    .replace("OpLine %file 7 2", "%line = OpExtInst %void %set DebugLine %source %two %two %zero %zero")
)
MODULE = assemble(LINED)


def edit(*flags, module=MODULE):
    return output("spry", "opt", "--target-env=vulkan1.3", *flags, "-o", "-", stdin=module)


def reflect(module):
    return json.loads(output("spry", "reflect", "--format=json", stdin=module))


def bindings(module):
    return {each["name"]: f"{each['set']}:{each['binding']}" for each in reflect(module)["descriptors"]}


def moved(*flags):
    return dict(bindings(edit(*flags)).items() - bindings(MODULE).items())


class Edits(Case):
    def complains(self, flag, code, words, command="opt"):
        done = run("spry", command, flag, "-o", "-", stdin=MODULE)
        self.assertEqual((done.returncode, bool(done.stdout)), (code, code == 0))
        self.assertIn(words, done.stderr.decode())

    def test_keep_entry_point(self):
        for name in ("shade", "shade:Fragment"):
            kept = edit(f"--keep-entry-point={name}")
            (entry,) = reflect(kept)["entry_points"]
            self.assertEqual(entry["inputs"], reflect(MODULE)["entry_points"][1]["inputs"])
            self.assertEqual(disassemble(kept).count("OpFunctionEnd"), 1)
            self.assertNotIn("texels", bindings(kept))
        self.complains("--keep-entry-point=main", 1, "the module has work:GLCompute, shade:Fragment")

    def test_rename_entry_point(self):
        alike = edit("--rename-entry-point=shade:work")
        self.assertIn(b"more than one", run("spry", "opt", "--keep-entry-point=work", "-o", "-", stdin=alike).stderr)
        last = edit("--keep-entry-point=work:GLCompute", "--rename-entry-point=main", module=alike)
        self.assertEqual(
            [(each["name"], each["model"]) for each in reflect(last)["entry_points"]], [("main", "GLCompute")]
        )
        self.complains("--rename-entry-point=main", 1, "has 2 entry points")

    def test_move_binding(self):
        self.assertEqual(
            moved("--move-binding=scene=0:1,0:1=0:0 depth=5:6"), {"scene": "0:1", "items": "0:0", "depth": "5:6"}
        )
        self.complains("--move-binding=gone=1:1", 0, "no descriptor 'gone'")
        self.complains("--move-binding=depth=0:0", 0, "now share 0:0")
        self.complains("--move-binding=depth=3:0,2:7=3:1", 1, "both 'depth' and '2:7'")
        self.complains("--move-binding=depth=3", 1, "takes NAME=SET:BINDING")

    def test_shift_bindings(self):
        self.assertEqual(moved("--shift-bindings=ubo=10,sampler=20"), {"scene": "0:10", "samplers": "1:21"})
        self.assertEqual(moved("--shift-bindings=ssbo=5 image=5"), {"items": "0:6", "tally": "0:7", "target": "1:7"})
        self.assertEqual(
            moved("--shift-bindings=texture@1=8,all@2=-7"), {"textures": "1:8", "texels": "1:11", "depth": "2:0"}
        )
        self.complains("--shift-bindings=ubo=-1", 1, "cannot shift 'scene'")
        self.complains("--shift-bindings=t=1", 1, "KIND is sampler")

    def test_moves_warn_of_clspv_reflection(self):
        imported = '%clspv = OpExtInstImport "NonSemantic.ClspvReflection.5" OpMemoryModel'
        module = assemble(LINED.replace("OpMemoryModel", imported))

        def warns(*flags):
            done = run("spry", "opt", *flags, "-o", "-", stdin=module)
            self.assertEqual(done.returncode, 0, done.stderr)
            return done.stderr.decode().count("clspv's reflection")

        self.assertEqual(warns("--move-binding=depth=5:6", "--shift-bindings=all=1", "--switch-descriptorset=0:9"), 3)
        self.assertEqual(warns("--move-binding=items=0:0", "--resolve-binding-conflicts"), 2)
        self.assertEqual(warns("--shift-bindings=all=0", "--switch-descriptorset=8:9"), 0)
        self.assertEqual(warns("--strip-nonsemantic", "--shift-bindings=all=1"), 0)

    def test_strip_all_but_the_interface(self):
        stripped = edit("--strip-debug-except=interface")
        self.assertEqual(reflect(stripped), reflect(MODULE))
        self.assertNotRegex(disassemble(stripped), 'OpLine|OpSource|OpString|"r"')
        self.assertIn('"r"', disassemble(edit("--strip-debug-except=names")))
        self.complains("--strip-debug-except=all", 1, "not 'all'")

    def test_strip_all_but_lines(self):
        for text, line in ((LINED, 7), (DEBUGGED, 2)):
            stripped = disassemble(edit("--strip-debug-except=lines", module=assemble(text)))
            self.assertRegex(stripped, rf'(?s)(%\d+) = OpString "a.hlsl".*OpLine \1 {line} 0\n%\d+ = OpAccessChain')
            self.assertNotRegex(stripped, "secret|OpName|OpExtInst")

    def test_split_debug(self):
        ids = set()
        for text, marker in ((LINED, 'OpSourceExtension "build-id '), (DEBUGGED, "DebugBuildIdentifier")):
            stripped = edit("-O", "--split-debug", self.folder / "debug.spv", module=assemble(text))
            output("spry", "val", "--target-env=vulkan1.3", stdin=stripped)
            lean, whole = (
                disassemble(each, "--raw-id") for each in (stripped, (self.folder / "debug.spv").read_bytes())
            )
            (id,) = re.findall("[0-9a-f]{32}", lean)
            ids.add(id)
            self.assertTrue(marker in lean and marker in whole and id in whole and "secret" in whole)
            self.assertNotRegex(lean, "secret|OpName|Line")
            self.assertLessEqual(set(lean[lean.index("= OpFunction ") :].splitlines()[1:]), set(whole.splitlines()))
        self.assertEqual(len(ids), 2)

    def test_specialize_by_name(self):
        def specialize(*flags):
            return output("spry", "specialize", *flags, "-o", "-", stdin=MODULE)

        by_name = specialize("--set", "count=5", "--set=gain=2")
        self.assertEqual(by_name, specialize("--set=4:5", "--set=9=2"))
        self.assertEqual(reflect(by_name)["entry_points"][0]["workgroup_size"], [5, 2, 1])
        stripped = specialize("--strip-debug", "--set", "count=5", "--set=gain=2")
        self.assertEqual(stripped, edit("--strip-debug", module=by_name))
        self.complains("--set=77=1", 0, "warning: the module has no specialization constant '77'", "specialize")
        self.complains("--set=fog=maybe", 1, "neither true nor false", "specialize")
