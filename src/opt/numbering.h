/* Finds, on a walk in block order, the instructions that compute what an earlier one did. */
#ifndef SPRY_OPT_NUMBERING_H
#define SPRY_OPT_NUMBERING_H

#include "opt/passes.h"

typedef struct Numbered {
  Ref inst;
  uint32_t next, key;
} Numbered;

typedef struct Numbering {
  Ir *ir;
  Vec(Numbered) lists; /* from 1 */
  Map table;
  Marks first_listed;
} Numbering;

Numbering begin_numbering(Ir *ir);
/* An earlier instruction with the same value, or 0. One that is tied to its block is matched only there. */
Ref number_value(Numbering *numbering, Ref inst, bool is_tied);

#endif
