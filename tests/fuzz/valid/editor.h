/* Collects changes to a module's words. It works on the index, so a fault in the IR cannot shape the inputs.
 *
 * Nothing here promises a valid result: the validator has the last word on every mutation. */
#ifndef SPRY_TESTS_FUZZ_VALID_EDITOR_H
#define SPRY_TESTS_FUZZ_VALID_EDITOR_H

#include "binary/index.h"
#include "ir/ir.h"
#include "random.h"

/* In the order of the module's layout. Debug names and sources count as decorations. */
typedef enum Section {
  IN_CAPABILITIES,
  IN_EXTENSIONS,
  IN_IMPORTS,
  IN_ENTRY_POINTS,
  IN_MODES,
  IN_DECORATIONS,
  IN_GLOBALS,
  IN_FUNCTIONS,
  SECTION_COUNT
} Section;

typedef struct Editor {
  Job *job;
  Arena *arena;
  Random *random;
  const Index *index;
  uint32_t version;
  uint32_t ends[SECTION_COUNT]; /* the number of the first instruction after each section */
  Words appended[SECTION_COUNT];
  Words *inserted; /* before each instruction */
  bool *removed;
  Vec(const Inst *) made; /* by id, from the index's bound on; labels have none */
  Vec(const Inst *) globals;
} Editor;

Editor edit_begin(Job *job, const Index *index, Random *random);
Words edit_finish(Editor *editor);
/* Ends an attempt at a mutation that does not suit the module. */
static inline void edit_require(const Editor *editor, bool holds) {
  if (!holds) job_abandon(editor->job, SPRY_ERROR_REFUSED);
}

/* For old and new ids alike. Never NULL. */
const Inst *edit_def(const Editor *editor, uint32_t id);
static inline uint32_t edit_type_of(const Editor *editor, uint32_t id) { return edit_def(editor, id)->type; }
uint32_t edit_new_id(Editor *editor);

/* Adds an instruction with these words after its opcode. */
void edit_put(Editor *editor, Words *to, uint32_t opcode, Span words);
/* Adds an instruction with a new result, and returns that. The type may be 0. */
uint32_t edit_emit(Editor *editor, Words *to, uint32_t opcode, uint32_t type, Span operands);
/* Finds or adds a type, constant or OpUndef. */
uint32_t edit_declare(Editor *editor, uint32_t opcode, uint32_t type, Span operands);
/* The bits are cut to the type's width. */
uint32_t edit_scalar(Editor *editor, uint32_t type, uint64_t bits);
uint32_t edit_uint_type(Editor *editor);
uint32_t edit_uint(Editor *editor, uint32_t value);
uint32_t edit_glsl_set(Editor *editor);
/* Declares a capability and an extension that allow the entry, where it needs them. */
void edit_enable(Editor *editor, const GrammarEntry *entry);
void edit_add_capability(Editor *editor, uint32_t capability);
/* Lists a variable in every entry point that lacks it, if this version of SPIR-V asks for that. */
void edit_list_variables(Editor *editor, Span variables);

static inline Words *edit_before(Editor *editor, const Inst *inst) {
  return &editor->inserted[index_number(editor->index, inst)];
}
static inline void edit_remove(Editor *editor, const Inst *inst) {
  editor->removed[index_number(editor->index, inst)] = true;
}
/* A copy of the instruction's words from `first` on, to change. */
Words edit_words(Editor *editor, const Inst *inst, uint32_t first);
/* The new instruction follows what has been inserted before the old one. */
void edit_replace(Editor *editor, const Inst *inst, uint32_t opcode, Span words);
void edit_set_word(Editor *editor, const Inst *inst, uint32_t at, uint32_t word);

/* A random instruction that suits; the attempt ends if there is none. */
const Inst *edit_pick(Editor *editor, bool (*suits)(const Editor *editor, const Inst *inst));
static inline bool edit_is_code(const Editor *editor, const Inst *inst) {
  return index_number(editor->index, inst) >= editor->ends[IN_GLOBALS];
}
/* Whether the last entry point is. */
bool edit_is_fragment_shader(const Editor *editor);
const Inst *edit_function_of(const Inst *inst);
/* The values that are likely to dominate the instruction, oldest first, and the globals that its function uses. */
Words edit_values_at(Editor *editor, const Inst *inst);

#endif
