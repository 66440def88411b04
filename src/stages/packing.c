/* Packs what is left of a boundary into the lowest locations, the largest first. Scalars and vectors share a location
 * if they have the same kind of number and the same qualifiers on both sides, as Vulkan requires. */
#include "base/bits.h"
#include "base/sort.h"
#include "stages/boundary.h"

/* Variables that move as one. */
typedef struct Parcel {
  Ref output, input; /* the input may be 0 */
  uint32_t location, component, location_count;
  uint32_t lane_count;
  uint32_t kind; /* 0 if it shares with nothing, and keeps its component */
} Parcel;

typedef struct Shelf {
  uint32_t lane_count, kind;
} Shelf;

typedef struct Packer {
  Arena *arena;
  Vec(Parcel) parcels;
  Shelf *shelves; /* by location */
  uint32_t old_end;
} Packer;

static uint32_t kind_of_leaf(const Ir *ir, const Leaf *output) {
  Ref scalar = ir_scalar_type(ir, output->type);
  if (number_type_width(ir, scalar) != 32) return 0;
  uint32_t number = ir_op(ir, scalar) == OpTypeFloat ? 1 : 2 + !!number_type_signedness(ir, scalar);
  uint32_t read_as = output->partner ? output->partner->qualifiers : output->qualifiers;
  return (number << LEAF_DECORATION_COUNT | output->qualifiers) << LEAF_DECORATION_COUNT | read_as;
}

static void add_heir_parcels(Packer *packer, const Ir *ir, const Varying *output) {
  for (const Leaf *leaf = output->leaves; leaf != output->leaves + output->leaf_count; leaf++) {
    if (!leaf->heir) continue;
    Ref input = leaf->partner ? leaf->partner->heir : 0;
    uint32_t lane_count = count_ones(leaf->kept_lanes), kind = kind_of_leaf(ir, leaf);
    vec_push(packer->arena, packer->parcels,
             (Parcel){leaf->heir, input, leaf->location, leaf->component, 1, lane_count, kind});
  }
}

static bool has_partners(const Varying *varying) {
  for (uint32_t i = 0; i < varying->leaf_count; i++)
    if (varying->leaves[i].partner) return true;
  return false;
}

/* Those that stay whole move if one decoration on each side does that. */
static bool can_move_whole(const Varying *varying) {
  const Varying *twin = twin_of(varying);
  return !varying->has_member_locations && (twin ? !twin->has_member_locations : !has_partners(varying));
}

static void add_whole_parcel(Packer *packer, const Ir *ir, const Varying *output) {
  const Leaf *first = output->leaves, *last = first + output->leaf_count - 1;
  uint32_t kind = is_leaf_type(ir, output->type) ? kind_of_leaf(ir, first) : 0;
  Ref input = twin_of(output) ? twin_of(output)->variable : 0;
  uint32_t location_count = last->location + last->location_count - first->location;
  vec_push(packer->arena, packer->parcels,
           (Parcel){output->variable, input, first->location, first->component, location_count,
                    kind ? first->lane_count : LEAF_LANES, kind});
}

static void reserve_locations(Packer *packer, const Varying *varying) {
  for (const Leaf *leaf = varying->leaves; leaf != varying->leaves + varying->leaf_count; leaf++)
    for (uint32_t i = 0; i < leaf->location_count; i++) packer->shelves[leaf->location + i].lane_count = LEAF_LANES;
}

static bool parcel_before(const void *context, const void *a, const void *b) {
  (void)context;
  const Parcel *first = a, *second = b;
  if (first->location_count != second->location_count) return first->location_count > second->location_count;
  if (first->lane_count != second->lane_count) return first->lane_count > second->lane_count;
  return map_key(first->location, first->component) < map_key(second->location, second->component);
}

static bool fits_on(const Shelf *shelves, const Parcel *parcel) {
  for (const Shelf *shelf = shelves; shelf != shelves + parcel->location_count; shelf++)
    if (shelf->lane_count && (shelf->kind != parcel->kind || shelf->lane_count + parcel->lane_count > LEAF_LANES))
      return false;
  return true;
}

/* Returns false if it would end beyond where the boundary did before. */
static bool shelve_parcel(Packer *packer, Parcel *parcel) {
  for (uint32_t location = 0; location + parcel->location_count <= packer->old_end; location++) {
    Shelf *shelves = &packer->shelves[location];
    if (!fits_on(shelves, parcel)) continue;
    parcel->location = location;
    if (parcel->kind) parcel->component = shelves->lane_count;
    for (uint32_t i = 0; i < parcel->location_count; i++)
      shelves[i] = (Shelf){shelves[i].lane_count + parcel->lane_count, parcel->kind};
    return true;
  }
  return false;
}

static void locate_variable(Ir *ir, Ref variable, const Parcel *parcel) {
  if (!variable) return;
  ir_undecorate(ir, variable, DecorationLocation);
  ir_undecorate(ir, variable, DecorationComponent);
  ir_decorate(ir, variable, DecorationLocation, LIST(parcel->location));
  if (parcel->component) ir_decorate(ir, variable, DecorationComponent, LIST(parcel->component));
}

void pack_locations(const BoundarySide *writer, const BoundarySide *reader) {
  Arena *arena = writer->ir->scratch;
  Packer packer = {arena, .shelves = arena_zeroed_array(arena, Shelf, BOUNDARY_LOCATIONS)};
  for (const Leaf *leaf = writer->leaves; leaf != writer->leaves + writer->leaf_count; leaf++)
    packer.old_end = MAX(packer.old_end, leaf->location + leaf->location_count);
  for (const Varying *output = writer->varyings; output != writer->varyings + writer->varying_count; output++) {
    if (!output->is_rigid) {
      add_heir_parcels(&packer, writer->ir, output);
    } else if (output->is_needed) {
      can_move_whole(output) ? add_whole_parcel(&packer, writer->ir, output) : reserve_locations(&packer, output);
    }
  }
  for (const Varying *input = reader->varyings; input != reader->varyings + reader->varying_count; input++)
    if (input->is_needed && !(twin_of(input) && can_move_whole(input))) reserve_locations(&packer, input);
  sort_stable(arena, packer.parcels.items, packer.parcels.count, sizeof(Parcel), parcel_before, NULL);
  /* Each parcel still fits where it came from, so the old places are the last resort. */
  Parcel *packed = arena_copy(arena, packer.parcels.items, packer.parcels.count * sizeof(Parcel));
  for (uint32_t i = 0; i < packer.parcels.count && packed != packer.parcels.items; i++)
    if (!shelve_parcel(&packer, &packed[i])) packed = packer.parcels.items;
  for (uint32_t i = 0; i < packer.parcels.count; i++) {
    locate_variable(writer->ir, packed[i].output, &packed[i]);
    locate_variable(reader->ir, packed[i].input, &packed[i]);
  }
}
