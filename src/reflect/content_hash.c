/* Hashes a module as a walk from what has an effect, so that ids and debug information make no difference.
 *
 * Leaving out the debug instructions is not enough: they bring constants and types of their own, and change the order
 * of the others. So a declaration enters the hash when something that counts first uses it, and an id stands as the
 * number of that first use. Programs store these hashes, so the walk must not change between releases. */
#include "base/sort.h"
#include "reflect/stats.h"

/* SipHash-1-3 with a key of zeros and a result of 128 bits, over words that are each widened to 64 bits. */
typedef struct Sip {
  uint64_t v[4], length;
} Sip;

static const Sip sip_start = {
    {0x736F6D6570736575u, 0x646F72616E646F6Du ^ 0xEE, 0x6C7967656E657261u, 0x7465646279746573u}};

static uint64_t sip_rotate(uint64_t value, int count) { return value << count | value >> (64 - count); }

static void sip_round(Sip *sip) {
  uint64_t *v = sip->v;
  v[0] += v[1], v[1] = sip_rotate(v[1], 13) ^ v[0], v[0] = sip_rotate(v[0], 32);
  v[2] += v[3], v[3] = sip_rotate(v[3], 16) ^ v[2];
  v[0] += v[3], v[3] = sip_rotate(v[3], 21) ^ v[0];
  v[2] += v[1], v[1] = sip_rotate(v[1], 17) ^ v[2], v[2] = sip_rotate(v[2], 32);
}

static void sip_add(Sip *sip, uint64_t value) {
  sip->v[3] ^= value;
  sip_round(sip);
  sip->v[0] ^= value;
  sip->length += 8;
}

static void sip_finish(Sip *sip, uint8_t hash[16]) {
  sip_add(sip, sip->length << 56);
  for (size_t half = 0; half < 2; half++) {
    sip->v[2 - half] ^= half ? 0xDD : 0xEE;
    for (int i = 0; i < 3; i++) sip_round(sip);
    uint64_t bits = sip->v[0] ^ sip->v[1] ^ sip->v[2] ^ sip->v[3];
    memcpy(hash + 8 * half, &bits, 8);
  }
}

void hash_every_word(const uint32_t *words, size_t count, uint8_t hash[16]) {
  Sip sip = sip_start;
  for (size_t i = 0; i < count; i++) sip_add(&sip, words[i]);
  sip_finish(&sip, hash);
}

/* The tables are keyed by index_place. */
typedef struct ContentWalk {
  Arena *arena;
  const Index *index;
  Sip sip;
  uint32_t *numbers;     /* of a definition: in the order of first use */
  uint32_t *decorations; /* of a definition: its first; of a decoration: the next on the same target */
  bool *is_global;
  Words used; /* the definitions, by number - 1 */
  uint32_t hashed_count;
} ContentWalk;

static uint32_t number_of_use(ContentWalk *walk, uint32_t id) {
  uint32_t place = index_place(walk->index, id);
  if (place && !walk->numbers[place]) {
    vec_push(walk->arena, walk->used, place);
    walk->numbers[place] = walk->used.count;
  }
  return walk->numbers[place];
}

static void hash_instruction(ContentWalk *walk, const Inst *inst) {
  const uint8_t *kinds = index_kinds(walk->index, inst);
  sip_add(&walk->sip, inst->words[0]);
  for (uint32_t at = 1; at < inst->word_count; at++)
    sip_add(&walk->sip, kind_is_id(kinds[at]) ? number_of_use(walk, inst->words[at]) : inst->words[at]);
}

/* Catches up with the declarations and decorations of all that has been used. */
static void hash_what_is_used(ContentWalk *walk) {
  const Inst *insts = walk->index->insts - 1;
  while (walk->hashed_count < walk->used.count) {
    uint32_t place = walk->used.items[walk->hashed_count++];
    if (walk->is_global[place]) hash_instruction(walk, &insts[place]);
    while ((place = walk->decorations[place])) hash_instruction(walk, &insts[place]);
  }
}

static bool decorates_one_target(const Inst *inst) {
  return opcode_class_of(inst->opcode) == CLASS_ANNOTATION && inst->opcode != OpDecorationGroup &&
         inst->opcode != OpGroupDecorate && inst->opcode != OpGroupMemberDecorate;
}

/* These two only permit instructions, and debug information is their usual reason. */
static bool extension_has_no_effect(const char *name) {
  return !strcmp(name, "SPV_KHR_non_semantic_info") || !strcmp(name, "SPV_KHR_relaxed_extended_instruction");
}

static bool requirement_before(const void *context, const void *a, const void *b) {
  (void)context;
  const Inst *first = *(const Inst *const *)a, *second = *(const Inst *const *)b;
  if (first->words[0] != second->words[0]) return first->words[0] < second->words[0];
  return memcmp(first->words, second->words, first->word_count * sizeof *first->words) < 0;
}

/* Their order means nothing. */
static void hash_requirements(ContentWalk *walk) {
  Vec(const Inst *) list = {0};
  for (const Inst *inst = walk->index->insts, *end = inst + walk->index->inst_count; inst != end; inst++)
    if (inst->opcode == OpCapability || (inst->opcode == OpExtension && !extension_has_no_effect(inst_string(inst, 1))))
      vec_push(walk->arena, list, inst);
  sort_stable(walk->arena, list.items, list.count, sizeof(const Inst *), requirement_before, NULL);
  for (uint32_t i = 0; i < list.count; i++) hash_instruction(walk, list.items[i]);
}

static void survey_content(ContentWalk *walk) {
  const Index *index = walk->index;
  bool in_function = false;
  for (uint32_t place = index->inst_count; place; place--) {
    const Inst *inst = &index->insts[place - 1];
    in_function |= inst->opcode == OpFunctionEnd;
    walk->is_global[place] = inst->id && !in_function;
    in_function &= inst->opcode != OpFunction;
    uint32_t target = decorates_one_target(inst) ? index_place(index, inst->words[1]) : 0;
    if (!target) continue;
    walk->decorations[place] = walk->decorations[target];
    walk->decorations[target] = place;
  }
}

/* Whether a declaration counts though nothing uses it. A decorated constant may be the workgroup's size. */
static bool counts_unused(const ContentWalk *walk, const Inst *inst, uint32_t place) {
  if (opcode_is_type(inst->opcode) || inst->opcode == OpUndef || inst->opcode == OpExtInstImport) return false;
  return opcode_class_of(inst->opcode) != CLASS_CONSTANT || walk->decorations[place];
}

static bool is_hashed_in_place(const Inst *inst) {
  return inst->opcode != OpCapability && inst->opcode != OpExtension && inst->opcode != OpTypeForwardPointer &&
         !decorates_one_target(inst);
}

void hash_content(Job *job, const Index *index, uint8_t hash[16]) {
  ArenaMark mark = arena_mark(&job->scratch);
  Arena *arena = &job->scratch;
  uint32_t count = index->inst_count;
  ContentWalk walk = {arena,
                      index,
                      sip_start,
                      arena_zeroed_array(arena, uint32_t, count + 1),
                      arena_zeroed_array(arena, uint32_t, count + 1),
                      arena_zeroed_array(arena, bool, count + 1)};
  survey_content(&walk);
  sip_add(&walk.sip, index->version);
  hash_requirements(&walk);
  for (uint32_t place = 1; place <= count; place++) {
    const Inst *inst = &index->insts[place - 1];
    if (!walk.is_global[place] && !inst_is_debug_information(inst) && is_hashed_in_place(inst))
      hash_instruction(&walk, inst);
  }
  hash_what_is_used(&walk);
  for (uint32_t place = 1; place <= count; place++) {
    const Inst *inst = &index->insts[place - 1];
    if (!walk.is_global[place] || inst_is_debug_information(inst) || !counts_unused(&walk, inst, place)) continue;
    number_of_use(&walk, inst->id);
    hash_what_is_used(&walk);
  }
  sip_finish(&walk.sip, hash);
  arena_rewind(arena, mark);
}
