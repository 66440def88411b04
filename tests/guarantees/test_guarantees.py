"""The library's promises about memory, threads and its host. guarantees/host.c makes the calls."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import BUILD, TESTS, assemble

sys.path.append(str(TESTS.parent / "bench"))
import shapes  # noqa: E402

PROGRAMS = BUILD / "tests/guarantees"
SANITIZED = bool(re.search(r"^SPRY_SANITIZE:STRING=.", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
PUBLIC_CALLS = set(re.findall(r"SPRY_API [^(;]*\b(spry_\w+)\(", (TESTS.parent / "include/spry.h").read_text()))
STATUS_OK, STATUS_INTERNAL = "0", "8"

# None of these allocates or keeps state. malloc and free are the default allocator, which the mode "unload" shows to be
# idle. A name with two underscores is the compiler's, or a checked form of one of these.
MATH = """acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh exp exp2 fabs floor fma fmax fmin fmod
frexp hypot ldexp log log2 log10 modf nearbyint pow remainder rint round sin sincos sinh sqrt tan tanh trunc"""
OTHERS = """malloc free setjmp _setjmp longjmp clock snprintf vsnprintf fegetenv fesetenv fegetround fesetround bcmp
memchr memcmp memcpy memmove memset strchr strcmp strcspn strlen strncmp strpbrk strrchr strspn strstr
strtol strtoll strtoul strtoull"""
ALLOWED_IMPORTS = {*OTHERS.split(), *MATH.split(), *(name + "f" for name in MATH.split()), "_GLOBAL_OFFSET_TABLE_"}
COMPILER_IMPORTS = re.compile(
    r"__(stack_chk_fail\w*|u?(div|mod|divmod)[dt]i[34]|(popcount|clz|ctz)[sd]i2|fpclassifyf?)"
)


def tool(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def writable_sections(path):
    """Also the lists of code to run at load and exit. Relocated constants are read-only once loaded."""
    rows = re.findall(r"\] (\S+) +\S+ +\w+ \w+ (\w+) \w+ +([A-Z]*)", tool("readelf", "-SW", path))
    return {
        name for name, size, flags in rows if "W" in flags and int(size, 16) and not name.startswith(".data.rel.ro")
    }


def symbols(path, *flags):
    return {line.split()[0] for line in tool("nm", "--format=posix", *flags, path).splitlines() if line[-1:] not in ":"}


def foreign_exports(path, *flags):
    return {name for name in symbols(path, "-g", "--defined-only", *flags) if not name.startswith(("spry_", "__x86."))}


def foreign_imports(path):
    names = {re.sub(r"^__(\w+)_chk$", r"\1", name) for name in symbols(path, "-u")}
    return {name for name in names - ALLOWED_IMPORTS if not COMPILER_IMPORTS.fullmatch(name)}


@unittest.skipIf(SANITIZED or not PROGRAMS.is_dir(), "needs an ELF build without sanitizers")
class ObjectCode(unittest.TestCase):
    library, careless = BUILD / "lib/libspry.a", PROGRAMS / "libcareless.a"

    def test_no_writable_data(self):
        self.assertEqual(writable_sections(self.library), set())
        for archive in (BUILD / "lib").glob("libSPIRV-Tools*.a"):
            self.assertEqual(writable_sections(archive), set(), archive)
        self.assertEqual(writable_sections(self.careless), {".bss", ".tdata", ".init_array"})

    def test_only_public_names_are_visible(self):
        self.assertEqual(foreign_exports(self.library), set())
        self.assertEqual(foreign_exports(BUILD / "lib/libspry.so", "-D"), set())
        self.assertEqual(foreign_exports(self.careless), {"careless_count"})

    def test_exports_are_those_of_the_header(self):
        self.assertEqual(symbols(BUILD / "lib/libspry.so", "-D", "--defined-only"), PUBLIC_CALLS)

    def test_imports_are_harmless(self):
        self.assertEqual(foreign_imports(self.library), set())
        self.assertIn("getenv", foreign_imports(self.careless))


def deep_shader(depth):
    """Nests selections, calls, types and specialization constants, for code that recurses to trip on."""
    s = shapes.Shader()
    s.declarations.append("%t0 = OpTypeArray %uint %one\n%s0 = OpSpecConstant %uint 1")
    for i in range(3 * depth):
        s.declarations.append(f"%t{i + 1} = OpTypeArray %t{i} %one\n%s{i + 1} = OpSpecConstantOp %uint IAdd %s{i} %one")
        callee = f"OpFunctionCall %uint %f{i - 1} %p{i}" if i else "OpIAdd %uint %p0 %one"
        s.functions.append(f"%f{i} = OpFunction %uint None %unary\n%p{i} = OpFunctionParameter %uint\n%e{i} = OpLabel")
        s.functions.append(f"%r{i} = {callee}\nOpReturnValue %r{i}\nOpFunctionEnd")
    last = 3 * depth - 1
    s.declarations.append(f"%deep_ptr = OpTypePointer Function %t{last}\n%nothing = OpConstantNull %t{last}")
    s.variables.append("%x = OpVariable %local_ptr Function %one\n%deep = OpVariable %deep_ptr Function %nothing")
    s.body.append("%whole = OpLoad %t" + f"{last} %deep\nOpStore %deep %whole")
    for i in range(depth):
        s.body.append(f"%c{i} = OpULessThan %bool %v0 %s{i}\nOpSelectionMerge %join{i} None")
        s.body.append(f"OpBranchConditional %c{i} %then{i} %join{i}\n%then{i} = OpLabel")
    s.body.append(f"%called = OpFunctionCall %uint %f{last} %s{last}\nOpStore %x %called")
    s.body += [f"OpBranch %join{i}\n%join{i} = OpLabel" for i in reversed(range(depth))]
    s.body.append("%v1 = OpLoad %uint %x")
    return s.text(1)


@unittest.skipUnless(PROGRAMS.is_dir(), "needs glibc")
class Calls(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        tint = (TESTS.parent / "examples/tint.spvasm").read_text()
        inexact = tint.replace("%float 0.75", "%float 0.7").replace("%float 2\n", "%float 3.3e0\n")
        invalid = tint.replace("OpFMul %float %two", "OpFMul %vec3 %two")
        chosen = list(shapes.SHAPES)[:: 5 if SANITIZED else 1]  # each allocation fails in turn, which is slow there
        cls.small = cls.save("small", [inexact, invalid, *(shapes.generate(shape, 8) for shape in chosen)])
        cls.expected = cls.outcomes("plain", cls.small)

    @classmethod
    def save(cls, name, texts):
        paths = []
        for number, text in enumerate(texts):
            paths += [cls.folder / f"{name}{number}.spvasm", cls.folder / f"{name}{number}.spv"]
            paths[-2].write_text(text)
            paths[-1].write_bytes(assemble(text))
        return paths

    @staticmethod
    def outcomes(mode, paths, **environment):
        command = [PROGRAMS / "host", PROGRAMS / "libworkload.so", mode, *paths]
        done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, **environment}, timeout=600)
        assert (done.returncode, done.stderr) == (0, ""), f"{mode} ended with {done.returncode}: {done.stderr}"
        return [line.split("\t") for line in done.stdout.splitlines()]

    def assert_unchanged(self, mode, **environment):
        outcomes = self.outcomes(mode, self.small, **environment)
        self.assertEqual([got for got, expected in zip(outcomes, self.expected) if got != expected], [])
        self.assertEqual(len(outcomes), len(self.expected))

    def test_the_calls_do_real_work(self):
        worked = {name for _, name, status, _ in self.expected if status == STATUS_OK}
        self.assertEqual({name for sample, name, _, _ in self.expected if sample == "1"} - worked, set())
        self.assertEqual([row for row in self.expected if row[2] == STATUS_INTERNAL and row[0] != "1"], [])

    def test_any_allocation_may_fail(self):
        self.assert_unchanged("allocation")

    def test_any_allocation_may_fail_as_memory_grows(self):
        large = self.save("large", [self.small[0].read_text(), shapes.generate("calls", 80 if SANITIZED else 250)])
        self.assertEqual(self.outcomes("allocation", large), self.outcomes("plain", large))

    def test_allocator_may_go_before_the_library_does(self):
        self.assert_unchanged("unload")

    def test_threads(self):
        self.assert_unchanged("threads")

    def test_small_stack(self):
        deep = self.save("deep", [deep_shader(1000)])
        self.assertIn(["0", "validate", STATUS_OK], [row[:3] for row in self.outcomes("stack", deep)])

    def test_rounding_mode(self):
        self.assert_unchanged("rounding")

    def test_decimal_comma(self):
        if not Path("/usr/share/i18n/locales/de_DE").exists() and not os.environ.get("CI"):
            self.skipTest("needs the package locales")
        tool("localedef", "-i", "de_DE", "-f", "ISO-8859-1", self.folder / "de_DE")
        self.assert_unchanged("locale", LOCPATH=str(self.folder), LC_ALL="de_DE")
