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
    flags = [f"-max_total_time={options.seconds}", "-max_len=16384", "-timeout=20", "-rss_limit_mb=4096"]
    flags += [f"-seed={options.seed}", f"-artifact_prefix={options.build}/{target}-"]
    command = [options.build / "tests/fuzz/fuzzer", *flags, corpus, seeds]
    env = {**os.environ, "SPRY_FUZZ_TARGET": target}
    done = subprocess.run(command, env=env, stderr=subprocess.PIPE, text=True, errors="replace")
    lines = [line for line in done.stderr.splitlines() if not line.startswith("#") or "DONE" in line]
    print(f"{target}:", "\n".join(lines[-70:] if done.returncode else [x for x in lines if "DONE" in x]), flush=True)
    return done.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build with SPRY_FUZZ")
    parser.add_argument("seeds", type=Path, help="what the tests saved with SPRY_SEEDS set")
    parser.add_argument("targets", nargs="*", default=TARGETS, help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--seed", type=int, default=0, help="0 for a random one")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    if not set(options.targets) <= set(TARGETS):
        parser.error("the targets are " + ", ".join(TARGETS))
    with ThreadPoolExecutor(options.jobs) as pool:
        return not all(list(pool.map(lambda target: fuzz(options, target), options.targets)))


if __name__ == "__main__":
    sys.exit(main())
