"""The installed Python package, against the installed command."""

import enum
import json
import logging
import pickle
import re
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pytest
import spry
from spry import _header, records

ROOT = Path(__file__).resolve().parents[2]
TEXT = (ROOT / "examples/tint.spvasm").read_text()
TINT = spry.assemble(TEXT, target="vulkan1.3")
BLUR = spry.assemble((ROOT / "examples/blur.spvasm").read_text(), target="vulkan1.3")
COMPUTE = spry.assemble("""
OpCapability Shader
OpCapability Float64
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %data
OpExecutionMode %main LocalSize 8 4 1
OpName %data "data"
OpMemberName %block 1 "wide"
OpDecorate %whole SpecId 1
OpDecorate %double SpecId 2
OpDecorate %single SpecId 3
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpMemberDecorate %block 1 Offset 8
OpMemberDecorate %block 2 Offset 16
OpDecorate %data DescriptorSet 2
OpDecorate %data Binding 5
%void = OpTypeVoid
%action = OpTypeFunction %void
%int = OpTypeInt 32 1
%f32 = OpTypeFloat 32
%f64 = OpTypeFloat 64
%whole = OpSpecConstant %int 1
%double = OpSpecConstant %f64 1
%single = OpSpecConstant %f32 1
%block = OpTypeStruct %int %f64 %f32
%pointer = OpTypePointer StorageBuffer %block
%data = OpVariable %pointer StorageBuffer
%main = OpFunction %void None %action
%start = OpLabel
%all = OpCompositeConstruct %block %whole %double %single
OpStore %data %all
OpReturn
OpFunctionEnd""")
VERTEX = spry.assemble("""
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %main "main" %in %out %unread
OpDecorate %in Location 0
OpDecorate %out Location 0
OpDecorate %unread Location 1
%void = OpTypeVoid
%action = OpTypeFunction %void
%float = OpTypeFloat 32
%vec3 = OpTypeVector %float 3
%input = OpTypePointer Input %vec3
%output = OpTypePointer Output %vec3
%in = OpVariable %input Input
%out = OpVariable %output Output
%unread = OpVariable %output Output
%main = OpFunction %void None %action
%start = OpLabel
%value = OpLoad %vec3 %in
OpStore %out %value
OpStore %unread %value
OpReturn
OpFunctionEnd""")


def command(*arguments, stdin=TINT):
    return subprocess.check_output([Path(sys.executable).with_name("spry"), *arguments], input=stdin)


def test_the_same_bytes_as_the_command():
    assert command("as", "--target-env=vulkan1.3", "-o", "-", stdin=TEXT.encode()) == TINT
    assert spry.optimize(TINT) == command("opt", "-O", "-o", "-") != TINT
    assert spry.optimize(TINT, "-Os", "--compact-ids") == command("opt", "-Os", "--compact-ids", "-o", "-")
    assert spry.legalize(TINT) == command("legalize", "-o", "-")
    assert spry.disassemble(TINT, raw_ids=True).encode() == command("dis", "--raw-id")
    assert spry.cfg(TINT).encode() == command("cfg")
    assert spry.run_seeded(TINT, seed=7).encode() == command("run", "--seed=7")
    assert spry.__version__ == command("--version").split()[1].decode()


def test_any_buffer_is_a_module():
    words = numpy.frombuffer(TINT, numpy.uint32)
    for module in (bytearray(TINT), memoryview(b"x" + TINT)[1:], words, numpy.repeat(words, 2)[::2], words.byteswap()):
        assert spry.disassemble(module) == spry.disassemble(TINT)


def test_a_failure_carries_its_messages():
    with pytest.raises(spry.Error, match="line 2: ") as caught:
        spry.assemble("OpNop\n  Opp")
    assert (caught.value.status, caught.value.messages[0].column) == ("SPRY_ERROR_TEXT", 3)
    with pytest.raises(spry.Error) as caught:
        spry.validate(spry.assemble(TEXT.replace("%float %two %most", "%float %two %weights")))
    [message] = pickle.loads(pickle.dumps(caught.value)).messages
    assert (message.severity, message.function) == (records.Severity.ERROR, "main")
    assert "OpFMul" in message.instruction
    assert spry.validate(TINT, target="vulkan1.3") == spry.lint(TINT) == []


@pytest.mark.parametrize(
    "error, pattern, arguments, options",
    [
        (TypeError, "not a path", ["a.spv"], {}),
        (TypeError, "no option 'verfy'", [TINT], {"verfy": True}),
        (ValueError, "4-byte words", [TINT[:-1]], {}),
        (ValueError, "vulkan9", [TINT], {"target": "vulkan9"}),
        (ValueError, "32 bits", [TINT], {"max_id_bound": 1 << 32}),
        (ValueError, "32 bits", [TINT], {"verify": "yes"}),
        (ValueError, "--zzz", [TINT, "--zzz"], {}),
        (ValueError, "zero byte", [TINT, "-O\0s"], {}),
        (spry.Error, ".", [b""], {}),
    ],
)
def test_wrong_arguments(error, pattern, arguments, options):
    with pytest.raises(error, match=pattern):
        spry.optimize(*arguments, **options)


def test_notes_go_to_the_log(caplog):
    with caplog.at_level(logging.INFO, "spry"):
        spry.optimize(TINT, print_all=True)
    assert "OpFunctionCall" in caplog.text


def test_strings_that_are_not_utf8_survive():
    module = TINT.replace(b"gain", b"g\xff\xc0n")
    assert spry.assemble(spry.disassemble(module, raw_ids=True), preserve_numeric_ids=True)[20:] == module[20:]


def test_specialize():
    for wide in (numpy.float64(2.5), struct.pack("d", 2.5)):
        text = spry.disassemble(spry.specialize(COMPUTE, {1: -7, 2: wide, 3: 0.25}))
        assert "OpSpec" not in text
        assert set(re.findall(r"OpConstant %\w+ (\S+)", text)) == {"-7", "2.5", "0.25"}
    with pytest.raises(spry.Error):
        spry.specialize(COMPUTE, {2: 2.5})


def test_prepared_variants():
    prepared = spry.Prepared(BLUR, "--strip-debug")
    assert prepared.specialize({0: 77, 1: 2.5}) == prepared.specialize("taps=77 1=2.5") != prepared.specialize()
    assert "OpConstant %uint 77" in spry.disassemble(prepared.specialize("taps=77"))
    with pytest.raises(spry.Error):
        spry.Prepared(TINT[:40])


def test_messages_in_the_lines_of_the_assembly():
    text = TEXT.replace("%float %two %most", "%float %two %weights")
    with pytest.raises(spry.Error) as caught:
        spry.optimize(spry.assemble(text), assembly=text)
    assert "%two %weights" in text.splitlines()[caught.value.messages[0].line - 1]


def test_run_fills_any_buffer():
    expected = struct.pack("<i4xdf", -7, 0.5, 1)
    for memory in (bytearray(20), numpy.zeros(5, numpy.uint32), memoryview(bytearray(21))[1:]):
        assert spry.run(COMPUTE, {"2:5": memory}, values={"spec:1": -7, "spec:2": numpy.float64(0.5)}) == []
        assert bytes(memory) == expected
    constant = bytes(20)
    [saved] = spry.run(COMPUTE, {"data": constant}, values={"spec:1": -7, "spec:2": 0.5}, save="data")
    assert (constant, saved.kind, saved.name, saved.data) == (bytes(20), records.EventKind.SAVE, "data", expected)
    with pytest.raises(ValueError, match="not contiguous"):
        spry.run(COMPUTE, {"data": numpy.zeros(10, numpy.uint32)[::2]})
    with pytest.raises(TypeError, match="no option 'grups'"):
        spry.run(COMPUTE, grups=2)


def test_run_checks_and_expects():
    spry.run(COMPUTE, expect={"data": [None, 1.05, 1]}, tolerance=0.1, check=False)
    with pytest.raises(spry.Error, match="data.wide is 1, and was expected to be 1.05") as caught:
        spry.run(COMPUTE, expect={"data.wide": 1.05}, show_outputs=True)
    assert ("data.wide", "double", "1") in [(each.name, each.type, each.text) for each in caught.value.events]
    with pytest.raises(spry.Error, match="data race"):
        spry.run(COMPUTE, check=True)
    [picture] = spry.run(TINT, draw=(3, 2), picture=["out:0"])
    assert (picture.width, picture.height, len(picture.data)) == (3, 2, 24)


def test_each_function_of_the_header_is_used():
    source = "".join(path.read_text() for path in Path(spry.__file__).parent.glob("*.py"))
    names = re.findall(r"\b(spry_\w+)\(", _header.TEXT)
    assert [name for name in names if not re.search(rf"library\.{name}\b", source)] == ["spry_context_destroy"]


def test_reflect():
    reflection = spry.reflect(COMPUTE)
    [entry], [descriptor] = reflection.entry_points, reflection.descriptors
    assert (entry.model, entry.workgroup_size, entry.workgroup_size_ids) == ("GLCompute", (8, 4, 1), (None,) * 3)
    assert (entry.modes, entry.push_constants) == ((records.Mode("LocalSize", (8, 4, 1)),), None)
    assert (descriptor.set, descriptor.binding, descriptor.counter_set) == (2, 5, None)
    assert descriptor.field.access == records.Access.USE | records.Access.WRITE
    wide = descriptor.field.members[1]
    assert (wide.name, wide.kind, wide.width, wide.offset) == ("wide", records.Kind.FLOAT, 64, 8)
    assert reflection.capabilities == ("Shader", "Float64")
    assert [constant.constant_id for constant in reflection.spec_constants] == [1, 2, 3]
    [color] = spry.reflect(TINT).entry_points[0].inputs
    expected = json.loads(command("reflect", "--format=json"))["entry_points"][0]["inputs"][0]
    assert (color.location, color.format, color.block) == (expected["location"], expected["vk_format"], None)


def test_several_modules():
    assert [entry.model for entry in spry.reflect(spry.link([TINT, VERTEX])).entry_points] == ["Fragment", "Vertex"]
    fragment, vertex = (spry.reflect(stage).entry_points[0] for stage in spry.pipeline([TINT, VERTEX]))
    assert (fragment.model, len(vertex.outputs)) == ("Fragment", 1)
    assert re.search(r"^-.*OpFunctionCall", spry.diff(TINT, spry.optimize(TINT)), re.MULTILINE)


def test_looking_inside():
    instructions = spry.parse(TINT)
    assert instructions[0] == records.Instruction(
        "OpCapability", (2 << 16 | 17, 1), "", (records.Operand("Capability", 1, 1),)
    )
    assert sum(len(each.words) for each in instructions) == len(TINT) // 4 - 5
    stats = spry.stats(TINT)
    assert sum(tally.instructions for tally in stats.opcodes) == len(instructions)
    assert stats.hash == spry.stats(spry.optimize(TINT, "--strip-debug")).hash != spry.stats(VERTEX).hash
    assert spry.extract(TINT) == [records.Embedded(records.EmbeddedKind.ENTRY_POINT, "main", "Fragment", "")]
    assert "-O" in spry.pass_flags()
    candidates = list(spry.reductions(TINT))
    assert len(set(candidates)) > 3
    assert all(spry.validate(candidate) == [] for candidate in candidates)


def test_enumerations_are_the_headers():
    for kind in (each for each in vars(records).values() if isinstance(each, enum.EnumMeta)):
        prefix = "SPRY_" + kind.__name__.removesuffix("Kind").upper() if kind is not records.Kind else "SPRY_KIND"
        assert {each.name: each.value for each in kind} == {
            name.removeprefix(prefix + "_"): value
            for name, value in _header.constants.items()
            if name.startswith(prefix)
        }


def test_threads_share_the_library():
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(spry.optimize, [TINT] * 64)) == {spry.optimize(TINT)}


def test_the_example_in_the_docs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("shader.spv").write_bytes(COMPUTE)
    exec(re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[0], {})
    assert capsys.readouterr().out == "2 5 data\n"
    assert Path("shader.opt.spv").read_bytes() == spry.optimize(COMPUTE)


def test_the_unit_test_in_the_docs(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {"numpy": numpy, "spry": spry, "Path": Path}
    exec(re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[1], names)
    names["test_blur"]()
