#include "text/instruction.h"

/* No word prints longer than this, with its colours, unless it is a mask. */
enum { WORD_ROOM = NAME_ROOM + 16, MASK_BIT_ROOM = 256 };

static size_t room_for(const Inst *inst) { return (inst->word_count + 1u) * WORD_ROOM; }

/* Up to OPCODE_COLUMN spaces. */
static inline char *put_indent(char *out, size_t count) { return (char *)memset(out, ' ', OPCODE_COLUMN + 1) + count; }

static char *put_number(char *out, const Printer *printer, NumberType type, const uint32_t *words) {
  out = put_color(out, printer, COLOR_RED);
  if (type.format != NUMBER_OPAQUE) return put_color(number_print(out, type, words), printer, COLOR_RESET);
  for (uint32_t i = 0; i < number_word_count(type); i++) out = number_print_word(put(out, i ? " !" : "!"), words[i]);
  return put_color(out, printer, COLOR_RESET);
}

static char *put_string(char *out, const Printer *printer, const char *string) {
  out = put_color(put(out, "\""), printer, COLOR_GREEN);
  for (;;) {
    size_t plain = strcspn(string, "\"\\");
    out = put_bytes(out, string, plain);
    string += plain;
    if (!*string) return put(put_color(out, printer, COLOR_RESET), "\"");
    *out++ = '\\';
    *out++ = *string++;
  }
}

static char *put_mask(char *out, const Printer *printer, const Inst *inst, uint32_t kind, uint32_t mask) {
  if (!mask) return grammar_find(kind, 0) ? put_entry(out, grammar_find(kind, 0)) : put(out, "!0");
  commit(printer->text, out);
  out = make_room(printer->text, room_for(inst) + count_ones(mask) * MASK_BIT_ROOM);
  for (; mask; mask &= mask - 1) out = put(put_entry(out, grammar_find(kind, mask & -mask)), "|");
  return out - 1;
}

/* The rest of an instruction that has an unknown set, as words that assemble again. */
COLD static char *put_raw_words(char *out, const Inst *inst, const uint32_t *first) {
  for (const uint32_t *word = first; word != inst->words + inst->word_count; word++)
    out = number_print_word(put(out, word == first ? "!" : " !"), *word);
  return out;
}

static char *put_extended_instruction(char *out, ExtSet set, uint32_t number) {
  /* Other assemblers know DebugBreak only by its number. */
  const GrammarEntry *entry = set == SET_DEBUG_BREAK ? NULL : grammar_find(grammar_set_table(set), number);
  return entry ? put_entry(out, entry) : number_print_word(out, number);
}

static NumberType literal_type(const Index *index, const Inst *inst) {
  const Inst *type = inst->opcode == OpSwitch ? index_type_of(index, inst->words[1]) : index_def(index, inst->type);
  return number_type_declared(type->words);
}

NOINLINE static char *put_literal(char *out, const Printer *printer, const Inst *inst, uint32_t kind,
                                  const uint32_t *word) {
  if (kind_is_mask(kind)) return put_mask(out, printer, inst, kind, *word);
  switch (kind) {
    case KindLiteralInteger:
      return put_color(number_print_word(put_color(out, printer, COLOR_RED), *word), printer, COLOR_RESET);
    case KindLiteralFloat: return put_number(out, printer, (NumberType){NUMBER_FLOAT32, 32}, word);
    case KindLiteralContextDependentNumber:
      if (!printer->color && inst->type && is_short_count(index_def(printer->index, inst->type), *word))
        return number_print_word(out, *word);
      return put_number(out, printer, literal_type(printer->index, inst), word);
    case KindLiteralString:
      if (inst->opcode == OpExtInstImport && !inst->set) return put_raw_words(out, inst, word);
      return put_string(out, printer, (const char *)word);
    case KindLiteralExtInstInteger:
      if (!inst->set) return put_raw_words(out, inst, word);
      return put_extended_instruction(put_color(out, printer, COLOR_RED), inst->set, *word);
    case KindLiteralSpecConstantOpInteger:
      return put(put_color(out, printer, COLOR_RED), opcode_name(*word) + strlen("Op"));
    default: return put_entry(out, grammar_find(kind, *word));
  }
}

static ALWAYS_INLINE char *put_operand(char *out, const Printer *printer, const Inst *inst, uint32_t kind,
                                       const uint32_t *word) {
  if (kind_is_use(kind))
    out = put_name(put(put_color(put(out, " "), printer, COLOR_YELLOW), "%"), printer->names, *word);
  else if (kind > KindIdResult)
    out = put_literal(put(out, " "), printer, inst, kind, word);
  return kind > KindIdResult ? put_color(out, printer, COLOR_RESET) : out;
}

static char *put_operands(char *out, const Printer *printer, const Inst *inst, uint32_t first) {
  const uint8_t *kinds = index_kinds(printer->index, inst);
  for (uint32_t at = first; at < inst->word_count; at++)
    out = put_operand(out, printer, inst, kinds[at], inst->words + at);
  return out;
}

void print_operands(const Printer *printer, const Inst *inst, uint32_t first) {
  commit(printer->text, put_operands(make_room(printer->text, room_for(inst)), printer, inst, first));
}

/* The = goes right before the column, if the id is short enough. */
static inline char *put_result_indent(char *out, size_t length, size_t column) {
  return put_indent(out, column - MIN(column, length + strlen("% = ")));
}

static char *put_result(char *out, const Printer *printer, uint32_t id, uint32_t column) {
  out = put_color(out, printer, COLOR_BLUE);
  out = put_result_indent(out, (size_t)(put_name(out, printer->names, id) - out), column);
  return put(put_color(put_name(put(out, "%"), printer->names, id), printer, COLOR_RESET), " = ");
}

void print_instruction(const Printer *printer, const Inst *inst, uint32_t column, uint32_t nesting) {
  char *out = make_room(printer->text, room_for(inst) + column + nesting);
  out = inst->id ? put_result(out, printer, inst->id, column) : put_indent(out, column);
  if (nesting) out = put_spaces(out, nesting);
  out = put_entry(out, grammar_opcode(inst->opcode));
  commit(printer->text, put_operands(out, printer, inst, 1));
}

/* ---- Plain lines ----
 * Nearly all text is printed with neither colour nor comments, from a module whose ids are dense. This does just that,
 * with what it needs of the names in locals, which stay in registers while characters are stored. */

typedef struct DenseNames {
  const uint32_t *places; /* NULL where ids go by their numbers */
  const char *pool;
} DenseNames;

static ALWAYS_INLINE char *put_plain_id(char *out, DenseNames names, bool has_names, uint32_t id) {
  if (!has_names || !names.places[id]) return number_print_word(out, id);
  const Name *name = name_in_pool(names.pool, names.places[id]);
  return put_padded(out, name->text, name->length);
}

static ALWAYS_INLINE char *put_plain_result(char *out, DenseNames names, bool has_names, uint32_t id, size_t column) {
  if (has_names && names.places[id]) {
    const Name *name = name_in_pool(names.pool, names.places[id]);
    size_t length = name->length;
    out = put_padded(put(put_result_indent(out, length, column), "%"), name->text, length);
  } else {
    size_t length = id < 1000 ? short_decimals[id] >> 24 : (size_t)(number_print_word(out, id) - out);
    out = number_print_word(put(put_result_indent(out, length, column), "%"), id);
  }
  return (char *)memcpy(out, " = ", 4) + 3;
}

static ALWAYS_INLINE char *put_plain_operands(char *out, const Printer *printer, DenseNames names, bool has_names,
                                              const Inst *inst, const uint32_t *word) {
  const uint32_t *words = inst->words;
  size_t leading_ids = inst->leading_ids;
  if (leading_ids != IDS_ANYWHERE)
    for (const uint32_t *last = words + leading_ids; word <= last; word++)
      out = put_plain_id(put(out, " %"), names, has_names, *word);
  const uint32_t *end = words + inst->word_count;
  if (word == end) return out;
  for (const uint8_t *kinds = printer->index->kinds + (word - printer->index->words); word != end; word++) {
    uint32_t kind = *kinds++;
    if (kind >= KIND_FIRST_VALUE_ENUM)
      out = put_entry(put(out, " "), grammar_find(kind, *word));
    else if (kind == KindLiteralInteger)
      out = number_print_word(put(out, " "), *word);
    else if (kind > KindLiteralInteger)
      out = put_literal(put(out, " "), printer, inst, kind, word);
    else if (kind)
      out = put_plain_id(put(out, " %"), names, has_names, *word);
    else if (leading_ids != IDS_ANYWHERE) /* the rest of a string */
      break;
  }
  return out;
}

static ALWAYS_INLINE const Inst *print_lines_with(const Printer *printer, DenseNames names, bool has_names,
                                                  const Inst *inst, const Inst *end, size_t column) {
  Text *text = printer->text;
  char *out = text->items + text->count;
  for (; inst != end && !inst->unknown; inst++) {
    size_t opcode = inst->opcode;
    if (UNLIKELY(room_for(inst) + 2 * (size_t)BLOCK_BYTES > (size_t)(text->items + text->capacity - out))) break;
    const uint32_t *word = inst->words + 1;
    if (inst->id) {
      if (UNLIKELY(opcode == OpExtInstImport) && !inst->set) break;
      out = put_plain_result(out, names, has_names, inst->id, column);
      word++;
    } else {
      out = put_indent(out, column);
    }
    size_t length = opcode < SPELT_OPCODES ? grammar_opcode_texts[opcode].length : 0;
    out = UNLIKELY(!length) ? put_entry(out, grammar_opcode((uint32_t)opcode))
                            : (char *)memcpy(out, &grammar_opcode_texts[opcode], sizeof(OpcodeText)) + length;
    if (inst->type) {
      out = put_plain_id(put(out, " %"), names, has_names, inst->type);
      word++;
    }
    out = put(put_plain_operands(out, printer, names, has_names, inst, word), "\n");
  }
  commit(text, out);
  return inst;
}

const Inst *print_plain_lines(const Printer *printer, const Inst *inst, const Inst *end, uint32_t column) {
  const Names *names = printer->names;
  return names ? print_lines_with(printer, (DenseNames){names->dense, names->pool.items}, true, inst, end, column)
               : print_lines_with(printer, (DenseNames){0}, false, inst, end, column);
}
