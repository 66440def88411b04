/* Moves each kill that a continue construct leads to into a function of its own.
 *
 * Needs: CFG.
 * A continue construct must reach its back edge, so a function with a kill cannot be inlined there. It can once the
 * kill is a call, and that ends the invocation all the same. */
#include "ir/uses.h"
#include "opt/passes.h"

static const uint16_t kills[] = {OpKill, OpTerminateInvocation, OpIgnoreIntersectionKHR, OpTerminateRayKHR};

static bool is_wrapper(const Ir *ir, const Function *function, Ref kill) {
  return !function->parameters.count && kill == ir_block(ir, ir_entry_block(function))->first;
}

static Ref function_that_only(Ir *ir, uint32_t terminator) {
  Function *function = ir_add_function(ir, ir_intern(ir, OpTypeFunction, 0, LIST(ir_void_type(ir)), NONE));
  function->control = FunctionControlDontInline; /* or the inliner would put the kill back before it moves the caller */
  Cursor cursor = ir_at_end(ir, ir_add_block(ir, function));
  ir_emit(&cursor, terminator, 0, NONE, NONE);
  return function->ref;
}

/* The return never runs; it keeps the rest of the continue construct reachable once this is inlined there. */
static void call_and_return(Ir *ir, Ref kill, Ref wrapper, Ref return_type) {
  Cursor cursor = ir_before(ir, kill);
  ir_emit(&cursor, OpFunctionCall, ir_type(ir, wrapper), LIST(wrapper), NONE);
  if (ir_op(ir, return_type) == OpTypeVoid) {
    ir_rewrite(ir, kill, OpReturn, NONE, NONE);
  } else if (ir_type_allows_constant(ir, return_type)) {
    ir_rewrite(ir, kill, OpReturnValue, LIST(ir_undef(ir, return_type)), NONE);
  } else {
    ir_rewrite(ir, kill, OpUnreachable, NONE, NONE);
  }
}

bool wrap_kills(Ir *ir) {
  Words callees = {0};
  ir_each (ir, function, ir->functions) {
    require_cfg(ir, ir_function(ir, function));
    ir_each_inst_of (ir, inst, ir_function(ir, function)) {
      if (ir_op(ir, inst) != OpFunctionCall || ir_op(ir, call_callee(ir, inst)) != OpFunction) continue;
      const Block *block = ir_block(ir, ir_parent(ir, inst));
      if (block->in_continue || block->continue_target == ir_parent(ir, inst))
        vec_push(ir->scratch, callees, call_callee(ir, inst));
    }
  }
  Words functions = ir_call_order(ir, ir->scratch, span_of(callees));
  bool changed = false;
  for (size_t i = 0; i < COUNT_OF(kills); i++) {
    Ref wrapper = 0;
    ir_each (ir, function, functions) {
      ir_each (ir, block, ir_function(ir, function)->blocks) {
        Ref kill = ir_terminator(ir, block);
        if (ir_op(ir, kill) != kills[i] || is_wrapper(ir, ir_function(ir, function), kill)) continue;
        if (!wrapper) wrapper = function_that_only(ir, kills[i]);
        call_and_return(ir, kill, wrapper, ir_type(ir, function));
        changed = true;
      }
    }
  }
  return changed;
}
