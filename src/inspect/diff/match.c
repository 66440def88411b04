/* Each round gives every unpaired instruction a key, and pairs those whose keys are equal. Sure keys come first. */
#include "inspect/diff/match.h"

#include "inspect/diff/align.h"

typedef struct Matcher {
  Job *job;
  Side *source, *destination;
} Matcher;

/* 0 leaves the instruction out of the round. */
typedef uint64_t KeyOf(const Side *side, uint32_t place);

static uint64_t combine(uint64_t hash, uint64_t value) { return hash_mix(hash + 1, value); }
static uint32_t place_of_id(const Side *side, uint32_t id) { return place_of(side->index, index_def(side->index, id)); }

static void pair(const Matcher *matcher, uint32_t in_source, uint32_t in_destination) {
  matcher->source->partners[in_source] = in_destination;
  matcher->destination->partners[in_destination] = in_source;
}

/* ---- What a module says about its ids ---- */

static bool is_ignored(const Job *job, uint32_t decoration) {
  if (decoration == DecorationBinding || decoration == DecorationDescriptorSet)
    return job_option(job, SPRY_OPTION_DIFF_IGNORE_SET_BINDING);
  return (decoration == DecorationLocation || decoration == DecorationComponent) &&
         job_option(job, SPRY_OPTION_DIFF_IGNORE_LOCATION);
}

static bool is_interface(uint32_t decoration) {
  return decoration == DecorationBinding || decoration == DecorationDescriptorSet || decoration == DecorationLocation ||
         decoration == DecorationComponent || decoration == DecorationBuiltIn || decoration == DecorationSpecId ||
         decoration == DecorationLinkageAttributes;
}

/* The hashes are sums, so the order of decorations does not matter. */
static void note_annotation(const Job *job, const Side *side, const Inst *inst) {
  if (inst->opcode == OpEntryPoint) {
    const char *name = inst_string(inst, 3);
    side->interfaces[place_of_id(side, inst->words[2])] += combine(hash_bytes(name, strlen(name)), inst->words[1]);
  }
  if (inst->opcode != OpName && inst->opcode != OpDecorate && inst->opcode != OpMemberDecorate) return;
  if (inst->opcode == OpDecorate && is_ignored(job, inst->words[2])) return;
  uint64_t *hashes = inst->opcode == OpName                                       ? side->names
                     : inst->opcode == OpDecorate && is_interface(inst->words[2]) ? side->interfaces
                                                                                  : side->details;
  hashes[place_of_id(side, inst->words[1])] += hash_words(0, inst->words + 2, inst->word_count - 2u);
}

static void survey(Job *job, Side *side) {
  uint32_t end = side->index->inst_count + 1;
  side->partners = arena_zeroed_array(&job->arena, uint32_t, end);
  side->ends = arena_zeroed_array(&job->arena, uint32_t, end);
  side->names = arena_zeroed_array(&job->arena, uint64_t, end);
  side->interfaces = arena_zeroed_array(&job->arena, uint64_t, end);
  side->details = arena_zeroed_array(&job->arena, uint64_t, end);
  side->keys = arena_zeroed_array(&job->arena, uint64_t, end);
  for (uint32_t place = 1; place < end; place = side->ends[place]) {
    const Inst *inst = inst_at(side->index, place);
    note_annotation(job, side, inst);
    uint32_t next = place + 1;
    for (bool in_body = inst->opcode == OpFunction; in_body && next < end; next++) {
      side->details[place] = combine(side->details[place], inst_at(side->index, next)->opcode);
      in_body = inst_at(side->index, next)->opcode != OpFunctionEnd;
    }
    side->ends[place] = next;
  }
}

/* ---- Keys ---- */

/* Equal on both sides for paired instructions, and for no others. */
static uint64_t identity(const Side *side, uint32_t place) {
  return side->is_source ? place : side->partners[place] ? side->partners[place] : ~(uint64_t)place;
}

typedef enum Locals { LOCALS_BY_IDENTITY, LOCALS_BY_KEY, LOCALS_ALIKE } Locals;

static uint64_t hash_operands(const Side *side, uint32_t place, uint32_t word_count, Locals locals) {
  const Inst *inst = inst_at(side->index, place);
  const uint8_t *kinds = index_kinds(side->index, inst);
  uint64_t hash = combine(0, inst->opcode);
  for (uint32_t at = 1; at < MIN(word_count, inst->word_count); at++) {
    uint64_t value = kinds[at] == KindIdResult ? 0 : inst->words[at];
    uint32_t def = kind_is_use(kinds[at]) ? place_of_id(side, inst->words[at]) : 0;
    if (def && locals != LOCALS_BY_IDENTITY && !side->ends[def]) {
      value = locals == LOCALS_BY_KEY && def < place ? side->keys[def] : 0;
    } else if (def) {
      /* A definition is paired before those that follow it, so it cannot wait for them. */
      value = def >= place && inst->id && side->ends[place] ? 0 : identity(side, def);
    }
    hash = combine(hash, value);
  }
  return hash;
}

static uint64_t by_content(const Side *side, uint32_t place) {
  return hash_operands(side, place, MAX_INSTRUCTION_WORDS, LOCALS_BY_IDENTITY);
}

static uint64_t by_label(const Side *side, uint32_t place, uint64_t label) {
  const Inst *inst = inst_at(side->index, place);
  return label ? combine(combine(label, inst->opcode), inst->opcode == OpVariable ? inst->words[3] : 0) : 0;
}

static uint64_t by_name(const Side *side, uint32_t place) { return by_label(side, place, side->names[place]); }
static uint64_t by_interface(const Side *side, uint32_t place) {
  return by_label(side, place, side->interfaces[place]);
}

static uint64_t by_everything(const Side *side, uint32_t place) {
  return combine(combine(combine(by_content(side, place), side->names[place]), side->interfaces[place]),
                 side->details[place]);
}

static uint64_t by_details(const Side *side, uint32_t place) {
  return combine(by_content(side, place), side->details[place]);
}

/* What an instruction without a result is about, whatever it says of that. */
static uint64_t by_subject(const Side *side, uint32_t place) {
  switch (inst_at(side->index, place)->opcode) {
    case OpMemoryModel:
    case OpSource: return hash_operands(side, place, 1, LOCALS_BY_IDENTITY);
    case OpName: return hash_operands(side, place, 2, LOCALS_BY_IDENTITY);
    case OpMemberDecorate: return hash_operands(side, place, 4, LOCALS_BY_IDENTITY);
    default: return hash_operands(side, place, 3, LOCALS_BY_IDENTITY);
  }
}

static uint64_t by_computation(const Side *side, uint32_t place) {
  return combine(hash_operands(side, place, MAX_INSTRUCTION_WORDS, LOCALS_BY_KEY), side->names[place]);
}

static uint64_t by_shape(const Side *side, uint32_t place) {
  return hash_operands(side, place, MAX_INSTRUCTION_WORDS, LOCALS_ALIKE);
}

static uint64_t by_opcode_and_type(const Side *side, uint32_t place) {
  return hash_operands(side, place, inst_at(side->index, place)->type ? 2 : 1, LOCALS_ALIKE);
}

/* ---- Rounds ---- */

typedef enum Round { DEFINITIONS, UNIQUE_DEFINITIONS, STATEMENTS } Round;

static uint64_t key_in_round(const Side *side, uint32_t place, KeyOf *key_of, Round round) {
  bool takes_part = !side->partners[place] && !inst_at(side->index, place)->id == (round == STATEMENTS);
  return takes_part ? key_of(side, place) : 0;
}

/* Pairs instructions outside the bodies, in any order. Those with equal keys pair off first to last. */
static void match_outline(const Matcher *matcher, KeyOf *key_of, Round round) {
  const Side *source = matcher->source, *destination = matcher->destination;
  Arena *scratch = &matcher->job->scratch;
  ArenaMark mark = arena_mark(scratch);
  Map firsts = {0};
  uint32_t end = source->index->inst_count + 1, *nexts = arena_array(scratch, uint32_t, end);
  for (uint32_t place = end - 1; place; place--) {
    uint64_t key = source->ends[place] ? key_in_round(source, place, key_of, round) : 0;
    if (!key) continue;
    nexts[place] = map_get(&firsts, key);
    map_put(scratch, &firsts, key, place);
  }
  for (uint32_t place = 1; place <= destination->index->inst_count; place = destination->ends[place]) {
    uint64_t key = key_in_round(destination, place, key_of, round);
    uint32_t found = key ? map_get(&firsts, key) : 0;
    if (!found || source->partners[found] || (round == UNIQUE_DEFINITIONS && nexts[found])) continue;
    if (inst_at(source->index, found)->opcode != inst_at(destination->index, place)->opcode) continue;
    pair(matcher, found, place);
    if (nexts[found]) map_put(scratch, &firsts, key, nexts[found]);
  }
  arena_rewind(scratch, mark);
}

/* Where paired definitions use unpaired types in the same position, those are one type that has changed. */
static void match_changed_types(const Matcher *matcher) {
  const Side *source = matcher->source, *destination = matcher->destination;
  for (uint32_t place = source->index->inst_count; place; place--) {
    if (!source->partners[place]) continue;
    const Inst *inst = inst_at(source->index, place), *other = inst_at(destination->index, source->partners[place]);
    for (uint32_t at = 1; at < MIN(inst->word_count, other->word_count); at++) {
      if (!kind_is_use(index_kinds(source->index, inst)[at])) continue;
      uint32_t type = place_of_id(source, inst->words[at]), other_type = place_of_id(destination, other->words[at]);
      uint32_t opcode = inst_at(source->index, type)->opcode;
      if (opcode_is_type(opcode) && opcode == inst_at(destination->index, other_type)->opcode && source->ends[type] &&
          destination->ends[other_type] && !source->partners[type] && !destination->partners[other_type])
        pair(matcher, type, other_type);
    }
  }
}

static Run keyed_body(const Side *side, uint32_t function, KeyOf *key_of) {
  Run run = {side->keys, side->partners, function + 1, side->ends[function]};
  /* The opcode is kept whole, so that no collision can pair two different ones. */
  for (uint32_t place = run.first; place < run.end; place++)
    side->keys[place] = key_of(side, place) << 16 | inst_at(side->index, place)->opcode;
  return run;
}

static void match_body(const Matcher *matcher, uint32_t function) {
  KeyOf *const rounds[] = {by_computation, by_shape, by_opcode_and_type};
  for (size_t i = 0; i < COUNT_OF(rounds); i++) {
    Run body = keyed_body(matcher->source, function, rounds[i]);
    Run other = keyed_body(matcher->destination, matcher->source->partners[function], rounds[i]);
    if (!i) align_unique(&matcher->job->scratch, body, other);
    align_gaps(&matcher->job->scratch, body, other);
  }
}

void match_modules(Job *job, Side *source, Side *destination) {
  Matcher matcher = {job, source, destination};
  survey(job, source);
  survey(job, destination);
  match_outline(&matcher, by_everything, DEFINITIONS);
  match_outline(&matcher, by_name, UNIQUE_DEFINITIONS);
  match_outline(&matcher, by_interface, UNIQUE_DEFINITIONS);
  match_outline(&matcher, by_details, DEFINITIONS);
  match_changed_types(&matcher);
  match_outline(&matcher, by_details, DEFINITIONS);
  match_outline(&matcher, by_content, DEFINITIONS);
  for (uint32_t place = 1; place <= source->index->inst_count; place = source->ends[place])
    if (source->partners[place] && inst_at(source->index, place)->opcode == OpFunction) match_body(&matcher, place);
  match_outline(&matcher, by_content, STATEMENTS);
  match_outline(&matcher, by_subject, STATEMENTS);
}
