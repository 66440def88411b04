/* Derives each id from a hash of what it names, so that the same thing gets the same id in different modules, and a
 * compressor finds the same words in them.
 *
 * No two things get one id, and nothing else changes, so the module means what it did. The input's numbering has no
 * influence. */
#include "base/bits.h"
#include "ir/module.h"
#include "transform/module/module.h"

enum { LEAST_RANGE = 1 << 13, NEIGHBOURS = 1 };

typedef struct Numberer {
  const Index *index;
  Arena *arena;
  /* These two are by instruction number, from -1. */
  uint64_t *hashes;
  uint32_t *ids;
  Map repeats; /* how often each hash has come up */
  uint64_t *taken;
  uint32_t range; /* a power of two, of which at most half is taken */
} Numberer;

static ptrdiff_t definition_of(const Numberer *numberer, uint32_t id) {
  return index_def(numberer->index, id) - numberer->index->insts;
}

/* An id counts as its hash if it is defined before `known_end`, and else as nothing. */
static uint64_t hash_contents(const Numberer *numberer, const Inst *inst, uint32_t first_word, ptrdiff_t known_end) {
  const uint8_t *kinds = index_kinds(numberer->index, inst);
  uint64_t hash = hash_mix(1, inst->opcode);
  for (uint32_t at = first_word; at < inst->word_count; at++) {
    if (!kind_is_id(kinds[at])) {
      hash = hash_mix(hash + 1, inst->words[at]);
    } else if (definition_of(numberer, inst->words[at]) < known_end) {
      hash = hash_mix(hash + 1, numberer->hashes[definition_of(numberer, inst->words[at])]);
    }
  }
  return hash;
}

/* Code is known by its opcodes alone: with its operands too, fewer ids agree and modules compress less well. */
static uint64_t hash_neighbours(const Index *index, uint32_t number, uint32_t first) {
  uint64_t hash = 0;
  for (uint32_t i = number - MIN(number - first, (uint32_t)NEIGHBOURS);
       i <= number + NEIGHBOURS && i < index->inst_count; i++)
    hash = hash_mix(hash + 1, index->insts[i].opcode);
  return hash;
}

static uint32_t take_id(Numberer *numberer, uint64_t hash) {
  uint32_t repeats = map_get(&numberer->repeats, hash);
  map_put(numberer->arena, &numberer->repeats, hash, repeats + 1);
  for (hash = hash_mix(hash, repeats);; hash = hash_mix(hash + 1, 0)) {
    uint32_t id = (uint32_t)hash & (numberer->range - 1);
    if (id && bits_add(numberer->taken, id)) return id;
  }
}

static void choose_ids(Numberer *numberer) {
  const Index *index = numberer->index;
  uint32_t globals_end = index->inst_count;
  for (uint32_t number = 0; number < index->inst_count; number++) {
    const Inst *inst = &index->insts[number];
    if (inst->opcode == OpName || inst->opcode == OpMemberName || inst->opcode == OpDecorate)
      numberer->hashes[definition_of(numberer, inst->words[1])] += hash_contents(numberer, inst, 2, 0);
    if (inst->opcode == OpFunction) globals_end = MIN(globals_end, number);
    if (!inst->id) continue;
    bool is_local = number > globals_end && inst->opcode != OpFunction;
    uint64_t contents = is_local ? hash_neighbours(index, number, globals_end)
                                 : hash_contents(numberer, inst, 1, MIN(number, globals_end));
    uint64_t hash = hash_mix(numberer->hashes[number], contents);
    numberer->hashes[number] = hash;
    numberer->ids[number] = take_id(numberer, hash);
  }
}

/* Only the written module has an id for everything, so it is renumbered and read back. */
bool canonicalize_ids(Ir *ir) {
  Job *job = ir->job;
  Arena *arena = job_new_arena(job);
  Words words = ir_write(ir, arena);
  const Index *index = index_read(job, arena, words.items, words.count, READ_ANY_IDS);
  Numberer numberer = {.index = index,
                       .arena = arena,
                       .hashes = arena_zeroed_array(arena, uint64_t, index->inst_count + 1) + 1,
                       .ids = arena_zeroed_array(arena, uint32_t, index->inst_count + 1) + 1,
                       .range = LEAST_RANGE};
  uint32_t count = 0, bound = 1;
  for (uint32_t i = 0; i < index->inst_count; i++) count += index->insts[i].id != 0;
  while (numberer.range / 2 < count) numberer.range *= 2;
  numberer.taken = bits_new(arena, numberer.range);
  choose_ids(&numberer);
  for (uint32_t at = HEADER_WORDS; at < words.count; at++) {
    if (!kind_is_id(index->kinds[at])) continue;
    words.items[at] = numberer.ids[definition_of(&numberer, words.items[at])];
    bound = MAX(bound, words.items[at] + 1);
  }
  words.items[3] = bound;

  Ir *renumbered = ir_create(job, index->inst_count);
  ir_read(renumbered, index_read(job, arena, words.items, words.count, READ_ANY_IDS));
  renumbered->after_pass = ir->after_pass;
  renumbered->observer = ir->observer;
  *ir = *renumbered;
  arena_clear(arena);
  return true;
}
