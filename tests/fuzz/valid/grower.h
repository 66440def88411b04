/* Grows random expressions and statements out of the values and variables that a place in a function has. */
#ifndef SPRY_TESTS_FUZZ_VALID_GROWER_H
#define SPRY_TESTS_FUZZ_VALID_GROWER_H

#include "editor.h"

typedef struct Grower {
  Editor *editor;
  Random *random;
  Words *code, *locals; /* where instructions and variables go */
  Words values;         /* those that dominate the end of the code, pointers too */
  uint32_t block, return_type;
  uint32_t break_target, continue_target; /* 0 outside the constructs that have grown */
  uint32_t subject;                       /* a variable that most statements change, since its value is used */
  const Inst *model;                      /* an instruction that statements may repeat, or NULL */
  uint64_t loop_style;
} Grower;

/* The code goes before the instruction. */
Grower grower_at(Editor *editor, const Inst *inst);

static inline uint32_t grow(Grower *grower, uint32_t opcode, uint32_t type, Span operands) {
  return edit_emit(grower->editor, grower->code, opcode, type, operands);
}
static inline void grow_effect(Grower *grower, uint32_t opcode, Span words) {
  edit_put(grower->editor, grower->code, opcode, words);
}
static inline uint32_t grow_bool_type(Grower *grower) { return edit_declare(grower->editor, OpTypeBool, 0, NONE); }

/* ---- expressions.c ---- */

/* A constant with a value that rules and folding treat apart; now and then a specialization constant. */
uint32_t grow_constant(Editor *editor, uint32_t type);
/* One of the values that are there, or 0. */
uint32_t grow_pick(Grower *grower, uint32_t type);
uint32_t grow_value(Grower *grower, uint32_t type, uint32_t depth);
/* A number or vector, mostly of a type that the code around has. */
uint32_t grow_any_type(Grower *grower);
/* A pointer to a part of what the pointer leads to. With a type, that part has it; there is none if this gives 0. */
uint32_t grow_chain(Grower *grower, uint32_t pointer, uint32_t type);
uint32_t grow_load(Grower *grower, uint32_t pointer);
/* 0 for what is no typed pointer. */
uint32_t grow_pointee(const Editor *editor, uint32_t pointer);

/* ---- statements.c ---- */

/* Stores the value in a new variable, or a part of one, and returns the pointer to it. */
uint32_t grow_variable(Grower *grower, uint32_t value, uint32_t storage);
void grow_statements(Grower *grower, uint32_t depth);
/* Mends the phis after the instruction's block, which new control flow before the instruction has split. */
void grow_finish(Grower *grower, const Inst *inst);

#endif
