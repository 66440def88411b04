/* Loads each image and sampler in the block that uses it, as section 2.16.1 demands. The other passes take a handle for
 * an ordinary value, and so merge, hoist and sink what uses it.
 *
 * Needs: CFG. Keeps: CFG.
 * A descriptor does not change, so to load it again gives the same handle. The new load runs just where its user does,
 * which asks as much of the descriptor's index. */
#include "opt/handles.h"

#include "analysis/memory.h"

typedef struct Reloader {
  Ir *ir;
  Marks latest;   /* for a pointer, its latest load; for an OpSampledImage, its latest copy */
  Words repeated; /* what has been copied, operands before their users */
} Reloader;

static bool is_handle_type(const Ir *ir, Ref type) {
  uint32_t kind = ir_op(ir, type);
  return kind == OpTypeImage || kind == OpTypeSampler || kind == OpTypeSampledImage;
}

static bool loads_handle(const Ir *ir, Ref value) {
  return ir_op(ir, value) == OpLoad && is_handle_type(ir, ir_type(ir, value)) &&
         holds_bound_handles(ir_storage_class(ir, load_pointer(ir, value)));
}

/* The same value, made in the user's block. */
static Ref made_beside(Reloader *reloader, Ref value, Ref user) {
  Ir *ir = reloader->ir;
  Ref block = ir_parent(ir, user);
  bool combines = ir_op(ir, value) == OpSampledImage && ir_op(ir, user) != OpSampledImage;
  if ((!combines && !loads_handle(ir, value)) || ir_parent(ir, value) == block) return value;
  Ref key = combines ? value : load_pointer(ir, value), copy = mark_of(reloader->latest, key);
  if (ir_parent(ir, copy) != block || ir_type(ir, copy) != ir_type(ir, value) ||
      (ir_node(ir, copy)->flags ^ ir_node(ir, value)->flags) & NODE_DECORATION_FLAGS) {
    Cursor cursor = ir_before(ir, user);
    ir_insert(&cursor, copy = ir_clone(ir, value));
    ir_node(ir, copy)->place = cursor.place;
    for (uint32_t i = 0; combines && i < ir_arg_count(ir, copy); i++)
      ir_set_arg(ir, copy, i, made_beside(reloader, ir_arg(ir, copy, i), copy));
    set_mark(reloader->latest, key, copy);
  }
  vec_push(ir->scratch, reloader->repeated, value);
  return copy;
}

static void count_operands(const Ir *ir, Marks uses, Ref inst, int step) {
  Span args = ir_args(ir, inst);
  for (uint32_t i = 0; i < args.count; i++)
    set_mark(uses, args.items[i], mark_of(uses, args.items[i]) + (uint32_t)step);
}

static void drop_unused_originals(Reloader *reloader, Function *function) {
  Ir *ir = reloader->ir;
  Marks uses = ir_new_marks(ir);
  ir_each_inst_of (ir, inst, function) count_operands(ir, uses, inst, 1);
  while (reloader->repeated.count) {
    Ref original = vec_pop(reloader->repeated);
    if (mark_of(uses, original) || ir_is_dead(ir, original)) continue;
    if (ir_op(ir, original) == OpLoad && access_is_volatile(ir, original)) continue;
    count_operands(ir, uses, original, -1);
    ir_remove(ir, original);
  }
}

static bool reload_in_function(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  if (function->blocks.count == 1) return false;
  Reloader reloader = {ir, ir_new_marks(ir)};
  ir_each_inst_of (ir, inst, function) {
    /* All that can take a handle needs a valid descriptor, but for what only passes it on or names it. */
    if (!ir_is(ir, inst, OP_OPAQUE & ~OP_STAYS) || !ir_block(ir, inst_block)->reachable) continue;
    if (loads_handle(ir, inst)) set_mark(reloader.latest, load_pointer(ir, inst), inst);
    for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++)
      ir_set_arg(ir, inst, i, made_beside(&reloader, ir_arg(ir, inst, i), inst));
  }
  if (!reloader.repeated.count) return false;
  drop_unused_originals(&reloader, function);
  return true;
}

static bool has_handle_types(const Ir *ir) {
  ir_each (ir, global, ir->globals)
    if (is_handle_type(ir, global)) return true;
  return false;
}

void reload_handles(Ir *ir) {
  if (has_handle_types(ir)) run_on_functions(ir, "reload handles", reload_in_function);
}
