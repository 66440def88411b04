#include "text/assemble.h"

#include "grammar/grammar.h"
#include "grammar/target.h"
#include "text/plain_assembly.h"

enum {
  GENERATOR_WORD = 7 << 16, /* the registered id of assemblers of this syntax, so that stored output stays the same */
  TYPICAL_BYTES_PER_WORD = 8,
  LONGEST_OPCODE_NAME = 255,
};

/* The instruction being assembled. Symbols are held by position, since their array moves. */
typedef struct Pending {
  const GrammarEntry *entry;
  Token opcode, result_name;
  uint32_t start; /* in the words */
  uint32_t type, result, first_use;
  bool raw; /* a ! word has set the grammar aside */
} Pending;

typedef struct Assembler {
  Lexer lexer;
  Symbols symbols;
  Words words;
  Arena *arena;
  uint8_t version;
  Pending inst;
} Assembler;

static const NumberType word_type = {NUMBER_UNSIGNED, 32}, float_type = {NUMBER_FLOAT32, 32};

static inline void emit(Assembler *as, uint32_t word) { vec_push(as->arena, as->words, word); }
static inline Symbol *symbol_at(const Assembler *as, uint32_t position) { return &as->symbols.all.items[position]; }

COLD static _Noreturn void fail_on(const Assembler *as, Token token, const char *cause) {
  lexer_fail(&as->lexer, token.start, "%s %s", lexer_describe(&as->lexer, token), cause);
}

COLD static _Noreturn void fail_expecting(const Assembler *as, const char *expected) {
  Token token = as->lexer.token;
  lexer_fail(&as->lexer, token.start, "expected %s, but found %s", expected, lexer_describe(&as->lexer, token));
}

COLD static _Noreturn void fail_on_name(const Assembler *as, Token token, uint32_t table) {
  const char *member = table >= TABLE_FIRST_SET ? "an instruction of" : "a value of";
  fail_on(as, token, arena_printf(as->arena, "is not %s %s", member, grammar_table_name(table)));
}

COLD static _Noreturn void fail_on_missing(const Assembler *as, uint32_t kind) {
  const char *what = kind_is_id(kind) ? "id" : grammar_table_name(kind);
  fail_expecting(as, arena_printf(as->arena, "a further operand of %s (%s)", entry_name(as->inst.entry), what));
}

/* ---- Operands: each function here consumes its tokens ---- */

static void advance(Assembler *as) { lexer_advance(&as->lexer); }

static uint32_t emit_symbol(Assembler *as, const Token *token) {
  uint32_t position = symbols_find(&as->symbols, token->start + 1, token->length - 1);
  if (!position) fail_on(as, *token, "is not an id: after the % come letters, digits and underscores");
  emit(as, symbol_at(as, position)->id);
  return position;
}

static uint32_t take_id(Assembler *as) {
  uint32_t position = emit_symbol(as, &as->lexer.token);
  advance(as);
  return position;
}

static void expect_id(Assembler *as) {
  if (as->lexer.token.kind != TOKEN_ID) fail_expecting(as, "an id, which starts with %");
  take_id(as);
}

static uint64_t take_value(Assembler *as, NumberType type) {
  Token token = as->lexer.token;
  uint32_t skipped = token.kind == TOKEN_IMMEDIATE;
  uint64_t bits = 0;
  const char *cause = number_parse(type, token.start + skipped, token.length - skipped, &bits);
  if (cause) fail_on(as, token, cause);
  advance(as);
  return bits;
}

static void take_number(Assembler *as, NumberType type) {
  uint64_t bits = take_value(as, type);
  emit(as, (uint32_t)bits);
  if (type.width > 32) emit(as, (uint32_t)(bits >> 32));
}

static void take_string(Assembler *as) {
  if (as->lexer.token.kind != TOKEN_STRING) fail_expecting(as, "a string in double quotes");
  vec_reserve(as->arena, as->words, as->lexer.token.length / 4 + 2);
  char *bytes = (char *)(as->words.items + as->words.count);
  size_t length = lexer_unquote(&as->lexer, bytes);
  memset(bytes + length, 0, 4);
  as->words.count += (uint32_t)(length / 4 + 1);
  advance(as);
}

/* With no grammar to follow, a token's own form says what it is. */
static void take_raw_operand(Assembler *as) {
  Token token = as->lexer.token;
  if (token.kind == TOKEN_ID) {
    expect_id(as);
  } else if (token.kind == TOKEN_STRING) {
    take_string(as);
  } else if (token.kind == TOKEN_IMMEDIATE) {
    take_number(as, word_type);
  } else if (!strchr("0123456789+-.", *token.start)) {
    fail_expecting(as, "a number, string or id, as all operands after ! or OpUnknown are");
  } else {
    take_number(as, memchr(token.start, '.', token.length) ? float_type : number_integer_type(32, *token.start == '-'));
  }
}

static void take_operands(Assembler *as, const GrammarEntry *entry, uint32_t first);
static void take_operand(Assembler *as, uint32_t kind);

static void take_named(Assembler *as, const GrammarEntry *entry, uint32_t first_operand) {
  emit(as, entry->value);
  advance(as);
  if (entry->operand_count) take_operands(as, entry, first_operand);
}

static const GrammarEntry *find_name(const Assembler *as, uint32_t table, Token token) {
  const GrammarEntry *entry = grammar_find_name(table, token.start, token.length);
  if (!entry) fail_on_name(as, token, table);
  return entry;
}

static void take_mask(Assembler *as, uint32_t kind) {
  uint32_t mask = 0;
  const char *end = as->lexer.token.start + as->lexer.token.length;
  for (Token part = as->lexer.token; part.start <= end; part.start += part.length + 1) {
    const char *bar = memchr(part.start, '|', (size_t)(end - part.start));
    part.length = (uint32_t)((bar ? bar : end) - part.start);
    mask |= find_name(as, kind, part)->value;
  }
  emit(as, mask);
  advance(as);
  for (; mask; mask &= mask - 1) take_operands(as, grammar_find(kind, mask & -mask), 0);
}

static void take_extended_instruction(Assembler *as) {
  Token token = as->lexer.token;
  ExtSet set = symbol_at(as, as->inst.first_use)->set;
  if (!set) fail_on(as, token, "follows an id that no earlier OpExtInstImport defines");
  const GrammarEntry *entry = grammar_find_name(grammar_set_table(set), token.start, token.length);
  if (entry) {
    take_named(as, entry, 0);
  } else if (set_is_non_semantic(set) && *token.start <= '9') {
    take_number(as, word_type);
  } else {
    fail_on_name(as, token, grammar_set_table(set));
  }
  /* A non-semantic set may grow, by instructions and by operands, and all of those are ids. */
  while (set_is_non_semantic(set) && !as->inst.raw && !lexer_between_instructions(&as->lexer))
    take_operand(as, KindIdRef);
}

static void take_spec_constant_operation(Assembler *as) {
  Token token = as->lexer.token;
  char name[LONGEST_OPCODE_NAME] = "Op";
  size_t length = MIN(token.length, sizeof name - 2);
  memcpy(name + 2, token.start, length);
  const GrammarEntry *entry = grammar_find_name(TABLE_OPCODES, name, length + 2);
  if (!entry || !opcode_allowed_in_spec_constant(entry->value))
    fail_on(as, token, "is not an operation that OpSpecConstantOp can use");
  take_named(as, entry, 2);
}

static void take_constant(Assembler *as) {
  const Symbol *type = symbol_at(as, as->inst.type);
  if (!type->is_type || !type->number.format)
    fail_on(as, as->lexer.token, "needs a type that an earlier OpTypeInt or OpTypeFloat defines");
  take_number(as, type->number);
}

static void take_case(Assembler *as) {
  const Symbol *selector = symbol_at(as, as->inst.first_use);
  if (selector->is_type || (selector->number.format != NUMBER_SIGNED && selector->number.format != NUMBER_UNSIGNED))
    fail_on(as, as->lexer.token, "needs a selector that is an integer, defined before the OpSwitch");
  take_number(as, selector->number);
  take_operand(as, KindIdRef);
}

static void take_operand(Assembler *as, uint32_t kind) {
  Pending *inst = &as->inst;
  if (inst->raw) return;
  if (as->lexer.token.kind == TOKEN_IMMEDIATE) {
    take_number(as, word_type);
    inst->raw = true;
    return;
  }
  if (kind == KindLiteralSpecConstantOpInteger && as->lexer.token.kind == TOKEN_OPCODE)
    fail_on(as, as->lexer.token, "must be written here without its Op");
  if (lexer_between_instructions(&as->lexer)) fail_on_missing(as, kind);
  switch (kind) {
    case KindIdResultType:
    case KindIdMemorySemantics:
    case KindIdScope:
    case KindIdRef:
    case KindPairIdRefIdRef: expect_id(as); break;
    case KindLiteralInteger: take_number(as, word_type); break;
    case KindLiteralFloat: take_number(as, float_type); break;
    case KindLiteralString: take_string(as); break;
    case KindLiteralContextDependentNumber: take_constant(as); break;
    case KindLiteralExtInstInteger: take_extended_instruction(as); break;
    case KindLiteralSpecConstantOpInteger: take_spec_constant_operation(as); break;
    case KindPairLiteralIntegerIdRef: take_case(as); break;
    case KindPairIdRefLiteralInteger:
      expect_id(as);
      take_operand(as, KindLiteralInteger);
      break;
    default:
      if (kind_is_mask(kind)) {
        take_mask(as, kind);
      } else {
        take_named(as, find_name(as, kind, as->lexer.token), 0);
      }
  }
}

/* Recurses only as deep as the grammar nests operands. */
static void take_operands(Assembler *as, const GrammarEntry *entry, uint32_t first) {
  Pending *inst = &as->inst;
  const OperandSpec *spec = entry_operands(entry) + first, *end = entry_operands(entry) + entry->operand_count;
  if (inst->raw) return;
  while (spec < end) {
    if (as->lexer.token.kind == TOKEN_ID && spec->kind <= KindIdRef) {
      uint32_t used = take_id(as);
      if (!inst->first_use) inst->first_use = used;
    } else if (spec->quantifier != OPERAND_ONE && lexer_between_instructions(&as->lexer)) {
      return;
    } else {
      take_operand(as, spec->kind);
      /* An extended instruction's own operands replace those that follow here. */
      if (inst->raw || spec->kind == KindLiteralExtInstInteger) return;
    }
    spec += spec->quantifier != OPERAND_MANY;
  }
}

/* ---- Instructions ---- */

static void take_raw_operands(Assembler *as) {
  while (!lexer_between_instructions(&as->lexer)) take_raw_operand(as);
}

static void take_punctuation(Assembler *as, const char *quoted) {
  if (as->lexer.token.length != 1 || *as->lexer.token.start != quoted[1])
    fail_expecting(as, arena_printf(as->arena, "%s, as in OpUnknown(opcode, word count)", quoted));
  advance(as);
}

static void take_unknown_instruction(Assembler *as) {
  const NumberType half_word = {NUMBER_UNSIGNED, 16};
  if (as->inst.result_name.start)
    fail_on(as, as->inst.opcode, "cannot be assigned to an id; give the id among its operands");
  advance(as);
  take_punctuation(as, "'('");
  uint32_t opcode = (uint32_t)take_value(as, half_word);
  take_punctuation(as, "','");
  Token count_token = as->lexer.token;
  uint32_t count = (uint32_t)take_value(as, half_word);
  if (!count) fail_on(as, count_token, "cannot be a word count, which includes the opcode's own word");
  take_punctuation(as, "')'");
  emit(as, count << 16 | opcode);
  while (as->words.count - as->inst.start < count) {
    if (lexer_between_instructions(&as->lexer))
      fail_expecting(as, arena_printf(as->arena, "more operands, to fill the %u words of OpUnknown", count));
    take_raw_operand(as);
  }
}

static void record_type(Assembler *as, Symbol *result, const uint32_t *words) {
  const Pending *inst = &as->inst;
  if (result->is_type) fail_on(as, inst->result_name, "is already defined as a type");
  result->is_type = true;
  result->number = number_type_declared(words);
  uint32_t opcode = inst->entry->value;
  if ((opcode == OpTypeInt || opcode == OpTypeFloat) && (!result->number.format || words[0] >> 16 > 4))
    fail_on(as, inst->opcode, "has the wrong number of operands");
  if (opcode == OpTypeFloat && words[0] >> 16 == 4 && result->number.format == NUMBER_OPAQUE)
    fail_on(as, inst->opcode, "has an encoding that is unknown, or of another width");
}

static void record_import(Assembler *as, Symbol *result, const char *name) {
  if (result->set) fail_on(as, as->inst.result_name, "is already defined as an import");
  result->set = grammar_set_from_import(name);
  if (result->set) return;
  const char *described = lexer_describe(&as->lexer, (Token){name, (uint32_t)strlen(name), TOKEN_WORD});
  lexer_fail(&as->lexer, as->inst.opcode.start, "%s is not a known extended instruction set", described);
}

/* Notes what later literals and extended instructions depend on. */
static void record_result(Assembler *as) {
  const Pending *inst = &as->inst;
  const uint32_t *words = as->words.items + inst->start;
  Symbol *result = symbol_at(as, inst->result);
  const Symbol *type = symbol_at(as, inst->type);
  if (inst->entry->opcode_class == CLASS_TYPE) {
    record_type(as, result, words);
  } else if (inst->entry->value == OpExtInstImport && !inst->raw) {
    record_import(as, result, (const char *)(words + 2));
  } else {
    symbol_take_type(result, type);
  }
}

static void check_opcode(const Assembler *as) {
  const Pending *inst = &as->inst;
  const GrammarEntry *entry = inst->entry;
  if (entry->first_version > as->version && !entry->capability_count && !entry->extension_count)
    fail_on(as, inst->opcode,
            arena_printf(as->arena, "needs SPIR-V 1.%d, but the target is 1.%d", entry->first_version & 0xF,
                         as->version & 0xF));
  bool has_result = entry->flags & ENTRY_HAS_RESULT;
  if (has_result && !inst->result_name.start) fail_on(as, inst->opcode, "has a result, so '%name =' must come first");
  if (!has_result && inst->result_name.start) fail_on(as, inst->opcode, "has no result to assign to an id");
}

static void take_known_instruction(Assembler *as) {
  Pending *inst = &as->inst;
  const GrammarEntry *entry = inst->entry;
  check_opcode(as);
  emit(as, 0);
  advance(as);
  uint32_t taken = 0;
  if (entry->flags & ENTRY_HAS_TYPE) {
    if (as->lexer.token.kind == TOKEN_ID) {
      inst->type = take_id(as);
    } else {
      take_operand(as, KindIdResultType);
      inst->type = symbols_find_id(&as->symbols, vec_last(as->words));
    }
    taken++;
  }
  if (entry->flags & ENTRY_HAS_RESULT) {
    inst->result = emit_symbol(as, &inst->result_name);
    taken++;
  }
  take_operands(as, entry, taken);
  if (inst->raw) take_raw_operands(as);
  uint32_t count = as->words.count - inst->start;
  if (count > MAX_INSTRUCTION_WORDS)
    fail_on(as, inst->opcode, arena_printf(as->arena, "has %u words; an instruction holds at most 65535", count));
  as->words.items[inst->start] = count << 16 | entry->value;
  if (inst->result) record_result(as);
}

COLD static _Noreturn void fail_on_stray_token(const Assembler *as, const GrammarEntry *previous) {
  Token token = as->lexer.token;
  if (token.kind == TOKEN_ID && (*as->lexer.next == '=' || memchr(token.start, '=', token.length)))
    lexer_fail(&as->lexer, token.start, "put a space on each side of the =");
  if (!previous) fail_expecting(as, "an opcode or '%name ='");
  fail_expecting(as, arena_printf(as->arena, "a new instruction after the last operand of %s", entry_name(previous)));
}

static void take_instruction(Assembler *as) {
  const Token *token = &as->lexer.token;
  Pending *inst = &as->inst;
  if (token->kind > TOKEN_RESULT && token->kind != TOKEN_IMMEDIATE) fail_on_stray_token(as, inst->entry);
  *inst = (Pending){.start = as->words.count};
  if (token->kind == TOKEN_IMMEDIATE) {
    take_raw_operands(as);
    return;
  }
  if (token->kind == TOKEN_RESULT) {
    inst->result_name = *token;
    advance(as);
    if (token->kind != TOKEN_OPCODE) fail_expecting(as, "an opcode");
  }
  inst->opcode = *token;
  inst->entry = grammar_find_name(TABLE_OPCODES, token->start, token->length);
  if (inst->entry) {
    take_known_instruction(as);
  } else if (token->length == strlen("OpUnknown") && memcmp(token->start, "OpUnknown", token->length) == 0) {
    take_unknown_instruction(as);
  } else {
    fail_on(as, *token, "is not an opcode");
  }
}

/* ---- The module ---- */

COLD static void note_statement(const Assembler *as, Origin *origin) {
  const Lexer *lexer = &as->lexer;
  uint32_t mark = (uint32_t)lexer->mark_length, byte = mark + (uint32_t)(lexer->token.start - lexer->text);
  Statement place = origin->statements.count ? vec_last(origin->statements) : (Statement){0, mark, 1, 1};
  for (; place.byte != byte; place.byte++) {
    bool ends_line = lexer->text[place.byte - mark] == '\n';
    place.line += ends_line;
    place.column = ends_line ? 1 : place.column + 1;
  }
  place.word = as->words.count;
  vec_push(as->arena, origin->statements, place);
}

COLD static void note_written_names(const Assembler *as, Origin *origin) {
  vec_each (const Symbol, symbol, as->symbols.all) {
    if (!symbol->length) continue;
    const char *name = arena_printf(as->arena, "%.*s", (int)symbol->length, as->lexer.text + symbol->name_at);
    vec_push(as->arena, origin->names, (WrittenName){symbol->id, name});
  }
}

static Words assemble_text(Job *job, const char *text, size_t length, bool preserve_numeric_ids, Origin *origin) {
  ArenaMark mark = arena_mark(&job->scratch);
  Assembler as = {.arena = &job->arena};
  lexer_begin(&as.lexer, job, &job->scratch, text, length);
  symbols_begin(&as.symbols, &job->scratch, &as.lexer, preserve_numeric_ids);
  if (job_option(job, SPRY_OPTION_TARGET) == SPRY_TARGET_ANY) as.version = lexer_stated_version(&as.lexer);
  if (!as.version) as.version = job_target(job)->spirv_version;

  vec_reserve(as.arena, as.words, length / TYPICAL_BYTES_PER_WORD + HEADER_WORDS);
  as.words.count = HEADER_WORDS;
  while (as.lexer.token.kind != TOKEN_END) {
    if (origin)
      note_statement(&as, origin);
    else
      assemble_plain_instructions(&as.lexer, &as.symbols, &as.words, as.version);
    take_instruction(&as);
  }
  if (origin) note_written_names(&as, origin);
  const uint32_t header[HEADER_WORDS] = {SPIRV_MAGIC, version_to_word(as.version), GENERATOR_WORD, as.symbols.bound};
  memcpy(as.words.items, header, sizeof header);
  arena_rewind(&job->scratch, mark);
  return as.words;
}

Words assemble_module(Job *job, const char *text, size_t length, bool preserve_numeric_ids) {
  return assemble_text(job, text, length, preserve_numeric_ids, NULL);
}

Words assemble_with_origin(Job *job, const char *text, size_t length, Origin *origin) {
  return assemble_text(job, text, length, job_option(job, SPRY_OPTION_PRESERVE_NUMERIC_IDS), origin);
}
