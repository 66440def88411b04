/* Replaces a loop by a copy of its body for each trip.
 *
 * Needs: CFG. Keeps: CFG.
 * A loop is first rehearsed: its trips are run on whatever is constant, until one cannot take the back edge. That gives
 * the trip count wherever the exit is, and the size of the result. The same walk then guides the copying, so what folds
 * is never copied. Each trip keeps its own breaks, so invocations run together as they did. */
#include "analysis/loops.h"
#include "analysis/memory.h"
#include "opt/fold.h"
#include "opt/loops.h"
#include "opt/trips.h"

enum {
  MAX_TRIPS = 4096,
  MAX_FUNCTION_SIZE = 1 << 17,
  MAX_REHEARSED = 4 * MAX_FUNCTION_SIZE, /* past this, a marked loop gets no more trips than another */
  MAX_UNMARKED_TRIPS = 32,
  MAX_ROUNDS = 16, /* each takes one level of a nest */
  GROWTH_FOR_AN_ARRAY = 16,
  /* Costs are in instructions, as they will be once blocks are joined. */

  LOOP_COST = 3,
};

typedef enum Policy { MARKED_ONLY, FOR_SPEED, FOR_SIZE } Policy;

typedef struct Unroller {
  Ir *ir;
  Function *function;
  Policy policy;
  FloatControls controls;
  uint32_t function_size;
  uint64_t rehearsed;  /* instructions, in this round */
  Map last_use;        /* from a value that is used outside its loop to the order of the last block that does */
  Map dynamic_indexes; /* from a local variable to how many access chains index it at run time */
  Loop loop;
  Trips trips;
} Unroller;

/* During a trip, an instruction is marked with its value if that is known. A block that is reached is marked with the
 * successor that it must take, or else with its terminator. */
static bool is_undecided(const Ir *ir, Marks now, Ref block) { return mark_of(now, block) == ir_terminator(ir, block); }

typedef struct Trip {
  bool repeats;
  bool decides; /* some condition was known */
  uint32_t exits;
} Trip;

static bool edge_is_taken(const Ir *ir, Marks now, Ref from, Ref to) {
  return is_undecided(ir, now, from) || mark_of(now, from) == to;
}

static Ref evaluate_phi(const Ir *ir, Marks now, Ref phi) {
  Ref block = ir_parent(ir, phi), value = 0;
  if (ir_is_loop(ir, block)) return 0;
  for (uint32_t i = 0; i < phi_count(ir, phi); i++) {
    if (!edge_is_taken(ir, now, phi_pred_at(ir, phi, i), block)) continue;
    Ref incoming = mark_or_self(now, phi_value_at(ir, phi, i));
    if (!ir_is_constant(ir, incoming) || (value && value != incoming)) return 0;
    value = incoming;
  }
  return value;
}

static Ref evaluate(const Unroller *unroller, Ref inst) {
  Ir *ir = unroller->ir;
  Span args = ir_args(ir, inst);
  Ref constants[MAX_FOLDED_OPERANDS];
  if (ir_op(ir, inst) == OpPhi) return evaluate_phi(ir, unroller->trips.now, inst);
  if (!ir_type(ir, inst) || args.count > MAX_FOLDED_OPERANDS) return 0;
  for (uint32_t i = 0; i < args.count; i++) {
    Ref value = mark_or_self(unroller->trips.now, args.items[i]);
    constants[i] = ir_is_constant(ir, value) ? value : 0;
  }
  return fold_with(ir, unroller->controls, inst, (Span){constants, args.count});
}

static bool takes_edge_to(const Ir *ir, Marks now, Ref block, Ref target) {
  Span successors = ir_successors(ir, block);
  for (uint32_t i = 0; i < successors.count; i++)
    if (successors.items[i] == target) return edge_is_taken(ir, now, block, target);
  return false;
}

static bool is_reached(const Ir *ir, Marks now, Ref ref) {
  const Block *block = ir_block(ir, ref);
  for (uint32_t i = 0; i < block->pred_count; i++)
    if (edge_is_taken(ir, now, block->preds[i], ref)) return true;
  return false;
}

static Trip walk_trip(Unroller *unroller) {
  Ir *ir = unroller->ir;
  const Loop *loop = &unroller->loop;
  Trip trip = {0};
  begin_trip(&unroller->trips);
  for (uint32_t i = 0; i < loop->blocks.count; i++) {
    Ref block = loop->blocks.items[i];
    if (i && !is_reached(ir, unroller->trips.now, block)) continue;
    ir_each_inst (ir, inst, block) {
      Ref value = evaluate(unroller, inst);
      if (value) set_mark(unroller->trips.now, inst, value);
      trip.decides |= ir_op(ir, ir_type(ir, value)) == OpTypeBool;
    }
    Ref branch = ir_terminator(ir, block);
    /* An inner loop keeps its shape until its own turn. */
    Ref selector = mark_or_self(unroller->trips.now, branch_selector(ir, branch));
    Ref next = ir_block(ir, block)->loop == loop->header ? ir_chosen_target(ir, branch, selector) : 0;
    if (!next) next = branch;
    set_mark(unroller->trips.now, block, next);
    trip.decides |= next != branch;
    trip.exits += takes_edge_to(ir, unroller->trips.now, block, loop->merge);
  }
  trip.repeats = takes_edge_to(ir, unroller->trips.now, loop->latch, loop->header);
  return trip;
}

/* ---- Whether it pays ---- */

static bool has_dynamic_index(const Ir *ir, Marks now, Ref chain) {
  for (uint32_t i = CHAIN_INDEXES; i < ir_arg_count(ir, chain); i++)
    if (!ir_is_constant(ir, mark_or_self(now, ir_arg(ir, chain, i)))) return true;
  return false;
}

/* The local variable that this instruction indexes at run time, or 0. */
static Ref indexed_local(const Ir *ir, Ref inst) {
  if (!op_is_access_chain(ir_op(ir, inst)) || !is_local_variable(ir, chain_base(ir, inst))) return 0;
  for (uint32_t i = CHAIN_INDEXES; i < ir_arg_count(ir, inst); i++)
    if (!ir_is_constant(ir, ir_arg(ir, inst, i))) return chain_base(ir, inst);
  return 0;
}

static void count_dynamic_index(Ir *ir, Map *counts, Ref inst) {
  Ref local = indexed_local(ir, inst);
  if (local) map_put(ir->scratch, counts, local, map_get(counts, local) + 1);
}

typedef struct Estimate {
  Map dynamic_indexes; /* as the unroller's, within the loop */
  uint32_t before, after;
  bool frees_array;
} Estimate;

static uint32_t cost_of(const Ir *ir, Ref inst) {
  uint32_t op = ir_op(ir, inst);
  return op == OpBranch || op_has(op, OP_CHOOSES) ? op_row(op)->cost : 1;
}

static Estimate begin_estimate(const Unroller *unroller) {
  Ir *ir = unroller->ir;
  Estimate estimate = {.before = LOOP_COST};
  for (uint32_t i = 0; i < unroller->loop.blocks.count; i++) {
    ir_each_inst (ir, inst, unroller->loop.blocks.items[i]) {
      estimate.before += cost_of(ir, inst);
      count_dynamic_index(ir, &estimate.dynamic_indexes, inst);
    }
  }
  return estimate;
}

static void add_trip(const Unroller *unroller, Estimate *estimate) {
  const Ir *ir = unroller->ir;
  /* Each trip may bring a constant of its own, which counts only in bytes. */
  estimate->after += unroller->policy == FOR_SIZE;
  for (uint32_t i = 0; i < unroller->loop.blocks.count; i++) {
    Ref block = unroller->loop.blocks.items[i];
    if (!mark_of(unroller->trips.now, block)) continue;
    ir_each_inst (ir, inst, block) {
      if (mark_of(unroller->trips.now, inst) ||
          (inst == ir_terminator(ir, block) && !is_undecided(ir, unroller->trips.now, block)))
        continue;
      uint32_t op = ir_op(ir, inst);
      Ref chain = op == OpLoad || op == OpStore ? access_pointer(ir, inst) : inst, local = indexed_local(ir, chain);
      bool vanishes = local && !has_dynamic_index(ir, unroller->trips.now, chain) &&
                      map_get(&estimate->dynamic_indexes, local) == map_get(&unroller->dynamic_indexes, local);
      estimate->frees_array |= vanishes;
      estimate->after += vanishes ? 0 : cost_of(ir, inst);
    }
  }
}

static bool has_hint(const Ir *ir, Ref header, uint32_t hint) {
  Span control = ir_block(ir, header)->control;
  return control.count && control.items[0] & hint;
}

static bool escapes(const Unroller *unroller, Ref inst) {
  return map_get(&unroller->last_use, inst) >= ir_block(unroller->ir, unroller->loop.merge)->order;
}

static bool results_allow_phis(const Unroller *unroller) {
  const Ir *ir = unroller->ir;
  for (uint32_t i = 0; i < unroller->loop.blocks.count; i++)
    ir_each_inst (ir, inst, unroller->loop.blocks.items[i])
      if (escapes(unroller, inst) && !ir_value_may_pass(ir, inst, THROUGH_PHI)) return false;
  return true;
}

/* How often the header runs, or 0 if the loop is to stay. */
static uint32_t rehearse(Unroller *unroller) {
  Ir *ir = unroller->ir;
  const Loop *loop = &unroller->loop;
  bool is_demanded = unroller->policy != FOR_SIZE && has_hint(ir, loop->header, LoopControlUnroll);
  uint32_t room = MAX_FUNCTION_SIZE - MIN(unroller->function_size, MAX_FUNCTION_SIZE), exits = 0;
  bool has_patience = is_demanded && unroller->rehearsed < MAX_REHEARSED;
  uint32_t limit = MIN(has_patience ? MAX_TRIPS : MAX_UNMARKED_TRIPS, room / loop->size) + 1;
  Estimate estimate = begin_estimate(unroller);
  unroller->trips.phis.count = unroller->trips.carried.count = 0;
  ir_each_phi (ir, phi, loop->header) {
    Ref value = entry_value(ir, phi, loop->latch);
    vec_push(ir->scratch, unroller->trips.phis, phi);
    vec_push(ir->scratch, unroller->trips.carried, value ? value : phi);
  }
  for (uint32_t count = 1; count <= limit; count++) {
    Trip trip = walk_trip(unroller);
    if (trip.repeats && !trip.decides) return 0;
    unroller->rehearsed += loop->size;
    exits += trip.exits;
    if (!is_demanded) {
      add_trip(unroller, &estimate);
      uint32_t growth = estimate.frees_array && unroller->policy == FOR_SPEED ? GROWTH_FOR_AN_ARRAY : 0;
      if (estimate.after > estimate.before + growth) return 0;
    }
    if (!trip.repeats) return exits <= 1 || results_allow_phis(unroller) ? count : 0;
    carry_over(&unroller->trips);
  }
  return 0;
}

/* ---- The rewrite ---- */

/* A value that is used past the loop, or a phi of its merge block, with the entries of the phi that will give it. */
typedef struct Result {
  Ref value;
  Words entries;
} Result;

typedef struct Unrolling {
  Ref exit; /* takes the breaks, and leads to the merge block */

  Vec(Result) results;
  Words successors;
} Unrolling;

static void note_exit(const Unroller *unroller, Unrolling *unrolling, Ref block) {
  Ir *ir = unroller->ir;
  vec_each (Result, result, unrolling->results) {
    bool is_merge_phi = ir_parent(ir, result->value) == unroller->loop.merge;
    Ref value = is_merge_phi ? ir_phi_value(ir, result->value, block) : result->value;
    vec_push(ir->scratch, result->entries, mark_or_self(unroller->trips.now, value));
    vec_push(ir->scratch, result->entries, mark_or_self(unroller->trips.now, block));
  }
}

static void copy_trip(Unroller *unroller, Unrolling *unrolling) {
  Ir *ir = unroller->ir;
  const Loop *loop = &unroller->loop;
  walk_trip(unroller);
  Marks now = unroller->trips.now;
  unrolling->successors.count = 0;
  for (uint32_t i = 0; i < loop->blocks.count; i++)
    vec_push(ir->scratch, unrolling->successors, mark_of(now, loop->blocks.items[i]));
  set_mark(now, loop->merge, unrolling->exit);
  ir_copy_blocks(ir, now, unroller->function, loop->blocks);
  for (uint32_t i = 0; i < loop->blocks.count; i++) {
    Ref copy = mark_of(now, loop->blocks.items[i]), next = unrolling->successors.items[i];
    if (!next) continue;
    if (ir_op(ir, next) == OpLabel) ir_set_branch(ir, copy, mark_or_self(now, next));
    Span targets = ir_successors(ir, copy);
    uint32_t at = 0;
    while (at < targets.count && targets.items[at] != unrolling->exit) at++;
    if (at < targets.count) note_exit(unroller, unrolling, loop->blocks.items[i]);
  }
  append_trip(&unroller->trips, unrolling->exit);
}

static void hand_over_result(const Unroller *unroller, Ref exit, const Result *result) {
  Ir *ir = unroller->ir;
  Ref old = result->value, phi = add_phi_like(ir, exit, old, span_of(result->entries));
  if (ir_parent(ir, old) == unroller->loop.merge) {
    ir_phi_append(ir, old, phi, exit);
  } else {
    ir_replace(ir, old, phi);
  }
}

/* The header stays, as that of a construct which runs once and which the breaks leave; tidying drops it if it can. A
 * break can leave a switch only for a loop's merge block, so then the construct is a loop. */
static void retire_loop(const Unroller *unroller, Ref start, Ref exit) {
  Ir *ir = unroller->ir;
  const Loop *loop = &unroller->loop;
  Block *header = ir_block(ir, loop->header);
  for (uint32_t i = 1; i < loop->blocks.count; i++) ir_remove_block(ir, loop->blocks.items[i]);
  ir_set_branch(ir, loop->header, start);
  ir_node(ir, header->last)->records = 0;
  ir_clear_merge(ir, loop->header);
  header->merge = exit;
  if (loop->continues_early || loop->breaks_from_switch)
    header->continue_target = ir_add_dead_end(ir, unroller->function);
  ir_set_branch(ir, exit, loop->merge);
}

static void unroll(Unroller *unroller, uint32_t count) {
  Ir *ir = unroller->ir;
  const Loop *loop = &unroller->loop;
  Ref start = unroller->trips.tail = ir_add_dead_end(ir, unroller->function);
  Unrolling unrolling = {.exit = ir_add_dead_end(ir, unroller->function)};
  Words header_code = {0};
  ir_each_inst (ir, inst, loop->header)
    if (inst != ir_terminator(ir, loop->header)) vec_push(ir->scratch, header_code, inst);
  for (uint32_t i = 0; i < loop->blocks.count; i++)
    ir_each_inst (ir, inst, loop->blocks.items[i])
      if (escapes(unroller, inst)) vec_push(ir->scratch, unrolling.results, (Result){.value = inst});
  ir_each_phi (ir, phi, loop->merge) vec_push(ir->scratch, unrolling.results, (Result){.value = phi});
  /* Where the ways in differ, a new phi gives the first value. It joins the header once that has been copied. */
  Words entry_phis = {0};
  for (uint32_t i = 0; i < unroller->trips.phis.count; i++) {
    Ref phi = unroller->trips.phis.items[i], value = entry_value(ir, phi, loop->latch);
    if (!value) {
      value = ir_clone(ir, phi);
      ir_rewrite(ir, value, OpPhi, span_of(entry_args(ir, phi, loop->latch)), NONE);
      vec_push(ir->scratch, entry_phis, value);
    }
    unroller->trips.carried.items[i] = value;
  }
  for (uint32_t i = 0; i < count; i++) copy_trip(unroller, &unrolling);
  vec_each (Result, result, unrolling.results) hand_over_result(unroller, unrolling.exit, result);
  vec_each (Ref, inst, header_code) ir_remove(ir, *inst);
  Cursor cursor = ir_before(ir, ir_terminator(ir, loop->header));
  vec_each (Ref, phi, entry_phis) ir_insert(&cursor, *phi);
  retire_loop(unroller, start, unrolling.exit);
  unroller->function_size += (count - 1) * loop->size;
}

static void survey(Unroller *unroller) {
  Ir *ir = unroller->ir;
  vec_each (Ref, block, unroller->function->blocks) {
    ir_each_inst (ir, inst, *block) {
      const Node *node = ir_node(ir, inst);
      unroller->function_size++;
      count_dynamic_index(ir, &unroller->dynamic_indexes, inst);
      for (uint32_t i = 0; i < node->arg_count; i++) {
        Ref value = node_arg(ir, node, i);
        if (!ir_is_in_block(ir, value)) continue;
        Ref home = ir_block(ir, ir_parent(ir, value))->loop;
        if (!home) continue;
        const Block *user = ir_block(ir, node->op == OpPhi ? node_arg(ir, node, i + 1) : *block);
        if (user->order >= ir_block(ir, ir_block(ir, home)->merge)->order)
          map_put(ir->scratch, &unroller->last_use, value, MAX(map_get(&unroller->last_use, value), user->order));
      }
    }
  }
}

static bool is_candidate(const Ir *ir, Ref block, Policy policy) {
  return ir_is_loop(ir, block) && !has_hint(ir, block, LoopControlDontUnroll) &&
         (policy != MARKED_ONLY || has_hint(ir, block, LoopControlUnroll));
}

/* Outer loops go first, since they may fix the bounds of inner ones. Those wait for the next round. */
static bool unroll_round(Ir *ir, Function *function, Policy policy) {
  Unroller unroller = {.ir = ir, .function = function, .policy = policy};
  unroller.trips = (Trips){ir, function, &unroller.loop, ir_new_marks(ir)};
  bool changed = false;
  for (uint32_t at = 0, end = function->blocks.count; at < end; at++) {
    Ref block = function->blocks.items[at];
    if (!is_candidate(ir, block, policy) || !describe_loop(ir, function, block, &unroller.loop)) continue;
    if (unroller.loop.continues_from_switch) continue;
    if (!unroller.function_size) {
      if (!ir_is_structured(ir)) return false;
      unroller.controls = float_controls(ir);
      survey(&unroller);
      /* Otherwise a nest that doubles on each round would creep up to the limit for many more. */
      if (unroller.function_size > MAX_FUNCTION_SIZE / 2) return false;
    }
    uint32_t count = rehearse(&unroller);
    if (!count) continue;
    unroll(&unroller, count);
    /* The merge block's predecessors are stale now, so a loop that it heads waits too. */
    at += unroller.loop.blocks.count;
    changed = true;
  }
  return changed;
}

static bool unroll_loops(Ir *ir, Function *function, Policy policy) {
  keep_analyses(function, ANALYSIS_CFG);
  Scratch scratch = begin_scratch(ir);
  uint32_t rounds = 0;
  for (; rounds < MAX_ROUNDS && function->has_loops && unroll_round(ir, function, policy); rounds++) {
    end_scratch(ir, scratch);
    tidy_cfg(ir, function);
    require_cfg(ir, function);
  }
  return rounds;
}

bool unroll_marked_loops(Ir *ir, Function *function) { return unroll_loops(ir, function, MARKED_ONLY); }
bool unroll_for_speed(Ir *ir, Function *function) { return unroll_loops(ir, function, FOR_SPEED); }
bool unroll_for_size(Ir *ir, Function *function) { return unroll_loops(ir, function, FOR_SIZE); }
