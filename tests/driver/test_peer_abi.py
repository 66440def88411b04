"""Programs built for SPIRV-Tools, run on Spry's libraries without being built again."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import judge

ROOT = Path(__file__).resolve().parents[2]
SHADER = ROOT / "examples/tint.spvasm"
PEER = Path(subprocess.check_output([judge.TOOLS / "get-peer"], text=True).strip()) / "tools"
OURS = judge.BUILD.resolve()


def run(*command, **environment):
    done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, **environment}, timeout=300)
    assert done.returncode == 0, done.stderr
    return done


def header(include, name):
    return re.sub(r"//.*", "", (include / "spirv-tools" / name).read_text())


class PeerInterface(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def test_a_client_behaves_alike_on_both(self):
        client = self.folder / "client"
        libraries = [f"-L{PEER}/lib", f"-Wl,-rpath-link,{PEER}/lib", "-lSPIRV-Tools-opt", "-lSPIRV-Tools"]
        run("cc", f"-I{PEER}/include", ROOT / "tests/clients/c_client.c", *libraries, "-o", client)
        theirs, ours = (run(client, SHADER, LD_LIBRARY_PATH=f"{prefix}/lib").stdout for prefix in (PEER, OURS))
        self.assertEqual(ours.splitlines(), theirs.splitlines())

    def test_every_function_is_exported(self):
        declared = set(re.findall(r"\b(spv[A-Z]\w+)\(", header(PEER / "include", "libspirv.h")))
        exported = run("nm", "-D", "--defined-only", *OURS.glob("lib/libSPIRV-Tools*.so")).stdout.split()
        self.assertGreater(len(declared), 60)
        self.assertEqual(declared - set(exported), set())

    def test_every_constant_and_size_is_the_same(self):
        text = header(PEER / "include", "libspirv.h")
        values = re.findall(r"^  (SPV_(?!FORCE)\w+|spv_validator_limit_\w+)\b", text, re.MULTILINE)
        values += [f"sizeof({name})" for name in re.findall(r"^} (\w+);", text, re.MULTILINE)]
        lines = "".join(f'printf("{value} %d\\n", (int){value});' for value in values)
        source = self.folder / "values.c"
        source.write_text(f"#include <stdio.h>\n#include <spirv-tools/libspirv.h>\nint main(void) {{ {lines} }}")
        printed = []
        for include in (PEER / "include", ROOT / "include"):
            run("cc", f"-I{include}", source, "-o", self.folder / "values")
            printed.append(run(self.folder / "values").stdout.splitlines())
        self.assertGreater(len(values), 200)
        self.assertEqual(*printed)

    def test_every_factory_and_method_is_there(self):
        for name in sorted(os.listdir(PEER / "include/spirv-tools")):
            ours = re.sub(r"SPRY_FACTORY\((\w+),", r"Create\1Pass(", header(ROOT / "include", name))
            names = [set(re.findall(r"\b(\w+)\(", text)) for text in (header(PEER / "include", name), ours)]
            missing = {each for each in names[0] - names[1] if not each.startswith(("spv", "__"))}
            self.assertEqual(missing, set(), name)

    def test_every_flag_is_known(self):
        for program in ("spirv-as", "spirv-dis", "spirv-val", "spirv-opt"):
            listings = (run(prefix / "bin" / program, "--help").stdout for prefix in (PEER, OURS))
            theirs, ours = (set(re.findall(r"^  (-[-\w]+)", text, re.MULTILINE)) for text in listings)
            self.assertEqual(theirs - ours, set(), program)

    def test_lavapipe_prints_the_same_disassembly(self):
        module, library = self.folder / "a.spv", OURS / "lib/libSPIRV-Tools.so"
        shader = sorted((Path(__file__).parent / "shaders").glob("*.comp"))[0]
        run(PEER / "bin/glslang", "-V", shader, "-o", module)
        theirs = run(judge.TOOLS / "dispatch", module, MESA_SPIRV_DEBUG="asm")
        loaded = {"LD_PRELOAD": str(library), "LD_DEBUG": "bindings", "LD_DEBUG_OUTPUT": str(self.folder / "bound")}
        ours = run(judge.TOOLS / "dispatch", module, MESA_SPIRV_DEBUG="asm", **loaded)
        self.assertIn("OpEntryPoint", theirs.stderr)
        self.assertEqual((ours.stdout, ours.stderr), (theirs.stdout, theirs.stderr))
        bindings = "".join(path.read_text() for path in self.folder.glob("bound.*"))
        self.assertRegex(bindings, rf"lvp\S* \[0\] to {re.escape(str(library))} .*spvBinaryToText")
