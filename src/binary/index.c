#include "binary/index.h"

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

/* Holds the ids before this word to the bound, all in one loop, which compilers turn into vector code. */
static void check_ids(const Reader *reader, uint32_t end) {
  const Index *index = reader->index;
  uint32_t strays = 0;
  for (size_t i = 0; i < end; i++) strays |= kind_is_id(index->kinds[i]) & (index->words[i] - 1 >= reader->largest_id);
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
  if (!entry || !entry->operand_count) return;
  if (entry->operand_count == 1 && entry->required_count && entry_operands(entry)->kind == KindLiteralInteger) {
    take_word(reader, KindLiteralInteger);
  } else {
    read_operands(reader, entry, 0);
  }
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

/* For an instruction that its shape does not describe whole. */
static void read_instruction(Reader *reader, Inst *inst, const OpcodeShape *shape) {
  uint32_t known = MIN(shape->fixed_operands, inst->word_count - 1u);
  point_at(reader, inst, 1 + known);
  inst->leading_ids = IDS_ANYWHERE;
  const GrammarEntry *entry = grammar_opcode(inst->opcode);
  if (!entry) {
    if (!skip_as_unknown(reader)) fail(reader, "has the unknown opcode %u", inst->opcode);
    return;
  }
  read_operands(reader, entry, known);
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

static inline bool fits_shape(const Index *index, const OpcodeShape *shape, const Inst *inst, uint8_t *kinds) {
  uint32_t count = inst->word_count, at = shape->checked_at, kind = shape->kinds[at];
  if (at - 1 < count - 1) {
    if (kind == KindLiteralString) {
      const char *end = memchr(inst_string(inst, at), 0, (count - at) * sizeof(uint32_t));
      return end && end >= inst_string(inst, count - 1) && inst->opcode != OpExtInstImport;
    }
    if (kind == KindLiteralContextDependentNumber) {
      const Inst *type = index_def(index, inst->words[1]);
      if ((type->opcode != OpTypeInt && type->opcode != OpTypeFloat) || type->words[2] - 1 >= 32) return false;
    } else {
      const GrammarEntry *entry = grammar_find(kind, inst->words[at]);
      if (!entry) return false;
      if (entry->operand_count) {
        if (entry->operand_count > 1 || count != at + 2 || entry_operands(entry)->kind != KindLiteralInteger)
          return false;
        kinds[at + 1] = KindLiteralInteger;
        return true;
      }
    }
  }
  return count - shape->fewest_words < shape->lengths;
}

/* For an id that is new to the map, or not new at all. */
static void define_carefully(Reader *reader, Inst *inst) {
  if (!inst->id) return;
  if (!index_place(reader->index, inst->id)) {
    map_put(reader->arena, &reader->index->sparse_defs, inst->id, index_number(reader->index, inst) + 1);
    return;
  }
  if (!(reader->flags & READ_DAMAGED)) check_ids(reader, index_offset(reader->index, inst) + inst->word_count);
  report_fault_in(reader, inst, arena_printf(reader->arena, "defines the id %%%u a second time", inst->id));
}

/* Each instruction's kinds run over into the next one's, and are overwritten in turn. */
static void read_instructions(Reader *reader, Inst *inst, uint32_t offset) {
  static const OpcodeShape no_shape = {0};
  const Index *index = reader->index;
  const uint32_t *words = index->words + offset, inst_count = index->inst_count, dense_count = index->dense_count;
  uint32_t *dense_defs = index->dense_defs;
  uint8_t *kinds = (uint8_t *)index->kinds + offset;
  for (uint32_t place = index_number(index, inst) + 1; place <= inst_count; place++, inst++) {
    uint32_t opcode = *words & 0xFFFF, count = *words >> 16;
    const OpcodeShape *shape = opcode < SHAPED_OPCODES ? &grammar_shapes[opcode] : &no_shape;
    memcpy(kinds, shape->kinds, SHAPE_WORDS);
    *inst = (Inst){.words = words, .opcode = (uint16_t)opcode, .word_count = (uint16_t)count};
    if (fits_shape(index, shape, inst, kinds)) {
      inst->type = words[shape->type_at] & -(uint32_t)shape->type_at;
      inst->id = words[shape->result_at] & -(uint32_t)(shape->result_at != 0);
      inst->leading_ids = (uint8_t)(count > shape->next_id_at ? IDS_ANYWHERE : MIN(shape->leading_ids, count - 1));
    } else {
      read_instruction(reader, inst, shape);
    }
    uint32_t id = inst->id;
    if (UNLIKELY(id >= dense_count || dense_defs[id])) {
      define_carefully(reader, inst);
    } else {
      dense_defs[id] = place;
      dense_defs[0] = 0; /* which spares a branch on whether there is a result */
    }
    words += count;
    kinds += count;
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
  const Index *index = reader->index;
  uint32_t count = 0;
  for (uint32_t at = HEADER_WORDS, length; at < index->word_count; at += length, count++) {
    length = index->words[at] >> 16;
    if (UNLIKELY(length - 1 >= index->word_count - at)) {
      report_word_count(reader, count + 1, at);
      break;
    }
  }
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
  uint8_t *kinds = arena_zeroed(arena, word_count + SHAPE_WORDS);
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
  return index;
}
