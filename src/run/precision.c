/* Follows RelaxedPrecision. Every value is computed in full, but is marked if a driver could have cut it to 16 bits on
 * the way, and marked as coarse too if that would have changed it. */
#include "run/machine.h"

static bool fits_in_16_bits(uint64_t bits, EvalType type) {
  if (type.width != 32) return true;
  if (type.kind == EVAL_INT) return sign_extend(bits, 32) >= INT16_MIN && sign_extend(bits, 32) <= UINT16_MAX;
  return eval_float_bits(eval_float_value(eval_float_bits(eval_float_value(bits, 32), 16), 16), 32) == bits;
}

/* MAX_TYPE_DEPTH bounds the recursion. */
void relax_value(Machine *machine, Value value, bool is_relaxed) {
  const Type *type = value.type;
  if (!is_relaxed && !type->has_relaxed_members) return;
  spend(machine, type->length / 4);
  if (is_pointer_type(type)) return; /* its mark says what it points to */
  if (type->numeric.rows) {
    for (Cell *cell = value.cells; cell < value.cells + type->cells; cell++)
      cell->marks |= MARK_RELAXED | (cell->undefined || fits_in_16_bits(cell->bits, type->numeric) ? 0 : MARK_COARSE);
  } else {
    for (uint32_t i = 0; i < type->length; i++)
      relax_value(machine, part_of(machine, value, i), is_relaxed || (type->members && type->members[i].is_relaxed));
  }
}

void relax_result(Machine *machine, const Inst *inst) {
  const Slot *slot = slot_for(machine, inst);
  if (slot->kind != SLOT_OWN) return;
  Value result = value_of(machine, inst->id);
  bool is_relaxed = slot->traits & TRAIT_RELAXED;
  if (inst->opcode == OpFunctionCall) is_relaxed |= slot_of(machine, inst->words[3])->traits & TRAIT_RELAXED;
  /* Front ends mark a pointer to say that its target is relaxed. Only the reference may take their word for it. */
  if (is_relaxed && is_pointer_type(result.type) && machine->trial.is_reference) result.cells->marks |= MARK_RELAXED;
  relax_value(machine, result, is_relaxed);
}
