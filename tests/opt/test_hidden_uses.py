"""What is used, or waited for, though no instruction shows it."""

import unittest

from opt.shader import loop, optimized, shader
from support import assemble, disassemble, optimize

PRUNING = ("-O", "-Os", "--remove-unused-interface-variables", "--eliminate-dead-code-aggressive=remove-outputs")


def listed(text):
    return next(line for line in text.splitlines() if line.startswith("OpEntryPoint")).split()[4:]


class Variables(unittest.TestCase):
    def check(self, stays, **parts):
        """The module's one variable besides the buffer, which the body uses."""
        module = shader("OpStore %out %u1", **parts)
        for flag in PRUNING:
            with self.subTest(flag):
                self.assertEqual(len(listed(optimized(module, flag))), 1 + stays)

    def input_block(self, stays, decoration):
        self.check(
            stays,
            head="OpCapability SampleRateShading",
            decorations=f"OpDecorate %In Block OpDecorate %v Location 0 OpMemberDecorate %In 1 {decoration}",
            declarations="%In = OpTypeStruct %float %float  %p = OpTypePointer Input %In  %v = OpVariable %p Input",
            model="Fragment",
        )

    def test_a_member_can_turn_on_shading_per_sample(self):
        self.input_block(True, "Sample")
        self.input_block(False, "Centroid")

    def test_the_initializer_of_an_output_is_a_write(self):
        self.check(
            True,
            decorations="OpDecorate %v Location 0",
            declarations="%p = OpTypePointer Output %uint  %v = OpVariable %p Output %u1",
            model="Fragment",
        )

    def test_the_initializer_of_a_shared_block_clears_its_aliases(self):
        for initializer in ("%zero", ""):
            self.check(
                bool(initializer),
                head='OpCapability WorkgroupMemoryExplicitLayoutKHR OpExtension "SPV_KHR_workgroup_memory_explicit_layout"',  # noqa: E501
                declarations=f"""%p = OpTypePointer Workgroup %Data  %zero = OpConstantNull %Data
%v = OpVariable %p Workgroup {initializer}""",
            )

    def test_a_counter_buffer_is_not_kept_by_its_decoration(self):
        module = shader(
            "OpStore %out %u1",
            decorations="OpDecorateId %data CounterBuffer %v"
            + " OpDecorate %v DescriptorSet 0 OpDecorate %v Binding 1",
            declarations="%v = OpVariable %data_ptr StorageBuffer",
        )
        text = optimized(module, "--skip-validation", "-O")
        self.assertEqual((len(listed(text)), "CounterBuffer" in text), (1, False))


class Members(unittest.TestCase):
    def test_only_a_block_loses_members(self):
        offsets = "".join(f" OpMemberDecorate %{s} {i} Offset {16 * i}" for s in ("Inner", "Outer") for i in (0, 1))
        module = shader(
            "%at = OpAccessChain %stored %v %u1 %u1  OpStore %at %u1",
            decorations="OpDecorate %Outer Block OpDecorate %v DescriptorSet 0 OpDecorate %v Binding 1" + offsets,
            declarations="""%Inner = OpTypeStruct %float %uint  %Outer = OpTypeStruct %v4float %Inner
%p = OpTypePointer StorageBuffer %Outer  %v = OpVariable %p StorageBuffer""",
        )
        text = optimized(module, "-Os")
        self.assertIn("OpTypeStruct %float %uint", text)
        self.assertNotIn("v4float", text)

    def test_the_block_of_a_function_that_the_driver_calls_keeps_its_size(self):
        module = shader(
            "%x = OpCooperativeMatrixPerElementOpEXT %uint %u0 %decode  OpStore %out %x",
            "OpCapability PhysicalStorageBufferAddresses",
            "OpDecorate %Far Block OpMemberDecorate %Far 0 Offset 0 OpMemberDecorate %Far 1 Offset 4",
            """%Far = OpTypeStruct %uint %float  %far = OpTypePointer PhysicalStorageBuffer %Far
%takes = OpTypeFunction %uint %far""",
            """%decode = OpFunction %uint None %takes  %b = OpFunctionParameter %far  %start = OpLabel
OpReturnValue %u1  OpFunctionEnd""",
        )
        self.assertIn("OpTypeStruct %uint %float", optimized(module, "--skip-validation", "--eliminate-dead-members"))


class Linkage(unittest.TestCase):
    def test_a_weak_function_stays_a_call(self):
        for kind, stays in (("WeakAMD", True), ("Export", False)):
            module = assemble(f"""OpCapability Shader OpCapability Linkage OpCapability WeakLinkageAMD
OpExtension "SPV_AMD_weak_linkage" OpMemoryModel Logical GLSL450
OpDecorate %hook LinkageAttributes "hook" {kind}  OpDecorate %user LinkageAttributes "user" Export
%uint = OpTypeInt 32 0  %one = OpConstant %uint 1  %gives = OpTypeFunction %uint
%hook = OpFunction %uint None %gives  %a = OpLabel  OpReturnValue %one  OpFunctionEnd
%user = OpFunction %uint None %gives  %b = OpLabel  %r = OpFunctionCall %uint %hook  OpReturnValue %r  OpFunctionEnd""")
            for flag in ("-O", "--inline-entry-points-exhaustive", "--legalize-hlsl"):
                self.assertEqual("OpFunctionCall" in disassemble(optimize(module, flag)), stays, (kind, flag))


class OtherInvocations(unittest.TestCase):
    def waits(self, pointer, **parts):
        body = f"%early = OpLoad %uint {pointer}  OpStore %out %early"
        body += loop(f"%flag = OpLoad %uint {pointer}  %set = OpINotEqual %bool %flag %u0", "%set")
        text = optimized(shader(body, **parts), "-O")
        return "OpLoopMerge" in text and text.count("OpLoad") == 2

    def test_a_loop_that_waits_stays(self):
        self.assertTrue(self.waits("%in", decorations="OpDecorate %data Coherent"))
        self.assertTrue(
            self.waits("%v", declarations="%p = OpTypePointer Workgroup %uint %v = OpVariable %p Workgroup")
        )
        self.assertFalse(self.waits("%in"))

    def test_volatile_covers_a_struct_behind_a_chosen_pointer(self):
        module = shader(
            """%address = OpBitcast %outer %zero  %left = OpAccessChain %inner %address %u0
%x = OpLoad %uint %in  %which = OpIEqual %bool %x %u0  %right = OpAccessChain %inner %address %u1
%chosen = OpSelect %inner %which %left %right  %at = OpAccessChain %far %chosen %u0
%a = OpLoad %uint %at Aligned 4  %b = OpLoad %uint %at Aligned 4  %d = OpISub %uint %a %b  OpStore %out %d""",
            "OpCapability PhysicalStorageBufferAddresses",
            """OpDecorate %Outer Block OpMemberDecorate %Outer 0 Offset 0 OpMemberDecorate %Outer 1 Offset 4
OpMemberDecorate %Inner 0 Offset 0 OpMemberDecorate %Outer 1 Volatile""",
            """%Inner = OpTypeStruct %uint  %Outer = OpTypeStruct %Inner %Inner  %v2uint = OpTypeVector %uint 2
%zero = OpConstantNull %v2uint  %outer = OpTypePointer PhysicalStorageBuffer %Outer
%inner = OpTypePointer PhysicalStorageBuffer %Inner  %far = OpTypePointer PhysicalStorageBuffer %uint""",
        )
        self.assertEqual(optimized(module, "-O").count("Aligned"), 2)
