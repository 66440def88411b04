/* Merges what a module says twice.
 *
 * Two types or constants can stand for each other if they have the same contents and decorations; names do not count.
 * A type that SPIR-V lets be declared only once is merged whatever its decorations, and gets those of all.
 * Types may be recursive, so they are compared as a graph: all that look alike start in one class, which is split
 * wherever their operands differ. A specialization constant without a SpecId keeps its identity. */
#include "base/sort.h"
#include "link/link.h"
#include "link/partition.h"
#include "opt/passes.h"

typedef struct Merger {
  Ir *ir;
  Words candidates; /* each is marked with its number, from 1 */
  Vec(GraphEdge) edges;
  Words decorations;
  Words look; /* all about a candidate but which candidates it uses */
  uint32_t user, slot;
  Vec(Span) looks; /* of each class */
  Map class_of_look;
  Marks number_of;
} Merger;

static int compare_spans(Span a, Span b) {
  if (a.count != b.count) return a.count < b.count ? -1 : 1;
  return a.count ? memcmp(a.items, b.items, a.count * sizeof *a.items) : 0;
}

static bool decoration_before(const void *context, const void *first, const void *second) {
  const Ir *ir = context;
  Ref a = *(const Ref *)first, b = *(const Ref *)second;
  if (ir_op(ir, a) != ir_op(ir, b)) return ir_op(ir, a) < ir_op(ir, b);
  int order = compare_spans(ir_literals(ir, a), ir_literals(ir, b));
  return (order ? order : compare_spans(ir_args(ir, a), ir_args(ir, b))) < 0;
}

static void sort_decorations(Merger *merger, Ref target) {
  Ir *ir = merger->ir;
  Words *list = &merger->decorations;
  list->count = 0;
  ir_each_attribute (ir, each, target)
    if (ir_attribute_decoration(ir, each) != NO_DECORATION) vec_push(ir->scratch, *list, each);
  if (list->count > 1) sort_stable(ir->scratch, list->items, list->count, sizeof(Ref), decoration_before, ir);
}

static void drop_repeated_decorations(Merger *merger, Ref target) {
  sort_decorations(merger, target);
  const Ref *sorted = merger->decorations.items;
  for (uint32_t i = 1; i < merger->decorations.count; i++)
    if (!decoration_before(merger->ir, &sorted[i - 1], &sorted[i])) ir_detach(merger->ir, sorted[i]);
}

static void drop_repeated_extensions(Ir *ir) {
  Map kept = {0};
  uint32_t count = 0;
  vec_each (const char *, name, ir->extensions) {
    uint64_t key = hash_bytes(*name, strlen(*name));
    while (map_get(&kept, key) && strcmp(ir->extensions.items[map_get(&kept, key) - 1], *name) != 0) key++;
    if (map_get(&kept, key)) continue;
    ir->extensions.items[count++] = *name;
    map_put(ir->scratch, &kept, key, count);
  }
  ir->extensions.count = count;
}

static bool can_merge(const Ir *ir, Ref global) {
  switch (ir_op(ir, global)) {
    case OpSpecConstantTrue:
    case OpSpecConstantFalse:
    case OpSpecConstant: return ir_has_decoration(ir, global, DecorationSpecId);
    case OpSpecConstantComposite:
    case OpSpecConstantOp:
    case OpTypeStruct:
    case OpTypeOpaque:
    case OpString:
    case OpSourceExtension:
    case OpSamplerImageAddressingModeNV: return true;
    default: return op_is_interned(ir_op(ir, global));
  }
}

static bool must_be_unique(const Ir *ir, Ref ref) {
  return op_is_interned(ir_op(ir, ref)) && !op_may_repeat(ir_op(ir, ref));
}

static void describe_operand(Merger *merger, Ref operand) {
  Ir *ir = merger->ir;
  uint32_t number = mark_of(merger->number_of, operand);
  vec_push(ir->scratch, merger->look, number ? UINT32_MAX : operand);
  if (number) vec_push(ir->scratch, merger->edges, (GraphEdge){merger->user, merger->slot++, number - 1});
}

static void describe(Merger *merger, Ref ref) {
  Ir *ir = merger->ir;
  const Node *node = ir_node(ir, ref);
  uint32_t flags = must_be_unique(ir, ref) ? 0 : node->flags & NODE_DECORATION_FLAGS;
  uint32_t head[] = {node->op, flags, node->arg_count, node->literal_count};
  words_append(ir->scratch, &merger->look, head, COUNT_OF(head));
  words_append(ir->scratch, &merger->look, node_literals(node).items, node->literal_count);
  describe_operand(merger, node->type);
  for (uint32_t i = 0; i < node->arg_count; i++) describe_operand(merger, node_arg(ir, node, i));
}

static uint32_t first_class_of(Merger *merger, uint32_t number) {
  Arena *scratch = merger->ir->scratch;
  merger->user = number;
  merger->slot = merger->look.count = 0;
  Ref candidate = merger->candidates.items[number];
  describe(merger, candidate);
  if (!must_be_unique(merger->ir, candidate)) {
    sort_decorations(merger, candidate);
    vec_each (Ref, decoration, merger->decorations) describe(merger, *decoration);
  }
  Span look = span_of(merger->look);
  uint64_t key = hash_words(0, look.items, look.count);
  for (uint32_t found; (found = map_get(&merger->class_of_look, key)); key++)
    if (span_equal(merger->looks.items[found - 1], look)) return found - 1;
  look.items = arena_copy(scratch, look.items, look.count * sizeof *look.items);
  vec_push(scratch, merger->looks, look);
  map_put(scratch, &merger->class_of_look, key, merger->looks.count);
  return merger->looks.count - 1;
}

static void merge(Merger *merger, Ref twin, Ref first) {
  Ir *ir = merger->ir;
  if (must_be_unique(ir, twin) && ir_has_flag(ir, twin, NODE_DECORATED | NODE_DECORATION_FLAGS)) {
    ir_copy_attributes(ir, first, twin);
    drop_repeated_decorations(merger, first);
  }
  Node *kept = ir_node(ir, first);
  kept->flags |= ir_node(ir, twin)->flags & (NODE_FORWARD_DECLARED | NODE_INTERNED);
  if (kept->flags & NODE_FORWARD_DECLARED) kept->flags &= ~NODE_INTERNED;
  ir_replace(ir, twin, first);
}

/* Args follow a replacement by themselves. Types, signatures and the table of interned nodes do not. */
static void follow_merges(Ir *ir, Span candidates) {
  for (Ref ref = 1; ref < ir->node_count; ref++) {
    Node *node = ir_node(ir, ref);
    node->type = ir_resolve(ir, node->type);
    bool converts = node->op == OpCopyLogical || node->op == OpBitcast; /* these must change the type */
    if (converts && ir_resolve(ir, ir_type(ir, unary_operand(ir, ref))) == node->type) node->op = OpCopyObject;
  }
  ir_each (ir, ref, ir->functions) ir_function(ir, ref)->signature = ir_resolve(ir, ir_function(ir, ref)->signature);
  for (uint32_t i = 0; i < candidates.count; i++) {
    Ref ref = candidates.items[i];
    if (!ir_is_dead(ir, ref) && ir_has_flag(ir, ref, NODE_INTERNED)) ir_intern_node(ir, ref);
  }
}

bool remove_duplicates(Ir *ir) {
  Merger merger = {ir};
  drop_repeated_extensions(ir);
  for (Ref ref = 1; ref < ir->node_count; ref++)
    if (ir_has_flag(ir, ref, NODE_DECORATED) && !ir_is_dead(ir, ref)) drop_repeated_decorations(&merger, ref);
  merger.number_of = ir_new_marks(ir);
  ir_each (ir, global, ir->globals) {
    if (!can_merge(ir, global)) continue;
    vec_push(ir->scratch, merger.candidates, global);
    set_mark(merger.number_of, global, merger.candidates.count);
  }
  uint32_t count = merger.candidates.count, *class_of = arena_array(ir->scratch, uint32_t, count);
  for (uint32_t i = 0; i < count; i++) class_of[i] = first_class_of(&merger, i);
  refine_classes(ir->scratch, class_of, count, merger.edges.items, merger.edges.count);
  Ref *first_of = arena_zeroed_array(ir->scratch, Ref, count);
  for (uint32_t i = 0; i < count; i++) {
    if (first_of[class_of[i]]) {
      merge(&merger, merger.candidates.items[i], first_of[class_of[i]]);
    } else {
      first_of[class_of[i]] = merger.candidates.items[i];
    }
  }
  follow_merges(ir, span_of(merger.candidates));
  return true;
}
