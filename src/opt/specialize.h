/* Specialization constants: giving them values, and folding what follows from those. */
#ifndef SPRY_OPT_SPECIALIZE_H
#define SPRY_OPT_SPECIALIZE_H

#include "opt/passes.h"

/* Each takes a blank-separated list of ID:VALUE, and sets the defaults of the constants with those SpecIds. A value is
 * a literal; a bit pattern in hex; or the constant's bytes in memory order, two hex digits each. */
void set_default_values(Ir *ir, const char *list);
void set_default_bits(Ir *ir, const char *list);
void set_default_bytes(Ir *ir, const char *list);
/* Bytes too, but as SPIRV-Tools takes them: bits above a scalar's width are dropped, and a value with more or fewer
 * words than its scalar is ignored. */
void set_default_words(Ir *ir, const char *list);

/* Makes each default final. */
bool freeze_spec_constants(Ir *ir);
/* Computes the operations and composites whose operands are known. */
bool fold_spec_constants(Ir *ir);
/* Merges equal types and constants, among them specialization constants that are computed alike. For any pass that has
 * changed such globals in place. */
bool unify_constants(Ir *ir);

#endif
