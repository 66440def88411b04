/* The tools that only read a module. None of them needs it to be valid. */
#ifndef SPRY_INSPECT_INSPECT_H
#define SPRY_INSPECT_INSPECT_H

#include "binary/index.h"

/* Appends the control-flow graphs in Graphviz's DOT. */
void inspect_cfg(Job *job, Text *text, const Index *index);

/* Adds warnings to the job. */
void inspect_lint(Job *job, const Index *index);

/* Appends both modules as one listing, in the ids of the first, with - and + on the lines that only one has. */
void inspect_diff(Job *job, Text *text, const Index *source, const Index *destination);

typedef Vec(SpryEmbedded) EmbeddedList;

/* The list and its strings are in job->arena or in the module. */
EmbeddedList inspect_embedded(Job *job, const Index *index);

/* A place is 1 + an instruction's number, so that 0 is none. */
static inline uint32_t place_of(const Index *index, const Inst *inst) { return (uint32_t)(inst + 1 - index->insts); }
static inline const Inst *inst_at(const Index *index, uint32_t place) { return index->insts - 1 + place; }

/* The position of a branch's next target after `at`, which starts at 0; or 0 if it has no more. */
static inline uint32_t next_branch_target(const Index *index, const Inst *inst, uint32_t at) {
  if (inst->opcode != OpBranch && inst->opcode != OpBranchConditional && inst->opcode != OpSwitch) return 0;
  for (at = MAX(at + 1, inst->opcode == OpBranch ? 1u : 2u); at < inst->word_count; at++)
    if (index_kinds(index, inst)[at] == KindIdRef) return at;
  return 0;
}

/* The text of an OpString; NULL for any other id. */
static inline const char *string_of(const Index *index, uint32_t id) {
  const Inst *string = index_def(index, id);
  return string->opcode == OpString ? inst_string(string, 2) : NULL;
}

/* The sets of debug instructions agree on the numbers of those that they share. */
static inline bool is_debug_instruction(const Inst *inst, uint32_t number) {
  return inst_is_extended(inst) && (inst->set == SET_SHADER_DEBUG || inst->set == SET_OPENCL_DEBUG) &&
         inst->words[4] == number;
}

#endif
