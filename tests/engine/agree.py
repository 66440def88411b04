"""agree.py FOLDER [EVERY]: holds 'spry reflect' against SPIRV-Cross's --reflect, on a sample of modules."""

import json
import subprocess
import sys
from pathlib import Path

from support import run

GROUPS = {
    "textures": {"combined_image_sampler", "uniform_texel_buffer"},
    "separate_images": {"sampled_image", "uniform_texel_buffer"},
    "separate_samplers": {"sampler"},
    "images": {"storage_image", "storage_texel_buffer"},
    "ssbos": {"storage_buffer"},
    "ubos": {"uniform_buffer"},
    "subpass_inputs": {"input_attachment"},
    "acceleration_structures": {"acceleration_structure"},
}
MODES = {"vert": 1, "tesc": 2, "tese": 4, "geom": 8, "frag": 16, "comp": 32, "task": 64, "mesh": 128}
NUMBERS = {"float", "int", "uint", "double"} | {f"{kind}vec{n}" for kind in ("", "i", "u", "d") for n in (2, 3, 4)}


def lengths_agree(ours, theirs):
    """SPIRV-Cross lists the innermost length first, and gives an id for one that is a specialization constant."""
    mine, lengths = ours.get("array", []), theirs.get("array", [])[::-1]
    return len(mine) == len(lengths) and all(d.get("specialized") or d["length"] == n for d, n in zip(mine, lengths))


def member_faults(ours, theirs, types):
    members = types.get(theirs["type"], {}).get("members", [])
    if len(members) != len(ours["members"]):
        yield f"members of {ours['type']}"
    for mine, member in zip(ours["members"], members):
        if mine["kind"] == "pointer":
            facts = [mine["offset"]], [member["offset"]]
        else:
            stride = mine["array"][0].get("stride") if "array" in mine else None
            facts = (
                [mine.get("offset"), mine.get("matrix_stride"), mine.get("row_major", False), stride, True],
                [member.get("offset"), member.get("matrix_stride"), member.get("row_major", False)]
                + [member.get("array_stride"), lengths_agree(mine, member)],
            )
        if facts[0] != facts[1] or (member["type"] in NUMBERS and mine["type"] not in (member["type"], "pointer")):
            yield f"member {mine} against {member}"
        if mine["kind"] == "struct":
            yield from member_faults(mine, member, types)


def descriptor_faults(descriptor, theirs, group, types):
    field = descriptor["field"]
    if descriptor["type"] not in GROUPS[group] or not lengths_agree(field, theirs):
        yield "type or count"
    elif descriptor.get("input_attachment") != theirs.get("input_attachment_index"):
        yield "input attachment"
    elif (theirs.get("readonly") and descriptor["written"]) or (theirs.get("writeonly") and descriptor["read"]):
        yield "access"
    elif "block_size" in theirs:
        yield from member_faults(field, theirs, types)
        # SPIRV-Cross takes a block to end with its last member, which need not have the highest offset.
        offsets = [member["offset"] for member in field["members"]]
        if field["size"] != theirs["block_size"] and offsets == sorted(offsets):
            yield f"size {field['size']} against {theirs['block_size']}"


def faults(ours, theirs):
    types, entry = theirs.get("types", {}), ours["entry_points"][0]
    for mine in ours["entry_points"]:
        same = [e for e in theirs["entryPoints"] if e["name"] == mine["name"]]
        same = [e for e in same if MODES.get(e["mode"], mine["vk_stage"]) == mine["vk_stage"]]
        if not same:
            yield f"entry point {mine['name']}"
        elif "workgroup_size" in same[0]:
            ids = mine.get("workgroup_size_ids", [None] * 3)
            size = [n if id is None else id for n, id in zip(mine.get("workgroup_size", [0] * 3), ids)]
            has_ids = any(mode["name"] == "LocalSizeId" for mode in mine["modes"])
            if size != same[0]["workgroup_size"] and not has_ids:
                yield f"workgroup size {size} against {same[0]['workgroup_size']}"
    slots = set()
    for group in GROUPS:
        for resource in (resource for resource in theirs.get(group, []) if "binding" in resource):
            slot = resource.get("set", 0), resource["binding"]
            slots.add(slot)
            candidates = [d for d in ours["descriptors"] if (d["set"], d["binding"]) == slot]
            found = [list(descriptor_faults(d, resource, group, types)) for d in candidates] or [["missing"]]
            yield from (f"{group} {slot}: {fault}" for fault in min(found, key=len))
    yield from (f"extra {d['name']}" for d in entry["descriptors"] if (d["set"], d["binding"]) not in slots)
    for block in theirs.get("push_constants", []):
        found = [list(member_faults(mine["field"], block, types)) for mine in ours["push_constants"]]
        yield from min(found or [["no push constants"]], key=len)
    for direction in ("inputs", "outputs"):
        mine = {(v["location"], v["field"]["type"], v.get("block")) for v in entry[direction] if "location" in v}
        given = {(v["location"], v["type"]) for v in theirs.get(direction, []) if "location" in v}
        plain = {(location, type) for location, type, block in mine if type in NUMBERS and block is None}
        if plain != {(location, type) for location, type in given if type in NUMBERS}:
            yield f"{direction}: {plain} against {given}"
    for constant in theirs.get("specialization_constants", []):
        defaults = [json.loads(mine["default"]) for mine in ours["spec_constants"] if mine["id"] == constant["id"]]
        wanted = constant.get("default_value")
        if wanted is not None and not any(abs(default - wanted) <= 1e-6 * abs(wanted) for default in defaults):
            yield f"constant {constant} against {defaults}"


def main():
    paths = sorted(Path(sys.argv[1]).rglob("*.spv"))[:: int(sys.argv[2]) if len(sys.argv) > 2 else 1]
    compared = failed = 0
    for line in run("spry", "reflect", "--format=json", *paths).stdout.splitlines():
        ours = json.loads(line)
        cross = subprocess.run(["spirv-cross", ours["file"], "--reflect"], capture_output=True)
        if cross.returncode or not ours["entry_points"]:
            continue
        found = list(faults(ours, json.loads(cross.stdout, strict=False)))
        compared += 1
        failed += bool(found)
        for fault in found[:3]:
            print(f"{ours['file']}: {fault}")
    print(f"{len(paths)} modules: {compared} compared, {failed} differ")
    return failed > 0 or compared < 0.8 * len(paths)


if __name__ == "__main__":
    sys.exit(main())
