#include "binary/index.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef struct Reader {
  Job *job;
  Arena *arena;
  Index *index;
  uint32_t flags;
  uint32_t largest_id;
  Inst *inst;     /* being decoded */
  uint8_t *kinds; /* parallel to its words */
  uint32_t at;    /* its next word */
} Reader;

/* ---- Faults ---- */

/* `line` is 1 + the number of the instruction, or 0 for the header. It returns only under READ_DAMAGED. */
COLD PRINTF_LIKE(4, 5) static void report_fault(const Reader *reader, uint32_t line, size_t offset, const char *format,
                                                ...) {
  Job *job = reader->job;
  va_list arguments;
  va_start(arguments, format);
  SpryMessage *message = job_vreport(job, SPRY_SEVERITY_ERROR, format, arguments);
  va_end(arguments);
  message->line = line;
  message->offset = offset;
  if (!(reader->flags & READ_DAMAGED)) job_abandon(job, SPRY_ERROR_BINARY);
  map_put(reader->arena, &reader->index->faults, line, job->messages.count);
}

COLD static void report_fault_in(const Reader *reader, const Inst *inst, const char *cause) {
  uint32_t offset = index_offset(reader->index, inst);
  report_fault(reader, index_number(reader->index, inst) + 1, offset, "%s at word %u %s",
               grammar_opcode(inst->opcode) ? opcode_name(inst->opcode) : "the instruction", offset, cause);
}

COLD static void report_stray_ids(const Reader *reader, uint32_t end) {
  const Index *index = reader->index;
  Inst *inst = (Inst *)index->insts;
  for (uint32_t at = HEADER_WORDS; at < end; at++) {
    if (at == index_offset(index, inst) + inst->word_count) inst++;
    uint32_t id = index->words[at];
    if (!kind_is_id(index->kinds[at]) || id - 1 < reader->largest_id) continue;
    if (!id && index->kinds[at] == KindIdResult) inst->unknown = true;
    if (map_get(&index->faults, index_number(index, inst) + 1)) continue;
    report_fault_in(
        reader, inst,
        id ? arena_printf(reader->arena, "has the id %u, which is not below the module's bound of %u", id, index->bound)
           : "has the id 0, which is reserved");
  }
}

/* Looks for ids past the bound among the first words, 16 at a time. Returns how many words have none. */
static inline size_t skip_sound_ids(const Reader *reader, size_t end) {
  size_t at = 0;
#ifdef __SSE2__
  if (!reader->largest_id) return 0;
  /* There are only signed comparisons, so each side is moved by half its range. That takes 0 to the very top. */
  const __m128i word_shift = _mm_set1_epi32(INT32_MAX),
                last_id = _mm_set1_epi32((int32_t)(reader->largest_id + (uint32_t)INT32_MAX));
  const __m128i kind_shift = _mm_set1_epi8(INT8_MAX), last_kind = _mm_set1_epi8(INT8_MIN + KindIdRef - 1);
  const __m128i *words = (const void *)reader->index->words, *kinds = (const void *)reader->index->kinds;
  for (; at != end / 16 * 16; at += 16, words += 4, kinds++) {
    __m128i past[4];
    for (int i = 0; i < 4; i++)
      past[i] = _mm_cmpgt_epi32(_mm_add_epi32(_mm_loadu_si128(words + i), word_shift), last_id);
    __m128i is_past = _mm_packs_epi16(_mm_packs_epi32(past[0], past[1]), _mm_packs_epi32(past[2], past[3]));
    __m128i is_no_id = _mm_cmpgt_epi8(_mm_add_epi8(_mm_loadu_si128(kinds), kind_shift), last_kind);
    if (_mm_movemask_epi8(_mm_andnot_si128(is_no_id, is_past))) break;
  }
#else
  (void)reader;
  (void)end;
#endif
  return at;
}

/* Holds the ids before this word to the bound. The loop has no branch, so compilers turn it into vector code. */
static void check_ids(const Reader *reader, uint32_t end) {
  const Index *index = reader->index;
  uint32_t strays = 0;
  for (size_t i = skip_sound_ids(reader, end); i < end; i++)
    strays |= kind_is_id(index->kinds[i]) & (index->words[i] - 1 >= reader->largest_id);
  if (strays) report_stray_ids(reader, end);
}

/* Gives up on the instruction in hand. */
COLD PRINTF_LIKE(2, 3) static _Noreturn void fail(const Reader *reader, const char *format, ...) {
  if (!(reader->flags & READ_DAMAGED)) check_ids(reader, index_offset(reader->index, reader->inst) + reader->at);
  Text cause = {.arena = reader->arena};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&cause, format, arguments);
  va_end(arguments);
  report_fault_in(reader, reader->inst, text_string(&cause));
  job_abandon(reader->job, SPRY_ERROR_BINARY);
}

/* ---- Operands ---- */

static inline uint32_t take_word(Reader *reader, uint32_t kind) {
  if (UNLIKELY(reader->at == reader->inst->word_count))
    fail(reader, "ends where an operand of kind %s should follow", grammar_table_name(kind));
  reader->kinds[reader->at] = (uint8_t)kind;
  return reader->inst->words[reader->at++];
}

static void read_string(Reader *reader) {
  const Inst *inst = reader->inst;
  const char *start = inst_string(inst, reader->at);
  take_word(reader, KindLiteralString);
  const char *end = memchr(start, 0, (size_t)(inst_string(inst, inst->word_count) - start));
  if (!end) fail(reader, "has a string without a terminating zero");
  reader->at += (uint32_t)(end - start) / 4;
}

static void read_number(Reader *reader, const Inst *type) {
  if (type->opcode != OpTypeInt && type->opcode != OpTypeFloat)
    fail(reader, "has a number whose type is not an integer or float type declared before it");
  uint32_t width = type->words[2];
  if (!width) fail(reader, "has a number whose type has no bits");
  take_word(reader, KindLiteralContextDependentNumber);
  if ((width - 1) / 32 > reader->inst->word_count - reader->at) fail(reader, "ends inside a number of %u bits", width);
  reader->at += (width - 1) / 32;
}

static void read_operands(Reader *reader, const GrammarEntry *entry, uint32_t first);

static void leave_undecoded(Reader *reader) {
  reader->inst->unknown = true;
  reader->at = reader->inst->word_count;
  memset(reader->kinds, KindNone, reader->at);
}

/* Leaves the instruction undecoded, if the caller allows that. */
static bool skip_as_unknown(Reader *reader) {
  if (!(reader->flags & READ_UNKNOWN_OPCODES)) return false;
  leave_undecoded(reader);
  return true;
}

static void read_enumerant(Reader *reader, uint32_t kind, uint32_t value) {
  const GrammarEntry *entry = grammar_find(kind, value);
  if (!entry && !skip_as_unknown(reader))
    fail(reader, "has %u as a %s, which has no such value", value, grammar_table_name(kind));
  if (entry && entry->operand_count) read_operands(reader, entry, 0);
}

/* An unknown bit is found first, since its operands may lie among those of the others. */
static void read_mask(Reader *reader, uint32_t kind, uint32_t mask) {
  for (uint32_t bits = mask & (mask - 1); bits; bits &= bits - 1)
    if (!grammar_find(kind, bits & -bits)) read_enumerant(reader, kind, bits & -bits);
  for (; mask; mask &= mask - 1) read_enumerant(reader, kind, mask & -mask);
}

static void read_extended_instruction(Reader *reader) {
  Inst *inst = reader->inst;
  uint32_t number = take_word(reader, KindLiteralExtInstInteger), set_id = inst->words[reader->at - 2];
  const Inst *import = index_def(reader->index, set_id);
  if (import->opcode != OpExtInstImport) fail(reader, "takes %%%u as its set, which is not an earlier import", set_id);
  inst->set = import->set;
  if (!inst->set) {
    memset(reader->kinds + reader->at, KindNone, inst->word_count - reader->at);
    reader->at = inst->word_count;
    return;
  }
  const GrammarEntry *entry = grammar_find(grammar_set_table(import->set), number);
  if (entry) read_operands(reader, entry, 0);
  /* A non-semantic set may grow, by instructions and by operands, and all of those are ids. */
  if (set_is_non_semantic(import->set) || (entry && reader->at == inst->word_count)) return;
  if (entry) fail(reader, "has more operands than %s takes", entry_name(entry));
  if (!skip_as_unknown(reader))
    fail(reader, "names the instruction %u, which %s does not have", number, inst_string(import, 2));
}

static void read_spec_constant_operation(Reader *reader) {
  uint32_t opcode = take_word(reader, KindLiteralSpecConstantOpInteger);
  const GrammarEntry *entry = grammar_opcode(opcode);
  if (!entry || !opcode_allowed_in_spec_constant(opcode))
    fail(reader, "names the opcode %u (%s), which a specialization constant cannot use", opcode, opcode_name(opcode));
  read_operands(reader, entry, 2);
}

static void read_operand(Reader *reader, uint32_t kind) {
  if (kind_is_mask(kind)) {
    read_mask(reader, kind, take_word(reader, kind));
  } else if (kind_is_enum(kind)) {
    read_enumerant(reader, kind, take_word(reader, kind));
  } else {
    switch (kind) {
      case KindLiteralString: read_string(reader); break;
      case KindLiteralContextDependentNumber:
        read_number(reader, index_def(reader->index, reader->inst->words[1]));
        break;
      case KindLiteralExtInstInteger: read_extended_instruction(reader); break;
      case KindLiteralSpecConstantOpInteger: read_spec_constant_operation(reader); break;
      case KindPairLiteralIntegerIdRef: {
        const Inst *selector_type = index_type_of(reader->index, reader->inst->words[1]);
        if (selector_type->opcode != OpTypeInt) fail(reader, "has a selector that is not an integer defined before it");
        read_number(reader, selector_type);
        take_word(reader, KindIdRef);
        break;
      }
      case KindPairIdRefLiteralInteger:
      case KindPairIdRefIdRef:
        take_word(reader, KindIdRef);
        if (kind == KindPairIdRefIdRef && reader->flags & READ_AS_ASSEMBLED) break;
        take_word(reader, kind == KindPairIdRefIdRef ? KindIdRef : KindLiteralInteger);
        break;
      default: take_word(reader, kind);
    }
  }
}

/* Recurses only as deep as the grammar nests operands. */
static void read_operands(Reader *reader, const GrammarEntry *entry, uint32_t first) {
  const OperandSpec *specs = entry_operands(entry);
  uint32_t end = reader->inst->word_count;
  for (uint32_t i = first; i < entry->operand_count; i++) {
    if (reader->at == end && (specs[i].quantifier != OPERAND_ONE || reader->inst->unknown)) continue;
    do {
      uint32_t kind = specs[i].kind;
      if (kind > KindLiteralInteger) {
        read_operand(reader, kind);
      } else {
        take_word(reader, kind);
      }
    } while (specs[i].quantifier == OPERAND_MANY && reader->at < end);
  }
}

static void point_at(Reader *reader, Inst *inst, uint32_t at) {
  reader->inst = inst;
  reader->kinds = (uint8_t *)index_kinds(reader->index, inst);
  reader->at = at;
}

/* ---- Instructions ---- */

/* For an instruction that fits no form. */
static void read_instruction(Reader *reader, Inst *inst) {
  point_at(reader, inst, 1);
  memset(reader->kinds, KindNone, FORM_WORDS);
  inst->type = inst->id = inst->set = 0;
  inst->leading_ids = IDS_ANYWHERE;
  const GrammarEntry *entry = grammar_opcode(inst->opcode);
  if (!entry) {
    if (!skip_as_unknown(reader)) fail(reader, "has the unknown opcode %u", inst->opcode);
    return;
  }
  read_operands(reader, entry, 0);
  if (reader->at != inst->word_count)
    fail(reader, "has %u words, but its operands end after %u", inst->word_count, reader->at);
  if (inst->opcode == OpExtInstImport) {
    inst->set = grammar_set_from_import(inst_string(inst, 2));
    if (!inst->set && !(reader->flags & READ_UNKNOWN_OPCODES))
      report_fault_in(reader, inst,
                      arena_printf(reader->arena, "imports the unknown instruction set '%s'", inst_string(inst, 2)));
  }
  bool has_type = entry->flags & ENTRY_HAS_TYPE;
  if (has_type) {
    reader->kinds[1] = KindIdResultType;
    inst->type = inst->words[1];
  }
  if (entry->flags & ENTRY_HAS_RESULT) {
    reader->kinds[1 + has_type] = KindIdResult;
    inst->id = inst->words[1 + has_type];
  }
}

static inline bool string_fills(const uint32_t *word, const uint32_t *last) {
  for (; word != last; word++)
    if ((*word - 0x01010101) & ~*word & 0x80808080) return false;
  return *last < 1 << 24;
}

static inline bool takes_plain_ids(const Index *index, Inst *inst) {
  const Inst *import = index_def(index, inst->words[3]);
  if (import->opcode != OpExtInstImport || !import->set) return false;
  const GrammarEntry *entry = grammar_find(grammar_set_table(import->set), inst->words[4]);
  uint32_t count = inst->word_count - 5u;
  inst->set = import->set;
  return entry && entry->flags & ENTRY_PLAIN_IDS && count >= entry->required_count &&
         (count <= entry->operand_count || set_is_non_semantic(import->set));
}

static inline bool is_one_word_type(const Index *index, uint32_t id) {
  const Inst *type = index->insts - 1 + (id < index->dense_count ? index->dense_defs[id] : 0);
  return (type->opcode == OpTypeInt || type->opcode == OpTypeFloat) && type->words[2] - 1 < 32;
}

static inline bool fits_form(const Index *index, const InstructionForm *form, const uint32_t *words, size_t count) {
  if (form->check == FORM_CHECK_NOTHING) return true;
  const uint32_t *word = words + form->checked_at;
  if (form->check == FORM_CHECK_ENUMERANT) return *word < 64 && form->values >> *word & 1;
  if (form->check == FORM_CHECK_STRING) return string_fills(word, words + count - 1);
  return form->check == FORM_CHECK_NUMBER && is_one_word_type(index, words[1]);
}

static void define_result(Reader *reader, const Inst *inst) {
  if (!inst->id) return;
  if (!index_place(reader->index, inst->id)) {
    uint32_t place = index_number(reader->index, inst) + 1;
    if (inst->id < reader->index->dense_count)
      reader->index->dense_defs[inst->id] = place;
    else
      map_put(reader->arena, &reader->index->sparse_defs, inst->id, place);
    return;
  }
  if (!(reader->flags & READ_DAMAGED)) check_ids(reader, index_offset(reader->index, inst) + inst->word_count);
  report_fault_in(reader, inst, arena_printf(reader->arena, "defines the id %%%u a second time", inst->id));
}

/* Reads instructions for as long as they fit their forms. Returns the first that needs more, or NULL at the module's
 * end. It makes no call, so that all its state stays in registers. */
NOINLINE static Inst *read_by_forms(const Index *index, Inst *inst, size_t offset) {
  _Static_assert(offsetof(Inst, word_count) == offsetof(Inst, opcode) + 2,
                 "these lie as in an instruction's first word");
  const uint32_t *words = index->words + offset, *end = index->words + index->word_count,
                 dense_count = index->dense_count;
  const uint32_t formed = (FORM_WORDS - 1) << 16 | (FORMED_OPCODES - 1);
  const uint8_t *numbers = (const uint8_t *)grammar_form_numbers;
  uint32_t *dense_defs = index->dense_defs;
  uint8_t *kinds = (uint8_t *)index->kinds + offset;
  for (uint32_t place = index_number(index, inst) + 1; words != end; place++, inst++) {
    uint32_t first = *words;
    size_t count = first >> 16;
    inst->words = words;
    memcpy((char *)inst + offsetof(Inst, opcode), &first, sizeof first);
    memset((char *)inst + offsetof(Inst, set), 0, sizeof *inst - offsetof(Inst, set));
    if (first & ~formed) return inst;
    const InstructionForm *form = &grammar_forms[numbers[(size_t)(first & 0xFFFF) * FORM_WORDS + count]];
    uint32_t id = inst->id = words[form->result_at] & (uint32_t)form->result_mask;
    inst->type = words[form->type_at] & (uint32_t)form->type_mask;
    inst->leading_ids = form->leading_ids;
    /* They run over into the next instruction's, with KindNone. */
    memcpy(kinds, form->kinds, FORM_WORDS);
    if (!fits_form(index, form, words, count) || id >= dense_count || dense_defs[id]) return inst;
    dense_defs[id] = place;
    dense_defs[0] = 0; /* which spares a branch on whether there is a result */
    words += count;
    kinds += count;
  }
  return NULL;
}

static void read_instructions(Reader *reader, Inst *inst, size_t offset) {
  const Index *index = reader->index;
  for (; (inst = read_by_forms(index, inst, offset)); inst++) {
    bool is_formed_extended = inst->opcode == OpExtInst && inst->word_count >= 5 && inst->word_count < FORM_WORDS;
    if (!is_formed_extended || !takes_plain_ids(index, inst)) read_instruction(reader, inst);
    define_result(reader, inst);
    offset = index_offset(index, inst) + inst->word_count;
  }
}

static void read_after_fault(Job *job, void *argument) {
  (void)job;
  Reader *reader = argument;
  read_instructions(reader, reader->inst + 1, index_offset(reader->index, reader->inst) + reader->at);
}

COLD static void read_past_faults(Reader *reader) {
  point_at(reader, (Inst *)reader->index->insts - 1, HEADER_WORDS);
  while (job_attempt(reader->job, read_after_fault, reader) != SPRY_OK) {
    leave_undecoded(reader);
    reader->inst->type = reader->inst->id = reader->inst->set = 0;
  }
}

/* ---- The module ---- */

static uint32_t swap_bytes(uint32_t word) {
  return word << 24 | (word & 0xFF00) << 8 | (word >> 8 & 0xFF00) | word >> 24;
}

static bool looks_like_text(const uint32_t *words, size_t word_count) {
  const unsigned char *bytes = (const unsigned char *)words;
  for (size_t i = 0; i < MIN(word_count, 16) * sizeof *words; i++)
    if (bytes[i] < ' ' && bytes[i] != '\n' && bytes[i] != '\r' && bytes[i] != '\t') return false;
  return true;
}

static void read_header(const Reader *reader, const uint32_t *words, size_t word_count) {
  Job *job = reader->job;
  Index *index = reader->index;
  const Reader strict = {.job = job};
  if (!words || !word_count) job_fail(job, SPRY_ERROR_BINARY, "the module is empty");
  index->byte_swapped = words[0] == swap_bytes(SPIRV_MAGIC);
  if (words[0] != SPIRV_MAGIC && !index->byte_swapped)
    job_fail(job, SPRY_ERROR_BINARY, "word 0 is 0x%08x, not SPIR-V's magic number%s", words[0],
             looks_like_text(words, word_count) ? "; this looks like text, which must be assembled first" : "");
  if (word_count < HEADER_WORDS)
    report_fault(&strict, 0, word_count, "the module is cut off at word %zu, inside its header of 5 words", word_count);
  if (word_count > MAX_MODULE_WORDS)
    job_fail(job, SPRY_ERROR_LIMIT, "the module has %zu words; the limit is %u", word_count, MAX_MODULE_WORDS);
  if (index->byte_swapped) {
    uint32_t *swapped = arena_array(reader->arena, uint32_t, word_count);
    for (size_t i = 0; i < word_count; i++) swapped[i] = swap_bytes(words[i]);
    words = swapped;
  }
  index->words = words;
  index->word_count = (uint32_t)word_count;
  index->version = words[1];
  index->generator = words[2];
  index->bound = words[3];
  index->schema = words[4];
  if ((index->version & ~0xFF00u) != 0x10000 || index->version > 0x10600)
    report_fault(reader, 0, 1, "word 1 is 0x%08x, not a SPIR-V version from 1.0 to 1.6", index->version);
}

/* The module ends before this instruction. */
COLD static void report_word_count(const Reader *reader, uint32_t line, uint32_t at) {
  Index *index = reader->index;
  uint32_t length = index->words[at] >> 16, remaining = index->word_count - at;
  if (length)
    report_fault(reader, line, at, "the module is cut off: the instruction at word %u (%s) has %u words, and %u remain",
                 at, opcode_name(index->words[at] & 0xFFFF), length, remaining);
  else
    report_fault(reader, line, at, "the instruction at word %u has a word count of zero", at);
  index->word_count = at;
}

static uint32_t count_instructions(const Reader *reader) {
  const uint32_t *words = reader->index->words;
  size_t at = HEADER_WORDS, end = reader->index->word_count, length = 0;
  uint32_t count = 0;
  for (; at < end && (length = words[at] >> 16); at += length) count++;
  if (at > end) {
    at -= length;
    count--;
  }
  if (at != end) report_word_count(reader, count + 1, (uint32_t)at);
  return count;
}

static bool is_fragment(const Index *index) {
  for (uint32_t at = HEADER_WORDS; at < index->word_count; at += index->words[at] >> 16)
    if ((index->words[at] & 0xFFFF) == OpMemoryModel) return false;
  return true;
}

const Index *index_read(Job *job, Arena *arena, const uint32_t *words, size_t word_count, uint32_t read_flags) {
  Index *index = arena_new(arena, Index);
  Reader reader = {.job = job, .arena = arena, .index = index, .flags = read_flags};
  read_header(&reader, words, word_count);
  uint32_t bound_limit = job_option(job, SPRY_OPTION_MAX_ID_BOUND);
  if (!(read_flags & (READ_ANY_IDS | READ_AS_ASSEMBLED)) && index->bound > bound_limit) {
    job_report(job, SPRY_SEVERITY_ERROR, "the id bound in word 3 is %u; the limit is %u", index->bound, bound_limit)
        ->offset = 3;
    job_abandon(job, SPRY_ERROR_LIMIT);
  }
  index->inst_count = count_instructions(&reader);
  Inst *insts = arena_array(arena, Inst, index->inst_count + 1);
  *insts++ = (Inst){.words = index->words};
  uint8_t *kinds = arena_zeroed(arena, word_count + FORM_WORDS);
  index->insts = insts;
  index->kinds = kinds;
  index->dense_count = MIN(index->bound, 2 * index->word_count + 4096);
  index->dense_defs = arena_zeroed_array(arena, uint32_t, index->dense_count);

  bool takes_any_id = read_flags & READ_ANY_IDS || (read_flags & READ_AS_ASSEMBLED && is_fragment(index));
  reader.largest_id = takes_any_id ? UINT32_MAX : MAX(index->bound, 1) - 1;
  if (read_flags & READ_DAMAGED)
    read_past_faults(&reader);
  else
    read_instructions(&reader, insts, HEADER_WORDS);
  check_ids(&reader, index->word_count);
  index->has_dense_ids = reader.largest_id < index->dense_count && !index->faults.count;
  return index;
}
