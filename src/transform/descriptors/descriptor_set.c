/* Moves the variables of one descriptor set to another. */
#include "transform/variables.h"

void switch_descriptor_set(Ir *ir, const char *value) {
  const char *rest = value;
  uint32_t from, to;
  if (!take_decimal_pair(&rest, &from, &to) || *rest)
    job_fail(ir->job, SPRY_ERROR_ARGUMENT, "--switch-descriptorset takes FROM:TO, two numbers, not '%s'", value);
  ir_each (ir, global, ir->globals)
    ir_each_attribute (ir, each, global)
      if (ir_op(ir, each) == OpDecorate && ir_attribute_decoration(ir, each) == DecorationDescriptorSet &&
          ir_literals(ir, each).count == 2 && ir_attribute_value(ir, each) == from)
        ir_set_literal(ir, each, 1, to);
}
