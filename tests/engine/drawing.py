"""Draws pipelines on lavapipe before and after 'spry pipeline', with the program of examples/engine."""

import argparse
import array
import json
import math
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from chains import make_chain
from support import output, run

PEER = Path(os.environ.get("SPRY_PEER", Path.home() / ".cache/spry-peer"))
ICD = next((PEER / "driver/share/vulkan/icd.d").glob("lvp*.json"))
STAGES = ["task", "mesh", "vert", "tesc", "tese", "geom", "frag"]


def draw(program, modules):
    """The numbers that were drawn, or None if the program cannot make up what the stages need."""
    environment = {
        **os.environ,
        "VK_DRIVER_FILES": str(ICD),
        "GALLIVM_PERF": "nopt",
        "MESA_SHADER_CACHE_DISABLE": "true",
    }
    done = subprocess.run([program, *modules], capture_output=True, env=environment, timeout=120)
    return None if done.returncode else array.array("f", done.stdout)


def differences(before, after):
    """Optimized arithmetic rounds differently, which can also move a pixel across an edge or a threshold."""
    return sum(
        not math.isclose(a, b, rel_tol=2e-3, abs_tol=2e-3) and math.isfinite(a)
        for a, b in zip(before, after, strict=True)
    )


def reflect(modules):
    return [json.loads(output("spry", "reflect", "--format=json", module)) for module in modules]


def seen_by_application(stages):
    def places(variables):
        return {(v["location"], v["component"], v["index"], v.get("format")) for v in variables if "location" in v}

    bindings = [[(d["set"], d["binding"], d["type"], d["count"]) for d in stage["descriptors"]] for stage in stages]
    ranges = [[(block["offset"], block["size"]) for block in stage["push_constants"]] for stage in stages]
    return (
        places(stages[0]["entry_points"][0]["inputs"]),
        places(stages[-1]["entry_points"][0]["outputs"]),
        bindings,
        ranges,
    )


def locations(stages):
    ends = (
        [v["location"] + v["location_count"] for v in s["entry_points"][0]["outputs"] if "location" in v]
        for s in stages
    )
    return sum(max(each, default=0) for each in list(ends)[:-1])


def judge(program, modules, folder, tally):
    """Returns what is wrong, or None."""
    done = run("spry", "pipeline", "--target-env=vulkan1.3", *modules, "-o", folder / "out")
    if done.returncode:
        return done.stderr.decode()
    trimmed = [folder / "out" / module.name for module in modules]
    for module in trimmed:
        valid = subprocess.run([PEER / "tools/bin/spirv-val", "--target-env", "vulkan1.3", module], capture_output=True)
        if valid.returncode:
            return valid.stderr.decode()
    again = run("spry", "pipeline", "--check", *trimmed)
    if again.returncode:
        return "the outputs do not fit: " + again.stderr.decode()
    old, new = reflect(modules), reflect(trimmed)
    if seen_by_application(old) != seen_by_application(new):
        return "what the application sees has changed"
    tally.update({"pipelines": 1, "locations before": locations(old), "locations after": locations(new)})
    before = draw(program, modules)
    if not before or len(set(before)) < 8:
        return None
    tally["drawn"] += 1
    after = draw(program, trimmed)
    if not after or differences(before, after) > len(before) // 200:
        return f"{differences(before, after)} of {len(before)} numbers differ" if after else "it no longer draws"
    return None


def random_pipelines(seeds, folder):
    for seed in seeds:
        modules, chain = [], make_chain(seed)
        for stage, text in chain.items():
            source = folder / f"random.{stage}"
            source.write_text(text)
            modules.append(folder / f"random.{stage}.spv")
            flags = [["--target-env", "vulkan1.3"], ["-g"], ["-gVS"], []][0 if "mesh" in chain else seed // 6 % 4]
            subprocess.run([PEER / "tools/bin/glslang", "--quiet", "-V", *flags, source, "-o", modules[-1]], check=True)
        yield f"seed {seed}", modules


def real_pipelines(root, every):
    """The stages of nearly every sample have one name, but for their extensions."""
    for fragment in sorted(root.glob("samples-*/*.frag.spv"))[::every]:
        modules = [fragment.with_name(fragment.name.replace(".frag.", f".{stage}.")) for stage in STAGES]
        modules = [module for module in modules if module.exists()]
        lacks_stages = fragment.name.startswith(("displacement-base.", "viewportarray-scene."))
        is_invalid = fragment.match("samples-glsl/meshshader-meshshader.*")
        if modules[0].suffixes[-2] in (".vert", ".task", ".mesh") and not lacks_stages and not is_invalid:
            yield str(fragment), modules


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 0), metavar=("FIRST", "END"))
    parser.add_argument("--real", type=Path, help="a folder of the real modules")
    parser.add_argument("--every", type=int, default=1)
    arguments = parser.parse_args()
    tally = Counter()
    with tempfile.TemporaryDirectory() as name:
        real = real_pipelines(arguments.real, arguments.every) if arguments.real else ()
        for source in (random_pipelines(range(*arguments.seeds), Path(name)), real):
            for title, modules in source:
                fault = judge(arguments.program, modules, Path(name), tally)
                tally["faults"] += bool(fault)
                if fault:
                    print(f"{title}: {fault}", flush=True)
    print(", ".join(f"{name}: {count}" for name, count in tally.items()))
    return tally["faults"] > 0 or 2 * tally["drawn"] <= tally["pipelines"]


if __name__ == "__main__":
    sys.exit(main())
