/* Rules on memory, decorations and interfaces. */
#include "val/validator.h"

void val_interface_instruction(Validator *v, const Inst *inst) {
  (void)v;
  (void)inst;
}

void val_interface_module(Validator *v) { (void)v; }
