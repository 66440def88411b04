/* A side table: a number for each node, 0 at first. Whoever takes one owns it, so tables do not disturb each other.
 * Taking and clearing one take constant time, which lets a pass use them on each of many small functions. */
#ifndef SPRY_IR_MARKS_H
#define SPRY_IR_MARKS_H

#include "ir/ir.h"

/* A slot counts only while it bears its table's stamp. */
typedef struct MarkSlot {
  uint32_t stamp, value;
} MarkSlot;

typedef struct Marks {
  MarkSlot *slots;
  uint32_t stamp;
} Marks;

/* It covers later nodes too, and lasts as long as what is taken from ir->scratch: until the pass or the Scratch ends.
 */
Marks ir_new_marks(Ir *ir);
void clear_marks(Ir *ir, Marks *marks);
/* Raises ir->node_limit to at least this count. */
void extend_side_tables(Ir *ir, uint32_t node_count);

/* Whether it was given any mark, even 0. */
static inline bool is_marked(Marks marks, Ref ref) { return marks.slots[ref].stamp == marks.stamp; }
static inline uint32_t mark_of(Marks marks, Ref ref) { return is_marked(marks, ref) ? marks.slots[ref].value : 0; }
static inline void set_mark(Marks marks, Ref ref, uint32_t value) { marks.slots[ref] = (MarkSlot){marks.stamp, value}; }
/* Returns the mark as it was. */
static inline uint32_t add_mark(Marks marks, Ref ref, uint32_t bits) {
  uint32_t old = marks.slots[ref].value & -(uint32_t)is_marked(marks, ref);
  set_mark(marks, ref, old | bits);
  return old;
}
/* For a table that maps nodes to those that stand for them. */
static inline Ref mark_or_self(Marks marks, Ref ref) { return mark_of(marks, ref) ? mark_of(marks, ref) : ref; }

/* What ir->scratch and the side tables held at some time. Ending it frees all that was taken since. */
typedef struct Scratch {
  ArenaMark arena;
  uint32_t tables;
} Scratch;

static inline Scratch begin_scratch(const Ir *ir) { return (Scratch){arena_mark(ir->scratch), ir->tables_taken}; }
static inline void end_scratch(Ir *ir, Scratch scratch) {
  arena_rewind(ir->scratch, scratch.arena);
  ir->tables_taken = scratch.tables;
}
/* Gives back the table that was taken last, for a function whose other results stay in ir->scratch. */
static inline void release_last_marks(Ir *ir) { ir->tables_taken--; }

#endif
