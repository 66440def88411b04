"""The assembler and the disassembler, as their users see them."""

import struct
import unittest

from support import assemble, disassemble, output, run

SHADER = """\
OpCapability Shader
OpMemoryModel Logical GLSL450
OpSourceExtension "two
lines"
OpName %main "main"
OpDecorate %yes RelaxedPrecision
%void = OpTypeVoid
%bool = OpTypeBool
%yes = OpConstantTrue %bool
%signature = OpTypeFunction %void
%main = OpFunction %void None %signature
%entry = OpLabel
OpSelectionMerge %merge None
OpBranchConditional %yes %then %merge
%merge = OpLabel
OpReturn
%then = OpLabel
OpBranch %merge
OpFunctionEnd
"""


def words_of(module):
    return list(struct.unpack(f"<{len(module) // 4}I", module))


def module_of(words, order="<"):
    return struct.pack(f"{order}{len(words)}I", *words)


def results(text):
    return [line.split()[0] for line in disassemble(assemble(text)).splitlines() if " = " in line]


class Literals(unittest.TestCase):
    def test_each_form_gives_its_words_and_prints_back(self):
        for kind, literal, words, printed in [
            ("Int 32 0", "010", [8], "8"),
            ("Int 8 1", "0xff", [0xFFFFFFFF], "-1"),
            ("Int 64 1", "-9223372036854775808", [0, 0x80000000], "-9223372036854775808"),
            ("Int 96 0", "!1 !2 !3", [1, 2, 3], "!1 !2 !3"),
            ("Float 32", "0.1", [0x3DCCCCCD], "0.100000001"),
            ("Float 32", "1e-40", [0x116C2], "0x1.16c2p-133"),
            ("Float 32", "0x1.8p128", [0x7FC00000], "0x1.8p+128"),
            ("Float 32", "-0x1p200", [0xFF800000], "-0x1p+128"),
            ("Float 32", "0x1.fffffffp0", [0x3FFFFFFF], "1.99999988"),
            ("Float 64", "1e-5", [0x88E368F1, 0x3EE4F8B5], "1.0000000000000001e-05"),
            ("Float 16", "1.9999", [0x3FFF], "0x1.ffcp+0"),
            ("Float 16 BFloat16KHR", "-1", [0xBF80], "-0x1p+0"),
            ("Float 8 Float8E4M3EXT", "400", [0x7C], "0x1.8p+8"),
            ("Float 8 Float8E5M2EXT", "1e-40", [0], "0x0p+0"),
            ("Float 6 Float6E2M3EXT", "5", [0x1A], "0x1.4p+2"),
            ("Float 6 Float6E3M2EXT", "0x1p-4", [1], "0x1p-4"),
            ("Float 4 Float4E2M1EXT", "6", [7], "0x1.8p+2"),
            ("Float 8 Float8UnsignedE8M0EXT", "0.5", [0x7E], "0x1p-1"),
            ("Float 8 MXInt8EXT", "-2", [0x80], "-0x1p+1"),
        ]:
            with self.subTest(kind=kind, literal=literal):
                module = assemble(f"%t = OpType{kind}\n%c = OpConstant %t {literal}")
                self.assertEqual(words_of(module)[-len(words) :], words)
                self.assertTrue(disassemble(module, "--raw-id").endswith(f"OpConstant %1 {printed}\n"))

    def test_what_a_type_cannot_hold_is_refused(self):
        for kind, literal, cause in [
            ("Int 8 1", "128", "range"),
            ("Int 64 0", "18446744073709551616", "range"),
            ("Int 32 0", "-1", "unsigned"),
            ("Int 32 0", "08", "octal"),
            ("Float 32", "1e39", "range"),
            ("Float 32", "1.5f", "not a floating-point"),
            ("Float 32", "0x1.8", "exponent"),
            ("Float 16", "65536", "range"),
            ("Float 8 Float8E4M3EXT", "0x1p9", "range"),
            ("Float 8 Float8UnsignedE8M0EXT", "3", "power of two"),
            ("Float 8 MXInt8EXT", "0.1", "1/64"),
        ]:
            with self.subTest(kind=kind, literal=literal):
                done = run("spirv-as", "-", "-o", "-", stdin=f"%t = OpType{kind}\n%c = OpConstant %t {literal}")
                self.assertRegex(done.stderr.decode(), f"^error: 2: 20: .*{cause}")

    def test_an_immediate_sets_the_grammar_aside(self):
        words = words_of(assemble('%a = OpIAdd !9 %b 1.5 -3 "s"\nOpNop !0x20011 1'))
        self.assertEqual(words[5:], [0x70080, 9, 1, 2, 0x3FC00000, 0xFFFFFFFD, 0x73, 0x10000, 0x20011, 1])

    def test_the_operands_of_a_mask_follow_in_the_order_of_its_bits(self):
        module = assemble("OpStore %a %b MakePointerAvailable|Aligned 16 %scope")
        self.assertEqual(disassemble(module), "OpStore %1 %2 Aligned|MakePointerAvailable 16 %3\n")


class Assembler(unittest.TestCase):
    def test_the_way_a_file_is_saved_does_not_matter(self):
        crlf = SHADER.replace("\n", "\r\n")
        for text in (crlf, "\ufeff" + crlf, SHADER.replace(" ", "\t"), SHADER.replace(" = ", "\n\n  = ;note\n")):
            self.assertEqual(assemble(text), assemble(SHADER))

    def test_a_string_keeps_its_own_carriage_returns(self):
        self.assertIn(b"a\r\nb", assemble('OpSourceExtension "a\r\nb"\n'))

    def test_numeric_ids_are_kept_and_names_fill_the_gaps(self):
        module = assemble("%a = OpTypeVoid %1 = OpTypeBool %b = OpLabel %0x9 = OpLabel", "--preserve-numeric-ids")
        self.assertEqual((words_of(module)[3], words_of(module)[6::2]), (10, [2, 1, 3, 9]))

    def test_the_version_is_the_targets_or_else_the_comments(self):
        self.assertEqual(words_of(assemble("; Version: 1.2\n"))[1], 0x10200)
        self.assertEqual(words_of(assemble("; Version: 1.2\n", "--target-env", "vulkan1.1"))[1], 0x10300)

    def test_bad_text_gets_its_cause_and_place(self):
        for text, message in [
            (b"", "1: 1: .*empty"),
            (assemble(SHADER), "1: 1: .*binary"),
            (SHADER.encode("utf-16"), "1: 1: .*UTF-16"),
            (SHADER.encode("utf-16-be"), "1: 1: .*UTF-16"),
            ("OpNop\nOpNop\0OpNop", "2: 6: .*zero byte"),
            ('OpNop\n  OpName %a "open\nOpNop', "2: 13: .*closing quote"),
            ("; old Mac\rOpNop\r", "1: 10: .*CR alone"),
            ("OpNope", "1: 1: .*not an opcode"),
            ("OpCapability shader", "1: 14: .*Capability"),
            ("OpStore %a %b Volatile|Quick", "1: 24: 'Quick'"),
            ("OpStore %a\nOpNop", "2: 1: .*operand of OpStore"),
            ("OpReturn %a", "1: 10: .*last operand of OpReturn"),
            ("%a=OpTypeVoid", "1: 1: .*space"),
            ("%a.b = OpTypeVoid", "1: 1: .*not an id"),
            ("OpTypeVoid", "1: 1: .*has a result"),
            ("%a = OpNop", "1: 6: .*no result"),
            ("%a = OpTypeVoid %a = OpTypeBool", "1: 17: .*already"),
            ("%a = OpConstant %t 1", "1: 20: .*type"),
            ('%s = OpExtInstImport "GLSL.std.450" %a = OpExtInst %t %s FAbs %x %y', "1: 66: "),
            ("; Version: 1.0\n%a = OpCopyLogical %t %b", "2: 6: .*needs SPIR-V 1.4"),
            ("OpUnknown(999, 3) 1", "1: 20: .*3 words"),
            ("%a = OpTypeStruct" + " %m" * 65534, "1: 6: .*65535"),
        ]:
            with self.subTest(message=message):
                done = run("spirv-as", "-", "-o", "-", stdin=text)
                self.assertEqual((done.returncode, done.stdout), (1, b""))
                self.assertRegex(done.stderr.decode(), f"^error: {message}")


class Disassembler(unittest.TestCase):
    def test_comments_nesting_and_order(self):
        text = output("spirv-dis", "--comment", "--nested-indent", "--reorder-blocks", "-", stdin=assemble(SHADER))
        self.assertEqual(text.decode(), LAID_OUT)

    def test_colour_and_offsets(self):
        self.assertEqual(
            disassemble(assemble("%t = OpTypeInt 32 0"), "--color", "--offsets").replace("\x1b", "^"),
            f"^[34m%uint^[0m = OpTypeInt ^[31m32^[0m^[0m ^[31m0^[0m^[0m{' ' * 30}; ^[1;30m0x00000014^[0m\n",
        )

    def test_both_byte_orders_read_alike(self):
        module = assemble(SHADER)
        self.assertEqual(disassemble(module_of(words_of(module), ">")), disassemble(module))

    def test_a_constant_of_an_unknown_encoding_keeps_its_word(self):
        module = assemble("OpUnknown(22, 5) 1 32 9999 7\nOpUnknown(43, 4) 1 2 123")
        self.assertRegex(disassemble(module, "--handle-unknown-opcodes"), r"OpConstant %\S+ !123\n")

    def test_unknown_instructions_assemble_again(self):
        module = assemble("OpUnknown(999, 3) 7 8\nOpCapability !9999\nOpNop")
        text = disassemble(module, "--handle-unknown-opcodes")
        self.assertRegex(text, r"^OpUnknown\(999, 3\) 7 8 .*\nOpUnknown\(17, 2\) 9999 .*\nOpNop\n$")
        self.assertEqual(assemble(text), module)

    def test_friendly_names(self):
        text = """OpDecorate %v BuiltIn VertexId
            %f = OpTypeFloat 32  %v4 = OpTypeVector %f 4  %p = OpTypePointer Input %v4  %v = OpVariable %p Input
            %c = OpConstant %f -1.5  %d = OpConstant %f -1.5"""
        expected = ["%float", "%v4float", "%_ptr_Input_v4float", "%gl_VertexID", "%float_n1_5", "%float_n1_5_0"]
        self.assertEqual(results(text), expected)

    def test_a_name_never_takes_anothers_number(self):
        text = 'OpName %a "2" %b = OpLabel %a = OpLabel %c = OpLabel OpName %d "3" %d = OpLabel'
        self.assertEqual(results(text), ["%2_0", "%2", "%3", "%3_0"])

    def test_many_ids_may_share_a_name(self):
        self.assertEqual(results("".join(f"%{i} = OpTypeBool\n" for i in range(50000)))[-1], "%bool_49998")

    def test_a_chain_of_types_keeps_short_names(self):
        names = results("".join(f"%{i + 1} = OpTypeArray %{i} %{i}\n" for i in range(2000)))
        self.assertLessEqual(max(map(len, names)), 257)

    def test_bad_words_get_their_cause_and_place(self):
        good = words_of(assemble(SHADER))
        for module, message in [
            (b"", "empty"),
            (SHADER.encode()[:64], "text|assembl"),
            (module_of(good[:3]), "cut off at word 3"),
            (module_of(good[:9]), "cut off.*word 7"),
            (module_of([*good[:7], 0]), "word 7 .*zero"),
            (module_of([*good[:3], 2, *good[4:]]), "word 18 has the id 2.*bound of 2"),
            (module_of([*good[:7], 0x2000A, 0x61616161]), "word 7 .*terminating"),
            (module_of([*good[:7], 0x103E7]), "word 7 .*opcode 999"),
        ]:
            with self.subTest(message=message):
                done = run("spirv-dis", "-", stdin=module)
                self.assertEqual(done.returncode, 1)
                self.assertRegex(done.stderr.decode(), f"^error: .*({message})")

    def test_a_fragment_may_use_ids_past_its_bound(self):
        self.assertEqual(disassemble(assemble("OpStore !5 !6")), "OpStore %5 %6\n")


LAID_OUT = """\
; SPIR-V
; Version: 1.6
; Generator: Khronos SPIR-V Tools Assembler; 0
; Bound: 9
; Schema: 0
               OpCapability Shader
               OpMemoryModel Logical GLSL450

               ; Debug Information
               OpSourceExtension "two
lines"
               OpName %main "main"                  ; id %1

               ; Annotations
               OpDecorate %true RelaxedPrecision

               ; Types, variables and constants
       %void = OpTypeVoid
       %bool = OpTypeBool
       %true = OpConstantTrue %bool                 ; RelaxedPrecision
          %5 = OpTypeFunction %void


               ; Function main
       %main = OpFunction %void None %5

          %6 = OpLabel
                 OpSelectionMerge %7 None
                 OpBranchConditional %true %8 %7

          %8 =     OpLabel
                     OpBranch %7

          %7 = OpLabel
                 OpReturn
               OpFunctionEnd
"""
