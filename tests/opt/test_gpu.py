"""What -O does for the sake of the machine code, and where it must not. Each run is also checked by --verify."""

import re
import unittest

from opt.shader import optimized, shader

GLSL = '%glsl = OpExtInstImport "GLSL.std.450"'
NUMBERS = "%int = OpTypeInt 32 1 " + " ".join(f"%u{n} = OpConstant %uint {n}" for n in (4, 5, 7, 8, 15, 16, 255))
OWN = "OpDecorate %own_in BuiltIn LocalInvocationIndex"


def module(body, decorations="", declarations="", head="", **more):
    """The body has %x, from the buffer, and %own, which is under 4."""
    return shader(
        "%x = OpLoad %uint %in  %own = OpLoad %uint %own_in " + body,
        f"{head} {GLSL}",
        f"{OWN} {decorations}",
        f"{NUMBERS} %own_in = OpVariable %given Input {declarations}",
        **more,
    )


def code(*arguments, flags=("-O", "--verify"), **more):
    text = optimized(module(*arguments, **more), *flags)
    return text[text.index(" OpFunction ") :]


def branch(condition, then, otherwise=""):
    return f"""OpSelectionMerge %join None  OpBranchConditional {condition} %then %else
%then = OpLabel {then} OpBranch %join  %else = OpLabel {otherwise} OpBranch %join  %join = OpLabel """


def counted(body, test="OpULessThan %bool %i %x", start="%u0", step="OpIAdd %uint %i %u1"):
    return f"""OpBranch %before  %before = OpLabel  OpBranch %head
%head = OpLabel  %i = OpPhi %uint {start} %before %next %again  %more = {test}
OpLoopMerge %done %again DontUnroll  OpBranchConditional %more %trip %done
%trip = OpLabel {body} OpBranch %again  %again = OpLabel  %next = {step}  OpBranch %head  %done = OpLabel """


def add_to_output(value):
    return f"%old = OpLoad %uint %out  %new = OpIAdd %uint %old {value}  OpStore %out %new "


class Ranges(unittest.TestCase):
    def test_a_built_in_is_under_the_workgroup_size(self):
        for mask, stays in (("%u3", False), ("%u1", True)):
            text = code(f"%r = OpBitwiseAnd %uint %own {mask}  OpStore %out %r")
            self.assertEqual("OpBitwiseAnd" in text, stays)

    def test_a_specialized_workgroup_may_have_any_size(self):
        text = code(
            "%r = OpBitwiseAnd %uint %own %u3  OpStore %out %r",
            "OpDecorate %width SpecId 0  OpDecorate %size BuiltIn WorkgroupSize",
            """%v3uint = OpTypeVector %uint 3  %width = OpSpecConstant %uint 4
%size = OpSpecConstantComposite %v3uint %width %u1 %u1""",
        )
        self.assertIn("OpBitwiseAnd", text)

    def test_a_branch_bounds_its_own_arm_alone(self):
        clamp = "%{0} = OpExtInst %uint %glsl UMin %x %u15  OpStore {1} %{0}"
        text = code(
            "%c = OpULessThan %bool %x %u16 " + branch("%c", clamp.format("a", "%out")) + clamp.format("b", "%in")
        )
        self.assertEqual(text.count("UMin"), 1)
        self.assertRegex(text, r"OpBranch [\s\S]*UMin")

    def test_a_test_says_nothing_of_an_undefined_value(self):
        inner = "%r = OpExtInst %uint %glsl UMin %v %u15  OpStore %out %r"
        body = "%v = OpIAdd %uint %x %any  %c = OpULessThan %bool %v %u16 " + branch("%c", inner)
        self.assertIn("UMin", code(body, declarations="%any = OpUndef %uint", flags=["-O"]))

    def test_a_decided_branch_goes(self):
        self.assertNotIn("OpBranch", code("%c = OpULessThan %bool %own %u4 " + branch("%c", "OpStore %out %x")))

    def test_a_condition_is_known_inside_its_branch(self):
        test = "%f = OpBitcast %float %x  %c = OpIsNan %bool %f "
        then = "%a = OpSelect %uint %c %u4 %u5  OpStore %out %a"
        otherwise = "%b = OpSelect %uint %c %u7 %u8  OpStore %in %b"
        self.assertNotIn("OpSelect ", code(test + branch("%c", then, otherwise)))

    def test_a_counter_makes_signed_operations_unsigned(self):
        for operation, gone in (
            ("OpSDiv %uint %i %u4", "Div"),
            ("OpSMod %uint %i %u8", "Mod"),
            ("OpSDiv %uint %i %u5", "SDiv"),
        ):
            body = f"%r = {operation} " + add_to_output("%r")
            with self.subTest(operation):
                self.assertNotIn(gone, code(counted(body, "OpSLessThan %bool %i %u255")))

    def test_a_counter_that_may_wrap_stays_signed(self):
        body = "%r = OpSDiv %uint %i %u4 " + add_to_output("%r")
        for test in ("OpINotEqual %bool %i %x", "OpSLessThanEqual %bool %i %x", "OpULessThan %bool %i %x"):
            with self.subTest(test):
                self.assertIn("OpSDiv", code(counted(body, test), flags=["-O"]))

    def test_robust_access_clamps_only_what_may_be_out_of_bounds(self):
        for index, clamps in (
            ("OpBitwiseAnd %uint %x %u3", False),
            ("OpCopyObject %uint %own", False),
            ("OpBitwiseAnd %uint %x %u7", True),
            ("OpUMod %uint %x %own", True),  # a device goes on after a division by zero
            ("OpShiftRightLogical %uint %u3 %x", True),
        ):
            text = code(
                f"%k = {index}  %at = OpAccessChain %local %array %k  OpStore %at %x",
                declarations="%Array = OpTypeArray %uint %u4  %array_ptr = OpTypePointer Function %Array",
                variables="%array = OpVariable %array_ptr Function",
                flags=["--graphics-robust-access"],
            )
            with self.subTest(index):
                self.assertEqual("SClamp" in text, clamps)


def buffer(name, binding, qualifiers="", storage_class="StorageBuffer"):
    """Decorations and declarations of a second block like %data, with pointers of the type %NAME_ptr into it."""
    wanted = [f"Binding {binding}", "DescriptorSet 0", *qualifiers.split()]
    return (
        " ".join(f"OpDecorate %{name} {each}" for each in wanted),
        f"""%{name}_block = OpTypePointer {storage_class} %Data  %{name}_ptr = OpTypePointer {storage_class} %uint
%{name} = OpVariable %{name}_block {storage_class}""",
    )


def load(result, name, member):
    return f"{result}_at = OpAccessChain %{name}_ptr %{name} %u{member}  {result} = OpLoad %uint {result}_at "


class Motion(unittest.TestCase):
    def before_and_in_loop(self, *arguments, **more):
        return code(*arguments, **more).split("OpPhi", 1)

    def test_only_cheap_code_leaves_a_branch_of_a_loop(self):
        rare = """%sum = OpIMul %uint %x %x  %f = OpConvertUToF %float %x
%v = OpCompositeConstruct %v4float %f %f %f %f  %s = OpExtInst %v4float %glsl Sin %v  %d = OpDot %float %s %s
%b = OpBitcast %uint %d  %r = OpIAdd %uint %b %sum  OpStore %out %r"""
        body = "%c = OpIEqual %bool %i %x " + branch("%c", rare)
        before, within = self.before_and_in_loop(counted(body, "OpULessThan %bool %i %u16"))
        self.assertIn("OpIMul", before)
        self.assertIn("Sin", within)

    def test_a_loop_takes_no_more_values_than_it_has_registers_for(self):
        body = "%t0 = OpLoad %uint %out "
        for n in range(1, 41):
            body += f"%k{n} = OpIMul %uint %x %c{n}  %m{n} = OpBitwiseXor %uint %t{n - 1} %k{n} "
            body += f"%t{n} = OpIMul %uint %m{n} %i "
        constants = " ".join(f"%c{n} = OpConstant %uint {1000 + n}" for n in range(1, 41))
        before, _ = self.before_and_in_loop(
            counted(body + "OpStore %out %t40", "OpULessThan %bool %i %u4"), "", constants
        )
        self.assertEqual(before.count("OpIMul"), 32)

    def test_a_uniform_leaves_a_loop_if_it_is_sure_to_be_there(self):
        for test, read_before, member, leaves in (
            ("OpULessThan %bool %i %u16", "", 1, True),
            ("OpULessThan %bool %i %own", "", 0, False),
            ("OpULessThan %bool %i %own", load("%n", "u", 1) + "OpStore %out %n ", 0, True),
            ("OpULessThan %bool %i %own", load("%n", "u", 0) + "OpStore %out %n ", 1, False),
        ):
            body = read_before + counted(load("%k", "u", member) + add_to_output("%k"), test)
            _, within = self.before_and_in_loop(body, *buffer("u", 1, storage_class="Uniform"))
            with self.subTest(test=test, read_before=read_before):
                self.assertEqual(within.count("OpLoad"), 1 if leaves else 2)

    def test_qualifiers_carry_a_load_past_a_store(self):
        body = load("%a", "b", 0) + "OpStore %out %a " + load("%c", "b", 0) + "OpStore %in %c"
        for qualifiers, loads in (("", 2), ("NonWritable", 2), ("Restrict", 1), ("NonWritable Restrict", 1)):
            with self.subTest(qualifiers):
                self.assertEqual(code(body, *buffer("b", 1, qualifiers)).count("OpLoad"), loads)

    def test_a_value_sinks_to_the_branch_that_uses_it(self):
        body = "%square = OpIMul %uint %x %x  %c = OpULessThan %bool %own %u2 " + branch("%c", "OpStore %out %square")
        self.assertRegex(code(body), r"OpBranchConditional[\s\S]*OpIMul")

    def test_what_a_subgroup_operation_reads_does_not_sink(self):
        use = "%got = OpGroupNonUniformShuffle %uint %u3 %square %u0  OpStore %out %got"
        body = "%square = OpIMul %uint %x %x  %c = OpULessThan %bool %own %u2 " + branch("%c", use)
        self.assertRegex(code(body, head="OpCapability GroupNonUniformShuffle"), r"OpIMul[\s\S]*OpBranchConditional")

    def test_a_sum_of_many_loads_does_not_sink_whole(self):
        body = "%s0 = OpCopyObject %uint %x "
        for n in range(1, 21):
            body += f"%v{n} = OpLoad %uint %out Volatile  %s{n} = OpIAdd %uint %s{n - 1} %v{n} "
        text = code(body + "%c = OpULessThan %bool %own %u2 " + branch("%c", "OpStore %in %s20"))
        self.assertEqual(text.split("OpBranchConditional")[1].count("OpIAdd"), 4)

    def test_what_both_arms_compute_comes_first(self):
        arm = "%{0} = OpUDiv %uint %u255 %x  OpStore {1} %{0}"
        text = code("%c = OpULessThan %bool %own %u2 " + branch("%c", arm.format("a", "%out"), arm.format("b", "%in")))
        self.assertEqual([part.count("OpUDiv") for part in text.split("OpBranchConditional")], [1, 0])

    def test_far_loads_stay_apart(self):
        for count, merged in ((8, True), (24, False)):
            body = "%s0 = OpCompositeConstruct %v4uint %x %x %x %x "
            for n in range(2 * count):
                body += f"""%k{n} = OpIAdd %uint %own %c{n % count}  %p{n} = OpAccessChain %tile_ptr %tile %k{n}
%v{n} = OpLoad %v4uint %p{n}  %s{n + 1} = OpIMul %v4uint %s{n} %v{n} """
            text = code(
                body + f"%r = OpCompositeExtract %uint %s{2 * count} 0  OpStore %out %r  OpStore %p0 %s{2 * count}",
                declarations=" ".join(f"%c{n} = OpConstant %uint {20 + n}" for n in range(count))
                + """ %v4uint = OpTypeVector %uint 4  %Tile = OpTypeArray %v4uint %u255
%whole_ptr = OpTypePointer Workgroup %Tile  %tile_ptr = OpTypePointer Workgroup %v4uint
%tile = OpVariable %whole_ptr Workgroup""",
                flags=["-O"],
            )
            self.assertEqual(text.count("OpLoad %v4uint"), count if merged else 2 * count)


class Tables(unittest.TestCase):
    def looked_up(self, scalar, rows):
        """Every entry is read, by one invocation each."""
        lanes = len(rows[0])
        entry = "%Entry" if lanes > 1 else scalar
        declarations = f"%Entry = OpTypeVector {scalar} {lanes} " * (lanes > 1)
        for n, row in enumerate(rows):
            names = [f"%e{n}_{lane}" for lane in range(lanes)] if lanes > 1 else [f"%e{n}"]
            declarations += "".join(f"{name} = OpConstant {scalar} {value} " for name, value in zip(names, row))
            declarations += f"%e{n} = OpConstantComposite %Entry {' '.join(names)} " * (lanes > 1)
        declarations += f"""%count = OpConstant %uint {len(rows)}  %Table = OpTypeArray {entry} %count
%table = OpConstantComposite %Table {" ".join(f"%e{n}" for n in range(len(rows)))}
%table_ptr = OpTypePointer Function %Table  %entry_ptr = OpTypePointer Function {entry}
%Results = OpTypeArray {entry} %u255  %Block = OpTypeStruct %Results  %block_ptr = OpTypePointer StorageBuffer %Block
%result_ptr = OpTypePointer StorageBuffer {entry}  %results = OpVariable %block_ptr StorageBuffer"""
        return code(
            f"""%at = OpAccessChain %entry_ptr %held %own  %got = OpLoad {entry} %at
%to = OpAccessChain %result_ptr %results %u0 %own  OpStore %to %got""",
            """OpDecorate %Results ArrayStride 16  OpDecorate %Block Block  OpMemberDecorate %Block 0 Offset 0
OpDecorate %results DescriptorSet 0  OpDecorate %results Binding 1""",
            declarations,
            variables="%held = OpVariable %table_ptr Function %table",
            modes=f"LocalSize {len(rows)} 1 1",
        )

    def test_each_table_takes_its_cheapest_form(self):
        for scalar, rows, form in (
            ("%float", [(-1, -1), (3, -1), (-1, 3)], "OpSelect"),
            ("%float", [(0.1,), (0.2,), (0.2,), (0.3,)], "OpSelect"),
            (
                "%float",
                [(-1, 1, 2), (-1, -1, 2), (1, -1, 2), (-1, 1, 2), (1, 1, 2), (1, -1, 2)],
                "SExtract",
            ),
            ("%float", [(-0.375,), (0.125,), (0.375,), (-0.125,), (-1,), (0.875,)], "SExtract"),
            ("%float", [(-0.375,), (0.125,), (0.375,), (-0.125,), (1,), (0.875,)], "OpVariable"),
            ("%float", [(n,) for n in ("1", "2", "-0.0", "3", "4", "5")], "OpVariable"),
            ("%uint", [(n,) for n in (15, 0, 3, 9, 1, 8, 2, 14)], "UExtract"),
            ("%uint", [(n,) for n in (16, 0, 3, 9, 1, 8, 2, 14)], "OpVariable"),
            ("%int", [(n % 3 - 1,) for n in range(16)], "SExtract"),
            ("%uint", [(n * n % 3,) for n in range(32)], "UExtract"),
        ):
            with self.subTest(rows=rows):
                text = self.looked_up(scalar, rows)
                self.assertEqual({*re.findall("OpSelect|[SU]Extract|OpVariable", text)}, {form})

    def test_a_short_array_becomes_selects_unless_it_is_written_at_run_time(self):
        fill = "".join(
            f"%p{n} = OpAccessChain %local %array %u{n}  %v{n} = OpIAdd %uint %x %u{n}  OpStore %p{n} %v{n} "
            for n in range(4)
        )
        for write, stays in (("", False), ("%q = OpAccessChain %local %array %own  OpStore %q %own", True)):
            text = code(
                f"{fill} {write} %k = OpBitwiseAnd %uint %x %u3  %at = OpAccessChain %local %array %k "
                "%got = OpLoad %uint %at  OpStore %out %got",
                declarations="%Array = OpTypeArray %uint %u4  %array_ptr = OpTypePointer Function %Array",
                variables="%array = OpVariable %array_ptr Function",
            )
            self.assertEqual("OpVariable" in text, stays)


class Others(unittest.TestCase):
    def test_equal_subgroup_operations_merge_while_the_subgroup_is_the_same(self):
        add = "%{} = OpGroupNonUniformIAdd %uint %u3 Reduce %own "
        for between, count in (("", 1), (branch("%c", "OpReturn  %never = OpLabel"), 2)):
            body = f"%c = OpIEqual %bool %own %u1 {add.format('a')} OpStore %in %a {between} "
            body += add.format("b") + "OpStore %out %b"
            self.assertEqual(code(body, head="OpCapability GroupNonUniformArithmetic").count("NonUniformIAdd"), count)

    def test_a_demotion_changes_the_subgroup(self):
        add = "%{0} = OpGroupNonUniformIAdd %uint %u3 Reduce %u1  OpStore {1} %{0} "
        demoting = shader(
            add.format("a", "%in") + "OpDemoteToHelperInvocation " + add.format("b", "%out"),
            "OpCapability GroupNonUniformArithmetic OpCapability DemoteToHelperInvocation",
            model="Fragment",
        )
        self.assertEqual(optimized(demoting, "-O").count("NonUniformIAdd"), 2)

    def test_the_constants_of_a_sum_are_gathered(self):
        body = "%a = OpIAdd %uint %x %u3  %b = OpIAdd %uint %u5 %own  %r = OpIAdd %uint %a %b  OpStore %out %r "
        self.assertEqual(code(body).count("OpIAdd"), 2)
        self.assertEqual(code(body + "OpStore %in %a").count("OpIAdd"), 3)

    def test_a_part_behind_a_physical_pointer_gets_its_own_alignment(self):
        for member, alignment in ((0, 16), (1, 4)):
            text = code(
                f"""%address = OpCompositeConstruct %v2uint %x %x  %p = OpBitcast %far %address
%all = OpLoad %Data %p Aligned 16  %part = OpCompositeExtract %uint %all {member}  OpStore %out %part""",
                declarations="%v2uint = OpTypeVector %uint 2  %far = OpTypePointer PhysicalStorageBuffer %Data",
                head="OpCapability PhysicalStorageBufferAddresses",
                flags=["-O"],
            )
            self.assertRegex(text, rf"OpLoad %uint \S+ Aligned {alignment}\n")

    def test_an_unused_addressing_model_is_trimmed(self):
        text = optimized(module("", head="OpCapability PhysicalStorageBufferAddresses"), "--trim-capabilities")
        self.assertNotIn("PhysicalStorageBuffer", text)

    def test_halves_need_their_capability_for_all_but_storage(self):
        for use, is_needed in (
            ("%r = OpFConvert %float %h", False),
            ("%r = OpFAdd %half %h %h", True),
            ("%r = OpConvertFToU %uint %h", True),
            ("%r = OpFOrdEqual %bool %h %h", True),
        ):
            halves = module(
                f"%at = OpAccessChain %half_ptr %halves %u0  %h = OpLoad %half %at  OpStore %at %h {use}",
                """OpDecorate %Halves Block  OpMemberDecorate %Halves 0 Offset 0
OpDecorate %halves DescriptorSet 0  OpDecorate %halves Binding 1""",
                """%half = OpTypeFloat 16  %Halves = OpTypeStruct %half  %half_ptr = OpTypePointer StorageBuffer %half
%halves_ptr = OpTypePointer StorageBuffer %Halves  %halves = OpVariable %halves_ptr StorageBuffer""",
                "OpCapability Float16 OpCapability StorageBuffer16BitAccess",
            )
            with self.subTest(use):
                self.assertEqual("Float16" in optimized(halves, "--trim-capabilities"), is_needed)
