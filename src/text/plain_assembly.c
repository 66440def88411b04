/* This makes no tokens: the grammar says what comes next, and a cursor in registers reads just that. A word ends at a
 * blank, so one with other punctuation in it is found in no table, and is left to the lexer. Nothing here reports an
 * error. An instruction that is given up has left nothing behind but its ids, numbered as they would be anyway. */
#include "text/plain_assembly.h"

typedef struct PlainCursor {
  Lexer *lexer;
  Symbols *symbols;
  const char *at;      /* the start of the next word */
  bool is_new_line;    /* a line break comes before it */
  uint32_t *out, *end; /* of the room for words */
} PlainCursor;

/* The operands that are still to come. */
typedef struct OperandRun {
  const OperandSpec *next, *end;
} OperandRun;

static inline OperandRun operands_of(const GrammarEntry *entry) {
  return (OperandRun){entry_operands(entry), entry_operands(entry) + entry->operand_count};
}

/* Steps over the space or the line break that ends a word. Returns false if there is none. Where more blanks or a
 * comment follow, the next operand is not found. */
static ALWAYS_INLINE bool step_past(PlainCursor *cursor, const char *end) {
  cursor->at = end + 1;
  cursor->is_new_line = *end != ' ';
  if (*end == ' ') return true;
  if (UNLIKELY(*end != '\n')) {
    if (memcmp(end, "\r\n", 2) != 0) return false;
    cursor->at++;
  }
  cursor->at = skip_spaces(cursor->at);
  return true;
}

static ALWAYS_INLINE bool is_at_blanks(const PlainCursor *cursor) { return *cursor->at <= ' ' || *cursor->at == ';'; }

static ALWAYS_INLINE Symbol *plain_symbol(const PlainCursor *cursor, uint32_t position) {
  return &cursor->symbols->all.items[position];
}

/* Returns the position of its symbol, or 0. An id with an = behind it starts the next instruction. */
static ALWAYS_INLINE uint32_t read_plain_id(PlainCursor *cursor, bool is_optional) {
  if (*cursor->at != '%') return 0;
  const char *name = cursor->at + 1, *end = find_gap(name);
  if (!step_past(cursor, end) || *cursor->at == '=') return 0;
  if (is_optional && UNLIKELY(is_at_blanks(cursor)) && *lexer_skip_blanks(cursor->lexer, cursor->at) == '=') return 0;
  uint32_t position = symbols_find(cursor->symbols, name, (size_t)(end - name));
  *cursor->out++ = plain_symbol(cursor, position)->id;
  return position;
}

/* A leading 0 would make it octal, and nine digits cannot overflow. */
static ALWAYS_INLINE bool read_plain_integer(PlainCursor *cursor) {
  const char *at = cursor->at, *start = at;
  uint32_t value = 0;
  for (uint32_t digit; (digit = (uint32_t)(unsigned char)*at - '0') <= 9; at++) value = value * 10 + digit;
  if (at - start != 1 && (at == start || at - start > 9 || *start == '0')) return false;
  *cursor->out++ = value;
  return step_past(cursor, at);
}

static ALWAYS_INLINE bool read_plain_constant(PlainCursor *cursor, const Symbol *type) {
  if (!type->is_type || type->number.width != 32) return false;
  bool is_integer = type->number.format == NUMBER_UNSIGNED || type->number.format == NUMBER_SIGNED;
  const char *end = find_gap(cursor->at);
  if (is_integer && end - cursor->at == 1) return read_plain_integer(cursor);
  uint64_t bits;
  if (number_parse(type->number, cursor->at, (size_t)(end - cursor->at), &bits)) return false;
  *cursor->out++ = (uint32_t)bits;
  return step_past(cursor, end);
}

static ALWAYS_INLINE bool read_plain_string(PlainCursor *cursor) {
  if (*cursor->at != '"') return false;
  const char *start = cursor->at + 1;
  size_t length = strcspn(start, "\"\\\r");
  if (start[length] != '"' || length / 4 >= (size_t)(cursor->end - cursor->out)) return false;
  cursor->out[length / 4] = 0;
  memcpy(cursor->out, start, length);
  cursor->out += length / 4 + 1;
  return step_past(cursor, start + length + 1);
}

static ALWAYS_INLINE const GrammarEntry *read_plain_name(PlainCursor *cursor, uint32_t table) {
  const char *start = cursor->at, *end = find_gap(start);
  const GrammarEntry *entry = grammar_find_padded_name(table, start, (size_t)(end - start));
  return entry && step_past(cursor, end) ? entry : NULL;
}

/* An enumerant's own operands can take the place of the run only if they are its last. */
static ALWAYS_INLINE bool read_plain_enumerant(PlainCursor *cursor, uint32_t kind, OperandRun *run) {
  const GrammarEntry *entry = starts_like_opcode(cursor->at) ? NULL : read_plain_name(cursor, kind);
  if (!entry || (entry->operand_count && run->next != run->end)) return false;
  *cursor->out++ = entry->value;
  if (entry->operand_count) *run = operands_of(entry);
  return true;
}

static ALWAYS_INLINE bool read_plain_extended(PlainCursor *cursor, ExtSet set, OperandRun *run) {
  const GrammarEntry *entry =
      set && !starts_like_opcode(cursor->at) ? read_plain_name(cursor, grammar_set_table(set)) : NULL;
  if (!entry) return false;
  *cursor->out++ = entry->value;
  *run = operands_of(entry);
  return true;
}

static ALWAYS_INLINE bool read_plain_literal(PlainCursor *cursor, uint32_t kind, OperandRun *run, uint32_t type,
                                             uint32_t last_id) {
  if (kind_is_enum(kind)) return read_plain_enumerant(cursor, kind, run);
  if (kind == KindLiteralInteger) return read_plain_integer(cursor);
  if (kind == KindLiteralString) return read_plain_string(cursor);
  if (kind == KindLiteralContextDependentNumber) return read_plain_constant(cursor, plain_symbol(cursor, type));
  return kind == KindLiteralExtInstInteger && read_plain_extended(cursor, plain_symbol(cursor, last_id)->set, run);
}

/* Operands that may be left out are taken to end with the line. The next instruction's start will confirm that. */
static ALWAYS_INLINE bool read_plain_operands(PlainCursor *cursor, OperandRun run, uint32_t type) {
  uint32_t last_id = 0;
  while (run.next != run.end) {
    uint32_t kind = run.next->kind, quantifier = run.next->quantifier;
    if (quantifier != OPERAND_ONE && (cursor->is_new_line || is_at_blanks(cursor))) return true;
    if (UNLIKELY(cursor->out == cursor->end)) return false;
    run.next += quantifier != OPERAND_MANY;
    if (kind > KindIdRef && kind != KindPairIdRefIdRef) {
      if (!read_plain_literal(cursor, kind, &run, type, last_id)) return false;
    } else if (!(last_id = read_plain_id(cursor, quantifier != OPERAND_ONE))) {
      return false;
    }
  }
  return true;
}

static ALWAYS_INLINE bool record_plain_type(Symbol *result, const uint32_t *words) {
  uint32_t opcode = words[0] & 0xFFFF;
  bool is_number = opcode == OpTypeInt || opcode == OpTypeFloat;
  NumberType number = is_number ? number_type_declared(words) : (NumberType){0};
  if (result->is_type || number.format == NUMBER_OPAQUE) return false;
  result->is_type = true;
  result->number = number;
  return true;
}

/* An instruction up to its opcode. The entry is NULL if the text does not start like one. */
typedef struct PlainHead {
  const GrammarEntry *entry;
  const char *result; /* its name, without the %; NULL if there is none */
  size_t result_length;
} PlainHead;

static ALWAYS_INLINE PlainHead read_plain_head(PlainCursor *cursor) {
  PlainHead head = {0};
  if (UNLIKELY(*cursor->at != '%' && *cursor->at != 'O')) cursor->at = lexer_skip_blanks(cursor->lexer, cursor->at);
  if (*cursor->at == '%') {
    const char *name = cursor->at + 1, *end = skip_id_characters(name);
    if (memcmp(end, " = O", 4) != 0) return head;
    head = (PlainHead){NULL, name, (size_t)(end - name)};
    cursor->at = end + 3;
  }
  head.entry = read_plain_name(cursor, TABLE_OPCODES);
  return head;
}

/* Sets *declared to the position of the type that the instruction declares, if it does. */
static ALWAYS_INLINE bool read_plain_rest(PlainCursor *cursor, PlainHead head, uint8_t version, uint32_t *declared) {
  const GrammarEntry *entry = head.entry;
  if ((UNLIKELY(entry->first_version > version) && !entry->capability_count) || cursor->end - cursor->out < 3)
    return false;
  uint32_t *words = cursor->out++, type = 0, result = 0, flags = entry->flags;
  OperandRun run = operands_of(entry);
  *words = entry->value;
  if (flags & ENTRY_HAS_RESULT) {
    if (!head.result) return false;
    if (flags & ENTRY_HAS_TYPE) {
      if (!(type = read_plain_id(cursor, false))) return false;
      run.next++;
    } else if (entry->value == OpExtInstImport) {
      return false;
    }
    if (!(result = symbols_find(cursor->symbols, head.result, head.result_length))) return false;
    *cursor->out++ = plain_symbol(cursor, result)->id;
    run.next++;
  } else if (head.result) {
    return false;
  }
  if (!read_plain_operands(cursor, run, type) || cursor->out - words > MAX_INSTRUCTION_WORDS) return false;
  *words |= (uint32_t)(cursor->out - words) << 16;
  if (type) {
    symbol_take_type(plain_symbol(cursor, result), plain_symbol(cursor, type));
  } else if (result && opcode_is_type(*words & 0xFFFF)) {
    *declared = result;
    return record_plain_type(plain_symbol(cursor, result), words);
  }
  return true;
}

void assemble_plain_instructions(Lexer *lexer, Symbols *symbols, Words *words, uint8_t version) {
  PlainCursor cursor = {
      lexer, symbols, lexer->token.start, true, words->items + words->count, words->items + words->capacity};
  const char *start = cursor.at;
  const uint32_t *done = cursor.out;
  for (uint32_t declared = 0;;) {
    const char *next = cursor.at;
    PlainHead head = read_plain_head(&cursor);
    if (!head.entry) {
      /* What follows may belong to the last instruction, so that one is given up too. */
      plain_symbol(&cursor, declared)->is_type = false;
      break;
    }
    start = next;
    done = cursor.out;
    declared = 0;
    if (!read_plain_rest(&cursor, head, version, &declared)) break;
  }
  if (start == lexer->token.start) return;
  words->count = (uint32_t)(done - words->items);
  lexer->next = start;
  lexer_advance(lexer);
}
