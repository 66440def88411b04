/* Removes what computes only unused parts of composites, and puts an OpUndef in its place.
 *
 * Needs: CFG. Keeps: CFG.
 * An unused part may then hold anything, poison too. That is harmless in an operation that works lane by lane and is
 * defined for all operands. A division, a conversion to an integer, or a sum that promises not to wrap has undefined
 * behaviour even in a lane that nothing reads, so it uses all lanes of its operands.
 *
 * The used parts are found in one walk from the function's end to its start: every user is met
 * before the definition, apart from the phis of loops. Those count as wholly used, unless trial walks show better. */
#include "opt/components.h"

#include "analysis/effects.h"
#include "analysis/memory.h"

/* A mark has a bit for each of a composite's first parts, and one for all the rest. A scalar has any of them. */
enum {
  LAST_PART = 23,
  ALL_PARTS = (2 << LAST_PART) - 1,
  MENTIONED = 2 << LAST_PART, /* an operand of an instruction that stays */
  ALTERED = 4 << LAST_PART,   /* its unused parts may no longer be what they were */
  MAX_BYPASSED = 32,          /* for each operand; users can share a chain of inserts */
  MAX_TRIALS = 8,
};

typedef struct LoopPhi {
  Ref phi;
  uint32_t parts;
} LoopPhi;

typedef struct Finder {
  Ir *ir;
  bool is_trial; /* only sets marks */
  bool changed;
  bool gives_more_to_simplify; /* an operand changed, or a load went that may have kept a store alive */
  Vec(LoopPhi) loop_phis;
  Marks used;
} Finder;

static uint32_t part_bit(uint32_t index) { return 1u << MIN(index, LAST_PART); }
static uint32_t bits_for(uint32_t count) { return count && count <= LAST_PART ? (1u << count) - 1 : ALL_PARTS; }

static bool overwrites(const Node *later, const Node *earlier) {
  Span path = node_literals(later);
  return later->op == OpCompositeInsert && path.count <= earlier->literal_count &&
         span_equal(path, (Span){node_literals(earlier).items, path.count});
}

static Ref bypass_hidden_inserts(Finder *finder, Ref user, uint32_t at, uint32_t parts) {
  Ir *ir = finder->ir;
  const Node *node = ir_node(ir, user);
  Ref operand = node_arg(ir, node, at);
  for (uint32_t steps = 0; ir_op(ir, operand) == OpCompositeInsert && steps < MAX_BYPASSED; steps++) {
    const Node *insert = ir_node(ir, operand);
    bool is_hidden =
        !(parts & part_bit(node_literal(insert, INSERT_PATH))) || (at == INSERT_COMPOSITE && overwrites(node, insert));
    if (!is_hidden || !insert->literal_count || finder->is_trial) break;
    if (ir_type(ir, node_arg(ir, insert, INSERT_COMPOSITE)) != insert->type) break;
    operand = node_arg(ir, insert, INSERT_COMPOSITE);
    ir_set_arg(ir, user, at, operand);
    add_mark(finder->used, user, ALTERED);
    finder->changed = finder->gives_more_to_simplify = true;
  }
  return operand;
}

/* Notes that an operand's parts are used, after stepping past the inserts that this user cannot see. */
static void use(Finder *finder, Ref user, uint32_t at, uint32_t parts) {
  Ir *ir = finder->ir;
  Ref operand = ir_arg(ir, user, at);
  if (ir_op(ir, operand) == OpCompositeInsert) operand = bypass_hidden_inserts(finder, user, at, parts);
  add_mark(finder->used, operand, parts | MENTIONED);
}

static void use_shuffled(Finder *finder, Ref shuffle, uint32_t parts) {
  const Ir *ir = finder->ir;
  Span lanes = shuffle_lanes(ir, shuffle);
  uint32_t first_count = ir_lane_count(ir, ir_type(ir, shuffle_first(ir, shuffle))), used[2] = {0};
  for (uint32_t i = 0; i < lanes.count; i++) {
    uint32_t lane = lanes.items[i], side = lane >= first_count;
    if (parts & part_bit(i) && lane != UINT32_MAX) used[side] |= part_bit(lane - side * first_count);
  }
  use(finder, shuffle, SHUFFLE_FIRST, used[0]);
  use(finder, shuffle, SHUFFLE_SECOND, used[1]);
}

static void use_constituents(Finder *finder, Ref construct, uint32_t parts) {
  const Ir *ir = finder->ir;
  bool is_vector = ir_op(ir, ir_type(ir, construct)) == OpTypeVector;
  for (uint32_t i = 0, first = 0; i < ir_arg_count(ir, construct); i++) {
    uint32_t count = is_vector ? ir_lane_count(ir, ir_type(ir, ir_arg(ir, construct, i))) : 1;
    bool is_tracked = count <= LAST_PART && first + count <= LAST_PART;
    uint32_t used = is_tracked ? parts >> first & bits_for(count) : ALL_PARTS;
    use(finder, construct, i, used && count == 1 ? ALL_PARTS : used);
    first = MIN(first + MIN(count, LAST_PART), LAST_PART);
  }
}

/* Lanes cannot be counted across a vector whose length is an id. */
static bool has_uncounted_lanes(const Ir *ir, const Node *node) {
  if (node->op != OpVectorShuffle && node->op != OpCompositeConstruct) return false;
  for (uint32_t i = 0; i < node->arg_count; i++)
    if (ir_op(ir, ir_type(ir, node_arg(ir, node, i))) == OpTypeVectorIdEXT) return true;
  return false;
}

static void use_operands(Finder *finder, Ref inst, uint32_t parts) {
  Ir *ir = finder->ir;
  const Node *node = ir_node(ir, inst);
  uint32_t index = node_literal(node, EXTRACT_PATH);
  if (node->op == OpCompositeExtract && node->literal_count) {
    use(finder, inst, EXTRACT_COMPOSITE, part_bit(index));
  } else if (node->op == OpCompositeInsert && node->literal_count) {
    use(finder, inst, INSERT_OBJECT, parts & part_bit(index) ? ALL_PARTS : 0);
    parts &= bits_for(ir_part_count(ir, node->type));
    use(finder, inst, INSERT_COMPOSITE,
        node->literal_count == 1 && index < LAST_PART ? parts & ~part_bit(index) : parts);
  } else if (node->op == OpVectorShuffle && !has_uncounted_lanes(ir, node)) {
    use_shuffled(finder, inst, parts);
  } else if (parts == ALL_PARTS || has_uncounted_lanes(ir, node)) {
    for (uint32_t i = 0; i < node->arg_count; i++) add_mark(finder->used, node_arg(ir, node, i), ALL_PARTS | MENTIONED);
  } else if (node->op == OpCompositeConstruct && ir_part_count(ir, node->type)) {
    use_constituents(finder, inst, parts);
  } else {
    bool copies = node->op == OpPhi || node->op == OpCopyObject;
    uint32_t lanes = op_has(node->op, OP_LANEWISE) ? ir_lane_count(ir, node->type) : 1;
    for (uint32_t i = 0; i < node->arg_count; i++) {
      bool follows = copies || (lanes > 1 && ir_lane_count(ir, ir_type(ir, node_arg(ir, node, i))) == lanes);
      use(finder, inst, i, follows ? parts : ALL_PARTS);
    }
  }
}

static void visit(Finder *finder, Ref inst) {
  Ir *ir = finder->ir;
  const Node *node = ir_node(ir, inst);
  uint32_t mark = mark_of(finder->used, inst), parts = mark & ALL_PARTS;
  if (!parts && node->type && !op_has(node->op, OP_DECLARES) && !has_effects(ir, inst, OP_MUST_RUN)) {
    if (finder->is_trial && ir_type_allows_constant(ir, node->type)) return;
    if (finder->is_trial) {
      parts = ALL_PARTS;
    } else if (!(mark & MENTIONED)) {
      finder->gives_more_to_simplify |=
          node->op == OpLoad && !root_is_read_only(ir, pointer_root(ir, load_pointer(ir, inst)));
      ir_remove(ir, inst);
    } else if (ir_type_allows_constant(ir, node->type)) {
      ir_replace(ir, inst, ir_undef(ir, node->type));
      finder->gives_more_to_simplify = true;
    }
    finder->changed |= node->flags & NODE_DEAD;
  }
  if (node->flags & NODE_DEAD) return;
  /* A promise is about every part. */
  if (node->flags & NODE_DECORATED && has_effects(ir, inst, OP_GUARDED)) {
    parts = ALL_PARTS;
    add_mark(finder->used, inst, parts);
  }
  use_operands(finder, inst, parts ? parts : ALL_PARTS);
}

static void walk(Finder *finder, Function *function) {
  Ir *ir = finder->ir;
  clear_marks(ir, &finder->used);
  vec_each (LoopPhi, each, finder->loop_phis) {
    add_mark(finder->used, each->phi, each->parts);
    for (uint32_t i = 0; i < phi_count(ir, each->phi); i++)
      add_mark(finder->used, phi_value_at(ir, each->phi, i), each->parts | MENTIONED);
  }
  for (uint32_t at = function->blocks.count; at--;) {
    for (Ref inst = ir_terminator(ir, function->blocks.items[at]), before; inst; inst = before) {
      before = ir_node(ir, inst)->prev;
      visit(finder, inst);
    }
  }
}

/* Assumes that no lane of a loop's vectors is used, and corrects that until it holds. */
static void try_loop_phis(Finder *finder, Function *function) {
  const Ir *ir = finder->ir;
  bool is_unsettled = false;
  vec_each (LoopPhi, each, finder->loop_phis) {
    Ref type = ir_type(ir, each->phi);
    if (ir_op(ir, type) != OpTypeVector || !ir_type_allows_constant(ir, type)) continue;
    each->parts = 0;
    is_unsettled = true;
  }
  finder->is_trial = true;
  for (uint32_t trials = 1; is_unsettled; trials++) {
    walk(finder, function);
    is_unsettled = false;
    vec_each (LoopPhi, each, finder->loop_phis) {
      uint32_t parts = trials < MAX_TRIALS ? mark_of(finder->used, each->phi) & ALL_PARTS : ALL_PARTS;
      is_unsettled |= parts != each->parts;
      each->parts = parts;
    }
  }
  finder->is_trial = false;
}

/* A debugger would show the unused parts too, so a variable no longer has a value in which they changed. */
static void forget_altered_values(Ir *ir, Marks used, Function *function) {
  ir_each (ir, block, function->blocks) {
    bool is_in_loop_header = ir_loop_latch(ir, block);
    ir_each_inst (ir, inst, block) {
      uint32_t all = bits_for(ir_part_count(ir, ir_type(ir, inst)));
      bool has_unused_parts = ir_part_count(ir, ir_type(ir, inst)) && (mark_of(used, inst) & all) != all;
      bool is_altered = mark_of(used, inst) & ALTERED || (ir_op(ir, inst) == OpPhi && is_in_loop_header);
      for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++)
        is_altered |= mark_of(used, ir_arg(ir, inst, i)) & ALTERED || ir_op(ir, ir_arg(ir, inst, i)) == OpUndef;
      set_mark(used, inst, has_unused_parts && is_altered ? ALTERED : 0);
    }
  }
  ir_each (ir, block, function->blocks) {
    ir_each_inst (ir, inst, block) {
      ir_each_record (ir, record, inst) {
        Ref value = ir_arg(ir, record, RECORD_VALUE), type = ir_type(ir, value);
        if (mark_of(used, value) & ALTERED)
          ir_set_arg(ir, record, RECORD_VALUE, ir_type_allows_constant(ir, type) ? ir_undef(ir, type) : 0);
      }
    }
  }
}

static bool drop_components(Ir *ir, Function *function, bool follows_loops) {
  keep_analyses(function, ANALYSIS_CFG);
  Finder finder = {ir, .used = ir_new_marks(ir)};
  vec_each (Ref, block, function->blocks) {
    if (!function->has_back_edges || ir_op(ir, ir_block(ir, *block)->first) != OpPhi || !ir_loop_latch(ir, *block))
      continue;
    ir_each_phi (ir, phi, *block) vec_push(ir->scratch, finder.loop_phis, (LoopPhi){phi, ALL_PARTS});
  }
  if (follows_loops) try_loop_phis(&finder, function);
  walk(&finder, function);
  if (finder.changed && ir->has_records) forget_altered_values(ir, finder.used, function);
  return finder.gives_more_to_simplify;
}

bool drop_dead_components(Ir *ir, Function *function) { return drop_components(ir, function, false); }
bool drop_dead_components_in_loops(Ir *ir, Function *function) { return drop_components(ir, function, true); }
