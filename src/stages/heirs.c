/* Gives each leaf that keeps lanes a variable of its own, and sends the accesses there. */
#include "base/bits.h"
#include "ir/uses.h"
#include "stages/boundary.h"
#include "transform/variables.h"

bool can_become_private(const BoundarySide *side, const Varying *varying) {
  const Ir *ir = side->ir;
  /* A block's type suits no Private variable. */
  return side->storage_class == StorageClassOutput && has_own_outputs(side->model) &&
         ir_op(ir, innermost_element(ir, varying->type)) != OpTypeStruct && ir_type_allows_constant(ir, varying->type);
}

static Ref heir_type(Ir *ir, const Leaf *leaf) {
  return ir_vector_type(ir, ir_scalar_type(ir, leaf->type), count_ones(leaf->kept_lanes));
}

/* Packing gives it its location. */
static void add_leaf_heir(const BoundarySide *side, Leaf *leaf) {
  Ir *ir = side->ir;
  Ref type = heir_type(ir, leaf), vertex_array = leaf->varying->vertex_array;
  if (vertex_array) type = ir_intern(ir, OpTypeArray, 0, LIST(type, array_type_length(ir, vertex_array)), NONE);
  Ref pointer_type = ir_pointer_type(ir, side->storage_class, type);
  leaf->heir = ir_add_global(ir, OpVariable, pointer_type, NONE, LIST(side->storage_class));
  ir_node(ir, leaf->heir)->place = ir_node(ir, leaf->varying->variable)->place;
  if (leaf->name) ir_set_name(ir, leaf->heir, leaf->name);
  for (uint32_t bit = 0; bit < LEAF_DECORATION_COUNT; bit++)
    if (leaf->qualifiers >> bit & 1) ir_decorate(ir, leaf->heir, leaf_decorations[bit], NONE);
}

typedef struct Redirection {
  const BoundarySide *side;
  Ir *ir;
  Cursor cursor;
  Ref inst; /* the access that is replaced */
} Redirection;

static uint32_t lane_in_heir(const Leaf *leaf, uint32_t lane) {
  return count_ones(leaf->kept_lanes & ((1u << lane) - 1));
}

static Ref chain_into(Redirection *r, Ref base, Ref index, Ref type) {
  Ref pointer_type = ir_pointer_type(r->ir, r->side->storage_class, type);
  return ir_emit(&r->cursor, OpAccessChain, pointer_type, LIST(base, index), NONE);
}

static Ref pointer_to_heir(Redirection *r, const Leaf *leaf, Ref vertex) {
  return vertex ? chain_into(r, leaf->heir, vertex, heir_type(r->ir, leaf)) : leaf->heir;
}

static Ref extract_part(Redirection *r, Ref composite, uint32_t part) {
  Ref type = ir_part_type(r->ir, ir_type(r->ir, composite), part);
  if (!type) return composite; /* the one lane of a scalar */
  return emit_like(&r->cursor, composite, KIN_VALUE, OpCompositeExtract, type, LIST(composite), LIST(part));
}

static Ref join_parts(Redirection *r, Ref model, Ref type, Span parts) {
  if (ir_type(r->ir, parts.items[0]) == type) return parts.items[0];
  return emit_like(&r->cursor, model, KIN_VALUE, OpCompositeConstruct, type, parts, NONE);
}

static VaryingPlace place_of_part(Ir *ir, VaryingPlace place, uint32_t part) {
  if (place.lacks_vertex) return (VaryingPlace){place.varying, place.leaf, place.varying->type, ir_uint(ir, part)};
  return (VaryingPlace){place.varying, place.leaf + leaves_before(ir, place.type, part),
                        ir_part_type(ir, place.type, part), place.vertex};
}

/* ---- Reads ---- */

/* Loads the heir, or interpolates it as the access does. */
static Ref read_heir(Redirection *r, const Leaf *leaf, Ref vertex) {
  Ir *ir = r->ir;
  Ref pointer = pointer_to_heir(r, leaf, vertex), type = heir_type(ir, leaf);
  Ref location = ir_op(ir, r->inst) == OpLoad ? 0 : interpolation_location(ir, r->inst);
  return emit_like(&r->cursor, r->inst, KIN_VALUE, ir_op(ir, r->inst), type,
                   location ? LIST(pointer, location) : LIST(pointer), NONE);
}

/* `own` remembers the leaf's heir, once it is read. */
static Ref read_lane(Redirection *r, VaryingPlace place, uint32_t number, Ref *own) {
  const Leaf *leaf = place.leaf;
  Ref scalar = ir_scalar_type(r->ir, leaf->type);
  if (!(leaf->read_lanes >> number & 1)) return ir_undef(r->ir, scalar);
  const OutputLane *lane = r->side->storage_class == StorageClassInput ? &leaf->partner->lanes[number] : NULL;
  if (lane && lane->fate == LANE_CONSTANT) return ir_constant(r->ir, scalar, lane->bits);
  if (lane && lane->fate == LANE_COPIED) {
    leaf = lane->original->partner;
    number = lane->original_lane;
  }
  if (leaf == place.leaf && !*own) *own = read_heir(r, leaf, place.vertex);
  return extract_part(r, leaf == place.leaf ? *own : read_heir(r, leaf, place.vertex), lane_in_heir(leaf, number));
}

static Ref read_place(Redirection *r, VaryingPlace place) {
  Ir *ir = r->ir;
  bool is_leaf = is_leaf_type(ir, place.type);
  uint32_t count = is_leaf ? ir_lane_count(ir, place.type) : ir_part_count(ir, place.type);
  Ref *parts = arena_array(ir->scratch, Ref, count), own = 0;
  for (uint32_t i = 0; i < count; i++)
    parts[i] = is_leaf ? read_lane(r, place, place.lane ? place.lane - 1 : i, &own)
                       : read_place(r, place_of_part(ir, place, i));
  return join_parts(r, r->inst, place.type, (Span){parts, count});
}

/* ---- Stores ---- */

static void store_leaf(Redirection *r, VaryingPlace place, Ref value) {
  Ir *ir = r->ir;
  const Leaf *leaf = place.leaf;
  if (!leaf->kept_lanes || (place.lane && !(leaf->kept_lanes >> (place.lane - 1) & 1))) return;
  Ref pointer = pointer_to_heir(r, leaf, place.vertex), type = heir_type(ir, leaf);
  if (place.lane && type != place.type) {
    pointer = chain_into(r, pointer, ir_uint(ir, lane_in_heir(leaf, place.lane - 1)), place.type);
  } else if (type != place.type) {
    Ref lanes[LEAF_LANES] = {0};
    for (uint32_t i = 0; i < leaf->lane_count; i++)
      if (leaf->kept_lanes >> i & 1) lanes[lane_in_heir(leaf, i)] = extract_part(r, value, i);
    value = join_parts(r, value, type, (Span){lanes, count_ones(leaf->kept_lanes)});
  }
  ir_emit(&r->cursor, OpStore, 0, LIST(pointer, value), NONE);
}

static void store_place(Redirection *r, VaryingPlace place, Ref value) {
  if (is_leaf_type(r->ir, place.type)) {
    store_leaf(r, place, value);
    return;
  }
  for (uint32_t i = 0; i < ir_part_count(r->ir, place.type); i++) {
    Ref part = extract_part(r, value, i);
    store_place(r, place_of_part(r->ir, place, i), part);
  }
}

/* ---- Varyings ---- */

static bool becomes_private(const BoundarySide *side, const Varying *varying) {
  return varying->is_loaded && can_become_private(side, varying);
}

static void point_to_private(Ir *ir, Ref pointer) {
  ir_node(ir, pointer)->type = ir_pointer_type(ir, StorageClassPrivate, ir_pointee(ir, pointer));
}

static void redirect_access(const BoundarySide *side, const VaryingAccess *access) {
  Ir *ir = side->ir;
  Redirection r = {side, ir, ir_before(ir, access->inst), access->inst};
  const Varying *varying = access->place.varying;
  uint32_t op = ir_op(ir, r.inst);
  bool is_store = op == OpStore, is_pointer = op_is_access_chain(op) || op == OpCopyObject;
  if (is_store && !varying->is_rigid) store_place(&r, access->place, store_value(ir, r.inst));
  if (becomes_private(side, varying)) {
    if (is_pointer) point_to_private(ir, r.inst);
  } else if (is_store || is_pointer) {
    ir_remove(ir, r.inst);
  } else {
    ir_replace(ir, r.inst, read_place(&r, access->place));
  }
}

static void retire_varying(const BoundarySide *side, const Varying *varying) {
  Ir *ir = side->ir;
  Ref variable = varying->variable;
  if (!becomes_private(side, varying)) {
    ir_remove(ir, variable);
    return;
  }
  point_to_private(ir, variable);
  ir_set_literal(ir, variable, VARIABLE_STORAGE_CLASS, StorageClassPrivate);
  ir_each_attribute (ir, attribute, variable)
    if (ir_attribute_decoration(ir, attribute) != NO_DECORATION) ir_detach(ir, attribute);
}

bool replace_varyings(BoundarySide *side) {
  bool changed = false;
  for (Leaf *leaf = side->leaves; leaf != side->leaves + side->leaf_count; leaf++)
    if (!leaf->varying->is_rigid && leaf->kept_lanes) add_leaf_heir(side, leaf);
  vec_each (VaryingAccess, access, side->accesses)
    if (!access->place.varying->is_needed) redirect_access(side, access);
  for (const Varying *varying = side->varyings; varying != side->varyings + side->varying_count; varying++) {
    if (!varying->is_needed) retire_varying(side, varying);
    changed |= !varying->is_needed;
  }
  if (changed) ir_update_interfaces(side->ir, LIST_ALL_UNUSED);
  return changed;
}
