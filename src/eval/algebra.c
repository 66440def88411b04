/* Products of vectors and matrices, and the geometric functions. */
#include <math.h>

#include "eval/lanes.h"

typedef struct Matrix {
  uint32_t rows, columns, undefined;
  double at[EVAL_MAX_LANES];
} Matrix;

static Matrix matrix_of(const EvalValue *value) {
  Matrix matrix = {value->type.rows, value->type.columns, value->undefined & all_lanes(value->type)};
  for (uint32_t i = 0; i < eval_lane_count(value->type); i++)
    matrix.at[i] = eval_float_value(value->lanes[i], value->type.width);
  return matrix;
}

static bool as_row(Matrix *vector) {
  if (vector->columns != 1) return false;
  vector->columns = vector->rows;
  vector->rows = 1;
  return true;
}

/* Rounds each step, as the same sum written out in OpFMul and OpFAdd would. */
static bool multiply(const Matrix *a, const Matrix *b, uint32_t width, Matrix *product) {
  if (a->columns != b->rows || a->rows != product->rows || b->columns != product->columns) return false;
  for (uint32_t at = 0; at < product->rows * product->columns; at++) {
    for (uint32_t k = 0; k < a->columns; k++) {
      uint32_t left = k * a->rows + at % a->rows, right = at / a->rows * b->rows + k;
      double term = float_rounded(a->at[left] * b->at[right], width);
      product->at[at] = k ? float_rounded(product->at[at] + term, width) : term;
      product->undefined |= ((a->undefined >> left | b->undefined >> right) & 1) << at;
    }
  }
  return true;
}

static double dot(const Matrix *a, const Matrix *b) {
  double sum = 0;
  for (uint32_t i = 0; i < a->rows; i++) sum += a->at[i] * b->at[i];
  return sum;
}

/* Of the rows and columns in the two masks. The depth is at most four. */
static double determinant(const Matrix *matrix, uint32_t rows, uint32_t columns) {
  if (!columns) return 1;
  uint32_t column = floor_log2(columns & (0 - columns));
  double sum = 0, sign = 1;
  for (uint32_t row = 0; row < matrix->rows; row++) {
    if (!(rows >> row & 1)) continue;
    sum +=
        sign * matrix->at[column * matrix->rows + row] * determinant(matrix, rows ^ 1u << row, columns ^ 1u << column);
    sign = -sign;
  }
  return sum;
}

static void invert(const Matrix *matrix, Matrix *inverse) {
  uint32_t size = matrix->rows, all = (uint32_t)low_bits(size);
  double whole = determinant(matrix, all, all);
  if (whole == 0) inverse->undefined = UINT32_MAX;
  for (uint32_t column = 0; column < size; column++)
    for (uint32_t row = 0; row < size; row++)
      inverse->at[column * size + row] =
          ((row + column) % 2 ? -1 : 1) * determinant(matrix, all ^ 1u << column, all ^ 1u << row) / whole;
}

static void refract(const Matrix *incident, const Matrix *normal, double eta, Matrix *out) {
  double cosine = dot(normal, incident), k = 1 - eta * eta * (1 - cosine * cosine);
  for (uint32_t i = 0; i < out->rows; i++)
    out->at[i] = k < 0 ? 0 : eta * incident->at[i] - (eta * cosine + sqrt(k)) * normal->at[i];
}

static bool geometry(uint32_t operation, Matrix *a, const Matrix *b, const Matrix *c, Matrix *out) {
  if (a->undefined | b->undefined | c->undefined) out->undefined = UINT32_MAX;
  uint32_t size = a->rows;
  switch (operation) {
    case GLSL(Determinant):
      if (size != a->columns || size < 2) return false;
      out->at[0] = determinant(a, (uint32_t)low_bits(size), (uint32_t)low_bits(size));
      return out->rows == 1;
    case GLSL(MatrixInverse):
      if (size == a->columns) invert(a, out);
      return size == a->columns;
    case GLSL(Distance):
    case GLSL(Length):
      for (uint32_t i = 0; i < size; i++) a->at[i] -= b->at[i];
      out->at[0] = size == 1 ? fabs(a->at[0]) : sqrt(dot(a, a));
      return out->rows == 1 && a->columns == 1;
    case GLSL(Cross):
      for (uint32_t i = 0; i < 3; i++)
        out->at[i] = a->at[(i + 1) % 3] * b->at[(i + 2) % 3] - b->at[(i + 1) % 3] * a->at[(i + 2) % 3];
      return size == 3;
    case GLSL(Normalize):
      if (dot(a, a) == 0) out->undefined = UINT32_MAX;
      for (uint32_t i = 0; i < size; i++) out->at[i] = a->at[i] / sqrt(dot(a, a));
      return true;
    case GLSL(FaceForward):
      for (uint32_t i = 0; i < size; i++) out->at[i] = dot(c, b) < 0 ? a->at[i] : -a->at[i];
      return true;
    case GLSL(Reflect):
      for (uint32_t i = 0; i < size; i++) out->at[i] = a->at[i] - 2 * dot(b, a) * b->at[i];
      return true;
    default: refract(a, b, c->at[0], out); return true;
  }
}

static bool product(uint32_t operation, Matrix *a, Matrix *b, uint32_t width, Matrix *out) {
  if (operation == OpDot && !as_row(a)) return false;
  if (operation == OpVectorTimesMatrix && !(as_row(a) && as_row(out))) return false;
  if (operation == OpOuterProduct && !as_row(b)) return false;
  return multiply(a, b, width, out);
}

EvalOutcome eval_algebra(uint32_t operation, const EvalValue *operands, uint32_t count, EvalValue *result) {
  Matrix in[3] = {{0}}, out = {result->type.rows, result->type.columns};
  for (uint32_t i = 0; i < count; i++) {
    if (!eval_same_type(scalar_of(operands[i].type), scalar_of(result->type))) return EVAL_UNSUPPORTED;
    in[i] = matrix_of(&operands[i]);
  }
  uint32_t width = result->type.width;
  if (!(operation < OP_GLSL ? product(operation, in, in + 1, width, &out)
                            : geometry(operation, in, in + 1, in + 2, &out)))
    return EVAL_UNSUPPORTED;
  for (uint32_t i = 0; i < eval_lane_count(result->type); i++) result->lanes[i] = eval_float_bits(out.at[i], width);
  result->undefined = out.undefined & all_lanes(result->type);
  return operation == OpOuterProduct ? EVAL_EXACT : EVAL_APPROXIMATE;
}
