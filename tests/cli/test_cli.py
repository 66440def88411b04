"""The command line: names, flags, files, messages and batches."""

import json
import os
import pty
import re
import resource
import shutil
import stat
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import BUILD, TESTS, assemble, output, run

TEXT = (TESTS.parent / "examples/tint.spvasm").read_text()
GOOD = assemble(TEXT)
WORDS = struct.unpack(f"<{len(GOOD) // 4}I", GOOD)
# Two independent errors, the first on a line of a source file with an awkward name.
BAD = assemble(
    TEXT.replace('OpName %main "main"', '%file = OpString "a\\"\x1b[2J\n\u00e9.frag"\nOpName %main "main"')
    .replace("%1 = OpFMul %float %two %most", "OpLine %file 41 1\n%1 = OpFMul %float %two %weights")
    .replace("OpDot %float %16 %weights", "OpDot %float %16 %one")
)
READERS = [("dis",), ("val",), ("opt", "-O", "-o", "-")]


def pack(words):
    return struct.pack(f"<{len(words)}I", *words)


def on_terminal(*arguments, **environment):
    """What spry prints when both of its outputs are a terminal."""
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    child = subprocess.Popen([BUILD / "bin/spry", *arguments], stdout=theirs, stderr=theirs, env=env)
    os.close(theirs)
    seen = b""
    try:
        while chunk := os.read(ours, 65536):
            seen += chunk
    except OSError:
        pass  # Linux ends a terminal's output with an error
    child.wait()
    os.close(ours)
    return seen


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def file(self, name, data=GOOD):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    def refused(self, pattern, *arguments, program="spry", **options):
        done = run(program, *arguments, **options)
        shows_damage = done.stdout.startswith(b"; SPIR-V")  # the disassembler
        self.assertEqual((done.returncode, bool(done.stdout)), (1, shows_damage))
        self.assertRegex(done.stderr.decode(), "^error: .*" + pattern)
        return done.stderr.decode()


class Flags(Case):
    def test_help_and_version_under_both_names(self):
        for command in ("as", "dis", "val", "opt"):
            self.assertIn(f"  {command} ".encode(), output("spry", "--help"))
            self.assertIn(f"Usage: spry {command} ".encode(), output("spry", command, "--help"))
            self.assertIn(f"Usage: spirv-{command} ".encode(), output(f"spirv-{command}", "-h"))
            self.assertRegex(output(f"spirv-{command}", "--version"), rb"^SPIRV-Tools v2026\.4 \(Spry ")
        self.assertRegex(output("spry", "--version"), rb"^Spry \d+\.\d+\.\d+\n")

    def test_nearest_is_suggested(self):
        self.refused("did you mean 'dis'", "dsi")
        self.refused("did you mean 'val'", "validate")
        self.refused("did you mean '--target-env'", "val", "--targetenv=vulkan1.3")
        self.refused("did you mean '--merge-blocks'", "opt", "--merge-block", "-o", "-")
        self.refused("--help lists", "val", "--qqqqqq")

    def test_wrong_values(self):
        self.refused("needs a value", "val", "--target-env")
        self.refused("unknown target environment 'vulkan9'", "val", "--target-env", "vulkan9")
        self.refused("takes no value", "dis", "--raw-id=1")
        for number in ("-1", "x", "", "4294967296", "1 ", "0x"):
            self.refused("needs a number", "val", "--max-id-bound", number)
        self.refused("SIZE:ALIGNMENT", "val", "--buffer-descriptor-layout", "16")
        self.refused("at least one", "val", "-j0")
        self.refused("text or json", "val", "--format=xml")
        self.refused("-o is required", "opt", "-O")
        self.refused("more than one input", "a", "b", program="spirv-val")

    def test_a_value_may_be_joined_or_separate(self):
        for flags in (["--max-id-bound", "5"], ["--max-id-bound=5"], ["--max-id-bound=0x5"]):
            self.refused("bound", "val", *flags, stdin=GOOD)

    def test_every_factory_of_the_cpp_interface_names_a_flag(self):
        header = (TESTS.parent / "include/spirv-tools/optimizer.hpp").read_text()
        listed = re.findall(r"^  (--[-\w]+)", output("spry", "opt", "--help").decode(), re.MULTILINE)
        used = set(re.findall(r'"(--\w[-\w]+)', header))
        self.assertGreater(len(used), 80)
        self.assertEqual(used - set(listed), set())

    def test_double_dash_ends_the_flags(self):
        self.file("-x")
        self.assertEqual(run("spry", "val", "--", "-x", cwd=self.folder).returncode, 0)

    def test_config_stands_for_its_flags(self):
        expected = output("spirv-opt", "-O", "--compact-ids", "-o", "-", stdin=GOOD)
        for text in (b"-O --compact-ids", b'\xef\xbb\xbf# a comment -x\r\n\r\n\t"-O"\r\n--compact-ids # more\r\n'):
            config = self.file("flags", text)
            self.assertEqual(output("spirv-opt", f"-Oconfig={config}", "-o", "-", stdin=GOOD), expected)

    def test_wrong_configs(self):
        wrong = {b"-Oconfig=x": "itself", b'"-O': "never closed", "-O".encode("utf-16"): "UTF-16", b"--zz": "unknown"}
        for text, pattern in wrong.items():
            self.refused(pattern, "opt", f"-Oconfig={self.file('flags', text)}", "-o", "-", stdin=GOOD)


class Input(Case):
    def test_bad_input_is_named_and_leaves_the_output(self):
        cases = [
            (b"", "empty"),
            (GOOD[:-2], "truncated"),
            (GOOD[:12], "cut off"),
            (GOOD[:24], "cut off.*word 5"),
            (pack([*WORDS[:5], 17, *WORDS[6:]]), "word 5 has a word count of zero"),
            (pack([*WORDS[:5], 3 << 16 | 5, 1, 0x41414141]), "word 5 .*terminating zero"),
            (b"void main() {}", "is text, but neither"),
            (TEXT.encode("utf-16"), "UTF-16"),
            (b"\x89PNG\0\0\0\0" * 4, "magic number"),
            (b"0x07230203 0x00010000\noops", "line 2 of the hex dump"),
        ]
        for data, pattern in cases:
            for command in READERS:
                self.refused(pattern, *command, stdin=data)
            kept = self.file("kept", b"old")
            self.refused(pattern, "opt", "-o", kept, stdin=data)
            self.assertEqual(kept.read_bytes(), b"old")

    def test_wrong_bounds(self):
        for command in READERS[1:]:
            self.refused("not below the module's bound", *command, stdin=pack([*WORDS[:3], 2, *WORDS[4:]]))
            self.refused("bound in word 3", *command, stdin=pack([*WORDS[:3], 0xFFFFFFFF, *WORDS[4:]]))

    def test_assembler_names_the_place(self):
        self.refused("2: 3: ", "as", "-o", "-", stdin="OpNop\n  Opp")
        self.refused("binary", "as", "-o", "-", stdin=GOOD)
        self.refused("UTF-16", "as", "-o", "-", stdin=TEXT.encode("utf-16"))

    def test_missing_file_and_folder(self):
        self.refused("cannot read .*absent.*No such file", "dis", self.folder / "absent")
        self.refused("cannot read", "dis", self.folder)

    def test_hex_dumps(self):
        swapped = struct.pack(f">{len(WORDS)}I", *WORDS)
        dumps = [
            " ".join(f"{word:08x}" for word in WORDS),
            ",\r\n".join(f"0x{word:X}" for word in WORDS),
            "\ufeff// made by a compiler\n{" + ", ".join(f"x{word:08x}" for word in WORDS) + "};\n",
            GOOD.hex(" "),
            GOOD.hex(),
            GOOD.hex(" ", -2),
            ", ".join(hex(byte) for byte in GOOD),
            swapped.hex("\t"),
        ]
        for dump in dumps:
            self.assertEqual(output("spirv-dis", stdin=dump), output("spirv-dis", stdin=GOOD), dump[:40])


class Output(Case):
    def test_default_name(self):
        run("spirv-as", stdin=TEXT, cwd=self.folder)
        self.assertEqual((self.folder / "out.spv").read_bytes(), GOOD)

    def test_a_file_is_replaced_through_its_link_and_keeps_its_mode(self):
        target, link = self.file("target", b"old"), self.folder / "link"
        target.chmod(0o640)
        link.symlink_to("target")
        with target.open("rb") as reader:
            output("spry", "as", "-o", link, stdin=TEXT)
            self.assertEqual(reader.read(), b"old")
        self.assertTrue(link.is_symlink())
        self.assertEqual((target.read_bytes(), stat.S_IMODE(target.stat().st_mode)), (GOOD, 0o640))
        self.assertEqual(sorted(os.listdir(self.folder)), ["link", "target"])

    def test_output_may_be_the_input(self):
        path = self.file("a.spv")
        output("spry", "opt", "-O", path, "-o", path)
        self.assertEqual(path.read_bytes(), output("spry", "opt", "-O", "-o", "-", stdin=GOOD))

    def test_a_pipe_is_written_in_place(self):
        pipe = self.folder / "pipe"
        os.mkfifo(pipe)
        reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        output("spry", "as", "-o", pipe, stdin=TEXT)
        self.assertEqual(os.read(reader, 65536), GOOD)
        self.assertTrue(pipe.is_fifo())

    def test_a_full_disk_leaves_the_old_file(self):
        kept = self.file("kept", b"old")

        def cap():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        for path in (kept, self.folder / "new"):
            self.refused("cannot write", "as", "-o", path, stdin=TEXT, preexec_fn=cap)
        self.assertEqual((os.listdir(self.folder), kept.read_bytes()), (["kept"], b"old"))

    def test_a_closed_pipe_is_an_error(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for arguments in (["dis"], ["val", "--format=json"], ["--help"]):
            done = subprocess.run([BUILD / "bin/spry", *arguments], input=GOOD, stdout=writer, stderr=subprocess.PIPE)
            self.assertEqual(done.returncode, 1)
            self.assertIn(b"error: cannot write to standard output", done.stderr)

    def test_a_missing_folder_is_an_error(self):
        self.refused("cannot write", "as", "-o", self.folder / "no/a.spv", stdin=TEXT)

    def test_colour_is_for_terminals(self):
        path = self.file("a.spv")
        self.assertIn(b"\x1b[", on_terminal("dis", path))
        self.assertNotIn(b"\x1b[", on_terminal("dis", path, NO_COLOR="1"))
        self.assertNotIn(b"\x1b[", on_terminal("dis", "--color", "--no-color", path))
        self.assertNotIn(b"\x1b[", output("spry", "dis", path))
        self.assertIn(b"\x1b[", output("spry", "dis", "--color", path))
        on_terminal("dis", path, "-o", self.folder / "text")
        self.assertNotIn(b"\x1b[", (self.folder / "text").read_bytes())


class Messages(Case):
    def test_shape(self):
        lines = self.refused("", "val", stdin=BAD).splitlines()
        self.assertRegex(lines[0], r"^error: line \d+: \S")
        self.assertRegex(lines[1], r"^  %\d+ = OpFMul %float ")
        self.assertEqual(lines[2], "  at a\"\\x1b[2J\\n\u00e9.frag:41, in function 'main'")

    def test_the_peers_names_stop_at_one_error(self):
        self.assertEqual(self.refused("", "val", stdin=BAD).count("error: "), 2)
        self.assertEqual(self.refused("", stdin=BAD, program="spirv-val").count("error: "), 1)
        self.assertEqual(self.refused("", "-o", "-", stdin=BAD, program="spirv-opt").count("error: "), 1)

    def test_json(self):
        done = run("spry", "val", "--format", "json", stdin=BAD.replace(b".frag", b"\xff\xc0rag"))
        report = json.loads(done.stdout)
        self.assertEqual((done.returncode, done.stderr, report["file"], report["ok"]), (1, b"", "-", False))
        first, second = report["messages"]
        self.assertEqual((first["source_file"], first["source_line"]), ('a"\x1b[2J\n\u00e9\ufffd\ufffdrag', 41))
        self.assertEqual((first["severity"], first["function"], second["function"]), ("error", "main", "brightness"))
        self.assertEqual(struct.unpack_from("<H", BAD, 4 * first["offset"]), (133,))  # OpFMul
        good = json.loads(output("spry", "val", "--format=json", stdin=GOOD))
        self.assertEqual(good, {"file": "-", "ok": True, "messages": []})
        self.assertIn("empty", json.loads(run("spry", "val", "--format=json").stdout)["messages"][0]["text"])


class Batches(Case):
    def setUp(self):
        super().setUp()
        self.names = [f"{'deep/er/' * (number % 2)}{number:02}.spv" for number in range(30)]
        for name in self.names:
            self.file(f"in/{name}")
        self.file("in/05.spv", BAD)
        self.file("in/deep/empty.spv", b"")
        self.file("in/notes.txt", b"not a module")
        (self.folder / "in/deep/loop").symlink_to("..")

    def test_one_bad_file_does_not_stop_the_rest(self):
        done = run("spry", "val", "in", cwd=self.folder)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(
            done.stderr.decode(), r"(?s)^error: in/05.spv:\d+: .*empty.spv.*\n32 files: 30 valid, 2 failed\n$"
        )
        self.assertNotIn(b"32 files", run("spirv-val", "in", cwd=self.folder).stderr)

    def test_nothing_depends_on_the_threads(self):
        optimized = output("spry", "opt", "-O", "-o", "-", stdin=GOOD)
        messages = set()
        for threads in (1, 2, 7):
            out = self.folder / f"out{threads}"
            messages.add(run("spry", "opt", "-O", "in/", "-j", threads, "-o", out, cwd=self.folder).stderr)
            written = {str(path.relative_to(out)): path.read_bytes() for path in out.rglob("*") if path.is_file()}
            self.assertEqual(written, dict.fromkeys(self.names, optimized))
        self.assertEqual(len(messages), 1)

    def test_json_has_a_line_for_each_file(self):
        lines = run("spry", "val", "--format=json", "-j3", "in", "absent", cwd=self.folder).stdout.splitlines()
        failed = [report["file"] for report in map(json.loads, lines) if not report["ok"]]
        self.assertEqual((len(lines), failed), (33, ["in/05.spv", "in/deep/empty.spv", "absent"]))

    def test_outputs_are_not_taken_for_inputs(self):
        for _ in range(2):
            self.assertIn(b"32 files", run("spry", "opt", "in", "-o", "in/out", cwd=self.folder).stderr)

    def test_one_file_may_go_into_a_folder(self):
        run("spry", "opt", "in/00.spv", "-o", "out/", cwd=self.folder)
        self.assertEqual((self.folder / "out/00.spv").read_bytes(), GOOD)

    def test_what_would_lose_output_is_refused(self):
        self.refused("two inputs", "opt", "in/00.spv", self.file("00.spv"), "-o", "out", cwd=self.folder)
        self.assertFalse((self.folder / "out").exists())
        self.refused("names a folder", "opt", "in", "-o", "-", cwd=self.folder)
        self.refused("no .spv file", "val", self.file("other/a.txt").parent)

    def test_progress_is_for_terminals(self):
        self.assertIn(b" of 32 files", on_terminal("val", self.folder / "in"))
        self.assertNotIn(b" of 32 files", run("spry", "val", self.folder / "in").stderr)
