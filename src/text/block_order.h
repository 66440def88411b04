/* The order and depth in which a function's blocks read as structured code. */
#ifndef SPRY_TEXT_BLOCK_ORDER_H
#define SPRY_TEXT_BLOCK_ORDER_H

#include "binary/index.h"

/* Enough for the specification's limit on nesting. Without a limit, the text would grow as the square of the depth. */
enum { MAX_BLOCK_LEVEL = 4 * 1023 };

typedef struct TextBlock {
  const Inst *label, *end;
  uint32_t level; /* two deeper after a header or a choice; a loop's continue target is one deeper */
  bool has_level, reached;
} TextBlock;

typedef struct BlockOrder {
  TextBlock *blocks;    /* in the module's order */
  uint32_t *structured; /* positions in `blocks`; unreachable blocks come last */
  uint32_t count;
} BlockOrder;

/* Takes the instructions from a function's first label up to its end. They need not be valid. */
BlockOrder block_order(Arena *arena, const Index *index, const Inst *first, const Inst *end);

#endif
