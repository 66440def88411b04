"""Runs random shaders on lavapipe before and after optimization: a judge that shares no code with Spry.

The peer's validator checks each output. Spry's interpreter is held against lavapipe in the same way.
"""

import argparse
import functools
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from generator import generate

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SPRY_BUILD", ROOT / "build"))
TOOLS = ROOT / "tools"
TARGETS = ["vulkan1.0", "vulkan1.1", "vulkan1.3"]
BATCH = 20
DEBUG_EVERY = 4
NOT_JUDGED = "not judged: the shader is invalid, or lavapipe fails on it, before it is optimized"


class Fault(Exception):
    pass


def run(*command, stdin=None):
    """The output of a command that must succeed without a complaint."""
    try:
        done = subprocess.run(list(map(str, command)), input=stdin, capture_output=True, text=True, timeout=300)
    except subprocess.TimeoutExpired:
        raise Fault(f"{Path(command[0]).name} did not end") from None
    if done.returncode:
        raise Fault(f"{Path(command[0]).name} failed ({done.returncode}): {(done.stderr or done.stdout).strip()}")
    return done.stdout


@functools.cache
def peer():
    return Path(run(TOOLS / "get-peer").strip()) / "tools" / "bin"


def spry(*arguments, stdin=None):
    return run(BUILD / "bin" / "spry", *arguments, stdin=stdin)


def compile_glsl(source, output, target, *flags):
    run(peer() / "glslang", "-V", "--target-env", target, *flags, source, "-o", output)
    return output


def optimize(module, output, target, recipe):
    spry("opt", recipe, "--verify", f"--target-env={target}", module, "-o", output)


def dispatch(modules):
    """From each module to a hash of the buffer that it leaves; None if the driver fails on it."""
    hashes = {}
    while modules:
        done = subprocess.run([TOOLS / "dispatch", *modules], capture_output=True, text=True, timeout=1200)
        finished = done.stdout.split()
        hashes |= dict(zip(modules, [*finished, None]))
        modules = modules[len(finished) + 1 :]
    return hashes


def interpreted_hash(module):
    """What dispatch would print, had the interpreter run in place of the driver. --check must find nothing."""
    words, state = [], 2463534242
    for i in range(4096):
        state ^= state << 13 & 0xFFFFFFFF
        state ^= state >> 17
        state ^= state << 5 & 0xFFFFFFFF
        words.append(state if i % 3 else state % 9)
    buffer = module.with_suffix(".buffer")
    buffer.write_bytes(struct.pack(f"<{len(words)}I", *words))
    spry("run", "--check", f"--file=0:0={buffer}", f"--save=0:0={buffer}", module)
    words = struct.unpack(f"<{len(words)}I", buffer.read_bytes())
    hash = 14695981039346656037
    for word in words:
        hash = (hash ^ word) * 1099511628211 % 2**64
    return f"{hash:016x}"


def variant(source, target):
    """A variant with the shader's own values, of a module that was prepared with other defaults."""
    constants = re.compile(r"(constant_id = (\d)\) const (\w+) \w+ = )(\d+|true|false)")
    other = source.with_suffix(".other.comp")
    flipped = {"true": "false", "false": "true"}
    other.write_text(constants.sub(lambda found: found[1] + flipped.get(found[4], "5"), source.read_text()))
    values = " ".join(f"{found[2]}={found[4]}" for found in constants.finditer(source.read_text()))
    output = source.with_suffix(".variant.spv")
    module = compile_glsl(other, other.with_suffix(".spv"), target)
    flags = "--verify", f"--target-env={target}", "-o", source.parent
    spry("specialize", "--variants", "-", *flags, module, stdin=f"{output.name} {values}")
    run(peer() / "spirv-val", "--target-env", target, output)
    return output


def prepare(seed, folder, optimizer):
    """Returns the module to run and what it must agree with, a module or a hash, for each check of one shader."""
    target = TARGETS[seed % len(TARGETS)]
    source = folder / f"{seed}.comp"
    source.write_text(generate(seed))
    plain = compile_glsl(source, folder / f"{seed}.spv", target)
    try:
        run(peer() / "spirv-val", "--target-env", target, plain)
    except Fault:  # glslang can put an operation into OpSpecConstantOp that does not belong there
        raise Fault(NOT_JUDGED) from None
    jobs = [(plain, "-O"), (plain, "-Os")]
    if seed % DEBUG_EVERY == 0:
        debug = compile_glsl(source, folder / f"{seed}.debug.spv", target, "-gVS")
        jobs.append((debug, "-Os" if seed // DEBUG_EVERY % 2 else "-O"))
    checks = [(plain, interpreted_hash(plain)), (variant(source, target), plain)]
    for module, recipe in jobs:
        output = module.with_suffix(f".{recipe[1:]}.spv")
        try:
            optimizer(module, output, target, recipe)
            run(peer() / "spirv-val", "--target-env", target, output)
        except Fault as fault:
            raise Fault(f"{output.name}: {fault}") from None
        checks.append((output, plain))
    return checks


def judge(seeds, optimizer=optimize, keep=None):
    """From each seed that fails to the reason. The files of those seeds are copied to the folder `keep`."""
    faults, checks = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        for seed in seeds:
            try:
                checks[seed] = prepare(seed, Path(folder), optimizer)
            except Fault as fault:
                faults[seed] = str(fault)
        named = [item for pairs in checks.values() for pair in pairs for item in pair if isinstance(item, Path)]
        one_of_each = {module.read_bytes(): module for module in named}
        hashes = dispatch(list(one_of_each.values()))
        for seed, pairs in checks.items():
            for pair in pairs:
                got, wanted = (hashes[one_of_each[x.read_bytes()]] if isinstance(x, Path) else x for x in pair)
                if not wanted or (not got and not isinstance(pair[1], Path)):
                    faults[seed] = NOT_JUDGED
                elif not got:
                    faults[seed] = f"lavapipe fails on {pair[0].name}"
                elif got != wanted:
                    other = pair[1].name if isinstance(pair[1], Path) else "the interpreter"
                    faults[seed] = f"{pair[0].name} on lavapipe differs from {other}"
        for seed in faults if keep else ():
            keep.mkdir(parents=True, exist_ok=True)
            for file in Path(folder).glob(f"{seed}.*"):
                shutil.copy(file, keep)
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=5000, help="how many shaders")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--keep", type=Path, default=BUILD / "judge", help="where the files of a failure go")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.count)
    batches = [seeds[at : at + BATCH] for at in range(0, len(seeds), BATCH)]
    reasons = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for faults in pool.map(functools.partial(judge, keep=options.keep), batches):
            reasons += faults.values()
            for seed, reason in sorted(faults.items()):
                print(f"seed {seed}: {reason}", flush=True)
    skipped = reasons.count(NOT_JUDGED)
    failed = len(reasons) - skipped
    print(f"{len(seeds) - len(reasons)} shaders agree, {failed} fail, {skipped} not judged")
    if reasons:
        print(f"their files are in {options.keep}")
    return 1 if failed or skipped > len(seeds) // 20 else 0  # more than a few, and the driver is broken


if __name__ == "__main__":
    sys.exit(main())
