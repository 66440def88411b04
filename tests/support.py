"""Runs the built programs, for the test_*.py modules."""

import os
import subprocess
from pathlib import Path

TESTS = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("SPRY_BUILD", TESTS.parent / "build"))


def run(program, *arguments, stdin=b"", **options):
    """Runs build/bin/PROGRAM. A crash is a failure, whatever the test expects."""
    data = stdin.encode() if isinstance(stdin, str) else stdin
    command = [BUILD / "bin" / program, *map(str, arguments)]
    done = subprocess.run(command, input=data, capture_output=True, timeout=120, **options)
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
