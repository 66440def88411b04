/* Gives each descriptor in an array or a struct a variable and a binding of its own.
 *
 * Needs: constant indexes, and no pointer to several descriptors passed on; else it refuses.
 * Each access then names one descriptor, and goes to that one's variable. A part's binding is the whole's plus the
 * number of descriptors before it, whether those are used or not, so that all shaders agree on it. */
#include "transform/descriptors/descriptors.h"
#include "transform/variable_parts.h"

/* A buffer's struct describes memory, and is one descriptor. */
static bool is_descriptor_struct(const Ir *ir, Ref type) {
  return ir_op(ir, type) == OpTypeStruct && ir_arg_count(ir, type) && !ir_has_decoration(ir, type, DecorationBlock) &&
         !ir_has_decoration(ir, type, DecorationBufferBlock) && !ir_find_decoration(ir, type, 0, DecorationOffset);
}

static bool is_sized_array(const Ir *ir, Ref type) { return ir_op(ir, type) == OpTypeArray && ir_part_count(ir, type); }

static bool is_either(const Ir *ir, Ref type) { return is_sized_array(ir, type) || is_descriptor_struct(ir, type); }

/* The arrays around a struct must go for the struct to go. */
static bool leads_to_struct(const Ir *ir, Ref type) {
  while (is_sized_array(ir, type)) type = array_type_element(ir, type);
  return is_descriptor_struct(ir, type);
}

/* Saturates. Also remembers, under the key (type, N), the count for a struct's first N members. */
static uint32_t count_bindings(PartSplitter *splitter, Ref type, uint32_t depth) {
  Ir *ir = splitter->ir;
  uint64_t count = map_get(&splitter->counts, type);
  if (count) return (uint32_t)count;
  check_resource_depth(ir, depth);
  if (is_sized_array(ir, type)) {
    count = (uint64_t)ir_part_count(ir, type) * count_bindings(splitter, array_type_element(ir, type), depth + 1);
  } else if (is_descriptor_struct(ir, type)) {
    for (uint32_t i = 0; i < ir_arg_count(ir, type); i++) {
      count += count_bindings(splitter, ir_arg(ir, type, i), depth + 1);
      map_put(ir->scratch, &splitter->counts, map_key(type, i + 1), (uint32_t)MIN(count, UINT32_MAX));
    }
  } else {
    count = 1;
  }
  count = MIN(count, UINT32_MAX);
  map_put(ir->scratch, &splitter->counts, type, (uint32_t)count);
  return (uint32_t)count;
}

static uint64_t bindings_before(PartSplitter *splitter, Ref type, uint32_t index) {
  if (ir_op(splitter->ir, type) == OpTypeArray)
    return (uint64_t)index * count_bindings(splitter, array_type_element(splitter->ir, type), 0);
  count_bindings(splitter, type, 0);
  return map_get(&splitter->counts, map_key(type, index));
}

static bool split_where(Ir *ir, bool (*splits)(const Ir *ir, Ref type)) {
  Words variables = {0};
  DescriptorSlot slot;
  ir_each (ir, global, ir->globals)
    if (read_descriptor_slot(ir, global, &slot) && splits(ir, ir_pointee(ir, global)) &&
        ir_storage_class(ir, global) != StorageClassAtomicCounter)
      vec_push(ir->scratch, variables, global);
  if (!variables.count) return false;
  PartSplitter splitter = {ir, ir_find_uses(ir, ir->scratch), splits, bindings_before};
  /* All of a variable that an entry point lists stays in its interface. */
  Map listed = {0};
  ir_each (ir, entry_point, ir->entry_points)
    for (uint32_t i = ENTRY_POINT_VARIABLES; i < ir_arg_count(ir, entry_point); i++)
      map_put(ir->scratch, &listed, ir_arg(ir, entry_point, i), true);
  vec_each (Ref, variable, variables) {
    bool keeps_all = job_option(ir->job, SPRY_OPTION_PRESERVE_BINDINGS) || map_get(&listed, *variable);
    split_into_parts(&splitter, *variable, keeps_all ? SPLIT_KEEPS_UNUSED : 0);
  }
  list_heirs(ir, &splitter.heirs);
  return true;
}

bool split_descriptors(Ir *ir) { return split_where(ir, is_either); }
bool split_descriptor_arrays(Ir *ir) { return split_where(ir, is_sized_array); }
bool split_descriptor_structs(Ir *ir) { return split_where(ir, leads_to_struct); }
