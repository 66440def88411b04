/* Folds what only moves the parts of structs, arrays and matrices about: an extract takes its part from where it was
 * put in, and what is put together from parts becomes the whole that they came from, a constant, or one construct.
 *
 * Needs: nothing. Each operand that it hands on is an operand's operand, and so dominates.
 * Moving a part never changes it, poison included; a relaxed move may, but need not. The one part that may turn into
 * another is an undefined one, and analysis/poison.h says into what. */
#include "opt/composites.h"

enum { MAX_INSERTS_PASSED = 256, MAX_JOINED = 32, MAX_REBUILT_PARTS = 16 };

typedef struct Joined {
  uint32_t words[MAX_JOINED];
  Span span;
} Joined;

static bool join(Joined *joined, Span head, Span tail) {
  if (head.count + tail.count > MAX_JOINED) return false;
  for (uint32_t i = 0; i < head.count; i++) joined->words[i] = head.items[i];
  for (uint32_t i = 0; i < tail.count; i++) joined->words[head.count + i] = tail.items[i];
  joined->span = (Span){joined->words, head.count + tail.count};
  return true;
}

static uint32_t common_length(Span a, Span b) {
  uint32_t length = 0;
  while (length < a.count && length < b.count && a.items[length] == b.items[length]) length++;
  return length;
}

static Ref same_type(const Ir *ir, Ref inst, Ref value) { return ir_type(ir, value) == ir_type(ir, inst) ? value : 0; }

static bool has_listed_parts(const Ir *ir, Ref type) {
  return ir_op(ir, type) == OpTypeStruct || ir_op(ir, type) == OpTypeArray || ir_op(ir, type) == OpTypeMatrix;
}

static Ref fold_extract(Ir *ir, Ref inst) {
  Ref from = extract_composite(ir, inst);
  Span path = extract_path(ir, inst);
  if (path.count == 1 && ir_op(ir, ir_type(ir, from)) == OpTypeVector) {
    Ref folded = fold_lane_extract(ir, inst);
    if (folded) return folded;
  }
  for (uint32_t steps = 0; path.count && steps < MAX_INSERTS_PASSED; steps++) {
    const Node *node = ir_node(ir, from);
    Ref part = 0;
    if (node->op == OpCompositeInsert) {
      uint32_t common = common_length(path, node_literals(node));
      if (common == path.count && common < node->literal_count) break;
      bool is_inside = common == node->literal_count;
      from = node_arg(ir, node, is_inside ? INSERT_OBJECT : INSERT_COMPOSITE);
      if (is_inside) path = span_from(path, common);
      continue;
    }
    if (node->op == OpCompositeConstruct && has_listed_parts(ir, node->type)) part = node_arg(ir, node, path.items[0]);
    if (!node->parent) part = ir_constant_part(ir, from, path.items[0]);
    if (!part) break;
    from = part;
    path = span_from(path, 1);
  }
  if (!path.count) return same_type(ir, inst, from);
  Joined joined;
  if (ir_op(ir, from) == OpCompositeExtract && join(&joined, extract_path(ir, from), path))
    return become(ir, inst, OpCompositeExtract, LIST(extract_composite(ir, from)), joined.span);
  /* A logical copy differs from its source only in struct and array types. */
  uint32_t kind = ir_op(ir, ir_type(ir, inst));
  if (ir_op(ir, from) == OpCopyLogical && kind != OpTypeStruct && kind != OpTypeArray) from = unary_operand(ir, from);
  return become(ir, inst, OpCompositeExtract, LIST(from), path);
}

/* The value whose parts these are, in order. */
static Ref fold_rebuilt(Ir *ir, Ref inst, Span parts) {
  Ref source = extract_composite(ir, parts.items[0]), type = ir_type(ir, source);
  Span path = extract_path(ir, parts.items[0]);
  if (!path.count) return 0;
  path.count--;
  for (uint32_t i = 0; i < parts.count; i++) {
    const Node *part = ir_node(ir, parts.items[i]);
    if (part->op != OpCompositeExtract || node_arg(ir, part, EXTRACT_COMPOSITE) != source ||
        part->literal_count != path.count + 1 || common_length(path, node_literals(part)) != path.count ||
        node_literal(part, path.count) != i)
      return 0;
  }
  for (uint32_t i = 0; i < path.count; i++) type = ir_part_type(ir, type, path.items[i]);
  if (type == ir_type(ir, inst)) return path.count ? become(ir, inst, OpCompositeExtract, LIST(source), path) : source;
  bool matches_logically =
      ir->version >= 0x10400 && !path.count && ir_op(ir, type) == ir_op(ir, ir_type(ir, inst)) &&
      (ir_op(ir, type) == OpTypeStruct
           ? ir_arg_count(ir, type) == parts.count
           : ir_op(ir, type) == OpTypeArray && array_type_length(ir, type) == array_type_length(ir, ir_type(ir, inst)));
  return matches_logically ? become(ir, inst, OpCopyLogical, LIST(source), NONE) : 0;
}

static Ref fold_construct(Ir *ir, Ref inst) {
  Ref type = ir_type(ir, inst);
  Span parts = construct_parts(ir, inst);
  if (!parts.count || !are_parts_of(ir, type, parts)) return 0;
  if (ir_op(ir, parts.items[0]) == OpCompositeExtract) return fold_rebuilt(ir, inst, parts);
  uint32_t undefined = 0;
  for (uint32_t i = 0; i < parts.count; i++) {
    undefined += ir_op(ir, parts.items[i]) == OpUndef;
    if (!ir_is_constant(ir, parts.items[i]) && ir_op(ir, parts.items[i]) != OpUndef) return 0;
  }
  if (!ir_type_allows_constant(ir, type)) return 0;
  return undefined == parts.count ? ir_undef(ir, type) : ir_intern(ir, OpConstantComposite, type, parts, NONE);
}

/* A chain of inserts that leaves nothing of an unknown base is a construct. */
static Ref fold_insert(Ir *ir, Ref inst) {
  Ref object = insert_object(ir, inst), base = insert_composite(ir, inst), type = ir_type(ir, inst);
  Span path = insert_path(ir, inst);
  if (ir_op(ir, object) == OpUndef && may_stand_for_undef(ir, base)) return same_type(ir, inst, base);
  if (ir_op(ir, object) == OpCompositeExtract && extract_composite(ir, object) == base &&
      span_equal(extract_path(ir, object), path))
    return same_type(ir, inst, base);
  if (ir_op(ir, base) == OpCompositeInsert && common_length(path, insert_path(ir, base)) == path.count)
    return become(ir, inst, OpCompositeInsert, LIST(object, insert_composite(ir, base)), path);
  uint32_t count = ir_part_count(ir, type), missing = count;
  if (!has_listed_parts(ir, type) || !count || count > MAX_REBUILT_PARTS || !path.count || path.items[0] >= count)
    return 0;
  Ref parts[MAX_REBUILT_PARTS] = {0};
  base = inst;
  if (path.count > 1) {
    /* Into a part of a known aggregate: insert there, where the whole part may come to be known. */
    base = insert_composite(ir, inst);
    bool is_construct = ir_op(ir, base) == OpCompositeConstruct;
    Ref part = is_construct                        ? ir_arg(ir, base, path.items[0])
               : ir_type_allows_constant(ir, type) ? ir_constant_part(ir, base, path.items[0])
                                                   : 0;
    if (!part) return 0;
    Cursor cursor = ir_before(ir, inst);
    parts[path.items[0]] = emit_like(&cursor, inst, KIN_PART, OpCompositeInsert, ir_type(ir, part), LIST(object, part),
                                     span_from(path, 1));
    missing--;
  }
  for (uint32_t steps = 0; missing && ir_op(ir, base) == OpCompositeInsert; base = insert_composite(ir, base)) {
    uint32_t index = ir_literal(ir, base, INSERT_PATH);
    if (index >= count || ++steps > 2 * MAX_REBUILT_PARTS) return 0;
    if (parts[index]) continue;
    if (insert_path(ir, base).count != 1) return 0;
    parts[index] = insert_object(ir, base);
    missing--;
  }
  for (uint32_t i = 0; i < count; i++) {
    if (!parts[i] && ir_op(ir, base) == OpCompositeConstruct) parts[i] = ir_arg(ir, base, i);
    if (!parts[i] && ir_type_allows_constant(ir, type)) parts[i] = ir_constant_part(ir, base, i);
    if (!parts[i]) return 0;
  }
  return become(ir, inst, OpCompositeConstruct, (Span){parts, count}, NONE);
}

static Ref fold_dynamic_index(Ir *ir, Ref inst) {
  bool inserts = ir_op(ir, inst) == OpVectorInsertDynamic;
  Ref vector = inserts ? lane_insert_vector(ir, inst) : lane_extract_vector(ir, inst);
  uint64_t index;
  if (!ir_constant_bits(ir, inserts ? lane_insert_index(ir, inst) : lane_extract_index(ir, inst), &index) ||
      index >= ir_part_count(ir, ir_type(ir, vector)))
    return 0;
  if (!inserts) return become(ir, inst, OpCompositeExtract, LIST(vector), LIST((uint32_t)index));
  return become(ir, inst, OpCompositeInsert, LIST(lane_insert_value(ir, inst), vector), LIST((uint32_t)index));
}

static Ref fold_logical_copy(Ir *ir, Ref inst) {
  Ref source = unary_operand(ir, inst);
  if (same_type(ir, inst, source)) return source;
  return ir_op(ir, source) == OpCopyLogical ? become(ir, inst, OpCopyLogical, LIST(unary_operand(ir, source)), NONE)
                                            : 0;
}

Ref fold_composite(Ir *ir, Ref inst) {
  const Node *node = ir_node(ir, inst);
  if (node->flags & NODE_DECORATED) return 0;
  if (node->op == OpCopyObject) return same_type(ir, inst, unary_operand(ir, inst));
  if (ir_has_flag(ir, node->type, TYPE_STORAGE_ONLY)) return 0;
  bool is_vector = ir_op(ir, node->type) == OpTypeVector;
  switch (node->op) {
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain: return fold_access_chain(ir, inst);
    case OpCompositeExtract: return fold_extract(ir, inst);
    case OpCompositeConstruct: {
      Ref folded = is_vector ? fold_vector(ir, inst) : 0;
      return folded ? folded : fold_construct(ir, inst);
    }
    case OpCompositeInsert: return is_vector ? fold_vector(ir, inst) : fold_insert(ir, inst);
    case OpVectorShuffle: return fold_vector(ir, inst);
    case OpVectorExtractDynamic:
    case OpVectorInsertDynamic: return fold_dynamic_index(ir, inst);
    case OpCopyLogical: return fold_logical_copy(ir, inst);
    case OpImage: {
      Ref sampled = unary_operand(ir, inst);
      return ir_op(ir, sampled) == OpSampledImage ? same_type(ir, inst, sampled_image(ir, sampled)) : 0;
    }
    default: return 0;
  }
}
