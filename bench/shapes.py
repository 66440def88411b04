"""Prints a compute shader that grows in one way, as assembly for Vulkan 1.3. Every part feeds a store."""

from __future__ import annotations

import argparse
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


# ---- Products: n of one thing meet n of another, so a careless pass pays for n squared ----


def declare_locals(s: Shader, n: int) -> None:
    s.variables += [f"%x{i} = OpVariable %local_ptr Function %one" for i in range(n)]


def read_all(s: Shader, n: int) -> int:
    s.body += [f"%l{i} = OpLoad %uint %x{i}\n{step(i, f'%l{i}')}" for i in range(n)]
    return n


def change(i: int) -> str:
    """Changes one of the variables, by way of its old value."""
    return f"%old{i} = OpLoad %uint %x{i}\n%new{i} = OpIAdd %uint %old{i} %input\nOpStore %x{i} %new{i}"


def leave_if(s: Shader, i: int, terminator: str) -> str:
    return f"""%c{i} = OpIEqual %bool %input {number(s, i)}
OpSelectionMerge %stay{i} None
OpBranchConditional %c{i} %leave{i} %stay{i}
%leave{i} = OpLabel
{terminator}
%stay{i} = OpLabel"""


def in_loop(s: Shader, lines: list[str]) -> None:
    """Repeats the lines for each %input from %v0 down to 1. They may break to %exit."""
    s.body.append("""OpBranch %head
%head = OpLabel
%input = OpPhi %uint %v0 %start %fewer %next
%more = OpINotEqual %bool %input %zero
OpLoopMerge %exit %next None
OpBranchConditional %more %trip %exit
%trip = OpLabel""")
    s.body += lines
    s.body.append("OpBranch %next\n%next = OpLabel\n%fewer = OpISub %uint %input %one\nOpBranch %head\n%exit = OpLabel")


def locals_by_cases(s: Shader, n: int) -> int:
    """An interpreter's loop: each case of a switch changes a local of its own, and all are live throughout."""
    declare_locals(s, n)
    switch = "OpSelectionMerge %join None\nOpSwitch %input %join " + " ".join(f"{i} %case{i}" for i in range(n))
    in_loop(s, [switch, *(f"%case{i} = OpLabel\n{change(i)}\nOpBranch %join" for i in range(n)), "%join = OpLabel"])
    return read_all(s, n)


def locals_by_breaks(s: Shader, n: int) -> int:
    declare_locals(s, n)
    in_loop(s, [f"{change(i)}\n{leave_if(s, i, 'OpBranch %exit')}" for i in range(n)])
    return read_all(s, n)


def locals_by_returns(s: Shader, n: int) -> int:
    """A callee's locals are dead where its returns meet, so none of them needs a phi."""
    s.functions.append("%callee = OpFunction %uint None %unary\n%input = OpFunctionParameter %uint\n%enter = OpLabel")
    s.functions += [f"%x{i} = OpVariable %local_ptr Function %one" for i in range(n)]
    for i in range(n):
        leave = f"%r{i} = OpLoad %uint %x{i}\n%t{i} = OpIMul %uint %r{i} %k{i}\nOpReturnValue %t{i}"
        s.functions.append(f"{change(i)}\n{leave_if(s, i, leave)}")
    s.functions.append("OpReturnValue %seven\nOpFunctionEnd")
    s.body.append("%v1 = OpFunctionCall %uint %callee %v0")
    return 1


def privates_by_returns(s: Shader, n: int) -> int:
    """A callee changes a global before each return, and the caller reads them all."""
    s.declarations.append("%private_ptr = OpTypePointer Private %uint")
    s.declarations += [f"%x{i} = OpVariable %private_ptr Private %one" for i in range(n)]
    s.interface += [f"%x{i}" for i in range(n)]
    s.functions.append("%callee = OpFunction %uint None %unary\n%input = OpFunctionParameter %uint\n%enter = OpLabel")
    s.functions += [f"{change(i)}\n{leave_if(s, i, 'OpReturnValue %one')}" for i in range(n)]
    s.functions.append("OpReturnValue %seven\nOpFunctionEnd")
    s.body.append("%called = OpFunctionCall %uint %callee %v0")
    return read_all(s, n)


def values_by_returns(s: Shader, n: int) -> int:
    """Values are made at the top of the entry point, and each is used after one more early return."""
    s.body.append("%input = OpIAdd %uint %v0 %one")
    s.body += [f"%t{i} = OpIMul %uint %v0 %k{i}" for i in range(n)]
    for i in range(n):
        leave = leave_if(s, i, f"OpStore %cell %v{i}\nOpReturn")
        s.body.append(f"{leave}\n{step(i, f'%t{i}')}")
    return n


def table_by_calls(s: Shader, n: int) -> int:
    """A callee fills a local table, entry by entry, and looks its argument up there."""
    s.declarations.append(f"""%length = OpConstant %uint {n}
%table = OpTypeArray %uint %length
%table_ptr = OpTypePointer Function %table""")
    s.functions.append("""%callee = OpFunction %uint None %unary
%input = OpFunctionParameter %uint
%enter = OpLabel
%x = OpVariable %table_ptr Function""")
    for i in range(n):
        s.declarations.append(f"%k{i} = OpConstant %uint {i}")
        s.functions.append(f"%a{i} = OpAccessChain %local_ptr %x %k{i}\nOpStore %a{i} %k{(7 * i + 3) % n}")
        s.body.append(f"%v{i + 1} = OpFunctionCall %uint %callee %v{i}")
    s.functions.append("""%index = OpUMod %uint %input %length
%place = OpAccessChain %local_ptr %x %index
%found = OpLoad %uint %place
OpReturnValue %found
OpFunctionEnd""")
    return n


def decorations_by_uses(s: Shader, n: int) -> int:
    """One variable has all the decorations, and every step reads and writes it."""
    s.declarations.append("%shared_ptr = OpTypePointer Workgroup %uint\n%x = OpVariable %shared_ptr Workgroup")
    s.interface.append("%x")
    for i in range(n):
        s.decorations.append(f'OpDecorateString %x UserSemantic "meaning{i}"')
        s.body.append(f"%l{i} = OpLoad %uint %x\n{step(i, f'%l{i}')}\nOpStore %x %v{i + 1}")
    return n


def phis_by_loads(s: Shader, n: int) -> int:
    """Loads at the top are used only in a block that starts with as many phis."""
    s.declarations.append("%push_ptr = OpTypePointer PushConstant %block\n%push = OpVariable %push_ptr PushConstant")
    s.declarations.append("%field_ptr = OpTypePointer PushConstant %uint")
    s.interface.append("%push")
    s.body += [f"%a{i} = OpAccessChain %field_ptr %push %zero\n%l{i} = OpLoad %uint %a{i}" for i in range(n)]
    s.body.append("""%c = OpULessThan %bool %v0 %seven
OpSelectionMerge %join None
OpBranchConditional %c %then %join
%then = OpLabel
OpBranch %join
%join = OpLabel""")
    s.body += [f"%t{i} = OpPhi %uint %v0 %start {number(s, i)} %then" for i in range(n)]
    s.body += [f"%sum{i} = OpIAdd %uint %t{i} %l{i}\n{step(i, f'%sum{i}')}" for i in range(n)]
    return n


def locals_by_loops(s: Shader, n: int) -> int:
    """Each loop may return, and hands a value past its exit, which a merged return no longer dominates."""
    declare_locals(s, n)
    s.body.append("%input = OpIAdd %uint %v0 %one")
    for i in range(n):
        s.body.append(f"""OpBranch %head{i}
%head{i} = OpLabel
OpLoopMerge %exit{i} %next{i} None
OpBranch %trip{i}
%trip{i} = OpLabel
{leave_if(s, i, "OpReturn")}
{change(i)}
%more{i} = OpULessThan %bool %new{i} %seven
OpBranchConditional %more{i} %next{i} %exit{i}
%next{i} = OpLabel
OpBranch %head{i}
%exit{i} = OpLabel""")
    s.body += [step(i, f"%new{i}") for i in range(n)]
    return n


def chains_by_stores(s: Shader, n: int) -> int:
    """Each pointer is made from the last, and is stored through."""
    s.body.append("%a0 = OpAccessChain %cell_ptr %buffer %zero")
    s.body += [f"%a{i + 1} = OpAccessChain %cell_ptr %a{i}\n{step(i, '%one')}\nOpStore %a{i} %v{i}" for i in range(n)]
    return n


def phis_by_uses(s: Shader, n: int) -> int:
    """Phis that follow a loop's early return are used past its exit, which a merged return takes without them."""
    s.body.append(f"""%input = OpIAdd %uint %v0 %one
OpBranch %head
%head = OpLabel
OpLoopMerge %exit %next None
OpBranch %trip
%trip = OpLabel
{leave_if(s, n, "OpReturn")}
%more = OpULessThan %bool %v0 %seven
OpSelectionMerge %join None
OpBranchConditional %more %then %join
%then = OpLabel
OpBranch %join
%join = OpLabel""")
    s.body += [f"%t{i} = OpPhi %uint %v0 %stay{n} {number(s, i)} %then" for i in range(n)]
    s.body.append("OpBranchConditional %more %next %exit")
    s.body.append("%next = OpLabel\nOpBranch %head\n%exit = OpLabel")
    s.body += [step(i, f"%t{i}") for i in range(n)]
    return n


def entry_points_by_callees(s: Shader, n: int) -> int:
    """Every entry point calls the root of one binary tree of functions."""
    for i in range(n):
        s.entries.append(f'OpEntryPoint GLCompute %e{i} "main{i}" %buffer')
        s.modes.append(f"OpExecutionMode %e{i} LocalSize 1 1 1")
        children = (child for child in (2 * i + 1, 2 * i + 2) if child < n)
        s.functions.append(f"%f{i} = OpFunction %void None %action\n%enter{i} = OpLabel")
        s.functions += [f"%t{child} = OpFunctionCall %void %f{child}" for child in children]
        s.functions.append(f"""%a{i} = OpAccessChain %cell_ptr %buffer %zero
%l{i} = OpLoad %uint %a{i}
%sum{i} = OpIAdd %uint %l{i} {number(s, i)}
OpStore %a{i} %sum{i}
OpReturn
OpFunctionEnd
%e{i} = OpFunction %void None %action
%first{i} = OpLabel
%root{i} = OpFunctionCall %void %f0
OpReturn
OpFunctionEnd""")
    return 0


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
    "locals-by-cases": locals_by_cases,
    "locals-by-breaks": locals_by_breaks,
    "locals-by-returns": locals_by_returns,
    "privates-by-returns": privates_by_returns,
    "values-by-returns": values_by_returns,
    "locals-by-loops": locals_by_loops,
    "chains-by-stores": chains_by_stores,
    "phis-by-uses": phis_by_uses,
    "phis-by-loads": phis_by_loads,
    "table-by-calls": table_by_calls,
    "decorations-by-uses": decorations_by_uses,
    "entry-points-by-callees": entry_points_by_callees,
}


def generate(shape: str, size: int) -> str:
    shader = Shader()
    return shader.text(SHAPES[shape](shader, size))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("size", type=int, help="how many of each thing")
    options = parser.parse_args()
    print(generate(options.shape, options.size), end="")
