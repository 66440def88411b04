/* Atomic instructions. Invocations take turns, so each is a load and a store. */
#include "run/machine.h"

enum { ATOMICS_IN_A_TURN = 64 };

/* What combines the old value with the operand; OpCopyObject keeps the operand alone. */
static uint32_t atomic_operation(uint32_t opcode) {
  switch (opcode) {
    case OpAtomicExchange:
    case OpAtomicCompareExchange:
    case OpAtomicCompareExchangeWeak: return OpCopyObject;
    case OpAtomicIIncrement:
    case OpAtomicIAdd: return OpIAdd;
    case OpAtomicIDecrement:
    case OpAtomicISub: return OpISub;
    case OpAtomicSMin: return GLSL(SMin);
    case OpAtomicUMin: return GLSL(UMin);
    case OpAtomicSMax: return GLSL(SMax);
    case OpAtomicUMax: return GLSL(UMax);
    case OpAtomicAnd: return OpBitwiseAnd;
    case OpAtomicOr: return OpBitwiseOr;
    case OpAtomicXor: return OpBitwiseXor;
    case OpAtomicFAddEXT: return OpFAdd;
    case OpAtomicFMinEXT: return GLSL(NMin);
    case OpAtomicFMaxEXT: return GLSL(NMax);
    default: return OpNop;
  }
}

bool is_atomic_opcode(uint32_t opcode) {
  return opcode == OpAtomicLoad || opcode == OpAtomicStore || opcode == OpAtomicFlagTestAndSet ||
         opcode == OpAtomicFlagClear || atomic_operation(opcode) != OpNop;
}

static void modify_atomically(Machine *machine, const Inst *inst, uint32_t operation) {
  bool compares = inst->opcode == OpAtomicCompareExchange || inst->opcode == OpAtomicCompareExchangeWeak;
  Cell pointer = scalar_operand(machine, inst, 3), cells[EVAL_MAX_LANES];
  Value result = value_of(machine, inst->id);
  load_cells(machine, pointer, result);
  EvalValue old, given = {result.type->numeric, 0, {1}};
  read_numbers(machine, result, &old);
  if (inst->word_count > 6) read_numbers(machine, operand(machine, inst, compares ? 7 : 6), &given);
  if (compares) {
    Cell comparator = scalar_operand(machine, inst, 8);
    if (comparator.undefined || old.undefined)
      given.undefined = 1;
    else if (comparator.bits != old.lanes[0])
      return;
  }
  if (operation != OpCopyObject) given = combine_numbers(machine, operation, &old, &given);
  write_numbers(machine, (Value){cells, result.type}, &given);
  store_cells(machine, pointer, (Value){cells, result.type});
}

static void use_atomic_flag(Machine *machine, const Inst *inst, bool sets) {
  Type word = integer_type_of_width(32);
  Cell pointer = scalar_operand(machine, inst, sets ? 3 : 1), old;
  if (sets) {
    load_cells(machine, pointer, (Value){&old, &word});
    set_result(machine, inst, (Cell){old.bits != 0, .undefined = old.undefined});
  }
  store_cells(machine, pointer, (Value){&(Cell){sets}, &word});
}

bool access_atomically(Machine *machine, const Inst *inst) {
  switch (inst->opcode) {
    case OpAtomicLoad: load_cells(machine, scalar_operand(machine, inst, 3), value_of(machine, inst->id)); break;
    case OpAtomicStore: store_cells(machine, scalar_operand(machine, inst, 1), operand(machine, inst, 4)); break;
    case OpAtomicFlagTestAndSet:
    case OpAtomicFlagClear: use_atomic_flag(machine, inst, inst->opcode == OpAtomicFlagTestAndSet); break;
    default:
      if (atomic_operation(inst->opcode) == OpNop) return false;
      modify_atomically(machine, inst, atomic_operation(inst->opcode));
  }
  /* It may be waiting for an invocation that has not had its turn. */
  if (machine->trial.is_dispatch && ++machine->self->atomics % ATOMICS_IN_A_TURN == 0)
    machine->self->state = STATE_YIELDED;
  return true;
}
