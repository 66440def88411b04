/* Pairs the instructions of two modules that play the same part, whatever their ids. */
#ifndef SPRY_INSPECT_DIFF_MATCH_H
#define SPRY_INSPECT_DIFF_MATCH_H

#include "inspect/inspect.h"

/* One module. The arrays are by place. */
typedef struct Side {
  const Index *index;
  bool is_source;
  uint32_t *partners; /* a place in the other module */
  uint32_t *ends;     /* of an instruction outside the functions' bodies: the next such, so past an OpFunction's body */
  uint64_t *names, *interfaces, *details, *keys; /* hashes */
} Side;

/* Paired instructions have the same opcode. Those in a body keep their order, and are in paired functions. */
void match_modules(Job *job, Side *source, Side *destination);

#endif
