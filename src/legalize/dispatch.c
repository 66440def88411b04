/* Repeats each use of a chosen handle for every candidate that can reach it, under a switch on the ticket's number.
 *
 * Needs the tickets promoted as far as they can be; where one stays in memory, all that is stored there can reach it.
 * Each invocation runs the one copy whose handle it chose, at the place of the original, so its results are the same.
 */
#include "analysis/memory.h"
#include "legalize/cases.h"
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

static void visit_ticket_source(const Dispatcher *dispatcher, Words *stack, Ref value) {
  if (!add_mark(dispatcher->visited, value, true)) vec_push(dispatcher->ir->scratch, *stack, value);
}

static void visit_sources(const Dispatcher *dispatcher, Words *stack, Ref value) {
  Ir *ir = dispatcher->ir;
  uint32_t op = ir_op(ir, value), known = map_get(&dispatcher->set_of, value);
  if (known) {
    vec_each (uint32_t, number, dispatcher->sets.items[known - 1])
      visit_ticket_source(dispatcher, stack, ir_uint(ir, *number));
  } else if (op == OpLoad) {
    Ref variable = pointer_root(ir, load_pointer(ir, value));
    if (add_mark(dispatcher->visited, variable, true)) return;
    for (Ref store = map_get(&dispatcher->stores, variable); store; store = map_get(&dispatcher->stores, store))
      visit_ticket_source(dispatcher, stack, store_value(ir, store));
  } else if (op_has(op, OP_MOVES) || op == OpConstantComposite) {
    for (uint32_t i = op == OpSelect ? SELECT_IF_TRUE : 0; i < ir_arg_count(ir, value); i++)
      visit_ticket_source(dispatcher, stack, ir_arg(ir, value, i));
  }
}

static void find_candidates(Dispatcher *dispatcher, Ref redeem) {
  Ir *ir = dispatcher->ir;
  Ref number = redeemed_number(ir, redeem);
  uint32_t known = map_get(&dispatcher->set_of, number);
  map_put(ir->scratch, &dispatcher->set_of, redeem, known ? known : dispatcher->sets.count + 1);
  if (known) return;
  Words stack = {0}, set = {0};
  clear_marks(ir, &dispatcher->visited);
  for (visit_ticket_source(dispatcher, &stack, number); stack.count;) {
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
  Detour detour;
  Ref spill;     /* takes a result that holds handles */
  bool hands_on; /* its copies become the candidates of a new choice */
} Use;

static _Noreturn void refuse_use(const Use *use, const char *reason) {
  Ir *ir = use->dispatcher->ir;
  refuse_variable(ir, redeemed_variable(ir, use->choices[0].redeem), use->inst, "%s", reason);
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
  Ref variable = redeemed_variable(ir, redeem);
  if (!choice->numbers.count) refuse_variable(ir, variable, use->inst, "it is used, but is never given a resource");
  if (choice->numbers.count > MAX_COPIES / use->copies)
    refuse_variable(ir, variable, use->inst, "this use would be repeated for more than %u choices of resources",
                    MAX_COPIES);
  use->copies *= choice->numbers.count;
}

static Ref emit_is_current(const Choice *choice, Cursor *cursor) {
  Ir *ir = cursor->ir;
  Ref current = ir_uint(ir, choice->current);
  return ir_emit(cursor, OpIEqual, ir_bool_type(ir), LIST(redeemed_number(ir, choice->redeem), current), NONE);
}

/* This and the two below recurse no deeper than MAX_HANDLE_DEPTH. */
static void find_choices(Use *use, Ref value) {
  const Ir *ir = use->dispatcher->ir;
  if (ir_op(ir, value) == OP_REDEEM) {
    add_choice(use, value);
  } else if (map_get(&use->dispatcher->sizes, value)) {
    for (uint32_t i = 0; i < ir_arg_count(ir, value); i++) find_choices(use, ir_arg(ir, value, i));
  }
}

static Ref emit_slot(const Use *use, const Choice *choice, Cursor *cursor, Ref slot) {
  Ir *ir = cursor->ir;
  Ref word = ir_arg(ir, choice->redeem, slot_number(ir, slot));
  /* Candidates share their slots, so the next round would take two that must stay apart for one. */
  bool needs_own_index = use->hands_on && slot_identity(ir, slot);
  if ((!use->detour.runs_for_all && !needs_own_index) || choice->numbers.count == 1) return word;
  /* Invocations that chose otherwise have no index of their own. */
  if (use->detour.runs_for_all && slot_identity(ir, slot))
    refuse_use(use,
               "this use needs the whole quad, but one choice has a run-time descriptor index; that needs the "
               "capability for non-uniform indexing");
  Ref is_chosen = emit_is_current(choice, cursor);
  return ir_emit(cursor, OpSelect, ir_type(ir, slot), LIST(is_chosen, word, ir_null(ir, ir_type(ir, slot))), NONE);
}

static Ref emit_index_within(Cursor *cursor, Ref index, Ref length) {
  Ir *ir = cursor->ir;
  Ref number = ir_is_undef_or_poison(ir, index) ? ir_uint(ir, 0) : emit_as_uint(cursor, index);
  length = emit_as_uint(cursor, length);
  Ref is_inside = ir_emit(cursor, OpULessThan, ir_bool_type(ir), LIST(number, length), NONE);
  return ir_emit(cursor, OpSelect, ir_type(ir, number), LIST(is_inside, number, ir_uint(ir, 0)), NONE);
}

/* A copy that runs for all may be of a candidate that nobody chose, since an index is out of range. */
static void keep_in_range(Cursor *cursor, Ref step) {
  Ir *ir = cursor->ir;
  for (uint32_t at = 0; at < ir_arg_count(ir, step); at++) {
    Ref index = ir_arg(ir, step, at), length = array_type_length(ir, array_indexed_at(ir, step, at));
    if (length && !ir_is_in_block(ir, index)) ir_set_arg(ir, step, at, emit_index_within(cursor, index, length));
  }
}

static Ref emit_recipe(const Use *use, const Choice *choice, Cursor *cursor, Ref step) {
  Ir *ir = cursor->ir;
  if (ir_op(ir, step) == OP_SLOT) return emit_slot(use, choice, cursor, step);
  if (!derives_handle(&use->dispatcher->handles, step) && ir_op(ir, step) != OpLoad) return step;
  /* No element of a heap is sure to hold a descriptor of this type, for those who chose otherwise to read. */
  if (use->detour.runs_for_all && choice->numbers.count > 1 && points_into_heap(ir, step))
    refuse_use(use, "this use needs the whole quad, but only some of its choices come from one array in a heap");
  Ref copy = ir_clone(ir, step);
  for (uint32_t i = 0; i < ir_arg_count(ir, step); i++)
    ir_set_arg(ir, copy, i, emit_recipe(use, choice, cursor, ir_arg(ir, step, i)));
  if (use->detour.runs_for_all) keep_in_range(cursor, copy);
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

/* Fills the cursor's block, which has no terminator yet, and leaves the cursor in the block where the cases meet. */
static Ref emit_cases(Use *use, uint32_t level, Cursor *cursor) {
  Ir *ir = cursor->ir;
  if (level == use->choice_count) {
    Ref copy = emit_copy(use, place_for_copy(&use->detour, cursor), use->inst);
    if (use->spill) ir_emit(cursor, OpStore, 0, LIST(use->spill, copy), NONE);
    return emit_carried(&use->detour, cursor, copy);
  }
  Choice *choice = &use->choices[level];
  choice->current = choice->numbers.items[0];
  if (choice->numbers.count == 1) return emit_cases(use, level + 1, cursor);
  Cases cases = begin_cases(&use->detour, cursor, redeemed_number(ir, choice->redeem));
  vec_each (uint32_t, number, choice->numbers) {
    Cursor in_case = begin_case(&cases);
    choice->current = *number;
    Ref carried = emit_cases(use, level + 1, &in_case);
    end_case(&cases, &in_case, carried);
  }
  return end_cases(&cases, span_from(span_of(choice->numbers), 1));
}

/* A result that holds handles is a new choice, which the next round settles. */
static void add_spill(Use *use) {
  Dispatcher *dispatcher = use->dispatcher;
  Ir *ir = dispatcher->ir;
  if (!holds_handle(&dispatcher->handles, ir_type(ir, use->inst)))
    refuse_use(use, "what is read through it is of a type that cannot go through a phi");
  use->spill = ir_add_local(ir, dispatcher->function, ir_type(ir, use->inst));
  const char *name = ir_name(ir, redeemed_variable(ir, use->choices[0].redeem));
  if (name) ir_set_name(ir, use->spill, name);
}

static void branch_around(Use *use) {
  Ir *ir = use->dispatcher->ir;
  if (ir_op(ir, use->inst) == OpFunctionCall) refuse_use(use, "it is passed to a function that cannot be inlined");
  use->detour = begin_detour(ir, use->inst, true);
  if (detour_loses_result(&use->detour)) add_spill(use);
  Ref result = emit_cases(use, 0, &use->detour.cursor);
  if (use->spill) result = ir_emit(&use->detour.cursor, OpLoad, ir_type(ir, use->inst), LIST(use->spill), NONE);
  end_detour(&use->detour, result);
}

/* Selects among the copies of a chosen handle. It recurses once for each choice. */
static Ref emit_selected(Use *use, uint32_t level, Cursor *cursor, Ref handle) {
  Ir *ir = cursor->ir;
  if (level == use->choice_count) return emit_copy(use, cursor, handle);
  Choice *choice = &use->choices[level];
  Ref selected = 0;
  vec_each (uint32_t, number, choice->numbers) {
    choice->current = *number;
    Ref copy = emit_selected(use, level + 1, cursor, handle);
    if (selected) {
      Ref is_this = emit_is_current(choice, cursor);
      copy = ir_emit(cursor, OpSelect, ir_type(ir, handle), LIST(is_this, copy, selected), NONE);
    }
    selected = copy;
  }
  return selected;
}

/* What is only handed on may be poison, and never be used, so nothing may branch on its ticket. The selects are new
 * choices, which the next round settles. */
static void hand_on(Dispatcher *dispatcher, Ref inst, uint32_t at) {
  Ir *ir = dispatcher->ir;
  Ref handle = ir_arg(ir, inst, at);
  Use use = {dispatcher, inst, .copies = 1, .hands_on = true};
  find_choices(&use, handle);
  Cursor cursor = ir_before(ir, inst);
  if (use.choice_count) ir_set_arg(ir, inst, at, emit_selected(&use, 0, &cursor, handle));
}

static void dispatch_use(Dispatcher *dispatcher, Ref inst) {
  Ir *ir = dispatcher->ir;
  bool stores_locally = ir_op(ir, inst) == OpStore && is_local_variable(ir, pointer_root(ir, store_pointer(ir, inst)));
  if (stores_locally || ir_op(ir, inst) == OpSelect) {
    for (uint32_t at = 0; at < ir_arg_count(ir, inst); at++) hand_on(dispatcher, inst, at);
    return;
  }
  Use use = {dispatcher, inst, .copies = 1};
  for (uint32_t i = 0; i < ir_arg_count(ir, inst); i++) find_choices(&use, ir_arg(ir, inst, i));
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
  Ref variable = pointer_root(ir, store_pointer(ir, store)), earlier = map_get(&dispatcher->stores, variable);
  if (!is_local_variable(ir, variable)) return;
  if (earlier) map_put(ir->scratch, &dispatcher->stores, store, earlier);
  map_put(ir->scratch, &dispatcher->stores, variable, store);
}

void redeem_tickets(Ir *ir, Function *function, const Candidates *candidates) {
  Dispatcher dispatcher = {ir, function, candidates, begin_handles(ir), .visited = ir_new_marks(ir)};
  Words chosen = {0}, uses = {0};
  ir_each_inst_of (ir, inst, function) {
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
  vec_each (Ref, inst, chosen)
    if (ir_op(ir, *inst) == OP_REDEEM) find_candidates(&dispatcher, *inst);
  /* From the last, so that no instruction changes blocks twice. */
  while (uses.count) dispatch_use(&dispatcher, vec_pop(uses));
  vec_each (Ref, inst, chosen) ir_remove(ir, *inst);
}
