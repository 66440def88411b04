/* Replaces a run-time index into an array of descriptors by a switch. Descriptors cannot go through a phi, so each case
 * repeats all that leads from the access chain to the instruction that uses the descriptor.
 *
 * Needs a legal module. An invocation runs the one case whose constant equals its index, so its results are the same.
 */
#include "analysis/effects.h"
#include "legalize/cases.h"
#include "legalize/choice.h"
#include "transform/descriptors/descriptors.h"
#include "transform/variables.h"

enum { MAX_CASES_AT_A_USE = 16383 }; /* the most that one OpSwitch may have */

typedef struct Switcher {
  Ir *ir;
  Handles handles;
  Map sizes;    /* from a handle that depends on such an index to how many instructions derive it */
  Words chosen; /* those handles */
  Words uses;
  Map callees; /* see survey_callee */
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
  Ref base = chain_base(ir, chain), type = ir_pointee(ir, base);
  DescriptorSlot slot;
  if (!ir_is_array_type(ir, type)) return (Selector){0};
  /* Below a struct, arrays are memory. */
  Ref root = pointer_root(ir, base);
  if (!read_descriptor_slot(ir, root, &slot) || ir_storage_class(ir, root) == StorageClassAtomicCounter ||
      innermost_element(ir, type) != innermost_element(ir, ir_pointee(ir, root)))
    return (Selector){0};
  for (uint32_t at = CHAIN_INDEXES; at < ir_arg_count(ir, chain) && ir_is_array_type(ir, type);
       at++, type = array_type_element(ir, type)) {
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
  if (!op_extends_pointer(ir_op(ir, inst)) && !derives_handle(&switcher->handles, inst)) {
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

/* What a function holds, or leads to. */
enum { IS_SURVEYED = 1, HOLDS_CONVERGENT = 2, HOLDS_NON_UNIFORM = 4 };

static uint32_t survey_inst(const Switcher *switcher, Ref inst) {
  const Ir *ir = switcher->ir;
  uint32_t found = ir_has_flag(ir, inst, NODE_NON_UNIFORM) ? HOLDS_NON_UNIFORM : 0;
  if (ir_op(ir, inst) == OpFunctionCall) return found | map_get(&switcher->callees, call_callee(ir, inst));
  bool meets_others = needs_whole_quad(ir, inst) || op_form(ir_op(ir, inst)) == FORM_CONTROL_BARRIER ||
                      (effects_of(ir, inst) & (OP_SUBGROUP | OP_CLOBBERS)) == OP_SUBGROUP;
  return found | (meets_others ? HOLDS_CONVERGENT : 0);
}

static uint32_t survey_callee(Switcher *switcher, Ref callee) {
  Ir *ir = switcher->ir;
  Words functions = map_get(&switcher->callees, callee) ? (Words){0} : ir_call_order(ir, ir->scratch, LIST(callee));
  ir_each (ir, function, functions) {
    if (map_get(&switcher->callees, function)) continue;
    uint32_t found = IS_SURVEYED;
    ir_each_inst_of (ir, inst, ir_function(ir, function)) found |= survey_inst(switcher, inst);
    map_put(ir->scratch, &switcher->callees, function, found);
  }
  return map_get(&switcher->callees, callee);
}

/* A switch on a divergent index would part the invocations that meet in a callee. NonUniform may stand only there. */
static void check_call(Switcher *switcher, Ref call, Selector selector) {
  uint32_t found = survey_callee(switcher, call_callee(switcher->ir, call));
  if (found & HOLDS_CONVERGENT && (selector.is_non_uniform || found & HOLDS_NON_UNIFORM))
    refuse_to(switcher->ir, "switch over", selector.index,
              "it may diverge, and its descriptor goes to a function that invocations must run together; inline first");
}

/* A physical pointer has no null. */
static Ref result_out_of_bounds(Ir *ir, Ref type) {
  if (!type) return 0;
  uint32_t kind = ir_op(ir, ir_scalar_type(ir, type));
  bool is_numeric = kind == OpTypeBool || kind == OpTypeInt || kind == OpTypeFloat;
  return is_numeric || ir->addressing_model == AddressingModelLogical ? ir_null(ir, type) : ir_undef(ir, type);
}

/* Such a use may never touch the descriptor, and then an index out of bounds does no harm. */
static bool only_passes_on(const Switcher *switcher, Ref use) {
  const Ir *ir = switcher->ir;
  if (ir_op(ir, use) == OpStore) return !map_get(&switcher->sizes, store_pointer(ir, use));
  return ir_op(ir, use) == OpFunctionCall || ir_is(ir, use, OP_MOVES);
}

/* Returns how many cases it made. An index out of bounds skips the use, and gives zero; but a use that must still run
 * gets element 0, which is then the default. */
static uint32_t switch_around(Switcher *switcher, Ref use) {
  Ir *ir = switcher->ir;
  Selector selector = find_selector(switcher, use);
  if (ir_op(ir, use) == OpPhi || use == ir_terminator(ir, ir_parent(ir, use)))
    refuse_to(ir, "switch over", selector.index, "the descriptor that it picks goes into a phi or is returned");
  if (ir_op(ir, use) == OpFunctionCall) check_call(switcher, use, selector);
  if (selector.length > MAX_CASES_AT_A_USE) return selector.length;
  Detour detour = begin_detour(ir, use, selector.is_non_uniform);
  if (detour_loses_result(&detour))
    refuse_to(ir, "switch over", use, "its type cannot go through a phi; legalize the module first");
  Cases cases = begin_cases(&detour, &detour.cursor, emit_as_uint(&detour.cursor, selector.index));
  bool skips = !only_passes_on(switcher, use);
  if (skips) add_empty_case(&cases, result_out_of_bounds(ir, detour.carried_type));
  Words elements = {0};
  for (uint32_t element = 0; element < selector.length; element++) {
    Cursor in_case = begin_case(&cases);
    Ref copy = emit_case(switcher, place_for_copy(&detour, &in_case), use, selector, element);
    end_case(&cases, &in_case, emit_carried(&detour, &in_case, copy));
    if (skips || element) vec_push(ir->scratch, elements, element);
  }
  end_detour(&detour, end_cases(&cases, span_of(elements)));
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
