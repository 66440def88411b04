#!/usr/bin/env python3
"""Measures Spry beside SPIRV-Tools, and prints the tables of docs/performance.md.

Parts:
  speed    CPU time and peak heap of each job on the modules, through libspirv.h on both sides
  counts   machine instructions for each SPIR-V instruction, by callgrind, which needs valgrind
  process  CPU time of each program on one file
  size     what linking the validator or the optimizer adds to a program
  machine  what a Radeon's driver makes of each side's output, where Mesa's is installed
  variants a prepared variant of an ubershader, beside specializing it whole; it needs valgrind
  run      a large dispatch on the interpreter
  growth   what ten times the input costs Spry, for each tool and each way that a shader grows
  threads  wall time of the command line on a folder, with -j 1 and -j 2

The modules are those of --modules; or else the public ones, if SPRY_TEST_DATA names their folder; or else samples that
are made here, which say less about real shaders.

An input on which either side fails is listed and not timed; a failure of Spry's makes the exit code 1.
Each list of inputs stays in BUILD/bench, to profile with: measure BUILD/lib time JOB [PASS...] < LIST
"""

from __future__ import annotations

import argparse
import collections
import functools
import itertools
import operator
import os
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import chart
import footprint
import inputs
import machine_code
import shapes
import workloads
from inputs import ROOT, Module
from tables import duration, print_header, print_row

Timer = Callable[[], float]
OP_TYPE_INT, OP_SPEC_TRUE, OP_SPEC_FALSE, OP_SPEC_CONSTANT, OP_DECORATE, SPEC_ID = 21, 48, 49, 50, 71, 1
GROWTH_LIMIT, GROWTH_TIMEOUT = 15, 60
# Legalization inlines every call, and refuses a call tree that would pass its limit.
MAY_BE_REFUSED = [("legalize", "table-by-calls"), ("legalize", "entry-points-by-callees")]


class Job(NamedTuple):
    title: str
    arguments: list[str]  # for measure


SPECIALIZE = ["--freeze-spec-const", "--fold-spec-const-op-composite", "-O"]
JOBS = {
    "as": Job("assemble", ["as"]),
    "dis": Job("disassemble", ["dis"]),
    "val": Job("validate", ["val"]),
    "opt": Job("-O", ["opt", "-O"]),
    "opt-unvalidated": Job("-O, validation off", ["opt-unvalidated", "-O"]),
    "legalize": Job("--legalize-hlsl", ["opt", "--legalize-hlsl"]),
    "specialize": Job("specialize", ["opt-unvalidated", *SPECIALIZE]),
}
# The call of libspirv.h in which a job's machine instructions are counted.
COUNTED = {"as": "spvTextToBinary", "dis": "spvBinaryToText", "val": "spvValidateWithOptions", "opt": "spvOptimizerRun"}
COUNT_EVERY, BATCH_SIZE = 20, 14_000
# Single passes that walk whole functions. They only grow.
PASSES = {
    "dce": Job("", ["opt", "--eliminate-dead-code-aggressive"]),
    "sink": Job("", ["opt", "--code-sink"]),
    "interfaces": Job("", ["opt", "--remove-unused-interface-variables"]),
    "returns": Job("", ["opt", "--merge-return"]),
    "simplify": Job("", ["opt", "--simplify-instructions"]),
}
# Tools that libspirv.h lacks run as programs, and only grow. {} is the module.
COMMANDS = {
    "link": ["link", "{}", "-o", os.devnull],
    "diff": ["diff", "{}", "{}"],
    "cfg": ["cfg", "{}", "-o", os.devnull],
    "lint": ["lint", "{}"],
    "objdump": ["objdump", "--source", "--list", "{}"],
}


def instructions(module: bytes) -> Iterator[tuple[int, tuple[int, ...]]]:
    words = struct.unpack(f"<{len(module) // 4}I", module[: len(module) & ~3])
    at = 5
    while at < len(words):
        operands = words[at + 1 : at + (words[at] >> 16)]
        yield words[at] & 0xFFFF, operands
        at += len(operands) + 1


def spec_values(module: bytes) -> str:
    """Sets each boolean and 32-bit integer specialization constant to its default, which keeps the module valid."""
    ids, integers, values = {}, set(), []
    for opcode, operands in instructions(module):
        if opcode == OP_DECORATE and operands[1] == SPEC_ID:
            ids[operands[0]] = operands[2]
        elif opcode == OP_TYPE_INT and operands[1] == 32:
            integers.add(operands[0])
        elif opcode in (OP_SPEC_TRUE, OP_SPEC_FALSE) and operands[1] in ids:
            values.append((ids[operands[1]], "true" if opcode == OP_SPEC_TRUE else "false"))
        elif opcode == OP_SPEC_CONSTANT and operands[1] in ids and operands[0] in integers:
            values.append((ids[operands[1]], hex(operands[2])))
    # Constants of different types may share an id, and no one text suits them all.
    sharers = collections.Counter(ids.values())
    return " ".join(f"{number}:{value}" for number, value in values if sharers[number] == 1)


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.build: Path = options.build.resolve()
        self.work = self.build / "bench"
        self.spry = str(self.build / "bin/spry")
        self.counting = {**os.environ, "LD_PRELOAD": str(self.work / "libheap.so")}
        self.failures: list[str] = []

    @functools.cached_property
    def sets(self) -> inputs.Sets:
        if self.options.modules:
            return inputs.from_folder(self.options.modules, self.options.target_env, self.work / "given")
        if os.environ.get("SPRY_TEST_DATA"):
            return inputs.from_test_data(Path(os.environ["SPRY_TEST_DATA"]), self.work / "modules")
        print("The public modules are skipped, since SPRY_TEST_DATA is not set. These figures are for samples.")
        return inputs.samples(self.spry, self.work / "samples")

    @functools.cached_property
    def prefixes(self) -> dict[str, Path]:
        """Where each side has its bin and lib."""
        return {"Spry": self.build} if self.options.alone else {"Spry": self.build, "SPIRV-Tools": self.peer}

    @functools.cached_property
    def peer(self) -> Path:
        return self.options.peer or Path(subprocess.check_output([ROOT / "tools/get-peer"], text=True).strip(), "tools")

    @functools.cached_property
    def libraries(self) -> dict[str, Path]:
        return {side: prefix / "lib" for side, prefix in self.prefixes.items()}

    def sample(self, name: str) -> list[Module]:
        return self.sets[name][:: self.options.every if name == "typical" else self.options.every_large]

    def line(self, job: str, module: Module) -> str:
        """The module as measure takes it."""
        path = module.path.with_suffix(".spvasm") if job == "as" else module.path
        if not path.exists() or path.stat().st_mtime < module.path.stat().st_mtime:
            path.write_bytes(subprocess.run([self.spry, "dis", module.path], capture_output=True).stdout)
        values = spec_values(path.read_bytes()) if job == "specialize" else ""
        first_pass = f"\t--set-spec-const-default-value={values}" if values else ""
        return f"{path}\t{module.env}\t{module.scalar_layout:d}{first_pass}\n"

    def measure(self, libraries: Path, mode: str, job: str, lines: Sequence[str], timeout: float | None) -> list[str]:
        command = [str(self.work / "measure"), str(libraries), mode, *(JOBS | PASSES)[job].arguments]
        env = self.counting if mode == "check" else None
        done = subprocess.run(
            command, input="".join(lines), stdout=subprocess.PIPE, text=True, env=env, timeout=timeout
        )
        if done.returncode > 0 or (done.returncode and mode == "time"):
            sys.exit(f"{' '.join(command)} ended with {done.returncode}")
        return done.stdout.splitlines()

    def seconds(self, libraries: Path, job: str, lines: Sequence[str]) -> list[float]:
        return [float(each) for each in self.measure(libraries, "time", job, lines, None)]

    def peaks(self, libraries: Path, job: str, lines: Sequence[str], timeout: float | None = None) -> list[int | None]:
        """The peak heap for each input; None where the job fails or crashes."""
        found: list[int | None] = []
        while len(found) < len(lines):
            answers = [answer.split() for answer in self.measure(libraries, "check", job, lines[len(found) :], timeout)]
            found += [int(peak) if verdict == "ok" else None for verdict, peak in answers]
            if len(found) < len(lines):
                found.append(None)
        return found

    def usable(self, job: str, name: str, modules: list[Module]) -> dict[Module, list[int]]:
        """The modules on which the job succeeds on every side, each with the sides' peaks."""
        lines = [self.line(job, module) for module in modules]
        peaks = {side: self.peaks(libraries, job, lines) for side, libraries in self.libraries.items()}
        for side, each in peaks.items():
            failed = [f"{m.path.parent.name}/{m.path.stem}" for m, peak in zip(modules, each) if peak is None]
            if failed:
                shown = ", ".join(failed[:3]) + ", ..." * (len(failed) > 3)
                self.failures.append(f"{side} fails {job} on {len(failed)} {name} modules: {shown}")
        return {module: both for module, *both in zip(modules, *peaks.values()) if None not in both}

    def compare(self, job: str, name: str, modules: list[Module]) -> float | None:
        """Prints a row of the speed table, and returns the speed-up."""
        peaks = self.usable(job, name, modules)
        if not peaks:
            return None
        lines = [self.line(job, module) for module in peaks]
        (self.work / f"{job}-{name}.list").write_text("".join(lines))
        # The sides take turns, so that a spell in which the machine is slow does not fall on one alone.
        rounds = [[self.seconds(libraries, job, lines) for libraries in self.libraries.values()] for _ in range(3)]
        best = [[min(each) for each in zip(*side)] for side in zip(*rounds)]
        ratios = list(map(operator.truediv, best[-1], best[0]))
        ratio = None if self.options.alone else statistics.geometric_mean(ratios)
        allowance = max(both[0] / (20 * module.path.stat().st_size + 1e6) for module, both in peaks.items())
        absent = ["-"] * self.options.alone
        times = [*(duration(statistics.geometric_mean(side)) for side in best), *absent]
        speed = [f"**{ratio:.1f}×**", f"{min(ratios):.1f} to {max(ratios):.0f}"] if ratio else 2 * absent
        heaps = [*(f"{max(side) / 1e6:.2f} MB" for side in zip(*peaks.values())), *absent, f"{allowance:.0%}"]
        print_row([JOBS[job].title, f"{len(peaks)} {name}", *times, *speed, *heaps])
        return ratio

    def speed(self) -> None:
        samples, bars = {name: self.sample(name) for name in self.options.sets}, []
        print_header(
            "CPU time and speed, as geometric means over the modules, and the highest peak of the heap.\n"
            "A module's allowance is 20 times its size plus 1 MB.",
            *("job", "modules", "Spry", "SPIRV-Tools", "speed", "range"),
            *("Spry's heap", "SPIRV-Tools' heap", "most of an allowance"),
        )
        for job in (job for job in self.options.jobs if job in JOBS):
            for name, modules in samples.items():
                ratio = self.compare(job, name, modules)
                if ratio:
                    bars.append((JOBS[job].title, name, ratio))
        if bars:
            (self.options.chart or self.work / "speed.svg").write_text(chart.draw(bars))

    def machine_instructions(self, libraries: Path, job: str, modules: Sequence[Module]) -> int:
        lines = "".join(self.line(job, module) for module in modules)
        command = [str(self.work / "measure"), str(libraries), "check", *JOBS[job].arguments]
        return workloads.callgrind_count(COUNTED[job], command, self.work / f"{job}.callgrind", lines)

    def counts(self) -> None:
        sample = self.sets["typical"][:: max(self.options.every, COUNT_EVERY)]
        title = (
            f"Machine instructions for each SPIR-V instruction, inside the call, over {len(sample)} typical modules."
        )
        print_header(title, "job", *self.libraries)
        for job in (job for job in self.options.jobs if job in COUNTED):
            modules = list(self.usable(job, "typical", sample))
            size = sum(1 for module in modules for _ in instructions(module.path.read_bytes()))
            if size:
                # Spry goes last, so that its profile is the one that stays.
                totals = [self.machine_instructions(each, job, modules) for each in reversed(self.libraries.values())]
                print_row([JOBS[job].title, *(f"{total / size:,.0f}" for total in reversed(totals))])

    def process(self) -> None:
        ordered = (sorted(self.sets[name], key=lambda module: module.path.stat().st_size) for name in self.options.sets)
        footprint.whole_process(self.prefixes, [each[len(each) // 2] for each in ordered if each], self.work)

    def machine(self) -> None:
        if self.options.alone or not any(Path("/usr/share/vulkan/icd.d").glob("radeon_icd*.json")):
            print("\nMachine code is skipped, since it needs SPIRV-Tools and Mesa's driver for the Radeon.")
            return
        modules = [module for name in self.options.sets for module in self.sample(name)]
        self.failures += machine_code.compare(
            self.build, self.prefixes["SPIRV-Tools"], modules, self.work / "machine-code"
        )

    def variants(self) -> None:
        def whole_seconds(path: Path, values: str) -> dict[str, float]:
            lines = [f"{path}\tvulkan1.0\t0\t--set-spec-const-default-value={values}\n"]
            return {side: self.seconds(each, "specialize", lines)[0] for side, each in self.libraries.items()}

        workloads.variants(self.build, self.peer / "bin/glslang", self.work / "variants", whole_seconds)

    def run(self) -> None:
        workloads.interpreter(self.spry, self.counting, self.work / "run")

    def size(self) -> None:
        footprint.linked_size(self.build, self.work)

    def prepare(self, tool: str, module: Module) -> tuple[Timer, int] | None:
        """What times the tool on the module, and its peak heap; None if it fails."""
        if tool in COMMANDS:
            command = [self.spry, *(argument.format(module.path) for argument in COMMANDS[tool])]
            env = {**self.counting, "HEAP_REPORT": "1"}
            done = subprocess.run(command, capture_output=True, env=env, timeout=GROWTH_TIMEOUT)
            return (
                None
                if done.returncode
                else (functools.partial(footprint.cpu_seconds, command), int(done.stderr.split()[-1]))
            )
        lines = [self.line(tool, module)]
        (self.work / f"{tool}-{module.path.stem}.list").write_text(lines[0])
        peak = self.peaks(self.build / "lib", tool, lines, GROWTH_TIMEOUT)[0]
        return None if peak is None else (lambda: self.seconds(self.build / "lib", tool, lines)[0], peak)

    def growth_cell(self, tool: str, shape: str, modules: list[Module]) -> str:
        try:
            small, large = (self.prepare(tool, module) for module in modules)
        except subprocess.TimeoutExpired:
            self.failures.append(f"Spry takes over {GROWTH_TIMEOUT} s for {tool} on the shape {shape}")
            return "**too slow**"
        if small and not large and (tool, shape) in MAY_BE_REFUSED:
            return "refused"
        if not small or not large:
            self.failures.append(f"Spry fails {tool} on the shape {shape}")
            return "**failed**"
        (small_timer, small_peak), (large_timer, large_peak) = small, large
        # The best of the short runs would catch a fast spell of the machine that no long run can.
        slowdown = statistics.median(large_timer() / small_timer() for _ in range(5))
        ratios = (slowdown, large_peak / small_peak)
        return " / ".join(f"**{ratio:.1f}**" if ratio > GROWTH_LIMIT else f"{ratio:.1f}" for ratio in ratios)

    def growth(self) -> None:
        # Left alone, glibc learns to recycle the smaller input's memory, and has the kernel fault in the larger one's.
        os.environ["MALLOC_TRIM_THRESHOLD_"] = str(128 << 10)
        tools = [tool for tool in self.options.jobs if tool != "opt-unvalidated"]
        sizes = (self.options.size, 10 * self.options.size)
        title = f"Time / heap at {sizes[1]} of each thing, over those at {sizes[0]}; bold is over {GROWTH_LIMIT}."
        print_header(title, "shape", *tools)
        for shape in self.options.shapes:
            texts = {f"{shape}-{size}": shapes.generate(shape, size) for size in sizes}
            modules = [inputs.assemble(self.spry, text, self.work / "shapes", name) for name, text in texts.items()]
            print_row([shape, *(self.growth_cell(tool, shape, modules) for tool in tools)])
        del os.environ["MALLOC_TRIM_THRESHOLD_"]

    def many_modules(self) -> tuple[Path, int]:
        """A folder in two equal halves, and its count of files: enough that the start of a thread does not show."""
        paths = [module.path for module in self.sets["typical"] if module.env == self.options.target_env]
        root = self.work / "files"
        for half, (number, path) in itertools.product("ab", zip(range(BATCH_SIZE // 2), itertools.cycle(paths))):
            inputs.place(root, f"{half}/{number}.spv", path.read_bytes())
        return root, BATCH_SIZE

    def wall_seconds(self, *commands: Sequence[str]) -> float:
        start = time.perf_counter()
        children = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
        if any([child.wait() for child in children]):
            self.failures.append(f"Spry fails {commands[0][1]} on some of the folder")
        return time.perf_counter() - start

    def threads(self) -> None:
        root, count = self.many_modules()
        title = f"Wall time for {count} files, median of nine rounds. Two processes show what the machine allows."
        print_header(title, "command", "-j 1", "-j 2", "speed", "speed of two processes")
        # Files are written to memory where that is possible, since a disk would be what is measured.
        with tempfile.TemporaryDirectory(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None) as output:
            for tool in ("val", "opt -O"):
                common = [self.spry, *tool.split(), f"--target-env={self.options.target_env}", "--scalar-block-layout"]
                whole, *halves = (
                    [*common, f"{root}/{part}", *([] if tool == "val" else ["-o", f"{output}/{part}/"])]
                    for part in ("", "a", "b")
                )
                runs = [[[*whole, "-j1"]], [[*whole, "-j2"]], [[*half, "-j1"] for half in halves]]
                one, two, apart = zip(*([self.wall_seconds(*run) for run in runs] for _ in range(9)))
                speed, allowed = (statistics.median(map(operator.truediv, one, each)) for each in (two, apart))
                times = (f"{statistics.median(each) * 1e3:.0f} ms" for each in (one, two))
                print_row([f"`spry {tool}`", *times, f"**{speed:.2f}×**", f"{allowed:.2f}×"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)

    def add_choice(flag: str, choices: list[str]) -> None:
        parser.add_argument(flag, nargs="+", choices=choices, default=choices, metavar="NAME", help=", ".join(choices))

    add_choice("--parts", ["speed", "counts", "process", "size", "machine", "variants", "run", "growth", "threads"])
    add_choice("--jobs", [*JOBS, *PASSES, *COMMANDS])
    add_choice("--sets", ["typical", "large"])
    add_choice("--shapes", list(shapes.SHAPES))
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take one typical module in N")
    parser.add_argument("--every-large", type=int, default=1, metavar="N", help="take one large module in N")
    parser.add_argument("--size", type=int, default=1500, metavar="N", help="the smaller size of each shape")
    parser.add_argument("--alone", action="store_true", help="leave SPIRV-Tools out")
    parser.add_argument("--chart", type=Path, help="where to draw the chart; BUILD/bench/speed.svg by default")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a build with the target bench_programs")
    parser.add_argument("--modules", type=Path, metavar="FOLDER", help="measure the .spv files under this folder")
    parser.add_argument("--target-env", default="vulkan1.3", metavar="ENV", help="theirs; vulkan1.3 by default")
    parser.add_argument(
        "--peer", type=Path, help="a prefix with SPIRV-Tools' shared build; tools/get-peer's by default"
    )
    options = parser.parse_args()
    if options.modules and not any(options.modules.rglob("*.spv")):
        parser.error(f"there is no .spv file under {options.modules}")
    bench = Bench(options)
    for part in options.parts:
        getattr(bench, part)()
    print("".join(f"\n- {failure}" for failure in bench.failures))
    return any(failure.startswith("Spry") for failure in bench.failures)


if __name__ == "__main__":
    sys.exit(main())
