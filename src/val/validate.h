/* The validator, as the rest of the library sees it. */
#ifndef SPRY_VAL_VALIDATE_H
#define SPRY_VAL_VALIDATE_H

#include "binary/index.h"

/* Holds a module to the job's target and options, adds a message to the job for each error, and returns whether there
 * was none. It works in an arena of its own, which it clears. */
bool validate_module(Job *job, const Index *index);

/* The same for a user who asked for validation itself: with no target named, it also notes what Vulkan would refuse
 * in a shader that only needs legalizing. */
bool validate_and_advise(Job *job, const Index *index);

#endif
