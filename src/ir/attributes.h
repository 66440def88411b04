/* Names and decorations. Each is a node on its target's list, linked by `next`, with its SPIR-V op and without the
 * target among its args. It is no use of the target, and dies with it. Groups are flattened on reading. */
#ifndef SPRY_IR_ATTRIBUTES_H
#define SPRY_IR_ATTRIBUTES_H

#include "ir/ir.h"

enum { NO_MEMBER = -1, NO_DECORATION = -1 };

/* The body may remove the attribute. RelaxedPrecision, NoContraction and NonUniform on a whole target are flags of the
 * node, and do not come up here. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the second argument is a name to declare */
#define ir_each_attribute(ir, each, target) \
  for (Ref each = ir_node(ir, target)->attributes; each; each = ir_next(ir, each))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool op_is_attribute(uint32_t op) {
  return op == OpName || op == OpMemberName || op == OpDecorate || op == OpMemberDecorate || op == OpDecorateId ||
         op == OpDecorateString || op == OpMemberDecorateString || op == OpMemberDecorateIdEXT;
}

/* The node flag that stands for a decoration; 0 if there is none. */
static inline uint32_t decoration_flag(uint32_t decoration) {
  switch (decoration) {
    case DecorationRelaxedPrecision: return NODE_RELAXED;
    case DecorationNoContraction: return NODE_NO_CONTRACTION;
    case DecorationNonUniform: return NODE_NON_UNIFORM;
    default: return 0;
  }
}
/* Such an attribute knows its target, so that the writer can keep its place, but is on no list. */
static inline uint32_t attribute_flag(const Node *attribute) {
  return attribute->op == OpDecorate ? decoration_flag(node_literal(attribute, 0)) : 0;
}

/* NO_MEMBER where it is on the whole target. */
static inline int32_t ir_attribute_member(const Ir *ir, Ref attribute) {
  uint32_t op = ir_op(ir, attribute);
  bool on_member =
      op == OpMemberName || op == OpMemberDecorate || op == OpMemberDecorateString || op == OpMemberDecorateIdEXT;
  return on_member ? (int32_t)(ir_literal(ir, attribute, 0) & INT32_MAX) : NO_MEMBER;
}
/* NO_DECORATION for a name. */
static inline int32_t ir_attribute_decoration(const Ir *ir, Ref attribute) {
  if (ir_op(ir, attribute) == OpName || ir_op(ir, attribute) == OpMemberName) return NO_DECORATION;
  return (int32_t)ir_literal(ir, attribute, ir_attribute_member(ir, attribute) != NO_MEMBER);
}
/* A decoration's first literal parameter. */
static inline uint32_t ir_attribute_value(const Ir *ir, Ref attribute) {
  return ir_literal(ir, attribute, 1 + (ir_attribute_member(ir, attribute) != NO_MEMBER));
}

/* Puts a node from ir_make on the target's list. A decorated global is no longer interned. */
void ir_attach(Ir *ir, Ref target, Ref attribute);
void ir_detach(Ir *ir, Ref attribute);

void ir_decorate(Ir *ir, Ref target, uint32_t decoration, Span parameters);
void ir_decorate_member(Ir *ir, Ref target, uint32_t member, uint32_t decoration, Span parameters);
/* Removes every such decoration of the whole target. */
void ir_undecorate(Ir *ir, Ref target, uint32_t decoration);
/* The attribute, or 0. */
Ref ir_find_decoration(const Ir *ir, Ref target, int32_t member, uint32_t decoration);
bool ir_has_decoration(const Ir *ir, Ref target, uint32_t decoration);
bool ir_decoration_value(const Ir *ir, Ref target, uint32_t decoration, uint32_t *value);

/* In a shader, such a conversion may be used only by stores to buffers and by other conversions. */
static inline bool ir_has_rounding_mode(const Ir *ir, Ref value) {
  return ir_op(ir, value) == OpFConvert && ir_has_decoration(ir, value, DecorationFPRoundingMode);
}

/* NULL if it has none. */
const char *ir_name(const Ir *ir, Ref target);
void ir_set_name(Ir *ir, Ref target, const char *name);

/* Names and decorations, flags too. */
void ir_copy_attributes(Ir *ir, Ref target, Ref source);
/* Whether both have the same decorations in the same order, flags and names aside. */
bool ir_same_decorations(const Ir *ir, Ref a, Ref b);

#endif
