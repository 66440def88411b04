/* Moves a value down into the branch that alone uses it, so that the other paths do not compute it.
 *
 * Needs: CFG. Keeps: CFG.
 * The new block is dominated by the old one and lies in the same loop, so some of the same invocations run the
 * instruction, on the same operands. It must have no effect, and read only what never changes. A convergent instruction
 * stays, and so does all that it is computed from: shaders take derivatives inside a branch of what the whole quad
 * computed before it.
 *
 * A move frees the result's registers on the way to the branch, and holds those of the operands instead. So each branch
 * takes values only while that balance is about even. One walk backwards meets each value after its users. */
#include "analysis/effects.h"
#include "analysis/memory.h"
#include "analysis/pressure.h"
#include "opt/gpu.h"

enum {
  MAX_SINK_CLIMB = 32, /* steps up the dominator tree for one instruction, which keeps the pass linear */
  SPARE_REGISTERS = 4, /* of one branch */
  FEEDS_CONVERGENT = IR_MAX_NODES,
};

typedef struct Sinker {
  Ir *ir;
  /* The first and last blocks, in the dominator tree's preorder, that use a value. What dominates both dominates all.
   * The first is FEEDS_CONVERGENT for a value that must stay. */
  Marks first_user, last_user;
  int32_t *balances; /* by block order: the registers that were added on the way there */
} Sinker;

static uint32_t rank_of_block(const Ir *ir, Ref block) { return ir_block(ir, block)->dominator_rank; }

static void note_use_in(Sinker *sinker, Ref value, Ref block, bool pins) {
  const Ir *ir = sinker->ir;
  if (!ir_is_in_block(ir, value)) return;
  Ref first = mark_of(sinker->first_user, value), last = mark_of(sinker->last_user, value);
  if (pins || !ir_block(ir, block)->reachable) {
    set_mark(sinker->first_user, value, FEEDS_CONVERGENT);
  } else if (!first || (first != FEEDS_CONVERGENT && rank_of_block(ir, block) < rank_of_block(ir, first))) {
    set_mark(sinker->first_user, value, block);
  }
  if (!last || rank_of_block(ir, block) > rank_of_block(ir, last)) set_mark(sinker->last_user, value, block);
}

/* Whether only one way out of a choice leads there, and within one trip. */
static bool is_branch_arm(const Ir *ir, Ref ref) {
  const Block *block = ir_block(ir, ref);
  if (block->pred_count != 1 || block->continue_of) return false;
  const Block *chooser = ir_block(ir, block->preds[0]);
  return ir_successors(ir, block->preds[0]).count > 1 && chooser->loop == block->loop;
}

/* The innermost arm that holds all the uses, or 0. */
static Ref arm_of_uses(const Sinker *sinker, Ref inst) {
  const Ir *ir = sinker->ir;
  Ref home = ir_parent(ir, inst), arm = mark_of(sinker->first_user, inst), last = mark_of(sinker->last_user, inst);
  for (uint32_t steps = 0; arm && arm != home && steps < MAX_SINK_CLIMB; steps++, arm = ir_block(ir, arm)->idom)
    if (ir_dominates(ir, arm, last) && ir_block(ir, arm)->loop == ir_block(ir, home)->loop && is_branch_arm(ir, arm))
      return arm;
  return 0;
}

/* A load from a buffer stays. It may be joined with its neighbours, and its wait overlaps other work. */
static bool may_sink(const Ir *ir, Ref inst) {
  if (ir_op(ir, inst) != OpLoad) return !has_effects(ir, inst, OP_IMPURE) && !is_convergent(ir, inst);
  uint32_t storage_class = ir_storage_class(ir, load_pointer(ir, inst));
  return (storage_class == StorageClassInput || storage_class == StorageClassUniformConstant) &&
         loads_read_only(ir, inst) && !is_convergent(ir, inst);
}

/* An input follows its user, and a uniform is held once for all invocations. */
static bool is_held_for_free(const Ir *ir, Ref value) {
  return !ir_parent(ir, value) || (loads_read_only(ir, value) && has_constant_place(ir, load_pointer(ir, value)));
}

/* An operand costs nothing if it is needed there or later in any case. */
static int32_t registers_added(const Sinker *sinker, Ref inst, Ref arm) {
  const Ir *ir = sinker->ir;
  int32_t added = -(int32_t)registers_for(ir, ir_type(ir, inst));
  Span args = ir_args(ir, inst);
  for (uint32_t i = 0; i < args.count && added < INT16_MAX; i++) {
    Ref arg = args.items[i], last = mark_of(sinker->last_user, arg);
    bool is_live = (last && ir_block(ir, last)->order >= ir_block(ir, arm)->order) || (i && arg == args.items[i - 1]);
    if (!is_live && !is_held_for_free(ir, arg)) added += (int32_t)registers_for(ir, ir_type(ir, arg));
  }
  return added;
}

static bool sink_value(Sinker *sinker, Ref inst) {
  Ir *ir = sinker->ir;
  Ref arm = arm_of_uses(sinker, inst);
  if (!arm || !may_sink(ir, inst)) return false;
  int32_t *balance = &sinker->balances[ir_block(ir, arm)->order];
  int32_t added = is_held_for_free(ir, inst) ? 0 : registers_added(sinker, inst, arm);
  if (*balance + added > SPARE_REGISTERS) return false;
  *balance = MAX(*balance + added, INT16_MIN);
  Cursor cursor = ir_at_start(ir, arm);
  ir_move(&cursor, inst);
  return true;
}

static bool sink_from_block(Sinker *sinker, Ref block) {
  Ir *ir = sinker->ir;
  bool changed = false;
  for (Ref inst = ir_terminator(ir, block), before; inst && ir_op(ir, inst) != OpPhi; inst = before) {
    before = ir_node(ir, inst)->prev;
    bool pins = mark_of(sinker->first_user, inst) == FEEDS_CONVERGENT;
    changed |= !pins && sink_value(sinker, inst);
    pins |= ir_is(ir, inst, OP_CONVERGENT);
    Span args = ir_args(ir, inst);
    for (uint32_t i = 0; i < args.count; i++) note_use_in(sinker, args.items[i], ir_parent(ir, inst), pins);
  }
  return changed;
}

bool sink_values(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  if (function->blocks.count == 1 || !ir_is_structured(ir)) return false;
  Sinker sinker = {ir, ir_new_marks(ir), ir_new_marks(ir)};
  sinker.balances = arena_zeroed_array(ir->scratch, int32_t, function->blocks.count);
  vec_each (Ref, block, function->blocks)
    ir_each_phi (ir, phi, *block)
      for (uint32_t i = 0; i < phi_count(ir, phi); i++)
        note_use_in(&sinker, phi_value_at(ir, phi, i), phi_pred_at(ir, phi, i), false);
  bool changed = false;
  for (uint32_t order = function->blocks.count; order--;)
    changed |= sink_from_block(&sinker, function->blocks.items[order]);
  return changed;
}
