/* The NonSemantic.ClspvReflection extended instructions. */
#include "val/operations/families.h"
#include "val/operations/signature.h"

enum { NEWEST_VERSION = 7 };

/* A letter for each operand: a Kernel or an argument's Info from the same import, a Function, a String, a Variable, or
 * a Number, which is a 32-bit unsigned OpConstant. The last letter also stands for any further operands. */
static const struct Reflection {
  uint8_t since;
  char operands[8];
} reflections[] = {
    [ClspvKernel] = {1, "FSNNS"},
    [ClspvArgumentInfo] = {1, "SSNNN"},
    [ClspvArgumentStorageBuffer] = {1, "KNNNI"},
    [ClspvArgumentUniform] = {1, "KNNNI"},
    [ClspvArgumentPodStorageBuffer] = {1, "KNNNNNI"},
    [ClspvArgumentPodUniform] = {1, "KNNNNNI"},
    [ClspvArgumentPodPushConstant] = {1, "KNNNI"},
    [ClspvArgumentSampledImage] = {1, "KNNNI"},
    [ClspvArgumentStorageImage] = {1, "KNNNI"},
    [ClspvArgumentSampler] = {1, "KNNNI"},
    [ClspvArgumentWorkgroup] = {1, "KNNNI"},
    [ClspvSpecConstantWorkgroupSize] = {1, "NNN"},
    [ClspvSpecConstantGlobalOffset] = {1, "NNN"},
    [ClspvSpecConstantWorkDim] = {1, "N"},
    [ClspvPushConstantGlobalOffset] = {1, "NN"},
    [ClspvPushConstantEnqueuedLocalSize] = {1, "NN"},
    [ClspvPushConstantGlobalSize] = {1, "NN"},
    [ClspvPushConstantRegionOffset] = {1, "NN"},
    [ClspvPushConstantNumWorkgroups] = {1, "NN"},
    [ClspvPushConstantRegionGroupOffset] = {1, "NN"},
    [ClspvConstantDataStorageBuffer] = {1, "NNS"},
    [ClspvConstantDataUniform] = {1, "NNS"},
    [ClspvLiteralSampler] = {1, "NNN"},
    [ClspvPropertyRequiredWorkgroupSize] = {1, "KNNN"},
    [ClspvSpecConstantSubgroupMaxSize] = {2, "N"},
    [ClspvArgumentPointerPushConstant] = {3, "KNNNI"},
    [ClspvArgumentPointerUniform] = {3, "KNNNNNI"},
    [ClspvProgramScopeVariablesStorageBuffer] = {3, "NNS"},
    [ClspvProgramScopeVariablePointerRelocation] = {3, "NNN"},
    [ClspvImageArgumentInfoChannelOrderPushConstant] = {3, "KNNN"},
    [ClspvImageArgumentInfoChannelDataTypePushConstant] = {3, "KNNN"},
    [ClspvImageArgumentInfoChannelOrderUniform] = {3, "KNNNNN"},
    [ClspvImageArgumentInfoChannelDataTypeUniform] = {3, "KNNNNN"},
    [ClspvArgumentStorageTexelBuffer] = {4, "KNNNI"},
    [ClspvArgumentUniformTexelBuffer] = {4, "KNNNI"},
    [ClspvConstantDataPointerPushConstant] = {5, "NNS"},
    [ClspvProgramScopeVariablePointerPushConstant] = {5, "NNS"},
    [ClspvPrintfInfo] = {5, "NSN"},
    [ClspvPrintfBufferStorageBuffer] = {5, "NNN"},
    [ClspvPrintfBufferPointerPushConstant] = {5, "NNN"},
    [ClspvNormalizedSamplerMaskPushConstant] = {6, "KNNN"},
    [ClspvWorkgroupVariableSize] = {7, "VN"},
};

/* 0 if the name does not end in a number. */
static uint32_t import_version(const Inst *import) {
  uint32_t version = 0;
  const char *digit = inst_string(import, 2) + strlen("NonSemantic.ClspvReflection.");
  for (; *digit >= '0' && *digit <= '9' && version <= NEWEST_VERSION; digit++) version = version * 10 + (*digit - '0');
  return *digit ? 0 : version;
}

void val_check_clspv_import(Validator *v, const Inst *inst) {
  uint32_t version = import_version(inst);
  val_require(v, version && version <= NEWEST_VERSION, NULL,
              "the name of a NonSemantic.ClspvReflection import must end in a version from 1 to %d", NEWEST_VERSION);
}

static uint64_t kernel_key(uint32_t function, const char *name) {
  return hash_mix(hash_bytes(name, strlen(name)), function);
}

static void check_kernel(Validator *v, const Inst *inst) {
  Map *names = &operation_state(v)->kernel_names;
  val_require(v, inst->word_count > 6, NULL, "Kernel needs a function and a name");
  const Function *function = val_function_of(v, val_def(v, inst->words[5]));
  require_operand(v, 5, function && function->is_entry_point && function->models == MODEL_GL_COMPUTE,
                  "a GLCompute entry point, and no other kind");
  if (!names->count)
    for (uint32_t i = 0; i < v->entry_points.count; i++) {
      const EntryPoint *entry = &v->entry_points.items[i];
      map_put(v->arena, names, kernel_key(entry->function->inst->id, entry->name), 1);
    }
  require_operand(v, 6, map_get(names, kernel_key(inst->words[5], inst_string(val_def(v, inst->words[6]), 2))),
                  "the name of that entry point");
}

static bool is_sibling(const Inst *inst, const Inst *other, uint32_t number) {
  return other->opcode == OpExtInst && other->words[3] == inst->words[3] && other->words[4] == number;
}

static void check_operand(Validator *v, const Inst *inst, uint32_t word, char letter) {
  const Inst *operand = val_def(v, inst->words[word]);
  switch (letter) {
    case 'K': require_operand(v, word, is_sibling(inst, operand, ClspvKernel), "a Kernel from the same import"); break;
    case 'I':
      require_operand(v, word, is_sibling(inst, operand, ClspvArgumentInfo), "an ArgumentInfo from the same import");
      break;
    case 'F': require_operand(v, word, operand->opcode == OpFunction, "a function"); break;
    case 'S': require_operand(v, word, operand->opcode == OpString, "an OpString"); break;
    case 'V': require_operand(v, word, val_global(v, operand->id), "a variable"); break;
    default:
      require_operand(v, word, operand->opcode == OpConstant && shape_is_uint32(operand_type(v, word)),
                      "a 32-bit unsigned OpConstant");
  }
}

void val_check_clspv(Validator *v, const Inst *inst) {
  uint32_t number = inst->words[4], version = import_version(val_def(v, inst->words[3]));
  if (!version || number >= COUNT_OF(reflections) || !reflections[number].since) return;
  const struct Reflection *reflection = &reflections[number];
  uint32_t since = number == ClspvKernel && inst->word_count > 7 ? 5 : reflection->since;
  val_require(v, version >= since, NULL, "this %s needs version %u of NonSemantic.ClspvReflection, but %u is imported",
              grammar_name(grammar_set_table(SET_CLSPV), number), since, version);
  val_expect(v, 1, FORM_VOID);
  const char *letter = reflection->operands;
  for (uint32_t word = 5; word < inst->word_count; word++, letter += letter[1] != '\0')
    check_operand(v, inst, word, *letter);
  if (number == ClspvKernel) check_kernel(v, inst);
}
