#include "editor.h"

#include "base/bits.h"
#include "grammar/target.h"

static Section section_of(uint32_t opcode) {
  switch (opcode) {
    case OpCapability: return IN_CAPABILITIES;
    case OpExtension: return IN_EXTENSIONS;
    case OpExtInstImport: return IN_IMPORTS;
    case OpMemoryModel:
    case OpSamplerImageAddressingModeNV:
    case OpEntryPoint: return IN_ENTRY_POINTS;
    case OpExecutionMode:
    case OpExecutionModeId: return IN_MODES;
    case OpFunction: return IN_FUNCTIONS;
    case OpLine:
    case OpNoLine: return IN_GLOBALS;
    default: break;
  }
  uint32_t kind = opcode_class_of(opcode);
  return kind == CLASS_ANNOTATION || kind == CLASS_DEBUG ? IN_DECORATIONS : IN_GLOBALS;
}

Editor edit_begin(Job *job, const Index *index, Random *random) {
  Editor editor = {job, &job->arena, random, index, index->version};
  editor.inserted = arena_zeroed_array(editor.arena, Words, index->inst_count);
  editor.removed = arena_zeroed_array(editor.arena, bool, index->inst_count);
  uint32_t at = 0;
  for (uint32_t section = 0; section < SECTION_COUNT; section++) {
    for (; at < index->inst_count && section_of(index->insts[at].opcode) <= section; at++)
      if (section == IN_GLOBALS) vec_push(editor.arena, editor.globals, &index->insts[at]);
    editor.ends[section] = at;
  }
  return editor;
}

Words edit_finish(Editor *editor) {
  const Index *index = editor->index;
  Words words = {0};
  uint32_t header[] = {SPIRV_MAGIC, editor->version, index->generator, index->bound + editor->made.count, 0};
  words_append(editor->arena, &words, header, HEADER_WORDS);
  for (uint32_t section = 0, at = 0; section < SECTION_COUNT; section++) {
    for (; at < editor->ends[section]; at++) {
      words_append(editor->arena, &words, editor->inserted[at].items, editor->inserted[at].count);
      if (!editor->removed[at])
        words_append(editor->arena, &words, index->insts[at].words, index->insts[at].word_count);
    }
    words_append(editor->arena, &words, editor->appended[section].items, editor->appended[section].count);
  }
  return words;
}

const Inst *edit_def(const Editor *editor, uint32_t id) {
  uint32_t bound = editor->index->bound;
  return id < bound ? index_def(editor->index, id) : editor->made.items[id - bound];
}

uint32_t edit_new_id(Editor *editor) {
  vec_push(editor->arena, editor->made, index_def(editor->index, 0));
  return editor->index->bound + editor->made.count - 1;
}

/* ---- Adding ---- */

void edit_put(Editor *editor, Words *to, uint32_t opcode, Span words) {
  vec_push(editor->arena, *to, (words.count + 1) << 16 | opcode);
  words_append(editor->arena, to, words.items, words.count);
}

uint32_t edit_emit(Editor *editor, Words *to, uint32_t opcode, uint32_t type, Span operands) {
  uint32_t id = edit_new_id(editor);
  Words words = {0};
  edit_put(editor, &words, opcode, type ? LIST(type, id) : LIST(id));
  words_append(editor->arena, &words, operands.items, operands.count);
  words.items[0] = words.count << 16 | opcode;
  words_append(editor->arena, to, words.items, words.count);
  Inst inst = {words.items, type, id, (uint16_t)opcode, (uint16_t)words.count};
  vec_last(editor->made) = arena_copy(editor->arena, &inst, sizeof inst);
  return id;
}

uint32_t edit_declare(Editor *editor, uint32_t opcode, uint32_t type, Span operands) {
  uint32_t first = type ? 3 : 2;
  for (uint32_t i = 0; i < editor->globals.count; i++) {
    const Inst *global = editor->globals.items[i];
    if (global->opcode == opcode && global->type == type &&
        span_equal((Span){global->words + first, global->word_count - first}, operands))
      return global->id;
  }
  uint32_t id = edit_emit(editor, &editor->appended[IN_GLOBALS], opcode, type, operands);
  vec_push(editor->arena, editor->globals, edit_def(editor, id));
  return id;
}

uint32_t edit_scalar(Editor *editor, uint32_t type, uint64_t bits) {
  const Inst *def = edit_def(editor, type);
  if (def->opcode == OpTypeBool) return edit_declare(editor, bits & 1 ? OpConstantTrue : OpConstantFalse, type, NONE);
  uint32_t width = def->words[2];
  edit_require(editor, width >= 1 && width <= 64);
  bits = def->opcode == OpTypeInt && def->words[3] ? (uint64_t)sign_extend(bits, width) : bits & low_bits(width);
  uint32_t words[] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
  return edit_declare(editor, OpConstant, type, (Span){words, width > 32 ? 2 : 1});
}

uint32_t edit_uint_type(Editor *editor) { return edit_declare(editor, OpTypeInt, 0, LIST(32, 0)); }
uint32_t edit_uint(Editor *editor, uint32_t value) { return edit_scalar(editor, edit_uint_type(editor), value); }

static Span string_words(Editor *editor, const char *text) {
  Words words = {0};
  words_append_string(editor->arena, &words, text, strlen(text));
  return span_of(words);
}

uint32_t edit_glsl_set(Editor *editor) {
  for (uint32_t at = editor->ends[IN_EXTENSIONS]; at < editor->ends[IN_IMPORTS]; at++)
    if (editor->index->insts[at].set == SET_GLSL) return editor->index->insts[at].id;
  Words *imports = &editor->appended[IN_IMPORTS];
  if (!imports->count) edit_emit(editor, imports, OpExtInstImport, 0, string_words(editor, "GLSL.std.450"));
  return imports->items[1];
}

static bool section_has(const Editor *editor, Section section, Span words) {
  for (uint32_t at = section ? editor->ends[section - 1] : 0; at < editor->ends[section]; at++) {
    const Inst *inst = &editor->index->insts[at];
    if (span_equal((Span){inst->words + 1, inst->word_count - 1u}, words)) return true;
  }
  Words added = editor->appended[section];
  for (uint32_t at = 0; at < added.count; at += added.items[at] >> 16)
    if (span_equal((Span){added.items + at + 1, (added.items[at] >> 16) - 1}, words)) return true;
  return false;
}

static void add_extension_for(Editor *editor, const GrammarEntry *entry) {
  if (!entry->extension_count || entry->first_version <= version_from_word(editor->version)) return;
  Span name = string_words(editor, grammar_name(TABLE_EXTENSIONS, entry_extensions(entry)[0]));
  if (!section_has(editor, IN_EXTENSIONS, name)) edit_put(editor, &editor->appended[IN_EXTENSIONS], OpExtension, name);
}

void edit_add_capability(Editor *editor, uint32_t capability) {
  if (section_has(editor, IN_CAPABILITIES, LIST(capability))) return;
  /* Either of these would turn the module into another kind. */
  edit_require(editor, capability != CapabilityKernel && capability != CapabilityShader);
  edit_put(editor, &editor->appended[IN_CAPABILITIES], OpCapability, LIST(capability));
  add_extension_for(editor, grammar_find(KindCapability, capability));
}

void edit_enable(Editor *editor, const GrammarEntry *entry) {
  add_extension_for(editor, entry);
  for (uint32_t i = 0; i < entry->capability_count; i++)
    if (section_has(editor, IN_CAPABILITIES, LIST(entry_capabilities(entry)[i]))) return;
  if (entry->capability_count)
    edit_add_capability(editor, entry_capabilities(entry)[below(editor->random, entry->capability_count)]);
}

void edit_list_variables(Editor *editor, Span variables) {
  if (version_from_word(editor->version) < 0x14) return;
  for (uint32_t at = editor->ends[IN_IMPORTS]; at < editor->ends[IN_ENTRY_POINTS]; at++) {
    const Inst *entry = &editor->index->insts[at];
    if (entry->opcode != OpEntryPoint) continue;
    Words words = edit_words(editor, entry, 1);
    for (uint32_t i = 0; i < variables.count; i++) {
      uint32_t listed = 2 + string_word_count(inst_string(entry, 3));
      while (listed < words.count && words.items[listed] != variables.items[i]) listed++;
      if (listed == words.count) vec_push(editor->arena, words, variables.items[i]);
    }
    edit_replace(editor, entry, OpEntryPoint, span_of(words));
  }
}

/* ---- Changing ---- */

Words edit_words(Editor *editor, const Inst *inst, uint32_t first) {
  Words words = {0};
  words_append(editor->arena, &words, inst->words + first, inst->word_count - first);
  return words;
}

void edit_replace(Editor *editor, const Inst *inst, uint32_t opcode, Span words) {
  edit_put(editor, edit_before(editor, inst), opcode, words);
  edit_remove(editor, inst);
}

void edit_set_word(Editor *editor, const Inst *inst, uint32_t at, uint32_t word) {
  Words words = edit_words(editor, inst, 1);
  words.items[at - 1] = word;
  edit_replace(editor, inst, inst->opcode, span_of(words));
}

/* ---- Looking around ---- */

const Inst *edit_pick(Editor *editor, bool (*suits)(const Editor *editor, const Inst *inst)) {
  const Inst *chosen = NULL, *insts = editor->index->insts;
  for (uint32_t at = 0, seen = 0; at < editor->index->inst_count; at++)
    if (suits(editor, &insts[at]) && one_in(editor->random, ++seen)) chosen = &insts[at];
  edit_require(editor, chosen);
  return chosen;
}

bool edit_is_fragment_shader(const Editor *editor) {
  const Inst *last = &editor->index->insts[editor->ends[IN_ENTRY_POINTS] - 1];
  return last->opcode == OpEntryPoint && last->words[1] == ExecutionModelFragment;
}

const Inst *edit_function_of(const Inst *inst) {
  while (inst->opcode != OpFunction) inst--;
  return inst;
}

/* One walk over the forward branches. It is exact where every block follows a predecessor, as compilers write them.
 * Blocks are named by the numbers of their labels. */
static uint32_t *find_dominators(Editor *editor, const Inst *function, const Inst *end) {
  const Index *index = editor->index;
  uint32_t *above = arena_zeroed_array(editor->arena, uint32_t, index->inst_count), block = 0;
  for (const Inst *inst = function; inst < end; inst++) {
    if (inst->opcode == OpLabel) block = index_number(index, inst);
    for (uint32_t at = 1; at < inst->word_count && opcode_is_terminator(inst->opcode); at++) {
      const Inst *label = index_def(index, kind_is_id(index_kinds(index, inst)[at]) ? inst->words[at] : 0);
      if (label->opcode != OpLabel || label < inst) continue;
      uint32_t *common = &above[index_number(index, label)], other = block;
      if (!*common) *common = block;
      while (*common != other) {
        uint32_t *later = *common > other ? common : &other;
        *later = above[*later];
      }
    }
  }
  return above;
}

static void add_values(Editor *editor, Words *values, const Inst *first, const Inst *end) {
  for (const Inst *inst = first; inst < end && !opcode_is_terminator(inst->opcode); inst++)
    if (inst->type && edit_def(editor, inst->type)->opcode != OpTypeVoid) vec_push(editor->arena, *values, inst->id);
}

Words edit_values_at(Editor *editor, const Inst *inst) {
  const Index *index = editor->index;
  const Inst *function = edit_function_of(inst), *label = inst;
  Words values = {0}, blocks = {0};
  uint64_t *seen = bits_new(editor->arena, index->inst_count);
  for (const Inst *user = function; user->opcode != OpFunctionEnd; user++) {
    for (uint32_t at = 1; at < user->word_count; at++) {
      const Inst *used = index_def(index, kind_is_id(index_kinds(index, user)[at]) ? user->words[at] : 0);
      if (used->type && !edit_is_code(editor, used) && bits_add(seen, index_number(index, used)))
        add_values(editor, &values, used, used + 1);
    }
  }
  for (const Inst *parameter = function + 1; parameter->opcode == OpFunctionParameter; parameter++)
    vec_push(editor->arena, values, parameter->id);
  while (label > function && label->opcode != OpLabel) label--;
  uint32_t *above = find_dominators(editor, function, inst);
  for (uint32_t block = index_number(index, label); block; block = above[block]) vec_push(editor->arena, blocks, block);
  while (blocks.count && label > function) add_values(editor, &values, &index->insts[vec_pop(blocks)], inst);
  return values;
}
