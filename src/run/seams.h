/* The two ways to drive the machine. One host says what goes in and takes what comes out. Any number of observers see
 * each step and each access, and change nothing but the notes of undefined cells. */
#ifndef SPRY_RUN_SEAMS_H
#define SPRY_RUN_SEAMS_H

#include "run/machine.h"

/* A host fills buffers by storing to them, or by giving their regions windows, after the program is loaded. */
typedef struct Host {
  /* May change the default of a constant that has a SpecId. */
  void (*specialize)(Machine *machine, const Inst *constant, uint32_t spec_id, Value value);
  /* Optional. May change the inputs of machine->self, which have just been seeded. */
  void (*supply)(Machine *machine);
  /* The output variables are ready: those of machine->self, of its whole batch, or of the vertex that it emits. */
  void (*collect)(Machine *machine);
  /* machine->current acts on the pipeline, as by tracing a ray. Part 0, which has no cells, comes first; the others are
   * its operands by their words. */
  void (*act)(Machine *machine, uint32_t part, Value value);
  /* Optional. The format is at that word of machine->current, and its arguments follow. */
  void (*print)(Machine *machine, uint32_t format_at);
  /* Optional. The budget of steps is spent: returns whether it has raised it. */
  bool (*grant_steps)(Machine *machine);
} Host;

/* A run of cells, or one scalar in bytes. */
typedef struct MemoryAccess {
  Cell pointer;
  const Type *type;
  uint32_t size;
  bool writes;
  Cell stored; /* of a store to bytes */
} MemoryAccess;

typedef enum FaultKind {
  FAULT_INDEX,            /* the index is outside the type that the pointer leads to */
  FAULT_BAD_POINTER,      /* an access through a pointer that is undefined or null */
  FAULT_PAST_THE_END,     /* an access of `index` bytes outside its region or image */
  FAULT_UNDEFINED_BRANCH, /* on the cell */
  FAULT_DIVERGENT_INDEX   /* `index` is the other invocation */
} FaultKind;

typedef struct Fault {
  FaultKind kind;
  Cell cell;
  const Type *type;
  uint64_t index;
  bool writes;
} Fault;

typedef struct Observer Observer;

/* Each is optional, and concerns machine->current in machine->self. */
struct Observer {
  void (*begin_batch)(Observer *observer, Machine *machine);
  /* Also for what has no effect, such as debug information. */
  void (*before)(Observer *observer, Machine *machine, const Inst *inst);
  /* When its result is there, also for a phi, a parameter or a call. */
  void (*after)(Observer *observer, Machine *machine, const Inst *inst);
  /* Before a load, and after a store. */
  void (*access)(Observer *observer, Machine *machine, const MemoryAccess *access);
  void (*fault)(Observer *observer, Machine *machine, const Fault *fault);
  /* Before a tangle runs the instruction that it waited at. */
  void (*gather)(Observer *observer, Machine *machine, Tangle tangle);
  /* Each invocation of the batch has ended or waits at a barrier, and those are about to go on. */
  void (*release)(Observer *observer, Machine *machine);
  Observer *next;
};

/* The arguments start with the machine. */
#define notify_observers(machine, hook, ...)                                           \
  for (Observer *notified = (machine)->observers; notified; notified = notified->next) \
    if (notified->hook) notified->hook(notified, __VA_ARGS__)

static inline void add_observer(Machine *machine, Observer *observer) {
  observer->next = machine->observers;
  machine->observers = observer;
}

static inline void report_fault(Machine *machine, Fault fault) { notify_observers(machine, fault, machine, &fault); }

#endif
