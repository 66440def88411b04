/* Operations that pick, move or repack lanes. */
#include <math.h>

#include "eval/lanes.h"

static void copy_lane(EvalValue *to, uint32_t to_lane, const EvalValue *from, uint32_t from_lane) {
  to->lanes[to_lane] = from->lanes[from_lane];
  to->undefined |= (from->undefined >> from_lane & 1) << to_lane;
}

static bool transpose(const EvalValue *matrix, EvalValue *result) {
  EvalType type = matrix->type;
  if (!eval_same_type(result->type, (EvalType){type.kind, type.width, type.columns, type.rows})) return false;
  for (uint32_t i = 0; i < eval_lane_count(type); i++)
    copy_lane(result, i % type.rows * type.columns + i / type.rows, matrix, i);
  return true;
}

static bool bitcast(const EvalValue *value, EvalValue *result) {
  EvalType from = value->type, to = result->type;
  if (from.kind == EVAL_BOOL || to.kind == EVAL_BOOL || from.columns != 1 || to.columns != 1 ||
      from.width * from.rows != to.width * to.rows)
    return false;
  uint32_t piece = MIN(from.width, to.width);
  memset(result->lanes, 0, to.rows * sizeof *result->lanes);
  for (uint32_t bit = 0; bit < (uint32_t)to.width * to.rows; bit += piece) {
    result->lanes[bit / to.width] |= (value->lanes[bit / from.width] >> bit % from.width & low_bits(piece))
                                     << bit % to.width;
    result->undefined |= (value->undefined >> bit / from.width & 1) << bit / to.width;
  }
  return true;
}

static bool select_lanes(const EvalValue *condition, const EvalValue *yes, const EvalValue *no, EvalValue *result) {
  bool is_scalar = condition->type.rows == 1;
  if (condition->type.kind != EVAL_BOOL ||
      !(is_scalar || (condition->type.rows == yes->type.rows && yes->type.columns == 1)))
    return false;
  for (uint32_t i = 0; i < eval_lane_count(result->type); i++) {
    uint32_t at = is_scalar ? 0 : i;
    copy_lane(result, i, condition->lanes[at] ? yes : no, i);
    bool choice_matters = yes->lanes[i] != no->lanes[i] || (yes->undefined | no->undefined) >> i & 1;
    if (choice_matters && condition->undefined >> at & 1) result->undefined |= 1u << i;
  }
  return true;
}

/* OpAny is settled by a true lane, and OpAll by a false one. */
static bool reduce(const EvalValue *vector, bool settling, EvalValue *result) {
  bool settled = false;
  for (uint32_t i = 0; i < vector->type.rows; i++)
    settled |= !(vector->undefined >> i & 1) && vector->lanes[i] == settling;
  result->lanes[0] = settled == settling;
  result->undefined = !settled && vector->undefined & all_lanes(vector->type);
  return vector->type.kind == EVAL_BOOL && result->type.rows == 1;
}

static bool extract(const EvalValue *vector, const EvalValue *index, EvalValue *result) {
  bool in_range = index->lanes[0] < vector->type.rows;
  result->undefined = !in_range || index->undefined & 1;
  copy_lane(result, 0, vector, in_range ? (uint32_t)index->lanes[0] : 0);
  return vector->type.columns == 1 && eval_same_type(result->type, scalar_of(vector->type));
}

static bool insert(const EvalValue *vector, const EvalValue *component, const EvalValue *index, EvalValue *result) {
  if (index->lanes[0] >= vector->type.rows || index->undefined & 1) result->undefined = all_lanes(result->type);
  for (uint32_t i = 0; i < vector->type.rows; i++) {
    bool replaced = i == index->lanes[0];
    copy_lane(result, i, replaced ? component : vector, replaced ? 0 : i);
  }
  return vector->type.columns == 1;
}

typedef enum Encoding { SNORM, UNORM, HALF } Encoding;

static bool is_packing(EvalType vector, EvalType word, uint32_t count) {
  return eval_same_type(vector, (EvalType){EVAL_FLOAT, 32, (uint8_t)count, 1}) &&
         eval_same_type(word, (EvalType){EVAL_INT, 32, 1, 1});
}

static EvalOutcome pack(const EvalValue *vector, Encoding encoding, uint32_t count, EvalValue *result) {
  if (!is_packing(vector->type, result->type, count)) return EVAL_UNSUPPORTED;
  uint32_t width = 32 / count;
  double lowest = encoding == SNORM ? -1 : 0, scale = (double)low_bits(width - (encoding == SNORM));
  bool exact = true;
  result->lanes[0] = 0;
  result->undefined = (vector->undefined & all_lanes(vector->type)) != 0;
  for (uint32_t i = 0; i < count; i++) {
    double value = eval_float_value(vector->lanes[i], 32);
    double scaled = float_rounded((value > lowest ? MIN(value, 1) : lowest) * scale, 32);
    uint64_t field = encoding == HALF ? eval_float_bits(value, 16) : (uint64_t)(int64_t)nearbyint(scaled);
    /* The direction of a tie is open, as is that of any rounding to a half. */
    exact &= encoding == HALF ? eval_float_value(field, 16) == value : !isnan(value) && scaled - floor(scaled) != 0.5;
    result->lanes[0] |= (field & low_bits(width)) << i * width;
  }
  return exact ? EVAL_EXACT : EVAL_APPROXIMATE;
}

static EvalOutcome unpack(const EvalValue *word, Encoding encoding, uint32_t count, EvalValue *result) {
  if (!is_packing(result->type, word->type, count)) return EVAL_UNSUPPORTED;
  uint32_t width = 32 / count;
  for (uint32_t i = 0; i < count; i++) {
    uint64_t field = word->lanes[0] >> i * width & low_bits(width);
    double value = encoding == HALF    ? eval_float_value(field, 16)
                   : encoding == UNORM ? (double)field / (double)low_bits(width)
                                       : fmax((double)sign_extend(field, width) / (double)low_bits(width - 1), -1);
    result->lanes[i] = eval_float_bits(value, 32);
  }
  if (word->undefined & 1) result->undefined = all_lanes(result->type);
  return encoding == HALF ? EVAL_EXACT : EVAL_APPROXIMATE;
}

static EvalOutcome exact_if(bool fits) { return fits ? EVAL_EXACT : EVAL_UNSUPPORTED; }

EvalOutcome eval_rearrangement(uint32_t operation, const EvalValue *operands, EvalValue *result) {
  switch (operation) {
    case OpTranspose: return exact_if(transpose(operands, result));
    case OpSelect: return exact_if(select_lanes(operands, operands + 1, operands + 2, result));
    case OpAny:
    case OpAll: return exact_if(reduce(operands, operation == OpAny, result));
    case OpVectorExtractDynamic: return exact_if(extract(operands, operands + 1, result));
    case OpVectorInsertDynamic: return exact_if(insert(operands, operands + 1, operands + 2, result));
    case GLSL(PackSnorm4x8): return pack(operands, SNORM, 4, result);
    case GLSL(PackUnorm4x8): return pack(operands, UNORM, 4, result);
    case GLSL(PackSnorm2x16): return pack(operands, SNORM, 2, result);
    case GLSL(PackUnorm2x16): return pack(operands, UNORM, 2, result);
    case GLSL(PackHalf2x16): return pack(operands, HALF, 2, result);
    case GLSL(UnpackSnorm4x8): return unpack(operands, SNORM, 4, result);
    case GLSL(UnpackUnorm4x8): return unpack(operands, UNORM, 4, result);
    case GLSL(UnpackSnorm2x16): return unpack(operands, SNORM, 2, result);
    case GLSL(UnpackUnorm2x16): return unpack(operands, UNORM, 2, result);
    case GLSL(UnpackHalf2x16): return unpack(operands, HALF, 2, result);
    default: return exact_if(bitcast(operands, result)); /* PackDouble2x32 and its inverse too */
  }
}
