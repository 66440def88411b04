/* Gives a function one return.
 *
 * Needs: nothing. Keeps: CFG.
 * The body goes inside a switch with a single case, and a return becomes a break out of it. A break leaves only the
 * innermost loop or switch, so a return inside one sets a flag, which a guard after it tests. An invocation that has
 * returned thus passes through nothing but guards. */
#include "opt/passes.h"

typedef struct Merger {
  Ir *ir;
  Function *function;
  Ref wrapper, exit, result, flag;
  Map guards; /* from a header to its guard */
  Words demoted;
} Merger;

static bool is_return(const Ir *ir, Ref block) {
  uint32_t op = ir_op(ir, ir_terminator(ir, block));
  return op == OpReturn || op == OpReturnValue;
}

/* The outermost construct that one break from this block can leave. */
static Ref breakable_around(const Merger *merger, Ref header) {
  const Ir *ir = merger->ir;
  if (header && ir_block(ir, header)->loop) return ir_block(ir, header)->loop;
  while (header && ir_op(ir, ir_terminator(ir, header)) != OpSwitch) header = ir_block(ir, header)->header;
  return header ? header : merger->wrapper;
}

static void demote_phis(Merger *merger, Ref block) {
  Ir *ir = merger->ir;
  Cursor start = ir_at_start(ir, block);
  ir_each_phi (ir, phi, block) {
    Ref variable = ir_add_carrier(ir, merger->function, ir_type(ir, phi));
    inherit(ir, variable, phi, KIN_PART);
    for (uint32_t i = 0; i < phi_count(ir, phi); i++) {
      if (!ir_block(ir, phi_pred_at(ir, phi, i))->reachable) continue;
      Cursor end = ir_before(ir, ir_terminator(ir, phi_pred_at(ir, phi, i)));
      ir_emit(&end, OpStore, 0, LIST(variable, phi_value_at(ir, phi, i)), NONE);
    }
    ir_rewrite(ir, phi, OpLoad, LIST(variable), NONE);
    vec_push(ir->scratch, merger->demoted, phi);
  }
  while (merger->demoted.count) ir_move(&start, vec_pop(merger->demoted));
}

/* Puts an empty guard in place of the construct's merge block. */
static Ref add_guard(Merger *merger, Ref header) {
  Ir *ir = merger->ir;
  Ref merge = ir_block(ir, header)->merge, guard = ir_add_block(ir, merger->function);
  const Block *block = ir_block(ir, merge);
  demote_phis(merger, merge);
  for (uint32_t i = 0; i < block->pred_count; i++)
    if (ir_block(ir, block->preds[i])->order < block->order) ir_retarget(ir, block->preds[i], merge, guard);
  ir_block(ir, header)->merge = guard;
  map_put(ir->scratch, &merger->guards, header, guard);
  return guard;
}

/* Where a break out of this construct must go for the return to carry on. */
static Ref way_out(Merger *merger, Ref header) {
  Ir *ir = merger->ir;
  if (header == merger->wrapper) return merger->exit;
  Ref first = map_get(&merger->guards, header);
  if (first) return first;
  Ref merge = ir_block(ir, header)->merge, guard = first = add_guard(merger, header);
  while (guard) {
    header = breakable_around(merger, ir_block(ir, header)->header);
    Ref outer = header == merger->wrapper ? merger->exit : map_get(&merger->guards, header);
    Ref outer_merge = ir_block(ir, header)->merge, unfinished = outer ? 0 : add_guard(merger, header);
    Cursor cursor = ir_at_end(ir, guard);
    cursor.place = ir_at_start(ir, merge).place;
    if (ir_block(ir, merge)->reachable) {
      Ref returned = ir_emit(&cursor, OpLoad, ir_bool_type(ir), LIST(merger->flag), NONE);
      ir_emit(&cursor, OpBranchConditional, 0, LIST(returned, outer | unfinished, merge), NONE);
    } else {
      ir_emit(&cursor, OpBranch, 0, LIST(outer | unfinished), NONE);
    }
    guard = unfinished;
    merge = outer_merge;
  }
  return first;
}

static void replace_return(Merger *merger, Ref block) {
  Ir *ir = merger->ir;
  Ref inst = ir_terminator(ir, block),
      header = merger->wrapper ? breakable_around(merger, ir_block(ir, block)->header) : 0;
  if (header != merger->wrapper && !merger->flag) {
    merger->flag = ir_add_carrier(ir, merger->function, ir_bool_type(ir));
    Cursor start = ir_before(ir, ir_terminator(ir, merger->wrapper));
    ir_emit(&start, OpStore, 0, LIST(merger->flag, ir_bool(ir, false)), NONE);
  }
  Cursor cursor = ir_before(ir, inst);
  if (merger->result && return_value(ir, inst))
    ir_emit(&cursor, OpStore, 0, LIST(merger->result, return_value(ir, inst)), NONE);
  if (header != merger->wrapper) ir_emit(&cursor, OpStore, 0, LIST(merger->flag, ir_bool(ir, true)), NONE);
  ir_set_branch(ir, block, way_out(merger, header));
}

static void add_exit(Merger *merger, uint32_t place) {
  Ir *ir = merger->ir;
  Ref type = ir_type(ir, merger->function->ref);
  Cursor cursor = {ir, merger->exit = ir_add_block(ir, merger->function), 0, place};
  if (ir_op(ir, type) == OpTypeVoid) {
    ir_emit(&cursor, OpReturn, 0, NONE, NONE);
    return;
  }
  merger->result = ir_add_carrier(ir, merger->function, type);
  Ref value = ir_emit(&cursor, OpLoad, type, LIST(merger->result), NONE);
  inherit(ir, merger->result, merger->function->ref, KIN_PART);
  ir_emit(&cursor, OpReturnValue, 0, LIST(value), NONE);
}

typedef bool ExitTest(const Ir *ir, Ref block);

/* The last of the exits; 0 if there is at most one, and that is outside every construct. */
static Ref last_exit_to_merge(Ir *ir, Function *function, ExitTest *is_exit) {
  require_cfg(ir, function);
  uint32_t count = 0;
  Ref last = 0;
  ir_each (ir, block, function->blocks) {
    if (!is_exit(ir, block)) continue;
    count++;
    last = block;
  }
  return count > 1 || (count && ir_block(ir, last)->header) ? last : 0;
}

bool force_one_return(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  Ref last = last_exit_to_merge(ir, function, is_return);
  if (!last) return false;
  Merger merger = {ir, function};
  add_exit(&merger, ir_node(ir, ir_terminator(ir, last))->place);
  if (ir_is_structured(ir)) {
    merger.wrapper = ir_entry_block(function);
    Ref body = ir_split_block(ir, ir_at_start(ir, merger.wrapper).before);
    ir_rewrite(ir, ir_terminator(ir, merger.wrapper), OpSwitch, LIST(ir_uint(ir, 0), body), NONE);
    ir_block(ir, merger.wrapper)->merge = merger.exit;
    require_cfg(ir, function);
  }
  for (uint32_t i = 0, blocks = function->blocks.count; i < blocks; i++) {
    Ref block = function->blocks.items[i];
    if (block != merger.exit && is_return(ir, block)) replace_return(&merger, block);
  }
  if (merger.flag) repair_dominance(ir, function);
  tidy_cfg(ir, function);
  run_on(ir, function, promote_misplaced);
  return true;
}

/* The legalizer frees a variable of the resource that it holds, but not of numbers that are only for storage. */
static bool is_excused(const Ir *ir, Ref type, bool will_be_legalized) {
  return will_be_legalized && !ir_has_flag(ir, type, TYPE_STORAGE_ONLY);
}

static bool can_merge_exits(Ir *ir, Function *function, ExitTest *is_exit, bool will_be_legalized) {
  if (!last_exit_to_merge(ir, function, is_exit)) return true;
  Merger probe = {ir, function};
  bool needs_guards = false;
  vec_each (Ref, block, function->blocks)
    needs_guards |= is_exit(ir, *block) && breakable_around(&probe, ir_block(ir, *block)->header);
  if (needs_guards)
    ir_each_inst_of (ir, inst, function)
      if (ir_type(ir, inst) && ir_parent(ir, inst) != ir_entry_block(function) &&
          !is_excused(ir, ir_type(ir, inst), will_be_legalized) && !can_repair_uses_of(ir, inst))
        return false;
  Ref type = ir_type(ir, function->ref);
  return is_excused(ir, type, will_be_legalized) || ir_type_may_pass(ir, type, THROUGH_VARIABLE) ||
         ir_type_may_pass(ir, type, THROUGH_PHI);
}

bool can_merge_returns(Ir *ir, Function *function, bool will_be_legalized) {
  return can_merge_exits(ir, function, is_return, will_be_legalized);
}

bool merge_returns(Ir *ir, Function *function) {
  keep_analyses(function, ANALYSIS_CFG);
  bool will_be_legalized =
      job_option(ir->job, SPRY_OPTION_SKIP_VALIDATION) || job_option(ir->job, SPRY_OPTION_BEFORE_HLSL_LEGALIZATION);
  return can_merge_returns(ir, function, will_be_legalized) && force_one_return(ir, function);
}

/* ---- Dead ends ---- */

static bool is_dead_end(const Ir *ir, Ref block) {
  return ir_block(ir, block)->reachable && ir_op(ir, ir_terminator(ir, block)) == OpUnreachable;
}

static bool is_return_or_dead_end(const Ir *ir, Ref block) { return is_return(ir, block) || is_dead_end(ir, block); }

bool can_return_from_dead_ends(Ir *ir, Function *function, bool will_be_legalized) {
  require_cfg(ir, function);
  bool has_dead_end = false;
  vec_each (Ref, block, function->blocks) has_dead_end |= is_dead_end(ir, *block);
  if (!has_dead_end) return true;
  /* The legalizer takes an undefined resource for one that is never used. */
  Ref type = ir_type(ir, function->ref);
  return (is_excused(ir, type, will_be_legalized) || ir_type_allows_constant(ir, type)) &&
         can_merge_exits(ir, function, is_return_or_dead_end, will_be_legalized);
}

bool return_from_dead_ends(Ir *ir, Function *function) {
  Ref type = ir_type(ir, function->ref);
  bool changed = false, is_void = ir_op(ir, type) == OpTypeVoid;
  require_cfg(ir, function);
  vec_each (Ref, block, function->blocks) {
    if (!is_dead_end(ir, *block)) continue;
    ir_rewrite(ir, ir_terminator(ir, *block), is_void ? OpReturn : OpReturnValue,
               is_void ? NONE : LIST(ir_undef(ir, type)), NONE);
    changed = true;
  }
  return changed;
}
