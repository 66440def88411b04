/* Happens-before, as the Vulkan memory model builds it from barriers and atomics, for each class of memory on its own.
 */
#ifndef SPRY_RUN_DISPATCH_ORDERING_H
#define SPRY_RUN_DISPATCH_ORDERING_H

#include "run/machine.h"

typedef enum MemoryClass { MEMORY_SHARED, MEMORY_BUFFER, MEMORY_IMAGE, MEMORY_CLASSES } MemoryClass;
/* How far a scope reaches. */
typedef enum Reach { REACH_INVOCATION, REACH_SUBGROUP, REACH_WORKGROUP, REACH_DEVICE, REACHES } Reach;

/* What an invocation knows to have happened is a graph of facts, which others share. A fact says that a run of
 * invocations has done all that it did up to a time, and leads to two more. Fact 0 says nothing. */
typedef struct OrderFact {
  uint32_t first, count, time;
  uint32_t more[2];
  uint32_t visit;
} OrderFact;

/* What was released, for each class and for those within each reach. */
typedef struct Releases {
  uint32_t facts[MEMORY_CLASSES][REACHES];
} Releases;

typedef struct InvocationOrder {
  uint32_t known[MEMORY_CLASSES], last_access[MEMORY_CLASSES];
  Releases released; /* by its fences, for a later atomic or barrier to hand on */
  Releases seen;     /* through its atomics, for a later fence to acquire */
} InvocationOrder;

/* What the atomics on one location have handed on. */
typedef struct AtomicOrder {
  Releases releases;
  uint32_t writer;
} AtomicOrder;

typedef struct Ordering {
  Vec(OrderFact) facts;
  Words stack;
  InvocationOrder *invocations;
  AtomicOrder interlock;
  uint32_t now, visits;
  bool follows_vulkan; /* else the module has the looser model of GLSL or OpenCL */
  bool crosses_batches;
} Ordering;

typedef struct Synchronization {
  Reach reach;
  uint32_t classes; /* a bit for each */
  bool acquires, releases;
} Synchronization;

/* From the scope at that word of the instruction, and the semantics after it. */
Synchronization synchronization_at(const Ordering *ordering, Machine *machine, const Inst *inst, uint32_t at);
/* The narrowest that holds both. */
Reach reach_between(const Machine *machine, uint32_t serial, uint32_t other);
void begin_ordering(Ordering *ordering, Machine *machine);

/* These concern machine->self. */
bool happened_before(Ordering *ordering, Machine *machine, MemoryClass memory, uint32_t serial, uint32_t time);
void order_fence(Ordering *ordering, Machine *machine, Synchronization fence);
void order_atomic_read(Ordering *ordering, Machine *machine, Synchronization atomic, const AtomicOrder *location);
/* A write that read nothing ends what the earlier ones handed on. */
void order_atomic_write(Ordering *ordering, Machine *machine, Synchronization atomic, AtomicOrder *location,
                        bool has_read);
/* The barrier joins the invocations among these that wait at it. */
void order_barrier(Ordering *ordering, Machine *machine, Synchronization barrier, const Invocation *first,
                   uint32_t count, uint64_t lanes);

#endif
