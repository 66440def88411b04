/* Replaces global variables by one variable for each of their parts. */
#ifndef SPRY_TRANSFORM_VARIABLE_PARTS_H
#define SPRY_TRANSFORM_VARIABLE_PARTS_H

#include "transform/variables.h"

typedef struct PartSplitter PartSplitter;

/* The caller sets the first four fields, and zeroes the rest. */
struct PartSplitter {
  Ir *ir;
  Uses uses;
  /* Only a type with a known count of parts may. */
  bool (*splits)(const Ir *ir, Ref type);
  /* How many bindings or locations the parts of the type before this one take. */
  uint64_t (*numbers_before)(PartSplitter *splitter, Ref type, uint32_t index);
  Map counts; /* for numbers_before to remember things in */
  Heirs heirs;
};

enum {
  SPLIT_KEEPS_UNUSED = 1, /* even a part that nothing uses gets a variable */
  SPLIT_PER_VERTEX = 2,   /* the outermost array is not split, and goes around each part */
};

/* Entry points still list the old variable afterwards: see list_heirs. */
void split_into_parts(PartSplitter *splitter, Ref variable, uint32_t how);

#endif
