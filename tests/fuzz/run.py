"""Runs each libFuzzer target for a time, two or more at once. Copy what one finds into tests/fuzz/findings/."""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGETS = re.findall(r'\{"(\w+)", \w+', (HERE / "targets.c").read_text())


def fuzz(options, target):
    corpus = options.build / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    seeds = options.seeds / ("text" if target == "assemble" else "binary")
    prefix = f"{options.build}/{target}-"
    flags = [f"-max_total_time={options.seconds}", f"-runs={options.runs}", f"-seed={options.seed}"]
    # Unrolling up to its limit takes half a second in a release, and 50 times that with sanitizers and the verifier.
    flags += ["-timeout=60", "-entropic_scale_per_exec_time=1"]
    flags += ["-max_len=16384", "-rss_limit_mb=4096", f"-artifact_prefix={prefix}"]
    command = [options.build / "tests/fuzz/fuzzer", *flags, corpus, seeds]
    env = {**os.environ, "SPRY_FUZZ_TARGET": target, "SPRY_FUZZ_PREFIX": prefix}
    done = subprocess.run(command, env=env, stderr=subprocess.PIPE, text=True, errors="replace")
    errors = re.findall(r"^internal error: .*(?:\n  .*)*", done.stderr, re.MULTILINE)
    ending = re.split(r"^#\d+\s", done.stderr, flags=re.MULTILINE)[-1]
    print(f"{target}:", *errors, ending.strip() if done.returncode else ending.partition("\n")[0], sep="\n", flush=True)
    return done.returncode == 0 and not errors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build with SPRY_FUZZ")
    parser.add_argument("seeds", type=Path, help="what the tests saved with SPRY_SEEDS set")
    parser.add_argument("targets", nargs="*", default=TARGETS, help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--runs", type=int, default=-1, help="end a target sooner, after this many inputs")
    parser.add_argument("--seed", type=int, default=0, help="0 for a random one")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    if not set(options.targets) <= set(TARGETS):
        parser.error("the targets are " + ", ".join(TARGETS))
    with ThreadPoolExecutor(options.jobs) as pool:
        return not all(list(pool.map(lambda target: fuzz(options, target), options.targets)))


if __name__ == "__main__":
    sys.exit(main())
