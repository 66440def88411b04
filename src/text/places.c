#include "text/places.h"

#include "text/disassemble.h"

enum { MAX_SHOWN_BYTES = 1000 };

static SourcePlace place_in_file(const Index *index, uint32_t file_id, uint32_t line) {
  const Inst *file = index_def(index, file_id);
  return file->opcode == OpString ? (SourcePlace){inst_string(file, 2), line} : (SourcePlace){0};
}

static SourcePlace debug_source_place(const Index *index, const Inst *inst, uint32_t source_word) {
  const Inst *source = index_def(index, inst_word(inst, source_word));
  uint32_t line = inst_word(inst, source_word + 1);
  if (inst->set == SET_SHADER_DEBUG)
    line = index_def(index, line)->opcode == OpConstant ? index_def(index, line)->words[3] : 0;
  return place_in_file(index, inst_is_debug(source, ShaderDebugSource) ? inst_word(source, 5) : 0, line);
}

PlaceFinder places_begin(Arena *arena, const Index *index) {
  PlaceFinder finder = {index, index->insts};
  Map *declarations = &finder.declarations;
  for (const Inst *inst = index->insts; inst != index->insts + index->inst_count; inst++) {
    if (!set_is_debug_info(inst->set) || inst->unknown) continue;
    if (inst_is_debug(inst, ShaderDebugGlobalVariable)) map_put(arena, declarations, inst_word(inst, 12), inst->id);
    if ((inst_is_debug(inst, ShaderDebugDeclare) || inst_is_debug(inst, ShaderDebugFunctionDefinition)) &&
        inst_word(inst, 5))
      map_put(arena, declarations, inst_word(inst, 6), inst->words[5]);
    if (inst_is_debug(inst, ShaderDebugFunction) && inst->set != SET_SHADER_DEBUG)
      map_put(arena, declarations, inst_word(inst, 14), inst->id);
  }
  return finder;
}

static void follow_lines_to(PlaceFinder *finder, const Inst *to) {
  const Index *index = finder->index;
  if (to + 1 < finder->next) *finder = (PlaceFinder){index, index->insts, .declarations = finder->declarations};
  for (const Inst *inst = finder->next; inst <= to; finder->next = ++inst) {
    if (inst[-1].opcode == OpFunctionEnd) finder->function = NULL;
    if (opcode_is_terminator(inst[-1].opcode) || inst->opcode == OpNoLine || inst_is_debug(inst, ShaderDebugNoLine))
      finder->line = (SourcePlace){0};
    if (inst->opcode == OpFunction) finder->function = inst;
    /* A global's line says nothing of the function that follows it. */
    if (inst->opcode == OpFunction && inst[-1].opcode != OpLine) finder->line = (SourcePlace){0};
    if (inst->opcode == OpLine) finder->line = place_in_file(index, inst->words[1], inst->words[2]);
    if (inst_is_debug(inst, ShaderDebugLine)) finder->line = debug_source_place(index, inst, 5);
  }
}

SourcePlace places_find(PlaceFinder *finder, const Inst *inst) {
  follow_lines_to(finder, inst);
  const Inst *declaration = index_def(finder->index, inst->id ? map_get(&finder->declarations, inst->id) : 0);
  return set_is_debug_info(declaration->set) ? debug_source_place(finder->index, declaration, 7) : finder->line;
}

/* An instruction can be as long as a shader's source. */
static const char *shortened_for_message(Text *text) {
  if (text->count > MAX_SHOWN_BYTES) {
    for (text->count = MAX_SHOWN_BYTES; (text->items[text->count] & 0xC0) == 0x80 && text->count;) text->count--;
    text_add(text, " ...");
  }
  return text_string(text);
}

void places_fill_message(Job *job, PlaceFinder *finder, const Names *names, const Inst *inst, SpryMessage *message) {
  Arena *arena = &job->arena;
  SourcePlace place = places_find(finder, inst);
  Text text = {.arena = arena};
  disassemble_instruction(&text, finder->index, names, inst);
  message->line = index_number(finder->index, inst) + 1;
  message->offset = index_offset(finder->index, inst);
  message->instruction = shortened_for_message(&text);
  if (finder->function) {
    uint32_t id = finder->function->id;
    /* A bare number keeps its %. */
    message->function = arena_printf(arena, names_find(names, id) ? "%s" : "%%%s", names_lookup(arena, names, id));
  }
  if (!place.file) return;
  message->source_file = arena_printf(arena, "%s", place.file);
  message->source_line = place.line;
}
