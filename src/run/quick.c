/* Quick forms of the commonest instructions.
 *
 * An instruction gets one after it has run once in the general way, which has checked its types and shapes. A quick
 * form then needs only the places of its operands. It handles defined values without marks, in memory that is addressed
 * in cells, and leaves every other case to the general way. */
#include "eval/lanes.h"
#include "run/seams.h"

enum {
  QUICK_UNKNOWN,
  QUICK_NEVER,
  QUICK_SKIP,
  QUICK_MOVE,
  QUICK_LOAD,
  QUICK_STORE,
  QUICK_INDEX,
  QUICK_INTEGERS,
  QUICK_FLOATS,
  QUICK_JUMP,
  QUICK_BRANCH
};

/* The place of an operand is that of its first cell, doubled, plus one for a constant. */
static uint32_t quick_place(const Machine *machine, uint32_t id) {
  const Slot *slot = slot_of(machine, id);
  return slot->at * 2 + (slot->kind == SLOT_CONSTANT);
}

/* The number of the label, or 0 if the block has phis. */
static uint32_t plain_target(const Machine *machine, uint32_t label) {
  const Inst *first = index_def(machine->index, label), *end = machine->index->insts + machine->index->inst_count;
  if (first->opcode != OpLabel) return 0;
  const Inst *inst = first + 1;
  while (inst < end && has_no_effect(inst)) inst++;
  return inst < end && inst->opcode != OpPhi ? index_number(machine->index, first) : 0;
}

static uint8_t quicken_branch(const Machine *machine, const Inst *inst, Slot *slot) {
  if (machine->gathers) return QUICK_NEVER;
  if (inst->opcode == OpBranch) {
    slot->operands[1] = plain_target(machine, inst->words[1]);
    return slot->operands[1] ? QUICK_JUMP : QUICK_NEVER;
  }
  slot->operands[0] = quick_place(machine, inst->words[1]);
  slot->operands[1] = plain_target(machine, inst->words[2]);
  slot->operands[2] = plain_target(machine, inst->words[3]);
  return QUICK_BRANCH;
}

static uint8_t quicken_lanes(Machine *machine, const Inst *inst, Slot *slot) {
  bool is_extended = inst->opcode == OpExtInst && inst->set == SET_GLSL;
  uint32_t operation = is_extended ? OP_GLSL + inst->words[4] : inst->opcode, first = is_extended ? 5 : 3;
  LaneFunction *function = inst->opcode < OP_GLSL ? eval_lane_function(operation) : NULL;
  if (!function || slot->kind != SLOT_OWN || !slot->type->numeric.rows || slot->traits ||
      inst->word_count - first > 3 || (function == eval_float_lane && machine->trial.looseness))
    return QUICK_NEVER;
  slot->operation = (uint16_t)operation;
  slot->count = (uint8_t)slot->type->cells;
  for (uint32_t i = 0; i < 3; i++) {
    uint32_t id = inst->words[MIN(first + i, inst->word_count - 1u)];
    slot->operands[i] = quick_place(machine, id);
    slot->widths[i] = slot_of(machine, id)->type->numeric.width;
    slot->steps[i] = slot_of(machine, id)->type->cells > 1;
  }
  return function == eval_float_lane ? QUICK_FLOATS : QUICK_INTEGERS;
}

static uint8_t quicken_move(Machine *machine, const Inst *inst, Slot *slot) {
  Value whole = operand(machine, inst, 3), part = whole;
  if (inst->opcode == OpBitcast &&
      (is_pointer_type(whole.type) || is_pointer_type(slot->type) || whole.type->cells != slot->type->cells))
    return QUICK_NEVER;
  for (uint32_t at = 4; at < inst->word_count && inst->opcode == OpCompositeExtract; at++)
    part = part_of(machine, part, inst->words[at]);
  slot->operands[0] = quick_place(machine, inst->words[3]) + 2 * (uint32_t)(part.cells - whole.cells);
  slot->count = (uint8_t)slot->type->cells;
  return slot->type->cells <= EVAL_MAX_LANES ? QUICK_MOVE : QUICK_NEVER;
}

static uint8_t quicken_access(Machine *machine, const Inst *inst, Slot *slot) {
  bool loads = inst->opcode == OpLoad;
  const Type *type = operand(machine, inst, 2).type; /* the result of a load, and the object of a store */
  slot->operands[0] = quick_place(machine, inst->words[loads ? 3 : 1]);
  slot->operands[1] = quick_place(machine, inst->words[2]);
  slot->count = (uint8_t)type->cells;
  return !type->numeric.rows ? QUICK_NEVER : loads ? QUICK_LOAD : QUICK_STORE;
}

static uint8_t quicken_index(Machine *machine, const Inst *inst, Slot *slot) {
  const Type *type = pointee_of(machine, operand(machine, inst, 3).type);
  if (inst->word_count != 5 || type->members || type->element->cells > UINT16_MAX) return QUICK_NEVER;
  slot->operands[0] = quick_place(machine, inst->words[3]);
  slot->operands[1] = quick_place(machine, inst->words[4]);
  /* Above this, a narrow index is negative. */
  slot->operands[2] = (uint32_t)MIN(type->length, low_bits(operand(machine, inst, 4).type->numeric.width - 1u));
  slot->operation = (uint16_t)type->element->cells;
  return QUICK_INDEX;
}

static uint8_t quick_form(Machine *machine, const Inst *inst, Slot *slot) {
  if (has_no_effect(inst)) return QUICK_SKIP;
  switch (inst->opcode) {
    case OpSelectionMerge:
    case OpLoopMerge: return machine->gathers ? QUICK_NEVER : QUICK_SKIP;
    case OpBranch:
    case OpBranchConditional: return quicken_branch(machine, inst, slot);
    case OpLoad:
    case OpStore: return quicken_access(machine, inst, slot);
    case OpAccessChain:
    case OpInBoundsAccessChain: return quicken_index(machine, inst, slot);
    case OpCompositeExtract:
    case OpCopyObject:
    case OpBitcast: return quicken_move(machine, inst, slot);
    default: return quicken_lanes(machine, inst, slot);
  }
}

void quicken(Machine *machine, const Inst *inst) {
  Slot *slot = slot_for(machine, inst);
  slot->form = quick_form(machine, inst, slot);
}

/* ---- Running them ---- */

typedef struct QuickRun {
  Cell *bases[2]; /* the invocation's own cells, and the constants */
  const Machine *machine;
} QuickRun;

static inline Cell *quick_cells(const QuickRun *run, uint32_t place) { return run->bases[place % 2] + place / 2; }
static inline bool is_plain_cell(const Cell *cell) { return !(cell->marks | cell->undefined); }

static inline void move_cells(Cell *to, const Cell *from, uint32_t count) {
  if (count == 1)
    *to = *from;
  else
    memmove(to, from, count * sizeof *to);
}

/* NULL unless the cells are there. */
static inline Cell *quick_target(const QuickRun *run, const Slot *slot) {
  const Cell *pointer = quick_cells(run, slot->operands[0]);
  if (!is_plain_cell(pointer) || pointer->bits >= MAX_RUN_CELLS) return NULL;
  uint64_t end = pointer->bits + slot->count;
  if (pointer->region == REGION_OWN) return end <= run->machine->own_cells ? run->bases[0] + pointer->bits : NULL;
  bool is_shared = pointer->region == REGION_WORKGROUP && end <= run->machine->workgroup_cells;
  return is_shared ? run->machine->workgroup + pointer->bits : NULL;
}

static inline bool index_quickly(const QuickRun *run, const Slot *slot) {
  const Cell *base = quick_cells(run, slot->operands[0]), *index = quick_cells(run, slot->operands[1]);
  if (!is_plain_cell(base) || !is_plain_cell(index) || is_in_bytes(*base) || index->bits >= slot->operands[2])
    return false;
  run->bases[0][slot->at] = (Cell){base->bits + index->bits * slot->operation, base->region};
  return true;
}

static ALWAYS_INLINE bool compute_quickly(const QuickRun *run, const Slot *slot, LaneFunction *function) {
  const Cell *a = quick_cells(run, slot->operands[0]), *b = quick_cells(run, slot->operands[1]),
             *c = quick_cells(run, slot->operands[2]);
  Lane lane = {.widths = {slot->widths[0], slot->widths[1], slot->widths[2]}, .width = slot->type->numeric.width};
  uint64_t mask = low_bits(lane.width);
  for (Cell *result = run->bases[0] + slot->at, *end = result + slot->count; result < end; result++) {
    if (!is_plain_cell(a) || !is_plain_cell(b) || !is_plain_cell(c)) return false;
    lane.in[0] = a->bits;
    lane.in[1] = b->bits;
    lane.in[2] = c->bits;
    *result = (Cell){function(slot->operation, &lane) & mask};
    a += slot->steps[0];
    b += slot->steps[1];
    c += slot->steps[2];
  }
  return !lane.undefined;
}

/* The label to go to, or 0. */
static inline uint32_t branch_quickly(const QuickRun *run, const Slot *slot) {
  if (slot->form == QUICK_JUMP) return slot->operands[1];
  const Cell *condition = quick_cells(run, slot->operands[0]);
  return is_plain_cell(condition) ? slot->operands[condition->bits ? 1 : 2] : 0;
}

/* Returns whether it ran. */
static ALWAYS_INLINE bool step_quickly(const QuickRun *run, const Slot *slot) {
  Cell *target;
  switch (slot->form) {
    case QUICK_MOVE:
      move_cells(run->bases[0] + slot->at, quick_cells(run, slot->operands[0]), slot->count);
      return true;
    case QUICK_LOAD:
      if ((target = quick_target(run, slot))) move_cells(run->bases[0] + slot->at, target, slot->count);
      return target;
    case QUICK_STORE:
      if ((target = quick_target(run, slot))) move_cells(target, quick_cells(run, slot->operands[1]), slot->count);
      return target;
    case QUICK_INDEX: return index_quickly(run, slot);
    case QUICK_INTEGERS: return compute_quickly(run, slot, eval_integer_lane);
    case QUICK_FLOATS: return compute_quickly(run, slot, eval_float_lane);
    default: return false;
  }
}

void run_quickly(Machine *machine) {
  Invocation *self = machine->self;
  const Slot *slot = slot_for(machine, self->next);
  if (slot->form <= QUICK_NEVER) return;
  const QuickRun run = {{self->cells, machine->constants.items}, machine};
  uint64_t sixteenths = 0, allowed = MIN(machine->trial.step_budget - machine->outcome.steps, UINT32_MAX) * 16;
  for (;; slot++) {
    if (slot->form == QUICK_SKIP) {
      sixteenths++;
      continue;
    }
    if (slot->form >= QUICK_JUMP) {
      uint32_t label = sixteenths < allowed ? branch_quickly(&run, slot) : 0;
      if (!label) break;
      slot = machine->slots + label;
      self->block = machine->index->insts[label].id;
    } else if (!step_quickly(&run, slot)) {
      break;
    }
    sixteenths += 16;
  }
  self->next = machine->index->insts + (slot - machine->slots);
  machine->current = self->next - 1;
  spend(machine, sixteenths / 16);
}
