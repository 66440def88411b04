/* HLSL passes an attribute's value to EvaluateAttributeAt..., where SPIR-V wants a pointer to the input. */
#include "analysis/memory.h"
#include "legalize/choice.h"
#include "legalize/legalize.h"

enum { MAX_TRACED_INSTRUCTIONS = 64 };

static bool is_interpolation(const Ir *ir, Ref inst) {
  return ir_op(ir, inst) >= OP_GLSL + GlslInterpolateAtCentroid &&
         ir_op(ir, inst) <= OP_GLSL + GlslInterpolateAtOffset && ir_arg_count(ir, inst);
}

typedef struct Tracer {
  Cursor cursor; /* before the interpolation */
  uint32_t steps;
} Tracer;

/* A pointer to the input that the value is a load of, or a part of such a load; else 0. */
static Ref input_pointer(Tracer *tracer, Ref value) {
  Ir *ir = tracer->cursor.ir;
  Ref source = ir_arg(ir, value, 0);
  if (++tracer->steps > MAX_TRACED_INSTRUCTIONS) return 0;
  if (ir_op(ir, value) == OpLoad) return ir_storage_class(ir, source) == StorageClassInput ? source : 0;
  Ref base = ir_op(ir, value) == OpCompositeExtract ? input_pointer(tracer, source) : 0;
  if (!base) return 0;
  Words args = {0};
  Span indexes = ir_literals(ir, value);
  vec_push(ir->scratch, args, base);
  for (uint32_t i = 0; i < indexes.count; i++) vec_push(ir->scratch, args, ir_uint(ir, indexes.items[i]));
  Ref type = ir_pointer_type(ir, StorageClassInput, ir_type(ir, value));
  return ir_emit(&tracer->cursor, OpAccessChain, type, span_of(args), NONE);
}

/* Interpolates the inputs that the value is put together from, and puts those together instead. 0 if it is computed. */
static Ref interpolate(Tracer *tracer, Ref value) {
  Ir *ir = tracer->cursor.ir;
  uint32_t op = ir_op(ir, value);
  if (ir_is_constant(ir, value) || op == OpUndef) return value;
  Ref pointer = input_pointer(tracer, value), copy;
  if (pointer) {
    copy = ir_clone(ir, tracer->cursor.before);
    ir_node(ir, copy)->type = ir_type(ir, value);
    ir_set_arg(ir, copy, 0, pointer);
  } else {
    bool rearranges = op == OpVectorShuffle || op == OpCompositeConstruct || op == OpCompositeExtract ||
                      op == OpCompositeInsert || op == OpCopyObject || op == OpSelect;
    if (!rearranges || tracer->steps > MAX_TRACED_INSTRUCTIONS) return 0;
    copy = ir_clone(ir, value);
    for (uint32_t i = op == OpSelect; i < ir_arg_count(ir, value); i++) {
      bool repeats = op == OpVectorShuffle && i && ir_arg(ir, value, 0) == ir_arg(ir, value, i);
      Ref part = repeats ? ir_arg(ir, copy, 0) : interpolate(tracer, ir_arg(ir, value, i));
      if (!part) return 0;
      ir_set_arg(ir, copy, i, part);
    }
  }
  ir_insert(&tracer->cursor, copy);
  return copy;
}

bool fix_interpolants(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  bool changed = false;
  if (!ir_has_capability(ir, CapabilityInterpolationFunction)) return false;
  ir_each (ir, block, function->blocks) {
    ir_each_inst (ir, inst, block) {
      Ref operand = is_interpolation(ir, inst) ? ir_arg(ir, inst, 0) : 0;
      if (!operand || ir_is_pointer_type(ir, ir_type(ir, operand))) continue;
      Tracer tracer = {ir_before(ir, inst)};
      Ref pointer = input_pointer(&tracer, operand), result = pointer ? inst : interpolate(&tracer, operand);
      if (!result) {
        Ref origin = ir_op(ir, operand) == OpLoad ? pointer_root(ir, ir_arg(ir, operand, 0)) : operand;
        refuse_variable(ir, origin, inst, "it is interpolated, but is not a copy of an input");
      }
      if (pointer) ir_set_arg(ir, inst, 0, pointer);
      ir_replace(ir, inst, result);
      changed = true;
    }
  }
  return changed;
}

bool load_copied_interpolants(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  bool changed = false;
  if (!ir_has_capability(ir, CapabilityInterpolationFunction)) return false;
  ir_each (ir, block, function->blocks) {
    ir_each_inst (ir, inst, block) {
      Ref pointer = is_interpolation(ir, inst) ? ir_arg(ir, inst, 0) : 0;
      if (!ir_pointee(ir, pointer) || ir_storage_class(ir, pointer) == StorageClassInput) continue;
      Cursor cursor = ir_before(ir, inst);
      ir_set_arg(ir, inst, 0, ir_emit(&cursor, OpLoad, ir_pointee(ir, pointer), LIST(pointer), NONE));
      changed = true;
    }
  }
  return changed;
}
