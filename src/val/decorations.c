/* The rules that particular decorations bring with them. */
#include "val/interface.h"
#include "val/operations/scopes.h"

COLD static const char *target_name(Validator *v, const Decorated *decoration) {
  const char *name = val_name(v, decoration->target);
  return decoration->member == WHOLE_TARGET ? name
                                            : arena_printf(v->arena, "member %u of %s", decoration->member, name);
}

/* The type of a member, or of what a variable or parameter points to. */
static const Shape *decorated_type(const Validator *v, const Decorated *decoration) {
  const Inst *target = val_def(v, decoration->target);
  if (decoration->member != WHOLE_TARGET) return val_member(v, val_type(v, target->id), decoration->member);
  return variable_type(v, target);
}

/* ---- Repeats and conflicts ---- */

static bool may_repeat(uint32_t kind) {
  switch (kind) {
    case DecorationFuncParamAttr:
    case DecorationUserSemantic:
    case DecorationCacheControlLoadINTEL:
    case DecorationCacheControlStoreINTEL:
    case DecorationFunctionRoundingModeINTEL:
    case DecorationFunctionDenormModeINTEL:
    case DecorationFunctionFloatingPointModeINTEL: return true;
    default: return false;
  }
}

static const uint16_t conflicts[][2] = {
    {DecorationBlock, DecorationBufferBlock},
    {DecorationRowMajor, DecorationColMajor},
    {DecorationRestrict, DecorationAliased},
    {DecorationRestrictPointer, DecorationAliasedPointer},
    {DecorationOffset, DecorationOffsetIdEXT},
    {DecorationArrayStride, DecorationArrayStrideIdEXT},
    {DecorationFPFastMathMode, DecorationNoContraction},
    {DecorationFlat, DecorationNoPerspective},
    {DecorationPatch, DecorationCentroid},
    {DecorationPatch, DecorationSample},
    {DecorationCentroid, DecorationSample},
};

static void check_neighbours(Validator *v, const Decorated *decoration, const Decorated *rest) {
  uint32_t kind = decoration->kind;
  if (may_repeat(kind)) return;
  const Decorated *other = val_find_decoration(v, rest, kind);
  if (other) {
    val_require_at(v, other->inst, is_from_group(other) && !v->job->options->checks_groups, NULL,
                   "%s is decorated with %s twice", target_name(v, decoration), decoration_name(kind));
    return;
  }
  for (uint32_t i = 0; i < COUNT_OF(conflicts); i++) {
    if (conflicts[i][0] != kind && conflicts[i][1] != kind) continue;
    /* SPIRV-Tools' own tests hold plain SPIR-V modules with both. */
    if (conflicts[i][0] == DecorationFlat && !v->target->client) continue;
    other = val_find_decoration(v, rest, conflicts[i][conflicts[i][0] == kind]);
    val_require_at(v, other->inst, !other, NULL, "%s cannot be decorated with both %s and %s",
                   target_name(v, decoration), decoration_name(kind), decoration_name(other->kind));
  }
}

/* ---- Interfaces ---- */

static void check_component(Validator *v, const Decorated *decoration) {
  uint32_t storage = val_type_of(v, decoration->target)->storage, first = decoration->operands[0];
  val_require(v, decoration->member != WHOLE_TARGET || storage == StorageClassInput || storage == StorageClassOutput,
              NULL, "Component is for inputs and outputs, but %s is in the %s storage class",
              target_name(v, decoration), storage_name(storage));
  if (!v->vulkan) return;
  const Shape *type = innermost(decorated_type(v, decoration));
  val_require(v, shape_is(type, FORM_SCALAR_OR_VECTOR, SCALAR_NUMBER), STANDALONE("Component-10583"),
              "Component needs a numeric scalar or vector, or arrays of them, which %s is not",
              target_name(v, decoration));
  val_require(v, first <= 3, STANDALONE("Component-04920"), "a location has components 0 to 3, and no component %u",
              first);
  bool wide = type->width == 64;
  val_require(v, !wide || type->count <= 2, STANDALONE("Component-07703"),
              "Component cannot decorate a 64-bit vector of more than two components");
  val_require(v, !wide || first % 2 == 0, STANDALONE("Component-04923"),
              "a 64-bit value must start at component 0 or 2");
  uint64_t end = first + ((uint64_t)type->count << wide);
  val_require(v, end <= 4, wide ? STANDALONE("Component-04922") : STANDALONE("Component-04921"),
              "%s would take components %u to %u, but a location ends at 3", target_name(v, decoration), first,
              (uint32_t)end - 1);
}

static void check_built_in(Validator *v, const Decorated *decoration) {
  const Shape *type = val_type(v, decoration->target);
  const Decorated *list = decoration->member == WHOLE_TARGET ? val_decorations(v, decoration->target)
                                                             : val_member_decorations(v, type, decoration->member);
  val_require(v, !v->vulkan || !(list_has(v, list, DecorationLocation) || list_has(v, list, DecorationComponent)),
              STANDALONE("Location-04915"), "%s is a built-in, so it cannot have a Location or Component",
              target_name(v, decoration));
}

static void check_viewport_relative(Validator *v, const Decorated *decoration) {
  const Decorated *built_in =
      decoration->member == WHOLE_TARGET
          ? val_decoration(v, decoration->target, DecorationBuiltIn)
          : val_member_decoration(v, val_type(v, decoration->target), decoration->member, DecorationBuiltIn);
  val_require(v, !v->vulkan || (built_in && built_in->operands[0] == BuiltInLayer),
              STANDALONE("ViewportRelativeNV-04672"), "ViewportRelativeNV can only decorate the Layer built-in");
}

/* ---- Memory ---- */

static void check_access_restriction(Validator *v, const Decorated *decoration) {
  if (decoration->member != WHOLE_TARGET) return;
  const Inst *target = val_def(v, decoration->target);
  const Shape *type = innermost(decorated_type(v, decoration));
  uint32_t storage = val_result_type(v, target)->storage;
  bool read_only = decoration->kind == DecorationNonWritable, fits;
  if (target->opcode == OpBufferPointerEXT)
    fits = !read_only || storage == StorageClassStorageBuffer;
  else if (target->opcode == OpRawAccessChainNV)
    fits = true;
  else if (storage == StorageClassFunction || storage == StorageClassPrivate)
    fits = read_only && v->version >= 0x14 && is_variable(target);
  else if (storage == StorageClassUniform || storage == StorageClassStorageBuffer)
    fits = !type->id || is_block(type);
  else
    fits = !type->id || type->opcode == OpTypeTensorARM || (type->opcode == OpTypeImage && type->inst->words[7] != 1);
  val_require(v, fits, NULL, "%s is for storage images, tensors and buffers%s, and %s is none of them",
              decoration_name(decoration->kind),
              read_only ? " (from SPIR-V 1.4 also Private and Function variables)" : "", target_name(v, decoration));
}

/* Of ArrayStrideIdEXT and OffsetIdEXT. */
static void check_descriptor_layout(Validator *v, const Decorated *decoration) {
  uint32_t operand = decoration->operands[0];
  const Shape *type = val_type(v, decoration->target);
  uint64_t value;
  val_require(v, shape_is_int32(val_type_of(v, operand)) && val_is_constant(v, operand), NULL,
              "the operand of %s must be a 32-bit integer constant", decoration_name(decoration->kind));
  val_require(v, type->form == FORM_POINTER || type_traits(type) & TRAIT_DESCRIPTOR, NULL,
              "%s is for types that hold descriptors, and %s holds none", decoration_name(decoration->kind),
              val_name(v, type->id));
  val_require(v, decoration->kind == DecorationOffsetIdEXT || !val_constant(v, operand, &value) || value, NULL,
              "an array's stride cannot be 0");
}

static void check_array_stride(Validator *v, const Decorated *decoration) {
  const Shape *type = val_type(v, decoration->target);
  val_require(v, !is_block_array(type), NULL, "%s is an array of blocks, so it cannot have a stride",
              val_name(v, type->id));
}

/* ---- Instructions ---- */

static bool stores_halves(const Validator *v, const Inst *user, uint32_t word) {
  if (user->opcode != OpStore || word != 2) return false;
  const Shape *pointer = val_type_of(v, user->words[1]), *value = val_type_of(v, user->words[2]);
  uint32_t storage = pointer->storage;
  return shape_is(value, FORM_SCALAR_OR_VECTOR, SCALAR_FLOAT) && value->width == 16 &&
         (storage == StorageClassStorageBuffer || storage == StorageClassPhysicalStorageBuffer ||
          storage == StorageClassUniform || storage == StorageClassPushConstant || storage == StorageClassInput ||
          storage == StorageClassOutput);
}

static void check_kernel_rounding(Validator *v, const Inst *target) {
  switch (target->opcode) {
    case OpConvertFToU:
    case OpConvertFToS:
    case OpConvertSToF:
    case OpConvertUToF:
    case OpFConvert:
    case OpSpecConstantOp: break;
    case OpFDiv:
    case OpExtInst:
      val_require(v, val_has(v, CapabilityRoundedDivideSqrtINTEL), NULL,
                  "FPRoundingMode on a division or square root needs the RoundedDivideSqrtINTEL capability");
      break;
    default: val_fail(v, v->inst, NULL, "FPRoundingMode must decorate a conversion to or from a float");
  }
}

static void check_rounding_mode(Validator *v, const Decorated *decoration) {
  const Inst *target = val_def(v, decoration->target);
  uint32_t mode = decoration->operands[0];
  if (!val_has(v, CapabilityShader)) {
    check_kernel_rounding(v, target);
    return;
  }
  val_require(v, target->opcode == OpFConvert, NULL, "in a shader, FPRoundingMode must decorate an OpFConvert");
  val_require(v, !v->vulkan || mode == FPRoundingModeRTE || mode == FPRoundingModeRTZ,
              STANDALONE("FPRoundingMode-04675"), "Vulkan has no rounding modes but RTE and RTZ");
  Uses uses = val_uses(v, target->id);
  for (uint32_t i = 0; i < uses.count; i++) {
    const Inst *user = &v->index.insts[uses.items[i].user];
    val_require_at(v, user,
                   only_mentions(user) || user->opcode == OpFConvert || stores_halves(v, user, uses.items[i].word),
                   NULL, "%s has an FPRoundingMode, so it can only be stored, as 16-bit floats, to a buffer or output",
                   val_name(v, target->id));
  }
}

static void check_fast_math(Validator *v, const Decorated *decoration) {
  const uint32_t implied = FPFastMathModeAllowContract | FPFastMathModeAllowReassoc;
  uint32_t mode = decoration->operands[0];
  val_require(v, !(mode & FPFastMathModeAllowTransform) || (mode & implied) == implied, NULL,
              "AllowTransform needs AllowContract and AllowReassoc");
}

static void check_no_wrap(Validator *v, const Decorated *decoration) {
  uint32_t opcode = val_def(v, decoration->target)->opcode;
  val_require(v,
              opcode == OpIAdd || opcode == OpISub || opcode == OpIMul || opcode == OpShiftLeftLogical ||
                  opcode == OpSNegate || opcode == OpExtInst,
              NULL, "%s cannot decorate an %s", decoration_name(decoration->kind), opcode_name(opcode));
}

static bool is_import(const Decorated *linkage) {
  return linkage->inst->words[linkage->inst->word_count - 1] == LinkageTypeImport;
}

static void check_linkage(Validator *v, const Decorated *decoration) {
  const Inst *target = val_def(v, decoration->target);
  bool imported = is_import(decoration);
  if (is_variable(target))
    val_require(v, !imported || !variable_initializer(target), NULL, "%s is imported, so it cannot have an initializer",
                val_name(v, target->id));
  if (target->opcode != OpFunction) return;
  const Function *function = val_function_of(v, target);
  val_require(v, !function->is_entry_point, NULL, "%s is an entry point, so it cannot have LinkageAttributes",
              val_name(v, target->id));
  val_require(v, !imported || function->block_count == 1, NULL, "%s is imported, so it cannot have a body",
              val_name(v, target->id));
}

static void check_decoration(Validator *v, const void *unused, uint32_t item) {
  (void)unused;
  const Decorated *decoration = v->deferred_decorations[item];
  if (val_def(v, decoration->target)->opcode == OpDecorationGroup) return;
  if (v->error_count && val_has_error(v, decoration->inst)) return;
  v->inst = decoration->inst;
  if (decoration->next) check_neighbours(v, decoration, val_next_decoration(v, decoration));
  switch (decoration->kind) {
    case DecorationComponent: check_component(v, decoration); break;
    case DecorationBuiltIn: check_built_in(v, decoration); break;
    case DecorationViewportRelativeNV: check_viewport_relative(v, decoration); break;
    case DecorationNonWritable:
    case DecorationNonReadable: check_access_restriction(v, decoration); break;
    case DecorationCoherent:
    case DecorationVolatile:
      val_require(v, v->memory_model != MemoryModelVulkan, NULL,
                  "the Vulkan memory model has no %s decoration" HINT "say it in the operands of each access",
                  decoration_name(decoration->kind));
      break;
    case DecorationArrayStride: check_array_stride(v, decoration); break;
    case DecorationArrayStrideIdEXT:
      check_array_stride(v, decoration);
      check_descriptor_layout(v, decoration);
      break;
    case DecorationOffsetIdEXT: check_descriptor_layout(v, decoration); break;
    case DecorationUniformId: val_check_execution_scope(v, decoration->operands[0]); break;
    case DecorationFPRoundingMode: check_rounding_mode(v, decoration); break;
    case DecorationFPFastMathMode: check_fast_math(v, decoration); break;
    case DecorationNoSignedWrap:
    case DecorationNoUnsignedWrap: check_no_wrap(v, decoration); break;
    case DecorationLinkageAttributes: check_linkage(v, decoration); break;
    default: break;
  }
}

static void check_struct(Validator *v, const void *unused, uint32_t item) {
  (void)unused;
  const Shape *type = v->aggregates.items[item];
  if (type->form != FORM_STRUCT) return;
  bool block = is_block(type), built_ins = has_member_with(type, DecorationBuiltIn);
  if (type->depth == 1 && !built_ins) return;
  for (uint32_t i = 0; i < type->count; i++) {
    const Shape *member = val_member(v, type, i);
    val_require_at(v, type->inst, !block || !(member->holds & HOLDS_BLOCK), NULL,
                   "a block cannot hold another, as member %u does", i);
    val_require_at(v, type->inst, !has_member_with(innermost(member), DecorationBuiltIn), NULL,
                   "member %u holds a struct of built-ins, which cannot be part of another struct", i);
    val_require_at(v, type->inst, !built_ins || list_has(v, val_member_decorations(v, type, i), DecorationBuiltIn),
                   NULL, "member %u is not a built-in, but another is: it must be all or none", i);
  }
}

static void check_declaration(Validator *v, const void *unused, uint32_t item) {
  (void)unused;
  const Function *function = &v->functions.items[item];
  if (function->block_count > 1) return;
  const Decorated *linkage = val_decoration(v, function->inst->id, DecorationLinkageAttributes);
  val_require_at(v, function->inst, linkage && is_import(linkage), NULL,
                 "%s has no body, so it needs LinkageAttributes that import it", val_name(v, function->inst->id));
}

void check_decorations(Validator *v) {
  val_attempt_each(v, check_decoration, NULL, v->deferred_decoration_count);
  v->inst = NULL;
  val_attempt_each(v, check_struct, NULL, v->aggregates.count);
  val_attempt_each(v, check_declaration, NULL, v->functions.count);
}
