/* Scope and Memory Semantics operands of the instruction in hand. */
#ifndef SPRY_VAL_OPERATIONS_SCOPES_H
#define SPRY_VAL_OPERATIONS_SCOPES_H

#include "val/validator.h"

/* What holds for a scope in any role. Returns whether its value is known. */
bool val_check_scope(Validator *v, uint32_t id, uint32_t *scope);
void val_check_execution_scope(Validator *v, uint32_t id);
void val_check_memory_scope(Validator *v, uint32_t id);

void val_check_semantics(Validator *v, uint32_t id, uint32_t memory_scope_id);
/* For a compare-exchange, once each has passed on its own. */
void val_check_unequal_semantics(Validator *v, uint32_t equal_id, uint32_t unequal_id);

#endif
