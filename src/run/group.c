/* Instructions that work across the invocations of a quad or subgroup. */
#include <math.h>

#include "run/machine.h"

static bool is_derivative(uint32_t opcode) { return opcode >= OpDPdx && opcode <= OpFwidthCoarse; }

/* The instructions of SPV_KHR_shader_ballot and SPV_KHR_subgroup_vote are core ones without the scope. Those of kernels
 * have it. */
static uint32_t core_opcode(uint32_t opcode) {
  switch (opcode) {
    case OpSubgroupBallotKHR: return OpGroupNonUniformBallot;
    case OpSubgroupFirstInvocationKHR: return OpGroupNonUniformBroadcastFirst;
    case OpSubgroupReadInvocationKHR: return OpGroupNonUniformBroadcast;
    case OpSubgroupAllKHR: return OpGroupNonUniformAll;
    case OpSubgroupAnyKHR: return OpGroupNonUniformAny;
    case OpSubgroupAllEqualKHR: return OpGroupNonUniformAllEqual;
    case OpGroupAll: return OpGroupNonUniformAll;
    case OpGroupAny: return OpGroupNonUniformAny;
    case OpGroupBroadcast: return OpGroupNonUniformBroadcast;
    case OpGroupIAdd: return OpGroupNonUniformIAdd;
    case OpGroupFAdd: return OpGroupNonUniformFAdd;
    case OpGroupFMin: return OpGroupNonUniformFMin;
    case OpGroupUMin: return OpGroupNonUniformUMin;
    case OpGroupSMin: return OpGroupNonUniformSMin;
    case OpGroupFMax: return OpGroupNonUniformFMax;
    case OpGroupUMax: return OpGroupNonUniformUMax;
    case OpGroupSMax: return OpGroupNonUniformSMax;
    default: return opcode;
  }
}

bool needs_gathering(const Inst *inst) {
  uint32_t opcode = core_opcode(inst->opcode);
  return (opcode >= OpGroupNonUniformElect && opcode <= OpGroupNonUniformQuadSwap) || is_derivative(opcode) ||
         samples_with_derivatives(opcode) || opcode == OpControlBarrier || opcode == OpGroupNonUniformRotateKHR ||
         opcode == OpGroupNonUniformQuadAllKHR || opcode == OpGroupNonUniformQuadAnyKHR || is_cooperative(opcode);
}

static uint32_t lowest_lane(uint64_t lanes) { return lanes ? trailing_zeros(lanes) : 0; }

Value lane_value(Machine *machine, Tangle tangle, uint32_t lane, uint32_t id) {
  Invocation *self = machine->self;
  machine->self = &tangle.subgroup[lane];
  Value value = value_of(machine, id);
  machine->self = self;
  return value;
}

static EvalValue lane_numbers(Machine *machine, Tangle tangle, uint32_t lane, uint32_t id) {
  EvalValue numbers;
  spend(machine, 1);
  read_numbers(machine, lane_value(machine, tangle, lane, id), &numbers);
  return numbers;
}

static EvalValue projected(Machine *machine, EvalValue value, uint32_t divisor) {
  if (divisor >= value.type.rows) return value;
  EvalValue divisors = {value.type, value.undefined >> divisor & 1 ? UINT32_MAX : 0};
  for (uint32_t i = 0; i < value.type.rows; i++) divisors.lanes[i] = value.lanes[divisor];
  return combine_numbers(machine, OpFDiv, &value, &divisors);
}

EvalValue quad_derivative(Machine *machine, Tangle tangle, uint32_t id, uint32_t divisor, bool along_y, bool fine) {
  uint32_t lane = lane_of(machine), quad = lane & ~3u, step = along_y ? 2 : 1, from = fine ? lane & ~step : quad;
  if ((tangle.lanes >> quad & 15) != 15) return (EvalValue){value_of(machine, id).type->numeric, UINT32_MAX};
  EvalValue low = projected(machine, lane_numbers(machine, tangle, from, id), divisor);
  EvalValue high = projected(machine, lane_numbers(machine, tangle, from + step, id), divisor);
  return combine_numbers(machine, OpFSub, &high, &low);
}

/* The opcodes come in threes, x, y and width: plain (taken as fine), fine, then coarse. */
static EvalValue differentiate(Machine *machine, Tangle tangle, const Inst *inst) {
  uint32_t direction = (inst->opcode - OpDPdx) % 3u;
  bool fine = inst->opcode < OpDPdxCoarse;
  if (direction < 2) return quad_derivative(machine, tangle, inst->words[3], ABSENT, direction, fine);
  EvalValue sizes[2];
  for (uint32_t axis = 0; axis < 2; axis++) {
    EvalValue slope = quad_derivative(machine, tangle, inst->words[3], ABSENT, axis, fine);
    sizes[axis] = (EvalValue){slope.type};
    require(machine, eval_in_default_environment(GLSL(FAbs), &slope, 1, &sizes[axis]));
  }
  return combine_numbers(machine, OpFAdd, &sizes[0], &sizes[1]);
}

/* ---- Reductions and scans ---- */

/* From OpGroupNonUniformIAdd on. */
static const uint16_t reductions[] = {
    OpIAdd,     OpFAdd,     OpIMul,       OpFMul,      GLSL(SMin),   GLSL(UMin),   GLSL(NMin),  GLSL(SMax),
    GLSL(UMax), GLSL(NMax), OpBitwiseAnd, OpBitwiseOr, OpBitwiseXor, OpLogicalAnd, OpLogicalOr, OpLogicalNotEqual};

static uint64_t reduction_identity(uint32_t operation, uint32_t width) {
  switch (operation) {
    case OpIMul: return 1;
    case OpFMul: return eval_float_bits(1, width);
    case GLSL(SMin): return low_bits(width - 1);
    case GLSL(SMax): return low_bits(width - 1) + 1;
    case GLSL(NMin): return eval_float_bits(INFINITY, width);
    case GLSL(NMax): return eval_float_bits(-INFINITY, width);
    case GLSL(UMin):
    case OpBitwiseAnd:
    case OpLogicalAnd: return low_bits(width);
    default: return 0;
  }
}

static EvalValue reduce_lanes(Machine *machine, Tangle tangle, uint64_t lanes, uint32_t operation, uint32_t id) {
  EvalValue total = lane_numbers(machine, tangle, lane_of(machine), id);
  total.undefined = 0;
  for (uint32_t i = 0; i < total.type.rows; i++) total.lanes[i] = reduction_identity(operation, total.type.width);
  for (lanes &= tangle.lanes; lanes; lanes &= lanes - 1) {
    EvalValue next = lane_numbers(machine, tangle, lowest_lane(lanes), id);
    total = combine_numbers(machine, operation, &total, &next);
  }
  return total;
}

static uint32_t cluster_size(Machine *machine, const Inst *inst) {
  uint64_t size = inst->word_count > 6 ? deciding_operand(machine, inst, 6) : machine->launch.subgroup_size;
  if (!is_power_of_two(size) || size > machine->launch.subgroup_size)
    stop_run(machine, RUN_UNDEFINED_BEHAVIOUR, "has a cluster that does not fit a subgroup");
  return (uint32_t)size;
}

/* The lanes that a group operation covers, seen from this one. */
static uint64_t covered_lanes(Machine *machine, const Inst *inst) {
  uint32_t lane = lane_of(machine);
  switch (inst->words[4]) {
    case GroupOperationReduce: return UINT64_MAX;
    case GroupOperationInclusiveScan: return low_bits(lane + 1);
    case GroupOperationExclusiveScan: return low_bits(lane);
    case GroupOperationClusteredReduce:
      return low_bits(cluster_size(machine, inst)) << (lane & ~(cluster_size(machine, inst) - 1));
    default: stop_malformed(machine);
  }
}

/* ---- Votes and ballots ---- */

static EvalValue ballot(Machine *machine, Tangle tangle, uint32_t id, EvalType type) {
  EvalValue result = {type};
  for (uint64_t lanes = tangle.lanes; lanes; lanes &= lanes - 1) {
    EvalValue vote = lane_numbers(machine, tangle, lowest_lane(lanes), id);
    result.lanes[lowest_lane(lanes) / 32] |= (vote.lanes[0] & 1) << lowest_lane(lanes) % 32;
    result.undefined |= (vote.undefined & 1) << lowest_lane(lanes) / 32;
  }
  return result;
}

static EvalValue all_equal(Machine *machine, Tangle tangle, uint32_t id, EvalType type) {
  EvalValue result = {type, 0, {1}}, first = lane_numbers(machine, tangle, lowest_lane(tangle.lanes), id);
  for (uint64_t lanes = tangle.lanes; lanes; lanes &= lanes - 1) {
    EvalValue other = lane_numbers(machine, tangle, lowest_lane(lanes), id);
    uint32_t width = other.type.width;
    result.undefined |= other.undefined != 0;
    for (uint32_t i = 0; i < other.type.rows; i++)
      result.lanes[0] &= other.type.kind == EVAL_FLOAT
                             ? eval_float_value(other.lanes[i], width) == eval_float_value(first.lanes[i], width)
                             : other.lanes[i] == first.lanes[i];
  }
  return result;
}

static EvalValue read_ballot(Machine *machine, const Inst *inst, EvalType type) {
  EvalValue mask = {{0}};
  read_numbers(machine, operand(machine, inst, inst->opcode == OpGroupNonUniformBallotBitCount ? 5 : 4), &mask);
  uint32_t size = machine->launch.subgroup_size, undefined = (mask.undefined & (size > 32 ? 3 : 1)) != 0;
  uint64_t lanes = (mask.lanes[0] | mask.lanes[1] << 32) & low_bits(size);
  switch (inst->opcode) {
    case OpGroupNonUniformInverseBallot: return (EvalValue){type, undefined, {lanes >> lane_of(machine) & 1}};
    case OpGroupNonUniformBallotBitCount:
      return (EvalValue){type, undefined, {count_ones(lanes & covered_lanes(machine, inst))}};
    case OpGroupNonUniformBallotFindLSB: return (EvalValue){type, undefined | !lanes, {lowest_lane(lanes)}};
    case OpGroupNonUniformBallotFindMSB: return (EvalValue){type, undefined | !lanes, {floor_log2(lanes)}};
    default: {
      Cell index = scalar_operand(machine, inst, 5);
      return (EvalValue){type, undefined | index.undefined | (index.bits >= size), {lanes >> index.bits % size & 1}};
    }
  }
}

/* ---- Reading another lane ---- */

/* Past the subgroup if there is none. */
static uint64_t source_lane(Machine *machine, Tangle tangle, const Inst *inst, uint32_t opcode, uint32_t at) {
  if (opcode == OpGroupNonUniformBroadcastFirst) return lowest_lane(tangle.lanes);
  uint32_t lane = lane_of(machine);
  Cell given = scalar_operand(machine, inst, at);
  if (given.undefined) return MAX_SUBGROUP_SIZE;
  switch (opcode) {
    case OpGroupNonUniformShuffleXor: return lane ^ given.bits;
    case OpGroupNonUniformShuffleUp: return lane - given.bits;
    case OpGroupNonUniformShuffleDown: return lane + given.bits;
    case OpGroupNonUniformQuadBroadcast: return given.bits < 4 ? (lane & ~3u) + given.bits : MAX_SUBGROUP_SIZE;
    case OpGroupNonUniformQuadSwap: return lane ^ (given.bits + 1);
    case OpGroupNonUniformRotateKHR: {
      uint32_t within = cluster_size(machine, inst) - 1;
      return (lane & ~within) | ((lane + given.bits) & within);
    }
    default: return given.bits;
  }
}

static EvalValue group_result(Machine *machine, Tangle tangle, const Inst *inst, EvalType type) {
  if (is_derivative(inst->opcode)) return differentiate(machine, tangle, inst);
  uint32_t opcode = core_opcode(inst->opcode), at = opcode == inst->opcode || inst->opcode < opcode ? 4 : 3;
  uint32_t id = inst_word(inst, at);
  uint64_t quad = (uint64_t)15 << (lane_of(machine) & ~3u);
  /* A workgroup is modelled only where it is one subgroup. */
  if (inst->opcode < opcode && deciding_operand(machine, inst, 3) != ScopeSubgroup)
    require(machine, machine->launch.count <= machine->launch.subgroup_size);
  if (opcode >= OpGroupNonUniformIAdd && opcode <= OpGroupNonUniformLogicalXor)
    return reduce_lanes(machine, tangle, covered_lanes(machine, inst), reductions[opcode - OpGroupNonUniformIAdd],
                        inst->words[5]);
  if (opcode >= OpGroupNonUniformInverseBallot && opcode <= OpGroupNonUniformBallotFindMSB)
    return read_ballot(machine, inst, type);
  switch (opcode) {
    case OpGroupNonUniformElect: return (EvalValue){type, 0, {lane_of(machine) == lowest_lane(tangle.lanes)}};
    case OpGroupNonUniformAll: return reduce_lanes(machine, tangle, UINT64_MAX, OpLogicalAnd, id);
    case OpGroupNonUniformAny: return reduce_lanes(machine, tangle, UINT64_MAX, OpLogicalOr, id);
    case OpGroupNonUniformQuadAllKHR: return reduce_lanes(machine, tangle, quad, OpLogicalAnd, inst->words[3]);
    case OpGroupNonUniformQuadAnyKHR: return reduce_lanes(machine, tangle, quad, OpLogicalOr, inst->words[3]);
    case OpGroupNonUniformAllEqual: return all_equal(machine, tangle, id, type);
    case OpGroupNonUniformBallot: return ballot(machine, tangle, id, type);
    default: {
      uint64_t source = source_lane(machine, tangle, inst, opcode, at + 1);
      bool is_active = source < MAX_SUBGROUP_SIZE && tangle.lanes >> source & 1;
      return is_active ? lane_numbers(machine, tangle, (uint32_t)source, id) : (EvalValue){type, UINT32_MAX};
    }
  }
}

void run_together(Machine *machine, Tangle tangle, const Inst *inst) {
  if (inst->opcode == OpControlBarrier) return;
  for (uint64_t lanes = tangle.lanes; lanes; lanes &= lanes - 1) {
    machine->self = &tangle.subgroup[lowest_lane(lanes)];
    if (samples_with_derivatives(inst->opcode)) {
      sample_image(machine, tangle, inst);
    } else if (is_cooperative(inst->opcode)) {
      cooperate(machine, tangle, inst);
    } else {
      Value result = value_of(machine, inst->id);
      EvalValue numbers = group_result(machine, tangle, inst, result.type->numeric);
      write_numbers(machine, result, &numbers);
    }
    complete_step(machine, inst);
  }
}
