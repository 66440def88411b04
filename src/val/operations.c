/* Rules on instructions that compute. */
#include "val/validator.h"

void val_operations_instruction(Validator *v, const Inst *inst) {
  (void)v;
  (void)inst;
}

void val_operations_module(Validator *v) { (void)v; }
