/* Ids are named in the module's order, and the first name that an id is offered stays. */
#include "text/names.h"

#include "text/number.h"

typedef struct Namer {
  Arena *arena;
  const Index *index;
  Names *names;
  Map by_text;
  bool has_numerals; /* some id has a name that could be another's number */
  const Inst *inst;
  Text text; /* the name being spelt */
} Namer;

void names_print(Text *text, const Names *names, uint32_t id) {
  const Name *name = names_find(names, id);
  if (name) {
    text_append(text, name->text, name->length);
  } else {
    text_add_unsigned(text, id);
  }
}

const char *names_lookup(Arena *arena, const Names *names, uint32_t id) {
  const Name *name = names_find(names, id);
  return name ? name->text : arena_printf(arena, "%u", id);
}

/* An id defined earlier and not named then has its number for a name. Those are not stored. */
static bool is_defined_earlier(const Namer *namer, uint32_t id) {
  const Inst *def = index_def(namer->index, id);
  return def->id && def < namer->inst;
}

static bool is_named(const Namer *namer, uint32_t id) {
  return names_find(namer->names, id) || is_defined_earlier(namer, id);
}

/* The id whose number the text spells, or 0. */
static uint32_t spelt_id(const Text *text) {
  uint64_t id = 0;
  if (*text->items < '1' || *text->items > '9') return 0;
  return number_parse((NumberType){NUMBER_UNSIGNED, 32}, text->items, text->count, &id) ? 0 : (uint32_t)id;
}

/* Returns the position of the name that equals the text, or 0 and the key to store it under. */
static uint32_t find_text(const Namer *namer, uint64_t *key) {
  const Text *text = &namer->text;
  for (*key = hash_bytes(text->items, text->count);; ++*key) {
    uint32_t position = map_get(&namer->by_text, *key);
    const Name *name = &namer->names->all.items[position];
    if (!position || (name->length == text->count && memcmp(name->text, text->items, text->count) == 0))
      return position;
  }
}

static uint32_t store_text(Namer *namer, uint64_t key) {
  Names *names = namer->names;
  uint32_t position = names->all.count, length = namer->text.count;
  const char *text = arena_copy(namer->arena, text_string(&namer->text), length + 1);
  vec_push(namer->arena, names->all, (Name){text, length, 0});
  map_put(namer->arena, &namer->by_text, key, position);
  return position;
}

/* Gives the id the name that was spelt, with the first free suffix if that is taken. */
static void assign(Namer *namer, uint32_t id) {
  Names *names = namer->names;
  Text *text = &namer->text;
  uint64_t key;
  uint32_t taken = find_text(namer, &key), numeral = spelt_id(text);
  if (numeral) namer->has_numerals = true;
  if (!taken && numeral && is_defined_earlier(namer, numeral) && !names_find(names, numeral))
    taken = store_text(namer, key);
  if (taken) {
    text_add_char(text, '_');
    uint32_t stem_length = text->count;
    do {
      text->count = stem_length;
      text_add_unsigned(text, names->all.items[taken].next_suffix++);
    } while (find_text(namer, &key));
  }
  uint32_t position = store_text(namer, key);
  if (id < names->dense_count) {
    names->dense[id] = position;
  } else {
    map_put(namer->arena, &names->sparse, id, position);
  }
}

static void add_sanitized(Text *text, const char *bytes, size_t length) {
  vec_reserve(text->arena, *text, length);
  char *out = text->items + text->count;
  for (size_t i = 0; i < length; i++) {
    char byte = bytes[i];
    bool is_kept = (byte >= '0' && byte <= '9') || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
    out[i] = (char)(is_kept ? byte : '_');
  }
  text->count += (uint32_t)length;
}

static void spell_built_in(Text *text, uint32_t built_in) {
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
  for (size_t i = 0; i < COUNT_OF(renamed); i++) {
    if (renamed[i].built_in != built_in) continue;
    text_add(text, renamed[i].name);
    return;
  }
  bool is_glsl = built_in <= BuiltInLocalInvocationIndex || built_in == BuiltInVertexIndex ||
                 built_in == BuiltInInstanceIndex || built_in == BuiltInBaseInstance;
  bool is_kernel = built_in >= BuiltInWorkDim && built_in <= BuiltInSubgroupLocalInvocationId;
  bool is_mask = built_in >= BuiltInSubgroupEqMask && built_in <= BuiltInSubgroupLtMask;
  if (is_glsl) text_add(text, "gl_");
  if (is_glsl || is_kernel || is_mask) text_add(text, grammar_name(KindBuiltIn, built_in));
  if (is_mask) text_add(text, "KHR");
}

static void spell_integer_type(Text *text, uint32_t width, bool is_signed) {
  const char *word = width == 8 ? "char" : width == 16 ? "short" : width == 32 ? "int" : width == 64 ? "long" : NULL;
  if (!is_signed) text_add_char(text, 'u');
  if (word) {
    text_add(text, word);
  } else {
    text_printf(text, "%s%u", is_signed ? "i" : "", width);
  }
}

static void spell_float_type(Text *text, const Inst *type) {
  static const char words[][9] = {
      [NUMBER_FLOAT16] = "half",      [NUMBER_FLOAT32] = "float", [NUMBER_FLOAT64] = "double",
      [NUMBER_BFLOAT16] = "bfloat16", [NUMBER_E4M3] = "fp8e4m3",  [NUMBER_E5M2] = "fp8e5m2",
      [NUMBER_E2M3] = "fp6e2m3",      [NUMBER_E3M2] = "fp6e3m2",  [NUMBER_E2M1] = "fp4e2m1",
      [NUMBER_E8M0] = "fp8e8m0",      [NUMBER_MXINT8] = "mxint8",
  };
  const char *word = words[number_type_declared(type->words).format];
  if (*word) {
    text_add(text, word);
  } else {
    text_printf(text, "fp%u", type->words[2]);
  }
}

static void spell_constant(Namer *namer, const Inst *constant) {
  names_print(&namer->text, namer->names, constant->type);
  text_add_char(&namer->text, '_');
  NumberType type = number_type_declared(index_def(namer->index, constant->type)->words);
  if (type.format == NUMBER_OPAQUE) return;
  char value[NUMBER_TEXT_SIZE];
  size_t length = (size_t)(number_print(value, type, constant->words + 3) - value);
  for (size_t i = 0; i < length; i++)
    if (value[i] == '-') value[i] = 'n';
  add_sanitized(&namer->text, value, length);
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

static void spell_pattern(Namer *namer, const Inst *inst) {
  for (const char *at = pattern_of(inst->opcode); *at; at++) {
    if (*at > '%') {
      text_add_char(&namer->text, *at);
      continue;
    }
    char form = *at++;
    uint32_t position = (uint32_t)(*at - '0'), word = inst->words[position];
    if (form == '%') names_print(&namer->text, namer->names, word);
    if (form == '#') text_add_unsigned(&namer->text, word);
    if (form == '$') text_add(&namer->text, grammar_name(index_kinds(namer->index, inst)[position], word));
  }
}

static void spell(Namer *namer, const Inst *inst) {
  Text *text = &namer->text;
  switch (inst->opcode) {
    case OpName:
    case OpTypeOpaque:
      if (inst->opcode == OpTypeOpaque) text_add(text, "Opaque_");
      add_sanitized(text, inst_string(inst, 2), strlen(inst_string(inst, 2)));
      if (!*inst_string(inst, 2)) text_add_char(text, '_');
      break;
    case OpDecorate: spell_built_in(text, inst->words[3]); break;
    case OpTypeInt: spell_integer_type(text, inst->words[2], inst->words[3]); break;
    case OpTypeFloat: spell_float_type(text, inst); break;
    case OpConstant: spell_constant(namer, inst); break;
    default: spell_pattern(namer, inst);
  }
}

static void name_id(Namer *namer, uint32_t id) {
  if (is_named(namer, id)) return;
  namer->text.count = 0;
  spell(namer, namer->inst);
  if (!namer->text.count || namer->text.count > MAX_NAME_LENGTH) {
    /* The number needs storing only if it may be taken, or if this is not the id's definition. */
    if (namer->inst->id ? !namer->has_numerals : !namer->text.count) return;
    namer->text.count = 0;
    text_add_unsigned(&namer->text, id);
  }
  assign(namer, id);
}

static bool may_spell_name(uint32_t opcode) { return opcode <= OpConstant || *pattern_of(opcode); }

const Names *names_build(Arena *arena, const Index *index) {
  Names *names = arena_new(arena, Names);
  names->dense_count = index->dense_count;
  names->dense = arena_zeroed_array(arena, uint32_t, names->dense_count);
  Namer namer = {.arena = arena, .index = index, .names = names, .text = {.arena = arena}};
  uint32_t expected = MIN(index->inst_count / 4, 512) + 1;
  vec_reserve(arena, names->all, expected);
  map_reserve(arena, &namer.by_text, expected);
  vec_reserve(arena, namer.text, 128);
  vec_push(arena, names->all, (Name){0});
  for (const Inst *inst = index->insts, *end = inst + index->inst_count; inst != end; inst++) {
    namer.inst = inst;
    if (inst->unknown) continue;
    if (inst->id) {
      if (namer.has_numerals || may_spell_name(inst->opcode)) name_id(&namer, inst->id);
    } else if (inst->opcode == OpName || (inst->opcode == OpDecorate && inst->words[2] == DecorationBuiltIn)) {
      name_id(&namer, inst->words[1]);
    }
  }
  return names;
}
