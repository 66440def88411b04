/* Repeats each use of a chosen handle for every candidate that can reach it. */
#include "analysis/memory.h"
#include "legalize/choice.h"

enum { MAX_TICKETS_AT_A_USE = 16 };

typedef struct Dispatcher {
  Ir *ir;
  Function *function;
  const Candidates *candidates;
  Handles handles;
  Map stores;      /* from a local variable to a store into it, and from each store to another */
  Vec(Words) sets; /* of candidates' numbers */
  Map set_of;      /* from a redemption, and from its ticket's number as a value, to its set's place from 1 */
  Map sizes;       /* from a chosen handle to how many instructions make it from its tickets */
  Marks visited;
} Dispatcher;

/* ---- The candidates that reach a ticket ---- */

static void visit(Ir *ir, Marks visited, Words *stack, Ref value) {
  if (mark_of(visited, value)) return;
  set_mark(visited, value, 1);
  vec_push(ir->scratch, *stack, value);
}

static void visit_sources(const Dispatcher *dispatcher, Words *stack, Ref value) {
  Ir *ir = dispatcher->ir;
  uint32_t op = ir_op(ir, value), known = map_get(&dispatcher->set_of, value);
  if (known) {
    vec_each (uint32_t, number, dispatcher->sets.items[known - 1])
      visit(ir, dispatcher->visited, stack, ir_uint(ir, *number));
  } else if (op == OpLoad) {
    Ref variable = pointer_root(ir, ir_arg(ir, value, 0));
    if (mark_of(dispatcher->visited, variable)) return;
    set_mark(dispatcher->visited, variable, 1);
    for (Ref store = map_get(&dispatcher->stores, variable); store; store = map_get(&dispatcher->stores, store))
      visit(ir, dispatcher->visited, stack, ir_arg(ir, store, 1));
  } else if (op == OpPhi || op == OpSelect || op == OpCompositeExtract || op == OpCompositeInsert ||
             op == OpCompositeConstruct || op == OpConstantComposite) {
    for (uint32_t i = op == OpSelect; i < ir_arg_count(ir, value); i++)
      visit(ir, dispatcher->visited, stack, ir_arg(ir, value, i));
  }
}

static void find_candidates(Dispatcher *dispatcher, Ref redeem) {
  Ir *ir = dispatcher->ir;
  Ref number = ir_arg(ir, redeem, 0);
  uint32_t known = map_get(&dispatcher->set_of, number);
  map_put(ir->scratch, &dispatcher->set_of, redeem, known ? known : dispatcher->sets.count + 1);
  if (known) return;
  Words stack = {0}, set = {0};
  clear_marks(ir, &dispatcher->visited);
  for (visit(ir, dispatcher->visited, &stack, number); stack.count;) {
    Ref value = vec_pop(stack);
    uint64_t bits;
    if (!ir_constant_bits(ir, value, &bits)) {
      visit_sources(dispatcher, &stack, value);
    } else if (ir_type(ir, value) == ir_type(ir, number) && bits - 1 < dispatcher->candidates->count) {
      vec_push(ir->scratch, set, (uint32_t)bits);
    }
  }
  vec_push(ir->scratch, dispatcher->sets, set);
  map_put(ir->scratch, &dispatcher->set_of, number, dispatcher->sets.count);
}

/* ---- One use ---- */

typedef struct Choice {
  Ref redeem;
  Words numbers;
  uint32_t current; /* the candidate of the copy that is being made */
} Choice;

typedef struct Use {
  Dispatcher *dispatcher;
  Ref inst;
  Choice choices[MAX_TICKETS_AT_A_USE];
  uint32_t choice_count, copies;
  Ref carried_type;  /* of the phis; 0 if there are none */
  Ref spill;         /* takes a result that holds handles */
  bool runs_for_all; /* every copy runs, before the branch, which only picks the result */
  Cursor ahead;
} Use;

static _Noreturn void refuse_use(const Use *use, const char *reason) {
  Ir *ir = use->dispatcher->ir;
  refuse_variable(ir, ir_literal(ir, use->choices[0].redeem, 0), use->inst, "%s", reason);
}

static void add_choice(Use *use, Ref redeem) {
  const Dispatcher *dispatcher = use->dispatcher;
  Ir *ir = dispatcher->ir;
  for (uint32_t i = 0; i < use->choice_count; i++)
    if (use->choices[i].redeem == redeem) return;
  if (use->choice_count == MAX_TICKETS_AT_A_USE) refuse_use(use, "too many other choices meet it in one instruction");
  Choice *choice = &use->choices[use->choice_count++];
  *choice = (Choice){.redeem = redeem};
  /* The variable may hold other types of handle too. */
  vec_each (uint32_t, number, dispatcher->sets.items[map_get(&dispatcher->set_of, redeem) - 1])
    if (dispatcher->candidates->items[*number - 1].type == ir_type(ir, redeem))
      vec_push(ir->scratch, choice->numbers, *number);
  Ref variable = ir_literal(ir, redeem, 0);
  if (!choice->numbers.count) refuse_variable(ir, variable, use->inst, "it is used, but is never given a resource");
  if (choice->numbers.count > MAX_COPIES / use->copies)
    refuse_variable(ir, variable, use->inst, "this use would be repeated for more than %u choices of resources",
                    MAX_COPIES);
  use->copies *= choice->numbers.count;
}

/* This and the two below recurse no deeper than MAX_HANDLE_DEPTH. */
static void find_choices(Use *use, Ref inst) {
  const Ir *ir = use->dispatcher->ir;
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) {
    Ref arg = ir_arg(ir, inst, i);
    if (ir_op(ir, arg) == OP_REDEEM) {
      add_choice(use, arg);
    } else if (map_get(&use->dispatcher->sizes, arg)) {
      find_choices(use, arg);
    }
  }
}

static Ref emit_slot(const Use *use, const Choice *choice, Cursor *cursor, Ref slot) {
  Ir *ir = cursor->ir;
  Ref word = ir_arg(ir, choice->redeem, ir_literal(ir, slot, 0)), number = ir_arg(ir, choice->redeem, 0);
  if (!use->runs_for_all || choice->numbers.count == 1) return word;
  /* Invocations that chose otherwise have no index of their own. */
  if (ir_literal(ir, slot, 1))
    refuse_use(use,
               "this use needs the whole quad, but one choice has a run-time descriptor index; that needs the "
               "capability for non-uniform indexing");
  Ref is_chosen = ir_emit(cursor, OpIEqual, ir_bool_type(ir), LIST(number, ir_uint(ir, choice->current)), NONE);
  return ir_emit(cursor, OpSelect, ir_type(ir, slot), LIST(is_chosen, word, ir_null(ir, ir_type(ir, slot))), NONE);
}

static Ref emit_recipe(const Use *use, const Choice *choice, Cursor *cursor, Ref step) {
  Ir *ir = cursor->ir;
  if (ir_op(ir, step) == OP_SLOT) return emit_slot(use, choice, cursor, step);
  if (!derives_handle(&use->dispatcher->handles, step) && ir_op(ir, step) != OpLoad) return step;
  Ref copy = ir_clone(ir, step);
  for (uint32_t i = 0; i < ir_arg_count(ir, step); i++)
    ir_set_arg(ir, copy, i, emit_recipe(use, choice, cursor, ir_arg(ir, step, i)));
  ir_node(ir, copy)->place = cursor->place;
  ir_insert(cursor, copy);
  return copy;
}

static Ref emit_copy(const Use *use, Cursor *cursor, Ref inst) {
  Ir *ir = cursor->ir;
  for (const Choice *choice = use->choices; choice < use->choices + use->choice_count; choice++)
    if (choice->redeem == inst)
      return emit_recipe(use, choice, cursor, use->dispatcher->candidates->items[choice->current - 1].recipe);
  Ref copy = ir_clone(ir, inst);
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) {
    Ref arg = ir_arg(ir, inst, i);
    if (!map_get(&use->dispatcher->sizes, arg)) continue;
    ir_set_arg(ir, copy, i, arg = emit_copy(use, cursor, arg));
    if (inst != use->inst) inherit(ir, copy, arg, KIN_DERIVED);
  }
  ir_insert(cursor, copy);
  return copy;
}

static Ref emit_conversion(Cursor *cursor, Ref type, Ref value) {
  Ir *ir = cursor->ir;
  Ref scalar = ir_scalar_type(ir, type);
  if (ir_type(ir, value) == type) return value;
  uint32_t op = ir_op(ir, scalar) == OpTypeFloat ? OpFConvert : ir_literal(ir, scalar, 1) ? OpSConvert : OpUConvert;
  return ir_emit(cursor, op, type, LIST(value), NONE);
}

static Ref add_block(const Use *use) { return ir_add_block(use->dispatcher->ir, use->dispatcher->function); }

/* Fills the cursor's block, which has no terminator yet, and leaves the cursor in the block where the cases meet. */
static Ref emit_cases(Use *use, uint32_t level, Cursor *cursor) {
  Ir *ir = cursor->ir;
  if (level == use->choice_count) {
    Ref copy = emit_copy(use, use->runs_for_all ? &use->ahead : cursor, use->inst);
    if (use->spill) ir_emit(cursor, OpStore, 0, LIST(use->spill, copy), NONE);
    return use->carried_type ? emit_conversion(cursor, use->carried_type, copy) : copy;
  }
  Choice *choice = &use->choices[level];
  choice->current = choice->numbers.items[0];
  if (choice->numbers.count == 1) return emit_cases(use, level + 1, cursor);
  Ref head = cursor->block, merge = add_block(use);
  Words targets = {0}, entries = {0};
  vec_push(ir->scratch, targets, ir_arg(ir, choice->redeem, 0));
  vec_each (uint32_t, number, choice->numbers) {
    Cursor inner = {ir, add_block(use), 0, cursor->place};
    vec_push(ir->scratch, targets, inner.block);
    choice->current = *number;
    Ref value = emit_cases(use, level + 1, &inner);
    words_append(ir->scratch, &entries, (Ref[]){value, inner.block}, 2);
    ir_emit(&inner, OpBranch, 0, LIST(merge), NONE);
  }
  ir_emit(cursor, OpSwitch, 0, span_of(targets), span_from(span_of(choice->numbers), 1));
  ir_block(ir, head)->merge = merge;
  cursor->block = merge;
  if (!use->carried_type) return 0;
  Ref phi = ir_add_phi(ir, merge, use->carried_type, span_of(entries));
  inherit(ir, phi, use->inst, KIN_VALUE);
  return phi;
}

static void plan_result(Use *use) {
  Dispatcher *dispatcher = use->dispatcher;
  Ir *ir = dispatcher->ir;
  Ref type = ir_type(ir, use->inst), scalar = ir_op(ir, type) == OpTypeVector ? ir_arg(ir, type, 0) : type;
  if (!type || ir_op(ir, type) == OpTypeVoid) return;
  if (ir_type_allows_phi(ir, type)) {
    use->carried_type = type;
  } else if (holds_handle(&dispatcher->handles, type)) {
    use->spill = ir_add_local(ir, dispatcher->function, type);
    const char *name = ir_name(ir, ir_literal(ir, use->choices[0].redeem, 0));
    if (name) ir_set_name(ir, use->spill, name);
  } else if (ir_op(ir, scalar) == OpTypeFloat || ir_op(ir, scalar) == OpTypeInt) { /* of a width only for storage */
    Ref wide =
        ir_op(ir, scalar) == OpTypeFloat ? ir_float_type(ir, 32) : ir_int_type(ir, 32, ir_literal(ir, scalar, 1));
    use->carried_type = ir_vector_type(ir, wide, ir_lane_count(ir, type));
  } else {
    refuse_use(use, "what is read through it is of a type that cannot go through a phi");
  }
}

static void branch_around(Use *use) {
  Ir *ir = use->dispatcher->ir;
  Ref inst = use->inst;
  if (ir_op(ir, inst) == OpFunctionCall) refuse_use(use, "it is passed to a function that cannot be inlined");
  use->runs_for_all = !make_gradients_explicit(ir, inst) && needs_whole_quad(ir, inst);
  plan_result(use);
  if (ir_is_loop(ir, ir_parent(ir, inst))) ir_split_block(ir, inst);
  Ref head = ir_parent(ir, inst), rest = ir_split_block(ir, inst);
  Cursor cursor = {ir, add_block(use), 0, ir_node(ir, inst)->place};
  ir_set_branch(ir, head, cursor.block);
  use->ahead = ir_before(ir, ir_terminator(ir, head));
  Ref result = emit_cases(use, 0, &cursor);
  if (use->spill) result = ir_emit(&cursor, OpLoad, ir_type(ir, inst), LIST(use->spill), NONE);
  if (use->carried_type) ir_replace(ir, inst, emit_conversion(&cursor, ir_type(ir, inst), result));
  if (use->spill) ir_replace(ir, inst, result);
  ir_emit(&cursor, OpBranch, 0, LIST(rest), NONE);
  ir_remove(ir, inst);
}

static void dispatch_use(Dispatcher *dispatcher, Ref inst) {
  Ir *ir = dispatcher->ir;
  Use use = {dispatcher, inst, .copies = 1};
  find_choices(&use, inst);
  bool ends_block = inst == ir_terminator(ir, ir_parent(ir, inst));
  if (ir_op(ir, inst) == OpPhi || (ends_block && use.copies > 1))
    refuse_use(&use, "it leaves a function that cannot be inlined");
  if (use.copies > 1) {
    branch_around(&use);
    return;
  }
  Cursor cursor = ir_before(ir, inst);
  for (uint32_t i = 0; i < use.choice_count; i++) use.choices[i].current = use.choices[i].numbers.items[0];
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++)
    if (map_get(&dispatcher->sizes, ir_arg(ir, inst, i)))
      ir_set_arg(ir, inst, i, emit_copy(&use, &cursor, ir_arg(ir, inst, i)));
}

/* ---- A function ---- */

static void note_store(Dispatcher *dispatcher, Ref store) {
  Ir *ir = dispatcher->ir;
  Ref variable = pointer_root(ir, ir_arg(ir, store, 0)), earlier = map_get(&dispatcher->stores, variable);
  if (!is_local_variable(ir, variable)) return;
  if (earlier) map_put(ir->scratch, &dispatcher->stores, store, earlier);
  map_put(ir->scratch, &dispatcher->stores, variable, store);
}

void redeem_tickets(Ir *ir, Function *function, const Candidates *candidates) {
  Dispatcher dispatcher = {ir, function, candidates, begin_handles(ir), .visited = ir_new_marks(ir)};
  Words chosen = {0}, uses = {0};
  ir_each (ir, block, function->blocks) {
    ir_each_inst (ir, inst, block) {
      uint32_t size = 0;
      for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) size += map_get(&dispatcher.sizes, ir_arg(ir, inst, i));
      if (ir_op(ir, inst) == OP_KEEP) ir_remove(ir, inst);
      if (ir_op(ir, inst) == OpStore) note_store(&dispatcher, inst);
      if (ir_op(ir, inst) == OP_REDEEM ||
          (size && size < MAX_HANDLE_DEPTH && derives_handle(&dispatcher.handles, inst))) {
        map_put(ir->scratch, &dispatcher.sizes, inst, size + 1);
        vec_push(ir->scratch, chosen, inst);
      } else if (size) {
        vec_push(ir->scratch, uses, inst);
      }
    }
  }
  vec_each (Ref, inst, chosen)
    if (ir_op(ir, *inst) == OP_REDEEM) find_candidates(&dispatcher, *inst);
  /* From the last, so that no instruction changes blocks twice. */
  while (uses.count) dispatch_use(&dispatcher, vec_pop(uses));
  vec_each (Ref, inst, chosen) ir_remove(ir, *inst);
}
