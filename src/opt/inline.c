/* Inlines calls.
 *
 * A function with one call is moved there, and its own calls are then inlined in place. Any other is finished and
 * cleaned up first, callees before callers, and copied to all but its last call. A callee is first given a single
 * return, so that its blocks nest inside the caller's constructs. A call stays where the callee may be replaced at link
 * time, where a decoration is about the function as it is, and where the copies would pass the budget. */
#include "analysis/memory.h"
#include "ir/implications.h"
#include "ir/uses.h"
#include "opt/passes.h"

enum {
  MAX_INLINED_INSTRUCTIONS = 1 << 22,
  /* When optimizing, copies may add so many instructions, and as many again as the module has. */
  GROWTH_FOR_A_MODULE = 1 << 15,
  MAX_INLINED_DEPTH = 256, /* of control flow, well inside the universal limit on nesting */
  MAX_CALLER_DEPTH = 1000, /* with a callee inside; just short of that limit */
};

typedef struct Callee {
  Function *function;
  uint32_t calls; /* that are left */
  uint32_t depth;
  uint64_t size;  /* once its own calls are inlined */
  bool is_pinned; /* used other than by calls */
  bool is_wanted; /* to be inlined wherever it can be */
  bool may_abort; /* has an exit that a continue construct may not hold, and that cannot become a return */
  bool is_surveyed, is_expanded;
} Callee;

typedef struct Site {
  Ref block;
  bool in_loop, in_continue;
} Site;

typedef struct Inliner {
  Ir *ir;
  InlinePolicy policy;
  Arena *arena;
  uint32_t nodes_before;
  uint64_t room; /* for instructions in copies */
  Callee *callees;
  Map numbers; /* from a function to 1 + its place in callees */
  Vec(Site) sites;
  Map splits;
  Words stranded; /* functions whose one call could not be inlined */
  bool prepares;  /* whether a function is cleaned up before it is copied */
} Inliner;

static Callee *callee_of(const Inliner *inliner, Ref function) {
  return &inliner->callees[map_get(&inliner->numbers, function) - 1];
}

/* Such a function is legal, or useful to a driver, only once it is inlined. */
static bool passes_resources(const Ir *ir, const Function *function, uint32_t flags) {
  for (uint32_t i = 0; i < ir_arg_count(ir, function->signature); i++) {
    Ref type = ir_arg(ir, function->signature, i);
    bool is_local_pointer =
        ir_op(ir, type) == OpTypePointer && pointer_type_storage_class(ir, type) == StorageClassFunction;
    if (ir_has_flag(ir, type, flags) && (!is_local_pointer || !i)) return true;
    if (ir_op(ir, type) == OpTypePointer && ir_has_flag(ir, pointer_type_pointee(ir, type), flags)) return true;
  }
  return false;
}

static bool takes_a_copy(const Ir *ir, const Function *function) {
  vec_each (Ref, parameter, function->parameters) {
    ir_each_attribute (ir, each, *parameter)
      if (ir_attribute_decoration(ir, each) == DecorationFuncParamAttr &&
          ir_attribute_value(ir, each) == FunctionParameterAttributeByVal)
        return true;
  }
  return false;
}

/* What a parameter says of its memory goes with the parameter, unless the argument's variable says so too. */
static bool loses_qualifiers(const Ir *ir, const Function *function, Ref call) {
  Span arguments = call_arguments(ir, call);
  for (uint32_t i = 0; ir->qualifiers && i < arguments.count; i++) {
    uint32_t qualifiers = ir_node(ir, function->parameters.items[i])->flags & ir->qualifiers;
    if (qualifiers & ~ir_node(ir, pointer_root(ir, arguments.items[i]))->flags) return true;
  }
  return false;
}

/* Whether it is about anything but the function's linkage. */
static bool has_binding_decoration(const Ir *ir, Ref function) {
  ir_each_attribute (ir, each, function) {
    int32_t decoration = ir_attribute_decoration(ir, each);
    if (decoration != NO_DECORATION && decoration != DecorationLinkageAttributes &&
        decoration_implies((uint32_t)decoration) & IMPLIES_WHOLE)
      return true;
  }
  return false;
}

/* An alias scope sets accesses apart within one call. Inlined, it would also set those of two calls apart. */
static bool has_alias_scopes(const Ir *ir, const Function *function) {
  if (!ir_has_extension(ir, "SPV_INTEL_memory_access_aliasing")) return false;
  ir_each_inst_of (ir, inst, function) {
    if (ir_has_decoration(ir, inst, DecorationAliasScopeINTEL) || ir_has_decoration(ir, inst, DecorationNoAliasINTEL))
      return true;
    for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++)
      if (ir_op(ir, ir_arg(ir, inst, i)) == OpAliasScopeListDeclINTEL) return true;
  }
  return false;
}

static bool may_inline(const Inliner *inliner, const Callee *callee, bool has_early_return) {
  Ir *ir = inliner->ir;
  Function *function = callee->function;
  if (!function->blocks.count || function->control & FunctionControlDontInline || callee->depth > MAX_INLINED_DEPTH)
    return false;
  if (ir_is_replaceable(ir, function->ref) || has_binding_decoration(ir, function->ref)) return false;
  if (inliner->policy == INLINE_TO_LEGALIZE) return !has_early_return || can_merge_returns(ir, function, true);
  if (takes_a_copy(ir, function) || has_alias_scopes(ir, function) ||
      (has_early_return && !can_merge_returns(ir, function, false)))
    return false;
  return inliner->policy != INLINE_OPAQUE || passes_resources(ir, function, TYPE_OPAQUE);
}

static void survey_operands(Inliner *inliner, Callee *caller, const Node *node, uint32_t depth) {
  for (uint32_t i = 0; i < node->arg_count; i++) {
    if (ir_op(inliner->ir, node_arg(inliner->ir, node, i)) != OpFunction) continue;
    Callee *callee = callee_of(inliner, node->words[i]);
    /* Callees come first, so one that is not surveyed yet closes a cycle. */
    callee->is_pinned |= node->op != OpFunctionCall || i || !callee->is_surveyed;
    if (!callee->is_surveyed) callee->depth = MAX_INLINED_DEPTH + 1;
    callee->calls++;
    if (callee->depth && depth + callee->depth > MAX_CALLER_DEPTH) callee->is_wanted = false;
    if (!caller || !callee->is_wanted) continue;
    caller->size = MIN(caller->size + callee->size, UINT32_MAX);
    caller->depth = MAX(caller->depth, depth + callee->depth);
    caller->may_abort |= callee->may_abort;
  }
}

static void survey(Inliner *inliner, Callee *callee) {
  Ir *ir = inliner->ir;
  Function *function = callee->function;
  require_cfg(ir, function);
  uint32_t *depths = arena_array(inliner->arena, uint32_t, function->blocks.count), returns = 0;
  ir_each (ir, ref, function->blocks) {
    const Block *block = ir_block(ir, ref);
    uint32_t depth = depths[block->order] = block->header ? depths[ir_block(ir, block->header)->order] + 1 : 0;
    uint32_t last = ir_op(ir, block->last);
    if (last == OpReturn || last == OpReturnValue) {
      returns += 1 + (block->header != 0);
    } else if (last != OpUnreachable) {
      callee->may_abort |= !ir_successors(ir, ref).count;
    }
    callee->depth = MAX(callee->depth, depth);
    ir_each_inst (ir, inst, ref) {
      const Node *node = ir_node(ir, inst);
      callee->size++;
      if (op_may_name_function(node->op) && node->op != OpExtInst) survey_operands(inliner, callee, node, depth);
    }
  }
  callee->depth += returns > 1;
  callee->is_surveyed = true;
  callee->is_wanted = may_inline(inliner, callee, returns > 1);
}

/* Each call starts afresh, so an initializer becomes a store, unless the variable may not be written. A variable lives
 * on from one trip of a loop to the next, which the callee's did not. Saying so spares a phi. */
static void hoist_variables(Ir *ir, Function *caller, Ref entry, bool in_loop) {
  Cursor start = ir_at_start(ir, entry),
         home = {ir, ir_entry_block(caller), ir_block(ir, ir_entry_block(caller))->first, 0};
  for (Ref variable = ir_block(ir, entry)->first, next; variable != start.before; variable = next) {
    next = ir_node(ir, variable)->next;
    uint32_t op = ir_op(ir, variable),
             initializer_at = op == OpVariable ? VARIABLE_INITIALIZER : UNTYPED_VARIABLE_INITIALIZER;
    if (op == OpStore) break;
    ir_move(&home, variable);
    ir_let_held_pointers_alias(ir, variable); /* it now outlives the call, and a promise about them does not */
    if (ir_has_decoration(ir, variable, DecorationNonWritable)) continue;
    Ref value = ir_arg(ir, variable, initializer_at), type = ir_pointee(ir, variable);
    if (value)
      ir_rewrite(ir, variable, op, (Span){ir_args(ir, variable).items, initializer_at}, ir_literals(ir, variable));
    if (!value && in_loop && ir_part_count(ir, type) && ir_type_allows_constant(ir, type)) value = ir_undef(ir, type);
    if (value) ir_emit(&start, OpStore, 0, LIST(variable, value), NONE);
  }
}

static void place_inside_call(Ir *ir, Ref call, Span blocks) {
  InlinedPlaces inlined = {.call = call, .arena = ir->scratch};
  for (uint32_t i = 0; i < blocks.count; i++) {
    ir_each_inst (ir, inst, blocks.items[i]) {
      ir_node(ir, inst)->place = ir_inlined_place(ir, &inlined, ir_node(ir, inst)->place);
      ir_each_record (ir, record, inst)
        ir_node(ir, record)->place = ir_inlined_place(ir, &inlined, ir_node(ir, record)->place);
    }
  }
}

static Words move_body(Inliner *inliner, Function *caller, Callee *callee, Ref call, Site site) {
  Ir *ir = inliner->ir;
  Function *function = callee->function;
  Words blocks = function->blocks;
  for (uint32_t i = 0; i < function->parameters.count; i++)
    ir_replace(ir, function->parameters.items[i], ir_arg(ir, call, CALL_ARGUMENTS + i));
  vec_each (Ref, ref, blocks) {
    const Block *block = ir_block(ir, *ref);
    ir_node(ir, *ref)->parent = caller->ref;
    Site inner = {*ref, site.in_loop || block->loop,
                  site.in_continue || block->in_continue || block->continue_target == *ref};
    if (!callee->is_expanded) vec_push(inliner->arena, inliner->sites, inner);
  }
  words_append(ir->arena, &caller->blocks, blocks.items, blocks.count);
  function->blocks = (Words){0};
  ir_remove(ir, function->ref);
  return blocks;
}

static Words copy_body(Ir *ir, Function *caller, const Function *function, Ref call) {
  Words blocks = {0};
  Marks stand_ins = ir_new_marks(ir);
  for (uint32_t i = 0; i < function->parameters.count; i++) {
    Ref parameter = function->parameters.items[i], argument = ir_arg(ir, call, CALL_ARGUMENTS + i);
    set_mark(stand_ins, parameter, argument);
    ir_pass_non_uniform(ir, ir_node(ir, parameter), argument);
  }
  ir_copy_blocks(ir, stand_ins, caller, span_of(function->blocks));
  vec_each (Ref, block, function->blocks) vec_push(ir->scratch, blocks, mark_of(stand_ins, *block));
  return blocks;
}

static void check_growth(const Inliner *inliner, uint64_t size) {
  if (size > MAX((uint64_t)inliner->nodes_before * 2, MAX_INLINED_INSTRUCTIONS))
    job_fail(inliner->ir->job, SPRY_ERROR_LIMIT, "inlining would grow the module past the limit of %u instructions",
             MAX_INLINED_INSTRUCTIONS);
}

/* Every path through a continue construct must come to the back edge, even one that is never taken. The callee may have
 * gained dead ends from its own calls since the survey. */
static bool fits_in_continue(const Inliner *inliner, Callee *callee) {
  if (!callee->may_abort)
    callee->may_abort =
        !can_return_from_dead_ends(inliner->ir, callee->function, inliner->policy == INLINE_TO_LEGALIZE);
  return !callee->may_abort;
}

static void inline_call(Inliner *inliner, Function *caller, Callee *callee, Ref call, Site site) {
  Ir *ir = inliner->ir;
  Scratch scratch = begin_scratch(ir);
  bool has_new_returns = site.in_continue && return_from_dead_ends(ir, callee->function);
  if (!callee->is_expanded || has_new_returns) run_on(ir, callee->function, force_one_return);
  require_cfg(ir, callee->function);
  check_growth(inliner, ir->node_count - inliner->nodes_before);
  bool moves = !--callee->calls && !callee->is_pinned;
  Words blocks = moves ? move_body(inliner, caller, callee, call, site) : copy_body(ir, caller, callee->function, call);
  if (ir->has_scopes) place_inside_call(ir, call, span_of(blocks));
  hoist_variables(ir, caller, blocks.items[0], site.in_loop && inliner->prepares);
  Ref rest = ir_begin_split(ir, ir_node(ir, call)->next, inliner->arena, &inliner->splits), result = 0;
  ir_set_branch(ir, site.block, blocks.items[0]);
  ir_node(ir, ir_terminator(ir, site.block))->place = ir_node(ir, call)->place;
  vec_each (Ref, block, blocks) {
    Ref last = ir_terminator(ir, *block);
    if (ir_op(ir, last) != OpReturn && ir_op(ir, last) != OpReturnValue) continue;
    result = return_value(ir, last);
    ir_set_branch(ir, *block, rest);
  }
  if (!result) result = ir_is_mere_name(ir, call) ? ir_lost_name(ir) : ir_undef(ir, ir_type(ir, call));
  ir_replace(ir, call, result);
  end_scratch(ir, scratch);
}

static void expand(Inliner *inliner, Callee *caller) {
  Ir *ir = inliner->ir;
  Function *function = caller->function;
  bool changed = false;
  caller->is_expanded = true;
  require_cfg(ir, function);
  vec_each (Ref, ref, function->blocks) {
    const Block *block = ir_block(ir, *ref);
    vec_push(inliner->arena, inliner->sites,
             (Site){*ref, block->loop, block->in_continue || block->continue_target == *ref});
  }
  while (inliner->sites.count) {
    Site site = vec_pop(inliner->sites);
    /* Backwards, so that splitting the block moves each instruction once. */
    for (Ref inst = ir_terminator(ir, site.block), previous; inst; inst = previous) {
      previous = ir_node(ir, inst)->prev;
      if (ir_op(ir, inst) != OpFunctionCall) continue;
      Callee *callee = callee_of(inliner, call_callee(ir, inst));
      if (!callee->is_wanted) continue;
      if ((site.in_continue && !fits_in_continue(inliner, callee)) ||
          (inliner->policy != INLINE_TO_LEGALIZE && loses_qualifiers(ir, callee->function, inst))) {
        if (!callee->is_expanded) vec_push(inliner->arena, inliner->stranded, callee->function->ref);
        continue;
      }
      inline_call(inliner, function, callee, inst, site);
      changed = true;
    }
  }
  if (!changed) return;
  ir_finish_splits(ir, function, &inliner->splits);
  inliner->splits = (Map){0};
  tidy_cfg(ir, function);
  if (ir->has_non_uniform) run_on(ir, function, spread_non_uniform);
}

static uint32_t size_in_words(const Ir *ir, const Function *function) {
  uint32_t words = 0;
  ir_each (ir, block, function->blocks) {
    words += ir_block(ir, block)->merge ? 5 : 2;
    ir_each_inst (ir, inst, block) {
      const Node *node = ir_node(ir, inst);
      bool reaches_parameter = ir_op(ir, node_arg(ir, node, ACCESS_POINTER)) == OpFunctionParameter &&
                               (node->op == OpLoad || node->op == OpStore || node->op == OpAccessChain);
      if (!reaches_parameter) words += (node->type ? 3 : 1) + node->arg_count + node->literal_count;
    }
  }
  return words;
}

/* What inlining saves, in words: the definition once, and at each call the variables and stores for its arguments. */
static bool inlining_saves_space(const Ir *ir, const Callee *callee) {
  enum { DEFINITION = 24, PER_PARAMETER = 14, CALL = 10, PER_ARGUMENT = 12 };
  const Function *function = callee->function;
  if (passes_resources(ir, function, TYPE_OPAQUE | TYPE_LOGICAL_POINTER)) return true;
  uint64_t parameters = function->parameters.count;
  return (uint64_t)(callee->calls - !callee->is_pinned) * size_in_words(ir, function) <=
         DEFINITION + parameters * PER_PARAMETER + callee->calls * (CALL + parameters * PER_ARGUMENT);
}

static bool has_budget(const Inliner *inliner) {
  return inliner->policy == INLINE_FOR_SPEED || inliner->policy == INLINE_FOR_SIZE;
}

/* A function is inlined at all of its calls or at none. */
static bool take_room(Inliner *inliner, const Callee *callee) {
  uint64_t size = 0;
  ir_each_inst_of (inliner->ir, inst, callee->function) size++;
  uint64_t growth = size * (callee->calls - !callee->is_pinned);
  if (growth > inliner->room) return false;
  inliner->room -= growth;
  return true;
}

static void prepare_for_copying(Inliner *inliner, Callee *callee) {
  Ir *ir = inliner->ir;
  Function *function = callee->function;
  if (inliner->prepares) {
    FunctionPass *const passes[] = {split_aggregates, promote_variables, simplify, sweep, join_blocks};
    for (size_t i = 0; i < COUNT_OF(passes); i++) run_on(ir, function, passes[i]);
  }
  if (inliner->policy == INLINE_FOR_SIZE) callee->is_wanted = inlining_saves_space(ir, callee);
  /* The survey did not see the values that its own calls have brought in. */
  if (callee->is_wanted) callee->is_wanted = can_merge_returns(ir, function, inliner->policy == INLINE_TO_LEGALIZE);
  if (callee->is_wanted && has_budget(inliner)) callee->is_wanted = take_room(inliner, callee);
  if (callee->is_wanted && run_on(ir, function, force_one_return) && inliner->prepares)
    run_on(ir, function, promote_variables);
}

static bool inline_round(Ir *ir, InlinePolicy policy) {
  Inliner inliner = {ir,
                     policy,
                     job_new_arena(ir->job),
                     ir->node_count,
                     GROWTH_FOR_A_MODULE + ir->node_count,
                     .prepares = policy != INLINE_ALL && policy != INLINE_OPAQUE};
  Words live = {0};
  ir_each (ir, function, ir->functions) vec_push(inliner.arena, live, function);
  Words order = live.count > 1 ? ir_call_order(ir, inliner.arena, span_of(live)) : (Words){0};
  inliner.callees = arena_zeroed_array(inliner.arena, Callee, order.count);
  for (uint32_t i = 0; i < order.count; i++) {
    inliner.callees[i].function = ir_function(ir, order.items[i]);
    inliner.callees[i].is_pinned = ir_has_decoration(ir, order.items[i], DecorationLinkageAttributes);
    map_put(inliner.arena, &inliner.numbers, order.items[i], i + 1);
  }
  for (uint32_t i = 0; i < order.count; i++) {
    survey(&inliner, &inliner.callees[i]);
    if (!has_budget(&inliner)) check_growth(&inliner, inliner.callees[i].size);
  }
  if (order.count) {
    ir_each (ir, entry_point, ir->entry_points)
      callee_of(&inliner, entry_point_function(ir, entry_point))->is_pinned = true;
    ir_each (ir, global, ir->globals)
      if (!ir_has_flag(ir, global, NODE_TYPE) && !set_is_debug_info(ir_set_of(ir, global)))
        survey_operands(&inliner, NULL, ir_node(ir, global), 0);
  }
  for (Callee *callee = inliner.callees; callee < inliner.callees + order.count; callee++) {
    if (callee->is_wanted && callee->calls == 1 && !callee->is_pinned) continue;
    expand(&inliner, callee);
    while (inliner.stranded.count) expand(&inliner, callee_of(&inliner, vec_pop(inliner.stranded)));
    if (callee->is_wanted && callee->calls) prepare_for_copying(&inliner, callee);
  }
  arena_clear(inliner.arena);
  return order.count;
}

/* A kill keeps a call in a continue construct. But SwiftShader takes no call there other than to a lone kill, and a
 * callee that is given a resource may not be legal until it is inlined. */
bool inline_calls(Ir *ir, InlinePolicy policy) {
  if (!inline_round(ir, policy)) return false;
  if (policy != INLINE_FOR_SPEED && policy != INLINE_TO_LEGALIZE) return true;
  uint32_t functions = 0;
  ir_each (ir, function, ir->functions) functions++;
  if (functions > ir->entry_points.count && wrap_kills(ir)) inline_round(ir, policy);
  return true;
}
