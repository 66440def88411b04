/* Moves a computation out of a loop when its operands do not change in it.
 *
 * Needs: CFG. Keeps: CFG.
 * It then runs even if its branch is never taken, which is harmless where it has no effects: poison that nothing uses
 * does nothing. One that may have undefined behaviour, or is convergent, moves only if every invocation that enters the
 * loop is sure to run it, or if it loads what is sure to be there.
 *
 * A moved value holds its registers for the whole loop, and one from a branch may be computed in vain. So in the
 * recipes each loop has a budget for both, and what is costly never leaves a branch. */
#include "analysis/counters.h"
#include "analysis/effects.h"
#include "analysis/memory.h"
#include "analysis/pressure.h"
#include "opt/loops.h"

enum {
  MAX_HOISTED_REGISTERS = 32, /* for one loop */
  MAX_GAMBLED_COST = 64,      /* of all that leaves the branches of one loop */
  MAX_GAMBLED_STEP = 12,      /* and of each instruction */
  MAX_COMPARED_MEMBERS = 256, /* it takes a search to find a member's offset */
};

typedef struct Hoister {
  Ir *ir;
  bool weighs;
  /* For a loop's header, the registers that were added to the loop. For a hoisted value, those that it holds until a
   * user follows it. For a buffer, the load of its furthest member so far. */
  Marks marks;
  Map gambled; /* from a loop's header to the cost of what left its branches */
  bool changed;
} Hoister;

/* The block whose end can take the loop's invariants, or 0. */
static Ref landing_of(const Ir *ir, Ref header) {
  Ref block = ir_block(ir, header)->idom;
  return block && ir_block(ir, block)->loop == outer_loop(ir, header) ? block : 0;
}

static bool is_invariant(const Ir *ir, Ref inst, Ref header) {
  Span args = ir_args(ir, inst);
  for (uint32_t i = 0; i < args.count; i++)
    if (ir_is_in_block(ir, args.items[i]) && ir_construct_contains(ir, header, ir_parent(ir, args.items[i])))
      return false;
  return true;
}

/* Whether it gives the same result wherever it runs, though perhaps it may not run just anywhere. */
static bool is_repeatable(const Ir *ir, Ref inst, Effects effects) {
  if (ir_op(ir, inst) == OpLoad) return (effects & OP_IMPURE) == OP_READS && loads_read_only(ir, inst);
  return !(effects & OP_IMPURE) && ir_op(ir, inst) != OpPhi && ir_op(ir, inst) != OpSampledImage;
}

/* ---- What is sure to be there ---- */

/* The block of a single buffer whose member the instruction loads, or 0. */
static Ref loaded_block(const Ir *ir, Ref load, uint64_t *member) {
  Ref chain = ir_op(ir, load) == OpLoad ? load_pointer(ir, load) : 0, variable = chain_base(ir, chain);
  bool is_member = op_is_access_chain(ir_op(ir, chain)) && ir_op(ir, variable) == OpVariable &&
                   ir_has_flag(ir, ir_pointee(ir, variable), NODE_BLOCK | NODE_BUFFER_BLOCK) &&
                   ir_constant_bits(ir, ir_arg(ir, chain, CHAIN_INDEXES), member);
  return is_member && !ir_parent(ir, variable) ? variable : 0;
}

static void note_furthest_load(Hoister *hoister, Ref inst) {
  const Ir *ir = hoister->ir;
  uint64_t member, furthest;
  Ref variable = loaded_block(ir, inst, &member), earlier = mark_of(hoister->marks, variable);
  if (variable && (!loaded_block(ir, earlier, &furthest) || furthest < member ||
                   !ir_dominates(ir, ir_parent(ir, earlier), ir_parent(ir, inst))))
    set_mark(hoister->marks, variable, inst);
}

/* A buffer may be bound in part, or not at all. But one that was read further on holds all that comes before. */
static bool is_readable_in(const Hoister *hoister, Ref load, Ref block) {
  const Ir *ir = hoister->ir;
  if (is_always_readable(ir, load_pointer(ir, load))) return true;
  uint64_t member, furthest;
  Ref variable = loaded_block(ir, load, &member), earlier = mark_of(hoister->marks, variable);
  Ref type = ir_pointee(ir, variable);
  if (!loaded_block(ir, earlier, &furthest) || !ir_dominates(ir, ir_parent(ir, earlier), block) ||
      ir_arg_count(ir, type) > MAX_COMPARED_MEMBERS || !has_fixed_place(ir, load_pointer(ir, load)))
    return false;
  Ref offset = ir_find_decoration(ir, type, (int32_t)member, DecorationOffset);
  Ref reached = ir_find_decoration(ir, type, (int32_t)furthest, DecorationOffset);
  return offset && reached && ir_attribute_value(ir, offset) < ir_attribute_value(ir, reached);
}

static bool may_speculate(const Hoister *hoister, Ref inst, Effects effects, Ref landing) {
  const Ir *ir = hoister->ir;
  if (op_is_access_chain(ir_op(ir, inst))) return has_fixed_place(ir, inst);
  if (effects & OP_GUARDED || is_convergent(ir, inst)) return false;
  return ir_op(ir, inst) == OpLoad ? is_readable_in(hoister, inst, landing) : !effects;
}

/* ---- Whether it pays ---- */

static bool runs_on_every_trip(const Ir *ir, Ref block, Ref loop) {
  Ref target = ir_block(ir, loop)->continue_target;
  return ir_dominates(ir, block, target) || (ir_block(ir, block)->header == loop && ir_dominates(ir, target, block));
}

/* Books the value's registers on the loop, if they fit. Operands that were hoisted for it give theirs back. */
static bool take_registers(Hoister *hoister, Ref inst, Ref loop) {
  const Ir *ir = hoister->ir;
  Span args = ir_args(ir, inst);
  uint32_t needed = registers_for(ir, ir_type(ir, inst)), held = mark_of(hoister->marks, loop), freed = 0;
  for (uint32_t i = 0; i < args.count; i++)
    if (ir_parent(ir, args.items[i])) freed += mark_of(hoister->marks, args.items[i]);
  held = held - MIN(held, freed) + needed;
  if (held > MAX_HOISTED_REGISTERS) return false;
  for (uint32_t i = 0; i < args.count; i++)
    if (ir_parent(ir, args.items[i])) set_mark(hoister->marks, args.items[i], 0);
  set_mark(hoister->marks, loop, held);
  set_mark(hoister->marks, inst, needed);
  return true;
}

static bool pays_to_hoist(Hoister *hoister, Ref inst, Ref block, Ref loop) {
  Ir *ir = hoister->ir;
  if (runs_on_every_trip(ir, block, loop)) return take_registers(hoister, inst, loop);
  uint32_t size = MAX(registers_for(ir, ir_type(ir, inst)), registers_for(ir, ir_type(ir, unary_operand(ir, inst))));
  uint32_t cost = ir_row(ir, inst)->cost * size, gambled = map_get(&hoister->gambled, loop) + cost;
  if (cost > MAX_GAMBLED_STEP || gambled > MAX_GAMBLED_COST || !take_registers(hoister, inst, loop)) return false;
  if (gambled) map_put(ir->scratch, &hoister->gambled, loop, gambled);
  return true;
}

/* ---- The walk ---- */

static void hoist_inst(Hoister *hoister, Ref inst, Effects effects, bool is_certain) {
  Ir *ir = hoister->ir;
  Ref block = ir_parent(ir, inst);
  for (Ref loop = ir_block(ir, block)->loop; loop; loop = outer_loop(ir, loop), is_certain = false) {
    Ref landing = landing_of(ir, loop);
    if (!landing || !is_invariant(ir, inst, loop) || !is_repeatable(ir, inst, effects) ||
        (!is_certain && !may_speculate(hoister, inst, effects, landing)) ||
        (hoister->weighs && !pays_to_hoist(hoister, inst, block, loop)))
      break;
    block = landing;
  }
  if (block == ir_parent(ir, inst)) return;
  Cursor cursor = ir_before(ir, ir_terminator(ir, block));
  ir_move(&cursor, inst);
  hoister->changed = true;
}

/* Takes whether the block is sure to start once its loop's landing has run, and returns whether it is sure to end. */
static bool hoist_from_block(Hoister *hoister, Ref block, bool is_certain) {
  const Ir *ir = hoister->ir;
  for (Ref inst = ir_block(ir, block)->first, next; inst; inst = next) {
    next = ir_next(ir, inst);
    if (ir_block(ir, block)->loop) {
      Effects effects = effects_of(ir, inst);
      is_certain &= !(effects & OP_CLOBBERS);
      hoist_inst(hoister, inst, effects, is_certain);
    }
    if (ir_op(ir, inst) == OpLoad) note_furthest_load(hoister, inst);
  }
  return is_certain;
}

static bool falls_into(const Ir *ir, Ref block, Ref next) {
  Ref branch = ir_terminator(ir, block);
  return ir_op(ir, branch) == OpBranch && jump_target(ir, branch) == next;
}

/* Whether the first trip goes from the one block of a loop to the other. */
static bool first_trip_goes(const Ir *ir, Ref block, Ref next) {
  Ref branch = ir_terminator(ir, block), header = ir_block(ir, block)->loop;
  if (ir_op(ir, branch) != OpBranchConditional) return falls_into(ir, block, next);
  Loop loop = {header, .latch = ir_loop_latch(ir, header)};
  Comparison test;
  return comparison_of(ir, &loop, conditional_condition(ir, branch), &test) &&
         ir_arg(ir, branch, comparison_holds(&test, 0) ? CONDITIONAL_IF_TRUE : CONDITIONAL_IF_FALSE) == next;
}

static bool hoist_from_loops(Ir *ir, Function *function, bool weighs) {
  keep_analyses(function, ANALYSIS_CFG);
  if (!function->has_loops || !ir_is_structured(ir)) return false;
  Hoister hoister = {ir, weighs, ir_new_marks(ir)};
  Ref certain = 0; /* the block before, if it was sure to end */
  vec_each (Ref, ref, function->blocks) {
    const Block *block = ir_block(ir, *ref);
    if (!block->reachable) continue;
    bool is_certain = block->loop == *ref ? landing_of(ir, *ref) && falls_into(ir, landing_of(ir, *ref), *ref)
                                          : certain && !block->merge_of && first_trip_goes(ir, certain, *ref);
    certain = hoist_from_block(&hoister, *ref, is_certain) && block->loop ? *ref : 0;
  }
  return hoister.changed;
}

bool hoist_invariants(Ir *ir, Function *function) { return hoist_from_loops(ir, function, true); }

Ref add_preheader(Ir *ir, Function *function, Ref ref, Ref latch) {
  const Block *header = ir_block(ir, ref);
  Ref preheader = ir_add_block(ir, function);
  ir_set_branch(ir, preheader, ref);
  for (uint32_t i = 0; i < header->pred_count; i++)
    if (header->preds[i] != latch) ir_retarget(ir, header->preds[i], ref, preheader);
  if (header->merge_of) ir_block(ir, header->merge_of)->merge = preheader;
  if (header->continue_of && header->continue_of != ref) ir_block(ir, header->continue_of)->continue_target = preheader;
  ir_each_phi (ir, phi, ref) {
    Ref value = entry_value(ir, phi, latch);
    if (!value) value = add_phi_like(ir, preheader, phi, span_of(entry_args(ir, phi, latch)));
    ir_rewrite(ir, phi, OpPhi, LIST(value, preheader, ir_phi_value(ir, phi, latch), latch), NONE);
  }
  return preheader;
}

bool hoist_into_preheaders(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  if (!ir_is_structured(ir)) return false;
  bool changed = false;
  for (uint32_t at = 0, end = function->blocks.count; at < end; at++) {
    Ref block = function->blocks.items[at], latch = ir_is_loop(ir, block) ? ir_loop_latch(ir, block) : 0;
    if (!latch || (landing_of(ir, block) && falls_into(ir, landing_of(ir, block), block))) continue;
    add_preheader(ir, function, block, latch);
    changed = true;
  }
  require_cfg(ir, function);
  return hoist_from_loops(ir, function, false) || changed;
}
