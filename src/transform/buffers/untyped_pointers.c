/* Makes pointers into explicitly laid out memory untyped, as in SPV_KHR_untyped_pointers.
 *
 * An access through an untyped pointer does what one through a typed pointer to the accessed type does. So first each
 * instruction that relied on a pointee comes to name it, or to count in bytes; then the pointer types are exchanged. An
 * instruction that is not known to take untyped pointers is refused. */
#include "legalize/legalize.h"
#include "transform/buffers/buffers.h"
#include "transform/variables.h"

typedef struct Untyper {
  Ir *ir;
  bool converts_workgroup, converts_uniform;
  Map strided; /* from a storage class and an ArrayStride to the untyped pointer type */
} Untyper;

static bool workgroup_has_layout(const Ir *ir) {
  ir_each (ir, global, ir->globals)
    if (ir_op(ir, global) == OpVariable && ir_storage_class(ir, global) == StorageClassWorkgroup &&
        !ir_has_decoration(ir, innermost_element(ir, ir_pointee(ir, global)), DecorationBlock))
      return false;
  return ir_has_capability(ir, CapabilityWorkgroupMemoryExplicitLayoutKHR);
}

static bool is_buffer_block(const Ir *ir, Ref type) {
  return ir_has_decoration(ir, innermost_element(ir, type), DecorationBufferBlock);
}

/* An aggregate behind an untyped Uniform pointer must have the layout of a uniform buffer, which one inside a
 * BufferBlock need not have. */
static bool points_into_buffer_block(const Ir *ir, Words insts) {
  ir_each (ir, inst, insts) {
    Ref type = ir_pointee(ir, inst);
    if ((ir_is_array_type(ir, type) || ir_op(ir, type) == OpTypeStruct) && !is_buffer_block(ir, type) &&
        is_buffer_block(ir, ir_pointee(ir, pointer_root(ir, inst))))
      return true;
  }
  return false;
}

static bool converts_type(const Untyper *untyper, Ref type) {
  if (ir_op(untyper->ir, type) != OpTypePointer) return false;
  switch (pointer_type_storage_class(untyper->ir, type)) {
    case StorageClassUniform: return untyper->converts_uniform;
    case StorageClassStorageBuffer:
    case StorageClassPushConstant:
    case StorageClassPhysicalStorageBuffer: return true;
    case StorageClassWorkgroup: return untyper->converts_workgroup;
    default: return false;
  }
}

static bool converts_arg(const Untyper *untyper, Ref inst, uint32_t at) {
  Ref arg = ir_arg(untyper->ir, inst, at);
  return ir_op(untyper->ir, arg) != OpFunction && converts_type(untyper, ir_type(untyper->ir, arg));
}

static void name_pointee(Ir *ir, Ref inst, uint32_t op, Ref pointer) {
  Words args = {0};
  Ref pointee = ir_pointee(ir, pointer);
  if (ir_is_array_type(ir, pointee) &&
      ir_has_flag(ir, innermost_element(ir, pointee), NODE_BLOCK | NODE_BUFFER_BLOCK) &&
      ir_op(ir, behind_copies(ir, pointer)) != OpVariable)
    refuse_to(ir, "untype", pointer, "it points to an array of blocks, and is no variable");
  /* A chain's base type may not be a pointer. No index goes into one, so any type of its size will do. */
  if (op_has(op, OP_WALKS) && ir_is_pointer_type(ir, pointee))
    pointee = ir_vector_type(ir, ir_int_type(ir, 32, false), 2);
  vec_push(ir->scratch, args, pointee);
  words_append(ir->scratch, &args, ir_args(ir, inst).items, ir_arg_count(ir, inst));
  ir_rewrite(ir, inst, op, span_of(args), ir_literals(ir, inst));
}

static void expand_copy(const Untyper *untyper, Ref copy) {
  Ir *ir = untyper->ir;
  Ref target = copy_target(ir, copy), source = copy_source(ir, copy);
  Ref type = ir_pointee(ir, source) ? ir_pointee(ir, source) : ir_pointee(ir, target);
  if (ir_has_flag(ir, type, TYPE_STORAGE_ONLY) && (ir_op(ir, type) == OpTypeStruct || ir_is_array_type(ir, type)))
    refuse_to(ir, "untype", source, "it is copied whole, and holds 8- or 16-bit values that cannot be loaded together");
  split_copy(ir, copy, type);
}

/* The stride of a cooperative matrix counted pointees, and will count bytes. */
static void scale_stride(Ir *ir, Ref inst, uint32_t at) {
  Ref stride = ir_arg(ir, inst, at), type = ir_type(ir, stride), element = ir_pointee(ir, access_pointer(ir, inst));
  if (!stride) return;
  uint64_t bytes = (uint64_t)ir_lane_count(ir, element) * number_type_width(ir, ir_scalar_type(ir, element)) / 8, known;
  Cursor cursor = ir_before(ir, inst);
  if (number_type_width(ir, type) < 32)
    stride = ir_emit(&cursor, OpUConvert, type = ir_int_type(ir, 32, false), LIST(stride), NONE);
  ir_set_arg(ir, inst, at,
             ir_constant_bits(ir, stride, &known)
                 ? ir_constant(ir, type, known * bytes)
                 : ir_emit(&cursor, OpIMul, type, LIST(stride, ir_constant(ir, type, bytes)), NONE));
}

/* The difference counted elements, and will count bytes. */
static void scale_difference(Ir *ir, Ref inst) {
  uint32_t stride = 0;
  ir_decoration_value(ir, ir_type(ir, binary_left(ir, inst)), DecorationArrayStride, &stride);
  if (!stride) refuse_to(ir, "untype", binary_left(ir, inst), "it is subtracted from, and its type has no ArrayStride");
  Cursor cursor = ir_before(ir, inst);
  Ref type = ir_type(ir, inst);
  if (number_type_width(ir, type) < 32)
    refuse_to(ir, "untype", inst, "this difference of pointers is too narrow for bytes");
  Ref bytes = ir_emit(&cursor, OpPtrDiff, type, ir_args(ir, inst), NONE);
  ir_rewrite(ir, inst, OpSDiv, LIST(bytes, ir_constant(ir, type, stride)), NONE);
}

static uint32_t untyped_form(uint32_t op) {
  switch (op) {
    case OpAccessChain: return OpUntypedAccessChainKHR;
    case OpInBoundsAccessChain: return OpUntypedInBoundsAccessChainKHR;
    case OpPtrAccessChain: return OpUntypedPtrAccessChainKHR;
    case OpInBoundsPtrAccessChain: return OpUntypedInBoundsPtrAccessChainKHR;
    case OpArrayLength: return OpUntypedArrayLengthKHR;
    default: return 0;
  }
}

static bool takes_untyped_pointers(const Ir *ir, Ref inst) {
  switch (ir_op(ir, inst)) {
    case OpLoad:
    case OpStore:
    case OpCopyMemorySized:
    case OpUntypedArrayLengthKHR:
    case OpFunctionCall:
    case OpReturnValue:
    case OpBitcast:
    case OpConvertPtrToU:
    case OpPtrEqual:
    case OpPtrNotEqual: return true;
    default:
      return ir_is(ir, inst, OP_MOVES | OP_WALKS | OP_DECLARES) || op_form(ir_op(ir, inst)) == FORM_ATOMIC ||
             set_is_non_semantic(ir_set_of(ir, inst)) || set_is_debug_info(ir_set_of(ir, inst));
  }
}

/* Arg `at` is the first that becomes untyped. */
static void convert_user(const Untyper *untyper, Ref inst, uint32_t at) {
  enum { MATRIX_LOAD_STRIDE = 2, MATRIX_STORE_STRIDE = 3 };
  Ir *ir = untyper->ir;
  uint32_t op = ir_op(ir, inst);
  switch (op) {
    case OpCooperativeMatrixLoadKHR: scale_stride(ir, inst, MATRIX_LOAD_STRIDE); return;
    case OpCooperativeMatrixStoreKHR: scale_stride(ir, inst, MATRIX_STORE_STRIDE); return;
    case OpPtrDiff: scale_difference(ir, inst); return;
    case OpCopyMemory: expand_copy(untyper, inst); return;
    case OP_GLSL + GlslModf:
    case OP_GLSL + GlslFrexp: store_second_result(ir, inst); return;
    default: break;
  }
  if (untyped_form(op)) {
    name_pointee(ir, inst, untyped_form(op), ir_arg(ir, inst, at));
  } else if (!takes_untyped_pointers(ir, inst)) {
    refuse_to(ir, "untype", ir_arg(ir, inst, at),
              arena_printf(ir->scratch, "%s needs its type", opcode_name(op < OP_GLSL ? op : OpExtInst)));
  }
}

/* Whether it points to a matrix, an array of them, or a column. Their layout is with the member that holds them. */
static bool points_into_matrix(const Ir *ir, Ref pointer) {
  if (ir_op(ir, innermost_element(ir, ir_pointee(ir, pointer))) == OpTypeMatrix) return true;
  if (ir_op(ir, ir_pointee(ir, pointer)) != OpTypeVector) return false;
  while (ir_is(ir, pointer, OP_WALKS) && ir_arg_count(ir, pointer) == walk_first_index(ir, pointer))
    pointer = walk_base(ir, pointer);
  if (!ir_is(ir, pointer, OP_WALKS)) return false;
  Ref type = walk_base_type(ir, pointer);
  for (uint32_t at = walk_first_index(ir, pointer); at + 1 < ir_arg_count(ir, pointer); at++)
    type = walked_type(ir, type, ir_arg(ir, pointer, at));
  return ir_op(ir, type) == OpTypeMatrix;
}

/* Once it is untyped, only chains may lead from the struct to the access. */
static void keep_matrices_on_chains(const Untyper *untyper, Ref inst) {
  Ir *ir = untyper->ir;
  uint32_t op = ir_op(ir, inst);
  for (uint32_t at = 0; (op == OpCopyObject || op == OpFunctionCall) && at < ir_arg_count(ir, inst); at++) {
    Ref pointer = ir_arg(ir, inst, at);
    if (!converts_arg(untyper, inst, at) || !points_into_matrix(ir, pointer)) continue;
    if (op == OpFunctionCall)
      refuse_to(ir, "untype", pointer, "it points into a matrix, and is passed on; inline first");
    ir_replace(ir, inst, pointer);
  }
}

static void convert_inst(const Untyper *untyper, Ref inst) {
  uint32_t at = 0, count = ir_arg_count(untyper->ir, inst);
  while (at < count && !converts_arg(untyper, inst, at)) at++;
  if (at < count) convert_user(untyper, inst, at);
}

static Ref untyped_type(Untyper *untyper, Ref type) {
  Ir *ir = untyper->ir;
  uint32_t storage_class = pointer_type_storage_class(ir, type), stride;
  if (ir_has_decoration(ir, type, DecorationArrayStrideIdEXT)) {
    Ref copy = ir_add_global(ir, OpTypeUntypedPointerKHR, 0, NONE, LIST(storage_class));
    ir_copy_attributes(ir, copy, type);
    return copy;
  }
  if (!ir_decoration_value(ir, type, DecorationArrayStride, &stride))
    return ir_intern(ir, OpTypeUntypedPointerKHR, 0, NONE, LIST(storage_class));
  Ref strided = map_get(&untyper->strided, map_key(storage_class, stride));
  if (strided) return strided;
  strided = ir_add_global(ir, OpTypeUntypedPointerKHR, 0, NONE, LIST(storage_class));
  ir_decorate(ir, strided, DecorationArrayStride, LIST(stride));
  map_put(ir->scratch, &untyper->strided, map_key(storage_class, stride), strided);
  return strided;
}

/* Types and constants that differed only in a pointee are now one. Each follows its parts among the globals. */
static void merge_equal_globals(Ir *ir) {
  ir_each (ir, global, ir->globals) {
    Node *node = ir_node(ir, global);
    node->type = ir_resolve(ir, node->type);
    if (!(node->flags & NODE_INTERNED)) continue;
    node->flags &= ~NODE_INTERNED;
    ir_replace(ir, global, ir_intern_node(ir, global));
  }
  for (Ref ref = 1; ref < ir->node_count; ref++) ir_node(ir, ref)->type = ir_resolve(ir, ir_type(ir, ref));
  ir_each (ir, ref, ir->functions) ir_function(ir, ref)->signature = ir_resolve(ir, ir_function(ir, ref)->signature);
}

bool untype_pointers(Ir *ir) {
  Words insts = instructions_in_order(ir);
  Untyper untyper = {ir, workgroup_has_layout(ir), !points_into_buffer_block(ir, insts)};
  Words types = {0};
  ir_each (ir, global, ir->globals)
    if (converts_type(&untyper, global)) vec_push(ir->scratch, types, global);
  if (!types.count) return false;
  ir_add_capability(ir, CapabilityUntypedPointersKHR);
  ir_add_extension(ir, "SPV_KHR_untyped_pointers");
  ir_each (ir, inst, insts) keep_matrices_on_chains(&untyper, inst);
  ir_each (ir, inst, insts) convert_inst(&untyper, inst);
  Map variables = {0};
  ir_each (ir, global, ir->globals) {
    if (ir_op(ir, global) != OpVariable || !converts_type(&untyper, ir_type(ir, global))) continue;
    name_pointee(ir, global, OpUntypedVariableKHR, global);
    map_put(ir->scratch, &variables, global, true);
  }
  hide_from_debugger(ir, &variables); /* DebugGlobalVariable takes only a typed variable */
  vec_each (Ref, type, types) ir_replace(ir, *type, untyped_type(&untyper, *type));
  merge_equal_globals(ir);
  ir_each (ir, inst, insts)
    if ((ir_op(ir, inst) == OpBitcast || ir_op(ir, inst) == OpCopyLogical) &&
        ir_type(ir, inst) == ir_type(ir, unary_operand(ir, inst)))
      ir_rewrite(ir, inst, OpCopyObject, ir_args(ir, inst), NONE);
  return true;
}
