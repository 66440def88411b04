/* What a compiler left in a module: source files, entry points and its own command line. */
#include "inspect/inspect.h"

enum { LONGEST_FILE_NAME = 200 };

typedef struct Collector {
  Arena *arena;
  const Index *index;
  EmbeddedList list;
  Map by_name;      /* to 1 + a source's position in the list */
  Map file_names;   /* to the last number that was put before this name */
  Text source;      /* the one being read */
  uint32_t reading; /* 1 + its position, or 0 */
  uint32_t unnamed_count;
} Collector;

/* The last part of a path, as a name that cannot lead out of a folder on any system. */
static char *plain_file_name(Arena *arena, const char *path) {
  for (const char *at = path; *at; at++)
    if (*at == '/' || *at == '\\') path = at + 1;
  size_t length = strlen(path), kept = MIN(length, LONGEST_FILE_NAME);
  if (strspn(path, ". ") == length) return arena_printf(arena, "unnamed");
  char *name = arena_copy(arena, path + length - kept, kept + 1);
  for (char *at = name; *at; at++)
    if ((unsigned char)*at < ' ' || strchr("\x7F:*?\"<>|", *at)) *at = '_';
  return name;
}

/* Some file systems ignore case. */
static uint64_t hash_ignoring_case(const char *name) {
  uint64_t hash = 0;
  for (; *name; name++) hash = hash_mix(hash + 1, (unsigned char)*name | 0x20u);
  return hash;
}

static const char *unique_file_name(Collector *collector, const char *path) {
  const char *plain = plain_file_name(collector->arena, path), *name = plain;
  uint64_t key = hash_ignoring_case(plain);
  uint32_t number = map_get(&collector->file_names, key);
  while (map_get(&collector->file_names, hash_ignoring_case(name)))
    name = arena_printf(collector->arena, "%u-%s", ++number, plain);
  if (number) map_put(collector->arena, &collector->file_names, key, number);
  map_put(collector->arena, &collector->file_names, hash_ignoring_case(name), 1);
  return name;
}

static void end_source(Collector *collector) {
  if (collector->reading) collector->list.items[collector->reading - 1].text = text_string(&collector->source);
  collector->reading = 0;
}

/* A file may be declared more than once; the first declaration with text counts. */
static void begin_source(Collector *collector, const char *name) {
  end_source(collector);
  if (!name || !*name) name = arena_printf(collector->arena, "unnamed-%u.hlsl", collector->unnamed_count++);
  uint64_t key = hash_bytes(name, strlen(name));
  uint32_t place;
  while ((place = map_get(&collector->by_name, key)) && strcmp(collector->list.items[place - 1].name, name) != 0) key++;
  if (!place) {
    SpryEmbedded source = {SPRY_EMBEDDED_SOURCE, name, "", unique_file_name(collector, name)};
    vec_push(collector->arena, collector->list, source);
    place = collector->list.count;
    map_put(collector->arena, &collector->by_name, key, place);
  }
  if (!*collector->list.items[place - 1].text) collector->reading = place;
  collector->source = (Text){.arena = collector->arena};
}

static void add_text(Collector *collector, const char *text) {
  if (collector->reading && text) text_add(&collector->source, text);
}

static void add_item(Collector *collector, SpryEmbeddedKind kind, const char *name, const char *text) {
  if (text && *text) vec_push(collector->arena, collector->list, (SpryEmbedded){kind, name, text, NULL});
}

static void collect_debug_instruction(Collector *collector, const Inst *inst) {
  const Index *index = collector->index;
  if (is_debug_instruction(inst, ShaderDebugSource)) {
    begin_source(collector, string_of(index, inst->words[5]));
    add_text(collector, string_of(index, inst_word(inst, 6)));
  } else if (is_debug_instruction(inst, ShaderDebugSourceContinued)) {
    add_text(collector, string_of(index, inst_word(inst, 5)));
  } else if (is_debug_instruction(inst, ShaderDebugEntryPoint)) {
    add_item(collector, SPRY_EMBEDDED_COMMAND, NULL, string_of(index, inst_word(inst, 8)));
  }
}

EmbeddedList inspect_embedded(Job *job, const Index *index) {
  Collector collector = {.arena = &job->arena, .index = index};
  for (const Inst *inst = index->insts, *end = inst + index->inst_count; inst != end; inst++) {
    switch (inst->opcode) {
      case OpSource:
        begin_source(&collector, string_of(index, inst_word(inst, 3)));
        if (inst->word_count > 4) add_text(&collector, inst_string(inst, 4));
        break;
      case OpSourceContinued: add_text(&collector, inst_string(inst, 1)); break;
      case OpEntryPoint:
        add_item(&collector, SPRY_EMBEDDED_ENTRY_POINT, inst_string(inst, 3),
                 grammar_name(KindExecutionModel, inst->words[1]));
        break;
      case OpModuleProcessed: add_item(&collector, SPRY_EMBEDDED_COMMAND, NULL, inst_string(inst, 1)); break;
      default: collect_debug_instruction(&collector, inst);
    }
  }
  end_source(&collector);
  return collector.list;
}
