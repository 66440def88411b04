/* Folds a vector that is only put together from lanes of others: finds where each lane comes from, and the one
 * instruction that gives them all.
 *
 * Needs: nothing.
 * Each lane keeps its source, so poison stays in its own lane. An undefined lane takes whatever is most convenient,
 * unless that could be poison. */
#include "opt/composites.h"

enum { MAX_LANES = 16, MAX_LOOKS = 12, UNDEFINED_LANE = -1 };

/* Known as a scalar, as a component of a vector, as both, or as neither: then it is undefined. */
typedef struct Lane {
  Ref scalar, vector;
  uint32_t index;
} Lane;

typedef struct Lanes {
  Lane at[MAX_LANES];
  uint32_t count;
  Ref type;
} Lanes;

static bool is_vector(const Ir *ir, Ref value) {
  return ir_op(ir, ir_type(ir, value)) == OpTypeVector && ir_lane_count(ir, ir_type(ir, value)) <= MAX_LANES;
}

static Lane scalar_lane(const Ir *ir, Ref scalar) {
  const Node *node = ir_node(ir, scalar);
  if (node->op == OpUndef) return (Lane){0};
  bool is_extracted =
      node->op == OpCompositeExtract && node->literal_count == 1 && is_vector(ir, extract_composite(ir, scalar));
  return is_extracted ? (Lane){scalar, extract_composite(ir, scalar), node_literal(node, EXTRACT_PATH)}
                      : (Lane){scalar};
}

/* One step toward a lane's origin. Returns false where there is none to take. */
static bool look_through(Ir *ir, Lane *lane) {
  const Node *node = ir_node(ir, lane->vector);
  uint32_t index = lane->index;
  if (index >= ir_lane_count(ir, node->type)) return false;
  if (node->op == OpVectorShuffle) {
    Ref first = node_arg(ir, node, SHUFFLE_FIRST);
    uint32_t pick = node_literal(node, index), first_count = ir_lane_count(ir, ir_type(ir, first));
    Ref source = pick < first_count ? first : node_arg(ir, node, SHUFFLE_SECOND);
    if (!is_vector(ir, source) || !is_vector(ir, first)) return false;
    /* Such a lane is an undefined value of the input, which may go on as an OpUndef. */
    ir->had_undef |= pick == (uint32_t)UNDEFINED_LANE;
    *lane = pick == (uint32_t)UNDEFINED_LANE
                ? (Lane){0}
                : (Lane){lane->scalar, source, pick >= first_count ? pick - first_count : pick};
    return true;
  }
  if (node->op == OpCompositeInsert && node->literal_count == 1) {
    *lane = node_literal(node, INSERT_PATH) == index
                ? scalar_lane(ir, node_arg(ir, node, INSERT_OBJECT))
                : (Lane){lane->scalar, node_arg(ir, node, INSERT_COMPOSITE), index};
    return true;
  }
  for (uint32_t i = 0; node->op == OpCompositeConstruct && i < node->arg_count; i++) {
    Ref part = node_arg(ir, node, i), type = ir_type(ir, part);
    if (ir_op(ir, type) == OpTypeVectorIdEXT) return false;
    if (index < ir_lane_count(ir, type)) {
      *lane = ir_op(ir, type) == OpTypeVector ? (Lane){lane->scalar, part, index} : scalar_lane(ir, part);
      return true;
    }
    index -= ir_lane_count(ir, type);
  }
  Ref constant = node->parent ? 0 : ir_constant_part(ir, lane->vector, lane->index);
  if (constant) *lane = scalar_lane(ir, constant);
  return constant;
}

static Lane trace(Ir *ir, Ref vector, uint32_t index, uint32_t looks) {
  Lane lane = {0, vector, index};
  while (looks-- && lane.vector && look_through(ir, &lane)) continue;
  return lane;
}

Ref fold_lane_extract(Ir *ir, Ref inst) {
  Ref vector = extract_composite(ir, inst);
  if (!is_vector(ir, vector)) return 0;
  Lane lane = trace(ir, vector, ir_literal(ir, inst, EXTRACT_PATH), MAX_LOOKS);
  if (lane.scalar) return ir_type(ir, lane.scalar) == ir_type(ir, inst) ? lane.scalar : 0;
  if (!lane.vector) return ir_undef(ir, ir_type(ir, inst));
  return become(ir, inst, OpCompositeExtract, LIST(lane.vector), LIST(lane.index));
}

static bool is_undefined(Lane lane) { return !lane.scalar && !lane.vector; }
static bool is_known(const Ir *ir, Lane lane) { return is_undefined(lane) || ir_is_constant(ir, lane.scalar); }

/* Lanes that are not constants are zero in it. */
static Ref constant_vector(Ir *ir, const Lanes *lanes) {
  Ref parts[MAX_LANES];
  for (uint32_t i = 0; i < lanes->count; i++)
    parts[i] = ir_is_constant(ir, lanes->at[i].scalar) ? lanes->at[i].scalar
                                                       : ir_null(ir, vector_type_component(ir, lanes->type));
  return ir_intern(ir, OpConstantComposite, lanes->type, (Span){parts, lanes->count}, NONE);
}

/* The length of the whole vector that stands in order from this lane on, or 0. */
static uint32_t whole_vector_at(const Ir *ir, const Lanes *lanes, uint32_t first) {
  Ref vector = lanes->at[first].vector;
  uint32_t count = ir_lane_count(ir, ir_type(ir, vector));
  if (!vector || count > lanes->count - first) return 0;
  for (uint32_t i = 0; i < count; i++)
    if (!is_undefined(lanes->at[first + i]) &&
        (lanes->at[first + i].vector != vector || lanes->at[first + i].index != i))
      return 0;
  return count;
}

typedef struct Form {
  uint32_t op, arg_count, literal_count;
  uint32_t args[MAX_LANES], literals[MAX_LANES];
} Form;

static bool as_construct(Ir *ir, const Lanes *lanes, bool may_use_extracts, Form *form) {
  *form = (Form){OpCompositeConstruct};
  for (uint32_t i = 0; i < lanes->count;) {
    Lane lane = lanes->at[i];
    uint32_t run = whole_vector_at(ir, lanes, i);
    if (!run && lane.vector && (!lane.scalar || !may_use_extracts)) return false;
    form->args[form->arg_count++] = run           ? lane.vector
                                    : lane.scalar ? lane.scalar
                                                  : ir_undef(ir, vector_type_component(ir, lanes->type));
    i += MAX(run, 1);
  }
  return form->arg_count > 1;
}

static bool as_shuffle(Ir *ir, const Lanes *lanes, Form *form) {
  *form = (Form){OpVectorShuffle, 2, lanes->count};
  Ref *sources = form->args;
  bool has_constants = false;
  for (uint32_t i = 0; i < lanes->count; i++) {
    Lane lane = lanes->at[i];
    if (!lane.vector && !is_known(ir, lane)) return false;
    has_constants |= !lane.vector && lane.scalar;
    if (!lane.vector || lane.vector == sources[0] || lane.vector == sources[1]) continue;
    if (sources[1]) return false;
    sources[sources[0] != 0] = lane.vector;
  }
  if (!sources[0] || (has_constants && sources[1])) return false;
  if (!sources[1]) sources[1] = has_constants ? constant_vector(ir, lanes) : sources[0];
  uint32_t first_count = ir_lane_count(ir, ir_type(ir, sources[0]));
  for (uint32_t i = 0; i < lanes->count; i++) {
    Lane lane = lanes->at[i];
    form->literals[i] = lane.vector   ? lane.index + (lane.vector == sources[0] ? 0 : first_count)
                        : lane.scalar ? first_count + i
                                      : 0;
  }
  return true;
}

/* One scalar, with every other lane in its place in one vector. */
static bool as_insert(Ir *ir, const Lanes *lanes, Form *form) {
  for (uint32_t odd = 0; odd < lanes->count; odd++) {
    Ref base = 0;
    bool fits = lanes->at[odd].scalar;
    for (uint32_t i = 0; i < lanes->count && fits; i++) {
      Lane lane = lanes->at[i];
      if (i == odd || is_undefined(lane)) continue;
      fits =
          lane.vector && lane.index == i && ir_type(ir, lane.vector) == lanes->type && (!base || base == lane.vector);
      base = lane.vector;
    }
    if (!fits) continue;
    *form = (Form){OpCompositeInsert, 2, 1, {lanes->at[odd].scalar, base ? base : ir_undef(ir, lanes->type)}, {odd}};
    return true;
  }
  return false;
}

static Ref existing_value(Ir *ir, const Lanes *lanes) {
  Ref only = 0;
  bool all_known = true, all_undefined = true, all_in_place = true;
  for (uint32_t i = 0; i < lanes->count; i++) {
    Lane lane = lanes->at[i];
    if (is_undefined(lane)) continue;
    all_undefined = false;
    all_known &= is_known(ir, lane);
    all_in_place &= lane.vector && lane.index == i && (!only || only == lane.vector);
    only = lane.vector;
  }
  if (all_undefined) return ir_undef(ir, lanes->type);
  if (all_known) return constant_vector(ir, lanes);
  return all_in_place && ir_type(ir, only) == lanes->type ? only : 0;
}

/* Makes undefined lanes those of an undefined vector, if another that might fill them could be poison. */
static void pin_undefined_lanes(Ir *ir, Lanes *lanes) {
  bool has_undefined = false, must_pin = false;
  for (uint32_t i = 0; i < lanes->count; i++) has_undefined |= is_undefined(lanes->at[i]);
  for (uint32_t i = 0; i < lanes->count && has_undefined && !must_pin; i++)
    must_pin = lanes->at[i].vector && !may_stand_for_undef(ir, lanes->at[i].vector);
  for (uint32_t i = 0; i < lanes->count && must_pin; i++) {
    if (!is_undefined(lanes->at[i])) continue;
    lanes->at[i].scalar = ir_undef(ir, vector_type_component(ir, lanes->type));
    lanes->at[i].vector = ir_undef(ir, lanes->type);
    lanes->at[i].index = i;
  }
}

Ref fold_vector(Ir *ir, Ref inst) {
  if (!is_vector(ir, inst)) return 0;
  Lanes lanes = {.count = ir_lane_count(ir, ir_type(ir, inst)), .type = ir_type(ir, inst)};
  /* Looking far frees the most, but may meet more sources than one instruction can take. */
  for (uint32_t looks = MAX_LOOKS; looks; looks = looks > 2 ? 2 : looks - 1) {
    bool looked_far = false;
    for (uint32_t i = 0; i < lanes.count; i++) {
      Lane lane = {0, inst, i};
      uint32_t taken = 0;
      while (taken < looks && lane.vector && look_through(ir, &lane)) taken++;
      if (!taken || (lane.scalar && ir_type(ir, lane.scalar) != vector_type_component(ir, lanes.type))) return 0;
      if (lane.vector && lane.index >= ir_lane_count(ir, ir_type(ir, lane.vector))) return 0;
      looked_far |= taken > 1;
      lanes.at[i] = lane;
    }
    if (ir->had_undef) pin_undefined_lanes(ir, &lanes);
    Ref value = existing_value(ir, &lanes);
    if (value) return value;
    Form form;
    if ((ir_op(ir, inst) == OpCompositeInsert && as_insert(ir, &lanes, &form) &&
         !ir_node(ir, form.args[INSERT_COMPOSITE])->parent) ||
        as_construct(ir, &lanes, false, &form) || as_shuffle(ir, &lanes, &form) || as_insert(ir, &lanes, &form) ||
        as_construct(ir, &lanes, true, &form))
      return become(ir, inst, form.op, (Span){form.args, form.arg_count}, (Span){form.literals, form.literal_count});
    if (!looked_far) break;
  }
  return 0;
}
