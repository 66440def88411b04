"""Valid modules that no compiler writes, and what the passes make of them."""

import unittest

from opt.shader import optimized, shader
from support import assemble, disassemble, run


class Unusual(unittest.TestCase):
    def test_a_hidden_choice_between_buffers_is_blamed_on_the_input(self):
        module = shader(
            """%there = OpAccessChain %stored %other %u0  OpStore %slot %out  OpStore %slot %there
            %x = OpLoad %uint %in  %odd = OpIEqual %bool %x %u1  %p = OpLoad %stored %slot
            %picked = OpSelect %stored %odd %p %out  OpStore %picked %u2""",
            head="OpCapability VariablePointersStorageBuffer",
            decorations="OpDecorate %other DescriptorSet 0  OpDecorate %other Binding 1",
            declarations="%other = OpVariable %data_ptr StorageBuffer  %held = OpTypePointer Private %stored"
            " %slot = OpVariable %held Private",
        )
        done = run("spry", "opt", "-O", "-", "-o", "-", stdin=module)
        self.assertRegex(done.stderr.decode(), "(?s)cannot be made legal.*needs the VariablePointers capability")

    def test_a_replaced_extended_instruction_loses_its_wrap_flags(self):
        module = shader(
            "%written = OpExtInst %uint %amd WriteInvocationAMD %u1 %u2 %u0  OpStore %out %written",
            head='OpExtension "SPV_AMD_shader_ballot"  %amd = OpExtInstImport "SPV_AMD_shader_ballot"',
            decorations="OpDecorate %written NoUnsignedWrap",
        )
        self.assertNotIn("NoUnsignedWrap", optimized(module, "--amd-ext-to-khr"))

    def test_a_helper_invocation_does_not_read_back_its_store(self):
        body = "OpStore %in %u2  %x = OpLoad %uint %in  OpStore %out %x"
        self.assertIn("OpLoad", optimized(shader(body, model="Fragment"), "-O"))
        self.assertNotIn("OpLoad", optimized(shader(body), "-O"))

    def test_a_note_in_dead_code_may_name_a_later_one(self):
        module = shader(
            """OpStore %out %u1  OpReturn  %dead = OpLabel
            %early = OpExtInstWithForwardRefsKHR %void %notes 1 %late  %late = OpExtInst %void %notes 2""",
            head="""OpExtension "SPV_KHR_relaxed_extended_instruction"
            %notes = OpExtInstImport "NonSemantic.Notes" """,
        )
        self.assertIn("OpStore", optimized(module, "--compact-ids"))

    def test_a_constant_expression_that_breaks_a_rule_is_blamed_on_the_input(self):
        module = shader(
            "%first = OpAccessChain %stored %list %u0 %u0  OpStore %first %u1",
            decorations="""OpDecorate %Words ArrayStride 4  OpDecorate %List Block  OpMemberDecorate %List 0 Offset 0
            OpDecorate %list DescriptorSet 0  OpDecorate %list Binding 1""",
            declarations="""%none = OpSpecConstantOp %uint ISub %u1 %u1  %Words = OpTypeArray %uint %none
            %List = OpTypeStruct %Words  %list_ptr = OpTypePointer StorageBuffer %List
            %list = OpVariable %list_ptr StorageBuffer""",
        )
        done = run("spry", "opt", "-O", "-", "-o", "-", stdin=module)
        self.assertEqual((done.returncode, done.stdout), (1, b""))
        self.assertRegex(done.stderr.decode(), "(?s)constant expressions are computed.*length must be at least 1")

    def test_passing_a_limit_is_no_bug(self):
        module = shader(
            "OpStore %pair %null  %first = OpAccessChain %local %pair %u0  %second = OpAccessChain %local %pair %u1"
            " %x = OpLoad %uint %first  OpStore %second %x",
            declarations="%Pair = OpTypeArray %uint %u2  %pair_ptr = OpTypePointer Function %Pair"
            " %null = OpConstantNull %Pair",
            variables="%pair = OpVariable %pair_ptr Function",
        )
        done = run("spry", "opt", "--max-local-variables=1", "--scalar-replacement", "-", "-o", "-", stdin=module)
        self.assertEqual((done.returncode, done.stdout), (1, b""))
        self.assertIn("would be past a limit", done.stderr.decode())

    def test_a_note_must_dominate_the_notes_that_name_it(self):
        for before, inside, code in (
            ("%early = OpExtInst %void %notes 1", "", 0),
            ("", "%early = OpExtInst %void %notes 1", 1),
        ):
            module = shader(
                f"""{before} OpSelectionMerge %join None  OpBranchConditional %true %then %join
                %then = OpLabel {inside} OpBranch %join  %join = OpLabel  %late = OpExtInst %void %notes 2 %early""",
                head='%notes = OpExtInstImport "NonSemantic.Notes"',
            )
            done = run("spry", "val", "-", stdin=module)
            self.assertEqual((done.returncode, b"does not dominate" in done.stderr), (code, bool(code)))

    def test_a_copied_pointer_to_one_block_of_an_array_may_be_untyped(self):
        module = shader(
            """%one = OpAccessChain %data_ptr %many %u1  %copy = OpCopyObject %data_ptr %one
            %word = OpAccessChain %stored %copy %u0  OpStore %word %u1""",
            decorations="OpDecorate %many DescriptorSet 0  OpDecorate %many Binding 1",
            declarations="""%Many = OpTypeArray %Data %u2  %many_ptr = OpTypePointer StorageBuffer %Many
            %many = OpVariable %many_ptr StorageBuffer""",
        )
        self.assertIn("OpUntypedAccessChainKHR", optimized(module, "--convert-to-untyped"))

    def test_a_physical_pointer_under_logical_addressing_gets_no_phi(self):
        module = shader(
            """%first = OpLoad %far %given_far  OpStore %slot %first
            %x = OpLoad %uint %in  %is_one = OpIEqual %bool %x %u1
            OpSelectionMerge %join None  OpBranchConditional %is_one %then %join
            %then = OpLabel  %second = OpLoad %far %other_far  OpStore %slot %second  OpBranch %join
            %join = OpLabel  %either = OpLoad %far %slot  OpStore %given_far %either""",
            head="OpCapability PhysicalStorageBufferAddresses",
            declarations="""%far = OpTypePointer PhysicalStorageBuffer %uint  %held = OpTypePointer Function %far
            %kept = OpTypePointer Private %far  %given_far = OpVariable %kept Private
            %other_far = OpVariable %kept Private""",
            variables="%slot = OpVariable %held Function",
        )
        self.assertIn("OpPhi", optimized(module, "--ssa-rewrite"))
        logical = assemble(disassemble(module).replace("PhysicalStorageBuffer64", "Logical"))
        self.assertNotIn("OpPhi", optimized(logical, "--ssa-rewrite"))
