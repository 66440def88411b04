/* The sparse dataflow solver. Each node has a fact, 0 at first. A node watches those that its own fact follows from,
 * and is told when one of them changes. The lattice is the client's: a fact must only ever move one way, a bounded
 * number of times. There are no use lists, so the work is in proportion to what is watched. */
#ifndef SPRY_ANALYSIS_SOLVER_H
#define SPRY_ANALYSIS_SOLVER_H

#include "ir/marks.h"

typedef struct Solver Solver;
/* Brings the watcher's fact up to date. It is told the source so that a phi need not look at all its entries. */
typedef void Reaction(Solver *solver, Ref watcher, Ref source);

typedef struct FactCell {
  Ref node;
  uint32_t fact, watchers;
} FactCell;

typedef struct Watch {
  Ref watcher;
  uint32_t next;
} Watch;

/* It lives in ir->scratch. A client may begin its own struct with one. */
struct Solver {
  Ir *ir;
  Reaction *react;
  Marks cell_of;
  Vec(FactCell) cells; /* from 1, in the order in which nodes came up */
  Vec(Watch) watches;  /* from 1 */
  Words changed;       /* a queue of cells */
};

Solver begin_solving(Ir *ir, Reaction *react);
static inline uint32_t fact_of(const Solver *solver, Ref node) {
  return solver->cells.items[mark_of(solver->cell_of, node)].fact;
}
void set_fact(Solver *solver, Ref node, uint32_t fact);
void watch_fact(Solver *solver, Ref watcher, Ref source);
/* Passes on all changes, the nearest first, until there are none. */
void settle_facts(Solver *solver);

#endif
