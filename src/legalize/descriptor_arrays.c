/* Gives arrays of arrays of descriptors one dimension, since Vulkan has no others. Element [i][j] of T[a][b] becomes
 * element i * b + j, which is how HLSL numbers their registers.
 *
 * Needs each use to be an access chain that goes on to one descriptor; a row that is used whole is refused. */
#include "analysis/memory.h"
#include "ir/uses.h"
#include "legalize/choice.h"
#include "legalize/legalize.h"

static bool ends_in_descriptors(const Ir *ir, Ref type) {
  return ir_has_flag(ir, innermost_element(ir, type), NODE_BLOCK | NODE_BUFFER_BLOCK | TYPE_OPAQUE);
}

bool is_nested_descriptor_array(const Ir *ir, Ref variable) {
  if (ir_op(ir, variable) != OpVariable || variable_initializer(ir, variable)) return false;
  uint32_t storage_class = ir_storage_class(ir, variable);
  Ref type = ir_pointee(ir, variable);
  /* OpenGL keeps plain numbers in these storage classes too. */
  return ir_is_array_type(ir, type) && ir_op(ir, array_type_element(ir, type)) == OpTypeArray &&
         ends_in_descriptors(ir, type) &&
         (storage_class == StorageClassUniformConstant || storage_class == StorageClassUniform ||
          storage_class == StorageClassStorageBuffer);
}

/* 0 if it would have to be converted by a specialization constant, or does not fit. */
static Ref length_as_32_bits(Ir *ir, Ref length) {
  uint64_t bits;
  if (number_type_width(ir, ir_type(ir, length)) == 32) return length;
  return ir_constant_bits(ir, length, &bits) && bits <= UINT32_MAX ? ir_uint(ir, (uint32_t)bits) : 0;
}

static Ref multiply_lengths(Ir *ir, Ref a, Ref b) {
  uint64_t left, right;
  if (!(a = length_as_32_bits(ir, a)) || !(b = length_as_32_bits(ir, b))) return 0;
  if (!ir_constant_bits(ir, a, &left) || !ir_constant_bits(ir, b, &right))
    return ir_add_global(ir, OpSpecConstantOp, ir_type(ir, a), LIST(a, b), LIST(OpIMul));
  return left * right <= INT32_MAX ? ir_uint(ir, (uint32_t)(left * right)) : 0;
}

static Ref flat_type(Ir *ir, Ref variable) {
  Ref outer = ir_pointee(ir, variable), length = array_type_length(ir, outer), element = array_type_element(ir, outer);
  for (; ir_op(ir, element) == OpTypeArray; element = array_type_element(ir, element))
    if (length && !(length = multiply_lengths(ir, length, array_type_length(ir, element))))
      refuse_variable(ir, variable, 0, "its descriptors cannot be counted by a signed 32-bit index");
  return ir_intern(ir, ir_op(ir, outer), 0, length ? LIST(element, length) : LIST(element), NONE);
}

static Ref emit_arithmetic(Cursor *cursor, uint32_t op, Ref a, Ref b) {
  Ir *ir = cursor->ir;
  uint64_t left, right;
  if (ir_constant_bits(ir, a, &left) && ir_constant_bits(ir, b, &right))
    return ir_uint(ir, (uint32_t)(op == OpIMul ? left * right : left + right));
  Ref result = ir_emit(cursor, op, ir_type(ir, a), LIST(a, b), NONE);
  inherit(ir, result, a, KIN_DERIVED);
  inherit(ir, result, b, KIN_DERIVED);
  return result;
}

/* A pointer to the variable or to one of its rows, with the row's number; 0 for the variable. */
typedef struct Row {
  Ref pointer, number;
} Row;

static void flatten(Ir *ir, const Uses *uses, Ref variable) {
  Vec(Row) rows = {0};
  vec_push(ir->scratch, rows, (Row){variable, 0});
  for (uint32_t at = 0; at < rows.count; at++) {
    Row row = rows.items[at];
    Span users = ir_users(uses, row.pointer);
    for (uint32_t i = 0; i < users.count; i++) {
      Ref user = users.items[i], type = ir_pointee(ir, row.pointer), number = row.number;
      if (set_is_non_semantic(ir_set_of(ir, user)) && row.pointer == variable) continue;
      if (!ir_is_in_block(ir, user) || (!op_is_access_chain(ir_op(ir, user)) && ir_op(ir, user) != OpCopyObject))
        refuse_variable(ir, variable, user, "it is an array of arrays of descriptors, and a whole row of it is used");
      Cursor cursor = ir_before(ir, user);
      Span indexes = chain_indexes(ir, user);
      for (; indexes.count && ir_is_array_type(ir, type);
           indexes = span_from(indexes, 1), type = array_type_element(ir, type)) {
        Ref index = emit_as_uint(&cursor, indexes.items[0]);
        if (number)
          number = emit_arithmetic(&cursor, OpIMul, number, emit_as_uint(&cursor, array_type_length(ir, type)));
        number = number ? emit_arithmetic(&cursor, OpIAdd, number, index) : index;
      }
      if (ir_is_array_type(ir, type)) {
        vec_push(ir->scratch, rows, (Row){user, number});
        continue;
      }
      Words args = {0};
      words_append(ir->scratch, &args, (Ref[]){variable, number}, 2);
      words_append(ir->scratch, &args, indexes.items, indexes.count);
      ir_rewrite(ir, user, ir_op(ir, user), span_of(args), NONE);
      inherit(ir, user, row.pointer, KIN_DERIVED);
    }
  }
  for (uint32_t at = 1; at < rows.count; at++) ir_remove(ir, rows.items[at].pointer);
  ir_node(ir, variable)->type = ir_pointer_type(ir, ir_storage_class(ir, variable), flat_type(ir, variable));
}

bool flatten_descriptor_arrays(Ir *ir) {
  Words variables = {0};
  if (!ir_is_structured(ir)) return false;
  ir_each (ir, global, ir->globals)
    if (is_nested_descriptor_array(ir, global)) vec_push(ir->scratch, variables, global);
  if (!variables.count) return false;
  Uses uses = ir_find_uses(ir, ir->scratch);
  vec_each (Ref, variable, variables) flatten(ir, &uses, *variable);
  return true;
}
