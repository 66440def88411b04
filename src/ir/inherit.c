#include "ir/inherit.h"

#include "ir/attributes.h"
#include "ir/operations.h"

void inherit_fast_math(Ir *ir, Ref heir, Ref model) {
  uint32_t mask;
  if (op_has(ir_op(ir, heir), OP_FLOAT_MATH | OP_COMPARES_FLOATS) &&
      ir_decoration_value(ir, model, DecorationFPFastMathMode, &mask) &&
      !ir_has_decoration(ir, heir, DecorationFPFastMathMode))
    ir_decorate(ir, heir, DecorationFPFastMathMode, LIST(mask));
}

Ref add_phi_like(Ir *ir, Ref block, Ref model, Span entries) {
  Ref phi = ir_add_phi(ir, block, ir_type(ir, model), entries);
  inherit(ir, phi, model, KIN_VALUE);
  return phi;
}
