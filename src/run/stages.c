/* What a shader asks of the rest of the pipeline: to emit a vertex, launch a mesh, trace a ray.
 *
 * Each such act is shown to the host with its operands, and what comes back from it is seeded. The seed is mixed with
 * the number of the act and not with its operands, so a rounding error in a ray cannot change what the ray hits. */
#include "run/seams.h"

/* The cells of a ray query. A hit object has only the first. */
enum { QUERY_STATE, QUERY_COMMITTED, QUERY_CANDIDATES, QUERY_FLAGS, QUERY_ORIGIN, QUERY_T_MIN = 7, QUERY_DIRECTION };
enum { MOST_CANDIDATES = 3, COMMITTED_TRIANGLE = 1, COMMITTED_GENERATED = 2 };

static HostPlace reply_place(const Machine *machine, uint64_t state, uint32_t question) {
  return (HostPlace){SPACE_ACT, serial_of(machine, machine->self), (uint32_t)state, question};
}

/* MAX_TYPE_DEPTH bounds the recursion. */
static void seed_reply(Machine *machine, HostPlace *place, Value value) {
  spend(machine, 1);
  for (uint32_t i = 0; i < value.type->length; i++) seed_reply(machine, place, part_of(machine, value, i));
  EvalType type = value.type->numeric;
  if (value.type->length || !type.rows) return;
  bool is_pointer = is_pointer_type(value.type);
  *value.cells =
      (Cell){seeded_scalar(&machine->trial, *place, is_pointer ? SEEDED_ADDRESS : type.kind, type.width).bits,
             is_pointer ? REGION_PHYSICAL : REGION_NULL};
  place->offset++;
}

/* Shows what the pointer leads to, and puts the other shader's answer there. */
static void exchange_payload(Machine *machine, uint32_t part, Cell pointer, const Type *type, bool shows,
                             bool changes) {
  require(machine, type->cells != ABSENT);
  Value value = {spare_cells(machine, type->cells), type};
  load_cells(machine, pointer, value);
  if (shows) machine->host->act(machine, part, value);
  HostPlace place = reply_place(machine, machine->self->acts, 0);
  if (!changes) return;
  seed_reply(machine, &place, value);
  store_cells(machine, pointer, value);
}

static bool is_payload_class(uint32_t storage) {
  return storage == StorageClassRayPayloadKHR || storage == StorageClassIncomingRayPayloadKHR ||
         storage == StorageClassCallableDataKHR || storage == StorageClassIncomingCallableDataKHR;
}

static bool is_traversal(const Type *type) {
  return type->opcode == OpTypeRayQueryKHR || type->opcode == OpTypeHitObjectNV || type->opcode == OpTypeHitObjectEXT;
}

/* NVIDIA's first instructions name their payload by its location. */
static void exchange_by_location(Machine *machine, const Inst *inst, uint32_t at) {
  uint32_t location = (uint32_t)deciding_operand(machine, inst, at);
  bool calls = inst->opcode == OpExecuteCallableNV;
  const Variable *payload = NULL;
  uint32_t count = 0;
  spend(machine, machine->variables.count / 16);
  vec_each (Variable, variable, machine->variables) {
    bool is_callable =
        variable->storage == StorageClassCallableDataKHR || variable->storage == StorageClassIncomingCallableDataKHR;
    if (is_payload_class(variable->storage) && is_callable == calls && variable->type &&
        decoration_of(machine, variable->inst->id, ABSENT, DecorationLocation) == location) {
      payload = variable;
      count++;
    }
  }
  if (count != 1) stop_run(machine, RUN_UNSUPPORTED, "names location %u, which has %u payloads", location, count);
  exchange_payload(machine, at + 1, payload->pointer, payload->type, true, true);
}

static void act_on_pointer(Machine *machine, const Inst *inst, uint32_t at) {
  Value pointer = operand(machine, inst, at);
  const Type *type = pointee_of(machine, pointer.type);
  uint32_t storage = pointer.type->inst->words[2];
  bool fetches = inst->opcode == OpHitObjectGetAttributesNV || inst->opcode == OpHitObjectGetAttributesEXT;
  /* A task's payload is an output in its own right, and a query has its own rules. */
  if (storage == StorageClassTaskPayloadWorkgroupEXT || type->opcode == OpTypeRayQueryKHR) return;
  if (is_traversal(type))
    store_cells(machine, *pointer.cells, (Value){&(Cell){machine->self->acts}, type});
  else
    exchange_payload(machine, at, *pointer.cells, type, !fetches, fetches || is_payload_class(storage));
}

static void act(Machine *machine, const Inst *inst) {
  machine->host->act(machine, 0, (Value){0});
  for (uint32_t at = inst->id ? 3 : 1; at < inst->word_count; at++) {
    Value value = operand(machine, inst, at);
    if (value.type->holds_handles && value.cells->undefined)
      stop_run(machine, RUN_UNDEFINED_BEHAVIOUR, "uses an undefined acceleration structure");
    if (is_pointer_type(value.type))
      act_on_pointer(machine, inst, at);
    else
      machine->host->act(machine, at, value);
  }
  if (inst->opcode == OpTraceNV || inst->opcode == OpTraceMotionNV || inst->opcode == OpExecuteCallableNV)
    exchange_by_location(machine, inst, inst->word_count - 1u);
  if (inst->opcode == OpReportIntersectionKHR) {
    vec_each (Variable, variable, machine->variables)
      if (variable->storage == StorageClassHitAttributeKHR && variable->type)
        exchange_payload(machine, inst->word_count, variable->pointer, variable->type, true, false);
  }
  HostPlace place = reply_place(machine, machine->self->acts, inst->opcode);
  if (inst->id) seed_reply(machine, &place, value_of(machine, inst->id));
  machine->self->acts++;
}

/* ---- Ray queries and hit objects ---- */

static Cell *traversal_cells(Machine *machine, const Inst *inst) {
  Value pointer = operand(machine, inst, inst->id ? 3 : 1);
  const Type *type = pointee_of(machine, pointer.type);
  require(machine, is_traversal(type) && pointer.cells->region == REGION_OWN);
  if (pointer.cells->undefined) stop_run(machine, RUN_UNDEFINED_BEHAVIOUR, "uses a ray query out of bounds");
  return pointed_at(machine, *pointer.cells, type).cells;
}

static Cell *query_cells(Machine *machine, const Inst *inst) {
  require(machine, pointee_of(machine, operand(machine, inst, inst->id ? 3 : 1).type)->opcode == OpTypeRayQueryKHR);
  return traversal_cells(machine, inst);
}

static void copy_into_query(Machine *machine, Cell *to, const Inst *inst, uint32_t at, uint32_t count) {
  Value from = operand(machine, inst, at);
  require(machine, from.type->cells == count);
  memcpy(to, from.cells, count * sizeof *to);
}

/* A query meets a few candidates. It may also hit something opaque, which needs no confirming. */
static void begin_query(Machine *machine, const Inst *inst) {
  Cell *query = query_cells(machine, inst);
  uint64_t hash = hash_place(machine->trial.seed, reply_place(machine, machine->self->acts, 0)) >> 8;
  query[QUERY_STATE] = (Cell){machine->self->acts};
  query[QUERY_COMMITTED] = (Cell){hash % 2};
  query[QUERY_CANDIDATES] = (Cell){hash / 2 % (MOST_CANDIDATES + 1)};
  copy_into_query(machine, query + QUERY_FLAGS, inst, 3, 1);
  copy_into_query(machine, query + QUERY_ORIGIN, inst, 5, 3);
  copy_into_query(machine, query + QUERY_T_MIN, inst, 6, 1);
  copy_into_query(machine, query + QUERY_DIRECTION, inst, 7, 3);
  act(machine, inst);
}

static void change_query(Machine *machine, const Inst *inst) {
  Cell *query = query_cells(machine, inst), *left = &query[QUERY_CANDIDATES];
  act(machine, inst);
  if (inst->opcode == OpRayQueryProceedKHR) {
    set_result(machine, inst, (Cell){left->bits != 0, .undefined = left->undefined});
    left->bits -= left->bits != 0;
    query[QUERY_STATE].bits = machine->self->acts;
  } else if (inst->opcode == OpRayQueryTerminateKHR) {
    left->bits = 0;
  } else {
    query[QUERY_COMMITTED].bits =
        inst->opcode == OpRayQueryConfirmIntersectionKHR ? COMMITTED_TRIANGLE : COMMITTED_GENERATED;
  }
}

static void give_back(Machine *machine, const Inst *inst, uint32_t first, uint32_t count) {
  Value result = value_of(machine, inst->id);
  require(machine, result.type->cells == count);
  memcpy(result.cells, query_cells(machine, inst) + first, count * sizeof(Cell));
}

/* A question is no act: a pass may drop it, or ask it once for twice. */
static void answer_question(Machine *machine, const Inst *inst) {
  const Cell *state = traversal_cells(machine, inst);
  bool is_committed = inst->word_count > 4 && deciding_operand(machine, inst, 4);
  HostPlace place = reply_place(machine, state->bits, inst->opcode * 2u + is_committed);
  Value result = value_of(machine, inst->id);
  seed_reply(machine, &place, result);
  if (inst->opcode == OpRayQueryGetIntersectionTypeKHR)
    set_result(machine, inst,
               is_committed ? query_cells(machine, inst)[QUERY_COMMITTED]
                            : (Cell){hash_place(machine->trial.seed, place) >> 63});
  if (state->undefined) fill_cells(machine, result, true);
}

static bool name_starts_with(const Inst *inst, const char *prefix) {
  return !strncmp(opcode_name(inst->opcode), prefix, strlen(prefix));
}

/* ---- Geometry ---- */

static void emit_vertex(Machine *machine, const Inst *inst) {
  act(machine, inst);
  machine->host->collect(machine);
  machine->self->vertices++;
  for (uint32_t at = first_interface_at(machine); at < machine->entry->word_count; at++) {
    const Variable *output = interface_variable(machine, at, StorageClassOutput);
    if (output) fill_cells(machine, variable_contents(machine, output->inst), true);
  }
}

static void convert_to_acceleration_structure(Machine *machine, const Inst *inst) {
  EvalValue address = {{0}};
  read_numbers(machine, operand(machine, inst, 3), &address);
  HostPlace place = {SPACE_PHYSICAL, .offset = address.lanes[0] | address.lanes[1] << 32};
  set_result(machine, inst, (Cell){0, region_at(machine, place), .undefined = address.undefined != 0});
}

bool run_stage_instruction(Machine *machine, const Inst *inst) {
  switch (inst->opcode) {
    case OpEmitVertex:
    case OpEmitStreamVertex: emit_vertex(machine, inst); return true;
    case OpEmitMeshTasksEXT:
    case OpIgnoreIntersectionKHR:
    case OpTerminateRayKHR:
    case OpIgnoreIntersectionNV:
    case OpTerminateRayNV:
      act(machine, inst);
      machine->self->state = STATE_DONE;
      return true;
    case OpEndPrimitive:
    case OpEndStreamPrimitive:
    case OpSetMeshOutputsEXT:
    case OpWritePackedPrimitiveIndices4x8NV:
    case OpTraceRayKHR:
    case OpTraceRayMotionNV:
    case OpTraceNV:
    case OpTraceMotionNV:
    case OpExecuteCallableKHR:
    case OpExecuteCallableNV:
    case OpReportIntersectionKHR: act(machine, inst); return true;
    case OpConvertUToAccelerationStructureKHR: convert_to_acceleration_structure(machine, inst); return true;
    case OpRayQueryInitializeKHR: begin_query(machine, inst); return true;
    case OpRayQueryProceedKHR:
    case OpRayQueryTerminateKHR:
    case OpRayQueryConfirmIntersectionKHR:
    case OpRayQueryGenerateIntersectionKHR: change_query(machine, inst); return true;
    case OpRayQueryGetRayFlagsKHR: give_back(machine, inst, QUERY_FLAGS, 1); return true;
    case OpRayQueryGetRayTMinKHR: give_back(machine, inst, QUERY_T_MIN, 1); return true;
    case OpRayQueryGetWorldRayOriginKHR: give_back(machine, inst, QUERY_ORIGIN, 3); return true;
    case OpRayQueryGetWorldRayDirectionKHR: give_back(machine, inst, QUERY_DIRECTION, 3); return true;
    default:
      if (!name_starts_with(inst, "OpRayQuery") && !name_starts_with(inst, "OpHitObject") &&
          !name_starts_with(inst, "OpReorderThread"))
        return false;
      (inst->id ? answer_question : act)(machine, inst);
      return true;
  }
}
