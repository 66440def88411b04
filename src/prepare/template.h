/* A module from which variants are made, each at a cost in proportion to the code that survives its values. */
#ifndef SPRY_PREPARE_TEMPLATE_H
#define SPRY_PREPARE_TEMPLATE_H

#include "ir/ir.h"

/* Many threads read one at once, so nothing in it is found lazily: even its IR has no replacement left to follow. */
typedef struct Template {
  const Ir *code; /* the whole module, analyzed */
  /* The module without its functions' blocks and the plain constants that only they use. A variant starts as this. */
  Span frame;
  Ref *in_frame; /* for each node of `code`, what it is once the frame has been read; else 0 */
  /* For each node, its width if it is a bool or an integer of up to 32 bits that constants alone decide; else 0. */
  uint8_t *settled_widths;
  Words roots; /* the functions of `code` that are live with no call */
} Template;

/* Takes a valid module, and lasts as long as the job. NULL for one whose functions cannot be taken out of it: a kernel,
 * or one in which something outside them, or ahead of it, names an instruction. */
const Template *make_template(Job *job, Span words);

/* The frame, as a module with room for the code. Its specialization constants are still to be settled. */
Ir *begin_variant(Job *job, const Template *source);
/* Copies in the blocks that can run, and removes the functions that they do not call. */
void fill_variant(Ir *ir, const Template *source);

#endif
