/* Writes names and decorations: those of the input in the order that they came in, so that a diff shows only what has
 * changed, and then the new ones in the order of their targets. */
#include "ir/attributes.h"
#include "ir/writer.h"

/* Returns the end of the nodes that it has dealt with. The input's attributes are among its first nodes. */
static Ref write_input_attributes(Writer *writer) {
  const Ir *ir = writer->ir;
  Ref ref = 1;
  for (; ref < ir->node_count && !ir_has_flag(ir, ref, NODE_TYPE); ref++) {
    const Node *node = ir_node(ir, ref);
    if (!op_is_attribute(node->op) || node->flags & NODE_DEAD || !writer_has(writer, node->parent, STATE_WRITTEN))
      continue;
    uint32_t flag = attribute_flag(node);
    if (flag && (!ir_has_flag(ir, node->parent, flag) || writer_has(writer, node->parent, flag << STATE_FLAGS_AT)))
      continue;
    if (flag) writer_set(writer, node->parent, flag << STATE_FLAGS_AT);
    write_attribute(writer, node, node->parent, writer_id(writer, node->parent));
  }
  return ref;
}

static void write_new_attributes(Writer *writer, Ref target, Ref first_new) {
  static const uint32_t flagged[] = {DecorationRelaxedPrecision, DecorationNoContraction, DecorationNonUniform};
  const Ir *ir = writer->ir;
  uint32_t id = writer_id(writer, target);
  ir_each_attribute (ir, attribute, target)
    if (attribute >= first_new) write_attribute(writer, ir_node(ir, attribute), target, id);
  uint32_t flags = ir_node(ir, target)->flags & NODE_DECORATION_FLAGS;
  flags &= ~(mark_of(writer->states, target) >> STATE_FLAGS_AT);
  for (size_t i = 0; flags && i < COUNT_OF(flagged); i++)
    if (flags & decoration_flag(flagged[i])) write_words(writer, SECTION_DECORATIONS, OpDecorate, LIST(id, flagged[i]));
}

void write_attributes(Writer *writer) {
  Ref first_new = write_input_attributes(writer);
  vec_each (Ref, target, writer->with_attributes) write_new_attributes(writer, *target, first_new);
}
