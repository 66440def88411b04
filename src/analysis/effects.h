/* What an instruction does besides giving its result: its operation's effects, and those that its operands, its
 * decorations and its memory add. */
#ifndef SPRY_ANALYSIS_EFFECTS_H
#define SPRY_ANALYSIS_EFFECTS_H

#include "ir/operations.h"

/* Bits within OP_OPAQUE. */
typedef uint32_t Effects;

enum {
  OP_CHANGES_MEMORY = OP_WRITES | OP_CLOBBERS,
  OP_MUST_RUN = OP_CHANGES_MEMORY | OP_STAYS, /* without these, an instruction that nothing uses may go */
  OP_CONVERGENT = OP_QUAD | OP_SUBGROUP,      /* see is_convergent */
  OP_IMPURE = OP_OPAQUE & ~OP_GUARDED,        /* without these, equal operands give equal results anywhere */
};

Effects effects_of(const Ir *ir, Ref inst);
/* Whether it has any of them. */
static inline bool has_effects(const Ir *ir, Ref inst, Effects effects) { return effects_of(ir, inst) & effects; }

/* Whether it matters which invocations run the instruction together, so that it may not move to where others do. */
bool is_convergent(const Ir *ir, Ref inst);

#endif
