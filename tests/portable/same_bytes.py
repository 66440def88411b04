"""Checks that two builds give the same bytes: runs the program digest of each on the same inputs, and compares.

The inputs are random arithmetic on constants, an example, and a sample of any folders that are named. Those on which
the builds differ are saved.
"""

import argparse
import collections
import random
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# Operations on floats, by their count of operands. The first kind is defined for 64 bits too.
EXACT = {
    1: "OpFNegate Round RoundEven Trunc FAbs FSign Floor Ceil Fract Sqrt InverseSqrt Normalize",
    2: "OpFAdd OpFSub OpFMul OpFDiv OpFRem OpFMod FMin FMax NMin NMax Step Distance Reflect",
    3: "FClamp NClamp FMix SmoothStep Fma FaceForward Refract",
}
NARROW = {
    1: "OpQuantizeToF16 Radians Degrees Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Exp Log Exp2 Log2",
    2: "Atan2 Pow",
}
SPECIAL = ["0", "-0.0", "1", "-1", "0.5", "0x1p+{top}", "-0x1p+{top}", "0x1.8p+{top}", "0x1p-{top}"]


def constant(rng, width):
    top = 1 << {16: 4, 32: 7, 64: 10}[width]
    if rng.random() < 0.15:
        return rng.choice(SPECIAL).format(top=top)
    return repr(rng.uniform(-1, 1) * rng.choice([1, 1, 4, 100, 1e-3, 6e4]))


def arithmetic(rng, width, operation, arity):
    """A shader that stores the operation's result for many constants."""
    count, size = 48, width // 8
    constants = [f"%k{i} = OpConstant %float {constant(rng, width)}" for i in range(count + arity)]
    constants += [f"%i{i} = OpConstant %uint {i}" for i in range(count + 1)]
    head = f"{operation} %float" if operation.startswith("Op") else f"OpExtInst %float %glsl {operation}"
    code = [
        f"%v{i} = {head} {' '.join(f'%k{i + j}' for j in range(arity))}\n"
        f"%p{i} = OpAccessChain %cell %buffer %i0 %i{i}\nOpStore %p{i} %v{i}"
        for i in range(count)
    ]
    lines = [
        "OpCapability Shader\nOpCapability Float16\nOpCapability Float64\nOpCapability StorageBuffer16BitAccess",
        '%glsl = OpExtInstImport "GLSL.std.450"\nOpMemoryModel Logical GLSL450',
        'OpEntryPoint GLCompute %main "main" %buffer\nOpExecutionMode %main LocalSize 1 1 1',
        f"OpDecorate %array ArrayStride {size}\nOpDecorate %block Block\nOpMemberDecorate %block 0 Offset 0",
        "OpDecorate %buffer DescriptorSet 0\nOpDecorate %buffer Binding 0",
        f"%void = OpTypeVoid\n%action = OpTypeFunction %void\n%uint = OpTypeInt 32 0\n%float = OpTypeFloat {width}",
        *constants,
        f"%array = OpTypeArray %float %i{count}\n%block = OpTypeStruct %array",
        "%pointer = OpTypePointer StorageBuffer %block\n%cell = OpTypePointer StorageBuffer %float",
        "%buffer = OpVariable %pointer StorageBuffer\n%main = OpFunction %void None %action\n%start = OpLabel",
        *code,
        "OpReturn\nOpFunctionEnd\n",
    ]
    return "\n".join(lines).encode()


def gather(folders, most):
    """The inputs, by name."""
    rng = random.Random(1)
    inputs = {
        f"{operation}-{width}.spvasm": arithmetic(rng, width, operation, arity)
        for operations, widths in ((EXACT, (16, 32, 64)), (NARROW, (16, 32)))
        for arity, names in operations.items()
        for operation in names.split()
        for width in widths
    }
    inputs["tint.spvasm"] = (ROOT / "examples/tint.spvasm").read_bytes()
    for folder in folders:
        paths = sorted(path for path in folder.rglob("*") if path.is_file() and 0 < path.stat().st_size < 50_000)
        if not paths:
            sys.exit(f"there is no input in {folder}")
        for path in rng.sample(paths, min(most, len(paths))):
            inputs["-".join(path.relative_to(folder.parent).parts)] = path.read_bytes()
    return inputs


def digest(command, pack):
    """A line for each input and job: their number and name, the status, and a hash."""
    done = subprocess.run([*command, pack], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    lines = [tuple(line.split()) for line in done.stdout.splitlines()]
    if done.returncode:
        sys.exit(f"{command[-1]} ended with {done.returncode}, after {lines[-1:]}")
    return lines


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", nargs="+", help="runs the digest under test")
    parser.add_argument("--expected", required=True, metavar="PROGRAM", help="the digest that is held to be right")
    parser.add_argument("--work", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--inputs", type=Path, nargs="*", default=[], metavar="FOLDER", help="modules or assembly")
    parser.add_argument("--most", type=int, default=250, metavar="N", help="the size of each folder's sample")
    options = parser.parse_args()
    inputs = gather(options.inputs, options.most)
    options.work.mkdir(parents=True, exist_ok=True)
    # Two packs, for two cores.
    parts = [list(inputs)[first::2] for first in range(2)]
    packs = [options.work / f"{number}.pack" for number in range(len(parts))]
    for names, pack in zip(parts, packs):
        pack.write_bytes(b"".join(struct.pack("<I", len(d)) + d + bytes(-len(d) % 4) for d in map(inputs.get, names)))
    with ThreadPoolExecutor() as pool:
        ours, theirs = (pool.map(partial(digest, each), packs) for each in (options.command, [options.expected]))
    differing, succeeded = collections.defaultdict(list), 0
    for names, got, expected in zip(parts, ours, theirs):
        succeeded += sum(status == "0" for _, _, status, _ in expected)
        for number, job in sorted({line[:2] for line in set(got) ^ set(expected)}):
            name = names[int(number)]
            differing[job].append(name)
            (options.work / name).write_bytes(inputs[name])
    for job, names in differing.items():
        print(f"{job} differs on {len(names)} in {options.work}: {' '.join(names[:8])}")
    print(f"{len(inputs)} inputs, {succeeded} successful calls, {sum(map(len, differing.values()))} differences")
    return bool(differing) or succeeded < len(inputs)


if __name__ == "__main__":
    sys.exit(main())
