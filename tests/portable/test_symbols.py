"""The libraries define no symbol that a client could also have, and the shared ones export every public function."""

import os
import re
import subprocess
import unittest

from support import BUILD, TESTS

HEADERS = TESTS.parent / "include"


def tool(variable, *arguments):
    return subprocess.check_output([os.environ[variable], *arguments], text=True, stderr=subprocess.DEVNULL)


def defined(library):
    """Names that are no identifiers, or are reserved, are the compiler's own."""
    names = re.findall(r"^\w+ [BCDGRSTVW] _?([A-Za-z]\w*)$", tool("SPRY_NM", "-g", library), re.MULTILINE)
    return set(names)


def declared(*headers):
    text = "".join((HEADERS / header).read_text() for header in headers)
    return set(re.findall(r"^(?:SPRY_API|SPIRV_TOOLS_EXPORT) [^(;]*?(\w+)\(", text, re.MULTILINE))


@unittest.skipUnless(os.environ.get("SPRY_NM"), "this toolchain has no nm")
class Symbols(unittest.TestCase):
    def test_static_libraries_keep_to_their_prefixes(self):
        pattern = r"(lib)?(spry|SPIRV-Tools(-opt|-link)?)\.(a|lib)"
        static = [path for path in (BUILD / "lib").rglob("*") if re.fullmatch(pattern, path.name)]
        self.assertEqual(len(static), 4)
        names = set().union(*map(defined, static))
        self.assertLessEqual(declared("spry.h"), names)
        # With MSVC's ABI the C library defines its printf functions in its headers, for the linker to merge.
        self.assertEqual({name for name in names if not re.match(r"spry_|spv[A-Z]|_?v?sn?printf$", name)}, set())

    def test_dlls_export_what_the_headers_declare(self):
        imports = {path.name.removeprefix("lib").split(".")[0]: path for path in (BUILD / "lib").rglob("*.dll.*")}
        if not imports:
            self.skipTest("there are no DLLs")
        self.assertEqual(defined(imports["spry"]), declared("spry.h"))
        exported = [defined(imports[f"SPIRV-Tools{suffix}"]) for suffix in ("", "-opt", "-link")]
        self.assertEqual(
            sorted(name for names in exported for name in names),
            sorted(declared("spry.h", "spirv-tools/libspirv.h", "spirv-tools/spry_bridge.h")),
        )
