#!/usr/bin/env python3
"""Measures Spry beside SPIRV-Tools, and prints the tables of docs/performance.md.

Parts:
  speed    CPU time and peak heap of each job on real modules, through libspirv.h on both sides
  growth   what ten times the input costs Spry, for each tool and each way that a shader grows
  threads  wall time of the command line on a folder, with -j 1 and -j 2

An input on which either side fails is listed and not timed; a failure of Spry's makes the exit code 1.
Each list of inputs stays in BUILD/bench, to profile with: measure BUILD/lib time JOB [PASS...] < LIST
"""

from __future__ import annotations

import argparse
import collections
import functools
import json
import lzma
import operator
import os
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import chart
import shapes

Timer = Callable[[], float]
ROOT = Path(__file__).resolve().parent.parent
OP_TYPE_INT, OP_SPEC_TRUE, OP_SPEC_FALSE, OP_SPEC_CONSTANT, OP_DECORATE, SPEC_ID = 21, 48, 49, 50, 71, 1
GROWTH_LIMIT, GROWTH_TIMEOUT = 15, 60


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
# Single passes that walk whole functions. They only grow.
PASSES = {
    "dce": Job("", ["opt", "--eliminate-dead-code-aggressive"]),
    "sink": Job("", ["opt", "--code-sink"]),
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


class Module(NamedTuple):
    path: Path
    env: str = "vulkan1.3"
    scalar_layout: bool = False


class Cost(NamedTuple):
    seconds: float
    peak: int


def spec_values(module: bytes) -> str:
    """Sets each boolean and 32-bit integer specialization constant to its default, which keeps the module valid."""
    words = struct.unpack(f"<{len(module) // 4}I", module)
    ids, integers, values, at = {}, set(), [], 5
    while at < len(words):
        opcode, operands = words[at] & 0xFFFF, words[at + 1 : at + (words[at] >> 16)]
        at += len(operands) + 1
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


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    print_row(columns)
    print("|" + "---|" * len(columns))


def duration(seconds: float) -> str:
    return f"{seconds * 1e6:.1f} µs" if seconds < 1e-3 else f"{seconds * 1e3:.2f} ms"


def best_of_three(timers: Sequence[Timer]) -> list[float]:
    """The timers take turns, so that a spell in which the machine is slow does not fall on one alone."""
    rounds = [[timer() for timer in timers] for _ in range(3)]
    return [min(each) for each in zip(*rounds)]


def command_seconds(command: Sequence[str]) -> float:
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    return float(usage.ru_utime + usage.ru_stime)


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.build: Path = options.build.resolve()
        self.work = self.build / "bench"
        self.spry = str(self.build / "bin/spry")
        self.counting = {**os.environ, "LD_PRELOAD": str(self.work / "libheap.so")}
        self.failures: list[str] = []

    def real_modules(self) -> dict[str, list[Module]]:
        folder = self.work / "modules"
        if not folder.exists():
            subprocess.run([self.options.shared / "tools/conform", "unpack", folder], check=True)
        sets: dict[str, list[Module]] = {"typical": [], "large": []}
        with lzma.open(self.options.shared / "data/modules.jsonl.xz") as rows:
            for row in map(json.loads, rows):
                module = Module(folder / f"{row['name']}.spv", row["env"], "--scalar-block-layout" in row["relax"])
                sets["large" if row["name"].startswith("large/") else "typical"].append(module)
        return sets

    def line(self, job: str, module: Module) -> str:
        """The module as measure takes it."""
        path = module.path.with_suffix(".spvasm") if job == "as" else module.path
        if not path.exists():
            subprocess.run([self.spry, "dis", module.path, "-o", path], check=True)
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

    def seconds(self, libraries: Path, job: str, lines: Sequence[str]) -> float:
        return float(self.measure(libraries, "time", job, lines, None)[0])

    def peaks(self, libraries: Path, job: str, lines: Sequence[str], timeout: float | None = None) -> list[int | None]:
        """The peak heap for each input; None where the job fails or crashes."""
        found: list[int | None] = []
        while len(found) < len(lines):
            answers = [answer.split() for answer in self.measure(libraries, "check", job, lines[len(found) :], timeout)]
            found += [int(peak) if verdict == "ok" else None for verdict, peak in answers]
            if len(found) < len(lines):
                found.append(None)
        return found

    def compare(self, job: str, name: str, modules: list[Module], sides: dict[str, Path]) -> float | None:
        """Prints a row of the speed table, and returns the speed-up."""
        lines = [self.line(job, module) for module in modules]
        peaks = {side: self.peaks(libraries, job, lines) for side, libraries in sides.items()}
        for side, each in peaks.items():
            failed = [f"{m.path.parent.name}/{m.path.stem}" for m, peak in zip(modules, each) if peak is None]
            if failed:
                shown = ", ".join(failed[:3]) + ", ..." * (len(failed) > 3)
                self.failures.append(f"{side} fails {job} on {len(failed)} {name} modules: {shown}")
        good = [i for i in range(len(lines)) if all(each[i] is not None for each in peaks.values())]
        if not good:
            return None
        timed = [lines[i] for i in good]
        (self.work / f"{job}-{name}.list").write_text("".join(timed))
        best = best_of_three([functools.partial(self.seconds, libraries, job, timed) for libraries in sides.values()])
        costs = [Cost(seconds, max(peaks[side][i] or 0 for i in good)) for side, seconds in zip(sides, best)]
        allowance = max((peaks["Spry"][i] or 0) / (20 * modules[i].path.stat().st_size + 1e6) for i in good)
        ratio = costs[1].seconds / costs[0].seconds if len(costs) > 1 else None
        absent = ["-"] * (2 - len(costs))
        times = [
            *(duration(cost.seconds / len(good)) for cost in costs),
            *absent,
            f"**{ratio:.1f}×**" if ratio else "-",
        ]
        heaps = [*(f"{cost.peak / 1e6:.2f} MB" for cost in costs), *absent, f"{allowance:.0%}"]
        print_row([JOBS[job].title, f"{len(good)} {name}", *times, *heaps])
        return ratio

    def speed(self) -> None:
        sides = {"Spry": self.build / "lib"}
        if not self.options.alone:
            peer = subprocess.check_output([self.options.shared / "tools/get-peer"], text=True).strip()
            sides["SPIRV-Tools"] = Path(peer, "tools/lib")
        sets, bars = self.real_modules(), []
        every = {"typical": self.options.every, "large": self.options.every_large}
        print_header(
            "Mean CPU time and highest peak of the heap. A module's allowance is 20 times its size plus 1 MB.",
            *("job", "modules", "Spry", "SPIRV-Tools", "speed"),
            *("Spry's heap", "SPIRV-Tools' heap", "most of an allowance"),
        )
        for job in (job for job in self.options.jobs if job in JOBS):
            for name in self.options.sets:
                ratio = self.compare(job, name, sets[name][:: every[name]], sides)
                if ratio:
                    bars.append((JOBS[job].title, name, ratio))
        if bars:
            (self.options.chart or self.work / "speed.svg").write_text(chart.draw(bars))

    def prepare(self, tool: str, module: Module) -> tuple[Timer, int] | None:
        """What times the tool on the module, and its peak heap; None if it fails."""
        if tool in COMMANDS:
            command = [self.spry, *(argument.format(module.path) for argument in COMMANDS[tool])]
            env = {**self.counting, "HEAP_REPORT": "1"}
            done = subprocess.run(command, capture_output=True, env=env, timeout=GROWTH_TIMEOUT)
            return (
                None if done.returncode else (functools.partial(command_seconds, command), int(done.stderr.split()[-1]))
            )
        lines = [self.line(tool, module)]
        (self.work / f"{tool}-{module.path.stem}.list").write_text(lines[0])
        peak = self.peaks(self.build / "lib", tool, lines, GROWTH_TIMEOUT)[0]
        return None if peak is None else (functools.partial(self.seconds, self.build / "lib", tool, lines), peak)

    def growth_cell(self, tool: str, shape: str, modules: list[Module]) -> str:
        try:
            small, large = (self.prepare(tool, module) for module in modules)
        except subprocess.TimeoutExpired:
            self.failures.append(f"Spry takes over {GROWTH_TIMEOUT} s for {tool} on the shape {shape}")
            return "**too slow**"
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
        (self.work / "shapes").mkdir(exist_ok=True)
        for shape in self.options.shapes:
            modules = [Module(self.work / f"shapes/{shape}-{size}.spv") for size in sizes]
            for size, module in zip(sizes, modules):
                text = module.path.with_suffix(".spvasm")
                text.write_text(shapes.generate(shape, size))
                subprocess.run([self.spry, "as", "--target-env", module.env, text, "-o", module.path], check=True)
            print_row([shape, *(self.growth_cell(tool, shape, modules) for tool in tools)])
        del os.environ["MALLOC_TRIM_THRESHOLD_"]

    def many_modules(self) -> tuple[Path, int]:
        """A folder in two equal halves, and its count of files: enough that the start of a thread does not show."""
        paths = [module.path for module in self.real_modules()["typical"] if module.env == "vulkan1.3"]
        root, folders = self.work / "files", ["a/1", "a/2", "b/1", "b/2"]
        for folder in (root / name for name in folders):
            if not folder.exists():
                folder.mkdir(parents=True)
                for number, path in enumerate(paths):
                    (folder / f"{number}.spv").write_bytes(path.read_bytes())
        return root, len(folders) * len(paths)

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
                common = [self.spry, *tool.split(), "--target-env=vulkan1.3", "--scalar-block-layout"]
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

    add_choice("--parts", ["speed", "growth", "threads"])
    add_choice("--jobs", [*JOBS, *PASSES, *COMMANDS])
    add_choice("--sets", ["typical", "large"])
    add_choice("--shapes", list(shapes.SHAPES))
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take one typical module in N")
    parser.add_argument("--every-large", type=int, default=1, metavar="N", help="take one large module in N")
    parser.add_argument("--size", type=int, default=1500, metavar="N", help="the smaller size of each shape")
    parser.add_argument("--alone", action="store_true", help="leave SPIRV-Tools out")
    parser.add_argument("--chart", type=Path, help="where to draw the chart; BUILD/bench/speed.svg by default")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a build with the target bench_programs")
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared", help="the modules, and get-peer")
    options = parser.parse_args()
    if options.parts != ["growth"] and not (options.shared / "data").is_dir():
        parser.error(f"the real modules are not in {options.shared}; give --shared, or run --parts growth alone")
    bench = Bench(options)
    for part in options.parts:
        getattr(bench, part)()
    print("".join(f"\n- {failure}" for failure in bench.failures))
    return any(failure.startswith("Spry") for failure in bench.failures)


if __name__ == "__main__":
    sys.exit(main())
