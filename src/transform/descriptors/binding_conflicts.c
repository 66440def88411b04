/* Raises bindings until no entry point uses two variables with the same one.
 *
 * Variables are taken in the order of their bindings, and each gets the lowest from its own on that is free in all the
 * entry points that use it. So their order stays, and a module without conflicts is unchanged. */
#include "base/sort.h"
#include "transform/descriptors/descriptors.h"
#include "transform/variables.h"

typedef struct Resource {
  Ref variable;
  DescriptorSlot slot;
  bool is_sampler;
  Words entry_points; /* the numbers of those that use it */
} Resource;

static bool comes_before(const void *context, const void *left, const void *right) {
  (void)context;
  const Resource *a = left, *b = right;
  if (a->slot.set != b->slot.set) return a->slot.set < b->slot.set;
  return a->slot.binding != b->slot.binding ? a->slot.binding < b->slot.binding : a->is_sampler < b->is_sampler;
}

static void note_uses_among(Ir *ir, Span refs, Resource *resources, const Map *places, uint32_t entry_point) {
  for (uint32_t i = 0; i < refs.count; i++) {
    uint32_t place = map_get(places, refs.items[i]);
    if (!place) continue;
    Words *users = &resources[place - 1].entry_points;
    if (!users->count || vec_last(*users) != entry_point) vec_push(ir->scratch, *users, entry_point);
  }
}

/* To Vulkan, a variable that the entry point only lists is used too. */
static void note_uses(Ir *ir, Resource *resources, const Map *places, uint32_t number) {
  Ref entry_point = ir->entry_points.items[number];
  note_uses_among(ir, entry_point_variables(ir, entry_point), resources, places, number);
  Words functions = ir_call_order(ir, ir->scratch, LIST(entry_point_function(ir, entry_point)));
  ir_each (ir, function, functions)
    ir_each_inst_of (ir, inst, ir_function(ir, function))
      note_uses_among(ir, ir_args(ir, inst), resources, places, number);
}

bool resolve_binding_conflicts(Ir *ir) {
  Vec(Resource) resources = {0};
  Map places = {0};
  ir_each (ir, global, ir->globals) {
    DescriptorSlot slot;
    if (!read_descriptor_slot(ir, global, &slot)) continue;
    Ref type = held_type(ir, global);
    vec_push(ir->scratch, resources, (Resource){global, slot, ir_op(ir, innermost_element(ir, type)) == OpTypeSampler});
    map_put(ir->scratch, &places, global, resources.count);
  }
  if (!resources.count) return false;
  for (uint32_t i = 0; i < ir->entry_points.count; i++)
    if (!ir_is_dead(ir, ir->entry_points.items[i])) note_uses(ir, resources.items, &places, i);
  sort_stable(ir->scratch, resources.items, resources.count, sizeof(Resource), comes_before, NULL);
  /* For each entry point, the first binding that is free in the set that it last used. */
  struct Vacancy {
    uint32_t set;
    uint64_t binding;
  } *vacancies = arena_zeroed_array(ir->scratch, struct Vacancy, ir->entry_points.count);
  bool changed = false;
  vec_each (Resource, resource, resources) {
    uint64_t binding = resource->slot.binding;
    vec_each (uint32_t, user, resource->entry_points)
      if (vacancies[*user].set == resource->slot.set) binding = MAX(binding, vacancies[*user].binding);
    vec_each (uint32_t, user, resource->entry_points)
      vacancies[*user] = (struct Vacancy){resource->slot.set, binding + 1};
    advance_decoration(ir, resource->variable, DecorationBinding, binding - resource->slot.binding);
    changed |= binding != resource->slot.binding;
  }
  if (changed) warn_of_stale_reflection(ir);
  return changed;
}
