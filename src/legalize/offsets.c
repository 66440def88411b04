/* Marks for unrolling the loops that a texel offset depends on. Vulkan wants the offset of anything but a gather to be
 * constant, and HLSL compilers take a loop of known length as good enough, whatever its hint says.
 *
 * Needs locals promoted as far as they can be. It follows each offset back to the phis of loop headers. If one depends
 * on anything that unrolling cannot settle, the function stays as it is. Only hints change, so results cannot. */
#include "analysis/memory.h"
#include "base/bits.h"
#include "legalize/legalize.h"

typedef struct OffsetSources {
  Ir *ir;
  Marks seen;
  Marks stores; /* from a local variable to a store into it, and from each store to another */
  Words stack, loops;
} OffsetSources;

Ref restricted_offset(const Ir *ir, Ref inst) {
  uint32_t op = ir_op(ir, inst), mask = texel_mask(ir, inst);
  bool gathers = op_form(op) == FORM_GATHER || op == OpImageDrefGather || op == OpImageSparseDrefGather;
  if (!op_has(op, OP_READS_TEXEL) || gathers || !(mask & ImageOperandsOffset)) return 0;
  if (job_option(ir->job, SPRY_OPTION_ALLOW_OFFSET_TEXTURE_OPERAND)) return 0;
  uint32_t earlier = count_ones(mask & (ImageOperandsOffset - 1)) + ((mask & ImageOperandsGrad) != 0);
  return ir_arg(ir, inst, op_row(op)->fixed_args + earlier);
}

static void reach_source(OffsetSources *sources, Ref value) {
  if (value && !add_mark(sources->seen, value, true)) vec_push(sources->ir->scratch, sources->stack, value);
}

/* Returns false if the value is known only at run time. */
static bool follow_source(OffsetSources *sources, Ref value) {
  Ir *ir = sources->ir;
  uint32_t op = ir_op(ir, value);
  if (ir_is_constant(ir, value) || op == OpUndef || op == OpLabel) return true;
  if (op == OpVariable) {
    for (Ref store = mark_of(sources->stores, value); store; store = mark_of(sources->stores, store))
      reach_source(sources, store);
    return ir_storage_class(ir, value) == StorageClassFunction || ir_storage_class(ir, value) == StorageClassPrivate;
  }
  if (!ir_is_in_block(ir, value) || ir_is(ir, value, OP_CLOBBERS | OP_QUAD | OP_SUBGROUP)) return false;
  Ref block = ir_parent(ir, value);
  if (op == OpPhi && ir_is_loop(ir, block)) {
    vec_push(ir->scratch, sources->loops, block);
  } else if (op == OpPhi && ir_block(ir, block)->idom) {
    reach_source(sources, ir_terminator(ir, ir_block(ir, block)->idom)); /* the branch that picks its value */
  }
  for (uint32_t i = 0; i < ir_arg_count(ir, value); i++) reach_source(sources, ir_arg(ir, value, i));
  return true;
}

bool mark_loops_that_feed_offsets(Ir *ir, Function *function) {
  static const uint32_t unroll = LoopControlUnroll;
  keep_analyses(function, ANALYSIS_CFG);
  if (!function->has_loops) return false;
  OffsetSources sources = {ir, ir_new_marks(ir), ir_new_marks(ir)};
  ir_each_inst_of (ir, inst, function) {
    reach_source(&sources, restricted_offset(ir, inst));
    if (ir_op(ir, inst) != OpStore) continue;
    Ref variable = pointer_root(ir, store_pointer(ir, inst));
    set_mark(sources.stores, inst, mark_of(sources.stores, variable));
    set_mark(sources.stores, variable, inst);
  }
  while (sources.stack.count)
    if (!follow_source(&sources, vec_pop(sources.stack))) return false;
  vec_each (Ref, header, sources.loops) ir_block(ir, *header)->control = (Span){&unroll, 1};
  return sources.loops.count;
}
