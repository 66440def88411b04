/* Schedules the invocations of one run. Each runs alone until it has to wait, so that the order of their effects does
 * not depend on how many instructions lie between. */
#include <fenv.h>

#include "base/sort.h"
#include "run/machine.h"

void stop_run(Machine *machine, Ending ending, const char *format, ...) {
  Text text = {.arena = &machine->job->arena};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&text, format, arguments);
  va_end(arguments);
  if (machine->current && ending != RUN_OUT_OF_STEPS)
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

static void start(Machine *machine, Invocation *self) {
  spend(machine, 1 + machine->own_cells / 64);
  if (machine->free_cells.count) {
    self->cells = vec_pop(machine->free_cells);
  } else {
    machine->cells_made += machine->own_cells;
    if (machine->cells_made > MAX_RUN_CELLS)
      stop_run(machine, RUN_UNSUPPORTED, "holds more values at once than the limit");
    self->cells = arena_zeroed_array(machine->arena, Cell, machine->own_cells);
  }
  vec_each (const Inst *, variable, machine->own_globals) initialize_variable(machine, *variable);
  seed_inputs(machine);
  vec_push(machine->arena, self->levels, (Level){0});
  enter_function(machine, machine->entry->words[2], NULL);
  self->state = STATE_RUNNING;
}

static void resume(Machine *machine, Invocation *self) {
  machine->self = self;
  if (self->state == STATE_NEW) start(machine, self);
  if (self->state != STATE_RUNNING) return;
  run_alone(machine);
  if (self->state != STATE_DONE) return;
  observe_outputs(machine);
  vec_push(machine->arena, machine->free_cells, self->cells);
}

/* Negative if the first is behind the second, so that it may yet catch up with it. */
static int compare_progress(const Invocation *a, const Invocation *b) {
  for (uint32_t i = 0; i < MIN(a->levels.count, b->levels.count); i++) {
    Level x = a->levels.items[i], y = b->levels.items[i];
    if (x.arm != y.arm) return x.arm < y.arm ? -1 : 1;
    if (x.ticks != y.ticks) return x.ticks < y.ticks ? -1 : 1;
  }
  return (a->next > b->next) - (a->next < b->next);
}

static Tangle hindmost_tangle(Invocation *subgroup, uint32_t count) {
  Tangle tangle = {subgroup};
  for (uint32_t lane = 0; lane < count; lane++) {
    if (subgroup[lane].state != STATE_GATHERING) continue;
    int order = tangle.lanes ? compare_progress(&subgroup[lane], &subgroup[floor_log2(tangle.lanes)]) : 0;
    if (order <= 0) tangle.lanes = (order ? 0 : tangle.lanes) | 1u << lane;
  }
  return tangle;
}

/* Until each invocation has ended or waits at a workgroup barrier. */
static void run_subgroup(Machine *machine, Invocation *subgroup, uint32_t count) {
  for (;;) {
    for (uint32_t lane = 0; lane < count; lane++) resume(machine, &subgroup[lane]);
    Tangle tangle = hindmost_tangle(subgroup, count);
    if (!tangle.lanes) return;
    machine->current = subgroup[floor_log2(tangle.lanes)].next - 1;
    machine->outcome.interleaved = true;
    run_together(machine, tangle, machine->current);
    for (uint32_t lane = 0; lane < count; lane++)
      if (tangle.lanes >> lane & 1) subgroup[lane].state = STATE_RUNNING;
  }
}

static uint32_t invocation_count(Machine *machine) {
  /* Only a second primitive can show that a flat input is divergent. */
  bool has_two_quads = machine->trial.is_strict && machine->trial.seed % 4 == 0;
  if (machine->entry->words[1] == ExecutionModelFragment && has_two_quads) return 8;
  if (machine->entry->words[1] != ExecutionModelGLCompute) return 4;
  uint64_t count = 1;
  for (uint32_t axis = 0; axis < 3; axis++) count *= MIN(machine->local_size[axis], MAX_INVOCATIONS + 1u);
  if (count - 1 >= MAX_INVOCATIONS)
    stop_run(machine, RUN_UNSUPPORTED, "has a workgroup size that is not from 1 to %d", MAX_INVOCATIONS);
  return (uint32_t)count;
}

static void run_invocations(Job *job, void *argument) {
  (void)job;
  Machine *machine = argument;
  uint32_t model = machine->entry->words[1];
  if (model != ExecutionModelVertex && model != ExecutionModelFragment && model != ExecutionModelGLCompute)
    stop_run(machine, RUN_UNSUPPORTED, "is not a vertex, fragment or compute shader");
  load_program(machine);
  uint32_t count = invocation_count(machine);
  Invocation *invocations = arena_zeroed_array(machine->arena, Invocation, count);
  for (uint32_t i = 0; i < count; i++) invocations[i].number = i;
  for (bool waiting = true; waiting;) {
    for (uint32_t first = 0; first < count; first += SUBGROUP_SIZE)
      run_subgroup(machine, invocations + first, MIN(count - first, SUBGROUP_SIZE));
    waiting = false;
    machine->barriers++;
    for (uint32_t i = 0; i < count; i++) {
      if (invocations[i].state != STATE_AT_BARRIER) continue;
      invocations[i].state = STATE_RUNNING;
      waiting = true;
    }
  }
  observe_host_memory(machine);
}

SpryStatus attempt_with_default_floats(Job *job, JobBody *body, void *argument) {
  fenv_t callers;
  fegetenv(&callers);
  fesetenv(FE_DFL_ENV);
  jmp_buf *outer = job->escape;
  job->escape = NULL; /* so that running out of memory stops here too */
  SpryStatus status = job_attempt(job, body, argument);
  job->escape = outer;
  fesetenv(&callers);
  if (status == SPRY_ERROR_MEMORY) job_abandon(job, status);
  return status;
}

static bool output_before(const void *context, const void *a, const void *b) {
  (void)context;
  return compare_places(&((const Output *)a)->place, &((const Output *)b)->place) < 0;
}

Outcome run_entry_point(Job *job, Arena *arena, const Index *index, const Inst *entry, Trial trial) {
  ArenaMark mark = arena_mark(&job->scratch);
  Machine machine = {.job = job, .arena = &job->scratch, .index = index, .entry = entry, .trial = trial};
  SpryStatus status = attempt_with_default_floats(job, run_invocations, &machine);
  Outcome outcome = machine.outcome;
  if (status != SPRY_OK && outcome.ending == RUN_FINISHED) job_abandon(job, status);
  if (status != SPRY_OK) outcome.outputs.count = 0;
  outcome.outputs.items = arena_copy(arena, outcome.outputs.items, outcome.outputs.count * sizeof(Output));
  outcome.outputs.capacity = outcome.outputs.count;
  arena_rewind(&job->scratch, mark);
  sort_stable(&job->scratch, outcome.outputs.items, outcome.outputs.count, sizeof(Output), output_before, NULL);
  return outcome;
}
