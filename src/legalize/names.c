/* Removes the names of inlined blocks and variables, as SPIRV-Tools does. An HLSL compiler names every one of them, and
 * what reads its output is used to finding those names gone. They are kept until the end, for messages. */
#include "legalize/legalize.h"
#include "opt/locals.h"

Map find_homes_of_names(Ir *ir) {
  Map homes = {0};
  ir_each (ir, ref, ir->functions) {
    const Function *function = ir_function(ir, ref);
    if (!function->blocks.count) continue;
    ir_each (ir, block, function->blocks)
      if (ir_name(ir, block)) map_put(ir->scratch, &homes, block, ref);
    ir_each_local (ir, variable, function)
      if (ir_name(ir, variable)) map_put(ir->scratch, &homes, variable, ref);
  }
  return homes;
}

/* A Private variable that has become local has an id, but no home. */
static void drop_name_if_inlined(Ir *ir, const Map *homes, Ref named, Ref function) {
  Ref home = map_get(homes, named);
  if (home ? home == function : ir_node(ir, named)->id != 0) return;
  ir_each_attribute (ir, attribute, named)
    if (ir_op(ir, attribute) == OpName) ir_detach(ir, attribute);
}

void drop_inlined_names(Ir *ir, const Map *homes) {
  ir_each (ir, ref, ir->functions) {
    const Function *function = ir_function(ir, ref);
    if (!function->blocks.count) continue;
    ir_each (ir, block, function->blocks) drop_name_if_inlined(ir, homes, block, ref);
    ir_each_local (ir, variable, function) drop_name_if_inlined(ir, homes, variable, ref);
  }
}
