/* Finds the accesses to the varyings of one side, the lanes that its code reads, and what it stores to each. */
#include "analysis/effects.h"
#include "analysis/memory.h"
#include "ir/uses.h"
#include "stages/boundary.h"

/* A load of all vertices becomes one for each; past this many it stays as it is. */
enum { MAX_EXPANDED_VERTICES = 6, MAX_LANE_STEPS = 16, ALL_LANES = (1 << LEAF_LANES) - 1 };

typedef struct LaneSurvey {
  BoundarySide *side;
  Ir *ir;
  Uses uses;
  Marks place_of; /* from a pointer to 1 + its position in `places` */
  Vec(VaryingPlace) places;
  Marks demands; /* of a vector: its lanes that are used */
  Map histories;
  uint32_t moment; /* changes wherever another invocation or stage could look at the outputs */
} LaneSurvey;

/* ---- Reads ---- */

static uint32_t demanded_lanes(LaneSurvey *survey, Ref vector, uint32_t steps);

static uint32_t lanes_through_shuffle(const Ir *ir, Ref shuffle, Ref vector, uint32_t demanded) {
  uint32_t first_count = ir_lane_count(ir, ir_type(ir, shuffle_first(ir, shuffle))), lanes = 0;
  Span picks = shuffle_lanes(ir, shuffle);
  for (uint32_t i = 0; i < MIN(picks.count, LEAF_LANES); i++) {
    bool is_first = picks.items[i] < first_count;
    uint32_t lane = is_first ? picks.items[i] : picks.items[i] - first_count;
    if (lane < LEAF_LANES && demanded >> i & 1 && vector == (is_first ? shuffle_first : shuffle_second)(ir, shuffle))
      lanes |= 1u << lane;
  }
  return lanes;
}

static uint32_t lanes_used_by(LaneSurvey *survey, Ref user, Ref vector, uint32_t steps) {
  const Ir *ir = survey->ir;
  uint32_t op = ir_op(ir, user), count = ir_lane_count(ir, ir_type(ir, user));
  if (op == OpCompositeExtract && extract_path(ir, user).count == 1)
    return 1u << extract_path(ir, user).items[0] % LEAF_LANES;
  /* A promise such as NoSignedWrap holds for the unused lanes too. */
  if (!steps || count == 1 || count > LEAF_LANES || has_effects(ir, user, OP_GUARDED)) return ALL_LANES;
  if (op == OpVectorShuffle) return lanes_through_shuffle(ir, user, vector, demanded_lanes(survey, user, steps - 1));
  if (op == OpCompositeInsert && insert_path(ir, user).count == 1)
    return demanded_lanes(survey, user, steps - 1) & ~(1u << insert_path(ir, user).items[0] % LEAF_LANES);
  bool is_lanewise = op_has(op, OP_LANEWISE) && count == ir_lane_count(ir, ir_type(ir, vector));
  return is_lanewise ? demanded_lanes(survey, user, steps - 1) : ALL_LANES;
}

static uint32_t demanded_lanes(LaneSurvey *survey, Ref vector, uint32_t steps) {
  if (is_marked(survey->demands, vector)) return mark_of(survey->demands, vector);
  set_mark(survey->demands, vector, ALL_LANES); /* for a path that comes round to it */
  Span users = ir_users(&survey->uses, vector);
  uint32_t lanes = 0;
  for (uint32_t i = 0; i < users.count; i++) lanes |= lanes_used_by(survey, users.items[i], vector, steps);
  set_mark(survey->demands, vector, lanes);
  return lanes;
}

/* Moves a place to a part of what it leads to. Returns false if there is no such part. */
static bool enter_part(const Ir *ir, VaryingPlace *place, uint64_t part) {
  if (part >= ir_part_count(ir, place->type)) return false;
  if (ir_op(ir, place->type) == OpTypeVector) {
    place->lane = 1 + (uint32_t)part;
  } else if (!place->lacks_vertex) {
    place->leaf += leaves_before(ir, place->type, (uint32_t)part);
  }
  place->lacks_vertex = false;
  place->type = ir_part_type(ir, place->type, (uint32_t)part);
  return true;
}

static void note_read(LaneSurvey *survey, Ref value, VaryingPlace place) {
  const Ir *ir = survey->ir;
  if (is_leaf_type(ir, place.type)) {
    bool is_vector = ir_op(ir, place.type) == OpTypeVector;
    place.leaf->read_lanes |=
        is_vector ? demanded_lanes(survey, value, MAX_LANE_STEPS) : 1u << (MAX(place.lane, 1) - 1);
    return;
  }
  Span users = ir_users(&survey->uses, value);
  for (uint32_t i = 0; i < users.count; i++) {
    Span path = ir_op(ir, users.items[i]) == OpCompositeExtract ? extract_path(ir, users.items[i]) : NONE;
    VaryingPlace part = place;
    uint32_t entered = 0;
    while (entered < path.count && enter_part(ir, &part, path.items[entered])) entered++;
    if (entered && entered == path.count) {
      note_read(survey, users.items[i], part);
      continue;
    }
    uint32_t count = place.lacks_vertex ? place.varying->leaf_count : leaves_in(ir, place.type);
    for (uint32_t leaf = 0; leaf < count; leaf++) place.leaf[leaf].read_lanes = ALL_LANES;
    return;
  }
}

/* ---- Stores ---- */

/* One step back towards where a lane was computed. Returns false if there is none. */
static bool trace_lane(Ir *ir, Ref *vector, uint32_t *lane) {
  Ref inst = *vector;
  switch (ir_op(ir, inst)) {
    case OpCompositeConstruct: {
      Span parts = construct_parts(ir, inst);
      for (uint32_t i = 0, rest = *lane; i < parts.count; rest -= ir_lane_count(ir, ir_type(ir, parts.items[i++]))) {
        if (rest >= ir_lane_count(ir, ir_type(ir, parts.items[i]))) continue;
        *vector = parts.items[i];
        *lane = rest;
        return true;
      }
      return false;
    }
    case OpVectorShuffle: {
      uint32_t count = ir_lane_count(ir, ir_type(ir, shuffle_first(ir, inst)));
      Span picks = shuffle_lanes(ir, inst);
      if (*lane >= picks.count || picks.items[*lane] == UINT32_MAX) return false;
      *vector = picks.items[*lane] < count ? shuffle_first(ir, inst) : shuffle_second(ir, inst);
      *lane = picks.items[*lane] < count ? picks.items[*lane] : picks.items[*lane] - count;
      return true;
    }
    case OpCompositeInsert: {
      if (insert_path(ir, inst).count != 1) return false;
      bool is_inserted = insert_path(ir, inst).items[0] == *lane;
      *vector = is_inserted ? insert_object(ir, inst) : insert_composite(ir, inst);
      if (is_inserted) *lane = 0;
      return true;
    }
    case OpCompositeExtract:
      if (ir_op(ir, ir_type(ir, extract_composite(ir, inst))) != OpTypeVector || extract_path(ir, inst).count != 1)
        return false;
      *vector = extract_composite(ir, inst);
      *lane = extract_path(ir, inst).items[0];
      return true;
    default: {
      Ref part = ir_op(ir, ir_type(ir, inst)) == OpTypeVector ? ir_constant_part(ir, inst, *lane) : 0;
      if (part) *vector = part, *lane = 0;
      return part;
    }
  }
}

static uint32_t extend_history(LaneSurvey *survey, uint32_t history, uint32_t event) {
  uint64_t key = map_key(history, event);
  if (!map_get(&survey->histories, key))
    map_put(survey->ir->scratch, &survey->histories, key, survey->histories.count + 1);
  return map_get(&survey->histories, key);
}

/* The source is a value, and the number of a scalar in it. */
static void note_lane_store(LaneSurvey *survey, OutputLane *lane, Ref vertex, Ref value, uint32_t inside) {
  const uint32_t events[] = {survey->moment, vertex, value, inside};
  for (size_t i = 0; i < COUNT_OF(events); i++) lane->history = extend_history(survey, lane->history, events[i]);
  if (ir_op(survey->ir, value) == OpUndef) return;
  uint64_t bits = 0;
  lane->varies |= !ir_constant_bits(survey->ir, value, &bits) || (lane->has_bits && lane->bits != bits);
  lane->has_bits = true;
  lane->bits = (uint32_t)bits;
}

static Ref known_part(Ir *ir, Ref value, uint32_t part) {
  if (ir_op(ir, value) != OpCompositeConstruct) return ir_constant_part(ir, value, part);
  return part < construct_parts(ir, value).count ? construct_parts(ir, value).items[part] : 0;
}

static void note_store(LaneSurvey *survey, Ref value, VaryingPlace place) {
  Ir *ir = survey->ir;
  if (is_leaf_type(ir, place.type)) {
    for (uint32_t i = 0; i < ir_lane_count(ir, place.type); i++) {
      Ref source = value;
      uint32_t lane = i;
      for (uint32_t steps = 0; steps < MAX_LANE_STEPS && trace_lane(ir, &source, &lane);) steps++;
      note_lane_store(survey, &place.leaf->lanes[place.lane ? place.lane - 1 : i], place.vertex, source, lane);
    }
  } else if (known_part(ir, value, 0)) {
    for (uint32_t i = 0; i < ir_part_count(ir, place.type); i++) {
      VaryingPlace part = place;
      if (place.lacks_vertex) part.vertex = ir_uint(ir, i);
      enter_part(ir, &part, i);
      if (known_part(ir, value, i)) note_store(survey, known_part(ir, value, i), part);
    }
  } else {
    uint32_t count = place.lacks_vertex ? place.varying->leaf_count : leaves_in(ir, place.type);
    for (uint32_t inside = 0; inside < count * LEAF_LANES; inside++)
      note_lane_store(survey, &place.leaf[inside / LEAF_LANES].lanes[inside % LEAF_LANES], place.vertex, value, inside);
  }
}

/* ---- The walk ---- */

static void add_pointer(LaneSurvey *survey, Ref pointer, VaryingPlace place) {
  vec_push(survey->ir->scratch, survey->places, place);
  set_mark(survey->place_of, pointer, survey->places.count);
}

static VaryingPlace follow_varying_chain(const Ir *ir, VaryingPlace place, Span indexes) {
  for (uint32_t i = 0; i < indexes.count && !place.varying->is_rigid; i++) {
    uint64_t part;
    if (place.lacks_vertex) {
      place = (VaryingPlace){place.varying, place.leaf, place.varying->type, indexes.items[i]};
    } else if (!ir_constant_bits(ir, indexes.items[i], &part) || !enter_part(ir, &place, part)) {
      place.varying->is_rigid = true;
    }
  }
  return place;
}

/* Returns false for any other use of the pointer than those that VaryingAccess names. */
static bool note_access(LaneSurvey *survey, Ref inst, uint32_t arg, VaryingPlace place) {
  const Ir *ir = survey->ir;
  uint32_t op = ir_op(ir, inst);
  Varying *varying = place.varying;
  if (arg != ACCESS_POINTER) return false;
  if (op_is_access_chain(op) || op == OpCopyObject) {
    add_pointer(survey, inst, follow_varying_chain(ir, place, op == OpCopyObject ? NONE : chain_indexes(ir, inst)));
    return true;
  }
  bool reads = op == OpLoad || op_form(op) == FORM_INTERPOLATION;
  if ((!reads && op != OpStore) || access_mask(ir, inst)) return false;
  varying->is_loaded |= reads;
  varying->is_rigid |= place.lacks_vertex && ir_part_count(ir, place.type) - 1 >= MAX_EXPANDED_VERTICES;
  if (varying->is_rigid) return true;
  reads ? note_read(survey, inst, place) : note_store(survey, store_value(ir, inst), place);
  return true;
}

static void survey_varying_uses(LaneSurvey *survey, Ref inst) {
  Ir *ir = survey->ir;
  if (has_effects(ir, inst, OP_CLOBBERS | OP_STAYS)) survey->moment++;
  for (uint32_t arg = 0; arg < ir_arg_count(ir, inst); arg++) {
    uint32_t position = mark_of(survey->place_of, ir_arg(ir, inst, arg));
    if (!position) continue;
    VaryingPlace place = survey->places.items[position - 1];
    if (note_access(survey, inst, arg, place)) {
      vec_push(ir->scratch, survey->side->accesses, (VaryingAccess){inst, place});
    } else {
      place.varying->is_needed = true;
    }
  }
}

void survey_lanes(BoundarySide *side) {
  Ir *ir = side->ir;
  LaneSurvey survey = {side, ir, ir_find_uses(ir, ir->scratch)};
  survey.place_of = ir_new_marks(ir);
  survey.demands = ir_new_marks(ir);
  for (Varying *varying = side->varyings; varying != side->varyings + side->varying_count; varying++) {
    Ref type = ir_pointee(ir, varying->variable);
    add_pointer(&survey, varying->variable, (VaryingPlace){varying, varying->leaves, type, 0, type != varying->type});
    Span users = ir_users(&survey.uses, varying->variable);
    for (uint32_t i = 0; i < users.count; i++) varying->is_needed |= !ir_parent(ir, users.items[i]);
  }
  ir_each (ir, ref, ir->functions) {
    Function *function = ir_function(ir, ref);
    if (function->blocks.count) require_cfg(ir, function);
    ir_each (ir, block, function->blocks) {
      survey.moment++;
      ir_each_inst (ir, inst, block) survey_varying_uses(&survey, inst);
    }
  }
}
