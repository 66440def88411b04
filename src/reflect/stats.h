/* What a module is made of, and a hash of what it means. */
#ifndef SPRY_REFLECT_STATS_H
#define SPRY_REFLECT_STATS_H

#include "base/keep.h"
#include "binary/index.h"

const SpryStats *measure_module(Job *job, Keep *keep, const Index *index);

/* Names, sources, lines and the instructions of the debug sets, with their imports. */
static inline bool inst_is_debug_information(const Inst *inst) {
  return opcode_class_of(inst->opcode) == CLASS_DEBUG || set_is_debug_info(inst->set);
}

void hash_content(Job *job, const Index *index, uint8_t hash[16]);
void hash_every_word(const uint32_t *words, size_t count, uint8_t hash[16]);

#endif
