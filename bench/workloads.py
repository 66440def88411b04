"""Two jobs that SPIRV-Tools has no call for: a variant of a prepared ubershader, and a dispatch on the interpreter."""

from __future__ import annotations

import ctypes
import re
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import dispatch
import footprint
import inputs
from inputs import ROOT
from tables import duration, print_header, print_row

FEATURE_WORDS, ROUNDS = 16, 21
# One feature of each word's 32 is on.
VALUES = {word: 1 << (7 * word % 32) for word in range(FEATURE_WORDS)}
SETTINGS = " ".join(f"{word}={value}" for word, value in VALUES.items())


def callgrind_count(function: str, command: list[str], profile: Path, stdin: str = "") -> int:
    """The machine instructions that run inside a function."""
    tool = ["valgrind", "-q", "--tool=callgrind", f"--toggle-collect={function}", f"--callgrind-out-file={profile}"]
    subprocess.run([*tool, *command], input=stdin, text=True, stdout=subprocess.DEVNULL, check=True)
    return int(re.findall(r"^totals: (\d+)", profile.read_text(), re.MULTILINE)[0])


def ubershader(spry: str, glslang: Path, work: Path) -> Path:
    source = subprocess.check_output([ROOT / "tools/ubershader", str(32 * FEATURE_WORDS)])
    path = inputs.place(work, "ubershader.frag", source).with_suffix(".spv")
    subprocess.run([glslang, "-V", "--quiet", path.with_suffix(".frag"), "-o", path], check=True)
    subprocess.run([spry, "opt", "-O", path, "-o", path], check=True)
    return path


def variant_seconds(build: Path, module: bytes) -> tuple[float, float]:
    """The median CPU time to prepare the module, and to make a variant."""
    library, handle = ctypes.CDLL(str(build / "lib/libspry.so")), ctypes.c_void_p
    library.spry_context_create.restype = handle
    context, prepared = handle(library.spry_context_create(None)), handle()

    def prepare() -> int:
        library.spry_prepared_destroy(prepared)
        count = ctypes.c_size_t(len(module) // 4)
        return int(library.spry_prepare(context, None, module, count, ctypes.byref(prepared), None))

    def seconds(call: Callable[[], int]) -> float:
        start = time.process_time()
        if call():
            raise RuntimeError("Spry fails on the ubershader")
        return time.process_time() - start

    def variant() -> int:
        return int(library.spry_specialize_prepared_by_name(prepared, SETTINGS.encode(), None))

    first, second = (statistics.median(seconds(call) for _ in range(ROUNDS)) for call in (prepare, variant))
    return first, second


def variants(build: Path, glslang: Path, work: Path, whole_seconds: Callable[[Path, str], dict[str, float]]) -> None:
    """whole_seconds times each side's specialization of a module to values, without preparing."""
    spry = str(build / "bin/spry")
    path = ubershader(spry, glslang, work)
    command = [spry, "specialize", "--variants", "-", str(path), "-o", str(work)]
    count = callgrind_count("spry_specialize_prepared_by_name", command, work / "variant.callgrind", f"one {SETTINGS}")
    sets = [f"--set={setting}" for setting in SETTINGS.split()]
    whole = subprocess.check_output([spry, "specialize", *sets, path, "-o", "-"])
    preparing, variant = variant_seconds(build, path.read_bytes())
    print_header(
        f"An ubershader of {path.stat().st_size / 1e3:.0f} KB, with {FEATURE_WORDS} features on.",
        *("call", "CPU time", "machine instructions", "output"),
    )
    print_row(["`spry_prepare`, once", duration(preparing), "", ""])
    size = (work / "one.spv").stat().st_size
    print_row(["a prepared variant", duration(variant), f"{count / 1e6:.2f} million", f"{size:,} bytes"])
    for side, seconds in whole_seconds(path, SETTINGS.replace("=", ":")).items():
        print_row([f"{side}, unprepared", duration(seconds), "", f"{len(whole):,} bytes" * (side == "Spry")])


def interpreter(spry: str, counting: dict[str, str], work: Path) -> None:
    """counting is an environment in which a process reports its peak heap."""
    module = inputs.assemble(spry, dispatch.generate(), work, "dispatch").path
    title = f"`spry run` on a compute shader of {dispatch.INSTRUCTIONS} instructions; CPU time is the median of three."
    print_header(title, "invocations", "flags", "CPU time", "heap, beside the buffer")
    for invocations, flag in (4096, ""), (dispatch.INVOCATIONS, ""), (4096, "--check"):
        buffer = inputs.place(work, "dispatch.buffer", bytes(16 * invocations))
        command = [spry, "run", str(module), f"--groups={invocations // dispatch.WORKGROUP}", *flag.split()]
        command += [f"--file=0:0={buffer}", "--expect=0:0[0].x=_"]
        done = subprocess.run(command, capture_output=True, env={**counting, "HEAP_REPORT": "1"}, check=True)
        heap = int(done.stderr.split()[-1]) - buffer.stat().st_size
        seconds = statistics.median(footprint.cpu_seconds(command) for _ in range(3))
        print_row([f"{invocations:,}", flag, duration(seconds), f"{heap / 1e6:.2f} MB"])
