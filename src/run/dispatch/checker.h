/* What the files of --check share. */
#ifndef SPRY_RUN_DISPATCH_CHECKER_H
#define SPRY_RUN_DISPATCH_CHECKER_H

#include "run/dispatch/dispatcher.h"

/* An instruction as one invocation ran it. */
typedef struct Site {
  uint32_t inst, serial;
  uint32_t calls; /* 1 + the position of the innermost call, or 0 in the entry point */
} Site;

typedef struct CallLink {
  const Inst *call;
  uint32_t outer;
} CallLink;

typedef enum OriginKind {
  ORIGIN_VALUE,
  ORIGIN_INDEX,           /* of a pointer */
  ORIGIN_UNWRITTEN_OUTPUT /* read back, as for a store to some of its components */
} OriginKind;

/* Where an undefined value arose. The note of an undefined cell is the position of its origin. */
typedef struct Origin {
  Site site, stored_at;
  const char *phrase; /* follows the invocation's name */
  OriginKind kind;
} Origin;

/* The first two notes have no origin of their own. */
enum { ORIGIN_NONE, ORIGIN_REPORTED, FIRST_ORIGIN };

/* The messages about an undefined value. */
typedef struct ShownOrigin {
  uint32_t inst, first_message, end_message;
} ShownOrigin;

typedef struct Checker {
  Observer observer;
  Dispatcher *dispatcher;
  Arena *batch_arena;
  Vec(CallLink) calls;
  Map call_numbers, reported;
  Vec(Origin) origins;    /* of this batch */
  uint16_t *last_origins; /* by instruction */
  uint16_t pending;       /* what a fault has decided for the result of the current instruction */
  Tangle tangle;
  bool has_lost_invocation; /* to a branch on an undefined value; the rest of the batch may yet show why */
  Vec(ShownOrigin) shown_origins;
  Map stores; /* from an output variable to the place of a store to it */
} Checker;

static inline const Inst *inst_of_site(const Checker *checker, Site site) {
  return &checker->dispatcher->machine.index->insts[site.inst];
}

/* ---- check.c ---- */

Site site_of(Checker *checker, const Invocation *invocation, const Inst *inst);
static inline Site site_here(Checker *checker, const Machine *machine) {
  return site_of(checker, machine->self, machine->current);
}
/* Returns whether the pair of instructions is new, and there is room for its error. */
bool begin_finding(Checker *checker, uint32_t inst, uint32_t other);
/* Adds a message, and a note for each call that led to its site. The hint may be NULL. */
PRINTF_LIKE(5, 6)
void report_site(Checker *checker, SprySeverity severity, Site site, const char *hint, const char *format, ...);
/* In quotes; it lasts until the next one. */
const char *quoted_pointee(Checker *checker, Cell pointer, const Type *type);

/* ---- origins.c ---- */

void forget_origins(Checker *checker);
/* Gives each undefined cell of the result an origin. */
void trace_origins(Checker *checker, Machine *machine, const Inst *inst);
PRINTF_LIKE(3, 4) uint16_t add_origin(Checker *checker, OriginKind kind, const char *format, ...);
/* Of a cell, or if that has none, of any undefined operand of the current instruction. */
uint16_t origin_of_use(Checker *checker, Machine *machine, Cell cell);
/* `what` follows "reaches". */
void report_undefined(Checker *checker, uint16_t origin, Site use, const char *what);

/* A read that came too early found nothing written, but the fault is the race. */
void withdraw_undefined(Checker *checker, uint32_t inst);

/* ---- races.c ---- */

void watch_races(Checker *checker);

#endif
