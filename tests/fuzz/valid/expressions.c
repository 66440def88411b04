#include <math.h>

#include "base/bits.h"
#include "eval/eval.h"
#include "grammar/target.h"
#include "grower.h"

static const Inst *def(const Grower *grower, uint32_t id) { return edit_def(grower->editor, id); }

/* ---- Types ---- */

static const Inst *scalar_of(const Grower *grower, uint32_t type) {
  return def(grower, def(grower, type)->opcode == OpTypeVector ? def(grower, type)->words[2] : type);
}

static uint32_t lanes_of(const Grower *grower, uint32_t type) {
  return def(grower, type)->opcode == OpTypeVector ? def(grower, type)->words[3] : 1;
}

static uint32_t with_lanes(Grower *grower, uint32_t scalar, uint32_t lanes) {
  return lanes > 1 ? edit_declare(grower->editor, OpTypeVector, 0, LIST(scalar, lanes)) : scalar;
}

static bool is_number(const Inst *type) { return type->opcode == OpTypeInt || type->opcode == OpTypeFloat; }

enum { ASSUMED_LENGTH = 4, MOST_PARTS = 16 };

static uint32_t part_count(const Editor *editor, const Inst *type) {
  switch (type->opcode) {
    case OpTypeVector:
    case OpTypeMatrix: return type->words[3];
    case OpTypeStruct: return type->word_count - 2u;
    case OpTypeRuntimeArray: return ASSUMED_LENGTH;
    case OpTypeArray: {
      const Inst *length = edit_def(editor, type->words[3]);
      return length->opcode == OpConstant ? length->words[3] : 1;
    }
    default: return 0;
  }
}

static uint32_t part_type(const Inst *type, uint32_t part) {
  return type->words[type->opcode == OpTypeStruct ? 2 + part : 2];
}

/* A random part that is of the wanted type or holds it, plus 1; or 0. */
static uint32_t part_toward(Grower *grower, uint32_t type, uint32_t wanted) {
  const Inst *whole = def(grower, type);
  uint32_t count = part_count(grower->editor, whole), first = below(grower->random, count);
  for (uint32_t i = 0; i < MIN(count, whole->opcode == OpTypeStruct ? MOST_PARTS : 1u); i++) {
    uint32_t part = (first + i) % count, inner = part_type(whole, part);
    if (!wanted || inner == wanted || part_toward(grower, inner, wanted)) return part + 1;
  }
  return 0;
}

/* Prefers the newest, so that new code hangs together. */
static uint32_t any_value(Grower *grower) {
  uint32_t count = grower->values.count, reach = one_in(grower->random, 2) ? MIN(count, 6) : count;
  return count ? grower->values.items[count - 1 - below(grower->random, reach)] : 0;
}

static uint32_t any_number_type(Grower *grower) {
  Editor *editor = grower->editor;
  for (uint32_t tries = one_in(grower->random, 6) ? 0 : 8; tries; tries--) {
    const Inst *scalar = scalar_of(grower, def(grower, any_value(grower))->type);
    if (is_number(scalar)) return scalar->id;
  }
  static const struct {
    uint32_t opcode, width, capability;
  } kinds[] = {{OpTypeInt, 32},
               {OpTypeInt, 32},
               {OpTypeInt, 32},
               {OpTypeFloat, 32},
               {OpTypeFloat, 32},
               {OpTypeInt, 8, CapabilityInt8},
               {OpTypeInt, 16, CapabilityInt16},
               {OpTypeInt, 64, CapabilityInt64},
               {OpTypeFloat, 16, CapabilityFloat16},
               {OpTypeFloat, 64, CapabilityFloat64}};
  uint32_t kind = below(grower->random, COUNT_OF(kinds)), words[] = {kinds[kind].width, below(grower->random, 2)};
  if (kinds[kind].capability) edit_add_capability(editor, kinds[kind].capability);
  return edit_declare(editor, kinds[kind].opcode, 0, (Span){words, kinds[kind].opcode == OpTypeInt ? 2 : 1});
}

uint32_t grow_any_type(Grower *grower) {
  uint32_t scalar = any_number_type(grower);
  return with_lanes(grower, scalar, ONE_OF(grower->random, 1, 1, 1, 2, 3, 4));
}

/* ---- Constants ---- */

static uint64_t edge_bits(Random *random, const Inst *type) {
  static const double floats[] = {0, 0, 1, 1, 2, 0.5, 3, 4, 0.25, 1.5, 10, 0.1, 255},
                      extremes[] = {INFINITY, NAN, 1e-40, 1e38, 65504, 16777216, 2147483648.0, 4294967296.0};
  uint32_t width = inst_word(type, 2);
  if (type->opcode == OpTypeFloat && (width == 16 || width == 32 || width == 64)) {
    double value = one_in(random, 12) ? PICK(random, extremes) : PICK(random, floats);
    return eval_float_bits(one_in(random, 4) ? -value : value, width);
  }
  uint64_t power = (uint64_t)1 << below(random, MIN(width, 64));
  switch (below(random, 12)) {
    case 0: return power;
    case 1: return power - 1;
    case 2: return UINT64_MAX - below(random, 2);
    case 3: return (low_bits(width) >> 1) + below(random, 2);
    case 4: return one_in(random, 2) ? width - 1 : next_random(random);
    default: return ONE_OF(random, 0, 0, 1, 1, 2, 2, 3, 4, 5, 7, 8);
  }
}

static uint32_t spec_constant_like(Editor *editor, const Inst *constant) {
  Words *globals = &editor->appended[IN_GLOBALS];
  uint32_t opcode = constant->opcode - OpConstantTrue + OpSpecConstantTrue;
  uint32_t id = edit_emit(editor, globals, opcode, constant->type, span_of(edit_words(editor, constant, 3)));
  edit_put(editor, &editor->appended[IN_DECORATIONS], OpDecorate, LIST(id, DecorationSpecId, id));
  if (edit_def(editor, constant->type)->opcode != OpTypeInt || one_in(editor->random, 2)) return id;
  uint32_t operation = ONE_OF(editor->random, OpIAdd, OpISub, OpIMul, OpSDiv, OpUMod, OpSMod, OpSRem, OpBitwiseAnd,
                              OpBitwiseXor, OpShiftLeftLogical, OpShiftRightArithmetic);
  return edit_emit(editor, globals, OpSpecConstantOp, constant->type,
                   LIST(operation, id, grow_constant(editor, constant->type)));
}

uint32_t grow_constant(Editor *editor, uint32_t type) {
  const Inst *whole = edit_def(editor, type);
  Random *random = editor->random;
  if (one_in(random, 60)) return edit_declare(editor, OpUndef, type, NONE);
  if (!one_in(random, 30) && (is_number(whole) || whole->opcode == OpTypeBool)) {
    uint32_t constant = edit_scalar(editor, type, edge_bits(random, whole));
    return one_in(random, 12) ? spec_constant_like(editor, edit_def(editor, constant)) : constant;
  }
  uint32_t count = part_count(editor, whole), opcode = OpConstantComposite;
  if (!count || count > MOST_PARTS || one_in(random, 10)) return edit_declare(editor, OpConstantNull, type, NONE);
  bool is_splat = whole->opcode != OpTypeStruct && one_in(random, 2);
  Words parts = {0};
  for (uint32_t i = 0; i < count; i++) {
    uint32_t part = i && is_splat ? parts.items[0] : grow_constant(editor, part_type(whole, i));
    if (opcode_is_spec_constant(edit_def(editor, part)->opcode)) opcode = OpSpecConstantComposite;
    vec_push(editor->arena, parts, part);
  }
  return edit_declare(editor, opcode, type, span_of(parts));
}

/* ---- Memory ---- */

uint32_t grow_pointee(const Editor *editor, uint32_t pointer) {
  const Inst *type = edit_def(editor, edit_type_of(editor, pointer));
  return type->opcode == OpTypePointer ? type->words[3] : 0;
}

/* Mostly in bounds. An index that is taken as it is may be a loop's counter, which the loop passes look for. */
static uint32_t grow_index(Grower *grower, uint32_t count) {
  uint32_t type = edit_uint_type(grower->editor), index = grow_value(grower, type, below(grower->random, 2));
  if (count >= 8 && def(grower, index)->opcode == OpLoad && !one_in(grower->random, 3))
    return one_in(grower->random, 2) ? index : grow(grower, OpIAdd, type, LIST(index, edit_uint(grower->editor, 1)));
  return grow(grower, OpUMod, type, LIST(index, edit_uint(grower->editor, count)));
}

uint32_t grow_chain(Grower *grower, uint32_t pointer, uint32_t type) {
  Editor *editor = grower->editor;
  uint32_t reached = grow_pointee(editor, pointer);
  if (!reached) return 0;
  uint32_t storage = def(grower, def(grower, pointer)->type)->words[2];
  bool is_private = storage == StorageClassFunction || storage == StorageClassPrivate;
  Words operands = {0};
  vec_push(editor->arena, operands, pointer);
  while (reached != type) {
    const Inst *whole = def(grower, reached);
    uint32_t part = part_toward(grower, reached, type);
    if (!part && type) return 0;
    if (!part || (!type && (is_private || whole->opcode == OpTypeVector) && one_in(grower->random, 3))) break;
    bool is_fixed = whole->opcode == OpTypeStruct || one_in(grower->random, 2);
    uint32_t index = is_fixed ? edit_uint(editor, part - 1) : grow_index(grower, part_count(editor, whole));
    vec_push(editor->arena, operands, index);
    reached = part_type(whole, part - 1);
  }
  if (operands.count == 1 && !one_in(grower->random, 30)) return pointer;
  uint32_t opcode = one_in(grower->random, 10) ? OpInBoundsAccessChain : OpAccessChain;
  return grow(grower, opcode, edit_declare(editor, OpTypePointer, 0, LIST(storage, reached)), span_of(operands));
}

uint32_t grow_load(Grower *grower, uint32_t pointer) {
  return grow(grower, OpLoad, grow_pointee(grower->editor, pointer), LIST(pointer));
}

/* ---- Values that are there ---- */

uint32_t grow_pick(Grower *grower, uint32_t type) {
  for (uint32_t tries = 0; tries < 24; tries++) {
    uint32_t value = any_value(grower);
    if (def(grower, value)->type == type) return value;
  }
  return 0;
}

static uint32_t extract_from(Grower *grower, uint32_t value, uint32_t type) {
  Words operands = {0};
  vec_push(grower->editor->arena, operands, value);
  for (uint32_t reached = def(grower, value)->type; reached != type;) {
    uint32_t part = part_toward(grower, reached, type);
    if (!part) return 0;
    vec_push(grower->editor->arena, operands, part - 1);
    reached = part_type(def(grower, reached), part - 1);
  }
  return operands.count > 1 ? grow(grower, OpCompositeExtract, type, span_of(operands)) : value;
}

static uint32_t grow_leaf(Grower *grower, uint32_t type) {
  bool is_data = part_count(grower->editor, def(grower, type)) || is_number(def(grower, type));
  for (uint32_t tries = is_data && one_in(grower->random, 4) ? 0 : 12; tries; tries--) {
    uint32_t value = any_value(grower), pointer = grow_chain(grower, value, type);
    uint32_t found = pointer ? grow_load(grower, pointer) : extract_from(grower, value, type);
    if (found) return found;
  }
  return grow_constant(grower->editor, type);
}

/* ---- Operations ---- */

enum { GLSL = 1 << 16 }; /* marks an instruction of GLSL.std.450 */

/* The operands are all of one type. They are often the same value, as many rules need that. */
static uint32_t apply(Grower *grower, uint32_t operation, uint32_t type, uint32_t operand_type, uint32_t count,
                      uint32_t depth) {
  Words operands = {0};
  if (operation & GLSL)
    words_append(grower->editor->arena, &operands, LIST(edit_glsl_set(grower->editor), operation - GLSL).items, 2);
  for (uint32_t i = 0; i < count; i++) {
    uint32_t operand = grow_value(grower, operand_type, i && one_in(grower->random, 2) ? 0 : depth);
    vec_push(grower->editor->arena, operands, operand);
    if (one_in(grower->random, 2)) vec_push(grower->editor->arena, grower->values, operand);
  }
  return grow(grower, operation & GLSL ? OpExtInst : operation, type, span_of(operands));
}

static uint32_t grow_conversion(Grower *grower, uint32_t type, uint32_t depth) {
  const Inst *to = scalar_of(grower, type), *from = def(grower, any_number_type(grower));
  bool is_signed = one_in(grower->random, 2) || (to->opcode == OpTypeInt && to->words[3]);
  uint32_t opcode = is_signed ? OpSConvert : OpUConvert;
  if (to->opcode == OpTypeFloat) opcode = is_signed ? OpConvertSToF : OpConvertUToF;
  if (from->opcode == OpTypeFloat) opcode = is_signed ? OpConvertFToS : OpConvertFToU;
  if (to->opcode == OpTypeFloat && from->opcode == OpTypeFloat) opcode = OpFConvert;
  if (to->words[2] == from->words[2] && (to->opcode == from->opcode || one_in(grower->random, 6))) opcode = OpBitcast;
  return apply(grower, opcode, type, with_lanes(grower, from->id, lanes_of(grower, type)), 1, depth);
}

static uint32_t grow_integer(Grower *grower, uint32_t type, uint32_t depth) {
  Random *random = grower->random;
  switch (below(random, 10)) {
    case 0:
    case 1: return grow_conversion(grower, type, depth);
    case 2:
      return apply(grower, ONE_OF(random, OpSNegate, OpSNegate, OpNot, OpNot, GLSL + GlslSAbs, GLSL + GlslSSign), type,
                   type, 1, depth);
    case 3: return apply(grower, GLSL + ONE_OF(random, GlslSMin, GlslSMax, GlslUMin, GlslUMax), type, type, 2, depth);
    default: break;
  }
  if (one_in(random, 20)) return apply(grower, GLSL + ONE_OF(random, GlslSClamp, GlslUClamp), type, type, 3, depth);
  uint32_t opcode =
      ONE_OF(random, OpIAdd, OpIAdd, OpIAdd, OpISub, OpISub, OpIMul, OpIMul, OpUDiv, OpSDiv, OpUMod, OpSRem, OpSMod,
             OpBitwiseAnd, OpBitwiseOr, OpBitwiseXor, OpShiftLeftLogical, OpShiftRightLogical, OpShiftRightArithmetic);
  if (scalar_of(grower, type)->words[3] && (opcode == OpUDiv || opcode == OpUMod)) opcode = OpSDiv;
  return apply(grower, opcode, type, type, 2, depth);
}

static uint32_t grow_float(Grower *grower, uint32_t type, uint32_t depth) {
  Random *random = grower->random;
  uint32_t scalar = scalar_of(grower, type)->id;
  switch (below(random, 12)) {
    case 0: return grow_conversion(grower, type, depth);
    case 1: return apply(grower, OpFNegate, type, type, 1, depth);
    case 2:
      return apply(grower, GLSL + ONE_OF(random, GlslFAbs, GlslFSign, GlslFloor, GlslTrunc, GlslFract, GlslSqrt), type,
                   type, 1, depth);
    case 3:
      return apply(grower, GLSL + ONE_OF(random, GlslFMin, GlslFMax, GlslNMin, GlslNMax, GlslStep), type, type, 2,
                   depth);
    case 4: return apply(grower, GLSL + ONE_OF(random, GlslFma, GlslFMix, GlslFClamp), type, type, 3, depth);
    case 5:
      if (type == scalar) return apply(grower, OpDot, type, with_lanes(grower, type, 2 + below(random, 3)), 2, depth);
      return grow(grower, OpVectorTimesScalar, type,
                  LIST(grow_value(grower, type, depth), grow_value(grower, scalar, 0)));
    default: return apply(grower, ONE_OF(random, OpFAdd, OpFAdd, OpFSub, OpFMul, OpFMul, OpFDiv), type, type, 2, depth);
  }
}

static uint32_t grow_condition(Grower *grower, uint32_t type, uint32_t depth) {
  Random *random = grower->random;
  if (depth && one_in(random, 4)) {
    uint32_t opcode = ONE_OF(random, OpLogicalNot, OpLogicalAnd, OpLogicalOr, OpLogicalEqual, OpLogicalNotEqual);
    return apply(grower, opcode, type, type, opcode == OpLogicalNot ? 1 : 2, depth);
  }
  if (depth && lanes_of(grower, type) == 1 && one_in(random, 10))
    return apply(grower, ONE_OF(random, OpAny, OpAll), type, with_lanes(grower, type, 2), 1, depth);
  uint32_t scalar = any_number_type(grower);
  bool is_float = def(grower, scalar)->opcode == OpTypeFloat;
  uint32_t first = is_float ? OpFOrdEqual : OpIEqual, last = is_float ? OpFUnordGreaterThanEqual : OpSLessThanEqual;
  uint32_t opcode = first + below(random, last - first + 1);
  return apply(grower, opcode, type, with_lanes(grower, scalar, lanes_of(grower, type)), 2, depth);
}

static uint32_t grow_shuffle(Grower *grower, uint32_t type, uint32_t depth) {
  uint32_t scalar = scalar_of(grower, type)->id, offered = 0;
  Words operands = {0};
  for (uint32_t i = 0; i < 2 + lanes_of(grower, type); i++) {
    uint32_t lanes = i < 2 ? 2 + below(grower->random, 3) : 0;
    uint32_t operand = lanes                        ? grow_value(grower, with_lanes(grower, scalar, lanes), depth)
                       : one_in(grower->random, 30) ? UINT32_MAX
                                                    : below(grower->random, offered);
    vec_push(grower->editor->arena, operands, operand);
    offered += lanes;
  }
  return grow(grower, OpVectorShuffle, type, span_of(operands));
}

static uint32_t grow_composite(Grower *grower, uint32_t type, uint32_t depth) {
  const Inst *whole = def(grower, type);
  uint32_t count = part_count(grower->editor, whole), part = below(grower->random, count);
  bool is_vector = whole->opcode == OpTypeVector;
  if (is_vector && one_in(grower->random, 3)) return grow_shuffle(grower, type, depth);
  if (count > MOST_PARTS || one_in(grower->random, 2)) {
    uint32_t object = grow_value(grower, part_type(whole, part), depth), into = grow_value(grower, type, depth);
    if (is_vector && one_in(grower->random, 4))
      return grow(grower, OpVectorInsertDynamic, type, LIST(into, object, grow_index(grower, count)));
    return grow(grower, OpCompositeInsert, type, LIST(object, into, part));
  }
  Words parts = {0};
  for (uint32_t i = 0; i < count; i++) {
    uint32_t lanes = is_vector && i + 2 <= count && count > 2 && one_in(grower->random, 4) ? 2 : 1;
    uint32_t value = grow_value(grower, with_lanes(grower, part_type(whole, i), lanes), i == part ? depth : 0);
    vec_push(grower->editor->arena, parts, value);
    i += lanes - 1;
  }
  return grow(grower, OpCompositeConstruct, type, span_of(parts));
}

static uint32_t grow_lane(Grower *grower, uint32_t type, uint32_t depth) {
  uint32_t lanes = 2 + below(grower->random, 3), vector = grow_value(grower, with_lanes(grower, type, lanes), depth);
  if (one_in(grower->random, 4))
    return grow(grower, OpVectorExtractDynamic, type, LIST(vector, grow_index(grower, lanes)));
  return grow(grower, OpCompositeExtract, type, LIST(vector, below(grower->random, lanes)));
}

static uint32_t grow_select(Grower *grower, uint32_t type, uint32_t depth) {
  bool is_by_lane = version_from_word(grower->editor->version) < 0x14 || one_in(grower->random, 2);
  uint32_t condition = with_lanes(grower, grow_bool_type(grower), is_by_lane ? lanes_of(grower, type) : 1);
  if (def(grower, type)->opcode == OpTypePointer) edit_add_capability(grower->editor, CapabilityVariablePointers);
  return grow(
      grower, OpSelect, type,
      LIST(grow_value(grower, condition, depth + 1), grow_value(grower, type, depth), grow_value(grower, type, 0)));
}

/* Its result shows which invocations run it together, so control flow that a pass reshapes must keep that. */
static uint32_t grow_convergent(Grower *grower, uint32_t type, uint32_t depth) {
  Editor *editor = grower->editor;
  const Inst *scalar = scalar_of(grower, type);
  if (scalar->opcode == OpTypeFloat && scalar->words[2] == 32 && edit_is_fragment_shader(editor))
    return apply(grower, ONE_OF(grower->random, OpDPdx, OpDPdy), type, type, 1, depth);
  uint32_t value = grow_value(grower, type, depth);
  if (version_from_word(editor->version) < 0x13) return value;
  uint32_t scope = edit_uint(editor, ScopeSubgroup);
  if (scalar->opcode != OpTypeInt || one_in(grower->random, 3)) {
    edit_add_capability(editor, CapabilityGroupNonUniformBallot);
    return grow(grower, OpGroupNonUniformBroadcastFirst, type, LIST(scope, value));
  }
  edit_add_capability(editor, CapabilityGroupNonUniformArithmetic);
  return grow(grower, OpGroupNonUniformIAdd, type,
              LIST(scope, below(grower->random, GroupOperationExclusiveScan + 1), value));
}

uint32_t grow_value(Grower *grower, uint32_t type, uint32_t depth) {
  if (!depth--) return grow_leaf(grower, type);
  const Inst *scalar = scalar_of(grower, type);
  bool is_plain = is_number(scalar) || scalar->opcode == OpTypeBool;
  if (one_in(grower->random, 40)) return apply(grower, OpCopyObject, type, type, 1, depth);
  if (is_plain && one_in(grower->random, 25)) return grow_convergent(grower, type, depth);
  if (one_in(grower->random, 10)) return grow_select(grower, type, depth);
  if (part_count(grower->editor, def(grower, type)) && (!is_plain || one_in(grower->random, 2)))
    return grow_composite(grower, type, depth);
  if (is_plain && scalar->id == type && one_in(grower->random, 8)) return grow_lane(grower, type, depth);
  switch (scalar->opcode) {
    case OpTypeInt: return grow_integer(grower, type, depth);
    case OpTypeFloat: return grow_float(grower, type, depth);
    case OpTypeBool: return grow_condition(grower, type, depth);
    default: return grow_leaf(grower, type);
  }
}
