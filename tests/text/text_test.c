/* Seeded properties of numbers and of whole modules. The C library, in its default locale, is the judge of floats. */
#include <fenv.h>
#include <math.h>

#include "check.h"
#include "text/assemble.h"
#include "text/disassemble.h"
#include "text/number.h"

static const NumberType float32 = {NUMBER_FLOAT32, 32}, float64 = {NUMBER_FLOAT64, 64};

static const char *print(char *text, NumberType type, uint64_t bits) {
  *number_print(text, type, (const uint32_t[]){(uint32_t)bits, (uint32_t)(bits >> 32)}) = '\0';
  return text;
}

static uint64_t parse(NumberType type, const char *text) {
  uint64_t bits = 0;
  CHECK(!number_parse(type, text, strlen(text), &bits));
  return bits;
}

static void check_round_trip(NumberType type, uint64_t bits) {
  char text[NUMBER_TEXT_SIZE + 1];
  CHECK(parse(type, print(text, type, bits)) == bits);
}

static void test_every_narrow_float(void) {
  static const NumberType types[] = {{NUMBER_FLOAT16, 16}, {NUMBER_BFLOAT16, 16}, {NUMBER_E4M3, 8},
                                     {NUMBER_E5M2, 8},     {NUMBER_E2M3, 6},      {NUMBER_E3M2, 6},
                                     {NUMBER_E2M1, 4},     {NUMBER_E8M0, 8},      {NUMBER_MXINT8, 8}};
  for (size_t i = 0; i < COUNT_OF(types); i++)
    for (uint64_t bits = 0; !(bits >> types[i].width); bits++) check_round_trip(types[i], bits);
}

static void test_integers(uint64_t *seed) {
  for (int i = 0; i < 20000; i++) {
    uint32_t width = 1 + next_random(seed) % 64;
    uint64_t bits = (next_random(seed) & low_bits(width)) >> next_random(seed) % width;
    char ours[NUMBER_TEXT_SIZE + 1], theirs[32];
    snprintf(theirs, sizeof theirs, "%llu", (unsigned long long)bits);
    CHECK(strcmp(print(ours, number_integer_type(width, false), bits), theirs) == 0);
    check_round_trip(number_integer_type(width, false), bits);
    check_round_trip(number_integer_type(width, true), (uint64_t)sign_extend(bits, width));
  }
}

static void test_printing_floats(uint64_t *seed) {
  for (int i = 0; i < 20000; i++) {
    uint64_t bits = next_random(seed) & UINT64_MAX << next_random(seed) % 56;
    uint32_t high = (uint32_t)(bits >> 32);
    char ours[NUMBER_TEXT_SIZE + 1], theirs[40];
    double wide;
    float narrow;
    memcpy(&wide, &bits, sizeof wide);
    memcpy(&narrow, &high, sizeof narrow);
    snprintf(theirs, sizeof theirs, "%.17g", wide);
    CHECK(!isnormal(wide) || strcmp(print(ours, float64, bits), theirs) == 0);
    snprintf(theirs, sizeof theirs, "%.9g", narrow);
    CHECK(!isnormal(narrow) || strcmp(print(ours, float32, high), theirs) == 0);
    check_round_trip(float64, bits);
    check_round_trip(float32, high);
  }
}

static void check_parsed_as_in_c(const char *text) {
  double wide = strtod(text, NULL);
  float narrow = strtof(text, NULL);
  uint64_t bits = 0, wide_bits;
  uint32_t narrow_bits;
  memcpy(&wide_bits, &wide, sizeof wide);
  memcpy(&narrow_bits, &narrow, sizeof narrow);
  CHECK(number_parse(float64, text, strlen(text), &bits) ? isinf(wide) : bits == wide_bits && !isinf(wide));
  CHECK(number_parse(float32, text, strlen(text), &bits) ? isinf(narrow) : bits == narrow_bits && !isinf(narrow));
}

static void test_parsing_floats(uint64_t *seed) {
  char text[1100];
  for (int i = 0; i < 10000; i++) {
    size_t length = 2 + next_random(seed) % (i % 20 ? 24 : 1000);
    for (size_t at = 0; at < length; at++) text[at] = (char)('0' + next_random(seed) % 10);
    text[next_random(seed) % length] = '.';
    int range = i % 2 ? 60 : 700;
    snprintf(text + length, 16, "e%d", (int)(next_random(seed) % (uint64_t)(2 * range)) - range);
    check_parsed_as_in_c(text);
  }
  /* Halfway between two floats, and then past it by a digit far beyond those that are kept. */
  for (int i = 0; i < 1000; i++) {
    double halfway = ldexp((double)(next_random(seed) >> 39 | 1 << 24 | 1), (int)(next_random(seed) % 240) - 150);
    snprintf(text, sizeof text, "%.900e", halfway);
    check_parsed_as_in_c(text);
    strchr(text, 'e')[-1] = '1';
    check_parsed_as_in_c(text);
  }
}

static void test_rounding_mode_has_no_effect(void) {
  char text[NUMBER_TEXT_SIZE + 1];
  fesetround(FE_DOWNWARD);
  CHECK(parse(float32, "0.1") == 0x3DCCCCCD);
  CHECK(strcmp(print(text, float32, 0x3C23D70A), "0.00999999978") == 0);
  fesetround(FE_TONEAREST);
}

typedef struct Maker {
  Arena *arena;
  Words words;
  uint64_t seed;
  uint32_t bound;
} Maker;

enum { INTEGER_TYPE = 1, INTEGER_VALUE = 2 };

static uint32_t pick(Maker *maker, uint32_t count) { return (uint32_t)(next_random(&maker->seed) % count); }
static void put(Maker *maker, uint32_t word) { vec_push(maker->arena, maker->words, word); }
static void make_operands(Maker *maker, const GrammarEntry *entry);

static void make_operand(Maker *maker, uint32_t kind) {
  if (kind_is_enum(kind)) {
    const GrammarEntry *entry = &grammar_entries[grammar_tables[kind].first + pick(maker, grammar_tables[kind].count)];
    put(maker, entry->value);
    make_operands(maker, entry);
  } else if (kind == KindLiteralString) {
    char text[12];
    size_t length = pick(maker, sizeof text);
    for (size_t i = 0; i < length; i++) text[i] = "a7_ \"\\;\r\n%\xC3="[pick(maker, 12)];
    words_append_string(maker->arena, &maker->words, text, length);
  } else if (kind >= KindPairLiteralIntegerIdRef) {
    make_operand(maker, kind == KindPairLiteralIntegerIdRef ? KindLiteralInteger : KindIdRef);
    make_operand(maker, kind == KindPairIdRefLiteralInteger ? KindLiteralInteger : KindIdRef);
  } else if (kind_is_id(kind)) {
    put(maker, kind == KindIdResult ? maker->bound++ : kind == KindIdResultType ? INTEGER_TYPE : INTEGER_VALUE);
  } else {
    put(maker, (uint32_t)next_random(&maker->seed) >> pick(maker, 32));
  }
}

static void make_operands(Maker *maker, const GrammarEntry *entry) {
  for (const OperandSpec *spec = entry_operands(entry); spec != entry_operands(entry) + entry->operand_count; spec++) {
    if (spec->quantifier != OPERAND_ONE && pick(maker, 2)) return;
    make_operand(maker, spec->kind);
  }
}

/* One of each instruction that the grammar alone can shape. */
static void make_module(Maker *maker) {
  const uint32_t start[] = {SPIRV_MAGIC,         0x10600,      7 << 16, 0, 0,
                            4 << 16 | OpTypeInt, INTEGER_TYPE, 32,      1, 3 << 16 | OpUndef,
                            INTEGER_TYPE,        INTEGER_VALUE};
  words_append(maker->arena, &maker->words, start, COUNT_OF(start));
  for (uint32_t opcode = 0; opcode < OPCODE_LIMIT; opcode++) {
    if (!grammar_opcode(opcode) || opcode == OpExtInstImport || opcode == OpExtInst ||
        opcode == OpExtInstWithForwardRefsKHR || opcode == OpSpecConstantOp || opcode == OpTypeFloat)
      continue;
    uint32_t at = maker->words.count;
    put(maker, 0);
    make_operands(maker, grammar_opcode(opcode));
    maker->words.items[at] = (maker->words.count - at) << 16 | opcode;
  }
  maker->words.items[3] = maker->bound;
}

static void test_module_round_trip(Job *job, void *seed) {
  static const uint32_t styles[] = {0, STYLE_RAW_IDS | STYLE_NO_INDENT,
                                    STYLE_COMMENTS | STYLE_OFFSETS | STYLE_NESTED_INDENT};
  Maker maker = {.arena = &job->arena, .seed = next_random(seed), .bound = INTEGER_VALUE + 1};
  make_module(&maker);
  const Index *index = index_read(job, &job->arena, maker.words.items, maker.words.count, 0);
  for (size_t i = 0; i < COUNT_OF(styles); i++) {
    Text text = {.arena = &job->arena};
    disassemble_module(job, &text, index, styles[i]);
    Words again = assemble_module(job, text.items, text.count, styles[i] & STYLE_RAW_IDS);
    CHECK(again.count == index->word_count &&
          memcmp(again.items, index->words, again.count * sizeof *again.items) == 0);
  }
}

static void test_one_instruction(Job *job, void *unused) {
  (void)unused;
  const char *source = "OpName %a \"x.y\" %f = OpTypeFloat 32 %a = OpConstant %f -2.5 %b = OpFNegate %f %a";
  Words words = assemble_module(job, source, strlen(source), false);
  const Index *index = index_read(job, &job->arena, words.items, words.count, 0);
  const Names *names = names_build(&job->arena, index);
  CHECK(strcmp(names_lookup(&job->arena, names, 1), "x_y") == 0);
  CHECK(strcmp(names_lookup(&job->arena, names, 3), "3") == 0);
  Text text = {.arena = &job->arena};
  disassemble_instruction(&text, index, names, &index->insts[2]);
  disassemble_instruction(&text, index, NULL, &index->insts[3]);
  CHECK(strcmp(text_string(&text), "%x_y = OpConstant %float -2.5%3 = OpFNegate %2 %1") == 0);
}

static void test_huge_ids_cost_no_memory(void) {
  const char *source = "OpMemoryModel Logical GLSL450 OpName %4000000000 \"far\" %4000000000 = OpTypeVoid";
  Ledger ledger = {0};
  SpryAllocator allocator = ledger_allocator(&ledger);
  SpryContext *context = spry_context_create(&allocator);
  SpryOptions *options = spry_options_create(context);
  spry_options_set(options, SPRY_OPTION_PRESERVE_NUMERIC_IDS, 1);
  SpryResult *module, *text;
  CHECK(spry_assemble(context, options, source, strlen(source) + 1, &module) == SPRY_OK);
  size_t count;
  const uint32_t *words = spry_result_words(module, &count);
  CHECK(words[3] == 4000000001u);
  CHECK(spry_disassemble(context, NULL, words, count, &text) == SPRY_OK);
  CHECK(strstr(spry_result_text(text, NULL), "%far = OpTypeVoid"));
  spry_result_destroy(text);
  spry_result_destroy(module);
  spry_options_destroy(options);
  spry_context_destroy(context);
  CHECK(ledger.peak_bytes < 1 << 20 && ledger.live_bytes == 0);
}

int main(void) {
  uint64_t seed = 2;
  test_every_narrow_float();
  test_integers(&seed);
  test_printing_floats(&seed);
  test_parsing_floats(&seed);
  test_rounding_mode_has_no_effect();
  for (int i = 0; i < 40; i++) check_job(test_module_round_trip, &seed);
  check_job(test_one_instruction, NULL);
  test_huge_ids_cost_no_memory();
  return 0;
}
