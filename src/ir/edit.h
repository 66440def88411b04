/* Making, moving, replacing and removing nodes. These edits keep debug records in their places. */
#ifndef SPRY_IR_EDIT_H
#define SPRY_IR_EDIT_H

#include "ir/debug.h"

/* Where new instructions go, in the order of their making, and the source position that they get. */
typedef struct Cursor {
  Ir *ir;
  Ref block, before; /* at the block's end if `before` is 0 */
  uint32_t place;
} Cursor;

static inline Cursor ir_before(Ir *ir, Ref inst) {
  return (Cursor){ir, ir_parent(ir, inst), inst, ir_node(ir, inst)->place};
}
static inline Cursor ir_at_end(Ir *ir, Ref block) { return (Cursor){ir, block, 0, 0}; }
/* These two skip the block's phis and variables. */
Cursor ir_after(Ir *ir, Ref inst);
Cursor ir_at_start(Ir *ir, Ref block);

/* A node that belongs nowhere yet. */
Ref ir_make(Ir *ir, uint32_t op, Ref type, Span args, Span literals);
/* A copy with the same args, decorations and name, that belongs nowhere yet. */
Ref ir_clone(Ir *ir, Ref inst);
static inline void ir_insert(const Cursor *cursor, Ref inst) {
  Ir *ir = cursor->ir;
  Ref block = cursor->block, before = cursor->before;
  Node *node = ir_node(ir, inst), *label = ir_node(ir, block);
  Ref *link_back = before ? &ir_node(ir, before)->prev : &label->block->last;
  node->parent = block;
  node->next = before;
  node->prev = *link_back;
  *link_back = inst;
  *(node->prev ? &ir_node(ir, node->prev)->next : &label->block->first) = inst;
  if (UNLIKELY(label->records) && !before) ir_pass_records(ir, block, inst);
}
Ref ir_emit(Cursor *cursor, uint32_t op, Ref type, Span args, Span literals);
/* Takes an instruction out of its block and inserts it; debug records stay behind. */
void ir_move(Cursor *cursor, Ref inst);

/* Changes a node in place; its id, type and decorations stay. The spans may be its own. Not for interned nodes. */
void ir_rewrite(Ir *ir, Ref ref, uint32_t op, Span args, Span literals);
static inline void ir_set_arg(Ir *ir, Ref ref, uint32_t at, Ref value) { ir_node(ir, ref)->words[at] = value; }
static inline void ir_set_literal(Ir *ir, Ref ref, uint32_t at, uint32_t value) {
  Node *node = ir_node(ir, ref);
  node->words[node->arg_count + at] = value;
}

/* Kills an instruction, a global, a function, an entry point or a mode. An entry point's interface and debug
 * information may still name it; nothing else may. */
void ir_remove(Ir *ir, Ref ref);
/* For a value that is used where `old` was, which may be of another module. A global is the same everywhere. */
static inline void ir_pass_non_uniform(Ir *ir, const Node *old, Ref value) {
  Node *heir = ir_node(ir, value);
  if (heir->parent) heir->flags |= old->flags & NODE_NON_UNIFORM;
}
/* Makes every use of `old` a use of `value`, in constant time, and removes `old`. NonUniform passes on to the value.
 * Not for types or constants that interned nodes use. */
void ir_replace(Ir *ir, Ref old, Ref value);

/* A global that keeps its identity: a variable, a struct, a type or constant that will be decorated. */
Ref ir_add_global(Ir *ir, uint32_t op, Ref type, Span args, Span literals);
/* If the variable holds physical pointers, says that they may alias others. */
void ir_let_held_pointers_alias(Ir *ir, Ref variable);
/* A Function variable that holds this type. */
Ref ir_add_local(Ir *ir, Function *function, Ref pointee);
/* One that only takes a value from one block to another. It is not volatile, whatever the members of its type say. */
Ref ir_add_carrier(Ir *ir, Function *function, Ref type);
/* Without blocks, and with the parameters that the signature asks for. */
Function *ir_add_function(Ir *ir, Ref signature);
/* The import of this name, added if need be. */
Ref ir_import(Ir *ir, const char *name);
/* A string as literals, in the IR's arena. */
Span ir_string_words(Ir *ir, const char *text);

/* The args are pairs of value and predecessor. */
Ref ir_add_phi(Ir *ir, Ref block, Ref type, Span args);
/* 0 if the phi has no entry for this predecessor. */
Ref ir_phi_value(const Ir *ir, Ref phi, Ref pred);
void ir_phi_append(Ir *ir, Ref phi, Ref value, Ref pred);

#endif
