/* Block order, predecessors, dominators and constructs. */
#include "ir/cfg.h"

enum { UNSEEN = 0, SEEN = 1 };

static void drop_dead_blocks(Ir *ir, Function *function) {
  uint32_t kept = 0;
  ir_each (ir, ref, function->blocks) {
    Block *block = ir_block(ir, ref);
    *block = (Block){block->first, block->last, ir_resolve(ir, block->merge), ir_resolve(ir, block->continue_target),
                     block->control};
    function->blocks.items[kept++] = ref;
  }
  function->blocks.count = kept;
}

typedef struct Visit {
  Ref ref;
  uint32_t step;
  Span successors;
} Visit;

/* The merge block is visited first and the continue target second, so that they come last in reverse postorder. */
static Ref next_child(const Ir *ir, Visit *visit) {
  const Block *block = ir_block(ir, visit->ref);
  while (visit->step < visit->successors.count + 2) {
    uint32_t step = visit->step++;
    Ref child = step == 0   ? block->merge
                : step == 1 ? block->continue_target
                            : visit->successors.items[visit->successors.count + 1 - step];
    if (child && ir_block(ir, child)->order == UNSEEN) return child;
  }
  return 0;
}

/* Returns how many blocks the walk found. */
static uint32_t sort_blocks(Ir *ir, Function *function) {
  uint32_t count = function->blocks.count, depth = 0, found = 0;
  Ref *blocks = function->blocks.items, *postorder = arena_array(ir->scratch, Ref, count);
  Visit *stack = arena_array(ir->scratch, Visit, count);
  for (Ref child = blocks[0]; child || depth; child = depth ? next_child(ir, &stack[depth - 1]) : 0) {
    if (child) {
      ir_block(ir, child)->order = SEEN;
      stack[depth++] = (Visit){child, 0, ir_successors(ir, child)};
    } else {
      postorder[found++] = stack[--depth].ref;
    }
  }
  for (uint32_t from = count, to = count; from--;)
    if (ir_block(ir, blocks[from])->order == UNSEEN) blocks[--to] = blocks[from];
  for (uint32_t i = 0; i < found; i++) blocks[i] = postorder[found - 1 - i];
  for (uint32_t i = 0; i < count; i++) ir_block(ir, blocks[i])->order = i;
  return found;
}

static void find_preds(Ir *ir, Function *function) {
  uint32_t edges = 0;
  vec_each (Ref, ref, function->blocks) {
    Span successors = ir_successors(ir, *ref);
    for (uint32_t i = 0; i < successors.count; i++) ir_block(ir, successors.items[i])->pred_count++;
    edges += successors.count;
  }
  vec_reserve(ir->arena, function->pred_storage, edges + 1);
  Ref *storage = function->pred_storage.items;
  vec_each (Ref, ref, function->blocks) {
    Block *block = ir_block(ir, *ref);
    block->preds = storage;
    storage += block->pred_count;
    block->pred_count = 0;
  }
  vec_each (Ref, ref, function->blocks) {
    Span successors = ir_successors(ir, *ref);
    for (uint32_t i = 0; i < successors.count; i++) {
      Block *target = ir_block(ir, successors.items[i]);
      if (!target->pred_count || target->preds[target->pred_count - 1] != *ref)
        target->preds[target->pred_count++] = *ref;
    }
  }
}

static Ref common_dominator(const Ir *ir, Ref a, Ref b) {
  while (a && b && a != b) {
    if (ir_block(ir, a)->order > ir_block(ir, b)->order) {
      a = ir_block(ir, a)->idom;
    } else {
      b = ir_block(ir, b)->idom;
    }
  }
  return a == b ? a : 0;
}

/* One round of the Cooper-Harvey-Kennedy iteration. The latest predecessor goes first: along a chain of early exits,
 * the candidate then climbs once instead of each predecessor climbing the whole chain. */
static bool refine_dominators(const Ir *ir, const Function *function, uint32_t found) {
  bool changed = false;
  for (uint32_t at = 1; at < found; at++) {
    Block *block = ir_block(ir, function->blocks.items[at]);
    Ref idom = 0;
    for (uint32_t i = block->pred_count; i--;) {
      const Block *pred = ir_block(ir, block->preds[i]);
      /* Without an earlier way in, a block is reachable only in a graph that breaks the rules of structure. */
      if (!pred->reachable || (pred->order >= at && !block->reachable)) continue;
      idom = idom ? common_dominator(ir, idom, block->preds[i]) : block->preds[i];
    }
    changed |= idom != block->idom;
    block->idom = idom;
    block->reachable = idom;
    block->dominated_count = 0;
  }
  return changed;
}

static void rank_dominators(Ir *ir, const Function *function, uint32_t found) {
  const Ref *blocks = function->blocks.items;
  ir_block(ir, blocks[0])->dominated_count = 0;
  for (uint32_t at = found; at--;) {
    Block *block = ir_block(ir, blocks[at]);
    block->dominated_count += block->reachable;
    if (block->idom) ir_block(ir, block->idom)->dominated_count += block->dominated_count;
  }
  uint32_t *next_rank = arena_array(ir->scratch, uint32_t, found);
  for (uint32_t at = 0; at < found; at++) {
    Block *block = ir_block(ir, blocks[at]);
    if (block->idom) {
      uint32_t *free_rank = &next_rank[ir_block(ir, block->idom)->order];
      block->dominator_rank = *free_rank;
      *free_rank += block->dominated_count;
    }
    next_rank[at] = block->dominator_rank + 1;
  }
}

static bool is_reducible(const Ir *ir, const Function *function, uint32_t found) {
  for (uint32_t at = 1; at < found; at++) {
    const Block *block = ir_block(ir, function->blocks.items[at]);
    for (uint32_t i = block->pred_count; i-- && ir_block(ir, block->preds[i])->order >= at;)
      if (ir_block(ir, block->preds[i])->reachable && !ir_dominates(ir, function->blocks.items[at], block->preds[i]))
        return false;
  }
  return true;
}

/* The first round sees no back edge, and is the last unless the graph is irreducible. */
static void find_dominators(Ir *ir, const Function *function, uint32_t found) {
  ir_block(ir, ir_entry_block(function))->reachable = true;
  refine_dominators(ir, function, found);
  rank_dominators(ir, function, found);
  if (is_reducible(ir, function, found)) return;
  while (refine_dominators(ir, function, found)) continue;
  rank_dominators(ir, function, found);
}

static void find_constructs(const Ir *ir, const Function *function, uint32_t found) {
  Ref open = 0;
  for (uint32_t at = 0; at < found; at++) {
    Ref ref = function->blocks.items[at];
    Block *block = ir_block(ir, ref);
    if (block->merge) ir_block(ir, block->merge)->merge_of = ref;
    if (block->continue_target) ir_block(ir, block->continue_target)->continue_of = ref;

    while (open && ir_block(ir, ir_block(ir, open)->merge)->order <= at) open = ir_block(ir, open)->header;
    block->header = open;
    if (open) {
      const Block *header = ir_block(ir, open);
      block->loop = header->loop;
      block->in_continue =
          header->in_continue || (header->continue_target && ir_block(ir, header->continue_target)->order <= at);
    }
    if (block->continue_target) block->loop = ref;
    if (block->merge) open = ref;
  }
}

void ir_analyze_anew(Ir *ir, Function *function) {
  ArenaMark mark = arena_mark(ir->scratch);
  drop_dead_blocks(ir, function);
  uint32_t found = sort_blocks(ir, function);
  find_preds(ir, function);
  find_dominators(ir, function, found);
  find_constructs(ir, function, found);
  arena_rewind(ir->scratch, mark);
  function->analyzed = true;
}
