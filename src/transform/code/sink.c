/* Moves access chains, and loads of read-only memory, down to the block that needs them, but never into a loop.
 *
 * Needs: CFG, and the uses of each value.
 * The new place is dominated by the old one and lies in the same loop, so only some of the same invocations run it, and
 * the memory is as it was. */
#include "analysis/memory.h"
#include "ir/uses.h"
#include "transform/code/code.h"

enum { MAX_CLIMB = 64 }; /* steps up the dominator tree for one instruction, which keeps the pass linear */

/* The first and last blocks, in the dominator tree's preorder, that use a value. What dominates both dominates all. */
typedef struct Demand {
  Ref first, last;
  bool is_pinned;
} Demand;

static void add_demand(const Ir *ir, Demand *demand, Ref block) {
  if (ir_op(ir, block) != OpLabel || !ir_block(ir, block)->reachable) {
    demand->is_pinned = true;
    return;
  }
  uint32_t rank = ir_block(ir, block)->dominator_rank;
  if (!demand->first || rank < ir_block(ir, demand->first)->dominator_rank) demand->first = block;
  if (!demand->last || rank > ir_block(ir, demand->last)->dominator_rank) demand->last = block;
}

static bool can_sink(const Ir *ir, Ref inst) {
  if (ir_op(ir, inst) != OpLoad) return op_is_access_chain(ir_op(ir, inst));
  return access_is_plain(ir, inst) && root_is_read_only(ir, pointer_root(ir, load_pointer(ir, inst)));
}

static bool sink(Ir *ir, Ref inst, Demand demand, Span users) {
  for (uint32_t i = 0; i < users.count; i++)
    if (ir_op(ir, users.items[i]) != OpPhi) add_demand(ir, &demand, ir_parent(ir, users.items[i]));
  if (demand.is_pinned) return false;
  Ref home = ir_parent(ir, inst), target = demand.first;
  for (uint32_t steps = 0; target && target != home && steps < MAX_CLIMB; steps++) {
    if (ir_dominates(ir, target, demand.last) && ir_block(ir, target)->loop == ir_block(ir, home)->loop) {
      Cursor cursor = ir_at_start(ir, target);
      ir_move(&cursor, inst);
      return true;
    }
    target = ir_block(ir, target)->idom;
  }
  return false;
}

bool sink_loads(Ir *ir) {
  if (!ir_is_structured(ir)) return false; /* only structure shows where the loops are */
  Uses uses = ir_find_uses(ir, ir->scratch);
  Demand *by_phis = arena_zeroed_array(ir->scratch, Demand, ir->node_count);
  bool changed = false;
  ir_each (ir, function, ir->functions) {
    Words candidates = {0};
    require_cfg(ir, ir_function(ir, function));
    ir_each_inst_of (ir, inst, ir_function(ir, function)) {
      if (can_sink(ir, inst)) vec_push(ir->scratch, candidates, inst);
      for (uint32_t i = 0; ir_op(ir, inst) == OpPhi && i < ir_arg_count(ir, inst); i += 2)
        add_demand(ir, &by_phis[ir_arg(ir, inst, i)], ir_arg(ir, inst, i + 1));
    }
    /* Last first, so that a chain follows its load. */
    while (candidates.count) {
      Ref inst = vec_pop(candidates);
      changed |= sink(ir, inst, by_phis[inst], ir_users(&uses, inst));
    }
  }
  return changed;
}
