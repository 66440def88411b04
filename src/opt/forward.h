/* What simplify knows about memory as it walks a function in block order. */
#ifndef SPRY_OPT_FORWARD_H
#define SPRY_OPT_FORWARD_H

#include "opt/passes.h"

/* A load or a store. Its number in the list is its time. */
typedef struct Access {
  Ref pointer, value, block;
  Ref store;                 /* 0 for a load */
  uint32_t previous_store;   /* to the same alias class */
  uint32_t registers_so_far; /* for a load that counts: registers_loaded just after it */
} Access;

/* Start it with the first two fields. */
typedef struct Forwarder {
  Ir *ir;
  Function *function;
  Vec(Access) accesses;                      /* from 1 */
  Map by_pointer, last_store, last_load;     /* the last two by alias class */
  uint32_t clobbered_at, stored_at, read_at; /* times of the last unknown write, any write, and unknown read */
  uint32_t next_writer;                      /* no block from the current one up to this order writes memory */
  uint32_t registers_loaded;                 /* from buffers and shared memory, at run-time indexes */
} Forwarder;

void forward_enter_block(Forwarder *forwarder, Ref ref);
/* What the load must give, or 0. It may emit an instruction before the load. */
Ref forward_load(Forwarder *forwarder, Ref load);
/* Returns whether it removed a store: this one, or one that this overwrites. */
bool forward_store(Forwarder *forwarder, Ref store);

static inline void forward_unknown_read(Forwarder *forwarder) { forwarder->read_at = forwarder->accesses.count; }
static inline void forward_unknown_write(Forwarder *forwarder) {
  forwarder->clobbered_at = forwarder->read_at = forwarder->accesses.count;
}

#endif
