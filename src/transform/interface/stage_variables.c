#include "transform/interface/stage_variables.h"

#include "binary/type_layout.h"

int32_t sole_stage(const Ir *ir) {
  int32_t stage = NO_STAGE;
  ir_each (ir, entry_point, ir->entry_points) {
    int32_t model = (int32_t)entry_point_model(ir, entry_point);
    if (stage != NO_STAGE && stage != model) return NO_STAGE;
    stage = model;
  }
  return stage;
}

bool is_decorated_anywhere(const Ir *ir, Ref variable, int32_t decoration) {
  ir_each_attribute (ir, each, innermost_element(ir, ir_pointee(ir, variable)))
    if (ir_attribute_decoration(ir, each) == decoration) return true;
  return ir_has_decoration(ir, variable, (uint32_t)decoration);
}

bool is_per_vertex(const Ir *ir, Ref variable, int32_t stage) {
  bool is_input = ir_storage_class(ir, variable) == StorageClassInput;
  if (ir_op(ir, ir_pointee(ir, variable)) != OpTypeArray) return false;
  if (stage == ExecutionModelFragment) return is_input && is_decorated_anywhere(ir, variable, DecorationPerVertexKHR);
  return stage_sees_vertices((uint32_t)stage, is_input) && !is_decorated_anywhere(ir, variable, DecorationPatch);
}

Ref type_per_vertex(const Ir *ir, Ref variable, int32_t stage) {
  Ref type = ir_pointee(ir, variable);
  return is_per_vertex(ir, variable, stage) ? array_type_element(ir, type) : type;
}

bool is_captured(const Ir *ir, Ref variable) {
  return ir_storage_class(ir, variable) == StorageClassOutput && is_decorated_anywhere(ir, variable, DecorationOffset);
}

bool holds_built_in(const Ir *ir, Ref variable) { return is_decorated_anywhere(ir, variable, DecorationBuiltIn); }

bool is_read_from_outside(const Ir *ir, Ref variable) {
  if (has_linkage(ir, variable) || implications_of_decorations(ir, variable) & IMPLIES_UNLISTED) return true;
  return ir_storage_class(ir, variable) == StorageClassInput ? ir_has_hidden_use(ir, variable)
                                                             : is_captured(ir, variable);
}

/* Also remembers, under the key (type, N), the count for a struct's first N members. */
static uint32_t count_locations(Ir *ir, Map *known, Ref type, uint32_t depth) {
  uint64_t count = map_get(known, type);
  if (count) return (uint32_t)count;
  check_resource_depth(ir, depth);
  if (ir_op(ir, type) == OpTypeStruct) {
    for (uint32_t i = 0; i < ir_arg_count(ir, type); i++) {
      count += count_locations(ir, known, ir_arg(ir, type, i), depth + 1);
      map_put(ir->scratch, known, map_key(type, i + 1), (uint32_t)MIN(count, LOCATION_LIMIT));
    }
  } else if (ir_is_array_type(ir, type) || ir_op(ir, type) == OpTypeMatrix) {
    count = ir_part_count(ir, type) ? ir_part_count(ir, type) : LOCATION_LIMIT;
    count *= count_locations(ir, known, ir_part_type(ir, type, 0), depth + 1);
  } else {
    count = ir_lane_count(ir, type) > 2 && number_type_width(ir, ir_scalar_type(ir, type)) == 64 ? 2 : 1;
  }
  count = MIN(MAX(count, 1), LOCATION_LIMIT);
  map_put(ir->scratch, known, type, (uint32_t)count);
  return (uint32_t)count;
}

uint32_t locations_of(Ir *ir, Map *known, Ref type) { return count_locations(ir, known, type, 0); }

uint32_t locations_before(Ir *ir, Map *known, Ref type, uint32_t index) {
  if (ir_op(ir, type) == OpTypeStruct) {
    locations_of(ir, known, type);
    return map_get(known, map_key(type, index));
  }
  uint64_t count = (uint64_t)index * locations_of(ir, known, ir_part_type(ir, type, 0));
  return (uint32_t)MIN(count, LOCATION_LIMIT);
}
