/* The order is a reverse post-order that visits merge blocks first, so that they come out last. */
#include "text/block_order.h"

enum { LEAVING = 1 << 30 }; /* marks a block on the stack whose successors are done */

typedef struct Walk {
  Arena *arena;
  const Index *index;
  const Inst *first, *end;
  uint32_t *block_at; /* for each label, by its distance from the first */
  TextBlock *blocks;
  Words stack;
} Walk;

static TextBlock *block_of(const Walk *walk, uint32_t id) {
  const Inst *label = index_def(walk->index, id);
  if (label->opcode != OpLabel || label < walk->first || label >= walk->end) return NULL;
  return &walk->blocks[walk->block_at[label - walk->first]];
}

static void set_level(const Walk *walk, uint32_t id, uint32_t level) {
  TextBlock *block = block_of(walk, id);
  if (!block || block->has_level) return;
  block->level = MIN(level, MAX_BLOCK_LEVEL);
  block->has_level = true;
}

static void push(Walk *walk, uint32_t id) {
  const TextBlock *block = block_of(walk, id);
  if (block) vec_push(walk->arena, walk->stack, (uint32_t)(block - walk->blocks));
}

static void push_successors(Walk *walk, const TextBlock *block) {
  const Inst *branch = block->end - 1, *merge = branch - (branch != block->label);
  bool is_loop = merge->opcode == OpLoopMerge && !merge->unknown;
  bool is_header = is_loop || (merge->opcode == OpSelectionMerge && !merge->unknown);
  if (is_header) set_level(walk, merge->words[1], block->level);
  if (is_loop) set_level(walk, merge->words[2], block->level + 1);
  if (branch->opcode == OpBranch || branch->opcode == OpBranchConditional || branch->opcode == OpSwitch) {
    const uint8_t *kinds = index_kinds(walk->index, branch);
    for (uint32_t at = branch->opcode == OpBranch ? 1 : 2; at < branch->word_count; at++) {
      if (kinds[at] != KindIdRef) continue;
      set_level(walk, branch->words[at], block->level + (is_header || branch->opcode != OpBranch ? 2 : 0));
      push(walk, branch->words[at]);
    }
  }
  if (is_loop) push(walk, merge->words[2]);
  if (is_header) push(walk, merge->words[1]);
}

BlockOrder block_order(Arena *arena, const Index *index, const Inst *first, const Inst *end) {
  Walk walk = {arena, index, first, end, arena_array(arena, uint32_t, end - first)};
  uint32_t count = 0;
  for (const Inst *inst = first; inst != end; inst++)
    if (inst->opcode == OpLabel) walk.block_at[inst - first] = count++;
  walk.blocks = arena_array(arena, TextBlock, count);
  for (const Inst *inst = end, *block_end = end; inst-- != first;) {
    if (inst->opcode != OpLabel) continue;
    walk.blocks[walk.block_at[inst - first]] = (TextBlock){.label = inst, .end = block_end};
    block_end = inst;
  }

  uint32_t *order = arena_array(arena, uint32_t, count), unplaced = count;
  walk.blocks[0].has_level = true;
  vec_push(arena, walk.stack, 0);
  while (walk.stack.count) {
    uint32_t top = vec_pop(walk.stack);
    if (top & LEAVING) {
      order[--unplaced] = top - LEAVING;
    } else if (!walk.blocks[top].reached) {
      walk.blocks[top].reached = true;
      vec_push(arena, walk.stack, top | LEAVING);
      push_successors(&walk, &walk.blocks[top]);
    }
  }
  uint32_t placed = count - unplaced;
  memmove(order, order + unplaced, placed * sizeof *order);
  for (uint32_t i = 0; i < count; i++)
    if (!walk.blocks[i].reached) order[placed++] = i;
  return (BlockOrder){walk.blocks, order, count};
}
