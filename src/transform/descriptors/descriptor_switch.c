/* Replaces a run-time index into an array of descriptors by a switch. Descriptors cannot go through a phi, so each case
 * repeats all that leads from the access chain to the instruction that uses the descriptor. */
#include "legalize/choice.h"
#include "transform/variables.h"

enum { MAX_CASES_AT_A_USE = 16383 }; /* the most that one OpSwitch may have */

typedef struct Switcher {
  Ir *ir;
  Handles handles;
  Map sizes;    /* from a handle that depends on such an index to how many instructions derive it */
  Words chosen; /* those handles */
  Words uses;
} Switcher;

/* An index, and the length of the array that it picks from. */
typedef struct Selector {
  Ref index;
  uint32_t length, arg;
  bool is_non_uniform;
} Selector;

/* The chain's first run-time index into descriptors; zeroed if there is none. */
static Selector own_selector(const Ir *ir, Ref chain) {
  if (!op_is_access_chain(ir_op(ir, chain))) return (Selector){0};
  Ref base = ir_arg(ir, chain, 0), type = ir_pointee(ir, base);
  DescriptorSlot slot;
  if (!ir_is_array_type(ir, type)) return (Selector){0};
  /* Below a struct, arrays are memory. */
  Ref root = pointer_root(ir, base);
  if (!read_descriptor_slot(ir, root, &slot) || ir_storage_class(ir, root) == StorageClassAtomicCounter ||
      innermost_element(ir, type) != innermost_element(ir, ir_pointee(ir, root)))
    return (Selector){0};
  for (uint32_t at = 1; at < ir_arg_count(ir, chain) && ir_is_array_type(ir, type); at++, type = ir_arg(ir, type, 0)) {
    Ref index = ir_arg(ir, chain, at);
    if (!ir_is_constant(ir, index) && ir_part_count(ir, type))
      return (Selector){index, ir_part_count(ir, type), at, ir_has_flag(ir, index, NODE_NON_UNIFORM)};
  }
  return (Selector){0};
}

/* Notes whether the instruction derives a chosen handle or uses one. Its args must have been noted. */
static void classify(Switcher *switcher, Ref inst) {
  Ir *ir = switcher->ir;
  uint32_t size = own_selector(ir, inst).length != 0;
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) size += map_get(&switcher->sizes, ir_arg(ir, inst, i));
  if (!size) return;
  if (!op_is_access_chain(ir_op(ir, inst)) && !derives_handle(&switcher->handles, inst)) {
    vec_push(ir->scratch, switcher->uses, inst);
    return;
  }
  if (size > MAX_RESOURCE_DEPTH)
    job_fail(ir->job, SPRY_ERROR_LIMIT, "more than %u instructions derive one descriptor", MAX_RESOURCE_DEPTH);
  map_put(ir->scratch, &switcher->sizes, inst, size + 1);
  vec_push(ir->scratch, switcher->chosen, inst);
}

/* This and the next recurse no deeper than a handle's size. */
static Selector find_selector(const Switcher *switcher, Ref inst) {
  const Ir *ir = switcher->ir;
  Selector found = own_selector(ir, inst);
  for (uint32_t i = 0; i < ir_arg_count(ir, inst) && !found.length; i++)
    if (map_get(&switcher->sizes, ir_arg(ir, inst, i))) found = find_selector(switcher, ir_arg(ir, inst, i));
  found.is_non_uniform |= ir_has_flag(ir, inst, NODE_NON_UNIFORM);
  return found;
}

static Ref emit_case(Switcher *switcher, Cursor *cursor, Ref inst, Selector selector, uint32_t element) {
  Ir *ir = switcher->ir;
  Ref copy = ir_clone(ir, inst);
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++)
    if (map_get(&switcher->sizes, ir_arg(ir, inst, i)))
      ir_set_arg(ir, copy, i, emit_case(switcher, cursor, ir_arg(ir, inst, i), selector, element));
  Selector own = own_selector(ir, inst);
  if (own.index == selector.index && own.length == selector.length) ir_set_arg(ir, copy, own.arg, ir_uint(ir, element));
  ir_insert(cursor, copy);
  classify(switcher, copy);
  return copy;
}

/* The type in which the cases hand over their result; 0 if there is none. */
static Ref carried_type(Ir *ir, Ref use) {
  Ref type = ir_type(ir, use), scalar = ir_op(ir, type) == OpTypeVector ? ir_arg(ir, type, 0) : type;
  if (!type || ir_op(ir, type) == OpTypeVoid) return 0;
  if (ir_type_allows_phi(ir, type)) return type;
  if (ir_op(ir, scalar) != OpTypeFloat && ir_op(ir, scalar) != OpTypeInt)
    refuse_to(ir, "switch over", use, "its type cannot go through a phi; legalize the module first");
  /* A width that is only for storage. */
  Ref wide = ir_op(ir, scalar) == OpTypeFloat ? ir_float_type(ir, 32) : ir_int_type(ir, 32, ir_literal(ir, scalar, 1));
  return ir_vector_type(ir, wide, ir_lane_count(ir, type));
}

static Ref emit_resized(Cursor *cursor, Ref type, Ref value) {
  Ir *ir = cursor->ir;
  Ref scalar = ir_scalar_type(ir, type);
  if (ir_type(ir, value) == type) return value;
  uint32_t op = ir_op(ir, scalar) == OpTypeFloat ? OpFConvert : ir_literal(ir, scalar, 1) ? OpSConvert : OpUConvert;
  return ir_emit(cursor, op, type, LIST(value), NONE);
}

/* Returns how many cases it made. An index out of bounds skips the use, and gives zero. */
static uint32_t switch_around(Switcher *switcher, Ref use) {
  Ir *ir = switcher->ir;
  Selector selector = find_selector(switcher, use);
  Function *function = ir_function_of_block(ir, ir_parent(ir, use));
  if (ir_op(ir, use) == OpPhi || use == ir_terminator(ir, ir_parent(ir, use)))
    refuse_to(ir, "switch over", selector.index, "the descriptor that it picks goes into a phi or is returned");
  if (selector.length > MAX_CASES_AT_A_USE) return selector.length;
  /* Where invocations part ways, derivatives must be taken first. */
  bool runs_for_all = selector.is_non_uniform && !make_gradients_explicit(ir, use) && needs_whole_quad(ir, use);
  Ref carried = carried_type(ir, use);
  if (ir_is_loop(ir, ir_parent(ir, use))) ir_split_block(ir, use);
  Ref before = ir_parent(ir, use), merge = ir_split_block(ir, use);
  Cursor ahead = ir_before(ir, ir_terminator(ir, before)), head = {ir, ir_add_block(ir, function), 0, 0};
  ahead.place = head.place = ir_node(ir, use)->place;
  ir_retarget(ir, before, merge, head.block);
  Words targets = {0}, cases = {0}, entries = {0};
  words_append(ir->scratch, &targets, (Ref[]){emit_as_uint(&head, selector.index), merge}, 2);
  for (uint32_t element = 0; element < selector.length; element++) {
    Cursor cursor = {ir, ir_add_block(ir, function), 0, head.place};
    Ref value = emit_case(switcher, runs_for_all ? &ahead : &cursor, use, selector, element);
    if (carried) words_append(ir->scratch, &entries, (Ref[]){emit_resized(&cursor, carried, value), cursor.block}, 2);
    ir_emit(&cursor, OpBranch, 0, LIST(merge), NONE);
    vec_push(ir->scratch, targets, cursor.block);
    vec_push(ir->scratch, cases, element);
  }
  ir_emit(&head, OpSwitch, 0, span_of(targets), span_of(cases));
  ir_block(ir, head.block)->merge = merge;
  if (carried) {
    /* A physical pointer has no null. */
    bool may_hold_pointer =
        ir->addressing_model != AddressingModelLogical && ir_op(ir, ir_scalar_type(ir, carried)) > OpTypeFloat;
    Ref nothing = may_hold_pointer ? ir_undef(ir, carried) : ir_null(ir, carried);
    words_append(ir->scratch, &entries, (Ref[]){nothing, head.block}, 2);
    Ref phi = ir_add_phi(ir, merge, carried, span_of(entries));
    inherit(ir, phi, use, KIN_PART);
    Cursor after = ir_before(ir, use);
    ir_replace(ir, use, emit_resized(&after, ir_type(ir, use), phi));
  }
  ir_remove(ir, use);
  return selector.length;
}

bool switch_on_descriptor_indexes(Ir *ir) {
  Switcher switcher = {ir, begin_handles(ir)};
  Words insts = instructions_in_order(ir);
  bool changed = false;
  ir_each (ir, inst, insts) {
    for (Selector only; (only = own_selector(ir, inst)).length == 1; changed = true)
      ir_set_arg(ir, inst, only.arg, ir_uint(ir, 0));
    if (ir_op(ir, inst) != OpPhi) classify(&switcher, inst);
  }
  ir_each (ir, inst, insts)
    if (ir_op(ir, inst) == OpPhi) classify(&switcher, inst);
  /* From the last, so that no instruction changes blocks twice. The cases of a use with several indexes are uses. */
  while (switcher.uses.count) {
    for (uint32_t others = switcher.uses.count - 1, cases = 0; switcher.uses.count > others;) {
      cases += switch_around(&switcher, vec_pop(switcher.uses));
      if (cases > MAX_CASES_AT_A_USE)
        job_fail(ir->job, SPRY_ERROR_LIMIT, "one use of descriptors would need more than %u cases", MAX_CASES_AT_A_USE);
    }
  }
  vec_each (Ref, inst, switcher.chosen) ir_remove(ir, *inst);
  return changed || switcher.chosen.count;
}
