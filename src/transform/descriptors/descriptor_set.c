/* Moves the variables of one descriptor set to another. Their bindings stay, so the caller must see that those are
 * free. */
#include "transform/descriptors/descriptors.h"
#include "transform/variables.h"

void switch_descriptor_set(Ir *ir, const char *value) {
  const char *rest = value;
  uint32_t from, to;
  if (!take_decimal_pair(&rest, &from, &to) || *rest)
    job_fail(ir->job, SPRY_ERROR_ARGUMENT, "--switch-descriptorset takes FROM:TO, two numbers, not '%s'", value);
  bool found = false;
  ir_each (ir, global, ir->globals) {
    ir_each_attribute (ir, each, global) {
      if (ir_op(ir, each) != OpDecorate || !span_equal(ir_literals(ir, each), LIST(DecorationDescriptorSet, from)))
        continue;
      ir_rewrite(ir, each, OpDecorate, NONE, LIST(DecorationDescriptorSet, to));
      found = true;
    }
  }
  if (found && from != to) warn_of_stale_reflection(ir);
}
