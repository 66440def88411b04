/* The choice of resources at run time.
 *
 * A handle is an image, a sampler, a sampled image, an acceleration structure, or a pointer that no variable may
 * hold. One that is chosen at run time becomes a ticket: the number of a candidate, and the run-time indexes that the
 * candidate needs. There are three steps:
 *
 *   spill.c     puts each choice in a local variable that is read and written one handle at a time;
 *   tickets.c   makes those variables hold tickets, which promotion then turns into phis of integers;
 *   dispatch.c  repeats each use for every candidate that can reach it, under a switch on the number.
 *
 * To store what is derived from a chosen handle is a use like any other, so the steps repeat until no choice is left.
 */
#ifndef SPRY_LEGALIZE_CHOICE_H
#define SPRY_LEGALIZE_CHOICE_H

#include "opt/passes.h"

enum {
  MAX_COPIES = 256,      /* of one use */
  MAX_HANDLES = 4096,    /* in one aggregate that is copied whole */
  MAX_HANDLE_DEPTH = 32, /* of types around a handle, and of the instructions that derive one */
  /* Operations that never leave these steps. */
  OP_REDEEM = UINT16_MAX,   /* gives the handle for the ticket in its args */
  OP_SLOT = UINT16_MAX - 1, /* stands in a candidate for one word of the ticket */
  OP_KEEP = UINT16_MAX - 2, /* keeps a local variable that a candidate points to from being promoted meanwhile */
};

static inline Ref redeemed_number(const Ir *ir, Ref redeem) { return ir_arg(ir, redeem, 0); }
/* The one that held the handle, for messages. */
static inline Ref redeemed_variable(const Ir *ir, Ref redeem) { return ir_literal(ir, redeem, 0); }
static inline uint32_t slot_number(const Ir *ir, Ref slot) { return ir_literal(ir, slot, 0); }
/* The index that the slot stands for, where candidates with different ones must stay apart; else 0. */
static inline Ref slot_identity(const Ir *ir, Ref slot) { return ir_literal(ir, slot, 1); }

/* ---- handles.c ---- */

typedef struct Handles {
  Ir *ir;
  bool images_are_values; /* as in kernels and with bindless textures */
  Map holders;            /* remembers holds_handle */
} Handles;

Handles begin_handles(Ir *ir);
bool is_handle(const Handles *handles, Ref type);
/* Whether the type is a handle, or has one among its parts. */
bool holds_handle(Handles *handles, Ref type);
/* Whether the instruction makes a handle from others and from indexes, and may be repeated anywhere. */
bool derives_handle(const Handles *handles, Ref inst);
/* The array that this arg of a handle's derivation picks an element of; 0 if it does not. */
Ref array_indexed_at(const Ir *ir, Ref inst, uint32_t at);
/* Whether it leads into a heap of descriptors, which invocations may always index apart. */
bool points_into_heap(const Ir *ir, Ref pointer);
/* Whether that arg indexes an array of descriptors, or one in the push constants, so that invocations must agree on it
 * outside a heap. */
bool is_uniform_index(const Ir *ir, Ref inst, uint32_t at);
/* The capability that lets invocations differ in those indexes after all; 0 if there is none. */
uint32_t non_uniform_capability(const Ir *ir, Ref chain);
/* An integer as a 32-bit unsigned one. */
Ref emit_as_uint(Cursor *cursor, Ref value);
Ref emit_part_pointer(Cursor *cursor, Ref base, uint32_t index);
/* A pointer to the part of the base's memory that an OpCompositeExtract picks from its value. */
Ref emit_chain_to_part(Cursor *cursor, Ref base, Ref extract);
/* Fails the job. The source position is the instruction's, or else the variable's. */
PRINTF_LIKE(4, 5) _Noreturn void refuse_variable(Ir *ir, Ref variable, Ref inst, const char *format, ...);

/* ---- spill.c ---- */

/* Whether a local variable, a phi or a select holds a handle. */
bool has_choices(Ir *ir, Function *function);
bool spill_choices(Ir *ir, Function *function);
/* The rest of that, which simplifying would undo. */
bool spill_selects(Ir *ir, Function *function);
/* A texel pointer is made from a pointer to an image. Where that is local, spill_choices gives it the image instead,
 * and this goes back to the pointer that the image has been traced to. */
bool restore_texel_pointers(Ir *ir, Function *function);
/* Loads one descriptor, where it was extracted from a load of its whole array. */
bool narrow_descriptor_loads(Ir *ir, Function *function);

/* ---- tickets.c ---- */

typedef struct Candidate {
  Ref type;   /* as the variable declares it */
  Ref recipe; /* a variable, a parameter, or a tree of derivations that belong to no block */
} Candidate;

typedef Vec(Candidate) Candidates; /* numbered from 1 */

/* Converts the variables whose every candidate is known, and returns whether there were any. */
bool issue_tickets(Ir *ir, Function *function, Candidates *candidates);

/* ---- dispatch.c ---- */

void redeem_tickets(Ir *ir, Function *function, const Candidates *candidates);

/* ---- gradients.c ---- */

/* Makes a sample with an implicit level of detail independent of its neighbours, by taking the derivatives just before
 * it. Returns false for any other instruction. */
bool make_gradients_explicit(Ir *ir, Ref inst);
/* Whether the instruction needs the other invocations of its quad to run it too. */
bool needs_whole_quad(const Ir *ir, Ref inst);

#endif
