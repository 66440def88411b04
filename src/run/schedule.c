/* Schedules the invocations of one batch. Each runs alone until it has to wait, so that the order of their effects does
 * not depend on how many instructions lie between. */
#include "run/seams.h"

void stop_run(Machine *machine, Ending ending, const char *format, ...) {
  Text text = {.arena = &machine->job->arena};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&text, format, arguments);
  va_end(arguments);
  /* A dispatch gives the source line instead. */
  if (machine->current && ending != RUN_OUT_OF_STEPS && !machine->trial.is_dispatch)
    text_printf(&text, " (instruction %u)", index_number(machine->index, machine->current) + 1);
  machine->outcome.ending = ending;
  machine->outcome.reason = text_string(&text);
  job_abandon(machine->job, SPRY_ERROR_REFUSED);
}

void stop_unmodelled(Machine *machine) {
  const Inst *inst = machine->current;
  const char *name =
      inst_is_extended(inst) ? grammar_name(grammar_set_table(inst->set), inst->words[4]) : opcode_name(inst->opcode);
  stop_run(machine, RUN_UNSUPPORTED, "uses %s, which is not modelled", name);
}

void stop_malformed(Machine *machine) {
  stop_run(machine, RUN_UNSUPPORTED, "has an %s with operands that are not modelled",
           opcode_name(machine->current->opcode));
}

void run_out_of_steps(Machine *machine) {
  if (!machine->host->grant_steps || !machine->host->grant_steps(machine))
    stop_run(machine, RUN_OUT_OF_STEPS, "does not end within its budget of steps");
}

uint32_t local_invocations(Machine *machine) {
  uint64_t count = 1;
  for (uint32_t axis = 0; axis < 3; axis++) count *= MIN(machine->launch.local_size[axis], MAX_INVOCATIONS + 1u);
  if (count - 1 >= MAX_INVOCATIONS)
    stop_run(machine, RUN_UNSUPPORTED, "has a workgroup size that is not from 1 to %d", MAX_INVOCATIONS);
  return (uint32_t)count;
}

static void start_invocation(Machine *machine, Invocation *self) {
  spend(machine, 1); /* not for its cells, or code that never runs would cost steps; the limit bounds them */
  if (machine->free_cells.count) {
    self->cells = vec_pop(machine->free_cells);
  } else {
    machine->cells_made += machine->own_cells;
    if (machine->cells_made > MAX_RUN_CELLS)
      stop_run(machine, RUN_UNSUPPORTED, "holds more values at once than the limit");
    self->cells = arena_zeroed_array(machine->arena, Cell, machine->own_cells);
  }
  vec_each (uint32_t, at, machine->own_globals) initialize_variable(machine, machine->variables.items[*at].inst);
  seed_inputs(machine);
  if (machine->host->supply) machine->host->supply(machine);
  vec_push(machine->arena, self->levels, (Level){0});
  enter_function(machine, machine->entry->words[2], NULL);
  self->state = STATE_RUNNING;
}

static void resume_invocation(Machine *machine, Invocation *self) {
  machine->self = self;
  if (self->state == STATE_NEW) start_invocation(machine, self);
  if (self->state != STATE_RUNNING) return;
  run_alone(machine);
  if (self->state != STATE_DONE) return;
  uint32_t stage = stage_of(machine);
  if (!stage_shares_outputs(stage) && stage != ExecutionModelGeometry) machine->host->collect(machine);
  vec_push(machine->arena, machine->free_cells, self->cells);
}

int compare_progress(const Invocation *a, const Invocation *b) {
  for (uint32_t i = 0; i < MIN(a->levels.count, b->levels.count); i++) {
    Level x = a->levels.items[i], y = b->levels.items[i];
    if (x.arm != y.arm) return x.arm < y.arm ? -1 : 1;
    if (x.ticks != y.ticks) return x.ticks < y.ticks ? -1 : 1;
  }
  return (a->next > b->next) - (a->next < b->next);
}

/* Empty while an invocation that has yielded may yet join it. */
static Tangle hindmost_tangle(Invocation *subgroup, uint32_t count) {
  Tangle tangle = {subgroup};
  for (uint32_t lane = 0; lane < count; lane++) {
    if (subgroup[lane].state == STATE_YIELDED) return (Tangle){0};
    if (subgroup[lane].state != STATE_GATHERING) continue;
    int order = tangle.lanes ? compare_progress(&subgroup[lane], &subgroup[trailing_zeros(tangle.lanes)]) : 0;
    if (order <= 0) tangle.lanes = (order ? 0 : tangle.lanes) | (uint64_t)1 << lane;
  }
  return tangle;
}

/* Until each invocation has ended or waits at a workgroup barrier, or one has yielded. */
static void run_subgroup(Machine *machine, Invocation *subgroup, uint32_t count) {
  for (;;) {
    for (uint32_t lane = 0; lane < count; lane++) resume_invocation(machine, &subgroup[lane]);
    Tangle tangle = hindmost_tangle(subgroup, count);
    if (!tangle.lanes) return;
    machine->self = &subgroup[trailing_zeros(tangle.lanes)];
    machine->current = machine->self->next - 1;
    machine->outcome.interleaved = true;
    notify_observers(machine, gather, machine, tangle);
    run_together(machine, tangle, machine->current);
    for (uint32_t lane = 0; lane < count; lane++)
      if (tangle.lanes >> lane & 1) subgroup[lane].state = STATE_RUNNING;
  }
}

static Invocation *first_in_state(const Machine *machine, State state) {
  for (uint32_t i = 0; i < machine->launch.count; i++)
    if (machine->invocations[i].state == state) return &machine->invocations[i];
  return NULL;
}

/* Returns whether there was any invocation to wake. A barrier holds until none has merely yielded. */
static bool wake_invocations(Machine *machine) {
  Invocation *first = first_in_state(machine, STATE_YIELDED);
  if (!first) first = first_in_state(machine, STATE_AT_BARRIER);
  if (!first) return false;
  State waiting = first->state;
  if (waiting == STATE_AT_BARRIER) {
    machine->self = first;
    machine->current = first->next - 1;
    notify_observers(machine, release, machine);
  }
  for (uint32_t i = 0; i < machine->launch.count; i++)
    if (machine->invocations[i].state == waiting) machine->invocations[i].state = STATE_RUNNING;
  return true;
}

static void begin_batch(Machine *machine) {
  if (!machine->invocations)
    machine->invocations = arena_zeroed_array(machine->arena, Invocation, machine->launch.batch_size);
  machine->self = NULL;
  machine->current = machine->entry;
  if (machine->indexed_accesses.count) {
    memset(machine->indexed_accesses.slots, 0, machine->indexed_accesses.capacity * sizeof(MapSlot));
    machine->indexed_accesses.count = 0;
  }
  for (uint32_t i = 0; i < machine->launch.count; i++) {
    Invocation *each = &machine->invocations[i];
    each->number = i;
    each->state = STATE_NEW;
    each->discarded = false;
    each->acts = each->atomics = each->vertices = 0;
    each->frames.count = each->levels.count = 0;
  }
  notify_observers(machine, begin_batch, machine);
  vec_each (uint32_t, at, machine->batch_globals) initialize_variable(machine, machine->variables.items[*at].inst);
}

void run_batch(Machine *machine) {
  uint32_t count = machine->launch.count, size = machine->launch.subgroup_size;
  begin_batch(machine);
  do {
    for (uint32_t first = 0; first < count; first += size)
      run_subgroup(machine, machine->invocations + first, MIN(count - first, size));
  } while (wake_invocations(machine));
  machine->self = machine->invocations;
  if (stage_shares_outputs(stage_of(machine))) machine->host->collect(machine);
  machine->self = NULL;
}
