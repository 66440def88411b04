/* The control flow of one invocation. */
#include "run/seams.h"

enum { MAX_CALL_DEPTH = 1024 };

bool has_no_effect(const Inst *inst) {
  if (inst_is_extended(inst)) return set_is_non_semantic(inst->set) || set_is_debug_info(inst->set);
  return inst->opcode == OpLine || inst->opcode == OpNoLine || inst->opcode == OpNop;
}

static const Inst *skip_idle(Machine *machine, const Inst *inst) {
  const Inst *end = machine->index->insts + machine->index->inst_count;
  while (inst < end && has_no_effect(inst)) inst++;
  require(machine, inst < end);
  return inst;
}

/* ---- Progress through constructs, from which tangles are found ---- */

static void enter_level(Machine *machine, uint32_t exit, uint32_t arm) {
  if (!machine->gathers) return;
  vec_last(machine->self->levels).ticks++;
  vec_push(machine->arena, machine->self->levels, (Level){exit, arm});
}

/* Leaves all up to the construct that the label ends, if any; 0 leaves the call. */
static void leave_levels(Machine *machine, uint32_t label) {
  Invocation *self = machine->self;
  spend(machine, self->levels.count / 16);
  for (uint32_t depth = self->levels.count - 1; depth > 0; depth--) {
    if (self->levels.items[depth].exit != label) continue;
    self->levels.count = depth;
    vec_last(self->levels).ticks++;
    return;
  }
}

/* A loop is two levels: the whole of it, and the trip, which its continue target ends. */
static void enter_trip(Machine *machine, const Inst *merge) {
  if (vec_last(machine->self->levels).exit != merge->words[1]) enter_level(machine, merge->words[1], 0);
  enter_level(machine, merge->words[2], 0);
}

/* ---- Branches and calls ---- */

static Value incoming_value(Machine *machine, const Inst *phi) {
  spend(machine, 1 + phi->word_count / 16u);
  for (uint32_t at = 3; at + 1 < phi->word_count; at += 2)
    if (phi->words[at + 1] == machine->self->block) return operand(machine, phi, at);
  stop_malformed(machine);
}

void complete_step(Machine *machine, const Inst *inst) {
  if (machine->relaxes) relax_result(machine, inst);
  notify_observers(machine, after, machine, inst);
}

/* All phis of a block read before any writes. */
static void go_to(Machine *machine, uint32_t label) {
  const Inst *first = index_def(machine->index, label), *next = first + 1, *phi;
  require(machine, first->opcode == OpLabel);
  first = skip_idle(machine, next);
  uint32_t count = 0;
  for (phi = first; phi->opcode == OpPhi; phi = skip_idle(machine, next = phi + 1)) {
    const Type *type = value_of(machine, phi->id).type;
    machine->spare.count = count;
    vec_reserve(machine->arena, machine->spare, type->cells + 1);
    copy_cells(machine, (Value){machine->spare.items + count, type}, incoming_value(machine, phi));
    count += type->cells;
    require(machine, count <= MAX_RUN_CELLS);
  }
  count = machine->spare.count = 0;
  for (phi = first; phi->opcode == OpPhi; phi = skip_idle(machine, phi + 1)) {
    Value result = value_of(machine, phi->id);
    copy_cells(machine, result, (Value){machine->spare.items + count, result.type});
    complete_step(machine, phi);
    count += result.type->cells;
  }
  for (; first < next && machine->observers; first++)
    if (first->opcode != OpPhi) notify_observers(machine, before, machine, first);
  machine->self->block = label;
  machine->self->next = next;
}

static uint32_t switch_target(Machine *machine, const Inst *inst, uint64_t selector, uint32_t width) {
  uint32_t step = width == 64 ? 3 : 2;
  spend(machine, inst->word_count / 16u);
  for (uint32_t at = 3; at + step <= inst->word_count; at += step)
    if ((map_key(width == 64 ? inst->words[at + 1] : 0, inst->words[at]) & low_bits(width)) == selector)
      return inst->words[at + step - 1];
  return inst->words[2];
}

static uint32_t branch_target(Machine *machine, const Inst *inst) {
  if (inst->opcode == OpBranch) return inst->words[1];
  Cell condition = scalar_operand(machine, inst, 1);
  bool is_switch = inst->opcode == OpSwitch;
  if (condition.undefined && (is_switch ? inst->word_count > 3 : inst->words[2] != inst->words[3])) {
    report_fault(machine, (Fault){FAULT_UNDEFINED_BRANCH, condition});
    if (machine->trial.survives_faults) return 0;
    stop_run(machine, RUN_UNDEFINED_BEHAVIOUR, "branches on %s",
             condition.marks & MARK_POISON ? "poison" : "an undefined value");
  }
  machine->outcome.is_swayed |= (condition.marks & MARK_COARSE) != 0;
  if (!is_switch) return inst->words[condition.bits ? 2 : 3];
  return switch_target(machine, inst, condition.bits, operand(machine, inst, 1).type->numeric.width);
}

static void branch(Machine *machine, const Inst *inst, uint32_t selection_merge) {
  uint32_t target = branch_target(machine, inst);
  if (!target && machine->trial.survives_faults) {
    machine->self->state = STATE_DONE;
    return;
  }
  if (selection_merge) enter_level(machine, selection_merge, target);
  leave_levels(machine, target);
  go_to(machine, target);
}

/* Before legalization a parameter may point to another type than its argument, which then gives the layout. */
static void require_same_layout(Machine *machine, Value parameter, Value argument) {
  if (parameter.type->opcode != OpTypePointer || argument.type->opcode != OpTypePointer) return;
  const Type *declared = pointee_of(machine, parameter.type);
  if (declared != pointee_of(machine, argument.type) && !declared->holds_handles && is_in_bytes(*argument.cells))
    stop_run(machine, RUN_UNSUPPORTED, "passes a pointer into a buffer as one to another type; legalize it first");
}

static void pass_parameter(Machine *machine, const Inst *parameter, const Inst *call, uint32_t at) {
  spend(machine, 1);
  if (call) {
    Value value = value_of(machine, parameter->id), argument = operand(machine, call, at);
    if (value.type != argument.type) require_same_layout(machine, value, argument);
    copy_cells(machine, value, argument);
    if (machine->watches_indexes) vouch_for_stored(machine, call->words[at], value);
  } else {
    pass_argument(machine, parameter);
  }
  complete_step(machine, parameter);
}

void enter_function(Machine *machine, uint32_t function, const Inst *call) {
  Invocation *self = machine->self;
  const Inst *inst = index_def(machine->index, function);
  require(machine, inst->opcode == OpFunction);
  if (self->frames.count == MAX_CALL_DEPTH)
    stop_run(machine, RUN_UNSUPPORTED, "nests calls more than %d deep", MAX_CALL_DEPTH);
  spend(machine, self->frames.count / 16);
  vec_each (Frame, frame, self->frames)
    if (frame->function == function) stop_run(machine, RUN_UNSUPPORTED, "recurses");
  vec_push(machine->arena, self->frames, (Frame){call, function, self->block});
  enter_level(machine, 0, 0);
  uint32_t at = 4;
  for (inst = skip_idle(machine, inst + 1); inst->opcode == OpFunctionParameter; inst = skip_idle(machine, inst + 1))
    pass_parameter(machine, inst, call, at++);
  if (inst->opcode != OpLabel) stop_run(machine, RUN_UNSUPPORTED, "calls a function of another module");
  go_to(machine, inst->id);
}

static void leave_function(Machine *machine, const Inst *inst) {
  Invocation *self = machine->self;
  Frame frame = vec_pop(self->frames);
  if (!frame.call) {
    self->state = STATE_DONE;
    return;
  }
  if (inst->opcode == OpReturnValue) copy_cells(machine, value_of(machine, frame.call->id), operand(machine, inst, 1));
  complete_step(machine, frame.call);
  leave_levels(machine, 0);
  self->block = frame.block;
  self->next = frame.call + 1;
}

/* Anything but control flow. */
static void perform(Machine *machine, const Inst *inst) {
  if (access_memory(machine, inst) || compute_pointer(machine, inst) || run_computation(machine, inst) ||
      access_atomically(machine, inst) || access_image(machine, inst) || run_opencl_instruction(machine, inst)) {
    complete_step(machine, inst);
  } else if (needs_gathering(inst)) {
    machine->self->state = STATE_GATHERING;
  } else {
    if (!run_stage_instruction(machine, inst)) stop_unmodelled(machine);
    complete_step(machine, inst);
  }
}

/* The merge of a selection is held from its declaration to the branch. */
static void take_step(Machine *machine, const Inst *inst, uint32_t *selection_merge) {
  Invocation *self = machine->self;
  switch (inst->opcode) {
    case OpSelectionMerge: *selection_merge = machine->gathers ? inst->words[1] : 0; return;
    case OpLoopMerge: enter_trip(machine, inst); return;
    case OpBranch:
    case OpBranchConditional:
    case OpSwitch:
      branch(machine, inst, *selection_merge);
      *selection_merge = 0;
      return;
    case OpFunctionCall: enter_function(machine, inst->words[3], inst); return;
    case OpReturn:
    case OpReturnValue: leave_function(machine, inst); return;
    case OpKill:
    case OpTerminateInvocation:
      self->discarded = true;
      self->state = STATE_DONE;
      return;
    case OpDemoteToHelperInvocation: self->discarded = true; return;
    case OpIsHelperInvocationEXT: set_result(machine, inst, (Cell){self->discarded}); return;
    case OpUnreachable: stop_run(machine, RUN_UNDEFINED_BEHAVIOUR, "reaches an OpUnreachable");
    case OpControlBarrier:
      self->state = deciding_operand(machine, inst, 1) == ScopeSubgroup ? STATE_GATHERING : STATE_AT_BARRIER;
      return;
    /* Memory is sequentially consistent, and fragments run in order. The rest are hints. */
    case OpMemoryBarrier:
    case OpBeginInvocationInterlockEXT:
    case OpEndInvocationInterlockEXT:
    case OpAssumeTrueKHR:
    case OpLifetimeStart:
    case OpLifetimeStop:
    case OpUntypedPrefetchKHR:
    case OpPoisonKHR:
    case OpUndef: return;
    default: perform(machine, inst);
  }
}

void run_alone(Machine *machine) {
  Invocation *self = machine->self;
  const Inst *end = machine->index->insts + machine->index->inst_count;
  bool may_hurry = !machine->observers && !machine->relaxes;
  uint32_t selection_merge = 0;
  while (self->state == STATE_RUNNING) {
    if (may_hurry) run_quickly(machine);
    require(machine, self->next < end);
    const Inst *inst = machine->current = self->next++;
    notify_observers(machine, before, machine, inst);
    if (has_no_effect(inst)) {
      /* Debug information must not decide whether a run ends in time, but cannot be free. */
      spend(machine, index_number(machine->index, inst) % 16 == 0);
      if (inst->set == SET_DEBUG_PRINTF && machine->host->print) {
        machine->host->print(machine, 5);
        continue;
      }
    } else {
      spend(machine, 1 + inst->word_count / 16u);
      if (machine->watches_indexes) watch_indexes(machine, inst);
      take_step(machine, inst, &selection_merge);
    }
    if (may_hurry && !slot_for(machine, inst)->form) quicken(machine, inst);
  }
}
