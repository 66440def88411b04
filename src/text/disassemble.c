/* The layout of the text: the header, indentation and comments. Users keep this text in their tests, so every space of
 * it is part of the interface. */
#include "text/disassemble.h"

#include "text/block_order.h"
#include "text/instruction.h"

enum { FIRST_COMMENT_COLUMN = 50, WIDEST_KEPT_COMMENT_COLUMN = 256, TYPICAL_BYTES_PER_WORD = 14 };

typedef enum Section { SECTION_NONE, SECTION_DEBUG, SECTION_ANNOTATIONS, SECTION_TYPES } Section;

/* The OpDecorate instructions printed so far, as lists by 1 + instruction number. */
typedef struct DecorationLinks {
  uint32_t first, last; /* on a definition */
  uint32_t next;        /* on an OpDecorate */
} DecorationLinks;

typedef struct Listing {
  Printer printer;
  const Job *job;
  Arena *scratch;
  uint32_t style;
  uint32_t indent;
  uint32_t comment_column; /* of the previous line, or 0 */
  uint32_t titled_sections;
  DecorationLinks *decorations;
} Listing;

uint32_t disassemble_style(const Job *job) {
  static const uint8_t options[] = {SPRY_OPTION_COLOR,   SPRY_OPTION_NO_INDENT,     SPRY_OPTION_NO_HEADER,
                                    SPRY_OPTION_RAW_IDS, SPRY_OPTION_NESTED_INDENT, SPRY_OPTION_REORDER_BLOCKS,
                                    SPRY_OPTION_OFFSETS, SPRY_OPTION_COMMENTS};
  uint32_t style = 0;
  for (size_t bit = 0; bit < COUNT_OF(options); bit++) style |= job_option(job, options[bit]) ? 1u << bit : 0;
  return style;
}

static void add_spaces(Text *text, uint32_t count) { commit(text, put_spaces(make_room(text, count), count)); }

static void print_unknown(Text *text, const Inst *inst) {
  text_printf(text, "OpUnknown(%u, %u)", inst->opcode, inst->word_count);
  for (uint32_t at = 1; at < inst->word_count; at++) {
    text_add_char(text, ' ');
    text_add_unsigned(text, inst->words[at]);
  }
}

void disassemble_instruction(Text *text, const Index *index, const Names *names, const Inst *inst) {
  if (inst->unknown) {
    print_unknown(text, inst);
  } else {
    print_instruction(&(Printer){text, index, names, false}, inst, 0, 0);
  }
}

void disassemble_header(Text *text, const Index *index) {
  text_add(text, "; SPIR-V\n; Version: 1.");
  text_add_unsigned(text, index->version >> 8 & 0xFF);
  text_add(text, "\n; Generator: ");
  const GrammarGenerator *generator = grammar_generator(index->generator >> 16);
  if (generator) {
    text_add(text, grammar_strings + generator->vendor);
    if (grammar_strings[generator->tool]) text_add_char(text, ' ');
    text_add(text, grammar_strings + generator->tool);
  } else {
    text_printf(text, "Unknown(%u)", index->generator >> 16);
  }
  text_add(text, "; ");
  text_add_unsigned(text, index->generator & 0xFFFF);
  text_add(text, "\n; Bound: ");
  text_add_unsigned(text, index->bound);
  text_add(text, "\n; Schema: ");
  text_add_unsigned(text, index->schema);
  text_add_char(text, '\n');
}

/* ---- Comments ---- */

static Section section_of(uint32_t opcode) {
  const GrammarEntry *entry = grammar_opcode(opcode);
  bool is_intel_media_type =
      (opcode >= OpTypeVmeImageINTEL && opcode <= OpTypeAvcSicResultINTEL) || opcode == OpTypeBufferSurfaceINTEL;
  switch (entry ? entry->opcode_class : CLASS_OTHER) {
    case CLASS_DEBUG: return SECTION_DEBUG;
    case CLASS_ANNOTATION: return opcode == OpDecorationGroup ? SECTION_NONE : SECTION_ANNOTATIONS;
    case CLASS_TYPE: return is_intel_media_type ? SECTION_NONE : SECTION_TYPES;
    default: return SECTION_NONE;
  }
}

/* Titles each function, and the first instruction of each section. */
static void print_title(Listing *listing, const Inst *inst) {
  static const char titles[][34] = {"", "; Debug Information", "; Annotations", "; Types, variables and constants"};
  Text *text = listing->printer.text;
  Section section = section_of(inst->opcode);
  bool is_function = inst->opcode == OpFunction;
  if (!is_function && (!section || listing->titled_sections >> section & 1)) return;
  listing->titled_sections |= 1u << section;
  text_add(text, is_function && listing->style & STYLE_NESTED_INDENT ? "\n\n" : "\n");
  add_spaces(text, listing->indent);
  text_add(text, is_function ? "; Function " : titles[section]);
  if (is_function) names_print(text, listing->printer.names, inst->id);
  text_add_char(text, '\n');
}

static void remember_decoration(Listing *listing, const Inst *decoration) {
  const Index *index = listing->printer.index;
  const Inst *target = index_def(index, decoration->words[1]);
  if (!target->id) return;
  DecorationLinks *links = &listing->decorations[index_number(index, target) + 1];
  uint32_t place = index_number(index, decoration) + 1;
  *(links->last ? &listing->decorations[links->last].next : &links->first) = place;
  links->last = place;
}

static uint32_t visible_length(const char *line, const char *end) {
  uint32_t length = (uint32_t)(end - line);
  for (const char *escape; (escape = memchr(line, '\x1b', (size_t)(end - line)));) {
    const char *last = memchr(escape, 'm', (size_t)(end - escape));
    line = last ? last + 1 : end;
    length -= (uint32_t)(line - escape);
  }
  return length;
}

/* Within a run of commented lines the column only moves right. */
static void open_comment(Listing *listing, uint32_t line_start) {
  Text *text = listing->printer.text;
  uint32_t length = visible_length(text->items + line_start, text->items + text->count);
  uint32_t column = (MAX(MAX(length + 2, FIRST_COMMENT_COLUMN), listing->comment_column) + 3) & ~3u;
  listing->comment_column = MIN(column, WIDEST_KEPT_COMMENT_COLUMN);
  add_spaces(text, column - length);
  text_add_char(text, ';');
}

static void print_offset(const Printer *printer, const Inst *inst) {
  char *out = put(put_color(put(make_room(printer->text, BLOCK_BYTES), " "), printer, COLOR_GREY), "0x");
  uint32_t offset = index_offset(printer->index, inst) * 4;
  for (int shift = 28; shift >= 0; shift -= 4) *out++ = "0123456789abcdef"[offset >> shift & 0xF];
  commit(printer->text, put_color(out, printer, COLOR_RESET));
}

static void print_comment(Listing *listing, const Inst *inst, uint32_t line_start) {
  const Printer *printer = &listing->printer;
  bool has_offset = listing->style & STYLE_OFFSETS, has_id = false;
  uint32_t decoration = 0;
  if (listing->style & STYLE_COMMENTS) {
    if (inst->opcode == OpDecorate) remember_decoration(listing, inst);
    has_id = inst->opcode == OpName;
    decoration = listing->decorations[index_number(printer->index, inst) + 1].first;
  }
  if (!has_offset && !has_id && !decoration) {
    listing->comment_column = 0;
    return;
  }
  open_comment(listing, line_start);
  if (has_offset) print_offset(printer, inst);
  if (has_id) {
    text_add(printer->text, has_offset ? ", id %" : " id %");
    text_add_unsigned(printer->text, inst->words[1]);
  }
  for (bool follows = has_offset; decoration; decoration = listing->decorations[decoration].next, follows = true) {
    if (follows) text_add_char(printer->text, ',');
    print_operands(printer, &printer->index->insts[decoration - 1], 2);
  }
}

/* ---- Lines ---- */

/* Text from the module must not end the comment's line. */
COLD static void print_remark(const Listing *listing, const char *lead, const char *remark) {
  Text *text = listing->printer.text;
  add_spaces(text, listing->indent);
  text_add(text, lead);
  for (; *remark; remark++) text_add_char(text, (unsigned char)*remark < ' ' ? '?' : *remark);
  text_add_char(text, '\n');
}

/* `line` is a key of Index.faults. */
COLD static void print_fault(const Listing *listing, uint32_t line) {
  uint32_t place = map_get(&listing->printer.index->faults, line);
  if (place) print_remark(listing, "; error: ", listing->job->messages.items[place - 1].text);
}

static void print_line(Listing *listing, const Inst *inst, uint32_t nesting) {
  Text *text = listing->printer.text;
  uint32_t line_start = text->count;
  if (UNLIKELY(inst->unknown)) {
    add_spaces(text, listing->indent);
    print_unknown(text, inst);
    if (!listing->printer.index->faults.count) text_add(text, "  ; note: ID bound may be incorrect after reassembly");
    listing->comment_column = 0;
  } else {
    print_instruction(&listing->printer, inst, listing->indent, nesting);
    if (listing->style & (STYLE_OFFSETS | STYLE_COMMENTS)) print_comment(listing, inst, line_start);
  }
  text_add_char(text, '\n');
  if (UNLIKELY(listing->printer.index->faults.count))
    print_fault(listing, index_number(listing->printer.index, inst) + 1);
  if (UNLIKELY(inst->opcode == OpExtInstImport) && !inst->set && !inst->unknown)
    print_remark(listing, "; imports ", inst_string(inst, 2));
}

/* Prints the blocks from a function's first label on, and returns their end. */
static const Inst *print_blocks(Listing *listing, const Inst *first) {
  const Index *index = listing->printer.index;
  const Inst *end = first;
  for (; end != index->insts + index->inst_count && end->opcode != OpFunctionEnd; end++)
    if (listing->style & STYLE_COMMENTS) print_title(listing, end);
  ArenaMark mark = arena_mark(listing->scratch);
  BlockOrder order = block_order(listing->scratch, index, first, end);
  uint32_t step = listing->style & STYLE_NESTED_INDENT ? 2 : 0;
  for (uint32_t i = 0; i < order.count; i++) {
    const TextBlock *block = &order.blocks[listing->style & STYLE_REORDER_BLOCKS ? order.structured[i] : i];
    if (step) text_add_char(listing->printer.text, '\n');
    for (const Inst *inst = block->label; inst != block->end; inst++)
      print_line(listing, inst, step * (block->level + (inst != block->label)));
  }
  arena_rewind(listing->scratch, mark);
  return end;
}

void disassemble_module(Job *job, Text *text, const Index *index, uint32_t style) {
  ArenaMark mark = arena_mark(&job->scratch);
  const Names *names = style & STYLE_RAW_IDS ? NULL : names_build(&job->scratch, index);
  Listing listing = {.printer = {text, index, names, style & STYLE_COLOR},
                     .job = job,
                     .scratch = &job->scratch,
                     .style = style,
                     .indent = style & STYLE_NO_INDENT ? 0 : OPCODE_COLUMN};
  if (style & STYLE_COMMENTS)
    listing.decorations = arena_zeroed_array(&job->scratch, DecorationLinks, index->inst_count + 1);
  vec_reserve(text->arena, *text, (uint64_t)index->word_count * TYPICAL_BYTES_PER_WORD + 16 * NAME_ROOM);
  if (!(style & STYLE_NO_HEADER)) disassemble_header(text, index);
  if (index->faults.count) print_fault(&listing, 0);
  bool is_plain = index->has_dense_ids && !(style & ~(uint32_t)(STYLE_NO_INDENT | STYLE_NO_HEADER | STYLE_RAW_IDS));
  for (const Inst *inst = index->insts, *end = inst + index->inst_count; inst != end;) {
    if (is_plain) inst = print_plain_lines(&listing.printer, inst, end, listing.indent);
    if (inst == end) break;
    if (inst->opcode == OpLabel && style & (STYLE_NESTED_INDENT | STYLE_REORDER_BLOCKS)) {
      inst = print_blocks(&listing, inst);
    } else {
      if (style & STYLE_COMMENTS) print_title(&listing, inst);
      print_line(&listing, inst++, 0);
    }
  }
  if (index->faults.count) print_fault(&listing, index->inst_count + 1);
  arena_rewind(&job->scratch, mark);
}
