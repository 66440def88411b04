/* Into the IR and out of it. */
#ifndef SPRY_IR_MODULE_H
#define SPRY_IR_MODULE_H

#include "binary/index.h"
#include "ir/ir.h"

/* NULL if the IR can hold the module; else what stands in the way. */
const char *ir_cannot_read(const Index *index);

/* Appends a module's contents, and takes its header and memory model. The module need not be valid: what the IR relies
 * on is checked, and fails the job with SPRY_ERROR_INVALID. Nothing points into the index afterwards. Instruction N of
 * the index becomes the node N + the returned Ref. Ids are kept only for the first module. */
Ref ir_read(Ir *ir, const Index *index);

/* The IR stays usable. */
Words ir_write(Ir *ir, Arena *arena);

/* NULL if every invariant holds; else the first that is broken, in job->arena. */
const char *ir_verify(Ir *ir);
/* Only those invariants that ir_read does not establish: for input that was not validated. */
const char *ir_verify_code(Ir *ir);

#endif
