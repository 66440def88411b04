/* The short way through the scan, for the plain forms of the commonest instructions.
 *
 * Each loop in this folder takes instructions for as long as it can see at a glance that they are right, and returns
 * the first that it cannot. It never refuses one: whatever is unusual or wrong goes the long way, through
 * scan_instruction and the rules, which are the only home of what is allowed. An instruction that is taken whole is
 * spared the second phase. Checked builds validate each module the long way too, and stop if a rule disagrees. */
#ifndef SPRY_VAL_ROUTINE_ROUTINE_H
#define SPRY_VAL_ROUTINE_ROUTINE_H

#include "val/scan.h"

/* From an id to its facts, for a module whose ids are all dense. A copy of these stays in registers. */
typedef struct Lookup {
  const uint32_t *places;
  Facts *by_place;
  Shape *const *types;
} Lookup;

static inline Lookup lookup_in(const Validator *v) {
  return (Lookup){v->index.dense_defs, v->facts - 1, v->types.items};
}
static inline Facts *facts_by_id(Lookup lookup, uint32_t id) { return &lookup.by_place[lookup.places[id]]; }

/* NULL unless the id is a type that is declared before the instruction with these facts. */
static inline const Shape *earlier_type(Lookup lookup, uint32_t id, const Facts *user) {
  const Facts *facts = facts_by_id(lookup, id);
  return facts->role == ROLE_TYPE && facts < user ? lookup.types[facts->slot] : NULL;
}

static inline bool is_in_storage(const Shape *pointer, uint32_t classes) {
  return pointer->storage < 32 && classes >> pointer->storage & 1;
}

const Inst *skim_decorations(const Validator *v, const Inst *inst, const Inst *end);
const Inst *skim_globals(Validator *v, const Inst *inst, const Inst *end);
const Inst *skim_blocks(Validator *v, Scan *scan, const Inst *inst);

#endif
