/* The annotation instructions, and what each decoration may be applied to. */
#include "val/interface.h"

/* What a target is. It may be several of these. */
enum {
  ON_MEMBER = 1 << 0,
  ON_VARIABLE = 1 << 1,
  ON_OTHER_DECLARATION = 1 << 2, /* a memory object declaration that is no variable */
  ON_STRUCT = 1 << 3,
  ON_ARRAY = 1 << 4,
  ON_POINTER_TYPE = 1 << 5,
  ON_SCALAR_SPEC_CONSTANT = 1 << 6,
  ON_CONSTANT = 1 << 7,
  ON_OBJECT = 1 << 8,
  ON_OTHER_TYPE = 1 << 9,
  ON_OTHER = 1 << 10,
  ON_DECLARATION = ON_VARIABLE | ON_OTHER_DECLARATION,
  ON_ID = (ON_OTHER << 1) - 1 - ON_MEMBER,
  ON_ANYTHING = ON_ID | ON_MEMBER,
};

static uint32_t allowed_targets(uint32_t kind) {
  switch (kind) {
    case DecorationRowMajor:
    case DecorationColMajor:
    case DecorationMatrixStride:
    case DecorationOffsetIdEXT: return ON_MEMBER;
    case DecorationBlock:
    case DecorationBufferBlock:
    case DecorationGLSLShared:
    case DecorationGLSLPacked:
    case DecorationCPacked: return ON_STRUCT;
    case DecorationArrayStride:
    case DecorationArrayStrideIdEXT: return ON_ARRAY | ON_POINTER_TYPE;
    case DecorationSpecId: return ON_SCALAR_SPEC_CONSTANT;
    case DecorationBuiltIn: return ON_VARIABLE | ON_MEMBER | ON_CONSTANT;
    case DecorationConstant:
    case DecorationIndex:
    case DecorationBinding:
    case DecorationDescriptorSet:
    case DecorationInputAttachmentIndex: return ON_VARIABLE;
    case DecorationLocation:
    case DecorationInvariant: return ON_VARIABLE | ON_MEMBER;
    case DecorationAliased:
    case DecorationRestrictPointer:
    case DecorationAliasedPointer: return ON_DECLARATION;
    case DecorationNoPerspective:
    case DecorationFlat:
    case DecorationPatch:
    case DecorationCentroid:
    case DecorationSample:
    case DecorationRestrict: /* glslang has always put it on members */
    case DecorationVolatile:
    case DecorationCoherent:
    case DecorationNonWritable:
    case DecorationNonReadable:
    case DecorationXfbBuffer:
    case DecorationXfbStride:
    case DecorationComponent:
    case DecorationStream:
    case DecorationPerPrimitiveEXT: return ON_DECLARATION | ON_MEMBER;
    case DecorationUniform:
    case DecorationUniformId: return ON_OBJECT;
    case DecorationRelaxedPrecision: return ON_ANYTHING & ~(ON_STRUCT | ON_ARRAY | ON_POINTER_TYPE | ON_OTHER_TYPE);
    case DecorationSaturatedConversion:
    case DecorationFuncParamAttr:
    case DecorationFPRoundingMode:
    case DecorationFPFastMathMode:
    case DecorationLinkageAttributes:
    case DecorationNoContraction:
    case DecorationAlignment:
    case DecorationAlignmentId:
    case DecorationMaxByteOffset:
    case DecorationMaxByteOffsetId:
    case DecorationNoSignedWrap:
    case DecorationNoUnsignedWrap:
    case DecorationNonUniform:
    case DecorationCounterBuffer: return ON_ID;
    default: return ON_ANYTHING;
  }
}

static uint32_t classify(const Validator *v, const Inst *target) {
  const Facts *facts = val_facts_of(v, target);
  switch (target->opcode) {
    case OpVariable:
    case OpUntypedVariableKHR: return ON_VARIABLE | ON_OBJECT;
    case OpFunctionParameter:
    case OpRawAccessChainNV:
    case OpBufferPointerEXT: return facts->type->form == FORM_POINTER ? ON_OTHER_DECLARATION | ON_OBJECT : ON_OBJECT;
    case OpTypeStruct: return ON_STRUCT;
    case OpTypeArray:
    case OpTypeRuntimeArray:
    case OpTypeNodePayloadArrayAMDX: return ON_ARRAY;
    case OpTypePointer:
    case OpTypeUntypedPointerKHR: return ON_POINTER_TYPE;
    case OpSpecConstant:
    case OpSpecConstantTrue:
    case OpSpecConstantFalse:
    case OpSpecConstantDataKHR: return ON_SCALAR_SPEC_CONSTANT | ON_CONSTANT | ON_OBJECT;
    default:
      if (facts->role == ROLE_TYPE) return ON_OTHER_TYPE;
      if (facts->role != ROLE_LOCAL && opcode_is_constant(target->opcode)) return ON_CONSTANT | ON_OBJECT;
      return facts->type->id && facts->type->form != FORM_VOID ? ON_OBJECT : ON_OTHER;
  }
}

COLD _Noreturn static void fail_on_target(Validator *v, const Decorated *decoration, uint32_t allowed) {
  static const char names[][40] = {
      "a struct's member",
      "a variable",
      "a pointer parameter",
      "a struct type",
      "an array type",
      "a pointer type",
      "a scalar specialization constant",
      "a constant",
      "a value",
  };
  const char *name = decoration_name(decoration->kind);
  if (decoration->member != WHOLE_TARGET)
    val_fail(v, decoration->inst, NULL, "%s cannot decorate a struct's member", name);
  if (allowed & ON_OTHER)
    val_fail(v, decoration->inst, NULL, "%s cannot decorate the type %s", name, val_name(v, decoration->target));
  Text text = {.arena = v->arena};
  for (; allowed; allowed &= allowed - 1) {
    if (text.count) text_add(&text, allowed & (allowed - 1) ? ", " : " or ");
    text_add(&text, names[floor_log2(allowed & -allowed)]);
  }
  val_fail(v, decoration->inst, NULL, "%s must decorate %s, but %s is an %s", name, text_string(&text),
           val_name(v, decoration->target), opcode_name(val_def(v, decoration->target)->opcode));
}

static bool takes_locations(uint32_t storage) {
  switch (storage) {
    case StorageClassInput:
    case StorageClassOutput:
    case StorageClassRayPayloadKHR:
    case StorageClassIncomingRayPayloadKHR:
    case StorageClassHitAttributeKHR:
    case StorageClassHitObjectAttributeNV:
    case StorageClassHitObjectAttributeEXT:
    case StorageClassCallableDataKHR:
    case StorageClassIncomingCallableDataKHR:
    case StorageClassShaderRecordBufferKHR:
    case StorageClassTileImageEXT: return true;
    default: return false;
  }
}

static void check_vulkan_storage(Validator *v, const Decorated *decoration, uint32_t storage) {
  const char *vuid = NULL;
  bool fits;
  switch (decoration->kind) {
    case DecorationLocation:
    case DecorationComponent:
      fits = takes_locations(storage);
      vuid = STANDALONE("Location-06672");
      break;
    case DecorationBinding:
    case DecorationDescriptorSet:
      fits = storage == StorageClassUniformConstant || storage == StorageClassUniform ||
             storage == StorageClassStorageBuffer || storage == StorageClassTileAttachmentQCOM;
      vuid = STANDALONE("DescriptorSet-06491");
      break;
    case DecorationFlat:
    case DecorationNoPerspective:
    case DecorationCentroid:
    case DecorationSample:
      fits = storage == StorageClassInput || storage == StorageClassOutput;
      vuid = STANDALONE("Flat-04670");
      break;
    case DecorationInputAttachmentIndex:
      fits = storage == StorageClassUniformConstant;
      vuid = STANDALONE("InputAttachmentIndex-06678");
      break;
    case DecorationPerVertexKHR:
      fits = storage == StorageClassInput;
      vuid = STANDALONE("PerVertexKHR-06777");
      break;
    case DecorationIndex: fits = storage == StorageClassOutput; break;
    default: return;
  }
  val_require_at(v, decoration->inst, fits, vuid, "%s cannot decorate %s, which is in the %s storage class",
                 decoration_name(decoration->kind), val_name(v, decoration->target), storage_name(storage));
}

static void check_member_number(Validator *v, const Inst *inst, uint32_t target, uint32_t member) {
  const Shape *type = val_type(v, target);
  val_require_at(v, inst, type->form == FORM_STRUCT, NULL, "%s is not a struct type, so it has no members to decorate",
                 val_name(v, target));
  val_require_at(v, inst, member < type->count, NULL, "%s has %u members, so there is no member %u",
                 val_name(v, target), type->count, member);
}

static bool takes_ids(uint32_t kind) {
  const GrammarEntry *entry = grammar_find(KindDecoration, kind);
  return entry->operand_count && kind_is_id(entry_operands(entry)[0].kind);
}

static void check_id_operands(Validator *v, const Decorated *decoration, const Inst *target) {
  const Inst *inst = decoration->inst;
  val_require_at(v, inst, takes_ids(decoration->kind), NULL, "%s takes no id, so it cannot be spelled with %s",
                 decoration_name(decoration->kind), opcode_name(inst->opcode));
  val_require_at(v, inst, target->opcode != OpDecorationGroup, NULL, "%s cannot decorate a decoration group",
                 opcode_name(inst->opcode));
  for (const uint32_t *id = decoration->operands; id != inst->words + inst->word_count; id++)
    val_require_at(v, inst, val_def(v, *id) < target, NULL, "the operand %s must be defined before the target %s",
                   val_name(v, *id), val_name(v, target->id));
}

static void check_spelling(Validator *v, const Decorated *decoration, const Inst *target) {
  const Inst *inst = decoration->inst;
  if (inst->opcode == OpDecorateId || inst->opcode == OpMemberDecorateIdEXT) {
    check_id_operands(v, decoration, target);
    val_require_at(v, inst, inst->opcode == OpDecorateId || decoration->kind == DecorationOffsetIdEXT, NULL,
                   "OpMemberDecorateIdEXT can only spell OffsetIdEXT");
  } else if (decoration->kind == DecorationUniformId || decoration->kind > DecorationMaxByteOffset) {
    val_require_at(v, inst, !takes_ids(decoration->kind), NULL, "%s takes an id" HINT "spell it with %s",
                   decoration_name(decoration->kind),
                   decoration->member == WHOLE_TARGET ? "OpDecorateId" : "OpMemberDecorateIdEXT");
  }
}

static void check_built_in_target(Validator *v, const Decorated *decoration, uint32_t is) {
  uint32_t built_in = decoration->operands[0];
  if (is == ON_MEMBER) return;
  if (built_in == BuiltInWorkgroupSize && val_has(v, CapabilityShader))
    val_require_at(v, decoration->inst, is & ON_CONSTANT, "VUID-WorkgroupSize-WorkgroupSize-04426",
                   "the WorkgroupSize built-in must be a constant");
  else
    val_require_at(v, decoration->inst, is & ON_VARIABLE, NULL, "the %s built-in must be a variable or a member",
                   grammar_name(KindBuiltIn, built_in));
}

static void check_target(Validator *v, const void *unused, uint32_t item) {
  (void)unused;
  const Decorated *decoration = v->deferred_decorations[item];
  const Inst *inst = decoration->inst, *target = val_def(v, decoration->target);
  uint32_t kind = decoration->kind, is = ON_MEMBER;
  /* Modules in the field are loose about what they apply a group to, so only blocks are held to their targets. */
  if (is_from_group(decoration) && !v->job->options->checks_groups) {
    val_require_at(v, inst,
                   (kind != DecorationBlock && kind != DecorationBufferBlock) || target->opcode == OpTypeStruct, NULL,
                   "%s must decorate a struct type, but its group is applied to %s", decoration_name(kind),
                   val_name(v, target->id));
    return;
  }
  if (decoration->member != WHOLE_TARGET)
    check_member_number(v, inst, decoration->target, decoration->member);
  else
    is = classify(v, target);
  check_spelling(v, decoration, target);
  val_require_at(v, inst, !v->vulkan || (kind != DecorationGLSLShared && kind != DecorationGLSLPacked),
                 STANDALONE("GLSLShared-04669"), "Vulkan has no %s decoration", decoration_name(kind));
  if (target->opcode == OpDecorationGroup) return;
  uint32_t allowed = allowed_targets(kind);
  if (UNLIKELY(!(allowed & is))) fail_on_target(v, decoration, allowed);
  if (kind == DecorationBuiltIn) check_built_in_target(v, decoration, is);
  if (is & ON_DECLARATION && v->vulkan) check_vulkan_storage(v, decoration, val_result_type(v, target)->storage);
}

void check_decoration_targets(Validator *v) { val_attempt_each(v, check_target, NULL, v->deferred_decoration_count); }

static void check_group_uses(Validator *v, const Inst *group) {
  Uses uses = val_uses(v, group->id);
  for (uint32_t i = 0; i < uses.count; i++) {
    const Inst *user = &v->index.insts[uses.items[i].user];
    val_require(v, only_mentions(user), NULL, "a decoration group cannot be an operand of %s",
                opcode_name(user->opcode));
  }
}

void check_annotation(Validator *v, const Inst *inst) {
  if (inst->opcode == OpDecorationGroup) {
    check_group_uses(v, inst);
    return;
  }
  const uint32_t *words = inst->words;
  val_require(v, val_def(v, words[1])->opcode == OpDecorationGroup, NULL, "%s is not a decoration group",
              val_name(v, words[1]));
  if (inst->opcode == OpGroupMemberDecorate) {
    for (uint32_t at = 2; at + 1 < inst->word_count; at += 2) check_member_number(v, inst, words[at], words[at + 1]);
    return;
  }
  Map listed = {0};
  for (uint32_t at = 2; at < inst->word_count; at++) {
    val_require(v, val_def(v, words[at])->opcode != OpDecorationGroup, NULL,
                "a decoration group cannot be applied to another, %s", val_name(v, words[at]));
    val_require(v, !map_get(&listed, words[at]), NULL, "%s is listed twice", val_name(v, words[at]));
    map_put(v->arena, &listed, words[at], 1);
  }
}
