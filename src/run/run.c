/* The seeded host: one batch whose inputs are all a function of the seed, and whose outputs are listed by place. */

#include "base/sort.h"
#include "eval/environment.h"
#include "run/seams.h"

/* Integers move only a little, since they are often sizes. Each round of styles tries all four steps. */
static void vary_spec_constant(Machine *machine, const Inst *constant, uint32_t spec_id, Value value) {
  (void)constant;
  if (!machine->trial.varies_spec_constants) return;
  EvalType type = value.type->numeric;
  HostPlace place = {SPACE_PUSH_CONSTANT, ABSENT, spec_id};
  uint64_t step = (hash_place(machine->trial.seed / SEED_STYLES, place) + machine->trial.seed / 2) % 4;
  value.cells->bits = type.kind == EVAL_FLOAT ? seeded_scalar(&machine->trial, place, EVAL_FLOAT, type.width).bits
                                              : (value.cells->bits + step) & low_bits(type.width);
}

static void add_output(Machine *machine, HostPlace place, Scalar value) {
  vec_push(machine->arena, machine->outcome.outputs, (Output){place, value});
}

/* MAX_TYPE_DEPTH bounds the recursion. */
static void observe_operand(Machine *machine, HostPlace *place, Value value) {
  spend(machine, 2);
  for (uint32_t i = 0; i < value.type->length; i++) observe_operand(machine, place, part_of(machine, value, i));
  if (value.type->length || value.type->cells != 1) return;
  Cell cell = *value.cells;
  Scalar scalar = {cell.bits, value.type->numeric.kind, value.type->numeric.width, false,
                   cell.marks & MARKS_OF_NUMBERS};
  if (value.type->holds_handles) scalar = (Scalar){handle_identity(machine, cell), EVAL_INT, 64};
  if (scalar.width && !cell.undefined) add_output(machine, *place, scalar);
  place->offset++;
}

static void observe_act(Machine *machine, uint32_t part, Value value) {
  HostPlace place = {SPACE_ACT, machine->self->number, machine->self->acts, machine->current->opcode, map_key(part, 0)};
  if (part)
    observe_operand(machine, &place, value);
  else
    add_output(machine, place, (Scalar){1, EVAL_BOOL, 1});
}

static void observe_written(Machine *machine, const Written *written) {
  HostPlace place = machine->regions.items[written->region].place;
  place.group += written->owner;
  place.offset = written->offset;
  add_output(machine, place, written->value);
}

static uint32_t seeded_batch_size(Machine *machine) {
  uint32_t stage = stage_of(machine);
  if (stage_shares_outputs(stage) || stage == ExecutionModelGeometry) return local_invocations(machine);
  /* Only a second primitive can show that a flat input is divergent. */
  return stage == ExecutionModelFragment && machine->trial.is_strict && machine->trial.seed % 4 == 0 ? 8 : 4;
}

static void run_seeded(Job *job, void *argument) {
  (void)job;
  Machine *machine = argument;
  Launch *launch = &machine->launch;
  load_program(machine);
  launch->count = launch->batch_size = seeded_batch_size(machine);
  bool traces = stage_traces_rays(stage_of(machine));
  for (uint32_t axis = 0; axis < 3; axis++) {
    launch->groups[axis] = traces && !axis ? launch->count : 3 - axis;
    launch->group[axis] = machine->trial.seed % 4 == 1 && axis < 2 && !traces;
  }
  run_batch(machine);
  visit_written(machine, observe_written);
}

SpryStatus attempt_with_default_floats(Job *job, JobBody *body, void *argument) {
  fenv_t callers;
  enter_default_float_environment(&callers);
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
  Host host = {vary_spec_constant, .collect = observe_outputs, .act = observe_act};
  Machine machine = {job, &job->scratch, index, entry, trial, &host, trial.observer, {DEFAULT_SUBGROUP_SIZE}};
  SpryStatus status = attempt_with_default_floats(job, run_seeded, &machine);
  Outcome outcome = machine.outcome;
  if (status != SPRY_OK && outcome.ending == RUN_FINISHED) job_abandon(job, status);
  if (status != SPRY_OK) outcome.outputs.count = 0;
  outcome.outputs.items = arena_copy(arena, outcome.outputs.items, outcome.outputs.count * sizeof(Output));
  outcome.outputs.capacity = outcome.outputs.count;
  arena_rewind(&job->scratch, mark);
  sort_stable(&job->scratch, outcome.outputs.items, outcome.outputs.count, sizeof(Output), output_before, NULL);
  /* Outside Vulkan two outputs may lack locations, and so share a place. Neither is then the one to compare. */
  for (uint32_t i = 1; trial.is_reference && i < outcome.outputs.count; i++) {
    Output *pair = outcome.outputs.items + i - 1;
    if (!compare_places(&pair[0].place, &pair[1].place)) pair[0].value.undefined = pair[1].value.undefined = true;
  }
  return outcome;
}
