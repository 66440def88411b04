/* Finds which parts of each variable the code reads and writes.
 *
 * A pointer or an image's handle is followed from its variable through access chains and copies. A parameter, phi or
 * select may stand for several parts, so it is a part of its own, an alias, whose accesses pass to all that flow into
 * it. What cannot be followed is taken to be read and written, as far as its decorations allow. */
#include "reflect/reflector.h"

/* An item of one of the linked lists below. */
typedef struct Touch {
  uint32_t target; /* a part or a function's position */
  uint32_t access;
  uint32_t alias; /* whose accesses it also has; or 0 */
  uint32_t next;
} Touch;

typedef struct SurveyedFunction {
  uint32_t touches, callees;
  uint32_t first_parameter, parameter_count;
  uint32_t epoch;
} SurveyedFunction;

/* A call, phi or select, which may name what is defined after it. */
typedef struct LateUse {
  const Inst *inst;
  uint32_t function;
} LateUse;

typedef struct CodeSurvey {
  Vec(Touch) links; /* from 1 */
  Vec(SurveyedFunction) functions;
  Map function_at;  /* from an id to 1 + a position */
  Words parameters; /* the alias of each, or 0 */
  Vec(LateUse) late;
  uint32_t current;
  Words pending;
} CodeSurvey;

/* An alias has no type, and its first_member starts the list of the aliases that flow into it. */
static bool is_alias(const Reflector *r, uint32_t part) { return !part_at(r, part)->type; }
static uint32_t *reach_slot(const Reflector *r, uint32_t id) { return &r->reaches[index_place(r->index, id)]; }

static uint32_t prepend_touch(Reflector *r, uint32_t list, Touch touch) {
  touch.next = list;
  vec_push(r->arena, r->survey->links, touch);
  return r->survey->links.count - 1;
}

static void widen_alias(Reflector *r, uint32_t alias, uint32_t access) {
  CodeSurvey *survey = r->survey;
  vec_push(r->arena, survey->pending, alias);
  while (survey->pending.count) {
    FieldPart *part = part_at(r, vec_pop(survey->pending));
    if (!(access & ~(uint32_t)part->possible)) continue;
    part->possible |= (uint8_t)access;
    for (uint32_t link = part->first_member; link; link = survey->links.items[link].next)
      vec_push(r->arena, survey->pending, survey->links.items[link].target);
  }
}

static void touch_part(Reflector *r, uint32_t part, uint32_t access, uint32_t alias) {
  if (!is_alias(r, part)) {
    uint32_t *list = &r->survey->functions.items[r->survey->current].touches;
    const Touch *last = &r->survey->links.items[*list];
    if (last->target == part && last->alias == alias && last->access == access) return;
    *list = prepend_touch(r, *list, (Touch){part, access, alias});
  } else if (alias) {
    part_at(r, alias)->first_member = prepend_touch(r, part_at(r, alias)->first_member, (Touch){part});
    widen_alias(r, part, part_at(r, alias)->possible);
  } else {
    widen_alias(r, part, access);
  }
}

static const Inst *physical_pointer_type(const Reflector *r, uint32_t id) {
  const Inst *type = index_type_of(r->index, id);
  return type->opcode == OpTypePointer && type->words[2] == StorageClassPhysicalStorageBuffer ? type : NULL;
}

/* A physical pointer that comes from no access chain leads to the one tree of its type. */
static uint32_t reach_through(Reflector *r, uint32_t pointer) {
  uint32_t reach = *reach_slot(r, pointer);
  const Inst *type = reach || !r->has_physical_pointers ? NULL : physical_pointer_type(r, pointer);
  return type ? reach_of(pointee_tree(r, type->words[3]), 0) : reach;
}

static void touch_through(Reflector *r, uint32_t pointer, uint32_t access) {
  uint32_t reach = reach_through(r, pointer);
  if (reach) touch_part(r, reached_part(reach), access, 0);
}

static void touch_operands(Reflector *r, const Inst *inst, uint32_t first, uint32_t access) {
  const uint8_t *kinds = index_kinds(r->index, inst);
  for (uint32_t at = first; at < inst->word_count; at++) {
    uint32_t reach = kinds[at] == KindIdRef ? *reach_slot(r, inst->words[at]) : 0;
    if (reach) touch_part(r, reached_part(reach), access, 0);
  }
}

static void derive_reach(Reflector *r, const Inst *inst, uint32_t reach) {
  if (!reach) return;
  *reach_slot(r, inst->id) = reach;
  touch_part(r, reached_part(reach), SPRY_ACCESS_USE, 0);
}

static uint32_t follow_indexes(const Reflector *r, uint32_t reach, const Inst *chain, uint32_t first) {
  for (uint32_t at = first; reach && at < chain->word_count; at++) {
    const FieldPart *part = part_at(r, reached_part(reach));
    if (reach - reach_of(reached_part(reach), 0) < part->field.dimension_count) {
      reach++;
      continue;
    }
    if (!part->field.member_count) break;
    DefaultValue member = default_value(r, chain->words[at]);
    if (!member.is_known || member.bits >= part->field.member_count) break;
    reach = reach_of(part->first_member + (uint32_t)member.bits, 0);
  }
  return reach;
}

/* Its indexes are of use only if it takes the memory to be of the type that it has. */
static void follow_untyped_chain(Reflector *r, const Inst *chain, uint32_t first) {
  uint32_t reach = *reach_slot(r, chain->words[4]), part = reached_part(reach);
  if (!reach) return;
  if (is_alias(r, part) || (reach == reach_of(part, 0) && part_at(r, part)->type->inst->id == chain->words[3])) {
    derive_reach(r, chain, follow_indexes(r, reach, chain, first));
    return;
  }
  while (part_at(r, part)->parent) part = part_at(r, part)->parent;
  uint32_t alias = add_parts(r, 1);
  *reach_slot(r, chain->id) = reach_of(alias, 0);
  touch_part(r, part, SPRY_ACCESS_USE, alias);
}

static bool is_handle_type(uint32_t opcode) {
  return opcode == OpTypeImage || opcode == OpTypeSampler || opcode == OpTypeSampledImage || opcode == OpTypeTensorARM;
}

static void survey_load(Reflector *r, const Inst *load) {
  uint32_t reach = reach_through(r, load->words[3]);
  if (!reach) return;
  const Inst *type = type_layout(r->layouts, load->type)->innermost->inst;
  if (!is_handle_type(type->opcode)) {
    touch_part(r, reached_part(reach), ACCESS_READS, 0);
  } else if (type->id == load->type) {
    derive_reach(r, load, reach);
  } else {
    touch_part(r, reached_part(reach), ACCESS_ANY, 0);
  }
}

/* Returns the alias, or 0 if a value of that type cannot lead to a variable that is reflected. */
static uint32_t make_alias(Reflector *r, const Inst *inst) {
  const Inst *type = index_def(r->index, inst->type);
  bool is_pointer = type->opcode == OpTypePointer || type->opcode == OpTypeUntypedPointerKHR;
  if (is_pointer ? !storage_is_reflected(type->words[2]) : !is_handle_type(type->opcode)) return 0;
  uint32_t alias = add_parts(r, 1);
  *reach_slot(r, inst->id) = reach_of(alias, 0);
  return alias;
}

static void survey_extended(Reflector *r, const Inst *inst) {
  if (set_is_non_semantic(inst->set) || set_is_debug_info(inst->set)) return;
  bool writes = inst->set == SET_GLSL && (inst->words[4] == GlslModf || inst->words[4] == GlslFrexp);
  touch_operands(r, inst, 5, writes ? ACCESS_WRITES : inst->set == SET_GLSL ? ACCESS_READS : ACCESS_ANY);
}

/* The accesses of an instruction to what its first operand leads to, beyond those that survey_instruction knows. */
static uint32_t first_operand_access(uint32_t opcode) {
  switch (opcode) {
    case OpArrayLength:
    case OpImageQueryFormat:
    case OpImageQueryOrder:
    case OpImageQuerySizeLod:
    case OpImageQuerySize:
    case OpImageQueryLod:
    case OpImageQueryLevels:
    case OpImageQuerySamples:
    case OpTensorQuerySizeARM: return SPRY_ACCESS_USE;
    case OpAtomicLoad:
    case OpCooperativeMatrixLoadKHR:
    case OpCooperativeMatrixLoadNV:
    case OpCooperativeMatrixLoadTensorNV:
    case OpCooperativeVectorLoadNV:
    case OpTensorReadARM: return ACCESS_READS;
    case OpAtomicStore:
    case OpCooperativeMatrixStoreKHR:
    case OpCooperativeMatrixStoreNV:
    case OpCooperativeMatrixStoreTensorNV:
    case OpCooperativeVectorStoreNV:
    case OpImageWrite:
    case OpTensorWriteARM: return ACCESS_WRITES;
    default: return opcode_class_of(opcode) == CLASS_IMAGE ? ACCESS_READS : ACCESS_ANY;
  }
}

static void survey_other(Reflector *r, const Inst *inst) {
  uint32_t first = 1u + (inst->type != 0) + (inst->id != 0), access = first_operand_access(inst->opcode);
  if (first >= inst->word_count) return;
  bool is_access = access != ACCESS_ANY || opcode_class_of(inst->opcode) == CLASS_ATOMIC;
  if (is_access && index_kinds(r->index, inst)[first] == KindIdRef) touch_through(r, inst->words[first++], access);
  touch_operands(r, inst, first, ACCESS_ANY);
}

/* Most of any code is arithmetic, which takes neither pointers nor handles. */
static bool takes_only_numbers(uint32_t opcode) {
  return (opcode >= OpVectorExtractDynamic && opcode <= OpCompositeExtract && opcode != OpCompositeConstruct) ||
         (opcode >= OpConvertFToU && opcode <= OpQuantizeToF16) ||
         (opcode >= OpSNegate && opcode <= OpFwidthCoarse && opcode != OpSelect) ||
         (opcode >= OpLoopMerge && opcode <= OpReturn) || opcode == OpLine || opcode == OpNoLine;
}

static void survey_instruction(Reflector *r, const Inst *inst) {
  CodeSurvey *survey = r->survey;
  const uint32_t *words = inst->words;
  switch (inst->opcode) {
    case OpFunction:
      survey->current = survey->functions.count;
      vec_push(r->arena, survey->functions, (SurveyedFunction){.first_parameter = survey->parameters.count});
      map_put(r->arena, &survey->function_at, inst->id, survey->functions.count);
      break;
    case OpFunctionParameter: {
      uint32_t alias = make_alias(r, inst);
      vec_push(r->arena, survey->parameters, alias);
      vec_last(survey->functions).parameter_count++;
      break;
    }
    case OpPhi:
    case OpSelect:
      if (make_alias(r, inst) || (r->has_physical_pointers && physical_pointer_type(r, inst->id)))
        vec_push(r->arena, survey->late, (LateUse){inst, survey->current});
      break;
    case OpFunctionCall: vec_push(r->arena, survey->late, (LateUse){inst, survey->current}); break;
    case OpLoad: survey_load(r, inst); break;
    case OpStore:
      touch_through(r, words[1], ACCESS_WRITES);
      if (*reach_slot(r, words[2])) touch_through(r, words[2], ACCESS_ANY);
      break;
    case OpCopyMemory:
    case OpCopyMemorySized:
      touch_through(r, words[1], ACCESS_WRITES);
      touch_through(r, words[2], ACCESS_READS);
      break;
    case OpAccessChain:
    case OpInBoundsAccessChain: derive_reach(r, inst, follow_indexes(r, reach_through(r, words[3]), inst, 4)); break;
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain: derive_reach(r, inst, follow_indexes(r, reach_through(r, words[3]), inst, 5)); break;
    case OpUntypedAccessChainKHR:
    case OpUntypedInBoundsAccessChainKHR: follow_untyped_chain(r, inst, 5); break;
    case OpUntypedPtrAccessChainKHR:
    case OpUntypedInBoundsPtrAccessChainKHR: follow_untyped_chain(r, inst, 6); break;
    case OpUntypedArrayLengthKHR: touch_through(r, words[4], SPRY_ACCESS_USE); break;
    case OpSampledImage:
      touch_through(r, words[4], ACCESS_READS);
      derive_reach(r, inst, *reach_slot(r, words[3]));
      break;
    case OpCopyObject:
    case OpImage:
    case OpImageTexelPointer:
    case OpRawAccessChainNV: derive_reach(r, inst, *reach_slot(r, words[3])); break;
    case OpExtInst:
    case OpExtInstWithForwardRefsKHR: survey_extended(r, inst); break;
    case OpVariable: break;
    default: survey_other(r, inst);
  }
}

static void flow_into(Reflector *r, uint32_t alias, uint32_t id) {
  uint32_t part = reached_part(*reach_slot(r, id));
  if (part) touch_part(r, part, alias ? SPRY_ACCESS_USE : ACCESS_ANY, alias);
}

static void survey_call(Reflector *r, const Inst *call) {
  CodeSurvey *survey = r->survey;
  uint32_t position = map_get(&survey->function_at, call->words[3]);
  SurveyedFunction callee = position ? survey->functions.items[position - 1] : (SurveyedFunction){0};
  uint32_t *callees = &survey->functions.items[survey->current].callees;
  if (position) *callees = prepend_touch(r, *callees, (Touch){position - 1});
  for (uint32_t i = 0; i + 4 < call->word_count; i++)
    flow_into(r, i < callee.parameter_count ? survey->parameters.items[callee.first_parameter + i] : 0,
              call->words[4 + i]);
}

void survey_code(Reflector *r, const Inst *first_function) {
  CodeSurvey *survey = r->survey = arena_new(r->arena, CodeSurvey);
  vec_reserve(r->arena, survey->links, 64);
  vec_push(r->arena, survey->links, (Touch){0});
  for (const Inst *inst = first_function, *end = r->index->insts + r->index->inst_count; inst != end; inst++)
    if (!takes_only_numbers(inst->opcode)) survey_instruction(r, inst);
  vec_each (LateUse, use, survey->late) {
    const Inst *inst = use->inst;
    survey->current = use->function;
    if (inst->opcode == OpFunctionCall) {
      survey_call(r, inst);
      continue;
    }
    uint32_t alias = reached_part(*reach_slot(r, inst->id));
    for (uint32_t at = 3; at < inst->word_count; at++) flow_into(r, alias, inst->words[at]);
  }
}

/* ---- Marking ---- */

void mark_part(Reflector *r, uint32_t number, uint32_t access) {
  access &= part_at(r, number)->possible;
  /* To point at a struct is no use of its members. */
  for (uint8_t whole = access == SPRY_ACCESS_USE ? 0 : (uint8_t)access; number; whole = 0) {
    FieldPart *part = part_at(r, number);
    if (part->epoch != r->epoch) {
      part->epoch = r->epoch;
      part->marks[IN_ENTRY_POINT] = (PartMarks){0};
      if (part->variable) vec_push(r->arena, r->touched, number);
    } else if (!whole && !(access & ~(uint32_t)part->marks[IN_ENTRY_POINT].any)) {
      return;
    }
    for (PartMarks *marks = part->marks; marks != part->marks + COUNT_OF(part->marks); marks++)
      *marks = (PartMarks){marks->whole | whole, (uint8_t)(marks->any | access)};
    number = part->parent;
  }
}

static void reach_function(Reflector *r, uint32_t position) {
  SurveyedFunction *function = &r->survey->functions.items[position];
  if (function->epoch != r->epoch) vec_push(r->arena, r->survey->pending, position);
  function->epoch = r->epoch;
}

static void mark_pending_functions(Reflector *r) {
  CodeSurvey *survey = r->survey;
  const Touch *links = survey->links.items;
  while (survey->pending.count) {
    const SurveyedFunction *function = &survey->functions.items[vec_pop(survey->pending)];
    uint32_t steps = 1;
    for (const Touch *touch = links + function->touches; touch != links; touch = links + touch->next, steps++)
      mark_part(r, touch->target, touch->access | part_at(r, touch->alias)->possible);
    for (const Touch *call = links + function->callees; call != links; call = links + call->next, steps++)
      reach_function(r, call->target);
    count_steps(r, steps);
  }
}

void mark_from_function(Reflector *r, uint32_t function_id) {
  r->epoch++;
  r->touched.count = 0;
  uint32_t position = map_get(&r->survey->function_at, function_id);
  if (position) reach_function(r, position - 1);
  mark_pending_functions(r);
}

void mark_all_functions(Reflector *r) {
  r->epoch++;
  for (uint32_t position = 0; position < r->survey->functions.count; position++) reach_function(r, position);
  mark_pending_functions(r);
}
