/* Where a value may go in this module. Every pass that makes a phi, a select or a Function variable asks here. */
#ifndef SPRY_IR_PASSAGE_H
#define SPRY_IR_PASSAGE_H

#include "ir/ir.h"

typedef enum Passage { THROUGH_PHI, THROUGH_SELECT, THROUGH_VARIABLE } Passage;

/* For a logical pointer this takes it to be a variable pointer already, as what a variable holds is. */
bool ir_type_may_pass(const Ir *ir, Ref type, Passage passage);
/* The same for a value that so far was used where it was made. */
bool ir_value_may_pass(const Ir *ir, Ref value, Passage passage);
/* Whether a function may be given the pointer. */
bool ir_pointer_may_be_passed(const Ir *ir, Ref pointer);
/* Whether only non-semantic instructions may use the result. It goes nowhere, and they can do without it. */
bool ir_is_mere_name(const Ir *ir, Ref result);

#endif
