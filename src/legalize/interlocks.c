/* A front end brackets every access to a rasterizer-ordered view, but a fragment shader may begin and end its critical
 * section only once. */
#include "ir/uses.h"
#include "legalize/legalize.h"

enum { BEGINS = 1, ENDS = 2 };

static uint32_t own_markers(const Ir *ir, Ref inst) {
  return ir_op(ir, inst) == OpBeginInvocationInterlockEXT ? BEGINS
         : ir_op(ir, inst) == OpEndInvocationInterlockEXT ? ENDS
                                                          : 0;
}

typedef struct Section {
  Words markers; /* those instructions, and the calls that lead to one, in order */
  uint32_t kinds;
  bool is_in_loop_or_call;
} Section;

/* Functions are marked with the kinds that they lead to. */
static Section find_section(Ir *ir, Marks kinds_of, Function *function) {
  Section section = {0};
  require_cfg(ir, function);
  ir_each (ir, block, function->blocks) {
    ir_each_inst (ir, inst, block) {
      bool is_call = ir_op(ir, inst) == OpFunctionCall;
      uint32_t kinds = is_call ? mark_of(kinds_of, ir_arg(ir, inst, 0)) : own_markers(ir, inst);
      if (!kinds) continue;
      vec_push(ir->scratch, section.markers, inst);
      section.kinds |= kinds;
      section.is_in_loop_or_call |= is_call || ir_block(ir, block)->loop;
    }
  }
  return section;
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

static bool is_well_placed(const Ir *ir, const Section *section) {
  return !section->is_in_loop_or_call && section->markers.count == 2 &&
         own_markers(ir, section->markers.items[0]) == BEGINS && own_markers(ir, section->markers.items[1]) == ENDS;
}

bool place_interlocks(Ir *ir) {
  if (!ir_has_capability(ir, CapabilityFragmentShaderPixelInterlockEXT) &&
      !ir_has_capability(ir, CapabilityFragmentShaderSampleInterlockEXT) &&
      !ir_has_capability(ir, CapabilityFragmentShaderShadingRateInterlockEXT))
    return false;
  Words roots = {0};
  Map is_root = {0};
  ir_each (ir, entry_point, ir->entry_points) {
    if (ir_literal(ir, entry_point, 0) != ExecutionModelFragment) continue;
    vec_push(ir->scratch, roots, ir_arg(ir, entry_point, 0));
    map_put(ir->scratch, &is_root, vec_last(roots), true);
  }
  Words order = ir_call_order(ir, ir->scratch, span_of(roots));
  bool changed = false;
  Marks kinds_of = ir_new_marks(ir);
  vec_each (Ref, ref, order) {
    Function *function = ir_function(ir, *ref);
    Section section = find_section(ir, kinds_of, function);
    if (!section.kinds || (map_get(&is_root, *ref) && is_well_placed(ir, &section))) continue;
    if (map_get(&is_root, *ref)) {
      uint32_t from = ir_block(ir, ir_parent(ir, vec_last(section.markers)))->order;
      if (section.kinds & BEGINS) from = add_begin(ir, function, section.markers.items[0]);
      if (section.kinds & ENDS) add_ends(ir, function, from, vec_last(section.markers));
    }
    set_mark(kinds_of, *ref, section.kinds);
    vec_each (Ref, marker, section.markers)
      if (own_markers(ir, *marker)) ir_remove(ir, *marker);
    changed = true;
  }
  return changed;
}
