/* What counts as a handle, and how a refusal is worded. */
#include "analysis/memory.h"
#include "legalize/choice.h"

Handles begin_handles(Ir *ir) {
  return (Handles){ir, !ir_is_structured(ir) || ir_has_capability(ir, CapabilityBindlessTextureNV)};
}

bool is_handle(const Handles *handles, Ref type) {
  const Ir *ir = handles->ir;
  switch (ir_op(ir, type)) {
    case OpTypeImage:
    case OpTypeSampler:
    case OpTypeSampledImage: return !handles->images_are_values;
    case OpTypeAccelerationStructureKHR: return true;
    case OpTypePointer:
    case OpTypeUntypedPointerKHR: return !ir_type_may_pass(ir, type, THROUGH_VARIABLE);
    default: return false;
  }
}

static bool holds_within(Handles *handles, Ref type, uint32_t depth) {
  enum { NO = 1, YES };
  const Ir *ir = handles->ir;
  if (!ir_has_flag(ir, type, TYPE_OPAQUE | TYPE_LOGICAL_POINTER)) return false;
  if (ir_op(ir, type) != OpTypeStruct && ir_op(ir, type) != OpTypeArray) return is_handle(handles, type);
  uint32_t answer = map_get(&handles->holders, type);
  if (answer) return answer == YES;
  if (depth == MAX_HANDLE_DEPTH)
    job_fail(ir->job, SPRY_ERROR_LIMIT, "a resource lies more than %u types deep", MAX_HANDLE_DEPTH);
  answer = NO;
  for (uint32_t i = 0; i < ir_arg_count(ir, type); i++)
    if (holds_within(handles, ir_arg(ir, type, i), depth + 1)) answer = YES;
  map_put(ir->scratch, &handles->holders, type, answer);
  return answer == YES;
}

bool holds_handle(Handles *handles, Ref type) { return holds_within(handles, type, 0); }

bool derives_handle(const Handles *handles, Ref inst) {
  const Ir *ir = handles->ir;
  switch (ir_op(ir, inst)) {
    case OpLoad:
      return is_handle(handles, ir_type(ir, inst)) &&
             ir_storage_class(ir, pointer_root(ir, load_pointer(ir, inst))) == StorageClassUniformConstant;
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpUntypedAccessChainKHR:
    case OpUntypedInBoundsAccessChainKHR:
    case OpRawAccessChainNV:
    case OpBufferPointerEXT:
    case OpCopyObject:
    case OpSampledImage:
    case OpImage:
    case OpImageTexelPointer:
    case OpUntypedImageTexelPointerEXT:
    case OpConvertUToAccelerationStructureKHR: return is_handle(handles, ir_type(ir, inst));
    default: return false;
  }
}

static uint32_t image_capability(const Ir *ir, Ref image) {
  enum { FOR_STORAGE = 2 };
  bool is_storage = image_type_sampled(ir, image) == FOR_STORAGE;
  switch (image_type_dim(ir, image)) {
    case DimSubpassData: return CapabilityInputAttachmentArrayNonUniformIndexing;
    case DimBuffer:
      return is_storage ? CapabilityStorageTexelBufferArrayNonUniformIndexing
                        : CapabilityUniformTexelBufferArrayNonUniformIndexing;
    default:
      return is_storage ? CapabilityStorageImageArrayNonUniformIndexing : CapabilitySampledImageArrayNonUniformIndexing;
  }
}

Ref array_indexed_at(const Ir *ir, Ref inst, uint32_t at) {
  if (!ir_is(ir, inst, OP_WALKS) || at < walk_first_index(ir, inst)) return 0;
  Ref type = walk_base_type(ir, inst);
  for (uint32_t i = walk_first_index(ir, inst); i < at; i++) type = walked_type(ir, type, ir_arg(ir, inst, i));
  return ir_is_array_type(ir, type) ? type : 0;
}

bool points_into_heap(const Ir *ir, Ref pointer) {
  Ref root = pointer_root(ir, pointer);
  while (op_form(ir_op(ir, root)) == FORM_UNTYPED_CHAIN) root = pointer_root(ir, untyped_chain_base(ir, root));
  return ir_has_flag(ir, root, NODE_BUILT_IN) && ir_storage_class(ir, root) == StorageClassUniformConstant;
}

bool is_uniform_index(const Ir *ir, Ref inst, uint32_t at) {
  if (!array_indexed_at(ir, inst, at)) return false;
  if (ir_storage_class(ir, inst) == StorageClassPushConstant) return true;
  return at - walk_first_index(ir, inst) < descriptor_indexes(ir, inst).count;
}

uint32_t non_uniform_capability(const Ir *ir, Ref chain) {
  Ref element = innermost_element(ir, walk_base_type(ir, chain));
  switch (ir_storage_class(ir, chain)) {
    case StorageClassStorageBuffer: return CapabilityStorageBufferArrayNonUniformIndexing;
    case StorageClassUniform:
      return ir_has_decoration(ir, element, DecorationBufferBlock) ? CapabilityStorageBufferArrayNonUniformIndexing
                                                                   : CapabilityUniformBufferArrayNonUniformIndexing;
    case StorageClassUniformConstant: break;
    default: return 0;
  }
  switch (ir_op(ir, element)) {
    case OpTypeImage: return image_capability(ir, element);
    case OpTypeSampledImage: return image_capability(ir, sampled_image_type_image(ir, element));
    case OpTypeSampler: return CapabilitySampledImageArrayNonUniformIndexing;
    case OpTypeStruct: return 0; /* it is yet to be split, which takes constant indexes */
    default: return CapabilityShaderNonUniform;
  }
}

Ref emit_as_uint(Cursor *cursor, Ref value) {
  Ir *ir = cursor->ir;
  Ref type = ir_int_type(ir, 32, false);
  uint64_t bits;
  if (ir_type(ir, value) == type) return value;
  if (ir_constant_bits(ir, value, &bits)) return ir_uint(ir, (uint32_t)bits);
  uint32_t op = number_type_width(ir, ir_type(ir, value)) == 32 ? OpBitcast : OpUConvert;
  return emit_like(cursor, value, KIN_DERIVED, op, type, LIST(value), NONE);
}

Ref emit_part_pointer(Cursor *cursor, Ref base, uint32_t index) {
  Ir *ir = cursor->ir;
  Ref type = ir_pointer_type(ir, ir_storage_class(ir, base), ir_part_type(ir, ir_pointee(ir, base), index));
  return ir_emit(cursor, OpAccessChain, type, LIST(base, ir_uint(ir, index)), NONE);
}

Ref emit_chain_to_part(Cursor *cursor, Ref base, Ref extract) {
  Ir *ir = cursor->ir;
  Words args = {0};
  Span path = extract_path(ir, extract);
  vec_push(ir->scratch, args, base);
  for (uint32_t i = 0; i < path.count; i++) vec_push(ir->scratch, args, ir_uint(ir, path.items[i]));
  Ref type = ir_pointer_type(ir, ir_storage_class(ir, base), ir_type(ir, extract));
  return ir_emit(cursor, OpAccessChain, type, span_of(args), NONE);
}

_Noreturn void refuse_variable(Ir *ir, Ref variable, Ref inst, const char *format, ...) {
  Text text = {.arena = &ir->job->arena};
  const char *name = ir_name(ir, variable), *file;
  uint32_t id = ir_node(ir, variable)->id, line;
  if (name && *name) {
    text_printf(&text, "'%s'", name);
  } else if (id) {
    text_printf(&text, "%%%u", id);
  } else {
    text_add(&text, "a temporary");
  }
  if (ir_source_position(ir, inst, &file, &line) || ir_source_position(ir, variable, &file, &line))
    text_printf(&text, " at %s:%u", file, line);
  text_add(&text, " cannot be made legal: ");
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&text, format, arguments);
  va_end(arguments);
  job_fail(ir->job, SPRY_ERROR_REFUSED, "%s", text_string(&text));
}
