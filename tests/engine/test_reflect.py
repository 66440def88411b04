"""spry reflect and spry stats."""

import itertools
import json
import struct
import tempfile
import unittest
from pathlib import Path

from support import TESTS, assemble, optimize, output, run

SAMPLE = (TESTS / "engine/resources.spvasm").read_text()
HEAD = 'OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main"\n'
TYPES = "%void = OpTypeVoid %fn = OpTypeFunction %void %float = OpTypeFloat 32\n"
MAIN = "%main = OpFunction %void None %fn %l = OpLabel OpReturn OpFunctionEnd"


def reflect(text):
    return json.loads(output("spry", "reflect", "--format", "json", stdin=assemble(text)))


def access(thing):
    return "".join(letter for letter, key in zip("urw", ("used", "read", "written")) if thing[key])


def accesses(things):
    return {thing["name"]: access(thing) for thing in things}


def pick(things, *keys):
    return [tuple(thing.get(key) for key in keys) for thing in things]


class Reflection(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.all = reflect(SAMPLE)
        cls.compute, cls.fragment = cls.all["entry_points"]
        cls.named = {descriptor["name"]: descriptor for descriptor in cls.all["descriptors"]}

    def test_the_sample_is_valid(self):
        output("spry", "val", "--target-env=vulkan1.3", stdin=assemble(SAMPLE))

    def test_an_outer_array_takes_no_locations_where_a_stage_sees_vertices(self):
        arrayed = {"TessellationControl": ("Input", "Output"), "TessellationEvaluation": ("Input",)}
        arrayed |= {"Geometry": ("Input",), "MeshEXT": ("Output",), "Vertex": (), "Fragment": ()}
        for model, storage, is_patch in itertools.product(arrayed, ("Input", "Output"), (False, True)):
            text = f"""OpCapability Shader  OpMemoryModel Logical GLSL450  OpEntryPoint {model} %main "main" %v
            OpDecorate %v Location 0 {"OpDecorate %v Patch" * is_patch} {TYPES} %uint = OpTypeInt 32 0
            %three = OpConstant %uint 3  %Three = OpTypeArray %float %three  %pointer = OpTypePointer {storage} %Three
            %v = OpVariable %pointer {storage} {MAIN}"""
            with self.subTest(model=model, storage=storage, is_patch=is_patch):
                (variable,) = reflect(text)["entry_points"][0][storage.lower() + "s"]
                is_arrayed = storage in arrayed[model] and not is_patch
                self.assertEqual("arrayed" in variable["qualifiers"], is_arrayed)
                self.assertEqual(variable["location_count"], 1 if is_arrayed else 3)

    def test_descriptors(self):
        self.assertEqual(
            pick(self.all["descriptors"], "set", "binding", "name", "type", "vk_type", "count"),
            [
                (0, 0, "scene", "uniform_buffer", 6, 1),
                (0, 1, "items", "storage_buffer", 7, 1),
                (0, 2, "tally", "storage_buffer", 7, 1),
                (1, 0, "textures", "sampled_image", 2, 0),
                (1, 1, "samplers", "sampler", 0, 6),
                (1, 2, "target", "storage_image", 3, 1),
                (1, 3, "texels", "uniform_texel_buffer", 4, 1),
                (2, 7, "depth", "input_attachment", 10, 1),
            ],
        )
        self.assertEqual(pick([self.named["items"]], "counter_set", "counter_binding"), [(0, 2)])
        self.assertEqual(self.named["target"]["vk_format"], 37)
        self.assertEqual(self.named["depth"]["input_attachment"], 3)
        self.assertEqual(self.named["samplers"]["field"]["array"], [{"length": 6, "specialized": True}])

    def test_a_counter_is_known_by_its_name_too(self):
        plain = SAMPLE.replace("OpDecorateId %items CounterBuffer %tally", "")
        for name, binding in (("items@count", 2), ("counter.var.items", 2), ("item@count", None)):
            self.assertEqual(
                reflect(plain.replace('"tally"', f'"{name}"'))["descriptors"][1].get("counter_binding"), binding
            )

    def test_each_entry_point_has_its_own_accesses(self):
        self.assertEqual(
            accesses(self.compute["descriptors"]),
            {"scene": "ur", "items": "uw", "tally": "urw", "target": "uw", "texels": "u"},
        )
        self.assertEqual(
            accesses(self.fragment["descriptors"]),
            {"scene": "ur", "items": "", "textures": "ur", "samplers": "ur", "target": "u"},
        )
        self.assertEqual((access(self.named["target"]), access(self.named["depth"])), ("uw", ""))

    def test_members(self):
        scene = self.named["scene"]["field"]
        self.assertEqual(scene["size"], 128)
        self.assertEqual(
            pick(scene["members"], "name", "type", "offset", "size", "matrix_stride", "row_major", "array"),
            [
                ("view", "mat2x4", 0, 64, 16, True, None),
                ("sun", "Light", 64, 20, None, None, None),
                ("lamps", "Light", 96, 32, None, None, [{"length": 1, "stride": 32}]),
            ],
        )
        sun, lamps = self.compute["descriptors"][0]["field"]["members"][1:]
        self.assertEqual(accesses(sun["members"]), {"color": "", "range": "ur"})
        self.assertEqual(accesses(lamps["members"]), {"color": "", "range": ""})
        view, sun, lamps = self.fragment["descriptors"][0]["field"]["members"]
        self.assertEqual(
            (access(view), access(sun), accesses(lamps["members"])), ("", "", {"color": "ur", "range": "ur"})
        )

    def test_push_constants_and_recursive_pointers(self):
        (block,) = self.compute["push_constants"]
        self.assertEqual((block["offset"], block["size"], self.fragment["push_constants"]), (16, 8, []))
        (node,) = self.all["pointees"]
        self.assertEqual(block["field"]["members"][0]["pointee"], 0)
        self.assertEqual(pick(node["members"], "name", "offset", "pointee"), [("next", 0, 0), ("value", 8, None)])
        self.assertEqual(accesses(node["members"]), {"next": "ur", "value": "uw"})

    def test_modes_and_constants(self):
        self.assertEqual(
            pick([self.compute], "model", "vk_stage", "workgroup_size", "workgroup_size_ids", "modes"),
            [("GLCompute", 32, [3, 2, 1], [4, None, None], [{"name": "LocalSizeId", "operands": [3, 2, 1]}])],
        )
        self.assertEqual(
            pick(self.all["spec_constants"], "id", "name", "type", "size", "default", "default_bits"),
            [
                (1, "fog", "bool", 4, "true", 1),
                (4, "count", "uint", 4, "3", 3),
                (9, "gain", "float", 4, "0.5", 63 << 24),
            ],
        )

    def test_inputs_and_outputs(self):
        keys = "name", "block", "location", "location_count", "component", "format", "vk_format", "qualifiers"
        self.assertEqual(
            pick(self.fragment["inputs"], *keys),
            [
                ("uv", None, 0, 1, 2, "R32G32_SFLOAT", 103, ["centroid"]),
                ("frame", "Surface", 2, 2, 0, "R32G32B32A32_SFLOAT", 109, []),
                ("id", "Surface", 4, 1, 0, "R32_UINT", 98, ["flat"]),
                ("place", None, None, None, None, "R32G32B32A32_SFLOAT", 109, []),
            ],
        )
        self.assertEqual(accesses(self.fragment["inputs"]), {"uv": "ur", "frame": "", "id": "ur", "place": ""})
        self.assertEqual(pick(self.fragment["outputs"], "semantic", "written"), [("SV_Target0", True)])

    def test_tables(self):
        text = output("spry", "reflect", stdin=assemble(SAMPLE.replace('"uv"', '"u\x1b\n\tv"'))).decode()
        self.assertRegex(text, r"\n  1 +1 +sampler +6 +read +sampler samplers\[6\]\n")
        self.assertRegex(text, r"\n  Node \*next +0 +8 +read\n")
        self.assertIn(r"vec2 u\x1b\x0a\x09v", text)

    def test_a_resource_without_a_binding_is_named(self):
        done = run("spry", "reflect", stdin=assemble(SAMPLE.replace("OpDecorate %depth Binding 7", "")))
        self.assertEqual(done.returncode, 0)
        self.assertIn(b"the resource 'depth' is left out: it has no binding", done.stderr)

    def test_types_that_are_too_deep_or_wide_are_refused(self):
        for count, parts, words in ((300, "%t{0}", b"nested"), (40, "%t{0} %t{0}", b"fields")):
            types = "".join(f"%t{i + 1} = OpTypeStruct {parts.format(i)}\n" for i in range(count))
            variable = f"%p = OpTypePointer PushConstant %t{count} %v = OpVariable %p PushConstant\n"
            done = run(
                "spry", "reflect", stdin=assemble(HEAD + TYPES + "%t0 = OpTypeInt 32 0 " + types + variable + MAIN)
            )
            self.assertEqual((done.returncode, done.stdout), (1, b""))
            self.assertIn(words, done.stderr)


def content_hash(module):
    return json.loads(output("spry", "stats", "--format=json", stdin=module))["hash"]


class Stats(unittest.TestCase):
    def test_sizes_add_up(self):
        module = assemble(HEAD + 'OpName %main "main"' + "\n" + TYPES + MAIN)
        stats = json.loads(output("spry", "stats", "--format=json", stdin=module))
        sizes = {name: section["bytes"] for name, section in stats["sections"].items()}
        self.assertEqual(list(sizes.values()), [20, 20, 20, 16, 0, 32, 36])
        self.assertEqual((stats["bytes"], stats["instructions"]), (len(module), 11))
        self.assertEqual(stats["opcodes"]["OpFunction"], {"instructions": 1, "bytes": 20})

    def test_the_hash_ignores_ids_and_debug_information(self):
        module = assemble(SAMPLE)
        debugged = SAMPLE.replace(
            "OpMemoryModel",
            'OpExtension "SPV_KHR_non_semantic_info" '
            '%set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"\nOpMemoryModel',
        ).replace("%zero = OpC", "%n = OpConstant %uint 99 %d = OpExtInst %void %set DebugTypeArray %n %n\n%zero = OpC")
        count = len(module) // 4
        same = [optimize(module, "--strip-debug"), optimize(module, "--canonicalize-ids"), assemble(debugged)]
        same.append(struct.pack(f">{count}I", *struct.unpack(f"<{count}I", module)))
        self.assertEqual({content_hash(each) for each in same}, {content_hash(module)})

    def test_the_hash_is_fixed(self):
        self.assertEqual(content_hash(assemble(HEAD + TYPES + MAIN)), "3d3fb5eefbaacd28edd70ebe2316b222")

    def test_the_hash_sees_all_else(self):
        edits = [("Binding 7", "Binding 8"), ("0.5", "0.25"), ('"shade"', '"other"'), ("Offset 8", "Offset 12")]
        edits += [("%count %two %one", "%count %one %two"), ("OpCapability ImageQuery", ""), ("", "")]
        self.assertEqual(len({content_hash(assemble(SAMPLE.replace(*edit))) for edit in edits}), len(edits))

    def test_a_folder_shows_totals_and_duplicates(self):
        module = assemble(SAMPLE)
        files = {"a.spv": module, "b.spv": assemble(HEAD + TYPES + MAIN), "c.spv": optimize(module, "--strip-debug")}
        with tempfile.TemporaryDirectory() as folder:
            for name, data in files.items():
                Path(folder, name).write_bytes(data)
            stats = json.loads(output("spry", "stats", "--format=json", folder))
            self.assertEqual(stats["bytes"], sum(map(len, files.values())))
            self.assertEqual(
                [[Path(path).name for path in group] for group in stats["duplicates"]], [["a.spv", "c.spv"]]
            )
            self.assertTrue(output("spry", "stats", folder).endswith(b"\n1 duplicate\n"))
            lines = output("spry", "reflect", "--format=json", folder).splitlines()
            self.assertEqual([Path(json.loads(line)["file"]).name for line in lines], list(files))
