/* Brings the lists of variables in OpEntryPoint up to date. Many entry points may share one call tree, so what each
 * function leads to is summed up once, as far as a budget goes. */
#include "ir/edit.h"
#include "ir/implications.h"
#include "ir/marks.h"
#include "ir/operations.h"
#include "ir/types.h"
#include "ir/uses.h"

/* Summaries can add up to the square of the module's size. Past this many steps, functions are walked instead. */
enum { SUMMARY_STEPS_PER_NODE = 8 };
enum { USED = 1, LISTED };

typedef struct Lister {
  Ir *ir;
  Marks summary_of; /* a function's place in the list below, from 1 */
  Vec(Span) summaries;
  uint64_t steps;
  /* Of the latest walk. */
  Marks states;
  Words used, functions;
} Lister;

static bool belongs_in_interface(const Ir *ir, Ref ref) {
  if (ir_parent(ir, ref) || (ir_op(ir, ref) != OpVariable && ir_op(ir, ref) != OpUntypedVariableKHR)) return false;
  uint32_t storage_class = ir_storage_class(ir, ref);
  return ir->version >= 0x10400 || storage_class == StorageClassInput || storage_class == StorageClassOutput;
}

static void reach_variables(Lister *lister, Span refs) {
  Ir *ir = lister->ir;
  lister->steps += refs.count;
  for (uint32_t i = 0; i < refs.count; i++) /* Follows initializers too: one variable may point at another. */
    for (Ref ref = refs.items[i]; belongs_in_interface(ir, ref) && !add_mark(lister->states, ref, USED);
         ref = ir_arg(ir, ref, 0))
      vec_push(ir->scratch, lister->used, ref);
}

static void reach_functions(Lister *lister, Span refs) {
  for (uint32_t i = 0; i < refs.count; i++)
    if (ir_op(lister->ir, refs.items[i]) == OpFunction && !add_mark(lister->states, refs.items[i], USED))
      vec_push(lister->ir->scratch, lister->functions, refs.items[i]);
}

/* Fills `used` and `states`. */
static void find_used_variables(Lister *lister, Ref root) {
  Ir *ir = lister->ir;
  clear_marks(ir, &lister->states);
  lister->used.count = lister->functions.count = 0;
  reach_functions(lister, LIST(root));
  ir_each (ir, function, lister->functions) {
    uint32_t summary = mark_of(lister->summary_of, function);
    if (summary) {
      reach_variables(lister, lister->summaries.items[summary - 1]);
      continue;
    }
    ir_each_inst_of (ir, inst, ir_function(ir, function)) {
      reach_variables(lister, ir_args(ir, inst));
      if (op_may_name_function(ir_op(ir, inst))) reach_functions(lister, ir_args(ir, inst));
    }
  }
}

static void summarize_functions(Lister *lister) {
  Ir *ir = lister->ir;
  Words roots = {0};
  ir_each (ir, entry_point, ir->entry_points) vec_push(ir->scratch, roots, entry_point_function(ir, entry_point));
  Words order = ir_call_order(ir, ir->scratch, span_of(roots));
  ir_each (ir, function, order) {
    if (lister->steps > (uint64_t)SUMMARY_STEPS_PER_NODE * ir->node_count) return;
    find_used_variables(lister, function);
    Words summary = {0};
    words_append(ir->scratch, &summary, lister->used.items, lister->used.count);
    vec_push(ir->scratch, lister->summaries, span_of(summary));
    set_mark(lister->summary_of, function, lister->summaries.count);
  }
}

static bool stays_listed(const Ir *ir, Ref variable, UnusedListed unused) {
  return unused == LIST_ALL_UNUSED || ir_has_hidden_use(ir, variable) ||
         (unused == LIST_UNUSED_OUTPUTS && ir_storage_class(ir, variable) == StorageClassOutput);
}

static void update_interface(Lister *lister, Ref entry_point, UnusedListed unused) {
  Ir *ir = lister->ir;
  find_used_variables(lister, entry_point_function(ir, entry_point));
  Marks states = lister->states;
  Words args = {0};
  vec_push(ir->scratch, args, entry_point_function(ir, entry_point));
  for (uint32_t i = ENTRY_POINT_VARIABLES; i < ir_arg_count(ir, entry_point); i++) {
    Ref listed = ir_arg(ir, entry_point, i);
    if (ir_is_dead(ir, listed) || !belongs_in_interface(ir, listed) || mark_of(states, listed) == LISTED) continue;
    if (!mark_of(states, listed) && !stays_listed(ir, listed, unused)) continue;
    set_mark(states, listed, LISTED);
    vec_push(ir->scratch, args, listed);
  }
  vec_each (Ref, variable, lister->used)
    if (mark_of(states, *variable) == USED) vec_push(ir->scratch, args, *variable);
  ir_rewrite(ir, entry_point, OpEntryPoint, span_of(args), ir_literals(ir, entry_point));
}

void ir_update_interfaces(Ir *ir, UnusedListed unused) {
  if (ir_modes_use_interfaces(ir)) unused = LIST_ALL_UNUSED;
  Scratch scratch = begin_scratch(ir);
  Lister lister = {ir, ir_new_marks(ir), .states = ir_new_marks(ir)};
  if (ir->entry_points.count > 1) summarize_functions(&lister);
  ir_each (ir, entry_point, ir->entry_points) update_interface(&lister, entry_point, unused);
  end_scratch(ir, scratch);
}
