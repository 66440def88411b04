#ifndef SPRY_OPT_STRENGTH_H
#define SPRY_OPT_STRENGTH_H

#include "opt/passes.h"

/* Turns integer products with a power of two into shifts. */
bool reduce_strength(Ir *ir, Function *function);

#endif
