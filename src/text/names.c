/* Ids are named in the module's order, and the first name that an id is offered stays. Each name is spelt in the free
 * room at the end of the pool. */
#include "text/names.h"

#include "text/characters.h"
#include "text/output.h"

enum { SPELLING_ROOM = 3 * NAME_ROOM + 2 * sizeof(Name) };

typedef struct Namer {
  Arena *arena;
  const Index *index;
  Names *names;
  uint32_t *slots; /* a hash table of the places of all names */
  uint32_t slot_mask, count;
  bool has_numerals; /* some id has a name that could be another's number */
  const Inst *inst;
} Namer;

void names_print(Text *text, const Names *names, uint32_t id) {
  commit(text, put_name(make_room(text, NAME_ROOM), names, id));
}

const char *names_lookup(Arena *arena, const Names *names, uint32_t id) {
  const Name *name = names_find(names, id);
  return name ? name->text : arena_printf(arena, "%u", id);
}

/* An id defined earlier and not named then has its number for a name. Those are not stored. */
static inline bool is_defined_earlier(const Namer *namer, uint32_t id) {
  const Inst *def = index_def(namer->index, id);
  return def->id && def < namer->inst;
}

/* The id whose number the text spells, or 0. */
static uint32_t spelt_id(const char *text, const char *end) {
  uint64_t id = 0;
  if (*text < '1' || *text > '9') return 0;
  return number_parse((NumberType){NUMBER_UNSIGNED, 32}, text, (size_t)(end - text), &id) ? 0 : (uint32_t)id;
}

/* The name that is being spelt. */
static inline Name *draft_of(const Namer *namer) {
  return (void *)(namer->names->pool.items + namer->names->pool.count);
}

/* Ends the draft, and returns the slot of the name that equals it, or the empty one where it belongs. */
static ALWAYS_INLINE uint32_t *find_draft(const Namer *namer, Name *draft, char *end) {
  uint64_t hash = 0, piece;
  memset(end, 0, sizeof piece);
  for (const char *at = draft->text; at < end; at += sizeof piece) {
    memcpy(&piece, at, sizeof piece);
    hash = hash_mix(hash, piece);
  }
  /* Names often differ only in the last bytes of a piece, which reach only the top of its product. */
  *draft = (Name){(uint32_t)(hash * 0x9E3779B97F4A7C15u >> 32), 0, (uint32_t)(end - draft->text)};
  for (uint32_t at = draft->hash;; at++) {
    uint32_t *slot = &namer->slots[at & namer->slot_mask];
    if (!*slot) return slot;
    const Name *other = name_in_pool(namer->names->pool.items, *slot);
    if (other->hash == draft->hash && strcmp(other->text, draft->text) == 0) return slot;
  }
}

NOINLINE static void make_name_slots(Namer *namer, uint32_t count) {
  uint32_t *old = namer->slots, old_count = old ? namer->slot_mask + 1 : 0;
  namer->slots = arena_zeroed_array(namer->arena, uint32_t, count);
  namer->slot_mask = count - 1;
  for (uint32_t i = 0; i < old_count; i++) {
    if (!old[i]) continue;
    uint32_t at = name_in_pool(namer->names->pool.items, old[i])->hash;
    while (namer->slots[at & namer->slot_mask]) at++;
    namer->slots[at & namer->slot_mask] = old[i];
  }
  if (old) arena_discard(namer->arena, old, old_count * sizeof *old);
}

static ALWAYS_INLINE uint32_t keep_draft(Namer *namer, const Name *draft, uint32_t *slot) {
  uint32_t place = *slot = namer->names->pool.count;
  namer->names->pool.count = (place + (uint32_t)sizeof(Name) + draft->length + 4) & ~3u;
  if (UNLIKELY(++namer->count > namer->slot_mask / 2)) make_name_slots(namer, 2 * (namer->slot_mask + 1));
  return place;
}

/* Keeps a draft that is taken already, or that spells a number, with the first free suffix that it needs. */
NOINLINE static uint32_t keep_contested_draft(Namer *namer, uint32_t *slot) {
  Name *draft = draft_of(namer);
  char *end = draft->text + draft->length;
  uint32_t numeral = spelt_id(draft->text, end), taken = *slot;
  if (numeral) namer->has_numerals = true;
  if (!taken && numeral && is_defined_earlier(namer, numeral) && !names_find(namer->names, numeral)) {
    taken = keep_draft(namer, draft, slot);
    draft = draft_of(namer);
    end = number_print_word(draft->text, numeral);
  }
  if (taken) {
    Name *first = (void *)(namer->names->pool.items + taken);
    *end = '_';
    do {
      slot = find_draft(namer, draft, number_print_word(end + 1, first->next_suffix++));
    } while (*slot);
  }
  return keep_draft(namer, draft, slot);
}

/* Gives the id the name that was spelt. */
static ALWAYS_INLINE void assign(Namer *namer, uint32_t id, Name *draft, char *end) {
  Names *names = namer->names;
  uint32_t *slot = find_draft(namer, draft, end);
  uint32_t place = *slot || draft->text[0] <= '9' ? keep_contested_draft(namer, slot) : keep_draft(namer, draft, slot);
  if (id < names->dense_count) {
    names->dense[id] = place;
  } else {
    map_put(namer->arena, &names->sparse, id, place);
  }
}

/* ---- Spelling: each function writes at `out`, and returns the end ---- */

/* Any character but a letter or a digit becomes an underscore. */
static inline char *spell_string(char *out, const Inst *inst, uint32_t word) {
  const char *string = inst_string(inst, word);
  if (!*string) *out++ = '_';
  if (UNLIKELY(inst->word_count - word > MAX_NAME_LENGTH / 4) && strlen(string) > MAX_NAME_LENGTH)
    return out + MAX_NAME_LENGTH + 1;
  for (; *string; string++) *out++ = id_characters[(unsigned char)*string] ? *string : '_';
  return out;
}

static char *spell_built_in(char *out, uint32_t built_in) {
  static const struct {
    uint16_t built_in;
    char name[22];
  } renamed[] = {
      {BuiltInVertexId, "gl_VertexID"},
      {BuiltInInstanceId, "gl_InstanceID"},
      {BuiltInPrimitiveId, "gl_PrimitiveID"},
      {BuiltInInvocationId, "gl_InvocationID"},
      {BuiltInSampleId, "gl_SampleID"},
      {BuiltInNumWorkgroups, "gl_NumWorkGroups"},
      {BuiltInWorkgroupSize, "gl_WorkGroupSize"},
      {BuiltInWorkgroupId, "gl_WorkGroupID"},
      {BuiltInLocalInvocationId, "gl_LocalInvocationID"},
      {BuiltInGlobalInvocationId, "gl_GlobalInvocationID"},
  };
  for (size_t i = 0; i < COUNT_OF(renamed); i++)
    if (renamed[i].built_in == built_in) return put(out, renamed[i].name);
  const GrammarEntry *entry = grammar_find(KindBuiltIn, built_in);
  if (built_in <= BuiltInLocalInvocationIndex || built_in == BuiltInVertexIndex || built_in == BuiltInInstanceIndex ||
      built_in == BuiltInBaseInstance)
    return put_entry(put(out, "gl_"), entry);
  if (built_in >= BuiltInSubgroupEqMask && built_in <= BuiltInSubgroupLtMask) return put(put_entry(out, entry), "KHR");
  return built_in <= BuiltInSubgroupLocalInvocationId ? put_entry(out, entry) : out;
}

static char *spell_integer_type(char *out, uint32_t width, bool is_signed) {
  if (!is_signed) *out++ = 'u';
  switch (width) {
    case 8: return put(out, "char");
    case 16: return put(out, "short");
    case 32: return put(out, "int");
    case 64: return put(out, "long");
    default: return number_print_word(is_signed ? put(out, "i") : out, width);
  }
}

static char *spell_float_type(char *out, const Inst *type) {
  static const char words[][9] = {
      [NUMBER_FLOAT16] = "half",      [NUMBER_FLOAT32] = "float", [NUMBER_FLOAT64] = "double",
      [NUMBER_BFLOAT16] = "bfloat16", [NUMBER_E4M3] = "fp8e4m3",  [NUMBER_E5M2] = "fp8e5m2",
      [NUMBER_E2M3] = "fp6e2m3",      [NUMBER_E3M2] = "fp6e3m2",  [NUMBER_E2M1] = "fp4e2m1",
      [NUMBER_E8M0] = "fp8e8m0",      [NUMBER_MXINT8] = "mxint8",
  };
  const char *word = words[number_type_declared(type->words).format];
  return *word ? put(out, word) : number_print_word(put(out, "fp"), type->words[2]);
}

static char *spell_constant(char *out, const Namer *namer, const Inst *constant) {
  out = put(put_name(out, namer->names, constant->type), "_");
  const Inst *declared = index_def(namer->index, constant->type);
  if (is_short_count(declared, constant->words[3])) return number_print_word(out, constant->words[3]);
  NumberType type = number_type_declared(declared->words);
  if (type.format == NUMBER_OPAQUE) return out;
  for (const char *end = number_print(out, type, constant->words + 3); out != end; out++)
    if (*out < '0') *out = *out == '-' ? 'n' : '_';
  return out;
}

/* In a pattern, a digit stands for the word at that position: an id after %, a number after #, an enumerant after $. */
static const char *pattern_of(uint32_t opcode) {
  switch (opcode) {
    case OpTypeVoid: return "void";
    case OpTypeBool: return "bool";
    case OpTypeMatrix: return "mat#3%2";
    case OpTypeArray: return "_arr_%2_%3";
    case OpTypeRuntimeArray: return "_runtimearr_%2";
    case OpTypeNodePayloadArrayAMDX: return "_payloadarr_%2";
    case OpTypeStruct: return "_struct_#1";
    case OpTypeUntypedPointerKHR: return "_ptr_$2";
    case OpTypeEvent: return "Event";
    case OpTypeDeviceEvent: return "DeviceEvent";
    case OpTypeReserveId: return "ReserveId";
    case OpTypeQueue: return "Queue";
    case OpTypePipe: return "Pipe$2";
    case OpTypePipeStorage: return "PipeStorage";
    case OpTypeNamedBarrier: return "NamedBarrier";
    case OpConstantTrue: return "true";
    case OpConstantFalse: return "false";
    default: return "";
  }
}

static char *spell_pattern(char *out, const Namer *namer, const Inst *inst) {
  for (const char *at = pattern_of(inst->opcode); *at; at++) {
    if (*at > '%') {
      *out++ = *at;
      continue;
    }
    char form = *at++;
    uint32_t position = (uint32_t)(*at - '0'), word = inst->words[position];
    if (form == '%') out = put_name(out, namer->names, word);
    if (form == '#') out = number_print_word(out, word);
    if (form == '$') out = put_entry(out, grammar_find(index_kinds(namer->index, inst)[position], word));
  }
  return out;
}

static ALWAYS_INLINE char *spell(char *out, const Namer *namer, const Inst *inst) {
  switch (inst->opcode) {
    case OpName: return spell_string(out, inst, 2);
    case OpDecorate: return spell_built_in(out, inst->words[3]);
    case OpTypeInt: return spell_integer_type(out, inst->words[2], inst->words[3]);
    case OpTypeFloat: return spell_float_type(out, inst);
    case OpTypeVector: return put_name(number_print_word(put(out, "v"), inst->words[3]), namer->names, inst->words[2]);
    case OpTypePointer:
      out = put_entry(put(out, "_ptr_"), grammar_find(KindStorageClass, inst->words[2]));
      return put_name(put(out, "_"), namer->names, inst->words[3]);
    case OpTypeOpaque: return spell_string(put(out, "Opaque_"), inst, 2);
    case OpConstant: return spell_constant(out, namer, inst);
    default: return spell_pattern(out, namer, inst);
  }
}

static ALWAYS_INLINE void name_id(Namer *namer, uint32_t id) {
  const Inst *inst = namer->inst;
  if (inst->unknown || names_find(namer->names, id)) return;
  /* Only a damaged module defines an id twice. */
  if ((!inst->id || namer->index->faults.count) && is_defined_earlier(namer, id)) return;
  make_room(&namer->names->pool, SPELLING_ROOM);
  Name *draft = draft_of(namer);
  char *text = draft->text, *end = spell(text, namer, inst);
  if (end == text || end - text > MAX_NAME_LENGTH) {
    /* The number needs storing only if it may be taken, or if this is not the id's definition. */
    if (inst->id ? !namer->has_numerals : end == text) return;
    end = number_print_word(text, id);
  }
  assign(namer, id, draft, end);
}

/* Instructions with the opcodes in between, which fill a function, spell no name. */
static inline bool may_spell_name(uint32_t opcode) {
  return opcode - (OpConstant + 1) >= OpTypePipeStorage - (OpConstant + 1u) || opcode == OpDecorate;
}

/* The id that an instruction may name, or 0. */
static inline uint32_t id_to_name(const Inst *inst) {
  if (inst->id) return inst->id;
  bool names_target = inst->opcode == OpName || (inst->opcode == OpDecorate && inst_word(inst, 2) == DecorationBuiltIn);
  return names_target ? inst_word(inst, 1) : 0;
}

const Names *names_build(Arena *arena, const Index *index) {
  Names *names = arena_new(arena, Names);
  names->pool.arena = arena;
  names->dense_count = index->dense_count;
  names->dense = arena_zeroed_array(arena, uint32_t, names->dense_count);
  Namer namer = {.arena = arena, .index = index, .names = names};
  uint32_t expected = MIN(index->inst_count / 4, 440) + 32;
  vec_reserve(arena, names->pool, expected * 28 + SPELLING_ROOM);
  names->pool.count = sizeof(Name);
  make_name_slots(&namer, 4u << floor_log2(expected));
  for (const Inst *inst = index->insts, *end = inst + index->inst_count; inst != end; inst++) {
    uint32_t id = may_spell_name(inst->opcode) || namer.has_numerals ? id_to_name(inst) : 0;
    if (!id) continue;
    namer.inst = inst;
    name_id(&namer, id);
  }
  return names;
}
