/* Sets a dispatch up, runs its batches in order, and says how it ended. */
#include "run/dispatch/dispatcher.h"

enum { DEFAULT_DISPATCH_STEPS = 100000000, STEPS_BETWEEN_REPORTS = 1 << 23, DEFAULT_VERTICES = 3 };

void send_event(Dispatcher *dispatcher, SpryEvent event) {
  const DispatchRequest *request = dispatcher->request;
  event.name = event.name ? event.name : "";
  event.type = event.type ? event.type : "";
  event.text = event.text ? event.text : "";
  if (request->listen && request->listen(request->user, &event))
    job_fail(dispatcher->job, SPRY_ERROR_REFUSED, "the listener ended the run");
}

void peek_cells(Machine *machine, Cell pointer, Value to) {
  Observer *observers = machine->observers;
  uint64_t steps = machine->outcome.steps, budget = machine->trial.step_budget;
  machine->observers = NULL;
  machine->trial.step_budget = UINT64_MAX;
  load_cells(machine, pointer, to);
  machine->observers = observers;
  machine->outcome.steps = steps;
  machine->trial.step_budget = budget;
}

const SprySetting *setting_of_kind(const Dispatcher *dispatcher, SprySettingKind kind) {
  const SprySetting *last = NULL;
  vec_each (const SprySetting, setting, dispatcher->settings)
    if (setting->kind == kind) last = setting;
  return last;
}

/* ---- The launch ---- */

static Position split_number(uint32_t number, const uint32_t extent[3]) {
  return (Position){{number % extent[0], number / extent[0] % extent[1], number / extent[0] / extent[1]}};
}

/* Where a batch starts: in workgroups, or in pixels. */
static Position start_of_batch(const Dispatcher *dispatcher, uint32_t batch) {
  if (stage_of(&dispatcher->machine) != ExecutionModelFragment) return split_number(batch, dispatcher->extent);
  uint32_t across = (dispatcher->extent[0] + 1) / 2;
  return (Position){{batch % across * 2, batch / across * 2}};
}

Position position_of(const Dispatcher *dispatcher, uint32_t serial) {
  const Machine *machine = &dispatcher->machine;
  uint32_t stage = stage_of(machine), number = serial % machine->launch.batch_size;
  if (stage_traces_rays(stage)) return split_number(serial, dispatcher->extent);
  if (stage != ExecutionModelFragment && !stage_has_workgroups(stage)) return (Position){{serial}};
  Position position = start_of_batch(dispatcher, serial / machine->launch.batch_size);
  for (uint32_t axis = 0; axis < 3; axis++) {
    if (stage == ExecutionModelFragment)
      position.at[axis] += number >> axis & 1;
    else
      position.at[axis] = position.at[axis] * machine->launch.local_size[axis] + local_position(machine, number, axis);
  }
  return position;
}

static const Inst *choose_entry_point(Dispatcher *dispatcher, const Index *index) {
  const SprySetting *wanted = setting_of_kind(dispatcher, SPRY_SETTING_ENTRY_POINT);
  const Inst *chosen = NULL;
  uint32_t matches = 0;
  Text all = {.arena = &dispatcher->job->arena};
  for (const Inst *entry = index->insts; entry < index->insts + index->inst_count; entry++) {
    if (entry->opcode != OpEntryPoint) continue;
    const char *name = inst_string(entry, 3);
    const char *full = arena_printf(all.arena, "%s:%s", grammar_name(KindExecutionModel, entry->words[1]), name);
    if (all.count < 400) text_printf(&all, "%s%s", all.count ? ", " : "", full);
    if (wanted && strcmp(wanted->text, name) != 0 && strcmp(wanted->text, full) != 0) continue;
    chosen = entry;
    matches++;
  }
  if (!all.count) job_fail(dispatcher->job, SPRY_ERROR_REFUSED, "the module has no entry point");
  if (!matches)
    job_fail(dispatcher->job, SPRY_ERROR_ARGUMENT, "no entry point is named '%s'; there is %s", wanted->text,
             text_string(&all));
  if (matches > 1) job_fail(dispatcher->job, SPRY_ERROR_ARGUMENT, "choose one entry point of %s", text_string(&all));
  return chosen;
}

static void require_stage(Dispatcher *dispatcher, SprySettingKind kind, bool fits) {
  const SprySetting *setting = setting_of_kind(dispatcher, kind);
  if (setting && !fits)
    refuse_setting(dispatcher, setting, "it does not apply to a %s entry point",
                   grammar_name(KindExecutionModel, stage_of(&dispatcher->machine)));
}

/* What the program needs before it is loaded. */
static void read_sizes(Dispatcher *dispatcher) {
  Launch *launch = &dispatcher->machine.launch;
  uint32_t stage = stage_of(&dispatcher->machine);
  bool has_groups = stage_has_workgroups(stage) || stage_traces_rays(stage),
       is_fragment = stage == ExecutionModelFragment;
  require_stage(dispatcher, SPRY_SETTING_GROUPS, has_groups);
  require_stage(dispatcher, SPRY_SETTING_DRAW, is_fragment);
  require_stage(dispatcher, SPRY_SETTING_INVOCATIONS, stage == ExecutionModelKernel || !(has_groups || is_fragment));
  bool is_per_vertex = stage == ExecutionModelVertex || stage == ExecutionModelTessellationEvaluation;
  dispatcher->extent[0] = is_fragment ? 2 : is_per_vertex ? DEFAULT_VERTICES : 1;
  dispatcher->extent[1] = is_fragment ? 2 : 1;
  dispatcher->extent[2] = 1;
  vec_each (const SprySetting, setting, dispatcher->settings) {
    if (setting->kind == SPRY_SETTING_GROUPS) {
      extent_setting(dispatcher, setting, dispatcher->extent);
    } else if (setting->kind == SPRY_SETTING_DRAW) {
      dispatcher->draws = true;
      if (extent_setting(dispatcher, setting, dispatcher->extent) != 2)
        refuse_setting(dispatcher, setting, "give a width and a height, as in 64x48");
    } else if (setting->kind == SPRY_SETTING_INVOCATIONS && stage == ExecutionModelKernel) {
      extent_setting(dispatcher, setting, launch->local_size);
    } else if (setting->kind == SPRY_SETTING_INVOCATIONS) {
      dispatcher->extent[0] = (uint32_t)natural_setting(dispatcher, setting, 1, INT32_MAX);
    } else if (setting->kind == SPRY_SETTING_MAX_STEPS) {
      dispatcher->step_limit = natural_setting(dispatcher, setting, 1, UINT64_MAX / 2);
    } else if (setting->kind == SPRY_SETTING_SUBGROUP_SIZE) {
      launch->subgroup_size = (uint32_t)natural_setting(dispatcher, setting, is_fragment ? 4 : 1, MAX_SUBGROUP_SIZE);
      if (!is_power_of_two(launch->subgroup_size)) refuse_setting(dispatcher, setting, "it must be a power of two");
    }
  }
}

static void plan_batches(Dispatcher *dispatcher) {
  Machine *machine = &dispatcher->machine;
  Launch *launch = &machine->launch;
  uint32_t stage = stage_of(machine), *extent = dispatcher->extent;
  uint64_t units = MIN((uint64_t)extent[0] * extent[1], UINT32_MAX) * extent[2], total = units;
  if (stage == ExecutionModelFragment) {
    launch->batch_size = 4;
    total = MIN(((uint64_t)extent[0] + 1) / 2 * (((uint64_t)extent[1] + 1) / 2), UINT32_MAX) * 4;
  } else if (stage_shares_outputs(stage) || stage == ExecutionModelGeometry) {
    launch->batch_size = local_invocations(machine);
    total = MIN(units, UINT32_MAX) * launch->batch_size;
  } else {
    launch->batch_size = launch->subgroup_size;
  }
  if (total > INT32_MAX)
    job_fail(dispatcher->job, SPRY_ERROR_LIMIT, "a dispatch has at most %d invocations", INT32_MAX);
  launch->total = (uint32_t)total;
  dispatcher->batches = (launch->total - 1) / launch->batch_size + 1;
  memcpy(launch->groups, extent, sizeof launch->groups);
}

static void send_progress(Dispatcher *dispatcher) {
  const Machine *machine = &dispatcher->machine;
  uint64_t steps = dispatcher->past_steps + machine->outcome.steps;
  if (steps - dispatcher->reported_steps < STEPS_BETWEEN_REPORTS) return;
  dispatcher->reported_steps = steps;
  send_event(dispatcher, (SpryEvent){SPRY_EVENT_PROGRESS, .done = machine->launch.batch, .total = dispatcher->batches,
                                     .steps = steps});
}

/* The budget is granted in slices, so that even one long batch shows progress. */
static bool grant_next_slice(Machine *machine) {
  Dispatcher *dispatcher = dispatcher_of(machine);
  if (machine->outcome.steps > dispatcher->step_limit) return false;
  send_progress(dispatcher);
  machine->trial.step_budget = MIN(machine->outcome.steps + STEPS_BETWEEN_REPORTS, dispatcher->step_limit);
  return true;
}

static void run_batches(Dispatcher *dispatcher) {
  Machine *machine = &dispatcher->machine;
  Launch *launch = &machine->launch;
  for (uint32_t batch = 0; batch < dispatcher->batches; batch++) {
    launch->batch = batch;
    launch->count = MIN(launch->batch_size, launch->total - batch * launch->batch_size);
    memcpy(launch->group, start_of_batch(dispatcher, batch).at, sizeof launch->group);
    machine->outcome.steps = 0;
    grant_next_slice(machine);
    run_batch(machine);
    dispatcher->past_steps += machine->outcome.steps;
  }
  machine->trial.step_budget = UINT64_MAX;
}

static void run_dispatch(Job *job, void *argument) {
  (void)job;
  Dispatcher *dispatcher = argument;
  const SprySetting *trace = setting_of_kind(dispatcher, SPRY_SETTING_TRACE);
  read_sizes(dispatcher);
  read_names(dispatcher);
  load_program(&dispatcher->machine);
  plan_batches(dispatcher);
  bind_inputs(dispatcher);
  prepare_results(dispatcher);
  if (dispatcher->shows_inputs) watch_inputs(dispatcher);
  if (trace) start_trace(dispatcher, trace);
  if (setting_of_kind(dispatcher, SPRY_SETTING_CHECK)) start_check(dispatcher);
  run_batches(dispatcher);
  finish_results(dispatcher);
}

/* ---- The ending ---- */

static void report_stop(Dispatcher *dispatcher) {
  const Machine *machine = &dispatcher->machine;
  const Outcome *outcome = &machine->outcome;
  const char *who = machine->self ? invocation_name(dispatcher, serial_of(machine, machine->self)) : "the entry point";
  if (outcome->ending == RUN_OUT_OF_STEPS) {
    report_at(dispatcher, SPRY_SEVERITY_ERROR, machine->current, "%s has not ended within the limit of %llu steps", who,
              (unsigned long long)dispatcher->step_limit)
        ->hint = "the limit counts all the invocations of a workgroup; --max-steps raises it";
    return;
  }
  SpryMessage *message = report_at(dispatcher, SPRY_SEVERITY_ERROR, machine->current, "%s %s", who, outcome->reason);
  if (outcome->ending == RUN_UNDEFINED_BEHAVIOUR && !dispatcher->checker) message->hint = "--check tells more";
}

static void check_form(Dispatcher *dispatcher, const SprySetting *setting) {
  SprySettingKind kind = setting->kind;
  if ((uint32_t)kind > SPRY_SETTING_TRACE)
    job_fail(dispatcher->job, SPRY_ERROR_ARGUMENT, "a setting is of the unknown kind %u", (uint32_t)kind);
  bool is_switch = kind >= SPRY_SETTING_SHOW_INPUTS && kind <= SPRY_SETTING_CHECK;
  bool is_saving = kind == SPRY_SETTING_SAVE || kind == SPRY_SETTING_PICTURE;
  bool needs_target = kind >= SPRY_SETTING_MEMORY && kind <= SPRY_SETTING_PICTURE && kind != SPRY_SETTING_TOLERANCE;
  if (needs_target && !setting->target) refuse_setting(dispatcher, setting, "it has no target");
  if (kind == SPRY_SETTING_MEMORY ? setting->size && !setting->data : !is_switch && !is_saving && !setting->text)
    refuse_setting(dispatcher, setting, "it has no value");
}

void dispatch_module(Job *job, const Index *index, const DispatchRequest *request) {
  Arena *arena = job_new_arena(job);
  Dispatcher *dispatcher = arena_new(arena, Dispatcher);
  *dispatcher =
      (Dispatcher){{specialize_as_set, supply_inputs, collect_results, show_act, print_formatted, grant_next_slice},
                   .job = job,
                   .request = request,
                   .settings = {request->settings, (uint32_t)request->setting_count},
                   .step_limit = DEFAULT_DISPATCH_STEPS,
                   .places = places_begin(arena, index),
                   .name.arena = arena,
                   .type.arena = arena,
                   .text.arena = arena};
  if (request->setting_count && !request->settings)
    job_fail(job, SPRY_ERROR_ARGUMENT, "there is a count of settings, but none");
  vec_each (const SprySetting, setting, dispatcher->settings) check_form(dispatcher, setting);
  dispatcher->used_settings = bits_new(arena, request->setting_count);
  dispatcher->shows_inputs = setting_of_kind(dispatcher, SPRY_SETTING_SHOW_INPUTS);
  dispatcher->shows_outputs = setting_of_kind(dispatcher, SPRY_SETTING_SHOW_OUTPUTS);
  bool checks = setting_of_kind(dispatcher, SPRY_SETTING_CHECK);
  Trial trial = {job_option(job, SPRY_OPTION_SEED), 0, UINT64_MAX, .watches_indexes = checks, .is_dispatch = true,
                 .survives_faults = checks};
  dispatcher->machine = (Machine){job,
                                  arena,
                                  index,
                                  choose_entry_point(dispatcher, index),
                                  trial,
                                  &dispatcher->host,
                                  .launch.subgroup_size = DEFAULT_SUBGROUP_SIZE};
  SpryStatus status = attempt_with_default_floats(job, run_dispatch, dispatcher);
  if (dispatcher->machine.outcome.ending != RUN_FINISHED) report_stop(dispatcher);
  if (dispatcher->has_failed) status = SPRY_ERROR_INVALID;
  if (status != SPRY_OK) job_abandon(job, status);
}
