/* What an instruction does besides giving its result. */
#ifndef SPRY_ANALYSIS_EFFECTS_H
#define SPRY_ANALYSIS_EFFECTS_H

#include "ir/ir.h"

/* An instruction whose effect is below EFFECT_STAYS may be removed if nothing uses it. */
typedef enum Effect {
  EFFECT_NONE,       /* a function of its operands, and safe to run where it did not */
  EFFECT_GUARDED,    /* a function of its operands, but costly, or undefined for some of them */
  EFFECT_DERIVATIVE, /* also depends on the quad: it stays under the control flow that it is under */
  EFFECT_GROUP,      /* also depends on which invocations run it */
  EFFECT_READS,      /* also depends on memory or state */
  EFFECT_STAYS,      /* must be kept, but changes no memory */
  EFFECT_STORES,     /* writes through its first arg, and nowhere else; a copy also reads through its second */
  EFFECT_ANY,        /* may read, write or synchronize anything; so is whatever is not modelled */
} Effect;

Effect effect_of(const Ir *ir, Ref inst);

/* Whether the instruction must stay under the control flow that it is under, beyond what its operands demand. */
static inline bool effect_is_convergent(Effect effect) {
  return effect == EFFECT_DERIVATIVE || effect == EFFECT_GROUP || effect == EFFECT_ANY;
}

#endif
