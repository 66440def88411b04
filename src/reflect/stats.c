#include "reflect/stats.h"

#include "base/sort.h"

typedef enum Tallied {
  TALLIED_HEADER,
  TALLIED_REQUIREMENTS,
  TALLIED_ENTRY_POINTS,
  TALLIED_DEBUG,
  TALLIED_DECORATIONS,
  TALLIED_DECLARATIONS,
  TALLIED_FUNCTIONS,
  TALLIED_COUNT
} Tallied;

static const char *const tallied_names[TALLIED_COUNT] = {
    "header", "requirements", "entry_points", "debug", "decorations", "declarations", "functions",
};

/* Debug information counts as such wherever it stands. */
static Tallied tallied_under(const Inst *inst, bool in_functions) {
  if (inst_is_debug_information(inst)) return TALLIED_DEBUG;
  if (in_functions) return TALLIED_FUNCTIONS;
  switch (opcode_class_of(inst->opcode)) {
    case CLASS_ANNOTATION: return TALLIED_DECORATIONS;
    case CLASS_EXTENSION: return inst_is_extended(inst) ? TALLIED_DECLARATIONS : TALLIED_REQUIREMENTS;
    case CLASS_MODE_SETTING:
      return inst->opcode == OpCapability || inst->opcode == OpMemoryModel ? TALLIED_REQUIREMENTS
                                                                           : TALLIED_ENTRY_POINTS;
    default: return TALLIED_DECLARATIONS;
  }
}

static void add_to_tally(SpryTally *tally, const Inst *inst) {
  tally->instructions++;
  tally->words += inst->word_count;
}

const SpryStats *measure_module(Job *job, Keep *keep, const Index *index) {
  SpryTally *sections = keep_array(keep, SpryTally, TALLIED_COUNT);
  for (uint32_t i = 0; i < TALLIED_COUNT; i++) sections[i].name = tallied_names[i];
  sections[TALLIED_HEADER].words = HEADER_WORDS;
  SpryTally *by_opcode = arena_zeroed_array(&job->arena, SpryTally, OPCODE_LIMIT);
  Words opcodes = {0};
  bool in_functions = false;
  for (const Inst *inst = index->insts, *end = inst + index->inst_count; inst != end; inst++) {
    in_functions |= inst->opcode == OpFunction;
    add_to_tally(&sections[tallied_under(inst, in_functions)], inst);
    if (!by_opcode[inst->opcode].instructions) vec_push(&job->arena, opcodes, inst->opcode);
    add_to_tally(&by_opcode[inst->opcode], inst);
  }
  sort_words(&job->scratch, opcodes.items, opcodes.count);
  SpryTally *tallies = keep_array(keep, SpryTally, opcodes.count);
  for (uint32_t i = 0; i < opcodes.count; i++) {
    tallies[i] = by_opcode[opcodes.items[i]];
    tallies[i].name = opcode_name(opcodes.items[i]);
  }
  SpryStats *stats = keep_new(keep, SpryStats);
  *stats = (SpryStats){{0}, TALLIED_COUNT, opcodes.count, sections, tallies};
  hash_content(job, index, stats->hash);
  return stats;
}
