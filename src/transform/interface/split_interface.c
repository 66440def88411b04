/* Gives each element of an Input or Output array, and each column of a matrix, a variable at its own location.
 *
 * Needs: constant indexes, but for the one that picks a vertex; else it refuses.
 * Stages meet by location, so the parts meet what the whole did. Each keeps the whole's decorations, and even an unused
 * one stays in the interface, as it may be passed through or turn on shading per sample. */
#include "grammar/target.h"
#include "transform/interface/stage_variables.h"
#include "transform/variable_parts.h"

static bool is_array_or_matrix(const Ir *ir, Ref type) {
  return (ir_op(ir, type) == OpTypeArray || ir_op(ir, type) == OpTypeMatrix) && ir_part_count(ir, type);
}

static uint64_t part_location(PartSplitter *splitter, Ref type, uint32_t index) {
  uint32_t location = locations_before(splitter->ir, &splitter->counts, type, index);
  if (location == LOCATION_LIMIT)
    job_fail(splitter->ir->job, SPRY_ERROR_LIMIT, "a variable to split may take more than %u locations", location);
  return location;
}

/* In OpenGL each vector of a vertex input takes one location, however wide it is. */
static uint64_t attribute_location(PartSplitter *splitter, Ref type, uint32_t index) {
  const Ir *ir = splitter->ir;
  uint64_t location = part_location(splitter, type, index);
  while (is_array_or_matrix(ir, type)) type = ir_part_type(ir, type, 0);
  return ir_op(ir, type) == OpTypeVector ? location / locations_of(splitter->ir, &splitter->counts, type) : location;
}

/* SPIR-V forbids that, though no validator does; so nothing says whether its array is one of vertices. */
static bool is_stray_patch(const Ir *ir, Ref variable, int32_t stage) {
  return stage != ExecutionModelTessellationControl && stage != ExecutionModelTessellationEvaluation &&
         is_decorated_anywhere(ir, variable, DecorationPatch);
}

/* Validators ask for Flat only on a scalar or a vector, so they would refuse the parts of an array that they let pass.
 */
static bool lacks_flat(const Ir *ir, Ref variable, int32_t stage) {
  Ref scalar = ir_scalar_type(ir, innermost_element(ir, ir_pointee(ir, variable)));
  bool needs_it =
      ir_op(ir, scalar) == OpTypeInt || (ir_op(ir, scalar) == OpTypeFloat && number_type_width(ir, scalar) == 64);
  return needs_it && job_target(ir->job)->client == CLIENT_VULKAN && stage == ExecutionModelFragment &&
         is_variable_of(ir, variable, StorageClassInput) && !is_per_vertex(ir, variable, stage) &&
         !ir_has_decoration(ir, variable, DecorationFlat);
}

static bool can_split(const Ir *ir, Ref variable, int32_t stage) {
  return !is_stray_patch(ir, variable, stage) &&
         (is_variable_of(ir, variable, StorageClassInput) || is_variable_of(ir, variable, StorageClassOutput)) &&
         ir_has_decoration(ir, variable, DecorationLocation) && !ir_has_decoration(ir, variable, DecorationPerViewNV) &&
         is_array_or_matrix(ir, type_per_vertex(ir, variable, stage)) && !is_captured(ir, variable) &&
         !holds_built_in(ir, variable) && !(is_per_vertex(ir, variable, stage) && variable_initializer(ir, variable));
}

bool split_stage_variables(Ir *ir) {
  Words variables = {0};
  Map ways = {0}, attributes = {0};
  ir_each (ir, entry_point, ir->entry_points) {
    int32_t stage = (int32_t)entry_point_model(ir, entry_point);
    for (uint32_t i = ENTRY_POINT_VARIABLES; i < ir_arg_count(ir, entry_point); i++) {
      Ref variable = ir_arg(ir, entry_point, i);
      if (ir_is_dead(ir, variable) || ir_parent(ir, variable) || !can_split(ir, variable, stage)) continue;
      if (!map_get(&ways, variable)) vec_push(ir->scratch, variables, variable);
      map_put(ir->scratch, &ways, variable,
              SPLIT_KEEPS_UNUSED | (is_per_vertex(ir, variable, stage) ? SPLIT_PER_VERTEX : 0));
      if (job_target(ir->job)->client == CLIENT_OPENGL && stage == ExecutionModelVertex &&
          ir_storage_class(ir, variable) == StorageClassInput)
        map_put(ir->scratch, &attributes, variable, true);
    }
  }
  if (!variables.count) return false;
  ir_each (ir, entry_point, ir->entry_points) {
    int32_t stage = (int32_t)entry_point_model(ir, entry_point);
    for (uint32_t i = ENTRY_POINT_VARIABLES; i < ir_arg_count(ir, entry_point); i++) {
      Ref variable = ir_arg(ir, entry_point, i);
      uint32_t way = map_get(&ways, variable);
      if (way && lacks_flat(ir, variable, stage))
        refuse_to(ir, "split", variable, "it is a fragment input of integers or doubles, and so must be Flat");
      if (way && is_per_vertex(ir, variable, stage) != !!(way & SPLIT_PER_VERTEX))
        refuse_to(ir, "split", variable, "it has an element for each vertex in one entry point, and not in another");
    }
  }
  PartSplitter splitter = {ir, ir_find_uses(ir, ir->scratch), is_array_or_matrix};
  vec_each (Ref, variable, variables) {
    splitter.numbers_before = map_get(&attributes, *variable) ? attribute_location : part_location;
    split_into_parts(&splitter, *variable, map_get(&ways, *variable));
  }
  list_heirs(ir, &splitter.heirs);
  return true;
}
