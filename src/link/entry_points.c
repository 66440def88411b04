/* Keeps each entry point what it was in its own module: one of its name, with its size of workgroup.
 *
 * A WorkgroupSize constant overrides the size of every entry point in its module. So it keeps that meaning only if all
 * the inputs with workgroups had this one; otherwise execution modes take its place. */
#include "link/linker.h"

static const char *entry_point_name(const Ir *ir, Ref entry_point) {
  return ir_string(ir, entry_point, ENTRY_POINT_MODEL + 1);
}

void check_entry_point_names(Linker *linker) {
  Ir *ir = linker->ir;
  Map seen = {0};
  ir_each (ir, entry_point, ir->entry_points) {
    Span identity = ir_literals(ir, entry_point);
    uint64_t key = hash_words(0, identity.items, identity.count);
    Ref other;
    while ((other = map_get(&seen, key)) && !span_equal(ir_literals(ir, other), identity)) key++;
    if (other) {
      linker_error(linker, NULL, "the %s entry point '%s' is in both %s and %s",
                   entry_name(grammar_find(KindExecutionModel, entry_point_model(ir, entry_point))),
                   entry_point_name(ir, entry_point), linker_origin(linker, other), linker_origin(linker, entry_point));
    } else {
      map_put(ir->scratch, &seen, key, entry_point);
    }
  }
}

static bool has_workgroups(const Ir *ir, Ref entry_point) {
  uint32_t model = entry_point_model(ir, entry_point);
  return model == ExecutionModelGLCompute || model == ExecutionModelTaskNV || model == ExecutionModelMeshNV ||
         model == ExecutionModelTaskEXT || model == ExecutionModelMeshEXT;
}

static bool is_workgroup_size(const Ir *ir, Ref global) {
  uint32_t built_in;
  return opcode_is_constant(ir_op(ir, global)) && ir_decoration_value(ir, global, DecorationBuiltIn, &built_in) &&
         built_in == BuiltInWorkgroupSize;
}

/* 0 if no mode can say it. Vulkan takes LocalSizeId for sure only where it takes SPIR-V 1.6. */
static Ref make_size_mode(Ir *ir, Ref function, Ref size) {
  enum { AXES = 3 };
  uint32_t args[1 + AXES] = {function}, literals[1 + AXES] = {ExecutionModeLocalSize};
  bool is_known = true;
  for (uint32_t axis = 0; axis < AXES; axis++) {
    uint64_t bits;
    args[1 + axis] = ir_constant_part(ir, size, axis);
    if (!args[1 + axis]) return 0;
    is_known &= ir_constant_bits(ir, args[1 + axis], &bits);
    literals[1 + axis] = (uint32_t)bits;
  }
  if (is_known) return ir_make(ir, OpExecutionMode, 0, LIST(function), (Span){literals, 1 + AXES});
  if (ir->version < 0x10600) return 0;
  return ir_make(ir, OpExecutionModeId, 0, (Span){args, 1 + AXES}, LIST(ExecutionModeLocalSizeId));
}

static void state_sizes_as_modes(Linker *linker, const Ref *size_in) {
  Ir *ir = linker->ir;
  Marks is_sized = ir_new_marks(ir);
  Words modes = {0};
  ir_each (ir, entry_point, ir->entry_points) {
    Ref function = entry_point_function(ir, entry_point), size = size_in[linker_unit_of(linker, entry_point)];
    if (!size || !has_workgroups(ir, entry_point) || add_mark(is_sized, function, true)) continue;
    Ref mode = make_size_mode(ir, function, size);
    if (mode) {
      vec_push(ir->scratch, modes, mode);
    } else {
      linker_error(linker, "specialize that module first, or compile it for SPIR-V 1.6",
                   "the specializable WorkgroupSize of '%s' in %s would apply to the other modules' entry points too",
                   entry_point_name(ir, entry_point), linker_origin(linker, entry_point));
    }
  }
  ir_each (ir, mode, ir->modes)
    if (is_marked(is_sized, mode_function(ir, mode)) &&
        (mode_kind(ir, mode) == ExecutionModeLocalSize || mode_kind(ir, mode) == ExecutionModeLocalSizeId))
      ir_remove(ir, mode);
  words_append(ir->arena, &ir->modes, modes.items, modes.count);
}

void keep_workgroup_sizes(Linker *linker) {
  Ir *ir = linker->ir;
  Ref *size_in = arena_zeroed_array(ir->scratch, Ref, linker->units.count), common = 0;
  /* Those that were merged into another's count for their own module. */
  vec_each (Ref, global, ir->globals)
    if (is_workgroup_size(ir, ir_resolve(ir, *global)))
      size_in[linker_unit_of(linker, *global)] = ir_resolve(ir, *global);
  bool is_first = true, all_agree = true;
  ir_each (ir, entry_point, ir->entry_points) {
    if (!has_workgroups(ir, entry_point)) continue;
    Ref size = size_in[linker_unit_of(linker, entry_point)];
    all_agree &= is_first || size == common;
    common = size;
    is_first = false;
  }
  if (is_first) return;
  if (!all_agree) state_sizes_as_modes(linker, size_in);
  ir_each (ir, global, ir->globals)
    if (is_workgroup_size(ir, global) && !(all_agree && global == common)) ir_undecorate(ir, global, DecorationBuiltIn);
}
