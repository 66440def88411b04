/* What -Ofast adds to -O: rewrites that are identities of the real numbers, and so may change rounding. */
#ifndef SPRY_OPT_FAST_FAST_H
#define SPRY_OPT_FAST_FAST_H

#include "opt/fold.h"

typedef struct Rearranger {
  Ir *ir;
  FloatControls controls;
  FloatWidths controlled; /* those that some mode is about */
  Marks exact;            /* what feeds an Invariant output */
  Marks uses;             /* how many operands name a value, as of the start of the phase */
} Rearranger;

/* Whether the module lets this instruction be treated as arithmetic on real numbers. */
bool may_rearrange(const Rearranger *rearranger, Ref inst);
/* Whether the work of `inner` may also move to `user`: both have one precision, and run in the same loop. */
bool may_merge(const Rearranger *rearranger, Ref inner, Ref user);
/* The same, where nothing else uses `inner`. */
static inline bool may_absorb(const Rearranger *rearranger, Ref inner, Ref user) {
  return mark_of(rearranger->uses, inner) == 1 && may_merge(rearranger, inner, user);
}

/* One step of the root's new arithmetic, just before it. */
static inline Ref emit_step(Ir *ir, Ref root, uint32_t op, Ref type, Span args) {
  Cursor cursor = ir_before(ir, root);
  return emit_like(&cursor, root, KIN_OPERATION, op, type, args, NONE);
}
/* The operation on constants, or 0 if that is out of the root's safe range. */
Ref fold_step(const Rearranger *rearranger, Ref root, uint32_t op, Ref type, Span constants);

void mark_invariant_values(Ir *ir, Marks exact);

/* The phases. Each returns whether it changed anything, and leaves what is no longer used to the sweep. */
bool order_matrix_products(const Rearranger *rearranger, Function *function);
bool cheapen_functions(const Rearranger *rearranger, Function *function);
/* These two take one instruction. They remove what they absorb, so its users must have had their turn. */
bool regroup_sum(const Rearranger *rearranger, Ref root);
bool regroup_product(const Rearranger *rearranger, Ref root);

/* What -Ofast does after -O. */
bool trade_rounding_for_speed(Ir *ir);

#endif
