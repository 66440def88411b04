"""Builds small modules for the tests of what passes must hold to."""

import re

from support import assemble, disassemble, optimize

COMMON = """%void = OpTypeVoid  %action = OpTypeFunction %void  %bool = OpTypeBool  %uint = OpTypeInt 32 0
%float = OpTypeFloat 32  %v4float = OpTypeVector %float 4  %true = OpConstantTrue %bool
%u0 = OpConstant %uint 0  %u1 = OpConstant %uint 1  %u2 = OpConstant %uint 2  %u3 = OpConstant %uint 3
%Data = OpTypeStruct %uint %uint  %data_ptr = OpTypePointer StorageBuffer %Data
%stored = OpTypePointer StorageBuffer %uint  %local = OpTypePointer Function %uint  %given = OpTypePointer Input %uint
%data = OpVariable %data_ptr StorageBuffer"""
MODES = {"GLCompute": "LocalSize 4 1 1", "Fragment": "OriginUpperLeft", "RayGenerationKHR": ""}


def shader(body, head="", decorations="", declarations="", functions="", variables="", model="GLCompute", modes=""):
    """A Vulkan 1.3 module. The body may use %in and %out, two places in a buffer. Every global is in the interface."""
    interface = " ".join(re.findall(r"(%\w+) = Op(?:Untyped)?Variable", COMMON + declarations))
    modes = "".join(f"OpExecutionMode %main {mode}\n" for mode in (modes or MODES[model]).split(",") if mode)
    addressing = "PhysicalStorageBuffer64" if "PhysicalStorageBufferAddresses" in head else "Logical"
    memory_model = "Vulkan" if "VulkanMemoryModel" in head else "GLSL450"
    return assemble(
        f"""OpCapability Shader {head} OpMemoryModel {addressing} {memory_model}
OpEntryPoint {model} %main "main" {interface} {modes} {decorations}
OpDecorate %Data Block  OpMemberDecorate %Data 0 Offset 0  OpMemberDecorate %Data 1 Offset 4
OpDecorate %data DescriptorSet 0  OpDecorate %data Binding 0
{COMMON} {declarations} {functions}
%main = OpFunction %void None %action  %entry = OpLabel {variables}
%in = OpAccessChain %stored %data %u0  %out = OpAccessChain %stored %data %u1
{body}
OpReturn  OpFunctionEnd""",
        "--target-env=vulkan1.3",
    )


def optimized(module, *flags):
    """As text. The run validates its output, so a test that gets this far has seen a valid module."""
    return disassemble(optimize(module, "--target-env=vulkan1.3", *flags))


def loop(trip, leaves, before_break=""):
    """A loop with the counter %i. It runs `trip`, and breaks where the value `leaves` is true."""
    return f"""
OpBranch %before  %before = OpLabel  OpBranch %head
%head = OpLabel  %i = OpPhi %uint %u0 %before %next %again  OpLoopMerge %done %again None  OpBranch %trip
%trip = OpLabel {trip} OpSelectionMerge %stay None  OpBranchConditional {leaves} %leave %stay
%leave = OpLabel {before_break} OpBranch %done
%stay = OpLabel  OpBranch %again
%again = OpLabel  %next = OpIAdd %uint %i %u1  OpBranch %head
%done = OpLabel
"""
