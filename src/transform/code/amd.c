/* Rewrites the instructions of SPV_AMD_shader_ballot, SPV_AMD_gcn_shader and SPV_AMD_shader_trinary_minmax in terms of
 * core and KHR ones. Each keeps its id, as the last instruction of its replacement.
 *
 * Needs: nothing.
 * Each replacement is the extension's own formula. Its steps of arithmetic take the original's precision and float
 * decorations; those that find an invocation's number take none, as they must be exact. A shuffle from an inactive
 * invocation has no defined result, which a select keeps out. */
#include "eval/eval.h"
#include "transform/code/code.h"
#include "transform/module/module.h"
#include "transform/variables.h"

static Ref emit(Cursor *cursor, uint32_t op, Ref type, Span args) { return ir_emit(cursor, op, type, args, NONE); }

/* A step of the arithmetic that the instruction at the cursor stands for. */
static Ref compute(Cursor *cursor, uint32_t op, Ref type, Span args) {
  return emit_like(cursor, cursor->before, KIN_OPERATION, op, type, args, NONE);
}

/* An extended instruction's operands, by the names that the extensions give them. */
enum { AMD_X = 0, AMD_Y, AMD_Z, AMD_P = 0, AMD_MASK = 0, AMD_DATA = 0, AMD_PATTERN };
enum { AMD_INPUT_VALUE, AMD_WRITE_VALUE, AMD_INVOCATION_INDEX };
static Ref amd_operand(const Ir *ir, Ref inst, uint32_t name) { return ir_arg(ir, inst, EXTENDED_OPERANDS + name); }

static Ref uint_type(Ir *ir) { return ir_int_type(ir, 32, false); }
static Ref ballot_type(Ir *ir) { return ir_vector_type(ir, uint_type(ir), 4); }

static Ref part_of(Cursor *cursor, Ref vector, uint32_t index) {
  Ir *ir = cursor->ir;
  return ir_emit(cursor, OpCompositeExtract, ir_scalar_type(ir, ir_type(ir, vector)), LIST(vector), LIST(index));
}

static void become_select(Cursor *cursor, Ref inst, Ref condition, Ref if_true, Ref if_false) {
  Ir *ir = cursor->ir;
  uint32_t lanes = ir_lane_count(ir, ir_type(ir, inst));
  if (lanes > 1 && lanes <= EVAL_MAX_LANES && ir->version < 0x10400) {
    Ref copies[EVAL_MAX_LANES];
    for (uint32_t i = 0; i < lanes; i++) copies[i] = condition;
    condition = emit(cursor, OpCompositeConstruct, ir_vector_type(ir, ir_bool_type(ir), lanes), (Span){copies, lanes});
  }
  ir_rewrite(ir, inst, OpSelect, LIST(condition, if_true, if_false), NONE);
}

/* Both sets order their instructions by float, unsigned, signed. */
static void replace_trinary(Cursor *cursor, Ref inst) {
  Ir *ir = cursor->ir;
  uint32_t number = extended_number(ir, inst), kind = (number - AmdFMin3AMD) % 3;
  uint32_t min = OP_GLSL + GlslFMin + kind, max = OP_GLSL + GlslFMax + kind;
  Ref type = ir_type(ir, inst), x = amd_operand(ir, inst, AMD_X), y = amd_operand(ir, inst, AMD_Y),
      z = amd_operand(ir, inst, AMD_Z);
  if (number >= AmdFMid3AMD) {
    Ref low = compute(cursor, min, type, LIST(y, z)), high = compute(cursor, max, type, LIST(y, z));
    ir_rewrite(ir, inst, OP_GLSL + GlslFClamp + kind, LIST(x, low, high), NONE);
  } else {
    uint32_t op = number >= AmdFMax3AMD ? max : min;
    Ref inner = compute(cursor, op, type, LIST(x, y));
    ir_rewrite(ir, inst, op, LIST(inner, z), NONE);
  }
}

/* ---- Cube maps ---- */

enum { X, Y, Z };

typedef struct Direction {
  Ref type, axes[3], sizes[3], is_negative[3];
  Ref y_leads, z_leads; /* z wins a tie, and then y */
} Direction;

static Ref float_constant(Ir *ir, Ref type, double value) { return ir_constant(ir, type, eval_float_bits(value, 32)); }

static Direction take_apart(Cursor *cursor, Ref vector) {
  Ir *ir = cursor->ir;
  if (ir_pointee(ir, vector)) vector = emit(cursor, OpLoad, ir_pointee(ir, vector), LIST(vector));
  Direction d = {.type = ir_float_type(ir, 32)};
  Ref boolean = ir_bool_type(ir), zero = float_constant(ir, d.type, 0);
  for (uint32_t i = X; i <= Z; i++) {
    d.axes[i] = ir_emit(cursor, OpCompositeExtract, d.type, LIST(vector), LIST(i));
    d.sizes[i] = compute(cursor, OP_GLSL + GlslFAbs, d.type, LIST(d.axes[i]));
    d.is_negative[i] = compute(cursor, OpFOrdLessThan, boolean, LIST(d.axes[i], zero));
  }
  Ref larger = compute(cursor, OP_GLSL + GlslFMax, d.type, LIST(d.sizes[X], d.sizes[Y]));
  d.y_leads = compute(cursor, OpFOrdGreaterThanEqual, boolean, LIST(d.sizes[Y], d.sizes[X]));
  d.z_leads = compute(cursor, OpFOrdGreaterThanEqual, boolean, LIST(d.sizes[Z], larger));
  return d;
}

static Ref by_major_axis(Cursor *cursor, const Direction *d, const Ref values[3]) {
  Ref flat = emit(cursor, OpSelect, d->type, LIST(d->y_leads, values[Y], values[X]));
  return emit(cursor, OpSelect, d->type, LIST(d->z_leads, values[Z], flat));
}

static void replace_face_index(Cursor *cursor, Ref inst) {
  Ir *ir = cursor->ir;
  Direction d = take_apart(cursor, amd_operand(ir, inst, AMD_P));
  Ref faces[3];
  for (uint32_t i = X; i <= Z; i++) {
    Ref positive = float_constant(ir, d.type, 2 * i), negative = float_constant(ir, d.type, 2 * i + 1);
    faces[i] = emit(cursor, OpSelect, d.type, LIST(d.is_negative[i], negative, positive));
  }
  Ref flat = emit(cursor, OpSelect, d.type, LIST(d.y_leads, faces[Y], faces[X]));
  ir_rewrite(ir, inst, OpSelect, LIST(d.z_leads, faces[Z], flat), NONE);
}

/* As in the Vulkan specification's table of cube map faces. */
static void replace_face_coordinates(Cursor *cursor, Ref inst) {
  Ir *ir = cursor->ir;
  Direction d = take_apart(cursor, amd_operand(ir, inst, AMD_P));
  Ref minus[3], s[3], t[3], type = ir_type(ir, inst);
  for (uint32_t i = X; i <= Z; i++) minus[i] = compute(cursor, OpFNegate, d.type, LIST(d.axes[i]));
  s[X] = emit(cursor, OpSelect, d.type, LIST(d.is_negative[X], d.axes[Z], minus[Z]));
  s[Y] = d.axes[X];
  s[Z] = emit(cursor, OpSelect, d.type, LIST(d.is_negative[Z], minus[X], d.axes[X]));
  t[X] = t[Z] = minus[Y];
  t[Y] = emit(cursor, OpSelect, d.type, LIST(d.is_negative[Y], minus[Z], d.axes[Z]));
  Ref across = by_major_axis(cursor, &d, s), down = by_major_axis(cursor, &d, t);
  Ref major = by_major_axis(cursor, &d, d.sizes), width = compute(cursor, OpFAdd, d.type, LIST(major, major));
  Ref on_face = emit(cursor, OpCompositeConstruct, type, LIST(across, down));
  Ref widths = emit(cursor, OpCompositeConstruct, type, LIST(width, width));
  Ref centred = compute(cursor, OpFDiv, type, LIST(on_face, widths));
  ir_rewrite(ir, inst, OpFAdd, LIST(centred, float_constant(ir, ir_vector_type(ir, d.type, 2), 0.5)), NONE);
}

static void replace_gcn(Cursor *cursor, Ref inst) {
  Ir *ir = cursor->ir;
  switch (extended_number(ir, inst)) {
    case AmdCubeFaceIndexAMD: replace_face_index(cursor, inst); break;
    case AmdCubeFaceCoordAMD: replace_face_coordinates(cursor, inst); break;
    default:
      ir_add_capability(ir, CapabilityShaderClockKHR);
      ir_add_extension(ir, "SPV_KHR_shader_clock");
      ir_rewrite(ir, inst, OpReadClockKHR, LIST(ir_uint(ir, ScopeSubgroup)), NONE);
  }
}

/* ---- Subgroups ---- */

/* Declares the capability, and returns the scope. */
static Ref use_subgroups(Ir *ir, uint32_t capability) {
  require_spirv_1_3(ir, "replacing SPV_AMD_shader_ballot");
  ir_add_capability(ir, capability);
  return ir_uint(ir, ScopeSubgroup);
}

/* Counts the invocations below this one. Unlike the built-in, that adds nothing to any interface. */
static Ref own_invocation(Cursor *cursor) {
  Ir *ir = cursor->ir;
  Ref scope = use_subgroups(ir, CapabilityGroupNonUniformBallot), all = ir_constant(ir, ballot_type(ir), UINT32_MAX);
  return ir_emit(cursor, OpGroupNonUniformBallotBitCount, uint_type(ir), LIST(scope, all),
                 LIST(GroupOperationExclusiveScan));
}

static Ref swizzle_source(Cursor *cursor, Ref pattern, bool is_masked) {
  Ir *ir = cursor->ir;
  Ref type = uint_type(ir), own = own_invocation(cursor);
  if (!is_masked) {
    Ref in_quad = emit(cursor, OpBitwiseAnd, type, LIST(own, ir_uint(ir, 3)));
    Ref quad = emit(cursor, OpBitwiseXor, type, LIST(own, in_quad));
    Ref offset = emit(cursor, OpVectorExtractDynamic, ir_scalar_type(ir, ir_type(ir, pattern)), LIST(pattern, in_quad));
    return emit(cursor, OpIAdd, type, LIST(quad, offset));
  }
  Ref keep = part_of(cursor, pattern, 0), set = part_of(cursor, pattern, 1), flip = part_of(cursor, pattern, 2);
  keep = emit(cursor, OpBitwiseOr, type, LIST(keep, ir_uint(ir, ~31u))); /* within its own group of 32 */
  Ref source = emit(cursor, OpBitwiseAnd, type, LIST(own, keep));
  source = emit(cursor, OpBitwiseOr, type, LIST(source, set));
  return emit(cursor, OpBitwiseXor, type, LIST(source, flip));
}

/* An inactive source gives zero. */
static void replace_swizzle(Cursor *cursor, Ref inst, bool is_masked) {
  Ir *ir = cursor->ir;
  Ref type = ir_type(ir, inst), source = swizzle_source(cursor, amd_operand(ir, inst, AMD_PATTERN), is_masked);
  Ref scope = use_subgroups(ir, CapabilityGroupNonUniformShuffle), yes = ir_bool(ir, true);
  Ref active = emit(cursor, OpGroupNonUniformBallot, ballot_type(ir), LIST(scope, yes));
  Ref is_active = emit(cursor, OpGroupNonUniformBallotBitExtract, ir_bool_type(ir), LIST(scope, active, source));
  Ref value = emit(cursor, OpGroupNonUniformShuffle, type, LIST(scope, amd_operand(ir, inst, AMD_DATA), source));
  become_select(cursor, inst, is_active, value, ir_null(ir, type));
}

/* The specification gives the mask 32 bits, and compilers give it 64. */
static void replace_masked_count(Cursor *cursor, Ref inst) {
  Ir *ir = cursor->ir;
  Ref scope = use_subgroups(ir, CapabilityGroupNonUniformBallot), mask = amd_operand(ir, inst, AMD_MASK),
      zero = ir_uint(ir, 0);
  uint32_t words = number_type_width(ir, ir_type(ir, mask)) == 64 ? 2 : 1;
  Ref low_type = ir_vector_type(ir, uint_type(ir), words);
  if (ir_type(ir, mask) != low_type) mask = emit(cursor, OpBitcast, low_type, LIST(mask));
  Ref ballot = emit(cursor, OpCompositeConstruct, ballot_type(ir), (Span){(Ref[]){mask, zero, zero, zero}, 5 - words});
  ir_rewrite(ir, inst, OpGroupNonUniformBallotBitCount, LIST(scope, ballot), LIST(GroupOperationExclusiveScan));
}

static void replace_ballot(Cursor *cursor, Ref inst) {
  Ir *ir = cursor->ir;
  uint32_t number = extended_number(ir, inst);
  if (number == AmdMbcntAMD) {
    replace_masked_count(cursor, inst);
  } else if (number == AmdWriteInvocationAMD) {
    Ref own = own_invocation(cursor);
    Ref is_chosen = emit(cursor, OpIEqual, ir_bool_type(ir), LIST(own, amd_operand(ir, inst, AMD_INVOCATION_INDEX)));
    become_select(cursor, inst, is_chosen, amd_operand(ir, inst, AMD_WRITE_VALUE),
                  amd_operand(ir, inst, AMD_INPUT_VALUE));
  } else {
    replace_swizzle(cursor, inst, number == AmdSwizzleInvocationsMaskedAMD);
  }
}

/* The extension also lets a Vulkan shader use the instructions of the Groups capability, so those go with it. */
static const struct {
  uint16_t amd, uniform, core, capability;
} group_operations[] = {
    {OpGroupIAddNonUniformAMD, OpGroupIAdd, OpGroupNonUniformIAdd, CapabilityGroupNonUniformArithmetic},
    {OpGroupFAddNonUniformAMD, OpGroupFAdd, OpGroupNonUniformFAdd, CapabilityGroupNonUniformArithmetic},
    {OpGroupFMinNonUniformAMD, OpGroupFMin, OpGroupNonUniformFMin, CapabilityGroupNonUniformArithmetic},
    {OpGroupUMinNonUniformAMD, OpGroupUMin, OpGroupNonUniformUMin, CapabilityGroupNonUniformArithmetic},
    {OpGroupSMinNonUniformAMD, OpGroupSMin, OpGroupNonUniformSMin, CapabilityGroupNonUniformArithmetic},
    {OpGroupFMaxNonUniformAMD, OpGroupFMax, OpGroupNonUniformFMax, CapabilityGroupNonUniformArithmetic},
    {OpGroupUMaxNonUniformAMD, OpGroupUMax, OpGroupNonUniformUMax, CapabilityGroupNonUniformArithmetic},
    {OpGroupSMaxNonUniformAMD, OpGroupSMax, OpGroupNonUniformSMax, CapabilityGroupNonUniformArithmetic},
    {OpNop, OpGroupAll, OpGroupNonUniformAll, CapabilityGroupNonUniformVote},
    {OpNop, OpGroupAny, OpGroupNonUniformAny, CapabilityGroupNonUniformVote},
    {OpNop, OpGroupBroadcast, OpGroupNonUniformShuffle, CapabilityGroupNonUniformShuffle},
};

static Ref unsigned_like(Ir *ir, Ref type) {
  Ref scalar = ir_int_type(ir, number_type_width(ir, ir_scalar_type(ir, type)), false);
  return ir_vector_type(ir, scalar, ir_lane_count(ir, type));
}

static void cast_operand(Cursor *cursor, Ref inst, uint32_t at, Ref type) {
  Ref operand = ir_arg(cursor->ir, inst, at);
  if (ir_type(cursor->ir, operand) != type)
    ir_set_arg(cursor->ir, inst, at, emit(cursor, OpBitcast, type, LIST(operand)));
}

enum { BROADCAST_LOCAL_ID = GROUP_VALUE + 1 };

/* The old instructions let signedness differ where the core ones do not. */
static void match_signedness(Ir *ir, Ref inst) {
  Cursor cursor = ir_before(ir, inst);
  uint32_t op = ir_op(ir, inst);
  Ref type = ir_type(ir, inst);
  if (op == OpGroupNonUniformShuffle)
    cast_operand(&cursor, inst, BROADCAST_LOCAL_ID,
                 unsigned_like(ir, ir_type(ir, ir_arg(ir, inst, BROADCAST_LOCAL_ID))));
  if (op == OpGroupNonUniformUMin || op == OpGroupNonUniformUMax) type = unsigned_like(ir, type);
  cast_operand(&cursor, inst, GROUP_VALUE, type);
  if (type == ir_type(ir, inst)) return;
  Ref result = ir_emit(&cursor, op, type, ir_args(ir, inst), ir_literals(ir, inst));
  ir_rewrite(ir, inst, OpBitcast, LIST(result), NONE);
}

/* Returns false if the instruction still needs the Groups capability. */
static bool replace_group_operation(Ir *ir, Ref inst, bool has_extension) {
  uint32_t op = ir_op(ir, inst);
  for (size_t i = 0; i < COUNT_OF(group_operations) && op != OpNop; i++) {
    if (op != group_operations[i].amd && op != group_operations[i].uniform) continue;
    uint64_t scope;
    bool in_subgroup = ir_constant_bits(ir, group_scope(ir, inst), &scope) && scope == ScopeSubgroup;
    if (op == group_operations[i].uniform && !(has_extension && in_subgroup)) return false;
    if (op == OpGroupBroadcast && ir_op(ir, ir_type(ir, ir_arg(ir, inst, BROADCAST_LOCAL_ID))) != OpTypeInt)
      return false;
    if (!in_subgroup || group_operation(ir, inst) > GroupOperationExclusiveScan)
      job_fail(ir->job, SPRY_ERROR_REFUSED,
               "%s %%%u has no standard form: it is not a reduction or scan over the subgroup", opcode_name(op),
               ir_node(ir, inst)->id);
    use_subgroups(ir, group_operations[i].capability);
    ir_node(ir, inst)->op = group_operations[i].core;
    match_signedness(ir, inst);
  }
  return true;
}

static bool is_replaced(uint32_t set) { return set == SET_AMD_BALLOT || set == SET_AMD_GCN || set == SET_AMD_MINMAX; }

bool replace_amd_instructions(Ir *ir) {
  bool has_ballot = ir_has_extension(ir, "SPV_AMD_shader_ballot"), needs_groups = false;
  ir_each (ir, function, ir->functions) {
    ir_each_inst_of (ir, inst, ir_function(ir, function)) {
      Cursor cursor = ir_before(ir, inst);
      if (is_replaced(ir_set_of(ir, inst))) drop_no_wrap(ir, inst);
      switch (ir_set_of(ir, inst)) {
        case SET_AMD_MINMAX: replace_trinary(&cursor, inst); break;
        case SET_AMD_GCN: replace_gcn(&cursor, inst); break;
        case SET_AMD_BALLOT: replace_ballot(&cursor, inst); break;
        default: needs_groups |= !replace_group_operation(ir, inst, has_ballot);
      }
    }
  }
  ir_each (ir, global, ir->globals) {
    if (is_replaced(ir_set_of(ir, global)))
      job_fail(ir->job, SPRY_ERROR_INVALID, "the AMD instruction %%%u is outside a function", ir_node(ir, global)->id);
    if (ir_op(ir, global) == OpExtInstImport && is_replaced(ir_node(ir, global)->set)) ir_remove(ir, global);
  }
  ir_remove_extension(ir, "SPV_AMD_gcn_shader");
  ir_remove_extension(ir, "SPV_AMD_shader_trinary_minmax");
  if (!has_ballot || needs_groups) return true;
  ir_remove_extension(ir, "SPV_AMD_shader_ballot");
  uint32_t kept = 0;
  vec_each (uint32_t, capability, ir->capabilities)
    if (*capability != CapabilityGroups) ir->capabilities.items[kept++] = *capability;
  ir->capabilities.count = kept;
  return true;
}
