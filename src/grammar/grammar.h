/* Look-ups over the tables that gen/grammar.py generates.
 *
 * Opcodes, enumerants, extended instructions and extension names are all entries, in numbered tables. An enumeration's
 * table is its OperandKind; the others are TABLE_OPCODES, TABLE_EXTENSIONS and grammar_set_table(). */
#ifndef SPRY_GRAMMAR_GRAMMAR_H
#define SPRY_GRAMMAR_GRAMMAR_H

#include "base/common.h"
#include "grammar/generated/spirv.h"

enum { SPIRV_MAGIC = 0x07230203, HEADER_WORDS = 5, MAX_INSTRUCTION_WORDS = 0xFFFF, NO_VERSION = 0xFF };
enum { TABLE_OPCODES = KIND_COUNT, TABLE_EXTENSIONS, TABLE_FIRST_SET };

typedef enum Quantifier { OPERAND_ONE, OPERAND_OPTIONAL, OPERAND_MANY } Quantifier;

typedef struct OperandSpec {
  uint8_t kind;       /* an OperandKind */
  uint8_t quantifier; /* a Quantifier */
  uint16_t name;      /* into grammar_operand_names */
} OperandSpec;

enum {
  ENTRY_HAS_TYPE = 1,
  ENTRY_HAS_RESULT = 2,
  ENTRY_PLAIN_IDS = 4, /* after the type and result, only IdRef operands, at least required_count of them */
};

typedef struct GrammarEntry {
  uint32_t value;
  uint32_t name;                               /* into grammar_strings */
  uint16_t operands, capabilities, extensions; /* into grammar_operand_specs and grammar_lists */
  uint8_t operand_count;                       /* an opcode's include its type and result */
  uint8_t required_count, capability_count, extension_count;
  uint8_t first_version; /* NO_VERSION if only an extension or capability enables it */
  uint8_t last_version;  /* NO_VERSION if it was never removed */
  uint8_t flags;
  uint8_t opcode_class; /* an OpcodeClass */
  uint8_t name_length;
} GrammarEntry;

/* What remains to be checked of an instruction whose opcode and word count have a form. */
enum {
  FORM_CHECK_NOTHING,
  FORM_CHECK_ENUMERANT, /* it is one of the form's values */
  FORM_CHECK_STRING,    /* it ends in the last word */
  FORM_CHECK_NUMBER,    /* its type fits one word */
  FORM_CHECK_EXTENDED,  /* the extended instruction takes that many ids */
  FORM_CHECK_ALL,       /* there is no form */
};

enum { IDS_ANYWHERE = UINT8_MAX };

/* The first word of most instructions settles the kind of every other, so they decode without a walk over their
 * operands. */
typedef struct InstructionForm {
  uint64_t values; /* a bit for each enumerant, or whole mask, below 64 that gives these kinds */
  uint8_t check, checked_at;
  /* A place is 0 where it has none; its mask is then 0 too, and otherwise all ones. */
  uint8_t type_at;
  int8_t type_mask;
  uint8_t result_at;
  int8_t result_mask;
  uint8_t leading_ids; /* as in Inst */
  uint8_t kinds[FORM_WORDS];
} InstructionForm;

typedef struct GrammarTable {
  uint32_t name;
  uint16_t first, count; /* entries, sorted by value */
  uint16_t dense;        /* this many leading entries have consecutive values */
  /* The enumerants that every version has: with no capability, and with Shader. For a mask these are its own bits, and
   * otherwise there is a bit for each value below 64. */
  uint64_t enabled[2];
} GrammarTable;

/* A slot of the hash table of names and aliases. */
typedef struct GrammarName {
  uint32_t name;
  uint16_t entry;
  uint16_t table_and_length; /* a byte each */
} GrammarName;

/* The name of a common opcode, to be copied as one block. The length is 0 if it does not fit. */
typedef struct OpcodeText {
  char name[31];
  uint8_t length;
} OpcodeText;

typedef struct GrammarGenerator {
  uint32_t id, vendor, tool; /* the last two into grammar_strings */
} GrammarGenerator;

/* 32 bytes can be read past any of the grammar_strings, so that names can be copied in blocks. */
extern const char grammar_strings[], grammar_operand_names[];
extern const OperandSpec grammar_operand_specs[];
extern const uint16_t grammar_lists[];
extern const GrammarEntry grammar_entries[]; /* entry 0 is unused */
extern const GrammarTable grammar_tables[];
extern const uint16_t grammar_opcode_entries[OPCODE_LIMIT];
extern const InstructionForm grammar_forms[]; /* form 0 stands for none */
extern const uint8_t grammar_form_numbers[FORMED_OPCODES][FORM_WORDS];
extern const OpcodeText grammar_opcode_texts[SPELT_OPCODES];
extern const GrammarName grammar_names[GRAMMAR_NAME_SLOTS];
extern const GrammarGenerator grammar_generators[GRAMMAR_GENERATOR_COUNT];

static inline uint64_t load_bytes(const char *at) {
  uint64_t bytes;
  memcpy(&bytes, at, sizeof bytes);
  return bytes;
}

static inline bool kind_is_id(uint32_t kind) { return kind >= KindIdResult && kind <= KindIdRef; }
/* An id that is not the result. */
static inline bool kind_is_use(uint32_t kind) { return kind >= KindIdResultType && kind <= KindIdRef; }
static inline bool kind_is_mask(uint32_t kind) { return kind >= KIND_FIRST_MASK && kind < KIND_FIRST_VALUE_ENUM; }
/* Masks too. */
static inline bool kind_is_enum(uint32_t kind) { return kind >= KIND_FIRST_MASK; }

static inline const char *entry_name(const GrammarEntry *entry) { return grammar_strings + entry->name; }
static inline const OperandSpec *entry_operands(const GrammarEntry *entry) {
  return grammar_operand_specs + entry->operands;
}
/* Any one of these enables the entry; a capability's are those that it implies. */
static inline const uint16_t *entry_capabilities(const GrammarEntry *entry) {
  return grammar_lists + entry->capabilities;
}
static inline const uint16_t *entry_extensions(const GrammarEntry *entry) { return grammar_lists + entry->extensions; }
static inline const char *operand_name(const OperandSpec *spec) { return grammar_operand_names + spec->name; }

static inline uint32_t grammar_set_table(ExtSet set) { return TABLE_FIRST_SET + set; }
/* An operand kind's name, or the name that a set is imported by. */
static inline const char *grammar_table_name(uint32_t table) { return grammar_strings + grammar_tables[table].name; }

/* Each of these returns NULL for what the grammar lacks. A mask's entries are its single bits, and zero. */
static inline const GrammarEntry *grammar_opcode(uint32_t opcode) {
  uint32_t entry = opcode < OPCODE_LIMIT ? grammar_opcode_entries[opcode] : 0;
  return entry ? &grammar_entries[entry] : NULL;
}
const GrammarEntry *grammar_search(uint32_t table, uint32_t value);
static inline const GrammarEntry *grammar_find(uint32_t table, uint32_t value) {
  const GrammarTable *range = &grammar_tables[table];
  const GrammarEntry *first = &grammar_entries[range->first];
  return value - first->value < range->dense ? first + (value - first->value) : grammar_search(table, value);
}
/* Aliases too. Opcodes are named with their "Op". */
const GrammarEntry *grammar_find_name(uint32_t table, const char *name, size_t length);

/* The same, where 8 bytes can be read from the name's start. A name is known by its first and its last 8 bytes, which
 * cover it if it has no more than 16. gen/grammar.py fills the table with the same hash. */
static ALWAYS_INLINE const GrammarEntry *grammar_find_padded_name(uint32_t table, const char *name, size_t length) {
  const uint64_t golden_ratio = 0x9E3779B97F4A7C15u;
  if (length - 1 >= UINT8_MAX) return NULL;
  size_t tail_at = length < 8 ? 0 : length - 8, shift = length < 8 ? 64 - 8 * length : 0;
  uint64_t head = load_bytes(name) << shift, tail = load_bytes(name + tail_at) << shift;
  for (uint64_t at = ((head + table) * golden_ratio + tail) * golden_ratio >> 51;; at = (at + 1) % GRAMMAR_NAME_SLOTS) {
    const GrammarName *slot = &grammar_names[at];
    const char *other = grammar_strings + slot->name;
    if (slot->table_and_length == (table << 8 | length) && load_bytes(other) << shift == head &&
        load_bytes(other + tail_at) << shift == tail && (length <= 16 || memcmp(other + 8, name + 8, length - 16) == 0))
      return &grammar_entries[slot->entry];
    if (!slot->entry) return NULL;
  }
}

const GrammarGenerator *grammar_generator(uint32_t id);

/* For messages: "unknown" where the grammar has no name. */
const char *grammar_name(uint32_t table, uint32_t value);
static inline const char *opcode_name(uint32_t opcode) { return grammar_name(TABLE_OPCODES, opcode); }

/* SET_NON_SEMANTIC_OTHER for an unknown "NonSemantic." name; SET_NONE for any other unknown one. */
ExtSet grammar_set_from_import(const char *name);
static inline bool set_is_non_semantic(uint32_t set) { return set >= SET_FIRST_NON_SEMANTIC; }
static inline bool set_is_debug_info(uint32_t set) {
  return set == SET_DEBUG_INFO || set == SET_OPENCL_DEBUG || set == SET_SHADER_DEBUG;
}

bool opcode_is_terminator(uint32_t opcode);

static inline uint32_t opcode_class_of(uint32_t opcode) {
  const GrammarEntry *entry = grammar_opcode(opcode);
  return entry ? entry->opcode_class : CLASS_OTHER;
}
/* One with a result, so not OpTypeForwardPointer. */
static inline bool opcode_is_type(uint32_t opcode) { return opcode_class_of(opcode) == CLASS_TYPE; }
static inline bool opcode_is_spec_constant(uint32_t opcode) { return opcode_class_of(opcode) == CLASS_SPEC_CONSTANT; }
/* Specialization constants too. */
static inline bool opcode_is_constant(uint32_t opcode) {
  return opcode_class_of(opcode) == CLASS_CONSTANT || opcode_is_spec_constant(opcode);
}
/* Explicitly, or for an implicit level of detail. */
bool opcode_takes_derivatives(uint32_t opcode);
/* Vulkan's "invocation repack instructions", after which an invocation may be in another subgroup. */
bool opcode_repacks_invocations(uint32_t opcode);
/* Under some capability, as the operation of an OpSpecConstantOp. */
bool opcode_allowed_in_spec_constant(uint32_t opcode);

#endif
