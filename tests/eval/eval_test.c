#include "eval/eval.h"

#include <fenv.h>
#include <math.h>

#include "base/bits.h"
#include "check.h"

#define GLSL(name) (OP_GLSL + Glsl##name)
#define UNDEFINED 0xDEADDEADDEADDEADu
// clang-format off
#define B {EVAL_BOOL, 1, 1, 1}
#define I(width) {EVAL_INT, width, 1, 1}
#define F(width) {EVAL_FLOAT, width, 1, 1}
// clang-format on

typedef struct Case {
  uint32_t operation;
  EvalType result, operand;
  uint32_t count;
  uint64_t in[4], expected;
} Case;

static const Case cases[] = {
    {OpIAdd, I(8), I(8), 2, {200, 100}, 44},
    {OpISub, I(16), I(16), 2, {1, 2}, 0xFFFF},
    {OpSDiv, I(32), I(32), 2, {0xFFFFFFF9, 2}, 0xFFFFFFFD},
    {OpSRem, I(8), I(8), 2, {0xF9, 3}, 0xFF},
    {OpSMod, I(8), I(8), 2, {0xF9, 3}, 2},
    {OpSMod, I(8), I(8), 2, {7, 0xFD}, 0xFE},
    {OpUDiv, I(32), I(32), 2, {1, 0}, UNDEFINED},
    {OpSDiv, I(64), I(64), 2, {0x8000000000000000, UINT64_MAX}, UNDEFINED},
    {OpSMod, I(8), I(8), 2, {0x80, 0xFF}, UNDEFINED},
    {OpShiftRightArithmetic, I(16), I(16), 2, {0x8000, 15}, 0xFFFF},
    {OpShiftLeftLogical, I(64), I(64), 2, {1, 64}, UNDEFINED},
    {OpBitFieldInsert, I(32), I(32), 4, {0xFFFFFFFF, 0x15, 4, 4}, 0xFFFFFF5F},
    {OpBitFieldSExtract, I(32), I(32), 3, {0xF0, 4, 4}, 0xFFFFFFFF},
    {OpBitFieldUExtract, I(64), I(64), 3, {5, 64, 0}, 0},
    {OpBitFieldUExtract, I(32), I(32), 3, {5, 30, 3}, UNDEFINED},
    {OpBitReverse, I(16), I(16), 1, {3}, 0xC000},
    {OpSConvert, I(32), I(8), 1, {0x80}, 0xFFFFFF80},
    {OpSatConvertUToS, I(8), I(32), 1, {300}, 127},
    {OpSLessThan, B, I(8), 2, {0x80, 1}, 1},
    {OpULessThan, B, I(8), 2, {0x80, 1}, 0},
    {OpLogicalNot, B, B, 1, {1}, 0},
    {OpSDot, I(32), I(32), 2, {0xFF020304, 0x01010101}, 8},
    {OpSDotAccSat, I(32), I(32), 3, {0xFF, 0x02, 0x80000001}, 0x80000000},
    {OpUDotAccSat, I(32), I(32), 3, {0xFF, 0x02, 0xFFFFFFF0}, 0xFFFFFFFF},
    {GLSL(FindSMsb), I(32), I(32), 1, {0xFFFFFFF0}, 3},
    {GLSL(FindILsb), I(32), I(32), 1, {0}, 0xFFFFFFFF},
    {GLSL(SClamp), I(32), I(32), 3, {0xFFFFFFF0, 0xFFFFFFFF, 4}, 0xFFFFFFFF},
    {GLSL(UClamp), I(32), I(32), 3, {1, 5, 4}, UNDEFINED},

    {OpFAdd, F(16), F(16), 2, {0x3C00, 0x1000}, 0x3C00}, /* a tie goes to even */
    {OpFAdd, F(16), F(16), 2, {0x3C01, 0x1000}, 0x3C02},
    {OpFAdd, F(64), F(64), 2, {0x3FF0000000000000, 1}, 0x3FF0000000000000},
    {OpFSub, F(32), F(32), 2, {0x7F800000, 0x7F800000}, 0x7FC00000},
    {OpFMul, F(32), F(32), 2, {0x00800000, 0x3F000000}, 0x00400000},
    {OpFDiv, F(32), F(32), 2, {0x3F800000, 0x80000000}, 0xFF800000},
    {OpFMod, F(32), F(32), 2, {0xBF800000, 0x40400000}, 0x40000000},
    {OpFRem, F(32), F(32), 2, {0xBF800000, 0x40400000}, 0xBF800000},
    {OpFNegate, F(32), F(32), 1, {0x7F800001}, 0xFF800001},
    {OpFmaKHR, F(32), F(32), 3, {0x3F800001, 0x3F800001, 0xBF800002}, 0x28800000},
    {OpFUnordLessThan, B, F(32), 2, {0x7FC00000, 0}, 1},
    {OpFOrdNotEqual, B, F(32), 2, {0x7FC00000, 0}, 0},
    {OpConvertFToS, I(32), F(32), 1, {0xCF000000}, 0x80000000},
    {OpConvertFToS, I(32), F(32), 1, {0x4F000000}, UNDEFINED},
    {OpConvertFToU, I(8), F(32), 1, {0xBF000000}, 0},
    {OpConvertFToU, I(64), F(32), 1, {0x7FC00000}, UNDEFINED},
    {OpConvertUToF, F(32), I(64), 1, {0x8000008000000001}, 0x5F000001},
    {OpConvertSToF, F(16), I(32), 1, {0xFFFF0000}, 0xFC00},
    {OpFConvert, F(16), F(64), 1, {0x3FF0020000000001}, 0x3C01},
    {OpQuantizeToF16, F(32), F(32), 1, {0xFF800000}, 0xFF800000},
    {OpQuantizeToF16, F(32), F(32), 1, {0x7F800001}, 0x7FC00000},
    {OpQuantizeToF16, F(32), F(32), 1, {0x80000000}, 0x80000000},
    {OpQuantizeToF16, F(32), F(32), 1, {0xB8000000}, 0x80000000},
    {OpQuantizeToF16, F(32), F(32), 1, {0x38800000}, 0x38800000},
    {OpQuantizeToF16, F(32), F(32), 1, {0x477FE000}, 0x477FE000},
    {OpQuantizeToF16, F(32), F(32), 1, {0x47800000}, 0x7F800000},
    {GLSL(RoundEven), F(32), F(32), 1, {0x40200000}, 0x40000000},
    {GLSL(FMin), F(32), F(32), 2, {0, 0x80000000}, 0x80000000},
    {GLSL(NMax), F(32), F(32), 2, {0x7FC00000, 0xBF800000}, 0xBF800000},
    {GLSL(Sqrt), F(32), F(32), 1, {0xBF800000}, UNDEFINED},
    {GLSL(Pow), F(32), F(32), 2, {0x40000000, 0x40400000}, 0x41000000},
};

static void test_known_values(void) {
  for (const Case *test = cases; test < cases + COUNT_OF(cases); test++) {
    EvalValue operands[4], result = {test->result};
    for (uint32_t i = 0; i < 4; i++) operands[i] = (EvalValue){test->operand, 0, {test->in[i]}};
    CHECK(eval_supports(test->operation));
    CHECK(eval_operation(test->operation, operands, test->count, &result) != EVAL_UNSUPPORTED);
    bool right = (result.undefined ? UNDEFINED : result.lanes[0]) == test->expected;
    if (!right) fprintf(stderr, "case %d\n", (int)(test - cases));
    CHECK(right);
    CHECK(eval_operation(test->operation, operands, test->count - 1, &result) == EVAL_UNSUPPORTED);
  }
}

static void test_host_rounding_mode(void) {
#ifndef __EMSCRIPTEN__ /* WebAssembly has no rounding modes */
  fesetround(FE_UPWARD);
  test_known_values();
  CHECK(fegetround() == FE_UPWARD);
  fesetround(FE_TONEAREST);
#endif
}

static void test_float_encodings(void) {
  for (uint64_t half = 0; half < 0x10000; half++)
    CHECK((half & 0x7FFF) > 0x7C00 || eval_float_bits(eval_float_value(half, 16), 16) == half);
  CHECK(eval_float_value(1, 16) == 0x1p-24);
  uint64_t seed = 1;
  for (int i = 0; i < 100000; i++) {
    double value = ldexp((double)(int32_t)next_random(&seed), (int)(next_random(&seed) % 300) - 190);
    float single = (float)value;
    uint32_t bits;
    memcpy(&bits, &single, sizeof bits);
    CHECK(eval_float_bits(value, 32) == bits && eval_float_value(bits, 32) == single);
  }
}

static EvalValue floats(uint8_t rows, uint8_t columns, const double *values) {
  EvalValue value = {{EVAL_FLOAT, 32, rows, columns}};
  for (int i = 0; i < rows * columns; i++) value.lanes[i] = eval_float_bits(values[i], 32);
  return value;
}
#define FLOATS(rows, columns, ...) floats(rows, columns, (const double[]){__VA_ARGS__})

static bool gives(uint32_t operation, uint32_t count, const EvalValue *operands, EvalValue expected) {
  EvalValue result = {expected.type};
  return eval_operation(operation, operands, count, &result) != EVAL_UNSUPPORTED &&
         result.undefined == expected.undefined && !memcmp(result.lanes, expected.lanes, sizeof result.lanes);
}
#define GIVES(expected, operation, ...) \
  CHECK(gives(operation, COUNT_OF(((EvalValue[]){__VA_ARGS__})), (EvalValue[]){__VA_ARGS__}, expected))

static void test_vectors_and_matrices(void) {
  EvalValue tall = FLOATS(3, 2, 1, 2, 3, 4, 5, 6), wide = FLOATS(2, 3, 1, 4, 2, 5, 3, 6);
  EvalValue two = FLOATS(2, 1, 1, 10), three = FLOATS(3, 1, 1, 10, 100), square = FLOATS(2, 2, 1, 2, 3, 4);
  GIVES(wide, OpTranspose, tall);
  GIVES(FLOATS(3, 1, 41, 52, 63), OpMatrixTimesVector, tall, two);
  GIVES(FLOATS(2, 1, 321, 654), OpVectorTimesMatrix, three, tall);
  GIVES(FLOATS(2, 2, 14, 32, 32, 77), OpMatrixTimesMatrix, wide, tall);
  GIVES(FLOATS(3, 2, 1, 10, 100, 10, 100, 1000), OpOuterProduct, three, two);
  GIVES(FLOATS(1, 1, 101), OpDot, two, two);
  GIVES(FLOATS(1, 1, -2), GLSL(Determinant), square);
  GIVES(FLOATS(2, 2, -2, 1, 1.5, -0.5), GLSL(MatrixInverse), square);
  GIVES(FLOATS(3, 1, -170, 97, -8), GLSL(Cross), three, FLOATS(3, 1, 1, 2, 3));
  GIVES(FLOATS(1, 1, 5), GLSL(Distance), two, FLOATS(2, 1, 4, 14));
  GIVES(FLOATS(2, 1, 1, -10), GLSL(Reflect), two, FLOATS(2, 1, 0, 1));
  EvalValue halves = {I(32), 0, {0x49003C00}}, bytes = {{EVAL_INT, 8, 4, 1}, 0, {0, 0x3C, 0, 0x49}};
  EvalValue snorm = {I(32), 0, {0x7FFF8001}};
  GIVES(halves, GLSL(PackHalf2x16), two);
  GIVES(two, GLSL(UnpackHalf2x16), halves);
  GIVES(snorm, GLSL(PackSnorm2x16), FLOATS(2, 1, -3, 1));
  GIVES(FLOATS(2, 1, -1, 1), GLSL(UnpackSnorm2x16), snorm);
  GIVES(bytes, OpBitcast, halves);
  GIVES(halves, OpBitcast, bytes);
  EvalValue yes = {B, 0, {1}}, no = {B}, unknown = {B, 1}, second = {I(32), 0, {1}};
  GIVES(two, OpSelect, yes, two, FLOATS(2, 1, 0, 0));
  GIVES(two, OpSelect, unknown, two, two);
  GIVES(no, OpLogicalAnd, unknown, no);
  GIVES(unknown, OpLogicalAnd, yes, unknown);
  GIVES(FLOATS(1, 1, 10), OpVectorExtractDynamic, three, second);
  GIVES(FLOATS(2, 1, 1, 7), OpVectorInsertDynamic, two, FLOATS(1, 1, 7), second);
  CHECK(eval_operation(OpMatrixTimesVector, (EvalValue[]){tall, three}, 2, &three) == EVAL_UNSUPPORTED);
}

static void test_pairs(void) {
  EvalValue operands[2] = {{I(64), 0, {UINT64_MAX}}, {I(64), 0, {3}}}, results[2] = {{I(64)}, {I(64)}};
  CHECK(eval_pair(OpUMulExtended, operands, 2, results) && results[0].lanes[0] == UINT64_MAX - 2 &&
        results[1].lanes[0] == 2);
  CHECK(eval_pair(OpSMulExtended, operands, 2, results) && results[1].lanes[0] == UINT64_MAX);
  CHECK(eval_pair(OpIAddCarry, operands, 2, results) && results[0].lanes[0] == 2 && results[1].lanes[0] == 1);
  EvalValue six = FLOATS(1, 1, 6), parts[2] = {{F(32)}, {I(32)}};
  CHECK(eval_pair(GLSL(FrexpStruct), &six, 1, parts) && parts[0].lanes[0] == 0x3F400000 && parts[1].lanes[0] == 3);
}

/* Whatever the shapes, a result is refused or stays within its lanes and width. */
static void test_any_shapes(void) {
  static const EvalType types[] = {B,
                                   I(8),
                                   I(32),
                                   I(64),
                                   F(16),
                                   F(32),
                                   F(64),
                                   I(0),
                                   F(8),
                                   {EVAL_BOOL, 1, 3, 1},
                                   {EVAL_INT, 64, 16, 1},
                                   {EVAL_FLOAT, 32, 2, 1},
                                   {EVAL_FLOAT, 32, 4, 1},
                                   {EVAL_FLOAT, 32, 4, 4},
                                   {EVAL_FLOAT, 32, 2, 8},
                                   {EVAL_FLOAT, 32, 5, 5}};
  uint64_t seed = 2;
  for (uint32_t operation = 0; operation < OP_GLSL + 100; operation++) {
    for (int round = 0; round < 1000 && eval_supports(operation); round++) {
      EvalValue values[6];
      for (uint32_t i = 0; i < 6; i++) {
        values[i] =
            (EvalValue){i && next_random(&seed) % 3 ? values[i - 1].type : types[next_random(&seed) % COUNT_OF(types)]};
        for (uint32_t lane = 0; lane < EVAL_MAX_LANES; lane++)
          values[i].lanes[lane] = (next_random(&seed) >> round % 64) & low_bits(values[i].type.width);
      }
      if (!eval_operation(operation, values + 1, next_random(&seed) % 6, values)) continue;
      uint32_t lanes = eval_lane_count(values->type);
      CHECK(lanes <= EVAL_MAX_LANES && !(values->undefined >> lanes));
      for (uint32_t lane = 0; lane < lanes; lane++) CHECK(values->lanes[lane] <= low_bits(values->type.width));
    }
  }
}

int main(void) {
  test_known_values();
  test_host_rounding_mode();
  test_float_encodings();
  test_vectors_and_matrices();
  test_pairs();
  test_any_shapes();
  return 0;
}
