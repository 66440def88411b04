/* Where an instruction stands: in which function, and at which line of the shader's source. The module need not be
 * valid. */
#ifndef SPRY_TEXT_PLACES_H
#define SPRY_TEXT_PLACES_H

#include "text/names.h"

typedef struct SourcePlace {
  const char *file; /* in the module's words; NULL if the place is not known */
  uint32_t line;
} SourcePlace;

/* Follows the module's line information. Asking in the module's order takes one pass in all; each step back starts
 * another. */
typedef struct PlaceFinder {
  const Index *index;
  const Inst *next;
  const Inst *function; /* the OpFunction around the instruction last asked for, or NULL */
  SourcePlace line;
  Map declarations; /* from a variable or function to the debug instruction that gives its place */
} PlaceFinder;

PlaceFinder places_begin(Arena *arena, const Index *index);
/* From OpLine, DebugLine, or the debug instruction that declares the variable or function. */
SourcePlace places_find(PlaceFinder *finder, const Inst *inst);
/* Gives a message the instruction's number, offset, text, function and source line. Names may be NULL. */
void places_fill_message(Job *job, PlaceFinder *finder, const Names *names, const Inst *inst, SpryMessage *message);

#endif
