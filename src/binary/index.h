/* A decoded, read-only view of a module: the caller's words, a record per instruction, and the kind of each word. */
#ifndef SPRY_BINARY_INDEX_H
#define SPRY_BINARY_INDEX_H

#include "base/job.h"
#include "base/map.h"
#include "grammar/grammar.h"

enum { MAX_MODULE_WORDS = 1 << 28 };

typedef struct Inst {
  const uint32_t *words; /* words[0] holds the opcode; every operand that the grammar requires is there */
  uint32_t type, id;     /* 0 where it has none */
  uint16_t opcode, word_count;
  uint8_t set;         /* the ExtSet of an OpExtInstImport, OpExtInst or OpExtInstWithForwardRefsKHR */
  bool unknown;        /* kept undecoded by READ_UNKNOWN_OPCODES or READ_DAMAGED */
  uint8_t leading_ids; /* this many words after the opcode are ids, and no others; or IDS_ANYWHERE */
} Inst;

typedef struct Index {
  const uint32_t *words; /* in the host's byte order, from the header on */
  /* For each word the OperandKind of the operand that starts there, else KindNone. Pairs appear as their halves. A case
   * of OpSwitch is a KindLiteralContextDependentNumber. */
  const uint8_t *kinds;
  uint32_t word_count;
  uint32_t version, generator, bound, schema; /* as the header has them */
  bool byte_swapped;
  const Inst *insts; /* insts[-1] is an OpNop without words, which stands for "no instruction" */
  uint32_t inst_count;
  /* From id to 1 + the number of its instruction. Ids far beyond the module's length go in the map, so that a large
   * bound costs nothing. */
  uint32_t *dense_defs;
  uint32_t dense_count;
  Map sparse_defs;
  bool has_dense_ids; /* every id in the module is below dense_count */
  /* Under READ_DAMAGED: from 1 + an instruction's number to 1 + the place of its fault among the job's messages. A
   * fault in the header is at 0, and one that ended the reading is past the last instruction. */
  Map faults;
} Index;

enum {
  READ_UNKNOWN_OPCODES =
      1,            /* keep what is unknown, with no kinds: an opcode, enumerant, or extended instruction or set */
  READ_ANY_IDS = 2, /* do not hold ids to the bound, nor the bound to SPRY_OPTION_MAX_ID_BOUND */
  /* Take all that an assembler writes: any bound; an OpPhi that ends in half a pair; and, in a fragment that has no
   * OpMemoryModel, ids past the bound, which does not count those written as ! words. */
  READ_AS_ASSEMBLED = 4,
  READ_DAMAGED = 8, /* report each fault and go on, as far as the word counts allow */
};

/* Decodes a module, or fails the job with SPRY_ERROR_BINARY (SPRY_ERROR_LIMIT for its size or bound). It checks the
 * encoding alone: ids may be undefined, and instructions out of place. */
const Index *index_read(Job *job, Arena *arena, const uint32_t *words, size_t word_count, uint32_t read_flags);

/* 1 + the number of the instruction that defines the id, or 0. */
static inline uint32_t index_place(const Index *index, uint32_t id) {
  return id < index->dense_count ? index->dense_defs[id] : map_get(&index->sparse_defs, id);
}
/* Never NULL: an undefined id gives insts[-1], whose id is 0. */
static inline const Inst *index_def(const Index *index, uint32_t id) {
  return index->insts - 1 + index_place(index, id);
}
static inline const Inst *index_type_of(const Index *index, uint32_t id) {
  return index_def(index, index_def(index, id)->type);
}

/* From 0. Side tables are keyed by this number rather than by id. */
static inline uint32_t index_number(const Index *index, const Inst *inst) { return (uint32_t)(inst - index->insts); }
static inline uint32_t index_offset(const Index *index, const Inst *inst) {
  return (uint32_t)(inst->words - index->words);
}
/* Parallel to inst->words. */
static inline const uint8_t *index_kinds(const Index *index, const Inst *inst) {
  return index->kinds + index_offset(index, inst);
}

/* 0 past the end: safe on an optional operand, and on an instruction whose opcode has not been checked. */
static inline uint32_t inst_word(const Inst *inst, uint32_t at) { return at < inst->word_count ? inst->words[at] : 0; }
static inline const char *inst_string(const Inst *inst, uint32_t at) { return (const char *)(inst->words + at); }
static inline uint32_t string_word_count(const char *string) { return (uint32_t)(strlen(string) / 4 + 1); }
static inline bool inst_is_extended(const Inst *inst) {
  return inst->opcode == OpExtInst || inst->opcode == OpExtInstWithForwardRefsKHR;
}
/* The three debug-info sets number the instructions that they share alike. */
static inline bool inst_is_debug(const Inst *inst, uint32_t number) {
  return set_is_debug_info(inst->set) && inst->opcode != OpExtInstImport && inst->words[4] == number;
}

#endif
