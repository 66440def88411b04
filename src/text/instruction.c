#include "text/instruction.h"

/* No word prints longer than this, with its colours, unless it is a mask. */
enum { WORD_ROOM = NAME_ROOM + 16, MASK_BIT_ROOM = 256 };

static size_t room_for(const Inst *inst) { return (inst->word_count + 1u) * WORD_ROOM; }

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

static char *put_literal(char *out, const Printer *printer, const Inst *inst, uint32_t kind, const uint32_t *word) {
  if (kind_is_mask(kind)) return put_mask(out, printer, inst, kind, *word);
  switch (kind) {
    case KindLiteralInteger:
      return put_color(number_print_word(put_color(out, printer, COLOR_RED), *word), printer, COLOR_RESET);
    case KindLiteralFloat: return put_number(out, printer, (NumberType){NUMBER_FLOAT32, 32}, word);
    case KindLiteralContextDependentNumber: return put_number(out, printer, literal_type(printer->index, inst), word);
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

/* The printer is also passed by value, which keeps its fields in registers while characters are stored. */
static ALWAYS_INLINE char *put_operands(char *out, const Printer *printer, Printer copy, const Inst *inst,
                                        uint32_t first) {
  const uint8_t *kinds = index_kinds(copy.index, inst);
  const uint32_t *words = inst->words;
  for (size_t at = first, count = inst->word_count; at < count; at++) {
    uint32_t kind = kinds[at];
    if (kind <= KindIdResult) continue;
    if (kind_is_id(kind)) {
      out = put_name(put(out, copy.color ? " " COLOR_YELLOW "%" : " %"), copy.names, words[at]);
    } else {
      out = put_literal(put(out, " "), printer, inst, kind, words + at);
    }
    out = put_color(out, &copy, COLOR_RESET);
  }
  return out;
}

void print_operands(const Printer *printer, const Inst *inst, uint32_t first) {
  commit(printer->text, put_operands(make_room(printer->text, room_for(inst)), printer, *printer, inst, first));
}

static ALWAYS_INLINE char *put_result(char *out, const Printer *printer, uint32_t id, uint32_t column) {
  out = put_color(out, printer, COLOR_BLUE);
  if (column) {
    const Name *name = names_find(printer->names, id);
    size_t length = strlen("% = ") + (name ? name->length : (size_t)(number_print_word(out, id) - out));
    out = put_spaces(out, column - MIN(column, length));
  }
  return put(put_color(put_name(put(out, "%"), printer->names, id), printer, COLOR_RESET), " = ");
}

static ALWAYS_INLINE void print_with(const Printer *printer, bool color, const Inst *inst, uint32_t column,
                                     uint32_t nesting) {
  Printer copy = {printer->text, printer->index, printer->names, color};
  char *out = make_room(printer->text, room_for(inst) + column + nesting);
  out = inst->id ? put_result(out, &copy, inst->id, column) : put_spaces(out, column);
  if (nesting) out = put_spaces(out, nesting);
  out = put_entry(out, &grammar_entries[grammar_opcode_entries[inst->opcode]]);
  commit(printer->text, put_operands(out, printer, copy, inst, 1));
}

/* Plain text gets a copy of the code without the tests for colour. */
void print_instruction(const Printer *printer, const Inst *inst, uint32_t column, uint32_t nesting) {
  if (UNLIKELY(printer->color)) {
    print_with(printer, true, inst, column, nesting);
  } else {
    print_with(printer, false, inst, column, nesting);
  }
}
