"""Runs the built programs, for the test_*.py modules."""

import hashlib
import os
import subprocess
from pathlib import Path

TESTS = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("SPRY_BUILD", TESTS.parent / "build")).resolve()
# For a build for another platform: what runs its programs, such as wine, and how their names end.
EMULATOR = os.environ.get("SPRY_EMULATOR", "").split()
SUFFIX = os.environ.get("SPRY_SUFFIX", "")


def command(program):
    return [*EMULATOR, BUILD / "bin" / (program + SUFFIX)]


def save_seed(data):
    """With SPRY_SEEDS set to a folder, keeps what the tests feed to the programs, for the fuzzers to start from."""
    if "SPRY_SEEDS" in os.environ and 20 < len(data) <= 16384:
        folder = Path(os.environ["SPRY_SEEDS"], "binary" if data.startswith(b"\x03\x02\x23\x07") else "text")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)


def run(program, *arguments, stdin=b"", **options):
    """Runs build/bin/PROGRAM. A crash is a failure, whatever the test expects."""
    data = stdin.encode() if isinstance(stdin, str) else stdin
    save_seed(data)
    done = subprocess.run(
        [*command(program), *map(str, arguments)], input=data, capture_output=True, timeout=120, **options
    )
    crashed = done.returncode < 0 or b"Sanitizer" in done.stderr or b"runtime error:" in done.stderr
    assert not crashed, f"{program} {arguments} crashed ({done.returncode}):\n{done.stderr.decode(errors='replace')}"
    return done


def output(program, *arguments, stdin=b""):
    """The standard output of a run that must succeed in silence."""
    done = run(program, *arguments, stdin=stdin)
    assert (done.returncode, done.stderr) == (0, b""), done.stderr.decode(errors="replace")
    return done.stdout


def assemble(text, *flags):
    return output("spirv-as", *flags, "-", "-o", "-", stdin=text)


def disassemble(module, *flags):
    return output("spirv-dis", "--no-header", "--no-indent", *flags, "-", stdin=module).decode()


def optimize(module, *flags):
    return output("spirv-opt", *flags, "-", "-o", "-", stdin=module)
