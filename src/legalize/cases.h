/* Repeats an instruction in the cases of a switch, for what cannot go through a phi. It serves the choice of resources
 * and --replace-desc-array-access-using-var-index. */
#ifndef SPRY_LEGALIZE_CASES_H
#define SPRY_LEGALIZE_CASES_H

#include "opt/passes.h"

/* The blocks that take the place of one instruction, the use. */
typedef struct Detour {
  Ref use;
  Ref carried_type;  /* in which cases hand over their result; 0 if there is none, or no phi can carry it */
  bool runs_for_all; /* every copy runs ahead of the switch, which only picks the result */
  Cursor ahead;
  Cursor cursor; /* in a block that has no terminator yet */
  Ref rest;
} Detour;

/* Where the invocations of a quad may take different cases, this has derivatives taken beforehand. */
Detour begin_detour(Ir *ir, Ref use, bool may_diverge);
/* Whether the use has a result that the cases cannot hand over by themselves. */
bool detour_loses_result(const Detour *detour);
/* Where a case is to put its copy of the use. */
static inline Cursor *place_for_copy(Detour *detour, Cursor *in_case) {
  return detour->runs_for_all ? &detour->ahead : in_case;
}
/* What a case hands over for its copy; 0 if nothing. */
Ref emit_carried(const Detour *detour, Cursor *in_case, Ref copy);
/* Removes the use. The result stands for it, and may be of the carried type, or 0. */
void end_detour(Detour *detour, Ref result);

/* One switch. A case may hold another. */
typedef struct Cases {
  const Detour *detour;
  Cursor *cursor;
  Ref merge;
  Words targets, entries;
} Cases;

/* The first case is the default. */
Cases begin_cases(const Detour *detour, Cursor *cursor, Ref selector);
Cursor begin_case(Cases *cases);
void end_case(Cases *cases, Cursor *in_case, Ref carried);
/* A case with no block, which goes straight to the end. */
void add_empty_case(Cases *cases, Ref carried);
/* Takes the numbers of the cases after the first. Moves the cursor to where they meet, and returns their phi, or 0. */
Ref end_cases(Cases *cases, Span numbers);

#endif
