#include "ir/attributes.h"

#include "ir/edit.h"
#include "ir/types.h"

static uint32_t flags_implied_by(int32_t decoration) {
  switch (decoration) {
    case NO_DECORATION: return 0;
    case DecorationVolatile: return NODE_DECORATED | NODE_VOLATILE;
    case DecorationCoherent: return NODE_DECORATED | NODE_COHERENT;
    case DecorationAliased: return NODE_DECORATED | NODE_ALIASED;
    case DecorationBuiltIn: return NODE_DECORATED | NODE_BUILT_IN;
    case DecorationBlock: return NODE_DECORATED | NODE_BLOCK | TYPE_LAID_OUT;
    case DecorationBufferBlock: return NODE_DECORATED | NODE_BUFFER_BLOCK | TYPE_LAID_OUT;
    case DecorationOffset:
    case DecorationArrayStride:
    case DecorationMatrixStride:
    case DecorationRowMajor:
    case DecorationColMajor: return NODE_DECORATED | TYPE_LAID_OUT;
    default: return NODE_DECORATED;
  }
}

/* The first attribute's `prev` is the last. */
void ir_attach(Ir *ir, Ref target, Ref attribute) {
  Node *owner = ir_node(ir, target), *node = ir_node(ir, attribute);
  int32_t decoration = ir_attribute_decoration(ir, attribute);
  if (owner->flags & NODE_INTERNED && decoration != NO_DECORATION && op_may_repeat(owner->op))
    owner->flags &= ~NODE_INTERNED;
  node->parent = target;
  if (attribute_flag(node)) {
    owner->flags |= attribute_flag(node);
    ir->has_non_uniform |= decoration == DecorationNonUniform;
    return;
  }
  owner->flags |= flags_implied_by(decoration);
  ir->has_attribute_args |= node->arg_count != 0;
  ir->has_linkage |= decoration == DecorationLinkageAttributes;
  ir->qualifiers |= owner->flags & (NODE_VOLATILE | NODE_COHERENT);
  node->next = 0;
  if (owner->attributes) {
    node->prev = ir_node(ir, owner->attributes)->prev;
    ir_node(ir, node->prev)->next = attribute;
  } else {
    owner->attributes = attribute;
  }
  ir_node(ir, owner->attributes)->prev = attribute;
}

void ir_detach(Ir *ir, Ref attribute) {
  Node *node = ir_node(ir, attribute), *owner = ir_node(ir, node->parent);
  ir_node(ir, node->next ? node->next : owner->attributes)->prev = node->prev;
  *(owner->attributes == attribute ? &owner->attributes : &ir_node(ir, node->prev)->next) = node->next;
  node->flags |= NODE_DEAD;
}

static void attach_new(Ir *ir, Ref target, uint32_t op, Span head, Span tail) {
  /* Making the node joins the two spans; then all its words are declared literals. */
  Ref attribute = ir_make(ir, op, 0, head, tail);
  Node *node = ir_node(ir, attribute);
  node->literal_count += node->arg_count;
  node->arg_count = 0;
  ir_attach(ir, target, attribute);
}

void ir_decorate(Ir *ir, Ref target, uint32_t decoration, Span parameters) {
  attach_new(ir, target, OpDecorate, LIST(decoration), parameters);
}

void ir_decorate_member(Ir *ir, Ref target, uint32_t member, uint32_t decoration, Span parameters) {
  attach_new(ir, target, OpMemberDecorate, LIST(member, decoration), parameters);
}

static bool is_decoration(const Ir *ir, Ref attribute, int32_t member, uint32_t decoration) {
  return ir_attribute_decoration(ir, attribute) == (int32_t)decoration && ir_attribute_member(ir, attribute) == member;
}

void ir_undecorate(Ir *ir, Ref target, uint32_t decoration) {
  ir_node(ir, target)->flags &= ~decoration_flag(decoration);
  ir_each_attribute (ir, attribute, target)
    if (is_decoration(ir, attribute, NO_MEMBER, decoration)) ir_detach(ir, attribute);
}

Ref ir_find_decoration(const Ir *ir, Ref target, int32_t member, uint32_t decoration) {
  if (!ir_has_flag(ir, target, NODE_DECORATED)) return 0;
  ir_each_attribute (ir, attribute, target)
    if (is_decoration(ir, attribute, member, decoration)) return attribute;
  return 0;
}

bool ir_has_decoration(const Ir *ir, Ref target, uint32_t decoration) {
  return ir_has_flag(ir, target, decoration_flag(decoration)) || ir_find_decoration(ir, target, NO_MEMBER, decoration);
}

bool ir_decoration_value(const Ir *ir, Ref target, uint32_t decoration, uint32_t *value) {
  Ref attribute = ir_find_decoration(ir, target, NO_MEMBER, decoration);
  if (attribute) *value = ir_attribute_value(ir, attribute);
  return attribute;
}

const char *ir_name(const Ir *ir, Ref target) {
  ir_each_attribute (ir, attribute, target)
    if (ir_op(ir, attribute) == OpName) return ir_string(ir, attribute, 0);
  return NULL;
}

void ir_set_name(Ir *ir, Ref target, const char *name) {
  ir_each_attribute (ir, attribute, target)
    if (ir_op(ir, attribute) == OpName) ir_detach(ir, attribute);
  attach_new(ir, target, OpName, NONE, ir_string_words(ir, name));
}

void ir_copy_attributes(Ir *ir, Ref target, Ref source) {
  if (target == source) return;
  ir_node(ir, target)->flags |= ir_node(ir, source)->flags & NODE_DECORATION_FLAGS;
  ir_each_attribute (ir, each, source)
    ir_attach(ir, target, ir_make(ir, ir_op(ir, each), 0, ir_args(ir, each), ir_literals(ir, each)));
}

static Ref skip_names(const Ir *ir, Ref attribute) {
  while (attribute && ir_attribute_decoration(ir, attribute) == NO_DECORATION) attribute = ir_next(ir, attribute);
  return attribute;
}

bool ir_same_decorations(const Ir *ir, Ref a, Ref b) {
  for (a = ir_node(ir, a)->attributes, b = ir_node(ir, b)->attributes;; a = ir_next(ir, a), b = ir_next(ir, b)) {
    a = skip_names(ir, a);
    b = skip_names(ir, b);
    if (!a || !b) return a == b;
    if (ir_op(ir, a) != ir_op(ir, b) || !span_equal(ir_literals(ir, a), ir_literals(ir, b)) ||
        !span_equal(ir_args(ir, a), ir_args(ir, b)))
      return false;
  }
}
