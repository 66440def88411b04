#include "text/operands.h"

#include "text/number.h"

/* Ids are most of the text, so they are written in place, between make_room and commit. */
static inline char *make_room(Text *text, size_t size) {
  vec_reserve(text->arena, *text, size);
  return text->items + text->count;
}

static inline void commit(Text *text, const char *end) { text->count = (uint32_t)(end - text->items); }

static inline char *put(char *out, const char *bytes, size_t length) {
  return (char *)memcpy(out, bytes, length) + length;
}

void print_result(const Printer *printer, uint32_t id, uint32_t column) {
  char number[NUMBER_TEXT_SIZE];
  const Name *name = names_find(printer->names, id);
  size_t length = name ? name->length : (size_t)(number_print_word(number, id) - number);
  size_t padding = column - MIN(column, length + strlen("% = "));
  print_color(printer, COLOR_BLUE);
  char *out = make_room(printer->text, padding + 1 + length);
  memset(out, ' ', padding);
  out[padding] = '%';
  commit(printer->text, put(out + padding + 1, name ? name->text : number, length));
  print_color(printer, COLOR_RESET);
  text_add(printer->text, " = ");
}

static inline void print_id(const Printer *printer, uint32_t id) {
  const Name *name = names_find(printer->names, id);
  char *out = make_room(printer->text, sizeof " %" COLOR_YELLOW + (name ? name->length : NUMBER_TEXT_SIZE));
  *out++ = ' ';
  if (UNLIKELY(printer->color)) out = put(out, COLOR_YELLOW, strlen(COLOR_YELLOW));
  *out++ = '%';
  commit(printer->text, name ? put(out, name->text, name->length) : number_print_word(out, id));
}

static void print_number(const Printer *printer, NumberType type, const uint32_t *words) {
  Text *text = printer->text;
  print_color(printer, COLOR_RED);
  if (type.format == NUMBER_OPAQUE) {
    for (uint32_t i = 0; i < number_word_count(type); i++) text_printf(text, "%s!0x%08x", i ? " " : "", words[i]);
  } else {
    commit(text, number_print(make_room(text, NUMBER_TEXT_SIZE), type, words));
  }
  print_color(printer, COLOR_RESET);
}

static void print_string(const Printer *printer, const char *string) {
  Text *text = printer->text;
  text_add_char(text, '"');
  print_color(printer, COLOR_GREEN);
  for (;;) {
    size_t plain = strcspn(string, "\"\\");
    text_append(text, string, plain);
    string += plain;
    if (!*string) break;
    text_add_char(text, '\\');
    text_add_char(text, *string++);
  }
  print_color(printer, COLOR_RESET);
  text_add_char(text, '"');
}

static void print_mask(Text *text, uint32_t kind, uint32_t mask) {
  const GrammarEntry *none = grammar_find(kind, 0);
  if (!mask) text_add(text, none ? entry_name(none) : "!0");
  for (; mask; mask &= mask - 1) {
    text_add(text, grammar_name(kind, mask & -mask));
    if (mask & (mask - 1)) text_add_char(text, '|');
  }
}

static void print_extended_instruction(const Printer *printer, ExtSet set, uint32_t number) {
  /* Other assemblers know DebugBreak only by its number. */
  const GrammarEntry *entry = set == SET_DEBUG_BREAK ? NULL : grammar_find(grammar_set_table(set), number);
  print_color(printer, COLOR_RED);
  if (entry) {
    text_add(printer->text, entry_name(entry));
  } else {
    text_add_unsigned(printer->text, number);
  }
}

static NumberType literal_type(const Index *index, const Inst *inst) {
  const Inst *type = inst->opcode == OpSwitch ? index_type_of(index, inst->words[1]) : index_def(index, inst->type);
  return number_type_declared(type->words);
}

static void print_literal(const Printer *printer, const Inst *inst, uint32_t kind, const uint32_t *word) {
  Text *text = printer->text;
  text_add_char(text, ' ');
  switch (kind) {
    case KindLiteralInteger: print_number(printer, (NumberType){NUMBER_UNSIGNED, 32}, word); break;
    case KindLiteralFloat: print_number(printer, (NumberType){NUMBER_FLOAT32, 32}, word); break;
    case KindLiteralContextDependentNumber: print_number(printer, literal_type(printer->index, inst), word); break;
    case KindLiteralString: print_string(printer, (const char *)word); break;
    case KindLiteralExtInstInteger: print_extended_instruction(printer, inst->set, *word); break;
    case KindLiteralSpecConstantOpInteger:
      print_color(printer, COLOR_RED);
      text_add(text, opcode_name(*word) + strlen("Op"));
      break;
    default:
      if (kind_is_mask(kind)) {
        print_mask(text, kind, *word);
      } else {
        text_add(text, grammar_name(kind, *word));
      }
  }
}

void print_operands(const Printer *printer, const Inst *inst, uint32_t first) {
  const uint8_t *kinds = index_kinds(printer->index, inst);
  const uint32_t *words = inst->words;
  for (uint32_t at = first, count = inst->word_count; at < count; at++) {
    uint32_t kind = kinds[at];
    if (kind_is_use(kind)) {
      print_id(printer, words[at]);
    } else if (kind == KindNone || kind == KindIdResult) {
      continue;
    } else {
      print_literal(printer, inst, kind, words + at);
    }
    print_color(printer, COLOR_RESET);
  }
}
