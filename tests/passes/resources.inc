OpDecorate %point_in Location 0
OpDecorate %key_in Location 1
OpDecorate %key_in Flat
OpDecorate %color Location 0
OpDecorate %Data Block
OpMemberDecorate %Data 0 Offset 0
OpDecorate %puddle DescriptorSet 0
OpDecorate %puddle Binding 0
OpDecorate %stone DescriptorSet 0
OpDecorate %stone Binding 1
OpDecorate %many DescriptorSet 0
OpDecorate %many Binding 2
OpDecorate %nearest DescriptorSet 0
OpDecorate %nearest Binding 3
OpDecorate %linear DescriptorSet 0
OpDecorate %linear Binding 4
OpDecorate %left DescriptorSet 0
OpDecorate %left Binding 5
OpDecorate %right DescriptorSet 0
OpDecorate %right Binding 6
%void = OpTypeVoid
%action = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%v2float = OpTypeVector %float 2
%v4float = OpTypeVector %float 4
%uint_0 = OpConstant %uint 0
%uint_1 = OpConstant %uint 1
%uint_2 = OpConstant %uint 2
%float_1 = OpConstant %float 1
%Image = OpTypeImage %float 2D 0 0 0 1 Unknown
%Images = OpTypeArray %Image %uint_2
%Sampler = OpTypeSampler
%Sampled = OpTypeSampledImage %Image
%Data = OpTypeStruct %v4float
%bound_image = OpTypePointer UniformConstant %Image
%bound_images = OpTypePointer UniformConstant %Images
%bound_sampler = OpTypePointer UniformConstant %Sampler
%bound_data = OpTypePointer StorageBuffer %Data
%stored_vector = OpTypePointer StorageBuffer %v4float
%local_image = OpTypePointer Function %Image
%input_vector = OpTypePointer Input %v4float
%input_uint = OpTypePointer Input %uint
%output_vector = OpTypePointer Output %v4float
%puddle = OpVariable %bound_image UniformConstant
%stone = OpVariable %bound_image UniformConstant
%many = OpVariable %bound_images UniformConstant
%nearest = OpVariable %bound_sampler UniformConstant
%linear = OpVariable %bound_sampler UniformConstant
%left = OpVariable %bound_data StorageBuffer
%right = OpVariable %bound_data StorageBuffer
%point_in = OpVariable %input_vector Input
%key_in = OpVariable %input_uint Input
%color = OpVariable %output_vector Output
