/* The instructions of OpenCL.std, by name. Most are the evaluator's under another name, but give NaN where GLSL's are
 * undefined. */
#include <math.h>

#include "eval/lanes.h"
#include "run/seams.h"

/* Operations that only OpenCL has, after all of the evaluator's. */
enum {
  CL_FIRST_FLOAT = 0xF000,
  CL_CBRT = CL_FIRST_FLOAT,
  CL_COPYSIGN,
  CL_EXP10,
  CL_FDIM,
  CL_HYPOT,
  CL_LOG10,
  CL_RECIP,
  CL_REMAINDER,
  CL_ROUND,
  CL_FIRST_INTEGER,
  CL_ABS_DIFF = CL_FIRST_INTEGER,
  CL_ADD_SAT,
  CL_BITSELECT,
  CL_CLZ,
  CL_CTZ,
  CL_HADD,
  CL_MAD24,
  CL_MAD_HI,
  CL_MUL_HI,
  CL_RHADD,
  CL_ROTATE,
  CL_SAME,
  CL_SELECT,
  CL_SUB_SAT,
  CL_UPSAMPLE
};

typedef struct OpenclRow {
  char name[12];
  uint16_t operation;
} OpenclRow;

/* A name that is not here is tried again without its prefix, such as native_ or s_. */
// clang-format off
static const OpenclRow opencl_rows[] = {
    {"acos", GLSL(Acos)}, {"acosh", GLSL(Acosh)}, {"asin", GLSL(Asin)}, {"asinh", GLSL(Asinh)}, {"atan", GLSL(Atan)},
    {"atan2", GLSL(Atan2)}, {"atanh", GLSL(Atanh)}, {"ceil", GLSL(Ceil)}, {"cos", GLSL(Cos)}, {"cosh", GLSL(Cosh)},
    {"cross", GLSL(Cross)}, {"degrees", GLSL(Degrees)}, {"distance", GLSL(Distance)}, {"divide", OpFDiv},
    {"exp", GLSL(Exp)}, {"exp2", GLSL(Exp2)}, {"fabs", GLSL(FAbs)}, {"fclamp", GLSL(NClamp)}, {"floor", GLSL(Floor)},
    {"fma", OpFmaKHR}, {"fmax", GLSL(NMax)}, {"fmax_common", GLSL(FMax)}, {"fmin", GLSL(NMin)},
    {"fmin_common", GLSL(FMin)}, {"fmod", OpFRem}, {"ldexp", GLSL(Ldexp)}, {"length", GLSL(Length)}, {"log", GLSL(Log)},
    {"log2", GLSL(Log2)}, {"mad", GLSL(Fma)}, {"mix", GLSL(FMix)}, {"normalize", GLSL(Normalize)}, {"pow", GLSL(Pow)},
    {"powr", GLSL(Pow)}, {"radians", GLSL(Radians)}, {"rint", GLSL(RoundEven)}, {"rsqrt", GLSL(InverseSqrt)},
    {"sign", GLSL(FSign)}, {"sin", GLSL(Sin)}, {"sinh", GLSL(Sinh)}, {"smoothstep", GLSL(SmoothStep)},
    {"sqrt", GLSL(Sqrt)}, {"step", GLSL(Step)}, {"tan", GLSL(Tan)}, {"tanh", GLSL(Tanh)}, {"trunc", GLSL(Trunc)},
    {"s_abs", GLSL(SAbs)}, {"s_clamp", GLSL(SClamp)}, {"s_max", GLSL(SMax)}, {"s_min", GLSL(SMin)},
    {"u_clamp", GLSL(UClamp)}, {"u_max", GLSL(UMax)}, {"u_min", GLSL(UMin)}, {"mul24", OpIMul}, {"popcount", OpBitCount},

    {"cbrt", CL_CBRT}, {"copysign", CL_COPYSIGN}, {"exp10", CL_EXP10}, {"fdim", CL_FDIM}, {"hypot", CL_HYPOT},
    {"log10", CL_LOG10}, {"recip", CL_RECIP}, {"remainder", CL_REMAINDER}, {"round", CL_ROUND},
    {"abs_diff", CL_ABS_DIFF}, {"add_sat", CL_ADD_SAT}, {"bitselect", CL_BITSELECT}, {"clz", CL_CLZ}, {"ctz", CL_CTZ},
    {"hadd", CL_HADD}, {"mad24", CL_MAD24}, {"mad_hi", CL_MAD_HI}, {"mul_hi", CL_MUL_HI}, {"rhadd", CL_RHADD},
    {"rotate", CL_ROTATE}, {"u_abs", CL_SAME}, {"select", CL_SELECT}, {"sub_sat", CL_SUB_SAT}, {"upsample", CL_UPSAMPLE},
};
// clang-format on

static uint32_t opencl_operation(const char *name) {
  for (; name; name = strchr(name, '_') ? strchr(name, '_') + 1 : NULL)
    for (const OpenclRow *row = opencl_rows; row < opencl_rows + COUNT_OF(opencl_rows); row++)
      if (!strcmp(row->name, name)) return row->operation;
  return OpNop;
}

static double opencl_float(uint32_t operation, double a, double b) {
  switch (operation) {
    case CL_CBRT: return cbrt(a);
    case CL_COPYSIGN: return copysign(a, b);
    case CL_EXP10: return pow(10, a);
    case CL_FDIM: return a <= b ? 0 : a - b;
    case CL_HYPOT: return hypot(a, b);
    case CL_LOG10: return log10(a);
    case CL_RECIP: return 1 / a;
    case CL_REMAINDER: return remainder(a, b);
    default: return round(a);
  }
}

/* With its sign bit flipped, a signed number orders and averages as an unsigned one. */
static uint64_t opencl_integer(uint32_t operation, const Lane *lane, bool is_signed, bool is_vector) {
  uint32_t width = lane->widths[0];
  uint64_t a = lane->in[0], b = lane->in[1], c = lane->in[2], high = 0;
  uint64_t flip = is_signed ? (uint64_t)1 << (width - 1) : 0, x = a ^ flip, y = b ^ flip;
  switch (operation) {
    case CL_ABS_DIFF: return x < y ? y - x : x - y;
    case CL_ADD_SAT: return eval_saturating_sum(a, b, width, is_signed);
    case CL_SUB_SAT: return ~eval_saturating_sum(~a & low_bits(width), b, width, is_signed);
    case CL_BITSELECT: return (a & ~c) | (b & c);
    case CL_CLZ: return a ? width - 1 - floor_log2(a) : width;
    case CL_CTZ: return a ? trailing_zeros(a) : width;
    case CL_HADD: return (x / 2 + y / 2 + (x & y & 1)) ^ flip;
    case CL_RHADD: return (x / 2 + y / 2 + ((x | y) & 1)) ^ flip;
    case CL_MAD24: return a * b + c;
    case CL_MAD_HI:
    case CL_MUL_HI:
      eval_extended_lane(is_signed ? OpSMulExtended : OpUMulExtended, a, b, width, &high);
      return high + c;
    case CL_ROTATE: return b % width ? a << b % width | a >> (width - b % width) : a;
    case CL_SELECT: return (is_vector ? c >> (lane->widths[2] - 1) : c) ? b : a;
    case CL_UPSAMPLE: return a << width % 64 | b;
    default: return a;
  }
}

static void compute_opencl_lanes(Machine *machine, uint32_t operation, bool is_signed, const Value *operands,
                                 uint32_t count, Value result) {
  Lane lane = {.width = result.type->numeric.width};
  require(machine,
          result.type->numeric.rows && (operation >= CL_FIRST_INTEGER || result.type->numeric.kind == EVAL_FLOAT));
  for (uint32_t at = 0; at < result.type->cells; at++) {
    Cell cell = {0};
    for (uint32_t i = 0; i < count; i++) {
      require(machine, operands[i].type->numeric.rows && operands[i].type->cells == result.type->cells);
      lane.in[i] = operands[i].cells[at].bits;
      lane.widths[i] = operands[i].type->numeric.width;
      cell.undefined |= operands[i].cells[at].undefined;
      cell.marks |= operands[i].cells[at].marks;
    }
    require(machine, operation != CL_SELECT || count == 3);
    if (operation >= CL_FIRST_INTEGER) {
      cell.bits = opencl_integer(operation, &lane, is_signed, result.type->cells > 1) & low_bits(lane.width);
    } else {
      double a = eval_float_value(lane.in[0], lane.width), b = eval_float_value(lane.in[1], lane.width);
      cell.bits = eval_float_bits(opencl_float(operation, a, b), lane.width);
    }
    result.cells[at] = cell;
  }
}

static void compute_as_glsl(Machine *machine, uint32_t operation, const Value *operands, uint32_t count, Value result) {
  EvalValue numbers[3] = {{{0}}}, made = {result.type->numeric};
  bool undefined = false;
  for (uint32_t i = 0; i < count; i++) {
    read_numbers(machine, operands[i], &numbers[i]);
    undefined |= numbers[i].undefined != 0;
  }
  require(machine, eval_in_default_environment(operation, numbers, count, &made));
  if (!undefined && made.type.kind == EVAL_FLOAT) made.undefined = 0;
  write_numbers(machine, result, &made);
}

/* vloadn and vstoren, and their forms that hold halves in memory. */
static void transfer_vector(Machine *machine, const Inst *inst, const char *name) {
  bool writes = name[1] == 's';
  Value vector = operand(machine, inst, writes ? 5 : 2), pointer = operand(machine, inst, writes ? 7 : 6);
  const Type *stored = pointee_of(machine, pointer.type);
  Cell offset = scalar_operand(machine, inst, writes ? 6 : 5), at = *pointer.cells, cell;
  uint32_t count = vector.type->cells, pitch = count == 3 && strstr(name, "a_half") ? 4 : count;
  require(machine,
          stored->cells == 1 && vector.type->numeric.rows && !(writes && inst->word_count > 8 && inst->words[8]));
  uint64_t stride = pointer_stride(machine, pointer.type, stored, at);
  at.bits += offset.bits * pitch * stride;
  at.undefined |= offset.undefined;
  for (uint32_t i = 0; i < count; i++, at.bits += stride) {
    Value part = vector.type->element ? part_of(machine, vector, i) : vector, held = {&cell, stored};
    if (!writes) load_cells(machine, at, held);
    if (strstr(name, "half"))
      compute_into(machine, OpFConvert, writes ? &part : &held, 1, writes ? held : part);
    else
      copy_cells(machine, writes ? held : part, writes ? part : held);
    if (writes) store_cells(machine, at, held);
  }
}

bool run_opencl_instruction(Machine *machine, const Inst *inst) {
  if (inst->opcode != OpExtInst || inst->set != SET_OPENCL) return false;
  const char *name = grammar_name(grammar_set_table(SET_OPENCL), inst->words[4]);
  if (name[0] == 'v') {
    transfer_vector(machine, inst, name);
  } else if (!strcmp(name, "printf")) {
    machine->host->act(machine, 0, (Value){0});
    for (uint32_t at = 6; at < inst->word_count; at++)
      if (!is_pointer_type(operand(machine, inst, at).type))
        machine->host->act(machine, at, operand(machine, inst, at));
    machine->self->acts++;
    if (machine->host->print) machine->host->print(machine, 5);
    set_result(machine, inst, (Cell){0});
  } else if (strcmp(name, "prefetch") != 0) {
    uint32_t operation = opencl_operation(name), count = inst->word_count - 5u;
    Value operands[3], result = value_of(machine, inst->id);
    if (operation == OpNop || count - 1 >= 3) return false;
    for (uint32_t i = 0; i < count; i++) operands[i] = operand(machine, inst, 5 + i);
    if (operation >= CL_FIRST_FLOAT)
      compute_opencl_lanes(machine, operation, name[0] == 's' && name[1] == '_', operands, count, result);
    else
      compute_as_glsl(machine, operation, operands, count, result);
  }
  return true;
}
