/* Whether a value can be poison, or undefined. A select or a branch keeps poison out, and all else passes it on; an
 * undefined value is some value of its type, but may be another at each use. So an undefined value may be replaced by
 * any value but poison, and poison by anything.
 *
 * Reading a variable that was never set gives poison. The OpUndefs that passes make stand for that, or for what nothing
 * sees, so only a module that came with an undefined value has any.
 *
 * Each answer takes a short walk over the operands, and is false where that does not settle it. */
#ifndef SPRY_ANALYSIS_POISON_H
#define SPRY_ANALYSIS_POISON_H

#include "ir/ir.h"

/* Neither poison nor undefined, in any part. */
bool is_stable(const Ir *ir, Ref value);

static inline bool is_never_undefined(const Ir *ir, Ref value) { return !ir->had_undef || is_stable(ir, value); }
/* Whether the value may be used in place of an OpUndef. 0 is a value of which nothing is known. */
static inline bool may_stand_for_undef(const Ir *ir, Ref value) { return !ir->had_undef || is_stable(ir, value); }

#endif
