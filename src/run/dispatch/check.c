/* --check: reports what a shader does that has no defined result. races.c finds data races, and origins.c follows
 * undefined values; the rest is here. */
#include "run/dispatch/checker.h"

Site site_of(Checker *checker, const Invocation *invocation, const Inst *inst) {
  Machine *machine = &checker->dispatcher->machine;
  uint32_t calls = 0;
  for (uint32_t depth = 1; depth < invocation->frames.count; depth++) {
    const Inst *call = invocation->frames.items[depth].call;
    uint64_t key = map_key(calls, call->id);
    if (!map_get(&checker->call_numbers, key)) {
      vec_push(machine->arena, checker->calls, (CallLink){call, calls});
      map_put(machine->arena, &checker->call_numbers, key, checker->calls.count);
    }
    calls = map_get(&checker->call_numbers, key);
  }
  return (Site){index_number(machine->index, inst), serial_of(machine, invocation), calls};
}

bool begin_finding(Checker *checker, uint32_t inst, uint32_t other) {
  if (map_get(&checker->reported, map_key(inst, other))) return false;
  map_put(checker->dispatcher->machine.arena, &checker->reported, map_key(inst, other), 1);
  return begin_error(checker->dispatcher);
}

void report_site(Checker *checker, SprySeverity severity, Site site, const char *hint, const char *format, ...) {
  Dispatcher *dispatcher = checker->dispatcher;
  Text text = {.arena = &dispatcher->job->arena};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&text, format, arguments);
  va_end(arguments);
  report_at(dispatcher, severity, inst_of_site(checker, site), "%s", text_string(&text))->hint = hint;
  for (uint32_t calls = site.calls; calls; calls = checker->calls.items[calls - 1].outer)
    report_at(dispatcher, SPRY_SEVERITY_NOTE, checker->calls.items[calls - 1].call, "called from here");
}

const char *quoted_pointee(Checker *checker, Cell pointer, const Type *type) {
  Dispatcher *dispatcher = checker->dispatcher;
  dispatcher->name.count = dispatcher->type.count = 0;
  name_pointee(&dispatcher->name, dispatcher, pointer, type);
  text_printf(&dispatcher->type, "'%s'", text_string(&dispatcher->name));
  return text_string(&dispatcher->type);
}

static const char *name_here(Checker *checker, const Machine *machine) {
  return invocation_name(checker->dispatcher, serial_of(machine, machine->self));
}

/* ---- Faults ---- */

static void report_bad_pointer(Checker *checker, Machine *machine, const Fault *fault) {
  Site here = site_here(checker, machine);
  const char *verb = !fault->type ? "uses" : fault->writes ? "writes" : "reads";
  uint16_t origin = fault->cell.undefined ? origin_of_use(checker, machine, fault->cell) : ORIGIN_NONE;
  if (!fault->cell.undefined) {
    if (begin_finding(checker, here.inst, here.inst))
      report_site(checker, SPRY_SEVERITY_ERROR, here, NULL,
                  "out of bounds: %s %s through a null pointer, or outside an image", name_here(checker, machine),
                  verb);
  } else if (origin < FIRST_ORIGIN || checker->origins.items[origin].kind != ORIGIN_INDEX) {
    report_undefined(checker, origin, here,
                     fault->type ? "an address" : "an image instruction as its image or sampler");
  } else if (begin_finding(checker, here.inst, here.inst)) {
    report_site(checker, SPRY_SEVERITY_ERROR, here, NULL, "out of bounds: %s %s %s", name_here(checker, machine), verb,
                checker->origins.items[origin].phrase);
  }
}

static void report_past_the_end(Checker *checker, Machine *machine, const Fault *fault) {
  Site here = site_here(checker, machine);
  if (!begin_finding(checker, here.inst, here.inst)) return;
  report_site(checker, SPRY_SEVERITY_ERROR, here, NULL,
              "out of bounds: %s %s %s, at byte %lld of a buffer of %llu bytes", name_here(checker, machine),
              fault->writes ? "writes" : "reads", quoted_pointee(checker, fault->cell, fault->type),
              (long long)fault->cell.bits, (unsigned long long)region_of(machine, fault->cell)->size);
}

static void report_divergent_index(Checker *checker, Machine *machine, const Fault *fault) {
  Site here = site_here(checker, machine);
  if (!begin_finding(checker, here.inst, ABSENT)) return;
  const char *other = invocation_name(checker->dispatcher, serial_of(machine, &machine->invocations[fault->index]));
  bool is_pushed = region_of(machine, fault->cell)->place.space == SPACE_PUSH_CONSTANT;
  const Type *type = fault->type->opcode == OpTypePointer ? pointee_of(machine, fault->type) : fault->type;
  report_site(checker, SPRY_SEVERITY_ERROR, here,
              is_pushed ? "copy the array to a local variable first"
                        : "wrap the index in nonuniformEXT or NonUniformResourceIndex",
              "divergent index: %s uses %s, and %s another element; %s", name_here(checker, machine),
              quoted_pointee(checker, fault->cell, type), other,
              is_pushed ? "push constants must be indexed uniformly" : "the operand is not NonUniform");
}

/* The results of a helper invocation go nowhere, so only what stops it counts. */
static void check_fault(Observer *observer, Machine *machine, const Fault *fault) {
  Checker *checker = (Checker *)observer;
  if (!machine->self) return;
  if (fault->kind == FAULT_INDEX) {
    const char *array = quoted_pointee(checker, fault->cell, fault->type);
    checker->pending = fault->type->length == ABSENT
                           ? add_origin(checker, ORIGIN_INDEX, "element %lld of %s", (long long)fault->index, array)
                           : add_origin(checker, ORIGIN_INDEX, "element %lld of %s, which has %u",
                                        (long long)fault->index, array, fault->type->length);
  } else if (fault->kind == FAULT_UNDEFINED_BRANCH) {
    report_undefined(checker, origin_of_use(checker, machine, fault->cell), site_here(checker, machine), "a branch");
    if (!checker->dispatcher->has_failed) stop_run(machine, RUN_UNDEFINED_BEHAVIOUR, "branches on an undefined value");
    checker->has_lost_invocation = true;
  } else if (fault->kind == FAULT_DIVERGENT_INDEX) {
    report_divergent_index(checker, machine, fault);
  } else {
    if (!machine->self->discarded)
      (fault->kind == FAULT_BAD_POINTER ? report_bad_pointer : report_past_the_end)(checker, machine, fault);
    checker->pending = ORIGIN_REPORTED;
  }
}

/* ---- Steps and stores ---- */

static void check_vector_index(Checker *checker, Machine *machine, const Inst *inst) {
  Value index = operand(machine, inst, inst->word_count - 1u);
  uint32_t length = operand(machine, inst, 3).type->length;
  if (index.cells->undefined || index.cells->bits < length) return;
  Site here = site_here(checker, machine);
  checker->pending = ORIGIN_REPORTED;
  if (!machine->self->discarded && begin_finding(checker, here.inst, here.inst))
    report_site(checker, SPRY_SEVERITY_ERROR, here, NULL, "out of bounds: %s uses component %lld of a vector of %u",
                name_here(checker, machine), (long long)sign_extend(index.cells->bits, index.type->numeric.width),
                length);
}

static void check_result(Observer *observer, Machine *machine, const Inst *inst) {
  Checker *checker = (Checker *)observer;
  if (inst->opcode == OpVectorExtractDynamic || inst->opcode == OpVectorInsertDynamic)
    check_vector_index(checker, machine, inst);
  trace_origins(checker, machine, inst);
  checker->pending = ORIGIN_NONE;
}

static void check_stored_bytes(Checker *checker, Machine *machine, const MemoryAccess *access) {
  const Region *region = region_of(machine, access->pointer);
  if (region->holding) return; /* a payload is often written in part */
  /* Shaders pad a texel to four channels with anything. */
  if (region->place.space == SPACE_IMAGE && access->pointer.bits % TEXEL_PITCH / TEXEL_COMPONENT_BYTES >=
                                                (region->texture ? texel_format_channels(region->texture->format) : 1))
    return;
  uint16_t origin = origin_of_use(checker, machine, access->stored);
  const char *what =
      arena_printf(checker->batch_arena, "the output %s", quoted_pointee(checker, access->pointer, access->type));
  report_undefined(checker, origin, site_here(checker, machine), what);
}

/* An output variable counts only as it is in the end, so its store is just noted. */
static void check_store(Observer *observer, Machine *machine, const MemoryAccess *access) {
  Checker *checker = (Checker *)observer;
  if (!access->writes) return;
  if (is_in_bytes(access->pointer)) {
    if (access->stored.undefined) check_stored_bytes(checker, machine, access);
    return;
  }
  Cell *cells = pointed_at(machine, access->pointer, access->type).cells;
  for (Cell *cell = cells; cell < cells + access->size; cell++) {
    if (!cell->undefined) continue;
    cell->note = origin_of_use(checker, machine, *cell);
    if (cell->note >= FIRST_ORIGIN) checker->origins.items[cell->note].stored_at = site_here(checker, machine);
  }
}

static void check_output(Checker *checker, Machine *machine, const Variable *variable) {
  Value value = variable_contents(machine, variable->inst);
  uint32_t unwritten = 0, store = map_get(&checker->stores, variable->inst->id);
  for (uint32_t i = 0; i < value.type->cells; i++) {
    uint16_t origin = value.cells[i].undefined ? value.cells[i].note : ORIGIN_NONE;
    unwritten += value.cells[i].undefined && !origin;
    if (origin < FIRST_ORIGIN || checker->origins.items[origin].kind == ORIGIN_UNWRITTEN_OUTPUT) continue;
    const char *name = quoted_pointee(checker, (Cell){variable->pointer.bits + i, variable->pointer.region}, NULL);
    report_undefined(checker, origin, checker->origins.items[origin].stored_at,
                     arena_printf(checker->batch_arena, "the output %s", name));
  }
  /* Other stages may leave an output alone on purpose, when the next one will not read it. */
  if (unwritten < value.type->cells || !store || stage_of(machine) != ExecutionModelFragment ||
      !begin_finding(checker, store - 1, ABSENT))
    return;
  report_site(checker, SPRY_SEVERITY_ERROR, (Site){store - 1}, NULL,
              "undefined value: %s ends without having written the output %s, as it would here",
              name_here(checker, machine), quoted_pointee(checker, variable->pointer, variable->type));
}

void check_outputs(Checker *checker, Machine *machine) {
  if (checker->has_lost_invocation) return;
  for (uint32_t at = first_interface_at(machine); at < machine->entry->word_count; at++)
    if (interface_variable(machine, at, StorageClassOutput))
      check_output(checker, machine, interface_variable(machine, at, StorageClassOutput));
}

/* ---- Invocations that should be together ---- */

static void check_quads(Observer *observer, Machine *machine, Tangle tangle) {
  Checker *checker = (Checker *)observer;
  checker->tangle = tangle;
  if (!opcode_takes_derivatives(machine->current->opcode) || checker->has_lost_invocation) return;
  for (uint64_t lanes = tangle.lanes; lanes; lanes &= lanes - 1) {
    uint32_t lane = trailing_zeros(lanes), missing = ~(uint32_t)(tangle.lanes >> (lane & ~3u)) & 15;
    Site here = site_of(checker, &tangle.subgroup[lane], machine->current);
    if (!missing || tangle.subgroup[lane].discarded || !begin_finding(checker, here.inst, here.inst)) continue;
    uint32_t other = here.serial - lane % 4 + trailing_zeros(missing);
    bool has_ended = other - serial_of(machine, machine->invocations) < machine->launch.count &&
                     tangle.subgroup[lane - lane % 4 + trailing_zeros(missing)].discarded;
    report_site(checker, SPRY_SEVERITY_ERROR, here,
                has_ended ? "take it before the discard, or demote instead"
                          : "take it before the branch, or sample with an explicit level or gradients",
                "divergent derivative: %s takes a derivative without %s, which is in its quad",
                invocation_name(checker->dispatcher, here.serial), invocation_name(checker->dispatcher, other));
  }
}

/* A kernel has no constructs to count its way by. */
static bool waits_with(const Machine *machine, const Invocation *a, const Invocation *b) {
  return b->state == STATE_AT_BARRIER && (machine->address_width ? a->next == b->next : !compare_progress(a, b));
}

static void check_barrier(Observer *observer, Machine *machine) {
  Checker *checker = (Checker *)observer;
  const Invocation *absent = NULL;
  uint32_t present = 0;
  for (const Invocation *each = machine->invocations + machine->launch.count; each-- != machine->invocations;) {
    present += waits_with(machine, machine->self, each);
    if (!waits_with(machine, machine->self, each)) absent = each;
  }
  if (!absent) return;
  Site here = site_here(checker, machine), there = site_of(checker, absent, absent->next - 1);
  const char *other = invocation_name(checker->dispatcher, there.serial);
  if (!checker->has_lost_invocation && begin_finding(checker, here.inst, there.inst)) {
    report_site(checker, SPRY_SEVERITY_ERROR, here, NULL,
                "divergent barrier: only %u of %u invocations reach this barrier; %s does, and %s does not", present,
                machine->launch.count, name_here(checker, machine), other);
    report_site(checker, SPRY_SEVERITY_NOTE, there, NULL, "%s %s", other,
                absent->state == STATE_DONE ? "ended here"
                : there.inst == here.inst   ? "waits here too, but in another call or trip of a loop"
                                            : "waits here instead");
  }
  job_abandon(machine->job, SPRY_ERROR_INVALID);
}

/* ---- Setting up ---- */

static void begin_checked_batch(Observer *observer, Machine *machine) {
  if (((Checker *)observer)->has_lost_invocation) job_abandon(machine->job, SPRY_ERROR_INVALID);
  forget_origins((Checker *)observer);
}

static void find_stores(Checker *checker, Machine *machine) {
  const Index *index = machine->index;
  for (const Inst *inst = index->insts + index->inst_count; inst-- != index->insts;) {
    if (inst->opcode != OpStore) continue;
    const Inst *root = index_def(index, inst->words[1]);
    while (root->opcode == OpAccessChain || root->opcode == OpInBoundsAccessChain)
      root = index_def(index, root->words[3]);
    if (root->opcode == OpVariable && root->words[3] == StorageClassOutput)
      map_put(machine->arena, &checker->stores, root->id, index_number(index, inst) + 1);
  }
}

void start_check(Dispatcher *dispatcher) {
  Machine *machine = &dispatcher->machine;
  Checker *checker = dispatcher->checker = arena_new(machine->arena, Checker);
  *checker = (Checker){{begin_checked_batch, .after = check_result, .access = check_store, .fault = check_fault,
                        .gather = check_quads, .release = check_barrier},
                       dispatcher,
                       job_new_arena(dispatcher->job),
                       .last_origins = arena_zeroed_array(machine->arena, uint16_t, machine->index->inst_count)};
  find_stores(checker, machine);
  watch_races(checker);
  add_observer(machine, &checker->observer);
}
