"""What the command line asks of the system. These run on every platform, so they start few processes."""

import functools
import os
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from support import BUILD, EMULATOR, SUFFIX, TESTS, assemble, command, output, run

TEXT = (TESTS.parent / "examples/tint.spvasm").read_text()
# The name has the bytes that a stream in text mode would change or stop at.
GOOD = assemble(TEXT.replace('OpName %main "main"', 'OpName %main "a\r\nb\n\x1a"'))
OPTIMIZED = output("spirv-opt", "-O", "-o", "-", stdin=GOOD)
NAME = "gr\u00fcn \u5149\U0001f335"


class System(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def spry(self, *arguments):
        return run("spry", *arguments, cwd=self.folder)

    def write(self, name, data=GOOD):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(data)

    def contents(self, name):
        root = self.folder / name
        return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}

    def test_streams_are_binary(self):
        self.assertIn(b"a\r\nb\n\x1a", GOOD)
        self.assertIn(b"a\r\nb\n\x1a", OPTIMIZED)

    def test_a_file_with_any_name_is_replaced(self):
        self.write(f"{NAME}.spv")
        self.assertEqual(self.spry("opt", "-O", f"{NAME}.spv", "-o", f"{NAME}.spv").stderr, b"")
        self.assertEqual(self.contents(""), {f"{NAME}.spv": OPTIMIZED})

    def test_a_missing_file_is_named_in_utf8(self):
        done = self.spry("val", NAME)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr.decode(), f"^error: cannot read '{NAME}': No such file or directory\n$")

    def test_a_failed_write_leaves_nothing(self):
        self.write("a.spv")
        self.write("out/a.spv/keep", b"")
        self.assertRegex(self.spry("opt", "a.spv", "-o", "out").stderr, b"^error: .*cannot write")
        self.assertEqual(self.contents("out"), {"a.spv/keep": b""})

    def test_the_null_device_takes_output(self):
        self.write("a.spv")
        done = self.spry("opt", "a.spv", "-o", "NUL" if SUFFIX == ".exe" else os.devnull)
        self.assertEqual((done.returncode, done.stderr, self.contents("")), (0, b"", {"a.spv": GOOD}))

    def test_a_batch_on_threads_and_its_rerun(self):
        names = [f"{f'{NAME}/deeper/' * (number % 2)}{number}.spv" for number in range(12)]
        for name in names:
            self.write(f"in/{name}")
        self.write("in/out/0.spv", b"stale")
        self.write("in/out/2.spv", OPTIMIZED)
        os.utime(self.folder / "in/out/2.spv", (1e9, 1e9))
        done = self.spry("opt", "-O", "-j4", "in", "-o", "./in/out")
        self.assertEqual(done.stderr, b"12 files: 12 optimized, 0 failed\n")
        self.assertEqual(self.contents("in/out"), dict.fromkeys(names, OPTIMIZED))
        self.assertEqual((self.folder / "in/out/2.spv").stat().st_mtime, 1e9)

    @unittest.skipIf(SUFFIX == ".js" or (EMULATOR and not SUFFIX), "no program can be started from there")
    def test_a_command_gets_its_arguments_whole(self):
        self.write("a.spv")
        program = next((BUILD / "tests/portable").rglob(f"same_arguments{SUFFIX}"))
        self.write(program.name, program.read_bytes())
        (self.folder / program.name).chmod(0o755)
        arguments = ["two words", "", 'a"quote', "back\\slash", "ends in\\", '\\\\"', "&%PATH%*"]
        for given, code in ((arguments, 0), (arguments[1:], 1)):
            done = self.spry("reduce", "--step-limit=1", "a.spv", "--", f"./{program.name}", *given)
            self.assertEqual(done.returncode, code, done.stderr)

    @unittest.skipIf(SUFFIX == ".js" or os.name == "nt", "node takes the signal itself, and Windows has none to send")
    def test_an_interrupted_batch_leaves_whole_files_only(self):
        """Large outputs, so that the signal is likely to come while one is written."""
        large = assemble(TEXT.replace('OpName %main "main"', f'OpSourceExtension "{"x" * 200_000}"\n' * 5))
        names = {f"{number}.spv" for number in range(60)}
        for name in names:
            self.write(f"in/{name}", large)
        heed = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
        caught = 0
        for attempt in range(40):
            out = self.folder / f"out{attempt}"
            out.mkdir()
            line = [*command("spry"), "opt", "--skip-validation", "-j3", "in", "-o", out.name]
            with subprocess.Popen(line, cwd=self.folder, stderr=subprocess.DEVNULL, preexec_fn=heed) as child:
                while child.poll() is None and not set(os.listdir(out)) - names:
                    time.sleep(0)
                child.send_signal(signal.SIGINT if SUFFIX or attempt % 2 else signal.SIGTERM)
            left = self.contents(out.name)
            self.assertEqual(left.keys() - names, set())
            self.assertLessEqual(set(left.values()), {large})
            caught += len(left) < len(names)
            if caught == 4:
                break
        self.assertEqual(caught, 4)
