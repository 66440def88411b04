/* The linker, and the merging of duplicates that it rests on. */
#ifndef SPRY_LINK_LINK_H
#define SPRY_LINK_LINK_H

#include "ir/ir.h"

/* Returns the linked module, in job->arena, or fails the job. */
Words link_modules(Job *job, const SpryLinkInput *inputs, size_t count);

/* Merges equal types and constants that have equal decorations, recursive ones too, and drops repeated decorations,
 * extensions and strings. */
bool remove_duplicates(Ir *ir);

#endif
