/* Makes every path through a fragment shader begin its critical section once, and then end it once, as
 * SPV_EXT_fragment_shader_interlock demands. A front end brackets each access to a rasterizer-ordered view instead.
 *
 * A shader that keeps the rule already is left as it is. In any other, one section outside all control flow takes the
 * place of those in it and in its callees. It holds all that they held, and a longer section only orders more. A return
 * from inside it gets an end, and one from before it gets an empty section. */
#include "ir/uses.h"
#include "legalize/legalize.h"

/* Where a path may be. */
enum { BEFORE_SECTION = 1, IN_SECTION = 2, AFTER_SECTION = 4 };

static bool is_interlock_marker(const Ir *ir, Ref inst) {
  return ir_op(ir, inst) == OpBeginInvocationInterlockEXT || ir_op(ir, inst) == OpEndInvocationInterlockEXT;
}

/* The markers, and the calls of functions that are marked as leading to one, in order. */
static Words find_interlock_markers(Ir *ir, Marks leads_to_marker, const Function *function) {
  Words markers = {0};
  ir_each_inst_of (ir, inst, function)
    if (is_interlock_marker(ir, inst) ||
        (ir_op(ir, inst) == OpFunctionCall && mark_of(leads_to_marker, call_callee(ir, inst))))
      vec_push(ir->scratch, markers, inst);
  return markers;
}

static bool keeps_interlock_rule(Ir *ir, const Function *function, Words markers) {
  vec_each (Ref, marker, markers)
    if (!is_interlock_marker(ir, *marker) || ir_block(ir, ir_parent(ir, *marker))->loop) return false;
  /* With no marker in a loop, a back edge brings nothing new. */
  uint8_t *phases = arena_zeroed_array(ir->scratch, uint8_t, function->blocks.count);
  phases[0] = BEFORE_SECTION;
  ir_each (ir, block, function->blocks) {
    uint8_t phase = phases[ir_block(ir, block)->order];
    ir_each_inst (ir, inst, block) {
      uint32_t op = ir_op(ir, inst);
      uint32_t wanted = op == OpBeginInvocationInterlockEXT ? BEFORE_SECTION
                        : op == OpEndInvocationInterlockEXT ? IN_SECTION
                        : op == OpReturn                    ? AFTER_SECTION
                                                            : phase;
      if (phase & ~wanted) return false;
      if (is_interlock_marker(ir, inst)) phase <<= 1;
    }
    Span targets = ir_successors(ir, block);
    for (uint32_t i = 0; i < targets.count; i++) phases[ir_block(ir, targets.items[i])->order] |= phase;
  }
  return true;
}

/* Such a block runs at most once, and every path that goes on past it goes through it. */
static bool is_on_spine(const Ir *ir, Ref ref) {
  const Block *block = ir_block(ir, ref);
  return block->reachable && !block->header && !block->loop;
}

/* Returns the order of the block that has it. */
static uint32_t add_begin(Ir *ir, const Function *function, Ref first) {
  uint32_t at = ir_block(ir, ir_parent(ir, first))->order;
  while (!is_on_spine(ir, function->blocks.items[at])) first = ir_terminator(ir, function->blocks.items[--at]);
  Cursor cursor = ir_before(ir, first);
  ir_emit(&cursor, OpBeginInvocationInterlockEXT, 0, NONE, NONE);
  return at;
}

static void add_ends(Ir *ir, const Function *function, uint32_t from, Ref last) {
  uint32_t last_order = ir_block(ir, ir_parent(ir, last))->order;
  for (uint32_t at = from; at < function->blocks.count; at++) {
    Ref block = function->blocks.items[at], branch = ir_terminator(ir, block);
    bool is_final = at >= last_order && is_on_spine(ir, block);
    if (!is_final && ir_op(ir, branch) != OpReturn) continue;
    Cursor cursor = !is_final ? ir_before(ir, branch) : at == last_order ? ir_after(ir, last) : ir_at_start(ir, block);
    ir_emit(&cursor, OpEndInvocationInterlockEXT, 0, NONE, NONE);
    if (is_final) return;
  }
}

static void add_empty_sections(Ir *ir, const Function *function, uint32_t up_to) {
  for (uint32_t at = 0; at < up_to; at++) {
    Cursor cursor = ir_before(ir, ir_terminator(ir, function->blocks.items[at]));
    if (ir_op(ir, cursor.before) != OpReturn) continue;
    ir_emit(&cursor, OpBeginInvocationInterlockEXT, 0, NONE, NONE);
    ir_emit(&cursor, OpEndInvocationInterlockEXT, 0, NONE, NONE);
  }
}

static void add_section(Ir *ir, const Function *function, Words markers) {
  uint32_t start = markers.count ? add_begin(ir, function, markers.items[0]) : function->blocks.count;
  add_empty_sections(ir, function, start);
  if (markers.count) add_ends(ir, function, start, vec_last(markers));
}

static bool is_interlock_mode(uint32_t mode) {
  return mode >= ExecutionModePixelInterlockOrderedEXT && mode <= ExecutionModeShadingRateInterlockUnorderedEXT;
}

bool place_interlocks(Ir *ir) {
  Words roots = {0};
  Marks is_root = ir_new_marks(ir), leads_to_marker = ir_new_marks(ir);
  ir_each (ir, mode, ir->modes)
    if (is_interlock_mode(mode_kind(ir, mode)) && !add_mark(is_root, mode_function(ir, mode), true))
      vec_push(ir->scratch, roots, mode_function(ir, mode));
  if (!roots.count) return false;
  Words order = ir_call_order(ir, ir->scratch, span_of(roots));
  bool changed = false;
  vec_each (Ref, ref, order) {
    Function *function = ir_function(ir, *ref);
    if (!function->blocks.count) continue;
    require_cfg(ir, function);
    Words markers = find_interlock_markers(ir, leads_to_marker, function);
    if (mark_of(is_root, *ref) ? keeps_interlock_rule(ir, function, markers) : !markers.count) continue;
    if (mark_of(is_root, *ref)) add_section(ir, function, markers);
    set_mark(leads_to_marker, *ref, true);
    vec_each (Ref, marker, markers)
      if (is_interlock_marker(ir, *marker)) ir_remove(ir, *marker);
    changed = true;
  }
  return changed;
}
