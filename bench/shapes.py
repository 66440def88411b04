"""Compute shaders that grow in one way each, as assembly for Vulkan 1.3. Every part feeds a store, so none is dead."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Callable


@dataclass
class Shader:
    """The sections of a module. The body starts with the value %v0, read from a buffer, and stores its last value."""

    imports: list[str] = field(default_factory=list)
    entries: list[str] = field(default_factory=list)
    modes: list[str] = field(default_factory=list)
    debug: list[str] = field(default_factory=list)
    decorations: list[str] = field(default_factory=list)
    declarations: list[str] = field(default_factory=list)
    functions: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    body: list[str] = field(default_factory=list)
    interface: list[str] = field(default_factory=list)

    def text(self, last: int) -> str:
        sections: list[Iterable[str]] = [
            ["OpCapability Shader", *self.imports, "OpMemoryModel Logical GLSL450"],
            [f'OpEntryPoint GLCompute %main "main" %buffer {" ".join(self.interface)}', *self.entries],
            ["OpExecutionMode %main LocalSize 1 1 1", *self.modes, *self.debug, DECORATIONS, *self.decorations],
            [DECLARATIONS, *self.declarations, *self.functions],
            ["%main = OpFunction %void None %action", "%start = OpLabel", *self.variables],
            ["%cell = OpAccessChain %cell_ptr %buffer %zero", "%v0 = OpLoad %uint %cell", *self.body],
            [f"OpStore %cell %v{last}", "OpReturn", "OpFunctionEnd", ""],
        ]
        return "\n".join(line for section in sections for line in section)


DECORATIONS = """OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0"""
DECLARATIONS = """%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%action = OpTypeFunction %void
%unary = OpTypeFunction %uint %uint
%block = OpTypeStruct %uint
%block_ptr = OpTypePointer StorageBuffer %block
%cell_ptr = OpTypePointer StorageBuffer %uint
%local_ptr = OpTypePointer Function %uint
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%seven = OpConstant %uint 7
%buffer = OpVariable %block_ptr StorageBuffer"""


def step(i: int, operand: str) -> str:
    """Makes the next value from the last."""
    return f"%m{i} = OpIMul %uint %v{i} %v{i}\n%v{i + 1} = OpIAdd %uint %m{i} {operand}"


def number(s: Shader, i: int) -> str:
    s.declarations.append(f"%k{i} = OpConstant %uint {i + 8}")
    return f"%k{i}"


def branches(s: Shader, n: int) -> int:
    s.variables.append("%x = OpVariable %local_ptr Function %one")
    for i in range(n):
        s.body.append(f"""%c{i} = OpULessThan %bool %v{i} %seven
OpSelectionMerge %join{i} None
OpBranchConditional %c{i} %then{i} %join{i}
%then{i} = OpLabel
%t{i} = OpIAdd %uint %v{i} %v0
OpStore %x %t{i}
OpStore %cell %t{i}
OpBranch %join{i}
%join{i} = OpLabel
%l{i} = OpLoad %uint %x
{step(i, f"%l{i}")}""")
    return n


def local_variables(s: Shader, n: int) -> int:
    """Each is set under its own condition and read at the very end, so all are live at once."""
    for i in range(n):
        s.variables.append(f"%x{i} = OpVariable %local_ptr Function %one")
        s.body.append(f"""%c{i} = OpULessThan %bool %v0 {number(s, i)}
OpSelectionMerge %join{i} None
OpBranchConditional %c{i} %then{i} %join{i}
%then{i} = OpLabel
OpStore %x{i} %v0
OpBranch %join{i}
%join{i} = OpLabel""")
    s.body += [f"%l{i} = OpLoad %uint %x{i}\n{step(i, f'%l{i}')}" for i in range(n)]
    return n


def loops(s: Shader, n: int) -> int:
    s.variables.append("%x = OpVariable %local_ptr Function")
    for i in range(n):
        s.body.append(f"""OpStore %x %v{i}
OpBranch %head{i}
%head{i} = OpLabel
%l{i} = OpLoad %uint %x
%c{i} = OpULessThan %bool %l{i} %v0
OpLoopMerge %exit{i} %next{i} None
OpBranchConditional %c{i} %next{i} %exit{i}
%next{i} = OpLabel
%t{i} = OpIAdd %uint %l{i} %seven
OpStore %x %t{i}
OpBranch %head{i}
%exit{i} = OpLabel
{step(i, f"%l{i}")}""")
    return n


def calls(s: Shader, n: int) -> int:
    """Each function has an early return."""
    for i in range(n):
        s.functions.append(f"""%f{i} = OpFunction %uint None %unary
%p{i} = OpFunctionParameter %uint
%enter{i} = OpLabel
%c{i} = OpULessThan %bool %p{i} {number(s, i)}
OpSelectionMerge %late{i} None
OpBranchConditional %c{i} %early{i} %late{i}
%early{i} = OpLabel
OpReturnValue %seven
%late{i} = OpLabel
%t{i} = OpIMul %uint %p{i} %p{i}
OpReturnValue %t{i}
OpFunctionEnd""")
        s.body.append(f"%v{i + 1} = OpFunctionCall %uint %f{i} %v{i}")
    return n


def switch_cases(s: Shader, n: int) -> int:
    s.variables.append("%x = OpVariable %local_ptr Function %one")
    s.body.append("OpSelectionMerge %join None\nOpSwitch %v0 %join " + " ".join(f"{i} %case{i}" for i in range(n)))
    for i in range(n):
        s.body.append(f"%case{i} = OpLabel\n%t{i} = OpIMul %uint %v0 {number(s, i)}\nOpStore %x %t{i}\nOpBranch %join")
    s.body.append("%join = OpLabel\n%v1 = OpLoad %uint %x")
    return 1


def types(s: Shader, n: int) -> int:
    for i in range(n):
        s.declarations.append(f"%s{i} = OpTypeStruct %uint %uint\n%sp{i} = OpTypePointer Function %s{i}")
        s.variables.append(f"%x{i} = OpVariable %sp{i} Function")
        s.body.append(f"""%t{i} = OpCompositeConstruct %s{i} %v0 %v{i}
OpStore %x{i} %t{i}
%a{i} = OpAccessChain %local_ptr %x{i} %one
%l{i} = OpLoad %uint %a{i}
{step(i, f"%l{i}")}""")
    return n


def constants(s: Shader, n: int) -> int:
    for i in range(n):
        s.decorations.append(f"OpDecorate %s{i} SpecId {i}")
        s.declarations.append(f"%s{i} = OpSpecConstant %uint {i}")
        s.declarations.append(f"%t{i} = OpSpecConstantOp %uint IAdd %s{i} {number(s, i)}")
        s.body.append(step(i, f"%t{i}"))
    return n


def struct_members(s: Shader, n: int) -> int:
    """A wide block is copied whole into a local, and read from there."""
    s.decorations.append("OpDecorate %wide Block\nOpDecorate %data DescriptorSet 0\nOpDecorate %data Binding 1")
    s.declarations.append(f"""%wide = OpTypeStruct{" %uint" * n}
%plain = OpTypeStruct{" %uint" * n}
%wide_ptr = OpTypePointer StorageBuffer %wide
%plain_ptr = OpTypePointer Function %plain
%data = OpVariable %wide_ptr StorageBuffer""")
    s.interface.append("%data")
    s.variables.append("%x = OpVariable %plain_ptr Function")
    s.body.append("%whole = OpLoad %wide %data\n%copy = OpCopyLogical %plain %whole\nOpStore %x %copy")
    for i in range(n):
        s.debug.append(f'OpMemberName %wide {i} "member{i}"')
        s.decorations.append(f"OpMemberDecorate %wide {i} Offset {4 * i}")
        s.declarations.append(f"%k{i} = OpConstant %uint {i}")
        s.body.append(f"%a{i} = OpAccessChain %local_ptr %x %k{i}\n%l{i} = OpLoad %uint %a{i}\n{step(i, f'%l{i}')}")
    return n


def descriptors(s: Shader, n: int) -> int:
    for i in range(n):
        s.interface.append(f"%d{i}")
        s.decorations.append(f"OpDecorate %d{i} DescriptorSet 1\nOpDecorate %d{i} Binding {i}")
        s.declarations.append(f"%d{i} = OpVariable %block_ptr StorageBuffer")
        s.body.append(f"%a{i} = OpAccessChain %cell_ptr %d{i} %zero\n%l{i} = OpLoad %uint %a{i}")
        s.body.append(f"{step(i, f'%l{i}')}\nOpStore %a{i} %v{i + 1}")
    return n


def entry_points(s: Shader, n: int) -> int:
    s.functions.append("""%helper = OpFunction %uint None %unary
%p = OpFunctionParameter %uint
%enter = OpLabel
%a = OpAccessChain %cell_ptr %buffer %zero
OpStore %a %p
OpReturnValue %p
OpFunctionEnd""")
    for i in range(n):
        s.entries.append(f'OpEntryPoint GLCompute %f{i} "main{i}" %buffer')
        s.modes.append(f"OpExecutionMode %f{i} LocalSize 1 1 1")
        s.functions.append(f"""%f{i} = OpFunction %void None %action
%enter{i} = OpLabel
%t{i} = OpFunctionCall %uint %helper {number(s, i)}
OpReturn
OpFunctionEnd""")
    return 0


def debug_information(s: Shader, n: int) -> int:
    s.imports.append('%info = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"')
    s.debug.append('%file = OpString "shape.comp"\n%label = OpString "main"')
    s.debug += [f'%name{i} = OpString "x{i}"' for i in range(n)]
    s.debug += [f'OpName %x{i} "x{i}"' for i in range(n)]
    info = "OpExtInst %void %info"
    s.declarations.append(f"""%bits = OpConstant %uint 32
%source = {info} DebugSource %file
%unit = {info} DebugCompilationUnit %one %one %source %one
%basic = {info} DebugTypeBasic %label %bits %one %zero
%signature = {info} DebugTypeFunction %zero %void
%scope = {info} DebugFunction %label %signature %source %one %one %unit %label %zero %one
%itself = {info} DebugExpression""")
    s.body.append(f"%defined = {info} DebugFunctionDefinition %scope %main\n%inside = {info} DebugScope %scope")
    for i in range(n):
        line = number(s, i)
        s.declarations.append(f"%d{i} = {info} DebugLocalVariable %name{i} %basic %source {line} %one %scope %zero")
        s.variables.append(f"%x{i} = OpVariable %local_ptr Function")
        s.body.append(f"""%at{i} = {info} DebugLine %source {line} {line} %one %one
%declared{i} = {info} DebugDeclare %d{i} %x{i} %itself
OpStore %x{i} %v{i}
%l{i} = OpLoad %uint %x{i}
{step(i, f"%l{i}")}""")
    return n


# Each fills in a shader with n of its thing, and returns the number of the last value.
SHAPES: dict[str, Callable[[Shader, int], int]] = {
    "branches": branches,
    "locals": local_variables,
    "loops": loops,
    "calls": calls,
    "switch-cases": switch_cases,
    "types": types,
    "constants": constants,
    "struct-members": struct_members,
    "descriptors": descriptors,
    "entry-points": entry_points,
    "debug-information": debug_information,
}


def generate(shape: str, size: int) -> str:
    shader = Shader()
    return shader.text(SHAPES[shape](shader, size))
