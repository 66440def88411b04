/* What the flags that reshape loops share: the walk over the loops, and the edits that come before any copying. */
#ifndef SPRY_TRANSFORM_LOOP_EDITOR_H
#define SPRY_TRANSFORM_LOOP_EDITOR_H

#include "analysis/counters.h"
#include "opt/trips.h"

/* A use of a value past the end of the innermost loop that defines it. */
typedef struct LateUse {
  Ref user;
  uint32_t at, order; /* which arg it is, and the order of the block that needs it */
  uint32_t next;      /* the number of the value's next one, from 1 */
} LateUse;

typedef struct LoopEditor {
  Ir *ir;
  Function *function;
  uint32_t setting; /* the flag's value */
  uint32_t room;    /* how many instructions the function may still gain */
  Marks copies;     /* of the region, as last copied */
  Map first_late_use;
  Vec(LateUse) late_uses;
  Loop loop;
  /* Set by isolate_loop. */
  Ref preheader;
  Span region; /* the loop's blocks, and then its merge block */
} LoopEditor;

/* Gets editor->loop. Returns 0 if it changed nothing, else the old block at which its changes end. It may leave the
 * function untidy. */
typedef Ref LoopEdit(LoopEditor *editor);

/* Offers each loop to the edit, outer ones first. What an edit touched is offered again in the next round. */
bool edit_loops(Ir *ir, LoopEdit *edit, uint32_t setting, uint32_t rounds);

/* Fails the job unless the text is a number above 0. */
uint32_t positive_setting(Ir *ir, const char *flag, const char *text);

bool is_used_past_loop(const LoopEditor *editor, Ref inst);
/* Gives the loop a new block before it, and a new merge block through whose phis alone its values are used later.
 * Returns false, with nothing changed, if the loop never ends, a value cannot go through a phi, or there is no room for
 * so many copies. */
bool isolate_loop(LoopEditor *editor, uint32_t copies);

/* Copies the region. Each original is then marked with its copy. */
void copy_region(LoopEditor *editor);
/* The same, and puts the copy ahead of the original, which starts over with the same values. */
void copy_region_ahead(LoopEditor *editor);

/* Drops the hints about numbers of trips and dependences. */
void keep_unroll_hints(Ir *ir, Ref header);

static inline Ref copy_of(const LoopEditor *editor, Ref ref) { return mark_or_self(editor->copies, ref); }

#endif
