"""Choices among the resources of a descriptor heap, and other pointers that no plain access chain makes."""

import re
import unittest

from legalize.test_legalize import BUFFER_ARRAY, diverging, either
from opt.shader import loop, shader
from support import disassemble, optimize

HEAD = """OpCapability ShaderNonUniform  OpCapability UntypedPointersKHR  OpCapability DescriptorHeapEXT
OpExtension "SPV_KHR_untyped_pointers"  OpExtension "SPV_EXT_descriptor_heap" """
HEAP = """%bound = OpTypeUntypedPointerKHR UniformConstant  %heap = OpUntypedVariableKHR %bound UniformConstant
%Image = OpTypeImage %uint 2D 0 0 0 2 R32ui  %image_size = OpConstantSizeOfEXT %uint %Image
%Images = OpTypeRuntimeArray %Image  %Buffer = OpTypeBufferEXT StorageBuffer
%buffer_size = OpConstantSizeOfEXT %uint %Buffer  %Buffers = OpTypeRuntimeArray %Buffer
%v2uint = OpTypeVector %uint 2  %v4uint = OpTypeVector %uint 4  %corner = OpConstantNull %v2uint
%texel_ptr = OpTypeUntypedPointerKHR Image"""
STRIDES = """OpDecorate %heap BuiltIn ResourceHeapEXT  OpDecorateId %Images ArrayStrideIdEXT %image_size
OpDecorateId %Buffers ArrayStrideIdEXT %buffer_size """
TEXTURES = """ %Texture = OpTypeImage %float 2D 0 0 0 1 Unknown  %Textures = OpTypeRuntimeArray %Texture
%Sampler = OpTypeSampler  %Sampled = OpTypeSampledImage %Texture  %held = OpTypePointer Function %Texture
%texture_ptr = OpTypePointer UniformConstant %Texture  %stone = OpVariable %texture_ptr UniformConstant
%sampler_ptr = OpTypePointer UniformConstant %Sampler  %nearest = OpVariable %sampler_ptr UniformConstant
%v2float = OpTypeVector %float 2  %centre = OpConstantNull %v2float"""
TEXTURE_DECORATIONS = """OpDecorateId %Textures ArrayStrideIdEXT %image_size  OpDecorate %stone DescriptorSet 1
OpDecorate %stone Binding 0  OpDecorate %nearest DescriptorSet 1  OpDecorate %nearest Binding 1"""
READ_BUFFER = "%chosen = OpLoad %data_ptr %slot  %at = OpAccessChain %stored %chosen %u0  %read = OpLoad %uint %at"


def legalized(module):
    return disassemble(optimize(module, "--target-env=vulkan1.3", "--legalize-hlsl"))


def from_heap(body, held, decorations=""):
    return legalized(diverging(body, HEAD, STRIDES + decorations, f"{HEAP} %held = OpTypePointer Function {held}"))


def entry(array, index, name="%pick_at"):
    return f"{name} = OpUntypedAccessChainKHR %bound {array} %heap {index} "


def buffer(index):
    return entry("%Buffers", index) + "%pick = OpBufferPointerEXT %data_ptr %pick_at"


def image(index):
    return entry("%Images", index) + "%pick = OpLoad %Image %pick_at"


class Heaps(unittest.TestCase):
    def test_invocations_may_index_a_heap_apart(self):
        use = """%chosen = OpLoad %Image %slot  %texel = OpImageRead %v4uint %chosen %corner
        %read = OpCompositeExtract %uint %texel 0"""
        trip = image("%i") + " %is_last = OpIEqual %bool %i %id"
        for first in (image("%j"), loop(trip, "%is_last")):
            with self.subTest(first=first):
                text = from_heap(either(first, image("%k")) + use, "%Image")
                self.assertEqual(text.count("OpImageRead"), 1)

    def test_a_buffer_is_chosen(self):
        text = from_heap(either(buffer("%j"), buffer("%k")) + READ_BUFFER, "%data_ptr")
        self.assertNotRegex(text, "OpSwitch|OpVariable .* Function")

    def test_each_chosen_buffer_keeps_its_qualifiers(self):
        for qualifier in ("Coherent", "Volatile", "NonWritable"):
            with self.subTest(qualifier=qualifier):
                body = either(buffer("%j"), buffer("%k")) + READ_BUFFER
                text = from_heap(body, "%data_ptr", f"OpDecorate %first {qualifier}")
                bases = re.findall(r"OpAccessChain \S+ (\S+)", text)
                used = [name for name in re.findall(r"(\S+) = OpBufferPointerEXT", text) if name in bases]
                self.assertEqual(sorted(f"OpDecorate {name} {qualifier}" in text for name in used), [False, True])

    def test_an_atomic_reaches_a_chosen_image(self):
        use = """%chosen = OpLoad %bound %slot
        %texel = OpUntypedImageTexelPointerEXT %texel_ptr %Image %chosen %corner %u0
        %read = OpAtomicIAdd %uint %texel %u1 %u0 %u1"""
        for second, count in ((entry("%Images", "%k", "%pick"), 1), ("%pick = OpCopyObject %bound %heap", 2)):
            with self.subTest(second=second):
                text = from_heap(either(entry("%Images", "%u1", "%pick"), second) + use, "%bound")
                self.assertEqual(text.count("OpUntypedImageTexelPointerEXT"), count)

    def test_an_atomic_reaches_a_heap_through_a_local_image(self):
        use = """ %texel = OpImageTexelPointer %typed_texel %slot %corner %u0  %copy = OpCopyObject %typed_texel %texel
        %read = OpAtomicIAdd %uint %copy %u1 %u0 %u1"""
        for stores in (image("%j") + " OpStore %slot %pick", either(image("%j"), image("%k"))):
            with self.subTest(stores=stores):
                held = "%Image  %typed_texel = OpTypePointer Image %uint"
                text = from_heap(stores + use, held, "OpDecorate %copy NonUniform")
                self.assertEqual(text.count("OpUntypedImageTexelPointerEXT"), 1)

    def test_a_query_reads_no_element_that_nobody_chose(self):
        def querying(second):
            body = f"""%x = OpLoad %uint %in  %is_odd = OpIEqual %bool %x %u1
            {either(entry("%Textures", "%x") + "%pick = OpLoad %Texture %pick_at", second)}
            %chosen = OpLoad %Texture %slot  %s = OpLoad %Sampler %nearest  %both = OpSampledImage %Sampled %chosen %s
            %lod = OpImageQueryLod %v2float %both %centre  %level = OpCompositeExtract %float %lod 0
            %bits = OpBitcast %uint %level  OpStore %out %bits"""
            return shader(
                body,
                "OpCapability ImageQuery " + HEAD,
                STRIDES + TEXTURE_DECORATIONS,
                HEAP + TEXTURES,
                variables="%slot = OpVariable %held Function",
                model="Fragment",
            )

        text = legalized(querying(entry("%Textures", "%u3") + "%pick = OpLoad %Texture %pick_at"))
        self.assertEqual(text.count("OpImageQueryLod"), 1)
        with self.assertRaisesRegex(AssertionError, "only some of its choices come from one array in a heap"):
            legalized(querying("%pick = OpLoad %Texture %stone"))

    def test_a_raw_chain_follows_each_candidate(self):
        picks = (f"%pick = OpAccessChain %data_ptr %buffers {index}" for index in ("%j", "%k"))
        use = """%chosen = OpLoad %data_ptr %slot  %raw = OpRawAccessChainNV %stored %chosen %u0 %u0 %u0
        %read = OpLoad %uint %raw Aligned 4"""
        head = 'OpCapability RawAccessChainsNV  OpExtension "SPV_NV_raw_access_chains"'
        text = legalized(diverging(either(*picks) + use, head, *BUFFER_ARRAY))
        self.assertEqual(text.count("OpRawAccessChainNV"), 2)
        self.assertIn("OpSwitch", text)
