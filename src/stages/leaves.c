/* Finds the varyings of one side of a boundary, and their leaves. */
#include "binary/type_layout.h"
#include "ir/implications.h"
#include "stages/boundary.h"
#include "transform/interface/stage_variables.h"

enum { MAX_LEAVES = 2 * BOUNDARY_LOCATIONS, MAX_LEAF_DEPTH = 16, MAX_LEAF_NAME = 200 };

const uint16_t leaf_decorations[LEAF_DECORATION_COUNT] = {
    DecorationPatch,     DecorationRelaxedPrecision, DecorationFlat,
    DecorationCentroid,  DecorationNoPerspective,    DecorationSample,
    DecorationInvariant, DecorationPerPrimitiveEXT,  DecorationPerVertexKHR,
};

uint32_t leaves_before(const Ir *ir, Ref type, uint32_t part) {
  if (ir_op(ir, type) != OpTypeStruct) return part * leaves_in(ir, ir_part_type(ir, type, 0));
  uint32_t count = 0;
  for (uint32_t i = 0; i < part; i++) count += leaves_in(ir, ir_part_type(ir, type, i));
  return count;
}

/* What the decorations on the way to a leaf have said. */
typedef struct LeafPath {
  const char *name; /* NULL if the module names nothing on the way */
  uint32_t qualifiers, component, depth;
} LeafPath;

typedef struct LeafFinder {
  BoundarySide *side;
  Varying *varying;
  uint32_t location;
} LeafFinder;

/* Returns false for a decoration that could give the variable a meaning which this pass does not know. */
static bool take_leaf_decoration(LeafFinder *finder, LeafPath *path, Ref attribute) {
  const Ir *ir = finder->side->ir;
  int32_t decoration = ir_attribute_decoration(ir, attribute);
  for (uint32_t bit = 0; bit < LEAF_DECORATION_COUNT; bit++) {
    if (leaf_decorations[bit] != decoration) continue;
    path->qualifiers |= 1u << bit;
    return true;
  }
  switch (decoration) {
    case DecorationLocation:
      finder->location = ir_attribute_value(ir, attribute);
      finder->varying->has_member_locations |= path->depth > 0;
      return path->depth <= 1;
    case DecorationComponent: path->component = ir_attribute_value(ir, attribute); return path->component < LEAF_LANES;
    case DecorationOffset:
    case DecorationXfbBuffer:
    case DecorationXfbStride:
    case DecorationStream: return finder->varying->is_needed = true;
    default:
      return decoration == DecorationUserSemantic || decoration == DecorationUserTypeGOOGLE ||
             decoration == DecorationColMajor || decoration == DecorationRowMajor;
  }
}

static bool take_leaf_attributes(LeafFinder *finder, LeafPath *path, Ref target, int32_t member) {
  const Ir *ir = finder->side->ir;
  ir_each_attribute (ir, attribute, target) {
    if (ir_attribute_member(ir, attribute) != member) continue;
    if (ir_attribute_decoration(ir, attribute) != NO_DECORATION) {
      if (!take_leaf_decoration(finder, path, attribute)) return false;
      continue;
    }
    const char *name = ir_string(ir, attribute, member != NO_MEMBER);
    if (!*name) continue;
    path->name =
        path->name ? arena_printf(ir->scratch, "%.*s.%.*s", MAX_LEAF_NAME, path->name, MAX_LEAF_NAME, name) : name;
  }
  return true;
}

static bool add_leaf(LeafFinder *finder, LeafPath path, Ref type) {
  BoundarySide *side = finder->side;
  uint32_t width = number_type_width(side->ir, ir_scalar_type(side->ir, type)), lanes = ir_lane_count(side->ir, type);
  if (side->leaf_count == MAX_LEAVES || finder->location >= BOUNDARY_LOCATIONS - 1 || lanes > LEAF_LANES) return false;
  uint32_t count = tally_vector(width, lanes).locations;
  side->leaves[side->leaf_count++] =
      (Leaf){finder->varying, NULL, type, path.name, finder->location, count, path.component, lanes, path.qualifiers};
  finder->varying->leaf_count++;
  finder->location += count;
  /* Narrow numbers may lack the capability for any operation, and wide ones take two components. */
  finder->varying->is_rigid |= width != 32;
  return true;
}

static bool add_leaves(LeafFinder *finder, LeafPath path, Ref type) {
  const Ir *ir = finder->side->ir;
  if (is_leaf_type(ir, type)) return add_leaf(finder, path, type);
  uint32_t count = ir_part_count(ir, type);
  if (!count || ++path.depth > MAX_LEAF_DEPTH) return false;
  for (uint32_t i = 0; i < count; i++) {
    LeafPath inner = path;
    if (ir_op(ir, type) == OpTypeStruct) {
      if (!take_leaf_attributes(finder, &inner, type, (int32_t)i)) return false;
    } else if (path.name) {
      inner.name = arena_printf(ir->scratch, "%.*s[%u]", MAX_LEAF_NAME, path.name, i);
    }
    if (!add_leaves(finder, inner, ir_part_type(ir, type, i))) return false;
  }
  return true;
}

static bool add_varying(BoundarySide *side, Ref variable) {
  const Ir *ir = side->ir;
  Varying *varying = &side->varyings[side->varying_count++];
  Ref type = type_per_vertex(ir, variable, (int32_t)side->model);
  *varying = (Varying){variable, type, type == ir_pointee(ir, variable) ? 0 : ir_pointee(ir, variable),
                       side->leaves + side->leaf_count, .is_needed = ir_has_hidden_use(ir, variable)};
  LeafFinder finder = {side, varying, BOUNDARY_LOCATIONS};
  LeafPath path = {.qualifiers = ir_has_flag(ir, variable, NODE_RELAXED) ? LEAF_RELAXED : 0};
  return take_leaf_attributes(&finder, &path, variable, NO_MEMBER) && add_leaves(&finder, path, type);
}

void store_output_initializers(Ir *ir) {
  ir_each (ir, entry_point, ir->entry_points) {
    if (!has_own_outputs(entry_point_model(ir, entry_point))) continue;
    Cursor cursor = ir_at_start(ir, ir_entry_block(ir_function(ir, entry_point_function(ir, entry_point))));
    Span listed = entry_point_variables(ir, entry_point);
    for (uint32_t i = 0; i < listed.count; i++) {
      Ref global = listed.items[i];
      if (!is_variable_of(ir, global, StorageClassOutput) || !variable_initializer(ir, global) ||
          holds_built_in(ir, global))
        continue;
      ir_emit(&cursor, OpStore, 0, LIST(global, variable_initializer(ir, global)), NONE);
      ir_rewrite(ir, global, OpVariable, NONE, ir_literals(ir, global));
    }
  }
}

bool find_varyings(BoundarySide *side) {
  Ir *ir = side->ir;
  /* Such a stage passes inputs on that it does not read. */
  if (ir_has_capability(ir, CapabilityGeometryShaderPassthroughNV) || ir_modes_use_interfaces(ir)) return false;
  side->varyings = arena_array(ir->scratch, Varying, MAX_LEAVES + 1);
  side->leaves = arena_array(ir->scratch, Leaf, MAX_LEAVES);
  ir_each (ir, entry_point, ir->entry_points) {
    side->model = entry_point_model(ir, entry_point);
    Span listed = entry_point_variables(ir, entry_point);
    for (uint32_t i = 0; i < listed.count; i++) {
      Ref variable = listed.items[i];
      if (ir_is_dead(ir, variable) || ir_storage_class(ir, variable) != side->storage_class) continue;
      if (ir_op(ir, variable) != OpVariable) return false;
      if (!holds_built_in(ir, variable) && !add_varying(side, variable)) return false;
    }
  }
  return true;
}
