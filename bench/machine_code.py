#!/usr/bin/env python3
"""Compiles what each optimizer leaves for a Radeon, and compares the machine code. docs/gpu.md has the results.

It needs Mesa's RADV, and no GPU. A module counts if it is a vertex, fragment or compute shader of which SPIRV-Tools' -O
leaves at least 20 machine instructions. The optimized modules and the driver's figures are kept in the work folder, so
a second run compiles only what has changed. Remove that folder after updating the driver.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import statistics
import struct
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import inputs
from inputs import ROOT, Module
from tables import print_header, print_row

LEAST_INSTRUCTIONS, NAMED, BATCH = 20, 5, 100
OP_ENTRY_POINT, OP_FUNCTION, OP_MATRIX_TIMES_MATRIX, OP_LOOP_MERGE, VERTEX = 15, 54, 146, 246, 0
LINE_MARKERS = (8, 317)
# The driver's names, and ours.
FIGURES = {
    "Instructions": "machine instructions",
    "VGPRs": "vector registers",
    "Inverse Throughput": "estimated cycles",
    "Latency": "estimated latency",
}
Figures = dict[str, int]


class Result(NamedTuple):
    name: str
    source: Path
    spry: Figures
    peer: Figures

    def ratio(self, figure: str) -> float:
        return max(self.spry[figure], 1) / max(self.peer[figure], 1)

    def both(self, figure: str) -> str:
        return f"{self.name} ({self.spry[figure]} to {self.peer[figure]})"


def opcodes(module: bytes) -> Iterator[tuple[int, int]]:
    """Each instruction's opcode and first operand."""
    words = (*struct.unpack(f"<{len(module) // 4}I", module), 0)
    at = 5
    while at < len(words) - 1:
        yield words[at] & 0xFFFF, words[at + 1]
        at += words[at] >> 16


def multiplies_matrices_per_vertex(path: Path) -> bool:
    found = list(opcodes(path.read_bytes()))
    return (OP_ENTRY_POINT, VERTEX) in found and any(opcode == OP_MATRIX_TIMES_MATRIX for opcode, _ in found)


def name_of(module: Module) -> str:
    return f"{module.path.parent.name}/{module.path.stem}"


def optimize(program: Path, recipe: str, modules: Sequence[Module], folder: Path) -> dict[Module, Path]:
    """The outputs, of the modules on which it succeeds. An empty file records a failure."""
    outputs, built = {}, program.stat().st_mtime
    for module in modules:
        path = folder / f"{name_of(module)}.spv"
        if not path.exists() or path.stat().st_mtime < max(built, module.path.stat().st_mtime):
            command = [str(program), recipe, *module.flags(), str(module.path), "-o", "-"]
            done = subprocess.run(command, capture_output=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"" if done.returncode else done.stdout)
        if path.stat().st_size:
            outputs[module] = path
    return outputs


class Driver:
    """The figures of each module that it has compiled, by the module's hash; none where it could not."""

    def __init__(self, tool: Path, store: Path) -> None:
        self.tool, self.store = tool, store
        rows = store.read_text().splitlines() if store.exists() else []
        self.known: dict[str, Figures] = dict(map(json.loads, rows))

    def compile(self, paths: dict[str, Path]) -> None:
        done = subprocess.run([self.tool, *paths.values()], capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        with self.store.open("a") as store:
            for (key, path), line in zip(paths.items(), done.stdout.splitlines(), strict=True):
                fields = (field.split("=") for field in line.split("\t")[2:])
                figures = {name: int(value) for name, value in fields}
                if figures:
                    found = [opcode for opcode, _ in opcodes(path.read_bytes())]
                    code = [opcode for opcode in found[found.index(OP_FUNCTION) :] if opcode not in LINE_MARKERS]
                    figures |= {"SPIR-V": len(code), "loops": code.count(OP_LOOP_MERGE)}
                self.known[key] = figures
                print(json.dumps([key, figures]), file=store)

    def figures(self, outputs: dict[Module, Path]) -> dict[Module, Figures]:
        keys = {module: hashlib.sha256(path.read_bytes()).hexdigest() for module, path in outputs.items()}
        new = list({key: outputs[module] for module, key in keys.items() if key not in self.known}.items())
        for first in range(0, len(new), BATCH):
            self.compile(dict(new[first : first + BATCH]))
        return {module: self.known[key] for module, key in keys.items() if self.known[key]}


def print_means(title: str, results: Sequence[Result]) -> None:
    figures = {**FIGURES, "SPIR-V": "SPIR-V instructions in functions"}
    print_header(f"{title}, over SPIRV-Tools' -O, on {len(results)} shaders.", "", "geometric mean", "fewer", "more")
    for figure, label in figures.items():
        ratios = [result.ratio(figure) for result in results]
        fewer, more = sum(ratio < 1 for ratio in ratios), sum(ratio > 1 for ratio in ratios)
        print_row([label, f"**{statistics.geometric_mean(ratios):.3f}**", fewer, more])
    scratch = [result.spry["Scratch size"] - result.peer["Scratch size"] for result in results]
    print_row(["scratch memory", "-", sum(each < 0 for each in scratch), sum(each > 0 for each in scratch)])


def print_extremes(results: Sequence[Result], named: int) -> None:
    def show(label: str, figure: str, chosen: Sequence[Result]) -> None:
        listed = ", ".join(result.both(figure) for result in chosen[:named]) + ", ..." * (len(chosen) > named)
        print(f"- {label}: {listed or 'none'}")

    def above(figure: str, ratio: float) -> list[Result]:
        return sorted((each for each in results if each.ratio(figure) > ratio), key=lambda each: -each.ratio(figure))

    longer = above("Instructions", 1.05)
    unrolled = [result for result in longer if result.spry["loops"] < result.peer["loops"]]
    print()
    show("Shortest", "Instructions", above("Instructions", 0)[::-1][:named])
    show("Over 5% longer", "Instructions", [result for result in longer if result not in unrolled])
    show("Over 5% longer, with a loop unrolled", "Instructions", unrolled)
    show("More registers", "VGPRs", above("VGPRs", 1))
    show("More scratch memory", "Scratch size", above("Scratch size", 1))


def compare(
    spry: Path,
    peer: Path,
    modules: Sequence[Module],
    work: Path,
    recipes: Sequence[str] = ("-O", "-Ofast"),
    named: int = NAMED,
    tool: Path = ROOT / "tools/machine-code",
) -> list[str]:
    """Takes the prefixes that hold each side's bin. Prints the tables, and returns Spry's failures."""
    work.mkdir(parents=True, exist_ok=True)
    driver = Driver(tool, work / "figures.jsonl")
    theirs = driver.figures(optimize(peer / "bin/spirv-opt", "-O", modules, work / "peer"))
    counted = [module for module, figures in theirs.items() if figures["Instructions"] >= LEAST_INSTRUCTIONS]
    failures = []
    for recipe in recipes:
        ours = driver.figures(optimize(spry / "bin/spirv-opt", recipe, counted, work / f"spry{recipe}"))
        lost = [name_of(module) for module in counted if module not in ours]
        if lost:
            failures.append(f"Spry's {recipe} gives no machine code for {len(lost)} modules: {', '.join(lost[:named])}")
        results = [Result(name_of(module), module.path, ours[module], theirs[module]) for module in ours]
        if not results:
            continue
        print_means(f"Spry's {recipe}", results)
        print_extremes(results, named)
        vertex = [result for result in results if multiplies_matrices_per_vertex(result.source)]
        if vertex and recipe == "-Ofast":
            print_means("The same for vertex shaders that multiply matrices", vertex)
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--recipes", nargs="+", default=["O", "Ofast"], metavar="NAME", help="O and Ofast by default")
    parser.add_argument("--only", default="", metavar="TEXT", help="take the modules whose names hold this")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take one module in N")
    parser.add_argument("--named", type=int, default=NAMED, metavar="N", help="how many shaders to name in each list")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a build of Spry")
    parser.add_argument("--work", type=Path, help="BUILD/bench/machine-code by default")
    parser.add_argument("--modules", type=Path, metavar="FOLDER", help="by default, those of SPRY_TEST_DATA")
    parser.add_argument("--target-env", default="vulkan1.3", metavar="ENV", help="theirs; vulkan1.3 by default")
    parser.add_argument("--peer", type=Path, help="a prefix with SPIRV-Tools; tools/get-peer's by default")
    options = parser.parse_args()
    work = options.work or options.build / "bench/machine-code"
    if options.modules:
        sets = inputs.from_folder(options.modules, options.target_env, work / "given")
    elif os.environ.get("SPRY_TEST_DATA"):
        sets = inputs.from_test_data(Path(os.environ["SPRY_TEST_DATA"]), work / "given")
    else:
        parser.error("give --modules, or set SPRY_TEST_DATA")
    modules = [module for each in sets.values() for module in each if options.only in name_of(module)]
    peer = options.peer or Path(subprocess.check_output([ROOT / "tools/get-peer"], text=True).strip(), "tools")
    recipes = [f"-{recipe}" for recipe in options.recipes]
    failures = compare(options.build, peer, modules[:: options.every], work, recipes, options.named)
    print("".join(f"\n- {failure}" for failure in failures))
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
