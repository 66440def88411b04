/* What an operation does on operands that it is not defined for, and how poison spreads.
 *
 * SPIR-V 1.6 revision 7 and SPV_KHR_poison_freeze keep three things apart. An undefined value is some value of its
 * type, so `false && undefined` is false. Poison spoils every result computed from it, and is stopped only by a choice
 * that does not take it, or by OpFreezeKHR. Undefined behaviour spoils the whole run, used or not. */
#include "run/machine.h"

typedef struct Hazard {
  uint16_t operation, last;
  uint8_t guards;  /* a bit for each operand whose value decides whether it goes wrong */
  bool misbehaves; /* else it gives poison */
  char phrase[48];
} Hazard;

static const Hazard hazards[] = {
    {OpUDiv, OpSDiv, 2, true, "divides by zero, or overflows in a division"},
    {OpUMod, OpSMod, 2, true, "divides by zero, or overflows in a division"},
    {OpConvertFToU, OpConvertFToS, 1, true, "converts a float that no integer can hold"},
    {OpShiftRightLogical, OpShiftLeftLogical, 2, false, "shifts by the whole width or more"},
    {OpBitFieldInsert, OpBitFieldInsert, 12, false, "has a bit field past the width"},
    {OpBitFieldSExtract, OpBitFieldUExtract, 6, false, "has a bit field past the width"},
    {OpFRem, OpFMod, 2, false, "divides by zero"},
    {GLSL(Asin), GLSL(Acos), 1, false, "has an operand outside its domain"},
    {GLSL(Acosh), GLSL(Pow), 3, false, "has an operand outside its domain"},
    {GLSL(Log), GLSL(Log), 1, false, "takes the logarithm of a negative number"},
    {GLSL(Log2), GLSL(Log2), 1, false, "takes the logarithm of a negative number"},
    {GLSL(Sqrt), GLSL(InverseSqrt), 1, false, "takes the root of a negative number"},
    {GLSL(MatrixInverse), GLSL(MatrixInverse), 1, false, "inverts a singular matrix"},
    {GLSL(FClamp), GLSL(SClamp), 6, false, "clamps with a minimum above its maximum"},
    {GLSL(NClamp), GLSL(NClamp), 6, false, "clamps with a minimum above its maximum"},
    {GLSL(SmoothStep), GLSL(SmoothStep), 3, false, "has edges that are not in order"},
    {GLSL(Ldexp), GLSL(Ldexp), 3, false, "overflows its exponent"},
    {GLSL(Normalize), GLSL(Normalize), 1, false, "normalizes a vector of length zero"},
};

static const Hazard *hazard_of(uint32_t operation) {
  for (const Hazard *hazard = hazards; hazard < hazards + COUNT_OF(hazards); hazard++)
    if (operation >= hazard->operation && operation <= hazard->last) return hazard;
  return NULL;
}

const char *hazard_phrase(uint32_t operation) {
  const Hazard *hazard = hazard_of(operation);
  return hazard ? hazard->phrase : NULL;
}

static void mark_lanes(Value value, uint32_t lanes, uint32_t mark) {
  for (uint32_t lane = 0; lane < MIN(value.type->cells, EVAL_MAX_LANES); lane++) {
    if (!(lanes >> lane & 1)) continue;
    value.cells[lane].marks |= (uint8_t)mark;
    value.cells[lane].undefined |= (mark & MARK_POISON) != 0;
  }
}

/* The lanes of the result that are undefined if just these lanes of the operands are. */
static uint32_t lanes_reached(const Computation *computation, uint32_t operation, const uint32_t masks[4]) {
  EvalValue operands[4], result = {computation->result.type};
  for (uint32_t i = 0; i < computation->count; i++) {
    operands[i] = computation->operands[i];
    operands[i].undefined = masks[i];
  }
  eval_in_default_environment(operation, operands, computation->count, &result);
  return result.undefined;
}

/* The same for a mark that no other operand can cancel, as zero does in a product. */
static uint32_t lanes_spoiled(const Computation *computation, const uint32_t masks[4]) {
  uint32_t operation = computation->operation;
  switch (operation) {
    case OpLogicalAnd:
    case OpLogicalOr:
    case OpBitwiseAnd:
    case OpBitwiseOr:
    case OpIMul: return masks[0] | masks[1];
    case OpAny:
    case OpAll: return 1;
    case OpSelect:
      if (masks[0] && computation->operands[0].type.rows == 1) return UINT32_MAX;
      return masks[0] | lanes_reached(computation, operation, masks);
    default: return lanes_reached(computation, operation, masks);
  }
}

static void hand_on(const Computation *computation, uint32_t mark, Value result) {
  uint32_t masks[4] = {0};
  for (uint32_t i = 0; i < computation->count; i++)
    for (uint32_t lane = 0; lane < eval_lane_count(computation->operands[i].type); lane++)
      masks[i] |= (uint32_t)((computation->cells[i][lane].marks & mark) != 0) << lane;
  if (!(masks[0] | masks[1] | masks[2] | masks[3])) return;
  mark_lanes(result,
             mark == MARK_COARSE ? lanes_reached(computation, computation->operation, masks)
                                 : lanes_spoiled(computation, masks),
             mark);
}

static bool wraps(uint32_t operation, uint64_t a, uint64_t b, uint64_t result, uint32_t width, bool is_signed) {
  int64_t signed_a = sign_extend(a, width), signed_b = sign_extend(b, width);
  uint64_t sign = (uint64_t)1 << (width - 1);
  switch (operation) {
    case OpIAdd: return is_signed ? ((a ^ result) & (b ^ result) & sign) != 0 : result < a;
    case OpISub: return is_signed ? ((a ^ b) & (a ^ result) & sign) != 0 : a < b;
    case OpSNegate: return is_signed ? a == sign : a != 0;
    case OpShiftLeftLogical:
      if (b >= width) return false;
      return is_signed ? sign_extend(result >> b, width - (uint32_t)b) != signed_a : result >> b != a;
    case OpIMul:
      if (!a) return false;
      if (!is_signed) return result / a != b;
      return signed_a == -1 ? b == sign : sign_extend(result, width) / signed_a != signed_b;
    default: return false;
  }
}

/* An undefined operand counts, since it may be any value. */
static uint32_t wrapped_lanes(const Computation *computation, uint32_t traits) {
  const EvalValue *a = computation->operands, *b = a + (computation->count > 1), *result = &computation->result;
  if (result->type.kind != EVAL_INT || !computation->count) return 0;
  uint32_t lanes = result->undefined & (a->undefined | b->undefined);
  for (uint32_t lane = 0; lane < MIN(a->type.rows, b->type.rows); lane++)
    for (uint32_t is_signed = 0; is_signed < 2; is_signed++)
      if (traits & (is_signed ? TRAIT_NO_SIGNED_WRAP : TRAIT_NO_UNSIGNED_WRAP) &&
          wraps(computation->operation, a->lanes[lane], b->lanes[lane], result->lanes[lane], result->type.width,
                is_signed))
        lanes |= 1u << lane;
  return lanes;
}

void misbehave(Machine *machine, const char *phrase) {
  if (!machine->outcome.misbehaviour.phrase) machine->outcome.misbehaviour = lapse_here(machine, phrase);
}

/* The run goes on, with an undefined value in the reference, so that the rest of it can still be compared. */
static void go_wrong(Machine *machine, Value result, uint32_t lanes, bool misbehaves, const char *phrase) {
  if (!lanes) return;
  if (!misbehaves || machine->poisons_arithmetic) {
    mark_lanes(result, lanes, MARK_POISON);
    return;
  }
  misbehave(machine, phrase);
  for (uint32_t lane = 0; lane < result.type->cells && machine->trial.is_reference; lane++)
    result.cells[lane].undefined |= lanes >> lane & 1;
}

void mark_computed(Machine *machine, const Computation *computation, Value result) {
  uint32_t marks = 0;
  for (uint32_t i = 0; i < computation->count; i++)
    for (uint32_t lane = 0; lane < eval_lane_count(computation->operands[i].type); lane++)
      marks |= computation->cells[i][lane].marks;
  for (marks &= MARKS_OF_NUMBERS; marks; marks &= marks - 1) hand_on(computation, marks & (0 - marks), result);

  const Hazard *hazard = computation->result.undefined ? hazard_of(computation->operation) : NULL;
  if (hazard) {
    uint32_t masks[4] = {0};
    for (uint32_t i = 0; i < computation->count; i++)
      if (hazard->guards >> i & 1) masks[i] = computation->operands[i].undefined;
    /* A specialization constant is computed whether or not anything runs, and may always be undefined. */
    if (machine->self || !hazard->misbehaves)
      go_wrong(machine, result,
               lanes_reached(computation, computation->operation, masks) & computation->result.undefined,
               hazard->misbehaves, hazard->phrase);
  }
  uint32_t traits = machine->self ? slot_for(machine, machine->current)->traits : 0;
  if (traits & (TRAIT_NO_SIGNED_WRAP | TRAIT_NO_UNSIGNED_WRAP))
    go_wrong(machine, result, wrapped_lanes(computation, traits), true, "overflows where it promised not to wrap");
}

/* The reference may hold any value here, and the other run must agree with it whichever it picks. */
void freeze_value(Machine *machine, Value value) {
  for (Cell *cell = value.cells; cell < value.cells + value.type->cells; cell++)
    if (cell->undefined) *cell = (Cell){.undefined = machine->trial.is_reference};
}
