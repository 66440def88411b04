"""However the text is laid out, the assembler's short way and its general parser give the same module."""

import random
import unittest

from support import assemble

LINES = """OpCapability Shader
%debug = OpExtInstImport "NonSemantic.DebugPrintf"
OpName %a_name_of_more_than_sixteen_letters "two words"
OpDecorate %7 BuiltIn Position
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%big = OpConstant %uint 4000000000
%half = OpConstant %float 0.5
%empty = OpTypeStruct
%pair = OpTypeStruct %uint %float
%7 = OpVariable %pointer Private
%x = OpLoad %uint %7 Aligned 010
%y = OpExtInst %void %debug DebugPrintf %7 %x
%a_name_of_more_than_sixteen_letters = OpCompositeExtract %float %x 1 23
%z = OpPhi %later %x %block
OpReturn""".splitlines()
GAPS = [" "] * 12 + ["  ", "\t", "\n", "\r\n  ", " ; a = OpNop\n", "; = OpNop\n"]


class Layout(unittest.TestCase):
    def test_blanks_and_comments_change_nothing(self):
        words = "\n".join(LINES).replace("two words", "two_words").split()
        expected = assemble("\t\t".join(words).replace("two_words", "two words"))
        self.assertEqual(assemble("\n".join(LINES)), expected)
        rng = random.Random(1)
        for _ in range(60):
            text = "".join(word + rng.choice(GAPS) for word in words).replace("two_words", "two words")
            self.assertEqual(assemble(text), expected, text)
