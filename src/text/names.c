/* Ids are named in the module's order, and the first name that an id is offered stays. Each name is spelt in the free
 * room at the end of the pool. */
#include "text/names.h"

#include "text/output.h"

enum { SPELLING_ROOM = 3 * NAME_ROOM };

typedef struct Namer {
  Arena *arena;
  const Index *index;
  Names *names;
  Map by_text;
  bool has_numerals; /* some id has a name that could be another's number */
  const Inst *inst;
} Namer;

void names_print(Text *text, const Names *names, uint32_t id) {
  commit(text, put_name(make_room(text, NAME_ROOM), names, id));
}

const char *names_lookup(Arena *arena, const Names *names, uint32_t id) {
  const Name *name = names_find(names, id);
  return name ? names->pool.items + name->start : arena_printf(arena, "%u", id);
}

/* An id defined earlier and not named then has its number for a name. Those are not stored. */
static bool is_defined_earlier(const Namer *namer, uint32_t id) {
  const Inst *def = index_def(namer->index, id);
  return def->id && def < namer->inst;
}

/* The id whose number the text spells, or 0. */
static uint32_t spelt_id(const char *text, const char *end) {
  uint64_t id = 0;
  if (*text < '1' || *text > '9') return 0;
  return number_parse((NumberType){NUMBER_UNSIGNED, 32}, text, (size_t)(end - text), &id) ? 0 : (uint32_t)id;
}

/* Returns the position of the name that equals the text, or 0 and the key to store it under. */
static inline uint32_t find_text(const Namer *namer, const char *text, char *end, uint64_t *key) {
  size_t length = (size_t)(end - text);
  uint64_t hash = 0, piece;
  memset(end, 0, sizeof piece);
  for (size_t at = 0; at < length; at += sizeof piece) {
    memcpy(&piece, text + at, sizeof piece);
    hash = hash_mix(hash, piece);
  }
  for (*key = hash;; ++*key) {
    uint32_t position = map_get(&namer->by_text, *key);
    if (!position || strcmp(namer->names->pool.items + namer->names->all.items[position].start, text) == 0)
      return position;
  }
}

static inline uint32_t store(Namer *namer, Name name, uint64_t key) {
  uint32_t position = namer->names->all.count;
  vec_push(namer->arena, namer->names->all, name);
  map_put(namer->arena, &namer->by_text, key, position);
  namer->names->pool.count = name.start + name.length + 1;
  return position;
}

/* Gives the id the name that was spelt, with the first free suffix if that is taken. */
static void assign(Namer *namer, uint32_t id, char *text, char *end) {
  Names *names = namer->names;
  uint64_t key;
  uint32_t taken = find_text(namer, text, end, &key), numeral = spelt_id(text, end);
  if (numeral) namer->has_numerals = true;
  if (!taken && numeral && is_defined_earlier(namer, numeral) && !names_find(names, numeral)) {
    taken = store(namer, (Name){names->pool.count, (uint32_t)(end - text)}, key);
    text = end + 1;
    end = number_print_word(text, numeral);
  }
  if (taken) {
    *end = '_';
    char *suffix = end + 1;
    do {
      end = number_print_word(suffix, names->all.items[taken].next_suffix++);
    } while (find_text(namer, text, end, &key));
  }
  uint32_t position = store(namer, (Name){names->pool.count, (uint32_t)(end - text)}, key);
  if (id < names->dense_count) {
    names->dense[id] = position;
  } else {
    map_put(namer->arena, &names->sparse, id, position);
  }
}

/* ---- Spelling: each function writes at `out`, and returns the end ---- */

static inline bool is_alphanumeric(char byte) {
  return (uint8_t)((byte | 0x20) - 'a') < 26 || (uint8_t)(byte - '0') < 10;
}

static char *spell_string(char *out, const char *string) {
  if (!*string) *out++ = '_';
  for (const char *too_long = out + MAX_NAME_LENGTH + 1; *string && out != too_long; string++)
    *out++ = (char)(is_alphanumeric(*string) ? *string : '_');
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
  NumberType type = number_type_declared(index_def(namer->index, constant->type)->words);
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
    case OpTypeVector: return "v#3%2";
    case OpTypeMatrix: return "mat#3%2";
    case OpTypeArray: return "_arr_%2_%3";
    case OpTypeRuntimeArray: return "_runtimearr_%2";
    case OpTypeNodePayloadArrayAMDX: return "_payloadarr_%2";
    case OpTypeStruct: return "_struct_#1";
    case OpTypePointer: return "_ptr_$2_%3";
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

static char *spell(char *out, const Namer *namer, const Inst *inst) {
  switch (inst->opcode) {
    case OpName: return spell_string(out, inst_string(inst, 2));
    case OpDecorate: return spell_built_in(out, inst->words[3]);
    case OpTypeInt: return spell_integer_type(out, inst->words[2], inst->words[3]);
    case OpTypeFloat: return spell_float_type(out, inst);
    case OpTypeOpaque: return spell_string(put(out, "Opaque_"), inst_string(inst, 2));
    case OpConstant: return spell_constant(out, namer, inst);
    default: return spell_pattern(out, namer, inst);
  }
}

static void name_id(Namer *namer, uint32_t id) {
  if (namer->inst->unknown || names_find(namer->names, id) || is_defined_earlier(namer, id)) return;
  char *text = make_room(&namer->names->pool, SPELLING_ROOM), *end = spell(text, namer, namer->inst);
  if (end == text || end - text > MAX_NAME_LENGTH) {
    /* The number needs storing only if it may be taken, or if this is not the id's definition. */
    if (namer->inst->id ? !namer->has_numerals : end == text) return;
    end = number_print_word(text, id);
  }
  assign(namer, id, text, end);
}

const Names *names_build(Arena *arena, const Index *index) {
  Names *names = arena_new(arena, Names);
  names->pool.arena = arena;
  names->dense_count = index->dense_count;
  names->dense = arena_zeroed_array(arena, uint32_t, names->dense_count);
  Namer namer = {.arena = arena, .index = index, .names = names};
  uint32_t expected = MIN(index->inst_count / 4, 480) + 32;
  vec_reserve(arena, names->all, expected);
  vec_reserve(arena, names->pool, expected * 16 + SPELLING_ROOM);
  map_reserve(arena, &namer.by_text, expected);
  vec_push(arena, names->all, (Name){0});
  for (const Inst *inst = index->insts, *end = inst + index->inst_count; inst != end; inst++) {
    uint32_t opcode = inst->opcode;
    namer.inst = inst;
    if (inst->id) {
      /* The opcodes in between, which fill a function, spell no name. */
      if (opcode <= OpConstant || opcode >= OpTypePipeStorage || namer.has_numerals) name_id(&namer, inst->id);
    } else if (opcode == OpName || (opcode == OpDecorate && inst_word(inst, 2) == DecorationBuiltIn)) {
      name_id(&namer, inst_word(inst, 1));
    }
  }
  return names;
}
