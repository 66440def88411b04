"""What a use of Spry costs beyond its calls: the start of a process, and bytes in a program."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from inputs import ROOT, Module
from tables import duration, print_header, print_row

ROUNDS = 31
LINKED = {"validator": "spry_validate", "optimizer, which validates": "spry_optimize"}


def cpu_seconds(command: Sequence[str | Path]) -> float:
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed")
    return float(usage.ru_utime + usage.ru_stime)


def whole_process(prefixes: dict[str, Path], modules: Sequence[Module], work: Path) -> None:
    title = f"CPU time of one process on the module of median size in each set, median of {ROUNDS} runs."
    print_header(title, "program", "module", *prefixes, *["speed"] * (len(prefixes) - 1))
    for module in modules:
        text = work / "process.spvasm"
        subprocess.run([prefixes["Spry"] / "bin/spirv-dis", module.path, "-o", text], check=True)
        runs: dict[str, list[str | Path]] = {
            "spirv-as": [text, "-o", os.devnull],
            "spirv-dis": [module.path],
            "spirv-val": [*" ".join(module.flags()).replace("=", " ").split(), module.path],  # SPIRV-Tools' takes no =
            "spirv-opt": [*module.flags(), "-O", module.path, "-o", os.devnull],
        }
        for program, arguments in runs.items():
            commands = [[prefix / "bin" / program, *arguments] for prefix in prefixes.values()]
            rounds = [[cpu_seconds(command) for command in commands] for _ in range(ROUNDS)]
            ours, *theirs = times = [statistics.median(each) for each in zip(*rounds)]
            name, size = f"`{program}{' -O' * ('-O' in arguments)}`", f"{module.path.stat().st_size / 1e3:.0f} KB"
            print_row([name, size, *map(duration, times), *(f"**{each / ours:.1f}×**" for each in theirs)])


def linked_size(build: Path, work: Path) -> None:
    def size(*flags: str) -> int:
        program = work / "linked"
        sources = [f"-I{ROOT}/include", f"{ROOT}/bench/linked.c", f"{build}/lib/libspry.a", "-lm"]
        subprocess.run(["cc", "-O2", "-s", "-Wl,--gc-sections", *flags, *sources, "-o", program], check=True)
        return program.stat().st_size

    print_header("What a static link with --gc-sections adds to a stripped program.", "calls", "size")
    empty = size()
    for name, function in LINKED.items():
        print_row([name, f"{(size(f'-DTOOL={function}') - empty) / 1e3:.0f} KB"])
    print_row(["all of the library", f"{(size('-rdynamic', '-Wl,-u,spry_version') - empty) / 1e3:.0f} KB"])
