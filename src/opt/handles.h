#ifndef SPRY_OPT_HANDLES_H
#define SPRY_OPT_HANDLES_H

#include "opt/passes.h"

/* Loads each image and sampler in the block that uses it. It comes after all other passes, which would undo that. */
void reload_handles(Ir *ir);

#endif
