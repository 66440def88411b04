/* Shows a caller each instruction of a module, split into operands. */
#include "api/call.h"
#include "binary/index.h"

typedef struct Walk {
  ModuleInput input;
  SpryVisitor *visit;
  void *user;
} Walk;

const char *spry_opcode_name(uint32_t opcode) { return grammar_opcode(opcode) ? opcode_name(opcode) : NULL; }

static size_t split_operands(const Index *index, const Inst *inst, SpryOperand *operands) {
  const uint8_t *kinds = index_kinds(index, inst);
  size_t count = 0;
  for (uint16_t at = 1; at < inst->word_count; at++) {
    if (kinds[at] != KindNone) operands[count++] = (SpryOperand){.kind = grammar_table_name(kinds[at]), .offset = at};
    operands[count - 1].word_count++;
    if (kinds[at] != KindLiteralContextDependentNumber) continue;
    const Inst *type = inst->type ? index_def(index, inst->type) : index_type_of(index, inst->words[1]);
    operands[count - 1].number_type = type->words;
  }
  return count;
}

static void walk_module(Job *job, void *argument) {
  const Walk *walk = argument;
  const Index *index = index_read(job, &job->arena, walk->input.words, walk->input.word_count, READ_ANY_IDS);
  uint32_t longest = 0;
  for (uint32_t i = 0; i < index->inst_count; i++) longest = MAX(longest, index->insts[i].word_count);
  SpryOperand *operands = arena_array(&job->arena, SpryOperand, longest);
  for (uint32_t i = 0; walk->visit && i < index->inst_count; i++) {
    const Inst *inst = &index->insts[i];
    const char *set = inst_is_extended(inst) ? inst_string(index_def(index, inst->words[3]), 2) : NULL;
    SpryInstruction instruction = {inst->words, set, operands, split_operands(index, inst, operands)};
    if (walk->visit(walk->user, &instruction)) return;
  }
}

SpryStatus spry_parse(const SpryContext *context, const uint32_t *words, size_t word_count, SpryVisitor *visit,
                      void *user, SpryResult **result) {
  return api_call(context, NULL, walk_module, &(Walk){{words, word_count}, visit, user}, result);
}
