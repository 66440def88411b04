/* Takes local arrays that are indexed at run time out of memory, which on most devices is scratch memory.
 *
 * Needs: CFG. Keeps: CFG.
 * A table, which has an initializer and is only read, stands for all that have the same one; lookups.c computes the
 * entries of a small one. In a short array that is filled at constant indexes, a load at a run-time index becomes a
 * load of each element and selects. A select keeps out the poison of elements that were never set, and an index that is
 * out of bounds had undefined behaviour. A store at a run-time index would take a select for each element, which does
 * not pay. */
#include "analysis/poison.h"
#include "analysis/pressure.h"
#include "opt/gpu.h"
#include "opt/locals.h"
#include "opt/lookups.h"

enum {
  MAX_SELECTED_ELEMENTS = 8,
  MAX_SELECTED_REGISTERS = 16, /* of the whole array */
  SCRATCH_ACCESS_COST = 4,     /* in simple operations */
};

typedef struct LocalArray {
  Ref variable;
  Words indexed;     /* its loads and stores that have a run-time index */
  uint32_t accesses; /* all of them */
  bool is_written, escapes;
} LocalArray;

typedef struct LocalArrays {
  Vec(LocalArray) list;
  Marks number_of; /* from 1, for a variable and for the chains that start from it */
} LocalArrays;

static void survey_array_uses(Ir *ir, LocalArrays *arrays, Ref inst) {
  const Node *node = ir_node(ir, inst);
  for (uint32_t i = 0; i < node->arg_count; i++) {
    uint32_t number = pointer_arg_mark(ir, arrays->number_of, node, i);
    if (!number) continue;
    LocalArray *array = &arrays->list.items[number - 1];
    Ref pointer = node_arg(ir, node, i);
    if (op_is_access_chain(node->op) && pointer == array->variable) {
      set_mark(arrays->number_of, inst, number);
    } else if (!i && (node->op == OpLoad || node->op == OpStore) && !node->literal_count &&
               !(node->flags & NODE_DECORATED) && is_simple_access(ir, node, ir_pointee(ir, pointer))) {
      array->accesses++;
      array->is_written |= node->op == OpStore;
      if (!has_constant_place(ir, pointer)) vec_push(ir->scratch, array->indexed, inst);
    } else {
      array->escapes = true;
    }
  }
}

static LocalArrays survey_local_arrays(Ir *ir, const Function *function) {
  LocalArrays arrays = {.number_of = ir_new_marks(ir)};
  ir_each_local (ir, variable, function) {
    uint32_t kind = ir_op(ir, ir_pointee(ir, variable));
    if ((kind != OpTypeArray && kind != OpTypeMatrix) || !may_take_apart(ir, variable)) continue;
    vec_push(ir->scratch, arrays.list, (LocalArray){variable});
    set_mark(arrays.number_of, variable, arrays.list.count);
  }
  if (!arrays.list.count || !ir_is_structured(ir)) return (LocalArrays){0};
  ir_each_inst_of (ir, inst, function) survey_array_uses(ir, &arrays, inst);
  return arrays;
}

/* ---- Tables ---- */

static Ref table_in(const Ir *ir, const LocalArray *array) {
  Ref initializer = variable_initializer(ir, array->variable);
  return !array->is_written && !array->escapes && ir_is_constant(ir, initializer) ? initializer : 0;
}

static bool share_table(Ir *ir, Map *holders, const LocalArray *array) {
  uint64_t key = map_key(table_in(ir, array), ir_has_flag(ir, array->variable, NODE_RELAXED));
  Ref holder = map_get(holders, key);
  if (!holder) map_put(ir->scratch, holders, key, array->variable);
  if (!holder || ir_type(ir, holder) != ir_type(ir, array->variable)) return false;
  ir_replace(ir, array->variable, holder);
  return true;
}

static bool compute_lookups(Ir *ir, const LocalArray *array, Ref table) {
  bool changed = false;
  vec_each (Ref, load, array->indexed) {
    Ref value = compute_lookup(ir, *load, table);
    ir_replace(ir, *load, value);
    changed |= value != 0;
  }
  return changed;
}

/* ---- Other short arrays ---- */

/* Only the first index may vary. An undefined one could pick another element at each use. In a loop the array stays,
 * since its length tells a driver how far to unroll. */
static bool can_select_element(const Ir *ir, Ref access) {
  if (ir_block(ir, ir_parent(ir, access))->loop) return false;
  Span indexes = chain_indexes(ir, access_pointer(ir, access));
  for (uint32_t i = 1; i < indexes.count; i++)
    if (!ir_is_constant(ir, indexes.items[i])) return false;
  return ir_op(ir, access) == OpLoad && ir_type_may_pass(ir, ir_type(ir, access), THROUGH_SELECT) &&
         is_never_undefined(ir, indexes.items[0]) && ir_type_allows_constant(ir, ir_type(ir, indexes.items[0]));
}

static bool selects_pay(const Ir *ir, const LocalArray *array) {
  Ref type = ir_pointee(ir, array->variable), element = ir_part_type(ir, type, 0);
  uint32_t count = ir_part_count(ir, type);
  if (array->escapes || !array->indexed.count || count - 1 >= MAX_SELECTED_ELEMENTS || ir_is_array_type(ir, element) ||
      ir_op(ir, element) == OpTypeStruct || count * registers_for(ir, element) > MAX_SELECTED_REGISTERS)
    return false;
  uint64_t cost = 0;
  vec_each (Ref, access, array->indexed) {
    if (!can_select_element(ir, *access)) return false;
    cost += (uint64_t)(count - 1) * (1 + registers_for(ir, ir_type(ir, *access)));
  }
  return cost <= (uint64_t)array->accesses * SCRATCH_ACCESS_COST;
}

static void select_element(Ir *ir, Ref load, uint32_t count) {
  Ref chain = load_pointer(ir, load), index = ir_arg(ir, chain, CHAIN_INDEXES), type = ir_type(ir, load), value = 0;
  Cursor cursor = ir_before(ir, load);
  for (uint32_t i = 0; i < count; i++) {
    Ref number = ir_constant(ir, ir_type(ir, index), i);
    Ref pointer = ir_emit(&cursor, OpAccessChain, ir_type(ir, chain), ir_args(ir, chain), NONE);
    ir_set_arg(ir, pointer, CHAIN_INDEXES, number);
    Ref element = emit_like(&cursor, load, KIN_PART, OpLoad, type, LIST(pointer), NONE);
    if (value) {
      Ref test = ir_emit(&cursor, OpSLessThan, ir_bool_type(ir), LIST(index, number), NONE);
      test = emit_condition_for(&cursor, test, type);
      element = emit_like(&cursor, load, KIN_PART, OpSelect, type, LIST(test, value, element), NONE);
    }
    value = element;
  }
  ir_replace(ir, load, value);
}

static bool lower_arrays_in(Ir *ir, Function *function, bool may_grow) {
  keep_analyses(function, ANALYSIS_CFG);
  LocalArrays arrays = survey_local_arrays(ir, function);
  Map holders = {0};
  bool changed = false, selected = false;
  vec_each (LocalArray, array, arrays.list) {
    Ref table = table_in(ir, array);
    if (table) {
      changed |= may_grow && compute_lookups(ir, array, table);
      changed |= share_table(ir, &holders, array);
    } else if (may_grow && selects_pay(ir, array)) {
      vec_each (Ref, load, array->indexed)
        select_element(ir, *load, ir_part_count(ir, ir_pointee(ir, array->variable)));
      selected = true;
    }
  }
  if (!selected) return changed;
  /* The old chains would keep the arrays in memory. */
  run_on(ir, function, sweep);
  run_on(ir, function, split_aggregates);
  run_on(ir, function, promote_variables);
  return true;
}

bool lower_local_arrays(Ir *ir, Function *function) { return lower_arrays_in(ir, function, true); }
bool share_tables(Ir *ir, Function *function) { return lower_arrays_in(ir, function, false); }
