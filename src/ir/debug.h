/* Debug information, which rides outside the instruction lists so that it can never change the code.
 *
 * A node's `place` numbers its line and scope in ir->places. A record is a DebugDeclare or DebugValue that stands just
 * before an instruction; it has the args {import, variable, value, expression, indexes...}, and holds its value weakly.
 * Records with no instruction after them yet wait on the block's label. */
#ifndef SPRY_IR_DEBUG_H
#define SPRY_IR_DEBUG_H

#include "ir/ir.h"

enum { RECORD_VARIABLE = 1, RECORD_VALUE, RECORD_EXPRESSION, RECORD_INDEXES };

/* The three debug sets number alike what they share, so the ShaderDebug names serve for all. */
static inline bool ir_is_debug(const Ir *ir, Ref ref, uint32_t number) {
  return set_is_debug_info(ir_set_of(ir, ref)) && ir_literal(ir, ref, 0) == number;
}

static inline Place ir_place(const Ir *ir, Ref ref) { return ir->places.items[ir_node(ir, ref)->place]; }
uint32_t ir_add_place(Ir *ir, Place place);
/* The source position of a node, for messages. Returns false if it has none. */
bool ir_source_position(const Ir *ir, Ref ref, const char **file, uint32_t *line);

/* Records form a ring, of which the instruction holds the last. */
static inline Ref ir_next_record(const Ir *ir, Ref inst, Ref record) {
  Ref last = ir_node(ir, inst)->records;
  return record == last ? 0 : ir_node(ir, record ? record : last)->next;
}
/* Dead records come up too. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the second argument is a name to declare */
#define ir_each_record(ir, each, inst) \
  for (Ref each = ir_next_record(ir, inst, 0); each; each = ir_next_record(ir, inst, each))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Adds a record just before the instruction, after those that are there. */
void ir_add_record(Ir *ir, Ref inst, Ref record);
/* Moves all of one instruction's records ahead of another's. */
void ir_pass_records(Ir *ir, Ref from, Ref to);
/* For a block that is about to go though it might have run: from `heir` on, the variables that the input gave values
 * there are optimized out. Promotion needs none of this, as it leaves a record where paths join. */
void ir_forget_values(Ir *ir, Ref block, Ref heir);
/* For a block that comes to run out of its turn: the variables that it gives values are optimized out instead. */
void ir_hide_values(Ir *ir, Ref block);
/* A record, not yet added, like `model` but of this kind (ShaderDebugDeclare or ShaderDebugValue) and value, and for
 * the part of the variable that the further indexes pick. */
Ref ir_derive_record(Ir *ir, Ref model, uint32_t kind, Ref value, Span indexes);

/* An interned instruction of the same debug set as `model`. */
Ref ir_debug_global(Ir *ir, Ref model, uint32_t number, Span args, Span literals);

/* Gives the code of one inlined call its places. Start with the call and an arena; the rest is zero. */
typedef struct InlinedPlaces {
  Ref call;
  Arena *arena;
  Ref site;
  Map places, chains;
} InlinedPlaces;

uint32_t ir_inlined_place(Ir *ir, InlinedPlaces *inlined, uint32_t place);

#endif
