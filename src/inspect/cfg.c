/* Nodes are named by number, and labelled with friendly names, whose characters mean nothing to DOT. Code and source
 * lines are escaped. */
#include "inspect/inspect.h"
#include "text/disassemble.h"
#include "text/places.h"

enum { LONGEST_LABEL_LINE = 160 };

/* What a block's node shows beyond its name. */
typedef struct BlockDetails {
  Arena *arena;
  bool shows_code, shows_lines;
  PlaceFinder finder;
  Map line_at; /* from a file's hash and a line's number to 1 + a position in `lines` */
  Vec(const char *) lines;
  Text scratch;
} BlockDetails;

static uint64_t source_line_key(uint64_t file_hash, uint32_t line) { return hash_mix(hash_mix(0, file_hash), line); }

/* Compilers put lines of their own before the source, and then a #line. */
static void find_source_lines(BlockDetails *details, const SpryEmbedded *source) {
  uint64_t file_hash = hash_bytes(source->name, strlen(source->name));
  uint32_t number = 1;
  for (const char *at = source->text; *at; at += strcspn(at, "\n"), at += *at != '\0') {
    vec_push(details->arena, details->lines, at);
    map_put(details->arena, &details->line_at, source_line_key(file_hash, number++), details->lines.count);
    if (strncmp(at, "#line ", 6) != 0) continue;
    number = 0;
    for (const char *digit = at + 6; *digit >= '0' && *digit <= '9'; digit++)
      number = 10 * number + (uint32_t)(*digit - '0');
  }
}

/* One line of a label, set to the left. */
static void print_label_line(Text *text, const char *line, size_t length) {
  size_t shown = MIN(length, LONGEST_LABEL_LINE);
  while (shown && shown < length && (line[shown] & 0xC0) == 0x80) shown--;
  for (const char *at = line; at != line + shown; at++) {
    if (*at == '"' || *at == '\\') text_add_char(text, '\\');
    text_append(text, (unsigned char)*at < ' ' ? " " : at, 1);
    if (*at == '&') text_add(text, "amp;");
  }
  text_add(text, shown < length ? " ...\\l" : "\\l");
}

static void print_source_line(Text *text, BlockDetails *details, SourcePlace place) {
  uint64_t key = source_line_key(hash_bytes(place.file, strlen(place.file)), place.line);
  uint32_t position = map_get(&details->line_at, key);
  const char *source = position ? details->lines.items[position - 1] : "";
  source += strspn(source, " \t");
  int length = (int)MIN(strcspn(source, "\r\n"), LONGEST_LABEL_LINE);
  details->scratch.count = 0;
  text_printf(&details->scratch, "%.*s:%u%s%.*s", LONGEST_LABEL_LINE, place.file, place.line, length ? ": " : "",
              length, source);
  print_label_line(text, details->scratch.items, details->scratch.count);
}

static void print_block_details(Text *text, BlockDetails *details, const Names *names, const Inst *label) {
  const Index *index = details->finder.index;
  SourcePlace shown = {0};
  text_add(text, "\\n");
  for (const Inst *inst = label + 1; inst != index->insts + index->inst_count && inst->opcode != OpLabel; inst++) {
    SourcePlace place = details->shows_lines ? places_find(&details->finder, inst) : shown;
    if (inst->opcode == OpLine || inst->opcode == OpNoLine || set_is_debug_info(inst->set)) continue;
    if (place.file && (place.file != shown.file || place.line != shown.line)) print_source_line(text, details, place);
    shown = place;
    if (details->shows_code) {
      details->scratch.count = 0;
      text_add(&details->scratch, details->shows_lines ? "    " : "");
      disassemble_instruction(&details->scratch, index, names, inst);
      print_label_line(text, details->scratch.items, details->scratch.count);
    }
    if (opcode_is_terminator(inst->opcode)) break;
  }
}

static BlockDetails block_details_wanted(Job *job, const Index *index) {
  BlockDetails details = {&job->arena,
                          job_option(job, SPRY_OPTION_CFG_CODE),
                          job_option(job, SPRY_OPTION_CFG_LINES),
                          {index},
                          .scratch.arena = &job->arena};
  if (!details.shows_lines) return details;
  details.finder = places_begin(&job->arena, index);
  EmbeddedList list = inspect_embedded(job, index);
  vec_each (SpryEmbedded, item, list)
    if (item->kind == SPRY_EMBEDDED_SOURCE) find_source_lines(&details, item);
  return details;
}

static void print_edge(Text *text, uint32_t from, uint32_t to, const char *attributes) {
  text_printf(text, "%u -> %u%s;\n", from, to, attributes);
}

static void print_node(Text *text, BlockDetails *details, const Names *names, const Inst *label, uint32_t entry_of) {
  bool has_details = details->shows_code || details->shows_lines;
  text_printf(text, "%u [label=\"", label->id);
  names_print(text, names, label->id);
  if (entry_of) {
    text_add(text, "\nFn ");
    names_print(text, names, entry_of);
    text_add(text, " entry");
  }
  if (has_details) print_block_details(text, details, names, label);
  text_add(text, has_details ? "\", shape=box, fontname=monospace];\n" : entry_of ? "\", shape=box];\n" : "\"];\n");
}

static void print_legend(Text *text, const char *edge, const char *style) {
  text_printf(text, "legend_%s_src [shape=plaintext, label=\"\"];\n", edge);
  text_printf(text, "legend_%s_dest [shape=plaintext, label=\"\"];\n", edge);
  text_printf(text, "legend_%s_src -> legend_%s_dest [label=\" %s\",style=%s];\n", edge, edge, edge, style);
}

void inspect_cfg(Job *job, Text *text, const Index *index) {
  const Names *names = names_build(&job->arena, index);
  BlockDetails details = block_details_wanted(job, index);
  text_add(text, "digraph {\n");
  print_legend(text, "merge", "dashed");
  print_legend(text, "continue", "dotted");
  uint32_t entry_of = 0, label = 0;
  const Inst *merge = NULL;
  for (const Inst *inst = index->insts, *end = inst + index->inst_count; inst != end; inst++) {
    if (inst->opcode == OpFunction) {
      entry_of = inst->id;
    } else if (inst->opcode == OpLabel) {
      print_node(text, &details, names, inst, entry_of);
      label = inst->id;
      entry_of = 0;
      merge = NULL;
    } else if (inst->opcode == OpSelectionMerge || inst->opcode == OpLoopMerge) {
      merge = inst;
    } else if (label && opcode_is_terminator(inst->opcode)) {
      for (uint32_t at = 0; (at = next_branch_target(index, inst, at));) print_edge(text, label, inst->words[at], "");
      if (merge) print_edge(text, label, merge->words[1], " [style=dashed]");
      if (merge && merge->opcode == OpLoopMerge) print_edge(text, label, merge->words[2], " [style=dotted]");
      label = 0;
    }
  }
  text_add(text, "}\n");
}
