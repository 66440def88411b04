/* What decorations, storage classes and execution modes imply that no instruction shows. Each one in the grammar has a
 * row; one that has none implies everything. */
#ifndef SPRY_IR_IMPLICATIONS_H
#define SPRY_IR_IMPLICATIONS_H

#include "ir/ir.h"

enum {
  /* The driver, the host or another stage uses the target, so it stays though no instruction names it. */
  IMPLIES_USE = 1 << 0,
  /* It is about the target as it is. A variable stays in memory, a member in its struct, a function is not inlined, and
   * an instruction is not folded or rewritten. */
  IMPLIES_WHOLE = 1 << 1,
  IMPLIES_WEAK_OPERANDS = 1 << 2, /* a decoration that keeps nothing alive, and goes with what it names */
  IMPLIES_NV_LOCATION = 1 << 3,   /* a storage class whose variables SPV_NV_ray_tracing finds by their locations */
  IMPLIES_VISIBLE_START = 1 << 4, /* a storage class in which others can see an initializer */
  IMPLIES_UNLISTED = 1 << 5,
  IMPLIES_EVERYTHING = IMPLIES_USE | IMPLIES_WHOLE | IMPLIES_UNLISTED,
};

uint32_t decoration_implies(uint32_t decoration);
uint32_t storage_class_implies(uint32_t storage_class);
/* IMPLIES_USE is about all of the entry point's interface. */
uint32_t mode_implies(uint32_t mode);

/* Those of all the decorations on the target itself. */
uint32_t implications_of_decorations(const Ir *ir, Ref target);
static inline bool ir_must_stay_whole(const Ir *ir, Ref target) {
  return ir_has_flag(ir, target, NODE_DECORATED) && implications_of_decorations(ir, target) & IMPLIES_WHOLE;
}

/* Whether a function or a global variable is used, and used whole, where no instruction shows it. For an input or an
 * output that holds only if an entry point lists it. */
bool ir_has_hidden_use(const Ir *ir, Ref ref);
/* Whether some mode may use any variable that its entry point lists. */
bool ir_modes_use_interfaces(const Ir *ir);
/* Whether the linker may put another definition in its place. */
bool ir_is_replaceable(const Ir *ir, Ref ref);

#endif
